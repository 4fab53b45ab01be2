"""exp and log from tables, for processors on which NumPy computes them one number at a time.

Each looks up a nearby knot and adds a short polynomial, in a dozen passes that NumPy does run on vectors.
"""

from __future__ import annotations

import threading
from functools import cache

import numpy as np
from numpy.lib.introspect import opt_func_info

from verify.estimators.program import Array, aligned

_MANTISSA = 52
# The knots of exp are 2^-8 apart. Adding `_ROUNDER` moves a number to the nearest, and counts it in its bits.
_EXP_BITS = 8
_ROUNDER = 1.5 * 2.0 ** (_MANTISSA - _EXP_BITS)
_EXP_FROM, _EXP_TO = -700, 710
# The knots of log are the floats with 12 bits of mantissa. A cell's middle is about `_MIDDLE` times its knot.
_LOG_BITS = 12
_DROPPED = _MANTISSA - _LOG_BITS
_MIDDLE = 1 + 2.0**-_LOG_BITS / 2
_LOG_FROM, _LOG_TO = 2.0**-40, 2.0**40

_local = threading.local()


@cache
def are_faster() -> bool:
    """NumPy has vector loops for the exp and log of doubles only under AVX-512, which it also calls X86_V4.

    The tables have been timed on x86 alone.
    """
    loop = opt_func_info("^exp$", "float64").get("exp", {}).get("dd", {})
    return "AVX2" in loop.get("current", "") or "X86_V3" in loop.get("current", "")


def exp(x: Array, out: Array) -> None:
    """Within four roundings. It is 0 from -700 down."""
    shifted_exp(np.minimum(x, _EXP_TO, out=out), 0.0, out)


def shifted_exp(x: Array, shift: Array | float, out: Array) -> None:
    """exp(x - shift), for a `shift` that is a knot. An x of +inf gives NaN."""
    if not x.min() > shift - _ROUNDER / 2:
        x = np.maximum(x, shift + _EXP_FROM, out=out)
    knots, series = _scratch(out)
    np.add(x, _ROUNDER - shift, out=knots)
    # With s = 1 + x - shift - knot, Taylor's series to the fourth power is (s^4 + 6 s^2 + 8 s + 9)/24.
    np.subtract(x, np.subtract(knots, _ROUNDER - shift + 1, out=series), out=out)
    np.square(out, out=series)
    series += 6
    series *= out
    series += 8
    series *= out
    series += 9
    index = knots.view(np.int64)
    index -= _bits(_ROUNDER + _EXP_FROM)
    _exps().take(index, out=out, mode="clip")
    out *= series


def log(x: Array, out: Array) -> None:
    """Within four roundings of the result or of 1, whichever is greater. The log of 1 is exactly 0."""
    places, series = _scratch(out)
    index, table = places.view(np.int64), _logs()
    np.right_shift(x.view(np.int64), _DROPPED, out=index)
    np.left_shift(index, _DROPPED, out=series.view(np.int64))
    index -= _bits(_LOG_FROM) >> _DROPPED
    if index.view(np.uint64).max() >= len(table):
        np.log(x, out=out)
        return
    _log_series(np.divide(x, series, out=out), out=series)
    table.take(index, out=out, mode="clip")
    out += series


def _log_series(ratios: Array, out: Array) -> Array:
    """The log of each ratio, less a constant. It writes over the ratios.

    With q = ratio/`_MIDDLE` and s = q - 3/2, Taylor's cubic for log q is (s^2 + 9/4) s/3 + 5/12.
    """
    ratios -= 3 / 2 * _MIDDLE
    np.square(ratios, out=out)
    out += 9 / 4 * _MIDDLE**2
    out *= ratios
    out *= 1 / (3 * _MIDDLE**3)
    return out


@cache
def _exps() -> Array:
    with np.errstate(over="ignore"):
        table: Array = np.exp(np.arange(_EXP_FROM, _EXP_TO, 2.0**-_EXP_BITS)) / 24
    table[0] = 0
    return table


@cache
def _logs() -> Array:
    knots = np.arange(_bits(_LOG_FROM), _bits(_LOG_TO), 1 << _DROPPED).view(np.float64)
    return np.asarray(np.log(knots) - _log_series(np.ones(1), np.empty(1)))


def _bits(number: float) -> int:
    return int(np.float64(number).view(np.int64))


def _scratch(like: Array) -> list[Array]:
    """Two arrays that belong to this thread, and that its next call writes over."""
    if getattr(_local, "size", -1) < like.size:
        _local.size, _local.arrays = like.size, [aligned((like.size,)) for _ in range(2)]
    return [array[: like.size].reshape(like.shape) for array in _local.arrays]
