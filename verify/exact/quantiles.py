"""Quantiles and highest-density sets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from sympy.core.symbol import Str

from verify.exact.cells import cells, in_order, kinds, range_of
from verify.exact.facts import Facts
from verify.exact.form import book_form
from verify.exact.inverse import solved
from verify.exact.kernel import Range
from verify.exact.mass import total_mass
from verify.exact.modes import are_equal, is_continuous, profile, slope_steps
from verify.exact.recognise import recognise
from verify.exact.search import integrate
from verify.exact.symmetry import centre
from verify.language.functions import FamilyQuantile
from verify.model.evidence import Exact, Region, Unknown
from verify.model.measure import Kind, Measure, Span
from verify.model.regions import smooth_pieces
from verify.model.statements import Named
from verify.model.steps import Step
from verify.model.tasks import Integral

_NO_INVERSE = Unknown("the cdf has no inverse in closed form")
# Families whose cdf has no elementary inverse, unless a shape is 1.
_BY_NAME = {"Beta": 2, "Gamma": 1, "InverseGamma": 1, "StudentT": 1}
# The search over whole numbers gives up on a tail that is still heavy after this many doublings.
_MAX_DOUBLINGS = 40


class _UnsettledError(Exception):
    """A mass has no closed form, or cannot be compared with the level."""


def quantile(measure: Measure, level: sp.Expr, facts: Facts) -> Exact | Unknown:
    if kinds(measure) == {Kind.CONTINUOUS} and (found := _by_shape(measure, level, facts)):
        return found
    search = _Search(smooth_pieces(measure, facts), level, facts)
    try:
        found = search.over_whole_numbers() if kinds(measure) == {Kind.INTEGERS} else search.over_cells()
    except _UnsettledError:
        return _NO_INVERSE
    return _NO_INVERSE if found.formula.has(sp.nan, sp.zoo, sp.I) else found


def hpd(measure: Measure, level: sp.Expr, facts: Facts) -> Region | Unknown:
    """For a density that only falls, only rises, or rises and then falls as its mirror image."""
    found = profile(measure, facts) if kinds(measure) == {Kind.CONTINUOUS} else None
    unknown = Unknown("the density is neither monotone nor symmetric with one peak")
    if not found or not is_continuous([stretch.slope for stretch in found]):
        return unknown
    signs = [stretch.sign for stretch in found]
    ends: list[Exact | Unknown]
    if set(signs) == {-1}:
        ends = [Exact(found[0].low), quantile(measure, level, facts)]
    elif set(signs) == {1}:
        ends = [quantile(measure, 1 - level, facts), Exact(found[-1].high)]
    elif 0 not in signs and signs == sorted(signs, reverse=True) and centre(measure, facts) is not None:
        ends = [quantile(measure, (1 + side * level) / 2, facts) for side in (-1, 1)]
    else:
        return unknown
    low, high = ends
    if not (isinstance(low, Exact) and isinstance(high, Exact)):
        return _NO_INVERSE
    return Region(((low, high),), (*slope_steps(found), *low.steps, *high.steps))


def _by_shape(measure: Measure, level: sp.Expr, facts: Facts) -> Exact | None:
    if level == sp.S.Half and (middle := centre(measure, facts)) is not None:
        # Across a gap in the support, the least median is the gap's lower end.
        around = (cell.range for cell in cells(measure, facts) or [] if cell.is_analytic)
        if any(facts.order(over.low, middle) | facts.order(middle, over.high) <= {-1, 0} for over in around):
            return Exact(middle, (Step("symmetry", middle, middle),))
    named = recognise(measure, facts.conditions) if len(measure.pieces) == 1 else None
    if named is None or len(named.terms) != 1 or named.terms[0].spans:
        return None
    shape = named.terms[0].shape
    if not isinstance(shape, Named) or 1 in shape.arguments[: _BY_NAME.get(shape.family.name, 0)]:
        return None
    by_name = shape.family.name in _BY_NAME
    return Exact(FamilyQuantile(Str(shape.family.name), level, *shape.arguments)) if by_name else None


@dataclass(frozen=True)
class _Search:
    measure: Measure
    level: sp.Expr
    facts: Facts

    @cached_property
    def wanted(self) -> sp.Expr:
        return self.level * self.mass(sp.oo)

    def mass(self, up_to: sp.Expr, *, included: bool = True) -> sp.Expr:
        window = Span(-sp.oo, up_to, high_open=not included)
        found = total_mass(Integral(self.measure, window=window), self.facts)
        if not isinstance(found, Exact):
            raise _UnsettledError
        return found.formula

    def excess(self, up_to: sp.Expr, *, included: bool = True) -> int:
        """The sign of the cdf less the level."""
        mass = self.mass(up_to, included=included)
        signs = self.facts.order(mass, self.wanted)
        if len(signs) > 1 and not are_equal(mass, self.wanted, self.facts):
            raise _UnsettledError
        return next(iter(signs)) if len(signs) == 1 else 0

    def first_reaching(self, place: Callable[[int], sp.Expr], below: int, above: int) -> int:
        """By bisection, given that the cdf is short of the level at place(below) and not at place(above)."""
        while above - below > 1:
            middle = (below + above) // 2
            below, above = (below, middle) if self.excess(place(middle)) >= 0 else (middle, above)
        return above

    def over_whole_numbers(self) -> Exact:
        ends = self._ends()
        if self.measure.free_names or not ends[0].is_Integer or self.wanted == 0:
            raise _UnsettledError
        start = int(ends[0]) - 1
        if ends[-1] != sp.oo:
            return Exact(sp.Integer(self.first_reaching(sp.Integer, start, int(ends[-1]))))
        for reach in (2**doubling for doubling in range(_MAX_DOUBLINGS)):
            if self.excess(sp.Integer(start + reach)) >= 0:
                return Exact(sp.Integer(self.first_reaching(sp.Integer, start + reach // 2, start + reach)))
        raise _UnsettledError

    def over_cells(self) -> Exact:
        if Kind.INTEGERS in kinds(self.measure) or self.wanted == 0:
            raise _UnsettledError
        ends = self._ends()
        has_points = Kind.POINT in kinds(self.measure)
        index = self.first_reaching(
            ends.__getitem__, -1 if has_points and ends[0] != -sp.oo else 0, len(ends) - 1
        )
        end = ends[index]
        if index == 0 or (
            end != sp.oo and len(ends) + has_points > 2 and self.excess(end, included=False) <= 0
        ):
            return Exact(end)
        low = ends[index - 1]
        around = (cell for cell in cells(self.measure, self.facts) or [] if cell.is_analytic)
        cell = next((c for c in around if self.facts.order(c.range.high, end) <= {0, 1}), None)
        if cell is None:
            raise _UnsettledError
        before = self.mass(low) if index > 1 or (has_points and low != -sp.oo) else sp.S.Zero
        return _where_mass_is(self.wanted - before, cell.density, replace(cell.range, low=low, high=end))

    def _ends(self) -> list[sp.Expr]:
        ranges = [range_of(piece, self.measure.variable, self.facts) for piece in self.measure.pieces]
        ends = in_order((end for over in ranges for end in (over.low, over.high)), self.facts)
        if not ends:
            raise _UnsettledError
        return ends


def _where_mass_is(mass: sp.Expr, density: sp.Expr, over: Range) -> Exact:
    """The point up to which `density` has this mass."""
    unknown = replace(over, t=sp.Dummy("q", real=True))
    up_to = replace(over, high=unknown.t, facts=unknown.inside)
    worked = integrate(density, up_to)
    if worked is None or not all(map(over.facts.holds, worked.needs)):
        raise _UnsettledError
    if (value := solved(worked.value, mass, unknown)) is None:
        raise _UnsettledError
    letters = (("from", over.low), ("to", over.high), ("mass", mass))
    step = Step("cdf", up_to.total(density), worked.value, unknown.bounds, letters)
    return Exact(book_form(over.facts.simplified(value), over.facts), (step,))
