from xml.etree import ElementTree

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from latex2mathml.converter import convert
from sympy import Rational as R
from sympy.core.symbol import Str

from verify.language import held
from verify.language.functions import (
    BetaCdf,
    FamilyQuantile,
    GammaCdf,
    GammaTail,
    Indicator,
    InvLogit,
    Phi,
    symbol,
)
from verify.language.lists import Greatest, Least, Length, Product, Total, list_name
from verify.language.printing import decimal, latex, plain
from verify.model.reading.claim import read_claim

n, x, k, pi, gamma = map(symbol, ["n", "x", "k", "pi", "gamma"])
y = list_name("y")
THIRD = R(1, 3)


@pytest.fixture(scope="module")
def parsed(read):
    problem = read(
        prior="t ~ Uniform(0, 1)", data={"n": 3, "x": 2, "y": [1, 2], "pi": 1, "gamma": 2, "beta": 3}
    )
    return lambda expr: read_claim(f"mean = {plain(expr, problem.names)}", problem).answers[0].value


@pytest.mark.parametrize(
    ("expr", "text", "typeset"),
    [
        (x**7 * (1 - x) ** 5 * 10296, "10296 x^7 (1 - x)^5", r"10296 x^{7} \left(1 - x\right)^{5}"),
        ((x + 2) / (n - x + 4), "(x + 2)/(n - x + 4)", r"\frac{x + 2}{n - x + 4}"),
        (-2 * sp.sqrt(5) / 35, "-2 sqrt(5)/35", r"-\frac{2 \sqrt{5}}{35}"),
        (sp.binomial(n, x) / 2**n, "choose(n, x)/2^n", r"\frac{\binom{n}{x}}{2^{n}}"),
        (Total(y**2), "sum(y^2)", r"\sum_i y_{i}^{2}"),
        ((x > 0) & (x <= 1), "0 < x <= 1", r"0 < x \le 1"),
        (symbol("mu0") * symbol("ybar"), "mu0 ybar", r"\mu_{0} \bar{y}"),
        (R(3, 10**300), "3/10^300", r"\frac{3}{10^{300}}"),
    ],
)
def test_book_form(expr, text, typeset):
    assert (plain(expr), latex(expr)) == (text, typeset)


@pytest.mark.parametrize(
    "expr",
    [
        *(f(x) for f in (sp.Abs, sp.sign, sp.floor, sp.ceiling, sp.gamma, sp.loggamma, sp.factorial)),
        *(f(x) for f in (sp.erf, sp.erfc, sp.erfinv, sp.Ei, sp.Si, sp.Ci, sp.zeta, sp.harmonic)),
        *(f(x) for f in (sp.LambertW, sp.atan, sp.asinh, sp.digamma, sp.trigamma, InvLogit, Phi)),
        *(f(n, x) for f in (sp.Min, sp.Max, sp.binomial, held.beta, sp.besselk, sp.besseli, sp.zeta)),
        *(f(n, x) for f in (sp.uppergamma, sp.lowergamma, sp.expint, sp.harmonic)),
        *(f(y) for f in (Length, Total, Product, Least, Greatest)),
        BetaCdf(THIRD, n, x),
        GammaCdf(THIRD, n),
        GammaTail(THIRD, n),
        *(FamilyQuantile(Str(name), THIRD, 2, 3) for name in ("Beta", "Normal", "InverseGamma", "Pareto")),
        FamilyQuantile(Str("StudentT"), THIRD, 2, 3, 4),
        sp.hyper([n], [x], 2) + sp.hyper([n, 1], [x], THIRD) + sp.hyper([], [n, x], 1),
        sp.CRootOf(sp.Symbol("z") ** 5 - 3 * sp.Symbol("z") + 1, 1),
        sp.Sum(k * x**k + 1, (k, 0, n)),
        Indicator((x < 1) | ((x > 2) & sp.Ne(n, 3))),
        held.gamma(sp.Integer(10**5)) * held.power(R(3, 5), sp.Integer(10**6)),
        sp.pi * pi * gamma * sp.gamma(x) * sp.E * sp.EulerGamma,
        symbol("beta") * sp.binomial(n, x),
        sp.factorial(2000) + 1,
        symbol("beta") * sp.gamma(n),
    ],
    ids=lambda expr: plain(expr)[:20],
)
def test_every_function_parses_back_and_is_typeset(parsed, expr):
    assert parsed(expr) == expr
    assert "\\" not in "".join(ElementTree.fromstring(convert(latex(expr))).itertext())


def test_pieces_parse_back_to_the_same_values(parsed):
    pieces = sp.Piecewise((x, x < 1), (x**2, x < 3), (7, True))
    assert [parsed(pieces).subs(x, value) for value in (R(1, 2), 2, 3)] == [R(1, 2), 4, 7]


def _larger(inner):
    exponents = st.sampled_from([2, -1, -3, R(1, 2), R(-2, 3), n, -n, n - x])
    return st.one_of(
        st.builds(sp.Add, inner, inner),
        st.builds(sp.Mul, inner, inner),
        st.builds(lambda base, exponent: (base**2 + 1) ** exponent, inner, exponents),
        st.builds(lambda f, a: f(a), st.sampled_from([sp.sin, sp.Abs, lambda a: sp.factorial(a**2)]), inner),
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(
    st.recursive(st.sampled_from([n, x, -x, sp.pi, R(-3, 7), R(2), R(10), sp.exp(-x)]), _larger, max_leaves=6)
)
def test_formulas_parse_back_to_the_same_value(parsed, expr):
    point = {n: R(7, 5), x: R(2, 3)}
    assert parsed(expr).evalf(20, point) == pytest.approx(expr.evalf(20, point), rel=1e-15, abs=1e-30)


@pytest.mark.parametrize(
    ("value", "places", "text"),
    [
        ("0.6", 2, "0.60"),
        ("-0.05", 3, "-0.050"),
        ("12", 0, "12"),
        ("1.07e-44", 46, "1.07e-44"),
        ("1500", -2, "1.5e3"),
    ],
)
def test_decimals_keep_their_places(value, places, text):
    assert decimal(R(value), places) == text
