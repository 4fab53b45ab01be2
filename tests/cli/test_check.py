import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from verify.cli.app import build_app
from verify.cli.main import COMMANDS

CASES = Path(__file__).parents[2] / "cases"
PARABOLIC = str(CASES / "parabolic-prior.toml")


def run(*arguments):
    return CliRunner().invoke(build_app(COMMANDS), [str(argument) for argument in arguments])


def test_every_example_case_holds():
    result = run("check", CASES, "--format", "json")
    verdicts = {
        claim.get("verdict") for case in json.loads(result.stdout)["cases"] for claim in case["claims"]
    }
    assert (result.exit_code, verdicts) == (0, {"proved", "confirmed"})


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        (["mean = 4/7"], 0),
        (["mean = 4/7", "mean ≈ 5/9"], 3),
        (["mean ≈ 5/9", "mean = 1/2"], 1),
        (["mean = 1/2", "mean = 9^9^9"], 2),
    ],
)
def test_the_gravest_outcome_gives_the_exit_status(claims, status):
    assert run("check", PARABOLIC, *(f"--claim={claim}" for claim in claims)).exit_code == status


def test_nothing_to_check_is_bad_input(tmp_path):
    assert run("check", "--prior", "p ~ Beta(1, 2)").exit_code == 2
    assert run("check", tmp_path).exit_code == 2


def test_a_broken_case_costs_only_itself_and_other_toml_files_are_left_alone(tmp_path):
    (tmp_path / "a.toml").write_text('prior = "p ~ Beta(1, 2)\n')
    (tmp_path / "b.toml").write_text('prior = "p ~ Beta(1, 2)"\nclaims = ["mean = 1/3"]')
    (tmp_path / "pyproject.toml").write_text('[tool.other]\nprior = "none"')
    result = run("check", tmp_path, "--format", "json")
    broken, sound = json.loads(result.stdout)["cases"]
    assert result.exit_code == 2
    assert "error" in broken and "claims" not in broken
    assert sound["claims"][0]["verdict"] == "proved"


def test_data_flags_override_a_file():
    assert run("check", PARABOLIC, "--data", "x=5", "--claim", "mean = 1/2").exit_code == 0


def test_a_misspelt_data_flag_is_not_ignored():
    result = run("check", PARABOLIC, "--data", "X=5")
    assert (result.exit_code, 'did you mean "x"' in result.output) == (2, True)


def test_junit_keeps_users_text_as_text():
    result = run(
        "check",
        PARABOLIC,
        "--format",
        "junit",
        "--claim",
        "mean < 1/2",
        "--claim",
        "<b>\x07",
        "--claim",
        "mean > 1/2",
    )
    root = ElementTree.fromstring(result.stdout)
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [test.get("name") for test in root.iter("testcase")] == ["mean < 1/2", "<b> ", "mean > 1/2"]


def test_solve_needs_only_a_prior():
    result = run("solve", "--prior", "p ~ Beta(a, 2)", "--data", "a=1", "--digits", "5", "--format", "json")
    answers = {row["quantity"]: row for row in json.loads(result.stdout)["answers"]}
    assert (answers["mean"]["exact"], answers["median"]["value"]) == ("1/3", "0.29289")


def test_examples_are_copied_but_never_over_a_file(tmp_path):
    assert "parabolic-prior" in run("examples").stdout
    (tmp_path / "cosine-prior.toml").write_text("mine")
    assert run("examples", "parabolic-prior", "cosine-prior", "--to", tmp_path).exit_code == 0
    assert (tmp_path / "parabolic-prior.toml").read_bytes() == Path(PARABOLIC).read_bytes()
    assert (tmp_path / "cosine-prior.toml").read_text() == "mine"
