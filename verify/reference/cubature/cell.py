"""A part of the parameter space on which the integrand is smooth, and its map from unconstrained space.

A point is given to formulas as three arrays a variable: its value, its distance above the low end and
its distance below the high end. The distances keep their digits where the value has run out of them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Formula = Callable[..., Array]
# The log of an integrand over unconstrained space, at points that are the columns of its argument.
Field = Callable[[Array], Array]

# Past these, exp(u) and u^2 overflow.
BOUNDED_REACH = 700.0
FREE_REACH = 1e150
# Points go to a formula this many at a time, so that its temporaries stay in the cache.
_BLOCK = 16384


class Unsettled(Exception):
    """The cubature cannot vouch for a value. The message says why."""


@dataclass(frozen=True)
class Axis:
    """The ends of one variable and the width between them, in the earlier variables; None is infinite.

    `approaches` words the way to each end, such as "b goes down to 0".
    """

    approaches: tuple[str, str]
    low: Formula | None
    high: Formula | None
    width: Formula | None = None

    @property
    def free(self) -> bool:
        return self.low is None and self.high is None

    @property
    def ends(self) -> tuple[float, float]:
        """The ends of a first variable, which are constants."""
        return float(self.low()) if self.low else -np.inf, float(self.high()) if self.high else np.inf

    def locate(self, x: Array) -> Array:
        """The u of values of a variable whose ends are constants."""
        low, high = self.ends
        if self.free:
            return x
        return np.asarray((np.log(x - low) if self.low else 0) - (np.log(high - x) if self.high else 0))

    def place(self, u: Array, earlier: list[Array]) -> tuple[list[Array], Array]:
        """The variable's three coordinates at `u`, and log dx/du."""
        if self.free:
            return [u, u, u], np.where(np.abs(u) < FREE_REACH, 0.0, -np.inf)
        lost = np.where(np.abs(u) < BOUNDED_REACH, 0.0, -np.inf)
        if self.low and self.high and self.width:
            width = self.width(*earlier)
            above, below = width / (1 + np.exp(-u)), width / (1 + np.exp(u))
            x = np.where(u < 0, self.low(*earlier) + above, self.high(*earlier) - below)
            return [x, above, below], np.log(above) + np.log(below / width) + lost
        if self.low:
            gap = np.exp(u)
            return [self.low(*earlier) + gap, gap, gap], u + lost
        assert self.high
        gap = np.exp(-u)
        return [self.high(*earlier) - gap, gap, gap], lost - u


@dataclass(frozen=True)
class Weight:
    """A factor of the integrand, as the log of its size and its sign, so that it cannot overflow."""

    log_size: Formula
    sign: Formula


@dataclass(frozen=True)
class Cell:
    """`careful` gives the log density at one point without rounding error, or NaN if it cannot.

    If `whole`, the last variable is summed over the integers. Its ends are then constants that lie half a
    unit outside its range, and the density is smooth between the integers.
    """

    axes: tuple[Axis, ...]
    log_density: Formula
    careful: Callable[..., float]
    whole: bool = False

    def place(self, u: Array) -> tuple[list[Array], Array]:
        """The coordinates of as many variables as `u` has rows, and the log of their Jacobian."""
        coordinates: list[Array] = []
        log_jacobian = np.zeros(u.shape[1])
        for axis, row in zip(self.axes, u, strict=False):
            placed, stretch = axis.place(row, coordinates)
            coordinates += placed
            log_jacobian += stretch
        return coordinates, log_jacobian

    def values(self, u: Array) -> Array:
        return np.array(self.place(u)[0][::3])

    def field(self, u: Array) -> Array:
        """The log density of `u`. Where doubles cannot hold it, it is taken as zero mass."""
        return finite_or_nothing(self.evaluate(self.log_density, u, jacobian=True))

    def evaluate(self, formula: Formula, u: Array, *, jacobian: bool = False) -> Array:
        result = np.empty(u.shape[1])
        for start in range(0, u.shape[1], _BLOCK):
            coordinates, log_jacobian = self.place(u[:, start : start + _BLOCK])
            result[start : start + _BLOCK] = formula(*coordinates) + (log_jacobian if jacobian else 0)
        return result

    def rounding(self, u: Array) -> Array:
        """The rounding error of the log density at a few points."""
        coordinates = np.array(self.place(u)[0])
        careful = [self.careful(*point) if np.isfinite(point).all() else np.nan for point in coordinates.T]
        errors: Array = self.evaluate(self.log_density, u) - careful
        return errors


def finite_or_nothing(logs: Array) -> Array:
    return np.where(logs < np.inf, logs, -np.inf)
