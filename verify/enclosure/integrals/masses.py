"""Integrals against a whole measure of one variable."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from flint import arb

from verify.enclosure.curves.polynomials import degree
from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.adaptive import STEPS
from verify.enclosure.integrals.stretches import stretch_of
from verify.enclosure.integrals.substitutions import straightened
from verify.enclosure.integrals.waves import has_slow_waves, wave_integral
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.model.ball_functions.real import ZERO, is_wide
from verify.model.balls import ball
from verify.model.data import RowSum
from verify.model.knowledge import ARITHMETIC
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece, Span
from verify.model.regions import compare, decided, smooth_pieces
from verify.model.tasks import Integral

# Each of this many rows may bring a kink of its own, and so a piece of its own.
_MAX_KINKED_ROWS = 400
# A weight of higher degree may move the peak, so it is better bounded together with the density.
_MAX_SHARED_DEGREE = 8


@lru_cache(maxsize=256)
def pieces_of(measure: Measure) -> tuple[Piece, ...]:
    """The pieces, cut at the kinks and jumps whose places are known exactly."""
    totals = {total for piece in measure.pieces for total in piece.density.atoms(RowSum)}
    kinked = [total for total in totals if _has_kinks(total.args[0], measure.variable)]
    if any(len(total.args[1].counts) > _MAX_KINKED_ROWS for total in kinked):
        raise NoEnclosureError(
            f"the density has a kink for each of more than {_MAX_KINKED_ROWS} rows of data"
        )
    if kinked:
        written = {total: total.written_out() for total in kinked}
        pieces = tuple(Piece(substitute(piece.density, written), piece.spans) for piece in measure.pieces)
        measure = Measure(measure.variables, pieces)
    return tuple(piece for piece in smooth_pieces(measure).pieces if not _is_empty(piece.span))


def _has_kinks(formula: sp.Expr, variable: sp.Symbol) -> bool:
    return any(switch.has(variable) for switch in formula.atoms(sp.Abs, sp.Min, sp.Max))


def _is_empty(span: Span) -> bool:
    past = int(span.kind is Kind.INTEGERS)
    return span.kind is not Kind.POINT and compare(span.low, span.high + past) in (0, 1)


def integral(task: Integral, bits: int, steps: int = STEPS) -> arb:
    """Surely holds the integral, and is finite only if the integral exists."""
    if degree(task.weight, task.measure.variable) > _MAX_SHARED_DEGREE:
        task = replace(task, measure=task.measure.times(task.weight), weight=sp.S.One)
    return sum((_piece_integral(piece, task, bits, steps) for piece in pieces_of(task.measure)), ZERO)


def _piece_integral(piece: Piece, task: Integral, bits: int, steps: int) -> arb:
    variable, place = task.measure.variable, piece.span.low
    if piece.span.kind is Kind.POINT:
        inside = ball(Indicator(decided(task.window.contains(place), ARITHMETIC)))
        values = (value_at(formula, variable, place) for formula in (piece.density, task.weight))
        return ZERO if inside.is_zero() else math.prod(values, start=inside)
    stretch = stretch_of(piece.density, variable, piece.span, bits)
    if easier := straightened(stretch, task):
        return sum((integral(part, bits, steps) for part in easier), ZERO)
    if has_slow_waves(stretch):
        return wave_integral(stretch, task, steps)
    return stretch.integral(task.window, task.weight, steps)


def mass(measure: Measure, bits: int, window: Span = WHOLE_LINE) -> arb:
    return integral(Integral(measure, window=window), bits)


def value_at(formula: sp.Expr, variable: sp.Symbol, place: sp.Expr) -> arb:
    """Balls are quick; putting the number in exactly settles a jump that falls on it."""
    value = ball(formula, {variable: ball(place)})
    return ball(substitute(formula, {variable: place})) if is_wide(value) else value
