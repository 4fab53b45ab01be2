"""bayes-verify check"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from verify.api.case import Case
from verify.api.shown import CaseResult
from verify.cli import options
from verify.files.discovery import case_files
from verify.judge.results import ClaimResult, gravest
from verify.language.errors import CaseError, FaultError
from verify.report.document import Block, Document, Heading, Paragraph, Style, Styled, Verbatim
from verify.report.verdicts import tally

# Starting another worker costs about as much as checking this many ordinary cases.
_CASES_PER_WORKER = 4


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"
    MARKDOWN = "markdown"
    LATEX = "latex"


def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Case files, or folders of them.")
    ] = None,
    prior: options.Prior = None,
    likelihood: options.Likelihood = None,
    integral: options.Integral = None,
    data: options.Data = None,
    assume: options.Assume = None,
    claim: options.Claim = None,
    hints: Annotated[
        bool, typer.Option("--hints", help="Name a wrong answer's slip, but not the true value.")
    ] = False,
    format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    timeout: options.Timeout = options.DEFAULT_SECONDS,
) -> None:
    """Give each claim a verdict, with its reason.

    Exit status: 0 all hold, 1 one is refuted, 2 bad input or nothing to check, 3 one is undecided,
    4 a fault of the toolkit's own.
    """
    options.require_case(paths, prior, integral)
    files: list[Path | None] = [file for path in paths for file in case_files(path)] if paths else [None]
    read = partial(
        options.case_from,
        prior=prior,
        likelihood=likelihood,
        integral=integral,
        data=data,
        assume=assume,
        claim=claim,
        timeout=timeout,
    )
    results = []
    for result in _checked(files, partial(_check_file, read=read, hints=hints)):
        results.append(result)
        if format is Format.TEXT:
            options.emit(Document(_blocks(result, with_file=len(files) > 1)), format)
            print()
    claims = [each for result in results for each in result.claims]
    summary = tally(claims, sum(result.error is not None for result in results))
    if format is Format.JSON:
        print(json.dumps({"cases": [_as_json(result) for result in results]}, indent=2))
    elif format is Format.JUNIT:
        from verify.report.junit import junit_xml

        print(junit_xml((result.file or "case", _as_tests(result)) for result in results))
    else:
        earlier = [] if format is Format.TEXT else [b for r in results for b in _blocks(r, with_file=False)]
        options.emit(Document([*earlier, summary]), format)
    # A case without claims is no fault beside others that have some.
    raise typer.Exit(gravest(result.status for result in results if result.claims or result.error))


def _checked(
    files: list[Path | None], check_one: Callable[[Path | None], CaseResult]
) -> Iterator[CaseResult]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(files) // _CASES_PER_WORKER)
    if workers <= 1:
        yield from map(check_one, files)
        return
    # Its threads are daemons, so Ctrl-C does not wait for the cases in hand.
    from multiprocessing.pool import ThreadPool

    with ThreadPool(workers) as pool:
        yield from pool.imap(check_one, files)


def _check_file(path: Path | None, read: Callable[[Path | None], Case], hints: bool) -> CaseResult:
    title = ""
    try:
        case = read(path)
        title = case.spec.title
        return case.check(hints=hints)
    except (CaseError, FaultError) as error:
        return CaseResult(str(path or ""), title, error=str(error), fault=isinstance(error, FaultError))


def _blocks(result: CaseResult, *, with_file: bool) -> list[Block]:
    name = result.title or result.file
    place = [Styled(f"  ({result.file})", Style.FAINT)] if with_file and result.title else []
    blocks: list[Block] = [Heading([name, *place])] if name else []
    if result.error is not None:
        message, _, caret = result.error.partition("\n")
        return [
            *blocks,
            Paragraph([Styled("error", Style.ERROR), f": {message}"]),
            *([Verbatim(caret)] * bool(caret)),
        ]
    empty = Paragraph(
        'Nothing to check: add claims, or give --claim "mean = 0.5". `solve` prints the answers.'
    )
    return [*blocks, *result.document().blocks, *([] if result.claims else [empty])]


def _as_tests(result: CaseResult) -> tuple[ClaimResult, ...]:
    return result.claims if result.error is None else (ClaimResult("reading the case", error=result.error),)


def _as_json(result: CaseResult) -> dict[str, object]:
    head: dict[str, object] = {"file": result.file or None, "title": result.title}
    if result.error is not None:
        return head | {"error": result.error}
    if result.model:
        head["model"] = [{"label": label, "text": text} for label, text, _ in result.model.lines]
        head["notes"] = result.model.notes
    return head | {"claims": [_claim_as_json(claim) for claim in result.claims]}


def _claim_as_json(result: ClaimResult) -> dict[str, object]:
    if result.verdict is None:
        return {"claim": result.claim, "error": result.error}
    return {key: value for key, value in asdict(result).items() if key not in ("error", "fault")}
