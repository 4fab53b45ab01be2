"""What functions look like where they are not analytic, one row each (DLMF chapters 4 to 10)."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy import Rational, S, log, pi, sqrt

from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, InvLogit, Phi, RealFunction
from verify.language.held import HeldGamma, HeldPower
from verify.model.numeric.tables import GAMMAS, QUOTIENTS, written_as_product

Rule = Callable[..., sp.Expr]


class Bounded(RealFunction):
    """Something no larger than a multiple of its argument."""


def _exp(z: sp.Expr) -> sp.Expr:
    return sp.exp(z, evaluate=False)


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    return held.power(base, exponent) if not exponent.free_symbols else _exp(exponent * log(base))


def _stirling(z: sp.Expr) -> sp.Expr:
    return (z - S.Half) * log(z) - z + log(2 * pi) / 2 + 1 / (12 * z) - 1 / (360 * z**3) + Bounded(z**-5)


def _polygamma(k: sp.Expr, z: sp.Expr) -> sp.Expr:
    w = sp.Dummy("w", positive=True)
    return (log(w) - 1 / (2 * w) - 1 / (12 * w**2)).diff(w, k).xreplace({w: z}) + Bounded(z ** (-4 - k))


def _erfc(z: sp.Expr) -> sp.Expr:
    return _exp(-(z**2)) / (z * sqrt(pi)) * (1 - 1 / (2 * z**2) + Rational(3, 4) / z**4 + Bounded(z**-6))


def _gamma_tail(z: sp.Expr, a: sp.Expr) -> sp.Expr:
    return _power(z, a - 1) * _exp(-z) / held.gamma(a) * (1 + (a - 1) / z + Bounded(z**-2))


def _gamma_head(z: sp.Expr, a: sp.Expr) -> sp.Expr:
    return _power(z, a) / held.gamma(a + 1) * (1 - a * z / (a + 1) + Bounded(z**2))


def _beta_head(z: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return _power(z, a) / (a * held.beta(a, b)) * (1 + Bounded(z))


def _bessel_k_head(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    if order == 0:
        return -log(z) + Bounded(S.One)
    size = abs(order)
    return held.gamma(size) / 2 * _power(z / 2, -size) * (1 + Bounded(_power(z, sp.Min(size, 1))))


_ELEMENTARY: dict[type, Rule] = {
    HeldPower: lambda base, exponent: _exp(exponent * log(base)),
    InvLogit: lambda z: 1 / (1 + _exp(-z)),
    sp.sinh: lambda z: (_exp(z) - _exp(-z)) / 2,
    sp.cosh: lambda z: (_exp(z) + _exp(-z)) / 2,
    sp.tanh: lambda z: 1 - 2 / (_exp(2 * z) + 1),
    sp.asinh: lambda z: log(z + sqrt(z**2 + 1)),
    sp.acosh: lambda z: log(z + sqrt(z**2 - 1)),
    sp.atanh: lambda z: (log(1 + z) - log(1 - z)) / 2,
    sp.asin: lambda z: 2 * sp.atan(z / (1 + sqrt(1 - z**2))),
    sp.acos: lambda z: 2 * sp.atan(sqrt(1 - z) / sqrt(1 + z)),
    sp.acot: lambda z: sp.atan(1 / z),
    sp.harmonic: lambda n: sp.polygamma(0, n + 1) + sp.EulerGamma,
    sp.uppergamma: lambda a, z: held.gamma(a) * GammaTail(z, a),
    sp.lowergamma: lambda a, z: held.gamma(a) * GammaCdf(z, a),
}

# The function, the position of the argument that varies, and that argument's limit.
AT_LIMITS: dict[tuple[type, int, sp.Expr], Rule] = {
    (sp.atan, 0, sp.oo): lambda z: pi / 2 - sp.atan(1 / z),
    (sp.atan, 0, -sp.oo): lambda z: -pi / 2 - sp.atan(1 / z),
    (sp.erfc, 0, sp.oo): _erfc,
    (sp.erfc, 0, -sp.oo): lambda z: 2 - _erfc(-z),
    (sp.erf, 0, sp.oo): lambda z: 1 - _erfc(z),
    (sp.erf, 0, -sp.oo): lambda z: _erfc(-z) - 1,
    (Phi, 0, sp.oo): lambda z: 1 - _erfc(z / sqrt(2)) / 2,
    (Phi, 0, -sp.oo): lambda z: _erfc(-z / sqrt(2)) / 2,
    (sp.loggamma, 0, sp.oo): _stirling,
    (sp.loggamma, 0, S.Zero): lambda z: sp.loggamma(z + 1) - log(z),
    (sp.gamma, 0, sp.oo): lambda z: _exp(_stirling(z)),
    (sp.polygamma, 1, sp.oo): _polygamma,
    (sp.polygamma, 1, S.Zero): lambda k, z: (
        sp.polygamma(k, z + 1) - sp.factorial(k) * (-1) ** k / z ** (k + 1)
    ),
    (GammaTail, 0, sp.oo): _gamma_tail,
    (GammaCdf, 0, sp.oo): lambda z, a: 1 - _gamma_tail(z, a),
    (GammaCdf, 0, S.Zero): _gamma_head,
    (GammaTail, 0, S.Zero): lambda z, a: 1 - _gamma_head(z, a),
    (GammaCdf, 1, sp.oo): lambda z, a: _power(z, a) * _exp(-z) / sp.gamma(a + 1) * (1 + Bounded(1 / a)),
    (GammaTail, 1, sp.oo): lambda z, a: 1 - GammaCdf(z, a),
    (BetaCdf, 0, S.Zero): _beta_head,
    (BetaCdf, 0, S.One): lambda z, a, b: 1 - _beta_head(1 - z, b, a),
    (BetaCdf, 1, sp.oo): lambda z, a, b: (
        _power(z, a) * _power(1 - z, b - 1) * _power(a, b - 1) / held.gamma(b) * (1 + Bounded(1 / a))
    ),
    (BetaCdf, 2, sp.oo): lambda z, a, b: 1 - BetaCdf(1 - z, b, a),
    (sp.besselk, 1, sp.oo): lambda order, z: sqrt(pi / 2) / sqrt(z) * _exp(-z) * (1 + Bounded(1 / z)),
    (sp.besselk, 1, S.Zero): _bessel_k_head,
    (sp.besseli, 1, sp.oo): lambda order, z: _exp(z) / sqrt(2 * pi * z) * (1 + Bounded(1 / z)),
    (sp.besseli, 1, S.Zero): lambda order, z: _power(z / 2, order) / held.gamma(order + 1) * (1 + Bounded(z)),
    (sp.expint, 1, sp.oo): lambda order, z: _exp(-z) / z * (1 + Bounded(1 / z)),
    (sp.zeta, 0, sp.oo): lambda s: 1 + _power(S(2), -s) + Bounded(_power(S(3), -s)),
    (sp.zeta, 0, S.One): lambda s: 1 / (s - 1) + sp.EulerGamma + Bounded(s - 1),
    (sp.floor, 0, sp.oo): lambda z: z + Bounded(S.One),
    (sp.floor, 0, -sp.oo): lambda z: z + Bounded(S.One),
    (sp.ceiling, 0, sp.oo): lambda z: z + Bounded(S.One),
    (sp.ceiling, 0, -sp.oo): lambda z: z + Bounded(S.One),
}
# Analytic on the whole real line, so that a wave may be put into them.
EVERYWHERE_SMOOTH = (sp.sin, sp.cos, sp.atan, sp.erf, sp.erfc, Phi)


def simpler(node: sp.Expr) -> sp.Expr | None:
    """`node` in terms of the few functions that have series of their own."""
    kind = node.func
    if (product := written_as_product(node)) is not None:
        return product
    if kind in QUOTIENTS:
        above, below = QUOTIENTS[kind](*node.args)
        return above / below
    if kind in GAMMAS and kind not in (sp.gamma, HeldGamma):
        tops, bottoms = GAMMAS[kind](*node.args)
        return sp.Mul(*map(held.gamma, tops)) / sp.Mul(*map(held.gamma, bottoms))
    if node.is_Pow and node.exp.free_symbols:
        return _exp(node.exp * log(node.base))
    return _ELEMENTARY[kind](*node.args) if kind in _ELEMENTARY else None
