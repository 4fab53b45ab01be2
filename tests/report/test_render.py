import csv
import io
import pickle
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from verify.language.errors import CaseError
from verify.report import document as doc
from verify.report.formulas import as_words, parts
from verify.report.render import Displayed, render
from verify.report.terminal import show
from verify.report.text import Layout

AWKWARD = r"λ ∝ 50% & $x_1$ #2 {a} ~^ \input{none} <b>no</b> [red]x[/red] *y* `z` a|b é 中" + "\x1b[2J\x00"
LONG_NUMBER = "0." + "1234567890" * 6
HALF = doc.Math("x < 1/2", r"x < \frac{1}{2}")
MATHML = "{http://www.w3.org/1998/Math/MathML}"


def everywhere(text):
    return doc.Document(
        [
            doc.Heading(text),
            doc.Paragraph([text, HALF, doc.Styled(text, doc.Style.PROVED), doc.Styled(text, doc.Style.CODE)]),
            doc.Verbatim(f"{text}\n  ^"),
            doc.Equation(HALF),
            doc.Chain(HALF, [doc.Link(HALF, text), doc.Link(HALF)]),
            doc.Labelled([doc.Item(text, text, [text]), doc.Item("", "")]),
            doc.Bullets([text]),
            doc.Table([text, "b"], [[text, HALF], ["[1]", "*"]], "lr", text),
        ],
        title=text,
    )


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def on_terminal(monkeypatch):
    def shown(document, columns=80, encoding="utf-8", colour=False):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("NO_COLOR", "" if colour else "1")
        terminal = Terminal(io.BytesIO(), encoding=encoding, newline="\n")
        show(document, terminal)
        terminal.seek(0)
        return terminal.read()

    return shown


def test_a_document_can_be_sent_between_processes():
    assert pickle.loads(pickle.dumps(everywhere("a"))) == everywhere("a")


def test_text_aligns_a_table():
    table = doc.Table(["rule", "n"], [["left", "10"], ["midpoint", "1000"]], "lr")
    assert render(doc.Document([table]), "text").splitlines() == [
        "rule         n",
        "--------  ----",
        "left        10",
        "midpoint  1000",
    ]


def test_a_pipe_gets_the_words_as_typed_and_no_control_characters(capsys):
    show(everywhere(AWKWARD))
    output = capsys.readouterr().out
    assert "[red]x[/red]" in output
    assert output.replace("\n", "").isprintable()


def test_a_terminal_gets_colour_unless_it_is_turned_off(on_terminal):
    document = doc.Document([doc.Paragraph([doc.Styled("refuted", doc.Style.REFUTED), AWKWARD])])
    assert "31mrefuted" in on_terminal(document, colour=True)
    plain = on_terminal(document, 200)
    assert "31m" not in plain
    assert "\x1b[2J" not in plain
    assert "[red]x[/red]" in plain


@pytest.mark.parametrize("columns", [10, 30, 70, 200])
def test_a_narrow_terminal_never_splits_a_number(on_terminal, columns):
    blocks = [
        doc.Paragraph(f"it is {LONG_NUMBER} here"),
        doc.Labelled([doc.Item("mean", LONG_NUMBER)]),
        doc.Table(["quantity", "value", "why"], [["mean", LONG_NUMBER, "several short words " * 3]]),
    ]
    assert on_terminal(doc.Document(blocks), columns).count(LONG_NUMBER) == 3


@pytest.mark.parametrize("columns", [20, 40, 60])
def test_prose_and_tables_fit_the_terminal(on_terminal, columns):
    words = "some short words " * 8
    blocks = [doc.Paragraph(words), doc.Labelled([doc.Item("a", words)]), doc.Table(["", ""], [["1", words]])]
    assert (
        max(map(len, on_terminal(doc.Document(blocks), columns).splitlines()))
        <= columns + len("\x1b[2m\x1b[0m") * 2
    )


def test_an_ascii_console_gets_the_case_languages_spellings(on_terminal):
    document = doc.Document([doc.Paragraph("λ ∝ θ ± é 中")])
    assert on_terminal(document, encoding="ascii") == "lambda propto theta +- e \\u4e2d\n"


