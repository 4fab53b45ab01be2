from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from verify.files.case import spec_from
from verify.judge.curves.case import Curves
from verify.judge.loading import solver_for
from verify.language.errors import UnsupportedError

BINOMIAL = "x ~ Binomial(n, p)"


def curves_of(prior, likelihood=(), **data):
    keys = {"prior": prior, "data": data} | ({"likelihood": likelihood} if likelihood else {})
    return Curves(solver_for(spec_from(keys, Path())))


def panel_of(curves, index=0):
    return curves.panel(curves.model.parameters[index])


@pytest.mark.parametrize(
    ("prior", "likelihood", "data", "truth"),
    [
        ("p ~ Beta(2, 3)", BINOMIAL, {"n": 12, "x": 4}, stats.beta(6, 11)),
        ("p ~ Beta(1/4, 1/4)", BINOMIAL, {"n": 5, "x": 0}, stats.beta(0.25, 5.25)),
        ("p ~ Beta(1/50, 1/20)", (), {}, stats.beta(0.02, 0.05)),
        ("p ~ Uniform(0, 1)", BINOMIAL, {"n": 10**10, "x": 3 * 10**9}, stats.beta(3e9 + 1, 7e9 + 1)),
        ("t ~ Cauchy(500, 2)", (), {}, stats.cauchy(500, 2)),
        ("t ~ Gamma(3, 10^9)", (), {}, stats.gamma(3, scale=1e-9)),
    ],
)
def test_the_drawn_density_and_cdf_are_the_posteriors(prior, likelihood, data, truth):
    panel = panel_of(curves_of(prior, likelihood, **data))
    (layer,) = panel.posterior.marginal.layers
    x = np.linspace(panel.view.low, panel.view.high, 21)[1:-1]
    assert np.interp(x, layer.cells.nodes, layer.heights) == pytest.approx(truth.pdf(x), rel=2e-3, abs=1e-9)
    assert panel.posterior.marginal.cdf(x) == pytest.approx(truth.cdf(x), abs=1e-3)
    assert truth.cdf(panel.view.high) - truth.cdf(panel.view.low) > 0.9


def test_a_narrow_peak_fills_its_view_and_the_prior_gets_another():
    panel = panel_of(curves_of("p ~ Beta(2, 2)", BINOMIAL, n=10**8, x=5 * 10**7))
    assert 5 * 5e-5 < panel.view.width < 10 * 5e-5
    assert tuple(panel.wide) == (0, 1)


def test_a_heavy_tail_does_not_flatten_the_peak():
    assert panel_of(curves_of("t ~ Cauchy(0, 1)")).view.width < 30


def test_a_small_far_component_is_in_view():
    view = panel_of(curves_of("t ~ 0.98 Normal(0, 1) + 0.02 Normal(60, 0.001)")).view
    assert view.low < -2 < 60 < view.high < 80


def test_whole_numbers_have_their_probabilities():
    marginal = panel_of(curves_of("k ~ Poisson(6)")).posterior.marginal
    k = np.array([0, 2.5, 3, 9])
    assert marginal.cdf(k) == pytest.approx(stats.poisson(6).cdf(k))


def test_a_point_mass_is_a_jump():
    curves = curves_of("p ~ 0.5 Point(1/2) + 0.5 Uniform(0, 1)", BINOMIAL, n=2, x=1)
    before, at = panel_of(curves).posterior.marginal.cdf([0.5 - 1e-9, 0.5])
    assert (before, at) == pytest.approx((0.2, 0.8), abs=1e-5)


def test_the_marks_are_the_mode_the_mean_and_the_interval():
    curves = curves_of("t ~ Gamma(5, 2)")
    marks = curves.marks(curves.model.parameters[0])
    expected = (2, 2.5, *stats.gamma(5, scale=0.5).interval(0.95))
    assert (*marks.modes, marks.mean, *marks.interval) == pytest.approx(expected)


def test_an_improper_prior_is_not_drawn_as_a_density():
    panel = panel_of(curves_of("t ~ 1/t on (0, oo)", "y ~ Poisson(t)", y=3))
    assert panel.posterior.normalised
    assert not panel.prior.normalised


def test_the_log_likelihood_keeps_its_constant():
    line = curves_of("t ~ Exponential(1)", "y ~ Poisson(t)", y=[2, 7, 3]).log_likelihood()
    assert line.y == pytest.approx(stats.poisson(line.x[:, None]).logpmf([2, 7, 3]).sum(axis=1))


def test_the_joint_grid_has_the_joint_density():
    (pair,) = curves_of(["a ~ Normal(1, 2)", "b ~ Normal(3a, 1)"]).pairs()
    a, b = np.ix_(*(axis.nodes for axis in pair.block.axes))
    truth = stats.norm(1, 2).pdf(a) * stats.norm(3 * a, 1).pdf(b)
    assert pair.block.heights == pytest.approx(truth, abs=1e-4)


def test_a_name_without_a_value_is_asked_for():
    solver = solver_for(spec_from({"prior": "t ~ Exponential(r)", "assume": "r > 0"}, Path()))
    with pytest.raises(UnsupportedError, match="needs a value for r"):
        Curves(solver)


def test_a_ridge_thinner_than_the_grid_still_gives_a_smooth_marginal():
    (layer,) = panel_of(
        curves_of(["a ~ Logistic(0, 1)", "b ~ Logistic(a, 0.001)"]), 1
    ).posterior.marginal.layers
    x = np.linspace(-4, 4, 30)
    assert np.interp(x, layer.cells.nodes, layer.heights) == pytest.approx(stats.logistic.pdf(x), rel=0.02)
