"""Sampling a formula between hints, at every scale, and finding where it turns.

Callers work at `PLACE_BITS`, so that adding a tiny step to a large place loses nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import mpmath
from mpmath import ldexp, mpf

from verify.model.numeric.bracket import middle
from verify.model.numeric.formula import Formula
from verify.model.numeric.nodes import Unevaluable

PLACE_BITS = 512
# Steps below 2^-FINEST of a place are not taken.
FINEST = 400
# Distances from a hint, in powers of two of the gap: close where two peaks could hide, and then sparse.
_RUNGS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 384, 1024)
# Heights whose logarithms differ by less than this are level, since rough values cannot part them.
_LEVEL = 2.0**-30
# A formula that has fallen by this many bits does not come back without a hint.
_ABYSS = 2**64
_PEAK_HALVINGS = 6000
# A valley that is still sharp after this many halvings is taken for a zero.
_VALLEY_HALVINGS = 60

Sample = tuple[mpf, mpf]


@dataclass(frozen=True)
class Hint:
    """A place where something happens, over about `width` if that is known."""

    place: mpf
    width: mpf | None = None


@dataclass(frozen=True)
class Turn:
    """A local maximum or minimum of |formula| between `low` and `high`. A sharp valley has width 0."""

    place: mpf
    width: mpf
    height: mpf
    low: mpf
    high: mpf


def rise(a: mpf, b: mpf) -> float:
    """log|b/a|, kept within the range of floats."""
    _, a_digits, a_exponent, a_bits = a._mpf_
    _, b_digits, b_exponent, b_bits = b._mpf_
    if not a_digits or not b_digits:
        return 1e300 * (bool(b_digits) - bool(a_digits))
    shift = max(-(10**299), min(10**299, b_exponent + b_bits - a_exponent - a_bits))
    return float(shift * math.log(2) + math.log((b_digits << a_bits) / (a_digits << b_bits)))


def _sample(formula: Formula, place: mpf) -> Sample | None:
    try:
        return place, formula(place)
    except Unevaluable:
        return None


def _ladder(formula: Formula, places: Iterator[mpf]) -> list[Sample]:
    found: list[Sample] = []
    for place in places:
        if (sample := _sample(formula, place)) is None:
            continue
        found.append(sample)
        if len(found) > 4 and sample[1] and rise(found[-2][1], sample[1]) < -_ABYSS:
            break
    return found


def _approach(hint: Hint, gap: mpf, side: int) -> Iterator[mpf]:
    """Places that close in on a hint from `gap` away."""
    least = hint.width / 2 if hint.width else ldexp(abs(hint.place), -FINEST)
    distances = [gap * 0.375, *(ldexp(gap, -k) for k in _RUNGS)]
    if hint.width:
        near = [ldexp(hint.width, k) for k in (3, 2, 1, 0, -1) if ldexp(hint.width, k + 2) < gap]
        distances = [d for d in distances if d > (near[0] if near else least)] + near
    for distance in distances:
        if distance < least:
            return
        yield hint.place + distance if side > 0 else hint.place - distance


def _half_line(formula: Formula, hint: Hint, side: int) -> list[Sample]:
    unit = hint.width or abs(hint.place) or mpf(1)
    outward = (hint.place + side * ldexp(unit, k) for k in (-1, 0, 1, *_RUNGS))
    inward = _ladder(formula, _approach(hint, unit, side))
    return inward[::-1] + _ladder(formula, outward)


def samples(formula: Formula, knots: Sequence[Hint]) -> list[Sample]:
    """Values in rising order of place. The first and last knots are the ends, which are only approached."""
    found: list[Sample] = []
    for index, (left, right) in enumerate(pairwise(knots)):
        if index and (at_knot := _sample(formula, left.place)):
            found.append(at_knot)
        if mpmath.isinf(left.place):
            found += _half_line(formula, right, -1)[::-1]
        elif mpmath.isinf(right.place):
            found += _half_line(formula, left, 1)
        else:
            gap = right.place - left.place
            found += _ladder(formula, _approach(left, gap, 1))[::-1]
            found += filter(None, [_sample(formula, left.place + ldexp(gap, -1))])
            found += _ladder(formula, _approach(right, gap, -1))
    return found


def knots(low: mpf, high: mpf, hints: Sequence[Hint]) -> list[Hint]:
    """The ends with the hints between them, less those that lie within the width of a narrower one."""
    kept: list[Hint] = []
    for hint in sorted((hint for hint in hints if low < hint.place < high), key=lambda hint: hint.place):
        if kept and _same_feature(kept[-1], hint):
            kept[-1] = min(kept[-1], hint, key=lambda either: either.width or mpmath.inf)
        elif not any(_coincide(hint.place, end) for end in (low, high)):
            kept.append(hint)
    if not kept and mpmath.isinf(low) and mpmath.isinf(high):
        kept = [Hint(mpf(0))]
    return [Hint(low), *kept, Hint(high)]


def _coincide(a: mpf, b: mpf) -> bool:
    return bool(abs(a - b) <= ldexp(abs(a), -FINEST))


def _same_feature(a: Hint, b: Hint) -> bool:
    if a.width and b.width:
        return bool(b.place - a.place < min(a.width, b.width) / 2)
    return _coincide(a.place, b.place)


def extremes(found: Sequence[Sample]) -> list[tuple[int, int, int, int]]:
    """(1 for a peak or -1 for a valley, the indices before, at and after it), with both ends included."""
    result = []
    direction, best, before = 0, 0, 0
    for index in range(1, len(found)):
        step = rise(found[best][1], found[index][1])
        if abs(step) <= _LEVEL:
            continue
        if step * direction <= 0:
            result.append((-1 if step > 0 else 1, before, best, index))
        direction, best, before = (1 if step > 0 else -1), index, index - 1
    return [*result, (direction or 1, before, best, len(found) - 1)] if found else []


def sharpen(formula: Formula, triple: Sequence[Sample], kind: int, span: mpf) -> Turn:
    """Halve a bracket of a peak (kind 1) or valley (kind -1) until it is no wider than the feature."""
    left, centre, right = triple
    was_level = False
    for _ in range(_PEAK_HALVINGS if kind > 0 else _VALLEY_HALVINGS):
        if not centre[1] or right[0] - left[0] < ldexp(abs(centre[0]), -FINEST):
            break
        points = [left, centre, right]
        for index, (a, b) in ((2, (centre, right)), (1, (left, centre))):
            points[index:index] = filter(None, [_sample(formula, middle(a[0], b[0]))])
        for index in range(1, len(points) - 1):
            if points[index] is centre or kind * rise(centre[1], points[index][1]) > 0:
                left, centre, right = points[index - 1 : index + 2]
        drops = [-kind * rise(centre[1], end[1]) for end in (left, right)]
        # Points on both sides of a zero may be level by chance, but not twice running.
        if max(drops) < 1 and (kind > 0 or was_level):
            return Turn(centre[0], _width((left, centre, right), drops, span), centre[1], left[0], right[0])
        was_level = max(drops) < 1
    return Turn(centre[0], mpf(0) if kind < 0 else right[0] - left[0], centre[1], left[0], right[0])


def _width(triple: Sequence[Sample], drops: Sequence[float], span: mpf) -> mpf:
    """The sd of the normal curve through three points, but no more than `span`."""
    with mpmath.workprec(24):
        before, after = triple[1][0] - triple[0][0], triple[2][0] - triple[1][0]
        curvature = before and after and 2 * (drops[0] / before + drops[1] / after) / (before + after)
        return min(+span, 1 / mpmath.sqrt(curvature)) if curvature > 0 else +span


def inner_turns(formula: Formula, found: Sequence[Sample], kind: int) -> list[Turn]:
    turns, result = extremes(found), []
    for previous, (turn_kind, before, at, after), following in zip(turns, turns[1:], turns[2:], strict=False):
        if turn_kind == kind:
            # A turn is no wider than the way to the next one, or to a sample of quite another height.
            ways = (range(before, previous[2], -1), previous[2]), (range(after, following[2]), following[2])
            first, last = (
                next((k for k in way if abs(rise(found[at][1], found[k][1])) > 1), end) for way, end in ways
            )
            span = (found[last][0] - found[first][0]) / 2
            result.append(sharpen(formula, (found[before], found[at], found[after]), kind, span))
    return result
