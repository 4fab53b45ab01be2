import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from verify.api.case import Case
from verify.cli.app import build_app
from verify.language.errors import DeadlineError

CASE = """title = "Calls & <b>λ</b> at 100%"
prior = "λ ~ Gamma(2, 1)"
likelihood = "y ~ Poisson(λ)"
claims = ["mean = 9/4", "mode = 9/4"]
[data]
y = [1, 4, 2]
"""


def report(*arguments):
    return CliRunner().invoke(build_app(["report"]), ["report", *map(str, arguments)])


@pytest.fixture
def case(tmp_path):
    (tmp_path / "case.toml").write_text(CASE, encoding="utf-8")
    return tmp_path / "case.toml"


@pytest.fixture
def late_tables(monkeypatch):
    def late(*arguments, **options):
        raise DeadlineError("no answer in time")

    monkeypatch.setattr(Case, "converge", late)


def test_the_page_has_every_section_and_needs_no_other_file(case, tmp_path):
    result = report(case, "-o", tmp_path / "out.html")
    assert result.exit_code == 1  # The mode is 2.
    text = (tmp_path / "out.html").read_text(encoding="utf-8")
    page = ElementTree.fromstring(text.removeprefix("<!DOCTYPE html>"))
    sections = ["Model", "Verdicts", "Answer key", "Derivation", "Plots", "Numerical methods"]
    assert [heading.text for heading in page.iter("h2")] == sections
    assert page.find(".//h1").text == "Calls & <b>λ</b> at 100%"
    assert [image.get("src")[:5] for image in page.iter("img")] == ["data:"] * 6
    assert all(method in text for method in ("grid", "random_search", "midpoint", "monte_carlo"))
    assert "\\" not in "".join(page.itertext())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["case.toml", "out.html"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.usefixtures("late_tables")
def test_the_latex_compiles_with_its_figures_under_any_name(case, tmp_path):
    report(case, "-o", tmp_path / "week #5.tex")
    (tmp_path / "week #5.tex").rename(tmp_path / "a.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "a.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout


@pytest.mark.usefixtures("late_tables")
def test_a_late_part_is_said_so_and_the_rest_is_kept(tmp_path):
    result = report("--integral", "t^2 for t in [0, 3]", "--claim", "integral = 9", "-o", tmp_path / "out.md")
    assert result.exit_code == 3
    assert "no answer in time" in result.stdout
    text = (tmp_path / "out.md").read_text(encoding="utf-8")
    assert "Left out: the tables for integral." in text
    assert "**proved**" in text
    (figure,) = re.findall(r"!\[.*\]\((.*)\)", text)
    assert (tmp_path / figure).read_bytes().startswith(b"\x89PNG")


def test_bad_input_leaves_an_earlier_report_alone(tmp_path):
    (tmp_path / "out.html").write_text("earlier")
    assert report("--prior", "p ~ Betta(1, 1)", "-o", tmp_path / "out.html").exit_code == 2
    assert (tmp_path / "out.html").read_text() == "earlier"


def test_the_case_file_is_never_overwritten(case):
    named_like_a_page = case.rename(case.with_suffix(".md"))
    assert "input files" in report(named_like_a_page, "-o", named_like_a_page).stderr
    assert named_like_a_page.read_text(encoding="utf-8") == CASE
