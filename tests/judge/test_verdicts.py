"""Each true claim, with its near misses. Values are from textbook formulas or from SciPy, as noted."""

import pytest
from scipy import stats

from verify.files.case import spec_from
from verify.judge.check import check_claim
from verify.judge.loading import solver_for
from verify.judge.results import RoutesDisagreeError
from verify.model.evidence import Exact

BINOMIAL = {"likelihood": "x ~ Binomial(n, p)", "data": {"n": 10, "x": 6}}
CASES = {
    "beta": {"prior": "p ~ Beta(2, 2)", **BINOMIAL},
    "flat": {"prior": "p ~ Uniform(0, 1)"},
    "arcsine": {"prior": "p ~ Beta(1/2, 1/2)"},
    "spike": {
        "prior": "p ~ 1/2 Point(1/2) + 1/2 Uniform(0, 1)",
        "likelihood": "x ~ Binomial(2, p)",
        "data": {"x": 2},
    },
    "table": {
        "prior": "p ~ Discrete(0.25: 1, 0.75: 3)",
        "likelihood": "x ~ Bernoulli(p)",
        "data": {"x": [1, 0, 1]},
    },
    "cauchy": {"prior": "t ~ Cauchy(0, 1)"},
    "pareto": {"prior": "t ~ Pareto(1, 1)"},
    "haldane": {"prior": "p ~ 1/(p(1-p)) on (0, 1)", "likelihood": "x ~ Binomial(5, p)", "data": {"x": 0}},
    "censored": {"prior": "r ~ Gamma(2, 1)", "likelihood": "y ~ Exponential(r) observed y > 3"},
    "counts": {"prior": "r ~ Gamma(2, 1)", "likelihood": "y ~ Poisson(r)", "data": {"y": [1, 2]}},
    "normal": {"prior": "m ~ Normal(0, sd=1)", "likelihood": "y ~ Normal(m, sd=1)", "data": {"y": 2}},
    "half": {"prior": "m ~ Normal(0, sd=1) on (0, oo)"},
    "overreach": {"prior": "r ~ Uniform(-1, 1)", "likelihood": "y ~ Poisson(r)", "data": {"y": 0}},
    "unnormalised": {"prior": "t ~ Uniform(1, 2)", "likelihood": "y ~ y on [0, t]", "data": {"y": 0.5}},
    "summary": {
        "prior": "m ~ 1 on (-oo, oo)",
        "likelihood": "z ~ Normal(m, var=1/len(y))",
        "data": {"y": [1, 2, 6], "z": "mean(y)"},
    },
    "whole": {
        "prior": "N ~ 1 on integers [1, 4]",
        "likelihood": "y ~ DiscreteUniform(1, N)",
        "data": {"y": 3},
    },
    "classes": {
        "prior": "t ~ Uniform(0, 1)",
        "likelihood": "y ~ Multinomial(t/2, t/2, 1 - t)",
        "data": {"y": [1, 1, 1]},
    },
}
UPPER_PREDICTIVE = stats.norm(1, 1.5**0.5).ppf(0.975)

