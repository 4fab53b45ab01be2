"""A block of weighted points, and its sums."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verify.estimators.program import Array

# BLAS starts threads of its own on longer vectors, and they would change the order of the sum.
_DOT_LENGTH = 4096
_ONES = np.ones(_DOT_LENGTH)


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

    def __post_init__(self) -> None:
        self.total = _sum(self.mass)

    def times(self, factor: Array | float) -> Sample:
        return self if isinstance(factor, float) and factor == 1 else replace(self, mass=self.mass * factor)

    def sums(self) -> Array:
        """Of the mass, and of the mass times each weight."""
        if all(np.shape(weight) == self.mass.shape for weight in self.weights):
            sums = np.array([self.total, *(dot(self.mass, weight) for weight in self.weights)])
            if not np.isnan(sums).any():
                return sums
        return self.terms()[1]

    def terms(self) -> tuple[list[Array], Array]:
        """What each independent point or group adds to each of the sums, and those sums."""
        terms = [self.mass, *(self.mass * weight for weight in self.weights)]
        sums = np.array([self.total, *map(_sum, terms[1:])])
        if np.isnan(sums).any():
            # Where there is no mass, a weight may be infinite or undefined.
            terms = [np.where(self.mass == 0, 0.0, term) for term in terms]
            sums = np.array([_sum(term) for term in terms])
        return [term.sum(axis=0) for term in terms] if self.grouped else terms, sums


def dot(first: Array, second: Array) -> float:
    if first.size % _DOT_LENGTH:
        return float((first * second).sum())
    return float(np.vecdot(first.reshape(-1, _DOT_LENGTH), second.reshape(-1, _DOT_LENGTH)).sum())


def _sum(values: Array) -> float:
    """A product with ones is twice as fast as NumPy's own sum."""
    return float(
        (values if values.size % _DOT_LENGTH else np.vecdot(values.reshape(-1, _DOT_LENGTH), _ONES)).sum()
    )
