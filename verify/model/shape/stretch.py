"""A measure as point masses and stretches: open ranges on which one smooth formula holds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import mpmath
import sympy as sp
from mpmath import mpf

from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.model.data import RowSum
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.numeric.formula import compiled, constant, sign
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape import scan
from verify.model.shape.corners import ENDS, Corners
from verify.model.shape.folds import Fold, fold
from verify.model.shape.growth import Growth, growth
from verify.model.shape.scan import FINEST, PLACE_BITS, Hint, Sample, Turn
from verify.model.shape.terrain import Terrain
from verify.model.shape.waves import WAVES

# A heavy tail is followed for this many doublings of the distance from its peak.
_MAX_DOUBLINGS = 12


@dataclass(frozen=True)
class End:
    """The stretch lies above `at` if `side` is 1, and below it if -1. At a smooth end nothing happens."""

    formula: sp.Expr
    variable: sp.Symbol
    at: sp.Expr
    side: int
    is_smooth: bool

    @cached_property
    def place(self) -> mpf:
        return constant(self.at, PLACE_BITS)

    @property
    def is_infinite(self) -> bool:
        return self.at in (sp.oo, -sp.oo)

    @cached_property
    def growth(self) -> Growth | None:
        try:
            return growth(self.formula, self.variable, self.at, self.side)
        except Unevaluable:
            return None

    @property
    def is_pole(self) -> bool:
        if self.is_smooth or self.is_infinite or self.growth is None:
            return False
        return self.growth.trend > 0 and self.growth.sign is not None


class Stretch:
    """Nothing is scanned until it is asked for."""

    def __init__(self, low: End, high: End) -> None:
        self.ends = low, high
        self.expression, self.variable = low.formula, low.variable
        self.terrain = Terrain(self.expression, self.variable, low.place, high.place)
        self.rough = self.terrain.formula(self.expression)

    @cached_property
    def knots(self) -> list[Hint]:
        with mpmath.workprec(PLACE_BITS):
            return self.terrain.knots(self.expression)

    @cached_property
    def samples(self) -> list[Sample]:
        with mpmath.workprec(PLACE_BITS):
            found = self.terrain.samples(self.expression)
        if not found:
            raise Unevaluable("the formula has no real value on a part of its range")
        return found

    @cached_property
    def peaks(self) -> list[Turn]:
        """Inner peaks, and finite ends that the formula rises to without a pole."""
        with mpmath.workprec(PLACE_BITS):
            inner = scan.inner_turns(self.rough, self.samples, 1)
            extremes = scan.extremes(self.samples)
            low, high = (
                [self._end_peak(end)] if kind > 0 and not end.is_infinite and not end.is_pole else []
                for end, (kind, *_) in zip(self.ends, (extremes[0], extremes[-1]), strict=True)
            )
        return [*low, *inner, *high]

    def _end_peak(self, end: End) -> Turn:
        found = self.samples[:: end.side]
        height = found[0][1]
        fallen = next((k for k, (_, value) in enumerate(found) if scan.rise(height, value) < -0.5), None)
        near, far = (
            abs(found[k][0] - end.place) for k in ((-1, -1) if fallen is None else (fallen - 1, fallen))
        )
        while far > 2 * near:
            distance = mpmath.sqrt(near * far, prec=24)
            is_high = scan.rise(height, self.rough(end.place + end.side * distance)) > -0.5
            near, far = (distance, far) if is_high else (near, distance)
        low, high = sorted((end.place, end.place + end.side * near))
        return Turn(end.place, near, height, low, high)

    def reach(self, start: mpf, width: mpf, side: int, drop: float) -> mpf:
        """Where the formula has fallen by `drop` in its logarithm, going one way; or the end before that."""
        limit = self.ends[side > 0].place
        inward = 0 if self.ends[0].place < start < self.ends[1].place else side * mpmath.ldexp(width, -20)
        if start == limit:
            return limit
        height, distance = self.rough(start + inward), 2 * width
        for _ in range(2 * _MAX_DOUBLINGS):
            place = start + side * distance
            if side * (place - limit) >= 0:
                return limit
            if scan.rise(height, self.rough(place)) < -drop:
                break
            distance *= 1.4375
        return place

    def heaviest_place(self, end: End) -> mpf:
        """Where the distance from a finite end times the height is greatest."""
        return max(self.samples, key=lambda sample: abs((sample[0] - end.place) * sample[1]))[0]


def ordered(points: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Constants in rising order, each value once, in the form that came first."""
    forms = list(dict.fromkeys(points))
    places = {point: constant(point, PLACE_BITS) for point in forms}
    result: list[sp.Expr] = []
    for point in sorted(forms, key=places.__getitem__):
        if result and _is_same(point, result[-1], places[point], places[result[-1]]):
            result[-1] = min(point, result[-1], key=forms.index)
        else:
            result.append(point)
    return result


def _is_same(a: sp.Expr, b: sp.Expr, first: mpf, second: mpf) -> bool:
    if mpmath.isinf(first) or mpmath.isinf(second) or abs(first - second) > mpmath.ldexp(abs(first), -FINEST):
        return False
    if sign(a - b):
        raise Unevaluable("two special points agree to over a hundred digits")
    return True


def order(a: sp.Expr, b: sp.Expr) -> int:
    """The sign of a - b, for constants that may be infinite."""
    if a in (sp.oo, -sp.oo) or b in (sp.oo, -sp.oo):
        return int(constant(a) > constant(b)) - int(constant(a) < constant(b))
    return sign(a - b)


