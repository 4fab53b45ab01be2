"""Quantiles, by proving that the cdf is below the level on one side and has reached it on the other."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

import sympy as sp
from flint import arb

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.masses import mass, pieces_of
from verify.enclosure.search.profiles import density_near, ranks
from verify.enclosure.search.roots import crossing, midway
from verify.model.balls import ball, position_of
from verify.model.conversions import exact_middle
from verify.model.evidence import Enclosure, Exact
from verify.model.measure import Kind, Measure, Span

# A tail this much smaller than the other is measured itself: as a difference it would lose its digits.
_LOPSIDED = 0.001
_MAX_WHOLE_PROBES = 400


class _Excess:
    """The mass up to a place, less the mass that the level asks for."""

    def __init__(self, measure: Measure, level: sp.Expr, bits: int) -> None:
        self.measure, self.bits = measure, bits
        total = mass(measure, bits)
        if not total > 0:
            raise NoEnclosureError("the total mass could not be bounded")
        self.below, self.above = total * ball(level), total * ball(1 - level)

    def __call__(self, place: sp.Expr, *, included: bool = True) -> arb:
        # Where either side will do, the one that faces away from zero takes fewer cells.
        if self.above < self.below * _LOPSIDED or (ball(place) > 1 and self.below > self.above * _LOPSIDED):
            return self.above - mass(self.measure, self.bits, Span(place, sp.oo, low_open=included))
        return mass(self.measure, self.bits, Span(-sp.oo, place, high_open=not included)) - self.below


def quantile(measure: Measure, level: sp.Expr, bits: int, guess: arb | None) -> Exact | Enclosure:
    excess = _Excess(measure, level, bits)
    spans = [piece.span for piece in pieces_of(measure)]
    edges, _ = ranks([edge for span in spans for edge in (span.low, span.high)])
    low, high = position_of(edges[0]), position_of(edges[-1])

    def is_reached(place: sp.Expr) -> bool:
        return not excess(place) < 0

    points, _ = ranks([span.low for span in spans if span.kind is Kind.POINT])
    first = bisect_left(points, True, key=is_reached)
    atoms = points[first : first + 1]
    if any(span.kind is Kind.INTEGERS for span in spans):
        atoms.append(
            _least_whole(is_reached, (low - 1).floor(), high.ceil() if high.is_finite() else high, guess)
        )
    for atom in atoms:
        if excess(atom) >= 0 and excess(atom, included=False) < 0:
            return Exact(atom)
    if not any(span.kind is Kind.CONTINUOUS for span in spans):
        raise NoEnclosureError("the cdf could not be told from the level at one of its steps")
    found = crossing(
        lambda x: excess(exact_middle(x)), lambda x: density_near(measure, x, bits), low, high, guess, bits
    )
    if not found.is_finite():
        raise NoEnclosureError("the quantile could not be bracketed")
    return Enclosure(found)


def _least_whole(is_reached: Callable[[sp.Expr], bool], low: arb, high: arb, guess: arb | None) -> sp.Expr:
    """A candidate in (low, high], which the caller still has to prove."""
    hints = [] if guess is None else [(guess.mid() + 0.5).floor() - k for k in (1, 0)]
    low = low if low.is_finite() else arb.neg_inf()
    for _ in range(_MAX_WHOLE_PROBES):
        if high - low <= 1:
            return exact_middle(high)
        x = hints.pop() if hints else midway(low, high).floor().mid()
        x = x if low < x < high else low + 1 if low.is_finite() else high - 1
        low, high = (low, x) if is_reached(exact_middle(x)) else (x, high)
    raise NoEnclosureError("the quantile could not be bracketed")
