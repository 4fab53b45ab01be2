"""A one-variable measure as disjoint stretches of density, and masses at points, in rising order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import pairwise

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.kernel import Range
from verify.exact.polynomials import is_natural
from verify.language import held
from verify.language.functions import Indicator
from verify.language.lists import Aggregate
from verify.model.data import RowSum
from verify.model.measure import Kind, Measure, Piece
from verify.model.regions import smooth_pieces

_NOT_ANALYTIC = (
    Indicator,
    sp.Abs,
    sp.sign,
    sp.floor,
    sp.ceiling,
    sp.Min,
    sp.Max,
    sp.Piecewise,
    sp.tan,
    sp.cot,
    sp.acot,
    RowSum,
    Aggregate,
)


@dataclass(frozen=True)
class Cell:
    density: sp.Expr
    range: Range

    @property
    def is_analytic(self) -> bool:
        """Then a derivative tells all about its shape, and it is zero on no stretch."""
        t = self.range.t
        if any(node.has(t) for node in self.density.atoms(*_NOT_ANALYTIC)):
            return False
        # atan(1/t) jumps at 0, though its derivative shows nothing there.
        inner = (power for node in self.density.atoms(sp.Function) for power in node.atoms(sp.Pow))
        divisors = {power.base for power in inner if power.base.has(t) and not is_natural(power.exp)}
        return all(map(self.range.inside.is_nonzero, divisors))


def range_of(piece: Piece, t: sp.Symbol, facts: Facts) -> Range:
    span = piece.span
    return Range(
        t, facts.simplified(span.low), facts.simplified(span.high), facts, span.kind is not Kind.CONTINUOUS
    )


def in_order(values: Iterable[sp.Expr], facts: Facts) -> list[sp.Expr] | None:
    """The distinct values, rising; None unless their order is certain."""
    ordered = sorted(dict.fromkeys(values), key=cmp_to_key(lambda a, b: sum(facts.order(a, b))))
    return ordered if all(facts.order(a, b) <= {-1, 0} for a, b in pairwise(ordered)) else None


def cells(measure: Measure, facts: Facts) -> list[Cell] | None:
    """The continuous part, with overlapping pieces added up."""
    t = measure.variable
    pieces = [piece for piece in smooth_pieces(measure, facts).pieces if piece.span.kind is Kind.CONTINUOUS]
    ranges = [range_of(piece, t, facts) for piece in pieces]
    if len(set(ranges)) == 1:
        return [Cell(sp.Add(*(piece.density for piece in pieces)), ranges[0])]
    cuts = in_order((end for over in ranges for end in (over.low, over.high)), facts)
    if cuts is None:
        return None
    place = {cut: index for index, cut in enumerate(cuts)}
    densities: dict[int, sp.Expr] = defaultdict(int)
    for piece, over in zip(pieces, ranges, strict=True):
        for index in range(place[over.low], place[over.high]):
            densities[index] += piece.density
    found = [
        Cell(densities[index], Range(t, cuts[index], cuts[index + 1], facts)) for index in sorted(densities)
    ]
    return [cell for cell in found if facts.order(cell.range.low, cell.range.high) != {0}]


def point_masses(measure: Measure, facts: Facts) -> dict[sp.Expr, sp.Expr] | None:
    """The mass at each point that may have one; None unless the points are surely distinct."""
    masses: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for piece in measure.pieces:
        if piece.span.kind is Kind.POINT:
            masses[piece.span.low] += held.substitute(piece.density, {measure.variable: piece.span.low})
    points = in_order((at for at, mass in masses.items() if mass != 0), facts)
    if points is None or any(facts.order(a, b) != {-1} for a, b in pairwise(points)):
        return None
    return None if any(masses[at].has(sp.nan, sp.zoo) for at in points) else {at: masses[at] for at in points}


def kinds(measure: Measure) -> set[Kind]:
    return {piece.span.kind for piece in measure.pieces}
