"""Runs every example in the manual, in a scratch copy of the example cases."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from verify.cli.app import build_app
from verify.cli.main import COMMANDS
from verify.files.case import parse_toml

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(page):
    """Each command with the output shown under it."""
    text = "".join(blocks(page, "console")).replace("\\\n", " ")
    return re.findall(r"^\$ (?:bayes-verify|scripts/run) (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "cases", tmp_path / "cases")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run_and_print_what_is_shown(page):
    for command, shown in commands(page):
        result = CliRunner().invoke(build_app(COMMANDS), shlex.split(command, comments=True))
        expected = 1 if re.search("^refuted", shown, re.MULTILINE) else 0
        assert result.exit_code == expected, f"{command}\n{result.output}"
        printed = " ".join(result.output.split())
        for line in shown.splitlines():
            assert line.strip() == "..." or " ".join(line.split()) in printed, f"{command}\n{result.output}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page):
    names = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    assert names.keys() - {"__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_toml_parses(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    for text in blocks(page, "toml"):
        assert parse_toml(text)
