"""Whether an integral exists: its mass is followed far out along each unconstrained axis.

Every way out of the cell sends some coordinate to infinity, be it a heavy tail, a ridge or a pole on an
edge. At each rung of a ladder the other coordinates are integrated out, wherever their mass has gone.
This is evidence and not proof: the ladder ends where doubles do.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.reference.cubature.bulk import Terrain, swap
from verify.reference.cubature.cell import Array, Cell, Unsettled
from verify.reference.cubature.refinement import slices

# The log of the distance reached, or minus the log of the gap that is left to an end.
RUNGS = np.array([7.0, 10, 14, 20, 28, 40, 60, 90, 140, 220, 330])
# Rough masses that fall by this much from one rung to the next are surely falling.
_CLEAR_FALL = 4.0
# A slope above minus this is level. Powers this close to 1/x would need a range past exp(10^6).
_LEVEL = 1e-6
_ROUNDING = 1e-6


class Divergent(Exception):
    """The mass does not die away. The message says where."""


@dataclass(frozen=True)
class Ladder:
    """The ridge on the way out along one axis, and the rough log mass on it for each unit of `RUNGS`."""

    axis: int
    direction: int
    points: Array
    log_masses: Array
    resolved: np.ndarray

    def log_mass_beyond(self, nodes: Array) -> float:
        """The most mass on a rung that the nodes do not reach, as where a tail dips and then rises again."""
        beyond = self.direction * self.points[self.axis] > (self.direction * nodes[self.axis]).max()
        return float(self.log_masses[beyond & self.resolved].max(initial=-np.inf))


def ladders_along(cell: Cell, terrain: Terrain, axis: int, directions: list[int]) -> list[Ladder]:
    free = cell.axes[axis].free
    places = np.outer(directions, np.exp(RUNGS) if free else RUNGS).reshape(1, -1)
    points, log_masses, resolved = terrain.along(axis).ridge(places)
    points = points[swap(terrain.dimension, axis)]
    rungs = np.arange(places.size).reshape(len(directions), -1)
    return [
        Ladder(axis, direction, points[:, own], log_masses[own] + free * RUNGS, resolved[own])
        for direction, own in zip(directions, rungs, strict=True)
    ]


def log_remainder(cell: Cell, terrain: Terrain, ladder: Ladder) -> float:
    """The log of the mass beyond the last rung that can be trusted. Raises `Divergent` if it is infinite."""
    rungs = np.flatnonzero(ladder.resolved)
    if not _falls(ladder.log_masses[rungs]):
        heights = np.abs(cell.field(ladder.points[:, rungs]))
        rungs = rungs[np.abs(cell.rounding(ladder.points[:, rungs])) < _ROUNDING * (1 + heights / RUNGS[-1])]
        if not len(rungs):
            raise Unsettled(f"rounding hides what happens {_where(cell, ladder)}")
    if _falls(ladder.log_masses[rungs]):
        return float(ladder.log_masses[rungs[-1]] + np.log(RUNGS[-1])) if len(rungs) else -np.inf
    rungs = rungs[-4:]
    log_masses = ladder.log_masses[rungs]
    if not _soars(log_masses):
        log_masses = np.array([_log_mass(cell, terrain, ladder, int(rung)) for rung in rungs])
    slopes = np.diff(log_masses) / np.diff(RUNGS[rungs])
    if len(slopes) == 3 and _never_turns_down(slopes):
        raise Divergent(f"the integrand does not die away {_where(cell, ladder)}")
    if len(slopes) and slopes[-1] < -_LEVEL:
        return float(log_masses[-1] - np.log(-slopes[-1]))
    raise Unsettled(f"it is unclear whether the integrand dies away {_where(cell, ladder)}")


def _falls(log_masses: Array) -> bool:
    return len(log_masses) < 2 or bool(log_masses[-1] < log_masses[-2] - _CLEAR_FALL)


def _soars(log_masses: Array) -> bool:
    """Rising so much faster than any power that rough masses are enough."""
    rises = np.diff(log_masses)
    return bool((rises > _CLEAR_FALL).all() and (rises[1:] > _CLEAR_FALL * rises[:-1]).all())


def _never_turns_down(slopes: Array) -> bool:
    """Level or rising, and not bending down ever faster, as it would on the way to a distant peak."""
    earlier, later = -np.diff(slopes)
    return bool(
        (slopes > -_LEVEL).all() and later <= max(earlier, 0) + _LEVEL and later <= slopes[-1] + _LEVEL
    )


def _log_mass(cell: Cell, terrain: Terrain, ladder: Ladder, rung: int) -> float:
    at = ladder.points[ladder.axis, [rung]]
    values, _, log_unit = slices(terrain.along(ladder.axis), at, _LEVEL, _ROUNDING)
    return float(np.log(values[0]) + log_unit + cell.axes[ladder.axis].free * RUNGS[rung])


def _where(cell: Cell, ladder: Ladder) -> str:
    return f"as {cell.axes[ladder.axis].approaches[ladder.direction > 0]}"