CLAIMS = [
    ("beta", "mean = 4/7", ["mean = 4/7 + 10^-200", "mean = 0.6", "mean = oo", "mean = undefined"]),
    ("beta", "mean = 0.5714", ["mean = 0.5715", "mean = 0.57140"]),
    ("beta", "mean ≈ 0.6", ["mean ≈ 0.5"]),
    ("beta", "mean = 0.57 ± 0.002", ["mean = 0.57 ± 0.001"]),
    ("beta", "mean >= 4/7", ["mean > 4/7", "mean < 4/7"]),
    ("beta", "sd = sqrt(4/245)", ["sd = sqrt(4/244)"]),
    ("beta", "pdf(1/2) = 10296/2^12", ["pdf(1/2) = 10296/2^13"]),
    ("beta", "odds(p < 1/2) = 595/1453", ["odds(p < 1/2) = 595/2048"]),
    (
        "beta",
        f"quantile(0.9) = {stats.beta(8, 6).ppf(0.9):.8f}",
        [f"quantile(0.9) = {stats.beta(8, 6).ppf(0.9) + 1e-8:.8f}"],
    ),
    ("beta", "quantile(0.9) = qbeta(0.9, 8, 6)", ["quantile(0.9) = qbeta(0.9, 6, 8)"]),
    ("beta", "predictive(x >= 1, n = 2) = 4/5", ["predictive(x > 1, n = 2) = 4/5"]),
    ("beta", "predictive_sd(x, n = 1) = sqrt(12)/7", ["predictive_sd(x, n = 1) = sqrt(4/245)"]),
    ("flat", "mode = 0.3", ["mode = 1.5", "mode = {0, 1}"]),
    ("flat", "P(p < 1/8) = 0.12", ["P(p < 1/8) = 0.11"]),
    ("flat", "P(p < 1/8) = 0.13", ["P(p < 1/8) = 0.14"]),
    ("flat", "P(abs(p - 1/2) > 1/4) = 1/2", ["P(p^2 < 1/4) = 1/4"]),
    ("arcsine", "mode = {1, 0}", ["mode = {0}", "mode = {0, 1/2, 1}"]),
    ("spike", "P(p = 1/2) = 3/7", ["P(p = 1/2) = 1/2"]),
    ("spike", "P(p <= 1/2) = 1/2", ["P(p < 1/2) = 1/2"]),
    ("spike", "bayes_factor(p = 1/2) = 3/4", ["bayes_factor(p != 1/2) = 3/4"]),
    ("table", "P(p > 0.5) = 9/10", ["P(p > 0.75) = 9/10"]),
    ("table", "prior_integral = 4", ["prior_integral = 1"]),
    ("table", "marginal = 15/128", ["normalizer = 15/128"]),
    ("cauchy", "mean = undefined", ["mean = 0", "mean = oo", "variance = oo"]),
    ("pareto", "mean = oo", ["mean = undefined", "mean = -oo", "mean < 10^100"]),
    ("haldane", "posterior = improper", ["mean = 0", "median = 0", "marginal = oo"]),
    ("censored", "mean = 1/2", ["mean = 3/4"]),
    ("counts", "predictive(y >= 1) = 1 - (3/4)^5", ["predictive(y >= 1) = 1 - exp(-5/3)"]),
    ("counts", "predictive_interval(y, 0.9) = [0, 4]", ["predictive_interval(y, 0.9) = [0, 5]"]),
    (
        "normal",
        f"predictive_interval(y, 0.95) = [{2 - UPPER_PREDICTIVE:.6f}, {UPPER_PREDICTIVE:.6f}]",
        ["predictive_interval(y, 0.95) = [-0.96, 2.96]"],
    ),
    ("normal", "predictive(y = 1) = 1/sqrt(3 pi)", ["predictive(y = 1) = 1/sqrt(2 pi)"]),
    ("half", "mean = sqrt(2/pi)", ["mean = 1/sqrt(2 pi)"]),
    ("overreach", "marginal = (1 - exp(-1))/2", ["marginal = (e - exp(-1))/2"]),
    ("unnormalised", "marginal = 1/2", ["normalizer = 1/4"]),
    ("summary", "mean = 3", ["variance = 1"]),
    ("whole", "P(N = 3) = 4/7", ["P(N < 3.5) = 3/7", "median = 4"]),
    ("classes", "marginal = 1/8", ["marginal = 1/48"]),
]


@pytest.fixture(scope="module")
def solvers():
    return {name: solver_for(spec_from(fields)) for name, fields in CASES.items()}


@pytest.mark.parametrize(
    ("case", "true", "false"), CLAIMS, ids=[f"{case}: {true}" for case, true, _ in CLAIMS]
)
def test_a_true_claim_is_proved_and_its_near_misses_are_refuted(solvers, case, true, false):
    assert check_claim(solvers[case], true).verdict == "proved"
    assert {claim: check_claim(solvers[case], claim).verdict for claim in false} == dict.fromkeys(
        false, "refuted"
    )


def test_agreement_in_digits_never_proves_an_exact_claim(solvers):
    assert check_claim(solvers["beta"], "mean = 4/7", symbolic=False).verdict == "confirmed"
    assert check_claim(solvers["beta"], "mean = 4/7 + 10^-50", symbolic=False).verdict == "refuted"
    assert check_claim(solvers["beta"], "mean > 4/7", symbolic=False).verdict == "undecided"


def test_the_true_value_is_reported_in_closed_form_and_in_digits(solvers):
    result = check_claim(solvers["beta"], "mode = 0.5833")
    assert (result.exact, result.value) == ("7/12", "0.58333333333333333333")


