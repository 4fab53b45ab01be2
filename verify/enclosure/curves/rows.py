"""Sums over thousands of rows of data, without a pass over all of them for each value.

On a wide ball, neighbouring rows are taken together as one ball. On a narrow one, the sum comes from a
Taylor polynomial that is made once for a whole disc, with Cauchy's bound on the remainder.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, reduce

from flint import acb, arb, arb_poly, arb_series, ctx, fmpq

from verify.enclosure.curves.arithmetic import coefficients, series_length
from verify.enclosure.curves.graph import Node, Op
from verify.enclosure.curves.program import Number, Program, nodes_in_order
from verify.model.ball_functions.real import NAN, ZERO, hull
from verify.model.balls import ball
from verify.model.data import Rows

_SAMPLE_ROWS = 16
# A group of rows may be this many times as uncertain as a single row.
_GROUP_EXCESS = 3
# A polynomial serves this part of the radius on which the sum is bounded; so the remainder falls as 3^-k.
_REACH = 3
# Cauchy's bound costs one more term for every few bits of the sum's size on the disc.
_MAX_SIZE = 2**80
_SHRINK = 0.75
_MAX_SHRINKS = 200
_SPARE_BITS = 32


class RowGroup:
    """Some rows: how many there are, and for each column a ball that holds all of their values."""

    def __init__(self, table: RowTable, rows: list[int]) -> None:
        self.table, self.rows = table, rows
        self.count = sum(table.counts[row] for row in rows)
        self.columns = {
            leaf: reduce(hull, (values[row] for row in rows)) for leaf, values in table.columns().items()
        }

    @cached_property
    def halves(self) -> tuple[RowGroup, RowGroup]:
        whole = self.table.everything.columns
        widest = max(
            self.columns, key=lambda leaf: float(self.columns[leaf].rad() / whole[leaf].rad().max(1e-300))
        )
        values = self.table.columns()[widest]
        rows = sorted(self.rows, key=lambda row: float(values[row]))
        return RowGroup(self.table, rows[: len(rows) // 2]), RowGroup(self.table, rows[len(rows) // 2 :])


@dataclass(frozen=True)
class _Polynomial:
    centre: arb
    radius: arb
    size: arb
    terms: arb_poly
    length: int
    bits: int

    def reaches(self, x: arb | acb) -> bool:
        return bool((x - self.centre).abs_upper() * _REACH <= self.radius)

    def derivative(self, order: int, x: arb | acb) -> arb | acb:
        """Coefficient k is at most size / radius^k, so the bound on a term halves with each step."""
        polynomial = self.terms
        for _ in range(order):
            polynomial = polynomial.derivative()
        offset = x - self.centre
        ratio = offset.abs_upper() / self.radius
        first_left_out = (
            self.size * (self.length / self.radius) ** order * ratio.upper() ** (self.length - order)
        )
        error = arb(0, (2 * first_left_out).upper())
        return polynomial(offset) + (acb(error, error) if isinstance(x, acb) else error)


class RowTable:
    """One row's term, the numbers that it needs from each row, and what has been learnt of the sum."""

    def __init__(self, term: Node, rows: Rows) -> None:
        self.term, self.rows, self.counts = term, rows, rows.counts
        self.polynomials: list[_Polynomial] = []
        self._columns: dict[int, dict[Node, list[arb]]] = {}

    @cached_property
    def everything(self) -> RowGroup:
        return RowGroup(self, list(range(len(self.counts))))

    def columns(self) -> dict[Node, list[arb]]:
        enough = [bits for bits in self._columns if bits >= ctx.prec]
        if enough:
            return self._columns[min(enough)]
        given = {
            name: [arb(fmpq(numerator, column.denominator)) for numerator in column.numerators]
            for name, column in zip(self.rows.names, self.rows.columns, strict=True)
        }
        rows = [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
        self._columns[ctx.prec] = {
            leaf: given.get(leaf.data) or [ball(leaf.data, row) for row in rows]
            for leaf in nodes_in_order(self.term)
            if leaf.op is Op.COLUMN
        }
        return self._columns[ctx.prec]


class RowTotal:
    """The sum of a table's terms as a function, or its derivative of some order."""

    def __init__(self, table: RowTable, lower: RowTotal | None = None) -> None:
        self.table = table
        self.term: Node = lower.term.slope if lower else table.term
        self.order: int = lower.order + 1 if lower else 0
        self._plain_sum: RowTotal = lower._plain_sum if lower else self
        self._program = Program(self.term)

    @cached_property
    def slope(self) -> RowTotal:
        return RowTotal(self.table, self)

    def __call__(self, x: Number) -> Number:
        if isinstance(x, arb_series):
            return self._row_by_row(x)
        if not x.is_finite():
            return x
        # Any polynomial will do for a range. At a point, only a much higher precision is worth a new one.
        bits = min(ctx.prec, x.rel_accuracy_bits() + _SPARE_BITS)
        polynomial = next(
            (e for e in self.table.polynomials if 3 * e.bits >= 2 * bits and e.reaches(x)), None
        )
        count = self.table.everything.count
        # Near a peak the sum varies by about this much, and rows in groups would hide that.
        narrow = math.sqrt(count)
        if polynomial is None and isinstance(x, arb) and self._plain_sum._spread(x) * count < narrow:
            polynomial = self._plain_sum._expand(x)
        return polynomial.derivative(self.order, x) if polynomial else self._in_groups(x)

    def _terms(self, x: Number, rows: range) -> list[Number]:
        columns = self.table.columns().items()
        return [self._program.run(x, {leaf: values[row] for leaf, values in columns}) for row in rows]

    def _row_by_row(self, x: Number) -> Number:
        columns, total = self.table.columns().items(), x * 0
        for row, count in enumerate(self.table.counts):
            total += self._program.run(x, {leaf: values[row] for leaf, values in columns}) * count
        return total

    def _spread(self, x: arb | acb) -> arb:
        """The typical uncertainty of one row's term."""
        size = len(self.table.counts)
        terms = self._terms(x, range(0, size, max(1, size // _SAMPLE_ROWS)))
        return sum((term.rad() if term.is_finite() else NAN for term in terms), ZERO) / len(terms)

    def _in_groups(self, x: arb | acb) -> arb | acb:
        allowed = _GROUP_EXCESS * self._spread(x)
        if not allowed.is_finite():
            return x * NAN
        if allowed * self.table.everything.count < 1:
            return self._row_by_row(x)
        total, groups = x * 0, [self.table.everything]
        while groups and total.is_finite():
            group = groups.pop()
            term = self._program.run(x, group.columns)
            if len(group.rows) == 1 or (term.is_finite() and term.rad() <= allowed):
                total += term * group.count
            else:
                groups += group.halves
        return total

    def _expand(self, x: arb) -> _Polynomial | None:
        centre = x.mid()
        least = (x - centre).abs_upper() * _REACH
        radius = (4 * abs(centre) + 4).mid()
        for _ in range(_MAX_SHRINKS):
            if not radius > least:
                break
            value = self._in_groups(acb(arb(centre, radius), radius.union(ZERO)))
            if value.is_finite() and value.abs_upper() < _MAX_SIZE:
                size = value.abs_upper()
                length = math.ceil((ctx.prec - _SPARE_BITS + math.log2(2 + float(size))) / math.log2(_REACH))
                with series_length(length):
                    polynomial = arb_poly(coefficients(self._row_by_row(arb_series([centre, 1])), length))
                self.table.polynomials.append(_Polynomial(centre, radius, size, polynomial, length, ctx.prec))
                return self.table.polynomials[-1]
            radius = (radius * _SHRINK).mid()
        return None
