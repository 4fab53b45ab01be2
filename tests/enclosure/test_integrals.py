"""Integrals and sums whose values are known in closed form."""

import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import cos, exp, log, oo, pi, sin, sqrt

from verify.enclosure.integrals.masses import integral
from verify.enclosure.route import EnclosureRoute
from verify.language import held
from verify.language.functions import BetaCdf, GammaTail, Indicator, InvLogit, Phi, symbol
from verify.language.lists import list_name
from verify.model.balls import enclose
from verify.model.data import Column, Data, RowSum
from verify.model.evidence import Enclosure, Unknown
from verify.model.measure import Kind, Measure, Piece, Span, point
from verify.model.tasks import Integral

R, S = sp.Rational, sp.S
t = symbol("t")
N = S(10**12)


def on(density, low, high, kind=Kind.CONTINUOUS):
    return Measure((t,), (Piece(S(density), (Span(S(low), S(high), kind),)),))


def over(mass, low, high):
    return on(mass, low, high, Kind.INTEGERS)


KNOWN = {
    "narrow peak": (
        on(t ** (3 * N / 5) * (1 - t) ** (2 * N / 5), 0, 1),
        held.beta(3 * N / 5 + 1, 2 * N / 5 + 1),
    ),
    "far peak": (on(exp(-3 * (t - 90000) ** 2), -oo, oo), sqrt(pi / 3)),
    "tiny scale": (on(exp(-((N * t - 3) ** 2)), -oo, oo), sqrt(pi) / N),
    "far tail": (on(exp(-(t**2) / 2), 20, oo), sqrt(2 * pi) * Phi(-20)),
    "strong pole": (on(t ** R(-999, 1000) * (1 - t) ** R(5, 2), 0, 1), held.beta(R(1, 1000), R(7, 2))),
    "irrational power": (on(t ** (sqrt(2) - 2), 0, 1), 1 / (sqrt(2) - 1)),
    "root where Arb errs": (on(sqrt(t), 1, 4), R(14, 3)),
    "logarithm": (on(-log(1 - t) * t**3, 0, 1), R(25, 48)),
    "pole at an irrational end": (on(1 / sqrt(t**2 - 2), sqrt(2), 5), sp.acosh(5 / sqrt(2))),
    "pole inside": (on(log((t - R(1, 3)) ** 2), 0, 1), 2 * (log(R(1, 3)) / 3 + 2 * log(R(2, 3)) / 3 - 1)),
    "log sine": (on(log(sin(t)), 0, pi), -pi * log(2)),
    "double zero": (on(sqrt(1 - cos(t)), 0, 2 * pi), 4 * sqrt(2)),
    "removable": (on(t / (exp(t) - 1), 0, oo), pi**2 / 6),
    "arcsine": (on(sp.asin(t) / t, 0, 1), pi * log(2) / 2),
    "arctangent": (on(sp.atan(t) / (t * (1 + t**2)), 0, oo), pi * log(2) / 2),
    "power tail": (on((1 + t**2 / 3) ** R(-101, 200), -oo, oo), sqrt(3) * held.beta(R(1, 2), R(1, 200))),
    "log-normal tail": (on(exp(-(log(t) ** 2) / 8) / t, 0, oo), sqrt(8 * pi)),
    "log-Cauchy tail": (on(1 / (t * (1 + log(t) ** 2)), 0, oo), pi),
    "log log tail": (on(1 / (t * log(t) * log(log(t)) ** 2), 16, oo), 1 / log(log(16))),
    "double exponential": (on(exp(900 * t - exp(t)), -oo, oo), sp.gamma(900)),
    "logistic": (on(InvLogit(t) ** 3 * InvLogit(-t) ** 2, -oo, oo), R(1, 12)),
    "probit": (on(Phi(t) ** 5 * exp(-(t**2) / 2), -oo, oo), sqrt(2 * pi) / 6),
    "complement": (on(log(1 - Phi(t)) * exp(-(t**2) / 2), -oo, oo), -sqrt(2 * pi)),
    "complement of tanh": (on(sqrt(1 - sp.tanh(t)), 0, oo), sqrt(2) * sp.asinh(1)),
    "hyperbolic": (on(1 / sp.cosh(t), -oo, oo), pi),
    "gamma tail": (on(GammaTail(t, R(5, 2)), 0, oo), R(5, 2)),
    "beta cdf": (on(BetaCdf(t, R(1, 2), R(3, 2)), 0, 1), R(3, 4)),
    # By the triplication formula the ratio of gamma functions is 27^t / (2 pi sqrt(3)).
    "gamma ratio": (
        on(
            sp.gamma(3 * t)
            * exp(-t / 10**8)
            / 27**t
            / (sp.gamma(t) * sp.gamma(t + R(1, 3)) * sp.gamma(t + R(2, 3))),
            0,
            oo,
        ),
        10**8 / (2 * pi * sqrt(3)),
    ),
    "log gamma": (on(sp.loggamma(t), 0, 1), log(2 * pi) / 2),
    "digamma": (on(sp.polygamma(0, t + 1) / t**2 - 1 / t * sp.polygamma(1, t + 1), 1, oo), 1 - sp.EulerGamma),
    "comb": (on(sin(400 * pi * t) ** 2, 0, 1), R(1, 2)),
    "kinks": (on(t * abs(sin(t)), 0, 3 * pi), 9 * pi),
    "jump with no formula": (on(Indicator(t * exp(t) < 1), 0, 2), sp.LambertW(1)),
    "kink with no formula": (on(sp.Min(t * exp(t), 1), 0, 2), 4 - sp.LambertW(1) - 1 / sp.LambertW(1)),
    "steps": (on(sp.floor(t) * t, 0, 3), R(13, 2)),
    "slow waves": (on(cos(t) / (1 + t**2), -oo, oo), pi / sp.E),
    "waves far out": (on(sin(t - 70) ** 2 / (t - 70) ** 2, -oo, oo), pi),
    "Borwein": (on(sin(t) * sin(t / 3) * sin(t / 5) / t**3, 0, oo), pi / 30),
    "waves at a point": (on(sin(1 / t), 0, 1), sin(1) - sp.Ci(1)),
    "heavy sum": (over(t ** R(-101, 100), 1, oo), sp.zeta(R(101, 100))),
    "wide Poisson": (over(S(10**9) ** t / sp.factorial(t), 0, oo), exp(10**9)),
    "tanks": (over(1 / sp.binomial(t, 4), 14, oo), R(4, 3) / sp.binomial(13, 3)),
    "zeros of choose": (over(sp.binomial(t, 5) * R(9, 10) ** t, 0, oo), R(9, 10) ** 5 * 10**6),
    "long sum": (over(t**3, 1, 10**9), (S(10**9) * (10**9 + 1) / 2) ** 2),
    "two-sided sum": (over(1 / (1 + t**2), -oo, oo), pi * sp.coth(pi)),
}


