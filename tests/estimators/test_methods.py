import math
import tracemalloc
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from estimators.problems import coin, integral, posterior, table, two_coins
from scipy import integrate, stats

from verify.estimators.methods import METHODS
from verify.estimators.outcome import student_975
from verify.estimators.streams import Stream
from verify.judge.estimation import estimate
from verify.language.errors import CaseError, UnsupportedError
from verify.model.reading import estimator as reading

INTEGRATORS = [name for name, method in METHODS.items() if not method.finds_modes]
SAMPLERS = [name for name in INTEGRATORS if METHODS[name].stochastic]
BETA = stats.beta(8, 6)


def test_claims_can_name_every_method():
    assert set(reading.METHODS) == set(METHODS)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("left", lambda x, y: y[:-1].sum() * (x[1] - x[0])),
        ("trapezoid", lambda x, y: integrate.trapezoid(y, x)),
        ("simpson", lambda x, y: integrate.simpson(y, x=x)),
        ("gauss_legendre", lambda x, y: integrate.fixed_quad(lambda t: np.cos(3 * t) / t, 1, 4, n=6)[0]),
    ],
)
def test_rules_agree_with_scipy(method, expected):
    x = np.linspace(1, 4, 7)
    found = estimate(integral("cos(3x)/x for x in [1, 4]"), "integral", method=method, n=6).value
    assert found == pytest.approx(expected(x, np.cos(3 * x) / x), rel=1e-13)


@pytest.mark.parametrize(
    ("span", "theta", "slope"),
    [
        ("[1, 4]", lambda u: 1 + 3 * u, lambda u: 3),
        ("[2, oo)", lambda u: 2 + 1 / u - 1, lambda u: u**-2),
        ("(-oo, 2]", lambda u: 2 - (1 / u - 1), lambda u: u**-2),
        ("(-oo, oo)", lambda u: np.log(u / (1 - u)), lambda u: 1 / (u * (1 - u))),
    ],
)
def test_each_range_goes_through_its_map(span, theta, slope):
    u = (np.arange(7) + 0.5) / 7
    found = estimate(integral(f"(t - 1) exp(-t^2/4) for t in {span}"), "integral", method="midpoint", n=7)
    assert found.value == pytest.approx(np.mean((theta(u) - 1) * np.exp(-(theta(u) ** 2) / 4) * slope(u)))


def test_a_closed_rule_takes_the_limit_where_the_formula_has_no_value():
    # Here h(u) = 1/(u^2 + (1 - u)^2), which is 1 at both ends and 2 in the middle.
    assert estimate(
        integral("1/(1 + t^2) for t in [0, oo)"), "trapezoid(integral, n=2)"
    ).value == pytest.approx(1.5)
    sinc = estimate(integral("sin(t)/t for t in [-1, 1]"), "trapezoid(integral, n=2)")
    assert sinc.value == pytest.approx(1 + math.sin(1))
    assert estimate(integral("t^(-1/2) for t in (0, 1]"), "left(integral, n=4)").value == math.inf


def test_tanh_sinh_keeps_its_digits_at_a_pole_at_either_end():
    arcsine = integral("1/sqrt((t - 2)(3 - t)) for t in (2, 3)")
    for solver in (arcsine, integral("1/sqrt(1 - t^2) for t in (-1, 1)")):
        assert estimate(solver, "tanh_sinh(integral, n=64)").value == pytest.approx(math.pi, rel=1e-14)


@pytest.mark.parametrize("method", INTEGRATORS)
def test_every_integrator_estimates_every_kind_of_quantity(method):
    n = 400 if method == "gauss_legendre" else 2**14
    truths = {"sd": BETA.std(), "P(p > 0.5)": BETA.sf(0.5), "interval(0.8)": BETA.interval(0.8)}
    if METHODS[method].finds_totals:
        truths |= {"marginal": 35 / 286, "log_marginal": math.log(35 / 286)}
    for quantity, truth in truths.items():
        assert estimate(coin(), quantity, method=method, n=n).value == pytest.approx(truth, rel=0.04)


@pytest.mark.parametrize(("method", "n"), [("grid", 10**5), ("golden_section", 30), ("random_search", 10**6)])
def test_searches_find_the_mode_of_the_density_and_not_of_h(method, n):
    assert estimate(posterior("t ~ Gamma(4, 2)"), "mode", method=method, n=n).value == pytest.approx(
        1.5, abs=1e-4
    )


