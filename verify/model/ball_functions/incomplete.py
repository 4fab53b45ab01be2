"""The regularised incomplete beta and gamma functions on balls, for arguments of any size.

Arb's own series stall, or lose every digit, when the shapes are large. There the density is log-concave
and is integrated directly, from the argument outwards, so that a small tail keeps its relative accuracy.
"""

from __future__ import annotations

from collections.abc import Callable

from flint import acb, arb, ctx

# Up to this shape Arb's series take about a millisecond.
_SMALL_SHAPE = 150
_GUARD_BITS = 20
# The first panel's width, in units of the distance over which the density changes by a factor of e.
_FIRST_PANEL = 6
_NAN = arb.nan()

# A log density, its slope and its curvature, all holomorphic where they are finite.
_Shape = tuple[Callable[[acb], acb], Callable[[acb], acb], Callable[[acb], acb]]


def beta_cdf(x: arb, a: arb, b: arb) -> arb:
    if not (a > 0 and b > 0 and x >= 0 and x <= 1):
        return _NAN
    return _between_corners(_beta_cdf, x, (a, False), (b, True))


def gamma_cdf(x: arb, a: arb) -> arb:
    if not (a > 0 and x >= 0):
        return _NAN
    return _between_corners(lambda x, a: _gamma_sides(x, a, upper=False), x, (a, False))


def gamma_tail(x: arb, a: arb) -> arb:
    if not (a > 0 and x >= 0):
        return _NAN
    return _between_corners(lambda x, a: _gamma_sides(x, a, upper=True), x, (a, False))


def _between_corners(function: Callable[..., arb], x: arb, *shapes: tuple[arb, bool]) -> arb:
    """The range of a function monotone in each argument; a shape's flag says that it acts as x does."""
    sides = [(x, True), *shapes]
    size = max(int(shape.upper().log1p().upper().ceil().unique_fmpz()) for shape, _ in shapes)
    with ctx.workprec(ctx.prec + _GUARD_BITS + 2 * size):
        one = function(*(ball.lower() if along else ball.upper() for ball, along in sides))
        if all(ball.is_exact() for ball, _ in sides):
            return one
        return one.union(function(*(ball.upper() if along else ball.lower() for ball, along in sides)))


def _beta_cdf(x: arb, a: arb, b: arb) -> arb:
    if x <= 0 or x >= 1:
        return arb(int(x >= 1))
    if x > a / (a + b):
        return 1 - _beta_lower_tail(1 - x, b, a)
    return _beta_lower_tail(x, a, b)


def _beta_lower_tail(x: arb, a: arb, b: arb) -> arb:
    log_scale = (a + b).lgamma() - a.lgamma() - b.lgamma()
    if a > _SMALL_SHAPE and b >= 1:
        shape: _Shape = (
            lambda t: (a - 1) * t.log(analytic=True) + (b - 1) * (1 - t).log(analytic=True) + log_scale,
            lambda t: (a - 1) / t - (b - 1) / (1 - t),
            lambda t: (1 - a) / (t * t) + (1 - b) / ((1 - t) * (1 - t)),
        )
        return _log_concave_tail(shape, x, -1)
    if a > _SMALL_SHAPE:
        return x.beta_lower(a, b, regularized=True)
    # I_x(a, b) = x^a (1 - x)^b 2F1(a + b, 1; a + 1; x) / (a B(a, b)), whose terms are all positive.
    front = (a * x.log() + b * (-x).log1p() + log_scale).exp() / a
    return front * x.hypgeom_2f1(a + b, 1, a + 1)


def _gamma_sides(x: arb, a: arb, *, upper: bool) -> arb:
    if x <= 0:
        return arb(int(upper))
    beyond = bool(x > a)
    if a > _SMALL_SHAPE:
        log_scale = a.lgamma()
        shape: _Shape = (
            lambda t: (a - 1) * t.log(analytic=True) - t - log_scale,
            lambda t: (a - 1) / t - 1,
            lambda t: (1 - a) / (t * t),
        )
        tail = _log_concave_tail(shape, x, 1 if beyond else -1)
    else:
        # Arb's alternating series cancel about three bits for each unit of the shape.
        with ctx.workprec(ctx.prec + 4 * int(a.upper().ceil().unique_fmpz())):
            tail = x.gamma_upper(a, regularized=1) if beyond else x.gamma_lower(a, regularized=1)
    return tail if beyond == upper else 1 - tail


def _log_concave_tail(shape: _Shape, x: arb, direction: int) -> arb:
    """The mass of a log-concave density on t > 0 from x outwards: to 0, or to infinity."""
    log_density, slope, curvature = shape

    def density(t: acb, analytic: bool) -> acb:
        middle = t.mid()
        step = t - middle
        plain = log_density(t)
        if t.rel_accuracy_bits() > ctx.prec // 2 or not plain.is_finite():
            return plain.exp()
        return (log_density(middle) + step * (slope(middle) + step * curvature(t) / 2)).exp()

    start = acb(x)
    width = (_FIRST_PANEL / (abs(slope(start)) + abs(curvature(start)).sqrt())).mid()
    tolerance = (log_density(start).real.exp() * width).abs_upper() * arb(2) ** (_GUARD_BITS - ctx.prec)
    total = arb(0)
    for _ in range(ctx.prec):
        end = acb((start.real + direction * width).mid().max(start.real.mid() / 2))
        total += direction * acb.integral(density, start, end, abs_tol=tolerance, rel_tol=0).real
        fall = -direction * slope(end).real
        # A concave function lies below its tangent.
        rest = log_density(end).real.exp() / fall
        if fall > 0 and rest < tolerance:
            return total + arb(0).union(rest)
        start, width = end, 2 * width
    return _NAN
