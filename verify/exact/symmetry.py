"""Measures that are their own mirror image, or its negative."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from verify.exact.cells import in_order, range_of
from verify.exact.factoring import factored
from verify.exact.facts import Facts
from verify.exact.kernel import Range, decompose
from verify.exact.mass import posed
from verify.exact.polynomials import coefficients, degree
from verify.exact.prove import prove_equal
from verify.language import held
from verify.model.data import RowSum
from verify.model.divergence import divergence
from verify.model.evidence import Exact
from verify.model.measure import Kind, Measure
from verify.model.regions import restricted, smooth_pieces
from verify.model.steps import Step
from verify.model.tasks import Integral, is_numeric

# Mirroring each piece against each other is quadratic in their number.
_MAX_PIECES = 12


def centre(measure: Measure, facts: Facts, parity: int = 1) -> sp.Expr | None:
    """A point about which the measure is even, or with `parity` -1 odd, if one can be shown."""
    t, measure = measure.variable, smooth_pieces(measure, facts)
    if len(measure.pieces) > _MAX_PIECES or any(piece.density.has(RowSum) for piece in measure.pieces):
        return None
    pieces = [(piece, range_of(piece, t, facts)) for piece in measure.pieces]
    for middle in _guesses(measure, [over for _, over in pieces], facts):
        unmatched = list(pieces)
        for piece, over in pieces:
            ends = (2 * middle - over.high, 2 * middle - over.low)
            alike = (each for each in unmatched if each[0].span.kind is piece.span.kind)
            facing = (each for each in alike if (each[1].low, each[1].high) == ends)
            mirrored = parity * held.substitute(piece.density, {t: 2 * middle - t})
            twin = next((each for each in facing if _are_same(mirrored, each[0].density, each[1])), None)
            if twin is None or (piece.span.kind is Kind.INTEGERS and not facts.is_integer(2 * middle)):
                break
            unmatched.remove(twin)
        else:
            return middle
    return None


def odd_integral(task: Integral, facts: Facts) -> Exact | None:
    """Zero, for an integrand that is odd about some point and whose integral converges absolutely."""
    measure = restricted(task.measure.times(task.weight), task.window, facts)
    if (
        (task.weight == 1 and not task.conditional)
        or not is_numeric(task)
        or centre(measure, facts, -1) is None
    ):
        return None
    if divergence(replace(task, conditional=False)) is not None:
        return None
    return Exact(sp.S.Zero, (Step("odd", posed(measure, facts), sp.S.Zero),))


def _guesses(measure: Measure, ranges: list[Range], facts: Facts) -> list[sp.Expr]:
    """Half-way between the outer ends or, on the whole line, between the centres of the polynomials."""
    ends = in_order((end for over in ranges for end in (over.low, over.high)), facts)
    if not ends or ends[0].is_infinite != ends[-1].is_infinite:
        return []
    if finite := [end for end in ends if not end.is_infinite]:
        return [(finite[0] + finite[-1]) / 2]
    centres = set()
    exponents = [
        decompose(piece.density, over)[1].exponent for piece, over in zip(measure.pieces, ranges, strict=True)
    ]
    sums = set().union(*(piece.density.atoms(sp.Add) for piece in measure.pieces))
    # The terms of a polynomial exponent have centres of their own, which say nothing.
    for node in exponents if all(degree(each, measure.variable) for each in exponents) else sums:
        if (terms := coefficients(node, measure.variable, 4)) and len(terms) > 1:
            centres.add(factored(-terms[-2] / ((len(terms) - 1) * terms[-1])))
    outer = in_order(centres, facts)
    halfway = [(outer[0] + outer[-1]) / 2, outer[0] / 2, outer[-1] / 2] if outer else []
    # Centres with names in them have no order, but their mean needs none.
    mean = [sp.Add(*centres) / len(centres)] if centres and not outer else []
    return list(dict.fromkeys([sp.S.Zero, *halfway, *mean]))


def _are_same(first: sp.Expr, second: sp.Expr, over: Range) -> bool:
    if over.low == over.high:
        return bool(held.substitute(first - second, {over.t: over.low}) == 0)
    constant, ratio = decompose(_canonical(first, over.t) / _canonical(second, over.t), over)
    terms = coefficients(ratio.exponent, over.t)
    if ratio.lines or ratio.others or terms is None or any(factored(c) != 0 for c in terms[1:]):
        return False
    return prove_equal(constant * held.exp(terms[0]), sp.S.One, over.facts)


def _canonical(formula: sp.Expr, t: sp.Symbol) -> sp.Expr:
    """With each short polynomial multiplied out, so that equal ones are written alike."""
    if not formula.has(t) or formula == t:
        return formula
    is_sum = formula.is_Add or (formula.is_Mul and formula.args[0].is_Number)
    if is_sum and (terms := coefficients(formula, t, 4)):
        return sp.Add(*(sp.expand(c) * t**k for k, c in enumerate(terms)))
    return held.rebuild(formula, [_canonical(argument, t) for argument in formula.args])
