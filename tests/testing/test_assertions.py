import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import find, given, settings

import verify
from verify.testing import assert_claim, assert_close, assert_converges
from verify.testing.strategies import cases

pytest_plugins = ["pytester"]
SEEDED = settings(max_examples=25, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def cubic():
    return verify.Case(integral="t^3 for t in [0, 1]")


def midpoint(n):
    return np.mean(((np.arange(n) + 0.5) / n) ** 3)


def test_claims_and_numbers(cubic):
    assert_claim(cubic, "integral = 1/4")
    assert_close(Fraction(1, 4), cubic, "integral", digits=40)
    assert_close(0.25 + 1e-9, cubic, "integral", digits=8)
    with pytest.raises(AssertionError, match="refuted"):
        assert_claim(cubic, "integral = 1/3")
    for wrong in (0.25 + 1e-8, float("nan")):
        with pytest.raises(AssertionError, match="correct digits"):
            assert_close(wrong, cubic, "integral", digits=8)


def test_sound_estimators_converge(cubic):
    assert assert_converges(midpoint, cubic, "integral", order=2).order == pytest.approx(2, abs=0.01)
    assert_converges(lambda n, rng: np.mean(rng.random(n) ** 3), cubic, "integral", order=0.5)
    assert_converges(midpoint, cubic, "integral", order=1, at_least=True)


@pytest.mark.parametrize(
    ("estimator", "order", "fault"),
    [
        (lambda n: np.mean((np.arange(n) / n) ** 3), 2, "wrong rate"),
        (midpoint, 1, "wrong rate"),
        (lambda n: midpoint(n) + 1e-5, 2, "wrong limit"),
        (lambda n: midpoint(n) + 1e-7, 2, "wrong"),
        (lambda n, seed: np.mean(np.random.default_rng(seed).random(n) ** 3.05), 0.5, "wrong"),
        (lambda n, rng: np.mean(rng.random(round(n**0.5)) ** 3), 0.5, "wrong rate"),
        (lambda n: float("nan"), 2, "not a finite number"),
    ],
)
def test_a_wrong_limit_or_rate_fails_with_its_table(cubic, estimator, order, fault):
    with pytest.raises(AssertionError, match=f"(?s){fault}.*relative error"):
        assert_converges(estimator, cubic, "integral", order=order)


@SEEDED
@given(cases("nasty"))
def test_the_reference_gives_the_known_answers(known):
    for quantity in ("log_marginal", "mean"):
        found, expected = known.case.reference(quantity, digits=20).value, known.answers[quantity]
        assert found == expected or abs(found - expected) <= 1e-14 * abs(expected)


def test_a_failure_shrinks_to_a_small_model():
    smallest = find(
        cases("nasty", kinds=["beta-binomial"]),
        lambda known: known.answers["marginal"] < 0.4,
        settings=SEEDED,
    )
    assert smallest.data["n"] <= 2
    assert smallest.prior in ("p ~ Beta(1, 1)", "p ~ Beta(1, 2)", "p ~ Beta(2, 1)")


def test_a_slice_of_the_soak_finds_no_fault():
    counts = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "soak.py"))["soak"](
        claims=200, seed=1
    )
    assert counts["proved"] > 50
    assert counts["wrong"] == counts["crash"] == counts["unread"] == 0


def test_the_plugin_collects_claims_only_where_it_is_told_to(pytester):
    folder = pytester.mkdir("models")
    (folder / "a.toml").write_text('prior = "p ~ Beta(1, 2)"\nclaims = ["mean = 1/3", "mean = 1/2"]')
    (folder / "broken.toml").write_text('prior = "p ~')
    (folder / "ruff.toml").write_text("line-length = 80")
    pytester.runpytest_subprocess().assert_outcomes()
    pytester.makeini("[pytest]\nbayes_cases = models")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["*refuted*mean = 1/2*", "*1/3*"])
