"""Chebyshev panels in t. A panel's error is the size of its last coefficients.

They take more nodes than the trapezoid rule, but they close in on a kink or a cliff that no single step
would suit, and they leave a polynomial for the marginal density.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev

from verify.reference.cubature.bulk import Terrain
from verify.reference.cubature.cell import Array
from verify.reference.cubature.tree import MAX_REACH, SCALE, TAIL, Frames, Indices, Leaves, Tally, Tree

_DEGREE = 24
_LAST_COEFFICIENTS = 3
_FIRST_EDGES = np.array([-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0])
# Each of several peaks gets a panel to itself, this many standard deviations wide.
_FLANKS = np.array([-3.0, 3.0])
# Halving a panel this narrow no longer moves its nodes by more than rounding does.
_NARROWEST = 1e-13

_NODES = chebyshev.chebpts2(_DEGREE + 1)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE))
_WEIGHTS = chebyshev.chebval(1, chebyshev.chebint(TO_COEFFICIENTS, lbnd=-1))


@dataclass(frozen=True)
class Panels(Tree):
    """Panel j spans `edges[j]` on line `line[j]`. One that has been split is no longer `live`.

    In its tally, `step_error` and `inherited` have one entry a panel.
    """

    frames: Frames
    line: Indices
    edges: Array
    live: np.ndarray
    inner: Tree

    @classmethod
    def none(cls, fixed: int, inner: Tree) -> Panels:
        return cls(Frames.none(fixed), np.empty(0, np.intp), np.empty((0, 2)), np.empty(0, bool), inner)

    @property
    def leaves(self) -> Leaves:
        return self.inner.leaves

    @property
    def half_widths(self) -> Array:
        widths: Array = np.diff(self.edges)[:, 0] / 2 * self.live
        return widths

    def nodes(self, line: Indices, edges: Array) -> tuple[Array, Array]:
        t = edges.mean(axis=1, keepdims=True) + np.diff(edges) / 2 * _NODES
        return self.frames.place(np.repeat(line, len(_NODES)), t.ravel())

    def extended(self, terrain: Terrain, points: Array, log_stretch: Array) -> Panels:
        bulk, count = terrain.bulk(points), points.shape[1]
        scale = SCALE * bulk.radius
        flanks = (bulk.outposts[:, :, None] + bulk.spreads[:, None] * _FLANKS).reshape(count, -1)
        flanks = np.nan_to_num(np.arcsinh((flanks - bulk.centre[:, None]) / scale[:, None]))
        cuts = np.sort(np.hstack([np.tile(_FIRST_EDGES, (count, 1)), flanks]))
        frames = Frames(points, log_stretch, bulk.centre, scale, np.abs(cuts[:, [0, -1]]).T)
        line, index = np.nonzero(np.diff(cuts))
        edges = np.stack([cuts[line, index], cuts[line, index + 1]], axis=1)
        return replace(self, frames=self.frames.joined(frames))._with(terrain, line + len(self.frames), edges)

    def tally(self, values: Array) -> Tally:
        inner, reach = self.inner.tally(values), self.frames.reach

        def total(terms: Array) -> Array:
            return np.asarray(np.bincount(self.line, terms, len(self.frames)), dtype=np.float64)

        last = np.abs(by_panel(inner.value) @ TO_COEFFICIENTS[-_LAST_COEFFICIENTS:].T)
        step_error, inherited = last.max(axis=1) * self.half_widths, self._areas(inner.error)
        outermost = (
            (np.abs(self.edges.T) == reach[:, self.line]) & (self.edges.T * [[-1], [1]] > 0) & self.live
        )
        sizes = by_panel(inner.size)
        heights = np.array([sizes[:, :2].max(axis=1), sizes[:, -2:].max(axis=1)]) * outermost
        tails = TAIL * reach * np.array([total(each) for each in heights])
        value, size = total(self._areas(inner.value)), total(self._areas(inner.size))
        error = total(step_error + inherited) + tails.sum(axis=0) + size * self.frames.blurred
        return Tally(value, size, error, inherited, step_error, tails, inner)

    def refined(self, terrain: Terrain, tally: Tally, shares: Array, noise: float) -> Panels:
        assert tally.inner
        explained = noise * self._areas(tally.inner.size) + tally.inherited
        coarse = (tally.step_error * shares[self.line] * self.live.sum() > 1) & (tally.step_error > explained)
        coarse &= self.half_widths > _NARROWEST
        node_shares = np.outer(self.half_widths * ~coarse * shares[self.line], _WEIGHTS).ravel()
        inner = self.inner.refined(terrain, tally.inner, node_shares, noise)
        old = self.frames.reach
        short = (tally.tails * shares * old.size > 1) & (old < MAX_REACH)
        if not (short.any() or coarse.any()):
            return self if inner is self.inner else replace(self, inner=inner)
        reach, (side, line) = old + short * old / 2, np.nonzero(short)
        further = np.sort(np.array([old[short], reach[short]]).T * (2 * side[:, None] - 1))
        (low, high), middle = self.edges[coarse].T, self.edges[coarse].mean(axis=1)
        edges = np.vstack([further, np.array([low, middle]).T, np.array([middle, high]).T])
        finer = replace(self, frames=replace(self.frames, reach=reach), live=self.live & ~coarse, inner=inner)
        return finer._with(terrain, np.concatenate([line, self.line[coarse], self.line[coarse]]), edges)

    def _areas(self, at_nodes: Array) -> Array:
        areas: Array = by_panel(at_nodes) @ _WEIGHTS * self.half_widths
        return areas

    def _with(self, terrain: Terrain, line: Indices, edges: Array) -> Panels:
        return replace(
            self,
            line=np.append(self.line, line),
            edges=np.vstack([self.edges, edges]),
            live=np.append(self.live, np.ones(len(edges), bool)),
            inner=self.inner.extended(terrain, *self.nodes(line, edges)),
        )


def by_panel(at_nodes: Array) -> Array:
    return at_nodes.reshape(-1, len(_NODES))
