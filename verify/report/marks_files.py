"""Marks for other programs: a sheet, JSON, and Gradescope's results."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path

from verify.judge.grading.results import MarkedAnswer, Marks, Outcome
from verify.language.errors import CaseError
from verify.report.document import printable
from verify.report.spreadsheet import csv_text

Cell = str | float | None

# The most that a cell of a workbook holds.
_MAX_CELL = 32_767


def _number(points: Decimal | None) -> float | None:
    return None if points is None else int(points) if points == int(points) else float(points)


def _rows(marks: Marks) -> Iterator[list[Cell]]:
    """The points of an answer that awaits the teacher are left empty."""
    columns = (f"{each.name}{part}" for each in marks.questions for part in ("", " answer", " feedback"))
    yield ["student", "score", "out of", "to review", *columns, "note"]
    out_of = _number(marks.out_of)
    for each in marks.students:
        answers = (cell for a in each.answers for cell in (_number(a.points), a.text, a.mark.feedback))
        yield [each.student, _number(each.score), out_of, _number(each.pending), *answers, each.note]


def marks_csv(marks: Marks) -> str:
    return csv_text(_rows(marks))


def _workbook(marks: Marks) -> bytes:
    import openpyxl  # Slow to import.
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("marks")
    sheet.freeze_panes = "B2"

    def cell(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, printable(value)[:_MAX_CELL])
        # Left to itself, openpyxl stores text that starts with "=" as a formula.
        text.data_type = "s"
        text.quotePrefix = value.lstrip().startswith(("=", "+", "-", "@"))
        return text

    for row in _rows(marks):
        sheet.append(list(map(cell, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()


def marks_json(marks: Marks) -> str:
    students = [
        {
            "student": each.student,
            "score": _number(each.score),
            "to_review": _number(each.pending),
            "row": each.row,
            "note": each.note,
            "answers": list(map(_answer_json, each.answers)),
        }
        for each in marks.students
    ]
    questions = [
        {
            "question": each.name,
            "quantity": each.quantity,
            "points": _number(each.worth),
            "key": each.key or None,
        }
        for each in marks.questions
    ]
    head = {
        "title": marks.title,
        "out_of": _number(marks.out_of),
        "questions": questions,
        "notes": marks.notes,
    }
    return (
        json.dumps({**head, "students": students, "mistakes": list(map(asdict, marks.mistakes))}, indent=2)
        + "\n"
    )


def _answer_json(answer: MarkedAnswer) -> dict[str, object]:
    return {
        "question": answer.question,
        "answer": answer.text,
        "points": _number(answer.points),
        **vars(answer.mark),
    }


def gradescope_json(marks: Marks) -> str:
    """Every output is plain text, since Gradescope would otherwise render a student's words as HTML."""
    student, *others = marks.students
    if others:
        raise CaseError(f"Gradescope takes one submission, not {len(others) + 1}; choose one with --student")
    tests = [
        {
            "name": answer.question,
            "number": str(number),
            "score": _number(answer.points) or 0,
            "max_score": _number(answer.worth),
            "status": "passed" if answer.mark.outcome is Outcome.RIGHT else "failed",
            "output": _output(answer),
            "output_format": "text",
            "visibility": "visible",
        }
        for number, answer in enumerate(student.answers, 1)
    ]
    waiting = ", ".join(answer.question for _, answer in marks.to_review)
    output = " ".join(filter(None, [student.note, waiting and f"To be marked by the teacher: {waiting}."]))
    results = {"score": _number(student.score), "output": output, "output_format": "text", "tests": tests}
    return json.dumps(results, indent=2) + "\n"


def _output(answer: MarkedAnswer) -> str:
    lines = [f"Read as: {answer.mark.reading}" if answer.mark.reading else answer.text, answer.mark.feedback]
    lines += ["This has no mark yet: the teacher must look at it."] * (answer.points is None)
    return "\n".join(filter(None, lines))


# The mark at the start of a CSV file tells Excel that it is UTF-8.
_WRITERS: dict[str, Callable[[Marks], str | bytes]] = {
    ".csv": lambda marks: "\ufeff" + marks_csv(marks),
    ".xlsx": _workbook,
    ".json": marks_json,
}


def marks_writer(path: Path) -> Callable[[Marks], str | bytes]:
    if path.suffix.lower() not in _WRITERS:
        raise CaseError("a marks sheet's name must end in .csv, .xlsx or .json", place=str(path))
    return _WRITERS[path.suffix.lower()]
