"""The distribution of one variable, with as many of the others integrated out as have closed forms."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from verify.judge.several.cells import Part, parts_of
from verify.judge.several.elimination import Conditions, Reduced, candidates, eliminate, solve_given
from verify.judge.several.factors import blocks, case, values_of
from verify.judge.several.integrals import MANY_CASES, Reduction, listed_variable
from verify.language.functions import Indicator
from verify.model.evidence import Exact
from verify.model.measure import Kind, Measure, Piece, point


def own_block(measure: Measure, x: sp.Symbol) -> Measure:
    """`measure` without the variables that are independent of `x`: the same marginal, up to a constant."""
    if len(measure.pieces) > 1:
        return measure
    return next(block for block in blocks(*parts_of(measure))[1] if x in block.variables).measure


def marginal_of(measure: Measure, x: sp.Symbol, conditions: Conditions) -> Measure | None:
    parts = fewest_variables(measure, x, conditions)
    if any(part.variables != (x,) for part in parts):
        return None
    return Measure((x,), tuple(part.piece for part in parts))


@lru_cache(maxsize=64)
def fewest_variables(measure: Measure, x: sp.Symbol, conditions: Conditions) -> list[Part]:
    return [left for part in parts_of(measure) for left in _reduced(part, x, conditions)]


def _reduced(part: Part, x: sp.Symbol, conditions: Conditions) -> list[Part]:
    part = _without_independent(part, x, conditions)
    if len(part.variables) == 1:
        return [part]
    if listed := listed_variable(part):
        return _by_cases(part, listed, x, conditions)
    best = [part]
    for other in candidates(part, conditions):
        if other != x and isinstance(reduced := eliminate(part, other, conditions), Reduced):
            found = [left for each in reduced.parts for left in _reduced(each.unweighted, x, conditions)]
            best = min(best, found, key=_most_variables)
            if _most_variables(best) == 1:
                break
    for other in part.variables if _most_variables(best) > 2 else ():
        if other != x and 0 < len(values_of(part, other) or ()) <= MANY_CASES:
            return _by_cases(part, other, x, conditions)
    return best


def _most_variables(parts: list[Part]) -> int:
    return max((len(part.variables) for part in parts), default=1)


def _without_independent(part: Part, x: sp.Symbol, conditions: Conditions) -> Part:
    """`part` with the blocks that do not hold `x` replaced by their masses, if all have closed forms."""
    constant, independent = blocks(part)
    own = next(block for block in independent if x in block.variables)
    masses = [_mass(block, conditions) for block in independent if block != own]
    if not masses or None in masses:
        return part
    return replace(own, piece=replace(own.piece, density=sp.Mul(constant, *masses, own.piece.density)))


def _mass(part: Part, conditions: Conditions) -> sp.Expr | None:
    found = Reduction(conditions, 0, lambda task: solve_given(task, conditions)).integral(part)
    return found.formula if isinstance(found, Exact) and not found.formula.has(sp.oo, sp.nan) else None


def _by_cases(part: Part, listed: sp.Symbol, x: sp.Symbol, conditions: Conditions) -> list[Part]:
    cases = {value: each for value in values_of(part, listed) or [] if (each := case(part, listed, value))}
    if listed != x:
        return [left for each in cases.values() for left in _reduced(each, x, conditions)]
    points = []
    for value, each in cases.items():
        if (mass := _mass(each, conditions)) is None:
            return [part]
        points.append(Part((x,), Piece(mass, (point(value),))))
    return points


def at_value(measure: Measure, x: sp.Symbol, value: sp.Expr) -> list[Part]:
    """The slice where `x` is `value`: from the right at a join, and of masses only if there is no density."""
    parts = parts_of(measure)
    smooth = [part for part in parts if part.spans[x].kind is Kind.CONTINUOUS]
    joins = {part.spans[x].low for part in smooth if not part.spans[x].low_open}
    slices = []
    for part in smooth or parts:
        span = part.spans[x]
        inside = replace(span, high_open=span.high_open or span.high in joins).contains(value)
        if span.kind is Kind.INTEGERS:
            inside &= sp.Eq(sp.floor(value), value)
        slices.append(case(replace(part, weight=Indicator(inside)), x, value))
    return [each for each in slices if each]