@pytest.mark.parametrize("method", SAMPLERS)
def test_intervals_cover_and_standard_errors_are_the_true_size(method):
    runs = 60 if method == "sobol" else 200
    (row,) = table(coin(), "mean", method=method, n=1024, replicates=runs).rows
    assert abs(row.coverage - 0.95) < 3.3 * math.sqrt(0.95 * 0.05 / runs)
    assert 0.2 < row.standard_error / row.rmse < 2


@pytest.mark.parametrize(
    "options",
    [{"quantity": "median"}, {"quantity": "variance"}, {"method": "importance", "proposal": "prior"}],
)
def test_other_standard_errors_cover(options):
    (row,) = table(coin(), n=2000, replicates=300, **{"method": "monte_carlo", **options}).rows
    assert 0.91 < row.coverage < 0.99


def test_drawing_from_the_prior_has_the_variance_of_the_likelihood():
    moments = [stats.beta(2, 2).expect(lambda p, k=k: stats.binom.pmf(6, 10, p) ** k) for k in (1, 2)]
    found = estimate(coin(), "marginal", method="importance", proposal="prior", n=10**5)
    assert found.standard_error == pytest.approx(math.sqrt((moments[1] - moments[0] ** 2) / 10**5), rel=0.02)


def test_a_long_run_has_the_true_standard_errors():
    n = 10**7 + 77
    parabola = estimate(integral("t^2 for t in [0, 3]"), "integral", method="monte_carlo", n=n)
    assert parabola.standard_error == pytest.approx(27 * math.sqrt((1 / 5 - 1 / 9) / n), rel=0.015)
    variance = BETA.expect(lambda p: BETA.pdf(p) * (p - BETA.mean()) ** 2)
    mean = estimate(coin(), "mean", method="monte_carlo", n=n)
    assert mean.standard_error == pytest.approx(math.sqrt(variance / n), rel=0.015)
    assert abs(mean.value - BETA.mean()) < 4 * mean.standard_error
    # The short last batch must not pass for a deviation.
    level = estimate(integral("1 + t/10^4 for t in [0, 1]"), "integral", method="monte_carlo", n=n)
    assert level.standard_error == pytest.approx(1e-4 / math.sqrt(12 * n), rel=0.015)


def test_a_tall_spike_on_a_broad_density_is_summed_whole():
    solver = integral("exp(-t) + 10^200 exp(-10^11 (t - 0.3337)^2) for t in [0, 1]")
    found = estimate(solver, "integral", method="midpoint", n=10**6)
    assert found.value == pytest.approx(1e200 * math.sqrt(math.pi / 1e11), rel=1e-9)


def test_the_t_quantile():
    assert [student_975(df) for df in (7, 30)] == pytest.approx(stats.t.ppf(0.975, [7, 30]), rel=2e-3)


@pytest.mark.parametrize("n", [9 * 10**6, 13 * 10**6])
@pytest.mark.parametrize("method", ["simpson", "monte_carlo", "stratified"])
def test_any_number_of_threads_gives_the_same_bits(method, n):
    runs = [estimate(coin(), "mean", method=method, n=n, seed=5, threads=t) for t in (1, 3)]
    assert runs[0] == runs[1]


def test_another_seed_gives_another_run():
    assert (
        len({estimate(coin(), "mean", method="monte_carlo", n=10, seed=seed).value for seed in (1, 1, 2)})
        == 2
    )


@pytest.mark.parametrize(
    ("rng", "seed", "expected"),
    [
        # As MATLAB's documentation prints them.
        ("matlab", 0, pytest.approx([0.8147, 0.9058, 0.1270], abs=5e-5)),
        # From Rscript: set.seed(seed); runif(n).
        ("r", 1, [0.26550866314209998, 0.37212389963679016, 0.57285336335189641]),
        ("r", 0, [0.8966972001362592]),
        ("r", -5, [0.73459476791322231]),
    ],
)
def test_other_programs_streams(rng, seed, expected):
    assert list(Stream(seed, rng).uniforms(0)((1 if seed < 1 and rng == "r" else 3,))) == expected


def test_a_replayed_stream_runs_on_across_blocks():
    parabola = integral("4 - (t - 1)^2 for t in [-1, 3]")
    # From Rscript: set.seed(123); mean(4 * (4 - (4 * runif(1e5) - 2)^2)).
    from_r = estimate(parabola, "integral", method="monte_carlo", n=10**5, rng="r", seed=123)
    assert from_r.value == pytest.approx(10.676603358292356, rel=1e-14)
    heights = 4 * (4 - (4 * np.random.default_rng(7).random(1_200_000) - 2) ** 2)
    found = estimate(parabola, "integral", method="monte_carlo", n=len(heights), rng="numpy", seed=7)
    assert (found.value, found.standard_error) == pytest.approx(
        (heights.mean(), stats.sem(heights)), rel=1e-12
    )


