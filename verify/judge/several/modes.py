"""Joint modes. Maximising over one variable at a time is global at each step, and so in the end."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import sympy as sp

from verify.judge.several.cells import Part, parts_of
from verify.judge.several.elimination import Conditions, may_be_conjugate, solve_given
from verify.judge.several.factors import blocks, case, separate, sign_of, values_of
from verify.judge.several.integrals import listed_variable
from verify.language.held import substitute
from verify.model.evidence import Evidence, Exact, Points, Region, Unknown, Value
from verify.model.knowledge import compare
from verify.model.measure import Measure, Piece
from verify.model.tasks import Modes, Task

Located = dict[sp.Symbol, Value]


def joint_modes(
    measure: Measure, conditions: Conditions, one: Callable[[Task], Evidence], digits: int | None
) -> Evidence:
    """With `digits`, what has no closed form is searched for numerically."""
    found = _profiled(parts_of(measure)[0], conditions, one) if len(measure.pieces) == 1 else None
    if found:
        return Points(tuple(tuple(mode[x] for x in measure.variables) for mode in found))
    if digits is None:
        return Unknown("the equations for the joint mode have no solution in closed form")
    # NumPy is loaded only for a case that needs it.
    from verify.judge.several.summits import summits

    return summits(measure, digits)


def _profiled(part: Part, conditions: Conditions, one: Callable[[Task], Evidence]) -> list[Located] | None:
    each = [_of_block(block, conditions, one) for block in blocks(part)[1]]
    if not all(each):
        return None
    return [
        {x: value for mode in modes for x, value in mode.items()} for modes in product(*filter(None, each))
    ]


def _of_block(part: Part, conditions: Conditions, one: Callable[[Task], Evidence]) -> list[Located] | None:
    if len(part.variables) == 1:
        values = _points(one(Modes(part.measure, *part.variables)))
        return [{part.variables[0]: value} for value in values or []]
    if listed := listed_variable(part):
        return _best_case(part, listed, conditions, one)
    for x in part.variables:
        if (best := _best_given_others(part, x, conditions)) is None:
            continue
        profile = part.substituted({x: best})
        modes = None if profile.piece.density.has(sp.nan, sp.zoo) else _profiled(profile, conditions, one)
        for mode in modes or []:
            exact = {y: value.formula for y, value in mode.items() if isinstance(value, Exact)}
            if (value := substitute(best, exact)).has(*part.variables, sp.nan, sp.zoo):
                return None
            mode[x] = Exact(value)
        if modes:
            return modes
    return None


def _best_case(
    part: Part, x: sp.Symbol, conditions: Conditions, one: Callable[[Task], Evidence]
) -> list[Located] | None:
    best: list[Located] = []
    top = sp.S.Zero
    for value in values_of(part, x) or []:
        if (each := case(part, x, value)) is None:
            continue
        modes = _profiled(each, conditions, one)
        at = {y: found.formula for y, found in modes[0].items() if isinstance(found, Exact)} if modes else {}
        height = substitute(each.piece.density, at)
        if not modes or height.has(sp.nan, sp.zoo) or (order := compare(height, top)) is None:
            return None
        located = [{**mode, x: Exact(value)} for mode in modes]
        best, top = {1: (located, height), 0: (best + located, top), -1: (best, top)}[order]
    return best


def _best_given_others(part: Part, x: sp.Symbol, conditions: Conditions) -> sp.Expr | None:
    if not may_be_conjugate(part, x) or any(span.low.has(x) or span.high.has(x) for span in part.piece.spans):
        return None
    density, _ = separate(part.piece.density, x)
    measure = Measure((x,), (Piece(sign_of(density, part) * density, (part.spans[x],)),))
    values = _points(solve_given(Modes(measure, x), (*conditions, *part.ranges)))
    return values[0].formula if values and len(values) == 1 and isinstance(values[0], Exact) else None


def _points(modes: Evidence) -> list[Value] | None:
    if not isinstance(modes, Region) or any(low is not high and low != high for low, high in modes.parts):
        return None
    return [low for low, _ in modes.parts]
