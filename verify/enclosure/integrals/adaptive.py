"""Adding up cells, always improving the one whose enclosure is widest."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from itertools import count

from flint import arb, ctx

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.integrands import Integrand
from verify.model.ball_functions.real import ZERO

# A few seconds' work, and enough for a comb of several thousand teeth.
STEPS = 6000
# A cell is done a little better than it must be, so that its nodes also serve other weights.
_MARGIN = 2.0**-8
# A cell this narrow, for its distance from zero, on which a function has no bound holds a singularity.
_PINPOINT = 2.0**-90
# From this horizon on, an end without a bound is asked whether it will ever have one.
_PATIENCE = 2**10


class SingularError(NoEnclosureError):
    """The function has no bound near `place`, which is not an end of the range."""

    def __init__(self, place: arb) -> None:
        super().__init__(f"no bound on the function was found near {place.str(6, radius=False)}")
        self.place = place


def check_pinpointed(cell: Cell) -> None:
    """For a cell on which a function has no bound."""
    if not any(cell.ends) and (cell.halves is None or cell.width < abs(cell.middle) * _PINPOINT):
        raise SingularError(cell.span + arb(0, cell.width.upper()))


def _check_hope(cell: Cell, integrand: Integrand) -> None:
    check_pinpointed(cell)
    if cell.end:
        end, side = cell.end
        if end.horizon_at(side).start > _PATIENCE and not integrand.is_integrable(end):
            raise NoEnclosureError(f"no bound on the integral was found near the end {end.place}")


def add_up(cells: Iterable[Cell], integrand: Integrand, bits: int, steps: int) -> tuple[arb, list[Cell]]:
    """The total over `cells`, and the finer cells that gave it, in rising order.

    The total is sure. The goal, which `steps` may not be enough for, is that no cell's error is more than
    2^-bits of the largest cell's size.
    """
    queue: list[tuple[arb, int, Cell]] = []
    serial, scale, goal = count(), ZERO, arb(2) ** -bits

    def push(cell: Cell) -> None:
        nonlocal scale
        if integrand not in cell.integrals:
            with ctx.workprec(cell.precision):
                value = integrand.roughly(cell)
            cell.integrals[integrand] = value, value.abs_lower()
        value, size = cell.integrals[integrand]
        if value.is_finite() and size > scale:
            scale = size
        # Among unbounded cells the newest comes first, which leads straight to a singularity.
        heapq.heappush(queue, (-value.rad() if value.is_finite() else arb.neg_inf(), -next(serial), cell))

    for cell in cells:
        push(cell)
    done = []
    for step in range(2 * steps):
        # Past the limit, work goes on only for as long as some cell has no bound at all.
        if not queue or -queue[0][0] <= scale * goal or (step >= steps and queue[0][0].is_finite()):
            break
        cell = heapq.heappop(queue)[2]
        with ctx.workprec(cell.precision):
            if _sharpen(cell, integrand, scale, goal):
                push(cell)
            elif cell.halves:
                push(cell.halves[0])
                push(cell.halves[1])
            else:
                done.append(cell)
    leaves = sorted(done + [entry[2] for entry in queue], key=lambda leaf: leaf.low.mid())
    return sum((leaf.integrals[integrand][0] for leaf in leaves), ZERO), leaves


def _sharpen(cell: Cell, integrand: Integrand, scale: arb, goal: arb) -> bool:
    """Whether the cell's enclosure could be made much narrower without a cut."""
    before = cell.integrals[integrand][0]
    tolerance = (scale.max(before.abs_upper()) if before.is_finite() else scale) * goal * _MARGIN
    sharper = integrand.sharply(cell, tolerance) if before.is_finite() or cell.end or cell.whole else None
    if sharper and sharper[0].is_finite() and (not before.is_finite() or 2 * sharper[0].rad() < before.rad()):
        cell.integrals[integrand] = sharper
        return True
    if not before.is_finite():
        _check_hope(cell, integrand)
    return False
