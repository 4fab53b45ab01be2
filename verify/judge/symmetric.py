"""Means and probabilities that follow from symmetry, though no integral in them has a closed form."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import prove_equal
from verify.exact.symmetry import centre
from verify.judge.formulas import placeholders
from verify.language.held import substitute
from verify.model.divergence import divergence
from verify.model.evidence import Evidence, Unknown
from verify.model.measure import WHOLE_LINE, Kind
from verify.model.tasks import Integral, Task, is_numeric


def by_symmetry(formula: sp.Expr, exact: Callable[[Task], Evidence]) -> sp.Expr:
    """`formula` with each first moment and half of a symmetric mass as a multiple of the whole mass."""
    tasks = {each: each.task for each in placeholders(formula) if isinstance(each.task, Integral)}
    totals = {task.measure: each for each, task in tasks.items() if task == Integral(task.measure)}
    shares = {}
    for each, task in tasks.items():
        if totals.get(task.measure, each) is each or len(task.measure.variables) > 1 or not is_numeric(task):
            continue
        if isinstance(exact(task), Unknown) and (share := _share(task, Facts())) is not None:
            shares[each] = share * totals[task.measure]
    return substitute(formula, shares)


def _share(task: Integral, facts: Facts) -> sp.Expr | None:
    t, window, middle = task.measure.variable, task.window, centre(task.measure, facts)
    if middle is None:
        return None
    if window == WHOLE_LINE:
        mean = sp.expand(task.weight + substitute(task.weight, {t: 2 * middle - t})) / 2
        if mean.has(t) and prove_equal(mean, at_middle := substitute(mean, {t: middle}), facts):
            mean = at_middle
        return None if mean.has(t, sp.nan, sp.zoo) or divergence(task) is not None else mean
    if task.weight != 1 or any(piece.span.kind is not Kind.CONTINUOUS for piece in task.measure.pieces):
        return None
    spans = [piece.span for piece in task.measure.pieces]
    lower = window.high == middle and all(facts.order(window.low, span.low) <= {-1, 0} for span in spans)
    upper = window.low == middle and all(facts.order(window.high, span.high) <= {0, 1} for span in spans)
    return sp.S.Half if lower or upper else None
