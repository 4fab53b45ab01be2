"""Functions of one variable as graphs over a few operations, and their derivatives.

Nothing is simplified or computed while a graph is built, so it is cheap whatever the numbers in it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cached_property
from typing import Any

import sympy as sp


class Op(Enum):
    """The operand comes first, and then any parameters."""

    VARIABLE = auto()
    CENTRE = auto()  # a real point of the ball or box that the variable ranges over
    CONSTANT = auto()
    COLUMN = auto()  # a number that belongs to one row of data
    ROWS = auto()  # a sum over rows of data
    ADD = auto()
    MUL = auto()
    POWER = auto()  # with a constant exponent
    EXP = auto()
    LOG = auto()
    SIN = auto()
    COS = auto()
    ATAN = auto()
    ASIN = auto()
    ERFC = auto()
    LOG_ERFC = auto()
    SOFTPLUS = auto()  # log(1 + exp(z)); like the one above, its inner value is too wide for a ball
    POLYGAMMA = auto()  # order -1 is log gamma
    POLYGAMMA_GAP = auto()  # (z, order, gap): its value at z + gap less that at z
    GAMMA_CDF = auto()
    GAMMA_TAIL = auto()
    BETA_CDF = auto()
    ABS = auto()
    FLOOR = auto()
    STEP = auto()  # 1 above zero, 0 below, and either at zero
    SPIKE = auto()  # 0 away from zero, where it is undefined: the slope of a step
    GATE = (
        auto()
    )  # (switch, value): their product, and 0 where the switch is 0 even if the value is undefined
    TIGHT = auto()  # two ways to enclose the same function


class Node:
    """`data` is the formula of a constant or a column, and the `RowTotal` of a sum over rows."""

    def __init__(self, op: Op, *args: Node, data: Any = None) -> None:
        self.op, self.args, self.data = op, args, data
        self.leaves: frozenset[Op] = frozenset([op] if not args or op is Op.ROWS else []).union(
            *(argument.leaves for argument in args)
        )
        self.varies = Op.VARIABLE in self.leaves

    def __add__(self, other: Node | int) -> Node:
        return add([self, _node(other)])

    def __radd__(self, other: int) -> Node:
        return self + other

    def __mul__(self, other: Node | int) -> Node:
        return multiply([self, _node(other)])

    def __rmul__(self, other: int) -> Node:
        return self * other

    def __neg__(self) -> Node:
        return self * -1

    def __sub__(self, other: Node | int) -> Node:
        return self + -_node(other)

    def __rsub__(self, other: int) -> Node:
        return -self + other

    def __truediv__(self, other: Node) -> Node:
        return self * other**-1

    def __pow__(self, exponent: sp.Expr | int) -> Node:
        return self if exponent == 1 else ONE if exponent == 0 else Node(Op.POWER, self, constant(exponent))

    def with_args(self, args: Iterable[Node]) -> Node:
        args = tuple(args)
        return self if args == self.args else Node(self.op, *args, data=self.data)

    @cached_property
    def slope(self) -> Node:
        """The derivative. Where it is finite on a ball, the function has no jump there."""
        if not self.varies:
            return ZERO
        if rule := _SLOPES.get(self.op):
            return rule(self, *self.args)
        operand, *parameters = self.args
        if any(parameter.varies for parameter in parameters):
            return constant(sp.nan)
        return _CHAIN[self.op](operand, *parameters) * operand.slope

    @cached_property
    def log_slope(self) -> Node:
        """The derivative of the logarithm, in which the size of a product cancels before it is computed."""
        if not self.varies:
            return ZERO
        if self.op is Op.MUL:
            return add(factor.log_slope for factor in self.args)
        if self.op is Op.POWER:
            return self.args[1] * self.args[0].log_slope
        if self.op is Op.TIGHT and self.args[0].op is Op.MUL:
            return self.args[0].log_slope
        return self.args[0].slope if self.op is Op.EXP else self.slope / self

    @cached_property
    def at_centre(self) -> Node:
        if self.op is Op.TIGHT:
            return self.args[0].at_centre
        return CENTRE if self is X else self.with_args(argument.at_centre for argument in self.args)


X = Node(Op.VARIABLE)
CENTRE = Node(Op.CENTRE)
ZERO = Node(Op.CONSTANT, data=sp.S.Zero)
ONE = Node(Op.CONSTANT, data=sp.S.One)


def constant(value: sp.Expr | int) -> Node:
    value = sp.Integer(value) if isinstance(value, int) else value
    return ZERO if value is sp.S.Zero else ONE if value is sp.S.One else Node(Op.CONSTANT, data=value)


def _node(value: Node | int) -> Node:
    return value if isinstance(value, Node) else constant(value)


def _combine(op: Op, identity: Node, operands: Iterable[Node]) -> Node:
    flat = [part for operand in operands for part in (operand.args if operand.op is op else (operand,))]
    fixed = [part for part in flat if part.leaves == {Op.CONSTANT} and part is not identity]
    others = [part for part in flat if part.leaves != {Op.CONSTANT}]
    if len(fixed) > 1:
        fixed = [Node(op, *fixed)]
    kept = fixed + others
    return identity if not kept else kept[0] if len(kept) == 1 else Node(op, *kept)


def add(terms: Iterable[Node]) -> Node:
    return _combine(Op.ADD, ZERO, terms)


def multiply(factors: Iterable[Node]) -> Node:
    factors = list(factors)
    return ZERO if ZERO in factors else _combine(Op.MUL, ONE, factors)


def exp(x: Node) -> Node:
    return ONE if x is ZERO else Node(Op.EXP, x)


def log(x: Node) -> Node:
    return Node(Op.LOG, x)


def log_gamma(x: Node) -> Node:
    return Node(Op.POLYGAMMA, x, constant(-1))


def sign(x: Node) -> Node:
    return 2 * Node(Op.STEP, x) - 1


def _product_slope(node: Node, *factors: Node) -> Node:
    """Halving keeps the derivative of a long product short."""
    half = len(factors) // 2
    left, right = (
        part[0] if len(part) == 1 else Node(Op.MUL, *part) for part in (factors[:half], factors[half:])
    )
    return left.slope * right + left * right.slope


def _gamma_density(x: Node, a: Node) -> Node:
    return exp((a - 1) * log(x) - x - log_gamma(a))


def _beta_density(x: Node, a: Node, b: Node) -> Node:
    return exp((a - 1) * log(x) + (b - 1) * log(1 - x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b))


_SLOPES: dict[Op, Callable[..., Node]] = {
    Op.VARIABLE: lambda node: ONE,
    Op.ROWS: lambda node, x: Node(Op.ROWS, x, data=node.data.slope),
    Op.ADD: lambda node, *terms: add(term.slope for term in terms),
    Op.MUL: _product_slope,
    Op.EXP: lambda node, x: node * x.slope,
    Op.FLOOR: lambda node, x: Node(Op.SPIKE, Node(Op.SIN, constant(sp.pi) * x)),
    Op.STEP: lambda node, x: Node(Op.SPIKE, x),
    Op.SPIKE: lambda node, x: node,
    Op.GATE: lambda node, switch, value: Node(Op.GATE, switch, value.slope) + switch.slope,
    Op.TIGHT: lambda node, plain, centred: plain.slope,
}

_ERFC_SCALE = -2 * constant(sp.pi) ** -sp.S.Half

# Derivatives with respect to the operand.
_CHAIN: dict[Op, Callable[..., Node]] = {
    Op.POWER: lambda x, exponent: exponent * x ** (exponent.data - 1),
    Op.LOG: lambda x: x**-1,
    Op.SIN: lambda x: Node(Op.COS, x),
    Op.COS: lambda x: -Node(Op.SIN, x),
    Op.ATAN: lambda x: (1 + x**2) ** -1,
    Op.ASIN: lambda x: ((1 - x) * (1 + x)) ** -sp.S.Half,
    Op.ERFC: lambda x: _ERFC_SCALE * exp(-(x**2)),
    Op.LOG_ERFC: lambda x: _ERFC_SCALE * exp(-(x**2) - Node(Op.LOG_ERFC, x)),
    Op.SOFTPLUS: lambda x: exp(-Node(Op.SOFTPLUS, -x)),
    Op.POLYGAMMA: lambda x, order: Node(Op.POLYGAMMA, x, constant(order.data + 1)),
    Op.POLYGAMMA_GAP: lambda x, order, gap: Node(Op.POLYGAMMA_GAP, x, constant(order.data + 1), gap),
    Op.GAMMA_CDF: _gamma_density,
    Op.GAMMA_TAIL: lambda x, a: -_gamma_density(x, a),
    Op.BETA_CDF: _beta_density,
    Op.ABS: sign,
}
