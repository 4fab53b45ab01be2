"""Quantiles of a predictive distribution, whose cdf is itself an integral."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import sympy as sp
from flint import arb, ctx

from verify.judge.numbers import as_ball, as_estimate, bits_for, rounded
from verify.model.balls import rational
from verify.model.evidence import Enclosure, Estimate, Evidence, Exact, Unknown
from verify.model.quantities import Inverse

if TYPE_CHECKING:
    from verify.judge.solver import Solver

_MAX_STEPS = 300
# Squaring the step reaches any scale in a few evaluations, and a bracket this wide is then halved in logs.
_WIDE = 16
# How many times its own error a value of the cdf is kept from the level, for its sign to be clear.
_BLUR = 3


class _NoValueError(Exception):
    pass


class _Gap:
    """cdf(x) - level as a ball, remembering whether every value was rigorous."""

    def __init__(self, solver: Solver, inverse: Inverse, combine: Callable[[sp.Expr, int], Evidence]) -> None:
        self._solver, self._inverse, self._combine = solver, inverse, combine
        self.rigorous = True

    def __call__(self, x: sp.Rational, digits: int) -> arb:
        gap = self._combine(self._inverse.cdf(x) - self._inverse.level, digits)
        found = self._solver.evaluated(gap, digits)
        if not isinstance(found, Enclosure | Estimate):
            raise _NoValueError(getattr(found, "reason", "the predictive cdf has no value"))
        self.rigorous &= isinstance(found, Enclosure)
        return as_ball(found)


def solve_inverse(
    solver: Solver, inverse: Inverse, digits: int, combine: Callable[[sp.Expr, int], Evidence]
) -> Evidence:
    if digits == 0:
        return Unknown("a predictive quantile has no closed form")
    gap = _Gap(solver, inverse, combine)
    try:
        with ctx.workprec(bits_for(digits + 10)):
            low, high = _bracket(gap, whole=inverse.whole)
            if inverse.whole:
                return Exact(high) if gap.rigorous else as_estimate(rational(high))
            root = _refined(gap, low, high, digits)
    except _NoValueError as error:
        return Unknown(str(error))
    return Enclosure(root) if gap.rigorous else as_estimate(root)


def _reached(gap: _Gap, x: sp.Rational) -> bool:
    ball = gap(x, 5)
    if not (ball >= 0 or ball < 0):
        raise _NoValueError(f"the predictive cdf at {x} is too near the level to tell")
    return bool(ball >= 0)


def _bracket(gap: _Gap, *, whole: bool) -> tuple[sp.Rational, sp.Rational]:
    """Points where the cdf is below and at least the level: neighbours if whole, and else close in ratio."""
    start = sp.S.Zero if whole else sp.Rational(1, 1024)
    direction = -1 if _reached(gap, start) else 1
    near, far = start, start + direction
    while _reached(gap, far) != (direction > 0):
        if abs(far) > sp.Integer(10) ** 300:
            raise _NoValueError("the predictive cdf never reaches the level")
        near, far = far, direction * sp.Max(4, far**2)
    low, high = sorted((near, far))
    for _ in range(_MAX_STEPS):
        if high - low <= (1 if whole else max(abs(low), abs(high)) / _WIDE):
            return low, high
        middle = (low + high) / 2
        if low * high > 0 and not sp.Rational(1, 4) < low / high < 4:
            middle = sp.sign(low) * rounded(rational(low * high).sqrt(), 3)
        middle = sp.floor(middle) if whole else middle
        low, high = (low, middle) if _reached(gap, middle) else (middle, high)
    raise _NoValueError("no bracket was found for the predictive quantile")


def _refined(gap: _Gap, low: sp.Rational, high: sp.Rational, digits: int) -> arb:
    """The secant method, kept inside the bracket; the result is a bracket again, by the signs at its ends."""
    margin = max(abs(low), abs(high)) / sp.Integer(10) ** (digits + 1)
    points = [(x, gap(x, 3).mid()) for x in (low, high)]
    slope = (points[1][1] - points[0][1]) / rational(high - low)
    for _ in range(_MAX_STEPS):
        (a, at_a), (b, at_b) = points[-2:]
        x = (
            rounded((rational(b) - at_b * rational(b - a) / (at_b - at_a)).mid(), digits + 4)
            if at_a != at_b
            else low
        )
        if abs(x - b) < margin and gap(x - margin, digits + 6) < 0 < gap(x + margin, digits + 6):
            return rational(x - margin).union(rational(x + margin))
        x = x if low < x < high else (low + high) / 2
        value = gap(x, digits + 6)
        low, high = x if value < 0 else low, x if value > 0 else high
        # A cdf of few digits cannot show its sign any nearer to the root than this.
        margin = max(margin, rounded((_BLUR * value.rad() / slope).mid(), 2))
        if value.contains(0) and x == b:
            break
        points.append((x, value.mid()))
    return rational(low).union(rational(high))
