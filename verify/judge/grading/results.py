"""Marks as plain records, which a caller can hold without importing SymPy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from verify.judge.results import Verdict

# In a large class, fewer than this may share a wrong answer by chance.
_COMMON_SHARE = 0.03


class Outcome(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    TOO_FEW_DIGITS = "too few digits"
    WRONG_FORM = "wrong form"
    BLANK = "blank"
    UNREADABLE = "unreadable"
    UNDECIDED = "undecided"

    @property
    def needs_review(self) -> bool:
        return self in (Outcome.UNREADABLE, Outcome.UNDECIDED)


@dataclass(frozen=True)
class Mark:
    """What one answer is worth, whoever gave it. `slips` has the name of each slip in the `feedback`."""

    outcome: Outcome
    feedback: str
    verdict: Verdict | None = None
    reading: str = ""
    slips: tuple[str, ...] = ()


@dataclass(frozen=True)
class MarkedAnswer:
    question: str
    text: str
    mark: Mark
    worth: Decimal

    @property
    def points(self) -> Decimal | None:
        """None while the answer awaits the teacher."""
        if self.mark.outcome.needs_review:
            return None
        return self.worth if self.mark.outcome is Outcome.RIGHT else Decimal(0)


@dataclass(frozen=True)
class StudentMarks:
    """The attempt that counts, which is in `row` of the sheet. `note` tells of any others."""

    student: str
    row: int
    answers: tuple[MarkedAnswer, ...]
    note: str = ""

    @property
    def score(self) -> Decimal:
        return sum((answer.points for answer in self.answers if answer.points), Decimal(0))

    @property
    def pending(self) -> Decimal:
        """The points that the teacher may yet award."""
        return sum((answer.worth for answer in self.answers if answer.points is None), Decimal(0))


@dataclass(frozen=True)
class MarkedQuestion:
    """`key` is the true answer, if it is the same for everyone and may be shown."""

    name: str
    quantity: str
    worth: Decimal
    key: str = ""


@dataclass(frozen=True)
class Mistake:
    question: str
    name: str
    students: int
    example: str


@dataclass(frozen=True)
class Marks:
    title: str
    questions: tuple[MarkedQuestion, ...]
    students: tuple[StudentMarks, ...]
    notes: tuple[str, ...] = ()

    @property
    def out_of(self) -> Decimal:
        return sum((question.worth for question in self.questions), Decimal(0))

    def __getitem__(self, student: str) -> StudentMarks:
        for marks in self.students:
            if marks.student.casefold() == student.casefold():
                return marks
        raise KeyError(student)

    def _answers(self) -> Iterator[tuple[StudentMarks, MarkedAnswer]]:
        return ((student, answer) for student in self.students for answer in student.answers)

    @property
    def to_review(self) -> list[tuple[StudentMarks, MarkedAnswer]]:
        return [(student, answer) for student, answer in self._answers() if answer.points is None]

    @property
    def mistakes(self) -> list[Mistake]:
        """Commonest first. A wrong answer that no slip explains counts if several students gave it."""
        texts: dict[tuple[str, str], Counter[str]] = {}
        unexplained: Counter[tuple[str, str]] = Counter()
        for _, answer in self._answers():
            mark = answer.mark
            if mark.outcome is Outcome.WRONG and not mark.slips:
                unexplained[answer.question, answer.text] += 1
            elif mark.outcome in (Outcome.WRONG, Outcome.WRONG_FORM, Outcome.TOO_FEW_DIGITS):
                name = ", or ".join(mark.slips) or str(mark.outcome)
                texts.setdefault((answer.question, name), Counter())[answer.text] += 1
        found = [Mistake(*key, seen.total(), seen.most_common(1)[0][0]) for key, seen in texts.items()]
        least = max(2, _COMMON_SHARE * len(self.students))
        found += [Mistake(q, "no known slip", n, text) for (q, text), n in unexplained.items() if n >= least]
        return sorted(found, key=lambda mistake: -mistake.students)
