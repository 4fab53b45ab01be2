"""The exact route, in symbols, against the reference route at numbers."""

import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Rational as R
from sympy import exp, gamma, log, oo

from verify.exact.facts import Facts
from verify.exact.form import book_form
from verify.exact.route import ExactRoute
from verify.language.functions import symbol
from verify.language.held import substitute
from verify.model.balls import enclose
from verify.model.evidence import Diverges, Estimate, Exact, Region
from verify.model.measure import WHOLE_LINE, Measure, Piece, Span
from verify.model.tasks import Integral, Modes
from verify.reference.route import ReferenceRoute

t, a, b, c = map(symbol, "tabc")
CONDITIONS = (a > 0, b > 0)
ANYWHERE = [exp(-a * (t - c) ** 2), (b + (t - 1) ** 2) ** -2, exp(-abs(t - c)), (t - 2) ** 2]
POSITIVE = [t ** (a - 1), t**c, t**2, exp(-b * t), exp(-a / t), (t + b) ** -3, exp(-(log(t) ** 2))]
FACTORS = {
    (0, 1): [*POSITIVE[:4], (1 - t) ** (b - 1), (1 - t) ** 3, -log(t), 2 + sp.sin(3 * t), (2 + t) ** c],
    (0, oo): POSITIVE + ANYWHERE,
    (b, oo): POSITIVE,
    (a, a + b): POSITIVE + ANYWHERE,
    (-oo, oo): ANYWHERE,
}
sizes = st.sampled_from([R(1, 2), R(1), R(2), R(7, 3)])
values = st.fixed_dictionaries({a: sizes, b: sizes, c: st.sampled_from([R(-2), R(-1), R(0), R(3, 2)])})


@st.composite
def measures(draw):
    low, high = draw(st.sampled_from(list(FACTORS)))
    factors = draw(st.lists(st.sampled_from(FACTORS[low, high]), min_size=1, max_size=3, unique=True))
    return Measure((t,), (Piece(sp.Mul(*factors), (Span(sp.S(low), sp.S(high)),)),))


def at(measure, numbers):
    (piece,) = measure.pieces
    return Measure((t,), (Piece(substitute(piece.density, numbers), (piece.span.substituted(numbers),)),))


def number(value, numbers):
    if isinstance(value, Estimate):
        return float(value.value)
    return float(enclose(substitute(value.formula, numbers), 300).ball)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(measures(), values, st.sampled_from([1, t]), st.sampled_from([WHOLE_LINE, Span(-oo, R(3, 4))]))
def test_integrals_agree(measure, numbers, weight, window):
    exact = ExactRoute(CONDITIONS).solve(Integral(measure, sp.S(weight), window))
    assume(isinstance(exact, Exact))
    reference = ReferenceRoute().solve(Integral(at(measure, numbers), sp.S(weight), window), 12)
    if isinstance(reference, Diverges):
        assert substitute(exact.formula, numbers) in (reference.sign * oo, sp.nan, sp.zoo)
    else:
        assert number(exact, numbers) == pytest.approx(number(reference, {}), rel=1e-9, abs=1e-14)


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(measures(), values)
def test_modes_agree(measure, numbers):
    task = Modes(at(measure, numbers), t)
    exact = ExactRoute().solve(task)
    assume(
        isinstance(exact, Region) and isinstance(ReferenceRoute().solve(Integral(task.measure), 8), Estimate)
    )
    ours, theirs = (
        [number(end, {}) for part in found.parts for end in part]
        for found in (exact, ReferenceRoute().solve(task, 12))
    )
    assert ours == pytest.approx(theirs, abs=1e-9)


bases = st.sampled_from([a, R(2), a + b / 2, 2 * a + b, a / (a + b), b + 1 / a])
powers = st.builds(sp.Pow, bases, st.sampled_from([R(1), R(-2), R(1, 2), -a / 2, -a / 2 - 1, a + 2]))
atoms = powers | st.sampled_from(
    [gamma(a), gamma(a + 2), 1 / gamma(a + b), sp.beta(a, b + 1), exp(c / a + 1), c - b]
)
products = st.lists(atoms, min_size=1, max_size=4).map(lambda factors: sp.Mul(*factors))


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(products, products, products, values)
def test_the_book_form_keeps_the_value(first, second, third, numbers):
    for formula in (first * second, first * (second + third)):
        tidy = book_form(formula, Facts(CONDITIONS))
        assert number(Exact(tidy), numbers) == pytest.approx(number(Exact(formula), numbers), rel=1e-12)


def test_a_number_that_is_also_the_base_of_a_power_is_kept():
    formula = 2 ** (-a / 2) * (b + c**2 / 2) ** (-a - 1)
    assert sp.simplify(book_form(formula, Facts(CONDITIONS)) / formula) == 1
