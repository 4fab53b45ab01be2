"""All global maxima. Heights that agree to well past the digits asked are a tie."""

from __future__ import annotations

from collections.abc import Iterable

import mpmath
from mpmath import ldexp, mpf

from verify.model.evidence import Region, Unknown
from verify.model.measure import Kind, Measure
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape import scan
from verify.model.shape.stretch import Stretch, layers
from verify.reference.integrals import stretches_of
from verify.reference.masses import Masses
from verify.reference.regions import Part, exactly, region
from verify.reference.summits import close_samples, close_turns, height_at, summit
from verify.reference.sums import Bound

# The survey's height of a peak is within this much of the truth, in its logarithm.
_ROUGH_HEIGHT = 2.5
_FIRST_ACCURACY = 16
_MAX_TIES = 20_000
# Heights are compared to this many bits at least, whatever the digits asked.
_TIE_BITS = 140


def modes(measure: Measure, accuracy: int) -> Region | Unknown:
    bits = max(accuracy + 32, _TIE_BITS)
    masses = Masses(measure, bits + 16)
    if heaviest := _heaviest(masses, bits):
        return region((masses.estimate(place),) * 2 for place in heaviest)
    parts = stretches_of(layers(measure, Kind.CONTINUOUS), measure.variable)
    for part in parts:
        require_readable(part)
    if poles := [exactly(end.at, bits) for part in parts for end in part.ends if end.is_pole]:
        return region([(pole, pole) for pole in poles])
    candidates = _summits(parts, max(accuracy, bits // 2 + 8), bits)
    top = max((height for height, _ in candidates), default=0)
    tails = [
        part.samples[0 if end.side > 0 else -1][1] for part in parts for end in part.ends if end.is_infinite
    ]
    if not top or any(scan.rise(top, height) > -1e-6 for height in tails):
        return Unknown("the density has no highest point")
    return region(_highest(candidates, bits))


def _heaviest(masses: Masses, bits: int) -> list[Bound]:
    places: list[Bound] = []
    for place, mass in masses.descending():
        if places and masses[places[0]] - mass > ldexp(mass, -bits):
            break
        if len(places) > _MAX_TIES:
            raise Unevaluable("too many masses that tie")
        places.append(place)
    return places


def require_readable(part: Stretch) -> None:
    if any(
        not end.is_smooth and (end.growth is None or (end.growth.trend >= 0 and end.growth.oscillates))
        for end in part.ends
    ):
        raise Unevaluable("an end at which the density's limit is not known")
    if part.samples and part.terrain.crowded and not any(end.is_infinite for end in part.ends):
        raise Unevaluable("a density with too many peaks to compare")


def _highest(candidates: list[tuple[mpf, Part]], bits: int) -> list[Part]:
    top = max(height for height, _ in candidates)
    return [part for height, part in candidates if top - height <= ldexp(top, -bits)]


def _is_flat(part: Stretch, bits: int) -> bool:
    found = part.samples
    if len(scan.extremes(found)) > 1:
        return False
    first, *others = (height_at(part, found[len(found) * k // 8][0], 2 * bits) for k in (3, 4, 5))
    return all(abs(mpmath.fsub(other, first, exact=True)) <= ldexp(first, 8 - 2 * bits) for other in others)


def _summits(parts: Iterable[Stretch], accuracy: int, bits: int) -> list[tuple[mpf, Part]]:
    top = max((peak.height for part in parts for peak in part.peaks), default=mpf(0))
    candidates: list[tuple[mpf, Part]] = []
    contenders = []
    for part in parts:
        if _is_flat(part, bits):
            low, high = (exactly(end.at, bits) for end in part.ends)
            candidates.append(
                (height_at(part, part.samples[len(part.samples) // 2][0], bits + 16), (low, high))
            )
        elif any(scan.rise(top, peak.height) > -_ROUGH_HEIGHT for peak in part.peaks):
            turns = close_turns(part, close_samples(part), 1)
            contenders += [(part, turn) for turn in turns if scan.rise(top, turn.height) > -_ROUGH_HEIGHT]
    if len(contenders) > 2:
        heights = [
            height_at(part, summit(part, turn, _FIRST_ACCURACY).value, 64) for part, turn in contenders
        ]
        least = max(heights) * (1 - ldexp(1, 4 - _FIRST_ACCURACY))
        contenders = [pair for pair, height in zip(contenders, heights, strict=True) if height >= least]
    for part, turn in contenders:
        place = summit(part, turn, accuracy)
        candidates.append((height_at(part, place.value, bits + 16), (place, place)))
    return candidates
