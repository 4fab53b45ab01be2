"""Running sums of samples, in flat memory and with no overflow, and the covariance of those sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from verify.estimators.plans import Job, Plan, Progress, Spread, each_task
from verify.estimators.program import Array
from verify.estimators.sample import Sample, dot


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
        if self.spread in (Spread.POINTS, Spread.TASKS):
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
        whole = reduce(
            Tally.__add__, (_of_sample(view(sample), plan.spread) for sample in plan.samples(task))
        )
        if plan.spread is Spread.TASKS:
            return replace(whole, scatter=np.zeros_like(whole.scatter), units=1)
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


def _of_sample(sample: Sample, spread: Spread) -> Tally:
    size = 1 + len(sample.weights)
    if spread is Spread.POINTS:
        terms, sums = sample.terms()
        units = terms[0].size
        return Tally(spread, sample.shift, sums, _products(terms) - sums[:, None] * (sums / units), units)
    if spread is Spread.NEIGHBOURS and sample.mass.shape[-1] > 2:
        terms, sums = sample.terms()
        # A second difference of neighbouring strata drops the trend, and has six times their variance.
        differences = [np.diff(term, 2) for term in terms]
        scatter = _products(differences) * terms[0].size / (6 * differences[0].size)
        return Tally(spread, sample.shift, sums, scatter, terms[0].size)
    return Tally(spread, sample.shift, sample.sums(), np.zeros((size, size)), int(spread is Spread.TASKS))


def _products(terms: Sequence[Array]) -> Array:
    products = np.empty((len(terms), len(terms)))
    for i, first in enumerate(terms):
        for j, second in enumerate(terms[: i + 1]):
            products[i, j] = products[j, i] = dot(first, second)
    return products
