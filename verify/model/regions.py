"""Cutting measures by conditions on their variable.

With names in the ends, a span that may be empty is written `[low, Max(low, high)]`, so the ends of
a span are always in order. A range of integers is empty when `high` is `low - 1`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cmp_to_key, lru_cache
from itertools import pairwise

import sympy as sp

from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import Aggregate
from verify.model.branches import on_branches
from verify.model.data import RowSum
from verify.model.knowledge import ARITHMETIC, SIGNS_ALLOWED, Knowledge
from verify.model.knowledge import compare as compare
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.zeros import sign_changes

Spans = tuple[Span, ...]


class _UnorderedError(Exception):
    pass


def _at_most(a: sp.Expr, b: sp.Expr, knowledge: Knowledge, *, strictly: bool = False) -> bool:
    """Whether a <= b is certain."""
    sign = compare(a, b)
    if sign is not None:
        return sign < 0 or (sign == 0 and not strictly)
    return knowledge.holds(a < b if strictly else a <= b) is True


def _higher_start(a: Span, b: Span, knowledge: Knowledge) -> tuple[sp.Expr, bool]:
    if compare(a.low, b.low) == 0:
        return a.low, a.low_open or b.low_open
    for first, second in ((a, b), (b, a)):
        if _at_most(first.low, second.low, knowledge):
            return second.low, second.low_open
    return sp.Max(a.low, b.low), a.low_open or b.low_open


def _mirrored(span: Span) -> Span:
    return Span(-span.high, -span.low, span.kind, span.high_open, span.low_open)


def _whole_start(span: Span, knowledge: Knowledge) -> sp.Expr:
    if span.low == -sp.oo:
        return span.low
    if knowledge.is_integer(span.low):
        return span.low + int(span.low_open)
    return sp.floor(span.low) + 1 if span.low_open else sp.ceiling(span.low)


def whole_numbers(span: Span, knowledge: Knowledge = ARITHMETIC) -> Span:
    """The integers in `span`, with both ends included."""
    return Span(_whole_start(span, knowledge), -_whole_start(_mirrored(span), knowledge), Kind.INTEGERS)


def intersect(span: Span, window: Span, knowledge: Knowledge = ARITHMETIC) -> Span | None:
    """The part of a range that lies in `window`, or None if that surely has no mass."""
    whole = span.kind is Kind.INTEGERS
    if whole:
        window = whole_numbers(window, knowledge)
    low, low_open = _higher_start(span, window, knowledge)
    high, high_open = _higher_start(_mirrored(span), _mirrored(window), knowledge)
    high = -high if -high in (span.high, window.high) else sp.Min(span.high, window.high)
    if (low, high) != (span.low, span.high):
        if _at_most(high, low, knowledge, strictly=whole):
            return None
        if not _at_most(low - int(whole), high, knowledge):
            high = sp.Max(low - int(whole), high)
    return Span(low, high, span.kind, low_open, high_open)


def restricted(measure: Measure, window: Span, knowledge: Knowledge = ARITHMETIC) -> Measure:
    """The part of a one-variable measure that lies in `window`."""
    if (window.low, window.high) == (-sp.oo, sp.oo):
        return measure
    pieces = []
    for piece in measure.pieces:
        if piece.span.kind is not Kind.POINT:
            part = intersect(piece.span, window, knowledge)
            pieces += [Piece(piece.density, (part,))] if part else []
        elif (inside := decided(window.contains(piece.span.low), knowledge)) != sp.false:
            pieces.append(Piece(piece.density * Indicator(inside), piece.spans))
    return Measure(measure.variables, tuple(pieces))


def decided(condition: sp.Basic, knowledge: Knowledge) -> sp.Basic:
    """`condition` without the parts that are known to be true or false."""
    if isinstance(condition, sp.And | sp.Or | sp.Not):
        return condition.func(*(decided(part, knowledge) for part in condition.args))
    known = ARITHMETIC.holds(condition)
    if known is None:
        known = knowledge.holds(condition)
    return condition if known is None else sp.S(known)


def solve_condition(
    condition: sp.Basic, variable: sp.Symbol, span: Span, knowledge: Knowledge = ARITHMETIC
) -> Spans | None:
    """The disjoint parts of `span` where `condition` holds, or None if they cannot be found exactly."""
    if span.kind is Kind.POINT or not condition.has(variable):
        known = decided(substitute(condition, {variable: span.low}), knowledge)
        return {sp.true: (span,), sp.false: ()}.get(known)
    if isinstance(condition, sp.Not):
        return solve_condition(condition.to_nnf(simplify=False), variable, span, knowledge)
    if isinstance(condition, sp.And | sp.Or):
        first, rest = condition.args[0], condition.func(*condition.args[1:])
        is_and = isinstance(condition, sp.And)
        found = () if is_and else solve_condition(first, variable, span, knowledge)
        still_open = solve_condition(first if is_and else ~first, variable, span, knowledge)
        if found is None or still_open is None:
            return None
        for part in still_open:
            more = solve_condition(rest, variable, part, knowledge)
            if more is None:
                return None
            found += more
        return found
    windows = _windows(condition, variable, span, knowledge) if condition.is_Relational else None
    if windows is None:
        return None
    return tuple(filter(None, (intersect(span, window, knowledge) for window in windows)))


def _windows(relation: sp.Basic, variable: sp.Symbol, span: Span, knowledge: Knowledge) -> list[Span] | None:
    difference, allowed = relation.lhs - relation.rhs, SIGNS_ALLOWED[relation.rel_op]
    slope = difference.diff(variable) if difference.is_polynomial(variable) else variable
    if not slope.has(variable):
        rising = _at_most(sp.S.Zero, slope, knowledge, strictly=True)
        if not rising and not _at_most(slope, sp.S.Zero, knowledge, strictly=True):
            return None
        root = -substitute(difference, {variable: sp.S.Zero}) / slope
        below = -1 if rising else 1
        return _joined([-sp.oo, root, sp.oo], [below in allowed, -below in allowed], [0 in allowed])
    if (difference.free_symbols | span.low.free_symbols | span.high.free_symbols) - {variable}:
        return None
    margin = int(span.kind is Kind.INTEGERS)
    try:
        return _windows_between_roots(
            difference, allowed, variable, Span(span.low - margin, span.high + margin)
        )
    except _UnorderedError:
        return None


def _order(a: sp.Expr, b: sp.Expr) -> int:
    sign = compare(a, b)
    if sign is None:
        raise _UnorderedError
    return sign


def _windows_between_roots(
    difference: sp.Expr, allowed: set[int], variable: sp.Symbol, span: Span
) -> list[Span] | None:
    roots = sign_changes(difference, variable, span)
    if roots is None:
        return None
    inside = [root for root in roots if _order(span.low, root) < 0 < _order(span.high, root)]
    cuts = [span.low, *sorted(inside, key=cmp_to_key(_order)), span.high]

    def holds_at(value: sp.Expr) -> bool:
        there = substitute(difference, {variable: value})
        return not there.has(sp.zoo, sp.nan, sp.I) and _order(there, sp.S.Zero) in allowed

    # Only a whole number can carry mass at a cut, and other roots are costly to substitute.
    at_cuts = [holds_at(cut) if cut.is_Integer else 0 in allowed for cut in cuts[1:-1]]
    return _joined(cuts, [holds_at(between(low, high)) for low, high in pairwise(cuts)], at_cuts)


def between(low: sp.Expr, high: sp.Expr) -> sp.Expr:
    """Some point strictly between two ends."""
    if low == -sp.oo:
        return sp.S.Zero if high == sp.oo else high - 1
    return low + 1 if high == sp.oo else (low + high) / 2


def _joined(cuts: list[sp.Expr], in_cells: list[bool], at_cuts: list[bool]) -> list[Span]:
    """The cells and inner cuts that are kept, merged into spans."""
    spans: list[Span] = []
    kept_cuts = [True, *at_cuts, True]
    for index, (low, high) in enumerate(pairwise(cuts)):
        starts, ends = kept_cuts[index], kept_cuts[index + 1]
        follows = index > 0 and in_cells[index - 1]
        if in_cells[index] and follows and starts:
            spans[-1] = replace(spans[-1], high=high, high_open=not ends)
        elif in_cells[index]:
            spans.append(Span(low, high, low_open=not starts, high_open=not ends))
        elif index > 0 and starts and not follows:
            spans.append(Span(low, low))
    return spans


def switches(formula: sp.Basic, variable: sp.Symbol) -> Iterator[tuple[sp.Expr, sp.Basic, sp.Expr, sp.Expr]]:
    """Each node that picks between two formulas, with its condition and both of them."""
    if isinstance(formula, RowSum | Aggregate) or not formula.has(variable):
        return
    if isinstance(formula, Indicator):
        yield formula, formula.args[0], sp.S.One, sp.S.Zero
    elif isinstance(formula, sp.Abs):
        yield formula, formula.args[0] >= 0, formula.args[0], -formula.args[0]
    elif isinstance(formula, sp.Min | sp.Max):
        first, rest = formula.args[0], formula.func(*formula.args[1:])
        yield formula, first <= rest if isinstance(formula, sp.Min) else first >= rest, first, rest
    elif isinstance(formula, sp.sign):
        above, below = Indicator(formula.args[0] > 0), Indicator(formula.args[0] < 0)
        yield formula, sp.true, above - below, above - below
    for argument in formula.args:
        yield from switches(argument, variable)


def _split(piece: Piece, variable: sp.Symbol, knowledge: Knowledge) -> list[Piece]:
    if piece.density == 0:
        return []
    settled, cuts = {}, []
    for node, condition, if_true, if_false in switches(piece.density, variable):
        yes, no = (solve_condition(c, variable, piece.span, knowledge) for c in (condition, ~condition))
        if yes is None or no is None:
            continue
        if yes and no:
            cuts.append([({node: if_true}, span) for span in yes] + [({node: if_false}, span) for span in no])
        else:
            settled[node] = if_true if yes else if_false
    if not settled and not cuts:
        return [piece]
    density = substitute(piece.density, settled)
    parts = cuts[len(cuts) // 2] if cuts else [({}, piece.span)]
    return [
        smooth
        for choice, span in parts
        for smooth in _split(Piece(substitute(density, choice), (span,)), variable, knowledge)
    ]


@lru_cache(maxsize=256)
def smooth_pieces(measure: Measure, knowledge: Knowledge = ARITHMETIC) -> Measure:
    """The same one-variable measure, cut at each jump and kink whose place can be found exactly."""
    branches = (branch for piece in measure.pieces for branch in on_branches(piece, measure.variable))
    pieces = (smooth for branch in branches for smooth in _split(branch, measure.variable, knowledge))
    return Measure(measure.variables, tuple(pieces))


def density_at(measure: Measure, value: sp.Expr) -> sp.Expr:
    """The density at `value`, from the right at a join; or the mass there if the measure has no density."""
    smooth = [piece for piece in measure.pieces if piece.span.kind is Kind.CONTINUOUS]
    joins = {piece.span.low for piece in smooth if not piece.span.low_open}
    total = sp.S.Zero
    if not any(piece.span.contains(value) != sp.false for piece in smooth):
        # An open end of the support has the density's value there, if it has one.
        ends = [p for p in smooth if p.span.low == value] or [p for p in smooth if p.span.high == value]
        there = sp.Add(*(substitute(piece.density, {measure.variable: value}) for piece in ends))
        total = total if there.has(sp.nan) else there
    for piece in smooth or measure.pieces:
        span = replace(piece.span, high_open=True) if piece.span.high in joins else piece.span
        inside = span.contains(value)
        if span.kind is Kind.INTEGERS and value.is_number:
            inside &= sp.Eq(sp.floor(value), value)
        if inside != sp.false:
            total += Indicator(inside) * substitute(piece.density, {measure.variable: value})
    return total
