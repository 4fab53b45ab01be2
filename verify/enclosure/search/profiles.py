"""A measure as one density on disjoint stretches, and as point masses in order of weight."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cmp_to_key, lru_cache
from itertools import count, pairwise

import sympy as sp
from flint import arb, ctx

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.adaptive import STEPS
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.integrands import masses
from verify.enclosure.integrals.masses import pieces_of, value_at
from verify.enclosure.integrals.stretches import Stretch, stretch_of
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.regions import compare

# Whole numbers are listed one by one in a cell of up to this many.
_LISTED = 8


@dataclass(frozen=True)
class Atom:
    """The mass at `place` is `formula` there."""

    place: sp.Expr
    mass: arb
    formula: sp.Expr


def _order(a: sp.Expr, b: sp.Expr) -> int:
    sign = compare(a, b)
    if sign is None:
        raise NoEnclosureError("two ends of the pieces could not be put in order")
    return sign


def ranks(places: list[sp.Expr]) -> tuple[list[sp.Expr], dict[sp.Expr, int]]:
    """The distinct places in rising order, and where each of those given stands among them."""
    distinct: list[sp.Expr] = []
    rank = {}
    for place in sorted(dict.fromkeys(places), key=cmp_to_key(_order)):
        if not distinct or _order(distinct[-1], place):
            distinct.append(place)
        rank[place] = len(distinct) - 1
    return distinct, rank


def _disjoint(pieces: list[Piece], kind: Kind) -> Iterator[Piece]:
    """Where pieces overlap, their densities add."""
    past = int(kind is Kind.INTEGERS)
    edges, rank = ranks([edge for piece in pieces for edge in (piece.span.low, piece.span.high + past)])
    for index, (low, high) in enumerate(pairwise(edges)):
        here = [
            piece.density for piece in pieces if rank[piece.span.low] <= index < rank[piece.span.high + past]
        ]
        if here:
            yield Piece(sp.Add(*here), (Span(low, high - past, kind),))


@lru_cache(maxsize=64)
def stretches(measure: Measure, kind: Kind, bits: int) -> tuple[Stretch, ...]:
    """The density, or the masses at whole numbers, on disjoint ranges in rising order."""
    pieces = [
        p for p in pieces_of(measure) if (p.span.is_whole if kind is Kind.INTEGERS else p.span.kind is kind)
    ]
    return tuple(stretch_of(p.density, measure.variable, p.span, bits) for p in _disjoint(pieces, kind))


def _other_points(measure: Measure) -> Iterator[Atom]:
    pieces = [
        piece for piece in pieces_of(measure) if piece.span.kind is Kind.POINT and not piece.span.is_whole
    ]
    places, rank = ranks([piece.span.low for piece in pieces])
    for index, place in enumerate(places):
        formula = sp.Add(*(piece.density for piece in pieces if rank[piece.span.low] == index))
        yield Atom(place, value_at(formula, measure.variable, place), formula)


def height_key(value: arb) -> arb:
    """Puts the highest upper bound first in a heap, and before it anything without a bound."""
    return -value.upper() if value.is_finite() else arb.neg_inf()


def heaviest_first(measure: Measure, bits: int) -> Iterator[Atom]:
    """All point masses that are not surely zero, in falling order of their upper bounds."""
    queue: list[tuple[arb, int, Atom | tuple[Stretch, Cell]]] = []
    serial = count()

    def push(entry: Atom | tuple[Stretch, Cell]) -> None:
        if isinstance(entry, Atom):
            bound = entry.mass
        else:
            with ctx.workprec(entry[1].precision):
                bound = entry[1].bounds_of(entry[0].curve)
        if not bound.is_zero():
            heapq.heappush(queue, (height_key(bound), -next(serial), entry))

    for atom in _other_points(measure):
        push(atom)
    for stretch in stretches(measure, Kind.INTEGERS, bits):
        push((stretch, stretch.root))
    for _ in range(4 * STEPS):
        if not queue:
            return
        entry = heapq.heappop(queue)[2]
        if isinstance(entry, Atom):
            if not entry.mass > 0:
                raise NoEnclosureError(f"the mass at {entry.place} could not be told from zero")
            yield entry
        else:
            for part in _opened(*entry):
                push(part)
    raise NoEnclosureError("there are too many point masses to put in order")


def _opened(stretch: Stretch, cell: Cell) -> list[Atom] | list[tuple[Stretch, Cell]]:
    if cell.halves and not cell.width <= _LISTED:
        return [(stretch, half) for half in cell.halves]
    with ctx.workprec(cell.precision):
        first = int((cell.low + 0.5).unique_fmpz())
        listed = masses(cell, stretch.density, stretch.variable)
    return [Atom(sp.Integer(first + k), mass, stretch.density) for k, mass in enumerate(listed)]


def density_near(measure: Measure, x: arb, bits: int) -> arb:
    """The density at a point, as a hint only: an edge counts with the stretch on its right."""
    around = (s for s in stretches(measure, Kind.CONTINUOUS, bits) if s.root.low <= x < s.root.high)
    return sum((stretch.curve.at(x) for stretch in around), arb(0))
