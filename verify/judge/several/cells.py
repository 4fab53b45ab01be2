"""Cutting a piece into cells on which its formulas have no jump, kink or pole.

This is cylindrical decomposition. The roots of every edge in the last variable become its limits; the
places where two roots meet, or one ceases to be real, are edges in the variables before it. One sample
point then tells what holds throughout a cell.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import sympy as sp
from flint import arb, ctx

from verify.exact.facts import Facts
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import ListName
from verify.model.balls import ball, truth
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece, Span
from verify.model.zeros import sign_changes

Variables = tuple[sp.Symbol, ...]
Sample = dict[sp.Basic, arb]

MAX_VARIABLES = 3
MAX_CELLS = 150
_BITS = 200
# An unremarkable share of the way across a cell, so that a sample falls on no edge by coincidence.
_SHARE = "0.4371592683"
_SWITCHES = (Indicator, sp.Abs, sp.sign, sp.Min, sp.Max, sp.Piecewise)


class NoCells(Exception):
    """An edge could not be solved for, or there are too many."""


@dataclass(frozen=True)
class Part:
    """A piece, with a weight kept apart from its density."""

    variables: Variables
    piece: Piece
    weight: sp.Expr = sp.S.One

    @property
    def spans(self) -> dict[sp.Symbol, Span]:
        return dict(zip(self.variables, self.piece.spans, strict=True))

    @property
    def ranges(self) -> tuple[sp.Basic, ...]:
        """What holds of the variables wherever there is mass."""
        return tuple(condition for x, span in self.spans.items() for condition in _inside(x, span))

    @property
    def measure(self) -> Measure:
        return Measure(self.variables, (self.piece,))

    @property
    def unweighted(self) -> Part:
        """The same integrand, all of it taken as density."""
        return Part(self.variables, replace(self.piece, density=self.piece.density * self.weight))

    @property
    def is_numeric(self) -> bool:
        return not self.measure.free_names and self.weight.free_symbols <= set(self.variables)

    @property
    def whole_variables(self) -> list[sp.Symbol]:
        return [x for x, span in self.spans.items() if span.kind is not Kind.CONTINUOUS]

    def over(self, x: sp.Symbol, span: Span) -> Part:
        return replace(self, piece=replace(self.piece, spans=tuple({**self.spans, x: span}.values())))

    def substituted(self, values: dict[sp.Basic, sp.Basic]) -> Part:
        """This part with `values` put in, and without any variable that they replace."""
        spans = {x: span.substituted(values) for x, span in self.spans.items() if x not in values}
        piece = Piece(substitute(self.piece.density, values), tuple(spans.values()))
        return Part(tuple(spans), piece, substitute(self.weight, values))


def parts_of(measure: Measure, weight: sp.Expr = sp.S.One) -> list[Part]:
    return [Part(measure.variables, piece, weight) for piece in measure.pieces]


def _inside(x: sp.Symbol, span: Span) -> list[sp.Basic]:
    if span.kind is Kind.INTEGERS:
        return [*sp.And.make_args(span.contains(x)), sp.Contains(x, sp.Integers)]
    return list(sp.And.make_args(replace(span, low_open=True, high_open=True).contains(x)))


def cells(part: Part, order: Variables) -> list[Part]:
    """Cells that cover `part`, with the variables in `order`."""
    with ctx.workprec(_BITS):
        found = list(_refined(part, order))
    if len(found) > MAX_CELLS:
        raise NoCells
    return found


def switches(formula: sp.Basic) -> set[sp.Expr]:
    """The nodes that choose between formulas, other than those that vary along a list."""
    return {node for node in formula.atoms(*_SWITCHES) if not node.atoms(ListName)}


def _refined(part: Part, order: Variables) -> Iterator[Part]:
    """Nested switches are settled from the inside out, and poles once no switch is left."""
    limits = [end for span in part.piece.spans for end in (span.low, span.high)]
    every = switches(sp.Tuple(part.piece.density, part.weight, *limits))
    innermost = [node for node in every if not switches(sp.Tuple(*node.args))]
    edges = [edge for node in innermost for edge in _edges(node)] if innermost else _poles(part)
    walls = [x - end for x, span in part.spans.items() for end in (span.low, span.high) if not switches(end)]
    walls = [wall for wall in walls if not wall.has(sp.oo, -sp.oo)]
    roots = _project([*edges, *walls], order)
    for count, (spans, sample) in enumerate(_lift(roots, order, (), {}, part)):
        if count > MAX_CELLS * len(order):
            raise NoCells
        choices = {node: _choice(node, sample) for node in innermost}
        settled = part.substituted(choices)
        density = settled.piece.density
        for x, span in settled.spans.items():
            if switches(part.spans[x].low) or switches(part.spans[x].high):
                density *= Indicator(span.contains(x))
        cell = Part(order, Piece(density, spans), settled.weight)
        if density != 0 and cell.weight != 0:
            yield from _refined(cell, order) if innermost else [cell]


def _edges(node: sp.Expr) -> list[sp.Expr]:
    if isinstance(node, Indicator | sp.Piecewise):
        return [relation.lhs - relation.rhs for relation in node.atoms(sp.Rel)]
    return [a - b for a, b in combinations(node.args, 2)] or [node.args[0]]


def _domain_edges(formula: sp.Expr) -> set[sp.Expr]:
    bases = {node.base for node in formula.atoms(sp.Pow) if not (node.exp.is_Integer and node.exp > 0)}
    return {edge for edge in bases | {node.args[0] for node in formula.atoms(sp.log)} if edge.free_symbols}


def _poles(part: Part) -> list[sp.Expr]:
    facts = Facts(part.ranges)
    return [
        edge for edge in _domain_edges(part.weight) if not edge.atoms(ListName) and not facts.is_nonzero(edge)
    ]


def _project(edges: list[sp.Expr], order: Variables) -> list[set[sp.Expr]]:
    """For each variable, the formulas in the earlier ones at which it is to be cut."""
    if not order:
        return []
    *earlier, x = order
    roots = {root for edge in edges if edge.has(x) for root in _roots(edge, x)}
    if len(roots) > MAX_CELLS:
        raise NoCells
    remaining = {edge for edge in edges if not edge.has(x)}
    for edge in edges:
        if edge.has(x):
            remaining |= {inner for inner in _domain_edges(edge) if not inner.has(x)}
    for root in roots:
        remaining |= _domain_edges(root) | {edge for node in switches(root) for edge in _edges(node)}
    remaining |= {a - b for a, b in combinations(roots, 2) if a.free_symbols or b.free_symbols}
    return [*_project([edge for edge in remaining if edge.free_symbols], tuple(earlier)), roots]


def _roots(edge: sp.Expr, x: sp.Symbol) -> frozenset[sp.Expr]:
    for form in _forms(edge, x):
        if (roots := sign_changes(form, x, WHOLE_LINE)) is not None:
            if edge.is_polynomial(x) and len(edge.free_symbols) > 1 and sp.degree(edge, x) == 2:
                # A sum of squares touches zero at its vertex without changing sign.
                roots |= _roots(edge.diff(x), x)
            return roots
    raise NoCells


def _forms(edge: sp.Expr, x: sp.Symbol) -> Iterator[sp.Expr]:
    yield edge
    fixed, varying = edge.as_independent(x, as_Add=True)
    yield fixed + sp.logcombine(varying, force=True)
    yield sp.factor_terms(sp.expand_mul(edge))


def _lift(
    roots: list[set[sp.Expr]], order: Variables, spans: tuple[Span, ...], sample: Sample, part: Part
) -> Iterator[tuple[tuple[Span, ...], Sample]]:
    if len(spans) == len(order):
        yield spans, sample
        return
    x = order[len(spans)]
    for (low, start), (high, end) in pairwise(_in_order(roots[len(spans)], sample)):
        inner = {**sample, x: _between(start, end)}
        if not _is_outside(part, inner):
            yield from _lift(roots, order, (*spans, Span(low, high)), inner, part)


def _in_order(roots: set[sp.Expr], sample: Sample) -> list[tuple[sp.Expr, arb | None]]:
    """The distinct real roots at `sample` with their values, from -oo to oo."""
    real = [(root, value) for root in roots if (value := ball(root, sample)).is_finite()]
    kept: list[tuple[sp.Expr, arb]] = []
    for root, value in sorted(real, key=lambda pair: (pair[1].mid(), sp.default_sort_key(pair[0]))):
        if not (kept and kept[-1][1].overlaps(value)):
            kept.append((_smooth(root, sample), value))
    return [(-sp.oo, None), *kept, (sp.oo, None)]


def _smooth(formula: sp.Expr, sample: Sample) -> sp.Expr:
    while nodes := switches(formula):
        formula = substitute(formula, {node: _choice(node, sample) for node in nodes})
    return formula


def _between(low: arb | None, high: arb | None) -> arb:
    share = arb(_SHARE)
    if low is None:
        return (share if high is None else high - share * (1 + abs(high))).mid()
    return (low + share * (1 + abs(low) if high is None else high - low)).mid()


def _is_outside(part: Part, sample: Sample) -> bool:
    ranges = [span.contains(x) for x, span in part.spans.items()]
    known = [each for each in ranges if each.free_symbols <= sample.keys() and not switches(each)]
    return any(truth(each, sample) is not True for each in known)


def _choice(node: sp.Expr, sample: Sample) -> sp.Expr:
    """What a switch comes to in the cell of `sample`."""
    if isinstance(node, sp.Min | sp.Max):
        pick = min if isinstance(node, sp.Min) else max
        return pick(node.args, key=lambda argument: ball(argument, sample).mid())
    if isinstance(node, sp.Piecewise):
        return next((formula for formula, condition in node.args if truth(condition, sample)), sp.nan)
    if isinstance(node, Indicator):
        # An event about a formula that is not real here does not happen.
        return sp.S.One if truth(node.args[0], sample) else sp.S.Zero
    sign = sp.S.NegativeOne if ball(node.args[0], sample) < 0 else sp.S.One
    return sign * node.args[0] if isinstance(node, sp.Abs) else sign
