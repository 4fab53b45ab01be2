"""The trapezoid rule in t, with a step and a reach of its own on every line.

For a smooth integrand the error falls exponentially with the number of nodes, so the change from the rule
with twice the step is a generous bound on it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from verify.reference.cubature.bulk import Bulk, Terrain
from verify.reference.cubature.cell import Array, Unsettled
from verify.reference.cubature.tree import MAX_REACH, SCALE, TAIL, Frames, Indices, Leaves, Tally, Tree

# These suit a Gaussian after one halving.
_FIRST_STEP = 1 / 8
_FIRST_REACH = 1.25
# The first nodes go this many standard deviations past each peak.
_OUTSKIRTS = 4.0
_MAX_FIRST_NODES = 3_000_000
# Up to this many integers are all summed, since a range that cuts the summand off leaves it far from smooth.
_MAX_LISTED = 2000


@dataclass(frozen=True)
class Lines(Tree):
    """Node j is at `t[j]` on line `line[j]`, and begins inner line j."""

    frames: Frames
    step: Array
    line: Indices
    t: Array
    inner: Tree

    @classmethod
    def none(cls, fixed: int, inner: Tree) -> Lines:
        return cls(Frames.none(fixed), np.empty(0), np.empty(0, np.intp), np.empty(0), inner)

    @property
    def leaves(self) -> Leaves:
        return self.inner.leaves

    def extended(self, terrain: Terrain, points: Array, log_stretch: Array) -> Lines:
        centre, scale, step, reach = self._first_rule(terrain, terrain.bulk(points))
        frames = self.frames.joined(Frames(points, log_stretch, centre, scale, reach))
        lines = replace(self, frames=frames, step=np.concatenate([self.step, step]))
        new = np.arange(len(self.frames), len(frames))
        return lines._with_nodes(terrain, *_ranges(new, frames.reach, lines.step))

    def tally(self, values: Array) -> Tally:
        inner, step, reach = self.inner.tally(values), self.step[self.line], self.frames.reach

        def total(terms: Array) -> Array:
            return np.asarray(np.bincount(self.line, terms, len(self.step)), dtype=np.float64)

        alternating = 1 - 2 * (np.rint(self.t / step).astype(np.intp) & 1)
        step_error = np.abs(total(inner.value * alternating)) * self.step * self._can_halve()
        # Two nodes at each end, since the weight may vanish at one.
        ends = (-self.t >= reach[0, self.line] - step, self.t >= reach[1, self.line] - step)
        tails = TAIL * reach * np.array([total(inner.size * end) for end in ends])
        inherited = total(inner.error) * self.step
        value, size = total(inner.value) * self.step, total(inner.size) * self.step
        error = inherited + step_error + tails.sum(axis=0) + size * self.frames.blurred
        return Tally(value, size, error, inherited, step_error, tails, inner)

    def refined(self, terrain: Terrain, tally: Tally, shares: Array, noise: float) -> Lines:
        assert tally.inner
        inner = self.inner.refined(terrain, tally.inner, (shares * self.step)[self.line], noise)
        urgency, old = shares * len(shares), self.frames.reach
        short = (tally.tails * urgency > 1) & (old < MAX_REACH)
        cut_off = (tally.tails / old).sum(axis=0) * self.step / TAIL
        explained = noise * tally.size + tally.inherited + cut_off
        coarse = (tally.step_error * urgency > 1) & (tally.step_error > explained)
        if not (short.any() or coarse.any()):
            return self if inner is self.inner else replace(self, inner=inner)
        reach, step = old + short * np.ceil(old) / 4, np.where(coarse, self.step / 2, self.step)
        line, t = _ranges(np.flatnonzero(coarse | short.any(axis=0)), reach, step)
        new = (-t > old[0, line]) | (t > old[1, line]) | (t % self.step[line] != 0)
        finer = replace(self, frames=replace(self.frames, reach=reach), step=step, inner=inner)
        return finer._with_nodes(terrain, line[new], t[new])

    def _with_nodes(self, terrain: Terrain, line: Indices, t: Array) -> Lines:
        inner = self.inner.extended(terrain, *self._place(terrain, line, t))
        return replace(self, line=np.append(self.line, line), t=np.append(self.t, t), inner=inner)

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
        return self.frames.place(line, t)

    def _can_halve(self) -> np.ndarray:
        return np.ones(len(self.step), bool)


class Sums(Lines):
    """Lines of integers, centre + scale t. A wide, smooth summand needs only every so many of its terms."""

    def _first_rule(self, terrain: Terrain, bulk: Bulk) -> tuple[Array, Array, Array, Array]:
        assert terrain.lattice
        low, high = terrain.lattice.ends
        if terrain.dimension == 2 and high - low <= _MAX_LISTED:
            # Two zeros past each end show that no tail is left.
            ones, reach = np.ones(len(bulk.top)), np.ceil((high - low) / 2) + 3
            return np.rint((low + high) / 2) * ones, ones, ones, reach * np.array([ones, ones])
        if len(terrain.peaks) > 1:
            raise Unsettled("the posterior has several peaks in a whole number")
        (x, _, _), log_slope = terrain.lattice.place(bulk.top, [])
        _, scale, step, reach = super()._first_rule(terrain, bulk)
        octaves = np.nan_to_num(np.rint(np.log2(scale) + log_slope / np.log(2)), posinf=0)
        return np.rint(np.nan_to_num(x, posinf=0)), np.maximum(2**octaves, 1 / step), step, reach

    def _place(self, terrain: Terrain, line: Indices, t: Array) -> tuple[Array, Array]:
        assert terrain.lattice
        frames = self.frames
        u = terrain.lattice.locate(frames.centre[line] + frames.scale[line] * t)
        log_stretch = np.nan_to_num(np.log(frames.scale[line]) - terrain.lattice.place(u, [])[1], posinf=0)
        return np.vstack([frames.earlier[:, line], u]), frames.log_stretch[line] + log_stretch

    def _can_halve(self) -> np.ndarray:
        return self.step * self.frames.scale > 1


def _ranges(lines: Indices, reach: Array, step: Array) -> tuple[Indices, Array]:
    """Every multiple of the step within reach on these lines. Both are dyadic, so this is exact."""
    below, above = (reach[:, lines] / step[lines]).astype(np.intp)
    counts = below + above + 1
    line = np.repeat(lines, counts)
    return line, (np.arange(len(line)) - np.repeat(np.cumsum(counts) - counts + below, counts)) * step[line]