@lru_cache(maxsize=256)
def layers(measure: Measure, kind: Kind) -> tuple[Piece, ...]:
    """The pieces of one kind, added up where they overlap, so that the results do not."""
    pieces = [piece for piece in measure.pieces if piece.span.kind is kind and piece.density != 0]
    extra = int(kind is Kind.INTEGERS)
    pieces = [piece for piece in pieces if order(piece.span.low, piece.span.high + extra) < 0]
    if len(pieces) < 2:
        return tuple(pieces)
    cuts = ordered(end for piece in pieces for end in (piece.span.low, piece.span.high + extra))
    result = []
    for low, high in pairwise(cuts):
        over = [p for p in pieces if order(p.span.low, low) <= 0 and order(high, p.span.high + extra) <= 0]
        if over:
            result.append(Piece(sp.Add(*(p.density for p in over)), (Span(low, high - extra, kind),)))
    return tuple(result)


@lru_cache(maxsize=256)
def atoms(measure: Measure) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """Each point with its mass, in rising order."""
    pieces = [piece for piece in measure.pieces if piece.span.kind is Kind.POINT]
    masses = dict.fromkeys(ordered(piece.span.low for piece in pieces), sp.S.Zero)
    for piece in pieces:
        at = piece.span.low
        same = at if at in masses else next(point for point in masses if sign(point - at) == 0)
        masses[same] += value_at(piece.density, measure.variable, at)
    return tuple(masses.items())


def value_at(e: sp.Expr, variable: sp.Symbol, at: sp.Expr) -> sp.Expr:
    switches = [factor for factor in sp.Mul.make_args(e) if factor.func is Indicator]
    if any(substitute(switch, {variable: at}) == 0 for switch in switches):
        return sp.S.Zero
    return substitute(e, {variable: at})


@lru_cache(maxsize=256)
def stretches(e: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr) -> tuple[Stretch, ...]:
    """The range cut at every corner of `e`, less the parts where an indicator makes it zero."""
    if e == 0 or order(low, high) >= 0:
        return ()
    folds = {whole: found for whole in e.atoms(RowSum) if (found := fold(whole, variable))}
    return _unfolded(e, folds, variable, low, high) if folds else _between_corners(e, variable, low, high)


def _unfolded(
    e: sp.Expr, folds: dict[RowSum, Fold], variable: sp.Symbol, low: sp.Expr, high: sp.Expr
) -> tuple[Stretch, ...]:
    """Thousands of corners are cut at only where `e` is large; elsewhere the stretch keeps them."""
    with mpmath.workprec(PLACE_BITS):
        horizon = Terrain(e, variable, constant(low, PLACE_BITS), constant(high, PLACE_BITS)).horizon
    corners = [corner for found in folds.values() for corner in found.corners]
    near = [
        c for c in corners if horizon[0] <= constant(c) <= horizon[-1] and order(low, c) < 0 < order(high, c)
    ]
    parts: list[Stretch] = []
    for a, b in pairwise(ordered([low, high, *near])):
        is_straight = all(found.is_straight(a, b) for found in folds.values())
        lines = {whole: found.line_above(a) for whole, found in folds.items() if is_straight}
        parts += _between_corners(substitute(e, lines), variable, a, b)
    return tuple(parts)


def _between_corners(e: sp.Expr, variable: sp.Symbol, low: sp.Expr, high: sp.Expr) -> tuple[Stretch, ...]:
    # Under an endless wave not every jump is visited, so its indicator has to stay.
    switches = [i for i in e.atoms(Indicator) if i.free_symbols == {variable} and not i.has(*WAVES, sp.floor)]
    with mpmath.workprec(PLACE_BITS):
        terrain = Terrain(e, variable, constant(low, PLACE_BITS), constant(high, PLACE_BITS))
        corners = Corners(terrain).of(sp.Tuple(*switches) if switches else e)
        inner = [c for c in corners - {ENDS} if order(low, c) < 0 < order(high, c)]
        cuts = ordered([low, high, *sorted(inner, key=sp.count_ops)])
        if switches:
            cells = [(_switched(e, switches, variable, a, b), a, b) for a, b in pairwise(cuts)]
            return tuple(part for formula, a, b in cells for part in stretches(formula, variable, a, b))
    outer = corners - {ENDS, *inner}

    def end(at: sp.Expr, side: int) -> End:
        is_smooth = at in (low, high) and ENDS not in corners and all(order(at, c) for c in outer)
        return End(e, variable, at, side, is_smooth and at not in (sp.oo, -sp.oo))

    return tuple(Stretch(end(a, 1), end(b, -1)) for a, b in pairwise(cuts))


def _switched(
    e: sp.Expr, switches: list[sp.Expr], variable: sp.Symbol, low: sp.Expr, high: sp.Expr
) -> sp.Expr:
    a, b = constant(low, PLACE_BITS), constant(high, PLACE_BITS)
    if mpmath.isinf(a) or mpmath.isinf(b):
        inside = b - abs(b) - 1 if mpmath.isfinite(b) else a + abs(a) + 1 if mpmath.isfinite(a) else mpf(1)
    else:
        inside = (a + b) / 2

    def state(switch: sp.Expr) -> sp.Expr:
        try:
            return sp.Integer(int(compiled(switch, variable)(inside)))
        except Unevaluable:
            return sp.S.Zero

    states = {switch: state(switch) for switch in switches}
    return sp.S.Zero if any(states.get(f) == 0 for f in sp.Mul.make_args(e)) else substitute(e, states)
