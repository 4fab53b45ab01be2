"""Moving between balls, mpmath numbers and printed digits."""

from __future__ import annotations

import math

import sympy as sp
from flint import arb
from mpmath.libmp import to_str

from verify.model.conversions import as_arb, as_mpf
from verify.model.evidence import Enclosure, Estimate

BITS_PER_DIGIT = math.log2(10)
# A value is reported to this many digits, where that many hold.
SHOWN_DIGITS = 20


def bits_for(digits: int) -> int:
    return int(digits * BITS_PER_DIGIT) + 32


def as_ball(value: Enclosure | Estimate) -> arb:
    """The range that the evidence gives. For an estimate that is a belief, not a proof."""
    return value.ball if isinstance(value, Enclosure) else arb(as_arb(value.value), as_arb(value.error))


def as_estimate(ball: arb) -> Estimate:
    return Estimate(as_mpf(ball), as_mpf(ball.rad()))


def good_digits(ball: arb) -> float:
    return math.inf if ball.is_exact() else float(ball.rel_accuracy_bits() / BITS_PER_DIGIT)


def rounded(ball: arb, digits: int) -> sp.Rational:
    """A short rational near the ball's midpoint."""
    return sp.Rational(to_str(as_mpf(ball)._mpf_, digits)) if good_digits(ball) > 0 else sp.S.Zero


def digits_text(ball: arb, digits: int) -> str:
    """The ball to `digits` significant digits, or to as many as hold."""
    shown = int(min(digits, good_digits(ball) - 1))
    if ball.is_zero():
        return "0"
    if shown < 1:
        middle = "0" if ball.contains(0) else to_str(as_mpf(ball)._mpf_, 2)
        return f"{middle} ± {to_str(as_mpf(ball.rad() * 2)._mpf_, 1)}"
    text: str = to_str(
        as_mpf(ball)._mpf_, shown, strip_zeros=ball.is_exact(), min_fixed=-5, max_fixed=max(shown, 15)
    )
    return text.removesuffix(".0").removesuffix(".").replace("e+", "e")
