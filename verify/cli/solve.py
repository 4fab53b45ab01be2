"""bayes-verify solve"""

from __future__ import annotations

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.cli import options
from verify.files.output import check_output
from verify.judge.results import Status
from verify.report.plots.formats import image_format


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    LATEX = "latex"
    HTML = "html"
    JSON = "json"


def solve(
    path: options.CaseFile = None,
    prior: options.Prior = None,
    likelihood: options.Likelihood = None,
    integral: options.Integral = None,
    data: options.Data = None,
    assume: options.Assume = None,
    quantity: Annotated[
        list[str] | None,
        typer.Option(
            "--quantity", "-q", metavar="TEXT", help='Such as "P(p > 0.5)". Default: the usual summary.'
        ),
    ] = None,
    digits: Annotated[int, typer.Option("--digits", help="Significant digits, up to 1000.")] = 30,
    steps: Annotated[bool, typer.Option("--steps", help="Show the derivation of each closed form.")] = False,
    plot: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Draw the posterior, as PNG, SVG or PDF.")
    ] = None,
    format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    timeout: options.Timeout = options.DEFAULT_SECONDS,
) -> None:
    """Print the answer key: closed forms, digits and derivations."""
    case = options.case_from(
        path, prior=prior, likelihood=likelihood, integral=integral, data=data, assume=assume, timeout=timeout
    )
    if plot:
        image_format(plot)
        check_output(plot, case.inputs)
    solution = case.solve(quantity or (), digits=digits, steps=steps)
    if format is Format.JSON:
        print(
            json.dumps(
                {"title": case.spec.title, "answers": [asdict(row) for row in solution.answers]}, indent=2
            )
        )
    else:
        options.emit(solution.document(), format)
    if plot:
        case.plot(plot)
    if not all(row.settled for row in solution.answers):
        raise typer.Exit(Status.UNDECIDED)
