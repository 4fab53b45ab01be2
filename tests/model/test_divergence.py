from fractions import Fraction

import pytest
import sympy as sp
from line_measures import density, family, masses, pieces, rows, span, x, y
from sympy import Rational as R
from sympy import cos, exp, log, oo, pi, sin, sqrt

from verify.language.functions import Indicator, Phi
from verify.model.data import RowSum
from verify.model.divergence import divergence
from verify.model.evidence import Diverges, Unknown
from verify.model.measure import point
from verify.model.tasks import Integral

NUDGE = R(1, 10**40)
READINGS = rows([Fraction(k, 7) for k in range(-20, 41)])

# Each formula is on the border, and converges once it is divided by the last entry to a tiny power.
BORDERS = [
    (1 / x, 1, oo, x),
    (1 / x, 0, 1, 1 / x),
    (1 / (x * log(x)), 3, oo, log(x)),
    (1 / (x * log(x) * log(log(x))), 20, oo, log(log(x))),
    (1 / (1 - exp(-x)), 0, 1, 1 / x),
    (x / (1 - cos(x)), 0, 1, 1 / x),
    (x**2 / (x - sin(x)), 0, 1, 1 / x),
    (1 / sin(x), 1, pi, 1 / (pi - x)),
    (sqrt(x**2 + 1) - x, 1, oo, x),
    (sp.gamma(x) / sp.gamma(x + R(1, 2)) / sqrt(x), 1, oo, x),
    (Phi(-x) * exp(x**2 / 2), 1, oo, x),
    (pi / 2 - sp.atan(x), 1, oo, x),
    (abs(sin(x)) / x, 1, oo, x),
    ((2 + cos(x)) / x, 1, oo, x),
    (x**121 * exp(-RowSum(log(1 + (x - y) ** 2), READINGS)), 1, oo, x),
]


@pytest.mark.parametrize(("formula", "low", "high", "scale"), BORDERS)
def test_the_border_of_convergence_is_exact(formula, low, high, scale):
    found = divergence(Integral(density(formula, low, high)))
    assert (found.sign, found.proved) == (1, True)
    assert divergence(Integral(density(formula / scale**NUDGE, low, high))) is None


@pytest.mark.parametrize(
    ("task", "sign"),
    [
        (Integral(family("Cauchy", 2, 1), x), 0),
        (Integral(family("Cauchy", 2, 1), -abs(x)), -1),
        (Integral(family("Cauchy", 2, 1), x, window=span(-oo, 5)), -1),
        (Integral(family("Cauchy", 2, 1), x, window=span(-9, 5)), None),
        (Integral(family("Cauchy", 0, 1), x * sin(x)), 0),
        (Integral(family("Normal", 50, 1), 1 / x), 0),
        (Integral(family("Normal", 50, 1), Indicator(x > 1) / x), None),
        (Integral(family("Normal", 0, 1), exp(x**2 / 2)), 1),
        (Integral(family("Normal", 0, 1), exp((R(1, 2) - NUDGE) * x**2)), None),
        (Integral(family("LogNormal", 0, 1), exp(x / 10**9)), 1),
        (Integral(family("Beta", 3, 1), x / (1 - x)), 1),
        (Integral(density(1 / (x * (1 - x)), 0, 1), x - x**2), None),
        (Integral(density(exp(-(x**2)) / (x**2 - 200) ** 2, 0, 20)), 1),
        (Integral(density(1 / (x**4 - 6 * x**2 + 9), 0, 2)), 1),
        (Integral(density(1 / (x**4 - 6 * x**2 + 9 + NUDGE), 0, 2)), None),
        (Integral(density(1 / (exp(x) - 1 - x), -1, 2)), 1),
        (Integral(density(1 / (x - cos(x)), 0, 1)), 0),
        (Integral(density(exp(-x) * sp.tan(x / 500), 0, oo)), 0),
        (Integral(density(exp(-RowSum(exp(x * y), READINGS)))), None),
        (Integral(density(exp(RowSum(exp(x * y), READINGS) - x**8))), 1),
        (Integral(masses(1 / x**2, 5), x), 1),
        (Integral(masses(1 / sp.binomial(x, 3), 3), x), None),
        (Integral(masses(1 / sp.binomial(x, 3), 3), x**2), 1),
        (Integral(family("Geometric", R(1, 2)), 2**x), 1),
        (Integral(family("Geometric", R(1, 2)), (2 - NUDGE) ** x), None),
        (Integral(family("Poisson", 2), log(x)), -1),
        (Integral(family("Poisson", 2), 1 / (x - 3)), 0),
        (Integral(family("Poisson", 2), 1 / (x + 1)), None),
        (Integral(pieces((1, point(sp.S(0))), (1, point(sp.S(1)))), x / (1 - x)), 1),
    ],
)
def test_the_sign_of_a_divergence(task, sign):
    found = divergence(task)
    assert found is None if sign is None else isinstance(found, Diverges) and found.sign == sign


@pytest.mark.parametrize(
    ("formula", "sign"),
    [
        (sin(x) / x, None),
        (cos(x**2), None),
        (sin(x) / log(x), None),
        (sin(x), 0),
        (sin(log(x)) / x, 0),
        (sin(x) ** 2 / x, 1),
        ((sin(x) - R(1, 100)) / x, -1),
    ],
)
def test_a_plain_integral_may_converge_conditionally(formula, sign):
    found = divergence(Integral(density(formula, 2, oo), conditional=True))
    assert found is None if sign is None else found.sign == sign
    assert isinstance(divergence(Integral(density(formula, 2, oo))), Diverges)


def test_a_wave_that_dies_away_is_not_taken_for_a_divergence():
    assert not isinstance(divergence(Integral(density((sin(x + 1 / x) - sin(x)) / x, 1, oo))), Diverges)


def test_a_function_without_a_rule_is_unknown():
    assert isinstance(divergence(Integral(density(sp.besselj(0, x) ** 2, 1, oo))), Unknown)


@pytest.mark.parametrize(
    ("task", "words"),
    [
        (
            Integral(density(1 / (x * log(x)), 2, oo)),
            "as x goes to oo the integrand behaves like 1/(x log(x))",
        ),
        (
            Integral(density(x / (1 - x) ** 2, 0, 1)),
            "just below x = 1 the integrand behaves like 1/(1 - x)^2",
        ),
        (Integral(masses(1 / sqrt(x), 1)), "the terms behave like 1/x^(1/2), whose sum is infinite"),
    ],
)
def test_the_reason_names_the_place_and_the_rate(task, words):
    assert words in divergence(task).reason
