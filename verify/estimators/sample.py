"""A block of weighted points, and its sums."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verify.estimators.program import Array

# Sums are taken a batch at a time. NumPy keeps Python's lock through 500 products or fewer, however long they
# are, so a block needs more batches than that. On long ones BLAS would also start threads of its own.
BATCH = 256
_ONES = np.ones(BATCH)


@dataclass(slots=True)
class Sample:
    """Each point's share of the integral, over exp(shift), and the value of each weight there.

    In a `grouped` sample, the points of a column belong together, and only columns are independent.
    """

    mass: Array
    shift: float
    weights: Sequence[Any]
    grouped: bool = False
    total: float = field(init=False)
    _batch_masses: Array = field(init=False)

    def __post_init__(self) -> None:
        self._batch_masses = _by_batch(self.mass)
        self.total = float(self._batch_masses.sum())

    def times(self, factor: Array | float) -> Sample:
        return self if isinstance(factor, float) and factor == 1 else replace(self, mass=self.mass * factor)

    def batches(self) -> list[Array]:
        """Each batch's sum of the mass, and of the mass times each weight. The last batch may be short."""
        batches = [self._batch_masses]
        for weight in self.weights:
            batches.append(_by_batch(self.mass, weight))
            if math.isnan(batches[-1].sum()):
                return [_by_batch(term) for term in self._products()[0]]
        return batches

    def terms(self) -> tuple[list[Array], Array]:
        """What each independent point or group adds to each of the sums, and those sums."""
        terms, sums = self._products()
        return [term.sum(axis=0) for term in terms] if self.grouped else terms, sums

    def _products(self) -> tuple[list[Array], Array]:
        terms = [self.mass, *(self.mass * weight for weight in self.weights)]
        sums = np.array([self.total, *map(_sum, terms[1:])])
        if np.isnan(sums).any():
            # Where there is no mass, a weight may be infinite or undefined.
            terms = [np.where(self.mass == 0, 0.0, term) for term in terms]
            sums = np.array([_sum(term) for term in terms])
        return terms, sums


def dot(first: Array, second: Array) -> float:
    return float(_by_batch(first, second).sum())


def _sum(values: Array) -> float:
    return float(_by_batch(values).sum())


def _by_batch(values: Array, weights: Any = None) -> Array:
    """The weighted sum of each batch. A product with ones is faster than NumPy's own sum."""
    if weights is not None and np.shape(weights) != values.shape:
        return _by_batch(values * weights)
    if values.size % BATCH:
        terms = values if weights is None else values * weights
        return np.add.reduceat(terms.ravel(), np.arange(0, values.size, BATCH))
    factors = _ONES if weights is None else weights.reshape(-1, BATCH)
    return np.asarray(np.vecdot(values.reshape(-1, BATCH), factors))
