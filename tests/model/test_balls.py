import mpmath
import pytest
import sympy as sp
from flint import acb, arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi, symbol
from verify.model.ball_functions import holomorphic
from verify.model.ball_functions.real import FUNCTIONS
from verify.model.balls import ball, enclose, truth
from verify.model.evidence import Enclosure, Unknown

R = sp.Rational
x, y = symbol("x"), symbol("y")

# Arguments inside the domain of each function of SymPy's that needs more than one, or a special one.
ARGUMENTS = {
    sp.acosh: (R(7, 3),),
    sp.acoth: (R(-7, 3),),
    sp.asec: (R(-7, 3),),
    sp.acsc: (R(-7, 3),),
    sp.zeta: (R(7, 3), R(2, 7)),
    sp.polygamma: (sp.Integer(2), R(2, 7)),
    sp.lerchphi: (R(1, 3), R(5, 2), R(2, 7)),
    **dict.fromkeys(
        [sp.Pow, sp.Mod, sp.Min, sp.Max, sp.atan2, sp.binomial, sp.beta, sp.rf, sp.ff, sp.polylog, sp.expint],
        (R(7, 3), R(2, 7)),
    ),
    **dict.fromkeys(
        [sp.lowergamma, sp.uppergamma, sp.besseli, sp.besselj, sp.besselk, sp.bessely], (R(7, 3), R(9, 7))
    ),
}
SYMPYS = [f for f in FUNCTIONS if f.__module__.startswith("sympy") and f is not sp.hyper]


def assert_close(found, expected, digits=30):
    assert isinstance(found, Enclosure)
    with ctx.workprec(200):
        assert abs(found.ball / arb(str(expected)) - 1) < arb(10) ** -digits


@pytest.mark.parametrize("function", SYMPYS, ids=lambda f: f.__name__)
def test_each_function_agrees_with_sympy(function):
    arguments = ARGUMENTS.get(function, (R(2, 7),))
    expected = function(*arguments).replace(sp.erfcinv, lambda z: sp.erfinv(1 - z)).evalf(45)
    with ctx.workprec(150):
        found = FUNCTIONS[function](*map(ball, arguments))
        assert abs(found - arb(str(expected))) < 1e-35


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    function=st.sampled_from([f for f in SYMPYS if len(ARGUMENTS.get(f, "x")) == 1] + [InvLogit, Phi]),
    middle=st.floats(-4, 4),
    radius=st.floats(0.001, 3),
    where=st.floats(-1, 1),
)
def test_a_finite_range_holds_every_value(function, middle, radius, where):
    whole = FUNCTIONS[function](arb(middle, radius))
    with ctx.workprec(200):
        value = FUNCTIONS[function]((arb(middle) + arb(radius) * where).mid())
    assert not whole.is_finite() or (value.is_finite() and whole.overlaps(value))


@pytest.mark.parametrize(
    ("formula", "at"),
    [
        (sp.sqrt(x), -1),
        (x ** R(1, 3), -8),
        (sp.log(x), 0),
        (1 / x, 0),
        (sp.asin(x), 2),
        (sp.gamma(x), -3),
        (sp.loggamma(x), -0.5),
        (sp.atan(1 / x), 0),
        (sp.besselk(1, x), -1),
        (sp.hyper([1, 1], [2], x), 3),
        (sp.expint(1, x), -1),
        (sp.LambertW(x), -1),
        (BetaCdf(x, 2, 3), 2),
        (sp.elliptic_k(x), 0.5),
        (sp.Piecewise((1, x > 0)), -1),
        (x + y, 1),
    ],
    ids=str,
)
def test_what_is_undefined_or_not_real_or_not_in_the_table_is_unknown(formula, at):
    assert isinstance(enclose(formula, 64, {x: arb(at)}), Unknown)


@pytest.mark.parametrize(
    ("n", "k", "expected"), [(5, 7, 0), (5, -1, 0), (5, 2, 10), (-3, 2, 6), (-3, 3, -10), (0, 0, 1)]
)
def test_binomial_follows_the_integer_conventions(n, k, expected):
    found = enclose(sp.binomial(x, y), 64, {x: arb(n), y: arb(k)}).ball
    assert abs(found - expected) < 1e-15


def test_a_comparison_has_three_outcomes():
    assert [truth(x > 1, {x: value}) for value in (arb(2), arb(1), arb(1, 0.1))] == [True, False, None]
    assert truth(x >= 1, {x: arb(1)}) is True
    assert truth(sp.Or(x > 1, y > 1), {x: arb(1, 0.1), y: arb(2)}) is True


def test_an_indicator_of_zero_wins_over_an_undefined_cofactor():
    formula = Indicator(x > 0) * sp.log(x)
    assert enclose(formula, 64, {x: arb(-1)}).ball.is_zero()
    assert isinstance(enclose(formula, 64, {x: arb(0, 1)}), Unknown)


