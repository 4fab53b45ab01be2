"""Every point at which a formula in one variable can change sign, found exactly or not at all."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from verify.language.functions import InvLogit, Phi
from verify.language.held import exp, power
from verify.model.measure import Span

# Root isolation is quick up to here, and a comb with more teeth is better left to quadrature.
_MAX_DEGREE = 24
_MAX_PERIODS = 400

# The arguments at which each function takes a level. Extra ones do no harm, and complex ones are dropped.
_INVERSES: dict[type, Callable[[sp.Expr], list[sp.Expr]]] = {
    sp.exp: lambda level: [sp.log(level)],
    sp.log: lambda level: [exp(level), sp.S.Zero],
    sp.Abs: lambda level: [level, -level],
    sp.atan: lambda level: [sp.tan(level)],
    InvLogit: lambda level: [sp.log(level / (1 - level))],
    Phi: lambda level: [sp.sqrt(2) * sp.erfinv(2 * level - 1)] if level.free_symbols or 0 < level < 1 else [],
}
_PERIODIC: dict[type, Callable[[sp.Expr], list[sp.Expr]]] = {
    sp.sin: lambda level: [sp.asin(level), sp.pi - sp.asin(level)],
    sp.cos: lambda level: [sp.acos(level), -sp.acos(level)],
}


class _NotFoundError(Exception):
    pass


@lru_cache(maxsize=4096)
def sign_changes(formula: sp.Expr, variable: sp.Symbol, span: Span) -> frozenset[sp.Expr] | None:
    """A set that holds all zeros and poles of `formula` in `span`, and the edges of its domain.

    A member that holds other names may be complex for some of their values.
    """
    try:
        return frozenset(_crossings(formula, variable, span))
    except _NotFoundError:
        return None


def _is_real(value: sp.Expr) -> bool:
    if value.has(sp.nan, sp.zoo) or value.is_real is False:
        return False
    if value.is_real is None and not value.free_symbols:
        raise _NotFoundError
    return True


def _crossings(formula: sp.Expr, variable: sp.Symbol, span: Span) -> set[sp.Expr]:
    def at_levels(inner: sp.Expr, levels: list[sp.Expr]) -> set[sp.Expr]:
        return {x for level in levels if _is_real(level) for x in _crossings(inner - level, variable, span)}

    if not formula.has(variable):
        return set()
    if formula.is_Mul:
        return {x for factor in formula.args for x in _crossings(factor, variable, span)}
    shift, varying = formula.as_independent(variable, as_Add=True)
    scale, core = varying.as_independent(variable, as_Add=False)
    level = -shift / scale
    if core == variable:
        return {level}
    if core.func in _INVERSES:
        return at_levels(core.args[0], _INVERSES[core.func](level))
    if core.func in _PERIODIC and formula.free_symbols == {variable}:
        phases = [phase for phase in _PERIODIC[core.func](level) if abs(level) <= 1]
        return at_levels(core.args[0], _repeated(phases, core.args[0], variable, span))
    if core.is_Pow and not core.exp.has(variable):
        root = power(abs(level), 1 / core.exp)
        return at_levels(core.base, [sp.S.Zero, root, -root])
    if core.is_Pow and core.base.is_positive and not core.base.has(variable):
        return at_levels(core.exp, [sp.log(level) / sp.log(core.base)])
    if not formula.is_rational_function(variable):
        raise _NotFoundError
    if any(abs(node.exp) > _MAX_DEGREE for node in formula.atoms(sp.Pow) if node.has(variable)):
        raise _NotFoundError
    return {x for part in formula.as_numer_denom() for x in _real_roots(sp.Poly(part, variable))}


def _repeated(phases: list[sp.Expr], angle: sp.Expr, variable: sp.Symbol, span: Span) -> list[sp.Expr]:
    if angle.diff(variable).has(variable) or not (span.low.is_finite and span.high.is_finite):
        raise _NotFoundError
    first, last = sorted(int(angle.subs(variable, end) / (2 * sp.pi)) for end in (span.low, span.high))
    if last - first > _MAX_PERIODS:
        raise _NotFoundError
    return [phase + 2 * sp.pi * turn for phase in phases for turn in range(first - 2, last + 3)]


def _real_roots(polynomial: sp.Poly) -> list[sp.Expr]:
    if polynomial.degree() < 1:
        return []
    if polynomial.degree() <= 2:
        return [root for root in sp.roots(polynomial) if _is_real(root)]
    if polynomial.degree() > _MAX_DEGREE or not (polynomial.domain.is_QQ or polynomial.domain.is_ZZ):
        raise _NotFoundError
    return list(polynomial.real_roots())
