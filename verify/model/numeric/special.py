"""Special functions at mpmath's current precision, in forms that keep small tails and large arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count, islice

import mpmath
from flint import arb, ctx
from mpmath import mpf

from verify.model.ball_functions import incomplete
from verify.model.conversions import as_arb, as_mpf

_MAX_TERMS = 200_000
# The fractions need about sqrt(a) terms near the mean, so past this shape it is quicker to integrate.
_HUGE_SHAPE = 10**6
_GUARD_BITS = 64


def _by_balls(function: Callable[..., arb], *arguments: mpf) -> mpf:
    with ctx.workprec(mpmath.mp.prec + _GUARD_BITS):
        value = function(*map(as_arb, arguments))
    if not value.is_finite():
        raise ValueError("an incomplete beta or gamma function has no bound")
    return +as_mpf(value)


def erfc(z: mpf) -> mpf:
    # mpmath's own converts a large argument to a float.
    return mpmath.erfc(z) if z < 10**6 else gamma_tail(z * z, mpf(0.5))


def normal_cdf(z: mpf) -> mpf:
    return erfc(-z / mpmath.sqrt(2)) / 2


def _fraction(numerators: Iterator[mpf]) -> mpf:
    """1/(1 + a1/(1 + a2/(1 + ...))), by Lentz's method."""
    value, upper, lower = mpf(1), mpmath.inf, mpf(1)
    settled = 0
    for numerator in islice(numerators, _MAX_TERMS):
        lower = 1 / (1 + numerator * lower)
        upper = 1 + numerator / upper if upper != mpmath.inf else mpf(1)
        value *= upper * lower
        settled = settled + 1 if abs(upper * lower - 1) < 16 * mpmath.eps else 0
        if settled == 2 or not numerator:
            return value
    raise ValueError("a continued fraction converges too slowly")


def beta_cdf(x: mpf, a: mpf, b: mpf) -> mpf:
    """The continued fraction of DLMF 8.17.22, on the side of the mean where it converges quickly."""
    if not 0 < x < 1:
        return mpf(x >= 1)
    if min(a, b) > _HUGE_SHAPE:
        return _by_balls(incomplete.beta_cdf, x, a, b)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_side(1 - x, b, a)
    return _beta_side(x, a, b)


def _beta_side(x: mpf, a: mpf, b: mpf) -> mpf:
    def numerators() -> Iterator[mpf]:
        for m in count():
            yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
            yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))

    return x**a * (1 - x) ** b / (a * mpmath.beta(a, b)) * _fraction(numerators())


def _is_far_tail(x: mpf, a: mpf) -> bool:
    return bool(x > a + mpmath.mp.prec / 4)


def gamma_cdf(x: mpf, a: mpf) -> mpf:
    if x <= 0:
        return mpf(0)
    if a > _HUGE_SHAPE:
        return _by_balls(incomplete.gamma_cdf, x, a)
    if _is_far_tail(x, a):
        return 1 - gamma_tail(x, a)
    return x**a * mpmath.exp(-x) * mpmath.rgamma(a + 1) * mpmath.hyp1f1(1, a + 1, x, maxterms=_MAX_TERMS)


def gamma_tail(x: mpf, a: mpf) -> mpf:
    """Far out, the even part of the continued fraction of DLMF 8.9.2."""
    if a > _HUGE_SHAPE and x > 0:
        return _by_balls(incomplete.gamma_tail, x, a)
    if not _is_far_tail(x, a):
        with mpmath.extraprec(mpmath.mp.prec // 2):
            return 1 - (gamma_cdf(x, a))
    numerators = (k * (a - k) / ((x - a + 2 * k - 1) * (x - a + 2 * k + 1)) for k in count(1))
    return x**a * mpmath.exp(-x) * mpmath.rgamma(a) / (x - a + 1) * _fraction(numerators)
