"""Quantiles, modes and hpd sets of a whole-number variable whose masses have no closed form."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import cache

import mpmath
import sympy as sp
from flint import arb

from verify.exact.route import ExactRoute
from verify.judge.numbers import as_ball, rounded
from verify.judge.several.cells import Part
from verify.judge.several.cubature import Numerical, widened
from verify.judge.several.factors import case, is_switched, values_of
from verify.judge.several.integrals import MANY_CASES, Reduction
from verify.language.functions import Indicator
from verify.model.balls import ball
from verify.model.evidence import Enclosure, Estimate, Evidence, Exact, Region, Unknown, Value
from verify.model.measure import Kind, Measure, Piece, point
from verify.model.tasks import Hpd, Modes, Quantile

# Masses are rounded to fewer digits than they have, so that a tie stays one.
_DIGITS = 10
_MAX_STEPS = 6


class _NoMass(Exception):
    pass


def of_counts(
    task: Quantile | Modes | Hpd, parts: list[Part], reduction: Reduction, numerical: Numerical
) -> Evidence:
    x = task.variable
    listed = [values_of(part, x) for part in parts]
    try:
        if all(v and (len(v) <= MANY_CASES or is_switched(p, x)) for v, p in zip(listed, parts, strict=True)):
            return _from_table(task, parts, reduction.among_many())
        if isinstance(task, Hpd) or any(part.spans[x].kind is not Kind.INTEGERS for part in parts):
            return Unknown(
                f"the marginal distribution of {x} has no closed form, and too many values to list"
            )
        guess = numerical.of_marginal(task, [part.over(x, widened(part.spans[x])) for part in parts])
        return _near(task, guess, parts, reduction)
    except _NoMass as reason:
        return Unknown(str(reason))


def _mass(parts: list[Part], reduction: Reduction) -> arb:
    found = reduction.total(parts)
    if isinstance(found, Enclosure | Estimate):
        return as_ball(found)
    if isinstance(found, Exact):
        return ball(found.formula)
    raise _NoMass(getattr(found, "reason", ""))


def _estimate(value: sp.Expr) -> Estimate:
    return Estimate(mpmath.mpf(value.evalf(40)), mpmath.mpf(0))


def _from_table(task: Quantile | Modes | Hpd, parts: list[Part], reduction: Reduction) -> Evidence:
    cases: dict[sp.Expr, list[Part]] = defaultdict(list)
    for part in parts:
        for value in values_of(part, task.variable) or []:
            cases[value] += filter(None, [case(part, task.variable, value)])
    masses = {value: _mass(each, reduction) for value, each in cases.items()}
    total = sum(masses.values())
    shares = {value: rounded(mass / total, _DIGITS) for value, mass in masses.items() if mass / total > 1e-30}
    table = Measure((task.variable,), tuple(Piece(share, (point(value),)) for value, share in shares.items()))
    found = ExactRoute().solve(replace(task, measure=table))

    def weakened(value: Value) -> Value:
        return _estimate(value.formula) if isinstance(value, Exact) else value

    if isinstance(found, Region):
        return Region(tuple((weakened(low), weakened(high)) for low, high in found.parts))
    return weakened(found) if isinstance(found, Exact) else found


def _near(task: Quantile | Modes, guess: Evidence, parts: list[Part], reduction: Reduction) -> Evidence:
    """The answer among the integers, a step or two from that for a variable that is taken as continuous."""
    x = task.variable

    @cache
    def mass(event: sp.Basic) -> arb:
        return _mass([replace(part, weight=Indicator(event)) for part in parts], reduction)

    def excess(k: int) -> arb:
        """Negative below the answer, and positive from it on."""
        if isinstance(task, Quantile):
            return mass(sp.Le(x, k)) - ball(task.level) * mass(sp.true)
        return mass(sp.Eq(x, k)) - mass(sp.Eq(x, k + 1))

    first = guess.parts[0][0] if isinstance(guess, Region) and len(guess.parts) == 1 else guess
    if not isinstance(first, Estimate):
        return first if isinstance(first, Unknown) else Unknown(f"{x} seems to have several modes")
    k = int(mpmath.nint(first.value))
    for _ in range(_MAX_STEPS):
        if excess(k - 1) < 0 < excess(k):
            found = _estimate(sp.Integer(k))
            return found if isinstance(task, Quantile) else Region(((found, found),))
        k += 1 if excess(k) < 0 else -1
    return Unknown(f"two values of {x} come too near to tell apart")
