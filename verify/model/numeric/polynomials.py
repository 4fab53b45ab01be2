"""Reading off the coefficients of short polynomials, without the cost or the risk of expanding."""

from __future__ import annotations

from itertools import zip_longest

import sympy as sp


def coefficients(e: sp.Expr, variable: sp.Symbol, most: int) -> list[sp.Expr] | None:
    """The coefficients of a polynomial of degree `most` at most, from the constant up."""
    if not e.has(variable):
        return [e]
    if e == variable:
        return [sp.S.Zero, sp.S.One] if most else None
    is_power = e.is_Pow and e.exp.is_Integer and 0 < e.exp <= most
    if not (is_power or e.is_Add or e.is_Mul):
        return None
    result: list[sp.Expr] = [sp.S.Zero if e.is_Add else sp.S.One]
    for argument in [e.base] * int(e.exp) if is_power else e.args:
        part = coefficients(argument, variable, most)
        if part is None or (not e.is_Add and len(part) + len(result) - 2 > most):
            return None
        if e.is_Add:
            result = [a + b for a, b in zip_longest(result, part, fillvalue=sp.S.Zero)]
        else:
            products = [sp.S.Zero] * (len(part) + len(result) - 1)
            for i, a in enumerate(result):
                for j, b in enumerate(part):
                    products[i + j] += a * b
            result = products
    while len(result) > 1 and result[-1] == 0:
        result.pop()
    return result
