"""Integrals over a continuous range, whose convergence is already established."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import mpmath
import sympy as sp
from mpmath import mpf

from verify.model.divergence import split_weight
from verify.model.measure import Piece
from verify.model.shape.stretch import Stretch, stretches
from verify.reference.amount import Amount, node_bits
from verify.reference.far import wave_tail
from verify.reference.layout import first_leaves
from verify.reference.mesh import Mesh
from verify.reference.panels import Leaf


def _leaves(stretch: Stretch, bits: int) -> list[Leaf]:
    low, high = stretch.ends
    first, last = (wave_tail(stretch, end, bits, integral_between) for end in stretch.ends)
    if not first and not last:
        return first_leaves(stretch, bits, integral_between)
    start, stop = first.at if first else low.at, last.at if last else high.at
    inner = stretches(stretch.expression, stretch.variable, start, stop)
    return list(filter(None, [first, *(leaf for part in inner for leaf in _leaves(part, bits)), last]))


@lru_cache(maxsize=64)
def _mesh(parts: tuple[Stretch, ...], bits: int) -> Mesh:
    return Mesh([leaf for part in parts for leaf in _leaves(part, bits)], bits)


def stretches_of(layers: Sequence[Piece], variable: sp.Symbol) -> tuple[Stretch, ...]:
    return tuple(part for p in layers for part in stretches(p.density, variable, p.span.low, p.span.high))


def mesh_of(layers: Sequence[Piece], variable: sp.Symbol, accuracy: int) -> Mesh:
    return _mesh(stretches_of(layers, variable), node_bits(accuracy))


def integral_of(layers: Sequence[Piece], variable: sp.Symbol, weight: sp.Expr, accuracy: int) -> Amount:
    factor, mild = split_weight(sp.S.One, weight, variable)
    shaped = layers if factor == 1 else [Piece(layer.density * factor, layer.spans) for layer in layers]
    return mesh_of(shaped, variable, accuracy).integral(mild, accuracy)


def integral_between(
    e: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr, accuracy: int, enough: mpf = 0
) -> Amount:
    bits = node_bits(accuracy)
    with mpmath.workprec(max(mpmath.mp.prec, bits + 64)):
        return _mesh(stretches(e, variable, low, high), bits).integral(sp.S.One, accuracy, enough)
