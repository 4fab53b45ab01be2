"""Holomorphic continuations of the real functions to boxes that meet the real line.

A finite result proves that the function is holomorphic on the whole box, and holds its values there.
A box that may touch a pole, a branch cut, a kink or a jump gives NaN. Parameters are real balls.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import sympy as sp
from flint import acb, arb

from verify.model.ball_functions.incomplete import beta_cdf, gamma_cdf, gamma_tail
from verify.model.ball_functions.real import FUNCTIONS, NAN, ONE, ZERO, power

UNDEFINED = acb(NAN, NAN)

_TWO = arb(2)
_UNIT_BOX = acb(arb(0, 1), arb(0, 1))


def meet(a: acb, b: acb) -> acb:
    """The common part of two enclosures of one value."""
    if not (a.is_finite() and b.is_finite()):
        return a if a.is_finite() else b
    return acb(a.real.intersection(b.real), a.imag.intersection(b.imag))


def log(z: acb) -> acb:
    return z.log(analytic=True)


def _square(z: acb) -> acb:
    x, y = z.real, z.imag
    return acb(power(x, _TWO) - power(y, _TWO), 2 * x * y)


def complex_power(z: acb, exponent: arb) -> acb:
    if exponent == _TWO:
        return _square(z)
    if not exponent.is_integer():
        return (exponent * log(z)).exp()
    if z.real < 0:
        return (-ONE) ** exponent * complex_power(-z, exponent)
    if z.real > 0:
        return meet((exponent * log(z)).exp(), z**exponent)
    if exponent < 0 or not z.is_finite():
        return UNDEFINED
    return meet(z**exponent, _UNIT_BOX * z.abs_upper() ** exponent)


def step(z: acb) -> acb:
    return acb(1) if z.real > 0 else acb(0) if z.real < 0 else UNDEFINED


def absolute(z: acb) -> acb:
    return z if z.real > 0 else -z if z.real < 0 else UNDEFINED


def floor(z: acb) -> acb:
    return UNDEFINED if not z.is_finite() or z.real.contains_integer() else acb(z.real.mid().floor())


def atan(z: acb) -> acb:
    if z.real > 0 or z.real < 0:
        return meet(z.atan(), z.real.sgn() * arb.pi() / 2 - complex_power(z, -ONE).atan())
    return z.atan() if z.imag.abs_upper() < 1 else UNDEFINED


def asin(z: acb) -> acb:
    if not z.real.abs_upper() < 1:
        return UNDEFINED
    return _from_real_line(z, arb.asin, lambda t: (-(log(1 - t) + log(1 + t)) / 2).exp())


def _from_real_line(z: acb, real: Callable[[arb], arb], slope: Callable[[acb], acb]) -> acb:
    """The mean value form about a real point; `slope` is finite only where the function is holomorphic."""
    if not z.is_finite():
        return UNDEFINED
    anchor = z.real.mid()
    return real(anchor) + (z - anchor) * slope(acb(z.real, z.imag.union(ZERO)))


def erfc(z: acb) -> acb:
    if z.real < 0:
        return 2 - erfc(-z)
    root_pi = arb.const_sqrt_pi()
    plain = _from_real_line(z, arb.erfc, lambda t: -2 * (-_square(t)).exp() / root_pi)
    return meet(plain, _far_log_erfc(z).exp())


def _far_log_erfc(z: acb) -> acb:
    """DLMF 7.12(i): within 45 degrees of the real line the error is at most the first term left out."""
    if not z.real > z.imag.abs_upper():
        return UNDEFINED
    return log(1 + _UNIT_BOX / (2 * z.abs_lower() ** 2)) - _square(z) - log(z * arb.const_sqrt_pi())


def log_erfc(z: acb) -> acb:
    return meet(log(erfc(z)), _far_log_erfc(z))


def softplus(z: acb) -> acb:
    """log(1 + exp(z)). Its slope is at most 1 for |Im z| <= pi/2, and 1/sin |Im z| from there to pi."""
    plain = z + log(1 + (-z).exp()) if z.real > 0 else log(1 + z.exp())
    height = z.imag.abs_upper().max(arb.pi() / 2)
    if plain.is_finite() or not height < arb.pi():
        return plain
    return _from_real_line(z, lambda x: x.exp().log1p(), lambda _: _UNIT_BOX / height.sin())


def _rough_polygamma(order: int, z: acb) -> acb:
    """For Re z > 0: one step of the recurrence, then Binet's integral, whose kernel lies in [0, t/12]."""
    if not z.real > 0:
        return UNDEFINED
    shifted, steeper = z + 1, arb(-order - 1)
    first = math.factorial(order - 1) * complex_power(shifted, arb(-order)) if order else -log(shifted)
    second = math.factorial(order) * (complex_power(shifted, steeper) / 2 + complex_power(z, steeper))
    error = math.factorial(order + 1) * _UNIT_BOX / (12 * shifted.real.lower() ** (order + 2))
    return (first + second + error) * (1 if order % 2 else -1)


def real_polygamma(x: arb, order: arb) -> arb:
    """The derivative of log gamma of this order plus one, for x > 0."""
    if not x > 0:
        return NAN
    return x.lgamma() if order < 0 else FUNCTIONS[sp.polygamma](order, x)


def polygamma(z: acb, order: arb) -> acb:
    steeper = int(order.unique_fmpz()) + 1
    return _from_real_line(z, lambda x: real_polygamma(x, order), lambda t: _rough_polygamma(steeper, t))


def polygamma_gap(z: acb, order: arb, gap: arb) -> acb:
    """polygamma(z + gap) - polygamma(z), without the cancellation that ruins a wide box."""
    steeper = int(order.unique_fmpz()) + 2
    centred = _from_real_line(
        z,
        lambda x: real_polygamma(x + gap, order) - real_polygamma(x, order),
        lambda t: gap * _rough_polygamma(steeper, t + gap.union(ZERO)),
    )
    return meet(centred, polygamma(z + gap, order) - polygamma(z, order))


def _gamma_density(z: acb, a: arb) -> acb:
    return ((a - 1) * log(z) - z - a.lgamma()).exp()


def _any_shape(x: acb | arb, *shapes: acb | arb) -> acb:
    """A bound on a regularised incomplete integral with complex shapes: the complete one of its modulus."""
    if isinstance(x, acb) or not x >= 0:
        return UNDEFINED
    signed = [(1, acb(shape)) for shape in shapes]
    if len(shapes) == 2:
        signed.append((-1, acb(shapes[0] + shapes[1])))
    logs = (sign * (shape.real.lgamma() - polygamma(shape, -ONE).real) for sign, shape in signed)
    return _UNIT_BOX * sum(logs, ZERO).exp()


def incomplete_gamma(z: acb | arb, a: acb | arb, *, upper: bool) -> acb:
    if isinstance(a, acb):
        return _any_shape(z, a)
    real, sign = (gamma_tail, -1) if upper else (gamma_cdf, 1)
    return _from_real_line(z, lambda x: real(x, a), lambda t: sign * _gamma_density(t, a))


def incomplete_beta(z: acb | arb, a: acb | arb, b: acb | arb) -> acb:
    if isinstance(a, acb) or isinstance(b, acb):
        return _any_shape(z, a, b)
    log_scale = (a + b).lgamma() - a.lgamma() - b.lgamma()
    return _from_real_line(
        z, lambda x: beta_cdf(x, a, b), lambda t: ((a - 1) * log(t) + (b - 1) * log(1 - t) + log_scale).exp()
    )
