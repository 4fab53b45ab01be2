"""A rough centre and spread for a density in the unconstrained coordinates z, from its values alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import mpmath
import numpy as np

from verify.estimators.integrand import Integrand
from verify.estimators.program import Array
from verify.estimators.sample import Sample

_POINTS_AN_AXIS = 384
_MAX_ROUNDS = 80
# With fewer effective points than this many an axis, the weights say too little: follow the best points.
_ELITE_AN_AXIS = 12
# A fit is left once this share of its points counts, or once it has had enough points to go on a few times.
_GOOD_SHARE = 0.4
_SETTLING_ROUNDS = 4
# The t with two degrees of freedom is nearest to a normal at about this multiple of its sd.
_SCALE = 0.9


@dataclass(frozen=True)
class FittedT:
    """z = centre + root @ t, where the t are independent Student variables with two degrees of freedom.

    Their tails are heavy enough for any density whose own tails in z fall exponentially.
    """

    centre: Array
    root: Array

    @property
    def spreads(self) -> Array:
        return np.asarray(np.linalg.norm(self.root, axis=1))

    def points(self, uniforms: Sequence[Array], mirrored: Sequence[bool] = ()) -> tuple[list[Array], Array]:
        """The z at these values of the cdfs, and the reciprocal of the density there."""
        roots = [1 / np.sqrt(2 * u * (1 - u)) for u in uniforms]
        standard = [(2 * u - 1) * root for u, root in zip(uniforms, roots, strict=True)]
        standard = [-t if flipped else t for t, flipped in zip_longest(standard, mirrored)]
        volume = math.prod((root * root * root for root in roots), start=self.root.diagonal().prod())
        return self.moved(self.centre, standard), np.asarray(volume)

    def moved(self, start: Sequence[Array] | Array, steps: Sequence[Array] | Array) -> list[Array]:
        """`start + root @ steps`, a coordinate at a time."""
        return [sum((row[j] * steps[j] for j in range(i + 1)), start[i]) for i, row in enumerate(self.root)]


@dataclass(frozen=True)
class ThroughFit:
    """An integrand in z as one on the unit cube, by way of the quantiles of a fitted t."""

    integrand: Integrand
    fitted: FittedT

    @property
    def scale(self) -> mpmath.mpf:
        return self.integrand.scale

    def sample(self, points: Sequence[Array], mirrored: Sequence[bool] = ()) -> Sample:
        z, volume = self.fitted.points(points, mirrored)
        # The faces of the cube are at infinity, where there is no mass.
        return self.integrand.sample(z).times(
            volume if volume.max() < math.inf else np.where(volume < math.inf, volume, 0)
        )

    def logs(self, points: Sequence[Array], mirrored: Sequence[bool] = ()) -> tuple[Array, Any, list[Any]]:
        """For a search, so with no Jacobian."""
        return self.integrand.logs(self.fitted.points(points, mirrored)[0])


def fit(integrand: Integrand) -> FittedT:
    """Match the moments of importance samples, round after round, as the cross-entropy method does."""
    size = len(integrand.axes)
    count, elite = _POINTS_AN_AXIS * size, _ELITE_AN_AXIS * size
    generator = np.random.default_rng(0)
    uniforms = [(generator.permutation(count) + 0.5) / count for _ in range(size)]
    fitted, settled = FittedT(np.zeros(size), np.eye(size)), 0
    for _ in range(_MAX_ROUNDS):
        points, volume = fitted.points(uniforms)
        logs = integrand.logs(points)[0]
        if logs.max() == -math.inf:
            fitted = FittedT(fitted.centre, 2 * fitted.root)
            continue
        weights = np.exp(logs - logs.max()) * volume
        effective = weights.sum() ** 2 / (weights**2).sum()
        if effective < elite:
            weights = 1.0 * (logs >= np.sort(logs)[-elite]) * np.isfinite(logs)
        fitted = _matched(np.array(points), weights, fitted)
        settled += effective >= elite
        if effective > _GOOD_SHARE**size * count or settled == _SETTLING_ROUNDS:
            break
    return fitted


def _matched(points: Array, weights: Array, last: FittedT) -> FittedT:
    centre = np.average(points, axis=1, weights=weights)
    covariance = np.atleast_2d(np.cov(points, aweights=weights, bias=True))
    # A trace of the last fit keeps the new one from collapsing onto a line or a point.
    covariance = _SCALE**2 * covariance + np.diag(1e-6 * last.spreads**2 + (1e-15 * centre) ** 2)
    return (
        FittedT(centre, np.linalg.cholesky(covariance).astype(float))
        if np.isfinite(covariance).all()
        else last
    )
