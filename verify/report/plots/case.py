"""The plots of one case. A new kind of plot is a row of `KINDS`."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from verify.judge.curves.case import INTERVAL, Curves, Marks, Pair, Panel, observations
from verify.judge.curves.grid import Array
from verify.judge.curves.survey import View
from verify.language.errors import CaseError, suggestion
from verify.model.measure import Kind
from verify.report.plots.canvas import COLOURS, GREY, image, literal
from verify.report.plots.densities import DensityPlot, Drawn, ceiling_of, draw_cdfs, legend_below

if TYPE_CHECKING:
    from verify.judge.solver import Solver
    from verify.model.model import Model

_BLUE, _RED, _GREEN, _PINK = COLOURS[:4]
_POSTERIOR: dict[str, Any] = {"color": _BLUE, "linewidth": 2, "zorder": 3}
_PRIOR = {"color": _RED, "linestyle": "--"}
_LIKELIHOOD = {"color": _GREEN, "linestyle": ":", "linewidth": 2, "zorder": 4}

# An improper prior has no height of its own, and is drawn low so as not to hide the rest.
_LOW = 0.4
_CONTOUR_MASSES = (0.95, 0.8, 0.5)
_MOST_BARS = 60
# The log-likelihood is shown to this depth; any more would flatten the part that matters.
_LOG_DEPTH = 30
_WIDTH, _ROW_HEIGHT, _MARGINS = 7.5, 2.7, 1.5


def _drawn(curves: Curves, panel: Panel) -> list[Drawn]:
    name = "posterior" if curves.model.problem.likelihood else "prior"
    items = [Drawn(panel.posterior, "improper " * curves.improper + name, _POSTERIOR)]
    if panel.prior:
        label, share = ("prior", 1.0) if panel.prior.normalised else ("improper prior", _LOW)
        items.append(Drawn(panel.prior, label, _PRIOR, share))
    if panel.likelihood:
        items.append(Drawn(panel.likelihood, "likelihood", _LIKELIHOOD))
    return items


def _posterior(figure: Figure, curves: Curves) -> None:
    parameters = curves.model.parameters
    _set_rows(figure, len(parameters))
    rows = figure.add_gridspec(len(parameters), 5)
    close_ups = []
    for row, variable in enumerate(parameters):
        panel = curves.panel(variable)
        items = _drawn(curves, panel)
        if panel.wide:
            overview = figure.add_subplot(rows[row, :2])
            DensityPlot(overview, panel.wide, panel.name).draw(items, shapes_only=True)
            overview.locator_params(axis="x", nbins=3)
        plot = DensityPlot(figure.add_subplot(rows[row, 2 if panel.wide else 0 :]), panel.view, panel.name)
        plot.draw(items)
        close_ups.append(plot.axes)
        _mark(plot, panel, curves.marks(variable), with_values=len(parameters) == 1)
    legend_below(figure, close_ups)


def _mark(plot: DensityPlot, panel: Panel, marks: Marks, *, with_values: bool) -> None:
    def label(name: str, *values: float) -> str:
        shown = ", ".join(panel.view.text_for(value) for value in values[:3]) + ", ..." * (len(values) > 3)
        return f"{name}: {shown}" if with_values else name

    if math.isfinite(sum(marks.interval)):
        name = label(f"{INTERVAL * 100}% interval", *marks.interval)
        plot.shade(panel.posterior.marginal, *marks.interval, name, _BLUE)
    for mode in marks.modes:
        plot.axes.axvline(mode, color="black", linewidth=0.9, label=label("mode", *marks.modes))
    if math.isfinite(marks.mean):
        plot.axes.axvline(
            marks.mean, color=_PINK, linewidth=1.3, linestyle="-.", label=label("mean", marks.mean)
        )


def _cdf(figure: Figure, curves: Curves) -> None:
    if curves.improper:
        raise CaseError("the distribution is improper, so it has no cdf")
    parameters = curves.model.parameters
    _set_rows(figure, len(parameters))
    for axes, variable in zip(figure.subplots(len(parameters), squeeze=False).flat, parameters, strict=True):
        panel = curves.panel(variable)
        draw_cdfs(axes, panel.view, panel.name, [d for d in _drawn(curves, panel) if d.trace.normalised])
    legend_below(figure, figure.axes)


def _log_likelihood(figure: Figure, curves: Curves) -> None:
    line = curves.log_likelihood()
    axes = figure.subplots()
    axes.plot(line.x, line.y, color=_GREEN, linewidth=2)
    top = line.y.max()
    if np.isfinite(top) and line.y.min() < top - _LOG_DEPTH:
        lowest = max(top - _LOG_DEPTH, line.y[np.isfinite(line.y)].min()) - 1
        axes.set_ylim(lowest, top + (top - lowest) / 20)
    axes.set(xlabel=line.name, ylabel="log-likelihood")


def _data(figure: Figure, curves: Curves) -> None:
    lists = observations(curves.solver)
    _set_rows(figure, len(lists))
    for axes, (name, values) in zip(
        figure.subplots(len(lists), squeeze=False).flat, lists.items(), strict=True
    ):
        axes.hist(values, _bins(values), color=_BLUE, alpha=0.7, edgecolor="white")
        axes.axvline(values.mean(), color=_RED, linestyle="--", label=f"mean of {name}: {values.mean():.6g}")
        axes.locator_params(axis="y", integer=True)
        axes.set(xlabel=name, ylabel="count")
    legend_below(figure, figure.axes)


def _bins(values: Array) -> list[float] | int:
    """One bar for each whole number, if there are few of them."""
    if np.ptp(values) < _MOST_BARS and (values == np.round(values)).all():
        return list(np.arange(values.min() - 0.5, values.max() + 1))
    return min(_MOST_BARS, math.ceil(2 * len(values) ** (1 / 3)))


def _integrand(figure: Figure, curves: Curves) -> None:
    line = curves.integrand()
    x, y = line.x[np.isfinite(line.y)], line.y[np.isfinite(line.y)]
    axes = figure.subplots()
    if len(x) > 1 and y.any():
        reach = ceiling_of(np.abs(y), np.gradient(x), line.has_pole)
        y = np.clip(y, -1e3 * reach, 1e3 * reach)
        axes.set_ylim(*View(max(min(y.min(), 0), -reach), min(max(y.max(), 0), reach)).padded(0.06))
    axes.plot(x, y, **_POSTERIOR)
    axes.fill_between(x, y, color=_BLUE, alpha=0.15, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set(xlabel=line.name, ylabel="integrand")


def _contours(figure: Figure, curves: Curves) -> None:
    pairs = curves.pairs()
    figure.set_size_inches(_WIDTH, 5.2 if len(pairs) == 1 else 3.4)
    for axes, pair in zip(figure.subplots(1, len(pairs), squeeze=False).flat, pairs, strict=True):
        _contour(axes, pair)
    legend_below(figure, figure.axes)


def _contour(axes: Axes, pair: Pair) -> None:
    """The smallest regions that hold each of `_CONTOUR_MASSES`."""
    heights, (across, up) = pair.block.heights, pair.block.axes
    outside = [1 - mass for mass in _CONTOUR_MASSES]
    levels = np.quantile(heights, outside, weights=pair.block.masses, method="inverted_cdf")
    for mass, level, shade in zip(_CONTOUR_MASSES, levels, ("#cfe4f3", "#7db6dc", _BLUE), strict=True):
        if across.kind is up.kind is Kind.CONTINUOUS:
            axes.contourf(across.nodes, up.nodes, heights.T, [level * (1 - 1e-9), np.inf], colors=[shade])
        else:
            x, y = np.meshgrid(across.nodes, up.nodes, indexing="ij")
            axes.plot(
                x[heights >= level], y[heights >= level], "s", markersize=3, color=shade, rasterized=True
            )
        axes.fill([], [], color=shade, label=f"{mass:.0%} of the mass")
    axes.set(xlabel=pair.names[0], ylabel=pair.names[1], xlim=tuple(pair.views[0]), ylim=tuple(pair.views[1]))


def _set_rows(figure: Figure, rows: int) -> None:
    figure.set_size_inches(_WIDTH, _MARGINS + _ROW_HEIGHT * rows if rows == 1 else _ROW_HEIGHT * rows)


@dataclass(frozen=True)
class PlotKind:
    draw: Callable[[Figure, Curves], None]
    caption: str
    suits: Callable[[Model], bool]


def _has_prior(model: Model) -> bool:
    return model.problem.integral is None


KINDS = {
    "integrand": PlotKind(_integrand, "The integrand.", lambda model: not _has_prior(model)),
    "posterior": PlotKind(
        _posterior, "The distribution, with its mode, mean and equal-tailed interval.", _has_prior
    ),
    "contours": PlotKind(
        _contours, "The joint distribution of each two parameters.", lambda model: len(model.parameters) > 1
    ),
    "cdf": PlotKind(_cdf, "The cumulative distribution.", _has_prior),
    "log-likelihood": PlotKind(
        _log_likelihood,
        "The log-likelihood.",
        lambda model: bool(model.problem.likelihood) and len(model.parameters) == 1,
    ),
    "data": PlotKind(
        _data,
        "The observed data.",
        lambda model: any(seen.variables[0] in model.data.lists for seen in model.observations),
    ),
}


def captions(solver: Solver) -> dict[str, str]:
    """The kinds of plot that suit a case."""
    return {name: kind.caption for name, kind in KINDS.items() if kind.suits(solver.model)}


def plot_file(solver: Solver, kind: str = "posterior", format: str = "png", *, titled: bool = True) -> bytes:
    """A plain integral shows its integrand in place of a posterior."""
    suitable = list(captions(solver))
    kind = suitable[0] if kind == "posterior" else kind
    if kind not in suitable:
        hint = suggestion(kind, suitable) or f"; choose from {', '.join(suitable)}"
        raise CaseError(f'this case has no plot "{kind}"{hint}')

    def draw(figure: Figure) -> None:
        KINDS[kind].draw(figure, _curves(solver))
        if titled and solver.problem.title:
            figure.suptitle(literal(solver.problem.title))

    return image(draw, format)


_curves = lru_cache(maxsize=4)(Curves)
