"""Where a measure's mass lies, and so which range to draw and where to put the points."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import mpmath
import numpy as np
import sympy as sp

from verify.judge.curves.grid import Array, Block, Layer, Marginal, marginal, place_of, tabulate
from verify.judge.numbers import as_ball
from verify.language.errors import UnsupportedError
from verify.model.conversions import as_mpf
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence
from verify.model.landscape import Landscape, landscape
from verify.model.measure import Kind, Measure
from verify.model.tasks import Integral, MarginalDensity, Quantile, Task

if TYPE_CHECKING:
    from verify.judge.solver import Solver

# The share of the mass that a view may leave out on each side.
_LEFT_OUT = sp.Rational(1, 1000)
# A heavy tail is cut this many interquartile ranges past the quartile, or its peak would be a spike.
_FENCE = 4
_MARGIN = 0.08
# A curve with no finite mass is followed for this many widths from each peak that is tall enough to see.
_PEAK_WIDTHS = 12
_VISIBLE_DROP = 6
# Cells across a view, and the growth from one cell to the next beyond it, by the number of variables.
_CELLS = {1: 1200, 2: 260, 3: 84}
_GROWTH = {1: 1.04, 2: 1.25, 3: 1.6}
# How far the cells reach, outwards in views and inwards in parts of a view, by the number of variables.
_REACH = {1: 1e12, 2: 1e4, 3: 1e3}
# The second differences of a smooth peak add up to under half of its height.
_RIPPLES = 1.0
_SLOW_POINTS = 20
_EXACT_WHOLES = 2**53


@dataclass(frozen=True)
class View:
    low: float
    high: float

    @classmethod
    def around(cls, places: Iterable[float]) -> View:
        finite = [place for place in places if math.isfinite(place)]
        return cls(min(finite, default=0.0), max(finite, default=0.0))

    def __iter__(self) -> Iterator[float]:
        return iter((self.low, self.high))

    @property
    def width(self) -> float:
        return self.high - self.low

    def padded(self, share: float) -> View:
        margin = share * self.width or abs(self.low) / 2 or 1.0
        return View(self.low - margin, self.high + margin)

    def text_for(self, place: float | sp.Rational, digits: int = 4) -> str:
        """`place` with `digits` digits more than it takes to find this view."""
        if float(place).is_integer() and 0 < abs(place) < _EXACT_WHOLES:
            return str(int(float(place)))
        extra = int(math.log10(max(1, abs(float(place)) / self.width)))
        return str(mpmath.nstr(mpmath.mpf(sp.Float(place)), digits + extra)).removesuffix(".0")

    def within(self, other: View) -> View:
        overlap = View(max(self.low, other.low), min(self.high, other.high))
        return overlap if overlap.width > 0 else self


@dataclass(frozen=True)
class Trace:
    """A distribution to draw. Unless it is `normalised`, only its shape means anything."""

    marginal: Marginal
    normalised: bool
    has_pole: bool = False


def as_float(evidence: Evidence) -> float:
    """NaN where there is no finite value."""
    return float(as_mpf(as_ball(evidence))) if isinstance(evidence, Enclosure | Estimate) else math.nan


def _log_of(evidence: Evidence | None) -> float:
    return (
        float(abs(as_ball(evidence)).mid().log()) if isinstance(evidence, Enclosure | Estimate) else math.nan
    )


class Survey:
    """A measure without free names. Where it has no finite mass, its heights have no natural scale."""

    def __init__(self, solver: Solver, measure: Measure, *, normalised: bool = True) -> None:
        self.solver = solver
        self.measure = measure
        self._normalised = normalised
        self._dimension = len(measure.variables)
        self._quantiles: dict[tuple[sp.Symbol, sp.Rational], float] = {}

    @cached_property
    def total(self) -> Evidence | None:
        return self.solve(Integral(self.measure)) if self._normalised else None

    @property
    def proper(self) -> bool:
        return isinstance(self.total, Enclosure | Estimate)

    @property
    def improper(self) -> bool:
        return isinstance(self.total, Diverges)

    @cached_property
    def landscape(self) -> Landscape | None:
        return landscape(self.measure) if self._dimension == 1 else None

    @property
    def has_pole(self) -> bool:
        return bool(self.landscape and self.landscape.poles)

    @cached_property
    def centre(self) -> list[float] | None:
        """A point in the thick of the mass."""
        if self.landscape is None:
            return [self.quantile(variable, sp.S.Half) for variable in self.measure.variables]
        return [float(self.landscape.highest.location)] if self.landscape.highest else None

    def solve(self, task: Task) -> Evidence:
        return self.solver.evaluated(self.solver.solve_reference(task, self._digits), self._digits)

    def quantile(self, variable: sp.Symbol, level: sp.Rational) -> float:
        if (variable, level) not in self._quantiles:
            found = self.solve(Quantile(self.measure, variable, level))
            self._quantiles[variable, level] = as_float(found)
        return self._quantiles[variable, level]

    def support(self, variable: sp.Symbol) -> View:
        index = self.measure.variables.index(variable)
        spans = [piece.spans[index] for piece in self.measure.pieces]
        lows = (place_of(span.low) if span.low.is_number else -math.inf for span in spans)
        highs = (place_of(span.high) if span.high.is_number else math.inf for span in spans)
        return View(min(lows), max(highs))

    def view(self, variable: sp.Symbol) -> View:
        """The range that shows the distribution best."""
        places = self._mass_places(variable) if self.proper else []
        return (
            View.around(places or self._shape_places(variable)).padded(_MARGIN).within(self.support(variable))
        )

    def knots(self, variable: sp.Symbol, *views: View) -> Array:
        """Even across each view, and closer and closer towards each peak and each end."""
        own = self.view(variable)
        support = self.support(variable)
        cells, growth = _CELLS[self._dimension], _GROWTH[self._dimension]
        parts = [np.linspace(view.low, view.high, cells + 1) for view in (own, *views)]
        outwards = _ladder(own.width / cells / (growth - 1), own.width * _REACH[self._dimension], growth)
        parts += [own.low - (outwards - outwards[0]), own.high + (outwards - outwards[0])]
        for place, nearest in self._features(support, own.width / _REACH[self._dimension]):
            steps = _ladder(nearest, own.width / cells / (growth - 1), growth)
            parts += [np.array([place]), place - steps, place + steps]
        knots: Array = np.unique(np.clip(np.concatenate(parts), support.low, support.high))
        return knots[np.isfinite(knots)]

    def blocks(self, *views: View) -> list[Block]:
        """The density, normalised if it can be. Further `views` are for a measure of one variable."""
        knots = [self.knots(variable, *views) for variable in self.measure.variables]
        if self.landscape and self.proper:
            return tabulate(self.measure, knots, self.centre, _log_of(self.total))
        blocks = tabulate(self.measure, knots, self.centre)
        # Dividing by the grid's own sum cancels most of a coarse grid's error.
        total = sum(block.masses.sum() for block in blocks) if self.proper else 1.0
        return [replace(block, heights=block.heights / total) for block in blocks]

    def marginal(self, variable: sp.Symbol, *views: View) -> Marginal:
        if self.landscape is None:
            summed = marginal(self.joint_blocks, self.measure.variables.index(variable))
            return Marginal(tuple(self._without_ripples(layer, variable) for layer in summed.layers))
        return Marginal(tuple(map(self._with_poles, marginal(self.blocks(*views), 0).layers)))

    def trace(self, variable: sp.Symbol, *views: View) -> Trace:
        return Trace(self.marginal(variable, *views), self.proper, self.has_pole)

    @cached_property
    def joint_blocks(self) -> list[Block]:
        return self.blocks()

    @property
    def _digits(self) -> int:
        """A peak can be narrow beside its distance from zero, and one variable's digits are cheap."""
        return 15 if self._dimension == 1 else 6

    def _mass_places(self, variable: sp.Symbol) -> list[float]:
        """The ends of the bulk, and every peak that holds enough of the mass to be seen."""
        levels = (_LEFT_OUT, sp.Rational(1, 4), sp.Rational(3, 4), 1 - _LEFT_OUT)
        first, lower, upper, last = (self.quantile(variable, level) for level in levels)
        if not math.isfinite(upper - lower):
            return []
        reach = _FENCE * (upper - lower)
        peaks = self.landscape.peaks if self.landscape else ()
        if self.has_pole or not reach or any(peak.width == 0 for peak in peaks):
            # The quartiles may lie in the pole or at the point, and say nothing of the rest.
            reach = max(reach, min(last - first, View.around(self._bulk).width or math.inf))
        places = [max(lower - reach, first), min(upper + reach, last)]
        for place, width in ((float(peak.location), float(peak.width)) for peak in peaks):
            if width == 0 or first - width <= place <= last + width:
                places += [place, max(place - 4 * width, first), min(place + 4 * width, last)]
        return places

    def _shape_places(self, variable: sp.Symbol) -> list[float]:
        """With no mass to follow: the tall peaks, or else a stretch beside each end and each pole."""
        support, bulk = self.support(variable), View.around(self._bulk)
        if self.landscape and self.landscape.highest and not self.has_pole:
            least = self.landscape.highest.log_height - _VISIBLE_DROP
            tall = (peak for peak in self.landscape.peaks if peak.log_height > least)
            ends = [
                float(peak.location + side * _PEAK_WIDTHS * peak.width) for peak in tall for side in (-1, 1)
            ]
            return list(View.around(ends).within(bulk))
        if math.isfinite(support.width):
            return list(support)
        marked = View.around([*support, *self._poles])
        reach = _FENCE * (marked.width or abs(marked.low) or 1)
        return [marked.low - reach, marked.high + reach]

    @property
    def _poles(self) -> list[float]:
        return [place_of(pole.at) for pole in self.landscape.poles] if self.landscape else []

    @property
    def _bulk(self) -> list[float]:
        return [float(end) for end in self.landscape.bulk] if self.landscape else []

    def _features(self, support: View, finest: float) -> Iterator[tuple[float, float]]:
        """Each place that needs small cells, with the size of the smallest."""
        kinks = map(float, self.landscape.kinks) if self.landscape else ()
        for place in (*support, *self._poles):
            if math.isfinite(place):
                yield place, max(finest, 1e4 * math.ulp(place))
        yield from ((kink, math.inf) for kink in kinks)
        for peak in self.landscape.peaks if self.landscape else ():
            if peak.width:
                yield float(peak.location), float(peak.width) / 8

    def _without_ripples(self, layer: Layer, variable: sp.Symbol) -> Layer:
        """A ridge thinner than the cells makes ripples; then the solver's slower integrals are used."""
        view, nodes = self.view(variable), layer.cells.nodes
        shown = (view.low <= nodes) & (nodes <= view.high)
        heights = layer.heights[shown]
        if (
            layer.cells.kind is not Kind.CONTINUOUS
            or np.abs(np.diff(heights, 2)).sum() < _RIPPLES * heights.max()
        ):
            return layer
        from scipy.interpolate import Akima1DInterpolator

        places = np.linspace(view.low, view.high, _SLOW_POINTS + 2)[1:-1]
        logs = np.array([self._log_density(variable, place) for place in places])
        known = np.isfinite(logs)
        if known.sum() < _SLOW_POINTS / 2:
            raise UnsupportedError(f"the density of {variable} could not be resolved for drawing")
        smooth = Akima1DInterpolator(places[known], logs[known])(nodes[shown], extrapolate=True)
        heights = np.zeros(len(nodes))
        heights[shown] = np.exp(smooth)
        return replace(layer, heights=heights)

    def _log_density(self, variable: sp.Symbol, place: float) -> float:
        task = MarginalDensity(self.measure, variable, sp.Rational(f"{place:.12g}"))
        return _log_of(self.solve(task)) - _log_of(self.total)

    def _with_poles(self, layer: Layer) -> Layer:
        """Beside a pole like distance^a, a cell's mean height is 2^a/(a + 1) times that at its middle."""
        heights = layer.heights.copy()
        for pole in self.landscape.poles if self.landscape and layer.cells.kind is Kind.CONTINUOUS else ():
            order = float(pole.order)
            index = int(np.abs(layer.cells.edges - place_of(pole.at)).argmin()) - (pole.side < 0)
            if order > -1 and 0 <= index < len(heights):
                heights[index] *= 2**order / (order + 1)
        return replace(layer, heights=heights)


def _ladder(first: float, last: float, growth: float) -> Array:
    if not 0 < first < last < math.inf:
        return np.zeros(1)
    return np.geomspace(first, last, 2 + int((math.log(last) - math.log(first)) / math.log(growth)))
