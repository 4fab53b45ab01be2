"""Each rule against mpmath's quadrature, or against a value from a table of integrals."""

import mpmath
import pytest
import sympy as sp
from sympy import Rational as R
from sympy import atan, cos, exp, log, oo, pi, sin, sqrt

from verify.exact.route import ExactRoute
from verify.language.functions import BetaCdf, InvLogit, Phi, symbol
from verify.language.held import substitute
from verify.model.balls import enclose
from verify.model.evidence import Diverges, Unknown
from verify.model.measure import Measure, Piece, Span
from verify.model.tasks import Integral
from verify.report.steps.identities import IDENTITIES

t, a, b, n, x = map(symbol, "tabnx")
HALF = R(1, 2)
COUNTS = (sp.Contains(n, sp.Integers), sp.Contains(x, sp.Integers), x >= 0, x <= n)
BINOMIAL = sp.binomial(n, x) * t**x * (1 - t) ** (n - x)
IN_MPMATH = {
    "Phi": mpmath.ncdf,
    "InvLogit": lambda z: 1 / (1 + mpmath.exp(-z)),
    "BetaCdf": lambda z, p, q: mpmath.betainc(p, q, 0, z, regularized=True),
}


def solve(integrand, low, high, *conditions, conditional=False, last_resort=False):
    measure = Measure((t,), (Piece(sp.S(integrand), (Span(sp.S(low), sp.S(high)),)),))
    return ExactRoute(conditions).solve(Integral(measure, conditional=conditional), last_resort=last_resort)


def number(formula):
    return float(enclose(formula, 400).ball)


def quadrature(integrand, *points):
    return float(mpmath.quad(sp.lambdify(t, integrand, [IN_MPMATH, "mpmath"]), [float(p) for p in points]))


