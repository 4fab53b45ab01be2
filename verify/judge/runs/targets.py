"""From a quantity to the target that an estimator is given: a density and a goal."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import mpmath
import sympy as sp
from mpmath import mpf

from verify.estimators.constants import to_float
from verify.estimators.goals import Goal, Mode, Moments, Quantiles, Total
from verify.estimators.maps import axes_of
from verify.estimators.target import Density, Target
from verify.judge.formulas import placeholders
from verify.judge.numbers import as_ball
from verify.judge.solver import Solver
from verify.language.errors import CaseError, UnsupportedError
from verify.language.functions import Indicator
from verify.language.held import power, substitute
from verify.model.conversions import as_mpf
from verify.model.evidence import Enclosure, Estimate, Evidence
from verify.model.measure import Measure, Span
from verify.model.quantities import Body, define
from verify.model.regions import compare, restricted
from verify.model.statements import Quantity
from verify.model.tasks import Integral, Modes, Placeholder, Quantile, placeholder

FLOAT_DIGITS = 17
# Cubature works in floats itself, and gives about this many.
CUBATURE_DIGITS = 11

Window = tuple[sp.Expr, sp.Expr] | None


def reference_digits(solver: Solver) -> int:
    return FLOAT_DIGITS if len(solver.model.parameters) == 1 else CUBATURE_DIGITS


def number_of(evidence: Evidence) -> mpf | None:
    return as_mpf(as_ball(evidence)) if isinstance(evidence, Enclosure | Estimate) else None


@lru_cache(maxsize=32)
def target_for(
    solver: Solver,
    quantity: Quantity,
    on: Window = None,
    exact_marginal: bool = False,
    digits: int | None = None,
) -> Target:
    """`digits` are those of the true constants that the goal needs, such as a formula prior's mass."""
    return _Builder(solver, quantity, on, exact_marginal, digits or reference_digits(solver)).target()


@lru_cache(maxsize=32)
def _density(measure: Measure, on: Window, signed: bool) -> Density:
    if measure.free_names:
        name = min(map(str, measure.free_names))
        raise CaseError(f'an estimator needs numbers, and "{name}" has no value; give it one in the data')
    axes = axes_of(measure)
    if on is None:
        return Density(measure, axes, signed)
    if len(axes) > 1:
        raise CaseError("on= gives the range of one parameter; with several, truncate their priors instead")
    if compare(*on) != -1:
        raise CaseError("on= needs two numbers, the lower first, such as on=[0, 10]")
    kept, (low, high) = restricted(measure, Span(*on)), on
    if not kept.pieces:
        raise CaseError(f"the range given by on= holds none of the values that {measure.variable} can take")
    if axes[0].whole:
        low, high = sp.ceiling(low), sp.floor(high) + 1
    return Density(kept, (replace(axes[0], low=low, high=high),), signed)


@dataclass(frozen=True)
class _Builder:
    solver: Solver
    quantity: Quantity
    on: Window
    exact_marginal: bool
    digits: int

    def target(self) -> Target:
        model = self.solver.model
        definition = self.solver.definition(self.quantity)
        measure = self._measure(definition.body)
        density = _density(measure, self.on, model.problem.integral is not None)
        body = definition.body
        if not self.exact_marginal:
            body = define(model, self.quantity, lambda mean: self._near(mean, density)).body
        proper = sp.oo not in model.prior_masses and model.problem.likelihood and measure == model.joint
        prior = Density(model.prior, density.axes) if proper else None
        goal = self._goal(body, measure)
        if isinstance(goal, Moments) and not self.exact_marginal:
            goal = goal.measured([density.origin_and_unit(weight) for weight in goal.weights])
        return Target(density, goal, prior)

    def _measure(self, body: Body) -> Measure:
        """The one that is estimated. Any other, such as a prior's, only gives constants."""
        model = self.solver.model
        if isinstance(body, Modes):
            return body.measure
        if self.quantity.name == "integral":
            return model.prior_as_written
        formulas = [
            part for part in (body if isinstance(body, tuple) else [body]) if isinstance(part, sp.Expr)
        ]
        measures = [stand_in.task.measure for formula in formulas for stand_in in placeholders(formula)]
        if not formulas or self.quantity.name in ("value", "posterior"):
            raise self._not_offered()
        return model.joint if model.joint in measures or not measures else measures[0]

    def _not_offered(self) -> CaseError:
        return UnsupportedError(
            f"no estimator is offered for {self.quantity.text or self.quantity.name}; they give integrals, "
            "moments, probabilities, quantiles and the (joint) mode"
        )

    def _goal(self, body: Body, measure: Measure) -> Goal:
        if isinstance(body, Modes):
            if body.variable is not None and len(measure.variables) > 1:
                raise self._not_offered()
            return Mode(measure.variables)
        if self.quantity.name == "integral":
            return Total(mpf(1))
        if self.quantity.name in ("marginal", "log_marginal"):
            mass = self._constant(sp.Mul(*self.solver.model.prior_masses), "the prior's mass")
            return Total(
                mpmath.fdiv(1, mass, dps=self.digits + 2), logged=self.quantity.name == "log_marginal"
            )
        ends = body if isinstance(body, tuple) else (body,)
        tasks = [end.task for end in ends if isinstance(end, Placeholder) and isinstance(end.task, Quantile)]
        if tasks:
            return Quantiles(
                tuple(to_float(task.level) for task in tasks), (tasks[0].variable,), self._marginal(measure)
            )
        return self._of_integrals(body, measure)

    def _of_integrals(self, body: sp.Expr, measure: Measure) -> Goal:
        total, values = sp.Dummy("total", positive=True), {}
        weights: dict[sp.Expr, sp.Symbol] = {}
        for stand_in in placeholders(body):
            task = stand_in.task
            if not isinstance(task, Integral):
                raise self._not_offered()
            if task.measure != measure:
                values[stand_in] = _rational(self._constant(stand_in, "an integral of the prior"))
            elif (weight := _weight(task)) == 1:
                values[stand_in] = total
            else:
                values[stand_in] = total * weights.setdefault(weight, sp.Dummy("mean", real=True))
        formula = substitute(body, values)
        if weights:
            return Moments(
                substitute(formula, {total: sp.S.One}),
                tuple(weights.values()),
                tuple(weights),
                self._marginal(measure),
            )
        coefficient, degree = formula.as_coeff_exponent(total)
        return Total(self._constant(coefficient, "the density"), int(degree))

    def _marginal(self, measure: Measure) -> mpf | None:
        return (
            self._constant(placeholder(Integral(measure)), "the true marginal")
            if self.exact_marginal
            else None
        )

    def _constant(self, formula: sp.Expr, what: str) -> mpf:
        found = self.solver.value(formula, self.digits)
        number = number_of(found)
        if number is None:
            hint = '; the quantity "normalizer" does without it' if what == "the prior's mass" else ""
            raise UnsupportedError(
                f"the estimate needs {what}, which is infinite or could not be found{hint}"
            )
        return number

    @staticmethod
    def _near(mean: sp.Expr, density: Density) -> sp.Expr:
        """A number to take moments about, found without the reference."""
        weights = {p: p.task.weight for p in placeholders(mean) if isinstance(p.task, Integral)}
        return sp.Rational(density.far_value(substitute(mean, weights)))


def _weight(task: Integral) -> sp.Expr:
    return task.weight * Indicator(task.window.contains(task.measure.variables[0]))


def _rational(number: mpf) -> sp.Expr:
    sign, mantissa, exponent, _ = number._mpf_
    return (-1) ** sign * int(mantissa) * power(sp.Integer(2), sp.Integer(exponent))
