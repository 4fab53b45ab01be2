"""Marking a class. Each distinct answer is judged once, and a slow one costs only its own cell."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from verify.api.case import Case, load
from verify.files.assignment import Assignment, Attempts, OwnDatum, Question, Rubric, load_assignment
from verify.files.output import write_output
from verify.files.sheet import Sheet, Submission, answer_in, column_of, datum_in, question_text, read_sheet
from verify.judge.grading.results import Mark, MarkedAnswer, MarkedQuestion, Marks, Outcome, StudentMarks
from verify.judge.results import DEFAULT_SECONDS, Verdict
from verify.language.errors import CaseError, DeadlineError, FaultError
from verify.report.document import Document
from verify.report.marks import marks_document
from verify.report.marks_files import marks_writer
from verify.report.render import Displayed

SECONDS_PER_ANSWER = 10.0
# Answers go to the worker in batches. One that a batch leaves unfinished is tried alone, with its full time.
_BATCH, _BATCH_SECONDS = 100, 2.0
_MARKING = "verify.judge.grading.marking"
_MARK_ANSWERS = f"{_MARKING}:mark_answers"
_BLANK = Mark(Outcome.BLANK, "No answer was given.")

# A student's own data, as the cells give them.
OwnCells = tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False)
class ClassMarks(Marks, Displayed):
    """`inputs` are the files that were read, which no output may overwrite."""

    inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return str(self)

    def document(self) -> Document:
        return marks_document(self)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the marks sheet as CSV, an Excel workbook or JSON, by the suffix."""
        write_output(Path(path), marks_writer(Path(path))(self), self.inputs)


def grade(
    questions: Case | str | os.PathLike[str],
    sheet: str | os.PathLike[str],
    *,
    student: str | None = None,
    hints: bool = False,
    timeout: float = SECONDS_PER_ANSWER,
) -> ClassMarks:
    """Mark a CSV or Excel sheet against an assignment file, or a case whose quantities head its columns.

    `student` picks out one student. With `hints`, no true value is given. `timeout` is for each answer.
    """
    if not 0 < timeout < float("inf"):
        raise CaseError(f"the timeout must be a positive number of seconds, not {timeout}")
    notes: list[str] = []
    if not isinstance(questions, Case) and (assignment := load_assignment(Path(questions))):
        answers = read_sheet(Path(sheet), assignment.student, [each.column for each in assignment.questions])
    else:
        answers = read_sheet(Path(sheet))
        assignment, notes = _from_headings(
            questions if isinstance(questions, Case) else load(questions), answers
        )
    if student is not None:
        if (key := " ".join(student.casefold().split())) not in answers.students:
            raise CaseError(f'there is no student "{student}"', place=str(sheet))
        answers = replace(answers, students={key: answers.students[key]})
    marked, students = _Grader(assignment, answers, hints, timeout).marks()
    return ClassMarks(assignment.title, marked, students, tuple(notes), (*assignment.inputs, Path(sheet)))


def _from_headings(case: Case, sheet: Sheet) -> tuple[Assignment, list[str]]:
    """A point for each column that a quantity heads. One that a datum heads has each student's own value."""
    headings = [name for index, name in enumerate(sheet.table.header) if name and index not in sheet.identity]
    own = tuple(OwnDatum(name, name) for name in headings if name in dict(case.spec.data))
    headings = [name for name in headings if name not in dict(case.spec.data)]
    quantities = case.run(f"{_MARKING}:quantities_in", list(map(question_text, headings)))
    read = list(zip(headings, quantities, strict=True))
    questions = tuple(
        Question(question_text(name), name, case.spec, Rubric(quantity), own_data=own)
        for name, quantity in read
        if isinstance(quantity, str)
    )
    if not questions:
        raise CaseError(
            'no column is headed by a quantity, such as "mean" or "P(p > 0.5)"; '
            "rename the columns, or map them to questions in an assignment file",
            place=str(sheet.table.path),
        )
    notes = [
        f'Each student\'s own value of {datum.name} was taken from the column "{datum.name}".'
        for datum in own
    ]
    notes += _skipped({name: error.message for name, error in read if isinstance(error, CaseError)})
    return Assignment(case.spec.title, questions, inputs=tuple(case.inputs)), notes


def _skipped(refusals: dict[str, str]) -> list[str]:
    """A heading that may have been meant as a quantity gets its reason; the others are only listed."""
    near = {name: why for name, why in refusals.items() if "(" in name or "did you mean" in why}
    others = ", ".join(f'"{name}"' for name in refusals if name not in near)
    notes = [f'The column "{name}" was not marked: {why}' for name, why in near.items()]
    return notes + [f"Not marked, since they are not quantities of the case: {others}."] * bool(others)


