import pytest
import sympy as sp
from sympy import (
    Abs,
    Max,
    Min,
    Piecewise,
    S,
    atan,
    binomial,
    cos,
    erf,
    exp,
    factorial,
    gamma,
    log,
    pi,
    sin,
    sqrt,
)
from sympy import Rational as R

from verify.exact.facts import Facts
from verify.exact.prove import prove_equal
from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi, symbol
from verify.language.lists import Length, Product, Total, list_name

a, b, k, n, p, t, u, x = map(symbol, "abknptux")
y, w, heads = map(list_name, ["y", "w", "heads"])
FACTS = Facts(
    [a > 0, b > 0, p > 0, p < 1, x >= 0, x <= n, k >= 0, y >= 0, w > 0, heads >= 0, heads <= 1]
    + [sp.Contains(name, sp.Integers) for name in (k, n, x, y, heads)]
)
BIG = S(10) ** 9
CUBIC = sp.CRootOf(t**3 - 3 * t + 1, 2)

IDENTITIES = [
    (binomial(n, x) * held.beta(x + 1, n - x + 1), 1 / (n + 1)),
    (
        binomial(n, x) * held.beta(x + S.Half, n - x + S.Half) / pi,
        binomial(2 * x, x) * binomial(2 * (n - x), n - x) / 4**n,
    ),
    (x * binomial(n, x), n * binomial(n - 1, x - 1)),
    (binomial(k + a - 1, k), gamma(k + a) / (gamma(a) * factorial(k))),
    (gamma(3 * a), 3 ** (3 * a - S.Half) * gamma(a) * gamma(a + R(1, 3)) * gamma(a + R(2, 3)) / (2 * pi)),
    (gamma(p) * gamma(1 - p), pi / sin(pi * p)),
    (gamma(R(1, 3)) * gamma(R(2, 3)), 2 * pi / sqrt(3)),
    (gamma(R(1, 6)), sqrt(3 / pi) * gamma(R(1, 3)) ** 2 / 2 ** R(1, 3)),
    (gamma(R(121, 5)), R(116, 5) * gamma(R(116, 5))),
    (held.gamma(BIG + 2), (BIG + 1) * BIG * held.gamma(BIG)),
    (held.gamma(S(3001)), factorial(3000)),
    (held.power(R(3, 5), BIG) * held.power(R(10, 3), BIG + 1), R(10, 3) * held.power(S(2), BIG)),
    ((1 - p) ** BIG * (1 - p**2), (1 - p) ** (BIG + 1) * (1 + p)),
    ((b / (b + 1)) ** a / (b + 1) ** k, b**a * (b + 1) ** (-a - k)),
    ((x / (n + 1)) ** x, x**x / (n + 1) ** x),
    ((-2) ** k * (-1) ** k, 2**k),
    (exp(-(t**2) / a) * exp(-(t**2) / b), exp(-(t**2) * (a + b) / (a * b))),
    (exp(t / (a + 1)) * exp(a * t / (a + 1)), exp(t)),
    (log(12 * a**2 / b), 2 * log(2 * a) + log(3) - log(b)),
    (log(sqrt(a**2 + 1) + a), -log(sqrt(a**2 + 1) - a)),
    (sp.asinh(1), log(3 + 2 * sqrt(2)) / 2),
    (1 / sqrt(1 / a + n / b), sqrt(a * b) / sqrt(b + n * a)),
    (sqrt(t**2 - 2 * t + 1), Abs(1 - t)),
    (sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2)),
    (sqrt(a + b + 2 * sqrt(a * b)), sqrt(a) + sqrt(b)),
    ((2 + sqrt(5)) ** R(1, 3), (1 + sqrt(5)) / 2),
    (CUBIC, 2 * cos(2 * pi / 9)),
    (cos(pi / 7) - cos(2 * pi / 7) + cos(3 * pi / 7), S.Half),
    (sin(3 * t + pi / 3), (3 * sin(t) - 4 * sin(t) ** 3) / 2 + sqrt(3) * cos(3 * t) / 2),
    (4 * atan(R(1, 5)) - atan(R(1, 239)), pi / 4),
    (S.Half - atan(a) / pi, atan(1 / a) / pi),
    (sp.asin(p), atan(p / sqrt(1 - p**2))),
    (Phi(-t / sqrt(a)), sp.erfc(t / sqrt(2 * a)) / 2),
    (InvLogit(t), (1 + sp.tanh(t / 2)) / 2),
    (sp.digamma(n + 2) - sp.digamma(n - x + 1), sp.harmonic(n) - sp.harmonic(n - x) + 1 / (n + 1)),
    (sp.polygamma(1, a), sp.zeta(2, a + 1) + a**-2),
    (BetaCdf(S.Half, 8, 6), R(595, 2048)),
    (BetaCdf(p, a, b), 1 - BetaCdf(1 - p, b, a)),
    (BetaCdf(p, a, b), (a * BetaCdf(p, a + 1, b) + b * BetaCdf(p, a, b + 1)) / (a + b)),
    (BetaCdf(p, a, 2), p**a * (1 + a * (1 - p))),
    (GammaTail(a, 3), exp(-a) * (1 + a + a**2 / 2)),
    (GammaCdf(a, R(3, 2)), erf(sqrt(a)) - 2 * sqrt(a / pi) * exp(-a)),
    (sp.expint(2, a), exp(-a) + a * sp.Ei(-a)),
    (sp.besselk(R(3, 2), a), sqrt(pi / (2 * a)) * exp(-a) * (1 + 1 / a)),
    (Product(w) ** (a - 1), exp(a * Total(log(w))) / Product(w)),
    (Product(factorial(y + 1)), Product(gamma(y + 1)) * Product(y + 1)),
    (Total(log(a * w**2)), Length(w) * log(a) + 2 * log(Product(w))),
    (Total(heads**2), Total(heads) * Product(factorial(heads))),
    (Max(t, u), (t + u + Abs(t - u)) / 2),
    (Min(t, u), Piecewise((t, t < u), (u, True))),
    (Indicator(k > 0) * k, k),
]

