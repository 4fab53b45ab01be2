import math
from fractions import Fraction

import pytest
from estimators.problems import coin, integral, posterior
from scipy import stats

from verify.judge.check import check_claim

PARABOLA = "4 - (t - 1)^2 for t in [-1, 3]"
Z = stats.norm.isf(0.5e-4)


def verdict(solver, claim):
    return check_claim(solver, claim).verdict


# The midpoint rule overshoots this parabola's area by 16/(3 n^2).
@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("midpoint(integral, n=10) = 10.7200", "confirmed"),
        ("midpoint(integral, n=10) = 10.7201", "refuted"),
        ("midpoint(integral, n=10) > 32/3", "confirmed"),
        ("midpoint(integral, n=10) < 32/3", "refuted"),
        ("midpoint(integral, n=10) = 10.7 ± 0.03", "confirmed"),
        ("midpoint(integral, n=10) = 10.7 ± 0.01", "refuted"),
        ("midpoint(integral, n=8) = 10.7", "confirmed"),
        ("midpoint(integral, n=8) = 10.8", "confirmed"),
        ("midpoint(integral, n=7) = 32/3 + 16/147", "confirmed"),
        ("midpoint(integral, n=3) = 11.259259259259259259259", "confirmed"),
        ("midpoint(integral, n=3) = 11.259259259259259259999", "undecided"),
        ("midpoint(integral, n=1000) = 32/3", "refuted"),
        ("simpson(integral, n=2) = 32/3", "confirmed"),
        ("monte_carlo(integral, n=10^6, rng=matlab, seed=0) = 10.6718", "confirmed"),
        ("monte_carlo(integral, n=10^6, rng=matlab, seed=0) = 10.6717", "refuted"),
        ("monte_carlo(integral, n=10^6) > 10", "confirmed"),
        ("monte_carlo(integral, n=10^6) > 11", "refuted"),
        ("stratified(integral, n=1000) = 10.6667", "confirmed"),
        ("stratified(integral, n=1000) = 10.8", "refuted"),
    ],
)
def test_claims_about_a_parabola(claim, expected):
    assert verdict(integral(PARABOLA), claim) == expected


def test_cancellation_within_the_formula_refutes_nothing():
    # The integrand is 1/6 - t^2/120 + ..., but floats keep only four digits of it at the midpoint.
    solver = integral("(t - sin(t))/t^3 for t in (0, 2*10^-6]")
    assert verdict(solver, "midpoint(integral, n=1) = 3.33333333e-7") == "confirmed"
    assert verdict(solver, "midpoint(integral, n=1) = 3.4e-7") == "refuted"
    # This is Beta(1/4, 1/2), and the cosine of a rounded pi/2 is not 0.
    pole = integral("1/sqrt(cos(t)) for t in (-pi/2, pi/2)")
    assert verdict(pole, "tanh_sinh(integral, n=100) = 5.244115108584") == "confirmed"


@pytest.mark.parametrize("n", [20_001, 30_000, 77_777])
def test_a_sum_that_cancels_to_zero_is_not_refuted_by_its_rounding(n):
    assert verdict(integral("t exp(-t^2) for t in (-oo, oo)"), f"midpoint(integral, n={n}) = 0") != "refuted"
    assert verdict(posterior("m ~ Normal(0, 1)"), f"midpoint(mean, n={n}) = 0") != "refuted"
    assert verdict(posterior("m ~ Normal(0, 1)"), f"midpoint(mean, n={n}) = 1.0e-9") == "refuted"


def test_a_grid_point_at_zero():
    assert verdict(posterior("m ~ Normal(0, 1)"), "grid(mode, step=0.1, on=[-0.7, 2.3]) = 0") == "confirmed"


def test_the_value_is_the_estimators_own():
    assert float(check_claim(integral(PARABOLA), "midpoint(integral, n=10) = 1").value) == pytest.approx(
        10.72
    )


