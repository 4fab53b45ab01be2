"""Polynomials in one variable, read off a formula without multiplying out its coefficients."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from operator import add, mul

import sympy as sp
from flint import fmpq_poly

from verify.language import held
from verify.model.conversions import from_flint, to_flint

# With names or irrational numbers in its coefficients, a longer polynomial takes SymPy too long.
MAX_GENERAL_DEGREE = 24
# FLINT multiplies and integrates a rational polynomial of this degree in some tens of milliseconds.
MAX_RATIONAL_DEGREE = 2500
# Each such factor doubles the length of the product when it is multiplied out.
_MAX_IRRATIONAL_FACTORS = 4

Coefficients = list[sp.Expr]


def is_natural(exponent: sp.Expr) -> bool:
    return bool(exponent.is_Integer and exponent.p >= 0)


def degree(expression: sp.Expr, t: sp.Symbol) -> int | None:
    """The degree as written, before any leading terms cancel; None if it is no polynomial."""
    if expression == t:
        return 1
    if not expression.has(t):
        return 0
    if expression.is_Pow and is_natural(expression.exp):
        inner = degree(expression.base, t)
        return None if inner is None else inner * int(expression.exp)
    if not (expression.is_Add or expression.is_Mul):
        return None
    degrees = [each for argument in expression.args if (each := degree(argument, t)) is not None]
    if len(degrees) < len(expression.args):
        return None
    return max(degrees) if expression.is_Add else sum(degrees)


def coefficients(expression: sp.Expr, t: sp.Symbol, most: int = MAX_GENERAL_DEGREE) -> Coefficients | None:
    """The coefficients from the constant up, for a polynomial of degree at most `most`."""
    written = degree(expression, t)
    if written is None or written > most:
        return None
    if (rational := rational_polynomial(expression, t)) is not None:
        return [from_flint(each) for each in rational.coeffs()] or [sp.S.Zero]
    if written > MAX_GENERAL_DEGREE:
        return None
    found = _general(expression, t)
    while len(found) > 1 and _vanishes(found[-1]):
        found.pop()
    return found


def rational_polynomial(expression: sp.Expr, t: sp.Symbol) -> fmpq_poly | None:
    written = degree(expression, t)
    if written is None or written > MAX_RATIONAL_DEGREE or not _is_rational(expression, t):
        return None
    return _rational(expression)


def is_unwieldy(formula: sp.Expr, t: sp.Symbol) -> bool:
    """Whether many factors are polynomials with numbers such as exp(-2), as for a mixture's weight."""
    bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(formula))
    sums = (base for base in bases if base.is_Add and base.free_symbols == {t} and degree(base, t))
    return sum(not _is_rational(base, t) for base in sums) > _MAX_IRRATIONAL_FACTORS


def polynomial(terms: Sequence[sp.Expr], at: sp.Expr) -> sp.Expr:
    return sp.Add(*(c * held.power(at, sp.Integer(k)) for k, c in enumerate(terms)))


def monomial(coefficient: sp.Expr, t: sp.Expr, k: int) -> sp.Expr:
    """Written -(n + 2) t rather than (-n - 2) t."""
    sign = -1 if all(term.could_extract_minus_sign() for term in sp.Add.make_args(coefficient)) else 1
    return sp.Mul(sign, sign * coefficient, t**k)


def antiderivative(terms: Sequence[sp.Expr]) -> Coefficients:
    return [sp.S.Zero, *(c / (k + 1) for k, c in enumerate(terms))]


def about(terms: Sequence[sp.Expr], origin: sp.Expr, side: int = 1) -> Coefficients:
    """The same polynomial in powers of side * (t - origin)."""
    if all(each.is_Rational for each in (origin, *terms)):
        moved = fmpq_poly([to_flint(c) for c in terms])(fmpq_poly([to_flint(origin), side]))
        return [from_flint(moved[k]) for k in range(len(terms))]
    shifted = list(terms)
    if origin != 0:
        for start in range(len(shifted) - 1):
            for k in range(len(shifted) - 2, start - 1, -1):
                shifted[k] += origin * shifted[k + 1]
    return [c * side**k for k, c in enumerate(shifted)]


def product(left: Sequence[sp.Expr], right: Sequence[sp.Expr]) -> Coefficients:
    sums: list[list[sp.Expr]] = [[] for _ in range(len(left) + len(right) - 1)]
    for i, first in enumerate(left):
        for j, second in enumerate(right):
            sums[i + j].append(first * second)
    return [sp.Add(*terms) for terms in sums]


def _vanishes(coefficient: sp.Expr) -> bool:
    return bool(coefficient == 0 or (coefficient.is_Add and sp.expand_mul(coefficient) == 0))


def _is_rational(expression: sp.Expr, t: sp.Symbol) -> bool:
    if expression.is_Add or expression.is_Mul or (expression.is_Pow and is_natural(expression.exp)):
        return all(_is_rational(argument, t) for argument in expression.args)
    return bool(expression == t or expression.is_Rational)


def _rational(expression: sp.Expr) -> fmpq_poly:
    if expression.is_Atom:
        return fmpq_poly([to_flint(expression)] if expression.is_Rational else [0, 1])
    if expression.is_Pow:
        return _rational(expression.base) ** int(expression.exp)
    return reduce(add if expression.is_Add else mul, map(_rational, expression.args))


def _general(expression: sp.Expr, t: sp.Symbol) -> Coefficients:
    if expression == t:
        return [sp.S.Zero, sp.S.One]
    if not expression.has(t):
        return [expression]
    if expression.is_Pow:
        return reduce(product, [_general(expression.base, t)] * int(expression.exp))
    parts = [_general(argument, t) for argument in expression.args]
    if expression.is_Mul:
        return reduce(product, parts)
    return [sp.Add(*terms) for terms in zip_longest(*parts, fillvalue=sp.S.Zero)]
