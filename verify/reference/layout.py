"""The first panels of a stretch: laddered out from every narrow feature, in logarithms at poles and tails."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from itertools import pairwise

import mpmath
import sympy as sp
from mpmath import mpf

from verify.model.data import RowSum
from verify.model.numeric.formula import constant
from verify.model.numeric.polynomials import coefficients
from verify.model.numeric.rows import summation
from verify.model.shape.scan import PLACE_BITS, Hint, rise
from verify.model.shape.stretch import End, Stretch
from verify.reference.amount import Integrate
from verify.reference.charts import Chart, LogChart
from verify.reference.far import is_borderline, logarithmic_leaves
from verify.reference.panels import Leaf, Panel, Rest

# A feature needs no break of its own in a panel that is at most this many widths long.
_BROAD = 8
_RUNG_RATIO = 4
# A rung is left out if the next break is nearer than this many times its distance.
_LEAST_ROOM = 1.25
# A zero of higher order than this is flat enough for a polynomial, whole number or not.
_FLAT_ORDER = 24
# An exponent is asked for this many bits more than the nodes have.
_ROW_SUM_BITS = 48


def first_leaves(stretch: Stretch, bits: int, integrate: Integrate) -> list[Leaf]:
    with mpmath.workprec(bits + PLACE_BITS):
        breaks = _breaks(stretch, bits)
        breaks = sorted([*breaks, *_fitted_ranges(stretch, bits) - set(breaks)])
        in_logs = [_needs_logs(end) for end in stretch.ends]
        if len(breaks) == 2 and all(in_logs):
            breaks.insert(1, _pivot(stretch))
        before, after = (
            _towards(end, breaks, stretch, bits, integrate) if needed else []
            for end, needed in zip(stretch.ends, in_logs, strict=True)
        )
        chart = Chart(stretch.expression, stretch.variable, bits)
        panels = [
            Panel(chart, a, b, _corners(stretch, a == breaks[0], b == breaks[-1]))
            for a, b in pairwise(breaks[in_logs[0] : len(breaks) - in_logs[1]])
        ]
    return [*before, *panels, *after]


def _fitted_ranges(stretch: Stretch, bits: int) -> set[mpf]:
    """Near a peak a sum over many rows is far smoother than its exponential, so few values determine it."""
    sums = [e for e in stretch.expression.atoms(RowSum) if e.free_symbols]
    top = max((abs(peak.height) for peak in stretch.peaks), default=0) if sums else 0
    edges = set()
    for peak in stretch.peaks if top else []:
        if (fall := -rise(top, peak.height)) < _negligible(bits):
            low, high = (
                stretch.reach(peak.place, peak.width, side, _negligible(bits) - fall) for side in (-1, 1)
            )
            edges |= {low, high}
            for whole in sums:
                summation(whole, stretch.variable).prepare(low._mpf_, high._mpf_, bits + _ROW_SUM_BITS)
    return edges - {end.place for end in stretch.ends}


def _corners(stretch: Stretch, *touches: bool) -> list[End]:
    return [end for end, touched in zip(stretch.ends, touches, strict=True) if touched and not end.is_smooth]


def _needs_logs(end: End) -> bool:
    if end.is_smooth or end.is_infinite:
        return end.is_infinite
    if end.growth is None:
        return True
    power, m = end.growth.power, end.growth.monomial
    is_whole = power.is_Integer and power <= 0 and not m.large and not any(m.powers[1:])
    return not is_whole and not (power.is_finite and constant(power) < -_FLAT_ORDER)


def _pivot(stretch: Stretch) -> mpf:
    low, high = stretch.ends
    if not low.is_infinite and not high.is_infinite:
        return (low.place + high.place) / 2
    finite = high if low.is_infinite else low
    return mpf(0) if finite.is_infinite else finite.place + finite.side * (abs(finite.place) or 1)


def _towards(end: End, breaks: list[mpf], stretch: Stretch, bits: int, integrate: Integrate) -> list[Leaf]:
    """The leaves for an outermost cell that a polynomial in the variable cannot take."""
    start = breaks[1 if end.side > 0 else -2]
    behind = [peak for peak in stretch.peaks[:: end.side] if end.side * (peak.place - start) >= 0]
    length = max(abs(start - behind[0].place), behind[0].width) if behind else abs(start) or mpf(1)
    chart = LogChart(end, start + end.side * length, start, bits)
    return logarithmic_leaves(chart, integrate) if is_borderline(end) else [Rest(chart, mpf(0))]


def _features(stretch: Stretch) -> list[Hint]:
    """A hint without a width matters only if a sum can hide a feature from the scan of the whole."""
    hints = stretch.knots[1:-1]
    if not all(hint.width for hint in hints):
        sums = stretch.expression.atoms(sp.Add)
        if all(coefficients(e, stretch.variable, 2) for e in sums):
            hints = [hint for hint in hints if hint.width]
    peaks = [Hint(turn.place, turn.width) for turn in stretch.peaks]
    return sorted(peaks + hints, key=lambda hint: hint.width or mpmath.inf)


def _breaks(stretch: Stretch, bits: int) -> list[mpf]:
    low, high = stretch.ends
    breaks = [constant(low.at, bits + PLACE_BITS), constant(high.at, bits + PLACE_BITS)]
    for feature in _features(stretch):
        place = {low.place: breaks[0], high.place: breaks[-1]}.get(feature.place, feature.place)
        index = max(1, bisect_left(breaks, place))
        width = feature.width or 0
        if place not in breaks[index - 1 : index + 1]:
            gaps = place - breaks[index - 1], breaks[index] - place
            if sum(gaps) <= _BROAD * width:
                continue
            if min(gaps) > width / 4 or mpmath.isinf(max(gaps)):
                breaks.insert(index, place)
        if width:
            for side in (-1, 1):
                _ladder(stretch, breaks, place, side * width, bits)
    return breaks


def _ladder(stretch: Stretch, breaks: list[mpf], place: mpf, width: mpf, bits: int) -> None:
    """Breaks on the side that the sign of `width` gives, up to the next one or until nothing is left."""
    negligible = _negligible(bits)
    # A normal peak has fallen by that much at the first rung.
    step = first_step = width * math.ceil(math.sqrt(2 * negligible))
    index = bisect_left(breaks, place + width / 2) - (width < 0)
    if index not in range(len(breaks)) or (breaks[index] - place) / step <= _LEAST_ROOM:
        return
    neighbour, top = breaks[index], stretch.rough(place + width / 4)
    while (neighbour - place) / step > _LEAST_ROOM:
        fall = -rise(top, stretch.rough(place + step))
        # On the long side of a skewed peak, a slightly longer panel spares a whole new one.
        if negligible / 2 < fall < negligible and step / first_step < 2:
            step *= 1.125
            continue
        insort(breaks, place + step)
        if fall > negligible or mpmath.isinf(neighbour):
            return
        step *= _RUNG_RATIO


def _negligible(bits: int) -> float:
    """The fall in the logarithm beyond which panels are split only on demand."""
    return bits * math.log(2) + 4
