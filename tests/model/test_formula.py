import mpmath
import pytest
import sympy as sp
from line_measures import rows, x, y
from mpmath import mpf
from sympy import Rational as R
from sympy import exp, log, pi, sin

from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi
from verify.language.held import choose
from verify.model.data import RowSum
from verify.model.numeric.formula import compiled, constant, sign
from verify.model.numeric.nodes import Unevaluable

BITS = 100
TINY = mpf(2) ** -300


@pytest.mark.parametrize(
    ("formula", "at", "truth"),
    [
        (1 - exp(-x), TINY, lambda t: -mpmath.expm1(-t)),
        (exp(x) - 1 - x, TINY, lambda t: t**2 / 2),
        (log(1 + x), TINY, lambda t: t),
        (x - sin(x), TINY, lambda t: t**3 / 6),
        (sin(pi * (1 - x)), TINY, lambda t: mpmath.pi * t),
        (1 - (1 - x) ** R(5, 2), TINY, lambda t: 5 * t / 2),
        (sp.sqrt(x**2 + 1) - x, 1 / TINY, lambda t: 1 / (2 * t)),
        (x ** R(10**13, 3), mpf(0.75), lambda t: t ** (mpf(10**13) / 3)),
        (exp(-(x**2) / 3), mpf(10**12), lambda t: mpmath.exp(-(t**2) / 3)),
        (1 - Phi(x), mpf(400), lambda t: mpmath.ncdf(-t)),
        (Phi(x + 1) - Phi(x), mpf(400), lambda t: mpmath.ncdf(-t) - mpmath.ncdf(-t - 1)),
        (log(InvLogit(x)), mpf(500), lambda t: -mpmath.exp(-t)),
        (sp.gamma(x + R(1, 3)) / sp.gamma(x), mpf(10**15), lambda t: mpmath.rf(t, mpf(1) / 3)),
        (sp.gamma(x - 3), TINY, lambda t: -1 / (6 * t)),
        (BetaCdf(x, 30, R(7, 2)), mpf(0.875), lambda t: mpmath.betainc(30, 3.5, 0, t, regularized=True)),
        (BetaCdf(x, 60_000, 60_000), mpf(0.5), lambda t: t),
        (GammaCdf(x, R(5, 2)), mpf(3), lambda t: mpmath.gammainc(2.5, 0, t, regularized=True)),
        (GammaTail(x, R(5, 2)), mpf(900), lambda t: mpmath.gammainc(2.5, t, regularized=True)),
        (sp.floor(x / 3), mpf(3 * 2**40), lambda t: t / 3),
        (RowSum(log(1 + x * y**2), rows(range(1, 101))), TINY, lambda t: 338_350 * t),
        (RowSum(log(InvLogit(x * y) ** (60 - y)), rows(range(61))), TINY, lambda t: -1830 * mpmath.ln2),
        (RowSum(y**x, rows(range(1, 101))), mpf(3), lambda t: mpf(5050) ** 2),
        (RowSum((x - y) ** 3, rows(range(-50, 51))), TINY, lambda t: 6 * 42_925 * t),
    ],
)
def test_a_value_keeps_the_bits_asked_for(formula, at, truth):
    with mpmath.workprec(400):
        assert abs(compiled(formula, x)(at, BITS) / truth(at) - 1) < 2 ** (3 - BITS)


def test_held_numbers_are_worked_out():
    with mpmath.workprec(200):
        value = constant(choose(sp.S(10**12), sp.S(10**11)), BITS)
        assert abs(value / mpmath.binomial(10**12, 10**11) - 1) < 2 ** (3 - BITS)


def test_an_indicator_wins_over_an_undefined_factor():
    assert compiled(Indicator(x > 0) * log(x), x)(mpf(-1)) == 0


@pytest.mark.parametrize("formula", [log(x), sp.sqrt(x), 1 / (x + 1), x ** R(1, 3), sp.gamma(x)])
def test_a_formula_without_a_real_value_is_refused(formula):
    with pytest.raises(Unevaluable):
        compiled(formula, x)(mpf(-1))


def test_the_sign_of_a_constant_survives_cancellation():
    zero = sp.atan(R(1, 2)) + sp.atan(R(1, 3)) - pi / 4
    assert [sign(zero + nudge * exp(-500)) for nudge in (-1, 0, 1)] == [-1, 0, 1]
