"""The landscape of a one-variable measure: where its mass is, and where it is not smooth.

It is read off the formulas, with no hints from the user. It guides the routes and proves nothing.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import mpmath
import sympy as sp
from mpmath import mpf

from verify.model.measure import Kind, Measure
from verify.model.numeric.formula import constant
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape.growth import Growth
from verify.model.shape.scan import PLACE_BITS, Turn, rise
from verify.model.shape.stretch import End, Stretch, atoms, layers, stretches

# The bulk leaves out where the density is below e^-_BULK_DROP of the peak beside it, and the peaks that
# hold a smaller share than that of the largest one's mass.
_BULK_DROP = 14
# A smaller step in the logarithm at a join is rounding.
_JUMP = 1e-6


@dataclass(frozen=True)
class Peak:
    """A local maximum of |density|, or of the masses, placed to within a part of its width.

    The width is about the distance over which the logarithm falls by 1/2: a normal peak's sd. A maximum
    at an end counts, unless it is a pole. A point mass has width 0.
    """

    location: mpf
    width: mpf
    log_height: mpf


@dataclass(frozen=True)
class Pole:
    """The density is unbounded on one side of `at` (1 above it, -1 below), like distance^order.

    The order is 0 for a logarithmic pole, and -oo for one that outgrows every power.
    """

    at: sp.Expr
    side: int
    order: sp.Expr


class Decay(Enum):
    LIGHT = "faster than every power"
    POWER = "like a power, perhaps times slower factors"
    GROWING = "growing faster than every power"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Tail:
    """The density towards `side` times infinity. For a power tail it is like |x|^order."""

    side: int
    decay: Decay
    order: sp.Expr | None = None
    oscillates: bool = False


@dataclass(frozen=True)
class Landscape:
    """All in rising order. Numbers can be far outside the range of floats.

    `support` holds the least and greatest point with mass, which may be infinite. `kinks` are the points
    inside it where the density has a corner, a jump or a pole. `bulk` is a finite range with nearly all
    of the mass, or, under a very heavy tail, with all of the peaks. If the formulas could not be read,
    `complete` is false and only the support is to be relied on.
    """

    support: tuple[mpf, mpf]
    bulk: tuple[mpf, mpf]
    peaks: tuple[Peak, ...] = ()
    kinks: tuple[mpf, ...] = ()
    poles: tuple[Pole, ...] = ()
    tails: tuple[Tail, ...] = ()
    complete: bool = True

    @property
    def highest(self) -> Peak | None:
        return max(self.peaks, key=lambda peak: peak.log_height, default=None)


@lru_cache(maxsize=64)
def landscape(measure: Measure) -> Landscape:
    with mpmath.workprec(PLACE_BITS):
        try:
            return _read(measure)
        except Unevaluable:
            ends = [constant(end) for piece in measure.pieces for end in (piece.span.low, piece.span.high)]
            support = min(ends, default=mpf(0)), max(ends, default=mpf(0))
            return Landscape(support, _finite(*support), complete=False)


def _read(measure: Measure) -> Landscape:
    parts = [
        stretch
        for kind in (Kind.CONTINUOUS, Kind.INTEGERS)
        for layer in layers(measure, kind)
        for stretch in stretches(layer.density, measure.variable, layer.span.low, layer.span.high)
    ]
    ends = [end for stretch in parts for end in stretch.ends]
    points = _atoms(measure)
    places = sorted({end.place for end in ends} | {atom.location for atom in points}) or [mpf(0)]
    peaks = [(peak, stretch) for stretch in parts for peak in _peaks(stretch, parts)]
    return Landscape(
        support=(places[0], places[-1]),
        bulk=_bulk(peaks, parts, points, places),
        peaks=tuple(sorted({*points, *(peak for peak, _ in peaks)}, key=lambda peak: peak.location)),
        kinks=tuple(sorted({end.place for end in ends} - {places[0], places[-1]})),
        poles=tuple(Pole(end.at, end.side, -end.growth.power) for end in ends if end.is_pole and end.growth),
        tails=tuple(_tail(-end.side, end.growth) for end in ends if end.is_infinite),
    )


def _atoms(measure: Measure) -> list[Peak]:
    masses = [(at, constant(mass)) for at, mass in atoms(measure)]
    return [Peak(constant(at, PLACE_BITS), mpf(0), _log(mass)) for at, mass in masses if mass]


def _log(height: mpf) -> mpf:
    return mpmath.ln(abs(height), prec=64)


def _peaks(stretch: Stretch, parts: list[Stretch]) -> list[Peak]:
    turns = [turn for turn in stretch.peaks if turn.height and not _is_overtopped(turn, stretch, parts)]
    return [Peak(turn.place, turn.width, _log(turn.height)) for turn in turns]


def _is_overtopped(turn: Turn, stretch: Stretch, parts: list[Stretch]) -> bool:
    """Whether the density goes on rising across a join. A peak on the join is left to the lower stretch."""
    for side, end in zip((-1, 1), stretch.ends, strict=True):
        index = parts.index(stretch) + side
        if turn.place == end.place and index in range(len(parts)):
            other = parts[index]
            if other.ends[side < 0].place == end.place:
                step = rise(turn.height, other.samples[0 if side > 0 else -1][1])
                is_shared = any(peak.place == end.place for peak in other.peaks)
                return step > 0 if abs(step) > _JUMP else side < 0 or not is_shared
    return False


def _tail(side: int, growth: Growth | None) -> Tail:
    if growth is None:
        return Tail(side, Decay.UNKNOWN)
    if growth.power.is_finite:
        return Tail(side, Decay.POWER, growth.power, growth.oscillates)
    return Tail(side, Decay.LIGHT if growth.power < 0 else Decay.GROWING, None, growth.oscillates)


def _bulk(
    peaks: list[tuple[Peak, Stretch]], parts: list[Stretch], points: list[Peak], places: list[mpf]
) -> tuple[mpf, mpf]:
    masses = [peak.log_height + _log(peak.width) for peak, _ in peaks]
    least = max(masses, default=0) - _BULK_DROP
    inside = [atom.location for atom in points]
    for (peak, stretch), mass in zip(peaks, masses, strict=True):
        if mass >= least:
            inside += [stretch.reach(peak.location, peak.width, side, _BULK_DROP) for side in (-1, 1)]
    for stretch in parts:
        inside += [place for end in stretch.ends if end.is_pole for place in _beside_pole(stretch, end)]
    return (min(inside), max(inside)) if inside else _finite(places[0], places[-1])


def _beside_pole(stretch: Stretch, end: End) -> list[mpf]:
    """A pole's mass reaches past the place where distance times density is greatest."""
    start = stretch.heaviest_place(end)
    return [end.place, stretch.reach(start, abs(start - end.place), end.side, _BULK_DROP)]


def _finite(low: mpf, high: mpf) -> tuple[mpf, mpf]:
    centre = min(max(mpf(0), low), high)
    return low if mpmath.isfinite(low) else centre - 10, high if mpmath.isfinite(high) else centre + 10
