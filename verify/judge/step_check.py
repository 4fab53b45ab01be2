"""Checking the steps of a derivation in numbers, with each integral in them done by quadrature."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import sympy as sp
from flint import arb

from verify.judge.formulas import sharp_ball
from verify.judge.numbers import as_ball
from verify.judge.results import RoutesDisagreeError
from verify.judge.solver import Solver
from verify.judge.varying.data import Admissible, satisfies
from verify.judge.varying.scope import Scope
from verify.language.held import substitute
from verify.model.budget import within
from verify.model.data import Data
from verify.model.evidence import Enclosure, Estimate
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.regions import between
from verify.model.steps import Step
from verify.model.tasks import Integral

_DIGITS = 10
# Well above the error of the quadrature, and far below that of any slip in algebra.
_TOLERANCE = 1e-8
_SHARE_OF_TIME = 1 / 4
# The smallest admissible values, such as n = 0, are too special to test much.
_SKIPPED_SAMPLES = 12
_SAMPLES = 40


class _NoNumberError(Exception):
    pass


def unchecked(solver: Solver, general: Solver, steps: Sequence[Step]) -> tuple[Step, ...]:
    """The steps that could not be checked. One that is found wrong is our fault, and raises.

    `general` is the solver whose steps they are; the data of `solver` are tried first.
    """
    waiting = dict.fromkeys(step for step in steps if step.before != step.after)

    def check_all() -> None:
        for data in _samples(solver, general):
            for step in list(waiting):
                if _holds(solver, step, data):
                    del waiting[step]
            if not waiting:
                return

    within(solver.seconds * _SHARE_OF_TIME, check_all, None)
    return tuple(waiting)


def _samples(solver: Solver, general: Solver) -> Iterator[Data]:
    if not solver.symbols:
        yield solver.data
    if general.symbols:
        scope = Scope.of(general, ())
        admissible = Admissible(scope.scalars, scope.groups, general.model.conditions, scope.fixed_lengths)
        for picks in islice(admissible.smallest_first(), _SKIPPED_SAMPLES, _SKIPPED_SAMPLES + _SAMPLES):
            if (values := admissible.values(picks)) is not None:
                yield general.data.changed(values)


def _holds(solver: Solver, step: Step, data: Data) -> bool:
    """False if the step's conditions fail at `data`, or a side has no number there."""
    step = _without_calculus(step)
    data = data.changed(_inner_values(solver, step, data))
    if not satisfies(data, step.needs):
        return False
    try:
        before, after = (_ball(solver, data.put_into(side)) for side in (step.before, step.after))
    except _NoNumberError:
        return False
    gap, size = abs(before - after), abs(before) + abs(after)
    if gap.lower() > size.upper() * _TOLERANCE + 1000 * gap.rad():
        raise RoutesDisagreeError(f'the step "{step.rule}" turns {before.str(10)} into {after.str(10)}')
    return True


def _without_calculus(step: Step) -> Step:
    """A step that only rearranges an integrand is checked at a point, which is sharper and quicker."""
    if isinstance(step.before, sp.Derivative):
        return replace(step, before=step.before.doit(deep=False))
    if step.rule != "kernel" or not isinstance(step.before, sp.Integral):
        return step
    ((_, low, high),) = step.before.limits
    after = step.after.xreplace({node: node.function for node in _outermost(step.after)})
    return replace(step, before=step.before.function, after=after, letters=(("from", low), ("to", high)))


def _inner_values(solver: Solver, step: Step, data: Data) -> dict[sp.Symbol, sp.Expr]:
    """A point for each variable that is free in a step: within its own ends, or else the model's."""
    free = sp.Tuple(step.before, step.after, *step.needs).free_symbols - {*data.scalars, *data.lists}
    letters = dict(step.letters)
    spans = dict(zip(solver.model.parameters, solver.model.joint.pieces[0].spans, strict=True))
    if "from" in letters:
        spans = dict.fromkeys(free, Span(letters["from"], letters["to"]))
    values: dict[sp.Symbol, sp.Expr] = {}
    for name, span in spans.items():
        low, high = (substitute(data.put_into(end), values) for end in (span.low, span.high))
        values[name] = _inside(low, high) if span.kind is Kind.CONTINUOUS else low
    return {name: value for name, value in values.items() if name in free}


def _inside(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """No round number, at which different formulas might agree by chance."""
    middle = between(low, high)
    return middle + (between(middle, high) - middle) * sp.Rational(3, 7)


def _ball(solver: Solver, formula: sp.Expr) -> arb:
    balls = {sp.Dummy(real=True): node for node in _outermost(formula)}
    plain = formula.xreplace({node: name for name, node in balls.items()})
    if formula.free_symbols:
        raise _NoNumberError
    found = sharp_ball(plain, _DIGITS, {name: _quadrature(solver, node) for name, node in balls.items()})
    if not isinstance(found, Enclosure):
        raise _NoNumberError
    return found.ball


def _outermost(formula: sp.Basic) -> set[sp.Basic]:
    if isinstance(formula, sp.Integral | sp.Sum):
        return {formula}
    return set().union(*map(_outermost, formula.args))


def _quadrature(solver: Solver, node: sp.Integral | sp.Sum) -> arb:
    spans: dict[sp.Symbol, Span] = {}
    while isinstance(node, sp.Integral | sp.Sum):
        kind = Kind.INTEGERS if isinstance(node, sp.Sum) else Kind.CONTINUOUS
        spans |= {variable: Span(low, high, kind) for variable, low, high in reversed(node.limits)}
        node = node.function
    # The routes know one kind of variable, which is real and no more.
    real = {variable: sp.Symbol(variable.name, real=True) for variable in spans}
    piece = Piece(substitute(node, real), tuple(span.substituted(real) for span in spans.values()))
    found = solver.solve_reference(
        Integral(Measure(tuple(real.values()), (piece,)), conditional=True), _DIGITS
    )
    found = solver.evaluated(found, _DIGITS)
    if not isinstance(found, Estimate | Enclosure):
        raise _NoNumberError
    return as_ball(found)
