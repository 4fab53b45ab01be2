"""Nested trapezoid rules, one for each line through the nodes of the coordinates before it.

On a line, u = centre + scale sinh(t), and the rule has equal steps in t. For a smooth integrand the
error falls exponentially with the number of nodes, so the change from the rule with twice the step is
a generous bound on it. Each line is refined only as far as its share of the whole requires. Refining
makes a new tree that keeps all of the old nodes, and the leaves of the old one come first.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from verify.reference.cubature.bulk import Bulk, Terrain
from verify.reference.cubature.cell import Array, Unsettled

Indices = NDArray[np.intp]

# With the scale in radii of the bulk, these suit a Gaussian after one halving.
SCALE = 1.5
_FIRST_STEP = 1 / 8
_FIRST_REACH = 1.25
# The first nodes go this many standard deviations past each peak.
_OUTSKIRTS = 4.0
_MAX_FIRST_NODES = 3_000_000
# A tail is taken to hold no more than its last nodes' height, times this many times its reach in t.
TAIL = 2.0
# sinh overflows soon after.
MAX_REACH = 400.0


@dataclass(frozen=True)
class Tally:
    """For each line: the integral, that of the absolute value, and its error with and without inner lines."""

    value: Array
    size: Array
    error: Array
    inherited: Array
    step_error: Array
    tails: Array
    inner: Tally | None


@dataclass(frozen=True)
class Leaves:
    """The points themselves. `logs` holds the field plus the log of du/dt along every line above."""

    points: Array
    logs: Array

    @property
    def leaves(self) -> Leaves:
        return self

    def extended(self, terrain: Terrain, points: Array, log_stretch: Array) -> Leaves:
        logs = terrain.field(points) + log_stretch
        return Leaves(np.hstack([self.points, points]), np.concatenate([self.logs, logs]))

    def tally(self, values: Array) -> Tally:
        exact = np.broadcast_to(0.0, values.shape)
        return Tally(values, np.abs(values), exact, exact, exact, exact, None)

    def refined(self, terrain: Terrain, tally: Tally, shares: Array, noise: float) -> Leaves:
        return self


@dataclass(frozen=True)
class Lines:
    """Line i passes through column i of `earlier`. Node j is on line `line[j]`, and begins inner line j."""

    earlier: Array
    log_stretch: Array
    centre: Array
    scale: Array
    step: Array
    reach: Array
    line: Indices
    t: Array
    inner: Lines | Leaves

    @property
    def leaves(self) -> Leaves:
        return self.inner.leaves

    def extended(self, terrain: Terrain, points: Array, log_stretch: Array) -> Lines:
        """These lines, and a new one through each of `points`."""
        centre, scale, step, reach = self._first_rule(terrain, terrain.bulk(points))
        lines = replace(
            self,
            earlier=np.hstack([self.earlier, points]),
            log_stretch=np.concatenate([self.log_stretch, log_stretch]),
            centre=np.concatenate([self.centre, centre]),
            scale=np.concatenate([self.scale, scale]),
            step=np.concatenate([self.step, step]),
            reach=np.hstack([self.reach, reach]),
        )
        new = np.arange(len(self.step), len(lines.step))
        return lines._with_nodes(terrain, *_ranges(new, lines.reach, lines.step))

    def tally(self, values: Array) -> Tally:
        """The integrals along the lines, given the integrand's `values` at the leaves."""
        inner = self.inner.tally(values)
        step = self.step[self.line]

        def total(terms: Array) -> Array:
            return np.bincount(self.line, terms, len(self.step))

        alternating = 1 - 2 * (np.rint(self.t / step).astype(np.intp) & 1)
        step_error = np.abs(total(inner.value * alternating)) * self.step * self._can_halve()
        # Two nodes at each end, since the weight may vanish at one.
        ends = (-self.t >= self.reach[0, self.line] - step, self.t >= self.reach[1, self.line] - step)
        tails = TAIL * self.reach * np.array([total(inner.size * end) for end in ends])
        inherited = total(inner.error) * self.step
        error = inherited + step_error + tails.sum(axis=0)
        value, size = total(inner.value) * self.step, total(inner.size) * self.step
        return Tally(value, size, error, inherited, step_error, tails, inner)

    def refined(self, terrain: Terrain, tally: Tally, shares: Array, noise: float) -> Lines:
        """One round of refinement. A line's error times its share should come to 1 over all lines."""
        assert tally.inner
        inner = self.inner.refined(terrain, tally.inner, (shares * self.step)[self.line], noise)
        urgency = shares * len(shares)
        short = (tally.tails * urgency > 1) & (self.reach < MAX_REACH)
        explained = (
            noise * tally.size + tally.inherited + (tally.tails / self.reach).sum(axis=0) * self.step / TAIL
        )
        coarse = (tally.step_error * urgency > 1) & (tally.step_error > explained)
        if not (short.any() or coarse.any()):
            return self if inner is self.inner else replace(self, inner=inner)
        reach = self.reach + short * np.ceil(self.reach) / 4
        step = np.where(coarse, self.step / 2, self.step)
        line, t = _ranges(np.flatnonzero(coarse | short.any(axis=0)), reach, step)
        known = (-t <= self.reach[0, line]) & (t <= self.reach[1, line]) & (t % self.step[line] == 0)
        return replace(self, step=step, reach=reach, inner=inner)._with_nodes(
            terrain, line[~known], t[~known]
        )

    def _with_nodes(self, terrain: Terrain, line: Indices, t: Array) -> Lines:
        u, log_stretch = self._place(terrain, line, t)
        points = np.vstack([self.earlier[:, line], u])
        inner = self.inner.extended(terrain, points, self.log_stretch[line] + log_stretch)
        return replace(
            self, line=np.concatenate([self.line, line]), t=np.concatenate([self.t, t]), inner=inner
        )

    def _first_rule(self, terrain: Terrain, bulk: Bulk) -> tuple[Array, Array, Array, Array]:
        """The centre, scale, step and reach of each new line: enough to put nodes on every peak."""
        scale = SCALE * bulk.radius
        away = bulk.outposts - bulk.centre[:, None]
        far = np.arcsinh((np.array([-away, away]) + _OUTSKIRTS * bulk.spreads) / scale[:, None])
        reach = np.fmax.reduce(np.ceil(4 * far) / 4, axis=2, initial=_FIRST_REACH)
        steps = 2 ** np.floor(np.log2(bulk.spreads / np.hypot(away, scale[:, None])))
        step = np.fmin.reduce(steps, axis=1, initial=_FIRST_STEP)
        if (reach / step).sum() > _MAX_FIRST_NODES:
            raise Unsettled("the posterior has peaks that are too far apart")
        return bulk.centre, scale, step, reach

    def _place(self, terrain: Terrain, line: Indices, t: Array) -> tuple[Array, Array]:
        return stretched(self.centre[line], self.scale[line], t)

    def _can_halve(self) -> np.ndarray:
        return np.ones(len(self.step), bool)


