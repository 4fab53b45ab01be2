"""Running sums of samples, in flat memory and with no overflow, and the covariance of those sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from verify.estimators.plans import Job, Plan, Progress, Spread, each_task
from verify.estimators.program import Array
from verify.estimators.sample import BATCH, Sample, dot


@dataclass(frozen=True)
class Tally:
    """`sums` are over exp(shift). Over its square, `scatter` sums the products of the deviations of `units`.

    Those are from their common mean, but neighbouring strata are each taken about their own.
    """

    spread: Spread
    shift: float
    sums: Array
    scatter: Array
    units: int

    def __add__(self, other: Tally) -> Tally:
        low, high = sorted((self, other), key=lambda tally: tally.shift)
        ratio = math.exp(low.shift - high.shift) if low.shift < high.shift else 1.0
        # A block with no mass to speak of adds nothing, even where a weight has overflowed.
        shrunk = (
            low.sums * (ratio or 1) if ratio or not math.isfinite(low.sums[0]) else np.zeros_like(low.sums)
        )
        scatter, units = high.scatter + ratio**2 * low.scatter, low.units + high.units
        if self.spread in (Spread.POINTS, Spread.BATCHES, Spread.TASKS):
            gap = high.sums / high.units - shrunk / low.units
            scatter += gap[:, None] * gap * (high.units * low.units / units)
        return Tally(self.spread, high.shift, high.sums + shrunk, scatter, units)

    @property
    def covariance(self) -> Array | None:
        if self.spread is Spread.NONE or self.units < 2:
            return None
        return (
            self.scatter if self.spread is Spread.NEIGHBOURS else self.scatter * self.units / (self.units - 1)
        )


def tally(job: Job, plan: Plan, view: Callable[[Sample], Sample] = lambda sample: sample) -> Progress[Tally]:
    def of_task(task: int) -> Tally:
        return _of_task(plan.spread, map(view, plan.samples(task)))

    # Sums of equal size are added first, so that rounding grows only with the log of their number.
    partial: list[Tally] = []
    for done, part in enumerate(each_task(job, plan.tasks, of_task), start=1):
        partial.append(part)
        with np.errstate(all="ignore"):
            partial[done.bit_count() - 1 :] = [reduce(Tally.__add__, partial[done.bit_count() - 1 :])]
        yield done / plan.tasks
    with np.errstate(all="ignore"):
        return reduce(Tally.__add__, partial)


def _of_task(spread: Spread, samples: Iterable[Sample]) -> Tally:
    """Small steps wait until all the blocks are done: between blocks, they would start from a cold cache."""
    if spread in (Spread.POINTS, Spread.NEIGHBOURS):
        parts = [_of_points(spread, sample) for sample in samples]
    else:
        blocks = [(sample.shift, sample.batches(), sample.mass.size) for sample in samples]
        parts = [_of_batches(spread, *block) for block in blocks]
    whole = reduce(Tally.__add__, parts)
    return replace(whole, scatter=np.zeros_like(whole.scatter), units=1) if spread is Spread.TASKS else whole


def _of_points(spread: Spread, sample: Sample) -> Tally:
    terms, sums = sample.terms()
    units = terms[0].size
    if spread is Spread.POINTS:
        return Tally(spread, sample.shift, sums, _products(terms) - sums[:, None] * (sums / units), units)
    if sample.mass.shape[-1] <= 2:
        return Tally(spread, sample.shift, sums, np.zeros((len(sums), len(sums))), 0)
    # A second difference of neighbouring strata drops the trend, and has six times their variance.
    differences = [np.diff(term, 2) for term in terms]
    return Tally(
        spread, sample.shift, sums, _products(differences) * units / (6 * differences[0].size), units
    )


def _of_batches(spread: Spread, shift: float, batches: Sequence[Array], points: int) -> Tally:
    rows, full = np.array(batches), points // BATCH
    scatter = np.zeros((len(rows), len(rows)))
    if spread is Spread.BATCHES and full > 1:
        # The variance of a full batch is BATCH times that of a point.
        deviations = rows[:, :full] - rows[:, :full].sum(axis=1, keepdims=True) / full
        scatter = np.vecdot(deviations[:, None], deviations) * ((points - 1) / (BATCH * (full - 1)))
    return Tally(spread, shift, rows.sum(axis=1), scatter, points)


def _products(terms: Sequence[Array]) -> Array:
    products = np.empty((len(terms), len(terms)))
    for i, first in enumerate(terms):
        for j, second in enumerate(terms[: i + 1]):
            products[i, j] = products[j, i] = dot(first, second)
    return products
