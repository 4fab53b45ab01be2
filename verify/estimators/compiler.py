"""Formulas and measures as vectorised functions that take one array a variable.

The arrays broadcast together, and the work is done in place, a block at a time. Nothing is generated
as source code, so no name of a user's is ever run. Where a formula has no real value, the result is NaN.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sympy as sp
from flint import arb, ctx

from verify.estimators.constants import BITS
from verify.estimators.lowering import Lowering
from verify.estimators.program import Graph, Program
from verify.estimators.shortcuts import Bounds, with_quadratics_merged, without_needless_abs
from verify.estimators.tabling import with_tables
from verify.language.functions import Indicator
from verify.model.measure import Kind, Measure, Piece, Span


def compile_formula(formula: sp.Basic, variables: Sequence[sp.Symbol]) -> Program:
    """The value of `formula`; a condition gives 1 or 0."""
    graph = Graph(len(variables))
    with ctx.workprec(BITS):
        return Program(graph, [Lowering(graph, variables).value(formula)])


def compile_log_density(measure: Measure, *, centre: Sequence[float] | None = None) -> Program:
    """The log of the size of the density, and -inf outside the pieces.

    A `centre` near the peak keeps the digits that a very large data set would cancel. A point or a whole
    number gives its mass, which is added to any density there, so pass pieces of one kind.
    """
    lowering = _lowering(measure.variables, centre)
    with ctx.workprec(BITS):
        parts = lowering.scaled(density_formula(measure), signed=False)
        return Program(lowering.graph, [lowering.logarithm(parts, signed=False)])


@dataclass(frozen=True, eq=False)
class ScaledProgram:
    """`program.run` gives a factor, an exponent, and then each further formula that was asked for.

    The compiled value is `scale * factor * exp(exponent)`.
    """

    program: Program
    scale: arb


def compile_scaled(
    formula: sp.Expr,
    variables: Sequence[sp.Symbol],
    *,
    also: Sequence[sp.Basic] = (),
    centre: Sequence[float] | None = None,
    signed: bool = True,
    fast_within: Bounds | None = None,
    near_zero: bool = False,
    tabled: bool = False,
) -> ScaledProgram:
    """`formula` in parts that stay within the range of floats. Unless `signed`, only its size is given.

    With `fast_within`, the program is for inputs within those bounds, and is faster but may overflow. If
    `tabled`, it then also takes exp and log from tables.
    """
    lowering = _lowering(variables, centre, multiply_out=bool(fast_within), near_zero=near_zero)
    graph = lowering.graph
    with ctx.workprec(BITS):
        parts = lowering.scaled(formula, signed)
        factor = parts.factor if signed else graph.apply(np.abs, parts.factor)
        outputs, level = [factor, parts.exponent, *map(lowering.value, also)], 0.0
        if fast_within:
            outputs[1], level = with_quadratics_merged(graph, parts.exponent)
            outputs = (with_tables if tabled else without_needless_abs)(graph, outputs, fast_within)
        return ScaledProgram(Program(graph, outputs), parts.scale * arb(level).exp())


def density_formula(measure: Measure) -> sp.Expr:
    """The sum of the pieces, each zero outside its spans."""
    terms = []
    for piece in measure.pieces:
        spans = [_counted_once(piece, axis, measure.pieces) for axis in range(len(piece.spans))]
        inside = [Indicator(span.contains(x)) for x, span in zip(measure.variables, spans, strict=True)]
        terms.append(sp.Mul(piece.density, *inside))
    return sp.Add(*terms)


def _counted_once(piece: Piece, axis: int, pieces: Sequence[Piece]) -> Span:
    """A span with its ends closed, but for one where another piece takes over."""
    span = piece.spans[axis]
    if span.kind is not Kind.CONTINUOUS:
        return span
    others = [other.spans[axis] for other in pieces if other.spans[axis].kind is Kind.CONTINUOUS]
    return replace(
        span,
        low_open=span.low_open and any(other.high == span.low for other in others),
        high_open=any(other.low == span.high and not other.low_open for other in others),
    )


def _lowering(variables: Sequence[sp.Symbol], centre: Sequence[float] | None, **options: bool) -> Lowering:
    point = None
    if centre is not None:
        point = {x: sp.Rational(float(value)) for x, value in zip(variables, centre, strict=True)}
    return Lowering(Graph(len(variables)), variables, centre=point, **options)
