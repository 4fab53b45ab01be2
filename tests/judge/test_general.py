"""The formulas are textbook conjugate results (Gelman et al., Bayesian Data Analysis, chapters 2 and 3)."""

from functools import cache

import pytest

from verify.judge.check import judge_claim
from verify.judge.loading import solver_for
from verify.model.reading.claim import read_claim
from verify.model.spec import CaseSpec

COUNTS, READINGS = (1, 4, 0, 2), (3, 4, 1, 2)
CASES = {
    "binomial": (["p ~ Beta(a, b)"], "x ~ Binomial(n, p)", {"a": 2, "b": 3, "n": 12, "x": 5}),
    "flat": (["p ~ Uniform(0, 1)"], "x ~ Binomial(n, p)", {"n": 12, "x": 5}),
    "haldane": (["p ~ 1/(p(1-p)) on (0, 1)"], "x ~ Binomial(n, p)", {"n": 12, "x": 5}),
    "sine": (["p ~ pi/2 sin(pi p) on [0, 1]"], "x ~ Binomial(n, p)", {"n": 1, "x": 1}),
    "successes": (["p ~ Uniform(0, 1)"], "p^n", {"n": 4}, "n >= 1"),
    "null": (["p ~ 1/2 Point(1/2) + 1/2 Uniform(0, 1)"], "x ~ Binomial(n, p)", {"n": 10, "x": 6}),
    "table": (["p ~ Discrete(0.25: 0.5, 0.75: 0.5)"], "x ~ Binomial(n, p)", {"n": 3, "x": 1}),
    "poisson": (["t ~ Gamma(a, b)"], "y ~ Poisson(t)", {"a": 2, "b": 3, "y": COUNTS, "n": "len(y)"}),
    "exposure": (["t ~ Gamma(2, 1)"], "y ~ Poisson(t w)", {"y": COUNTS, "w": READINGS}, "w > 0"),
    "normal": (["mu ~ Normal(m, 2)"], "y ~ Normal(mu, 3)", {"m": 1, "y": READINGS, "n": "len(y)"}),
    "variance": (["v ~ InverseGamma(2, b)"], "y ~ Normal(m, var=v)", {"m": 1, "b": 3, "y": READINGS}),
    "pareto": (["t ~ Pareto(m, k)"], "y ~ Uniform(0, t)", {"m": 3, "k": 2, "y": READINGS, "n": "len(y)"}),
    "window": (["t ~ 1 on (-oo, oo)"], "y ~ Uniform(t - 2, t + 2)", {"y": READINGS}),
    "cauchy": (["t ~ 1 on (-oo, oo)"], "y ~ Cauchy(t, 1)", {"y": READINGS}),
    "cut": (["t ~ Uniform(0, c)"], "y ~ Exponential(t)", {"c": 2, "y": 3}),
    "thinned": (["N ~ Poisson(10)"], "x ~ Binomial(N, 0.3)", {"x": 4}),
    "test": (["d ~ Bernoulli(0.02)"], "t ~ Bernoulli(0.9d + 0.1(1 - d))", {"t": 1}),
    "laplace": (["v ~ Exponential(1/2)"], "y ~ Normal(0, var=v)", {"y": 2}),
    "symbol": (["p ~ 2p/c on [0, c]; 2(1-p)/(1-c) on [c, 1]"], "p^2", {}, "0 < c < 1"),
    "improper": (["p ~ 1/p on (0, 1)"], "x ~ Binomial(n, p)", {"n": 3, "x": 0}),
    "two": (
        ["v ~ 1/v on (0, oo)", "mu ~ 1 on (-oo, oo)"],
        "y ~ Normal(mu, var=v)",
        {"y": READINGS, "n": "len(y)", "S": "sum((y - mean(y))^2)"},
    ),
}


@cache
def solver(case):
    prior, likelihood, data, *assume = CASES[case]
    spec = CaseSpec(prior=(*prior,), likelihood=(likelihood,), assume=(*assume,), data=(*data.items(),))
    return solver_for(spec)


def judged(case, claim):
    return judge_claim(solver(case), read_claim(claim, solver(case).problem))


