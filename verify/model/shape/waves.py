"""Formulas that oscillate: bounds on a wave, and a product of waves written as a sum."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import Any

import sympy as sp
from mpmath import iv, mp, mpf

from verify.language.functions import Indicator, Phi
from verify.model.numeric.formula import constant
from verify.model.shape.series import Unsure

WAVES = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc)
# A product of k waves has 2^(k-1) frequencies, and each is integrated on its own.
_MAX_HARMONICS = 600

_RANGES: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *terms: reduce(add, terms),
    sp.Mul: lambda *factors: reduce(mul, factors),
    sp.Abs: abs,
    sp.exp: iv.exp,
    sp.log: iv.log,
}
_FIXED_RANGES = {
    sp.sin: (-1, 1),
    sp.cos: (-1, 1),
    sp.sign: (-1, 1),
    sp.erf: (-1, 1),
    sp.atan: (-2, 2),
    sp.erfc: (0, 2),
    Indicator: (0, 1),
    Phi: (0, 1),
}


def wave_bounds(wave: sp.Expr, variable: sp.Symbol) -> tuple[mpf, mpf]:
    """Bounds by interval arithmetic, as though every sine and cosine moved on its own."""

    def span(e: sp.Expr) -> Any:
        if not e.has(variable):
            return (
                iv.mpf(e.p) / e.q
                if e.is_Rational
                else iv.mpf(constant(e, 60)) * iv.mpf([1 - 2**-50, 1 + 2**-50])
            )
        if e.func in _FIXED_RANGES:
            return iv.mpf(_FIXED_RANGES[e.func])
        if e.is_Pow and e.exp.is_Integer:
            return span(e.base) ** int(e.exp)
        if e.is_Pow and span(e.base).a >= 0:
            return span(e.base) ** span(e.exp)
        if e.func not in _RANGES or (e.func is sp.log and not span(e.args[0]).a > 0):
            raise Unsure("a wave without a known bound")
        return _RANGES[e.func](*map(span, e.args))

    low, high = span(wave)._mpi_
    return mp.make_mpf(low), mp.make_mpf(high)


Harmonics = dict[tuple[sp.Expr, type], sp.Expr]


def harmonics(e: sp.Expr, is_wave: Callable[[sp.Expr], bool]) -> Harmonics | None:
    """`e` as a sum of amplitude times cos(phase) or sin(phase), if it is a polynomial in its waves.

    The part that does not oscillate has the key (0, cos).
    """
    if not any(map(is_wave, e.atoms(*WAVES))):
        return {(sp.S.Zero, sp.cos): e}
    if e.func in (sp.sin, sp.cos) and not e.args[0].has(*WAVES):
        shift, phase = sp.expand(e.args[0]).as_independent(*e.free_symbols, as_Add=True)
        turned = (sp.cos(shift), -sp.sin(shift)) if e.func is sp.cos else (sp.sin(shift), sp.cos(shift))
        return _gathered([(phase, sp.cos, turned[0]), (phase, sp.sin, turned[1])])
    if e.is_Pow and e.exp.is_Integer and 0 < e.exp < _MAX_HARMONICS:
        parts = [harmonics(e.base, is_wave)] * int(e.exp)
    elif e.is_Add or e.is_Mul:
        parts = [harmonics(argument, is_wave) for argument in e.args]
    else:
        return None
    result = parts[0]
    for part in parts[1:]:
        if result is None or part is None or len(result) > _MAX_HARMONICS:
            return None
        result = _sum(result, part) if e.is_Add else _product(result, part)
    return result


def _sum(a: Harmonics, b: Harmonics) -> Harmonics:
    return _gathered([(*key, amplitude) for part in (a, b) for key, amplitude in part.items()])


def _product(a: Harmonics, b: Harmonics) -> Harmonics:
    terms = []
    for (p, f), first in a.items():
        for (q, g), second in b.items():
            half = first * second / 2
            if f is g:
                terms += [(p - q, sp.cos, half), (p + q, sp.cos, half if f is sp.cos else -half)]
            else:
                terms += [(p + q, sp.sin, half), (p - q, sp.sin, half if f is sp.sin else -half)]
    return _gathered(terms)


def _gathered(terms: list[tuple[sp.Expr, type, sp.Expr]]) -> Harmonics:
    total: Harmonics = defaultdict(lambda: sp.S.Zero)
    for phase, kind, amplitude in terms:
        flip = -1 if phase.could_extract_minus_sign() else 1
        if phase != 0 or kind is sp.cos:
            total[flip * phase, kind] += amplitude * (flip if kind is sp.sin else 1)
    return {key: amplitude for key, amplitude in total.items() if amplitude != 0}
