import mpmath
import pytest
import sympy as sp

from verify.files.case import spec_from
from verify.judge.derivation import derive
from verify.judge.loading import solver_for
from verify.language.functions import symbol
from verify.model.balls import enclose
from verify.report.derivation import derivation_blocks, derivation_document
from verify.report.document import Document
from verify.report.render import render
from verify.report.steps.identities import IDENTITIES

BINOMIAL = {"likelihood": "x ~ Binomial(n, p)", "data": {"n": 10, "x": 6}}


def page(quantities=(), **case):
    return render(Document(derivation_blocks(solver_for(spec_from(case)), quantities)), "text")


@pytest.mark.parametrize("rule", [rule for rule, identity in IDENTITIES.items() if identity.sides])
def test_each_identity_that_is_quoted_is_true(rule):
    values = {"a": (5, 2), "b": (7, 3), "c": (3, 4), "k": (3, 2), "m": (1, 3), "v": (2, 1), "z": (2, 5)}
    identity, t = IDENTITIES[rule], symbol("t")
    left, *others = identity.sides(t, *(sp.Rational(*values[letter]) for letter in identity.letters))
    method = mpmath.nsum if isinstance(left, sp.Sum) else mpmath.quad
    expected = method(sp.lambdify(t, left.function, "mpmath"), [float(end) for end in left.limits[0][1:]])
    for side in others:
        assert float(enclose(side, 100).ball) == pytest.approx(float(expected))


def test_the_parabolic_prior_is_worked_for_all_n_and_x():
    text = page(prior="p ~ 3/2 [1 - 4(p - 1/2)^2] on [0, 1]", **BINOMIAL)
    expected = [
        "prior_integral = Z_0 = 1",
        "for all whole numbers n, x with 0 <= x <= n",
        "6 choose(n, x) beta(x + 2, n - x + 2)",
        "6(x + 1)(n - x + 1)/((n + 1)(n + 2)(n + 3))",
        "the Beta family is conjugate",
        "(x + 1)/p - (n - x + 1)/(1 - p)",
        "mode = (x + 1)/(n + 2)",
        "mean = I_1/Z = (x + 2)/(n + 4)",
        "4/7 = 0.5714",
        "Each step was also checked numerically.",
    ]
    places = [text.index(line) for line in expected]
    assert places == sorted(places)
    assert text.count("gamma(a) gamma(b)/gamma(a + b)") == 1


def test_the_letters_of_an_identity_keep_clear_of_the_cases_names():
    text = page(["marginal"], prior="p ~ Beta(a, b)", assume=["a > 0", "b > 0"], **BINOMIAL)
    assert "A = a + x, B = b + n - x" in text


def test_an_improper_posterior_is_said_to_be():
    text = page(["posterior"], prior="p ~ 1/p on (0, 1)", likelihood="(1 - p)^3")
    assert "posterior is improper" in text


def test_without_a_closed_form_it_goes_on_numerically():
    text = page(["integral"], integral="t^t for t in [0, 1]")
    assert "No closed form was found. Numerically, integral = 0.78343051" in text  # The sophomore's dream.


def test_a_quantity_stays_text_in_latex():
    solver = solver_for(spec_from({"prior": "p ~ Beta(2, 2)", **BINOMIAL}))
    assert r"\text{prior\_mean}" in render(derivation_document(derive(solver, "prior_mean")), "latex")


def test_a_general_formula_with_many_cases_gives_way_to_the_one_at_the_data():
    text = page(
        prior="(mu, v) ~ 1/v on (-oo, oo), (0, oo)",
        likelihood="y ~ Normal(mu, var=v)",
        data={"y": [1, 2, 3, 4, 5, 9]},
    )
    # The sum of squares about the mean is 40, and E(v) divides it by n - 3.
    assert "mean(v) = I_2/Z = 40/3" in text
    assert "cases(" not in text
    assert "So prior_integral is oo." in text


def test_decimal_data_are_repeated_as_decimals():
    text = page(["mean"], prior="r ~ Gamma(2, 1)", likelihood="y ~ Exp(r)", data={"y": [1.2, 0.7]})
    assert "At y = [1.2, 0.7]" in text
