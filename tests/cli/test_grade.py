import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from verify.cli.app import build_app

EXAMPLE = Path(__file__).parents[2] / "cases" / "assignment"
CASE, SHEET = EXAMPLE / "seeds.toml", EXAMPLE / "answers.csv"


def grade(*arguments):
    return CliRunner().invoke(build_app(["grade"]), ["grade", *map(str, arguments)])


def test_json_has_each_students_score_and_answers():
    students = json.loads(grade(CASE, SHEET, "--format", "json").stdout)["students"]
    assert [(each["student"], each["score"]) for each in students[:3]] == [("s01", 5), ("s02", 0), ("s03", 4)]
    assert students[1]["answers"][2]["slips"] == ["variance for sd"]


def test_the_marks_go_to_a_file_and_the_summary_to_the_screen(tmp_path):
    result = grade(CASE, SHEET, "-o", tmp_path / "marks.csv")
    rows = list(csv.DictReader((tmp_path / "marks.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (result.exit_code, rows[4]["score"], rows[4]["to review"], rows[4]["mode"]) == (0, "3", "1", "")
    assert "7/15 (right)" in result.stdout


def test_flags_can_change_the_case():
    students = json.loads(grade(CASE, SHEET, "--prior", "p ~ Beta(1, 1)", "--format", "json").stdout)[
        "students"
    ]
    assert [answer["points"] for answer in students[1]["answers"]] == [0, 1, 0, 0, 1]


def test_gradescope_results_are_written_for_one_student(tmp_path):
    grade(CASE, SHEET, "--student", "S03", "--format", "gradescope", "-o", tmp_path / "results.json")
    assert json.loads((tmp_path / "results.json").read_text())["score"] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([CASE], "one sheet"),
        ([SHEET, CASE], "one sheet"),
        ([CASE, SHEET, "-o", "marks.pdf"], "must end in"),
        ([CASE, SHEET, "--format", "gradescope"], "--student"),
        ([CASE, SHEET, "--student", "s99"], "no student"),
        ([CASE, EXAMPLE / "moodle.csv"], "assignment file"),
        ([EXAMPLE / "homework.toml", EXAMPLE / "moodle.csv", "--data", "n=3"], "flags cannot"),
    ],
)
def test_bad_input_gets_a_message(arguments, message):
    result = grade(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
