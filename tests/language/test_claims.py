import re

import pytest
import sympy as sp
from sympy import Rational as R

from verify.language.errors import CaseError
from verify.language.functions import symbol
from verify.language.lists import Greatest, Length, Product, Total, list_name
from verify.model.measure import Span
from verify.model.reading.claim import read_answer, read_claim, read_quantity
from verify.model.statements import Coordinates, EstimatorRun, Intervals, Number, NumberSet, Quantity, Word

p, n, x, mu, mu_0, tau, sigma, sigma2 = map(symbol, ["p", "n", "x", "mu", "mu_0", "tau", "sigma", "sigma2"])
y = list_name("y")


def answer(text, problem):
    (only,) = read_claim(text, problem).answers
    return only


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3/2 n", 3 * n / 2),
        ("-n^2", -(n**2)),
        ("2^3^2", 512),
        ("2^-n * x", x / 2**n),
        ("n^7(1-x)^5", n**7 * (1 - x) ** 5),
        ("x/(n+1) (n+2)", x / (n + 1) * (n + 2)),
        ("2[n - 1]!", 2 * sp.factorial(n - 1)),
        ("0.1 + 0.2", R(3, 10)),
        ("nx^2", n * x**2),
        ("xe^{-n}", x * sp.exp(-n)),
        (r"\dfrac{x+3}{n+5}", (x + 3) / (n + 5)),
        (r"\frac12 n", n / 2),
        (r"$\boxed{\frac{8}{17}}$.", R(8, 17)),
        (r"{n \choose x} - \binom{n}{x}", 0),
        (r"\Gamma(5) \cdot \mathrm{B}(2, 3)", 2),
        (r"\ln 8 - \ln 3", sp.log(8) - sp.log(3)),
        (r"\sqrt[3]{27} + \sin^2 x", 3 + sp.sin(x) ** 2),
        (r"\left| x - n \right|", abs(x - n)),
        (r"\sum_{k=0}^{2} \binom{4}{k} 2^{-4}", R(11, 16)),
        (r"0.41\overline{6}", R(5, 12)),
        (r"12\,870", 12870),
        ("3√2 ÷ 7", 3 * sp.sqrt(2) / 7),
        ("(n − x)² × ½", (n - x) ** 2 / 2),
        ("2ⁿ⁻ˣ", 2 ** (n - x)),
        ("1½", R(3, 2)),
        ("nchoosek(5,2)*n.^2./x;", 10 * n**2 / x),
        ("math.comb(5, 2) * np.pi**2", 10 * sp.pi**2),
        ("5C2", 10),
        ("n * (2 > 1)", n),
        ("sum(c(1, 2, 4))", 7),
        ("sum(dbinom(0:2, 4, 0.5))", R(11, 16)),
        ("ifelse(2 > 1, n, x)", n),
        ("10^(-308)", R(1, 10**308)),
        ("-Inf", -sp.oo),
    ],
)
def test_exact_formulas(coin, text, value):
    assert answer(f"mean = {text}", coin) == Number(sp.S(value))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r"\frac{\mu_0/\tau^2 + n\bar{y}}{\sigma^2}", (mu_0 / tau**2 + Total(y)) / sigma**2),
        ("μ₀ + nȳ", mu_0 + Total(y)),
        ("mu0 + y.sum()", mu_0 + Total(y)),
        (r"\sum_{i=1}^n y_i + 1", Total(y) + 1),
        (r"\sum_i Y_i^2 / \sigma", Total(y**2) / sigma),
        ("(Σyᵢ)²", Total(y) ** 2),
        ("sum(y)^2 / length(y)", Total(y) ** 2 / Length(y)),
        (r"\tau \prod_{i=1}^{3} y_i!", tau * Product(sp.factorial(y))),
        (r"(y_1 + \dots + y_n)/2", Total(y) / 2),
        ("sum_{i=1}^n y_i / y.size", Total(y) / Length(y)),
        ("y_{(n)}", Greatest(y)),
    ],
)
def test_formulas_over_lists(heights, text, value):
    assert answer(f"mean = {text}", heights) == Number(value)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("= 0.4706", "0.4706", "1e-4"),
        ("= 0.60", "0.6", "0.01"),
        ("= 0.6", "0.6", None),
        ("= 0.05", "0.05", None),
        ("= 12", "12", None),
        ("= 4e-9", "4e-9", None),
        ("= -1.07e-44", "-1.07e-44", "1e-46"),
        ("= 47.06%", "0.4706", "1e-4"),
        (r"= 47\%", "0.47", "0.01"),
        ("= 100%", "1", None),
        (r"= -4.71 \times 10^{-1}", "-0.471", "1e-3"),
        ("= 4.71·10⁻¹", "0.471", "1e-3"),
        ("= 4,706·10^-1", "0.4706", "1e-4"),
        (r"= 4.706\mathrm{e}{-1}", "0.4706", "1e-4"),
        ("= 0,4706", "0.4706", "1e-4"),
        ("= [1] 0.4705882", "0.4705882", "1e-7"),
        ("= np.float64(0.4706)", "0.4706", "1e-4"),
        ("= ans = 0.4706", "0.4706", "1e-4"),
        (r"= \hat p = 0.47 (2 d.p.)", "0.47", "0.01"),
        ("= E[p | x] = 0.47", "0.47", "0.01"),
        ("= 0.4705...", "0.4705", "2e-4"),
        ("≈ 10", "10", "1"),
        ("= ≈ 0.5", "0.5", "0.1"),
        ("> 0.45", "0.45", None),
        ("= 0." + "3" * 1000, "0." + "3" * 1000, "1e-1000"),
    ],
    ids=lambda text: str(text)[:20],
)
def test_which_numbers_are_rounded(coin, text, value, unit):
    assert answer(f"mean {text}", coin) == Number(R(value), unit and R(unit))


