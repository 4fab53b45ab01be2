"""An unnormalised density on a box, with a goal: all that an estimator is told of a problem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from verify.estimators.compiler import compile_formula, density_formula
from verify.estimators.fit import FittedT, fit
from verify.estimators.goals import Goal, Quantiles
from verify.estimators.integrand import Integrand
from verify.estimators.maps import Axis, chart, without_outer_ends
from verify.estimators.program import Array
from verify.language.functions import Indicator
from verify.model.data import RowSum
from verify.model.measure import Measure


@dataclass(frozen=True)
class Density:
    """A measure on the box `axes`. Only a plain integral is `signed`."""

    measure: Measure
    axes: tuple[Axis, ...]
    signed: bool = False

    @cached_property
    def formula(self) -> sp.Expr:
        return density_formula(without_outer_ends(self.measure, self.axes))

    @cached_property
    def rows(self) -> int:
        """How many rows of data each point costs."""
        return max(1, sum(len(node.args[1].counts) for node in self.formula.atoms(RowSum)))

    @cached_property
    def free(self) -> Integrand:
        return Integrand(self.formula, self.axes, signed=self.signed, free=True)

    @cached_property
    def fitted(self) -> FittedT:
        with np.errstate(all="ignore"):
            return fit(self.free)

    @cached_property
    def centre_in_u(self) -> Array:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-self.fitted.centre))

    @cached_property
    def widths_in_u(self) -> Array:
        """About one sd of the density along each axis, with the others held at the centre."""
        conditional = 1 / np.linalg.norm(np.linalg.inv(self.fitted.root), axis=0)
        return np.asarray(conditional * self.centre_in_u * (1 - self.centre_in_u))

    def at_centre(self, formula: sp.Expr) -> float:
        coordinates = chart(self.axes, free=True)
        return float(
            compile_formula(coordinates.pulled_back(formula), coordinates.inputs)(*self.fitted.centre)
        )


@dataclass(frozen=True)
class Target:
    """`prior` is there if it can serve as a proposal."""

    density: Density
    goal: Goal
    prior: Density | None = None

    @property
    def dimension(self) -> int:
        return len(self.density.axes)

    @property
    def sorts(self) -> bool:
        """Whether a run must keep all of its points, and sort them."""
        return isinstance(self.goal, Quantiles)

    @property
    def has_edges(self) -> bool:
        return any(formula.has(Indicator) for formula in (self.density.formula, *self.goal.weights))

    @cached_property
    def in_z(self) -> Integrand:
        centre = tuple(self.density.fitted.centre)
        return replace(self.density.free, weights=self.goal.weights, centre=centre)

    @cached_property
    def in_u(self) -> Integrand:
        centre = tuple(self.density.centre_in_u)
        return replace(self.in_z, free=False, centre=centre if all(0 < u < 1 for u in centre) else None)

    @cached_property
    def heights(self) -> Integrand:
        return replace(self.in_u, with_jacobian=False)
