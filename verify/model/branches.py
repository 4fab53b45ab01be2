"""Formulas that change branch without saying so, such as asin(sin(t)) and sqrt(1 - cos(t))."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from verify.language.held import power, substitute
from verify.model.data import RowSum
from verify.model.knowledge import compare
from verify.model.measure import Kind, Piece

# A longer staircase is better left to quadrature.
_MAX_STEPS = 200


def _nearest(z: sp.Expr, period: sp.Expr) -> sp.Expr:
    """The distance, with its sign, from the nearest multiple of `period`."""
    return z - period * sp.floor(z / period + sp.S.Half)


_UNDONE: dict[tuple[type, type], Callable[[sp.Expr], sp.Expr]] = {
    (sp.atan, sp.tan): lambda z: _nearest(z, sp.pi),
    (sp.acos, sp.cos): lambda z: sp.Abs(_nearest(z, 2 * sp.pi)),
    (sp.asin, sp.sin): lambda z: sp.Abs(_nearest(z + sp.pi / 2, 2 * sp.pi)) - sp.pi / 2,
}


def on_branches(piece: Piece, variable: sp.Symbol) -> list[Piece]:
    """A piece on a finite range with such formulas written through `abs`, and cut at each step of a floor."""
    span, density = piece.span, piece.density
    ends = (span.low, span.high)
    if span.kind is not Kind.CONTINUOUS or not density.has(sp.floor, sp.sin, sp.cos, sp.tan):
        return [piece]
    if density.has(RowSum) or not all(end.is_number and end.is_finite for end in ends):
        return [piece]
    nodes = (node for node in density.atoms(sp.Pow, sp.asin, sp.acos, sp.atan) if node.has(variable))
    plainer = {node: found for node in nodes if (found := _plainer(node, variable)) is not None}
    return _between_steps(Piece(substitute(density, plainer), piece.spans), variable)


def _is_line(z: sp.Expr, variable: sp.Symbol) -> bool:
    return z.free_symbols == {variable} and z.is_polynomial(variable) and not z.diff(variable).has(variable)


def _plainer(node: sp.Expr, variable: sp.Symbol) -> sp.Expr | None:
    inner = node.args[0]
    if not node.is_Pow:
        undone = _UNDONE.get((node.func, inner.func))
        return undone(inner.args[0]) if undone and _is_line(inner.args[0], variable) else None
    if not (node.exp.is_Rational and node.exp.q == 2):
        return None
    level, varying = inner.as_independent(variable, as_Add=True)
    scale, wave = varying.as_independent(variable, as_Add=False)
    if not (isinstance(wave, sp.sin | sp.cos) and level.is_positive and scale in (level, -level)):
        return None
    # 1 + cos(z) = 2 cos(z/2)^2, where a sine or a minus sign only shifts z.
    shift = (sp.pi / 2 if isinstance(wave, sp.sin) else 0) + (0 if scale == level else sp.pi)
    return power(2 * level, node.exp) * sp.Abs(sp.cos((wave.args[0] - shift) / 2)) ** (2 * node.exp)


def _between_steps(piece: Piece, variable: sp.Symbol) -> list[Piece]:
    floors = (node for node in piece.density.atoms(sp.floor) if _is_line(node.args[0], variable))
    if (node := next(sp.ordered(floors), None)) is None:
        return [piece]
    span, line = piece.span, node.args[0]
    start, slope = substitute(line, {variable: sp.S.Zero}), line.diff(variable)
    direction = compare(slope, sp.S.Zero)
    bottom, top = [sp.expand(start + slope * end) for end in (span.low, span.high)][:: direction or 1]
    first, last = sp.floor(bottom), sp.ceiling(top)
    if not (direction and first.is_Integer and last.is_Integer and 0 < last - first <= _MAX_STEPS):
        return [piece]
    levels = list(range(first, last))
    jumps = [sp.expand((level - start) / slope) for level in levels[1:]]
    cells = pairwise([span.low, *jumps[::direction], span.high])
    steps = (
        Piece(substitute(piece.density, {node: sp.Integer(level)}), (replace(span, low=low, high=high),))
        for level, (low, high) in zip(levels[::direction], cells, strict=True)
    )
    return [part for step in steps for part in _between_steps(step, variable)]
