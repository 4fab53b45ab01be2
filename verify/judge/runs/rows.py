"""A table's row, from a method's runs at one n and the true value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import mpmath
from mpmath import mpf

from verify.estimators.methods import Law, Method
from verify.estimators.outcome import Outcome
from verify.estimators.searches import FLAT_TOP
from verify.judge.numbers import as_ball
from verify.judge.runs.rates import fit_rate
from verify.judge.runs.results import Real, Reals, Row
from verify.model.conversions import as_mpf
from verify.model.evidence import Enclosure, Estimate, Evidence, Exact, Points, Region, Value

# With fewer replicates, a root mean square says less than one run's own standard error.
MIN_REPLICATES = 5
# Round-off is taken to reach this many roundings of the result.
_FLOOR_ROUNDINGS = 32
# An error this small that has stopped falling is round-off too, as the sums over a large data set leave.
_STALLED = 1e-10
_MAX_DIGITS = 16.0


def as_real(number: mpf) -> Real:
    value = float(number)
    in_range = number == 0 or not mpmath.isfinite(number) or 1e-300 < abs(value) < 1e300
    return value if in_range else Decimal(mpmath.nstr(number, 17))


def as_reals(numbers: Sequence[mpf]) -> Reals:
    return as_real(numbers[0]) if len(numbers) == 1 else tuple(map(as_real, numbers))


@dataclass(frozen=True)
class TrueValue:
    """Each of the `answers` is right, as each of several modes is. It has a range for each coordinate."""

    answers: tuple[tuple[tuple[mpf, mpf], ...], ...]
    radius: mpf

    @classmethod
    def of(cls, evidence: Evidence, is_mode: bool) -> TrueValue | None:
        answers: list[list[tuple[Value, Value]]]
        if isinstance(evidence, Enclosure | Estimate):
            answers = [[(evidence, evidence)]]
        elif isinstance(evidence, Region) and is_mode:
            answers = [[part] for part in evidence.parts]
        elif isinstance(evidence, Region | Points):
            rows = evidence.parts if isinstance(evidence, Region) else evidence.points
            answers = [[(value, value) for value in row] for row in rows]
        else:
            return None
        ends = [end for answer in answers for pair in answer for end in pair]
        if not ends or any(isinstance(end, Exact) for end in ends):
            return None
        balls = {id(end): as_ball(end) for end in ends if not isinstance(end, Exact)}
        numbers = tuple(
            tuple((as_mpf(balls[id(a)]), as_mpf(balls[id(b)])) for a, b in row) for row in answers
        )
        return cls(numbers, max(as_mpf(ball.rad()) for ball in balls.values()))

    @property
    def first(self) -> tuple[mpf, ...]:
        return tuple(low for low, _ in self.answers[0])

    @property
    def size(self) -> mpf:
        return max(abs(end) for answer in self.answers for pair in answer for end in pair)

    def errors(self, outcome: Outcome) -> list[mpf]:
        """Each coordinate's distance from the nearest answer."""
        if not outcome.is_finite:
            return [mpmath.inf] * len(outcome.values)
        distances = (
            [
                max(low - value, value - high, 0)
                for value, (low, high) in zip(outcome.values, answer, strict=True)
            ]
            for answer in self.answers
        )
        return min(distances, key=max)


def row_of(
    method: Method,
    n: int,
    outcomes: Sequence[Outcome],
    seconds: float,
    truth: TrueValue | None,
    last: Row | None,
) -> Row:
    first = outcomes[0]
    row = Row(method.name, n, as_reals(first.values), seconds=seconds, replicates=len(outcomes))
    if first.standard_errors:
        row = replace(row, standard_error=as_real(max(first.standard_errors)))
    if truth is None:
        return row
    errors = [truth.errors(outcome) for outcome in outcomes]
    row = _with_error(row, mpf(max(errors[0])), truth.size)
    floor = 4 * truth.radius + _FLOOR_ROUNDINGS * (first.rounding if first.is_finite else 0)
    if method.finds_modes:
        floor = max(floor, FLAT_TOP * truth.size / 2)
    typical = max(errors[0])
    if len(outcomes) >= MIN_REPLICATES:
        typical = mpmath.sqrt(mpmath.fsum((max(each) for each in errors), squared=True) / len(errors))
        row = replace(row, rmse=as_real(typical), coverage=_coverage(outcomes, errors, floor))
    stalled = (
        last is not None and typical < _STALLED * truth.size and 2 * typical > mpf(str(last.typical_error))
    )
    row = replace(row, at_floor=bool(typical <= floor or (stalled and not method.stochastic)))
    if last is None or last.at_floor or row.at_floor or method.law is Law.BRACKET:
        return row
    rate = fit_rate([last.n, n], [last.typical_error, row.typical_error])
    return replace(row, order=rate.order if rate else None)


def _with_error(row: Row, error: mpf, size: mpf) -> Row:
    if not size:
        return replace(row, error=as_real(error))
    digits = min(max(-float(mpmath.log10(error / size)), 0.0), _MAX_DIGITS)
    return replace(row, error=as_real(error), relative_error=float(error / size), digits=digits)


def _coverage(outcomes: Sequence[Outcome], errors: Sequence[Sequence[mpf]], floor: mpf) -> float | None:
    if not any(outcome.standard_errors for outcome in outcomes):
        return None
    held = [
        error <= width + floor
        for outcome, each in zip(outcomes, errors, strict=True)
        for error, width in zip(each, outcome.half_widths or [0] * len(each), strict=True)
    ]
    return sum(held) / len(held)
