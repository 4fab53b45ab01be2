"""Each wrong answer here was worked out by making its slip on paper."""

import re
from functools import cache

import pytest

from verify.files.case import spec_from
from verify.judge.check import check_claim, judge_links, slips_in
from verify.judge.loading import solver_for
from verify.judge.slips import search
from verify.judge.slips.table import GROUPS
from verify.model.reading.claim import read_claim

MODELS = {
    # The posterior is Beta(7, 16).
    "coin": ("p ~ Beta(2, 4)", "x ~ Binomial(n, p)", {"n": 17, "x": 5}),
    # Gamma(17, 6).
    "counts": ("r ~ Gamma(3, 2)", "y ~ Poisson(r)", {"y": [4, 1, 6, 3]}),
    # Gamma(9, 11/2).
    "exposure": ("r ~ Gamma(2, 3)", "k ~ Poisson(t r)", {"k": 7, "t": "5/2"}),
    # Normal(230/21, var=12/7).
    "normal": ("mu ~ Normal(8, 2)", "y ~ Normal(mu, 3)", {"y": [11, 15, "27/2"]}),
    # A mixture of Beta(2, 3) and Beta(3, 3).
    "mixture": ("p ~ 0.3 Beta(1, 1) + 0.7 Beta(2, 1)", "x ~ Binomial(3, p)", {"x": 1}),
    "unscaled": ("p ~ p^2 on [0, 1]", "x ~ Binomial(4, p)", {"x": 1}),
    "cut": ("p ~ Beta(2, 2) on [0.4, 1]", "x ~ Binomial(5, p)", {"x": 2}),
    "mirrored": ("t ~ t^2 exp(-t^2) on (-oo, oo)", [], {}),
    "improper": ("r ~ 1/r on (0, oo)", "y ~ Poisson(r)", {"y": [2, 3]}),
    "censored": ("p ~ Beta(2, 2)", "x ~ Binomial(6, p) observed x <= 1", {}),
    "symbols": ("p ~ Beta(a, b)", "x ~ Binomial(n, p)", {}),
    "two": (
        ["a ~ Beta(1, 2)", "b ~ Beta(2, 2)"],
        ["x ~ Binomial(9, a)", "y ~ Binomial(6, b)"],
        {"x": 2, "y": 5},
    ),
}

