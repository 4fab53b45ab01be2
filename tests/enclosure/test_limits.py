"""An expansion must hold the function's value at every point beyond its horizon."""

import pytest
import sympy as sp
from flint import arb, ctx
from sympy import cos, exp, log, oo, pi, sin, sqrt

from verify.enclosure.curves.lowering import curve_of
from verify.enclosure.limits.ends import End
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, InvLogit, Phi, symbol
from verify.model.balls import ball, position_of, rational

R, S = sp.Rational, sp.S
t = symbol("t")

NEAR_AN_END = [
    ((t - sin(t)) / t**3, 0, 1),
    (sqrt(t**2 - 4) * log(t - 1), 2, 1),
    (sin(pi * t) ** R(-1, 3), 1, -1),
    ((1 - t ** R(3, 10)) ** R(-3, 5), 1, -1),
    (t**t + t ** sqrt(2), 0, 1),
    (sp.acos(t), 1, -1),
    (sp.asin(t), -1, 1),
    (sp.gamma(t) * sp.polygamma(1, t), 0, 1),
    (GammaCdf(t, R(5, 2)), 0, 1),
    (BetaCdf(t, R(1, 2), R(7, 2)), 0, 1),
    (1 - BetaCdf(t, R(1, 2), R(1, 3)), 1, -1),
    (sp.floor(3 * t) + abs(t - 1), 1, -1),
    (exp(-1 / t) * cos(1 / t), 0, 1),
    (sqrt(1 + t**2) - t, oo, -1),
    (pi / 2 + sp.atan(t), -oo, 1),
    (log(log(t)) + sp.floor(t), oo, -1),
    (sp.gamma(t / 2 + R(1, 2)) / sp.gamma(t / 2), oo, -1),
    (3**t / sp.factorial(t), oo, -1),
    (sp.polygamma(0, t) + sp.polygamma(1, t) + sp.polygamma(2, t), oo, -1),
    (Phi(t), -oo, 1),
    (log(Phi(t)) + log(InvLogit(t)), -oo, 1),
    (GammaTail(t, R(7, 2)), oo, -1),
    (GammaTail(t, R(1, 3)), oo, -1),
    (exp(-(t**2) / 2) + 50 * exp(-((t - 1) ** 2)), oo, -1),
    (exp(3 * t - exp(t)), oo, -1),
    (sp.cosh(t) ** -2 + sp.tanh(t), oo, -1),
]


def value_of(expansion, w):
    def total(terms):
        return sum(
            (c.ball * w ** rational(a) * w.log() ** rational(b) for (a, b), c in terms.items()), arb(0)
        )

    return total(expansion.growth).exp() * total(expansion.terms)


@pytest.mark.parametrize(("formula", "place", "inwards"), NEAR_AN_END, ids=str)
def test_an_expansion_holds_the_values_beyond_its_horizon(formula, place, inwards):
    with ctx.workprec(300):
        end = End(S(place), inwards, position_of(S(place)), 300)
        points = {
            w: end.position + arb(inwards) / w if end.is_finite else arb(-inwards * w)
            for w in (8, 9, 13, 40, 200)
        }
        expansion = end.expansion((curve_of(formula, t),), end.horizon_at(points[9]))
        assert expansion is not None
        for w, x in points.items():
            claimed, value = value_of(expansion, arb(w)), ball(formula, {t: x})
            assert claimed.is_finite() and value.is_finite() and claimed.overlaps(value)


@pytest.mark.parametrize(
    ("formula", "place", "inwards", "limit"),
    [
        ((t - sin(t)) / t**3, 0, 1, R(1, 6)),
        (sin(pi * t) / (1 - t), 1, -1, pi),
        ((1 + 1 / t) ** t, oo, -1, sp.E),
    ],
    ids=str,
)
def test_limits_see_through_cancellation(formula, place, inwards, limit):
    with ctx.workprec(200):
        found = End(S(place), inwards, position_of(S(place)), 200).limit(curve_of(formula, t))
        assert abs(found - ball(limit)) < 1e-50
