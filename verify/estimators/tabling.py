"""Rewrites of a graph that give up a few roundings to avoid NumPy's exp and log, where those are slow."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from verify.estimators import kernels, lookups
from verify.estimators.program import Array, Graph, Kernel, Node, Operand, operands_first
from verify.estimators.shortcuts import Bounds, terms_of, without_needless_abs

# Beyond this power, repeated squaring takes as long as a logarithm.
_MAX_POWER = 1000
_PROBES = 256
# Probes have found the peak if two of them are within this many nats of each other.
_NEAR_PEAK = 20.0
# A multiple of this is a knot of the table for exp, and stays exact when multiplied by a power.
_SHIFT_STEP = 2.0**-4
_LOOKUPS: dict[Kernel, Kernel] = {
    np.exp: lookups.exp,
    np.log: lookups.log,
    kernels.log_abs_1p: lambda z, out: lookups.log(np.abs(np.add(z, 1, out=out), out=out), out),
}
# These turn a small error into a small error, as a comparison, a floor or a division by log(1) would not.
_STEADY = (np.add, np.subtract, np.multiply, np.square, np.abs, np.minimum, np.maximum, np.exp)


def with_tables(graph: Graph, outputs: Sequence[Operand], inputs: Bounds) -> list[Operand]:
    """The same `factor * exp(exponent)` and further outputs, with one exponent for the whole block.

    A whole power leaves the exponent, which saves its logarithm: x^k exp(y) is (x exp(y/k))^k. Unlike x^k
    alone, that base peaks where the mass does, so once it is scaled to 1 there the power cannot overflow.
    """
    factor, exponent, *others = outputs
    base, power, rest = _whole_power(graph, exponent)
    parts = without_needless_abs(graph, [factor, base, rest, *others], inputs)
    factor, base, rest, *others = _with_lookups(graph, parts)
    if not isinstance(rest, Node):
        return [factor, rest, *others]
    rest = _divided(graph, rest, power) or graph.product(1 / power, rest)
    # It varies with no input, so it is one number.
    shift = Node(partial(_peak, power), (base, rest), frozenset())
    root = graph.product(base, graph.apply(lookups.shifted_exp, rest, shift))
    return [graph.product(factor, graph.power(root, power)), graph.product(float(power), shift), *others]


def _whole_power(graph: Graph, exponent: Operand) -> tuple[Operand, int, Operand]:
    """x, k and y such that `exponent` is k log(x) + y, where x is not negative and has the shape of y."""
    terms = terms_of(exponent)
    for index, term in enumerate(terms):
        match term:
            case Node(np.multiply, (float(power), Node(np.log, (Node(np.abs) as base,)))):
                rest = graph.sum(*terms[:index], *terms[index + 1 :])
                is_alike = isinstance(rest, Node) and rest.inputs == base.inputs
                if is_alike and power.is_integer() and 1 < abs(power) <= _MAX_POWER:
                    return graph.power(base, 1 if power > 0 else -1), int(abs(power)), rest
    return 1.0, 1, exponent


def _divided(graph: Graph, value: Operand, divisor: int) -> Operand | None:
    """`value / divisor` with no further step, if the constants in it can take the division."""
    match value:
        case float():
            return value / divisor
        case Node(np.multiply, (first, second)) if part := _divided(graph, first, divisor):
            return graph.product(part, second)
        case Node(np.add, (first, second)):
            left, right = _divided(graph, first, divisor), _divided(graph, second, divisor)
            return left and right and graph.sum(left, right)
    return None


def _with_lookups(graph: Graph, outputs: Sequence[Operand]) -> list[Operand]:
    """The same outputs, with exp and log from tables wherever only steady kernels come after them."""
    nodes = operands_first(outputs)
    delicate = set(operands_first([x for node in nodes if node.kernel not in _STEADY for x in node.operands]))
    rebuilt: dict[Operand, Operand] = {}
    for node in nodes:
        if node.kernel and node not in delicate:
            operands = [rebuilt.get(operand, operand) for operand in node.operands]
            rebuilt[node] = graph.apply(_LOOKUPS.get(node.kernel, node.kernel), *operands)
    return [rebuilt.get(output, output) for output in outputs]


def _peak(power: int, base: Array | float, logs: Array, out: Array) -> None:
    """About the greatest of log(base) + logs: from a few points, unless the peak falls between them."""
    for stride in (1 + logs.size // _PROBES, 1):
        heights = np.log(np.ravel(base)[::stride]) + logs.ravel()[::stride]
        top = heights.max()
        if np.count_nonzero(heights > top - _NEAR_PEAK / power) > 1:
            break
    out[...] = np.round(top / _SHIFT_STEP) * _SHIFT_STEP
