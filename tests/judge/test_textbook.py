"""Textbook models with less usual likelihoods. Each value follows from the formula noted beside it."""

import pytest

from verify.files.case import spec_from
from verify.judge.check import check_claim
from verify.judge.loading import solver_for


def case(prior, likelihood=None, assume=(), **data):
    fields = {"prior": prior, "assume": list(assume), "data": data}
    return fields | ({"likelihood": likelihood} if likelihood else {})


URN = case("M ~ DiscreteUniform(0, 4)", "x ~ Hypergeometric(M, 4 - M, n)", n=2, x=2)
CENSORED = case("r ~ Exponential(b)", "y ~ Exponential(r) observed y > 1", b=1)
PROBIT = case("t ~ Normal(0, sd=1)", "y ~ Bernoulli(Phi(t))", y=[1, 1, 0, 1])
RISING = case("t ~ Exponential(1)", "x ~ 2x/t^2 on [0, t]", x=[1, 2])

CLAIMS = [
    # A Cauchy or a t with one degree of freedom has no mean; nor has a Pareto with a shape up to 1.
    (case("m ~ Uniform(0, 1)", "y ~ Cauchy(m, 1)", y=0), "predictive_mean(y)", "undefined", "oo"),
    (case("v ~ DiscreteUniform(1, 3)", "y ~ StudentT(v)", y=0), "predictive_mean(y)", "undefined", "0"),
    (case("v ~ DiscreteUniform(2, 3)", "y ~ StudentT(v)", y=0), "predictive_sd(y)", "oo", "sqrt(3)"),
    (case("a ~ Gamma(9, 1)", "y ~ Pareto(1, a)", y=2), "predictive_mean(y)", "oo", "undefined"),
    # The integral of a/(a - 1) over [2, 3].
    (case("a ~ Uniform(2, 3)", "y ~ Pareto(1, a)", y=2), "prior_predictive_mean(y)", "1 + log(2)", "oo"),
    # A Poisson without its zeros has the mean r/(1 - exp(-r)).
    (
        case("r ~ Point(2)", "y ~ Poisson(r) on integers [1, oo)", y=1),
        "predictive_mean(y)",
        "2/(1 - exp(-2))",
        "2",
    ),
    # The posterior weights of M = 2, 3, 4 are 1, 3, 6, and two draws are both misses with chance 1/6, 0, 0.
    (URN, "predictive(x >= 1)", "59/60", "1"),
    (URN, "predictive_mean(x)", "7/4", "2"),
    # The posterior is Exponential(b + 1), and the predictive tail is 2/(2 + y).
    (CENSORED, "pdf(0)", "2", "0"),
    (CENSORED, "predictive_interval(y, 0.5)", "[0.666666666667, 6.00000000000]", "[0.666666666666, 6.0]"),
    (RISING, "mode", "max(x)", "2 min(x)"),
    # The mean of max(0, 1 - 1/t^2) over [0, 2].
    (case("t ~ Uniform(0, 2)", "x ~ 2x/t^2 on [0, t]", x=1), "prior_predictive(x > 1)", "1/4", "1/2"),
    (
        case("t ~ Pareto(1, 2)", "x ~ Uniform(-t, t)", x=[-3, 2]),
        "posterior",
        "Pareto(max(1, max(abs(x))), 2 + len(x))",
        "Pareto(max(abs(x)), 2 + len(x))",
    ),
    # A likelihood of N^-n falls from the largest number seen.
    (
        case("N ~ 1/N on integers [1, oo)", "y ~ DiscreteUniform(1, N)", y=[3, 6]),
        "mode",
        "max(y)",
        "2 min(y)",
    ),
    # The log density is -log(s) - y^2/(2 s^2) - s^2/2, whose derivative is 0 where s^4 + s^2 = y^2.
    (
        case("s ~ HalfNormal(1)", "y ~ Normal(0, sd=s)", ["y > 0"], y=2),
        "mode",
        "sqrt((sqrt(1 + 4y^2) - 1)/2)",
        "sqrt((sqrt(1 + 8y) - 1)/2)",
    ),
    (
        case("t ~ 1 on (-oo, oo)", ["x ~ Cauchy(t, 1)", "y ~ Cauchy(t, 1)"], x=1, y=6),
        "median",
        "(x + y)/2",
        "(x + 6)/2 + y - 6",
    ),
    # Phi(t) is uniform under the prior, so these are Laplace's rule and the Beta integral.
    (PROBIT, "predictive(y = 1)", "(sum(y) + 1)/(len(y) + 2)", "3/4"),
    (PROBIT, "P(t > 0)", "13/16", "3/16"),
    (case("p ~ exp(-logit(p)^2/2)/(p(1-p)) on (0, 1)"), "prior_integral", "sqrt(2 pi)", "1"),
    # Given a success, one in two trials has chance 2(1 - p)/(2 - p), and one in one trial is sure.
    (
        case("p ~ Uniform(0, 1)", "y ~ Binomial(n, p) on integers [1, n]", n=[2, 1], y=[1, 1]),
        "marginal",
        "2 - 2 log(2)",
        "1/6",
    ),
    # exp(m) is Gamma(n, sum(exp(-x))) for Gumbel data, and t is Gamma(1 + n, 1 + sum(x^k)) for Weibull data.
    (
        case("m ~ 1 on (-oo, oo)", "x ~ exp(m - x - exp(m - x)) on (-oo, oo)", x=[1, 2]),
        "E(exp(m))",
        "len(x)/sum(exp(-x))",
        "2/sum(exp(-x))",
    ),
    (
        case("t ~ Exponential(1)", "x ~ Weibull(k, t^(-1/k))", k=2, x=[1, 2]),
        "mean",
        "(1 + len(x))/(1 + sum(x^k))",
        "(1 + len(x))/(1 + sum(x^2) + k - 2)",
    ),
    # Under a uniform prior, each count from 0 to n has the chance 1/(n + 1).
    (
        case(
            "p ~ Uniform(0, 1)",
            "y ~ Binomial(n, p) observed y <= k",
            ["0 <= k < n", "k in integers"],
            n=9,
            k=2,
        ),
        "marginal",
        "(k + 1)/(n + 1)",
        "k/n",
    ),
    # invlogit(b) + invlogit(-b) = 1.
    (
        case("b ~ Normal(0, sd=1)", "y ~ Bernoulli(invlogit(b))", y=1),
        "prior_predictive(y = 1)",
        "1/2",
        "0.51",
    ),
]


