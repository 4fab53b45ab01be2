"""bayes-verify grade"""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.api import grading
from verify.api.case import Case
from verify.cli import options
from verify.files.assignment import load_assignment
from verify.files.output import check_output, write_output
from verify.language.errors import CaseError
from verify.report.marks import marks_document
from verify.report.marks_files import gradescope_json, marks_csv, marks_json, marks_writer


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"
    GRADESCOPE = "gradescope"


_PRINTERS = {Format.JSON: marks_json, Format.CSV: marks_csv, Format.GRADESCOPE: gradescope_json}


def grade(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="[CASE] SHEET", help="A case or an assignment file, then answers as CSV or Excel."
        ),
    ],
    prior: options.Prior = None,
    likelihood: options.Likelihood = None,
    integral: options.Integral = None,
    data: options.Data = None,
    assume: options.Assume = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Write the marks and feedback: .csv, .xlsx or .json."
        ),
    ] = None,
    student: Annotated[
        str | None, typer.Option("--student", metavar="NAME", help="Mark this student alone, with feedback.")
    ] = None,
    hints: Annotated[
        bool, typer.Option("--hints", help="Name a wrong answer's slip, but not the true value.")
    ] = False,
    format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    timeout: Annotated[
        float, typer.Option("--timeout", metavar="SECONDS", help="The time allowed for each answer.")
    ] = grading.SECONDS_PER_ANSWER,
) -> None:
    """Mark a class's answers, with feedback.

    With a case, the sheet has a "student" column and then columns headed by quantities. An assignment
    file maps any other sheet's columns to questions.

    Exit status: 0 the sheet was marked, whatever the marks; 2 bad input.
    """
    *questions, sheet = paths
    if len(questions) > 1 or sheet.suffix.lower() == ".toml" or not (questions or prior or integral):
        raise CaseError("name a case or an assignment file, and then one sheet: grade CASE answers.csv")
    if output:
        writer = gradescope_json if format is Format.GRADESCOPE else marks_writer(output)
        check_output(output, paths)
    source: Path | Case | None = questions[0] if questions else None
    if source is None or prior or likelihood or integral or data or assume:
        if questions and load_assignment(questions[0]):
            raise CaseError("flags cannot change an assignment's cases; set its data in the assignment file")
        source = options.case_from(
            questions[0] if questions else None,
            prior=prior,
            likelihood=likelihood,
            integral=integral,
            data=data,
            assume=assume,
        )
    marks = grading.grade(source, sheet, student=student, hints=hints, timeout=timeout)
    if output:
        write_output(output, writer(marks), marks.inputs)
    if format in _PRINTERS and not (output and format is Format.GRADESCOPE):
        sys.stdout.buffer.write(_PRINTERS[format](marks).encode())
    else:
        options.emit(marks_document(marks, with_scores=not output), "text" if format in _PRINTERS else format)
