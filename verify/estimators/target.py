"""An unnormalised density on a box, with a goal: all that an estimator is told of a problem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import mpmath
import numpy as np
import sympy as sp

from verify.estimators import lookups
from verify.estimators.compiler import compile_formula, density_formula
from verify.estimators.constants import to_float
from verify.estimators.fit import FittedT, ThroughFit, fit
from verify.estimators.goals import Goal, Quantiles
from verify.estimators.integrand import Integrand
from verify.estimators.kernels import GAMMA_RATIOS
from verify.estimators.maps import Axis, chart, without_outer_ends
from verify.estimators.program import Array
from verify.language.functions import Indicator
from verify.model.data import RowSum
from verify.model.measure import Measure

# A mean this many sds from zero costs its variance three digits.
_FAR = 30
_PILOT_POINTS = 256
# For speed, a long run may lose this share of a typical term.
_HASTY_LOSS = 1e-10
# A density whose sd is below this share of the range of u needs many points before any rate shows.
NARROW = 0.004
# The array operations that a simple density takes, and that a ratio of gamma functions is worth.
_SIMPLE_OPERATIONS = 20
_GAMMA_OPERATIONS = 200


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
    def cost(self) -> int:
        """Roughly how many times a simple formula's time each point takes."""
        return 1 + _operations(self.formula) // _SIMPLE_OPERATIONS

    @cached_property
    def extent(self) -> float:
        """The size of the numbers that a map adds up to make a point, and so of that point's rounding."""
        ends = [end for axis in self.axes for end in (axis.low, axis.high) if end.is_number]
        return max((abs(to_float(end)) if end.is_finite else 1.0 for end in ends), default=1.0)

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
            return np.asarray(1 / (1 + np.exp(-self.fitted.centre)))

    @cached_property
    def widths_in_u(self) -> Array:
        """About one sd of the density along each axis, with the others held at the centre."""
        conditional = 1 / np.linalg.norm(np.linalg.inv(self.fitted.root), axis=0)
        return np.asarray(conditional * self.centre_in_u * (1 - self.centre_in_u))

    def far_value(self, formula: sp.Expr) -> float:
        """The value at the centre, if it dwarfs how `formula` varies over the density; otherwise 0.

        Moments taken about it keep the digits that would cancel in a variance or a standard error.
        """
        coordinates, size = chart(self.axes, free=True), len(self.axes)
        points = self.fitted.moved(self.fitted.centre, np.eye(size, size + 1, 1))
        values = compile_formula(coordinates.pulled_back(formula), coordinates.inputs)(*points)
        is_far = np.isfinite(values).all() and 0 < np.ptp(values) < abs(values[0]) / _FAR
        return float(values[0]) if is_far else 0.0

    def origin_and_unit(self, weight: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """The origin keeps a weight's digits, and the unit spares every point a multiplication."""
        origin = sp.Rational(self.far_value(weight))
        unit = chart(self.axes).pulled_back(weight - origin).as_coeff_Mul(rational=True)[0]
        return origin, unit or sp.S.One


@dataclass(frozen=True)
class Target:
    """`prior` is there if it can serve as a proposal. With `fitted_map`, u is the cdf of a fitted t."""

    density: Density
    goal: Goal
    prior: Density | None = None
    fitted_map: bool = False

    @property
    def dimension(self) -> int:
        return len(self.density.axes)

    @property
    def width_in_u(self) -> float:
        """About one sd of the density, in its narrowest direction along an axis."""
        return 0.25 if self.fitted_map else float(min(self.density.widths_in_u))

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
    def through_fit(self) -> ThroughFit:
        return ThroughFit(self.in_z, self.density.fitted)

    @property
    def _pilot_uniforms(self) -> list[Array]:
        return list(np.random.default_rng(0).random((self.dimension, _PILOT_POINTS)))

    @cached_property
    def _pilot(self) -> tuple[mpmath.mpf, Array]:
        """Roughly, the integral of the density's size, and the mean size of 1 and of each weight."""
        with np.errstate(all="ignore"):
            sample = self.through_fit.sample(self._pilot_uniforms)
            sizes = np.abs(sample.terms()[0]).mean(axis=1)
            return self.in_z.scale * mpmath.exp(sample.shift) * sizes[0], np.nan_to_num(
                sizes / sizes[0], posinf=0
            )

    def sizes(self, sums: Array, unit: mpmath.mpf) -> Array:
        """About what the sums would be if none of their terms cancelled."""
        mass, means = self._pilot
        return np.asarray(
            np.maximum(np.abs(sums), means * (float(mass / unit) if self.density.signed else sums[0]))
        )

    @cached_property
    def in_u(self) -> Integrand | ThroughFit:
        return self._on_cube(self.in_z)

    @cached_property
    def in_haste(self) -> tuple[Integrand | ThroughFit, float]:
        """A faster `in_u`, and the share of a typical term that it loses; or `in_u`, if that is too much."""
        if isinstance(self.in_u, ThroughFit):
            return self.in_u, 0.0
        hasty = replace(self.in_u, centre=None, tabled=lookups.are_faster())
        with np.errstate(all="ignore"):
            points = [1 / (1 + np.exp(-z)) for z in self.density.fitted.points(self._pilot_uniforms)[0]]
            loss = hasty.departure_from(self.in_u, points)
        return (hasty, loss) if loss < _HASTY_LOSS else (self.in_u, 0.0)

    @cached_property
    def near_ends(self) -> Integrand | ThroughFit:
        return self.in_u if self.fitted_map else self._on_cube(replace(self.in_z, near_ends=True))

    @cached_property
    def heights(self) -> Integrand | ThroughFit:
        return self._on_cube(replace(self.in_z, with_jacobian=False))

    def _on_cube(self, in_z: Integrand) -> Integrand | ThroughFit:
        if self.fitted_map:
            return ThroughFit(in_z, self.density.fitted)
        centre = tuple(self.density.centre_in_u)
        return replace(in_z, free=False, centre=centre if all(0 < u < 1 for u in centre) else None)


def _operations(formula: sp.Basic) -> int:
    if isinstance(formula, RowSum):
        return len(formula.args[1].counts) * _operations(formula.args[0])
    own = _GAMMA_OPERATIONS * (type(formula) in GAMMA_RATIOS) or 1
    return own + sum(map(_operations, formula.args)) if formula.args and formula.free_symbols else 0
