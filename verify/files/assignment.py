"""An assignment file: the questions of an answer sheet, their cases and how they are marked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from verify.files.case import MAX_CASE_BYTES, beside, data_value, load_spec, parse_toml
from verify.files.output import data_files
from verify.files.text import read_text
from verify.language.errors import CaseError, suggestion
from verify.model.spec import CaseSpec

DEFAULT_DIGITS = 3
MAX_DIGITS = 12
_MAX_POINTS = 10**6

_SHARED_KEYS = ("case", "points", "digits", "form", "data")
_KEYS = ("title", "student", "attempts", "question", *_SHARED_KEYS)
_QUESTION_KEYS = ("name", "column", "quantity", "general", *_SHARED_KEYS)

Choice = TypeVar("Choice", bound=StrEnum)


class Form(StrEnum):
    """What an answer must be. A distribution that is a `density` has its constant, so ∝ will not do."""

    ANY = "any"
    NUMBER = "number"
    FORMULA = "formula"
    DENSITY = "density"


class Attempts(StrEnum):
    LAST = "last"
    FIRST = "first"
    BEST = "best"


@dataclass(frozen=True)
class Rubric:
    """`general` names the data that a formula must hold for: by default, those in the likelihood."""

    quantity: str
    digits: int = DEFAULT_DIGITS
    form: Form = Form.ANY
    general: tuple[str, ...] = ()


@dataclass(frozen=True)
class OwnDatum:
    """A datum that differs by student: a column of the answer sheet, or of a `roster`."""

    name: str
    column: str
    roster: Path | None = None


@dataclass(frozen=True)
class Question:
    name: str
    column: str
    case: CaseSpec
    rubric: Rubric
    points: Decimal = Decimal(1)
    own_data: tuple[OwnDatum, ...] = ()


@dataclass(frozen=True)
class Assignment:
    """`student` has the columns that identify a student, if the usual ones will not do."""

    title: str
    questions: tuple[Question, ...]
    student: tuple[str, ...] = ()
    attempts: Attempts = Attempts.LAST
    inputs: tuple[Path, ...] = field(default=(), compare=False)


def load_assignment(path: Path) -> Assignment | None:
    """None if the file is not an assignment, and so may be a case."""
    try:
        fields = parse_toml(read_text(path, MAX_CASE_BYTES))
        if not {"question", "questions", "case", "student"} & fields.keys():
            return None
        return _Reader(path).assignment(fields)
    except CaseError as error:
        raise error.within(str(path)) from None


class _Reader:
    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        self._inputs = [path]
        self._cases: dict[Path, CaseSpec] = {}

    def assignment(self, fields: Mapping[str, object]) -> Assignment:
        _check_keys(fields, _KEYS)
        tables = fields.get("question")
        if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
            raise CaseError("an assignment needs a [[question]] table, in double brackets, for each question")
        shared = {key: fields[key] for key in _SHARED_KEYS if key in fields}
        questions: list[Question] = []
        for number, table in enumerate(tables, 1):
            try:
                data = {**_table("data", shared.get("data", {})), **_table("data", table.get("data", {}))}
                question = self._question({**shared, **table, "data": data})
                if any(question.name == other.name for other in questions):
                    raise CaseError(f'another question is called "{question.name}"; give each its own name')
            except CaseError as error:
                raise error.within(f"question {number}") from None
            questions.append(question)
        return Assignment(
            _text("title", fields["title"]) if fields.get("title") else "",
            tuple(questions),
            _texts("student", fields.get("student", [])),
            _choice("attempts", fields.get("attempts", "last"), Attempts),
            tuple(self._inputs),
        )

    def _question(self, fields: Mapping[str, object]) -> Question:
        _check_keys(fields, _QUESTION_KEYS)
        quantity = _text("quantity", fields.get("quantity"))
        name = _text("name", fields.get("name", fields.get("column", quantity)))
        general = _texts("general", fields.get("general", []))
        form = _choice("form", fields.get("form", "formula" if general else "any"), Form)
        if general and form is not Form.FORMULA:
            raise CaseError('"general" goes with form = "formula"')
        digits, points = fields.get("digits", DEFAULT_DIGITS), fields.get("points", 1)
        if type(digits) is not int or not 1 <= digits <= MAX_DIGITS:
            raise CaseError(f"digits must be a whole number from 1 to {MAX_DIGITS}, without quotes")
        if not (type(points) is int or isinstance(points, Decimal)) or not _is_within(Decimal(points)):
            raise CaseError(f"points must be a number from 0 to {_MAX_POINTS:,}, without quotes")
        case, own = self._with_data(self._case(fields.get("case")), _table("data", fields["data"]))
        column = _text("column", fields.get("column", name))
        return Question(name, column, case, Rubric(quantity, digits, form, general), Decimal(points), own)

    def _file(self, key: str, name: object) -> Path:
        self._inputs.append(path := beside(self._folder, _text(key, name)))
        return path

    def _case(self, name: object) -> CaseSpec:
        path = self._file("case", name)
        if path not in self._cases:
            self._cases[path] = replace(load_spec(path), claims=())
            self._inputs += data_files(self._cases[path])
        return self._cases[path]

    def _with_data(self, case: CaseSpec, data: Mapping[str, object]) -> tuple[CaseSpec, tuple[OwnDatum, ...]]:
        values, own = dict(case.data), []
        for name, value in data.items():
            if case.data and name not in values:
                raise CaseError(f'the case has no datum "{name}"{suggestion(name, values)}')
            if not isinstance(value, Mapping) or "file" in value:
                values[name] = data_value(name, value, self._folder)
                continue
            _check_keys(value, ("column", "roster"))
            roster = self._file("roster", value["roster"]) if "roster" in value else None
            own.append(OwnDatum(name, _text("column", value.get("column", name)), roster))
        case = replace(case, data=tuple(values.items()))
        self._inputs += data_files(case)
        return case, tuple(own)


def _is_within(points: Decimal) -> bool:
    return points.is_finite() and 0 <= points <= _MAX_POINTS


def _check_keys(fields: Mapping[str, object], known: Sequence[str]) -> None:
    for key in fields:
        if key not in known:
            raise CaseError(
                f'unknown key "{key}"{suggestion(key, known) or "; the keys are " + ", ".join(known)}'
            )


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise CaseError(f'"{key}" is needed, as text in quotes')
    return value


def _texts(key: str, value: object) -> tuple[str, ...]:
    return tuple(_text(key, item) for item in (value if isinstance(value, list) else [value]))


def _table(key: str, value: object) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise CaseError(f'{key} must be a table, such as {key} = {{ n = 10, x = {{ column = "heads" }} }}')
    return value


def _choice(key: str, value: object, choices: type[Choice]) -> Choice:
    try:
        return choices(str(value).lower())
    except ValueError:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise CaseError(f"{key} must be one of {listed}") from None
