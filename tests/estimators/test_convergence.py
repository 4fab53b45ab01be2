import csv
import json
import math
import pickle
import subprocess
import sys
from decimal import Decimal

import pytest
from estimators.problems import coin, integral, posterior, table, two_coins
from typer.testing import CliRunner

from verify.cli.app import build_app
from verify.judge.convergence import converge
from verify.judge.runs.picture import rule_picture
from verify.judge.runs.rates import fit_rate
from verify.report.convergence import convergence_csv, convergence_document, convergence_json
from verify.report.text import Layout

SMOOTH = "exp(t) for t in [0, 2]"
# A third and a seventh fall at like places in their cells at both sizes.
SIZES = [40, 320]
DRAWS = [2**8, 2**11, 2**14]


@pytest.mark.parametrize(
    ("text", "method", "order", "cause"),
    [
        (SMOOTH, "left", 1, "usual"),
        (SMOOTH, "midpoint", 2, "usual"),
        (SMOOTH, "trapezoid", 2, "usual"),
        (SMOOTH, "simpson", 4, "usual"),
        ("t^2 (1 - t)^2 for t in [0, 1]", "midpoint", 4, "vanish"),
        ("t^(-1/2) for t in (0, 1]", "midpoint", 0.5, "pole at u = 0"),
        ("(1 - t)^(-1/2) for t in [0, 1)", "gauss_legendre", 1, "pole at u = 1"),
        ("sqrt(t) for t in [0, 1]", "simpson", 1.5, "not smooth"),
        ("log(t) for t in (0, 1]", "midpoint", 1, "log d"),
        ("abs(t - 1/7) for t in [0, 1]", "simpson", 2, "kink at t = 1/7"),
        ("abs(t - 1/2) exp(t) for t in [0, 1]", "simpson", 4, "edges of the intervals"),
        ("indicator(t < 1/3) for t in [0, 1]", "midpoint", 1, "jump at t = 1/3"),
        ("1/(1 + t)^(5/2) for t in [0, oo)", "trapezoid", 1.5, "not smooth at u = 0"),
    ],
)
def test_each_rule_has_its_order(text, method, order, cause):
    series = table(integral(text), method=method, n=SIZES)[method]
    assert series.predicted_order == pytest.approx(order)
    assert series.fitted_order == pytest.approx(order, abs=0.06)
    assert cause in series.explanation


@pytest.mark.parametrize(
    ("method", "order"),
    [("monte_carlo", 0.5), ("antithetic", 0.5), ("importance", 0.5), ("rejection", 0.5), ("stratified", 1.5)],
)
def test_each_sampler_has_its_order(method, order):
    series = table(integral(SMOOTH), method=method, n=DRAWS, replicates=60)[method]
    assert series.predicted_order == order
    assert series.fitted_order == pytest.approx(order, abs=0.1)


@pytest.mark.parametrize(
    ("quantity", "method", "order"),
    [("mean", "sobol", 1.5), ("mean", "metropolis", 0.5), ("mode", "random_search", 1)],
)
def test_the_other_stochastic_methods_have_theirs(quantity, method, order):
    series = table(coin(), quantity, method=method, n=DRAWS[::2], replicates=20)[method]
    assert (series.predicted_order, series.fitted_order) == (order, pytest.approx(order, abs=0.25))


def test_methods_that_beat_every_power():
    for method, n in (("gauss_legendre", 8), ("tanh_sinh", 48)):
        series = table(integral(SMOOTH), method=method, n=n)[method]
        assert series.predicted_order is None
        assert series.rows[0].digits > 13
    (row,) = table(coin(), method="golden_section", n=20).rows
    assert row.error < 0.62**20 / 2


def test_round_off_is_never_fitted():
    series = table(integral(SMOOTH), method="simpson", n=[20, 40, 80, 10**4, 10**5])["simpson"]
    assert [row.at_floor for row in series.rows] == [False, False, False, True, True]
    assert series.fitted_order == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(
    ("text", "method", "words"),
    [
        ("t^3 - t for t in [0, 3]", "simpson", "exact"),
        ("t^9 for t in [0, 1]", "gauss_legendre", "exact from n = 5"),
        ("t^(-2/3) for t in (0, 1]", "monte_carlo", "variance is infinite"),
        ("t^(-1/2) for t in (0, 1]", "trapezoid", "at an end, where it is infinite"),
        ("1/t for t in (0, 1]", "midpoint", "diverges"),
    ],
)
def test_departures_are_explained(text, method, words):
    series = table(integral(text), method=method, n=[4, 8])[method]
    assert words in f"{series.theory} {series.explanation}"


