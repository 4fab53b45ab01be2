"""The log-log plot of errors, and the picture of a rule's shapes over its integrand."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from verify.judge.runs.rates import log10
from verify.judge.runs.results import Convergence, RulePicture, Series
from verify.language.errors import CaseError
from verify.report.plots.canvas import COLOURS, GREY, image, literal

# Where two methods have the same errors, the corners of one marker still show behind the other.
_MARKERS = "s^oDv"
# A reference slope is drawn this many decades above its method's last point, to stay clear of it.
_SLOPE_OFFSET = 0.35
# Beside a pole, the view stops at this multiple of the height that most of the curve stays under.
_HEADROOM = 1.6


def error_plot(result: Convergence, format: str = "png") -> bytes:
    if not any(_points(series) for series in result.series):
        raise CaseError("there are no errors to plot: none is finite and above zero")
    return image(partial(_draw_errors, result), format, (7.6, 4.6))


def _points(series: Series) -> list[tuple[float, float, bool]]:
    """In decades, since an error may be beyond the range of floats; and whether each is at the floor."""
    errors = [(row, row.typical_error) for row in series.rows if row.error is not None]
    return [
        (math.log10(row.n), log10(e), row.at_floor) for row, e in errors if e is not None and 0 < e < math.inf
    ]


def _draw_errors(result: Convergence, figure: Figure) -> None:
    axes = figure.add_subplot()
    for index, series in enumerate(result.series):
        _draw_series(axes, series, COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)])
    axes.plot([], [], ":", color=GREY, label="slope by theory")
    if any(at_floor for series in result.series for _, _, at_floor in _points(series)):
        axes.plot([], [], "o", color=GREY, markerfacecolor="white", label="round-off only")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
        axis.set_major_formatter(FuncFormatter(lambda power, _: f"$10^{{{power:.10g}}}$"))
    stochastic = any(row.rmse is not None for row in result.rows)
    axes.set(xlabel="n", ylabel="absolute error" + " (dashed: RMSE)" * stochastic)
    axes.set_title(literal(f"Error in {result.quantity}"))
    figure.legend(loc="outside right upper")


def _draw_series(axes: Axes, series: Series, colour: str, marker: str) -> None:
    points = _points(series)
    if not points:
        return
    x, y, at_floor = map(np.array, zip(*points, strict=True))
    label = series.method + ("" if series.fitted_order is None else f" (order {series.fitted_order:.2f})")
    axes.plot(
        x, y, "--" if series.stochastic else "-", marker=marker, markersize=6, color=colour, label=label
    )
    axes.plot(x[at_floor], y[at_floor], marker, markersize=6, color=colour, markerfacecolor="white")
    x, y = x[~at_floor][-3:], y[~at_floor][-3:]
    if series.predicted_order is not None and len(x) > 1:
        axes.plot(
            x, y[-1] + _SLOPE_OFFSET - series.predicted_order * (x - x[-1]), ":", color=colour, linewidth=1.2
        )


def rule_plot(picture: RulePicture, format: str = "png") -> bytes:
    return image(partial(_draw_rule, picture), format)


def _draw_rule(picture: RulePicture, figure: Figure) -> None:
    axes = figure.add_subplot()
    for shape in picture.shapes:
        x, y = np.array(shape).T
        axes.fill_between(x, y, facecolor=(COLOURS[0], 0.2), edgecolor=COLOURS[0], linewidth=0.7)
    curve, nodes = np.array(picture.curve).T, np.array(picture.nodes).T
    axes.plot(*curve, color=COLOURS[1])
    axes.plot(*nodes, "o", color=COLOURS[0], markersize=3)
    heights = curve[1][np.isfinite(curve[1])]
    if len(heights) and heights.argmax() in (0, len(heights) - 1):
        typical = _HEADROOM * np.quantile(heights, 0.98)
        if 0 < typical < heights.max():
            axes.set_ylim(min(0, heights.min()), typical)
    axes.set(xlabel=literal(picture.across), ylabel=picture.up)
    axes.set_title(literal(picture.title))