def test_each_link_of_a_chain_has_its_own_rounding(coin):
    claim = read_claim(r"mean = \frac{x+3}{n+5} = 8/17 \approx 0.5", coin)
    assert claim.answers == (Number((x + 3) / (n + 5)), Number(R(8, 17)), Number(R(1, 2), R(1, 10)))
    assert claim.relation == "="


@pytest.mark.parametrize("sign", ["±", "+-", "+/-", r"\pm"])
def test_tolerance(coin, sign):
    assert read_claim(f"mean = 0.47 {sign} 0.01", coin).tolerance == R(1, 100)


@pytest.mark.parametrize(
    "text",
    [
        "[0.25, 0.70]",
        r"\left(0.25,\ 0.70\right)",
        "[1] 0.25 0.70",
        "array([0.25, 0.70])",
        "[0.25 0.70]",
        "[0,25; 0,70]",
        "(0,25, 0,70)",
        "25% to 70%",
        "between 0.25 and 0.70",
        "0.25–0.70",
        "0.25 < p < 0.70",
        "p ∈ [0.25, 0.70]",
    ],
)
def test_intervals(coin, text):
    ends = Number(R(1, 4), R(1, 100)), Number(R(7, 10), R(1, 100))
    assert answer(f"interval(0.95) = {text}", coin) == Intervals((ends,))


def test_sets_points_and_words(coin, spread):
    zero, one, two, three = (Number(sp.S(k)) for k in range(4))
    assert answer(r"hpd(0.9) = [0, 1] \cup [2, 3]", coin) == Intervals(((zero, one), (two, three)))
    assert answer(r"mode = \{0, 1\}", coin) == NumberSet((zero, one))
    assert answer("mode = (2, 1)", spread) == Coordinates((two, one))
    assert answer("mean = undefined", coin) is Word.UNDEFINED
    assert answer("posterior = improper", coin) is Word.IMPROPER


@pytest.mark.parametrize(
    "text",
    [
        "posterior = Beta(8, 9)",
        r"posterior = \mathrm{Be}(\alpha = 8, \beta = 9)",
        r"p \mid x \sim \text{beta}(8,9)",
        "f(p|x) = Beta(p; 8, 9)",
        "posterior = dbeta(p, shape2 = 9, shape1 = 8)",
        "posterior = betapdf(p, 8, 9)",
        "posterior = scipy.stats.beta(8, 9)",
    ],
)
def test_a_family_as_the_answer(coin, text):
    (term,) = answer(text, coin).terms
    assert (term.shape.family.name, term.shape.arguments) == ("Beta", (8, 9))