def test_a_spike_is_pointed_out():
    needle = posterior("t ~ 0.9 Normal(0, 1) + 0.1 Normal(2, 0.00001)")
    assert "spike of width 1.0e-5 at 2.0" in " ".join(table(needle, method="midpoint", n=10).notes)
    assert "spike" not in " ".join(table(coin(), method="midpoint", n=10).notes)


def test_a_second_dimension_halves_the_order_of_a_grid():
    series = table(two_coins(), "mean(a)", method="midpoint", n=[40**2, 80**2, 160**2])["midpoint"]
    assert (series.predicted_order, series.fitted_order) == (1, pytest.approx(1, abs=0.02))


def test_a_fitted_map_reaches_what_the_logistic_one_cannot():
    far = posterior(("a ~ Normal(100, 1)", "b ~ Normal(a, 2)"))
    errors = [
        table(far, "mean(b)", method="midpoint", n=64**2, map=m).rows[0].error for m in ("textbook", None)
    ]
    assert errors[0] > 50
    assert errors[1] < 1e-4


def test_fitting_a_rate():
    rate = fit_rate([10, 100, 1000, 10**4], [3e-2, 3e-4, 3e-6, 1e-16], floor=1e-15)
    assert (rate.order, rate.sizes) == (pytest.approx(2), (10, 100, 1000))
    assert fit_rate([10, 100], [Decimal("1e-2000"), Decimal("1e-2003")]).order == pytest.approx(3)
    assert fit_rate([10, 100, 1000], [1.0, math.inf, 0.0]) is None


def test_the_table_grows_and_says_when_it_is_whole():
    updates = list(converge(coin(), method="midpoint,simpson", n="10,20"))
    assert sorted({len(update.rows) for update in updates}) == [0, 1, 2, 3, 4]
    assert [update.complete for update in updates] == [False] * (len(updates) - 1) + [True]


@pytest.fixture(scope="module")
def usual():
    return table(coin(), replicates=10)


def test_both_kinds_of_estimate_close_in_on_the_mean(usual):
    assert {series.stochastic for series in usual.series} == {False, True}
    for series in usual.series:
        assert series.rows[-1].estimate == pytest.approx(4 / 7, abs=2e-3 if series.stochastic else 1e-11)


def test_the_tables_fit_eighty_columns(usual):
    lines = ["".join(text for text, _ in row) for row in Layout(80).rows(convergence_document(usual))]
    assert max(map(len, lines)) <= 80
    assert sum(line.split()[:2] == ["n", "estimate"] for line in lines) == len(usual.series)


def test_csv_and_json_keep_every_digit(usual):
    header, first, *_ = csv.reader(convergence_csv(usual).splitlines())
    assert header[:4] == ["method", "n", "estimate", "error"]
    assert (
        float(first[2])
        == json.loads(convergence_json(usual))["rows"][0]["estimate"]
        == usual.rows[0].estimate
    )


def test_a_result_unpickles_without_the_heavy_libraries(usual):
    script = (
        "import sys, pickle; pickle.load(sys.stdin.buffer); assert not {'numpy', 'sympy'} & {*sys.modules}"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], input=pickle.dumps(usual), check=False).returncode == 0
    )


def test_the_rectangles_add_up_to_the_estimate():
    picture = rule_picture(integral("4 - (t - 1)^2 for t in [-1, 3]"), "integral", n=10)
    assert sum((right - left) * height for (left, height), (right, _) in picture.shapes) == pytest.approx(
        10.72
    )


def run(*arguments):
    return CliRunner().invoke(
        build_app(["converge"]), ["converge", "--integral", SMOOTH, *map(str, arguments)]
    )


def test_the_command_prints_latex_and_draws(tmp_path):
    plot, rectangles = tmp_path / "error.svg", tmp_path / "rule.png"
    done = run("--n", "4,1e1", "--format", "latex", "--plot", plot, "--rectangles", rectangles)
    assert done.exit_code == 0
    assert r"\toprule" in done.stdout
    assert b"<svg" in plot.read_bytes()
    assert rectangles.read_bytes().startswith(b"\x89PNG")


def test_a_deadline_keeps_the_rows_so_far():
    run("--n", "4")
    done = run("--method", "midpoint", "--n", "10,1e10", "--timeout", "1.5", "--format", "csv")
    assert done.exit_code == 3
    assert [line.split(",")[1] for line in done.stdout.splitlines()] == ["n", "10"]
