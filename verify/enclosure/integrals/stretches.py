"""One formula on one range. It keeps its cells, so that each integral starts where the last ended."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import sympy as sp
from flint import arb, ctx

from verify.enclosure.curves.lowering import curve_of
from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.adaptive import STEPS, SingularError, add_up
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.guessing import simple_number
from verify.enclosure.integrals.integrands import Integrand, Summand
from verify.enclosure.limits.ends import End
from verify.model.ball_functions.real import ZERO
from verify.model.balls import position_of
from verify.model.measure import WHOLE_LINE, Kind, Span
from verify.model.regions import compare, intersect

# Cells close in on an end, so it is worked out to this many times the bits asked for.
_END_PRECISION = 8
# The coefficients of an expansion cancel, by as much as the square of a far peak's distance in widths.
_EXPANSION_GUARD_BITS = 160


def stretch_of(density: sp.Expr, variable: sp.Symbol, span: Span, bits: int) -> Stretch:
    """The same stretch for every task that meets this density on this range, which must not be empty."""
    return _shared_stretch(density, variable, Span(span.low, span.high, span.kind), bits)


@lru_cache(maxsize=1024)
def _shared_stretch(density: sp.Expr, variable: sp.Symbol, span: Span, bits: int) -> Stretch:
    return Stretch(density, variable, span, bits)


class Stretch:
    def __init__(self, density: sp.Expr, variable: sp.Symbol, span: Span, bits: int) -> None:
        self.density, self.variable, self.span, self.bits = density, variable, span, bits
        self.curve = curve_of(density, variable)
        self.whole = span.kind is Kind.INTEGERS
        self._parts: tuple[Stretch, ...] = ()
        self._sides = self._side(span.low, 1), self._side(span.high, -1)
        self.root = self._cell(*self._sides)
        self._leaves = [self.root]
        # Zero is a cut because cells cannot close in on it by their relative width, as they do elsewhere.
        if not self.whole and self._sides[0][0] < 0 < self._sides[1][0]:
            self.cut_at(sp.S.Zero)

    def height_at_side(self, side: int) -> arb:
        """The density's limit at the low side (0) or the high side (1)."""
        position, end = self._sides[side]
        return end.limit(self.curve) if end else self.curve.at(position)

    def parts(self) -> list[Stretch]:
        """This range, cut at the singularities that are known so far."""
        return [piece for part in self._parts for piece in part.parts()] or [self]

    def cut_at(self, place: sp.Expr) -> None:
        spans = replace(self.span, high=place), replace(self.span, low=place)
        self._parts = tuple(Stretch(self.density, self.variable, span, self.bits) for span in spans)

    def cut_near(self, singularity: SingularError) -> None:
        """Make the singularity an end, if it is at a simple number; else pass the error on."""
        place = None if self.whole else simple_number(singularity.place)
        if place is None or not compare(self.span.low, place) == -1 == compare(place, self.span.high):
            raise singularity
        self.cut_at(place)

    def integral(self, window: Span = WHOLE_LINE, weight: sp.Expr = sp.S.One, steps: int = STEPS) -> arb:
        """The integral, or sum, over the part in `window` of the density times a polynomial `weight`."""
        formulas = (self.density,) if weight == 1 else (self.density, weight)
        factors = (self.curve, *(curve_of(formula, self.variable) for formula in formulas[1:]))
        return self.total(
            Summand(factors, formulas, self.variable) if self.whole else Integrand(factors), window, steps
        )

    def total(self, integrand: Integrand, window: Span = WHOLE_LINE, steps: int = STEPS) -> arb:
        """For an integrand whose only singularities are those of the density."""
        if self._parts:
            return sum((part.total(integrand, window, steps) for part in self._parts), ZERO)
        span = self.span if window == WHOLE_LINE else intersect(self.span, window)
        if span is None:
            return ZERO
        try:
            total, leaves = add_up(self._cover(span), integrand, self.bits, steps)
        except SingularError as singularity:
            self.cut_near(singularity)
            return self.total(integrand, window, steps)
        if (span.low, span.high) == (self.span.low, self.span.high):
            self._leaves = leaves
        return total

    def _side(self, place: sp.Expr, inwards: int) -> tuple[arb, End | None]:
        """Where a cell that reaches `place` has its side, and the `End` if no cell can be ordinary there."""
        with ctx.workprec(_END_PRECISION * self.bits):
            position = position_of(place)
            if position.is_nan() or (self.whole and position.is_finite() and not position.is_integer()):
                raise NoEnclosureError("an end of the range could not be worked out")
            if position.is_finite() and self.whole:
                return position - 0.5 * inwards, None
        if position.is_finite() and self.curve.is_regular_at(position):
            return position, None
        return position, End(place, inwards, position, self.bits + _EXPANSION_GUARD_BITS)

    def _cell(self, low: tuple[arb, End | None], high: tuple[arb, End | None]) -> Cell:
        return Cell(low[0], high[0], (low[1], high[1]), self.whole, self.bits)

    def _cover(self, span: Span) -> list[Cell]:
        """The known cells that lie inside `span`, and new ones for the gaps at its two ends."""
        same_low, same_high = span.low == self.span.low, span.high == self.span.high
        low = self._sides[0] if same_low else self._side(span.low, 1)
        high = self._sides[1] if same_high else self._side(span.high, -1)
        inside = [
            leaf
            for leaf in self._leaves
            if (same_low or leaf.low > low[0]) and (same_high or leaf.high < high[0])
        ]
        if not inside:
            return [] if low[0] == high[0] else [self._cell(low, high)]
        before = [] if same_low else [self._cell(low, (inside[0].low, None))]
        after = [] if same_high else [self._cell((inside[-1].high, None), high)]
        return before + inside + after
