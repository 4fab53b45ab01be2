"""What an estimator is after, as a function of the sums that it forms.

The first sum is of the density, and each later one is of the density times a weight. All are floats to
be multiplied by one `unit`, which may be far outside the range of floats.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import mpmath
import numpy as np
import sympy as sp

from verify.estimators.compiler import compile_formula
from verify.estimators.program import Array, Program
from verify.language.held import substitute


@dataclass(frozen=True)
class Total:
    """`coefficient` times a power of the integral, or the log of that."""

    coefficient: mpmath.mpf
    power: int = 1
    logged: bool = False
    weights: tuple[sp.Expr, ...] = ()

    def factor(self, unit: mpmath.mpf) -> mpmath.mpf:
        """What `values` and `gradient` are still to be multiplied by."""
        return mpmath.mpf(1) if self.logged else self.coefficient * unit**self.power

    def values(self, sums: Array, unit: mpmath.mpf) -> Array:
        if self.logged:
            return np.asarray(np.log(sums[0]) + float(mpmath.log(self.coefficient * unit)))
        return np.asarray(sums[0] ** self.power)

    def gradient(self, sums: Array, unit: mpmath.mpf) -> Array:
        return 1 / sums if self.logged else self.power * sums ** (self.power - 1)


@dataclass(frozen=True)
class Moments:
    """A `formula` in the `means` of the weights.

    They are normalised by the estimator's own first sum, or by the true `marginal` if that is given.
    """

    formula: sp.Expr
    means: tuple[sp.Symbol, ...]
    weights: tuple[sp.Expr, ...]
    marginal: mpmath.mpf | None = None

    def factor(self, unit: mpmath.mpf) -> mpmath.mpf:
        return mpmath.mpf(1)

    def values(self, sums: Array, unit: mpmath.mpf) -> Array:
        return self._programs[0](*(sums[1:] / self._divisor(sums, unit)))

    def gradient(self, sums: Array, unit: mpmath.mpf) -> Array:
        divisor = self._divisor(sums, unit)
        means = sums[1:] / divisor
        slopes = np.array([slope(*means) for slope in self._programs[1:]])
        return np.asarray(np.append(0.0 if self.marginal else -slopes @ means, slopes) / divisor)

    def measured(self, scales: Sequence[tuple[sp.Expr, sp.Expr]]) -> Moments:
        """The same goal, with each weight measured from an origin and in a unit."""
        moved = {mean: unit * mean + origin for mean, (origin, unit) in zip(self.means, scales, strict=True)}
        weights = tuple((w - origin) / unit for w, (origin, unit) in zip(self.weights, scales, strict=True))
        return replace(self, formula=substitute(self.formula, moved), weights=weights)

    def _divisor(self, sums: Array, unit: mpmath.mpf) -> Array:
        return np.asarray(float(self.marginal / unit) if self.marginal else sums[0])

    @cached_property
    def _programs(self) -> list[Program]:
        formulas = [self.formula, *(self.formula.diff(mean) for mean in self.means)]
        return [compile_formula(formula, self.means) for formula in formulas]


@dataclass(frozen=True)
class Quantiles:
    """For each level, the least point at which the running sum of the masses reaches that share of them."""

    levels: tuple[float, ...]
    weights: tuple[sp.Expr]
    marginal: mpmath.mpf | None = None

    @cached_property
    def cdf(self) -> Moments:
        """The goal for sums whose weight has been replaced by whether it is at most some value."""
        share = sp.Dummy("share")
        return Moments(share, (share,), self.weights, self.marginal)


@dataclass(frozen=True)
class Mode:
    """The point of greatest density; the weights are its coordinates."""

    weights: tuple[sp.Expr, ...]


Smooth = Total | Moments
Goal = Smooth | Quantiles | Mode