def true_ball(formula):
    return enclose(S(formula), 600).ball


def assert_sharp(task, expected, digits=30):
    found = EnclosureRoute().solve(task, digits)
    assert isinstance(found, Enclosure), found
    assert found.ball.overlaps(true_ball(expected))
    assert found.ball.rel_accuracy_bits() > 3.33 * digits


@pytest.mark.parametrize("name", KNOWN)
def test_thirty_digits(name):
    measure, expected = KNOWN[name]
    assert_sharp(Integral(measure), expected)


@pytest.mark.parametrize("name", ["narrow peak", "strong pole", "tanks"])
def test_a_hundred_digits(name):
    measure, expected = KNOWN[name]
    assert_sharp(Integral(measure), expected, 100)


def assert_holds(task, expected, bits, steps):
    with ctx.workprec(128):
        found = integral(task, bits, steps)
    assert not found.is_finite() or found.overlaps(true_ball(expected))


@pytest.mark.parametrize("name", KNOWN)
def test_a_coarse_or_starved_enclosure_still_holds_the_value(name):
    """With so few bits, the error bounds are what decides whether the value is inside."""
    measure, expected = KNOWN[name]
    for bits, steps in [(12, 3), (12, 12), (12, 300), (20, 40), (33, 300)]:
        assert_holds(Integral(measure), expected, bits, steps)


shapes = st.fractions(R(1, 100), 40, max_denominator=100).map(S)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(a=shapes, b=shapes, bits=st.integers(10, 90), steps=st.integers(1, 200))
def test_random_kernels_are_enclosed_at_any_budget(a, b, bits, steps):
    cases = [
        (on(t ** (a - 1) * (1 - t) ** (b - 1), 0, 1), held.beta(a, b)),
        (on(t ** (a - 1) * (1 + t) ** (-a - b), 0, oo), held.beta(a, b)),
        (on(t ** (-a - 1) * exp(-b / t), 0, oo), sp.gamma(a) * held.power(b, -a)),
        (over((t + a) ** (-b - 1), 0, oo), sp.zeta(b + 1, a, evaluate=False)),
    ]
    for measure, expected in cases:
        assert_holds(Integral(measure), expected, bits, steps)


