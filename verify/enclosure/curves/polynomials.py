"""Looking at the polynomials inside a formula without expanding huge powers."""

from __future__ import annotations

import sympy as sp

from verify.language import held

_MAX_EXPANDED_DEGREE = 24


def degree(formula: sp.Expr, variable: sp.Symbol) -> float:
    """The degree of a polynomial, read off without expanding it; infinite for any other formula."""
    if not formula.has(variable) or formula == variable:
        return int(formula == variable)
    if formula.is_Add or formula.is_Mul:
        degrees = [degree(argument, variable) for argument in formula.args]
        return max(degrees) if formula.is_Add else sum(degrees)
    if formula.is_Pow and formula.exp.is_Integer and formula.exp > 0:
        return degree(formula.base, variable) * int(formula.exp)
    return float("inf")


def canonical(formula: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """An equal formula with its polynomials multiplied out and its exponentials joined."""
    if not formula.has(variable):
        return formula
    if degree(formula, variable) <= _MAX_EXPANDED_DEGREE:
        return sp.expand(formula)
    if formula.is_Mul:
        exponentials, others = sp.sift(formula.args, lambda factor: isinstance(factor, sp.exp), binary=True)
        exponent = canonical(sp.Add(*(factor.args[0] for factor in exponentials)), variable)
        return sp.Mul(held.exp(exponent), *(canonical(factor, variable) for factor in others))
    arguments = [canonical(argument, variable) for argument in formula.args]
    if formula.is_Pow and formula.exp.is_even and arguments[0].could_extract_minus_sign():
        arguments[0] = -arguments[0]
    return held.rebuild(formula, arguments)