def test_a_claim_by_the_other_normalisation_is_told_so():
    points = [Fraction(2 * i + 1, 8) for i in range(4)]
    moment, mass = (sum(10296 * p ** (7 + k) * (1 - p) ** 5 for p in points) / 4 for k in (1, 0))
    own, exact = f"{float(moment / mass):.8f}", f"{float(moment):.8f}"
    assert verdict(coin(), f"midpoint(mean, n=4) = {own}") == "confirmed"
    assert verdict(coin(), f"midpoint(mean, n=4, marginal=exact) = {exact}") == "confirmed"
    assert "add marginal=exact" in check_claim(coin(), f"midpoint(mean, n=4) = {exact}").reason
    assert "leave out" in check_claim(coin(), f"midpoint(mean, n=4, marginal=exact) = {own}").reason
    assert "marginal" not in check_claim(coin(), "midpoint(mean, n=4) = 0.9000").reason


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("grid(mode, step=0.1) = 0.6", "confirmed"),
        ("grid(mode, step=0.001) = 0.583", "confirmed"),
        ("grid(mode, step=0.001) = 0.5833", "refuted"),
        ("golden_section(mode, n=60) = 0.58333", "confirmed"),
        ("golden_section(mode, n=60) = 0.583333333333", "undecided"),
        ("random_search(mode, n=1000) = 0.583", "confirmed"),
        ("random_search(mode, n=1000) = 0.65", "refuted"),
        ("monte_carlo(median, n=10^4) = 0.575", "confirmed"),
        ("monte_carlo(median, n=10^4) = 0.65", "refuted"),
    ],
)
def test_claims_about_points(claim, expected):
    assert verdict(coin(), claim) == expected


def test_either_of_two_tied_grid_points_is_right():
    symmetric = posterior("p ~ Beta(3, 3)")
    found = [verdict(symmetric, f"grid(mode, n=5) = {point}") for point in ("0.4", "0.6", "0.5")]
    assert found == ["confirmed", "confirmed", "refuted"]


def test_a_node_on_the_edge_of_an_event_is_not_lost_to_rounding():
    flat = posterior("p ~ Uniform(0.1, 1.1)")
    assert verdict(flat, "left(P(p > 0.3), n=10) = 0.7") == "confirmed"
    assert verdict(flat, "left(P(p >= 0.3), n=10) = 0.8") == "confirmed"


# The sum of n exponential draws is a gamma variable, so here the true range is known at every n.
@pytest.mark.parametrize("n", [1, 5, 60, 10**4, 10**9])
def test_the_range_of_runs_is_the_true_one(n):
    solver, runs = integral("-log(t) for t in (0, 1]"), stats.gamma(n, scale=1 / n)

    def at(point):
        return verdict(solver, f"monte_carlo(integral, n={n}) = {point:.12f}")

    assert [at(runs.ppf(4e-4)), at(runs.isf(4e-4))] == ["confirmed"] * 2
    assert [at(runs.ppf(2e-7)), at(runs.isf(2e-7))] == ["refuted"] * 2
    assert "refuted" not in (at(runs.ppf(6e-5)), at(runs.isf(6e-5)))
    assert "confirmed" not in (at(runs.ppf(4e-5)), at(runs.isf(4e-5)))


def test_the_range_of_a_ratio_comes_from_the_delta_method():
    beta = stats.beta(8, 6)
    sd = math.sqrt(beta.expect(lambda p: beta.pdf(p) * (p - 4 / 7) ** 2) / 10**6)
    found = [verdict(coin(), f"monte_carlo(mean, n=10^6) = {4 / 7 + k * Z * sd:.8f}") for k in (-0.96, 1.04)]
    assert found == ["confirmed", "refuted"]


def test_a_heavy_tail_is_not_mistaken_for_a_normal_one():
    # One draw below 1e-9, which a run meets once in 10,000, adds 20 to the mean.
    pole = integral("t^(-0.7) for t in (0, 1]")
    assert verdict(pole, "monte_carlo(integral, n=10^5) = 20.00") != "refuted"
    assert verdict(pole, "monte_carlo(integral, n=10^5) = 3.3") == "confirmed"


def test_a_spike_that_the_moments_would_miss_refutes_nothing():
    # A run misses the spike 99 times in 100; a draw near its top adds 40.
    spike = integral("1 + 4*10^6 exp(-((t - 0.31234) 10^8)^2/2) for t in [0, 1]")
    assert verdict(spike, "monte_carlo(integral, n=10^5) = 11.0") != "refuted"
