"""The points of a measure that have mass of their own: its table, and its ranges of integers."""

from __future__ import annotations

import heapq
from collections.abc import Iterator

import mpmath
from mpmath import libmp, mpf

from verify.model.evidence import Estimate
from verify.model.measure import Kind, Measure
from verify.model.numeric.formula import constant
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape.scan import extremes
from verify.model.shape.stretch import Stretch, atoms, layers, stretches
from verify.reference.summits import summit
from verify.reference.sums import Bound, Terms, bound, is_short, is_smooth, terms_of


class Masses:
    """A place is an int if it is a whole number."""

    def __init__(self, measure: Measure, bits: int) -> None:
        self.bits = bits
        self._table = {
            int(at) if at.is_Integer else constant(at, bits): constant(mass, bits)
            for at, mass in atoms(measure)
        }
        self._ranges = [
            (
                terms_of(layer.density, measure.variable, bits),
                bound(layer.span.low),
                bound(layer.span.high),
                layer,
            )
            for layer in layers(measure, Kind.INTEGERS)
        ]

    def __getitem__(self, place: Bound) -> mpf:
        return self._table.get(place, 0) + sum(terms(int(place)) for terms in self._covering(place))

    def _covering(self, place: Bound) -> list[Terms]:
        return [
            terms for terms, low, high, _ in self._ranges if isinstance(place, int) and low <= place <= high
        ]

    def are_neighbours(self, a: Bound, b: Bound) -> bool:
        return bool(self._covering(a) and self._covering(b) and b == a + 1)

    def estimate(self, place: Bound) -> Estimate:
        if isinstance(place, int):
            return Estimate(mpmath.mp.make_mpf(libmp.from_int(place)), mpf(0))
        return Estimate(place, mpmath.ldexp(abs(place), 2 - self.bits))

    def tops(self) -> set[Bound]:
        """Places that include every local maximum, or at least both ends of a long level run."""
        found: set[Bound] = set(self._table)
        for terms, low, high, layer in self._ranges:
            if is_short(terms.expression, terms.variable, low, high):
                found |= set(range(int(low), int(high) + 1))
            elif is_smooth(terms.expression, terms.variable):
                for part in stretches(layer.density, terms.variable, layer.span.low, layer.span.high):
                    found |= {k for k in _near_tops(part) if low <= k <= high}
            else:
                raise Unevaluable("too many masses to compare")
        return found

    def descending(self) -> Iterator[tuple[Bound, mpf]]:
        """Every place with its mass, the heaviest first, by spreading out from the local maxima."""
        seen = self.tops()
        heap = [(-self[place], place) for place in seen]
        heapq.heapify(heap)
        while heap and heap[0][0]:
            mass, place = heapq.heappop(heap)
            yield place, -mass
            for k in (place - 1, place + 1):
                if k not in seen and self._covering(k):
                    seen.add(k)
                    heapq.heappush(heap, (-self[k], k))


def _near_tops(part: Stretch) -> set[int]:
    places = [end.place for end in part.ends if not end.is_infinite]
    if len(extremes(part.samples)) > 1:
        places += [summit(part, peak, 8 + max(0, mpmath.mag(peak.width))).value for peak in part.peaks]
    return {libmp.to_int(place._mpf_, "f") + step for place in places for step in (-1, 0, 1, 2)}
