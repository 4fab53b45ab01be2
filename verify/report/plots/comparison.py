"""The densities and the cdfs of several posteriors, overlaid."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

import sympy as sp
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from verify.judge.comparison.table import Column, lineup
from verify.judge.curves.survey import View
from verify.judge.solver import Solver
from verify.model.reading.describe import describe
from verify.model.spec import CaseSpec
from verify.report.plots.canvas import COLOURS, image, literal
from verify.report.plots.densities import DensityPlot, Drawn, draw_cdfs, legend_below

# Curves that lie on one another still show, and so does each in a grey print.
_DASHES = ("-", "--", "-.", (0, (1, 1)))
_WIDTH, _ROW_HEIGHT, _LEGEND_LINE = 9.0, 3.4, 0.25


def plot_file(solver: Solver, others: tuple[CaseSpec, ...], format: str, *, conjugate: bool = False) -> bytes:
    cases = lineup(solver, others, conjugate)

    def draw(figure: Figure) -> None:
        rows = figure.subplots(len(cases.parameters), 2, squeeze=False)
        for (left, right), (name, variables) in zip(rows, cases.parameters.items(), strict=True):
            _overlay(left, right, name, cases.columns, variables)
        legend_below(figure, rows[:, 0], columns=1)

    return image(
        draw, format, (_WIDTH, _ROW_HEIGHT * len(cases.parameters) + _LEGEND_LINE * len(cases.columns))
    )


def _overlay(
    left: Axes, right: Axes, name: str, columns: Sequence[Column], variables: Sequence[sp.Symbol]
) -> None:
    surveys = [(column.curves.survey(v), v) for column, v in zip(columns, variables, strict=True)]
    proper = [(survey, v) for survey, v in surveys if survey.proper]
    view = View.around(end for survey, v in proper or surveys for end in survey.view(v))
    items = [
        Drawn(survey.trace(v, view), label, {"color": colour, "linestyle": dashes, "linewidth": 1.8})
        for (survey, v), label, colour, dashes in zip(
            surveys, _labels(columns), cycle(COLOURS), cycle(_DASHES)
        )
    ]
    normalised = [item for item in items if item.trace.normalised]
    ordered = sorted(items, key=lambda item: not item.trace.normalised)
    DensityPlot(left, view, name).draw(ordered, leading=len(normalised) or 1)
    if normalised:
        draw_cdfs(right, view, name, normalised)


def _labels(columns: Sequence[Column]) -> list[str]:
    """Titles where they tell the cases apart, and otherwise the priors."""
    titles = [column.title for column in columns]
    labels = []
    for column in columns:
        priors = (line.text for line in describe(column.solver.problem)[: len(column.solver.problem.priors)])
        words = column.title if column.title and titles.count(column.title) == 1 else ", ".join(priors)
        labels.append(literal(f"{column.label}: {words}", 110))
    return labels
