"""A graph laid out as a list of steps, to be run many times."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any, TypeAlias

from flint import acb, arb, arb_series, ctx

from verify.enclosure.curves.arithmetic import COMPLEX, REAL, SERIES
from verify.enclosure.curves.graph import Node, Op, X
from verify.model.balls import ball

Number: TypeAlias = arb | acb | arb_series
_Step = tuple[Node, Callable[..., Any], tuple[Node, ...]]

_TABLES = {arb: REAL, acb: COMPLEX, arb_series: SERIES}
_BINARY = {Op.ADD: operator.add, Op.MUL: operator.mul}


def nodes_in_order(root: Node) -> list[Node]:
    """Each node of the graph once, after its arguments."""
    order: dict[Node, None] = {}

    def visit(node: Node) -> None:
        for argument in node.args:
            if argument not in order:
                visit(argument)
        order[node] = None

    visit(root)
    return list(order)


def _step(node: Node, kind: type) -> _Step:
    if node.op is Op.ROWS:
        return node, node.data, node.args
    if node.op in _BINARY and len(node.args) == 2:
        return node, _BINARY[node.op], node.args
    return node, _TABLES[kind if node.varies else arb][node.op], node.args


class Program:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.nodes = nodes_in_order(root)
        self._steps: dict[type, list[_Step]] = {}
        self._constants: dict[int, dict[Node, arb]] = {}

    def run(self, x: Number, others: Mapping[Node, arb] | None = None) -> Any:
        """The value at `x`, of the same type unless it is constant. `others` gives the remaining leaves."""
        values: dict[Node, Number] = {**self._fixed(), **(others or {}), X: x}
        look_up = values.__getitem__
        for node, function, args in self._steps_for(type(x)):
            values[node] = function(*map(look_up, args))
        return values[self.root]

    def run_each(self, points: Sequence[arb]) -> list[arb]:
        values: dict[Node, Any] = {node: repeat(value) for node, value in self._fixed().items()}
        values[X] = points
        for node, function, args in self._steps_for(arb):
            values[node] = list(map(function, *map(values.__getitem__, args)))
        return [value for value, _ in zip(values[self.root], points, strict=False)]

    def _steps_for(self, kind: type) -> list[_Step]:
        if kind not in self._steps:
            changing = (node for node in self.nodes if node.args and node.leaves != {Op.CONSTANT})
            self._steps[kind] = [_step(node, kind) for node in changing]
        return self._steps[kind]

    def _fixed(self) -> dict[Node, arb]:
        if ctx.prec not in self._constants:
            values: dict[Node, arb] = {}
            for node in self.nodes:
                if node.op is Op.CONSTANT:
                    values[node] = ball(node.data)
                elif node.leaves == {Op.CONSTANT}:
                    values[node] = REAL[node.op](*(values[argument] for argument in node.args))
            self._constants[ctx.prec] = values
        return self._constants[ctx.prec]
