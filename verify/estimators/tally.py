"""Running sums of samples, in flat memory and with no overflow, and the covariance of those sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from verify.estimators.integrand import Sample
from verify.estimators.plans import Job, Plan, Progress, Spread, each_task
from verify.estimators.program import Array

# BLAS starts threads of its own on longer vectors, and they would change the order of the sum.
_DOT_LENGTH = 4096


@dataclass(frozen=True)
class Tally:
    """The sums over exp(shift), and over exp(2 shift) the sums of products of `units` independent parts."""

    shift: float
    sums: Array
    products: Array
    units: int

    def __add__(self, other: Tally) -> Tally:
        low, high = sorted((self, other), key=lambda tally: tally.shift)
        ratio = math.exp(low.shift - high.shift) if low.shift < high.shift else 1.0
        sums = high.sums + _shrunk(low.sums, ratio)
        return Tally(high.shift, sums, high.products + ratio**2 * low.products, low.units + high.units)

    def covariance(self, spread: Spread) -> Array | None:
        if spread is Spread.NONE or self.units < 2:
            return None
        if spread is Spread.NEIGHBOURS:
            return self.products
        return (self.products * self.units - np.outer(self.sums, self.sums)) / (self.units - 1)


def _shrunk(sums: Array, ratio: float) -> Array:
    return sums * ratio if ratio else np.where(np.isfinite(sums), 0.0, sums)


def tally(job: Job, plan: Plan, view: Callable[[Sample], Sample] = lambda sample: sample) -> Progress[Tally]:
    def of_task(task: int) -> Tally:
        whole = reduce(
            Tally.__add__, (_of_sample(view(sample), plan.spread) for sample in plan.samples(task))
        )
        if plan.spread is Spread.TASKS:
            return replace(whole, products=np.outer(whole.sums, whole.sums), units=1)
        return whole

    # Sums of equal size are added first, so that rounding grows only with the log of their number.
    partial: list[Tally] = []
    for done, part in enumerate(each_task(job, plan.tasks, of_task), start=1):
        partial.append(part)
        with np.errstate(all="ignore"):
            partial[done.bit_count() - 1 :] = [reduce(Tally.__add__, partial[done.bit_count() - 1 :])]
        yield done / plan.tasks
    with np.errstate(all="ignore"):
        return reduce(Tally.__add__, partial)


def terms_of(sample: Sample) -> tuple[list[Array], Array]:
    """What each independent point or group adds to each sum, and those sums."""
    terms = [sample.mass, *(sample.mass * weight for weight in sample.weights)]
    sums = np.array([sample.total, *(term.sum() for term in terms[1:])])
    if np.isnan(sums).any():
        # Where there is no mass, a weight may be infinite or undefined.
        terms = [np.where(sample.mass == 0, 0.0, term) for term in terms]
        sums = np.array([term.sum() for term in terms])
    return [term.sum(axis=0) for term in terms] if sample.grouped else terms, sums


def _of_sample(sample: Sample, spread: Spread) -> Tally:
    terms, sums = terms_of(sample)
    size, products = terms[0].size, np.zeros((len(sums), len(sums)))
    if spread is Spread.POINTS:
        products = _products(terms)
    elif spread is Spread.NEIGHBOURS:
        if terms[0].shape[-1] < 3:
            return Tally(sample.shift, sums, products, 0)
        # A second difference of neighbouring strata drops the trend, and has six times their variance.
        differences = [np.diff(term, 2) for term in terms]
        products = _products(differences) * size / (6 * differences[0].size)
    return Tally(sample.shift, sums, products, size)


def _products(terms: Sequence[Array]) -> Array:
    products = np.empty((len(terms), len(terms)))
    for i, first in enumerate(terms):
        for j, second in enumerate(terms[: i + 1]):
            products[i, j] = products[j, i] = _dot(first.ravel(), second.ravel())
    return products


def _dot(first: Array, second: Array) -> float:
    if first.size % _DOT_LENGTH:
        return float(np.einsum("i,i", first, second))
    return float(np.vecdot(first.reshape(-1, _DOT_LENGTH), second.reshape(-1, _DOT_LENGTH)).sum())
