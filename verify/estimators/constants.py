"""A formula's constants, worked out in ball arithmetic before they are rounded to floats."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp
from flint import arb, ctx

from verify.language.errors import CaseError
from verify.model.balls import enclose
from verify.model.evidence import Enclosure

# Enough for the logarithms of 10^12 factorials to cancel, and leave every bit of a float.
BITS = 192
_GOOD_BITS = 120
_PRECISIONS = (BITS, 4 * BITS, 32 * BITS)


@lru_cache(maxsize=4096)
def ball(constant: sp.Expr) -> arb:
    """The value of `constant`, which may lie far outside the range of floats; NaN if it has none."""
    if constant.is_Rational:
        with ctx.workprec(BITS):
            return arb(constant.p) / constant.q
    if constant in (sp.oo, -sp.oo):
        return arb(float(constant))
    if constant.free_symbols:
        raise CaseError(f'"{min(map(str, constant.free_symbols))}" has no value; give it one in the data')
    value = arb("nan")
    for bits in _PRECISIONS:
        if isinstance(found := enclose(constant, bits), Enclosure):
            if found.ball.rel_accuracy_bits() >= _GOOD_BITS:
                return found.ball.mid()
            value = arb(0) if found.ball.contains(0) else found.ball.mid()
    return value


def to_float(constant: sp.Expr) -> float:
    return float(ball(constant))
