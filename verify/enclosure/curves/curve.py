"""A function of one variable: its values, its range on a ball, and its size on a complex box.

Plain ball arithmetic overestimates p^x (1-p)^(n-x) on a ball of radius r by a factor near exp(n r). So a
range is also taken in the mean value form about the centre c, f(c) exp((x - c) f'/f), whose excess
is only near exp(n r^2), and the two are intersected. Sums are centred likewise.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from flint import acb, arb, arb_series

from verify.enclosure.curves.arithmetic import coefficients, series_length
from verify.enclosure.curves.graph import CENTRE, Node, Op, X, add, exp, multiply
from verify.enclosure.curves.program import Program, nodes_in_order
from verify.model.ball_functions.real import ZERO

_OFFSET = X - CENTRE
_TINY = arb(2) ** -80
# A factor with a power up to this may well have zeros, where f'/f is of no use, and is never steep.
_GENTLE_POWERS = range(5)


class Curve:
    def __init__(self, node: Node) -> None:
        self.node = node

    @cached_property
    def slope(self) -> Curve:
        return Curve(self.node.slope)

    @cached_property
    def log_slope(self) -> Curve:
        return Curve(self.node.log_slope)

    def at(self, x: arb) -> arb:
        return self._plain.run(x)

    def at_each(self, points: Sequence[arb]) -> list[arb]:
        return self._plain.run_each(points)

    def over(self, x: arb) -> arb:
        """The range on a ball that may be wide."""
        return self._centred.run(x, {CENTRE: x.mid()})

    def size_around(self, centre: arb, across: arb, up: arb) -> arb:
        """A bound on |f| in the box centre ± across ± i up, finite only if f is holomorphic there.

        The upper half is enough: f is real on the real line, so the lower half is its mirror image.
        """
        box = acb(centre + arb(0, across.upper()), up.union(ZERO))
        value = self._centred.run(box, {CENTRE: box.real.mid()})
        return value.abs_upper() if value.is_finite() else arb.pos_inf()

    def is_regular_at(self, x: arb) -> bool:
        """Whether ball arithmetic can show the function to be holomorphic in a tiny box around `x`."""
        reach = _TINY * (x.abs_upper() if x > 0 or x < 0 else _TINY)
        return bool(self.size_around(x, reach, reach).is_finite())

    def taylor(self, x: arb, length: int) -> list[arb]:
        """The first `length` Taylor coefficients about `x`."""
        with series_length(length):
            series = self._plain.run(arb_series([x, 1])) + arb_series([])
        return coefficients(series, length)

    @cached_property
    def _plain(self) -> Program:
        return Program(self.node)

    @cached_property
    def _centred(self) -> Program:
        tight: dict[Node, Node] = {}
        for node in nodes_in_order(self.node):
            tight[node] = _centred(node.with_args(tight[argument] for argument in node.args))
        return Program(tight[self.node])


def _is_steep(factor: Node) -> bool:
    return factor.op is Op.EXP or (factor.op is Op.POWER and factor.args[1].data not in _GENTLE_POWERS)


def _by_mean_value(node: Node) -> Node:
    return Node(Op.TIGHT, node, node.at_centre + node.slope * _OFFSET)


def _centred(node: Node) -> Node:
    """A sum over rows is left alone: its value at the centre would cost a pass over all of them."""
    if node.op in (Op.SIN, Op.COS) and node.varies:
        # Arb's own range is only good to 30 bits, which 1 - cos(x) soon uses up.
        return _by_mean_value(node)
    if node.op not in (Op.ADD, Op.MUL):
        return node
    chosen = [part for part in node.args if part.varies and Op.ROWS not in part.leaves]
    if node.op is Op.MUL:
        chosen = list(filter(_is_steep, chosen))
    if len(chosen) < 2:
        return node
    others = [part for part in node.args if part not in chosen]
    plain = Node(node.op, *chosen)
    if node.op is Op.ADD:
        return add([*others, _by_mean_value(plain)])
    return multiply([*others, Node(Op.TIGHT, plain, plain.at_centre * exp(plain.log_slope * _OFFSET))])
