"""The draws' cdf less the true one, inside the band that correct draws keep to."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np
from matplotlib.figure import Figure

from verify.judge.draws.results import DrawsResult
from verify.report.plots.canvas import COLOURS, GREY, image, literal
from verify.report.plots.densities import legend_below

# A cdf's errors at all levels behave like about this many independent ones, for Bonferroni's rule.
_INDEPENDENT_LEVELS = 40


def ecdf_plot(result: DrawsResult, format: str) -> bytes:
    checks = result.parameters
    reach = -NormalDist().inv_cdf(result.false_alarm / (2 * _INDEPENDENT_LEVELS * len(checks)))

    def draw(figure: Figure) -> None:
        figure.suptitle(literal(result.title))
        for axes, check in zip(figure.subplots(len(checks), squeeze=False)[:, 0], checks, strict=True):
            said = "; ".join(check.findings) or "no difference found"
            axes.set(
                title=literal(f"{check.parameter}: {said}"),
                xlabel="true cdf",
                ylabel="draws' cdf − true cdf",
                xlim=(0, 1),
            )
            if check.ecdf_gap:
                levels = np.linspace(0, 1, len(check.ecdf_gap))
                band = reach * np.sqrt(levels * (1 - levels) / check.effective_draws)
                axes.fill_between(levels, -band, band, color=GREY, alpha=0.2, label="range of correct draws")
                axes.plot(levels, check.ecdf_gap, color=COLOURS[0], label="these draws")
        if any(check.ecdf_gap for check in checks):
            legend_below(figure, figure.axes)

    return image(draw, format, (7.0, 1.0 + 3.0 * len(checks)))