class Sums(Lines):
    """Lines of integers, centre + scale t. A wide, smooth summand needs only every so many of its terms."""

    def _first_rule(self, terrain: Terrain, bulk: Bulk) -> tuple[Array, Array, Array, Array]:
        assert terrain.lattice
        if len(terrain.peaks) > 1:
            raise Unsettled("the posterior has several peaks in a whole number")
        (x, _, _), log_slope = terrain.lattice.place(bulk.top, [])
        octaves = np.nan_to_num(np.rint(np.log2(SCALE * bulk.radius) + log_slope / np.log(2)), posinf=0)
        _, _, step, reach = super()._first_rule(terrain, bulk)
        return np.rint(np.nan_to_num(x, posinf=0)), np.maximum(2**octaves, 1 / step), step, reach

    def _place(self, terrain: Terrain, line: Indices, t: Array) -> tuple[Array, Array]:
        assert terrain.lattice
        u = terrain.lattice.locate(self.centre[line] + self.scale[line] * t)
        return u, np.nan_to_num(np.log(self.scale[line]) - terrain.lattice.place(u, [])[1], posinf=0)

    def _can_halve(self) -> np.ndarray:
        return self.step * self.scale > 1


def no_lines(fixed: int, terrain: Terrain) -> Lines | Leaves:
    """An empty tree for the coordinates after the first `fixed`."""
    none, dimension = np.empty(0), terrain.dimension
    if fixed == dimension:
        return Leaves(np.empty((dimension, 0)), none)
    inner = no_lines(fixed + 1, terrain)
    kind = Sums if terrain.lattice and fixed == dimension - 1 else Lines
    return kind(
        np.empty((fixed, 0)), none, none, none, none, np.empty((2, 0)), none.astype(np.intp), none, inner
    )


def stretched(centre: Array | float, scale: Array | float, t: Array) -> tuple[Array, Array]:
    """u, and the log of du/dt."""
    return centre + scale * np.sinh(t), np.log(scale * np.cosh(t))


def _ranges(lines: Indices, reach: Array, step: Array) -> tuple[Indices, Array]:
    """Every multiple of the step within reach on these lines. Both are dyadic, so this is exact."""
    below, above = (reach[:, lines] / step[lines]).astype(np.intp)
    counts = below + above + 1
    line = np.repeat(lines, counts)
    return line, (np.arange(len(line)) - np.repeat(np.cumsum(counts) - counts + below, counts)) * step[line]
