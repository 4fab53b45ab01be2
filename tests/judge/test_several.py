"""Cases with several parameters. Values are from textbook formulas, or from SciPy where that is said."""

import math
from functools import cache

import numpy as np
import pytest
import sympy as sp
from scipy import optimize, special, stats

from verify.files.case import spec_from
from verify.judge.check import check_claim
from verify.judge.loading import solver_for
from verify.judge.several.cells import parts_of
from verify.judge.several.cubature import Numerical
from verify.language.functions import Indicator
from verify.model.reading.claim import read_quantity
from verify.model.tasks import Integral


def flat(*names):
    return [f"{name} ~ 1 on (-oo, oo)" for name in names]


JEFFREYS = {"prior": [*flat("mu"), "s2 ~ 1/s2 on (0, oo)"], "likelihood": "y ~ Normal(mu, var=s2)"}
LOGISTIC = "y ~ Bernoulli(invlogit(a + b x))"
COUNTS = [11, 14, 12]
CASES = {
    "normal": {**JEFFREYS, "data": {"y": [1, 2, 4, 5, 8]}},
    "two points": {**JEFFREYS, "data": {"y": [1, 3]}},
    "one point": {**JEFFREYS, "data": {"y": [1]}},
    "conjugate": {
        "prior": ["s2 ~ InverseGamma(2, 3)", "mu ~ Normal(m, var=s2/k)"],
        "likelihood": "y ~ Normal(mu, var=s2)",
        "data": {"y": [1, 2, 4], "m": 1, "k": 1},
    },
    "cauchy marginal": {"prior": ["s2 ~ InverseGamma(1/2, 1)", "m ~ Normal(3, var=s2)"]},
    "regression": {
        "prior": [*flat("a", "b"), "s2 ~ 1/s2 on (0, oo)"],
        "likelihood": "y ~ Normal(a + b x, var=s2)",
        "data": {"x": [0, 0, 0, 1, 1, 1], "y": [1, 2, 3, 4, 6, 8]},
    },
    "rates": {"prior": ["u ~ Gamma(3, 1)", "v ~ Gamma(2, 1)"]},
    "plane": {"prior": ["a ~ Normal(0, sd=1)", "b ~ Normal(0, sd=1)"]},
    "simplex": {
        "prior": ["p ~ Beta(1, 2)", "q ~ Uniform(0, 1 - p)"],
        "likelihood": "y ~ Multinomial(p, q, 1 - p - q)",
        "data": {"y": [3, 2, 1]},
    },
    "ends": {"prior": flat("a", "b"), "likelihood": "y ~ Uniform(a, b)", "data": {"y": [2, 3, 4, 6, 5, 3]}},
    "spike": {
        "prior": ["p ~ 1/2 Point(1/2) + 1/2 Uniform(0, 1)", "q ~ Uniform(0, p)"],
        "likelihood": "x ~ Binomial(2, p)",
        "data": {"x": 2},
    },
    "change": {
        "prior": ["s ~ DiscreteUniform(1, 59)", "a ~ Exponential(1)", "b ~ Exponential(1)"],
        "likelihood": "y ~ Poisson(b + (a - b) indicator(t < s))",
        "data": {"y": [9] * 20 + [1] * 40, "t": list(range(60))},
    },
    "trials": {
        "prior": ["N ~ Poisson(30)", "p ~ Normal(1/2, sd=1/5) on (0, 1)"],
        "likelihood": "y ~ Binomial(N, p)",
        "data": {"y": COUNTS},
    },
    # Each group's chance has a Beta posterior, but in these coordinates nothing is conjugate.
    "groups": {
        "prior": flat("a", "b"),
        "likelihood": LOGISTIC,
        "data": {"x": [0] * 5 + [1] * 5, "y": [1, 1, 0, 0, 0, 1, 1, 1, 0, 0]},
    },
    "separated": {
        "prior": flat("a", "b"),
        "likelihood": LOGISTIC,
        "data": {"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]},
    },
    "overdispersed": {
        "prior": "(a, b) ~ (a + b)^(-5/2) on (0, oo), (0, oo)",
        "likelihood": "y ~ BetaBinomial(20, a, b)",
        "data": {"y": [0, 1, 2, 9, 4, 15]},
    },
    "two testers": {
        "prior": ["N ~ DiscreteUniform(32, 350)", "p ~ Uniform(0, 1)", "q ~ Uniform(0, 1)"],
        "likelihood": ["k ~ Binomial(N, p)", "both ~ Binomial(k, q)", "new ~ Binomial(N - k, q)"],
        "data": {"k": 20, "both": 3, "new": 12},
    },
    "folded": {
        "prior": ["b ~ 1 on (-oo, oo)", "g ~ Normal(1, sd=1/5)"],
        "likelihood": "exp(-1250 (b - g^2)^2)",
    },
    "folded in three": {
        "prior": [*flat("b", "g", "c")],
        "likelihood": "exp(-(g - 5)^2/2) exp(-200 (b - g^2)^2) exp(-(c - g^2)^2/2)",
    },
    "unknown tails": {
        "prior": [*flat("m"), "s ~ 1/s on (0, oo)", "nu ~ Gamma(2, 0.1)"],
        "likelihood": "y ~ StudentT(nu, m, s)",
        "data": {"y": [1.2, -0.3, 2.5, 0.7, 8.1, 0.9, 1.4, 1.1, 0.2, 1.9, 2.2, 0.6]},
    },
    "four": {
        "prior": [f"{name} ~ Normal(0, sd=1)" for name in "abcd"],
        "likelihood": "y ~ Bernoulli(invlogit(a + b x + c x^2 + d x^3))",
        "data": {"x": [1, 2, 3], "y": [0, 1, 0]},
    },
}


@cache
def solver(name):
    return solver_for(spec_from(CASES[name]))


def verdict(name, claim):
    return check_claim(solver(name), claim).verdict


@pytest.mark.parametrize(
    ("name", "quantity", "right", "wrong"),
    [
        ("normal", "mean(mu)", "4", "41/10"),
        ("normal", "mean(s2)", "15", "15/2"),
        ("normal", "mode", "(4, 30/7)", "(4, 5)"),
        ("normal", "mode(s2)", "5", "30/7"),
        ("normal", "posterior(mu)", "StudentT(4, 4, sqrt(3/2))", "StudentT(5, 4, sqrt(3/2))"),
        ("normal", "pdf(mu, 4)", "3/(8 sqrt(3/2))", "3/8"),
        ("normal", "E(s2^2)", "oo", "225"),
        ("two points", "mean(mu)", "undefined", "2"),
        ("two points", "quantile(mu, 0.75)", "3", "2"),
        ("one point", "mean(mu)", "undefined", "1"),
        ("cauchy marginal", "mean(m)", "undefined", "3"),
        ("conjugate", "mean(mu)", "(k m + sum(y))/(k + len(y))", "(m + sum(y))/(k + len(y))"),
        ("conjugate", "posterior(s2)", "InverseGamma(7/2, 6)", "InverseGamma(4, 6)"),
        ("regression", "mean(b)", "4", "6"),
        ("regression", "cov(a, b)", "-5/3", "5/3"),
        ("rates", "P(u > v)", "11/16", "5/16"),
        ("rates", "E(u/v)", "3", "3/2"),
        ("rates", "E(u - 1/v^2)", "-oo", "oo"),
        ("plane", "P(a b > 0)", "1/2", "1/4"),
        ("plane", "E(max(a, b))", "1/sqrt(pi)", "0"),
        ("simplex", "posterior(q)", "Beta(3, 6)", "Beta(3, 2)"),
        ("simplex", "P(p > q)", "21/32", "1/2"),
        ("ends", "mean(b)", "22/3", "7"),
        ("spike", "P(p = 1/2)", "3/7", "1/2"),
        ("spike", "mean(q)", "9/28", "1/4"),
        ("change", "mode(s)", "20", "21"),
        ("change", "mode", "(20, 60/7, 40/41)", "(20, 9, 1)"),
    ],
)
def test_what_reduces_is_proved(name, quantity, right, wrong):
    assert verdict(name, f"{quantity} = {right}") == "proved"
    assert verdict(name, f"{quantity} = {wrong}") == "refuted"


def trials_mean(function):
    """By SciPy: a plain sum over N of integrals over p."""
    nodes, weights = special.roots_sh_legendre(120)
    n, p = np.ix_(np.arange(max(COUNTS), 120), nodes)
    prior = stats.poisson.pmf(n, 30) * stats.norm.pdf(p, 0.5, 0.2)
    masses = weights * prior * np.prod([stats.binom.pmf(y, n, p) for y in COUNTS], axis=0)
    return (function(n, p) * masses).sum() / masses.sum()


@pytest.mark.parametrize(
    ("name", "quantity", "value"),
    [
        ("groups", "normalizer", lambda: special.beta(2, 3) ** 2),
        ("groups", "mean(b)", lambda: 1),
        ("groups", "sd(b)", lambda: math.sqrt(2 * special.polygamma(1, [2, 3]).sum())),
        ("groups", "P(b > 0)", lambda: 53 / 70),
        ("groups", "P(a + b > 4)", lambda: stats.beta.sf(special.expit(4), 3, 2)),
        ("groups", "quantile(a, 0.975)", lambda: special.logit(stats.beta.ppf(0.975, 2, 3))),
        ("groups", "mode(a)", lambda: math.log(2 / 3)),
        ("groups", "pdf(a, 1)", lambda: 12 * special.expit(1) ** 2 * special.expit(-1) ** 3),
        ("plane", "P(a^2 + b^2 < 2)", lambda: 1 - math.exp(-1)),
        ("trials", "mean(N)", lambda: trials_mean(lambda n, p: n)),
        ("trials", "P(N <= 28)", lambda: trials_mean(lambda n, p: n <= 28)),
    ],
)
def test_the_rest_is_right_to_ten_digits(name, quantity, value):
    truth = value()
    unit = 10.0 ** (math.floor(math.log10(abs(truth))) - 9)
    assert verdict(name, f"{quantity} = {truth:.9e}") in ("proved", "confirmed")
    assert verdict(name, f"{quantity} = {truth + unit:.9e}") == "refuted"


def test_a_joint_mode_without_a_closed_form():
    assert verdict("groups", f"mode = ({math.log(2 / 3):.12f}, {math.log(9 / 4):.12f})") == "confirmed"
    assert verdict("groups", f"mode = ({math.log(2 / 3):.12f}, {math.log(9 / 4) + 1e-12:.12f})") == "refuted"


def test_the_median_of_a_whole_number_without_a_closed_form():
    assert trials_mean(lambda n, p: n <= 27) < 0.5 < trials_mean(lambda n, p: n <= 28)
    assert verdict("trials", "median(N) = 28") == "confirmed"
    assert verdict("trials", "median(N) = 27") == "refuted"


@pytest.mark.parametrize(
    ("name", "quantity", "outcome"),
    [
        ("groups", "E(-a/b)", "undefined"),
        ("groups", "E(-1/b^2)", "-oo"),
        ("groups", "E(exp(3a))", "oo"),
        ("overdispersed", "mean(a)", "oo"),
        ("separated", "mean(b)", "undefined"),
        ("plane", "E(1/(a^2 + b^2))", "oo"),
        ("rates", "E(1/(u v - 1))", "undefined"),
    ],
)
def test_an_integral_that_does_not_exist_gets_no_value(name, quantity, outcome):
    assert verdict(name, f"{quantity} = {outcome}") in ("proved", "confirmed")
    assert verdict(name, f"{quantity} = 1 ± 1e6") == "refuted"


def test_poles_that_no_node_would_see_are_not_denied():
    assert verdict("groups", "E(tan(b/1000)) = undefined") == "undecided"


def test_four_parameters_that_do_not_reduce_are_refused_with_the_reason():
    result = check_claim(solver("four"), "mean(a) = 0.12")
    assert result.verdict == "undecided"
    assert "4 parameters" in result.reason


def test_a_derivation_keeps_the_steps_of_each_integral():
    conjugate = solver("conjugate")
    steps = conjugate.exact(read_quantity("marginal", conjugate.problem)).steps
    rules = [step.rule for step in steps]
    assert rules.index("gaussian") < rules.index("integrate out") < len(rules) - 1


@pytest.mark.parametrize("name", ["normal", "rates", "simplex", "ends"])
def test_reduction_and_cubature_agree(name):
    joint = solver(name).model.joint
    first, second = joint.variables
    for weight in (sp.S.One, first * second, Indicator(first + 2 * second > 1)):
        reduced = solver(name).solve_reference(Integral(joint, weight), 15)
        direct = Numerical().integral(*parts_of(joint, weight))
        assert float(direct.value) == pytest.approx(float(reduced.value), rel=1e-11)


def test_a_ridge_that_bends_back_keeps_its_far_branch():
    # The integral over b is sqrt(2 pi)/50 for every g, and 3e-7 of the mass lies at negative g.
    found = Numerical().integral(*parts_of(solver("folded").model.joint))
    assert float(found.value) == pytest.approx(math.sqrt(2 * math.pi) / 50, rel=3e-12, abs=0)


def test_a_bent_ridge_in_three_parameters_keeps_its_mass():
    # Given g, the integrals over b and c are those of normal densities with sds 1/20 and 1.
    found = Numerical().integral(*parts_of(solver("folded in three").model.joint))
    assert float(found.value) == pytest.approx((2 * math.pi) ** 1.5 / 20, rel=1e-11, abs=0)


def test_student_data_with_unknown_degrees_of_freedom():
    # 1.259636 by the trapezoid rule in NumPy, on 200^3 points in asinh(m), log(s) and log(nu).
    assert verdict("unknown tails", "mean(m) = 1.2596") == "confirmed"
    assert verdict("unknown tails", "mean(m) = 1.2597") == "refuted"


def test_a_quantile_beside_a_whole_number_whose_range_cuts_its_mass_off():
    counts = np.arange(32, 351)
    logs = special.gammaln(counts + 1) - special.gammaln(counts - 31)
    masses = special.softmax(logs + special.betaln(21, counts - 19) + special.betaln(16, counts - 14))
    median = optimize.brentq(lambda q: masses @ special.betainc(16, counts - 14, q) - 0.5, 0, 1)
    assert verdict("two testers", f"median(q) = {median:.9f}") == "confirmed"
    assert verdict("two testers", f"median(q) = {median + 1e-9:.9f}") == "refuted"


def test_a_predictive_interval_is_searched_for_by_cubature():
    low, high = stats.t(4, 4, 3).interval(0.9)
    assert verdict("normal", f"predictive_interval(y, 0.9) = [{low:.9f}, {high:.9f}]") in (
        "proved",
        "confirmed",
    )
    assert verdict("normal", f"predictive_interval(y, 0.9) = [{low:.9f}, {high + 1e-9:.9f}]") == "refuted"
