"""Every place where a density may be highest, by branch and bound.

A cell is dropped when its upper bound is below a height that is reached, or when the density rises or falls
all through it. A cell on which the log density is concave has one highest point, found by bracket.
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from itertools import count

import sympy as sp
from flint import arb, ctx

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.adaptive import STEPS, SingularError, check_pinpointed
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.stretches import Stretch
from verify.enclosure.search.profiles import height_key
from verify.enclosure.search.roots import crossing
from verify.model.ball_functions.real import ZERO, hull


@dataclass(frozen=True)
class Peak:
    """The density of `owner` reaches `height` somewhere in `location`, and is no higher there.

    `exact` gives the two ends of a plateau, or the same point twice, where they are known exactly.
    """

    location: arb
    height: arb
    owner: Stretch
    exact: tuple[sp.Expr, sp.Expr] | None = None


def highest_peaks(stretches: tuple[Stretch, ...]) -> list[Peak]:
    """Peaks that between them hold all global maxima. They may be too close in height to tell apart."""
    search = _Search(stretches)
    for _ in range(STEPS):
        if not search.queue or -search.queue[0][0] < search.reached:
            return [peak for peak in search.peaks if not peak.height < search.reached]
        search.open_next()
    raise NoEnclosureError("the search for the highest peak did not finish")


class _Search:
    def __init__(self, stretches: tuple[Stretch, ...]) -> None:
        self.queue: list[tuple[arb, int, Stretch, Stretch, Cell]] = []
        self.peaks: list[Peak] = []
        self.reached = ZERO
        self._serial = count()
        for stretch in stretches:
            if stretch.curve.node.varies:
                self._start(stretch)
            else:
                root, span = stretch.root, stretch.span
                self._found(
                    Peak(hull(root.low, root.high), stretch.curve.at(ZERO), stretch, (span.low, span.high))
                )

    def _start(self, owner: Stretch) -> None:
        for part in owner.parts():
            self._push(owner, part, part.root)

    def _push(self, owner: Stretch, part: Stretch, cell: Cell) -> None:
        with ctx.workprec(cell.precision):
            key = height_key(cell.bounds_of(part.curve))
        heapq.heappush(self.queue, (key, -next(self._serial), owner, part, cell))

    def _found(self, peak: Peak) -> None:
        if peak.height.is_nan():
            raise NoEnclosureError("the height of a peak could not be bounded")
        self.peaks.append(peak)
        lowest = peak.height.lower() if peak.height.is_finite() else peak.height
        if lowest > self.reached:
            self.reached = lowest

    def open_next(self) -> None:
        key, _, owner, part, cell = heapq.heappop(self.queue)
        try:
            with ctx.workprec(cell.precision):
                if self._settle(owner, part, cell):
                    return
                if not key.is_finite():
                    check_pinpointed(cell)
        except SingularError as singularity:
            part.cut_near(singularity)
            self.queue = [entry for entry in self.queue if entry[3] is not part]
            heapq.heapify(self.queue)
            for piece in part.parts():
                self._push(owner, piece, piece.root)
            return
        if cell.halves is None:
            raise NoEnclosureError("a peak is too narrow to bound")
        for half in cell.halves:
            self._push(owner, part, half)

    def _settle(self, owner: Stretch, part: Stretch, cell: Cell) -> bool:
        """Whether the cell needs no more cuts."""
        if all(cell.ends):
            return False
        trend = cell.trend(part.curve) if cell.end or cell.range_of(part.curve).is_finite() else 0
        if not trend and not cell.end and cell.range_of(part.curve).is_finite():
            if cell.range_of(part.curve.log_slope.slope) < 0:
                self._climb(owner, part, cell)
                return True
            if _is_tiny(cell):
                self._found(Peak(cell.span, cell.range_of(part.curve), owner))
                return True
        if trend:
            self._side(owner, part, cell, int(trend > 0))
        return bool(trend)

    def _side(self, owner: Stretch, part: Stretch, cell: Cell, side: int) -> None:
        """A cell is highest at this side. Unless the range ends there, the next cell has that point too."""
        position = (cell.low, cell.high)[side]
        if position is (part.root.low, part.root.high)[side]:
            place = (part.span.low, part.span.high)[side]
            self._found(Peak(position, part.height_at_side(side), owner, (place, place)))

    def _climb(self, owner: Stretch, part: Stretch, cell: Cell) -> None:
        slope = part.curve.log_slope
        for side, position, inwards in ((0, cell.low, 1), (1, cell.high, -1)):
            rise = inwards * slope.at(position)
            if rise < 0 or (rise.is_zero() and position is (part.root.low, part.root.high)[side]):
                self._side(owner, part, cell, side)
                return
        top = crossing(
            lambda x: -slope.at(x), lambda x: -slope.slope.at(x), cell.low, cell.high, None, cell.bits
        )
        self._found(Peak(top, part.curve.over(top), owner))


def _is_tiny(cell: Cell) -> bool:
    unit = arb(2) ** -cell.bits
    return bool(cell.width < abs(cell.middle).max(unit * unit) * unit)
