"""Each quantity, defined once, as a formula in integrals, roots and maxima."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import sympy as sp

from verify.language.errors import CaseError, UnsupportedError
from verify.language.functions import Indicator
from verify.language.printing import plain
from verify.model.evidence import Diverges
from verify.model.knowledge import Knowledge
from verify.model.measure import WHOLE_LINE, Kind, Measure, Span
from verify.model.model import Model
from verify.model.predictive import NewObservation
from verify.model.regions import density_at, restricted, solve_condition
from verify.model.statements import Quantity
from verify.model.tasks import Hpd, Integral, MarginalDensity, Modes, Quantile, placeholder


@dataclass(frozen=True)
class Guard:
    """A quantity is undefined, for this reason, unless `formula` is finite."""

    formula: sp.Expr
    reason: str
    outcome: type[Diverges] = Diverges


class NoCentre(Diverges):
    """A spread about an infinite mean, which some books call infinite and others undefined."""


@dataclass(frozen=True)
class Override:
    """A quantity is `outcome`, whatever its formula gives, if this mass is positive."""

    mass: sp.Expr
    outcome: Diverges


@dataclass(frozen=True)
class Inverse:
    """The least value at which `cdf`, a formula over tasks, reaches `level`."""

    cdf: Callable[[sp.Expr], sp.Expr]
    level: sp.Expr
    whole: bool


Ends: TypeAlias = tuple[sp.Expr | Inverse, sp.Expr | Inverse]
Body: TypeAlias = sp.Expr | Ends | Modes | Hpd


@dataclass(frozen=True)
class Definition:
    """`body` is a formula over placeholders, the two ends of an interval, or a task that gives a set."""

    body: Body
    guards: tuple[Guard, ...]
    is_centred: bool = False
    overrides: tuple[Override, ...] = ()


Centre = Callable[[sp.Expr], sp.Expr]


def define(model: Model, quantity: Quantity, centre: Centre | None = None) -> Definition:
    """`centre` gives a number near a mean; moments taken about it lose no digits by cancellation."""
    builder = _Builder(model, quantity, centre)
    if quantity.name in _OF_THE_MODEL:
        return Definition(_OF_THE_MODEL[quantity.name](builder), tuple(builder.guards))
    if model.problem.integral:
        raise CaseError(f'a plain integral has no {quantity.name}; its quantity is "integral"')
    body = _OF_A_DISTRIBUTION[quantity.name](builder)
    return Definition(body, (builder.proper, *builder.guards), builder.is_centred, tuple(builder.overrides))


def _windows(event: sp.Basic, measure: Measure, knowledge: Knowledge) -> tuple[Span, ...] | None:
    """`event` as disjoint windows. Where points carry mass, that is only safe for one plain range."""
    variable, spans = measure.variable, {piece.span for piece in measure.pieces}
    if len(spans) == 1:
        found = solve_condition(event, variable, next(iter(spans)), knowledge)
        return found and tuple(replace(span, kind=Kind.CONTINUOUS) for span in found)
    parts = sp.And.make_args(event)
    bounds = all(isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge) and variable in part.args for part in parts)
    if all(span.kind is Kind.CONTINUOUS for span in spans):
        return solve_condition(event, variable, WHOLE_LINE, knowledge)
    linear = bounds and all(part.count(variable) == 1 for part in parts)
    return (linear and solve_condition(event, variable, WHOLE_LINE, knowledge)) or None


class _Builder:
    def __init__(self, model: Model, quantity: Quantity, centre: Centre | None) -> None:
        self.model = model
        self.quantity = quantity
        self.centre = centre
        self.guards: list[Guard] = []
        self.overrides: list[Override] = []
        self.is_centred = False

    @cached_property
    def subjects(self) -> list[sp.Basic]:
        return [self.model.bind(subject) for subject in self.quantity.subjects]

    @property
    def level(self) -> sp.Expr:
        return self.model.bind(self.quantity.level)

    @property
    def variable(self) -> sp.Symbol:
        if not self.subjects or self.subjects[0] not in self.model.parameters:
            raise UnsupportedError(f"{self.quantity.name} works on one parameter, named first")
        return self.subjects[0]

    @cached_property
    def measure(self) -> Measure:
        if not self.quantity.prior:
            return self.model.joint
        if self.quantity.name.startswith("predictive"):
            return self.model.prior
        return self.model.prior_of({name for subject in self.subjects for name in subject.free_symbols})

    @cached_property
    def total(self) -> sp.Expr:
        return placeholder(Integral(self.measure))

    @property
    def proper(self) -> Guard:
        return Guard(self.total, f"the {'prior' if self.quantity.prior else 'posterior'} is improper")

    def expectation(self, weight: sp.Expr) -> sp.Expr:
        constant, varying = weight.as_independent(*self.model.parameters, as_Add=True)
        return constant + (self._average(varying) if varying != 0 else 0)

    def _average(self, weight: sp.Expr) -> sp.Expr:
        # Multiplied out, a pole of the weight would cancel a zero of the masses, and bring that point back.
        is_bounded = weight.is_polynomial(*self.model.parameters)
        measure = self.measure if is_bounded else self.model.without_empty_points(self.measure, weight)
        return placeholder(Integral(measure, weight)) / self.total

    def mean(self) -> sp.Expr:
        direct = self.expectation(self.subjects[0])
        near = self.centre(direct) if self.centre and len(self.measure.variables) > 1 else 0
        self.is_centred = near != 0
        if not self.is_centred:
            return direct
        return near + self._average(self.subjects[0] - near)

    def mass(self, event: sp.Basic) -> sp.Expr:
        measure, knowledge = self.measure, self.model.knowledge
        if len(measure.variables) > 1:
            return placeholder(Integral(measure, Indicator(event)))
        parts = [solve_condition(event, measure.variable, piece.span, knowledge) for piece in measure.pieces]
        if all(part == (piece.span,) for part, piece in zip(parts, measure.pieces, strict=True)):
            return self.total
        if all(part == () for part in parts):
            return sp.S.Zero
        windows = _windows(event, measure, knowledge)
        if windows is None:
            return placeholder(Integral(measure, Indicator(event)))
        kept = [window for window in windows if restricted(measure, window, knowledge).pieces]
        return sp.Add(*(placeholder(Integral(measure, window=window)) for window in kept))

    def odds(self) -> sp.Expr:
        against = self.mass(~self.subjects[0])
        return self.mass(self.subjects[0]) / against if against != 0 else sp.oo

    def bayes_factor(self) -> sp.Expr:
        before = _Builder(self.model, Quantity("odds", True, self.quantity.subjects), self.centre)
        self.guards.append(before.proper)
        return self.odds() / before.odds()

    def covariance(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        means = [self.expectation(first), self.expectation(second)]
        reason = "the mean is not finite, so there is no centre to measure spread from"
        self.guards += [Guard(mean, reason, NoCentre if first == second else Diverges) for mean in means]
        a, b = map(self.centre, means) if self.centre else (0, 0)
        self.is_centred = (a, b) != (0, 0)
        return self.expectation((first - a) * (second - b)) - (means[0] - a) * (means[1] - b)

    def variance(self) -> sp.Expr:
        return self.covariance(self.subjects[0], self.subjects[0])

    def correlation(self) -> sp.Expr:
        variances = [self.covariance(subject, subject) for subject in self.subjects]
        self.guards += [Guard(variance, "a variance is not finite") for variance in variances]
        return self.covariance(*self.subjects) / sp.sqrt(sp.Mul(*variances))

    def quantile(self, level: sp.Expr) -> sp.Expr:
        return placeholder(Quantile(self.measure, self.variable, level))

    def pdf(self) -> sp.Expr:
        if len(self.measure.variables) > 1:
            return placeholder(MarginalDensity(self.measure, self.variable, self.level)) / self.total
        return density_at(self.measure, self.level).replace(sp.zoo, sp.oo) / self.total

    def marginal(self) -> sp.Expr:
        reason = "the prior is improper, so the data have no marginal distribution"
        self.guards += [Guard(mass, reason) for mass in self.model.prior_masses]
        return placeholder(Integral(self.model.joint)) / sp.Mul(*self.model.prior_masses)

    def integral(self) -> sp.Expr:
        if self.model.problem.integral:
            integrand = self.model.prior_as_written
            return placeholder(Integral(integrand, conditional=True)) if integrand.pieces else sp.S.Zero
        if not self.quantity.prior:
            raise CaseError('this case has no plain integral; did you mean "prior_integral" or "marginal"?')
        if self.model.prior_as_written == self.model.prior:
            return sp.Mul(*self.model.prior_masses)
        return placeholder(Integral(self.model.prior_as_written))

    def normalizer(self) -> sp.Expr:
        return placeholder(Integral(self.model.with_likelihood(self.model.prior_as_written)))

    @cached_property
    def new(self) -> NewObservation:
        return NewObservation(self.model, self.quantity)

    def predictive_moment(self, order: int) -> sp.Expr:
        finite, endless = self.new.moment(order)
        if {-1, 1} <= endless.keys():
            raise UnsupportedError("the mean of a new observation may be infinite with either sign")
        for sign in sorted(endless, key=abs):
            where = "" if endless[sign] == sp.true else f" where {plain(endless[sign])}"
            reason = f"a new observation has no finite {'mean' if order == 1 else 'variance'}{where}"
            outcome = Diverges(sign, reason)
            if order == 1 and sign and self.quantity.name != "predictive_mean":
                outcome = NoCentre(0, reason)
            self.overrides.append(Override(self.mass(endless[sign]), outcome))
        return self.expectation(finite)

    def predictive_mean(self) -> sp.Expr:
        if (spread := self.new.signed_spread()) is not None:
            self.guards.append(Guard(self.expectation(spread), "both tails are too heavy to have a mean"))
        return self.predictive_moment(1)

    def predictive_variance(self) -> sp.Expr:
        mean = self.predictive_mean()
        self.guards.append(Guard(mean, "the predictive mean is not finite", NoCentre))
        return self.predictive_moment(2) - mean**2

    def predictive_quantile(self, level: sp.Expr) -> Inverse:
        def cdf(value: sp.Expr) -> sp.Expr:
            return self.expectation(self.new.at_most(value))

        return Inverse(cdf, level, self.new.whole)

    def equal_tails(self, quantile: Callable[[sp.Expr], sp.Expr | Inverse]) -> Ends:
        return quantile((1 - self.level) / 2), quantile((1 + self.level) / 2)


_OF_THE_MODEL: dict[str, Callable[[_Builder], Body]] = {
    "value": lambda q: q.subjects[0],
    "integral": _Builder.integral,
    "marginal": _Builder.marginal,
    "log_marginal": lambda q: sp.log(q.marginal()),
    "normalizer": _Builder.normalizer,
}
_OF_A_DISTRIBUTION: dict[str, Callable[[_Builder], Body]] = {
    # Claims about the distribution itself are judged apart; as a number, it is its normalising constant.
    "posterior": lambda q: q.total,
    "mode": lambda q: Modes(q.measure, q.variable if q.subjects else None),
    "mean": _Builder.mean,
    "E": _Builder.mean,
    "variance": _Builder.variance,
    "sd": lambda q: sp.sqrt(q.variance()),
    "cov": lambda q: q.covariance(*q.subjects),
    "corr": _Builder.correlation,
    "median": lambda q: q.quantile(sp.S.Half),
    "quantile": lambda q: q.quantile(q.level),
    "interval": lambda q: q.equal_tails(q.quantile),
    "hpd": lambda q: Hpd(q.measure, q.variable, q.level),
    "pdf": _Builder.pdf,
    "cdf": lambda q: q.mass(q.subjects[0] <= q.level) / q.total,
    "P": lambda q: q.mass(q.subjects[0]) / q.total,
    "odds": _Builder.odds,
    "bayes_factor": _Builder.bayes_factor,
    "predictive": lambda q: q.expectation(q.new.chance()),
    "predictive_mean": _Builder.predictive_mean,
    "predictive_variance": _Builder.predictive_variance,
    "predictive_sd": lambda q: sp.sqrt(q.predictive_variance()),
    "predictive_interval": lambda q: q.equal_tails(q.predictive_quantile),
}
