"""Slips that work out something else: each function gives the values that its slip would give."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from statistics import NormalDist

import sympy as sp
from flint import arb

from verify.judge.numbers import rounded
from verify.judge.slips.likelihood import ONE, estimate, standard_error
from verify.judge.slips.workings import DIGITS, Variant, Way, Workings
from verify.judge.slips.writing import factor_text
from verify.language.lists import Length, total
from verify.model.balls import ball
from verify.model.families import POINT
from verify.model.statements import Distribution, Named, Quantity, Term

Ways = Callable[[Workings, Quantity], Iterable[Way]]

_MARGINAL = Quantity("marginal")
_USUAL_LEVELS = tuple(sp.Rational(percent, 100) for percent in (95, 90, 99))
_OTHER_STRICTNESS = {sp.Lt: sp.Le, sp.Le: sp.Lt, sp.Gt: sp.Ge, sp.Ge: sp.Gt}


def another(**names: str) -> Ways:
    """The same arguments under each of these quantities' names; the values are what a reader calls them."""

    def ways(workings: Workings, quantity: Quantity) -> Iterator[Way]:
        for name, what in names.items():
            is_number = name not in ("mode", "median") or _is_of_a_parameter(workings, quantity)
            if name != quantity.name and is_number:
                yield from workings.ways(replace(quantity, name=name), what)

    return ways


def changed(change: Callable[[arb], arb]) -> Ways:
    """A function of the true value."""
    return lambda workings, quantity: [Way((change(workings.number(quantity)),))]


def under(make: Callable[[Workings], Iterable[Variant]]) -> Ways:
    """The same quantity in each of the models that `make` gives."""

    def ways(workings: Workings, quantity: Quantity) -> Iterator[Way]:
        needs_data = quantity.name.startswith("predictive") or "marginal" in quantity.name
        for variant in workings.variants(make):
            has_data = bool(variant.problem.likelihood)
            if has_data or not (
                needs_data or quantity.prior or quantity.name in ("normalizer", "bayes_factor")
            ):
                for outcome in workings.outcomes(quantity, variant.problem):
                    yield Way(outcome, variant.what, variant.detail)

    return ways


def _is_of_a_parameter(workings: Workings, quantity: Quantity) -> bool:
    return len(quantity.subjects) == 1 and quantity.subjects[0] in workings.problem.parameters


