"""Quantiles, modes and highest-density sets of one variable, with the others integrated out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from verify.reference.cubature.cell import Array, Unsettled
from verify.reference.cubature.strip import NEAR_END, Strip

_EPSILON = float(np.finfo(float).eps)
# The density is scanned at these quantiles from each side; the small ones show its slope at an end.
_SCAN = (1e-9, 1e-7, 1e-5, 1e-3, 0.005, 0.015, *np.arange(0.03, 0.5, 0.04))
# Densities this close are equal, as at the twin peaks of a symmetrical posterior.
_TIE = 1e-11
# A scanned value this far below the highest cannot hide the mode.
_CONTENDS = 0.7
_FIT = chebyshev.chebpts1(20)
_STEPS_DOWN = 4
_ZOOMS = 6
_ROUGHEST = 1e-4


@dataclass(frozen=True)
class Place:
    """A value of the variable with its error, which is 0 only at an end of a cell."""

    value: float
    error: float


@dataclass(frozen=True)
class _Scan:
    """The density along a stretch on which it is smooth, its ends included where they are finite."""

    strips: list[Strip]
    places: Array
    heights: Array

    def density(self, x: Array, reach: float = NEAR_END) -> Array:
        return _added([strip.density(x, reach) for strip in self.strips])


class Marginal:
    """The sum of `strips`. Use it with NumPy's floating-point warnings off."""

    def __init__(self, strips: list[Strip]) -> None:
        self._strips = strips
        self.mass, self._error = sum(s.mass for s in strips), sum(s.error for s in strips)
        self._ends = sorted({end for strip in strips for end in (strip.low, strip.high)})

    def quantile(self, level: float, side: int = -1) -> Place:
        """The value with the probability `level` below it, or for side 1, above it."""
        x = self._beyond(level, side)
        error = self._tail(x, side)[1] + level * self._error
        return Place(x, error / self._interpolated(x)[0] + 4 * _EPSILON * abs(x))

    def modes(self) -> list[Place]:
        top = max(height for _, height in self._maxima)
        found = {place for place, height in self._maxima if height >= top * (1 - _TIE)}
        return sorted(found, key=lambda place: place.value)

    def hpd(self, level: float) -> list[tuple[Place, Place]]:
        def excess(log_height: float) -> float:
            parts = self._above(np.exp(log_height))
            return sum(self._tail(b, -1)[0] - self._tail(a, -1)[0] for a, b in parts) - level * self.mass

        heights = np.concatenate([scan.heights for scan in self._scans])
        logs = np.log(heights[heights > 0])
        height = float(np.exp(_root(excess, logs.min() - 1, logs.max() + 1)))
        parts = self._above(height)
        missed = abs(excess(np.log(height))) + 2 * self._error
        width = sum(b - a for a, b in parts)
        error = missed / height + sum(self._wobble(x, width) for part in parts for x in part)
        return [(self._place(a, error), self._place(b, error)) for a, b in parts]

    def _place(self, x: float, error: float) -> Place:
        return Place(x, 0.0 if x in self._ends else error + 4 * _EPSILON * abs(x))

    def _tail(self, x: float, side: int) -> Array:
        return _added([strip.tail(x, side) for strip in self._strips])

    def _interpolated(self, x: float) -> Array:
        return _added([strip.interpolated(x) for strip in self._strips])

    @cached_property
    def _nodes(self) -> Array:
        return np.unique(np.concatenate([strip.nodes() for strip in self._strips]))

    def _beyond(self, level: float, side: int) -> float:
        def excess(x: float) -> float:
            return float(side * (level * self.mass - self._tail(x, side)[0]))

        low, high = 0, len(self._nodes) - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if excess(self._nodes[middle]) < 0 else (low, middle)
        return _root(excess, self._nodes[low], self._nodes[high])

    @cached_property
    def _scans(self) -> list[_Scan]:
        quantiles = np.unique([self._beyond(level, side) for level in _SCAN for side in (-1, 1)])
        landmarks = [*quantiles, *self._turns(quantiles[0], quantiles[-1])]
        scans = []
        for low, high in pairwise(self._ends):
            if strips := [strip for strip in self._strips if strip.low <= low and high <= strip.high]:
                tried = np.unique([low, high, (low + high) / 2, *landmarks])
                places = tried[(tried >= low) & (tried <= high) & np.isfinite(tried)]
                heights, errors = np.sum([strip.density(places) for strip in strips], axis=0)
                if not (errors <= _ROUGHEST * heights.max()).all():
                    raise Unsettled("the marginal density could not be found accurately everywhere")
                scans.append(_Scan(strips, places, heights))
        return scans

    def _turns(self, low: float, high: float) -> list[float]:
        """The nodes at peaks and valleys of the density, which may fall between two quantiles."""
        nodes = self._nodes[(self._nodes > low) & (self._nodes < high)]
        heights, errors = np.array([self._interpolated(x) for x in nodes]).T
        steps = np.diff(heights)
        clear = np.flatnonzero(np.abs(steps) > errors[1:] + errors[:-1])
        turning = np.diff(np.sign(steps[clear])) != 0
        return list(nodes[clear[1:][turning]])

    @cached_property
    def _maxima(self) -> list[tuple[Place, float]]:
        """The local maxima that may be global, with their heights; a pole's is infinite."""
        top = max(scan.heights.max() for scan in self._scans)
        found = [pole for scan in self._scans for pole in self._poles(scan)]
        for scan in self._scans:
            for run in _highest_runs(scan.heights, _CONTENDS * top):
                ends = [x for x in scan.places[run] if x in self._ends]
                if len(ends) > 1 or len(run) > len(_SCAN) / 2:
                    raise Unsettled("the density is level at its top, so no single mode can be found")
                if ends:
                    found.append((Place(ends[0], 0.0), scan.heights[run].max()))
                elif run[0] > 0 and run[-1] < len(scan.places) - 1:
                    found.append(_summit(scan, _down(scan, run[0], -1), _down(scan, run[-1], 1)))
                else:
                    raise Unsettled("the mode lies beyond the range that was scanned")
        return found

    def _poles(self, scan: _Scan) -> list[tuple[Place, float]]:
        """The ends towards which the density rises by steps that do not shrink."""
        poles = []
        for index, inner in ((0, 1), (-1, -2)):
            end = float(scan.places[index])
            if end not in self._ends or scan.heights[index] < scan.heights[inner]:
                continue
            far, near, nearest = (scan.density(np.array([end]), NEAR_END * k / 4)[:, 0] for k in (2, 3, 4))
            rise = nearest[0] - near[0]
            if rise > max(nearest[1] + near[1] + _TIE * near[0], 0.95 * (near[0] - far[0])):
                poles.append((Place(end, 0.0), np.inf))
        return poles

    def _above(self, height: float) -> list[tuple[float, float]]:
        """The intervals on which the density is at least `height`."""
        parts: list[tuple[float, float]] = []
        for scan in self._scans:
            known = dict(zip(scan.places.tolist(), scan.heights - height, strict=True))

            def excess(x: float, known: dict[float, float] = known) -> float:
                return known[x] if x in known else float(self._interpolated(x)[0] - height)

            for a, b in pairwise(known):
                if known[a] >= 0 or known[b] >= 0:
                    low, high = (x if known[x] >= 0 else _root(excess, a, b) for x in (a, b))
                    start = parts.pop()[0] if parts and parts[-1][1] == low else low
                    parts.append((start, high))
        return parts

    def _wobble(self, x: float, width: float) -> float:
        """How far the error of the density can move the place where it crosses a level."""
        if x in self._ends:
            return 0.0
        step = 1e-5 * min(width, *(abs(x - end) for end in self._ends))
        slope = (self._interpolated(x + step)[0] - self._interpolated(x - step)[0]) / (2 * step)
        return float(self._interpolated(x)[1] / abs(slope))


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    if not function(low) * function(high) <= 0:
        raise Unsettled("the level lies too far into a tail for double precision")
    return float(brentq(function, low, high, xtol=1e-300, rtol=4 * _EPSILON, maxiter=300, disp=False))


