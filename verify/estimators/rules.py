"""Quadrature rules on (0, 1), and their products on the unit square and cube."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Protocol

import numpy as np

from verify.estimators.plans import Blocks, Job, Plan, along
from verify.estimators.program import BLOCK, Array, aligned
from verify.estimators.sample import Sample

_COUNTING = np.arange(BLOCK, dtype=np.float64)
# At t = 6 a tanh-sinh node is 1e-275 from its end, which is near the least float.
_MAX_REACH = 6.0


@dataclass(frozen=True)
class Nodes:
    """`weights` are in units of 1/n. If `mirrored`, the points are distances from 1."""

    points: Array
    weights: Array | float = 1.0
    mirrored: bool = False


class Rule(Protocol):
    def parts(self, n: int) -> Sequence[range]:
        """The indices of the nodes, in runs that `nodes` treats alike."""

    def nodes(self, n: int, indices: range) -> Nodes: ...


def counted(indices: range, offset: float = 0.0) -> Array:
    return np.add(_COUNTING[: len(indices)], indices.start + offset, out=aligned((len(indices),)))


@dataclass(frozen=True)
class EqualSteps:
    """Nodes at (i + offset)/n. A closed rule gives both ends the weight `ends`, and alternates within."""

    offset: float = 0.0
    ends: float | None = None
    even_and_odd: tuple[float, float] | None = None

    def parts(self, n: int) -> Sequence[range]:
        if self.offset:
            return [range(n)]
        # An end is a block of its own, since the integrand often has only a limit there.
        return [range(1), range(1, n), range(n, n + (self.ends is not None))]

    def nodes(self, n: int, indices: range) -> Nodes:
        if self.ends is not None and indices.start in (0, n):
            return Nodes(np.zeros(1), self.ends, mirrored=indices.start == n)
        points = counted(indices, self.offset)
        points /= n
        if self.even_and_odd is None:
            return Nodes(points)
        return Nodes(points, _alternating(self.even_and_odd)[indices.start % 2 :][: len(indices)])


@cache
def _alternating(pair: tuple[float, float]) -> Array:
    """Long enough for a block that starts at either of the two."""
    return np.tile(pair, BLOCK // 2 + 1)


class GaussLegendre:
    def parts(self, n: int) -> Sequence[range]:
        return [range(n)]

    def nodes(self, n: int, indices: range) -> Nodes:
        points, weights = (values[indices.start : indices.stop] for values in _legendre(n))
        return Nodes((1 + points) / 2, weights * n / 2)


@lru_cache(maxsize=32)
def _legendre(n: int) -> tuple[Array, Array]:
    """Newton's method on the three-term recurrence, from Tricomi's approximation of the roots."""
    points = -np.cos(np.pi * (np.arange(n) + 0.75) / (n + 0.5)) * (1 - (n - 1) / (8 * n**3))
    for _ in range(4):
        before, value = np.ones(n), points
        for k in range(1, n):
            before, value = value, ((2 * k + 1) * points * value - k * before) / (k + 1)
        slope = n * (before - points * value) / ((1 - points) * (1 + points))
        points = points - value / slope
    return points, 2 / ((1 - points) * (1 + points) * slope**2)


@dataclass(frozen=True)
class TanhSinh:
    """The trapezoid rule in t, where u = invlogit(pi sinh t), for |t| up to `reach`.

    By default that is log(n + 1), which balances the error of the step against that of stopping there.
    """

    reach: float | None = None

    def reach_for(self, n: int) -> float:
        return self.reach or min(math.log(n + 1), _MAX_REACH)

    def parts(self, n: int) -> Sequence[range]:
        return [range(n // 2 + 1), range(n // 2 + 1, n + 1)]

    def nodes(self, n: int, indices: range) -> Nodes:
        reach = self.reach_for(n)
        t = reach * (2 * counted(indices) / n - 1)
        distance = 1 / (1 + np.exp(np.pi * np.sinh(np.abs(t))))
        weights = 2 * reach * np.pi * np.cosh(t) * distance * (1 - distance)
        return Nodes(distance, weights, mirrored=indices.start > n // 2)


LEFT = EqualSteps()
MIDPOINT = EqualSteps(offset=0.5)
TRAPEZOID = EqualSteps(ends=0.5)
SIMPSON = EqualSteps(ends=1 / 3, even_and_odd=(2 / 3, 4 / 3))


@dataclass(frozen=True)
class Grid:
    """A rule along every axis."""

    rule: Rule
    job: Job

    @property
    def blocks(self) -> Blocks:
        return Blocks.of(*map(self.rule.parts, self.job.counts))

    def block(self, indices: Sequence[range]) -> tuple[list[Array], list[bool], Array | float]:
        """Points that broadcast to the block, which of them are mirrored, and their weights."""
        size = len(indices)
        axes = list(map(self.rule.nodes, self.job.counts, indices))
        points = [along(i, size, self.job.nudged(nodes.points)) for i, nodes in enumerate(axes)]
        weights: Array | float = 1.0
        for i, nodes in enumerate(axes):
            weights = weights * (
                nodes.weights if isinstance(nodes.weights, float) else along(i, size, nodes.weights)
            )
        return points, [nodes.mirrored for nodes in axes], weights


def product_rule(rule: Rule, job: Job) -> Plan:
    grid = Grid(rule, job)
    integrand, loss = (job.target.near_ends, 0.0) if isinstance(rule, TanhSinh) else job.in_u
    blocks = grid.blocks

    def samples(task: int) -> Iterator[Sample]:
        for points, mirrored, weights in map(grid.block, blocks[task]):
            yield integrand.sample(points, mirrored).times(weights)

    return Plan(blocks.tasks, samples, integrand.scale / job.n, loss=loss)
