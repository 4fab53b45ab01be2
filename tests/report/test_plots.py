from pathlib import Path

import pytest
from matplotlib.figure import Figure

from verify.files.case import spec_from
from verify.judge.curves.case import Curves
from verify.judge.loading import solver_for
from verify.language.errors import CaseError
from verify.report.plots.case import KINDS, captions, plot_file

COUNTS = {"prior": "t ~ Gamma(2, 1)", "likelihood": "y ~ Poisson(t)", "data": {"y": [1, 4, 4, 2]}}


def solver_of(**keys):
    return solver_for(spec_from(keys, Path()))


def drawn(kind, **keys):
    figure = Figure()
    KINDS[kind].draw(figure, Curves(solver_of(**keys)))
    return figure


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].texts]


@pytest.mark.parametrize(("format", "signature"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_title_with_dollars_is_not_read_as_a_formula(format, signature):
    solver = solver_of(integral="t for t in [0, 1]", title=r"From $5 \nonsense^ to $6 中")
    assert plot_file(solver, format=format).startswith(signature)


def test_the_legend_names_each_curve_and_gives_the_marks():
    legend = legend_of(drawn("posterior", **COUNTS))
    assert {"posterior", "prior", "likelihood (scaled)", "mode: 2.4", "mean: 2.6"} < set(legend)


def test_an_infinite_mean_is_not_marked():
    assert not any("mean" in entry for entry in legend_of(drawn("posterior", prior="t ~ HalfCauchy(1)")))


def test_a_pole_does_not_set_the_height():
    _, top = drawn("posterior", prior="p ~ Beta(1/2, 1/2)").axes[0].get_ylim()
    assert 1 < top < 10


def test_a_table_is_drawn_as_its_probabilities():
    stems = drawn("posterior", prior="p ~ Discrete(0.1: 1, 1/3: 3)").axes[0].lines[0]
    assert stems.get_xydata().ravel() == pytest.approx([0.1, 0.25, 1 / 3, 0.75])


def test_whole_number_data_get_a_bar_each():
    assert [bar.get_height() for bar in drawn("data", **COUNTS).axes[0].patches] == [1, 1, 0, 2]


def test_an_integrand_keeps_its_sign():
    x, y = drawn("integrand", integral="t^3 - t for t in [-1, 2]").axes[0].lines[0].get_data()
    assert y == pytest.approx(x**3 - x)


def test_the_contours_of_independent_normals_are_circles_of_the_right_radius():
    outer = drawn("contours", prior=["a ~ Normal(0, 1)", "b ~ Normal(0, 1)"]).axes[0].collections[0]
    squares = (outer.get_paths()[0].vertices ** 2).sum(axis=1)
    assert squares == pytest.approx(5.991, rel=0.01)  # The 95% point of chi-squared on 2 degrees of freedom.


def test_only_plots_that_suit_the_case_are_offered():
    assert list(captions(solver_of(**COUNTS))) == ["posterior", "cdf", "log-likelihood", "data"]
    with pytest.raises(CaseError, match="choose from posterior, cdf"):
        plot_file(solver_of(prior="t ~ Gamma(2, 1)"), "data")
    with pytest.raises(CaseError, match="improper"):
        plot_file(solver_of(prior="t ~ 1 on (0, oo)"), "cdf")


def test_a_single_point_has_a_range_about_it():
    low, high = drawn("posterior", **COUNTS | {"prior": "t ~ Point(2)"}).axes[0].get_xlim()
    assert low < 2 < high


@pytest.mark.parametrize(
    ("kind", "keys", "reason"),
    [
        ("integrand", {"integral": "exp(t) for t in [0, 1000]"}, "too large"),
        ("contours", {"prior": ["a ~ 0.5 Point(0) + 0.5 Normal(0, 1)", "b ~ Normal(0, 1)"]}, "no contours"),
    ],
)
def test_a_plot_that_would_mislead_is_refused(kind, keys, reason):
    with pytest.raises(CaseError, match=reason):
        drawn(kind, **keys)
