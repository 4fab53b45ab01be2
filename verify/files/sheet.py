"""An answer sheet: who answered, in which attempt, and what a spreadsheet may have done to a cell."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from verify.files.case import data_option
from verify.files.delimited import Row
from verify.files.table import Table, heading_key, read_table
from verify.language.errors import CaseError
from verify.model.spec import ColumnFile, DataValue

# The columns that identify a student, most telling first: ours, then Moodle's, Google's and Canvas's.
_IDENTITIES = [
    tuple(names.split("+"))
    for names in (
        *("student", "student id", "student number", "email address", "email", "username", "id", "id number"),
        *("name", "student name", "first name+last name", "first name+surname"),
    )
]
# Moodle's words for an attempt that was not handed in.
_UNFINISHED = {"in progress", "never submitted", "overdue"}
_BLANKS = {"", "-", "–", "—"}
_CANVAS_NUMBER = re.compile(r"^\d+: +")
# Google Forms follows each question with these.
_COMPANION = re.compile(r"\[[^][]*\]$")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_TIME = r"(?:[ T]0?0:00(?::00)?)?"
_DATES = [
    re.compile(pattern + _TIME, re.IGNORECASE)
    for pattern in (
        r"(?P<year>(?:19|20)\d\d)[-/](?P<a>\d\d)[-/](?P<b>\d\d)",
        r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<year>(?:19|20)\d\d)",
        rf"(?P<a>\d\d?)\.?[- ](?P<b>{_MONTH})(?:[- ](?P<year>\d\d|\d{{4}}))?",
        rf"(?P<a>{_MONTH})[- ](?P<b>\d\d?)(?:,? (?P<year>\d{{4}}))?",
    )
]


@dataclass(frozen=True)
class Submission:
    student: str
    line: int
    cells: Row
    finished: bool = True


@dataclass(frozen=True)
class Sheet:
    """`students` has each student's submissions, earliest first, under their name in lower case."""

    table: Table
    identity: tuple[int, ...]
    students: dict[str, list[Submission]]


def read_sheet(path: Path, student: Sequence[str] = (), columns: Collection[str] = ()) -> Sheet:
    """A sheet of one row needs no column for the student."""
    usual = [name for names in _IDENTITIES for name in names]
    table = read_table(path, [*(student or usual), *columns])
    if not table.rows:
        raise CaseError("there are no rows under the header", place=str(path))
    identity = tuple(column_of(table, name) for name in student) or _usual_identity(table)
    status, attempt = _optional(table, "status", "state"), _optional(table, "attempt")
    rows = list(zip(table.lines, table.rows, strict=True))
    if attempt is not None:
        rows.sort(key=lambda row: row[1][attempt].strip().zfill(9))
    students: dict[str, list[Submission]] = {}
    for line, row in rows:
        name = " ".join(" ".join(row[index] for index in identity).split()) or f"row {line}"
        finished = status is None or heading_key(row[status]) not in _UNFINISHED
        students.setdefault(name.casefold(), []).append(Submission(name, line, row, finished))
    in_order = sorted(students.items(), key=lambda item: min(each.line for each in item[1]))
    return Sheet(table, identity, dict(in_order))


def _optional(table: Table, *names: str) -> int | None:
    return next((index for index, name in enumerate(table.header) if heading_key(name) in names), None)


def _usual_identity(table: Table) -> tuple[int, ...]:
    for names in _IDENTITIES:
        found = tuple(index for name in names if (index := _optional(table, name)) is not None)
        if len(found) == len(names) and any(row[found[0]].strip() for row in table.rows):
            return found
    if len(table.rows) == 1:
        return ()
    raise CaseError(
        'no column says whose answers these are; head one "student", or name it in an assignment file',
        place=str(table.path),
    )


def question_text(heading: str) -> str:
    """A heading without the number that Canvas puts before it."""
    return _CANVAS_NUMBER.sub("", heading)


def column_of(table: Table, name: str) -> int:
    """The column with this heading, or else the only one whose heading holds these words."""
    key = heading_key(name)
    headings = [heading_key(heading) for heading in table.header]
    if key not in headings:
        words = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)")
        found = [i for i, heading in enumerate(headings) if question_text(heading) == key]
        found = found or [i for i, heading in enumerate(headings) if words.search(heading)]
        found = [
            i for i in found if _COMPANION.sub("", headings[i]).strip() not in {*headings} - {headings[i]}
        ]
        if len(found) == 1:
            return found[0]
        if found:
            both = " and ".join(f'"{table.header[i]}"' for i in found[:2])
            raise CaseError(f'"{name}" could be {both}; give more of the heading', place=str(table.path))
    return table.index(name)


def answer_in(cell: str) -> str:
    """Without the apostrophe that keeps a cell text in a spreadsheet. Moodle writes a blank as a dash."""
    text = cell.strip().removeprefix("'").strip()
    return "" if text in _BLANKS else text


def fractions_behind(text: str) -> list[str]:
    """If the text is a date, the fractions that a spreadsheet may have made it from."""
    if not (date := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)):
        return []
    a, b = (
        int(part) if part.isdecimal() else _MONTHS.index(part[:3].lower()) + 1
        for part in date.group("a", "b")
    )
    pairs = [(a, b), (b, a)]
    if date["year"] and 1 in (a, b):
        # A denominator that cannot be a day is taken for a year, and the day is then the first.
        pairs.append((a * b, int(date["year"]) % 100))
    return list(dict.fromkeys(f"{top}/{bottom}" for top, bottom in pairs if bottom))


def datum_in(name: str, cell: str) -> DataValue:
    """A student's own datum: a number or a list, and never the name of a file."""
    if not (text := answer_in(cell)):
        raise CaseError(f"there is no value for {name}")
    value = data_option(f"{name}={text}")[1]
    if isinstance(value, ColumnFile):
        raise CaseError(f"the value of {name} must be a number or a list of numbers")
    return value
