"""Highest-density regions: point masses first, and then all that lies above some height."""

from __future__ import annotations

from itertools import pairwise

import mpmath
import sympy as sp
from mpmath import ldexp, mpf

from verify.model.evidence import Estimate, Region, Unknown
from verify.model.measure import Kind, Measure
from verify.model.numeric.bracket import narrow
from verify.model.numeric.formula import compiled, constant
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape.scan import PLACE_BITS
from verify.model.shape.stretch import Stretch, layers
from verify.reference.amount import Amount, node_bits
from verify.reference.integrals import mesh_of, stretches_of
from verify.reference.masses import Masses
from verify.reference.mesh import Mesh
from verify.reference.modes import require_readable
from verify.reference.regions import Part, region
from verify.reference.summits import close_samples, close_turns, summit
from verify.reference.sums import Bound

_NOT_UNIQUE = Unknown("several different sets are equally small, or too nearly so to tell apart")
# A pole at zero is followed to these powers of two, since much of the mass can lie that near.
_POLE_DEPTHS = (2**12, 2**16, 2**24)
# Stands for the logarithm of zero.
_BOTTOM = -(mpf(2) ** 20_100)


def hpd(measure: Measure, level: sp.Expr, total: Amount, accuracy: int) -> Region | Unknown:
    bits = node_bits(accuracy)
    wanted, error = constant(level, bits) * total.value, total.error + ldexp(total.value, -accuracy)
    masses, taken = Masses(measure, bits), []
    heaviest = masses.descending()
    for place, mass in heaviest:
        taken.append(place)
        wanted -= mass
        if wanted <= error:
            _, following = next(heaviest, (0, 0))
            is_clear = wanted < -error and following < mass * (1 - ldexp(1, -accuracy))
            return region(_runs(masses, taken)) if is_clear else _NOT_UNIQUE
    smooth = layers(measure, Kind.CONTINUOUS)
    profiles = [_Profile(part, bits) for part in stretches_of(smooth, measure.variable)]
    mesh = mesh_of(smooth, measure.variable, accuracy)
    error += mesh.integral(sp.S.One, accuracy).error
    with mpmath.workprec(bits + PLACE_BITS):
        parts = _above_threshold(profiles, mesh, wanted, error, accuracy)
    return _NOT_UNIQUE if parts is None else region([*parts, *_runs(masses, taken)])


def _runs(masses: Masses, places: list[Bound]) -> list[Part]:
    runs: list[list[Bound]] = []
    for place in sorted(places):
        if runs and masses.are_neighbours(runs[-1][1], place):
            runs[-1][1] = place
        else:
            runs.append([place, place])
    return [(masses.estimate(first), masses.estimate(last)) for first, last in runs]


class _Profile:
    """Logarithms of a stretch's density at places between which it is monotone."""

    def __init__(self, stretch: Stretch, bits: int) -> None:
        require_readable(stretch)
        if stretch.terrain.crowded:
            raise Unevaluable("a density with too many peaks to compare")
        self.stretch, self.bits = stretch, bits
        self._formula = compiled(stretch.expression, stretch.variable)
        self._logs: dict[mpf, mpf] = {}
        found = close_samples(stretch)
        turns = [turn for kind in (1, -1) for turn in close_turns(stretch, found, kind)]
        inner = [turn for turn in turns if found[0][0] < turn.place < found[-1][0]]
        places = [summit(stretch, turn, bits // 2).value if turn.width else turn.place for turn in inner]
        places += [
            end.side * ldexp(1, -k)
            for end in stretch.ends
            if end.is_pole and end.at == 0
            for k in _POLE_DEPTHS
        ]
        self.points = sorted(
            [*((x, _log(value, 64)) for x, value in found), *((x, self.log(x)) for x in places)]
        )
        self.ends = [constant(end.at, bits + PLACE_BITS) for end in stretch.ends]

    def log(self, x: mpf) -> mpf:
        if x not in self._logs:
            self._logs[x] = _log(self._formula(x, self.bits), self.bits + 64)
        return self._logs[x]

    def above(self, threshold: mpf) -> list[mpf]:
        """The ends of the intervals on which the logarithm is above a threshold."""
        doubt = ldexp(1, -12)
        high = [
            (self.log(x) if abs(rough - threshold) < doubt else rough) > threshold for x, rough in self.points
        ]
        crossings = [
            self._crossing(threshold, a, b)
            for ((a, _), first), ((b, _), last) in pairwise(zip(self.points, high, strict=True))
            if first != last
        ]
        return [*self._at_end(0, high[0]), *crossings, *self._at_end(-1, high[-1])[::-1]]

    def _crossing(self, threshold: mpf, a: mpf, b: mpf) -> mpf:
        """A rough value on the wrong side of the threshold has been replaced, so this is a bracket."""
        bits = self.bits - 8 + max(0, mpmath.mag(abs(a) + abs(b)) - mpmath.mag(b - a))
        floor = ldexp(b - a, -bits) if a <= 0 <= b else 0
        return narrow(lambda x: self.log(x) - threshold, a, b, bits, floor)[0]

    def _at_end(self, index: int, is_high: bool) -> list[mpf]:
        """A pole is in the region even where it rises too slowly for any sample to show that."""
        if not is_high and self.stretch.ends[index].is_pole:
            return [self.ends[index], self.ends[index]]
        return [self.ends[index]] * is_high


def _log(value: mpf, bits: int) -> mpf:
    return mpmath.ln(value, prec=bits) if value > 0 else _BOTTOM


def _above_threshold(
    profiles: list[_Profile], mesh: Mesh, wanted: mpf, error: mpf, accuracy: int
) -> list[Part] | None:
    def ends(threshold: mpf) -> list[mpf]:
        return [end for profile in profiles for end in profile.above(threshold)]

    def excess(places: list[mpf]) -> mpf:
        below = [mesh.mass_below(place) for place in places]
        return mpmath.fsum(below[1::2]) - mpmath.fsum(below[::2]) - wanted

    logs = sorted({log for profile in profiles for _, log in profile.points})
    logs = [logs[0] - 1, *logs, logs[-1] + 1]
    low, high = 0, len(logs) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if excess(ends(logs[middle])) > 0 else (low, middle)
    step = ldexp(1, -accuracy)
    threshold = narrow(lambda c: excess(ends(c)), logs[low], logs[high], mpmath.mp.prec, step)[0]
    # The truth lies between a threshold that surely gives too much mass and one that surely gives too little.
    while step < ldexp(1, -accuracy // 2):
        step *= 8
        wide, tight = ends(threshold - step), ends(threshold + step)
        if len(wide) != len(tight):
            return None
        margin = error * (len(wide) + 1)
        if excess(wide) > margin and excess(tight) < -margin:
            return (
                _between(wide, tight, mesh.bits)
                if excess(wide) - excess(tight) < ldexp(wanted, -accuracy // 3)
                else None
            )
    return None


def _between(wide: list[mpf], tight: list[mpf], bits: int) -> list[Part]:
    ends = [
        Estimate((a + b) / 2, abs(a - b) + ldexp(abs(a), 10 - bits)) for a, b in zip(wide, tight, strict=True)
    ]
    return list(zip(ends[::2], ends[1::2], strict=True))
