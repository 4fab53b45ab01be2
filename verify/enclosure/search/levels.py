"""Where a density is at least a given height."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from typing import TypeAlias

import sympy as sp
from flint import arb, ctx

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.adaptive import STEPS, check_pinpointed
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.stretches import Stretch
from verify.enclosure.search.roots import crossing
from verify.model.regions import compare

_UNTOLD = "the density could not be told from the height of the hpd cut"


@dataclass(frozen=True)
class Crossing:
    """The density of `stretch` passes the height exactly once in `location`."""

    location: arb
    stretch: Stretch


# An end of a set: a crossing, or an edge of the density's pieces.
Edge: TypeAlias = Crossing | sp.Expr


class _Shape(Enum):
    ABOVE = 2
    RISING = 1
    FALLING = -1
    BELOW = -2


@dataclass(frozen=True)
class _Run:
    shape: _Shape
    low: arb
    high: arb


def at_least(stretches: tuple[Stretch, ...], height: arb) -> list[tuple[Edge, Edge]]:
    """The intervals, in rising order, for every height in the ball."""
    edges: list[Edge] = []
    for part in (part for stretch in stretches for part in stretch.parts()):
        found = list(_edges(part, height))
        joined = (
            edges and found and not isinstance(edges[-1], Crossing) and not isinstance(found[0], Crossing)
        )
        if joined and compare(edges[-1], found[0]) == 0:
            edges.pop()
            found.pop(0)
        edges += found
    return list(zip(edges[::2], edges[1::2], strict=True))


def _edges(stretch: Stretch, height: arb) -> Iterator[Edge]:
    """The places where the set starts and stops, in turn."""
    inside = None
    for run in _runs(stretch, height):
        starts_inside, stops_inside = (_is_above(stretch, run, side, height) for side in (0, 1))
        if inside is None and starts_inside:
            yield stretch.span.low
        elif inside is not None and inside != starts_inside:
            raise NoEnclosureError(_UNTOLD)
        if starts_inside != stops_inside:
            yield _crossing(stretch, run, height)
        inside = stops_inside
    if inside:
        yield stretch.span.high


def _crossing(stretch: Stretch, run: _Run, height: arb) -> Crossing:
    curve, sign = stretch.curve, run.shape.value

    def excess(x: arb) -> arb:
        value = curve.at(x)
        return sign * ((value / height).log() if value > 0 else value - height)

    location = crossing(excess, lambda x: sign * curve.log_slope.at(x), run.low, run.high, None, stretch.bits)
    return Crossing(location, stretch)


def _is_above(stretch: Stretch, run: _Run, side: int, height: arb) -> bool:
    if run.shape in (_Shape.ABOVE, _Shape.BELOW):
        return run.shape is _Shape.ABOVE
    position = (run.low, run.high)[side]
    is_last = position is (stretch.root.low, stretch.root.high)[side]
    value = stretch.height_at_side(side) if is_last else stretch.curve.at(position)
    if not (value > height or value < height):
        raise NoEnclosureError(_UNTOLD)
    return bool(value > height)


def _runs(stretch: Stretch, height: arb) -> list[_Run]:
    runs: list[_Run] = []
    cells = [stretch.root]
    for _ in range(STEPS):
        if not cells:
            return runs
        cell = cells.pop()
        with ctx.workprec(cell.precision):
            shape = _shape(cell, stretch, height)
        if shape is None:
            check_pinpointed(cell)
            cells += reversed(cell.halves or (cell,))
        elif runs and runs[-1].shape is shape:
            runs[-1] = replace(runs[-1], high=cell.high)
        else:
            runs.append(_Run(shape, cell.low, cell.high))
    raise NoEnclosureError(_UNTOLD)


def _shape(cell: Cell, stretch: Stretch, height: arb) -> _Shape | None:
    bounds = cell.bounds_of(stretch.curve) if stretch.curve.node.varies else stretch.curve.at(height)
    if bounds > height or bounds < height:
        return _Shape.ABOVE if bounds > height else _Shape.BELOW
    if not stretch.curve.node.varies:
        raise NoEnclosureError("the density is flat at the height of the hpd cut")
    trend = cell.trend(stretch.curve) if cell.end or bounds.is_finite() else 0
    return _Shape(trend) if trend else None
