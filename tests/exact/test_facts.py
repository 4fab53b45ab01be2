import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Max, Min, exp, log, pi, sqrt

from verify.exact.facts import Facts
from verify.language.functions import Indicator, Phi, symbol
from verify.language.lists import Greatest, Least, Length, Product, Total, list_name, total

a, c, k, m, n, t, x = map(symbol, "ackmntx")
y, z = map(list_name, "yz")
FACTS = Facts(
    [x >= 0, x <= n, k >= 4, m >= k, c > 0, c < 1, 1 / a > 0, y >= 0, y <= 100, z > 0, z < 1]
    + [sp.Contains(name, sp.Integers) for name in (n, x, y)]
)
ANY = {-1, 0, 1}

# Each set is exactly the signs that occur, so the table tests sharpness and soundness at once.
SIGNS = [
    (n - x, {0, 1}),
    (n - x + 1, {1}),
    (x - 1, ANY),
    (3 - m, {-1}),
    (a, {1}),
    (c - c**2, {1}),
    (m**2 - k * m, {0, 1}),
    ((x + 1) / (n + 2) - 1, {-1}),
    (t**2 - t + 1, {1}),
    (t**2 - 2 * t * a + a**2, {0, 1}),
    (t**2 - t, ANY),
    (pi * c - 4, {-1}),
    (pi * c - 3, ANY),
    (x**n, {0, 1}),
    ((-2) ** n, {-1, 1}),
    (1 - c**a, {1}),
    (exp(-a) - 1, {-1}),
    (log(m) - log(k), {0, 1}),
    (sp.sin(pi * c), {1}),
    (sp.cos(pi * c), ANY),
    (1 - Phi(t), {1}),
    (sp.gamma(n - x + 1), {1}),
    (sp.gamma(t), {-1, 1}),
    (Max(t, a) - t, {0, 1}),
    (sqrt(2) - sp.Rational(14142135623730950488016887242097, 10**31), {-1}),
    (Length(y) - 1, {0, 1}),
    (100 * Length(y) - Total(y), {0, 1}),
    (Total(y) - 100, ANY),
    (Total(log(z)), {-1}),
    (Product(z) * (1 - Product(z)), {1}),
    (Greatest(y) - Total(y) / Length(y), {0, 1}),
    (Least(y) - Total(y), {-1, 0}),
    (Total(y**2) - Total(y) ** 2 / Length(y), {0, 1}),
    (total((y - t) ** 2, y) + a, {1}),
    (Total(y**2) - 2 * t * Total(y) + t**2 * Length(y), {0, 1}),
    (Length(y) - Length(z), ANY),
]


@pytest.mark.parametrize(("value", "signs"), SIGNS, ids=str)
def test_signs(value, signs):
    assert FACTS.signs(value) == signs


def test_conditions_have_three_outcomes():
    assert FACTS.holds((x <= n) & (m > 3)) is True
    assert FACTS.holds((x > n) | (c >= 1)) is False
    assert FACTS.holds(x < n) is None
    assert FACTS.holds(m < sp.oo) is True


def test_a_positive_whole_number_is_at_least_one():
    assert FACTS.given(sp.Ne(x, 0)).holds(n >= 1)
    assert FACTS.holds(a >= 1) is None


def test_whole_numbers():
    assert FACTS.is_integer(2**x * Total(y) - Length(z))
    assert not any(map(FACTS.is_integer, (x / 2, 2 ** (x - 1), k, Total(z))))


def test_a_condition_may_hold_a_power_of_whole_numbers():
    assert FACTS.given(n**x > 5).holds(n**x >= 6)


def test_rewriting_goes_only_as_far_as_the_signs_allow():
    assert FACTS.simplified((c * a**2) ** k) == c**k * a ** (2 * k)
    assert FACTS.simplified(log(c**k / a)) == k * log(c) - log(a)
    assert FACTS.settled(Abs(c - 1) + Min(x, n) * Indicator(m > 3)) == 1 - c + x
    for open_case in (log(t * (t - 1)), Abs(x - 1), Max(x, k)):
        assert FACTS.simplified(open_case) == open_case


NAMES = (a, t, n)
FORMULAS = st.recursive(
    st.sampled_from([*NAMES, sp.S.One, sp.S.Half, sp.S(-2)]),
    lambda inner: st.builds(
        lambda combine, left, right: combine(left, right),
        st.sampled_from(
            [sp.Add, sp.Mul, Max, lambda u, v: u - v, lambda u, v: u**2 + v, lambda u, v: Abs(u) / (1 + v**2)]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    point=st.tuples(*[st.sampled_from([-2, -1, -sp.S.Half, 0, sp.S.Half, 1, 3])] * 2, st.integers(-2, 3)),
    known=st.lists(FORMULAS, max_size=3),
    asked=FORMULAS,
)
def test_what_is_deduced_from_true_conditions_is_true(point, known, asked):
    values = dict(zip(NAMES, map(sp.S, point), strict=True))
    relations = {-1: sp.Lt, 0: sp.Ge, 1: sp.Gt}
    conditions = [relations[sp.sign(each.xreplace(values))](each, 0) for each in known]
    facts = Facts([*conditions, sp.Contains(n, sp.Integers)])
    assert sp.sign(asked.xreplace(values)) in facts.signs(asked)