@pytest.mark.parametrize(
    "text", ["N(1, 1.5^2)", "N(1, sd 1.5)", "Normal(1, var=2.25)", r"N(\mu_n = 1, \sigma_n^2 = 9/4)"]
)
def test_a_spread_that_is_not_in_doubt(heights, text):
    assert answer(f"posterior = {text}", heights).terms[0].shape.arguments == (1, R(3, 2))


def test_weights_arguments_and_leading_constants_are_rounded(coin):
    first, second = answer("posterior = 0.61 Beta(8.25, 9) + Beta(2, 2)/2", coin).terms
    assert first.weight == Number(R("0.61"), R("0.01"))
    assert first.shape.written == (("a", Number(R("8.25"), R("0.01"))), ("b", Number(sp.S(9))))
    assert second.weight == Number(R(1, 2))
    (term,) = answer(r"posterior = 1.03 \times 10^5 p^{7.5} (1-p)^8, \quad 0 < p \le 1", coin).terms
    assert (term.weight, term.shape) == (Number(R(103000), R(1000)), p ** R(15, 2) * (1 - p) ** 8)
    assert term.spans == (Span(0, 1, low_open=True),)


@pytest.mark.parametrize(
    "where", [" on (0, 1)", " (0 < p < 1)", r" \quad 0 < p < 1", r" \text{ for } p \in (0, 1)"]
)
def test_the_range_of_a_claimed_density(coin, where):
    (term,) = answer(f"posterior = 3p^2{where}", coin).terms
    assert (term.shape, term.spans) == (3 * p**2, (Span(0, 1, low_open=True, high_open=True),))


def test_beta_inside_a_formula_is_the_function(coin):
    assert answer("posterior = p(1-p)/Beta(2, 2)", coin).terms[0].shape == 6 * p * (1 - p)


@pytest.mark.parametrize(
    ("text", "quantity"),
    [
        ("MAP", Quantity("mode", subjects=(p,))),
        ("Posterior Mean", Quantity("mean", subjects=(p,))),
        (r"\operatorname{Var}(p \mid x = 5)", Quantity("variance", subjects=(p,))),
        ("E[p/(1-p) | x]", Quantity("E", subjects=(p / (1 - p),))),
        ("prior_integral", Quantity("integral", prior=True)),
        ("prior", Quantity("posterior", prior=True, subjects=(p,))),
        ("m(x)", Quantity("marginal")),
        ("95% CI", Quantity("interval", subjects=(p,), level=R(19, 20))),
        ("pdf(2)", Quantity("pdf", subjects=(p,), level=2)),
        ("Pr(0.4 < p ≤ 0.6)", Quantity("P", subjects=((R(2, 5) < p) & (p <= R(3, 5)),))),
        ("P(|p - 1| < x | data)", Quantity("P", subjects=(abs(p - 1) < x,))),
        ("predictive(x = 3, n = 5)", Quantity("predictive", subjects=(sp.Eq(x, 3),), changes=((n, 5),))),
        ("predictive_interval(x, 0.5)", Quantity("predictive_interval", subjects=(x,), level=R(1, 2))),
        (
            "monte_carlo(sd, n=10^3, rng=MATLAB, seed=0, on=[0, 1], marginal=exact)",
            EstimatorRun("monte_carlo", Quantity("sd", subjects=(p,)), 1000, None, (0, 1), True, "matlab", 0),
        ),
    ],
)
def test_quantities(coin, text, quantity):
    assert read_quantity(text, coin) == quantity


def test_quantities_with_several_parameters(spread):
    assert read_quantity("mode", spread) == Quantity("mode")
    assert read_quantity("quantile(mu, 0.9)", spread) == Quantity("quantile", subjects=(mu,), level=R(9, 10))
    assert read_quantity("cov(mu, sigma^2)", spread) == Quantity("cov", subjects=(mu, sigma2))
    assert read_quantity("mean(y)", spread) == Quantity("value", subjects=(Total(y) / Length(y),))
    with pytest.raises(CaseError, match=re.escape("mean(sigma2)")):
        read_quantity("mean", spread)


