"""bayes-verify report"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from verify.api.reporting import Report
from verify.cli import options
from verify.report.document import Document, Item, Labelled


def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Its name ends in .html, .tex or .md.")
    ],
    path: options.CaseFile = None,
    prior: options.Prior = None,
    likelihood: options.Likelihood = None,
    integral: options.Integral = None,
    data: options.Data = None,
    assume: options.Assume = None,
    claim: options.Claim = None,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", help="The time allowed for each part.")
    ] = options.DEFAULT_SECONDS,
) -> None:
    """Write a report to hand in.

    It has the verdicts, derivations, plots and convergence tables.
    """
    case = options.case_from(
        path,
        prior=prior,
        likelihood=likelihood,
        integral=integral,
        data=data,
        assume=assume,
        claim=claim,
        timeout=timeout,
    )
    gathered = Report(case)
    written = [Item("wrote", str(file)) for file in gathered.write(output)]
    options.emit(
        Document([Labelled([*written, *(Item("left out", part) for part in gathered.omissions)])]), "text"
    )
    raise typer.Exit(gathered.status)
