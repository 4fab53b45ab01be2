"""Searches for the mode. They compare the density itself, with no Jacobian, at points spread evenly in u."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import mpmath
import numpy as np
from mpmath import mpf

from verify.estimators.outcome import EPSILON, Outcome
from verify.estimators.plans import Blocks, Job, Progress, each_task
from verify.estimators.program import Array
from verify.estimators.rules import TRAPEZOID, Grid

# Log heights this close, as a share of their size, may be in either order after rounding.
_TIE = 16 * EPSILON
_MAX_TIES = 64
_FARTHEST = 1e99
_GOLDEN = (math.sqrt(5) - 1) / 2
# Heights within about this distance in u of a smooth peak tie, since the square of it is one rounding.
FLAT_TOP = 8 * math.sqrt(EPSILON)

Block = tuple[Sequence[Array], Sequence[bool]]


@dataclass(frozen=True)
class _Leaders:
    """The highest points so far, as columns: the log height and then the coordinates."""

    columns: Array

    @classmethod
    def among(cls, columns: Array) -> _Leaders:
        best = np.max(columns[0], initial=-math.inf)
        tied = np.flatnonzero(columns[0] >= _tying(best))
        spaced = tied[np.linspace(0, len(tied) - 1, min(len(tied), _MAX_TIES)).astype(int)]
        return cls(columns[:, np.union1d(spaced, np.flatnonzero(columns[0] == best)[:1])])

    def __add__(self, other: _Leaders) -> _Leaders:
        return self.among(np.concatenate([self.columns, other.columns], axis=1))

    def outcome(self, extent: float) -> Outcome:
        if np.max(self.columns[0], initial=-math.inf) == -math.inf:
            return Outcome((mpmath.nan,) * (len(self.columns) - 1))
        first = self.columns[1:, self.columns[0].argmax()]
        best, *ties = dict.fromkeys(tuple(map(mpf, point)) for point in [first, *self.columns[1:].T])
        return Outcome(best, rounding=EPSILON * mpf(max(extent, *map(abs, best))), ties=tuple(ties))


def _tying(best: float) -> float:
    return best - _TIE * (1 + abs(best)) if math.isfinite(best) else best


def _heights(job: Job, points: Sequence[Array], mirrored: Sequence[bool] = ()) -> list[Array]:
    logs, _, coordinates = job.target.heights.logs(points, mirrored)
    # The end of an infinite range is not a point.
    usable = reduce(np.logical_and, (np.abs(place) < _FARTHEST for place in coordinates), ~np.isnan(logs))
    return list(np.broadcast_arrays(np.where(usable, logs, -math.inf), *coordinates))


def _highest(job: Job, tasks: int, blocks: Callable[[int], Iterable[Block]]) -> Progress[Outcome]:
    def of_block(block: Block) -> _Leaders:
        rows = _heights(job, *block)
        near = rows[0] >= _tying(rows[0].max())
        return _Leaders.among(np.array([row[near] for row in rows]))

    leaders = _Leaders(np.empty((1 + job.target.dimension, 0)))
    for done, found in enumerate(
        each_task(job, tasks, lambda t: reduce(_Leaders.__add__, map(of_block, blocks(t))))
    ):
        leaders += found
        yield (done + 1) / tasks
    return leaders.outcome(job.target.density.extent)


def grid_search(job: Job) -> Progress[Outcome]:
    grid = Grid(TRAPEZOID, job)
    blocks = grid.blocks
    return _highest(job, blocks.tasks, lambda task: (grid.block(indices)[:2] for indices in blocks[task]))


def random_search(job: Job) -> Progress[Outcome]:
    blocks = Blocks.of([range(job.n)])

    def draws(task: int) -> Iterator[Block]:
        uniforms = job.uniforms(task)
        for (indices,) in blocks[task]:
            yield list(uniforms((job.target.dimension, len(indices)))), ()

    return _highest(job, blocks.tasks, draws)


def golden_section(job: Job) -> Progress[Outcome]:
    """The middle of the bracket after n cuts. It finds a local maximum, which need not be the highest."""
    low, high = 0.0, 1.0
    with np.errstate(all="ignore"):
        for _ in range(job.n):
            inner = np.array([high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)])
            left, right = _heights(job, [job.nudged(inner)])[0]
            low, high = (low, inner[1]) if left >= right else (inner[0], high)
        blur = FLAT_TOP * (high - low < FLAT_TOP) * np.array([0, *np.linspace(-1, 1, _MAX_TIES)])
        _, places = _heights(job, [np.clip((low + high) / 2 + blur, 0, 1)])
    yield 1.0
    best, *ties = ((mpf(place),) for place in dict.fromkeys(places))
    return Outcome(
        best, rounding=EPSILON * mpf(max(job.target.density.extent, abs(best[0]))), ties=tuple(ties)
    )
