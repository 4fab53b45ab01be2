"""The pieces into which a range is cut, each with what has been learnt of functions on it."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from functools import cached_property

from flint import arb, ctx

from verify.enclosure.curves.curve import Curve
from verify.enclosure.limits.ends import End
from verify.model.ball_functions.real import NAN, ONE, ZERO, hull

# Cells shrink by this factor towards a singular end, and grow by it towards an infinite one.
_LADDER = 4
# Enough for the rounding in a power of 10^12.
_GUARD_BITS = 48
_WORD = 64
_HALF = arb(0.5)


def octaves(x: arb) -> int:
    """About log2 |x| for a finite ball, and far below any size in use for zero."""
    mantissa, exponent = x.abs_upper().man_exp()
    return int(mantissa.bit_length() + exponent) if mantissa else -sys.maxsize


@dataclass(eq=False)
class Cell:
    """The values from `low` to `high`. An `End` marks a side that is singular or infinite.

    A cell of whole numbers has its sides half way between them.
    """

    low: arb
    high: arb
    ends: tuple[End | None, End | None]
    whole: bool
    bits: int
    # The best enclosure so far of each integral over the cell, and the size of what was added up for it.
    integrals: dict[object, tuple[arb, arb]] = field(default_factory=dict)
    # The quadrature nodes and the density there, with the precision that they have.
    samples: dict[Curve, tuple[int, list[arb], list[arb]]] = field(default_factory=dict)
    # The values at each whole number of a short cell.
    listed: dict[Curve, list[arb]] = field(default_factory=dict)
    _ranges: dict[Curve, arb] = field(default_factory=dict)
    _sizes: dict[tuple[Curve, float], arb] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.is_finite = self.low.is_finite() and self.high.is_finite()
        # Large values cancel in ratios of gamma functions, and a narrow cell must tell its points apart.
        reach = max((octaves(side) for side in (self.low, self.high) if side.is_finite()), default=0)
        depth = reach - octaves(self.high - self.low) if self.is_finite else 0
        self.precision = -(-(self.bits + _GUARD_BITS + max(0, reach, depth)) // _WORD) * _WORD
        with ctx.workprec(self.precision):
            self.width = self.high - self.low
            self.middle = (self.low + self.high) / 2

    @property
    def end(self) -> tuple[End, arb] | None:
        """The one marked end, with the value on the other side."""
        low, high = self.ends
        if low and not high:
            return low, self.high - _HALF * self.whole
        return (high, self.low + _HALF * self.whole) if high and not low else None

    @property
    def span(self) -> arb:
        """A ball that holds the cell's values."""
        if self.whole:
            return hull(self.low + _HALF, self.high - _HALF)
        return hull(self.low, self.high)

    def range_of(self, curve: Curve) -> arb:
        if curve not in self._ranges:
            self._ranges[curve] = curve.over(self.span) if self.is_finite else NAN
        return self._ranges[curve]

    def bounds_of(self, curve: Curve) -> arb:
        """As `range_of`, and at a marked end also by the function's expansion there."""
        plain = self.range_of(curve)
        expanded = self.end[0].range_beyond(curve, self.end[1]) if self.end else NAN
        return min((plain, expanded), key=lambda value: value.rad() if value.is_finite() else arb.pos_inf())

    def trend(self, curve: Curve) -> int:
        """1 if a positive function surely rises all through the cell, -1 if it surely falls, and else 0."""
        slope = self.range_of(curve.log_slope)
        if self.end and slope.contains(0):
            slope = self.end[0].sign_beyond(curve.log_slope, self.end[1])
        return 1 if slope > 0 else -1 if slope < 0 else 0

    def size_on_ellipse(self, curve: Curve, rho: float) -> arb:
        """A bound on |f| in the ellipse whose foci are the cell's sides and whose half axes add up to
        `rho` half widths. It is infinite unless f is holomorphic there."""
        if (curve, rho) not in self._sizes:
            quarter, inverse = self.width / 4, 1 / arb(rho)
            self._sizes[curve, rho] = curve.size_around(
                self.middle, quarter * (rho + inverse), quarter * (rho - inverse)
            )
        return self._sizes[curve, rho]

    @cached_property
    def halves(self) -> tuple[Cell, Cell] | None:
        with ctx.workprec(self.precision):
            cut = self._cut().mid()
            if self.whole:
                cut = cut.floor() + _HALF
        if not self.low < cut < self.high:
            return None
        return (
            Cell(self.low, cut, (self.ends[0], None), self.whole, self.bits),
            Cell(cut, self.high, (None, self.ends[1]), self.whole, self.bits),
        )

    def _cut(self) -> arb:
        low, high = self.low, self.high
        if not self.is_finite:
            return (low * _LADDER).max(ONE) if low > -1 else (high * _LADDER).min(-ONE) if high < 1 else ZERO
        if self.end:
            return low + self.width / _LADDER if self.ends[0] else high - self.width / _LADDER
        if low * high > 0 and (low / high > 2 * _LADDER or high / low > 2 * _LADDER):
            return (low * high).sqrt() * low.sgn()
        return self.middle - _HALF * self.whole
