"""Finding every peak of a field, by Newton's method from many starts at once."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from verify.reference.cubature.cell import Array, Field

# Differences are taken over this share of a standard deviation.
_PROBE = 0.02
# Each Newton step is tried at these lengths: long ones cross plains, short ones survive cliffs.
_STRIDES = np.array([0.0, 1 / 64, 1 / 4, 1.0, 4.0])
# The local frame grows or shrinks at most this much in a step, since one Hessian can mislead.
_GROWTH, _SHRINKAGE = 4.0, 100.0
_MAX_STEPS = 60
# A climb ends when the top is this many standard deviations away.
_ARRIVED = 1e-3
# The second search starts from clouds of these radii about the first peak, in its standard deviations.
_RADII = (3.0, 10.0, 40.0, 200.0)
_CLOUD = 12
# A peak with less than exp(-50) of the largest one's mass cannot show in thirteen digits.
_NEGLIGIBLE = 50.0


@dataclass(frozen=True)
class Peak:
    """A local maximum. Near it, the field at `centre + frame @ z` is `height - |z|^2 / 2`."""

    centre: Array
    frame: Array
    height: float

    @property
    def log_mass(self) -> float:
        return self.height + float(np.linalg.slogdet(self.frame)[1])

    def distance(self, point: Array) -> float:
        return float(np.linalg.norm(np.linalg.lstsq(self.frame, point - self.centre)[0]))

    def reordered(self, order: list[int]) -> Peak:
        return Peak(self.centre[order], self.frame[order], self.height)

    def given(self, earlier: Array) -> tuple[Array, float]:
        """The mean and sd of the next coordinate given the earlier ones, were the peak Gaussian."""
        k = len(earlier)
        lower = np.linalg.qr(self.frame.T).R.T
        slopes = np.linalg.lstsq(lower[:k, :k].T, lower[k, :k])[0]
        return self.centre[k] + slopes @ (earlier - self.centre[:k, None]), abs(float(lower[k, k]))


def find_peaks(field: Field, starts: Array) -> list[Peak]:
    """The peaks that matter, heaviest first, from `starts` (its rows) and from clouds about the best."""
    dimension = starts.shape[1]
    found = climb(field, starts, np.tile(np.eye(dimension), (len(starts), 1, 1)), explores=True)
    if not found:
        return []
    best = max(found, key=lambda peak: peak.height)
    if best.distance(found[0].centre) > 1:
        found += climb(field, *_cloud(best), known=best)
    distinct: list[Peak] = []
    for peak in sorted(found, key=lambda peak: -peak.height):
        if all(other.distance(peak.centre) > 1 for other in distinct):
            distinct.append(peak)
    distinct.sort(key=lambda peak: -peak.log_mass)
    return [peak for peak in distinct if peak.log_mass > distinct[0].log_mass - _NEGLIGIBLE]


def _cloud(peak: Peak) -> tuple[Array, Array]:
    """Starts about a peak, with their frames. Its correlations say nothing of where another may be."""
    spread, dimension = np.linalg.norm(peak.frame, axis=1), len(peak.centre)
    directions = np.random.default_rng(0).normal(size=(len(_RADII), _CLOUD, dimension))
    cloud = peak.centre + (directions * np.reshape(_RADII, (-1, 1, 1))).reshape(-1, dimension) * spread
    return cloud, np.tile(peak.frame, (len(cloud), 1, 1))


def _started(field: Field, starts: Array, frames: Array) -> tuple[Array, Array, Array]:
    heights = field(starts.T)
    alive = np.isfinite(heights)
    return starts[alive], frames[alive], heights[alive]


def climb(
    field: Field, starts: Array, frames: Array, known: Peak | None = None, *, explores: bool = False
) -> list[Peak]:
    """The peak that each start reaches, if it reaches one. Climbs that come to `known` are dropped.

    If it `explores`, a cloud about the first peak joins the climbs that are still under way.
    """
    points, frames, heights = _started(field, starts, frames)
    peaks: list[Peak] = []
    steps_left = _MAX_STEPS
    while steps_left and len(points):
        steps_left -= 1
        frames, steps, arrived = _newton(field, points, frames, heights)
        peaks += map(Peak, points[arrived], frames[arrived], heights[arrived].tolist())
        trials = points[:, None] + _STRIDES[:, None] * steps[:, None]
        tried = _at(field, trials)
        rows, best = np.arange(len(points)), tried.argmax(axis=1)
        points, heights = trials[rows, best], tried[rows, best]
        frames = np.where((best == 0)[:, None, None], frames / (2 * _GROWTH), frames)
        alive = ~arrived
        if known := known or next(iter(peaks), None):
            alive &= np.linalg.norm((points - known.centre) @ np.linalg.pinv(known.frame).T, axis=1) > 1 / 2
        points, frames, heights = points[alive], frames[alive], heights[alive]
        if explores and peaks:
            both = zip((points, frames, heights), _started(field, *_cloud(peaks[0])), strict=True)
            points, frames, heights = map(np.concatenate, both)
            explores, steps_left = False, _MAX_STEPS
    return peaks


def _newton(field: Field, points: Array, frames: Array, heights: Array) -> tuple[Array, Array, np.ndarray]:
    """Frames that whiten the field at each point, Newton steps, and which points are peaks."""
    dimension = points.shape[1]
    unit = np.eye(dimension)
    pairs = list(combinations(range(dimension), 2))
    stencil = _PROBE * np.array([*unit, *(unit[i] + unit[j] for i, j in pairs)])
    offsets = np.einsum("nij,sj->nsi", frames, np.concatenate([stencil, -stencil]))
    ahead, behind = np.split(_at(field, points[:, None] + offsets) - heights[:, None], 2, axis=1)
    bends = -(ahead + behind) / _PROBE**2
    slopes = (ahead - behind)[:, :dimension] / (2 * _PROBE)
    hessians = bends[:, :dimension, None] * unit
    for column, (i, j) in enumerate(pairs, dimension):
        hessians[:, i, j] = hessians[:, j, i] = (bends[:, column] - bends[:, i] - bends[:, j]) / 2
    broken = ~np.isfinite(hessians).all(axis=(1, 2))
    hessians[broken], slopes[broken] = unit * _SHRINKAGE**2, 0
    curvatures, axes = np.linalg.eigh(hessians)
    whitening = axes / np.sqrt(np.clip(np.abs(curvatures), _GROWTH**-2, _SHRINKAGE**2))[:, None]
    frames = frames @ whitening
    slopes = np.einsum("ni,nij->nj", slopes, whitening)
    whitened = (np.abs(curvatures - 1) < 3 / 4).all(axis=1)
    arrived = whitened & (np.linalg.norm(slopes, axis=1) < _ARRIVED)
    return frames, np.einsum("nij,nj->ni", frames, slopes), arrived


def _at(field: Field, points: Array) -> Array:
    return field(points.reshape(-1, points.shape[-1]).T).reshape(points.shape[:-1])
