"""A measure tabulated in floats, on a product of cells. It is good enough to draw, and is never evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from verify.estimators.compiler import compile_log_density
from verify.model.measure import Kind, Measure, Piece
from verify.model.numeric.formula import constant

Array = NDArray[np.float64]

# Enough to round to the same float as the compiled density does, or a point mass would be missed.
_BITS = 128


@dataclass(frozen=True)
class Cells:
    """Cells of one kind along one variable. Each stands for `sizes` copies of the value at its node.

    Whole numbers are cut half way between them. Points are their own edges.
    """

    kind: Kind
    edges: Array
    nodes: Array
    sizes: Array

    @classmethod
    def of(cls, kind: Kind, knots: Array) -> Cells:
        if kind is Kind.POINT:
            return cls(kind, knots, knots, np.ones(len(knots)))
        if kind is Kind.INTEGERS:
            knots = np.union1d(np.round(knots) - 0.5, np.round(knots) + 0.5)
        middles = knots[:-1] + np.diff(knots) / 2
        return cls(kind, knots, np.floor(middles) if kind is Kind.INTEGERS else middles, np.diff(knots))


@dataclass(frozen=True)
class Layer:
    """The part of one variable's distribution that is of one kind: a density, or probabilities."""

    cells: Cells
    heights: Array

    @property
    def masses(self) -> Array:
        return self.heights * self.cells.sizes

    def cdf(self, x: Array) -> Array:
        totals = np.concatenate([[0.0], np.cumsum(self.masses)])
        if self.cells.kind is Kind.POINT:
            return np.asarray(totals[np.searchsorted(self.cells.nodes, x, side="right")])
        place = np.floor(x) + 0.5 if self.cells.kind is Kind.INTEGERS else x
        return np.asarray(np.interp(place, self.cells.edges, totals))


@dataclass(frozen=True)
class Marginal:
    layers: tuple[Layer, ...]

    def cdf(self, x: Array) -> Array:
        return np.asarray(sum(layer.cdf(x) for layer in self.layers))

    @property
    def atoms(self) -> Array:
        """The nodes that carry probability of their own."""
        nodes = [layer.cells.nodes for layer in self.layers if layer.cells.kind is not Kind.CONTINUOUS]
        return np.concatenate([[], *nodes])

    @property
    def corners(self) -> Array:
        """Places between which the cdf is straight: the edges, and both sides of each jump."""
        edges = [layer.cells.edges for layer in self.layers if layer.cells.kind is Kind.CONTINUOUS]
        return np.unique(np.concatenate([*edges, self.atoms, np.nextafter(self.atoms, -np.inf)]))


@dataclass(frozen=True)
class Block:
    """The heights on a product of cells, with one axis a variable."""

    axes: tuple[Cells, ...]
    heights: Array

    @property
    def masses(self) -> Array:
        return self.heights * _volumes(self.axes)

    def onto(self, kept: Sequence[int]) -> Block:
        """With all other variables summed out."""
        axes = tuple(self.axes[index] for index in kept)
        others = tuple(set(range(len(self.axes))) - set(kept))
        return Block(axes, self.masses.sum(axis=others) / _volumes(axes)) if others else self


def tabulate(
    measure: Measure, knots: Sequence[Array], centre: Sequence[float] | None, log_unit: float | None = None
) -> list[Block]:
    """The heights in units of exp(`log_unit`), or of the greatest height. `knots` cut each variable."""
    tables = list(log_tables(measure, knots, centre))
    if log_unit is None:
        log_unit = max(float(logs.max(initial=-np.finfo(float).max)) for _, logs in tables)
    with np.errstate(over="ignore"):
        return [Block(axes, np.nan_to_num(np.exp(logs - log_unit))) for axes, logs in tables]


def log_tables(
    measure: Measure, knots: Sequence[Array], centre: Sequence[float] | None
) -> list[tuple[tuple[Cells, ...], Array]]:
    """The log heights for each mix of kinds; -inf where floats cannot hold them."""
    groups: dict[tuple[Kind, ...], list[Piece]] = defaultdict(list)
    for piece in measure.pieces:
        groups[tuple(span.kind for span in piece.spans)].append(piece)
    tables = []
    for kinds, pieces in groups.items():
        axes = tuple(
            Cells.of(kind, _points(measure, index) if kind is Kind.POINT else knots[index])
            for index, kind in enumerate(kinds)
        )
        log_density = compile_log_density(Measure(measure.variables, tuple(pieces)), centre=centre)
        logs = log_density(*np.ix_(*(axis.nodes for axis in axes)))
        tables.append((axes, np.where(np.isfinite(logs), logs, -np.inf)))
    return tables


def marginal(blocks: Sequence[Block], index: int) -> Marginal:
    layers: dict[Kind, Layer] = {}
    for block in (block.onto([index]) for block in blocks):
        (cells,) = block.axes
        earlier = layers[cells.kind].heights if cells.kind in layers else 0
        layers[cells.kind] = Layer(cells, earlier + block.heights)
    return Marginal(tuple(layers.values()))


def place_of(formula: sp.Expr) -> float:
    """The nearest float to a constant, which may be infinite."""
    return float(constant(formula, _BITS))


def _points(measure: Measure, index: int) -> Array:
    spans = (piece.spans[index] for piece in measure.pieces)
    return np.unique([place_of(s.low) for s in spans if s.kind is Kind.POINT and s.low.is_number])


def _volumes(axes: Sequence[Cells]) -> Array:
    return np.asarray(reduce(np.multiply.outer, (axis.sizes for axis in axes)))