def test_parts_that_nearly_cancel():
    assert_sharp(Integral(on(exp(-(t**2)) * cos(30 * t), -oo, oo)), sqrt(pi) * exp(-225))
    assert_sharp(Integral(on(exp(-((t - R(1, 10**20)) ** 2)), -oo, oo), t), sqrt(pi) / 10**20)


def test_weights_and_windows():
    measure = on(exp(-t), 0, oo)
    assert_sharp(Integral(measure, (t - 1) ** 2), 1)
    assert_sharp(Integral(measure, log(t)), -sp.EulerGamma)
    assert_sharp(Integral(measure, t, Span(R(1, 3), pi)), R(4, 3) * exp(-R(1, 3)) - (1 + pi) * exp(-pi))
    assert_sharp(Integral(measure, window=Span(S(500), oo)), exp(-500))
    assert EnclosureRoute().solve(Integral(measure, window=Span(-oo, S(-1))), 30).ball.is_zero()


@pytest.mark.parametrize(("is_open", "expected"), [(False, 3 + R(1, 4) + R(1, 3)), (True, R(1, 3))])
def test_an_open_end_leaves_out_the_mass_on_it(is_open, expected):
    pieces = (Piece(t + 1, (point(S(2)),)), *over(2**-t, 0, oo).pieces, *on(R(1, 12), 2, 3).pieces)
    assert_sharp(Integral(Measure((t,), pieces), window=Span(S(2), oo, low_open=is_open)), expected)


def test_a_sum_over_rows():
    """The rows are k/100 for |k| <= 300, so the density is a normal kernel, which the route cannot see."""
    y = list_name("y")
    rows = Data(lists={y: Column(tuple(range(-300, 301)), 100)}).rows([y])
    squares = sum(R(k, 100) ** 2 for k in range(-300, 301))
    measure = on(exp(-RowSum((y - t) ** 2, rows)), -oo, oo)
    assert_sharp(Integral(measure), exp(-squares) * sqrt(pi / 601))


def test_rows_give_what_their_terms_give_when_written_out():
    y = list_name("y")
    rows = Data(lists={y: Column(tuple(k**3 - 900 for k in range(24)), 1000)}).rows([y])
    total = RowSum(log(1 + (y - t) ** 2), rows)
    product = sp.Mul(*(1 / term for term, _ in rows.each(1 + (y - t) ** 2)))
    by_rows, by_terms = (
        EnclosureRoute().solve(Integral(on(f, -oo, oo)), 20).ball for f in (exp(-total), product)
    )
    assert abs(by_rows - by_terms) < by_terms * arb(1e-20)


def test_conditional_convergence_counts_only_where_it_is_allowed():
    measure = on(sin(t) / t, 0, oo)
    assert_sharp(Integral(measure, conditional=True), pi / 2)
    assert_sharp(Integral(on(cos(t**2), 0, oo), conditional=True), sqrt(pi / 8))
    assert isinstance(EnclosureRoute().solve(Integral(measure), 30), Unknown)


@pytest.mark.parametrize(
    "task",
    [
        Integral(on(1 / t, 0, 1)),
        Integral(on(1 / t, -1, 2)),
        Integral(on(1 / (t * log(t)), 3, oo)),
        Integral(on(1 / (1 + t**2), -oo, oo), t),
        Integral(on(exp(-(t**2)) / (t**2 - 30) ** 2, 0, 10)),
        Integral(on(exp(-t) + exp(t - 10**6), 0, oo)),
        Integral(on(sp.tan(t), 0, 2)),
        Integral(on(1 / (t - cos(t)) ** 2, 0, 2)),
        Integral(on(sqrt(t - 1), 0, 2)),
        Integral(on(sin(t), 0, oo), conditional=True),
        Integral(on(sin(t) ** 2 / t, 1, oo), conditional=True),
        Integral(over(1 / t, 1, oo)),
        Integral(over(1 / (t - 3) ** 2, 0, 10)),
        Integral(on(sp.elliptic_k(t), 0, R(1, 2))),
    ],
    ids=lambda task: str(task.measure.pieces[0].density),
)
def test_what_has_no_value_or_no_bounds_is_unknown(task):
    assert isinstance(EnclosureRoute().solve(task, 20), Unknown)
