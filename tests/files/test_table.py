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
        "Rates by team\n\n  team     rate \r\n  A        1.25\r\n  B          -2\r\n  C      1234.5\r\n",
        "rate team\n1.25 A\n-2 B\n1234.5 C",
        "rate\n1.25\n-2\n1 234.5\n",
        # As R's write.table and NumPy's savetxt write them.
        '"team" "rate"\n"1" "Red Sox" 1.25\n"2" "B" -2\n"3" "C" 1234.5\n',
        '"rate"\n"1" 1.25\n"2" -2\n"3" 1234.5\n',
        '"rate"\t"n"\n"1"\t1.25\t4\n"2"\t-2\t5\n"3"\t1234.5\t6\n',
        "# rate n\n1.25e+00 4.0e+00\n-2.0e+00 5.0e+00\n1.2345e+03 6.0e+00\n",
    ],
)
def test_the_same_numbers_however_they_are_saved(table, text):
    assert tuple(map(Fraction, table(text).numbers("rate"))) == RATES


def test_spaces_in_one_column_do_not_make_two(table):
    assert table("death rate\n1 250\n12 000\n", columns=()).numbers("death rate") == (1250, 12000)
    assert table("death rate\n50 %\n25 %\n", columns=()).numbers("death rate") == (0.5, 0.25)
    with pytest.raises(CaseError, match='"12 kg" is not a number'):
        table("rate\n12 kg\n13 kg\n").numbers("rate")


@pytest.mark.parametrize(
    "text",
    [
        "n rate\n1 0.5\n2\t\n3 0.7\n",
        "n rate k\n1 0.5 2\n0.6 2\n",
        "rate per day\n1 0.5\n2 0.7\n",
        "rate\n1 1/2\n2 1/4\n",
    ],
)
def test_a_spaced_row_that_does_not_fit_the_header_is_an_error(table, text):
    with pytest.raises(CaseError):
        table(text).numbers("rate")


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