def before_the_data(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    if not quantity.prior:
        yield from workings.ways(replace(quantity, prior=True))


def after_the_data(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    if quantity.prior:
        yield from workings.ways(replace(quantity, prior=False))


def maximum_likelihood(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    values = dict(zip(workings.problem.parameters, estimate(workings), strict=True))
    subjects = quantity.subjects or workings.problem.parameters
    yield Way(tuple(ball(workings.solver.model.bind(subject), values) for subject in subjects))


def likelihood_spread(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    if _is_of_a_parameter(workings, quantity):
        error = standard_error(workings)
        if quantity.level is None:
            yield Way((error if quantity.name == "sd" else error * error,), "the standard error")
        else:
            yield from _around(workings, quantity, estimate(workings)[0], error, "the confidence interval")


def normal_approximation(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    mean, sd = (workings.number(replace(quantity, name=name, level=None)) for name in ("mean", "sd"))
    return _around(workings, quantity, mean, sd, "")


def _around(workings: Workings, quantity: Quantity, centre: arb, sd: arb, what: str) -> Iterator[Way]:
    """With the normal quantile in full, and as tables give it: 1.96 or 2, and 1.645."""
    level = float(workings.constant(quantity.level))
    one_sided = quantity.name == "quantile"
    z = NormalDist().inv_cdf(level if one_sided else (1 + level) / 2)
    for multiple in {z, round(z, 2), round(z, 3), 2 if round(z, 1) == 2 else z}:
        reach = sd * multiple
        yield Way((centre + reach,) if one_sided else (centre - reach, centre + reach), what)


def of_the_sample(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    for statement in workings.solver.model.observations:
        if (name := statement.variables[0]) not in workings.solver.data.lists:
            continue
        count, first, second = map(workings.constant, (Length(name), total(name, name), total(name**2, name)))
        variance = (second - first * first / count) / (count - 1)
        if quantity.name.endswith("sd"):
            yield Way((variance.sqrt(),), f"the sd of the data {name}")
            yield Way(((variance / count).sqrt(),), f"the standard error of the mean of the data {name}")
        elif quantity.name.endswith("variance"):
            yield Way((variance,), f"the variance of the data {name}")
        else:
            yield Way((first / count,), f"the mean of the data {name}")


def _means(workings: Workings, prior: bool, name: str = "mean") -> list[arb]:
    return [workings.number(Quantity(name, prior, (each,))) for each in workings.problem.parameters]


def function_of_the_mean(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    if not _is_of_a_parameter(workings, quantity):
        means = dict(zip(workings.problem.parameters, _means(workings, quantity.prior), strict=True))
        yield Way((ball(workings.solver.model.bind(quantity.subjects[0]), means),))


def plug_in(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    """The quantity with the parameters fixed at an estimate."""
    before = quantity.prior or "marginal" in quantity.name
    role = "prior" if before else "posterior"
    estimates = {f"the {role} {name}": _means(workings, before, name) for name in ("mean", "mode")}
    for what, values in (estimates | {"the maximum-likelihood estimate": list(estimate(workings))}).items():
        if all(map(arb.is_finite, values)):
            points = (Named(POINT, (rounded(value, DIGITS + 2),), ()) for value in values)
            pairs = zip(workings.problem.parameters, points, strict=True)
            priors = tuple(Distribution((name,), (Term(ONE, point),)) for name, point in pairs)
            yield from workings.ways(quantity, what, replace(workings.problem, priors=priors))


def of_the_parameter(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    """A parameter's summary, where a new observation's was asked for."""
    name = quantity.name.removeprefix("predictive_")
    for each in workings.problem.parameters:
        yield from workings.ways(Quantity(name, quantity.prior, (each,), quantity.level), str(each))


def other_parameter(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    for each in workings.problem.parameters if _is_of_a_parameter(workings, quantity) else ():
        if each not in quantity.subjects:
            yield from workings.ways(replace(quantity, subjects=(each,)), str(each))


def second_moment(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    mean = workings.number(replace(quantity, name="mean"))
    moment = workings.number(replace(quantity, name="variance")) + mean * mean
    yield Way((moment.sqrt() if quantity.name == "sd" else moment,))


def other_level(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    level = workings.solver.model.bind(quantity.level)
    if quantity.name == "quantile":
        others = [1 - level, (1 + level) / 2, 2 * level - 1, level / 2, 2 * level]
    elif quantity.name == "hpd":
        others = [*_USUAL_LEVELS[:2]]
    else:
        others = [2 * level - 1, (1 + level) / 2, *_USUAL_LEVELS]
    noun = "quantile" if quantity.name == "quantile" else "interval"
    for other in dict.fromkeys(others):
        if 0 < other < 1 and other != level:
            what = f"the {float(100 * other):g}% {noun}, not the {float(100 * level):g}% one"
            yield from workings.ways(replace(quantity, level=other), what)


def other_strictness(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    (subject,) = quantity.subjects
    event = subject < quantity.level if quantity.name == "cdf" else subject
    if quantity.name == "cdf":
        yield from workings.ways(Quantity("P", quantity.prior, (event,)))
        return
    for bound in event.atoms(*_OTHER_STRICTNESS):
        other = event.xreplace({bound: _OTHER_STRICTNESS[type(bound)](*bound.args)})
        yield from workings.ways(replace(quantity, subjects=(other,)))


def parts_of_a_bayes_factor(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    yield from workings.ways(replace(quantity, name="odds"), "the posterior odds")
    yield from workings.ways(replace(quantity, name="odds", prior=True), "the prior odds")
    after, before = (workings.number(replace(quantity, name="P", prior=prior)) for prior in (False, True))
    yield Way((after,), "the posterior probability")
    yield Way((after / before,), "a ratio of probabilities")


def not_divided(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    masses = [Quantity("integral", True)] if quantity.prior else [_MARGINAL, Quantity("normalizer")]
    return (Way((workings.number(quantity) * workings.number(mass),)) for mass in masses)


def constant_dropped(workings: Workings, quantity: Quantity) -> Iterator[Way]:
    """The factors that are free of the parameters cancel in a posterior, but not in a marginal."""
    model = workings.solver.model

    def constant(formula: sp.Expr) -> arb:
        return workings.constant(formula.as_independent(*model.parameters, as_Add=False)[0])

    factors = {"the likelihood's constant factor": constant(model.likelihood)}
    if len(model.prior.pieces) == 1:
        mass = arb(1) if quantity.name == "normalizer" else workings.constant(sp.Mul(*model.prior_masses))
        prior = constant(model.prior.pieces[0].density) / mass
        factors["the constant factors of the prior and the likelihood"] = prior * constant(model.likelihood)
        factors["the prior's constant factor"] = prior
    true, seen = workings.number(quantity), [arb(1)]
    for what, factor in sorted(factors.items(), key=lambda item: len(item[0])):
        if not any(map(factor.overlaps, seen)):
            seen.append(factor)
            value = true - factor.log() if quantity.name == "log_marginal" else true / factor
            yield Way((value,), what, f"The factor is {factor_text(factor)}.")
