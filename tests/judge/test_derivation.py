import pickle

import pytest
import sympy as sp

from verify.files.case import spec_from
from verify.judge.derivation import conjugacy, derive
from verify.judge.loading import solver_for
from verify.judge.results import RoutesDisagreeError
from verify.judge.step_check import unchecked
from verify.language.errors import CaseError
from verify.language.functions import symbol
from verify.model.steps import Step

n, p, x = sp.symbols("n p x")
PARABOLIC = "p ~ 3/2 [1 - 4(p - 1/2)^2] on [0, 1]"


def solver(prior, likelihood="x ~ Binomial(n, p)", **data):
    return solver_for(
        spec_from({"prior": prior, "likelihood": likelihood, "data": data or {"n": 10, "x": 6}})
    )


@pytest.mark.parametrize(
    ("quantity", "formula"),
    [
        ("prior_integral", 1),
        ("marginal", 6 * (x + 1) * (n - x + 1) / ((n + 1) * (n + 2) * (n + 3))),
        ("mode", (x + 1) / (n + 2)),
        ("mean", (x + 2) / (n + 4)),
    ],
)
def test_the_parabolic_prior_in_general(quantity, formula):
    derivation = pickle.loads(pickle.dumps(derive(solver(PARABOLIC), quantity, ["n", "x"])))
    assert sp.cancel(derivation.formula - formula) == 0
    assert derivation.steps
    assert not derivation.unchecked


def test_the_parabolic_posterior_at_the_data():
    assert derive(solver(PARABOLIC), "posterior").formula == 10296 * p**7 * (1 - p) ** 5


def test_sets_and_sympys_own_functions():
    assert derive(solver("p ~ Beta(1/2, 1/2)"), "prior_mode").formula == sp.FiniteSet(0, 1)
    normal = solver("m ~ Normal(0, 1)", "y ~ Normal(m, 1)", y=2)
    assert float(derive(normal, "P(m > 0)").formula) == pytest.approx(0.92135039647485743)  # Phi(sqrt(2))


def test_without_a_closed_form_the_digits_are_given():
    derivation = derive(solver("p ~ sin(pi p) on [0, 1]", n=1, x=1), "mode")
    assert derivation.formula is None
    assert derivation.value.startswith("0.64577")  # tan(z) = -z at z = 2.028758, over pi.


def test_symmetry_gives_a_mean_that_no_integral_does():
    case = solver("m ~ Normal(3, 2)", "y ~ Cauchy(m, 1)", y=[1, 5])
    assert [derive(case, text).formula for text in ("mean", "P(m > 3)", "P(m > 4)")] == [3, sp.S.Half, None]


@pytest.mark.parametrize(
    ("quantity", "general"), [("mean", ["m"]), ("mean", ["p"]), ("midpoint(mean, n=5)", [])]
)
def test_bad_requests_are_refused(quantity, general):
    with pytest.raises(CaseError):
        derive(solver(PARABOLIC), quantity, general)


def test_a_wrong_step_is_never_shown():
    case, t = solver(PARABOLIC), symbol("p")
    integral = sp.Integral(t * (1 - t), (t, 0, 1))
    assert unchecked(case, case, [Step("beta", integral, sp.Rational(1, 6))]) == ()
    with pytest.raises(RoutesDisagreeError):
        unchecked(case, case, [Step("beta", integral, sp.Rational(16667, 100000))])


@pytest.mark.parametrize(
    ("prior", "likelihood", "family"),
    [
        (PARABOLIC, "x ~ Binomial(n, p)", "Beta"),
        ("p ~ Uniform(0, 1)", "x ~ Binomial(n, p)", "Beta"),
        ("p ~ 0.5 Beta(2, 7) + 0.5 Beta(7, 2)", "x ~ Binomial(n, p)", "Beta"),
        ("p ~ Exponential(1)", "x ~ Poisson(n p)", "Gamma"),
        ("p ~ Normal(5, 1)", "x ~ Poisson(n p)", None),
        ("p ~ Uniform(0, 20)", "x ~ Poisson(n p)", None),
    ],
)
def test_conjugacy(prior, likelihood, family):
    assert conjugacy(solver(prior, likelihood)).family == family
