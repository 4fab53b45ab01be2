"""Where the mass lies along each of many lines, with the later coordinates roughly integrated out.

Doing this afresh on every line is what follows a funnel or a curved ridge.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.reference.cubature.cell import FREE_REACH, Array, Axis, Field
from verify.reference.cubature.peaks import Peak

# The bulk is where the log density is within this of its top: 2.4 standard deviations of a Gaussian.
_DROP = 3.0
# A line that lies far below the peak carries no mass, and needs only a rough bulk.
_SLACK = 1e-3
_FIRST_LOOK = np.array([-3.6, -1.8, 0.0, 1.8, 3.6])
_INTO_GAP = np.array([1 / 32, 1 / 6, 1 / 2])
_MAX_ROUNDS = 20
# A peak that is seen only this far below the top of a line adds nothing to that line.
_NEGLIGIBLE = 40.0
# Doubles cannot integrate across a bulk that is narrower than this share of its distance from zero.
NARROWEST = 1e-13


@dataclass(frozen=True)
class Bulk:
    """One entry a line. `log_mass` is good to about a unit where the search is `resolved`.

    Where there are several peaks, `outposts` has a column for each: where it meets the line, or NaN if it
    has no mass there. `spreads` holds the peaks' widths along the line.
    """

    top: Array
    centre: Array
    radius: Array
    log_mass: Array
    resolved: np.ndarray
    outposts: Array
    spreads: Array


@dataclass(frozen=True)
class Terrain:
    """A field and its peaks, heaviest first.

    A `lattice` is a last axis of integers. A `rugged` field has cliffs or spikes along its lines.
    """

    field: Field
    peaks: tuple[Peak, ...]
    lattice: Axis | None = None
    rugged: bool = False

    @property
    def peak(self) -> Peak:
        return self.peaks[0]

    @property
    def dimension(self) -> int:
        return len(self.peak.centre)

    def bulk(self, earlier: Array) -> Bulk:
        """The bulk of the next coordinate, on the lines whose earlier ones are the columns given."""
        means, spreads = (
            np.array(each).T for each in zip(*(p.given(earlier) for p in self.peaks), strict=True)
        )
        count = earlier.shape[1]
        looks = np.clip(means[:, :, None] + spreads[:, None] * _FIRST_LOOK, -FREE_REACH / 2, FREE_REACH / 2)
        glimpses = self._heights(earlier, looks.reshape(count, -1)).reshape(looks.shape)
        marks, levels = self._landmarks(
            np.hstack([looks.reshape(count, -1), np.tile([-FREE_REACH, FREE_REACH], (count, 1))]),
            np.hstack([glimpses.reshape(count, -1), np.full((count, 2), -np.inf)]),
        )
        for attempt in range(_MAX_ROUNDS):
            seen = np.isfinite(levels[:, 2])
            open_lines = np.flatnonzero(np.where(seen, ~_resolved(marks, levels), attempt == 0))
            if not len(open_lines):
                break
            places = _next_places(marks[open_lines], levels[open_lines])
            marks[open_lines], levels[open_lines] = self._landmarks(
                np.hstack([places, marks[open_lines]]),
                np.hstack([self._heights(earlier[:, open_lines], places), levels[open_lines]]),
            )
        before, first, top, last, after = marks.T
        found = _resolved(marks, levels) & np.isfinite(levels[:, 2])
        radius = (last - first + after - before) / 4
        radius = np.where(found, radius, np.minimum(radius, spreads[0] + np.abs(top)))
        resolved = found & (radius > NARROWEST * np.abs(top))
        matters = (glimpses.max(axis=2) > levels[:, [2]] - _NEGLIGIBLE) & (len(self.peaks) > 1)
        outposts = np.where(matters, means, np.nan)
        return Bulk(
            top, (first + last) / 2, radius, levels[:, 2] + np.log(radius), resolved, outposts, spreads
        )

    def ridge(self, earlier: Array) -> tuple[Array, Array, np.ndarray]:
        """The top points above `earlier`, the rough log mass above each, and which of them are resolved."""
        if len(earlier) == self.dimension:
            heights = self.field(earlier)
            return earlier, heights, np.isfinite(heights)
        first = self.bulk(earlier)
        points, _, resolved = self.ridge(np.vstack([earlier, first.top]))
        return points, first.log_mass, resolved & first.resolved

    def along(self, axis: int) -> Terrain:
        """The same terrain with `axis` swapped to the front."""
        return self.reordered(swap(self.dimension, axis))

    def reordered(self, order: list[int]) -> Terrain:
        back = np.argsort(order)
        return Terrain(lambda u: self.field(u[back]), tuple(peak.reordered(order) for peak in self.peaks))

    def _heights(self, earlier: Array, places: Array) -> Array:
        points = np.vstack([np.repeat(earlier, places.shape[1], axis=1), places.ravel()])
        heights = self.field(points) if len(points) == self.dimension else self.bulk(points).log_mass
        return heights.reshape(places.shape)

    def _landmarks(self, places: Array, heights: Array) -> tuple[Array, Array]:
        """Of the places tried: the last before the bulk, its first, top and last, and the next after it."""
        order = np.argsort(places, axis=1)
        places, heights = np.take_along_axis(places, order, 1), np.take_along_axis(heights, order, 1)
        best = heights.max(axis=1, keepdims=True)
        inside = heights >= best - _DROP - _SLACK * np.abs(best - self.peak.height)
        rows = np.arange(len(places))
        first = inside.argmax(axis=1)
        last = places.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
        before = (places < places[rows, first, None]).sum(axis=1) - 1
        after = (places <= places[rows, last, None]).sum(axis=1)
        chosen = np.stack([before, first, heights.argmax(axis=1), last, after], axis=1)
        chosen = np.clip(chosen, 0, places.shape[1] - 1)
        return np.take_along_axis(places, chosen, 1), np.take_along_axis(heights, chosen, 1)


def swap(dimension: int, axis: int) -> list[int]:
    return [{0: axis, axis: 0}.get(index, index) for index in range(dimension)]


def _resolved(marks: Array, levels: Array) -> np.ndarray:
    before, first, top, last, after = marks.T
    # Two places of equal height may stand on either side of a narrow peak.
    has_middle = (first < top) & (top < last) | (levels[:, 2] - levels[:, [0, 4]].max(axis=1) < 3 * _DROP)
    tight = (first - before) + (after - last) <= 1.5 * (last - first)
    resolved = tight & (has_middle | (after - before < 1.2 * (last - first)))
    return np.asarray(resolved | (after - before < NARROWEST * np.abs(top) / 8))


def _next_places(marks: Array, levels: Array) -> Array:
    """Places in both gaps, spaced so as to cross many orders of magnitude, and about a parabola's top."""
    before, first, _, last, after = np.arcsinh(marks).T[:, :, None]
    spread = np.sinh(np.hstack([first + (before - first) * _INTO_GAP, last + (after - last) * _INTO_GAP]))
    left, top, right = marks[:, ::2].T
    rise, fall = (np.diff(levels[:, ::2]) / np.diff(marks[:, ::2])).T
    curvature = 2 * (rise - fall) / (right - left)
    vertex = (left + top) / 2 + rise / curvature
    guesses = vertex[:, None] + _FIRST_LOOK / np.sqrt(curvature)[:, None]
    between = marks[:, [1]] + (marks[:, [3]] - marks[:, [1]]) * np.linspace(0.1, 0.9, len(_FIRST_LOOK))
    usable = (guesses > left[:, None]) & (guesses < right[:, None])
    places = np.hstack([spread, np.where(usable, guesses, between), between[:, [2]]])
    # A line on which nothing has been seen yet is searched across every order of magnitude.
    ladder = np.array([-1e30, -1e8, -1e4, -300, -30, -3, 3, 30, 300, 1e4, 1e8, 1e30])
    return np.where(np.isfinite(levels[:, [2]]), places, ladder)
