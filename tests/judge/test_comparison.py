import math
from pathlib import Path

import pytest
from scipy import stats

from verify.files.case import spec_from
from verify.judge.comparison.table import compare
from verify.judge.loading import solver_for
from verify.language.errors import CaseError


def compared(*priors, likelihood=None, conjugate=False, **data):
    shared = {"data": data} | ({"likelihood": likelihood} if likelihood else {})
    first, *others = (spec_from({"prior": prior, **shared}, Path()) for prior in priors)
    return compare(solver_for(first), tuple(others), conjugate=conjugate)


def test_two_beta_posteriors():
    (p,) = compared("p ~ Uniform(0, 1)", "p ~ Beta(3, 2)", likelihood="x ~ Binomial(8, p)", x=2).parameters
    a, b = stats.beta(3, 7), stats.beta(5, 8)
    truths = [(a.mean(), b.mean()), (a.var(), b.var()), (2 / 8, 4 / 11), (a.ppf(0.95), b.ppf(0.95))]
    for (first, second), (x, y) in zip(p.quantities.values(), truths, strict=True):
        shown = [float(first.value), float(second.value), float(second.difference)]
        assert shown == pytest.approx([x, y, y - x], rel=1e-7)
    assert p.quantities["mean"][1].exact == "5/13"


@pytest.mark.parametrize(
    ("first", "second", "size"),
    [
        ("t ~ Normal(0, 1)", "t ~ Normal(1, 1)", math.erf(0.5 / math.sqrt(2))),
        ("t ~ Normal(0, 1)", "t ~ Normal(10^-6, 1)", 1e-6 / math.sqrt(2 * math.pi)),
        ("t ~ Normal(0, 1)", "u ~ Normal(1000, 1)", 1),
        ("t ~ Exponential(1)", "t ~ Exponential(2)", 1 / 4),
        ("t ~ Beta(0.001, 1)", "t ~ Beta(0.002, 1)", 1 / 4),
        ("t ~ Uniform(0, 1)", "t ~ Uniform(0, 3)", 2 / 3),
        ("t ~ Uniform(0, 1)", "t ~ Discrete(1/3: 0.1, 0.9: 0.9)", 0.8),
        ("t ~ Discrete(0.35: 0.5, 2: 0.5)", "t ~ Discrete(0.35: 0.2, 2: 0.8)", 0.3),
        ("k ~ Poisson(1)", "k ~ Poisson(2)", 2 / math.e - 3 / math.e**2),
        ("t ~ Beta(2, 2)", "t ~ t(1 - t) on [0, 1]", 0),
    ],
)
def test_the_largest_gap_between_cdfs(first, second, size):
    (gap,) = compared(first, second).parameters[0].gaps
    assert float(gap.size) == pytest.approx(size, rel=3e-4)


def test_a_moment_that_is_not_finite_has_no_difference():
    comparison = compared("t ~ Exponential(1)", "t ~ HalfCauchy(1)", "t ~ Cauchy(0, 1)")
    means = comparison.parameters[0].quantities["mean"]
    assert [(mean.value, mean.difference) for mean in means] == [
        ("1", None),
        ("oo", None),
        ("undefined", None),
    ]
    assert comparison.complete


def test_an_improper_posterior_is_said_so():
    comparison = compared("p ~ Beta(1, 1)", "p ~ 1/p on (0, 1)", likelihood="x ~ Binomial(3, p)", x=0)
    assert comparison.parameters[0].gaps[0].size == "undefined"
    assert any("B is improper" in note for note in comparison.notes)


@pytest.mark.parametrize(
    ("prior", "likelihood", "y", "matched"),
    [
        ("t ~ Triangular(0, 1, 1/2)", "y ~ Binomial(9, t)", 9, "Beta(a=5/2, b=5/2)"),
        ("t ~ Uniform(0, 6)", "y ~ Poisson(t)", [0, 0], "Gamma(shape=3, rate=1)"),
        ("t ~ Uniform(0, 1)", "y ~ Exponential(t)", [1, 2], "Gamma(shape=3, rate=6)"),
        ("t ~ Uniform(0, 6)", "y ~ Normal(0, var=t)", [1, 2], "InverseGamma(shape=5, scale=12)"),
        ("t ~ Laplace(1, sqrt(2))", "y ~ Normal(t, 3)", [1, 2], "Normal(mean=1, sd=2)"),
        ("t ~ Uniform(0, 8)", "y ~ Uniform(0, t)", [1, 2], "Pareto(minimum=8/3, shape=3)"),
    ],
)
def test_the_conjugate_prior_has_the_priors_mean_and_variance(prior, likelihood, y, matched):
    _, conjugate = compared(prior, likelihood=likelihood, conjugate=True, y=y).cases
    assert conjugate.model.lines[0][1] == f"t ~ {matched}"


@pytest.mark.parametrize(
    ("prior", "likelihood", "reason"),
    [
        ("t ~ Normal(0, 1)", "y ~ Cauchy(t, 1)", "no standard family"),
        ("t ~ Cauchy(0, 1)", "y ~ Normal(t, 1)", "no finite mean"),
        ("t ~ Normal(-1, 1)", "y ~ Poisson(t)", "no Gamma distribution"),
    ],
)
def test_a_missing_conjugate_is_explained(prior, likelihood, reason):
    with pytest.raises(CaseError, match=reason):
        compared(prior, likelihood=likelihood, conjugate=True, y=2)


def test_several_parameters_are_matched_by_name():
    first, second = ["a ~ Normal(0, 1)", "b ~ Normal(a, 1)"], ["b ~ Normal(2, 1)", "a ~ Normal(0, 1)"]
    a, b = compared(first, second).parameters
    assert (a.name, a.gaps[0].size) == ("a", "0")
    assert [float(b.quantities[name][1].difference) for name in ("mean", "variance")] == [2, -1]
