"""A formula along all rows of data at once, which is several times faster than row by row."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from itertools import repeat

import sympy as sp
from mpmath import libmp

from verify.language.functions import InvLogit, Phi
from verify.model.data import Column, Rows
from verify.model.numeric.formula import ROUGH_BITS, Compiler, constant
from verify.model.numeric.nodes import Node, Raw

Floats = Callable[[float], Iterable[float]]
Numbers = Callable[[Raw, int], list[Raw]]

# A step along the rows may lose this many bits; a row that loses more is worked out on its own.
LOSS = 24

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


class RowCompiler(Compiler):
    """A point is the variable's value and the index of a row."""

    def __init__(self, variable: sp.Symbol | None, rows: Rows) -> None:
        super().__init__(variable)
        self.columns: dict[sp.Expr, Column] = dict(zip(rows.names, rows.columns, strict=True))
        self.indices = range(len(rows.counts))
        self.shared = Compiler(variable)

    def polynomial(self, e: sp.Expr) -> Node | None:
        return None

    def build(self, e: sp.Expr) -> Node:
        if e in self.columns:
            above, below = self.columns[e].numerators, self.columns[e].denominator
            return _per_row(lambda point, bits: libmp.from_rational(above[point[1]], below, bits))
        if not e.free_symbols or e.free_symbols & self.columns.keys():
            built = super().build(e)
            return built if self.variable in e.free_symbols or not e.free_symbols else _per_row(built)
        shared = lru_cache(maxsize=8)(self.shared.node(e))
        return lambda point, bits: shared(point[0], bits)

    def values(self, e: sp.Expr, bits: int = ROUGH_BITS, x: Raw | None = None) -> list[Raw]:
        node = self.node(e)
        return [node((x, index), bits) for index in self.indices]

    def floats(self, e: sp.Expr) -> Floats | None:
        """None if `e` holds a function that floats lack."""
        if not e.free_symbols:
            value = float(constant(e, 60))
            return lambda x: repeat(value)
        if e == self.variable:
            return repeat
        if self.variable not in e.free_symbols:
            column = [libmp.to_float(value) for value in self.values(e, 60)]
            return lambda x: column
        known = list(filter(None, map(self.floats, e.args))) if e.func in _FLOAT_FUNCTIONS else []
        if len(known) < len(e.args):
            return None
        function = _FLOAT_FUNCTIONS[e.func]
        if len(known) == 1:
            return lambda x: map(function, known[0](x))
        return lambda x: reduce(lambda a, b: map(function, a, b), [argument(x) for argument in known])

    def numbers(self, e: sp.Expr) -> Numbers:
        """Like a node, but for all rows, and with the bits asked rounded up so that columns are reused."""
        if not e.free_symbols & self.columns.keys():
            node = self.shared.node(e)
            return lambda x, bits: [node(x, bits)] * len(self.indices)
        if self.variable not in e.free_symbols:
            column = lru_cache(maxsize=2)(lambda words: self.values(e, 64 * words))
            return lambda x, bits: column(bits // 64 + 1)
        if e.is_Add:
            return self._column_sum(e)
        if e.is_Mul and not e.atoms(sp.core.relational.Relational):
            factors = [self.numbers(factor) for factor in e.args]
            return lambda x, bits: reduce(
                lambda a, b: list(map(libmp.mpf_mul, a, b, repeat(bits + 8))),
                [f(x, bits + 8) for f in factors],
            )
        if e.func is sp.Abs:
            inner = self.numbers(e.args[0])
            return lambda x, bits: [(0, *value[1:]) for value in inner(x, bits)]
        if e.is_Pow and e.exp.is_Integer and e.exp > 0:
            base, n = self.numbers(e.base), int(e.exp)
            return lambda x, bits: list(
                map(libmp.mpf_pow_int, base(x, bits + n), repeat(n), repeat(bits + 4))
            )
        if e.func is sp.exp:
            return self._column_exp(e, e.args[0])
        if e.is_Pow and self.variable not in e.base.free_symbols and self._is_positive(e.base):
            return self._column_exp(e, e.exp * sp.log(e.base, evaluate=False))
        return lambda x, bits: self.values(e, bits, x)

    def _is_positive(self, e: sp.Expr) -> bool:
        return all(libmp.mpf_sign(value) > 0 for value in self.values(e))

    def _column_exp(self, e: sp.Expr, exponent: sp.Expr) -> Numbers:
        exponents = self.numbers(exponent)

        def exponentials(x: Raw, bits: int) -> list[Raw]:
            values = exponents(x, bits + LOSS)
            if max(value[2] + value[3] for value in values) > LOSS:
                return self.values(e, bits, x)
            return list(map(libmp.mpf_exp, values, repeat(bits + 4)))

        return exponentials

    def _column_sum(self, e: sp.Expr) -> Numbers:
        first, *others = (self.numbers(term) for term in e.args)
        careful = self.node(e)

        def total(x: Raw, bits: int) -> list[Raw]:
            work = bits + LOSS * len(others) + 4
            result = first(x, work)
            cancelled = set()
            for other in others:
                before, result = result, list(map(libmp.mpf_add, result, other(x, work), repeat(work)))
                cancelled |= {
                    index
                    for index, a, b in zip(self.indices, before, result, strict=True)
                    if not b[1] or (a[1] and a[2] + a[3] - b[2] - b[3] > LOSS)
                }
            for index in cancelled:
                result[index] = careful((x, index), bits)
            return result

        return total


def _per_row(node: Node) -> Node:
    known: dict[int, tuple[int, Raw]] = {}

    def value(point: tuple[Raw, int], bits: int) -> Raw:
        entry = known.get(point[1])
        if entry is None or entry[0] < bits:
            entry = known[point[1]] = bits + 64, node(point, bits + 64)
        return entry[1]

    return value
