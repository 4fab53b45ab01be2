import re
from fractions import Fraction

import pytest
import sympy as sp
from sympy import Rational as R

from verify.language.errors import CaseError
from verify.language.functions import symbol
from verify.language.lists import Length, Total, list_name
from verify.model.data import Column
from verify.model.measure import Kind, Span
from verify.model.reading.claim import read_claim
from verify.model.reading.describe import describe

p, c, a, b = map(symbol, "pcab")
y = list_name("y")


@pytest.mark.parametrize(
    "prior",
    [
        "p ~ 2p/c on [0, c]; 2(1-p)/(1-c) on (c, 1]",
        "f(p) = 2p/c for 0 <= p <= c; 2(1-p)/(1-c) for p in (c, 1]",
        r"p \sim \begin{cases} \frac{2p}{c}, & 0 \le p \le c \\ \frac{2(1-p)}{1-c} & \text{if } c < p \le 1"
        r" \\ 0 & \text{otherwise} \end{cases}",
    ],
)
def test_pieces(read, prior):
    problem = read(prior=prior, assume="0 < c < 1")
    rising, falling = problem.priors[0].terms
    assert (rising.shape, rising.spans) == (2 * p / c, (Span(0, c),))
    assert (falling.shape - 2 * (1 - p) / (1 - c)).cancel() == 0
    assert falling.spans == (Span(c, 1, low_open=True),)
    assert set(problem.assumptions) == {sp.Lt(0, c), c < 1}


def test_a_range_after_a_mixture_goes_on_every_term(read):
    terms = read(prior="p ~ 0.25 Point(1) + 0.75 Normal(0, var=4) on (0, oo)").priors[0].terms
    assert [(t.weight.value, t.weight.unit, t.shape.arguments) for t in terms] == [
        (R(1, 4), None, (1,)),
        (R(3, 4), None, (0, 2)),
    ]
    assert {term.spans for term in terms} == {(Span(0, sp.oo, low_open=True, high_open=True),)}


def test_tables_whole_numbers_and_joint_priors(read):
    table = read(prior="p ~ Discrete(0.2: 0.1, 1/2: 0.9)").priors[0].terms
    assert [(t.shape.arguments[0], t.weight.value) for t in table] == [
        (R(1, 5), R(1, 10)),
        (R(1, 2), R(9, 10)),
    ]
    for text in ("integers [1, 9]", r"\{1, 2, \dots, 9\}"):
        assert read(prior=f"N ~ 1/N on {text}").priors[0].terms[0].spans == (Span(1, 9, Kind.INTEGERS),)
    joint = read(prior="(a, b) ~ a + b on [0, 1], [0, a]").priors[0]
    assert (joint.variables, joint.terms[0].spans) == ((a, b), (Span(0, 1), Span(0, a)))


@pytest.mark.parametrize("text", ["t^2 for t in [-1, 3]", r"\int_{-1}^3 t^2 \, \mathrm{d}t"])
def test_an_integral(read, text):
    (term,) = read(integral=text).integral.terms
    assert (term.shape, term.spans) == (symbol("t") ** 2, (Span(-1, 3),))


def test_a_declared_name_hides_a_constant_or_a_function(read):
    problem = read(prior="pi ~ beta (1 - pi)/beta(2, beta) on [0, 1]", data={"beta": 3})
    pi, beta = symbol("pi"), symbol("beta")
    assert problem.priors[0].terms[0].shape == beta * (1 - pi) / sp.beta(2, beta, evaluate=False)


def test_exp_is_a_family_only_where_it_does_not_hold_the_variable(read):
    assert read(prior="λ ~ exp(2)").priors[0].terms[0].shape.family.name == "Exponential"
    assert read(prior="p ~ exp(-p) on (0, oo)").priors[0].terms[0].shape == sp.exp(-p)


