"""The functions that the evaluator knows, one row each."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import lru_cache

import mpmath
import sympy as sp
from mpmath import libmp, mpf

from verify.language.functions import (
    BetaCdf,
    GammaCdf,
    GammaTail,
    InvLogit,
    Phi,
)
from verify.language.held import HeldGamma
from verify.model.numeric import special
from verify.model.numeric.nodes import Unevaluable

# choose(x, k) is a product of k factors up to here, which also holds for negative x.
_SHORT_PRODUCT = 16

CONSTANTS = {
    sp.pi: libmp.mpf_pi,
    sp.E: libmp.mpf_e,
    sp.EulerGamma: libmp.mpf_euler,
    sp.Catalan: libmp.mpf_catalan,
    sp.GoldenRatio: libmp.mpf_phi,
}
# Each with the power of |z| by which it can magnify a relative error in z.
TAME: dict[type, tuple[Callable[..., mpf], int]] = {
    sp.atan: (mpmath.atan, 0),
    sp.acot: (mpmath.acot, 0),
    sp.asinh: (mpmath.asinh, 0),
    sp.tanh: (mpmath.tanh, 0),
    sp.erf: (mpmath.erf, 0),
    sp.sinh: (mpmath.sinh, 1),
    sp.cosh: (mpmath.cosh, 1),
    sp.erfc: (special.erfc, 2),
    Phi: (special.normal_cdf, 2),
}
CHECKED: dict[type, Callable[..., mpf]] = {
    sp.asin: mpmath.asin,
    sp.acos: mpmath.acos,
    sp.acosh: mpmath.acosh,
    sp.atanh: mpmath.atanh,
    sp.acoth: mpmath.acoth,
    sp.atan2: mpmath.atan2,
    sp.loggamma: mpmath.loggamma,
    sp.polygamma: mpmath.psi,
    sp.harmonic: mpmath.harmonic,
    sp.zeta: mpmath.zeta,
    sp.erfi: mpmath.erfi,
    sp.erfinv: mpmath.erfinv,
    sp.besseli: mpmath.besseli,
    sp.besselj: mpmath.besselj,
    sp.besselk: mpmath.besselk,
    sp.expint: mpmath.expint,
    sp.Ei: mpmath.ei,
    sp.Si: mpmath.si,
    sp.Ci: mpmath.ci,
    sp.LambertW: mpmath.lambertw,
    sp.uppergamma: mpmath.gammainc,
    sp.lowergamma: lambda a, x: mpmath.gammainc(a, 0, x),
    BetaCdf: special.beta_cdf,
    GammaCdf: special.gamma_cdf,
    GammaTail: special.gamma_tail,
}
# 1 - f, with all of its digits where f is near 1.
COMPLEMENTS: dict[type, Callable[..., sp.Expr]] = {
    Phi: lambda z: Phi(-z),
    InvLogit: lambda z: InvLogit(-z),
    sp.erf: lambda z: sp.erfc(z, evaluate=False),
    GammaCdf: GammaTail,
    GammaTail: GammaCdf,
    BetaCdf: lambda z, a, b: BetaCdf(1 - z, b, a),
}
# Functions that are quotients of others.
QUOTIENTS: dict[type, Callable[[sp.Expr], tuple[sp.Expr, sp.Expr]]] = {
    sp.tan: lambda z: (sp.sin(z), sp.cos(z)),
    sp.cot: lambda z: (sp.cos(z), sp.sin(z)),
    sp.sec: lambda z: (sp.S.One, sp.cos(z)),
    sp.csc: lambda z: (sp.S.One, sp.sin(z)),
    sp.coth: lambda z: (sp.S.One, sp.tanh(z)),
    sp.sech: lambda z: (sp.S.One, sp.cosh(z)),
    sp.csch: lambda z: (sp.S.One, sp.sinh(z)),
}
# The arguments of the gamma functions above and below the line.
GAMMAS: dict[type, Callable[..., tuple[list[sp.Expr], list[sp.Expr]]]] = {
    sp.gamma: lambda z: ([z], []),
    HeldGamma: lambda z: ([z], []),
    sp.factorial: lambda n: ([n + 1], []),
    sp.binomial: lambda n, k: ([n + 1], [k + 1, n - k + 1]),
    sp.beta: lambda a, b: ([a, b], [a + b]),
}
RELATIONS: dict[type, Callable[[int, int], bool]] = {
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
}
_CONNECTIVES: dict[type, Callable[..., bool]] = {sp.And: all, sp.Or: any, sp.Not: lambda one: not any(one)}


@lru_cache(maxsize=256)
def _gap(relation: sp.Basic) -> sp.Expr:
    return relation.lhs - relation.rhs


def holds(condition: sp.Basic, sign_of: Callable[[sp.Expr], int]) -> bool:
    """Whether a condition holds, given a way to find the sign of a formula."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    if condition.func in RELATIONS:
        return RELATIONS[condition.func](sign_of(_gap(condition)), 0)
    if condition.func in _CONNECTIVES:
        return _CONNECTIVES[condition.func](holds(part, sign_of) for part in condition.args)
    raise Unevaluable(f"a condition of the form {condition.func.__name__}")


def written_as_product(node: sp.Expr) -> sp.Expr | None:
    if node.func is sp.binomial and node.args[1].is_Integer and 0 <= node.args[1] <= _SHORT_PRODUCT:
        top, k = node.args
        return sp.Mul(*(top - j for j in range(k))) / math.factorial(k)
    return None
