import csv
import io
import json

import pytest
from typer.testing import CliRunner

from verify.cli.app import build_app

CASE = 'prior = "p ~ Beta(1, 1)"\nlikelihood = "x ~ Binomial(n, p)"\n[data]\nn = 4\nx = 1\n'


def compare(*arguments):
    return CliRunner().invoke(build_app(["compare"]), ["compare", *map(str, arguments)])


@pytest.fixture
def case(tmp_path):
    (tmp_path / "case.toml").write_text(CASE)
    return tmp_path / "case.toml"


def test_each_prior_is_set_beside_the_cases_own(case):
    result = compare(case, "--prior", "p ~ Beta(2, 2)", "--prior", "p ~ Beta(1, 5)", "--format", "csv")
    means = [row for row in csv.DictReader(io.StringIO(result.stdout)) if row["quantity"] == "mean"]
    assert [row["exact"] for row in means] == ["1/3", "3/8", "1/5"]
    assert float(means[2]["difference"]) == pytest.approx(-2 / 15)


def test_a_repeated_parameter_starts_another_case_when_there_is_no_file():
    priors = ["a ~ Normal(0, 1)", "b ~ Normal(a, 1)", "a ~ Normal(3, 1)"]
    result = json.loads(compare(*(f"--prior={prior}" for prior in priors), "--format", "json").stdout)
    means = [(row["parameter"], row["value"]) for row in result["rows"] if row["quantity"] == "mean"]
    assert means == [("a", "0"), ("a", "3"), ("b", "0"), ("b", "3")]


def test_the_conjugate_is_tabled_and_plotted(case, tmp_path):
    result = compare(case, "--conjugate", "--data", "x=3", "--plot", tmp_path / "both.svg")
    assert result.exit_code == 0
    assert ["mean", "0.66666667", "0.66666667", "0"] in map(str.split, result.stdout.splitlines())
    assert "<svg" in (tmp_path / "both.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give a second case"),
        (["--prior", "p ~ Betta(1, 1)"], "case B"),
        (["--conjugate", "--plot", "both.gif"], ".png, .svg or .pdf"),
    ],
)
def test_bad_input_is_explained(case, flags, message):
    result = compare(case, *flags)
    assert result.exit_code == 2
    assert message in result.stderr