NUMBERS = [
    ("binomial", "mean = (a + x)/(a + b + n)", "mean = (2 + x)/(a + b + n)"),
    ("binomial", "marginal = choose(n, x) beta(a + x, b + n - x)/beta(a, b)", "marginal = 1/(n + 1)"),
    ("binomial", "mode = (x + 1)/(n + 3)", "mode = (a + x - 1)/(a + b + n - 2)"),
    ("binomial", "E(log(p)) = digamma(a + x) - digamma(a + b + n)", "E(log(p)) = log((a + x)/(a + b + n))"),
    ("binomial", "mean > x/(n + 5)", "mean < x/n"),
    ("binomial", "mean = x/(n + 5) ± 0.4", "mean = x/(n + 5) ± 0.39"),
    ("flat", "mode = {x/n}", "mode = {x/n, 0}"),
    ("sine", "mean = 1/2 + (2x - 1)(1/2 - 4/pi^2)", "marginal = 1/(n + 1)"),
    (
        "successes",
        "interval(0.9) = [0.05^(1/(n + 1)), 0.95^(1/(n + 1))]",
        "interval(0.9) = [0.05^(1/(n + 1)), 0.95^(1/5)]",
    ),
    (
        "null",
        "bayes_factor(p = 1/2) = (n + 1) choose(n, x)/2^n",
        "bayes_factor(p = 1/2) = 11 choose(n, x)/2^n",
    ),
    ("poisson", "predictive(y = 0) = ((b + n)/(b + n + 1))^(a + sum(y))", "mean = (a + max(y) + 3)/(b + n)"),
    ("variance", "mode = (2b + sum((y - m)^2))/(len(y) + 6)", "mode = (2b + sum((y - m)^2))/10"),
    ("pareto", "mode = max(m, max(y))", "mode = max(y)"),
    ("window", "mean = (min(y) + max(y))/2", "mean = mean(y)"),
    ("laplace", "marginal = exp(-abs(y))/2", "marginal = exp(-y)/2"),
    ("symbol", "prior_integral = 1", "prior_mean = 1/2"),
    ("symbol", "prior_mean < 2/3", "prior_mean < 0.66"),
]

DISTRIBUTIONS = [
    ("binomial", "posterior = Beta(7, 10)", "posterior = Beta(7, 10) on [0, 0.9]"),
    ("binomial", "posterior = Beta(a + x, b + n - x)", "posterior = Beta(a + x, 10)"),
    ("binomial", "prior = Beta(a, b)", "prior = Beta(b, a)"),
    ("binomial", "posterior = 80080 p^6 (1-p)^9", "posterior = 80081 p^6 (1-p)^9"),
    ("binomial", "posterior = 8.01e4 p^6 (1-p)^9", "posterior = 8.00e4 p^6 (1-p)^9"),
    ("binomial", "posterior ∝ (p/(1-p))^x p (1-p)^(n+2)", "posterior ∝ p^6 (1-p)^9 (1 + p/10^35)"),
    ("flat", "posterior ∝ p^5 (1-p)^7", "posterior ∝ p^5 (1-p)^7 (1 + exp(-10^9 (p - 0.123)^2))"),
    ("flat", "posterior ∝ 3p^5 (1-p)^7", "posterior ∝ p^5 (1-p)^7 (1 + indicator(0.31 < p < 0.3101))"),
    ("sine", "posterior ∝ p sin(pi p/2) cos(pi p/2)", "posterior ∝ p sqrt(sin(2 pi p))"),
    ("null", "posterior = 0.693 Point(1/2) + 0.307 Beta(7, 5)", "posterior = Beta(7, 5)"),
    ("null", "posterior ∝ 1155 Point(1/2) + 512 Beta(7, 5)", "posterior ∝ 6.95 Point(1/2) + 3.05 Beta(7, 5)"),
    ("table", "posterior = Discrete(0.25: 0.75, 0.75: 0.25)", "posterior = Discrete(0.25: 0.74, 0.75: 0.26)"),
    ("table", "posterior ∝ p^x (1-p)^(n-x)", "posterior = p^x (1-p)^(n-x)"),
    ("poisson", "posterior = Gamma(9, scale=0.143)", "posterior = Gamma(9, scale=0.142)"),
    ("poisson", "posterior = Gamma(a + sum(y), b + n)", "posterior = Gamma(a + sum(y), b + 4)"),
    ("exposure", "posterior = Gamma(2 + sum(y), 1 + sum(w))", "posterior = Gamma(2 + sum(y), 11)"),
    ("normal", "posterior = Normal(1.96, var=1.44)", "posterior = Normal(1.96, 1.44)"),
    (
        "normal",
        "posterior = Normal((9m + 4 sum(y))/(9 + 4n), precision=1/4 + n/9)",
        "posterior = Normal((9m + 4 sum(y))/(9 + 4n), 1.20)",
    ),
    ("pareto", "posterior = Pareto(max(m, max(y)), k + n)", "posterior = Pareto(max(y), k + n)"),
    ("pareto", "posterior ∝ t^-7", "posterior ∝ t^-7 on (3, oo)"),
    ("cauchy", "posterior ∝ 1/prod(1 + (t - y)^2)", "posterior ∝ 1/(1 + sum((t - y)^2))"),
    ("cut", "posterior = Gamma(2, y) on [0, c]", "posterior = Gamma(2, y)"),
    ("thinned", "posterior = exp(-7) 7^(N - x)/(N - x)!", "posterior = Poisson(7)"),
    ("test", "posterior = Bernoulli(0.155)", "posterior = Bernoulli(0.156)"),
    ("symbol", "prior = Triangular(0, 1, c)", "prior = Triangular(0, 1, 1/2)"),
    ("improper", "posterior ∝ (1-p)^3/p", "posterior = (1-p)^3/p"),
    ("two", "posterior(v) = InverseGamma((n - 1)/2, S/2)", "posterior(v) = InverseGamma(n/2, S/2)"),
    (
        "two",
        "posterior(mu) = StudentT(n - 1, mean(y), sqrt(S/(n (n - 1))))",
        "posterior(mu) = StudentT(n - 1, mean(y), sqrt(S)/n)",
    ),
    (
        "two",
        "posterior ∝ v^(-n/2 - 1) exp(-sum((y - mu)^2)/(2v))",
        "posterior ∝ v^(-n/2) exp(-sum((y - mu)^2)/(2v))",
    ),
]


