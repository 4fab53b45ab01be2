"""Refining a tree of nodes until the integrals that it gives are settled."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.reference.cubature.bulk import Terrain
from verify.reference.cubature.cell import Array, Field, Unsettled
from verify.reference.cubature.lines import Lines, Sums
from verify.reference.cubature.panels import Panels
from verify.reference.cubature.tree import Leaves, Tally, Tree

# A round can double the nodes along each axis, so memory peaks at a few hundred megabytes.
_MAX_NODES = 2_500_000
# Two variables that need more trapezoid nodes than this have cliffs, which panels follow better.
_MAX_SMOOTH_NODES = 400_000
_MAX_ROUNDS = 100
# A round aims to cut the error by this factor, so that the worst errors get the nodes first.
_ONE_ROUND = 1e-2
# A weight may overflow or be undefined only this far below the highest node, in logs.
_FAR_BELOW = 40.0


@dataclass(frozen=True)
class Factor:
    """A weight as two functions of unconstrained points."""

    log_size: Field
    sign: Field


@dataclass(frozen=True)
class Settled:
    """The tally is in units of exp(`log_unit`)."""

    tree: Tree
    tally: Tally
    log_unit: float

    @property
    def relative_error(self) -> float:
        return float((self.tally.error / self.tally.size).max())


def planted(terrain: Terrain, points: Array) -> Tree:
    """A first tree over the coordinates that come after those of `points`, with a line through each."""
    tree: Tree = Leaves(np.empty((terrain.dimension, 0)), np.empty(0))
    for fixed in reversed(range(len(points), terrain.dimension)):
        if terrain.lattice and fixed == terrain.dimension - 1:
            tree = Sums.none(fixed, tree)
        else:
            tree = (Panels if fixed == 0 or terrain.rugged else Lines).none(fixed, tree)
    return tree.extended(terrain, points, np.zeros(points.shape[1]))


def settle(
    tree: Tree,
    terrain: Terrain,
    factor: Factor | None,
    tolerance: float,
    noise: float,
    *,
    briefly: bool = False,
) -> Settled:
    """Refine, as far as can be done, until each error is `tolerance` times the integral of the size."""
    is_hard = terrain.rugged or terrain.lattice or terrain.dimension > 2
    most = _MAX_NODES if is_hard and not briefly else _MAX_SMOOTH_NODES
    logs, signs = np.empty(0), np.empty(0)
    for _ in range(_MAX_ROUNDS):
        new_logs, new_signs = _weighted(tree.leaves, len(logs), factor)
        logs, signs = np.concatenate([logs, new_logs]), np.concatenate([signs, new_signs])
        log_unit = float(logs.max()) if logs.max() > -np.inf else 0.0
        settled = Settled(tree, tally := tree.tally(signs * np.exp(logs - log_unit)), log_unit)
        allowed = max(tolerance, noise) * tally.size
        if (tally.error <= allowed).all() or len(logs) > most:
            break
        for aim in (np.maximum(allowed, tally.error * _ONE_ROUND), allowed):
            tree = tree.refined(
                terrain, tally, np.where(tally.error > allowed, 1 / aim / len(aim), 0.0), noise
            )
            if tree is not settled.tree:
                break
        else:
            break
    return settled


def slices(terrain: Terrain, at: Array, tolerance: float, noise: float) -> tuple[Array, Array, float]:
    """The integrals with the first coordinate `at` each value, their errors, and the log of their unit."""
    tree = planted(terrain, at[None])
    settled = settle(tree, terrain, None, tolerance, noise)
    return settled.tally.value, settled.tally.error + noise * settled.tally.size, settled.log_unit


def _weighted(leaves: Leaves, start: int, factor: Factor | None) -> tuple[Array, Array]:
    logs, points = leaves.logs[start:], leaves.points[:, start:]
    if factor is None:
        return logs, np.ones(len(logs))
    sizes, signs = factor.log_size(points), factor.sign(points)
    defined = (sizes < np.inf) & ~np.isnan(signs)
    if (logs[~defined] > leaves.logs.max() - _FAR_BELOW).any():
        raise Unsettled("the formula to be averaged is not a real number everywhere that there is mass")
    return np.where(defined, logs + sizes, -np.inf), np.where(defined, signs, 0.0)
