from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from line_measures import density, family, masses, normal, pieces, rows, span, x, y
from sympy import E, cos, exp, gamma, log, oo, pi, sin, sqrt
from sympy import Rational as R

from verify.language.functions import Indicator, InvLogit, Phi
from verify.language.held import choose
from verify.model.data import RowSum
from verify.model.evidence import Diverges, Estimate, Unknown
from verify.model.measure import point
from verify.model.tasks import Integral
from verify.reference.route import ReferenceRoute

HALF, SMALL = R(1, 2), R(1, 1000)


def assert_holds(task, truth, digits=20):
    """The error bound both covers the truth and is as small as was asked."""
    found = ReferenceRoute().solve(task, digits)
    assert isinstance(found, Estimate), found
    with mpmath.workdps(digits + 60):
        value = truth() if callable(truth) else mpmath.mpf(sp.S(truth).evalf(digits + 60))
        assert abs(found.value - value) <= found.error <= (abs(value) or 1) * mpmath.mpf(10) ** -digits


@pytest.mark.parametrize(
    ("formula", "low", "high", "truth"),
    [
        (normal(10**9, R(1, 10**12)), -oo, oo, 1),
        (normal(0, 10**50), -oo, oo, 1),
        (normal(0, 1), -(10**6), 10**9, 1),
        (exp(-(10**40) * x), 0, oo, R(1, 10**40)),
        (x**-3, 100, 10**7, (R(1, 10**4) - R(1, 10**14)) / 2),
        (x ** (10**12), 0, 1, R(1, 10**12 + 1)),
        (1 + exp(-(10**20) * (x - R(1, 7)) ** 2), 0, 1, 1 + sqrt(pi) / 10**10),
        (1 + sp.sech(10**9 * (x - R(1, 7))) / 10**8, 0, 1, 1 + pi / 10**17),
        (InvLogit(10**9 * (x - R(1, 7))), 0, 1, R(6, 7)),
        (exp(500 * cos(x)), 0, 6 * pi, 6 * pi * sp.besseli(0, 500)),
        (exp(-((log(x) - 5000) ** 2)) / x, 0, oo, sqrt(pi)),
        (exp(-x - exp(-x)), -oo, oo, 1),
        (normal(0, 1) * Phi(50 * x), -oo, oo, HALF),
        (x**4000 * (1 - x) ** 5000, 0, 1, lambda: mpmath.beta(4001, 5001)),
        ((x * (1 - x)) ** (SMALL - 1), 0, 1, gamma(SMALL) ** 2 / gamma(2 * SMALL)),
        ((x - R(1, 3)) ** (SMALL - 1), R(1, 3), R(4, 3), 1000),
        (sin(x) ** (SMALL - 1), 0, pi, gamma(SMALL / 2) * sqrt(pi) / gamma(SMALL / 2 + HALF)),
        (1 / sqrt(abs(x**2 - 2)), 0, 2, pi / 2 + log(1 + sqrt(2))),
        (1 + sqrt(x), 0, 1, R(5, 3)),
        (log(sin(x)), 0, pi, -pi * log(2)),
        (x / (exp(x) - 1), 0, oo, pi**2 / 6),
        (1 / ((1 - x) * log(1 - x) ** 2), HALF, 1, 1 / log(2)),
        (1 / (x * log(x) ** R(101, 100)), E, oo, 100),
        (1 / (x * log(x) * log(log(x)) ** 2), 16, oo, 1 / log(log(16))),
        (x * abs(cos(x)), 0, 2 * pi, 4 * pi),
        (sp.floor(x), 0, R(21, 2), 50),
        (Indicator(x * exp(x) < 1), 0, 1, sp.LambertW(1)),
        (sin(x) / x, 0, oo, pi / 2),
        (sin(x) ** 4 / x**2, 0, oo, pi / 4),
        (cos(x) / (1 + x**2), -oo, oo, pi / E),
        (cos(x**2), 0, oo, sqrt(pi / 8)),
        (sin(1 / x), 0, 1, sin(1) - sp.Ci(1)),
        (sin(1000 * x) * exp(-x), 0, oo, R(1000, 10**6 + 1)),
        (cos(10 * x) * exp(-(x**2)), -oo, oo, sqrt(pi) * exp(-25)),
        (sin(x) + R(1, 10**40), 0, 2 * pi, 2 * pi / 10**40),
        (x**3, -1, 1, 0),
    ],
)
def test_a_plain_integral(formula, low, high, truth):
    assert_holds(Integral(density(formula, low, high), conditional=True), truth)


