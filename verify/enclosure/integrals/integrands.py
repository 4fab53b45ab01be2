"""What the adaptive loop needs to know of the thing that it adds up, cell by cell."""

from __future__ import annotations

import math
from dataclasses import dataclass

import sympy as sp
from flint import arb

from verify.enclosure.curves.lowering import curve_of
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.quadrature import Factors, euler_maclaurin, gauss
from verify.enclosure.limits.ends import End
from verify.model.ball_functions.real import ZERO, is_wide
from verify.model.balls import ball


@dataclass(frozen=True)
class Integrand:
    """A product of functions: a density, and perhaps a weight."""

    factors: Factors

    def roughly(self, cell: Cell) -> arb:
        """An enclosure from the range alone."""
        return math.prod((cell.range_of(factor) for factor in self.factors), start=cell.width)

    def sharply(self, cell: Cell, tolerance: arb) -> tuple[arb, arb] | None:
        """An enclosure that aims at the tolerance, and the size of what was added up; None asks for a cut."""
        if cell.end:
            value = self.beyond(*cell.end)
            return value, value.abs_lower()
        return None if any(cell.ends) else self.inside(cell, tolerance)

    def beyond(self, end: End, x: arb) -> arb:
        return end.integral_beyond(self.factors, x)

    def inside(self, cell: Cell, tolerance: arb) -> tuple[arb, arb] | None:
        return gauss(cell, self.factors, tolerance)

    def is_integrable(self, end: End) -> bool:
        return end.is_integrable(self.factors)


@dataclass(frozen=True)
class Summand(Integrand):
    formulas: tuple[sp.Expr, ...]
    variable: sp.Symbol

    def beyond(self, end: End, x: arb) -> arb:
        return end.sum_beyond(self.factors, x)

    def inside(self, cell: Cell, tolerance: arb) -> tuple[arb, arb] | None:
        # Euler-Maclaurin gains at best about one bit for each number in the cell.
        if cell.width > cell.bits:
            return euler_maclaurin(cell, self.factors, tolerance)
        terms = [
            math.prod(values)
            for values in zip(*(masses(cell, f, self.variable) for f in self.formulas), strict=True)
        ]
        return sum(terms, ZERO), sum(map(arb.abs_lower, terms), ZERO)


def masses(cell: Cell, formula: sp.Expr, variable: sp.Symbol) -> list[arb]:
    """The formula at each whole number of a short cell.

    The graph knows neither the conventions of `choose` nor on which side a jump falls; the formula does.
    """
    curve = curve_of(formula, variable)
    if curve not in cell.listed:
        points = [cell.low + 0.5 + k for k in range(int(cell.width.unique_fmpz()))]
        cell.listed[curve] = [
            ball(formula, {variable: point}) if is_wide(value) else value
            for point, value in zip(points, curve.at_each(points), strict=True)
        ]
    return cell.listed[curve]