def test_html_is_well_formed_and_keeps_text_as_text():
    page = ElementTree.fromstring(render(everywhere(AWKWARD), "html").removeprefix("<!DOCTYPE html>"))
    assert not page.findall(".//b")
    assert page.find(".//h1").text == doc.printable(AWKWARD)
    assert page.findall(f".//{MATHML}mfrac")


def test_text_inside_a_formula_is_not_markup():
    formula = doc.Equation(doc.Math("", r"\text{<b>&}"))
    page = ElementTree.fromstring(render(doc.Document([formula]), "html-fragment"))
    assert page.find(f".//{MATHML}mtext").text == "<b>&"


@pytest.mark.parametrize(
    "text", [AWKWARD, "1. one", "- dash", "# hash", "---", "![a](b)", "_a_ x_1", "&amp;"]
)
def test_markdown_reads_back_as_the_text(text):
    markdown = render(doc.Document([doc.Paragraph(text), doc.Table(["a"], [[text]])]), "markdown")
    tokens = MarkdownIt().enable("table").parse(markdown)
    read = [[(c.type, c.content) for c in token.children] for token in tokens if token.type == "inline"]
    expected = [("text", doc.printable(text).strip())]
    assert read == [expected, [("text", "a")], expected]


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=1+1", "'=1+1"),
        (" @a", "' @a"),
        ("-1+2", "'-1+2"),
        ("-oo", "'-oo"),
        ("-1.5e-3", "-1.5e-3"),
        ("a,b", "a,b"),
    ],
)
def test_no_csv_cell_is_a_formula(cell, written):
    text = render(doc.Document([doc.Table(["a"], [[cell]])]), "csv")
    assert list(csv.reader(io.StringIO(text))) == [["a"], [written]]


def test_a_long_formula_breaks_only_at_its_outer_signs():
    term = r"\frac{a + b}{c} \left(x - y\right) e^{-t} "
    assert parts(f"- {term}+ {term}- {term}") == [f"- {term}", f"+ {term}", f"- {term}"]
    assert parts("a + b") == ["a + b"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_stays_within_the_margins(tmp_path):
    long_sum = " + ".join(rf"\frac{{{k}}}{{λ^{{{k}}}}}" for k in range(80))
    formulas = [long_sum, rf"\frac{{{long_sum[:600].rsplit('+', 1)[0]}}}{{2}}", "7" * 5000]
    blocks = [
        *everywhere(AWKWARD).blocks[:2],
        doc.Equation(as_words(AWKWARD)),
        *everywhere(AWKWARD[:40]).blocks[2:],
        *(doc.Equation(doc.Math("7" * 5000, latex)) for latex in formulas),
        doc.Table(list("abcdefgh"), [["0.12345678901234567"] * 8] * 90),
    ]
    (tmp_path / "a.tex").write_text(render(doc.Document(blocks, AWKWARD), "latex"), encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "a.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout


def test_a_result_is_typeset_in_a_notebook():
    class Result(Displayed):
        def document(self):
            return doc.Document([doc.Paragraph(HALF)])

    assert str(Result()) == "x < 1/2"
    assert "<mfrac>" in Result()._repr_html_()
    assert r"\frac{1}{2}" in Result()._repr_latex_()
    assert r"\documentclass" not in Result()._repr_latex_()


def test_an_unknown_format_suggests_the_nearest():
    with pytest.raises(CaseError, match='did you mean "markdown"'):
        render(doc.Document([]), "markdwn")


def test_words_inside_a_formula_read_as_typed():
    words = "prior_P(p<0.5)&{#$%}"
    page = ElementTree.fromstring(render(doc.Document([doc.Equation(as_words(words))]), "html-fragment"))
    assert "".join(page.find(f".//{MATHML}math").itertext()) == words


def test_a_short_start_shares_the_first_line_of_its_chain():
    chain = doc.Chain(
        doc.Math("Z", "Z"), [doc.Link(doc.Math("2/4", ""), "why"), doc.Link(doc.Math("1/2", ""))]
    )
    assert render(doc.Document([chain]), "text").splitlines() == ["  Z = 2/4", "        why", "    = 1/2"]


def test_a_caret_stays_under_its_place_on_a_narrow_screen():
    block = doc.Verbatim(f"{'a' * 50}z{'b' * 30}\n{' ' * 50}^")
    line, caret = ("".join(text for text, _ in row) for row in Layout(40).rows(doc.Document([block])))
    assert len(line) == 40
    assert line.index("z") == caret.index("^")
