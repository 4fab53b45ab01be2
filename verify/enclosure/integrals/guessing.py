"""Between balls and exact numbers."""

from __future__ import annotations

from fractions import Fraction

import sympy as sp
from flint import arb

from verify.model.balls import ball
from verify.model.conversions import exact_middle

# Far beyond this, some fraction would fit any ball.
_MAX_DENOMINATOR = 10**9


def simple_number(x: arb) -> sp.Expr | None:
    """A fraction, a fraction of pi or a square or cube root that lies in a narrow ball: only a guess."""
    if x.contains(0):
        return sp.S.Zero
    sign = 1 if x > 0 else -1
    for inner, factor, root in (
        (x, 1, 1),
        (x / arb.pi(), sp.pi, 1),
        (x * x, sign, 2),
        (abs(x) ** 3, sign, 3),
    ):
        middle = exact_middle(inner)
        near = Fraction(middle.p, middle.q).limit_denominator(_MAX_DENOMINATOR)
        guess = factor * sp.root(sp.Rational(near.numerator, near.denominator), root)
        if x.overlaps(ball(guess)):
            return guess
    return None
