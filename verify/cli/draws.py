"""bayes-verify draws"""

from __future__ import annotations

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.cli import options
from verify.files.output import check_output, write_output
from verify.judge.draws.results import DEFAULT_FALSE_ALARM
from verify.language.errors import CaseError
from verify.report.draws import draws_document
from verify.report.plots.formats import image_format


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


def draws(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="The case file, and draws as CSV, Excel, netCDF or .npy files."),
    ],
    prior: options.Prior = None,
    likelihood: options.Likelihood = None,
    data: options.Data = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="PARAMETER=NAME", help="A parameter's column, if it has another name."
        ),
    ] = None,
    false_alarm: Annotated[
        float, typer.Option("--false-alarm", metavar="RATE", help="How often correct draws may be refuted.")
    ] = DEFAULT_FALSE_ALARM,
    plot: Annotated[
        Path | None,
        typer.Option("--plot", metavar="FILE", help="Draw the ecdf difference, as PNG, SVG or PDF."),
    ] = None,
    format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    timeout: options.Timeout = options.DEFAULT_SECONDS,
) -> None:
    """Test whether a sampler's draws come from the exact posterior.

    Exit status: 0 no difference found, 1 refuted, 2 bad input, 3 too few effective draws.
    """
    path = next((path for path in paths if path.suffix.lower() == ".toml"), None)
    files = [file for file in paths if file != path]
    if not files:
        raise CaseError("name at least one file of draws beside the case")
    if any("=" not in pair for pair in column or ()):
        raise CaseError("--column takes a parameter and its column, such as --column p=theta")
    case = options.case_from(path, prior=prior, likelihood=likelihood, data=data, timeout=timeout)
    if plot:
        image_format(plot)
        check_output(plot, [*case.inputs, *files])
    columns = {
        name.strip(): header.strip() for name, _, header in (pair.partition("=") for pair in column or ())
    }
    result = case.run("verify.judge.draws.check:check_files", files, columns=columns, false_alarm=false_alarm)
    if format is Format.JSON:
        record = asdict(result)
        for check in record["parameters"]:
            del check["ecdf_gap"]
        print(json.dumps({"verdict": result.verdict, **record}, indent=2))
    else:
        options.emit(draws_document(result), format)
    if plot:
        from verify.report.plots.draws import ecdf_plot

        write_output(plot, ecdf_plot(result, image_format(plot)), [*case.inputs, *files])
    raise typer.Exit(result.status)
