"""The array kernel for each function that a formula may hold. SciPy is imported only when one needs it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from verify.estimators.program import BLOCK, Array, Kernel, Program
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, InvLogit, Phi
from verify.model.data import Rows

# From here on, two terms of Stirling's series give every bit of a float.
_STIRLING_FROM = 500.0
Expm1 = sp.Function("Expm1", real=True)


def _writing(function: Callable[..., Any]) -> Kernel:
    """The kernel for a function that returns a new array."""

    def kernel(*operands: Array, out: Array) -> None:
        out[...] = function(*operands)

    return kernel


def _scipy() -> Any:
    return importlib.import_module("scipy.special")


def _special(name: str, *order: int) -> Kernel:
    """A function of `scipy.special`; `order` gives the positions of its arguments among ours."""

    def function(*operands: Array) -> Any:
        arguments = [operands[index] for index in order] or operands
        return getattr(_scipy(), name)(*arguments)

    return _writing(function)


def _log_rising(z: Array, k: Array) -> Any:
    """log|gamma(z + k)/gamma(z)|; for a large z, by Stirling's series with its large terms cancelled."""
    end = z + k
    direct, large = _scipy().gammaln(end) - _scipy().gammaln(z), np.minimum(z, end) > _STIRLING_FROM
    if not large.any():
        return direct
    tail = (1 / end - 1 / z) / 12 - (1 / (end * end * end) - 1 / (z * z * z)) / 360
    return np.where(large, (z - 0.5) * np.log1p(k / z) + k * (np.log(end) - 1) + tail, direct)


log_rising = _writing(_log_rising)
where = _writing(np.where)
log_abs_gamma = _special("gammaln")
gamma_sign = _writing(lambda z: np.where((z > 0) | (np.floor(z) % 2 == 0), 1.0, -1.0))
# log|1 + z|, with all its digits for a small z.
log_abs_1p = _writing(lambda z: np.log1p(np.maximum(z, -2 - z)))
# A product in which 0 wins over an infinite cofactor, as it does in 0^0 = exp(0 log 0).
times_or_zero = _writing(lambda a, b: np.where(a == 0, 0.0, a * b))

KERNELS: dict[type, Kernel] = {
    Expm1: np.expm1,
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.tan: np.tan,
    sp.asin: np.arcsin,
    sp.acos: np.arccos,
    sp.atan: np.arctan,
    sp.atan2: np.arctan2,
    sp.sinh: np.sinh,
    sp.cosh: np.cosh,
    sp.tanh: np.tanh,
    sp.asinh: np.arcsinh,
    sp.acosh: np.arccosh,
    sp.atanh: np.arctanh,
    sp.Abs: np.abs,
    sp.sign: np.sign,
    sp.floor: np.floor,
    sp.ceiling: np.ceil,
    sp.Mod: np.mod,
    sp.Heaviside: np.heaviside,
    sp.Lt: np.less,
    sp.Le: np.less_equal,
    sp.Gt: np.greater,
    sp.Ge: np.greater_equal,
    sp.Eq: np.equal,
    sp.Ne: np.not_equal,
    sp.Not: np.logical_not,
    InvLogit: _writing(lambda z: 1 / (1 + np.exp(-z))),
    Phi: _special("ndtr"),
    BetaCdf: _special("betainc", 1, 2, 0),
    GammaCdf: _special("gammainc", 1, 0),
    GammaTail: _special("gammaincc", 1, 0),
    sp.erf: _special("erf"),
    sp.erfc: _special("erfc"),
    sp.erfi: _special("erfi"),
    sp.erfinv: _special("erfinv"),
    sp.loggamma: log_abs_gamma,
    sp.digamma: _special("psi"),
    sp.polygamma: _special("polygamma"),
    sp.zeta: _special("zeta"),
    sp.besselj: _special("jv"),
    sp.besseli: _special("iv"),
    sp.besselk: _special("kv"),
    sp.Ei: _special("expi"),
    sp.expint: _special("expn"),
}

# These take any number of arguments, two at a time.
FOLDS: dict[type, Kernel] = {
    sp.Min: np.minimum,
    sp.Max: np.maximum,
    sp.And: np.logical_and,
    sp.Or: np.logical_or,
}

# The logarithms of positive functions that would underflow or overflow.
LOG_KERNELS: dict[type, Kernel] = {
    InvLogit: _writing(lambda z: np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z)))),
    Phi: _special("log_ndtr"),
    sp.erfc: _writing(lambda z: np.log(2) + _scipy().log_ndtr(-z * 2**0.5)),
    sp.cosh: _writing(lambda z: np.abs(z) + np.log1p(np.exp(-2 * np.abs(z))) - np.log(2)),
}

# Functions written in terms of those above.
REWRITES: dict[type, Callable[..., sp.Expr]] = {
    sp.cot: lambda z: sp.cos(z) / sp.sin(z),
    sp.sec: lambda z: 1 / sp.cos(z),
    sp.csc: lambda z: 1 / sp.sin(z),
    sp.coth: lambda z: 1 / sp.tanh(z),
    sp.sech: lambda z: 1 / sp.cosh(z),
    sp.csch: lambda z: 1 / sp.sinh(z),
    sp.acot: lambda z: sp.atan(1 / z),
    sp.asec: lambda z: sp.acos(1 / z),
    sp.acsc: lambda z: sp.asin(1 / z),
    sp.acoth: lambda z: sp.atanh(1 / z),
    sp.harmonic: lambda z: sp.polygamma(0, z + 1) + sp.EulerGamma,
    sp.lowergamma: lambda a, z: GammaCdf(z, a) * sp.gamma(a, evaluate=False),
    sp.uppergamma: lambda a, z: GammaTail(z, a) * sp.gamma(a, evaluate=False),
}

# 1 - f(z), in a form that keeps its digits where f(z) is near 1.
COMPLEMENTS: dict[type, Callable[[sp.Expr], sp.Expr]] = {
    sp.exp: lambda z: -Expm1(z),
    sp.cos: lambda z: 2 * sp.sin(z / 2) ** 2,
    sp.cosh: lambda z: -2 * sp.sinh(z / 2) ** 2,
    sp.erf: sp.erfc,
    InvLogit: lambda z: InvLogit(-z),
    Phi: lambda z: Phi(-z),
}

# Each as a product of gamma functions: pairs of an argument and a power.
GAMMA_RATIOS: dict[type, Callable[..., list[tuple[sp.Expr, int]]]] = {
    sp.gamma: lambda z: [(z, 1)],
    sp.factorial: lambda n: [(n + 1, 1)],
    sp.binomial: lambda n, k: [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)],
    sp.beta: lambda a, b: [(a, 1), (b, 1), (a + b, -1)],
}


def row_sum(term: Program, rows: Rows) -> Kernel:
    """Sums `term`, whose inputs are the operands and then the columns, a block of rows at a time."""
    columns = [np.array([n / column.denominator for n in column.numerators]) for column in rows.columns]
    counts = np.array(rows.counts, dtype=np.float64)

    def kernel(*operands: Array, out: Array) -> None:
        # Rows lie along a new first axis, so whatever does not vary with them is computed once a block.
        along = (-1,) + (1,) * out.ndim
        stride = max(1, BLOCK // max(1, out.size))
        total = np.zeros(out.shape)
        for start in range(0, len(counts), stride):
            cut = slice(start, start + stride)
            (terms,) = term.run(*operands, *(column[cut].reshape(along) for column in columns))
            total += (terms * counts[cut].reshape(along)).sum(axis=0)
        out[...] = total

    return kernel
