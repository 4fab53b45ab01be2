"""Every family against SciPy. All routes share these formulas, so no route could catch a slip in them."""

import pytest
import sympy as sp
from scipy import stats

from verify.language.functions import symbol
from verify.language.held import substitute
from verify.model.balls import enclose
from verify.model.families import FAMILIES, MULTINOMIAL
from verify.model.reading.claim import read_claim

REFERENCES = {
    "Normal": ("1.5, 2", stats.norm(1.5, 2)),
    "LogNormal": ("0, 1.5", stats.lognorm(1.5)),
    "HalfNormal": ("2", stats.halfnorm(scale=2)),
    "StudentT": ("3.5, 1, 2", stats.t(3.5, 1, 2)),
    "Cauchy": ("1, 2", stats.cauchy(1, 2)),
    "HalfCauchy": ("2", stats.halfcauchy(scale=2)),
    "Laplace": ("1, 2", stats.laplace(1, 2)),
    "Logistic": ("1, 2", stats.logistic(1, 2)),
    "Uniform": ("0.5, 4", stats.uniform(0.5, 3.5)),
    "Triangular": ("0, 4, 1", stats.triang(0.25, 0, 4)),
    "Beta": ("2.5, 4", stats.beta(2.5, 4)),
    "Kumaraswamy": ("2.5, 1", stats.beta(2.5, 1)),
    "Exponential": ("2", stats.expon(scale=0.5)),
    "Gamma": ("2.5, 4", stats.gamma(2.5, scale=0.25)),
    "InverseGamma": ("3.5, 2", stats.invgamma(3.5, scale=2)),
    "ChiSquared": ("3", stats.chi2(3)),
    "Weibull": ("1.5, 2", stats.weibull_min(1.5, scale=2)),
    "Rayleigh": ("2", stats.rayleigh(scale=2)),
    "Pareto": ("0.5, 3", stats.pareto(3, scale=0.5)),
    "Bernoulli": ("0.3", stats.bernoulli(0.3)),
    "Binomial": ("7, 0.3", stats.binom(7, 0.3)),
    "Poisson": ("2.5", stats.poisson(2.5)),
    "Geometric": ("0.3", stats.geom(0.3, loc=-1)),
    "NegativeBinomial": ("2.5, 0.3", stats.nbinom(2.5, 0.3)),
    "Hypergeometric": ("6, 4, 5", stats.hypergeom(10, 6, 5)),
    "BetaBinomial": ("7, 2.5, 4", stats.betabinom(7, 2.5, 4)),
    "DiscreteUniform": ("1, 6", stats.randint(1, 7)),
}
POINTS = (-1, 0.75, 1, 3, 9)


def number(expr):
    return float(enclose(expr, 80).ball) if not expr.is_Rational else float(expr)


@pytest.fixture
def value(coin):
    return lambda text: number(read_claim(f"mean = {text}", coin).answers[0].value)


def test_no_family_is_left_out():
    assert FAMILIES.keys() - REFERENCES.keys() == {"Multinomial", "Point"}


@pytest.mark.parametrize("name", REFERENCES)
def test_density_cdf_and_tail_in_and_out_of_the_support(value, name):
    arguments, reference = REFERENCES[name]
    density = reference.pmf if hasattr(reference.dist, "pmf") else reference.pdf
    for at in POINTS:
        call = f"{name.lower()}({at}, {arguments}"
        ours = value(f"d{call})"), value(f"p{call})"), value(f"p{call}, lower.tail = FALSE)")
        assert ours == pytest.approx((density(at), reference.cdf(at), reference.sf(at)), rel=1e-9, abs=1e-14)


@pytest.mark.parametrize("name", [name for name in REFERENCES if FAMILIES[name].moments])
def test_moments(name):
    arguments, reference = REFERENCES[name]
    moments = FAMILIES[name].moments(*map(sp.Rational, arguments.split(", ")))
    assert tuple(map(number, moments)) == pytest.approx((reference.mean(), reference.var()))


def test_kumaraswamy_with_both_shapes(value):
    # Its cdf at x is the Beta(1, b) cdf at x^a.
    assert value("pkumaraswamy(0.5, 2, 3)") == pytest.approx(stats.beta(1, 3).cdf(0.25))
    assert value("dkumaraswamy(0.5, 2, 3)") == pytest.approx(stats.beta(1, 3).pdf(0.25))


def test_multinomial():
    mass = MULTINOMIAL.density([sp.S(k) for k in (2, 0, 3)], *map(sp.Rational, ("0.2", "0.3", "0.5")))
    assert float(mass) == pytest.approx(stats.multinomial(5, [0.2, 0.3, 0.5]).pmf([2, 0, 3]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gampdf(1, 3, 2)", stats.gamma(3, scale=2).pdf(1)),
        ("dgamma(1, 3, 2)", stats.gamma(3, scale=0.5).pdf(1)),
        ("pgamma(1, 3, scale = 2)", stats.gamma(3, scale=2).cdf(1)),
        ("stats.gamma.sf(1, a=3, scale=2)", stats.gamma(3, scale=2).sf(1)),
        ("expcdf(1, 2)", stats.expon(scale=2).cdf(1)),
        ("wblcdf(1, 2, 3)", stats.weibull_min(3, scale=2).cdf(1)),
        ("normcdf(1, 0, 2, 'upper')", stats.norm(0, 2).sf(1)),
        ("pnorm(1)", stats.norm.cdf(1)),
        ("dnorm(1, sd = 2, log = TRUE)", stats.norm(0, 2).logpdf(1)),
        ("phyper(2, m = 6, n = 4, k = 5)", stats.hypergeom(10, 6, 5).cdf(2)),
        ("nbinom.pmf(2, 3, 0.4)", stats.nbinom(3, 0.4).pmf(2)),
        ("pareto(3, scale=2).cdf(4)", stats.pareto(3, scale=2).cdf(4)),
        ("beta(8, 9).std()", stats.beta(8, 9).std()),
        ("betainc(0.4, 8, 9)", stats.beta(8, 9).cdf(0.4)),
        ("special.betainc(8, 9, 0.4)", stats.beta(8, 9).cdf(0.4)),
    ],
)
def test_each_language_keeps_its_own_arguments(value, text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["qgamma(c(0.05, 0.95), 3, 2)", "gaminv([0.05 0.95], 3, 1/2)", "stats.gamma.interval(0.9, 3, scale=0.5)"],
)
def test_quantiles_of_two_levels_make_an_interval(coin, text):
    (ends,) = read_claim(f"interval(0.9) = {text}", coin).answers[0].parts
    assert [end.value.args[1:] for end in ends] == [(sp.Rational(k, 20), 3, 2) for k in (1, 19)]


def test_a_cdf_in_symbols_is_clamped_outside_the_support(coin):
    cdf = read_claim("mean = punif(x, 1, 5)", coin).answers[0].value
    assert [substitute(cdf, {symbol("x"): sp.S(at)}) for at in (0, 2, 7)] == [0, sp.Rational(1, 4), 1]