def _added(parts: Sequence[ArrayLike]) -> Array:
    return np.asarray(np.sum(np.asarray(parts), axis=0))


def _highest_runs(heights: Array, floor: float) -> list[NDArray[np.intp]]:
    """The runs of equal heights, as indices, that stand above both neighbours and above `floor`."""
    steps = np.flatnonzero(np.abs(np.diff(heights)) > _TIE * heights[1:])
    padded = np.concatenate([[-np.inf], heights, [-np.inf]])
    runs = np.split(np.arange(len(heights)), steps + 1)
    return [
        run
        for run in runs
        if heights[run[0]] > max(floor, padded[run[0]]) and heights[run[-1]] > padded[run[-1] + 2]
    ]


def _down(scan: _Scan, index: int, way: int) -> float:
    """A place a few steps downhill. The wider a fit, the less its slope feels the errors in it."""
    for _ in range(_STEPS_DOWN):
        if 0 <= index + way < len(scan.places) and scan.heights[index + way] < scan.heights[index]:
            index += way
    return float(scan.places[index])


def _summit(scan: _Scan, low: float, high: float) -> tuple[Place, float]:
    """The top of a polynomial through the density, on a range narrowed until the polynomial fits."""
    best = Place((low + high) / 2, high - low), 0.0
    for _ in range(_ZOOMS):
        places = (low + high) / 2 + (high - low) / 2 * _FIT
        heights, errors = scan.density(places)
        fit = Chebyshev.fit(places, heights, len(_FIT) - 1, domain=[low, high])
        inner = int(np.clip(heights.argmax(), 1, len(_FIT) - 2))
        slope = fit.deriv()
        x = _root(
            slope,
            places[inner - 1] if inner > 1 else low,
            places[inner + 1] if inner < len(_FIT) - 2 else high,
        )
        misfit = np.abs(fit.coef[-3:]).max()
        # Bernstein's inequality turns an error in the polynomial into one in its slope.
        tilt = (misfit * len(_FIT) ** 2 + errors.max()) / np.sqrt((x - low) * (high - x))
        place = Place(x, float(tilt / abs(slope.deriv()(x)) + 4 * _EPSILON * abs(x)))
        best = min(best, (place, float(fit(x))), key=lambda found: found[0].error)
        if misfit < errors.max():
            break
        low, high = x - (x - low) / 3, x + (high - x) / 3
    return best