SLIPS = [
    ("coin", "mean = 2/7", {"mean, median and mode confused"}),
    ("coin", "mode = 0.304", {"mean, median and mode confused"}),
    ("coin", "mean = qbeta(0.5, 7, 16)", {"mean, median and mode confused"}),
    ("coin", "mean = 29.4%", {"the maximum-likelihood estimate"}),
    ("coin", "mean = (x + 1)/(n + 2)", {"the prior ignored"}),
    ("coin", "mean = 1/3", {"the prior's value"}),
    ("coin", "prior_mean = 7/23", {"the posterior's value"}),
    ("coin", "mean = 7/(n + 6) = 0.305", set()),
    ("coin", "mean = 7/23 = 0.30434", {"digits cut off"}),
    ("coin", "mean = (x + 2)/(2n - 11)", {"right only at these data"}),
    ("coin", "mean = 30.43", {"a power of ten"}),
    ("coin", "mean = 16/23", {"arguments swapped"}),
    ("coin", "mean = 14/23", {"failures for successes"}),
    ("coin", "mean = 7/24", {"off by one"}),
    ("coin", "sd = 7*16/(23^2 * 24)", {"variance for sd"}),
    ("coin", "variance = 0.0939", {"sd for variance"}),
    ("coin", "variance = 7*8/(23*24)", {"the mean not subtracted"}),
    ("coin", "sd = sqrt(5*12/17^3)", {"the MLE's standard error"}),
    ("coin", "interval(0.95) = [0.0775, 0.511]", {"the MLE's standard error"}),
    ("coin", "interval(0.95) = [0.120, 0.488]", {"normal approximation"}),
    ("coin", "interval(0.95) = qbeta(c(0.05, 0.95), 7, 16)", {"another level"}),
    ("coin", "interval(0.9) = qbeta(c(0.95, 0.05), 7, 16)", {"ends reversed"}),
    ("coin", "hpd(0.9) = qbeta(c(0.05, 0.95), 7, 16)", {"equal tails for hpd"}),
    ("coin", "quantile(0.9) = qbeta(0.1, 7, 16)", {"another level"}),
    ("coin", "P(p > 0.4) = pbeta(0.4, 7, 16)", {"the complement"}),
    ("coin", "P(p > 0.95) = 0", {"a tiny value as zero"}),
    ("coin", "P(p < 0.95) = 1", {"a tiny value as zero"}),
    ("coin", "cdf(0.3) = dbeta(0.3, 7, 16)", {"density and cdf confused"}),
    ("coin", "odds(p < 0.4) = pbeta(0.4, 7, 16)", {"probability for odds"}),
    ("coin", "odds(p < 0.4) = 1/pbeta(0.4, 7, 16) - 1", {"odds reversed"}),
    ("coin", "P(p < 0.2) = 1/(1/pbeta(0.2, 7, 16) - 1)", {"odds for probability"}),
    ("coin", "bayes_factor(p < 0.2) = 1/(1/pbeta(0.2, 7, 16) - 1)", {"odds for Bayes factor"}),
    ("coin", "E(p^2) = 49/529", {"function of the mean"}),
    ("coin", "marginal = beta(7, 16)/beta(2, 4)", {"a constant dropped"}),
    ("coin", "marginal = choose(n, x) beta(x + 2, n - x + 4)", {"a constant dropped"}),
    ("coin", "log_marginal = log(beta(7, 16))", {"a constant dropped"}),
    ("coin", "marginal = dbinom(5, 17, 1/3)", {"likelihood for marginal"}),
    ("coin", "predictive(x = 2, n = 2) = 49/529", {"plug-in predictive"}),
    ("coin", "predictive(x >= 1, n = 2) = 7*8/(23*24)", {"the boundary miscounted"}),
    ("coin", "predictive_mean(x) = 7/23", {"parameter for prediction"}),
    ("coin", "posterior = Beta(16, 7)", {"arguments swapped"}),
    ("coin", "posterior = Beta(x + 2, n + 4)", {"trials for failures"}),
    ("coin", "posterior ∝ p^7 (1-p)^16", {"off by one"}),
    ("coin", "posterior = Beta(6, 15)", {"off by one"}),
    ("coin", "posterior = Beta(2, 4)", {"the prior's value"}),
    ("coin", "posterior = p^6 (1-p)^15", {"not normalised"}),
    ("coin", "posterior = Beta(11, 3)", set()),
    ("counts", "posterior = Gamma(17, 0.1667)", {"rate and scale confused"}),
    ("counts", "posterior = Gamma(17, 4.5)", {"rate and scale confused"}),
    ("counts", "posterior = Gamma(6.5, 3)", {"one observation"}),
    ("counts", "variance = 36/17", {"precision for variance"}),
    ("counts", "sd = sqrt(13/3)", {"the data's own summary"}),
    ("counts", "predictive_variance(y) = 17/6", {"plug-in predictive"}),
    ("exposure", "mean = 9/4", {"a datum left out"}),
    ("normal", "posterior = Normal(10.95, 1.714)", {"sd and variance confused"}),
    ("normal", "mean = (8/2 + 39.5/9)/(1/2 + 3/9)", {"sd and variance confused"}),
    ("normal", "mean = 13.17", {"the maximum-likelihood estimate", "the prior ignored"}),
    ("normal", "mean = -230/21", {"the sign"}),
    ("normal", "sd = sqrt(3)", {"the MLE's standard error", "the prior ignored"}),
    ("mixture", "posterior = 0.3 Beta(2, 3) + 0.7 Beta(3, 3)", {"prior weights kept"}),
    ("mixture", "mean = 0.3 * 2/5 + 0.7 * 1/2", {"prior weights kept"}),
    ("mixture", "posterior = Beta(3, 3)", {"part of the prior"}),
    ("unscaled", "marginal = 4 beta(4, 4)", {"normalizer for marginal", "a constant dropped"}),
    ("unscaled", "normalizer = 12 beta(4, 4)", {"marginal for normalizer"}),
    ("unscaled", "marginal = 1/(12 beta(4, 4))", {"the reciprocal"}),
    ("unscaled", "marginal = log(12 beta(4, 4))", {"the log taken"}),
    ("unscaled", "log_marginal = 12 beta(4, 4)", {"the log not taken"}),
    ("unscaled", "log_marginal = log10(12 beta(4, 4))", {"log to base 10"}),
    ("unscaled", "marginal = 84 beta(4, 4)", {"a constant factor"}),
    ("unscaled", "E(p^2) = 4 beta(6, 4)", {"not divided by the marginal"}),
    ("cut", "posterior = Beta(4, 5)", {"the range ignored"}),
    ("improper", "posterior = improper", {"improper like the prior"}),
    ("censored", "posterior = Beta(3, 7)", {"censoring ignored"}),
    ("symbols", "mean = (a + x - 1)/(a + b + n - 2)", {"mean, median and mode confused"}),
    ("symbols", "posterior = Beta(a + x, b + n)", {"trials for failures"}),
    ("two", "mean(a) = 7/10", {"another parameter"}),
    ("two", "mean(b) = 5/6", {"the maximum-likelihood estimate"}),
]


