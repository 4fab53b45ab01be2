"""Tails like 1/(t log(t)^2), which still hold mass where even the exponent of t is too long to write.

Far out, only the highest power of t in each sum counts, so the tail is an ordinary one in y = log t.
"""

from __future__ import annotations

import sympy as sp

from verify.language import held
from verify.model.numeric.formula import sign
from verify.model.numeric.nodes import Unevaluable
from verify.reference.amount import Amount, Integrate

# The tail starts at t = e^DEEP, where a power lower by _LEAST_GAP is smaller by over 2,000 digits.
DEEP = 2**19
_LEAST_GAP = sp.Rational(1, 100)


def _leading(e: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """a and h with e = t^a h(log t), up to lower powers of t. The symbol t stands for log t in h."""
    if not e.has(t) or e == t:
        return (sp.S.One, sp.S.One) if e == t else (sp.S.Zero, e)
    parts = [_leading(argument, t) for argument in e.args]
    if e.is_Mul:
        return sp.Add(*(a for a, _ in parts)), sp.Mul(*(h for _, h in parts))
    if e.is_Pow and not e.exp.has(t):
        return parts[0][0] * e.exp, held.power(parts[0][1], e.exp)
    if e.func is sp.Abs:
        return parts[0][0], abs(parts[0][1])
    if e.is_Add:
        top = next(a for a, _ in parts if all(sign(a - b) >= 0 for b, _ in parts))
        kept = sp.Add(*(h for a, h in parts if a == top))
        if kept != 0 and all(a == top or sign(top - a - _LEAST_GAP) >= 0 for a, _ in parts):
            return top, kept
    elif e.func is sp.log:
        if (logarithm := parts[0][0] * t + sp.log(parts[0][1])) != 0:
            return sp.S.Zero, logarithm
    elif all(a == 0 for a, _ in parts) and (value := held.rebuild(e, [h for _, h in parts])) != 0:
        return sp.S.Zero, value
    raise Unevaluable("a tail that falls too slowly to follow")


def logarithmic_tail(e: sp.Expr, t: sp.Symbol, start: sp.Expr, accuracy: int, integrate: Integrate) -> Amount:
    power, rest = _leading(e, t)
    if accuracy > DEEP * _LEAST_GAP:
        raise Unevaluable("a tail that falls too slowly to follow")
    return integrate(rest * sp.exp((power + 1) * t), t, sp.log(start), sp.oo, accuracy)
