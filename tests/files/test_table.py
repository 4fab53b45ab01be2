import re
from fractions import Fraction

import openpyxl
import pytest

from verify.files.table import read_table
from verify.language.errors import CaseError

RATES = (Fraction(5, 4), -2, Fraction(2469, 2))


@pytest.fixture
def table(tmp_path):
    def written(text, columns=("rate",), encoding="utf-8", **options):
        (tmp_path / "data.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "data.csv", columns, **options)

    return written


@pytest.mark.parametrize(
    "text",
    [
        "team,rate\nA,1.25\nB,-2\nC,1234.5\n",
        "team;rate\r\nA;1,25\r\nB;-2\r\nC;1.234,5\r\n",
        "team\t Rate \nA\t125%\nB\t−2\nC\t1,234.5\n",
        "Rates, by team\n\nteam;rate\n\nA;5/4\nB;-2\n;\nC;1234.5\nD;\n",
        "rate\n1,25\n-2\n1234,5\n",
        "Rate\n\nrate,team\n1.25,A\n-2,B\n1.2345e3\n",
    ],
)
def test_the_same_numbers_however_they_are_saved(table, text):
    assert tuple(map(Fraction, table(text).numbers("rate"))) == RATES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(table, encoding):
    assert table("name,rate\nJosé,½\n", encoding=encoding).rows == [("José", "½")]


def test_the_header_is_found_without_a_hint(table):
    found = table('Quiz 3\n\nstudent,mean,posterior\nAl,\\frac{4}{7},"Beta(8, 6)"\n', columns=())
    assert (found.header, found.lines) == (("student", "mean", "posterior"), [4])
    assert found.cells("Posterior") == ["Beta(8, 6)"]
    assert table("3\n4\n", columns=()).numbers("1") == (3, 4)


def test_comment_lines_are_skipped_and_still_counted(table):
    found = table("# a, b; c\nlp,rate\n# more\n1,2\n", comment="#")
    assert (found.rows, found.lines) == ([("1", "2")], [4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("team,rate\nA,1\n\nB,n/a\n", 'row 4, column "rate": "n/a" is not a number'),
        ("team,rate\nA,\nB,2\n", 'row 2, column "rate": this cell is empty'),
        ("team;rate\nA;1,250\n", "1.250 or 1250"),
        ("share;rate\n0,5;1.250\n", "a decimal or 1250"),
        ("team;rate\nA;1,5\nB;2.5\nC;3.5\n", '"1,5" is not a number'),
        ("team,rate\nA,1\nB,2\nTotal,3\n", "row 4"),
        ("team,rate\nA,1\nB,2,5\nC,3\n", "row 3: this row has 3 cells"),
        ('team,rate\n"A,1\nB,2\n', "check the quotes"),
        ("team,rates\nA,1\n", 'did you mean "rates"'),
        ("rate,rate\n1,2\n", "2 columns"),
        ("rate\n", "no values"),
        ("", "empty"),
        ("rate\n\0", "not a text file"),
    ],
)
def test_refusals(table, text, message):
    with pytest.raises(CaseError, match=re.escape(message)):
        table(text).numbers("rate")


def test_a_workbook_is_read_from_the_sheet_that_has_the_column(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Season 1"], [], ["team", "rate"], ["A", 1.25], ["B", -2], ["C", 1234.5]):
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    assert read_table(tmp_path / "data.xlsx", ["rate"]).numbers("rate") == RATES


def test_a_damaged_workbook_and_a_missing_file(tmp_path):
    (tmp_path / "data.xlsx").write_text("rate\n1\n")
    with pytest.raises(CaseError, match="damaged"):
        read_table(tmp_path / "data.xlsx")
    with pytest.raises(CaseError, match="no such file"):
        read_table(tmp_path / "absent.csv")
