"""Sums over many rows of data: row by row in mpmath, or roughly in floats while scanning."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import repeat
from typing import Any

import sympy as sp
from mpmath import libmp

from verify.language.functions import InvLogit, Phi
from verify.model.data import Column, Rows, RowSum
from verify.model.numeric import nodes
from verify.model.numeric.formula import ROUGH_BITS, Compiler, constant
from verify.model.numeric.nodes import Node, Raw

Floats = Callable[[float], Iterable[float]]

_FLOAT_FUNCTIONS: dict[type, Callable[..., float]] = {
    sp.Add: operator.add,
    sp.Mul: operator.mul,
    sp.Min: min,
    sp.Max: max,
    sp.Pow: math.pow,
    sp.exp: math.exp,
    sp.log: math.log,
    sp.Abs: abs,
    sp.sin: math.sin,
    sp.cos: math.cos,
    sp.atan: math.atan,
    sp.cosh: math.cosh,
    sp.erf: math.erf,
    sp.erfc: math.erfc,
    sp.gamma: math.gamma,
    sp.loggamma: math.lgamma,
    sp.factorial: lambda n: math.gamma(n + 1),
    InvLogit: lambda z: 1 / (1 + math.exp(-z)),
    Phi: lambda z: math.erfc(-z / math.sqrt(2)) / 2,
}


def rows_at(rows: Rows, indices: Sequence[int]) -> Rows:
    columns = tuple(Column(tuple(c.numerators[i] for i in indices), c.denominator) for c in rows.columns)
    return Rows(rows.names, columns, tuple(rows.counts[i] for i in indices))


def spread_rows(rows: Rows, count: int) -> Rows:
    """About `count` rows at even ranks of each column, with its least and greatest."""
    last, chosen = len(rows.counts) - 1, set()
    for column in rows.columns:
        order = sorted(range(last + 1), key=column.numerators.__getitem__)
        chosen |= {order[last * k // (count - 1)] for k in range(count)}
    return rows_at(rows, sorted(chosen))


class _RowCompiler(Compiler):
    """A point is the variable's value and the index of a row."""

    def __init__(self, variable: sp.Symbol | None, rows: Rows) -> None:
        super().__init__(variable)
        self.columns = dict(zip(rows.names, rows.columns, strict=True))
        self.shared = Compiler(variable)

    def line(self, e: sp.Expr) -> Node | None:
        return None

    def build(self, e: sp.Expr) -> Node:
        if e in self.columns:
            column = self.columns[e]
            return lambda point, bits: libmp.from_rational(
                column.numerators[point[1]], column.denominator, bits
            )
        if not e.free_symbols or e.free_symbols & self.columns.keys():
            built = super().build(e)
            return built if self.variable in e.free_symbols or not e.free_symbols else _per_row(built)
        shared = lru_cache(maxsize=8)(self.shared.node(e))
        return lambda point, bits: shared(point[0], bits)


def _per_row(node: Node) -> Node:
    known: dict[int, tuple[int, Raw]] = {}

    def value(point: Any, bits: int) -> Raw:
        entry = known.get(point[1])
        if entry is None or entry[0] < bits:
            entry = known[point[1]] = bits + 64, node(point, bits + 64)
        return entry[1]

    return value


def row_values(e: sp.Expr, rows: Rows, bits: int = ROUGH_BITS) -> list[Raw]:
    node = _RowCompiler(None, rows).node(e)
    return [node((None, index), bits) for index in range(len(rows.counts))]


@lru_cache(maxsize=64)
def row_signs(e: sp.Expr, rows: Rows) -> list[int]:
    return [libmp.mpf_sign(value) for value in row_values(e, rows)]


@lru_cache(maxsize=32)
def row_sum(whole: RowSum, variable: sp.Symbol | None, *, rough: bool) -> Node:
    template, rows = whole.args
    term = _RowCompiler(variable, rows).node(template)
    counts = [libmp.from_int(count) for count in rows.counts]
    exact = nodes.add([partial(_counted, term, index, count) for index, count in enumerate(counts)])
    if not rough or not whole.free_symbols:
        return exact
    floats = _in_floats(template, variable, rows)

    @lru_cache(maxsize=1024)
    def roughly(x: Raw) -> Raw:
        with suppress(OverflowError, ValueError, ZeroDivisionError):
            place = libmp.to_float(x, strict=True)
            if floats and (place or not x[1]):
                total = math.fsum(map(operator.mul, floats(place), rows.counts))
                if math.isfinite(total):
                    raw: Raw = libmp.from_float(total)
                    return raw
        return exact(x, 64)

    return lambda x, bits: roughly(x)


def _counted(term: Node, index: int, count: Raw, x: Raw, bits: int) -> Raw:
    value: Raw = term((x, index), bits)
    return value if count == libmp.fone else libmp.mpf_mul(value, count)


def _in_floats(e: sp.Expr, variable: sp.Symbol | None, rows: Rows) -> Floats | None:
    """The values of `e` along the rows; None if it holds a function that floats lack."""
    if not e.free_symbols:
        value = float(constant(e, 60))
        return lambda x: repeat(value)
    if e == variable:
        return repeat
    if variable not in e.free_symbols:
        column = [libmp.to_float(value) for value in row_values(e, rows, 60)]
        return lambda x: column
    arguments = [_in_floats(a, variable, rows) for a in e.args] if e.func in _FLOAT_FUNCTIONS else [None]
    known = [argument for argument in arguments if argument]
    if len(known) < len(arguments):
        return None
    function = _FLOAT_FUNCTIONS[e.func]
    if len(known) == 1:
        return lambda x: map(function, known[0](x))
    return lambda x: reduce(lambda a, b: map(function, a, b), [argument(x) for argument in known])
