"""All integrals over one cell, on nodes that they share."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial
from itertools import permutations

import mpmath
import numpy as np

from verify.model.evidence import Diverges, Estimate
from verify.reference.cubature.bulk import Terrain
from verify.reference.cubature.cell import Array, Cell, Unsettled, Weight, finite_or_nothing
from verify.reference.cubature.panels import Panels
from verify.reference.cubature.peaks import Peak, find_peaks
from verify.reference.cubature.refinement import Factor, Settled, planted, settle
from verify.reference.cubature.tails import RUNGS, Divergent, Ladder, ladders_along, log_remainder
from verify.reference.cubature.tree import Tree

# By dimension. The error estimates are generous, so these already give all that doubles hold.
_TOLERANCES = {1: 1e-13, 2: 1e-13, 3: 1e-12}
# An integral that will not settle this far may well not exist.
_WORST_ERROR = 1e-6
# Missing the tolerance by this factor is worth a second try with panels on every line.
_ROUGH = 10.0
# The tolerance of a second look in another direction.
_CHECK = 1e-12
# A smooth marginal density seldom needs panels narrower than this.
_NARROW_PANEL = 1 / 100
_LEAST_NOISE = 4e-15
_NOISE_SAMPLE = 12
_START_SCALES = np.array([0.0, 0.1, 1, 1, 1, 1, 3, 3, 3, 10, 10, 30, 100, 1000])
# A weight whose log, this many times over, cannot lift a tail is not followed into it.
_MARGIN = 20.0

_LOST = "the posterior has a ridge that bends back on itself, and part of it was lost"


class Cubature:
    """Its methods raise `Unsettled` where they cannot vouch for a value."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.tolerance = _TOLERANCES[len(cell.axes)]
        self.grown: tuple[Terrain, Tree] | None = None
        self._loses_mass = False
        # The share of the mass that may have been lost without a second look showing it.
        self._unseen = 0.0

    @cached_property
    @np.errstate(all="ignore")
    def peaks(self) -> list[Peak]:
        return find_peaks(self.cell.field, starts(len(self.cell.axes)))

    @property
    def tops(self) -> Array:
        """The coordinates of the peaks, one a row."""
        return np.array(self.cell.place(np.array([peak.centre for peak in self.terrain.peaks]).T)[0]).T

    @cached_property
    def terrain(self) -> Terrain:
        lattice = self.cell.axes[-1] if self.cell.whole else None
        return Terrain(self.cell.field, tuple(self.peaks or [self._highest_start()]), lattice)

    def _highest_start(self) -> Peak:
        dimension = len(self.cell.axes)
        tried = starts(dimension)
        heights = self.cell.field(tried.T)
        if not np.isfinite(heights).any():
            raise Unsettled("no point was found at which the density can be evaluated")
        return Peak(tried[heights.argmax()], np.eye(dimension), heights.max())

    @cached_property
    @np.errstate(all="ignore")
    def noise(self) -> float:
        """A bound on the relative error that rounding leaves in a sum over many nodes.

        It is the mean error at a sample of points in the bulk, plus two standard errors of that mean.
        """
        peak = self.terrain.peak
        offsets = np.random.default_rng(0).normal(size=(len(peak.centre), _NOISE_SAMPLE))
        errors = self.cell.rounding(peak.centre[:, None] + peak.frame @ offsets)
        errors = errors[np.isfinite(errors)]
        if len(errors) < _NOISE_SAMPLE / 3:
            raise Unsettled("the density could not be checked in ball arithmetic")
        return float(abs(errors.mean()) + 2 * errors.std() / np.sqrt(len(errors) - 1)) + _LEAST_NOISE

    @np.errstate(all="ignore")
    def integral(self, weight: Weight | None) -> Estimate | Diverges:
        """The error is relative to the integral of the absolute value."""
        factor = None
        if weight is not None:
            factor = Factor(
                partial(self.cell.evaluate, weight.log_size), partial(self.cell.evaluate, weight.sign)
            )
        try:
            followed, remainder = self._follow(factor)
        except Divergent as divergence:
            return Diverges(self._sign_of_divergence(factor), str(divergence), proved=False)
        settled = self.settled(factor)
        value, size, error = (
            float(part[0]) for part in (settled.tally.value, settled.tally.size, settled.tally.error)
        )
        missed = [remainder, *(ladder.log_mass_beyond(settled.tree.leaves.points) for ladder in followed)]
        error += (self.noise + self._unseen) * size + float(np.exp(np.array(missed) - settled.log_unit).sum())
        if not error < _WORST_ERROR * size:
            raise Unsettled("the cubature did not settle")
        with mpmath.workdps(30):
            unit = mpmath.exp(settled.log_unit)
            return Estimate(value * unit, error * unit)

    def settled(self, factor: Factor | None) -> Settled:
        """The nodes are kept for the next weight, unless this one has only spent them in vain."""
        if self._loses_mass:
            raise Unsettled(_LOST)
        terrain, tree = self.grown or (self.terrain, planted(self.terrain, np.empty((0, 1))))
        settled = settle(tree, terrain, factor, self.tolerance, self.noise)
        if self._is_rough(settled) and _may_be_rugged(terrain):
            rugged = replace(terrain, rugged=True)
            again = settle(planted(rugged, np.empty((0, 1))), rugged, factor, self.tolerance, self.noise)
            if again.relative_error < settled.relative_error:
                terrain, settled = rugged, again
        if settled.relative_error <= _WORST_ERROR:
            if self._may_have_jumped(terrain, settled):
                self._check_across(terrain, settled.tree)
            self.grown = terrain, settled.tree
        return settled

    def _check_across(self, terrain: Terrain, tree: Tree) -> None:
        """A ridge that bends back crosses a line twice, and the line may find only one crossing.

        Lines in another direction then find more mass.
        """
        ours = settle(tree, terrain, None, _WORST_ERROR, self.noise)
        self._unseen = 2 * _CHECK
        for theirs in self._in_other_orders:
            least = np.exp(theirs.log_unit - ours.log_unit) * (theirs.tally.value - theirs.tally.error)[0]
            if least > ours.tally.value[0] * (1 + ours.relative_error + 2 * self.noise):
                self._loses_mass = True
                raise Unsettled(_LOST)

    @cached_property
    def _in_other_orders(self) -> list[Settled]:
        """The mass in each other order of the axes, until one of them gives it in full."""
        found: list[Settled] = []
        for order in list(permutations(range(self.terrain.dimension)))[:0:-1]:
            turned = self.terrain.reordered(list(order))
            tree = planted(turned, np.empty((0, 1)))
            found.append(settle(tree, turned, None, _CHECK, self.noise, briefly=True))
            if not self._is_rough(found[-1]):
                break
        return found

    def _is_rough(self, settled: Settled) -> bool:
        return settled.relative_error > _ROUGH * max(self.tolerance, self.noise)

    def _may_have_jumped(self, terrain: Terrain, settled: Settled) -> bool:
        """Panels close in on a jump between lines as readily as on a true cliff; plain lines stay rough."""
        tree = settled.tree
        if terrain.dimension == 1 or terrain.lattice or not isinstance(tree, Panels):
            return False
        is_narrow = bool(tree.half_widths[tree.live].min() < _NARROW_PANEL)
        return terrain.rugged or is_narrow or self._is_rough(settled)

    @cached_property
    def ladders(self) -> list[Ladder]:
        return [
            one
            for axis in range(len(self.cell.axes))
            for one in ladders_along(self.cell, self.terrain, axis, [-1, 1])
        ]

    def _follow(self, factor: Factor | None) -> tuple[list[Ladder], float]:
        """The ways out that may have mass under this weight, and the log of the mass beyond them all."""
        terrain, followed = self.terrain, self.ladders
        if factor:
            terrain = Terrain(
                lambda u: finite_or_nothing(self.cell.field(u) + factor.log_size(u)), terrain.peaks
            )
            liftable = [ladder for ladder in followed if self._could_lift(factor, ladder)]
            followed = [ladders_along(self.cell, terrain, old.axis, [old.direction])[0] for old in liftable]
        remainders, doubts = [-np.inf], []
        for ladder in followed:
            try:
                remainders.append(log_remainder(self.cell, terrain, ladder))
            except Unsettled as doubt:
                doubts.append(doubt)  # A later ladder may still show divergence, which settles the matter.
        if doubts:
            raise doubts[0]
        return followed, float(np.logaddexp.reduce(remainders))

    def _could_lift(self, factor: Factor, ladder: Ladder) -> bool:
        lift = _MARGIN * (RUNGS + np.maximum(factor.log_size(ladder.points), 0))
        reached = (ladder.log_masses + lift)[np.isfinite(ladder.log_masses)]
        return not (reached[-3:] < self.terrain.peak.log_mass).all()

    def _sign_of_divergence(self, factor: Factor | None) -> int:
        if factor is None:
            return 1
        signs = [sign for sign in (1, -1) if self._part_diverges(factor, sign)]
        if not signs:
            raise Unsettled("the integral seems to diverge, but with which sign is unclear")
        return sum(signs)

    def _part_diverges(self, factor: Factor, sign: int) -> bool:
        def log_size(u: Array) -> Array:
            return np.where(factor.sign(u) == sign, factor.log_size(u), -np.inf)

        try:
            self._follow(Factor(log_size, factor.sign))
        except Divergent:
            return True
        return False


def _may_be_rugged(terrain: Terrain) -> bool:
    """Panels along each of three axes would be too many."""
    return terrain.dimension == 2 and not terrain.rugged and not terrain.lattice


def starts(dimension: int) -> Array:
    """Points at many distances from the origin, always the same ones."""
    return np.random.default_rng(0).normal(0, _START_SCALES[:, None], (len(_START_SCALES), dimension))
