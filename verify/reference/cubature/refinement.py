"""Refining a tree of nodes until the integrals that it gives are settled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from verify.reference.cubature.bulk import Terrain
from verify.reference.cubature.cell import Array, Field, Unsettled
from verify.reference.cubature.lines import Leaves, Lines, Tally, no_lines
from verify.reference.cubature.panels import Panels

Tree = TypeVar("Tree", Panels, Lines | Leaves)

# A round can double the nodes along each axis, so memory peaks at a few hundred megabytes.
_MAX_NODES = {1: 20_000, 2: 600_000, 3: 2_500_000}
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
class Settled(Generic[Tree]):
    """The tally is in units of exp(`log_unit`)."""

    tree: Tree
    tally: Tally
    log_unit: float


def settle(
    tree: Tree, terrain: Terrain, factor: Factor | None, tolerance: float, noise: float
) -> Settled[Tree]:
    """Refine, as far as can be done, until each error is `tolerance` times the integral of the size."""
    logs, signs = np.empty(0), np.empty(0)
    for _ in range(_MAX_ROUNDS):
        new_logs, new_signs = _weighted(tree.leaves, len(logs), factor)
        logs, signs = np.concatenate([logs, new_logs]), np.concatenate([signs, new_signs])
        log_unit = float(logs.max()) if logs.max() > -np.inf else 0.0
        settled = Settled(tree, tally := tree.tally(signs * np.exp(logs - log_unit)), log_unit)
        allowed = max(tolerance, noise) * tally.size
        if (tally.error <= allowed).all() or len(logs) > _MAX_NODES[terrain.dimension]:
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
    tree = no_lines(1, terrain).extended(terrain, at[None], np.zeros(len(at)))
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
