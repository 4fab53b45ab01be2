import pytest
import sympy as sp
from sympy import Rational as R
from sympy import exp, oo

from verify.exact.recognise import recognise
from verify.language.functions import symbol
from verify.model.families import FAMILIES
from verify.model.measure import Measure, Piece, Span, point

t, n, x = map(symbol, "tnx")
HALF = R(1, 2)
UNIT = Span(sp.S(0), sp.S(1))


def described(pieces, *conditions):
    found = recognise(Measure((t,), tuple(Piece(f, (span,)) for f, span in pieces)), conditions)
    return found and [
        (term.weight.value, term.shape.family.name, *term.shape.arguments) for term in found.terms
    ]


@pytest.mark.parametrize(
    "row",
    [
        ("Normal", 1, 2),
        ("LogNormal", 1, 2),
        ("HalfNormal", 3),
        ("StudentT", 5, 1, 2),
        ("Cauchy", 1, 2),
        ("HalfCauchy", 2),
        ("Laplace", 1, 2),
        ("Logistic", 1, 2),
        ("Uniform", 1, 2),
        ("Triangular", 0, 3, 1),
        ("Beta", HALF, 3),
        ("Kumaraswamy", R(5, 2), R(3, 2)),
        ("Exponential", 2),
        ("Gamma", 3, 2),
        ("InverseGamma", 3, 2),
        ("Weibull", 3, 2),
        ("Rayleigh", 2),
        ("Pareto", 2, 3),
        ("Binomial", 7, R(1, 3)),
        ("Poisson", 3),
        ("Geometric", R(1, 3)),
        ("NegativeBinomial", R(5, 2), R(1, 3)),
        ("BetaBinomial", 7, R(3, 2), R(5, 2)),
        ("DiscreteUniform", 2, 9),
    ],
    ids=lambda row: row[0],
)
def test_a_family_is_known_without_its_constant(row):
    (piece,) = FAMILIES[row[0]].measure(t, [sp.S(each) for each in row[1:]]).pieces
    assert described([(7 * piece.density, piece.span)]) == [(1, *row)]


def test_the_parabolic_posterior_is_a_beta_in_symbols():
    density = (1 - 4 * (t - HALF) ** 2) * t**x * (1 - t) ** (n - x)
    assert described([(density, UNIT)], x >= 0, x <= n) == [(1, "Beta", x + 2, n - x + 2)]


def test_weights_are_updated():
    # The masses are 1/4 at the point, and the integral of t^2, which is 1/3.
    found = described([(t**2, point(HALF)), (t**2, UNIT)])
    assert found == [(R(3, 7), "Point", HALF), (R(4, 7), "Beta", 3, 1)]


def test_a_truncated_family_keeps_its_range():
    span = Span(sp.S(0), oo)
    (term,) = recognise(Measure((t,), (Piece(exp(-t - t**2 / 2), (span,)),))).terms
    assert (term.shape.family.name, term.shape.arguments, term.spans) == ("Normal", (-1, 1), (span,))


@pytest.mark.parametrize("density", [t**6 * sp.sin(sp.pi * t), 1 / t, t ** (x - 1), t * (1 - t) * exp(-t)])
def test_what_is_of_no_family_or_may_be_improper_gets_no_name(density):
    assert described([(density, UNIT)], x >= 0) is None
