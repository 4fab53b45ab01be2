"""Global modes. A result is a proof: every point that could be highest has been compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp

from verify.exact import polynomials
from verify.exact.cells import cells, in_order, kinds, point_masses, range_of
from verify.exact.factoring import factored
from verify.exact.facts import Facts
from verify.exact.kernel import Range, decompose
from verify.exact.prove import prove_equal
from verify.exact.rules.series import MAX_WRITTEN_TERMS
from verify.exact.slopes import Slope, Stretch, slope_of, stretches, top_by_cases, top_of_joined
from verify.exact.terms import Term, as_term
from verify.language import held
from verify.model.evidence import Exact, Region, Unknown
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.regions import smooth_pieces
from verify.model.steps import Step
from verify.model.zeros import sign_changes

_UNSETTLED = Unknown("the highest point cannot be found in closed form")


@dataclass(frozen=True)
class _Candidate:
    low: sp.Expr
    high: sp.Expr
    height: sp.Expr


def modes(measure: Measure, facts: Facts) -> Region | Unknown:
    measure = smooth_pieces(measure, facts)
    masses = point_masses(measure, facts)
    if masses is None or kinds(measure) > {Kind.INTEGERS}:
        return _UNSETTLED
    if Kind.INTEGERS in kinds(measure):
        return _whole_modes(measure, facts)
    if not masses:
        return _density_modes(measure, facts)
    if not any(map(facts.is_positive, masses.values())):
        return _UNSETTLED
    return _highest([_Candidate(at, at, mass) for at, mass in masses.items()], facts, ())


def profile(measure: Measure, facts: Facts) -> list[Stretch] | None:
    """The monotone stretches of the whole density, in order."""
    found: list[Stretch] = []
    for cell in cells(measure, facts) or []:
        slope = slope_of(cell)
        more = stretches(slope) if slope else None
        if more is None:
            return None
        found += more
    return found or None


def derivative_steps(measure: Measure, facts: Facts) -> tuple[Step, ...]:
    """As far as calculus goes where the mode has no closed form."""
    slopes = (slope_of(cell) for cell in cells(measure, facts) or [])
    return tuple(slope.steps()[0] for slope in slopes if slope and kinds(measure) == {Kind.CONTINUOUS})


def slope_steps(found: list[Stretch]) -> list[Step]:
    steps = [step for slope in dict.fromkeys(each.slope for each in found) for step in slope.steps()]
    return steps + [
        each.slope.sign_step(each.low, each.high, each.sign) for each in found if each.low != each.high
    ]


def are_equal(a: sp.Expr, b: sp.Expr, facts: Facts) -> bool:
    order = facts.order(a, b)
    return order == {0} or (0 in order and prove_equal(a, b, facts))


def is_continuous(slopes: Sequence[Slope]) -> bool:
    """Whether each cell starts where the one before it ends, and at the same height."""
    joins = [(left, right, left.range.high) for left, right in pairwise(dict.fromkeys(slopes))]
    return all(
        at == b.range.low and are_equal(a.height(at), b.height(at), a.range.facts) for a, b, at in joins
    )


def _density_modes(measure: Measure, facts: Facts) -> Region | Unknown:
    found = profile(measure, facts)
    if found is None:
        return _by_cases(measure, facts)
    steps, tops = slope_steps(found), []
    for index, stretch in enumerate(found):
        at = stretch.high if stretch.sign > 0 else stretch.low
        beyond = found[index + stretch.sign] if 0 <= index + stretch.sign < len(found) else None
        shared = stretch.sign and beyond and beyond.slope is stretch.slope
        # A top inside a cell is counted once, by the stretch that rises to it.
        if not (shared and beyond and (beyond.sign == stretch.sign or stretch.sign < 0)):
            tops.append((stretch, at, at if stretch.sign else stretch.high))
    if any(low.is_infinite or high.is_infinite for _, low, high in tops):
        return _UNSETTLED
    if len({top[1:] for top in tops}) == 1:
        return _highest([_Candidate(*tops[0][1:], sp.S.One)], facts, steps)
    return _highest([_Candidate(low, high, each.slope.height(low)) for each, low, high in tops], facts, steps)


def _by_cases(measure: Measure, facts: Facts) -> Region | Unknown:
    found = cells(measure, facts) or []
    slopes = [slope for cell in found if (slope := slope_of(cell))]
    if not measure.free_names or not 0 < len(slopes) == len(found) or not is_continuous(slopes):
        return _UNSETTLED
    top = top_by_cases(slopes[0]) if len(slopes) == 1 else top_of_joined(slopes)
    if top is None or top is sp.nan:
        return _UNSETTLED
    return Region(((Exact(top), Exact(top)),), tuple(step for slope in slopes for step in slope.steps()))


def _highest(candidates: list[_Candidate], facts: Facts, steps: Sequence[Step]) -> Region | Unknown:
    """The candidates come in rising order of place."""
    if not candidates or any(each.height.has(sp.nan, sp.zoo) for each in candidates):
        return _UNSETTLED
    top = candidates[0].height
    for each in candidates:
        top = each.height if facts.order(each.height, top) == {1} else top
    parts: list[tuple[sp.Expr, sp.Expr]] = []
    for each in candidates:
        if facts.order(each.height, top) == {-1}:
            continue
        if not are_equal(each.height, top, facts):
            return _UNSETTLED
        start = parts.pop()[0] if parts and parts[-1][1] == each.low else each.low
        parts.append((start, each.high))
    if any(facts.order(before[1], after[0]) != {-1} for before, after in pairwise(parts)):
        return _UNSETTLED
    heights = [Step("height", each.height, each.height, (), (("at", each.low),)) for each in candidates]
    compared = heights if len(candidates) > 1 else []
    return Region(tuple((Exact(low), Exact(high)) for low, high in parts), (*steps, *compared))


def _whole_modes(measure: Measure, facts: Facts) -> Region | Unknown:
    t = measure.variable
    ranges = [range_of(piece, t, facts) for piece in measure.pieces]
    if len(set(ranges)) > 1:
        return _UNSETTLED
    over, density = ranges[0], sp.Add(*(piece.density for piece in measure.pieces))
    term = as_term(decompose(density, over)[1])
    points, steps = term and _turning_points(term, over), []
    if term and points:
        weights = [polynomials.polynomial(term.weight, t - over.low + step) for step in (0, 1)]
        ratio = factored(term.ratio(t - over.low) * weights[1] / weights[0])
        steps.append(Step("ratio", held.substitute(density, {t: t + 1}) / density, ratio, (t < over.high,)))
    elif (length := over.high - over.low).is_Integer and length < MAX_WRITTEN_TERMS:
        points = [over.low + j for j in range(int(length) + 1)]
    else:
        return _monotone_mode(density, over)
    return _highest(
        [_Candidate(at, at, held.substitute(density, {t: at})) for at in points or []], facts, steps
    )


def _monotone_mode(density: sp.Expr, over: Range) -> Region | Unknown:
    """An end of a range of whole numbers, if the formula only falls or only rises between them too."""
    found = profile(Measure((over.t,), (Piece(density, (Span(over.low, over.high),)),)), over.facts) or []
    if len(found) != 1 or not found[0].sign or (found[0].low, found[0].high) != (over.low, over.high):
        return _UNSETTLED
    at = over.high if found[0].sign > 0 else over.low
    if at.is_infinite:
        return _UNSETTLED
    return _highest([_Candidate(at, at, found[0].slope.height(at))], over.facts, slope_steps(found))


def _turning_points(term: Term, over: Range) -> list[sp.Expr] | None:
    """The ends, and the whole numbers beside each place where the ratio of neighbouring terms passes 1."""
    facts = over.facts
    j = over.t - over.low
    above, below = sp.fraction(sp.together(term.ratio(j)))
    weights = [polynomials.polynomial(term.weight, j + step) for step in (0, 1)]
    gain = sp.expand(above * weights[1] - below * weights[0]) / below
    signs = over.inside.signs(gain)
    if signs == {-1} or (signs == {1} and over.is_finite):
        return [over.low if signs == {-1} else over.high]
    if gain == 0 or (gain.free_symbols | over.low.free_symbols | over.high.free_symbols) - {over.t}:
        return None
    roots = sign_changes(gain, over.t, Span(over.low, over.high))
    if roots is None:
        return None
    near = [sp.floor(root) + step for root in roots for step in (-1, 0, 1, 2)]
    if not all(at.is_Integer for at in near):
        return None
    last = max([over.low, *near]) + 1
    if over.high == sp.oo and facts.signs(held.substitute(gain, {over.t: last})) != {-1}:
        return None
    ends = [end for end in (over.low, over.high) if end != sp.oo]
    return in_order([*ends, *(at for at in near if over.low <= at <= over.high)], facts)