class _Grader:
    def __init__(self, assignment: Assignment, sheet: Sheet, hints: bool, seconds: float) -> None:
        self._assignment, self._sheet, self._hints, self._seconds = assignment, sheet, hints, seconds
        self._questions = assignment.questions
        self._columns = [column_of(sheet.table, question.column) for question in self._questions]
        data = dict.fromkeys(datum for question in self._questions for datum in question.own_data)
        self._own = {datum: self._own_cells(datum) for datum in data}
        self._keys = [""] * len(self._questions)

    def marks(self) -> tuple[tuple[MarkedQuestion, ...], tuple[StudentMarks, ...]]:
        candidates = {key: self._candidates(attempts) for key, attempts in self._sheet.students.items()}
        found = self._judged([submission for each in candidates.values() for submission in each])
        students = []
        for key, submissions in candidates.items():
            marked = [
                StudentMarks(each.student, each.line, found[each.line]) for each in reversed(submissions)
            ]
            best = max(marked, key=lambda each: (each.score, each.pending))
            students.append(replace(best, note=self._note(self._sheet.students[key], best, marked)))
        questions = zip(self._questions, self._keys, strict=True)
        return tuple(MarkedQuestion(q.name, q.rubric.quantity, q.points, key) for q, key in questions), tuple(
            students
        )

    def _candidates(self, attempts: list[Submission]) -> list[Submission]:
        finished = [each for each in attempts if each.finished] or attempts
        policy = self._assignment.attempts
        return finished if policy is Attempts.BEST else [finished[0 if policy is Attempts.FIRST else -1]]

    def _note(self, attempts: list[Submission], counted: StudentMarks, marked: list[StudentMarks]) -> str:
        if len(attempts) == 1:
            return (
                "" if attempts[0].finished else "The attempt was not handed in, and was marked as it stood."
            )
        rows = ", ".join(str(each.line) + " (not handed in)" * (not each.finished) for each in attempts)
        policy = self._assignment.attempts
        note = f"{len(attempts)} attempts, in rows {rows}; the {policy} counts: row {counted.row}."
        rivals = (
            each for each in marked if each is not counted and each.score + each.pending > counted.score
        )
        return note + "".join(
            f" Row {each.row} has answers without a mark, and may be better." for each in rivals
        )

    def _own_cells(self, datum: OwnDatum) -> dict[int, str]:
        """The datum's cell for each row of the sheet."""
        source = self._sheet
        if datum.roster:
            identity = [self._sheet.table.header[index] for index in self._sheet.identity]
            source = read_sheet(datum.roster, identity, [datum.column])
        column, cells = column_of(source.table, datum.column), {}
        for key, attempts in self._sheet.students.items():
            listed = source.students.get(key, [])
            if datum.roster and len({each.cells[column] for each in listed}) > 1:
                raise CaseError(f'"{listed[0].student}" has two rows; remove one', place=str(datum.roster))
            for each in attempts:
                cells[each.line] = (listed[0] if datum.roster else each).cells[column] if listed else ""
        return cells

    def _judged(self, submissions: Sequence[Submission]) -> dict[int, tuple[MarkedAnswer, ...]]:
        """The marked answers of each row. Questions on one model come together, and share its solver."""
        specs = [question.case for question in self._questions]
        models = [
            next(i for i, other in enumerate(specs) if other is spec or other == spec) for spec in specs
        ]
        work: dict[tuple[int, OwnCells], dict[int, dict[str, Mark]]] = {}
        cells: dict[int, list[tuple[Question, str, dict[str, Mark]]]] = {}
        for row in submissions:
            for index, (question, column) in enumerate(zip(self._questions, self._columns, strict=True)):
                own = tuple((datum.name, self._own[datum][row.line].strip()) for datum in question.own_data)
                marks = work.setdefault((models[index], own), {}).setdefault(index, {})
                marks[text := answer_in(row.cells[column])] = _BLANK
                cells.setdefault(row.line, []).append((question, text, marks))
        for (model, own), questions in work.items():
            self._mark_model(self._questions[model], own, questions)
        return {
            line: tuple(MarkedAnswer(q.name, text, marks[text], q.points) for q, text, marks in row)
            for line, row in cells.items()
        }

    def _mark_model(self, first: Question, own: OwnCells, questions: dict[int, dict[str, Mark]]) -> None:
        case = None
        for index, marks in questions.items():
            question, texts = self._questions[index], list(filter(None, marks))
            try:
                case = case or self._case(first, own)
                with suppress(DeadlineError):
                    with_key = not (own or self._hints)
                    self._keys[index] = case.run(f"{_MARKING}:prepare", question.rubric, with_key=with_key)
            except CaseError as error:
                if not own or error.text == question.rubric.quantity:
                    raise error.within(f'question "{question.name}"') from None
                place = f"{error.place}: " if error.place else ""
                feedback = f"This student's own data could not be used: {place}{error.message}."
                marks.update(dict.fromkeys(texts, Mark(Outcome.UNREADABLE, feedback)))
            except FaultError as error:
                marks.update(dict.fromkeys(texts, _without_verdict(self._trouble(error))))
            else:
                marks.update(zip(texts, self._marks(case, question.rubric, texts), strict=True))

    def _case(self, question: Question, own: OwnCells) -> Case:
        data = dict(question.case.data) | {name: datum_in(name, cell) for name, cell in own}
        seconds = max(DEFAULT_SECONDS, self._seconds)
        return Case.of(replace(question.case, data=tuple(data.items())), timeout=seconds)

    def _marks(self, case: Case, rubric: Rubric, texts: list[str]) -> Iterator[Mark]:
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            done = self._run(case, rubric, batch, min(_BATCH_SECONDS, self._seconds))[0]
            yield from done
            for text in batch[len(done) :]:
                alone, trouble = self._run(case, rubric, [text], self._seconds)
                yield alone[0] if alone else _without_verdict(trouble)

    def _run(self, case: Case, rubric: Rubric, texts: list[str], seconds: float) -> tuple[list[Mark], str]:
        """The marks that came in time, and why any others did not."""
        done: list[Mark] = []
        try:
            case.run(_MARK_ANSWERS, rubric, texts, hints=self._hints, on_update=done.append, timeout=seconds)
        except DeadlineError:
            pass
        except (CaseError, FaultError) as error:
            return done, self._trouble(error)
        return done, f"the time ran out after {seconds:g} s"

    def _trouble(self, error: Exception) -> str:
        return "it could not be worked out" if self._hints else str(error)


def _without_verdict(why: str) -> Mark:
    return Mark(Outcome.UNDECIDED, f"No verdict: {why}.", Verdict.UNDECIDED)
