"""Exact claims that are false by far less than any usual number of digits.

Each sign follows from mathematics: a cut in the lower tail raises the mean, and a positive density leaves
some probability on both sides of any point.
"""

import pytest

from verify.files.case import spec_from
from verify.judge.check import check_claim
from verify.judge.loading import solver_for

READING = {"likelihood": "y ~ Normal(m, sd=1)", "data": {"y": 1}}
CASES = {
    "cauchy": {"prior": "m ~ Cauchy(0, 1)", **READING},
    "cut normal": {"prior": "m ~ Normal(0, sd=1) on (-900, oo)", **READING},
    "cut student": {"prior": "m ~ StudentT(3, 1, 1) on (-22, oo)", **READING},
    "far cut student": {"prior": "m ~ StudentT(3, 1, 1) on (-900, oo)", **READING},
    "two camps": {"prior": "m ~ 0.5 Normal(0, sd=1) + 0.5 Normal(300, sd=1)", **READING},
    # The middle peak has two neighbours to raise it, and the others have one.
    "three camps": {"prior": "m ~ 1/3 Normal(-25, sd=1) + 1/3 Normal(0, sd=1) + 1/3 Normal(25, sd=1)"},
    "gamma": {"prior": "r ~ Gamma(7/2, 1)"},
    # By Poisson summation the sum is 9 sqrt(pi) (1 + 2 exp(-81 pi^2) + ...).
    "theta series": {"prior": "k ~ exp(-k^2/81) on integers (-oo, oo)"},
    # The ripple adds about -30 sin(30) exp(-900) to the mean, and sin(30) < 0.
    "ripple": {"prior": "m ~ (1 + cos(60 m)) exp(-m^2/2) on (-oo, oo)", **READING},
    "beta": {"prior": "p ~ Beta(3, 3)", "likelihood": "x ~ Binomial(n, p)", "data": {"n": 6, "x": 3}},
}


def verdict(case, claim):
    return check_claim(solver_for(spec_from(CASES[case])), claim).verdict


@pytest.mark.parametrize(
    ("case", "quantity", "side", "twin"),
    [
        ("cauchy", "P(m < 70)", "<", "1"),
        ("cauchy", "cdf(70)", "<", "1"),
        ("cut normal", "mean", ">", "1/2"),
        ("cut normal", "P(m > 1/2)", ">", "1/2"),
        ("cut student", "mean", ">", "1"),
        ("two camps", "mean", ">", "1/2"),
        ("ripple", "mean", ">", "1/2"),
        ("cut normal", "median", ">", "1/2"),
        ("cut normal", "sd", "<", "sqrt(1/2)"),
        ("gamma", "cdf(90000)", "<", "1"),
        ("theta series", "prior_integral", ">", "9 sqrt(pi)"),
    ],
)
def test_a_faint_difference_is_found(case, quantity, side, twin):
    assert verdict(case, f"{quantity} {side} {twin}") == "proved"
    assert verdict(case, f"{quantity} = {twin}") == "refuted"


def test_moments_of_a_rippled_normal_kernel():
    # The third derivative of the transform sqrt(2 pi) exp(-w^2/2), and minus the second, at w = 2.
    case = {"integral": "(t^3 sin(2t) + t^2 cos(2t)) exp(-t^2/2) for t in (-oo, oo)"}
    assert check_claim(solver_for(spec_from(case)), "integral = -5 sqrt(2 pi)/e^2").verdict == "proved"


def test_a_far_component_moves_the_mode():
    assert verdict("two camps", "mode = 1/2") == "refuted"


def test_peaks_that_nearly_tie_are_told_apart():
    assert verdict("three camps", "mode = 25.00") == "refuted"


@pytest.mark.parametrize(
    "integral", ["1/(t^4 - 4t^2 + 4) for t in [0, 2]", "t exp(-t)/(1 + cos(t)) for t in [0, oo)"]
)
def test_a_double_pole_makes_a_positive_integral_infinite(integral):
    assert check_claim(solver_for(spec_from({"integral": integral})), "integral = oo").holds


def test_a_density_with_a_term_too_faint_to_probe_is_not_confirmed():
    assert verdict("beta", "posterior ∝ p^5 (1-p)^5 (1 + exp(-10^5/p))") == "undecided"


def test_a_divisor_in_absolute_value_leaves_its_zero_out():
    case = {"integral": "1/(t^2 + a^2) for t in (-oo, oo)", "data": {"a": 3}}
    assert check_claim(solver_for(spec_from(case)), "integral = pi/abs(a)").verdict == "proved"


def test_agreement_does_not_confirm_where_a_cut_is_too_faint_to_show():
    assert verdict("far cut student", "mean = 1") == "undecided"


@pytest.mark.parametrize("claim", ["median = (x + 3)/(n + 6)", "mean = (x + 3)/(n + 6) + (n - 6) exp(-10^5)"])
def test_a_formula_that_is_right_only_at_the_data_is_refuted(claim):
    assert verdict("beta", claim) == "refuted"
