"""Nested rules: every node along one coordinate begins a line along the next.

On a line, u = centre + scale sinh(t), which is even across the bulk and crosses any tail in a few steps.
Refining makes a new tree that keeps all of the old nodes, and the leaves of the old one come first.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verify.reference.cubature.bulk import NARROWEST, Terrain
from verify.reference.cubature.cell import Array

Indices = NDArray[np.intp]

# A line's scale, in radii of its bulk.
SCALE = 1.5
# A tail is taken to hold no more than its last nodes' height, times this many times its reach in t.
TAIL = 2.0
# sinh overflows soon after.
MAX_REACH = 400.0


@dataclass(frozen=True)
class Tally:
    """For each line: the integral, that of the absolute value, and the error.

    The error is the sum of the rule's own, that `inherited` from inner lines, and those of the two `tails`.
    """

    value: Array
    size: Array
    error: Array
    inherited: Array
    step_error: Array
    tails: Array
    inner: Tally | None


class Tree(ABC):
    @property
    @abstractmethod
    def leaves(self) -> Leaves: ...

    @abstractmethod
    def extended(self, terrain: Terrain, points: Array, log_stretch: Array) -> Tree:
        """These lines, and a new one through each of `points`."""

    @abstractmethod
    def tally(self, values: Array) -> Tally:
        """The integrals along the lines, given the integrand's `values` at the leaves."""

    @abstractmethod
    def refined(self, terrain: Terrain, tally: Tally, shares: Array, noise: float) -> Tree:
        """One round towards errors that add up to 1 when each is multiplied by its line's share.

        The tree itself comes back if there is nothing to do.
        """


@dataclass(frozen=True)
class Leaves(Tree):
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
class Frames:
    """Line i passes through column i of `earlier`, and t runs from -reach[0, i] to reach[1, i]."""

    earlier: Array
    log_stretch: Array
    centre: Array
    scale: Array
    reach: Array

    @classmethod
    def none(cls, fixed: int) -> Frames:
        return cls(np.empty((fixed, 0)), np.empty(0), np.empty(0), np.empty(0), np.empty((2, 0)))

    def __len__(self) -> int:
        return len(self.centre)

    @property
    def blurred(self) -> np.ndarray:
        """The lines whose nodes rounding runs together, so that they agree without being right."""
        return self.scale < NARROWEST * np.abs(self.centre)

    def joined(self, more: Frames) -> Frames:
        return Frames(*map(np.hstack, zip(vars(self).values(), vars(more).values(), strict=True)))

    def place(self, line: Indices, t: Array) -> tuple[Array, Array]:
        """The points at `t` on these lines, and the log of du/dt along all lines that lead to them."""
        u = self.centre[line] + self.scale[line] * np.sinh(t)
        log_stretch = self.log_stretch[line] + np.log(self.scale[line] * np.cosh(t))
        return np.vstack([self.earlier[:, line], u]), log_stretch
