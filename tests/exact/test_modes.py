"""Modes, quantiles and highest-density sets, against calculus done by hand and against SciPy."""

import pytest
import sympy as sp
from scipy import stats
from sympy import Rational as R
from sympy import exp, log, oo, sqrt

from verify.exact.route import ExactRoute
from verify.language.functions import FamilyQuantile, InvLogit, symbol
from verify.language.held import substitute
from verify.model.balls import enclose
from verify.model.evidence import Unknown
from verify.model.families import FAMILIES
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.tasks import Hpd, Modes, Quantile

t, a, b = map(symbol, "tab")
HALF, WHOLE, POINT = R(1, 2), Kind.INTEGERS, Kind.POINT


def measure(*rows):
    return Measure(
        (t,), tuple(Piece(sp.S(f), (Span(sp.S(lo), sp.S(hi), *kind),)) for f, lo, hi, *kind in rows)
    )


def family(name, *arguments):
    return FAMILIES[name].measure(t, [sp.S(each) for each in arguments])


def parts(task, *conditions):
    return [(low.formula, high.formula) for low, high in ExactRoute(conditions).solve(task).parts]


@pytest.mark.parametrize(
    ("density", "points"),
    [
        (family("Beta", 8, 6), [R(7, 12)]),
        (family("Beta", R(1, 3), HALF), [0, 1]),
        (family("Gamma", 1, 3), [0]),
        (family("LogNormal", 1, 2), [exp(-3)]),
        (family("Logistic", 3, 2), [3]),
        (family("Triangular", 0, 3, 1), [1]),
        (family("Poisson", 4), [3, 4]),
        (family("Binomial", 10, R(1, 3)), [3]),
        (measure((exp(-((t**2 - 2) ** 2)), -oo, oo)), [-sqrt(2), sqrt(2)]),
        (measure((exp(-((t**2 - 2) ** 2)), -oo, 1)), [-sqrt(2)]),
        (measure((-log(1 - t) * t**3, 0, 1)), [1]),
        (measure((exp(-abs(t) - 3 * abs(t - 1)), -oo, oo)), [1]),
        (measure((t, 0, 1), (R(9, 10) / t, 1, 2)), [1]),
        (measure((1000 * t, 0, 1), (R(1, 100), HALF, HALF, POINT)), [HALF]),
        (measure((t ** (10**11) * (1 - t) ** (10**12), 0, 1)), [R(1, 11)]),
        (measure((InvLogit(t) ** 6 * InvLogit(-t) ** 4, -oo, oo)), [log(R(3, 2))]),
    ],
)
def test_all_the_modes(density, points):
    assert parts(Modes(density, t)) == [(at, at) for at in points]


def test_a_flat_top_is_one_stretch():
    assert parts(Modes(measure((t, 0, 1), (1, 1, 2), (3 - t, 2, 3)), t)) == [(1, 2)]


@pytest.mark.parametrize("density", [2 + sp.atan(1 / t), 2 + sp.floor(3 * t**3) - t])
def test_a_jump_that_the_derivative_misses_gives_no_proof(density):
    assert isinstance(ExactRoute().solve(Modes(measure((density, -HALF, 1)), t)), Unknown)


@pytest.mark.parametrize(
    ("first", "second", "mode"),
    [(3, 2, R(2, 3)), (HALF, 2, 0), (1, 2, 0), (1, HALF, 1), (1, 1, sp.nan), (HALF, HALF, sp.nan)],
)
def test_the_mode_of_a_beta_in_symbols_holds_at_the_boundaries(first, second, mode):
    ((formula, _),) = parts(Modes(family("Beta", a, b), t), a > 0, b > 0)
    assert substitute(formula, {a: sp.S(first), b: sp.S(second)}) == mode


@pytest.mark.parametrize(("seen", "mode"), [(3, 2), (HALF, 0), (-4, -3)])
def test_a_laplace_prior_shrinks_the_mode_by_its_rate(seen, mode):
    ((formula, _),) = parts(Modes(measure((exp(-b * abs(t) - (t - a) ** 2 / 2), -oo, oo)), t), b > 0)
    assert substitute(formula, {a: sp.S(seen), b: sp.S.One}) == mode


@pytest.mark.parametrize("level", [R(1, 5), HALF, R(19, 20)])
@pytest.mark.parametrize(
    ("density", "peer"),
    [
        (family("Exponential", 2), stats.expon(scale=0.5)),
        (family("Pareto", 2, 3), stats.pareto(3, scale=2)),
        (family("Normal", 1, 2), stats.norm(1, 2)),
        (family("Cauchy", 1, 2), stats.cauchy(1, 2)),
        (family("Weibull", R(5, 2), 3), stats.weibull_min(2.5, scale=3)),
        (family("Laplace", 1, 2), stats.laplace(1, 2)),
        (family("Triangular", 0, 3, 1), stats.triang(1 / 3, 0, 3)),
        (family("Poisson", 40), stats.poisson(40)),
        (family("Binomial", 9, HALF), stats.binom(9, 0.5)),
        (measure((exp(-(t**2) / 2), 1, 3)), stats.truncnorm(1, 3)),
    ],
)
def test_quantiles_in_closed_form(density, peer, level):
    formula = ExactRoute().solve(Quantile(density, t, level)).formula
    assert float(enclose(formula, 100).ball) == pytest.approx(peer.ppf(float(level) - 1e-13))


def test_a_quantile_without_an_elementary_form_names_its_family():
    formula = ExactRoute().solve(Quantile(measure((t**7 * (2 - 2 * t) ** 5, 0, 1)), t, R(1, 5))).formula
    assert isinstance(formula, FamilyQuantile)
    assert (str(formula.args[0]), *formula.args[1:]) == ("Beta", R(1, 5), 8, 6)


@pytest.mark.parametrize(
    ("density", "median"),
    [
        (measure((1, 0, 1), (1, 2, 3)), 1),
        (measure((1, 0, 1), (1, R(3, 4), R(3, 4), POINT)), R(3, 4)),
        (measure((1, 0, 0, POINT), (1, 5, 5, POINT)), 0),
        (measure((1, 1, 4, WHOLE)), 2),
    ],
)
def test_a_median_is_the_least_value_that_reaches_a_half(density, median):
    assert ExactRoute().solve(Quantile(density, t, HALF)).formula == median


@pytest.mark.parametrize(
    ("density", "ends"),
    [
        (family("Exponential", 1), (0, log(4))),
        (family("Beta", 2, 1), (HALF, 1)),
        (family("Triangular", 0, 2, 1), (HALF, R(3, 2))),
    ],
)
def test_highest_density_sets(density, ends):
    assert parts(Hpd(density, t, R(3, 4))) == [ends]


@pytest.mark.parametrize(
    "density", [family("Beta", 8, 6), family("Beta", HALF, HALF), family("Uniform", 0, 1)]
)
def test_equal_tails_are_not_taken_for_a_highest_density_set(density):
    assert isinstance(ExactRoute().solve(Hpd(density, t, R(3, 4))), Unknown)
