"""Narrowing a change of sign."""

from __future__ import annotations

from collections.abc import Callable

import mpmath
from mpmath import mpf

from verify.model.numeric.nodes import Unevaluable

# Ends whose sizes differ by more bits than this are split at their geometric mean.
_WIDE = 4


def middle(low: mpf, high: mpf) -> mpf:
    """A point between two others that halves their distance, or else their orders of magnitude."""
    if low * high > 0 and abs(mpmath.mag(low) - mpmath.mag(high)) > _WIDE:
        return mpmath.ldexp(mpmath.sign(low), (mpmath.mag(low) + mpmath.mag(high)) // 2)
    return mpmath.ldexp(low + high, -1)


def narrow(function: Callable[[mpf], mpf], low: mpf, high: mpf, bits: int, floor: mpf = 0) -> tuple[mpf, mpf]:
    """Shrink a bracket of a sign change until it is within 2^-bits of its own size, or within `floor`.

    Secant steps are taken while they shrink, as in Brent's method, and halving steps otherwise.
    The caller sets a working precision above `bits`.
    """
    at_low, at_high = function(low), function(high)
    if not at_low or not at_high:
        return (high, high) if at_low else (low, low)
    if (at_low > 0) == (at_high > 0):
        raise Unevaluable("a root slipped out of its bracket")
    older, newer = sorted([(low, at_low), (high, at_high)], key=lambda pair: -abs(pair[1]))
    steps = [2 * (high - low)] * 2
    for _ in range(8 * mpmath.mp.prec):
        least = max(floor, mpmath.ldexp(max(abs(low), abs(high)), -bits)) / 2
        if high - low <= 2 * least:
            return low, high
        rise = newer[1] - older[1]
        step = newer[1] * (older[0] - newer[0]) / rise if rise else high - low
        if abs(step) < least:
            step = least if newer[0] == low else -least
        trial = newer[0] + step
        if not low < trial < high or 2 * abs(step) >= steps[0]:
            trial = mpf(0) if low < 0 < high else middle(low, high)
            steps[1] = high - low if abs(step) > least else least
        steps = [steps[1], abs(trial - newer[0])]
        value = function(trial)
        if not value:
            return trial, trial
        low, high = (trial, high) if (value > 0) == (at_low > 0) else (low, trial)
        older, newer = newer, (trial, value)
    raise Unevaluable("a root could not be narrowed")
