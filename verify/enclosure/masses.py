"""Integrals against a whole measure of one variable."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from flint import arb

from verify.enclosure.adaptive import STEPS
from verify.enclosure.polynomials import degree
from verify.enclosure.stretches import stretch_of
from verify.enclosure.waves import has_slow_waves, wave_integral
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.model.balls import ball
from verify.model.balls_functions import ZERO, is_wide
from verify.model.data import RowSum
from verify.model.knowledge import ARITHMETIC
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece, Span
from verify.model.regions import decided, smooth_pieces
from verify.model.tasks import Integral

# Each of this many rows may bring a kink of its own, and so a piece of its own.
_MAX_KINKED_ROWS = 400
# A weight of higher degree may move the peak, so it is better bounded together with the density.
_MAX_SHARED_DEGREE = 8


@lru_cache(maxsize=256)
def pieces_of(measure: Measure) -> tuple[Piece, ...]:
    """The pieces, cut at the kinks and jumps whose places are known exactly."""
    kinked = {
        total: total.written_out()
        for piece in measure.pieces
        for total in piece.density.atoms(RowSum)
        if total.args[0].has(sp.Abs, sp.Min, sp.Max) and len(total.args[1].counts) <= _MAX_KINKED_ROWS
    }
    if kinked:
        pieces = tuple(Piece(substitute(piece.density, kinked), piece.spans) for piece in measure.pieces)
        measure = Measure(measure.variables, pieces)
    return smooth_pieces(measure).pieces


def integral(task: Integral, bits: int, steps: int = STEPS) -> arb:
    """Surely holds the integral, and is finite only if the integral exists."""
    measure, weight, variable = task.measure, task.weight, task.measure.variable
    if degree(weight, variable) > _MAX_SHARED_DEGREE:
        measure, weight = measure.times(weight), sp.S.One
    total = ZERO
    for piece in pieces_of(measure):
        if piece.span.kind is Kind.POINT:
            inside = Indicator(decided(task.window.contains(piece.span.low), ARITHMETIC))
            total += (
                ZERO
                if inside == 0
                else ball(inside)
                * math.prod(value_at(f, variable, piece.span.low) for f in (piece.density, weight))
            )
            continue
        stretch = stretch_of(piece.density, variable, piece.span, bits)
        if has_slow_waves(stretch):
            total += wave_integral(stretch, replace(task, weight=weight), steps)
        else:
            total += stretch.integral(task.window, weight, steps)
    return total


def mass(measure: Measure, bits: int, window: Span = WHOLE_LINE) -> arb:
    return integral(Integral(measure, window=window), bits)


def value_at(formula: sp.Expr, variable: sp.Symbol, place: sp.Expr) -> arb:
    """Balls are quick; putting the number in exactly settles a jump that falls on it."""
    value = ball(formula, {variable: ball(place)})
    return ball(substitute(formula, {variable: place})) if is_wide(value) else value