def test_definitions_are_inlined_and_constants_are_data(read):
    data = {"m": "T/len(y)", "T": "sum(y)", "y": "c(1, 2.5)", "c": "1/3", "z": ["1/3", Fraction(1, 2)]}
    problem = read(prior="p ~ Normal(m, c)", data=data)
    assert problem.priors[0].terms[0].shape.arguments == (Total(y) / Length(y), c)
    assert problem.data.scalars == {c: R(1, 3)}
    assert problem.data.lists == {y: Column((2, 5), 2), list_name("z"): Column((2, 3), 6)}


def test_an_observed_name_without_a_value_stays_a_symbol(read):
    problem = read(prior="p ~ Beta(1, 1)", likelihood="x | p ~ bin(10, p) observed x < 3")
    assert problem.likelihood[0].observed == (symbol("x") < 3)
    assert not problem.data.scalars


def test_large_data_allow_large_constants(read):
    problem = read(prior="p ~ Beta(1, 1)", likelihood="x ~ Binomial(n, p)", data={"n": 10**12, "x": 10**11})
    assert read_claim("marginal = (10^12)!/(10^12)!", problem).answers[0].value == 1


def test_the_model_is_repeated_with_its_arguments_named(heights):
    assert [(line.label, line.text) for line in describe(heights)] == [
        ("prior", "mu ~ Normal(mean=mu_0, sd=tau)"),
        ("likelihood", "y ~ Normal(mean=mu, sd=sigma)"),
        ("data", "mu_0 = 1, tau = 2, sigma = 3, y = [1, 2, 6], n = len(y)"),
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"prior": ""}, "either a prior"),
        ({"prior": "Beta(2, 2)"}, "starts with its parameter"),
        ({"prior": "p ~ 6p(1-p)"}, "needs its range"),
        ({"prior": "p ~ 1 on [1, 0]"}, "range is empty"),
        ({"prior": "p ~ 1 on [0, 2]; p on [1, 3]"}, "overlaps"),
        ({"prior": "p ~ 1 on integers [0, 2]; p on integers [2, 3]"}, "overlaps"),
        ({"prior": "p ~ Betta(2, 2)"}, 'did you mean "Beta"'),
        ({"prior": "p ~ Gamma(2, rat=2)"}, 'did you mean "rate"'),
        ({"prior": "p ~ Normal(0, var=-1)"}, "positive"),
        ({"prior": "p ~ dnorm(0, 0.001)"}, "Normal(mean, sd)"),
        ({"prior": "p ~ 2 Beta(1, 1) - Beta(2, 2)"}, "positive weights"),
        ({"prior": ["a ~ Normal(b, 1)", "b ~ Normal(0, 1)"]}, "must come first"),
        ({"prior": "p ~ Beta(y, 1)", "data": {"y": [1]}}, "is a list"),
        ({"prior": "lambda ~ Exp(1)", "likelihood": "y ~ Poisson(lamda)"}, 'did you mean "lambda"'),
        ({"likelihood": "x ~ Binomial(n, p)", "data": {"n": [1, 2], "x": 1}}, "must be a list as well"),
        ({"likelihood": "Binomial(10, p)", "data": {"x": 3}}, "x ~ Binomial(...)"),
        ({"prior": "p ~ uniform"}, "Uniform(a, b)"),
        ({"likelihood": "x ~ Binomial(n, p)"}, "give it a value in the data, or a condition in assume"),
        ({"likelihood": "Exp(p)"}, "x ~ Exp(...)"),
        ({"likelihood": "Poisson(p)"}, "x ~ Poisson(...)"),
        ({"likelihood": "y ~ Poisson(lambda)"}, "the names here are p, y"),
        ({"likelihood": "y ~ Poisson(sqr(p))"}, 'did you mean "sqrt"'),
        ({"data": {"p": 1}}, "has a value in the data"),
        ({"data": {"a": "b + 1", "b": "2a"}}, "cannot be defined by itself"),
        ({"data": {"y": []}}, "empty"),
        ({"data": {"a b": 1}}, "cannot be a name"),
        ({"assume": "p > 0"}, "is a parameter"),
    ],
)
def test_refusals(read, fields, message):
    with pytest.raises(CaseError, match=re.escape(message)):
        read(**{"prior": "p ~ Beta(1, 1)", **fields})