@cache
def solver(name):
    prior, likelihood, data = MODELS[name]
    assume = ["a > 0", "b > 0", "n >= 0"] if name == "symbols" else []
    # A generous limit keeps the slips' share of it from running out on a slow machine.
    return solver_for(
        spec_from({"prior": prior, "likelihood": likelihood, "data": data, "assume": assume}), 600
    )


def named(model, text):
    claim = read_claim(text, solver(model).problem)
    finding, link = judge_links(solver(model), claim)
    assert finding.verdict == "refuted"
    return {slip.name for slip in slips_in(solver(model), claim, link, finding)}


@pytest.mark.parametrize(("model", "claim", "slips"), SLIPS, ids=[f"{m}: {c}" for m, c, _ in SLIPS])
def test_a_wrong_answer_gets_exactly_the_slips_that_give_it(model, claim, slips):
    assert named(model, claim) == slips


def test_almost_every_slip_of_the_table_is_tried_above():
    untried = {slip.name for group, _ in GROUPS for slip in group} - set().union(*(row[2] for row in SLIPS))
    assert untried == {"covariance and correlation confused", "hpd for equal tails"}


@pytest.mark.parametrize(
    "claim",
    ["mean = 0.2858", "mean = 0.2940", "sd = 0.00883", "mean = 7/23 + 10^-30", "mean > 1/3", "mean = 0.70"],
)
def test_no_slip_is_named_for_a_near_miss_or_a_likely_coincidence(claim):
    assert named("coin", claim) == set()


def test_a_set_that_leaves_out_a_mirrored_mode_is_no_slip_of_sign():
    assert named("mirrored", "mode = {-1.00}") == named("mirrored", "mode = {1.00}") == set()


def test_a_dropped_factor_is_named():
    (slip,) = check_claim(solver("coin"), "marginal = beta(7, 16)/beta(2, 4)").slips
    assert "6188" in slip  # choose(17, 5)
    (slip,) = check_claim(solver("unscaled"), "posterior = p^3 (1-p)^3").slips
    assert "140" in slip  # 1/beta(4, 4)


@pytest.mark.parametrize(("model", "claim", "slips"), SLIPS, ids=[f"{m}: {c}" for m, c, _ in SLIPS])
def test_a_hint_names_the_slip_and_holds_no_number_of_the_solution(model, claim, slips):
    result = check_claim(solver(model), claim, hints=True)
    assert (result.verdict, result.exact, result.value, len(result.slips)) == (
        "refuted",
        None,
        None,
        len(slips),
    )
    words = re.sub(r"\d+%|base 10|component \d|\b[01]\b", "", " ".join([result.reason, *result.slips]))
    assert not re.search(r"\d", words)


def test_a_hint_does_not_give_the_value_away_through_a_loose_claim():
    result = check_claim(solver("coin"), "mean > 0", hints=True)
    assert (result.verdict, result.reason, result.value) == ("proved", "This is right.", None)


def test_a_failure_in_a_slip_leaves_the_verdict(monkeypatch):
    monkeypatch.setattr(search._Search, "slips", lambda *_: 1 / 0)
    result = check_claim(solver("coin"), "mean = 2/7")
    assert (result.verdict, result.slips) == ("refuted", ())