@pytest.mark.parametrize(
    ("rule", "integrand", "points"),
    [
        ("power", (t + 1) ** R(-5, 2), (0, oo)),
        ("beta", (t - 2) ** R(3, 2) * (10 - 2 * t) ** R(7, 3), (2, 5)),
        ("beta prime", t ** R(3, 2) / (2 + 3 * t) ** 5, (0, oo)),
        ("beta", t ** R(5, 2) * (1 - t ** R(5, 2)) ** R(3, 2), (0, 1)),
        ("incomplete beta", t ** R(41, 5) * (1 - t) ** R(7, 3), (R(1, 5), R(7, 10))),
        ("incomplete beta", t ** R(4, 3) * (1 - t) ** R(-7, 3), (0, HALF)),
        ("kummer", t ** R(13, 2) * (1 - t) ** R(4, 3) * exp(-12 * t), (0, 1)),
        ("euler", t ** R(4, 3) * (1 - t) ** R(6, 5) * (2 + t) ** R(-7, 3), (0, 1)),
        ("gamma", (3 - t) ** R(5, 2) * exp(2 * t), (-oo, 3)),
        ("inverse gamma", t ** R(-9, 2) * exp(-2 / t), (0, 1, oo)),
        ("stretched gamma", t**2 * exp(-2 * t ** R(3, 2)), (0, 1, oo)),
        ("incomplete gamma", t ** R(7, 2) * 2**-t, (1, 9)),
        ("incomplete gamma", exp(-t) / t**3, (2, oo)),
        ("incomplete gamma", t ** R(-7, 2) * exp(-2 / t), (0, 3)),
        ("bessel", t * exp(-t - 2 / t), (0, 1, oo)),
        ("bessel", t ** R(-5, 2) * exp(-t - 2 / t), (0, 1, oo)),
        ("parabolic cylinder", t ** R(5, 2) * exp(-3 * t - (t - 5) ** 2 / 2), (0, 4, oo)),
        ("stieltjes", t ** R(3, 2) * exp(-t) / (2 + t), (0, 1, oo)),
        ("gaussian", t**4 * exp(-((t - 1) ** 2) - t**2 / 3), (-oo, 0, oo)),
        ("incomplete gaussian", t**3 * exp(-((t - 1) ** 2)), (-1, 2)),
        ("incomplete gaussian", exp(-((log(t) - 1) ** 2)) / t**3, (2, oo)),
        ("probit", t**2 * Phi(2 * t + 1) * exp(-((t - 1) ** 2)), (-9, 1, 9)),
        ("student", t**2 * (3 + (t - 1) ** 2) ** R(-9, 2), (-oo, 1, oo)),
        ("fold", t * (3 + (t - 1) ** 2) ** R(-9, 4), (-1, 4)),
        ("polynomial", (2 + t) ** 40 * (1 - t) ** 9 * t**7, (0, HALF, 1)),
        ("pieces", t**3 * BetaCdf(1 - t, 8, 3), (0, 1)),
        ("pieces", t * exp(-abs(t) - 2 * abs(t - 1)), (-oo, 0, 1, oo)),
        ("parts", t**6 * (1 - t) ** 4 * cos(pi * (t - HALF)), (0, 1)),
        ("parts", t**2 * exp(-t) * cos(3 * t + 1), (0, 2, 4)),
        ("elementary", 1 + sin(2 * t) ** 3, (0, 1)),
        ("beta series", (t * (1 - t)) ** R(4, 3) * sin(3 * t + 1), (0, 1)),
        ("fourier", t ** R(3, 2) * exp(-2 * t) * sin(t), (0, 5, oo)),
        ("fourier", exp(-(t**2)) * cos(2 * t + 1), (-oo, 0, oo)),
        ("exponential integral", (1 - cos(2 * t) + sin(t)) / t, (0, 3)),
        ("exponential integral", exp(t) / (t + 1), (1, 2)),
        ("wallis", sin(t) ** R(3, 2) * cos(t) ** R(7, 3), (0, pi / 2)),
        ("von mises", exp(2 * cos(t - 1)) * (2 + cos(t)), (0, pi, 2 * pi)),
        ("partial fractions", t / ((1 + (t - 1) ** 2) ** 2 * (4 + t**2)), (-oo, 0, oo)),
        ("partial fractions", t**3 / (t**2 - 2), (2, 3)),
        ("partial fractions", 1 / (1 + t**3), (0, 1)),
        ("partial fractions", 1 / sp.cosh(t), (-oo, 0, oo)),
        ("square root", t**2 * sqrt(t**2 - 4), (2, 5)),
        ("square root", t / sqrt(t**2 - 1), (-3, -2)),
        ("square root", 1 / (t * sqrt(t**2 + 4)), (2, 5)),
        ("square root", t ** R(11, 2) * (1 - t) ** R(7, 2), (0, HALF)),
        ("log weight", log(t / (1 - t)) * t**7 * (1 - t) ** 5, (0, 1)),
        ("log weight", log(t) ** 2 * t ** R(3, 2) * exp(-2 * t), (0, 1, oo)),
        ("log weight", t**2 * InvLogit(t - 1) * InvLogit(1 - t), (-oo, 0, oo)),
        ("parts once", t * atan(t), (0, 1)),
        ("zeta integral", t**3 / (exp(2 * t) + 1), (0, 1, oo)),
        ("frullani", (exp(-t) - exp(-3 * t)) ** 2 / t**2, (0, 1, oo)),
        ("factorise", (1 - t**2) ** R(4, 3) * (1 + t) ** R(1, 5), (-1, 1)),
    ],
)
def test_a_rule_agrees_with_quadrature(rule, integrand, points):
    low, high = (-oo, oo) if rule == "probit" else (points[0], points[-1])
    found = solve(integrand, low, high)
    rules = {step.rule for step in found.steps}
    assert rule in rules
    assert rules <= IDENTITIES.keys()
    assert number(found.formula) == pytest.approx(quadrature(integrand, *points), rel=1e-8)


@pytest.mark.parametrize(
    ("integrand", "low", "high", "value"),
    [
        (sin(t) / t, 0, oo, pi / 2),
        (sin(t) ** 3 / t**2, 0, oo, 3 * log(3) / 4),
        (sin(t) ** 2 / t**2, -oo, oo, pi),
        (sin(t**2), 0, oo, sqrt(2 * pi) / 4),
        (cos(t) / (1 + t**2), -oo, oo, pi / sp.E),
        (t * abs(sin(t)), 0, 4 * pi, 16 * pi),
        (t * exp(-(t**4) - cos(t)), -oo, oo, 0),
    ],
)
def test_values_from_the_tables(integrand, low, high, value):
    assert solve(integrand, low, high, conditional=True).formula == value