def test_routes_that_disagree_give_no_verdict(monkeypatch):
    from sympy import Rational

    monkeypatch.setattr("verify.exact.route.ExactRoute.solve", lambda *_, **__: Exact(Rational(1, 3)))
    with pytest.raises(RoutesDisagreeError):
        check_claim(solver_for(spec_from({"integral": "t for t in [0, 1]"})), "integral = 1/3")


def test_a_quantile_of_a_kinked_prior_after_a_trillion_trials():
    # The kink is at the peak, so the posterior is symmetric about it.
    case = {"prior": "p ~ Triangular(0, 1, 1/2)", "likelihood": "x ~ Binomial(10^12, p)", "data": {"x": 5e11}}
    solver = solver_for(spec_from(case))
    # The normal law with sd 1/(2 10^6) has its upper quartile 3.3724e-7 above its centre.
    assert check_claim(solver, "quantile(0.75) = 0.5000003372").verdict == "proved"
    assert check_claim(solver, "quantile(0.75) = 0.5000003373").verdict == "refuted"


@pytest.mark.parametrize(
    ("likelihood", "claim", "verdict"),
    [
        ("y ~ Normal(0, sd=s)", "mode = sqrt(sum(y^2)/(len(y) + 1))", "proved"),
        ("y ~ Normal(0, sd=s)", "mode = sqrt(sum(y^2)/4)", "refuted"),
        ("y ~ Exponential(scale=s)", "mode = sum(y)/(len(y) + 1)", "proved"),
        # Counts that are all 0 give no posterior either, and they do happen.
        ("y ~ Poisson(s)", "mean = sum(y)/len(y)", "refuted"),
    ],
)
def test_data_without_a_posterior_are_left_out_only_if_they_have_probability_zero(likelihood, claim, verdict):
    fields = {"prior": "s ~ 1/s on (0, oo)", "likelihood": likelihood, "data": {"y": [1, 2, 3]}}
    assert check_claim(solver_for(spec_from(fields)), claim).verdict == verdict


@pytest.mark.parametrize("weight", ["invlogit(m + 3000)", "tanh(m + 3000)"])
def test_the_average_of_a_bounded_formula_never_reaches_its_bound(solvers, weight):
    assert check_claim(solvers["normal"], f"E({weight}) = 1").verdict == "refuted"
    assert check_claim(solvers["normal"], f"E({weight}) < 1").verdict == "proved"


@pytest.mark.parametrize(
    ("prior", "likelihood", "true", "false"),
    [
        ("t ~ DiscreteUniform(-2, 2)", "t^2", "E(1/t^2) = 2/5", "E(1/t^2) = 1/2"),
        ("t ~ Discrete(0: 1, 1/2: 2, 1: 1)", "t", "E(1/t) = 3/2", "E(1/t) = 2"),
        ("t ~ Poisson(2)", "t", "E(1/t) = (1 - exp(-2))/2", "E(1/t) = 1/2"),
        ("t ~ DiscreteUniform(1, 3)", "log(t)", "E(1/log(t)) = 2/log(6)", "E(1/log(t)) = 3/log(6)"),
        (
            "t ~ DiscreteUniform(0, 3)",
            "sin(pi t/3)^2",
            "E(1/sin(pi t/3)^2) = 4/3",
            "E(1/sin(pi t/3)^2) = 8/3",
        ),
        ("t ~ DiscreteUniform(0, 2)", "1 - 2^(-t)", "E(1/(1 - 2^(-t))) = 8/5", "E(1/(1 - 2^(-t))) = 12/5"),
        ("t ~ DiscreteUniform(0, 1)", "t + atan(t)", "E(1/t) = 1", "E(1/t) = 2"),
        (
            "t ~ DiscreteUniform(-1, 1)",
            "(t + atan(t))^2",
            "E(1/(t + atan(t))^2) = 0.31371",
            "E(1/(t + atan(t))^2) = 0.47057",
        ),
    ],
)
def test_a_point_without_mass_adds_nothing_even_where_the_weight_is_infinite(prior, likelihood, true, false):
    solver = solver_for(spec_from({"prior": prior, "likelihood": likelihood}))
    assert [check_claim(solver, claim).verdict for claim in (true, false)] == ["proved", "refuted"]
