"""The outermost coordinate: Chebyshev panels in t, each node the start of a tree of lines.

Panels close in on a kink or a shoulder that no single step would suit, and they leave a polynomial for
the marginal density. A panel's error is the size of its last coefficients.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import chebyshev

from verify.reference.cubature.bulk import Terrain
from verify.reference.cubature.cell import Array
from verify.reference.cubature.lines import (
    MAX_REACH,
    SCALE,
    TAIL,
    Leaves,
    Lines,
    Tally,
    no_lines,
    stretched,
)

_DEGREE = 24
_LAST_COEFFICIENTS = 3
_FIRST_EDGES = np.array([-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0])
# Each of several peaks gets a panel to itself, this many standard deviations wide.
_FLANKS = np.array([-3.0, 3.0])
# Halving a panel this narrow no longer moves its nodes by more than rounding does.
_NARROWEST = 1e-13

NODES = chebyshev.chebpts2(_DEGREE + 1)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, _DEGREE))
_WEIGHTS = chebyshev.chebval(1, chebyshev.chebint(TO_COEFFICIENTS, lbnd=-1))


@dataclass(frozen=True)
class Panels:
    """`edges` has a row for every panel ever made; one that has been split is no longer `live`."""

    centre: float
    scale: float
    edges: Array
    live: np.ndarray
    inner: Lines | Leaves

    @classmethod
    def over(cls, terrain: Terrain) -> Panels:
        bulk = terrain.bulk(np.empty((0, 1)))
        centre, scale = float(bulk.centre[0]), SCALE * float(bulk.radius[0])
        empty = cls(centre, scale, np.empty((0, 2)), np.empty(0, bool), no_lines(1, terrain))
        flanks = (bulk.outposts[0, :, None] + bulk.spreads[:, None] * _FLANKS - centre) / scale
        edges = np.union1d(_FIRST_EDGES, np.arcsinh(flanks[np.isfinite(flanks)]))
        return empty._with_panels(terrain, np.stack([edges[:-1], edges[1:]], axis=1))

    @property
    def leaves(self) -> Leaves:
        return self.inner.leaves

    @property
    def half_widths(self) -> Array:
        widths: Array = np.diff(self.edges)[:, 0] / 2 * self.live
        return widths

    def tally(self, values: Array) -> Tally:
        """One entry for the whole integral, except that `step_error` and `inherited` have one a panel."""
        inner = self.inner.tally(values)
        heights, sizes, errors = (by_panel(part) for part in (inner.value, inner.size, inner.error))
        last = np.abs(heights @ TO_COEFFICIENTS[-_LAST_COEFFICIENTS:].T)
        step_error = last.max(axis=1) * self.half_widths
        inherited = errors @ _WEIGHTS * self.half_widths
        first, final = self._outermost()
        tails = TAIL * np.abs(self._ends) * [sizes[first, :2].max(), sizes[final, -2:].max()]
        value, size = ((part @ _WEIGHTS * self.half_widths).sum(keepdims=True) for part in (heights, sizes))
        error = (step_error + inherited).sum(keepdims=True) + tails.sum()
        return Tally(value, size, error, inherited, step_error, tails, inner)

    def refined(self, terrain: Terrain, tally: Tally, shares: Array, noise: float) -> Panels:
        assert tally.inner
        explained = noise * by_panel(tally.inner.size) @ _WEIGHTS * self.half_widths + tally.inherited
        coarse = (tally.step_error * shares * self.live.sum() > 1) & (tally.step_error > explained)
        coarse &= self.half_widths > _NARROWEST
        node_shares = np.outer(self.half_widths * ~coarse * shares, _WEIGHTS).ravel()
        inner = self.inner.refined(terrain, tally.inner, node_shares, noise)
        low, high = self.edges[coarse].T
        new = [*zip(low, (low + high) / 2, strict=True), *zip((low + high) / 2, high, strict=True)]
        for end, tail in zip(self._ends, tally.tails, strict=True):
            if tail * shares > 1 / 2 and abs(end) < MAX_REACH:
                new.append(tuple(sorted((end, 1.5 * end))))
        if not new:
            return self if inner is self.inner else replace(self, inner=inner)
        return replace(self, live=self.live & ~coarse, inner=inner)._with_panels(terrain, np.array(new))

    @property
    def _ends(self) -> tuple[float, float]:
        return self.edges.min(), self.edges.max()

    def _outermost(self) -> tuple[int, int]:
        low, high = self.edges.T
        return int(np.where(self.live, low, np.inf).argmin()), int(
            np.where(self.live, high, -np.inf).argmax()
        )

    def _with_panels(self, terrain: Terrain, edges: Array) -> Panels:
        t = edges.mean(axis=1, keepdims=True) + np.diff(edges) / 2 * NODES
        u, log_stretch = stretched(self.centre, self.scale, t.ravel())
        return replace(
            self,
            edges=np.vstack([self.edges, edges]),
            live=np.concatenate([self.live, np.ones(len(edges), bool)]),
            inner=self.inner.extended(terrain, u[None], log_stretch),
        )


def by_panel(at_nodes: Array) -> Array:
    return at_nodes.reshape(-1, len(NODES))
