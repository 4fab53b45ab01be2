"""Integrals over a continuous range, whose convergence is already established."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import mpmath
import sympy as sp
from mpmath import ldexp, mpf

from verify.model.divergence import split_weight
from verify.model.measure import Piece
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape.stretch import Stretch, stretches
from verify.reference.amount import Amount, node_bits
from verify.reference.far import FarPart, far_part
from verify.reference.layout import first_leaves
from verify.reference.mesh import Mesh
from verify.reference.panels import Leaf


class _FarLeaf(Leaf):
    """A tail that panels cannot use up, integrated as a whole by a method of its own."""

    def __init__(self, part: FarPart, bits: int) -> None:
        self.part, self.bits = part, bits
        self._amounts: dict[sp.Expr, Amount] = {}

    def places(self) -> tuple[mpf, mpf]:
        return self.part.places

    def amount(self, weight: sp.Expr) -> Amount:
        if weight not in self._amounts:
            self._amounts[weight] = self.part.integral(weight, self.bits - 8, integral_between)
        return self._amounts[weight]

    def improve(self, weight: sp.Expr, target: mpf) -> None:
        amount = self.amount(weight)
        if amount.error > ldexp(amount.size, 14 - self.bits):
            raise Unevaluable("a tail that could not be summed to the digits asked")


def _leaves(stretch: Stretch, bits: int) -> list[Leaf]:
    low, high = stretch.ends
    first, last = far_part(stretch, low), far_part(stretch, high)
    if not first and not last:
        return first_leaves(stretch, bits)
    inner = stretches(
        stretch.expression, stretch.variable, first.at if first else low.at, last.at if last else high.at
    )
    before, after = ([_FarLeaf(part, bits)] if part else [] for part in (first, last))
    return [*before, *(leaf for part in inner for leaf in _leaves(part, bits)), *after]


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