def test_borwein_integrals_leave_half_pi_at_fifteen():
    def borwein(last):
        return solve(sp.Mul(*(k * sin(t / k) / t for k in range(1, last + 1, 2))), 0, oo).formula

    assert borwein(13) == pi / 2
    assert borwein(15) == R(467807924713440738696537864469, 935615849440640907310521750000) * pi


def test_the_parabolic_marginal_comes_out_as_a_book_prints_it():
    found = solve(R(3, 2) * (1 - 4 * (t - HALF) ** 2) * BINOMIAL, 0, 1, *COUNTS)
    assert found.formula == sp.Mul(6, x + 1, n - x + 1) / sp.Mul(n + 1, n + 2, n + 3)


@pytest.mark.parametrize("value", [R(-1, 2), 0, 1, 3])
def test_special_values_are_split_off(value):
    for integrand in (t ** (a - 2), t * exp(a * t)):
        formula = substitute(solve(integrand, 1, 4).formula, {a: sp.S(value)})
        assert number(formula) == pytest.approx(quadrature(integrand.subs(a, value), 1, 4))


def test_convergence_that_depends_on_the_names_is_not_assumed():
    formula = solve(BINOMIAL / (t * (1 - t)), 0, 1, *COUNTS).formula
    assert [substitute(formula, {n: sp.S(5), x: sp.S(k)}) for k in (0, 2, 5)] == [oo, R(5, 6), oo]


@pytest.mark.parametrize(("value", "expected"), [(HALF, log(4)), (2, log(2)), (5, 0)])
def test_ends_with_a_maximum_hold_in_each_case(value, expected):
    formula = solve(1 / t, sp.Max(1, a), sp.Max(4, a), a > 0).formula
    assert sp.expand_log(substitute(formula, {a: sp.S(value)}) - expected) == 0


@pytest.mark.parametrize(
    ("integrand", "low", "high", "sign"),
    [
        (1 / (t * (1 - t)), 0, 1, 1),
        (-1 / (t * log(t)), 3, oo, -1),
        (t**2 * (1 + t**2) ** R(-3, 2), -oo, oo, 1),
    ],
)
def test_divergence_at_numbers(integrand, low, high, sign):
    found = solve(integrand, low, high)
    assert isinstance(found, Diverges)
    assert found.sign == sign


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [(t / (1 + t**2), -oo, oo), (1 / (t - 1) ** 2, 0, 3), (1 / t, -1, 1), (sin(t) / t, 0, oo), (t**t, 0, 1)],
)
def test_no_value_is_made_up(integrand, low, high):
    assert isinstance(solve(integrand, low, high), Unknown | Diverges)


def test_huge_exponents_are_held():
    found = solve(t ** (10**11) * (1 - t) ** (10**12), 0, 1)
    with mpmath.workdps(40):
        expected = mpmath.log(mpmath.beta(10**11 + 1, 10**12 + 1))
    assert number(log(found.formula)) == pytest.approx(float(expected), rel=1e-14)


def test_sympy_is_asked_only_as_a_last_resort():
    assert isinstance(solve(exp(sin(t)) * cos(t), 0, 1), Unknown)
    found = solve(exp(sin(t)) * cos(t), 0, 1, last_resort=True)
    assert (found.formula, found.steps[0].rule) == (exp(sin(1)) - 1, "sympy")


def test_partial_fractions_hold_where_two_poles_meet():
    # The sum of two standard Cauchy variables is Cauchy with scale 2.
    assert solve(1 / ((1 + t**2) * (1 + (a - t) ** 2)), -oo, oo).formula == 2 * pi / (a**2 + 4)
    assert isinstance(solve(1 / ((t + a) * (t + b)), 0, oo, a > 0, b > 0), Unknown)
