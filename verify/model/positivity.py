"""Looking for a point at which a density is negative or undefined."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, pairwise, product

import sympy as sp
from flint import arb, ctx

from verify.language.errors import CaseError
from verify.language.functions import Indicator
from verify.language.printing import plain
from verify.model.balls import ball, rational
from verify.model.knowledge import Knowledge
from verify.model.measure import Kind, Measure, Piece, Span

# Halving the most doubtful boxes this often finds a dip a millionth of the range wide, in about 20 ms.
_MAX_BOXES = 200
_BITS = 128
_DECADES = (-9, -3, 0, 1, 2, 4, 9)

Box = tuple[tuple[Fraction, Fraction], ...]


def require_nonnegative(measure: Measure, what: str, knowledge: Knowledge) -> None:
    """Raise an error that shows where the density goes negative, if such a place is found."""
    for piece in measure.pieces:
        doubtful = sp.Mul(
            *(f for f in sp.Mul.make_args(piece.density) if not _surely_nonnegative(f, knowledge))
        )
        ends = [end for span in piece.spans for end in (span.low, span.high)]
        if (
            doubtful == 1
            or doubtful.free_symbols - set(measure.variables)
            or any(e.free_symbols for e in ends)
        ):
            continue
        with ctx.workprec(_BITS):
            found = _bad_point(Piece(doubtful, piece.spans), measure.variables)
        if found:
            point, fault = found
            where = ", ".join(f"{n} = {float(x):.6g}" for n, x in zip(measure.variables, point, strict=True))
            raise CaseError(
                f"{what} is {fault} at {where}, through {plain(doubtful)}; check the formula and its range"
            )


def _surely_nonnegative(factor: sp.Expr, knowledge: Knowledge) -> bool:
    base = factor.base if factor.is_Pow else factor
    return knowledge.holds(sp.Ge(base, 0, evaluate=False)) is True


def _first_cuts(span: Span) -> list[Fraction]:
    ends = [
        Fraction(float(ball(end))) if not end.is_Rational else Fraction(end.p, end.q)
        for end in (span.low, span.high)
        if end.is_finite
    ]
    if len(ends) == 2:
        return ends
    steps = [Fraction(10) ** decade for decade in _DECADES]
    centre = ends[0] if ends else Fraction(0)
    downward = [centre - step for step in reversed(steps)] if span.low == -sp.oo else []
    upward = [centre + step for step in steps] if span.high == sp.oo else []
    return [*downward, centre, *upward]


def _halves(box: Box) -> Iterator[Box]:
    return product(*(((low, (low + high) / 2), ((low + high) / 2, high)) for low, high in box))


def _bad_point(piece: Piece, variables: tuple[sp.Symbol, ...]) -> tuple[list[Fraction], str] | None:
    queue: list[tuple[float, int, Box]] = []
    order = count()
    boxes: Iterator[Box] = product(*(pairwise(_first_cuts(span)) for span in piece.spans))
    while True:
        for box in boxes:
            point = [
                Fraction(round((low + high) / 2)) if span.kind is Kind.INTEGERS else (low + high) / 2
                for (low, high), span in zip(box, piece.spans, strict=True)
            ]
            at_point = {name: rational(x) for name, x in zip(variables, point, strict=True)}
            height = ball(piece.density, at_point)
            if height < 0:
                return point, "negative"
            if not height.is_finite() and _has_no_real_value(piece.density, at_point):
                return point, "not a real number"
            over_box = {n: rational(a).union(rational(b)) for n, (a, b) in zip(variables, box, strict=True)}
            if not ball(piece.density, over_box) >= 0:
                heapq.heappush(queue, (float(height) if height.is_finite() else 0.0, next(order), box))
        if not queue or next(order) > _MAX_BOXES:
            return None
        boxes = _halves(heapq.heappop(queue)[2])


def _has_no_real_value(formula: sp.Expr, values: dict[sp.Symbol, arb]) -> bool:
    roots = [node.base for node in formula.atoms(sp.Pow) if node.exp.is_integer is False]
    logs = [node.args[0] for node in formula.atoms(sp.log)]
    guarded = formula.has(Indicator)
    return not guarded and any(ball(argument, values) < 0 for argument in roots + logs)
