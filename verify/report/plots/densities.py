"""Draws one variable's distributions: a density as a line, and probabilities as stems."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from verify.judge.curves.grid import Array, Layer, Marginal
from verify.judge.curves.survey import Trace, View
from verify.model.measure import Kind

# More whole numbers than this in view are drawn as a line.
_MOST_STEMS = 100
# A spike is cut off at this many times the height that nine tenths of the mass lie under.
_SPIKE = 3.0
# A pole is cut off at this many times the height that is passed on a twentieth of the width.
_POLE = 2.0
# A peak within this share of the width from the low end, as a wide log-normal has, is cut like a pole.
_SQUEEZED = 1e-4
# A view that is this many widths from zero has long tick labels, and room for few.
_FAR_OUT = 100
# Coordinates much further outside the axes than this many heights overflow the renderer.
_OFF_THE_TOP = 100
# A curve that stays below this has all but underflowed, and cannot be scaled up.
_FAINTEST = 1e-250


@dataclass(frozen=True)
class Drawn:
    """A trace with its legend entry and its line style. If scaled, it gets this `share` of the height."""

    trace: Trace
    label: str
    style: dict[str, Any] = field(default_factory=dict)
    share: float = 1.0


class DensityPlot:
    """The first trace sets the height of the plot, and traces without a scale are scaled to it."""

    def __init__(self, axes: Axes, view: View, name: str) -> None:
        self.axes = axes
        self.view = view
        self.name = name

    def draw(self, items: Sequence[Drawn], *, shapes_only: bool = False, leading: int = 1) -> None:
        """The `leading` traces are shown whole; the others may run off the top if they are much taller."""
        tops = [self._top(item.trace) for item in items]
        has_scale = items[0].trace.normalised and not shapes_only
        ceiling = (max(tops[:leading]) or 1.0) if has_scale else 1.0
        stems_lead = all(map(self._as_stems, items[0].trace.marginal.layers))
        reached = ceiling
        for item, top in zip(items, tops, strict=True):
            scaled = shapes_only or not item.trace.normalised
            scale = ceiling * item.share / top if scaled and top > _FAINTEST else 1.0
            label = item.label + " (scaled)" * (scaled and not shapes_only)
            for layer in sorted(item.trace.marginal.layers, key=self._as_stems):
                x, y = self._visible(layer)
                if layer.cells.kind is not Kind.POINT or stems_lead:
                    heights = np.minimum(y, _OFF_THE_TOP * ceiling / scale) * scale
                    self._plot(layer, x, heights, replace(item, label=label))
                elif not shapes_only:
                    _stems(self._probabilities, x, y, label, item.style)
                label = ""
            reached = max(reached, 0 if scaled else min(top, 2 * ceiling))
        self.axes.set_ylim(0, 1.08 * reached)
        self._label(items[0].trace, has_scale)

    def _plot(self, layer: Layer, x: Array, y: Array, item: Drawn) -> None:
        """A likelihood or an improper prior over whole numbers is a line, since it is no probability."""
        if self._as_stems(layer) and (item.trace.normalised or layer.cells.kind is Kind.POINT):
            _stems(self.axes, x, y, item.label, item.style)
        else:
            self.axes.plot(x, y, label=item.label, **item.style)

    def shade(self, marginal: Marginal, low: float, high: float, label: str, colour: str) -> None:
        lines = [layer for layer in marginal.layers if not self._as_stems(layer)]
        for layer in lines:
            x, y = self._visible(layer)
            inside = (low <= x) & (x <= high)
            self.axes.fill_between(x[inside], y[inside], color=colour, alpha=0.15, linewidth=0, label=label)
        if not lines:
            self.axes.axvspan(low, high, color=colour, alpha=0.1, linewidth=0, label=label)

    def _label(self, first: Trace, has_scale: bool) -> None:
        kinds = {layer.cells.kind for layer in first.marginal.layers}
        measured = "density" if Kind.CONTINUOUS in kinds else "probability"
        self.axes.set_ylabel(measured if has_scale else "relative height")
        set_range(self.axes, self.view, self.name, first.marginal)

    @cached_property
    def _probabilities(self) -> Axes:
        """A point mass beside a density is measured on a scale of its own."""
        axes: Axes = self.axes.twinx()
        axes.set(ylim=(0, 1.08), ylabel="probability of a point")
        axes.grid(visible=False)
        axes.spines["right"].set_visible(True)
        return axes

    def _as_stems(self, layer: Layer) -> bool:
        kind = layer.cells.kind
        return kind is Kind.POINT or (kind is Kind.INTEGERS and self.view.width <= _MOST_STEMS)

    def _shown(self, layer: Layer) -> Any:
        return (self.view.low <= layer.cells.nodes) & (layer.cells.nodes <= self.view.high)

    def _visible(self, layer: Layer) -> tuple[Array, Array]:
        """A density drops to zero where its support ends inside the view."""
        x, y = layer.cells.nodes[self._shown(layer)], layer.heights[self._shown(layer)]
        if layer.cells.kind is Kind.CONTINUOUS:
            first, last = layer.cells.edges[[0, -1]]
            before = [self.view.low, first] if self.view.low < first <= self.view.high else []
            after = [last, self.view.high] if self.view.low <= last < self.view.high else []
            x, y = np.concatenate([before, x, after]), np.pad(y, (len(before), len(after)))
        return x, y

    def _top(self, trace: Trace) -> float:
        layers = trace.marginal.layers
        lines = [layer for layer in layers if layer.cells.kind is not Kind.POINT] or layers
        return max(self._layer_top(layer, trace.has_pole) for layer in lines)

    def _layer_top(self, layer: Layer, has_pole: bool) -> float:
        heights, sizes = layer.heights[self._shown(layer)], layer.cells.sizes[self._shown(layer)]
        if layer.cells.kind is not Kind.CONTINUOUS or not heights.any():
            return float(heights.max(initial=0))
        return ceiling_of(heights, sizes, has_pole)


def _stems(axes: Axes, x: Array, y: Array, label: str, style: dict[str, Any]) -> None:
    look = {"color": style["color"], "zorder": style.get("zorder", 2)}
    axes.vlines(x, 0, y, linewidth=style.get("linewidth", 1), alpha=0.7, **look)
    axes.plot(x, y, "o", markersize=4, label=label, **look)


def ceiling_of(heights: Array, widths: Array, has_pole: bool) -> float:
    """The greatest height worth showing."""
    has_pole |= bool(
        heights[0] < heights.max() and widths[: heights.argmax()].sum() < _SQUEEZED * widths.sum()
    )
    weights, level, factor = (
        (widths * (heights > 0), 0.95, _POLE) if has_pole else (heights * widths, 0.9, _SPIKE)
    )
    usual = np.quantile(heights, level, weights=weights, method="inverted_cdf")
    return float(min(heights.max(), factor * usual))


def set_range(axes: Axes, view: View, name: str, marginal: Marginal) -> None:
    kinds = {layer.cells.kind for layer in marginal.layers}
    axes.set_xlim(*view.padded(0.01 if kinds == {Kind.CONTINUOUS} else 0.03))
    axes.set_xlabel(name)
    far_out = max(map(abs, view)) > _FAR_OUT * view.width
    axes.xaxis.set_major_locator(
        MaxNLocator(4 if far_out else 7, steps=[1, 2, 5, 10], integer=kinds == {Kind.INTEGERS})
    )
    axes.ticklabel_format(axis="x", useOffset=False)


def draw_cdfs(axes: Axes, view: View, name: str, items: Sequence[Drawn]) -> None:
    for item in items:
        corners = item.trace.marginal.corners
        edges = view.padded(0.03)
        x = np.union1d(corners[(edges.low < corners) & (corners < edges.high)], list(edges))
        axes.plot(x, item.trace.marginal.cdf(x), label=item.label, **item.style)
    axes.set(ylim=(-0.02, 1.02), ylabel="cumulative probability")
    set_range(axes, view, name, items[0].trace.marginal)


def legend_below(figure: Figure, axes: Iterable[Axes], columns: int = 3) -> None:
    """One entry for each label, under the plots, where it hides nothing."""
    entries: dict[str, Any] = {}
    for each in axes:
        handles, labels = each.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)
