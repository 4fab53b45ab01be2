"""Highest-density sets. The cut lies between heights proved to give too much mass and too little."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from flint import arb

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.masses import mass, pieces_of
from verify.enclosure.search.levels import Crossing, Edge, at_least
from verify.enclosure.search.profiles import Atom, density_near, heaviest_first, ranks, stretches
from verify.enclosure.search.roots import crossing
from verify.model.ball_functions.real import ONE, ZERO
from verify.model.balls import ball, position_of
from verify.model.conversions import exact_middle
from verify.model.evidence import Enclosure, Exact, Region, Value
from verify.model.measure import Kind, Measure, Span

_Part = tuple[Edge, Edge]


def hpd(measure: Measure, level: sp.Expr, bits: int, guessed_ends: list[arb]) -> Region:
    wanted = mass(measure, bits) * ball(level)
    if not wanted > 0:
        raise NoEnclosureError("the total mass could not be bounded")
    taken: list[Atom] = []
    atoms = heaviest_first(measure, bits)
    while wanted > 0 and (atom := next(atoms, None)):
        taken.append(atom)
        wanted -= atom.mass
    places, _ = ranks([atom.place for atom in taken])
    if wanted > 0:
        return _region(_with_points(_highest_density(measure, wanted, bits, guessed_ends), places))
    _check_no_rival(taken, atoms, wanted)
    is_whole = any(piece.span.kind is Kind.INTEGERS for piece in measure.pieces)
    return _region(_runs_of(places) if is_whole else [(place, place) for place in places])


def _check_no_rival(taken: list[Atom], left: Iterator[Atom], missing: arb) -> None:
    rival = next(left, None)
    if not missing <= 0:
        raise NoEnclosureError("the mass of the heaviest points could not be told from the level")
    if rival and not all(rival.mass < atom.mass for atom in taken):
        raise NoEnclosureError("points of the same mass compete for the last place in the hpd set")


def _runs_of(places: list[sp.Expr]) -> list[_Part]:
    runs: list[_Part] = []
    for place in places:
        if runs and place.is_Integer and runs[-1][1] == place - 1:
            runs[-1] = runs[-1][0], place
        else:
            runs.append((place, place))
    return runs


def _position(edge: Edge) -> arb:
    return edge.location if isinstance(edge, Crossing) else position_of(edge)


def _exactly_near(edge: Edge) -> sp.Expr:
    return exact_middle(edge.location) if isinstance(edge, Crossing) else edge


def _with_points(parts: list[_Part], places: list[sp.Expr]) -> list[_Part]:
    alone = []
    for place in places:
        x = ball(place)
        if any(place in part or _position(part[0]) < x < _position(part[1]) for part in parts):
            continue
        if not all(x < _position(low) or x > _position(high) for low, high in parts):
            raise NoEnclosureError("a point mass could not be told from an end of the hpd set")
        alone.append((place, place))
    return sorted(parts + alone, key=lambda part: _position(part[0]).mid())


def _region(parts: list[_Part]) -> Region:
    def value(edge: Edge) -> Value:
        if not _position(edge).is_finite():
            raise NoEnclosureError("an end of the hpd set could not be bracketed")
        return Enclosure(edge.location) if isinstance(edge, Crossing) else Exact(edge)

    return Region(tuple((value(low), value(high)) for low, high in parts))


def _highest_density(measure: Measure, wanted: arb, bits: int, guessed_ends: list[arb]) -> list[_Part]:
    density = stretches(measure, Kind.CONTINUOUS, bits)
    smooth = Measure(
        measure.variables, tuple(p for p in pieces_of(measure) if p.span.kind is Kind.CONTINUOUS)
    )

    crossings: list[Crossing] = []

    def shortfall(height: arb) -> arb:
        parts = at_least(density, height)
        crossings[:] = [edge for part in parts for edge in part if isinstance(edge, Crossing)]
        inside = sum((mass(smooth, bits, Span(*map(_exactly_near, part))) for part in parts), ZERO)
        slack = sum((c.stretch.curve.over(c.location) * c.location.rad() for c in crossings), ZERO)
        return wanted - inside + slack * arb(0, 1)

    def slope() -> arb:
        """At the height last tried."""
        return sum((1 / abs(c.stretch.curve.log_slope.at(c.location.mid())) for c in crossings), ZERO)

    heights = [height for end in guessed_ends if (height := density_near(measure, end, bits)) > 0]
    # The search tries round multiples of this unit. Dividing by pi keeps them off the heights of peaks.
    unit = min(heights, key=arb.mid, default=wanted / arb.pi()).mid()
    cut = unit * crossing(
        lambda u: shortfall(u * unit), lambda _: unit * slope(), ZERO, arb.pos_inf(), ONE, bits
    )
    if not cut > 0:
        raise NoEnclosureError("the height of the hpd cut could not be bracketed")
    return at_least(density, cut)
