"""Sums against adding up their terms."""

import pytest
import sympy as sp
from sympy import Rational as R
from sympy import binomial, factorial, oo

from verify.exact.route import ExactRoute
from verify.language.functions import symbol
from verify.language.held import substitute
from verify.model.balls import enclose
from verify.model.evidence import Diverges
from verify.model.families import FAMILIES
from verify.model.measure import Kind, Measure, Piece, Span, point
from verify.model.tasks import Integral
from verify.report.steps.identities import IDENTITIES

t, a, b, k, n = map(symbol, "tabkn")
CONDITIONS = (sp.Contains(k, sp.Integers), sp.Contains(n, sp.Integers), k >= 1, n >= k, a > 0, a < 1, b > 0)
VALUES = {a: R(2, 5), b: R(3, 2), k: sp.S(3), n: sp.S(7)}
# The series here fall at least as fast as 2^-t, so that this many terms give all the digits tested.
TERMS = 90


def solve(summand, low, high):
    measure = Measure((t,), (Piece(summand, (Span(sp.S(low), sp.S(high), Kind.INTEGERS),)),))
    return ExactRoute(CONDITIONS).solve(Integral(measure))


@pytest.mark.parametrize(
    ("rule", "summand", "low", "high"),
    [
        ("finite sum", binomial(t - 23, 15) / binomial(t, 19), 50, 190),
        ("finite sum", sp.exp(-(t**2)), -3, 4),
        ("sum of powers", t**3 + t, k, n),
        ("geometric series", t * b**t, k, n),
        ("telescoping", binomial(t, k), k, n),
        ("zeta", t**-b, k, n),
        ("zeta", 1 / t, k, n),
        ("partial fractions", 1 / (t * (t + 2)), k, n),
        ("exponential series", t**2 * binomial(t, k) * b**t / factorial(t), k, oo),
        ("exponential series", b**t / factorial(t), n, oo),
        ("binomial series", t**2 * FAMILIES["Binomial"].density(t, n, a), 0, n),
        ("binomial series", t * FAMILIES["NegativeBinomial"].density(t, b, 1 - a), 0, oo),
        ("binomial series", FAMILIES["NegativeBinomial"].density(t, b, 1 - a), k, oo),
        ("logarithmic series", a**t / t, 3, oo),
        ("vandermonde", t * FAMILIES["BetaBinomial"].density(t, n, a, b), 0, n),
        ("hypergeometric series", b**t / factorial(t) ** 2, 0, oo),
        ("two tails", b**t / factorial(t), k, n),
    ],
)
def test_a_rule_agrees_with_its_terms(rule, summand, low, high):
    found = solve(summand, low, high)
    rules = {step.rule for step in found.steps}
    assert rule in rules
    assert rules <= IDENTITIES.keys()
    first, last = (substitute(sp.S(end), VALUES) for end in (low, high))
    summand = substitute(summand, VALUES)
    terms = (summand.subs(t, j) for j in range(first, first + TERMS if last == oo else last + 1))
    expected = sum(float(term) for term in terms)
    assert float(enclose(substitute(found.formula, VALUES), 200).ball) == pytest.approx(expected, rel=1e-12)


def test_the_tank_sum_is_finite_only_from_two_tanks():
    formula = solve(binomial(n - 1, k - 1) / binomial(t, k), n, oo).formula
    assert [substitute(formula, {k: sp.S(seen), n: sp.S(9)}) for seen in (1, 2, 5)] == [oo, 2, R(5, 4)]


def test_zeta_values_and_the_harmonic_series():
    assert solve(t**-2, 3, oo).formula == sp.pi**2 / 6 - R(5, 4)
    assert solve(1 / (t * (t + 1) * (t + 3)), 1, oo).formula == R(7, 36)
    assert isinstance(solve(1 / t, 1, oo), Diverges)


@pytest.mark.parametrize(("is_open", "mass"), [(False, R(5, 8)), (True, R(1, 8))])
def test_a_point_mass_at_the_edge_of_a_window(is_open, mass):
    half = R(1, 2)
    measure = Measure((t,), (Piece(t, (point(half),)), Piece(t, (Span(sp.S(0), sp.S(1)),))))
    assert ExactRoute().solve(Integral(measure, window=Span(-oo, half, high_open=is_open))).formula == mass
