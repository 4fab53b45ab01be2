"""A distribution function as a table, fast enough for millions of points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

_NEWTON_STEPS = 12


@dataclass(frozen=True, eq=False)
class CdfTable:
    """Cells between `edges`, each with its mass, and `atoms` with theirs; the masses add up to 1.

    Within a cell, the share of its mass is the cubic that has the two `slopes` (the density at each end,
    over the cell's mean density). In a `lump` nothing is known but the mass. If the variable is `whole`,
    the cells hold each integer k as the stretch from k - 1/2 to k + 1/2.
    """

    edges: Array
    masses: Array
    slopes: Array
    lumps: NDArray[np.bool_]
    atoms: Array
    atom_masses: Array
    whole: bool = False

    def cdf(self, x: ArrayLike) -> Array:
        points = np.asarray(x, dtype=np.float64)
        cell, share = self._locate(np.floor(points) + 0.5 if self.whole else points)
        total = self._before[cell] + self.masses[cell] * share
        total = total + self._atoms_before[np.searchsorted(self.atoms, points, side="right")]
        return np.where(np.isnan(points), np.nan, np.clip(total, 0, 1))

    def bounds(self, low: Array, high: Array) -> tuple[Array, Array]:
        """P(X < low) and P(X <= high), widened to the ends of any lump that they fall in."""
        cell, share = self._locate(np.ceil(low) - 0.5 if self.whole else low)
        below = self._before[cell] + self.masses[cell] * np.where(self.lumps[cell], 0, share)
        if high is not low or self.whole:
            cell, share = self._locate(np.floor(high) + 0.5 if self.whole else high)
        above = self._before[cell] + self.masses[cell] * np.where(self.lumps[cell], 1, share)
        if self.atoms.size:
            below += self._atoms_before[np.searchsorted(self.atoms, low, side="left")]
            above += self._atoms_before[np.searchsorted(self.atoms, high, side="right")]
        return below, above

    def quantile(self, level: ArrayLike) -> Array:
        """The least value whose cdf reaches `level`."""
        levels = np.asarray(level, dtype=np.float64)
        reached = self._atom_levels
        atom = np.searchsorted(reached[:-1], levels, side="left")
        value = self._smooth_quantile(levels - self._atoms_before[atom])
        value = np.ceil(value - 0.5) if self.whole else value
        if self.atoms.size:
            nearest = np.minimum(atom, self.atoms.size - 1)
            on_atom = (levels > reached[nearest] - self.atom_masses[nearest]) | (self._before[-1] == 0)
            on_atom &= (atom < self.atoms.size) | (self._before[-1] == 0)
            value = np.where(on_atom, self.atoms[nearest], value)
        return np.where((levels >= 0) & (levels <= 1), value, np.nan)

    @cached_property
    def _before(self) -> Array:
        return np.concatenate([[0.0], np.cumsum(self.masses)])

    @cached_property
    def _atoms_before(self) -> Array:
        return np.concatenate([[0.0], np.cumsum(self.atom_masses)])

    @cached_property
    def _atom_levels(self) -> Array:
        return np.append(self.cdf(self.atoms), np.inf)

    def _locate(self, x: Array) -> tuple[NDArray[np.intp], Array]:
        cell = np.clip(np.searchsorted(self.edges, x, side="left") - 1, 0, self.masses.size - 1)
        start = self.edges[cell]
        return cell, self._share(cell, np.clip((x - start) / (self.edges[cell + 1] - start), 0, 1))

    def _share(self, cell: NDArray[np.intp], t: Array) -> Array:
        return cubic_share(t, self.slopes[0][cell], self.slopes[1][cell])

    def _smooth_quantile(self, levels: Array) -> Array:
        filled = np.flatnonzero(self.masses) if self.masses.any() else np.zeros(1, dtype=np.intp)
        cell = filled[np.minimum(np.searchsorted(self._before[filled + 1], levels), filled.size - 1)]
        with np.errstate(all="ignore"):
            wanted = np.clip(np.nan_to_num((levels - self._before[cell]) / self.masses[cell]), 0, 1)
            first, last, t = self.slopes[0][cell], self.slopes[1][cell], wanted
            for _ in range(_NEWTON_STEPS):
                slope = 6 * t * (1 - t) + first * (1 - t) * (1 - 3 * t) + last * t * (3 * t - 2)
                step = (cubic_share(t, first, last) - wanted) / np.maximum(slope, 0.05)
                t = np.clip(t - step, 0, 1)
                if not np.any(np.abs(step) > 1e-12):
                    break
        return np.asarray(self.edges[cell] + t * (self.edges[cell + 1] - self.edges[cell]))


def cubic_share(t: Array | float, first: Array, last: Array) -> Array:
    """Hermite's cubic from (0, 0) to (1, 1) with these slopes at its ends."""
    return np.asarray(t * (t * (3 - 2 * t) + (1 - t) * (first * (1 - t) - last * t)))
