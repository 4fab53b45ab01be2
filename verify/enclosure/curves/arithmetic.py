"""What each operation of a graph does to real balls, to complex boxes and to Taylor series."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import sympy as sp
from flint import acb, arb, arb_series, ctx

from verify.enclosure.curves.graph import Op
from verify.model.ball_functions import holomorphic
from verify.model.ball_functions.holomorphic import UNDEFINED, real_polygamma
from verify.model.ball_functions.incomplete import beta_cdf, gamma_cdf, gamma_tail
from verify.model.ball_functions.real import (
    FUNCTIONS,
    NAN,
    ONE,
    ZERO,
    ZERO_TO_ONE,
    absolute,
    is_wide,
    monotone,
    power,
)

Table = Mapping[Op, Callable[..., Any]]

_RING: Table = {
    Op.ADD: lambda first, *others: sum(others, first),
    Op.MUL: lambda first, *others: math.prod(others, start=first),
}


def _real_step(x: arb) -> arb:
    return ONE if x > 0 else ZERO if x < 0 else ZERO_TO_ONE


def _real_gap(x: arb, order: arb, gap: arb) -> arb:
    plain = real_polygamma(x + gap, order) - real_polygamma(x, order)
    if x.rad() < 1 and not is_wide(x):
        return plain
    return _real_meet(plain, gap * real_polygamma(x + gap.union(ZERO), order + 1))


def _real_meet(plain: arb, centred: arb) -> arb:
    return plain.intersection(centred) if plain.is_finite() and centred.is_finite() else plain


REAL: Table = {
    **_RING,
    Op.POWER: power,
    Op.EXP: arb.exp,
    Op.LOG: arb.log,
    Op.SIN: arb.sin,
    Op.COS: arb.cos,
    Op.ATAN: FUNCTIONS[sp.atan],
    Op.ASIN: FUNCTIONS[sp.asin],
    Op.ERFC: FUNCTIONS[sp.erfc],
    Op.LOG_ERFC: monotone(lambda x: x.erfc().log()),
    Op.SOFTPLUS: monotone(lambda x: x + (-x).exp().log1p() if x > 0 else x.exp().log1p()),
    Op.POLYGAMMA: real_polygamma,
    Op.POLYGAMMA_GAP: _real_gap,
    Op.GAMMA_CDF: gamma_cdf,
    Op.GAMMA_TAIL: gamma_tail,
    Op.BETA_CDF: beta_cdf,
    Op.ABS: lambda x: absolute(x) if x.is_finite() else NAN,
    Op.FLOOR: FUNCTIONS[sp.floor],
    Op.STEP: _real_step,
    Op.SPIKE: lambda x: ZERO if x > 0 or x < 0 else NAN,
    Op.GATE: lambda switch, value: ZERO if switch.is_zero() else switch * value,
    Op.TIGHT: _real_meet,
}

COMPLEX: Table = {
    **_RING,
    Op.POWER: holomorphic.complex_power,
    Op.EXP: acb.exp,
    Op.LOG: holomorphic.log,
    Op.SIN: acb.sin,
    Op.COS: acb.cos,
    Op.ATAN: holomorphic.atan,
    Op.ASIN: holomorphic.asin,
    Op.ERFC: holomorphic.erfc,
    Op.LOG_ERFC: holomorphic.log_erfc,
    Op.SOFTPLUS: holomorphic.softplus,
    Op.POLYGAMMA: holomorphic.polygamma,
    Op.POLYGAMMA_GAP: holomorphic.polygamma_gap,
    Op.GAMMA_CDF: partial(holomorphic.incomplete_gamma, upper=False),
    Op.GAMMA_TAIL: partial(holomorphic.incomplete_gamma, upper=True),
    Op.BETA_CDF: holomorphic.incomplete_beta,
    Op.ABS: holomorphic.absolute,
    Op.FLOOR: holomorphic.floor,
    Op.STEP: holomorphic.step,
    Op.SPIKE: lambda z: acb(0) if holomorphic.step(z).is_finite() else UNDEFINED,
    Op.GATE: lambda switch, value: acb(0) if switch.is_zero() else acb(switch * value),
    Op.TIGHT: lambda plain, centred: holomorphic.meet(plain, acb(centred)) if plain.is_finite() else plain,
}


@contextmanager
def series_length(length: int) -> Iterator[None]:
    """Arb silently cuts every series to a global length."""
    before = ctx.cap
    try:
        ctx.cap = length
        yield
    finally:
        ctx.cap = before


def coefficients(series: arb_series, length: int) -> list[arb]:
    """Arb reads a coefficient that was never computed as zero."""
    return [series[k] if k < series.prec else NAN for k in range(length)]


def _undefined_series() -> arb_series:
    return arb_series([NAN] * ctx.cap)


def _series_power(x: arb_series, exponent: arb) -> arb_series:
    if exponent == 2:
        return x * x
    if x[0] > 0:
        return x**exponent
    if exponent.is_integer() and x[0] < 0:
        return (-x) ** exponent * (-ONE) ** exponent
    return x**exponent if exponent.is_integer() and exponent > 0 else _undefined_series()


def _series_polygamma(x: arb_series, order: arb) -> arb_series:
    if not x[0] > 0:
        return _undefined_series()
    times = int(order.unique_fmpz()) + 1
    with series_length(ctx.cap + times):
        outer = arb_series([x[0], 1]).lgamma()
        for _ in range(times):
            outer = outer.derivative()
    return outer(arb_series([ZERO, *x.coeffs()[1:]]))


def _series_incomplete(
    op: Op, log_density: Callable[..., arb_series], sign: int
) -> Callable[..., arb_series]:
    def series(x: arb_series | arb, *shapes: arb_series | arb) -> arb_series:
        if any(isinstance(shape, arb_series) for shape in shapes):
            return _undefined_series()
        return (log_density(x, *shapes).exp() * x.derivative() * sign).integral() + REAL[op](x[0], *shapes)

    return series


def _series_log(x: arb_series) -> arb_series:
    return x.log() if x[0] > 0 else _undefined_series()


def _log_gamma_density(x: arb_series, a: arb) -> arb_series:
    return _series_log(x) * (a - 1) - x - a.lgamma()


def _log_beta_density(x: arb_series, a: arb, b: arb) -> arb_series:
    return (
        _series_log(x) * (a - 1) + _series_log(1 - x) * (b - 1) + (a + b).lgamma() - a.lgamma() - b.lgamma()
    )


def _locally_constant(op: Op) -> Callable[[arb_series], arb_series]:
    def series(x: arb_series) -> arb_series:
        value = COMPLEX[op](acb(x[0]))
        return arb_series([value.real]) if value.is_finite() else _undefined_series()

    return series


def _series_gate(switch: arb_series | arb, value: arb_series | arb) -> arb_series:
    switch = switch + arb_series([])
    return switch * value if switch.length() else switch


SERIES: Table = {
    **_RING,
    Op.POWER: _series_power,
    Op.EXP: arb_series.exp,
    Op.LOG: _series_log,
    Op.SIN: arb_series.sin,
    Op.COS: arb_series.cos,
    Op.ATAN: arb_series.atan,
    Op.ASIN: lambda x: x.asin() if x[0].abs_upper() < 1 else _undefined_series(),
    Op.ERFC: arb_series.erfc,
    Op.LOG_ERFC: lambda x: _series_log(x.erfc()),
    Op.SOFTPLUS: lambda x: x + _series_log(1 + (-x).exp()) if x[0] > 0 else _series_log(1 + x.exp()),
    Op.POLYGAMMA: _series_polygamma,
    Op.POLYGAMMA_GAP: lambda x, order, gap: _series_polygamma(x + gap, order) - _series_polygamma(x, order),
    Op.GAMMA_CDF: _series_incomplete(Op.GAMMA_CDF, _log_gamma_density, 1),
    Op.GAMMA_TAIL: _series_incomplete(Op.GAMMA_TAIL, _log_gamma_density, -1),
    Op.BETA_CDF: _series_incomplete(Op.BETA_CDF, _log_beta_density, 1),
    Op.ABS: lambda x: x if x[0] > 0 else -x if x[0] < 0 else _undefined_series(),
    Op.FLOOR: _locally_constant(Op.FLOOR),
    Op.STEP: _locally_constant(Op.STEP),
    Op.SPIKE: _locally_constant(Op.SPIKE),
    Op.GATE: _series_gate,
}
