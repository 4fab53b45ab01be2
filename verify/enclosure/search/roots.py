"""Bracketing the point at which a rising function passes zero. Newton's method proposes; only signs prove."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb

from verify.model.ball_functions.real import ONE, ZERO, hull

Function = Callable[[arb], arb]

# A probe that cannot tell the sign is tried again this many times further out.
_WIDENING = 256
_MAX_WIDENINGS = 24


def midway(low: arb, high: arb) -> arb:
    """A point that halves the range of exponents before that of digits, so that 1e-600 is soon reached."""
    if low < 0 < high:
        return ZERO
    if high <= 0:
        return -midway(-high, -low)
    if not high.is_finite():
        return (low * low.max(4)).max(ONE).mid()
    if not low > 0:
        return (high * high.min(0.25)).min(ONE).mid()
    return ((low * high).sqrt() if high > 4 * low else (low + high) / 2).mid()


class _Bracket:
    def __init__(self, function: Function, low: arb, high: arb) -> None:
        self.function, self.low, self.high = function, low, high

    def holds(self, x: arb) -> bool:
        return bool(self.low < x < self.high)

    def probe(self, x: arb) -> arb:
        value = self.function(x)
        if value < 0:
            self.low = x
        elif value > 0:
            self.high = x
        return value

    def close_on(self, centre: arb, reach: arb) -> None:
        for _ in range(_MAX_WIDENINGS):
            for side in (-1, 1):
                if self.holds(x := (centre + side * reach).mid()):
                    self.probe(x)
            if not (self.holds((centre - reach).mid()) or self.holds((centre + reach).mid())):
                return
            reach *= _WIDENING


def crossing(function: Function, slope: Function, low: arb, high: arb, start: arb | None, bits: int) -> arb:
    """A ball that holds the point of [low, high] where `function`, which never falls, passes zero.

    `slope` and `start` are hints. The ball is not finite if a side that is infinite could not be moved.
    """
    bracket, unit = _Bracket(function, low, high), arb(2) ** -bits
    x = start.mid() if start is not None and bracket.holds(start) else midway(low, high)
    last_step = ONE if x.is_zero() else 4 * abs(x)
    for _ in range(2 * bits):
        if not bracket.holds(x) or bracket.high - bracket.low < abs(x) * unit:
            break
        value = bracket.probe(x)
        step = value / slope(x)
        if not step.is_finite():
            step = ZERO if value.contains(0) else arb.pos_inf()
        # The error after a Newton step is about the square of the step.
        if value.contains(0) or abs(step) < abs(x) * unit ** (2 / 3):
            reach = (4 * step.rad()).max(abs(x) * unit if not x.is_zero() else unit * unit)
            bracket.close_on((x - step).mid(), reach)
            if value.contains(0) or bracket.high - bracket.low < _WIDENING * reach:
                break
        newton = (x - step).mid()
        is_converging = bracket.holds(newton) and 2 * abs(step.mid()) < last_step
        following = newton if is_converging else midway(bracket.low, bracket.high)
        x, last_step = following, abs(following - x)
    return hull(bracket.low, bracket.high)