@pytest.mark.parametrize(("fields", "quantity", "true", "false"), CLAIMS, ids=[row[1] for row in CLAIMS])
def test_the_true_answer_is_proved_and_a_slip_is_refuted(fields, quantity, true, false):
    solver = solver_for(spec_from(fields))
    verdicts = [check_claim(solver, f"{quantity} = {answer}").verdict for answer in (true, false)]
    assert verdicts == ["proved", "refuted"]


def test_a_constant_factor_comes_out_of_a_product_over_a_list():
    solver = solver_for(spec_from(case("t ~ Uniform(-1, 1)", "x ~ (1 + t x)/2 on [-1, 1]", x=[0.3, -0.5])))
    assert check_claim(solver, "posterior ∝ prod(1 + t x)").verdict == "proved"
    assert check_claim(solver, "posterior ∝ prod(2 + t x)").verdict == "refuted"


def test_a_censored_observation_is_not_a_name_that_lacks_a_value():
    assert not solver_for(spec_from(CENSORED)).symbols


@pytest.mark.parametrize("head", ["f(p) =", "kernel:", "lambda p:", "function(p)", "@(p)"])
def test_a_name_for_the_kernel_does_not_turn_proportional_into_equal(head):
    solver = solver_for(spec_from(case("p ~ Beta(3, 2)")))
    assert check_claim(solver, f"posterior ∝ {head} p^2 (1-p)").verdict == "proved"
    assert check_claim(solver, f"posterior ∝ {head} p (1-p)").verdict == "refuted"


@pytest.mark.parametrize(
    "answer", [r"\num{0.600}", r"\frac{3{,}000{,}000}{5{,}000{,}000}", "0.60 with absolute error < 6.7e-15"]
)
def test_pasted_numbers(answer):
    assert check_claim(solver_for(spec_from(case("p ~ Beta(3, 2)"))), f"mean = {answer}").verdict == "proved"
