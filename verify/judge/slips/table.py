"""The slips, one row each."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from flint import arb

from verify.judge.slips import models, quantities, writing
from verify.judge.slips.attempt import Attempt
from verify.judge.slips.likelihood import flat_priors
from verify.judge.slips.quantities import Ways, another, changed, under
from verify.judge.slips.workings import Way


@dataclass(frozen=True, eq=False)
class Slip:
    """A mistake about the quantities named in `of`.

    Either `gives` works out what the mistake would give, or `shows` finds it in the answer. The sentence
    holds no number from the solution, since it is also the hint; a way's `detail` may.
    """

    name: str
    of: str
    sentence: str
    gives: Ways | None = None
    shows: Callable[[Attempt], Iterable[Way]] | None = None
    # Whether it is tried on an answer that is right at the data, or wrong only beyond the digits compared.
    when_near: bool = False


_CENTRES = "mean median mode"
_SPREADS = "sd variance"
_RANGES = "interval hpd"
_CHANCES = "P cdf predictive"
_MARGINALS = "marginal log_marginal normalizer"
_FORECASTS = "predictive_mean predictive_sd predictive_variance predictive_interval"
_BESIDES_THE_MODE = (
    f"mean median {_SPREADS} {_RANGES} {_CHANCES} {_FORECASTS} quantile pdf odds cov corr posterior"
)
_SUMMARIES = f"mode {_BESIDES_THE_MODE}"
_OF_A_MODEL = f"{_SUMMARIES} {_MARGINALS} bayes_factor"
_ALL = f"{_OF_A_MODEL} integral value"
_NUMBERS = _ALL.replace("posterior", "")

# fmt: off
LIKELY = (
    Slip("right only at these data", _ALL,
         "This fits the case's own numbers, but not others: a datum may stand where its name belongs.",
         shows=writing.only_at_these_data, when_near=True),
    Slip("digits cut off", _NUMBERS, "The digits were cut off, not rounded.", shows=writing.cut_off),
    Slip("a tiny value as zero", _NUMBERS,
         "The value is very near {}, but not equal to it: give its significant digits.",
         shows=writing.taken_for_a_limit, when_near=True),
    Slip("ends reversed", f"{_RANGES} predictive_interval mode", "The numbers are in the wrong order.",
         shows=writing.ends_reversed),
    Slip("not normalised", "posterior",
         "The shape is right, but the normalising constant is missing or wrong.",
         shows=writing.not_normalised),
    Slip("improper like the prior", _SUMMARIES,
         "The prior is improper, but that does not make the posterior improper.",
         shows=writing.improper_like_the_prior),
    Slip("mean, median and mode confused", _CENTRES, "This is the {}.",
         another(mode="mode, where the density is highest", mean="mean, the average value",
                 median="median, which halves the probability")),
    Slip("variance for sd", "sd predictive_sd", "This is the variance; the sd is its square root.",
         changed(lambda sd: sd * sd)),
    Slip("sd for variance", "variance predictive_variance", "This is the sd; the variance is its square.",
         changed(arb.sqrt)),
    Slip("the complement", _CHANCES, "This is the probability of the opposite event: the other tail.",
         changed(lambda chance: 1 - chance)),
    Slip("odds reversed", "odds bayes_factor", "This is the ratio against the event, not for it.",
         changed(lambda odds: 1 / odds)),
    Slip("probability for odds", "odds", "This is the probability P; the odds are P/(1 - P).",
         changed(lambda odds: odds / (1 + odds))),
    Slip("odds for Bayes factor", "bayes_factor",
         "This is {}; the Bayes factor is the posterior odds over the prior odds.",
         quantities.parts_of_a_bayes_factor),
    Slip("equal tails for hpd", "hpd",
         "This is the equal-tailed interval; an hpd interval has equal density at its ends.",
         another(interval="")),
    Slip("another level", "interval predictive_interval quantile", "This is {}.", quantities.other_level),
    Slip("the prior's value", _SUMMARIES, "This is the answer for the prior: the data were not used.",
         quantities.before_the_data),
    Slip("the posterior's value", _SUMMARIES, "This is the answer for the posterior, not for the prior.",
         quantities.after_the_data),
    Slip("the maximum-likelihood estimate", _CENTRES,
         "This is the maximum-likelihood estimate (MLE), which leaves out the prior.",
         quantities.maximum_likelihood),
    Slip("the MLE's standard error", f"{_SPREADS} {_RANGES}",
         "This comes from {} of the maximum-likelihood estimate (MLE), which leaves out the prior.",
         quantities.likelihood_spread),
    Slip("the prior ignored", f"{_BESIDES_THE_MODE} marginal log_marginal bayes_factor",
         "This is the answer under a flat prior: the prior was ignored.", under(flat_priors)),
    Slip("prior weights kept", _SUMMARIES,
         "The mixture's prior weights were kept; the data update the weights too.",
         under(models.prior_weights_kept)),
    Slip("plug-in predictive", f"predictive {_FORECASTS}",
         "This plugs in {}; a prediction averages over all values of the parameter.", quantities.plug_in),
    Slip("function of the mean", "mean",
         "This is the function of the mean, which is not the mean of the function.",
         quantities.function_of_the_mean),
    Slip("normalizer for marginal", "marginal",
         "This integrates the prior as written; for the marginal, the prior must integrate to 1.",
         another(normalizer="")),
    Slip("marginal for normalizer", "normalizer",
         "This is the marginal; the normalizer takes the prior as written.", another(marginal="")),
    Slip("a constant dropped", _MARGINALS, "This drops {}, which cancels in the posterior but not here.",
         quantities.constant_dropped),
    Slip("the boundary miscounted", _CHANCES,
         "The boundary value is on the wrong side: < and <= differ where a value has its own mass.",
         quantities.other_strictness),
)

# These are tried only if no likely slip fits, and only on answers of three digits or more.
LESS_LIKELY = (
    Slip("a power of ten", _NUMBERS, "The digits are right, but the power of ten is not.",
         shows=writing.power_of_ten),
    Slip("the sign", "mean median mode quantile log_marginal cov corr integral", "The sign is wrong.",
         changed(lambda value: -value)),
    Slip("the reciprocal", "marginal normalizer integral",
         "This is one over the integral: the constant that normalises it.", changed(lambda value: 1 / value)),
    Slip("precision for variance", "variance", "This is the precision, one over the variance.",
         changed(lambda variance: 1 / variance)),
    Slip("odds for probability", "P", "These are the odds P/(1 - P), not the probability.",
         changed(lambda chance: chance / (1 - chance))),
    Slip("the log taken", "marginal", "This is the logarithm of the marginal.", changed(arb.log)),
    Slip("the log not taken", "log_marginal", "This is the marginal, not its logarithm.", changed(arb.exp)),
    Slip("log to base 10", "log_marginal", "This is the logarithm to base 10, not the natural one.",
         changed(lambda log: log / arb(10).log())),
    Slip("density and cdf confused", "pdf cdf", "This is the {} at that point.",
         another(pdf="density", cdf="cumulative probability")),
    Slip("covariance and correlation confused", "cov corr", "This is the {}.",
         another(cov="covariance", corr="correlation")),
    Slip("the mean not subtracted", _SPREADS,
         "This comes from the mean square; the variance subtracts the square of the mean.",
         quantities.second_moment),
    Slip("not divided by the marginal", "mean P cdf pdf",
         "This uses the density before it is normalised: divide by its integral.", quantities.not_divided),
    Slip("the data's own summary", f"{_CENTRES} {_SPREADS} predictive_mean predictive_sd predictive_variance",
         "This is {}.", quantities.of_the_sample),
    Slip("parameter for prediction", _FORECASTS, "This describes {}, not a new observation.",
         quantities.of_the_parameter),
    Slip("another parameter", f"{_CENTRES} {_SPREADS} {_RANGES} quantile", "This is the answer for {}.",
         quantities.other_parameter),
    Slip("normal approximation", f"{_RANGES} quantile",
         "This is a normal approximation from the mean and the sd, not the exact value.",
         quantities.normal_approximation),
    Slip("rate and scale confused", _OF_A_MODEL, "This confuses the rate and the scale (1/rate) of {}.",
         under(models.rate_for_scale)),
    Slip("sd and variance confused", _OF_A_MODEL, "This confuses the sd and the variance of {}.",
         under(models.variance_for_sd)),
    Slip("arguments swapped", _OF_A_MODEL, "This swaps the two arguments of {}.",
         under(models.swapped_arguments)),
    Slip("off by one", _OF_A_MODEL, "A parameter of {} is off by one.", under(models.off_by_one)),
    Slip("trials for failures", _OF_A_MODEL, "This counts all of the trials where the failures belong.",
         under(models.trials_for_failures)),
    Slip("failures for successes", _OF_A_MODEL, "This exchanges successes and failures.",
         under(models.failures_for_successes)),
    Slip("part of the prior", _OF_A_MODEL, "This uses only {} of the prior.", under(models.one_component)),
    Slip("the range ignored", _OF_A_MODEL, "This ignores the limits on the parameter's range.",
         under(models.range_ignored)),
    Slip("censoring ignored", _OF_A_MODEL, "This takes a bound on the observation for its exact value.",
         under(models.censoring_ignored)),
    Slip("a datum left out", _OF_A_MODEL, "This leaves {} out of the likelihood, as if it were 1.",
         under(models.datum_left_out)),
    Slip("one observation", _SUMMARIES, "This counts the whole sample as one average observation.",
         under(models.one_observation)),
    Slip("likelihood for marginal", "marginal log_marginal",
         "This uses the likelihood at {}; the marginal averages it over the prior.", quantities.plug_in),
    Slip("hpd for equal tails", "interval",
         "This is the hpd interval; the one asked for has equal probability in each tail.", another(hpd="")),
    Slip("another level", "hpd", "This is {}.", quantities.other_level),
)

# These say how the answer is off but not why, so they are the last resort.
LAST = (
    Slip("a constant factor", _NUMBERS, "This is right except for a constant factor.",
         shows=writing.simple_factor),
)
# fmt: on

# Each group with the digits that an answer needs for a match to be more than chance.
GROUPS = ((LIKELY, 0), (LESS_LIKELY, 3), (LAST, 3))
