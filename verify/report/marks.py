"""A class's marks, as its teacher reads them."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal

from verify.judge.grading.results import MarkedAnswer, Marks, Outcome, StudentMarks
from verify.report.document import (
    Block,
    Bullets,
    Document,
    Heading,
    Item,
    Labelled,
    Line,
    Paragraph,
    Style,
    Styled,
    Table,
)

_MAX_MISTAKES = 10
# Longer text is cut on the screen; the marks sheet has all of it.
_MAX_ECHO = 60
_STYLES = {Outcome.RIGHT: Style.PROVED, Outcome.BLANK: Style.FAINT}


def points_text(points: Decimal) -> str:
    return f"{points.normalize():f}"


def marks_document(marks: Marks, *, with_scores: bool = True) -> Document:
    """One student gets each answer's feedback. A class gets a summary, and what the teacher must look at."""
    if len(marks.students) == 1:
        blocks = _feedback(marks.students[0])
    else:
        blocks = [
            *(_scores(marks) if with_scores else []),
            *_questions(marks),
            *_mistakes(marks),
            *_review(marks),
        ]
    notes = [*marks.notes, *(f"{each.student}: {each.note}" for each in marks.students if each.note)]
    blocks += [Heading("Notes"), Bullets(notes)] if notes else []
    return Document([*blocks, Paragraph(Styled(_tally(marks), Style.STRONG))], marks.title)


def _echo(text: str) -> str:
    return text if len(text) <= _MAX_ECHO else text[:_MAX_ECHO] + "..."


def _label(answer: MarkedAnswer) -> Styled:
    outcome = answer.mark.outcome
    return Styled(outcome, Style.UNDECIDED if outcome.needs_review else _STYLES.get(outcome, Style.REFUTED))


def _feedback(student: StudentMarks) -> list[Block]:
    items = []
    for answer in student.answers:
        details: list[Line] = [Styled(f"read as: {answer.mark.reading}", Style.FAINT)] * bool(
            answer.mark.reading
        )
        content = Styled(f"{answer.question}: {_echo(answer.text)}", Style.STRONG)
        items.append(Item(_label(answer), content, [*details, answer.mark.feedback]))
    return [Labelled(items)]


def _scores(marks: Marks) -> list[Block]:
    rows = [
        [
            _echo(each.student),
            points_text(each.score),
            f"+{points_text(each.pending)}?" if each.pending else "",
        ]
        for each in marks.students
    ]
    return [
        Heading("Scores"),
        Table(["student", f"of {points_text(marks.out_of)}", "to review"], rows, "lrr"),
    ]


def _questions(marks: Marks) -> list[Block]:
    rows = []
    for index, question in enumerate(marks.questions):
        counts = Counter(student.answers[index].mark.outcome for student in marks.students)
        review = sum(count for outcome, count in counts.items() if outcome.needs_review)
        right, blank = counts[Outcome.RIGHT], counts[Outcome.BLANK]
        numbers = (right, counts.total() - right - blank - review, blank, review)
        rows.append([_echo(question.name), *map(str, numbers), _echo(question.key)])
    header = ["question", "right", "wrong", "blank", "to review", "answer"]
    width = len(header) - (not any(question.key for question in marks.questions))
    return [Heading("Questions"), Table(header[:width], [row[:width] for row in rows], "lrrrr")]


def _mistakes(marks: Marks) -> list[Block]:
    rows = [
        [str(m.students), _echo(m.question), m.name, _echo(m.example)] for m in marks.mistakes[:_MAX_MISTAKES]
    ]
    table = Table(["students", "question", "mistake", "such as"], rows, "r")
    return [Heading("Most common mistakes"), table] if rows else []


def _review(marks: Marks) -> list[Block]:
    items = [
        Item(
            _label(answer),
            [
                f"{_echo(student.student)}, {_echo(answer.question)}: ",
                Styled(_echo(answer.text), Style.STRONG),
            ],
            [answer.mark.feedback],
        )
        for student, answer in marks.to_review
    ]
    return [Heading("For you to mark"), Labelled(items)] if items else []


def _tally(marks: Marks) -> str:
    count, waiting = len(marks.students), len(marks.to_review)
    mean = points_text(round(sum((each.score for each in marks.students), Decimal(0)) / count, 2))
    who = (
        f"{_echo(marks.students[0].student)} scores"
        if count == 1
        else f"{count} students, with a mean score of"
    )
    unmarked = f" {waiting} answer{' has' if waiting == 1 else 's have'} no mark yet." if waiting else ""
    return f"{who} {mean} out of {points_text(marks.out_of)}.{unmarked}"