@pytest.mark.parametrize("text", ["8/17", "= 8/17", "mean = 8/17", "Answer: 8/17", "The mean is 8/17."])
def test_an_answer_alone(coin, text):
    assert read_answer(text, read_quantity("mean", coin), coin).reading == "mean = 8/17"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mean = 1/2n", "(1/2) n or 1/(2n)"),
        ("mean = x/(n+1)(n+2)", "(x/(n+1)) (n+2) or x/((n+1)(n+2))"),
        ("mean = e^-2n", "(e^-2) n or e^(-2n)"),
        ("mean = n^1/2", "n^(1/2)"),
        ("mean = sin 2x", "(sin 2) x or sin(2x)"),
        ("mean = 4,706", "4.706 or 4706"),
        (r"mean = 2\frac{1}{2}", "2 + 1/2 or 2 * 1/2"),
        ("mean = 4.13e^-47", "4.13e-47 or 4.13 exp(-47)"),
        ("mean = 8/17 (0.47)", "8/17 = 0.47 or 8/17 * 0.47"),
        ("posterior = N(5, 4)", "Normal(5, sd=4) or Normal(5, var=4)"),
        ("posterior = B(8, 9)", "Beta or Binomial"),
        ("mean = 0.47 or 0.5", "several answers"),
        ("mean = mode = 0.5", "another quantity"),
        ("mean = (x+3", "never closed"),
        ("mean = x^", 'ends after "^"'),
        ("mean = x**", 'ends after "**"'),
        ("mean = 1 1/2", "side by side"),
        ("mean = nn", 'did you mean "n"'),
        ("maen = 1", 'did you mean "mean"'),
        ("mean = 2p", 'cannot depend on "p"'),
        ("mean = 1/0", "divides by zero"),
        ("mean = 2 (-8)^(1/3)", "not a real number"),
        ("mean = asin(2)", "not a real number"),
        ("mean = sqrt(-2)", "not a real number"),
        ("mean = __import__('os')", "missing"),
        ("mean = \frac{1}{2}", "single quotes"),
        ("mean = 2\times 3", '"\\times" turned into a control character'),
        ("mean ∝ 2", "for a prior or a posterior"),
        ("quantile(95) = 1", "95%"),
        ("hpd(1) = [0, 1]", "between 0 and 1"),
        ("P(x = 3) = 0.1", "predictive(x = 3)"),
        ("P(p < 0.2 | p > 0.1) = 0.5", "only the case's own data"),
        ("E(p | x = 4) = 0.5", "only the case's own data"),
        ("midpoint(mean, n=2.5) = 1", "whole number"),
        ("midpoint(mean, steps=2) = 1", 'did you mean "step"'),
        ("mean = stats.gamma.ppf(0.5, 2, 3)", "write scale="),
        ("mean = 9^9^9", "out of range"),
        ("mean = (10^9)!", "out of range"),
        ("mean = exp(exp(exp(99)))", "out of range"),
        ("mean = 1e999999999", "out of range"),
        ("mean = floor(exp(10^6))", "out of range"),
        ("mean = " + "(" * 10_000 + "1" + ")" * 10_000, "nested"),
        ("mean = " + "-" * 10_000 + "1", "nested"),
    ],
    ids=lambda text: text[:24],
)
def test_refusals(coin, text, message):
    with pytest.raises(CaseError, match=re.escape(message)):
        read_claim(text, coin)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mean = y + 1", "is a list"),
        (r"mean = \sum_{i=1}^{2} y_i", "whole list"),
        (r"mean = \prod y_i \cdot \tau", "could mean"),
    ],
)
def test_refusals_over_lists(heights, text, message):
    with pytest.raises(CaseError, match=message):
        read_claim(text, heights)


def test_an_error_points_at_what_was_typed(coin):
    text = r"mean = \boxed{\frac{x + \lambda}{n}}"
    with pytest.raises(CaseError) as caught:
        read_claim(text, coin)
    assert caught.value.position == text.index(r"\lambda")


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("mean, sd = 1", "one quantity at a time"),
        ("precision = 1", "the usual ones are"),
        ("P(x_new > 3) = 0.5", "predictive(x = 3)"),
    ],
)
def test_a_hint_fits_the_mistake(coin, text, hint):
    with pytest.raises(CaseError, match=re.escape(hint)):
        read_claim(text, coin)
