import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from verify.files.case import data_option, load_spec, spec_from, with_columns
from verify.language.errors import CaseError
from verify.model.spec import ColumnFile

CASE = 'title = "½ ± 2"\r\nprior = "p ~ Beta(1, 1)"\r\n[data]\r\nc = 0.1\r\ny = [1, 2.50]\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_case_in_any_usual_encoding_has_exact_decimals(tmp_path, encoding):
    (tmp_path / "case.toml").write_bytes(CASE.encode(encoding))
    spec = load_spec(tmp_path / "case.toml")
    assert (spec.title, spec.prior) == ("½ ± 2", ("p ~ Beta(1, 1)",))
    assert dict(spec.data) == {"c": Fraction(1, 10), "y": (1, Fraction(5, 2))}


def test_lone_carriage_returns_end_lines(tmp_path):
    (tmp_path / "case.toml").write_bytes(CASE.replace("\n", "").encode())
    assert dict(load_spec(tmp_path / "case.toml").data) == {"c": Fraction(1, 10), "y": (1, Fraction(5, 2))}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('priors = "p"', 'did you mean "prior"'),
        ("prior = 3", "must be text"),
        ('claims = ["mean = \\sqrt{2}"]', "single quotes"),
        ("prior = “p”", "straight quotes"),
        ("[data]\nc = 1/3", "line 2"),
        ("[data]\r\ny = 2, 4, 3\r\n", "square brackets"),
        ("[data]\ny = c(2, 4)", "square brackets"),
        ("[data]\ny = 0,5", "a decimal has a point"),
        ("[data]\ny = [2, .4]", "a digit before its point"),
        ('[data]\ny = { file = "C:\\Users\\a.csv" }', "forward slashes"),
        ("[data]\nθ = 5", "goes in quotes"),
        ('prior: "p"', 'write "="'),
        ('claims = [\n"a"\n"b"]', "a comma"),
        ('prior = "a"\nprior = "b"\n', "given twice"),
        ("y = [1]", "below a line [data]"),
        ('[data]\nclaims = ["mean = 1"]', "above the [data] line"),
        ("[data]\nx = nan", "not a finite number"),
        ("[data]\nx = 1e999999999", "out of range"),
        ("[data]\nx = " + "1" * 5000, "too long"),
        ("[data]\nx = " + "[" * 5000, "too deep"),
        ("[data]\nx = [[1]]", "flat list"),
        ("[data]\nx = 2020-01-01", "not date"),
        ('[data]\ny = { file = "a.csv", colum = "y" }', 'did you mean "column"'),
        ('[data]\ny = { file = "../a.csv" }', "outside the folder"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_name_the_file(tmp_path, text, message):
    (tmp_path / "case.toml").write_text(text, encoding="utf-8")
    with pytest.raises(CaseError, match=f"case.toml.*{re.escape(message)}"):
        load_spec(tmp_path / "case.toml")


def test_an_absolute_path_cannot_leave_the_folder(tmp_path):
    with pytest.raises(CaseError, match="outside the folder"):
        spec_from({"data": {"y": {"file": str(tmp_path / "marks.csv")}}}, tmp_path / "cases")


def test_python_values_are_taken_as_they_print():
    data = {"a": 0.1, "b": np.float32(0.1), "c": np.int64(3), "d": range(2), "e": np.array([0.5, 1e-7])}
    assert dict(spec_from({"data": data | {"f": np.array([True, False])}}).data) == {
        "a": Decimal("0.1"),
        "b": Decimal("0.1"),
        "c": 3,
        "d": (0, 1),
        "e": (Decimal("0.5"), Decimal("1e-7")),
        "f": (1, 0),
    }


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("y=10", 10),
        ("y = 0.1", Decimal("0.1")),
        ("y=1/3", "1/3"),
        ("y=choose(4, 2)", "choose(4, 2)"),
        ("y=[1]", (1,)),
        ("y=[1 2]", (1, 2)),
        ("y=1,2.5,1/3", (1, Decimal("2.5"), "1/3")),
        ("y=goals.csv:home goals", ColumnFile(Path("goals.csv"), "home goals")),
    ],
)
def test_data_options(option, value):
    assert data_option(option) == ("y", value)


@pytest.mark.parametrize("option", ["y", "=3", "y=0,25", "y=10,000"])
def test_data_options_in_doubt(option):
    with pytest.raises(CaseError, match=r"write a list as|needs a name"):
        data_option(option)


def test_columns_are_read_from_beside_the_case(tmp_path):
    (tmp_path / "doses.csv").write_text("dose,y\n0.5,1\n1.5,4\n")
    data = {"x": {"file": "doses.csv", "column": "Dose"}, "y": {"file": "doses.csv"}}
    assert dict(with_columns(spec_from({"data": data}, tmp_path)).data) == {"x": (0.5, 1.5), "y": (1, 4)}


def test_loading_a_case_does_not_import_sympy():
    code = "import sys, verify.files.case; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("option", ["n=10,x=3", "n=10 x=3", "y=1,2; n=2"])
def test_one_flag_holds_one_name(option):
    with pytest.raises(CaseError, match="its own flag"):
        data_option(option)


@pytest.mark.parametrize(("asked", "saved"), [("q1", "q1.toml"), ("q1.toml", "q1.toml.txt")])
def test_a_hidden_file_ending_is_pointed_out(tmp_path, asked, saved):
    (tmp_path / saved).touch()
    with pytest.raises(CaseError, match=f'did you mean "{saved}"'):
        load_spec(tmp_path / asked)
