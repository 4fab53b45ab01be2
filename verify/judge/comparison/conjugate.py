"""The conjugate prior that has the same mean and variance as a case's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp

from verify.judge.numbers import as_ball, rounded
from verify.judge.solver import Solver
from verify.language.errors import UnsupportedError
from verify.model.budget import within
from verify.model.evidence import Enclosure, Estimate, Exact
from verify.model.families import family_named
from verify.model.model import Model
from verify.model.statements import Distribution, Named, Number, Quantity, Term

# An irrational argument is rounded to this many digits, so that the prior shown is the prior used.
_DIGITS = 12
_SECONDS = 2.0


@dataclass(frozen=True)
class Conjugate:
    """The family is conjugate if `factor` times the log-likelihood's slope is linear in the parameter.

    That says that the log-likelihood is made of the same two functions as the family's log density.
    `arguments` are those with a given mean and variance.
    """

    family: str
    factor: Callable[[sp.Expr], sp.Expr]
    arguments: Callable[[sp.Expr, sp.Expr], tuple[sp.Expr, sp.Expr]]


def _beta(mean: sp.Expr, variance: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    trials = mean * (1 - mean) / variance - 1
    return mean * trials, (1 - mean) * trials


def _pareto(mean: sp.Expr, variance: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    shape = 1 + sp.sqrt(1 + mean**2 / variance)
    return mean * (shape - 1) / shape, shape


# Some data fit two rows, as all successes fit Beta and Gamma; the earlier row is then the right one.
_FAMILIES = (
    Conjugate("Beta", lambda p: p * (1 - p), _beta),
    Conjugate("Gamma", lambda t: t, lambda m, v: (m**2 / v, m / v)),
    Conjugate("InverseGamma", lambda t: t**2, lambda m, v: (m**2 / v + 2, m * (m**2 / v + 1))),
    Conjugate("Normal", lambda t: sp.S.One, lambda m, v: (m, sp.sqrt(v))),
)
_PARETO = Conjugate("Pareto", lambda t: t, _pareto)


def conjugate_of(solver: Solver) -> Solver:
    """Raises `UnsupportedError`, with the reason, where there is no such prior."""
    if not solver.problem.likelihood:
        raise UnsupportedError("there is no likelihood for a prior to be conjugate to")
    priors = tuple(_matched(solver, variable) for variable in solver.model.parameters)
    return Solver(replace(solver.problem, title="", priors=priors), solver.data, seconds=solver.seconds)


def _matched(solver: Solver, variable: sp.Symbol) -> Distribution:
    row = within(_SECONDS, lambda: _row(solver.model, variable), None)
    if row is None:
        raise UnsupportedError(f"no standard family for {variable} is conjugate to this likelihood")
    family = family_named(row.family)
    moments = (_moment(solver, name, variable) for name in ("mean", "variance"))
    arguments = tuple(_short(solver, argument) for argument in row.arguments(*moments))
    if not all(condition == sp.true for condition in family.requires(*arguments)):
        raise UnsupportedError(f"no {family.name} distribution has the prior's mean and variance")
    written = tuple(zip(family.parameters, map(Number, arguments), strict=True))
    return Distribution((variable,), (Term(Number(sp.S.One), Named(family, arguments, written)),))


def _row(model: Model, variable: sp.Symbol) -> Conjugate | None:
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(model.likelihood) if factor.has(variable))
    slope = sp.Add(*((power * sp.log(base)).diff(variable) for base, power in factors))
    if slope.free_symbols - {variable} or slope == 0:
        return None
    power = sp.cancel(variable * slope)
    if power.is_number and power.is_negative:  # The upper end of a range, as in Uniform(0, theta).
        return _PARETO
    for row in _FAMILIES:
        product = sp.cancel(row.factor(variable) * slope).as_poly(variable)
        if product is not None and product.degree() <= 1:
            return row
    return None


def _moment(solver: Solver, name: str, variable: sp.Symbol) -> sp.Expr:
    found = solver.strongest(Quantity(name, prior=True, subjects=(variable,)), 2 * _DIGITS)
    number = solver.evaluated(found, 2 * _DIGITS)
    if not isinstance(number, Enclosure | Estimate) or (name == "variance" and not as_ball(number) > 0):
        raise UnsupportedError(f"the prior has no finite {name} for a conjugate prior to match")
    return found.formula if isinstance(found, Exact) else rounded(as_ball(number), 2 * _DIGITS)


def _short(solver: Solver, argument: sp.Expr) -> sp.Expr:
    if argument.is_Rational and argument.q < 10**_DIGITS:
        return argument
    number = solver.value(argument, _DIGITS + 2)
    if not isinstance(number, Enclosure | Estimate):
        raise UnsupportedError("no conjugate prior has the prior's mean and variance")
    return rounded(as_ball(number), _DIGITS)
