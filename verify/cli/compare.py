"""bayes-verify compare"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.api.case import Case
from verify.cli import options
from verify.files.output import check_output, data_files, write_output
from verify.judge.results import Status
from verify.model.spec import CaseSpec
from verify.report.comparison import comparison_csv, comparison_document, comparison_json
from verify.report.plots.formats import image_format


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    LATEX = "latex"
    JSON = "json"
    CSV = "csv"


_RECORDS = {Format.JSON: comparison_json, Format.CSV: comparison_csv}


def compare(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="CASE", help="Case files. Flags can stand in their place."),
    ] = None,
    prior: Annotated[
        list[str] | None,
        typer.Option(
            "--prior", metavar="TEXT", help="Adds the first case with this prior. Repeat it for more."
        ),
    ] = None,
    likelihood: options.Likelihood = None,
    data: options.Data = None,
    assume: options.Assume = None,
    conjugate: Annotated[
        bool, typer.Option("--conjugate", help="Add the conjugate prior with the same mean and variance.")
    ] = False,
    digits: Annotated[int, typer.Option("--digits", min=1, max=100, help="Significant digits.")] = 8,
    plot: Annotated[
        Path | None,
        typer.Option("--plot", metavar="FILE", help="Overlay the pdfs and cdfs, as PNG, SVG or PDF."),
    ] = None,
    format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    timeout: options.Timeout = options.DEFAULT_SECONDS,
) -> None:
    """Set posteriors side by side.

    The table has means, variances, modes, 95th percentiles and the largest gap between the cdfs.
    """
    own, further = ([], prior or []) if paths else _first_of_each(prior or [])
    files: Sequence[Path | None] = paths or [None]
    specs = [
        options.case_from(
            path, prior=own, likelihood=likelihood, data=data, assume=assume, timeout=timeout
        ).spec
        for path in files
    ]
    specs += [_with_prior(specs[0], statement) for statement in further]
    inputs = [*(paths or ()), *(file for spec in specs for file in data_files(spec))]
    if plot:
        image_format(plot)
        check_output(plot, inputs)

    case, others = Case.of(specs[0], timeout=timeout), tuple(specs[1:])
    seconds = timeout * len(specs) * (1 + conjugate)
    comparison = case.run(
        "verify.judge.comparison.table:compare", others, conjugate=conjugate, digits=digits, timeout=seconds
    )
    if format in _RECORDS:
        sys.stdout.buffer.write(_RECORDS[format](comparison).encode())
    else:
        options.emit(comparison_document(comparison), "latex-fragment" if format is Format.LATEX else format)
    if plot:
        function = "verify.report.plots.comparison:plot_file"
        write_output(
            plot, case.run(function, others, image_format(plot), conjugate=conjugate, timeout=seconds), inputs
        )
    if not comparison.complete:
        raise typer.Exit(Status.UNDECIDED)


def _subject(statement: str) -> str:
    return "".join(statement.partition("~")[0].split())


def _first_of_each(statements: Sequence[str]) -> tuple[list[str], list[str]]:
    """The first prior given for each parameter, and the rest."""
    first: list[str] = []
    rest: list[str] = []
    for statement in statements:
        (rest if _subject(statement) in map(_subject, first) else first).append(statement)
    return first, rest


def _with_prior(spec: CaseSpec, statement: str) -> CaseSpec:
    """The other parameters keep their priors."""
    priors = tuple(statement if _subject(old) == _subject(statement) else old for old in spec.prior)
    return replace(spec, title="", prior=priors if statement in priors else (statement,))
