"""Solving an equation whose unknown appears once, by undoing one function after another."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy.core.symbol import Str

from verify.exact.kernel import Range
from verify.exact.polynomials import coefficients
from verify.exact.rules.gaussian import centred_quadratic
from verify.language import held
from verify.language.functions import BetaCdf, FamilyQuantile, GammaCdf, GammaTail, InvLogit, Phi

# No formula that can be undone holds its unknown more often.
_MAX_OCCURRENCES = 3
# Each takes the value and the function's other arguments. All of these functions are one-to-one.
_INVERSES: dict[type, Callable[..., sp.Expr]] = {
    sp.exp: sp.log,
    sp.log: held.exp,
    sp.atan: sp.tan,
    sp.asin: sp.sin,
    InvLogit: lambda p: sp.log(p / (1 - p)),
    Phi: lambda p: sp.sqrt(2) * sp.erfinv(2 * p - 1),
    BetaCdf: lambda p, a, b: FamilyQuantile(Str("Beta"), p, a, b),
    GammaCdf: lambda p, a: FamilyQuantile(Str("Gamma"), p, a, sp.S.One),
    GammaTail: lambda p, a: FamilyQuantile(Str("Gamma"), 1 - p, a, sp.S.One),
}


def solved(formula: sp.Expr, value: sp.Expr, over: Range) -> sp.Expr | None:
    """The point of the range at which `formula` is `value`, given that there is one."""
    t = over.t
    if formula == t:
        return value
    if not 0 < formula.count(t) <= _MAX_OCCURRENCES:
        return None
    shift, varying = formula.as_independent(t, as_Add=True)
    scale, core = varying.as_independent(t, as_Add=False)
    if core != formula:
        return solved(core, (value - shift) / scale, over)
    if formula.func in _INVERSES and not any(other.has(t) for other in formula.args[1:]):
        return solved(formula.args[0], _INVERSES[formula.func](value, *formula.args[1:]), over)
    if formula.is_Pow:
        return _power(formula, value, over)
    if isinstance(formula, sp.cos) and _within(formula.args[0], over):
        return solved(formula.args[0], sp.acos(value), over)
    return _algebraic(formula, value, over)


def _within(angle: sp.Expr, over: Range) -> bool:
    return over.sign(angle) > 0 and over.sign(sp.pi - angle) > 0


def _power(formula: sp.Pow, value: sp.Expr, over: Range) -> sp.Expr | None:
    base, exponent = formula.args
    if not base.has(over.t):
        return solved(exponent, sp.log(value) / sp.log(base), over)
    if exponent.has(over.t) or not (sign := over.sign(base)):
        return None
    return solved(base, sign * held.power(value * sign**exponent, 1 / exponent), over)


def _algebraic(formula: sp.Expr, value: sp.Expr, over: Range) -> sp.Expr | None:
    """A ratio of linear formulas, a quadratic, or t + sqrt(t^2 + c)."""
    t = over.t
    above, below = formula.as_numer_denom()
    if (line := coefficients(above - value * below, t, 1)) and len(line) == 2:
        return -line[0] / line[1]
    if (quadratic := centred_quadratic(formula, t)) and (side := over.side(quadratic[1])):
        scale, centre, gap = quadratic
        return centre + side * sp.sqrt(value / scale - gap)
    root = formula - t
    if root.is_Pow and root.exp == sp.S.Half and not (gap := root.base - t**2).has(t):
        return (value**2 - gap) / (2 * value)
    return None