def test_a_periodic_factor_that_is_no_polynomial_in_waves():
    # Lobachevsky's formula: sin(x)^2/x^2 times an even f of period pi gives f's integral over [0, pi/2].
    assert_holds(Integral(density(sin(x) ** 2 / x**2 / (2 + cos(2 * x)), 0, oo)), pi / sqrt(12), digits=12)


@pytest.mark.parametrize(
    ("measure", "weight", "truth"),
    [
        (family("Normal", 0, 1), exp(30 * x), exp(450)),
        (family("Normal", 0, 1), x**40, sp.factorial2(39)),
        (family("Normal", 0, 1), log(abs(x)), -(sp.EulerGamma + log(2)) / 2),
        (family("Normal", 0, 1), Indicator(x**2 > 900), sp.erfc(30 / sqrt(2))),
        (family("Normal", 0, 1), normal(40, SMALL), normal(40, sqrt(1 + SMALL**2)).subs(x, 0)),
        (family("InverseGamma", R(101, 100), 7), x, 700),
        (family("StudentT", R(201, 100), 5, 1), (x - 5) ** 2, 201),
        (family("LogNormal", 0, 5), x**4, exp(200)),
        (family("Gamma", 10**12, 1), x, 10**12),
        (family("Kumaraswamy", R(1, 100), R(1, 100)), 1, 1),
        (density((1 - x) ** (SMALL - 2), 0, 1), 1 - x, 1000),
        (density(exp(-x) + x ** R(-2_000_001, 10**6) / 10**22, 1, oo), x, 2 / E + R(1, 10**16)),
        (pieces((HALF, point(sp.S(3))), (normal(0, 2) / 2, span(-oo, oo))), x**2, R(13, 2)),
        (family("Poisson", 10**9), x, 10**9),
        (family("Poisson", 3), (-1) ** x, exp(-6)),
        (family("Poisson", 3), Indicator(sp.Eq(x, 2)), R(9, 2) * exp(-3)),
        (family("Geometric", R(1, 10**7)), x, 10**7 - 1),
        (family("Binomial", 10**9, R(3, 10)), x, 3 * 10**8),
        (family("BetaBinomial", 10**5, HALF, HALF), x, 50_000),
        (masses(1 / x, 1, 10**9), 1, lambda: mpmath.harmonic(10**9)),
        (masses(x ** R(-101, 100), 1), 1, sp.zeta(R(101, 100))),
        (masses(1 / sp.binomial(x, 4), 4), x, 6),
        (masses(sp.binomial(x, 500) / 2**x, 0), 1, 2),
        (density(normal(0, 1) * (2 + sin(x))), x, exp(-HALF)),
        (masses(1 / (1 + (x - 10**6) ** 2), -oo), 1, pi * sp.coth(pi)),
    ],
)
def test_an_expectation(measure, weight, truth):
    assert_holds(Integral(measure, sp.S(weight)), truth)


