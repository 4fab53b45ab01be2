import csv
import datetime
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

import verify
from verify.api import grading
from verify.files.discovery import is_case_file
from verify.report.marks_files import gradescope_json

EXAMPLE = Path(__file__).parents[2] / "cases" / "assignment"
# The posterior is Beta(7, 5): mean 7/12, mode 3/5, variance 35/1872.
CASE = 'prior = "p ~ Beta(1, 1)"\nlikelihood = "x ~ Binomial(n, p)"\n[data]\nn = 10\nx = 6\n'


@pytest.fixture
def grade(tmp_path):
    (tmp_path / "coin.toml").write_text(CASE)

    def graded(rows, assignment=None, **options):
        with (tmp_path / "sheet.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        if assignment:
            (tmp_path / "work.toml").write_text('case = "coin.toml"\n' + assignment)
        return verify.grade(
            tmp_path / ("work.toml" if assignment else "coin.toml"), tmp_path / "sheet.csv", **options
        )

    return graded


def outcomes(grade, quantity, answers, rubric="", **options):
    rows = [("student", "q"), *((f"s{i}", answer) for i, answer in enumerate(answers))]
    marks = grade(rows, f'[[question]]\ncolumn = "q"\nquantity = "{quantity}"\n{rubric}', **options)
    return {
        answer: student.answers[0].mark.outcome
        for answer, student in zip(answers, marks.students, strict=True)
    }


RUBRICS = [
    ("mean", "", {
        "right": ["7/12", "0.583", "58.33%", "0,583", "'7/12", "=7/12", "(x+1)/(n+2)", "7/12 = 0.58",
                  "mean = .583", "0.5833333333333334", "0.583 ± 0.1"],
        "wrong": ["0.6", "0.584", "0.5 ± 10", "7/12 = 0.59", "(x+1)/(2n-8)"],
        "too few digits": ["0.58", "58.%", "≈ 0.6"],
        "wrong form": ["> 0", "!= 1", "beta(7, 5).mean()"],
        "blank": ["", "-", "  "],
        "unreadable": ["mean", "0.583 or 0.6", "12-Jul", "7/12/2026", "2026-07-12",
                       "__import__('os')", "9^9^9^9"],
    }),
    ("mode", "digits = 4", {"right": ["0.6", "0.60", "60%", "3/5"], "wrong": ["0.6001", "0.583"]}),
    # 0.018697: a spreadsheet drops the last zero of 0.01870.
    ("variance", "digits = 4", {"right": ["0.0187", "0.01870"], "too few digits": ["0.019"]}),
    ("E(1000 p)", "", {"right": ["583", "583.3"], "wrong": ["580", "584"]}),
    ("median", 'form = "number"', {
        "right": ["0.588", "qbeta(0.5, 7, 5) = 0.588"],
        "wrong form": ["qbeta(0.5, 7, 5)", "betainv(0.5, 7, 5)"],
    }),
    ("mean", 'form = "number"', {"right": ["7/12", "(x+1)/(n+2) = 0.583"], "wrong form": ["(x+1)/(n+2)"]}),
    ("mean", 'form = "formula"', {
        "right": ["(x+1)/(n+2)", "(x+1)/(n+2) = 0.58"], "wrong form": ["7/12", "(x+1)/12"], "wrong": ["x/n"],
    }),
    ("mean", 'general = ["x"]', {"right": ["(x+1)/12"], "wrong form": ["7/(n+2)"]}),
    ("interval(0.9)", "", {"right": ["[0.350, 0.800]", "(0.35, 0.8)"], "wrong": ["[0.308, 0.833]"]}),
    ("posterior", "", {
        "right": ["Beta(7, 5)", "∝ p^6 (1-p)^4", "dbeta(p, 7, 5)"], "wrong form": ["∝ dbinom(x, n, p)"],
    }),
    ("posterior", 'form = "density"', {"right": ["2310 p^6 (1-p)^4"], "wrong form": ["∝ p^6 (1-p)^4"]}),
]  # fmt: skip


@pytest.mark.parametrize(("quantity", "rubric", "expected"), RUBRICS, ids=[f"{q} {r}" for q, r, _ in RUBRICS])
def test_answers_are_marked_by_the_rubric(grade, quantity, rubric, expected):
    wanted = {answer: outcome for outcome, answers in expected.items() for answer in answers}
    assert outcomes(grade, quantity, list(wanted), rubric) == wanted


def test_quantities_head_the_columns_and_a_datum_heads_each_students_own_value(grade):
    marks = grade(
        [
            ("Student", "section", "x", "mean", "meen"),
            ("a", "1", "2", "1/4", ""),
            ("b", "1", "8", "1/4", ""),
            ("c", "2", "11", "1", ""),
            ("d", "2", "../other.csv", "1", ""),
        ]
    )
    assert [student.answers[0].points for student in marks.students] == [1, 0, None, None]
    assert any('"meen"' in note and 'did you mean "mean"' in note for note in marks.notes)


@pytest.mark.parametrize(
    ("header", "row", "student", "column"),
    [
        (["name", "id", "section", "submitted", "41: Find the mean of p.", "1.0", "42: Mode?", "1.0"],
         ["Kim", "907", "A", "2026-03-01", "7/12", "0", "0.1", "0"], "907", "Find the mean"),
        (["Last name", "First name", "Status", "Response 10", "Response 1", "Right answer 1"],
         ["Lee", "Kim", "Finished", "0.1", "7/12", "0.2"], "Kim Lee", "Response 1"),
        (["Timestamp", "Username", "The mean?", "The mean? [Score]", "The mean? [Feedback]"],
         ["1/3/2026", "k@example.org", "7/12", "0.00 / 1", ""], "k@example.org", "mean"),
    ],
    ids=["Canvas", "Moodle", "Google Forms"],
)  # fmt: skip
def test_exports_are_read(grade, header, row, student, column):
    marks = grade([header, row], f'[[question]]\ncolumn = "{column}"\nquantity = "mean"\npoints = 2.5')
    assert marks[student].score == Decimal("2.5")


@pytest.mark.parametrize(("policy", "row"), [("first", 4), ("last", 2), ("best", 3)])
def test_repeated_attempts_follow_the_policy_and_are_noted(grade, policy, row):
    rows = [("student", "attempt", "mean"), ("a", 10, "0.2"), ("A", 2, "7/12"), ("a", 1, "0.1")]
    (student,) = grade(rows, f'attempts = "{policy}"\n[[question]]\nquantity = "mean"').students
    assert student.row == row
    assert "3 attempts" in student.note


def test_headings_may_be_in_capitals(grade):
    assert grade([("STUDENT", "MEAN", "P(P < 1/2)"), ("a", "7/12", "281/1024")])["a"].score == 2


def test_a_workbooks_dates_go_to_the_teacher_with_their_readings(grade, tmp_path):
    book = openpyxl.Workbook()
    for row in [("student", "mean"), (1, datetime.datetime(2026, 7, 12)), (2, 7 / 12), (3, 0.583)]:
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")
    marks = verify.grade(tmp_path / "coin.toml", tmp_path / "sheet.xlsx")
    assert [student.answers[0].points for student in marks.students] == [None, 1, 1]
    assert "7/12 (right)" in marks.to_review[0][1].mark.feedback


def stuck_on_one(solver, rubric, texts, *, hints):
    """Stands in for the marker, with one answer that never comes back from C."""
    from verify.judge.grading.marking import mark_answers

    for text in texts:
        if text == "stuck":
            sum(range(10**12))
        yield from mark_answers(solver, rubric, [text], hints=hints)


def test_an_answer_that_hangs_the_worker_costs_only_its_own_cell(grade, monkeypatch):
    from verify.api import worker

    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setattr(worker, "_idle", [])
    monkeypatch.setattr(grading, "_MARK_ANSWERS", "test_grading:stuck_on_one")
    monkeypatch.setattr(grading, "_BATCH_SECONDS", 0.2)
    found = outcomes(grade, "mean", ["7/12", "stuck", "0.583", "0.1"], timeout=1)
    assert list(found.values()) == ["right", "undecided", "right", "wrong"]


def test_no_written_cell_runs_as_a_formula(grade, tmp_path):
    marks = grade([("student", "mean"), ("=cmd|'/c calc'!A0", '=HYPERLINK("x")'), ("@b", "+1+\x01")])
    marks.write(tmp_path / "marks.csv")
    marks.write(tmp_path / "marks.xlsx")
    rows = list(csv.reader((tmp_path / "marks.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 3
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row)
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "marks.xlsx").active for cell in row]
    assert '=HYPERLINK("x")' in [cell.value for cell in cells]
    assert "f" not in {cell.data_type for cell in cells}


def test_no_input_is_overwritten(grade, tmp_path):
    marks = grade([("student", "mean"), ("a", "1")])
    with pytest.raises(verify.CaseError, match="one of the input files"):
        marks.write(tmp_path / "sheet.csv")


def test_hints_keep_the_answer_out_of_every_output(grade, tmp_path):
    marks = grade([("student", "mean"), ("a", "0.6"), ("b", "(x+1)/(2n-8)"), ("c", "0.58")], hints=True)
    marks.write(tmp_path / "marks.json")
    everything = str(marks) + (tmp_path / "marks.json").read_text()
    assert "mode" in everything
    assert not any(secret in everything for secret in ("7/12", "0.583", "Counterexample"))


def test_gradescope_gets_one_submission_as_plain_text(grade):
    results = json.loads(gradescope_json(grade([("mean", "mode", "sd"), ("7/12", "0.1", "<b>")])))
    assert (results["score"], results["output_format"]) == (1, "text")
    assert [(t["number"], t["status"]) for t in results["tests"]] == [
        ("1", "passed"),
        ("2", "failed"),
        ("3", "failed"),
    ]
    assert results["output"] == "To be marked by the teacher: sd."


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ('quantity = "meen"\ncolumn = "mean"', 'did you mean "mean"'),
        ('quantity = "meen"\ncolumn = "mean"\ndata = { x = { column = "x" } }', 'did you mean "mean"'),
        ('quantity = "mean"\npionts = 2', 'did you mean "points"'),
        ('quantity = "mean"\npoints = -1', "points must be"),
        ('quantity = "mean"\ndigits = true', "digits must be"),
        ('quantity = "mean"\nform = "essay"', "form must be one of"),
        ('quantity = "mean"\ngeneral = ["m"]', "not a datum"),
        ('quantity = "mode"', 'no column "mode"'),
        ('quantity = "mean"\ndata = { m = 3 }', 'no datum "m"'),
        ('quantity = "mean"\ncase = "../coin.toml"', "outside the folder"),
        ('quantity = "mean"\ndata = { x = { roster = "/roster.csv" } }', "outside the folder"),
    ],
)
def test_a_fault_in_the_assignment_is_the_teachers_error(grade, question, message):
    with pytest.raises(verify.CaseError, match=message):
        grade([("student", "mean", "x"), ("a", "1", "3")], f"[[question]]\n{question}")


def test_the_example_assignment():
    marks = verify.grade(EXAMPLE / "homework.toml", EXAMPLE / "moodle.csv")
    assert [float(student.score) for student in marks.students] == [5.5, 0, 2.5, 4, 4.5, 3]
    assert [student.student for student, _ in marks.to_review] == ["s05", "s06"]
    assert {mistake.name for mistake in marks.mistakes[:2]} == {"another level", "plug-in predictive"}
    assert not is_case_file(EXAMPLE / "homework.toml")
