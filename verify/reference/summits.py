"""Placing a peak or a valley to many digits."""

from __future__ import annotations

import mpmath
from mpmath import ldexp, mpf

from verify.model.evidence import Estimate
from verify.model.numeric.bracket import narrow
from verify.model.numeric.formula import Formula, compiled, constant
from verify.model.shape import scan
from verify.model.shape.scan import PLACE_BITS, Sample, Turn
from verify.model.shape.stretch import End, Stretch

# A difference that has not shown after this many doublings of the precision is zero.
_DOUBLINGS = 3
_SUBDIVISIONS = 4
# Samples are added where the logarithm is within this much of its greatest value.
_CLOSE_LOOK = 12


def _difference(formula: Formula, x: mpf, step: mpf, bits: int) -> mpf:
    """(f(x + step) - f(x - step))/f, with the right sign. Where it is zero, f turns within `step` of x."""
    for doubling in range(_DOUBLINGS + 1):
        work = bits << doubling
        before, after = (formula(mpmath.fadd(x, s, exact=True), work) for s in (-step, step))
        size = max(abs(before), abs(after))
        if abs(gap := mpmath.fsub(after, before, exact=True)) > ldexp(size, 8 - work):
            return gap / size
    return mpf(0)


def summit(stretch: Stretch, turn: Turn, accuracy: int) -> Estimate:
    """The place of a turn, to 2^-accuracy of its width and of its distance from zero, unless that is zero."""
    formula = compiled(stretch.expression, stretch.variable)
    step = ldexp(min(turn.width, abs(turn.place) or turn.width), -accuracy - 2)
    bits = 2 * (mpmath.mag(turn.width) - mpmath.mag(step)) + 24
    with mpmath.workprec(bits + PLACE_BITS):
        low, high = turn.low, turn.high
        for end in stretch.ends:
            if turn.place == end.place:
                at = constant(end.at, bits + PLACE_BITS)
                if end.side * _difference(formula, at + 2 * end.side * step, step, bits) <= 0:
                    return Estimate(at, ldexp(abs(at), -accuracy - 8))
                low, high = sorted((at + 2 * end.side * step, at + end.side * turn.width))
        low, high = narrow(lambda x: _difference(formula, x, step, bits), low, high, bits + PLACE_BITS, step)
        return Estimate(ldexp(low + high, -1), 2 * step)


def height_at(stretch: Stretch, place: mpf, bits: int) -> mpf:
    """The formula at a place, or its limit at an end."""
    formula = compiled(stretch.expression, stretch.variable)
    with mpmath.workprec(5 * bits + PLACE_BITS):
        for end in stretch.ends:
            if not end.is_infinite and abs(place - end.place) <= ldexp(abs(place), -scan.FINEST):
                return formula(_just_inside(stretch, end, 4 * bits), bits)
    return formula(place, bits)


def _just_inside(stretch: Stretch, end: End, bits: int) -> mpf:
    distance = abs(stretch.samples[0 if end.side > 0 else -1][0] - end.place)
    return constant(end.at, bits + PLACE_BITS) + end.side * min(distance, ldexp(abs(end.place) or 1, -bits))


def close_samples(stretch: Stretch) -> list[Sample]:
    """The survey's samples, with more where the formula is large, so that twin peaks come apart."""
    with mpmath.workprec(PLACE_BITS):
        found = dict(stretch.samples)
        low, high = stretch.samples[0][0], stretch.samples[-1][0]
        top = max(abs(height) for height in [*found.values(), *(peak.height for peak in stretch.peaks)])
        places = [
            peak.place + k * peak.width / _SUBDIVISIONS
            for peak in stretch.peaks
            if scan.rise(top, peak.height) > -_CLOSE_LOOK
            for k in (*range(-8, 9), -32, -24, -16, -12, 12, 16, 24, 32)
        ]
        for (a, first), (b, last) in zip(stretch.samples, stretch.samples[1:], strict=False):
            if (
                scan.rise(top, max(abs(first), abs(last))) > -_CLOSE_LOOK
                and abs(scan.rise(first, last)) > 0.01
            ):
                places += [a + k * (b - a) / _SUBDIVISIONS for k in range(1, _SUBDIVISIONS)]
        found |= {
            place: stretch.rough(place) for place in places if low < place < high and place not in found
        }
        return sorted(found.items())


def close_turns(stretch: Stretch, found: list[Sample], kind: int) -> list[Turn]:
    with mpmath.workprec(PLACE_BITS):
        inner = scan.inner_turns(stretch.rough, found, kind)
    ends = [end.place for end in stretch.ends]
    return inner + [peak for peak in stretch.peaks if kind > 0 and peak.place in ends]
