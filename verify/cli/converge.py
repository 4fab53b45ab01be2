"""bayes-verify converge"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from verify.api.case import LONG_RUN_SECONDS, Case
from verify.cli import options
from verify.files.output import check_output, data_files, write_output
from verify.judge.results import Status
from verify.judge.runs.results import Convergence
from verify.language.errors import CaseError
from verify.report.convergence import convergence_csv, convergence_document, convergence_json
from verify.report.plots.formats import image_format

# A run that ends sooner than this needs no progress bar.
_PATIENCE_SECONDS = 2.0


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    LATEX = "latex"
    HTML = "html"
    JSON = "json"
    CSV = "csv"


def _option(name: str, metavar: str, help: str, *more: str) -> object:
    return typer.Option(name, *more, metavar=metavar, help=help)


def converge(
    path: options.CaseFile = None,
    prior: options.Prior = None,
    likelihood: options.Likelihood = None,
    integral: options.Integral = None,
    data: options.Data = None,
    assume: options.Assume = None,
    quantity: Annotated[
        str | None, _option("--quantity", "TEXT", 'Such as mode or "P(p > 0.5)". Default: mean.', "-q")
    ] = None,
    method: Annotated[
        list[str] | None, _option("--method", "NAMES", 'Such as midpoint,monte_carlo; or "all".', "-m")
    ] = None,
    n: Annotated[
        list[str] | None, _option("--n", "SIZES", "Intervals or draws, such as 10,50,1e6.", "-n")
    ] = None,
    on: Annotated[str | None, _option("--on", "A,B", "Work on this range only, such as 0,10.")] = None,
    map: Annotated[
        str | None, _option("--map", "NAME", "To (0, 1): textbook, or fitted to the density.")
    ] = None,
    marginal: Annotated[str | None, _option("--marginal", "exact", "Divide by the true marginal.")] = None,
    replicates: Annotated[
        int | None, _option("--replicates", "R", "Runs of a stochastic method at each n.")
    ] = None,
    seed: Annotated[int | None, _option("--seed", "SEED", "Default: 0.")] = None,
    rng: Annotated[str | None, _option("--rng", "NAME", "Replay the stream of matlab, r or numpy.")] = None,
    proposal: Annotated[str, _option("--proposal", "NAME", "For importance: t (fitted) or prior.")] = "t",
    threads: Annotated[int | None, _option("--threads", "COUNT", "The result is the same for any.")] = None,
    plot: Annotated[
        Path | None, _option("--plot", "FILE", "Draw error against n, as PNG, SVG or PDF.")
    ] = None,
    rectangles: Annotated[
        Path | None, _option("--rectangles", "FILE", "Draw the first rule at its first n.")
    ] = None,
    format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    timeout: Annotated[
        float | None, _option("--timeout", "SECONDS", "An hour if --n or --replicates is given.")
    ] = None,
) -> None:
    """Print each estimator's error against n, beside the theory."""
    seconds = options.DEFAULT_SECONDS if timeout is None else timeout
    case = options.case_from(
        path, prior=prior, likelihood=likelihood, integral=integral, data=data, assume=assume, timeout=seconds
    )
    inputs = [*([path] if path else []), *data_files(case.spec)]
    for output in filter(None, (plot, rectangles)):
        image_format(output)
        check_output(output, inputs)
    with _progress_bar() as on_update:
        result: Convergence = case.run(
            "verify.judge.convergence:converge",
            quantity,
            on_update=on_update,
            timeout=LONG_RUN_SECONDS if timeout is None and (n or replicates) else seconds,
            method=method,
            n=n,
            on=on,
            map=map,
            marginal=marginal,
            replicates=replicates,
            seed=seed,
            rng=rng,
            proposal=proposal,
            threads=threads,
        )
    _print(result, format, case.spec.title)
    if plot:
        from verify.report.convergence_plots import error_plot

        write_output(plot, error_plot(result, image_format(plot)), inputs)
    if rectangles:
        write_output(rectangles, _rule_image(case, result, on, image_format(rectangles)), inputs)
    if not result.complete:
        print("undecided: the time ran out before the last row; allow more with --timeout", file=sys.stderr)
        raise typer.Exit(Status.UNDECIDED)


def _print(result: Convergence, format: Format, title: str) -> None:
    if format in (Format.CSV, Format.JSON):
        sys.stdout.buffer.write(
            (convergence_csv if format is Format.CSV else convergence_json)(result).encode()
        )
        return
    document = convergence_document(result)
    document = replace(document, title=f"{title}: {result.quantity}") if title else document
    options.emit(document, "latex-fragment" if format is Format.LATEX else format)


def _rule_image(case: Case, result: Convergence, on: str | None, format: str) -> bytes:
    from verify.report.convergence_plots import rule_plot

    row = next((series.rows[0] for series in result.series if not series.stochastic), None)
    if row is None:
        raise CaseError("--rectangles needs a quadrature rule among the methods, such as midpoint")
    picture = case.run(
        "verify.judge.runs.picture:rule_picture", result.quantity, method=row.method, n=row.n, on=on
    )
    return rule_plot(picture, format)


@contextmanager
def _progress_bar() -> Iterator[Callable[[Convergence], None]]:
    """A bar on the terminal, which appears only once the run has proved long."""
    if not sys.stderr.isatty():
        yield lambda result: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    first_update = cache(time.monotonic)
    task = bar.add_task("Estimating", total=1)

    def update(result: Convergence) -> None:
        bar.update(task, completed=result.progress)
        if time.monotonic() > first_update() + _PATIENCE_SECONDS:
            bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
