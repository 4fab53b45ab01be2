"""The table of real functions on balls.

Each function returns a ball that holds its value at every point of its arguments, or a ball that is not
finite if it may be undefined or not real at one of them. Its arguments are always finite.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import sympy as sp
from flint import acb, arb

from verify.language.functions import BetaCdf, GammaCdf, GammaTail, InvLogit, Phi
from verify.language.held import HeldGamma, HeldPower
from verify.model.ball_functions.incomplete import beta_cdf, gamma_cdf, gamma_tail

NAN = arb.nan()
ZERO = arb(0)
ONE = arb(1)
ZERO_TO_ONE = arb(0.5, 0.5).nonnegative_part()

# A ball with fewer good bits is wide: Arb's own error bounds are then loose, and its two ends do better.
_NARROW_BITS = 12


def hull(a: arb, b: arb) -> arb:
    """A ball that holds both, and that is not negative if neither is."""
    both = a.union(b)
    return both.nonnegative_part() if a >= 0 and b >= 0 else both


def is_wide(x: arb | acb) -> bool:
    return bool(x.rel_accuracy_bits() <= _NARROW_BITS)


def monotone(function: Callable[[arb], arb]) -> Callable[[arb], arb]:
    """For a function that is monotone on its domain, which is one interval."""

    def on_ball(x: arb) -> arb:
        if not is_wide(x):
            return function(x)
        return hull(function(x.lower()), function(x.upper())) if x.is_finite() else NAN

    return on_ball


def absolute(x: arb) -> arb:
    return hull(ZERO, x.abs_upper()) if x.contains(ZERO) else abs(x)


def power(base: arb, exponent: arb) -> arb:
    if not is_wide(base):
        return _plain_power(base, exponent)
    if not base.is_finite():
        return NAN
    whole = exponent.is_integer()
    if not (base > 0 or (base >= 0 and exponent > 0) or (whole and (base < 0 or exponent >= 0))):
        return NAN
    ends = hull(_plain_power(base.lower(), exponent), _plain_power(base.upper(), exponent))
    return hull(ZERO, ends) if base.contains(ZERO) else ends


def _plain_power(base: arb, exponent: arb) -> arb:
    return ZERO if base.is_zero() and exponent > 0 else base**exponent


def _binomial(n: arb, k: arb) -> arb:
    if k.is_integer() and n.is_integer() and n < 0:
        return ZERO if k < 0 else (-ONE) ** k * _binomial(k - n - 1, k)
    if k.is_integer() and k < 0:
        return ZERO
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _polygamma(order: arb, x: arb) -> arb:
    if not (order.is_integer() and order >= 0):
        return NAN
    function = arb.digamma if order.is_zero() else lambda t: acb(t).polygamma(order).real
    return monotone(function)(x) if x > 0 else function(x)


def _harmonic(n: arb, order: arb = ONE) -> arb:
    if order == 1:
        return (n + 1).digamma() + arb.const_euler()
    return order.zeta() - order.zeta(n + 1)


def _lambert(x: arb, branch: arb = ZERO) -> arb:
    return x.lambertw(int(branch.unique_fmpz())) if branch == 0 or branch == -1 else NAN


def _hypergeometric(upper: tuple[arb, ...], lower: tuple[arb, ...], z: arb) -> arb:
    if (len(upper), len(lower)) == (1, 1):
        return z.hypgeom_1f1(*upper, *lower)
    if (len(upper), len(lower)) == (2, 1):
        return z.hypgeom_2f1(*upper, *lower)
    return z.hypgeom(list(upper), list(lower))


def _through_complex(value: acb) -> arb:
    return value.real if value.imag.is_zero() else NAN


def _zeta(s: arb, a: arb = ONE) -> arb:
    return s.zeta(a) if a > 0 else NAN


FUNCTIONS: dict[type, Callable[..., arb]] = {
    sp.Pow: power,
    HeldPower: power,
    sp.exp: arb.exp,
    sp.log: arb.log,
    sp.Abs: absolute,
    sp.sign: arb.sgn,
    sp.floor: monotone(arb.floor),
    sp.ceiling: monotone(arb.ceil),
    sp.Mod: lambda x, m: x - m * (x / m).floor(),
    sp.Min: lambda *xs: reduce(arb.min, xs),
    sp.Max: lambda *xs: reduce(arb.max, xs),
    sp.re: lambda x: x,
    sp.im: lambda x: ZERO,
    sp.sin: arb.sin,
    sp.cos: arb.cos,
    sp.tan: arb.tan,
    sp.cot: arb.cot,
    sp.sec: arb.sec,
    sp.csc: arb.csc,
    sp.sinc: arb.sinc,
    sp.asin: monotone(arb.asin),
    sp.acos: monotone(arb.acos),
    sp.atan: monotone(arb.atan),
    sp.acot: lambda x: arb.pi() / 2 if x.is_zero() else (1 / x).atan(),
    sp.asec: lambda x: (1 / x).acos(),
    sp.acsc: lambda x: (1 / x).asin(),
    sp.atan2: lambda y, x: NAN if x.contains(ZERO) and y.contains(ZERO) else arb.atan2(y, x),
    sp.sinh: monotone(arb.sinh),
    sp.cosh: arb.cosh,
    sp.tanh: monotone(arb.tanh),
    sp.coth: arb.coth,
    sp.sech: arb.sech,
    sp.csch: arb.csch,
    sp.asinh: monotone(arb.asinh),
    sp.acosh: monotone(arb.acosh),
    sp.atanh: monotone(arb.atanh),
    sp.acoth: lambda x: (1 / x).atanh(),
    InvLogit: monotone(lambda z: 1 / (1 + (-z).exp())),
    Phi: monotone(lambda z: (-z / arb(2).sqrt()).erfc() / 2),
    sp.erf: monotone(arb.erf),
    sp.erfc: monotone(arb.erfc),
    sp.erfi: monotone(arb.erfi),
    sp.erfinv: arb.erfinv,
    sp.erfcinv: arb.erfcinv,
    sp.gamma: arb.gamma,
    HeldGamma: arb.gamma,
    sp.loggamma: arb.lgamma,
    sp.factorial: lambda n: (n + 1).gamma(),
    sp.binomial: _binomial,
    sp.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sp.RisingFactorial: arb.rising,
    sp.FallingFactorial: lambda x, k: (x - k + 1).rising(k),
    sp.catalan: lambda n: _binomial(2 * n, n) / (n + 1),
    sp.polygamma: _polygamma,
    sp.harmonic: _harmonic,
    sp.zeta: _zeta,
    sp.polylog: lambda s, z: z.polylog(s),
    sp.lerchphi: lambda z, s, a: _through_complex(acb(z).lerch_phi(s, a)),
    sp.LambertW: _lambert,
    BetaCdf: beta_cdf,
    GammaCdf: gamma_cdf,
    GammaTail: gamma_tail,
    sp.lowergamma: lambda a, x: gamma_cdf(x, a) * a.gamma() if a > 0 else x.gamma_lower(a),
    sp.uppergamma: lambda a, x: gamma_tail(x, a) * a.gamma() if a > 0 and x >= 0 else x.gamma_upper(a),
    sp.expint: lambda order, x: x.expint(order),
    sp.Ei: arb.ei,
    sp.li: arb.li,
    sp.Si: arb.si,
    sp.Ci: arb.ci,
    sp.Shi: arb.shi,
    sp.Chi: arb.chi,
    sp.fresnels: arb.fresnel_s,
    sp.fresnelc: arb.fresnel_c,
    sp.besseli: lambda order, x: x.bessel_i(order),
    sp.besselj: lambda order, x: x.bessel_j(order),
    sp.besselk: lambda order, x: x.bessel_k(order),
    sp.bessely: lambda order, x: x.bessel_y(order),
    sp.hyper: _hypergeometric,
}

CONSTANTS: dict[sp.Basic, Callable[[], arb]] = {
    sp.pi: arb.pi,
    sp.E: arb.const_e,
    sp.EulerGamma: arb.const_euler,
    sp.Catalan: arb.const_catalan,
    sp.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
}
