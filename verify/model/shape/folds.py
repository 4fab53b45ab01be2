"""Sums of |a x + b| over many rows, as in a Laplace likelihood: a straight line between any two corners."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate

import sympy as sp

from verify.model.data import RowSum
from verify.model.numeric.polynomials import coefficients


class Fold:
    """`lines` holds b, a and the count for each row."""

    def __init__(self, lines: list[tuple[sp.Rational, sp.Rational, int]], variable: sp.Symbol) -> None:
        self.variable = variable
        self._level = sum(abs(b) * count for b, a, count in lines if not a)
        weighted = [(-b / a, abs(a) * count) for b, a, count in lines if a]
        weighted.sort(key=lambda pair: (pair[0].p / pair[0].q, pair[0]))
        self.corners = [corner for corner, _ in weighted]
        self._slopes = [0, *accumulate(weight for _, weight in weighted)]
        self._shifts = [0, *accumulate(corner * weight for corner, weight in weighted)]

    def is_straight(self, low: sp.Expr, high: sp.Expr) -> bool:
        return bisect_right(self.corners, low) >= bisect_left(self.corners, high)

    def line_above(self, at: sp.Expr) -> sp.Expr:
        passed = bisect_right(self.corners, at)
        slope, shift = (2 * sums[passed] - sums[-1] for sums in (self._slopes, self._shifts))
        return slope * self.variable - shift + self._level


@lru_cache(maxsize=16)
def fold(whole: RowSum, variable: sp.Symbol) -> Fold | None:
    template, rows = whole.args
    line = coefficients(template.args[0], variable, 1) if template.func is sp.Abs else None
    if line is None or len(line) < 2:
        return None
    lines = [(b, a, count) for (b, a), count in rows.each(sp.Tuple(*line))]
    return Fold(lines, variable) if all(b.is_Rational and a.is_Rational for b, a, _ in lines) else None
