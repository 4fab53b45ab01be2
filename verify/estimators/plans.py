"""How the work of one run is cut into tasks, and how threads share them.

The tasks do not depend on the number of threads, and their results are taken in order, so any number of
threads gives the same bits.
"""

from __future__ import annotations

import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

import mpmath
import numpy as np

from verify.estimators.fit import ThroughFit
from verify.estimators.integrand import Integrand
from verify.estimators.program import BLOCK, Array
from verify.estimators.sample import Sample
from verify.estimators.streams import Stream, Uniforms
from verify.estimators.target import Target

T = TypeVar("T")
# Yields the share of the work that is done, and returns the result.
Progress = Generator[float, None, T]

_LONG_RUN = 10**7
# A task is long enough to pay for starting its own random stream.
_BLOCKS_A_TASK = 16
# Python's lock, taken between array operations, leaves nothing for further threads to gain.
_MAX_THREADS = 4


@dataclass(frozen=True)
class Job:
    """One run. `counts` are the intervals along each axis of a grid; a sampler has only their product.

    `nudge` moves every point by that share of itself, to show how far rounding can move the result. A
    `careful` run takes no short cuts, however long it is.
    """

    target: Target
    counts: tuple[int, ...]
    stream: Stream = field(default_factory=Stream)
    proposal: str = "t"
    threads: int | None = None
    nudge: float = 0.0
    careful: bool = False

    @property
    def n(self) -> int:
        return math.prod(self.counts)

    @property
    def is_long(self) -> bool:
        """Whether to give up a little precision for speed. A replay keeps to the other program's figures."""
        return self.n >= _LONG_RUN and not (self.careful or self.stream.rng or self.target.sorts)

    @property
    def in_u(self) -> tuple[Integrand | ThroughFit, float]:
        """The integrand that suits this run, and the share of a typical term that it loses."""
        return self.target.in_haste if self.is_long else (self.target.in_u, 0.0)

    def nudged(self, points: Array) -> Array:
        return np.minimum(points * (1 + self.nudge), 1) if self.nudge else points

    def uniforms(self, task: int) -> Uniforms:
        draw = self.stream.uniforms(task)
        return (lambda shape: self.nudged(draw(shape))) if self.nudge else draw


class Spread(Enum):
    """Which parts of a run vary independently, and so show its standard error."""

    NONE = auto()
    POINTS = auto()
    BATCHES = auto()
    NEIGHBOURS = auto()
    TASKS = auto()


@dataclass(frozen=True)
class Plan:
    """`samples(task)` gives a task's blocks. The integral is `unit` times the sum of all their masses.

    `loss` is the share of a typical term that was given up for speed.
    """

    tasks: int
    samples: Callable[[int], Iterable[Sample]]
    unit: mpmath.mpf
    spread: Spread = Spread.NONE
    loss: float = 0.0


@dataclass(frozen=True)
class Blocks:
    """A grid of indices, cut into blocks that fit the cache, and those into tasks."""

    cuts: Sequence[Sequence[range]]

    @classmethod
    def of(cls, *axes: Sequence[range]) -> Blocks:
        """Each axis is given as the ranges that must stay apart."""
        side = int(BLOCK ** (1 / len(axes)) + 1e-6)
        return cls(
            [[part[i : i + side] for part in axis for i in range(0, len(part), side)] for axis in axes]
        )

    @property
    def tasks(self) -> int:
        return -(-math.prod(map(len, self.cuts)) // _BLOCKS_A_TASK)

    def __getitem__(self, task: int) -> list[list[range]]:
        shape = [len(axis) for axis in self.cuts]
        blocks = range(math.prod(shape))[task * _BLOCKS_A_TASK : (task + 1) * _BLOCKS_A_TASK]
        places = zip(*np.unravel_index(blocks, shape), strict=True)
        return [[axis[i] for axis, i in zip(self.cuts, place, strict=True)] for place in places]


def along(axis: int, dimension: int, values: Array) -> Array:
    """`values` shaped to broadcast as one axis of a grid."""
    return values.reshape((-1,) + (1,) * (dimension - 1 - axis))


def each_task(job: Job, tasks: int, work: Callable[[int], T]) -> Iterator[T]:
    def quietly(task: int) -> T:
        with np.errstate(all="ignore"):
            return work(task)

    threads = 1 if job.stream.rng else min(tasks, job.threads or min(os.cpu_count() or 1, _MAX_THREADS))
    if threads <= 1:
        yield from map(quietly, range(tasks))
        return
    with ThreadPoolExecutor(threads) as pool:
        # Only a few tasks wait at a time, so that memory stays flat and an interrupted run ends at once.
        waiting = (pool.submit(quietly, task) for task in range(tasks))
        running: deque[Future[T]] = deque(itertools.islice(waiting, 2 * threads))
        while running:
            result = running.popleft().result()
            running.extend(itertools.islice(waiting, 1))
            yield result


def finished(progress: Progress[T]) -> T:
    try:
        while True:
            next(progress)
    except StopIteration as stop:
        result: T = stop.value
        return result
