"""Formulas as users of SymPy expect them: plain symbols, and SymPy's own functions where it has them."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi

# SymPy writes an incomplete gamma function of a whole or half order as a sum of that many terms.
_MAX_ORDER = 50

_EQUIVALENTS: dict[type, Callable[..., sp.Expr]] = {
    Phi: lambda z: sp.erfc(-z / sp.sqrt(2)) / 2,
    InvLogit: lambda z: 1 / (1 + sp.exp(-z)),
    Indicator: lambda condition: sp.Piecewise((1, condition), (0, True)),
    BetaCdf: lambda x, a, b: sp.betainc_regularized(a, b, 0, x),
    GammaCdf: lambda x, a: sp.lowergamma(a, x) / sp.gamma(a),
    GammaTail: lambda x, a: sp.uppergamma(a, x) / sp.gamma(a),
}


def standard_form(formula: sp.Basic) -> sp.Basic:
    if formula.is_Symbol:
        return sp.Symbol(formula.name)
    if not formula.args or isinstance(formula, sp.CRootOf):
        return formula
    arguments = [standard_form(argument) for argument in formula.args]
    too_long = (
        isinstance(formula, GammaCdf | GammaTail) and arguments[1].is_Rational and arguments[1] > _MAX_ORDER
    )
    if formula.func in _EQUIVALENTS and not too_long:
        return _EQUIVALENTS[formula.func](*arguments)
    return formula if tuple(arguments) == formula.args else held.rebuild(formula, arguments)
