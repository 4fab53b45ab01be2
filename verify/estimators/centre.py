"""Formulas as their change from a point, which keeps the digits that large terms would cancel.

With 10^12 trials, x log p + (n - x) log(1 - p) has terms of 10^11 that vary by about 1 over the
posterior. Their changes from the peak are about 10^6, and so are five digits more accurate.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp
from flint import arb

from verify.estimators import kernels
from verify.estimators.constants import ball, to_float
from verify.estimators.program import Graph, Operand
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.model.data import RowSum

# Sums over rows are dear, and the comparisons in the others have no answer where a side is infinite.
_NOT_CENTRED = (RowSum, kernels.Expm1, Indicator, sp.Piecewise, sp.Min, sp.Max)


@dataclass(frozen=True)
class Centre:
    """`point` is empty if there is no centre. `lower` gives the node for a formula's plain value."""

    graph: Graph
    point: Mapping[sp.Symbol, sp.Rational]
    lower: Callable[[sp.Expr], Operand]

    def value(self, formula: sp.Expr) -> arb:
        """NaN, which fails every comparison, unless there is a centre and a cheap, finite value there."""
        if not self.point or formula.has(*_NOT_CENTRED):
            return arb("nan")
        value = ball(substitute(formula, self.point))
        return value if value.is_finite() else arb("nan")

    def change(self, formula: sp.Expr) -> Operand:
        """`formula` less its value at the centre, without forming the two and subtracting."""
        graph = self.graph
        if not formula.free_symbols:
            return 0.0
        if formula.is_Add:
            return graph.sum(*map(self.change, formula.args))
        if formula.is_Mul:
            return self._change_of_product(*formula.as_two_terms())
        start = float(self.value(formula))
        subtracted = graph.sum(self.lower(formula), -start)
        if isinstance(formula, sp.exp) and start:
            return graph.product(start, graph.apply(np.expm1, self.change(formula.args[0])))
        is_power = formula.is_Pow and not formula.exp.free_symbols
        if not (is_power or isinstance(formula, sp.log)) or not abs(inner := self.value(formula.args[0])) > 0:
            return subtracted
        ratio = graph.product(float(1 / inner), self.change(formula.args[0]))
        near = graph.apply(np.log1p, ratio)
        if is_power:
            near = graph.product(start, graph.apply(np.expm1, graph.product(to_float(formula.exp), near)))
        return graph.apply(kernels.where, graph.apply(np.greater, ratio, -0.5), near, subtracted)

    def _change_of_product(self, first: sp.Expr, rest: sp.Expr) -> Operand:
        graph = self.graph
        change = graph.product(float(self.value(first)), self.change(rest))
        if not first.free_symbols:
            return change
        return graph.sum(change, graph.product(self.change(first), self.lower(rest)))
