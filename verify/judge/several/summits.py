"""Joint modes by search: the peaks inside each cell and on each of its faces, polished in high precision."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import sympy as sp
from flint import arb, arb_mat, ctx

from verify.estimators.compiler import density_formula
from verify.judge.numbers import as_estimate, bits_for
from verify.judge.several.cells import Part, Sample, Variables, cells
from verify.judge.several.cubature import attempted
from verify.judge.several.formulas import Formulas
from verify.model.balls import ball, truth
from verify.model.evidence import Evidence, Points, Unknown
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece
from verify.reference.cubature.cell import Unsettled
from verify.reference.cubature.summits import highest_seen, summits_of

# Log densities this close are equal. Rounding in doubles can exceed a peak by the larger margin.
_TIE, _MARGIN = 1e-20, 1e-7
_NEWTON_STEPS = 40


@dataclass(frozen=True)
class _Summit:
    place: Sample
    log_height: arb
    on_edge: bool


def summits(measure: Measure, digits: int) -> Evidence:
    if any(span.kind is not Kind.CONTINUOUS for piece in measure.pieces for span in piece.spans):
        return Unknown("the joint mode of whole-number and continuous parameters has no closed form here")
    piece = measure.pieces[0]
    if len(measure.pieces) > 1:
        piece = Piece(density_formula(measure), (WHOLE_LINE,) * len(measure.variables))
    part = Part(measure.variables, piece)
    with ctx.workprec(4 * bits_for(digits)), np.errstate(all="ignore"):
        return attempted(part, lambda order: _highest(part, order))


def _highest(part: Part, order: Variables) -> Points:
    smooth = cells(part, order)
    found = [summit for cell in smooth for summit in _on_faces(cell)]
    top = max((summit.log_height.mid() for summit in found), default=arb("-inf"))
    for cell in smooth:
        compiled, constant = Formulas(cell).cell()
        if not found or highest_seen(compiled) + constant.log() > top + _MARGIN * (1 + abs(top)):
            raise Unsettled("the joint density seems to have no greatest value")
    best: list[_Summit] = []
    for summit in found:
        if summit.log_height.mid() > top - _TIE and not any(_same(summit, other) for other in best):
            best.append(summit)
    if len(best) > 1 and any(summit.on_edge for summit in best):
        raise Unsettled("the joint density may be level at its top")
    return Points(tuple(tuple(as_estimate(summit.place[x]) for x in part.variables) for summit in best))


def _same(first: _Summit, second: _Summit) -> bool:
    return all(value.overlaps(second.place[x]) for x, value in first.place.items())


def _on_faces(cell: Part) -> Iterator[_Summit]:
    """Each variable is free, or held at one of its finite ends."""
    choices = [
        [None, *(end for end in ("low", "high") if getattr(span, end).is_finite is not False)]
        for span in cell.piece.spans
    ]
    for ends in product(*choices):
        face, held = cell, {}
        for x, end in zip(cell.variables, ends, strict=True):
            if end:
                held[x] = getattr(face.spans[x], end)
                face = face.substituted({x: held[x]})
        empty = any(span.low == span.high for span in face.piece.spans)
        if not empty and face.piece.density != 0 and not face.piece.density.has(sp.nan, sp.zoo, sp.oo):
            for place in _peaks(face):
                if (height := abs(ball(face.piece.density, _middle(place))).log()).is_finite():
                    yield _Summit(
                        place | {x: ball(end, place) for x, end in held.items()}, height, bool(held)
                    )


def _peaks(face: Part) -> Iterator[Sample]:
    if not face.variables:
        yield {}
        return
    for start, spread in summits_of(Formulas(face).cell()[0]):
        place = _polished(face, start.tolist(), spread.tolist())
        if place and all(truth(inside, place) for inside in face.ranges):
            yield place


def _middle(place: Sample) -> Sample:
    return {x: value.mid() for x, value in place.items()}


def _polished(face: Part, start: list[float], spread: list[float]) -> Sample | None:
    """Newton's method on differences so fine that they are the derivatives to a quarter of the precision."""
    size, point = len(start), arb_mat([[x] for x in start])
    steps = [arb(sd) * arb(2) ** (-ctx.prec // 4) for sd in spread]

    def height(*moves: tuple[int, int]) -> arb:
        moved = [point[i, 0] + steps[i] * sum(way for axis, way in moves if axis == i) for i in range(size)]
        return abs(ball(face.piece.density, dict(zip(face.variables, moved, strict=True)))).log().mid()

    for _ in range(_NEWTON_STEPS):
        here, ahead = height(), [height((i, 1)) for i in range(size)]
        slope = arb_mat([[ahead[i] - height((i, -1))] for i in range(size)]) / 2
        bend = [
            [height((i, 1), (j, 1)) - ahead[i] - ahead[j] + here for j in range(size)] for i in range(size)
        ]
        move = arb_mat(bend).solve(slope, nonstop=True).entries()
        point = arb_mat([[(point[i, 0] - move[i] * steps[i]).mid()] for i in range(size)])
        if all(abs(each) < 1 for each in move):
            return {x: arb(point[i, 0], steps[i]) for i, x in enumerate(face.variables)}
    return None
