"""The identities that write each function through a few basic ones. One row each.

A rule takes the facts and the function's arguments. It gives a formula that is equal wherever the function
is defined, or None where it does not apply. Sources: DLMF chapters 4, 5, 7, 8, 10, 13 and 25.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import S, pi, sqrt

from verify.exact.facts import Facts
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, InvLogit, Phi, RealFunction
from verify.language.held import HeldGamma, exp, power, substitute
from verify.model.data import RowSum

# The most steps of a recurrence, or terms of a sum, that are written out.
MAX_STEPS = 300
# A longer falling factorial is kept as gamma functions.
_MAX_FALLING = 12

Rule = Callable[..., sp.Expr | None]


class ReciprocalGamma(RealFunction):
    """1/gamma(z). It is finite everywhere, so shifting its argument down never divides by zero."""


def kept(function: type[sp.Function], *arguments: sp.Expr | int) -> sp.Expr:
    return function(*arguments, evaluate=False)


def _gamma(z: sp.Expr) -> sp.Expr:
    return 1 / ReciprocalGamma(z)


def _binomial(facts: Facts, n: sp.Expr, k: sp.Expr) -> sp.Expr | None:
    if facts.is_integer(n - k) and facts.is_nonnegative(n) and facts.is_positive(k - n):
        return S.Zero
    if k.is_Integer and k <= (_MAX_FALLING if facts.is_positive(n + 1) else MAX_STEPS):
        return sp.Mul(*((n - j) / (j + 1) for j in range(k))) if k >= 0 else S.Zero
    if facts.is_positive(n + 1):
        return _gamma(n + 1) * ReciprocalGamma(k + 1) * ReciprocalGamma(n - k + 1)
    if facts.is_integer(k) and facts.is_nonnegative(k) and facts.is_positive(-n):
        return kept(sp.cos, pi * k) * _gamma(k - n) * ReciprocalGamma(k + 1) * ReciprocalGamma(-n)
    return None


def _polygamma(facts: Facts, order: sp.Expr, z: sp.Expr) -> sp.Expr | None:
    if order.is_Integer and 0 < order <= MAX_STEPS:
        return (-1) ** (order + 1) * sp.factorial(order) * kept(sp.zeta, order + 1, z)
    return {S.One: -sp.EulerGamma, S.Half: -sp.EulerGamma - sp.log(4)}.get(z) if order == 0 else None


def _harmonic(facts: Facts, n: sp.Expr, order: sp.Expr = S.One) -> sp.Expr | None:
    if order == 1:
        return kept(sp.polygamma, 0, n + 1) + sp.EulerGamma
    return kept(sp.zeta, order, 1) - kept(sp.zeta, order, n + 1) if facts.is_positive(order - 1) else None


def _zeta(facts: Facts, s: sp.Expr, a: sp.Expr | None = None) -> sp.Expr | None:
    if a is None:
        return kept(sp.zeta, s, 1)
    if a == S.Half:
        return (power(S(2), s) - 1) * kept(sp.zeta, s, 1)
    return sp.zeta(s) if a == 1 and s.is_Integer and s.is_even and s <= MAX_STEPS else None


def _upper_gamma(facts: Facts, a: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    if a.is_Rational and -MAX_STEPS // 10 < a < 0:
        return (kept(sp.uppergamma, a + 1, x) - power(x, a) * exp(-x)) / a
    return exp(-x) if a == 1 else sqrt(pi) * kept(sp.erfc, sqrt(x)) if a == S.Half else None


def _beta_cdf(facts: Facts, x: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
    if a == b == S.Half:
        return 2 * kept(sp.asin, sqrt(x)) / pi
    if a == b and x == S.Half:
        return S.Half
    return power(x, a) if b == 1 else 1 - power(1 - x, b) if a == 1 else None


def _beta_step(x: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    """x^a (1 - x)^b / B(a, b)."""
    return power(x, a) * power(1 - x, b) * _gamma(a + b) * ReciprocalGamma(a) * ReciprocalGamma(b)


def _bessel_k(facts: Facts, order: sp.Expr, x: sp.Expr) -> sp.Expr | None:
    if order.could_extract_minus_sign():
        return kept(sp.besselk, -order, x)
    if order.is_Rational and 1 < order < MAX_STEPS // 10:
        return kept(sp.besselk, order - 2, x) + 2 * (order - 1) / x * kept(sp.besselk, order - 1, x)
    return sqrt(pi / (2 * x)) * exp(-x) if order == S.Half else None


def _kummer(facts: Facts, upper: sp.Tuple, lower: sp.Tuple, z: sp.Expr) -> sp.Expr | None:
    if len(upper) == len(lower) == 1 and z.could_extract_minus_sign() and facts.is_positive(lower[0]):
        return exp(z) * sp.hyper([lower[0] - upper[0]], lower, -z)
    return None


def _written_sum(facts: Facts, term: sp.Expr, *limits: sp.Tuple) -> sp.Expr | None:
    (index, low, high), *outer = limits
    if outer or not ((count := high - low + 1).is_Integer and 0 <= count <= MAX_STEPS):
        return None
    return sp.Add(*(substitute(term, {index: low + k}) for k in range(count)))


IDENTITIES: dict[type, Rule] = {
    sp.gamma: lambda _, z: _gamma(z),
    HeldGamma: lambda _, z: _gamma(z),
    sp.factorial: lambda _, n: _gamma(n + 1),
    sp.beta: lambda _, a, b: _gamma(a) * _gamma(b) * ReciprocalGamma(a + b),
    sp.binomial: _binomial,
    sp.loggamma: lambda _, z: kept(sp.log, _gamma(z)),
    sp.polygamma: _polygamma,
    sp.harmonic: _harmonic,
    sp.zeta: _zeta,
    sp.sinh: lambda _, x: (exp(x) - exp(-x)) / 2,
    sp.cosh: lambda _, x: (exp(x) + exp(-x)) / 2,
    sp.tanh: lambda _, x: 1 - 2 / (exp(2 * x) + 1),
    sp.coth: lambda _, x: 1 + 2 / (exp(2 * x) - 1),
    sp.sech: lambda _, x: 2 / (exp(x) + exp(-x)),
    sp.csch: lambda _, x: 2 / (exp(x) - exp(-x)),
    sp.asinh: lambda _, x: sp.log(x + sqrt(x**2 + 1)),
    sp.acosh: lambda _, x: sp.log(x + sqrt(x**2 - 1)),
    sp.atanh: lambda _, x: sp.log((1 + x) / (1 - x)) / 2,
    sp.tan: lambda _, x: kept(sp.sin, x) / kept(sp.cos, x),
    sp.cot: lambda _, x: kept(sp.cos, x) / kept(sp.sin, x),
    sp.sec: lambda _, x: 1 / kept(sp.cos, x),
    sp.csc: lambda _, x: 1 / kept(sp.sin, x),
    sp.acos: lambda _, x: pi / 2 - kept(sp.asin, x),
    InvLogit: lambda _, z: 1 / (1 + exp(-z)),
    Phi: lambda _, z: (1 + kept(sp.erf, z / sqrt(2))) / 2,
    sp.erfc: lambda _, x: 1 - kept(sp.erf, x),
    GammaCdf: lambda _, x, a: 1 - kept(sp.uppergamma, a, x) * ReciprocalGamma(a),
    GammaTail: lambda _, x, a: kept(sp.uppergamma, a, x) * ReciprocalGamma(a),
    sp.lowergamma: lambda _, a, x: _gamma(a) - kept(sp.uppergamma, a, x),
    sp.uppergamma: _upper_gamma,
    sp.expint: lambda facts, n, x: (
        power(x, n - 1) * kept(sp.uppergamma, 1 - n, x) if facts.is_positive(x) else None
    ),
    sp.Ei: lambda facts, x: -kept(sp.uppergamma, 0, -x) if facts.is_positive(-x) else None,
    BetaCdf: _beta_cdf,
    sp.besselk: _bessel_k,
    sp.hyper: _kummer,
    sp.Sum: _written_sum,
    RowSum: lambda _, term, rows: RowSum(term, rows).written_out() if len(rows.counts) <= MAX_STEPS else None,
}


class Recurrence(NamedTuple):
    """`step` takes the arguments with the one at `position` lowered by 1, and gives the original value."""

    position: int
    step: Callable[..., sp.Expr]


RECURRENCES: dict[type, tuple[Recurrence, ...]] = {
    sp.polygamma: (
        Recurrence(1, lambda m, z: kept(sp.polygamma, m, z) + (-1) ** m * _gamma(m + 1) / z ** (m + 1)),
    ),
    sp.zeta: (Recurrence(1, lambda s, a: kept(sp.zeta, s, a) - power(a, -s)),),
    sp.uppergamma: (Recurrence(0, lambda a, x: a * kept(sp.uppergamma, a, x) + power(x, a) * exp(-x)),),
    BetaCdf: (
        Recurrence(1, lambda x, a, b: BetaCdf(x, a, b) - _beta_step(x, a, b) / a),
        Recurrence(2, lambda x, a, b: BetaCdf(x, a, b) + _beta_step(x, a, b) / b),
    ),
}

ODD = (sp.erf, sp.erfinv, sp.atan, sp.asin, sp.Si)


def multiplication(z: sp.Expr, parts: int) -> sp.Expr:
    """Gauss's formula for 1/gamma(z), through `parts` values near z/parts."""
    factors = (ReciprocalGamma((z + j) / parts) for j in range(parts))
    return sp.Mul(sqrt(2 * pi) ** (parts - 1), power(S(parts), S.Half - z), *factors)


def reflection(z: sp.Expr) -> sp.Expr:
    """1/gamma(z), for z < 1."""
    return sp.sin(pi * z) * _gamma(1 - z) / pi


def fraction_gamma(z: sp.Rational) -> sp.Expr | None:
    """1/gamma(z) for 0 < z <= 1, through simpler fractions where reflection and duplication allow."""
    if z.q <= 2:
        return 1 / sp.gamma(z)
    if z > S.Half:
        return reflection(z)
    if z.q % 4 == 2 or (z.q % 4 == 0 and z > S.Half / 2):
        return ReciprocalGamma(2 * z) * _gamma(z + S.Half) * power(S(2), 2 * z - 1) / sqrt(pi)
    return None