def test_closed_forms():
    k = symbol("k")
    with mpmath.workdps(50):
        assert_close(enclose(sp.hyper([1, 1], [2], R(1, 3)), 128), 3 * mpmath.log(1.5))
        assert_close(enclose(sp.CRootOf(x**3 - 3 * x - 1, 2), 128), 2 * mpmath.cos(mpmath.pi / 9))
    assert_close(enclose(sp.Sum(k**2, (k, 1, 100)), 128), 338350)


@pytest.mark.parametrize("shape", [3, 140, 160, 1800, 10**6, 10**12])
def test_incomplete_functions_keep_their_digits_at_any_size(shape):
    assert_close(enclose(BetaCdf(R(1, 2), shape, shape), 160), 0.5)
    # P(a, x) - P(a + 1, x) is the Poisson mass at a, on either side of the mean.
    for point in (shape - 1, shape + 3 * int(shape**0.5)):
        with mpmath.workdps(70):
            mass = str(mpmath.exp(shape * mpmath.log(point) - point - mpmath.loggamma(shape + 1)))
        assert_close(enclose(GammaCdf(point, shape) - GammaCdf(point, shape + 1), 160), mass)
        assert_close(enclose(GammaTail(point, shape + 1) - GammaTail(point, shape), 160), mass)


def test_a_far_tail_keeps_its_relative_accuracy():
    with mpmath.workdps(50):
        assert_close(enclose(BetaCdf(R(1, 10), 5000, 1), 128), mpmath.mpf(10) ** -5000)
        assert_close(enclose(Phi(-40), 128), mpmath.ncdf(-40))


CONTINUATIONS = {
    "log": (holomorphic.log, acb.log),
    "atan": (holomorphic.atan, acb.atan),
    "asin": (holomorphic.asin, acb.asin),
    "erfc": (holomorphic.erfc, acb.erfc),
    "log erfc": (lambda z: holomorphic.log_erfc(z).exp(), acb.erfc),
    "softplus": (lambda z: holomorphic.softplus(z).exp(), lambda z: 1 + z.exp()),
    "square": (lambda z: holomorphic.complex_power(z, arb(2)), lambda z: z * z),
    "odd power": (lambda z: holomorphic.complex_power(z, arb(7)), lambda z: z**7),
    "inverse cube": (lambda z: holomorphic.complex_power(z, arb(-3)), lambda z: z**-3),
    "log gamma": (lambda z: holomorphic.polygamma(z, arb(-1)), acb.lgamma),
    "digamma": (lambda z: holomorphic.polygamma(z, arb(0)), acb.digamma),
    "trigamma": (lambda z: holomorphic.polygamma(z, arb(1)), lambda z: z.polygamma(1)),
    "gamma ratio": (
        lambda z: holomorphic.polygamma_gap(z, arb(-1), arb(2.5)),
        lambda z: (z + 2.5).lgamma() - z.lgamma(),
    ),
    "gamma tail": (
        lambda z: holomorphic.incomplete_gamma(z, arb(2.5), upper=True),
        lambda z: z.gamma_upper(2.5, regularized=1),
    ),
    "gamma shape": (
        lambda z: holomorphic.incomplete_gamma(arb(2), z, upper=False),
        lambda z: acb(2).gamma_lower(z, regularized=1),
    ),
    "beta cdf": (
        lambda z: holomorphic.incomplete_beta(z, arb(2.5), arb(0.5)),
        lambda z: z.beta_lower(2.5, 0.5, regularized=1),
    ),
}


@pytest.mark.parametrize("name", CONTINUATIONS)
def test_a_continuation_holds_the_values_at_the_corners_of_its_box(name):
    ours, arbs = CONTINUATIONS[name]
    boxes = [
        (c, r, h) for c in (-6, -0.5, 0.25, 0.5, 2, 9) for r in (0.015625, 0.125, 1.5) for h in (r, 2 * r)
    ]
    bounded = [
        (box, value) for box in boxes if (value := ours(acb(arb(*box[:2]), arb(0).union(box[2])))).is_finite()
    ]
    assert bounded
    for (c, r, h), value in bounded:
        assert all(value.overlaps(arbs(acb(c + side * r, up * h))) for side in (-1, 0, 1) for up in (0, 1))


@pytest.mark.parametrize(
    ("function", "box"),
    [
        (holomorphic.log, acb(-1, arb(0, 0.5))),
        (holomorphic.atan, acb(arb(0, 0.1), arb(1, 1))),
        (holomorphic.asin, acb(2, arb(0, 0.1))),
        (holomorphic.softplus, acb(arb(0, 0.1), arb(2, 2))),
        (holomorphic.absolute, acb(arb(0, 1))),
        (holomorphic.floor, acb(arb(1, 0.1))),
        (lambda z: holomorphic.complex_power(z, arb(0.5)), acb(arb(1, 2))),
        (lambda z: holomorphic.polygamma(z, arb(-1)), acb(-0.5, arb(0, 0.1))),
    ],
)
def test_a_box_on_a_cut_or_a_kink_has_no_bound(function, box):
    assert not function(box).is_finite()
