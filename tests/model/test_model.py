from fractions import Fraction

import pytest
import sympy as sp

from verify.files.case import spec_from
from verify.judge.loading import model_as_read, solver_for
from verify.language.errors import CaseError
from verify.language.functions import symbol
from verify.language.held import HeldGamma, cancel_constants, choose, substitute
from verify.language.lists import list_name, product, total
from verify.model.budget import within
from verify.model.data import Column, Data, RowSum
from verify.model.measure import WHOLE_LINE, Kind, Span
from verify.model.regions import solve_condition

t, y = symbol("t"), list_name("y")


def read(**fields):
    return model_as_read(solver_for(spec_from(fields)))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"prior": "p ~ 1 - 4p(1-p) - 0.000001 on [0, 1]"}, "negative at p = 0.5"),
        ({"prior": "t ~ sin(t) exp(-t) on (0, oo)"}, "negative at t = "),
        ({"prior": "t ~ sqrt(t) on [-1, 1]"}, "not a real number"),
        ({"prior": "p ~ Normal(0, sd=1)", "likelihood": "p^3 (1-p)^2"}, "the likelihood is negative"),
        ({"prior": "p ~ Beta(a, 2)", "data": {"a": -1}}, "a > 0, but a = -1"),
        (
            {"prior": "p ~ Beta(2, 2)", "likelihood": "x ~ Binomial(5, p)", "data": {"x": 7}},
            "x <= 5, but x = 7",
        ),
        ({"prior": "r ~ Gamma(1, 1)", "likelihood": "y ~ Poisson(r)", "data": {"y": [1, 2.5]}}, "item 2"),
        ({"prior": "t ~ Uniform(0, 1)", "likelihood": "y ~ Uniform(0, t)", "data": {"y": 2}}, "impossible"),
        ({"prior": "p ~ Beta(c, 1)", "assume": ["c < 1"], "data": {"c": 2}}, "assumes c < 1, but c = 2"),
        (
            {"prior": "p ~ Beta(1, 1)", "likelihood": "x ~ Binomial(n, p)", "data": {"x": [1], "n": [2, 3]}},
            "length",
        ),
    ],
)
def test_a_bad_model_is_an_error_that_names_the_cause(fields, message):
    with pytest.raises(CaseError, match=message):
        read(**fields)


@pytest.mark.parametrize(
    ("fields", "note"),
    [
        ({"prior": "p ~ p on [0, 1]"}, "mass 1/2"),
        ({"prior": "s ~ 1/s on (0, oo)"}, "improper"),
        ({"prior": "r ~ Normal(5, 1)", "likelihood": "y ~ Poisson(r)", "data": {"y": 1}}, "does not allow"),
    ],
)
def test_the_output_says_how_a_prior_was_taken(fields, note):
    assert note in " ".join(read(**fields).notes)


def test_an_ordinary_model_needs_no_notes():
    assert read(prior="p ~ 6p(1-p) on [0, 1]", likelihood="x ~ Binomial(3, p)", data={"x": 1}).notes == ()


@pytest.mark.parametrize(
    ("condition", "span", "ends"),
    [
        (t**2 < 2, WHOLE_LINE, [(-sp.sqrt(2), sp.sqrt(2))]),
        ((t < 0) | (t > 1), WHOLE_LINE, [(-sp.oo, 0), (1, sp.oo)]),
        (sp.sin(t) > 0, Span(sp.S(0), 3 * sp.pi), [(0, sp.pi), (2 * sp.pi, 3 * sp.pi)]),
        (t / (1 - t) > 1, Span(sp.S(0), sp.S(2)), [(sp.S.Half, 1)]),
        (t**2 > 4, Span(sp.S(-3), sp.S(5), Kind.INTEGERS), [(-3, -3), (3, 5)]),
        (sp.Ne(t, 2), Span(sp.S(1), sp.S(3), Kind.INTEGERS), [(1, 1), (3, 3)]),
    ],
)
def test_conditions_are_solved_into_ranges(condition, span, ends):
    assert sorted((part.low, part.high) for part in solve_condition(condition, t, span)) == ends


def test_lists_reduce_to_the_same_sums_and_products_as_their_elements():
    values = [Fraction(1, 2), 3, 3, -2]
    data, elements = Data({}, {y: Column.of(values)}), [sp.Rational(v) for v in values]
    for summand in ((y - t) ** 2, (y * t + 1) ** 3, sp.exp(y * t)):
        assert sp.expand(data.put_into(total(summand, y)) - sum(summand.subs(y, v) for v in elements)) == 0
    factor = t**y / (1 + (y - t) ** 2)
    expected = sp.prod(factor.subs({y: v, t: 4}) for v in elements)
    assert data.put_into(product(factor, y)).subs(t, 4) == expected


def test_long_lists_that_differ_only_in_python_hash_twins_stay_distinct():
    sums = [
        Data({}, {y: Column.of([first, *range(60)])}).put_into(total(sp.atan(y), y)) for first in (-1, -2)
    ]
    assert all(isinstance(each, RowSum) for each in sums)
    assert sums[0] != sums[1]


def test_huge_numbers_are_held_and_still_cancel():
    n = sp.Integer(10**12)
    assert choose(n, n / 2).has(HeldGamma)
    assert cancel_constants(choose(n, n / 2) / choose(n, n / 2 - 1)) == (n / 2 + 1) / (n / 2)
    half = sp.S.Half
    assert cancel_constants(substitute(t**n, {t: half}) / substitute(t ** (n + 3), {t: half})) == 8


def test_an_inner_time_limit_gives_way_but_cannot_swallow_an_outer_one():
    def endless():
        while True:
            pass

    assert within(10, lambda: within(0.05, endless, "inner"), "outer") == "inner"
    assert within(0.05, lambda: within(10, endless, "inner"), "outer") == "outer"
