"""The peaks of a cell's density itself, which unlike those of its mass leave the Jacobian out."""

from __future__ import annotations

import numpy as np

from verify.reference.cubature.cell import Array, Cell, finite_or_nothing
from verify.reference.cubature.integrator import Cubature, starts
from verify.reference.cubature.peaks import find_peaks


def summits_of(cell: Cell) -> list[tuple[Array, Array]]:
    """Each local maximum inside the cell: the variables' values there, and their rough spreads."""
    found = []
    for peak in find_peaks(lambda u: _heights(cell, u), starts(len(cell.axes))):
        centre = peak.centre[:, None]
        top = cell.values(centre)
        found.append((top[:, 0], np.linalg.norm(cell.values(centre + peak.frame / 100) - top, axis=1)))
    return found


def highest_seen(cell: Cell) -> float:
    """The greatest log density at the centre of mass, and on the ridges that lead out to every edge."""
    cubature = Cubature(cell)
    points = np.hstack(
        [cubature.terrain.peak.centre[:, None], *(ladder.points for ladder in cubature.ladders)]
    )
    heights = _heights(cell, points)
    highest = np.argsort(-heights)[:3]
    return float(np.nanmax([heights[0], *(heights[highest] - cell.rounding(points[:, highest]))]))


def _heights(cell: Cell, u: Array) -> Array:
    return finite_or_nothing(cell.evaluate(cell.log_density, u))