def test_a_marginal_far_below_the_least_float():
    found = estimate(
        posterior("t ~ Uniform(0, 1)", "t^3000 (1 - t)^2600"), "midpoint(marginal, n=2000)"
    ).value
    assert abs(found / Decimal(str(mpmath.beta(3001, 2601))) - 1) < 1e-12


def test_a_trillion_trials():
    n, x = 10**12, 6 * 10**11
    solver = posterior("p ~ Uniform(0, 1)", "x ~ Binomial(n, p)", n=n, x=x)
    options = {"method": "midpoint", "n": 500, "on": (0.59999, 0.60001)}
    assert estimate(solver, "marginal", **options).value * (n + 1) == pytest.approx(1, rel=1e-9)
    assert estimate(solver, "sd", **options).value / stats.beta(x + 1.0, n - x + 1.0).std() == pytest.approx(
        1, rel=1e-9
    )


def test_a_far_peak_has_a_true_standard_error():
    found = estimate(posterior("m ~ Normal(10^9, 2)"), "mean", method="metropolis", n=40_000)
    assert 0.01 < found.standard_error < 0.04
    assert abs(found.value - 1e9) < 4 * found.standard_error


def test_memory_stays_flat():
    estimate(coin(), "monte_carlo(mean, n=10)")
    tracemalloc.start()
    estimate(coin(), "mean", method="monte_carlo", n=2 * 10**7, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_whole_numbers_are_summed():
    solver = posterior("k ~ Binomial(9, 1/3)")
    assert estimate(solver, "midpoint(variance, n=10)").value == pytest.approx(2)
    assert estimate(posterior("k ~ Poisson(4.5)"), "grid(mode, n=1000)").value == 4
    assert estimate(posterior("k ~ Poisson(4.5)"), "importance(mean, n=10^5)").value == pytest.approx(
        4.5, abs=0.04
    )


def test_a_step_that_does_not_divide_the_range_stops_short():
    found = estimate(integral("t for t in [0, 1]"), "trapezoid(integral, step=0.3)")
    assert (found.n, found.value) == (3, pytest.approx(0.9**2 / 2))


def test_several_parameters_share_the_code():
    assert estimate(two_coins(), "gauss_legendre(E(a b), n=25)").value == pytest.approx(3 / 5 / 3)
    assert estimate(two_coins(), "grid(mode, n=144)").value == pytest.approx((2 / 3, 1 / 4))
    nested = posterior(("a ~ Uniform(0, 2)", "b ~ Uniform(0, a)", "c ~ Normal(b, 1)"))
    assert estimate(nested, "midpoint(mean(c), n=10^6)").value == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(
    ("quantity", "options", "message"),
    [
        ("mean", {"method": "midpoint", "n": "10^30"}, "from 1 to 10,000,000,000"),
        ("mean", {"method": "midpoint", "n": 0}, "from 1 to"),
        ("median", {"method": "midpoint", "n": 10**8}, "from 1 to 10,000,000 "),
        ("mean", {"method": "gauss_legendre", "n": 10**5}, "from 1 to 10,000 "),
        ("mean", {"method": "midpoint", "n": 2.5}, "whole number"),
        ("mean", {"method": "midpoint"}, "either n or step"),
        ("mean", {"method": "simpson", "n": 5}, "even"),
        ("mean", {"method": "midpont", "n": 5}, 'did you mean "midpoint"'),
        ("mean", {"n": 5}, "name a method"),
        ("mode", {"method": "simpson", "n": 4}, "cannot find a mode"),
        ("marginal", {"method": "metropolis", "n": 40}, "normalising constant"),
        ("mean", {"method": "sobol", "n": 8, "rng": "r"}, "rng= replays"),
        ("mean", {"method": "monte_carlo", "n": 8, "seed": -1}, "seed"),
        ("mean", {"method": "midpoint", "n": 8, "on": (2, 3)}, "none of the values"),
        ("mean", {"method": "midpoint", "n": 8, "on": (1, 0)}, "the lower first"),
    ],
)
def test_bad_requests_are_refused(quantity, options, message):
    with pytest.raises(CaseError, match=message):
        estimate(coin(), quantity, **options)


def test_point_masses_get_a_message():
    with pytest.raises(UnsupportedError, match="point masses"):
        estimate(posterior("p ~ 0.5 Point(1/2) + 0.5 Uniform(0, 1)"), "midpoint(mean, n=10)")