@pytest.mark.parametrize(("case", "true", "false"), NUMBERS + DISTRIBUTIONS)
def test_a_true_claim_is_proved_and_its_near_miss_refuted(case, true, false):
    assert judged(case, true).verdict == "proved"
    assert judged(case, false).verdict == "refuted"


@pytest.mark.parametrize(
    ("error", "counterexample", "advice"),
    [
        ("choose(n, 61)/10^40", "n = 61, x = 0", "n < 61"),
        ("max(0, n - 2500)", "n = 2501, x = 0", "n <= 2500"),
        ("indicator(n = 3x + 50)", "n = 50, x = 0", "n != 3x + 50"),
        ("(n - 12) exp(-n - 90)", "n = 0, x = 0", "n = 12"),
    ],
)
def test_a_formula_that_fits_only_some_data_gets_its_least_counterexample(error, counterexample, advice):
    finding = judged("flat", f"mean = (x + 1)/(n + 2) + {error}")
    assert (finding.verdict, finding.right_at_data) == ("refuted", True)
    assert f"Counterexample: {counterexample}." in finding.reason
    assert f'assume = ["{advice}"]' in finding.reason


def test_a_formula_that_is_wrong_at_the_data_is_not_called_right_there():
    assert not judged("flat", "mean = x/n").right_at_data


def test_data_without_a_posterior_refute_a_finite_formula():
    finding = judged("haldane", "mean = x/n")
    assert finding.verdict == "refuted"
    assert 'assume = ["x > 0", "n > x"]' in finding.reason or 'assume = ["n > x", "x > 0"]' in finding.reason


def test_values_where_the_formula_is_undefined_are_left_out_and_listed():
    assert "undefined there: n = 0." in judged("flat", "mode = x/n").reason
    assert judged("haldane", "posterior = Beta(x, n - x)").verdict == "proved"


def test_a_formula_undefined_at_the_data_is_refuted():
    assert judged("flat", "mean = (x + 1)(n - 12)/((n + 2)(2n - 24)) * 2").verdict == "refuted"


def test_the_reason_says_which_names_vary():
    reason = judged("binomial", "mean = (x + 2)/(n + 5)").reason
    assert "for all n and x (whole numbers, 0 <= x <= n), keeping a = 2, b = 3" in reason


def test_a_kernel_claimed_as_a_density_is_told_its_mass():
    assert "it integrates to 1/80080" in judged("binomial", "posterior = p^6 (1-p)^9").reason


def test_arguments_that_no_family_takes_are_refuted():
    assert judged("improper", "posterior = Beta(0, 4)").verdict == "refuted"