# Each pair agrees on most of its range, or under a careless rule.
TRAPS = [
    (sqrt(t**2 + 2 * t + 1), t + 1),
    (sqrt(3 - 2 * sqrt(2)), 1 - sqrt(2)),
    (sqrt(a + b - 2 * sqrt(a * b)), sqrt(a) - sqrt(b)),
    (sp.Pow(t**2, a), sp.Pow(t, 2 * a) * sp.sign(t)),
    (atan(t) + atan(1 / t), pi / 2),
    (atan(2) + atan(3), -pi / 4),
    (x**k * x**a / (x + 1), x ** (k + a) / (x + 1) + 0**x),
    (binomial(n - 1, n), S.Zero),
    (Indicator(k > 0), S.One),
    (Indicator(t > u), Indicator(t >= u)),
    (Total(Abs(w - 1)), Abs(Total(w) - Length(w))),
    (Total(y**2), Total(y)),
    (Length(y), Length(w)),
    (sp.tanh(1000), S.One),
    (CUBIC, 2 * cos(4 * pi / 9)),
    (sin(pi * t), S.Zero),
    ((1 - pi) ** R(1, 3), (pi - 1) ** R(1, 3)),
    (sp.zoo, sp.zoo),
    (sp.oo, -sp.oo),
]


@pytest.mark.parametrize(("left", "right"), IDENTITIES, ids=lambda side: str(side.func))
def test_an_identity_is_proved_and_its_near_miss_is_not(left, right):
    assert prove_equal(left, right, FACTS)
    assert not prove_equal(left, right * (1 + R(1, 10**40)), FACTS)


@pytest.mark.parametrize(("left", "right"), TRAPS, ids=str)
def test_a_false_identity_is_not_proved(left, right):
    assert not prove_equal(left, right, FACTS)


def test_an_assumed_equality_is_used():
    assert prove_equal(a / (a + b), a, FACTS.given(sp.Eq(a + b, 1)))
    assert not prove_equal(a / (a + b), a, FACTS)