@pytest.mark.parametrize(
    ("measure", "low", "high", "truth"),
    [
        (family("Normal", 0, 1), 15, oo, sp.erfc(15 / sqrt(2)) / 2),
        (family("Normal", 0, 1), -oo, -1000, sp.erfc(1000 / sqrt(2)) / 2),
        (family("Exponential", 1), 1, 1 + R(1, 10**40), exp(-1) - exp(-1 - R(1, 10**40))),
        (family("Beta", 2, 2), 2, 3, 0),
        (family("Poisson", 3), 100, oo, lambda: mpmath.gammainc(100, 0, 3, regularized=True)),
    ],
)
def test_a_small_window_keeps_its_digits(measure, low, high, truth):
    assert_holds(Integral(measure, window=span(low, high)), truth)


@pytest.mark.parametrize("digits", [12, 30, 150])
def test_any_number_of_digits(digits):
    assert_holds(Integral(density(exp(-x) / sqrt(x), 0, oo)), sqrt(pi), digits)
    assert_holds(Integral(masses(1 / x**2, 1)), pi**2 / 6, digits)


def test_a_thousand_digits():
    assert_holds(Integral(density(x * exp(x), 0, 1)), 1, 1000)


def test_a_sum_over_many_rows():
    # The product of 1 + x^2/k^2 over k <= n is |gamma(n + 1 + ix)|^2 sinh(pi x)/(pi x n!^2).
    n = 300
    measure = density(exp(-40 * RowSum(log(1 + x**2 / y**2), rows(map(Fraction, range(1, n + 1))))))

    def product(t):
        return abs(mpmath.rf(1 + 1j * t, n) / mpmath.factorial(n)) ** 2

    found = ReferenceRoute().solve(Integral(measure), 20)
    with mpmath.workdps(24):
        truth = 2 * mpmath.quad(lambda t: product(t) ** -40, [0, 0.25, 0.5, 1.5], method="gauss-legendre")
        assert abs(found.value / truth - 1) < 1e-20


def test_a_laplace_likelihood_on_many_rows():
    # Between k and k + 1 the exponent is a straight line, and the two tails are exponentials.
    n = 60
    found = ReferenceRoute().solve(Integral(density(exp(-RowSum(abs(x - y), rows(range(n)))))), 20)
    with mpmath.workdps(40):
        heights = [mpmath.exp(-sum(abs(k - j) for j in range(n))) for k in range(n)]
        inner = [(b - a) / mpmath.log(b / a) if a != b else a for a, b in pairwise(heights)]
        assert abs(found.value - sum(inner) - 2 * heights[0] / n) <= found.error <= found.value * 1e-20


def test_no_number_without_convergence():
    assert isinstance(ReferenceRoute().solve(Integral(family("Cauchy", 0, 1), x), 15), Diverges)
    assert isinstance(ReferenceRoute().solve(Integral(density(sqrt(x), -1, 1)), 15), Unknown)
    assert isinstance(ReferenceRoute().solve(Integral(density(sp.besselj(0, x), 0, oo)), 15), Unknown)


def magnitudes(low, high):
    return st.builds(lambda a, k: R(a, 7) * R(10) ** k, st.integers(7, 69), st.integers(low, high))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(a=magnitudes(-2, 4), b=magnitudes(-2, 4), n=st.integers(0, 10**12), share=st.fractions(0, 1))
def test_beta_binomial_marginals(a, b, n, share):
    k = int(n * share)
    measure = family("Beta", a, b).times(choose(sp.S(n), sp.S(k)) * x**k * (1 - x) ** (n - k))

    def truth():
        first, second = mpmath.mpf(a.p) / a.q, mpmath.mpf(b.p) / b.q
        return mpmath.binomial(n, k) * mpmath.beta(first + k, second + n - k) / mpmath.beta(first, second)

    assert_holds(Integral(measure), truth, 15)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.tuples(magnitudes(-6, 9), magnitudes(-9, 6), magnitudes(-9, 0)), min_size=2, max_size=3))
def test_no_component_of_a_mixture_is_missed(parts):
    mixture = sum(weight * normal(mean, sd) for mean, sd, weight in parts)
    assert_holds(Integral(density(mixture), x), sum(mean * weight for mean, _, weight in parts), 15)
