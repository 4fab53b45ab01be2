"""A refuted distribution, compared with those that slips give."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import sympy as sp
from flint import arb, ctx

from verify.judge.distribution import judge_distribution
from verify.judge.numbers import rounded
from verify.judge.shapes.claimed import Claimed
from verify.judge.shapes.question import Question
from verify.judge.slips.attempt import Attempt
from verify.judge.slips.workings import NAN, Law, Outcome, Workings
from verify.language.errors import CaseError
from verify.model.balls import ball, truth
from verify.model.densities import mapped
from verify.model.measure import Measure, Span
from verify.model.statements import Distribution, Quantity, Relation

_LEVELS = tuple(sp.Rational(k, 10) for k in (5, 1, 3, 9))
_POINT_DIGITS = 6
# For a distribution that has no quantiles.
_ANY_POINTS = tuple(sp.Rational(k, 8) for k in (4, 1, 3, 7))
_BITS = 128
# Log densities this near are taken to be equal; rounded numbers widen it by twice their first-order effect.
_NEAR = 1e-6


@dataclass(frozen=True)
class DensityAttempt(Attempt):
    """A few heights of the density rule out most slips quickly. The judge has the last word on the rest."""

    answer: Distribution

    @cached_property
    def digits(self) -> float:
        return math.inf

    def matches(self, outcome: Outcome, relation: Relation | None = None) -> bool:
        if not isinstance(outcome, Law):
            return False
        theirs = _law_shape(outcome, self._points)
        if theirs is None or any(
            abs(a - b) > room for a, b, room in zip(self._shape, theirs, self._room, strict=True)
        ):
            return False
        quantity = replace(self.quantity, prior=outcome.prior)
        claim = replace(self.claim, quantity=quantity, relation=relation or self.claim.relation)
        try:
            at_data = mapped(self.answer, self.workings.solver.model.bind)
            return judge_distribution(outcome.solver, claim, at_data).holds
        except CaseError:
            return False

    def missing_factor(self) -> arb:
        true = Law(self.workings.solver, self.quantity.prior)
        if self.claim.relation != "=" or not self.matches(true, "∝"):
            return NAN
        mass = self.workings.constant(self._question.mass)
        return _law_heights(true, self._points)[0] / mass / self._heights({})[0]

    @cached_property
    def _question(self) -> Question:
        return Question(self.workings.solver, self.answer, Claimed(self.answer), self.quantity.prior, False)

    @cached_property
    def _measure(self) -> Measure:
        return self._question.claimed_measure({})

    @cached_property
    def _points(self) -> tuple[sp.Expr, ...]:
        return _points(self.workings, self.quantity.prior)

    def _heights(self, changed: Mapping[sp.Basic, sp.Expr]) -> list[arb]:
        return _heights(self._measure, self._points, {**self._question.claimed.as_written, **changed})

    @cached_property
    def _shape(self) -> list[float]:
        return _shape(self._heights({}))

    @cached_property
    def _room(self) -> list[float]:
        claimed = self._question.claimed
        numbers = (claimed.arguments | claimed.weights).items()
        moved = [_shape(self._heights({name: n.value + n.unit})) for name, n in numbers if n.unit]
        return [_NEAR + sum(abs(shape[i] - own) for shape in moved) for i, own in enumerate(self._shape)]


@lru_cache(maxsize=64)
def _points(workings: Workings, prior: bool) -> tuple[sp.Expr, ...]:
    subjects = workings.problem.parameters
    quantiles = [workings.number(Quantity("quantile", prior, subjects, level)) for level in _LEVELS]
    if not all(map(arb.is_finite, quantiles)):
        return _ANY_POINTS
    spread = abs(quantiles[-1] - quantiles[1])
    sizes = (abs(point) / spread if spread > 0 else arb(0) for point in quantiles)
    digits = _POINT_DIGITS + int(math.log10(1 + max(map(float, sizes))))
    return tuple(rounded(point, digits) for point in quantiles)


def _law_heights(law: Law, points: tuple[sp.Expr, ...]) -> list[arb]:
    return _heights(law.solver.model.prior if law.prior else law.solver.model.joint, points, {})


@lru_cache(maxsize=1024)
def _law_shape(law: Law, points: tuple[sp.Expr, ...]) -> list[float] | None:
    """None if the slip's model is not a valid one."""
    try:
        return _shape(_law_heights(law, points))
    except CaseError:
        return None


@lru_cache(maxsize=256)
def _conditions(variable: sp.Symbol, spans: tuple[Span, ...]) -> list[sp.Basic]:
    return [span.contains(variable) for span in spans]


def _heights(measure: Measure, points: Sequence[sp.Expr], values: Mapping[sp.Basic, sp.Expr]) -> list[arb]:
    variable = measure.variable
    ranges = [_conditions(variable, piece.spans) for piece in measure.pieces]
    with ctx.workprec(_BITS):
        known = {name: ball(value) for name, value in values.items()}
        places = [{**known, variable: ball(point)} for point in points]
        return [
            sum(
                (
                    ball(piece.density, place)
                    for piece, conditions in zip(measure.pieces, ranges, strict=True)
                    if all(truth(condition, place) is not False for condition in conditions)
                ),
                arb(0),
            )
            for place in places
        ]


def _shape(heights: Sequence[arb]) -> list[float]:
    """Log ratios to the first height. NaN, where one cannot be had, rules nothing out."""
    logs = [arb.neg_inf() if height.is_zero() else abs(height).log() for height in heights]
    return [float(log - logs[0]) for log in logs[1:]]
