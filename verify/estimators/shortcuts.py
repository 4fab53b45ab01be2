"""Rewrites of a finished graph that save passes over a block, each of which costs about the same."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from verify.estimators.program import Array, Graph, Kernel, Node, Operand, operands_first

Bounds = tuple[float, float]

UNBOUNDED = (-math.inf, math.inf)
# Expanding k (t - a)^2 adds an error of about k a^2 roundings, so above this a term is left as it is.
_MAX_CONSTANT = 50.0
_ON_COEFFICIENTS: dict[Kernel | None, Callable[..., Array]] = {
    np.add: np.add,
    np.subtract: np.subtract,
    np.multiply: np.convolve,
    np.square: lambda coefficients: np.convolve(coefficients, coefficients),
}


def without_needless_abs(graph: Graph, outputs: Sequence[Operand], inputs: Bounds) -> list[Operand]:
    """The same outputs, for inputs within the given bounds."""
    rebuilt: dict[Operand, Operand] = {}
    bounds: dict[Operand, Bounds] = dict.fromkeys(graph.inputs, inputs)
    for node in operands_first(outputs):
        if node.kernel is None:
            continue
        operands = [rebuilt.get(operand, operand) for operand in node.operands]
        known = [bounds[x] if isinstance(x, Node) else (x, x) for x in operands]
        if node.kernel is np.abs and known[0][0] >= 0:
            rebuilt[node] = operands[0]
        else:
            rebuilt[node] = graph.apply(node.kernel, *operands)
            bounds[rebuilt[node]] = _bounds(node.kernel, known)
    return [rebuilt.get(output, output) for output in outputs]


def _bounds(kernel: Kernel, operands: Sequence[Bounds]) -> Bounds:
    """Rounding keeps the order of numbers, so bounds found in floats hold in floats."""
    if kernel in (np.square, np.abs):
        ((low, high),) = operands
        operands = [(max(low, -high, 0.0), max(-low, high))]
    elif kernel is np.divide and operands[1][0] >= 0:
        operands = [operands[0], (abs(operands[1][0]), operands[1][1])]
    elif kernel not in (np.add, np.subtract, np.multiply, np.sqrt, np.exp, np.log):
        return UNBOUNDED
    with np.errstate(all="ignore"):
        corners = kernel(*np.ix_(*operands))
    return UNBOUNDED if np.isnan(corners).any() else (float(corners.min()), float(corners.max()))


@dataclass(frozen=True)
class _Quadratic:
    """The `coefficients` of 1, t and t^2, where t is the value of `base`. A constant has no base."""

    base: Node | None
    coefficients: Array

    @property
    def is_moderate(self) -> bool:
        """Whether products of the coefficients stay within the range of floats."""
        return all(1e-100 < abs(coefficient) < 1e100 for coefficient in self.coefficients if coefficient)


def with_quadratics_merged(graph: Graph, total: Operand) -> tuple[Operand, float]:
    """`total` less a constant, and that constant. Terms that are quadratics in one value become one."""
    quadratics = _quadratics(total)
    groups: dict[Node | None, list[Node]] = defaultdict(list)
    others: list[Operand] = []
    for term in terms_of(total):
        if isinstance(term, Node) and abs(quadratics[term].coefficients[0]) <= _MAX_CONSTANT:
            groups[quadratics[term].base].append(term)
        else:
            others.append(term)
    level = 0.0
    for base, terms in groups.items():
        if base is None or len(terms) == 1:
            others += terms
            continue
        constant, slope, curve = map(float, sum((quadratics[t].coefficients for t in terms), np.zeros(3)))
        others.append(graph.product(graph.sum(graph.product(curve, base), slope) if curve else slope, base))
        level += constant
    return graph.sum(*others), level


def terms_of(total: Operand) -> list[Operand]:
    terms, waiting = [], [total]
    while waiting:
        operand = waiting.pop()
        if isinstance(operand, Node) and operand.kernel is np.add:
            waiting += reversed(operand.operands)
        else:
            terms.append(operand)
    return terms


def _quadratics(output: Operand) -> dict[Node, _Quadratic]:
    """Every node as a quadratic, if only in itself."""
    found: dict[Node, _Quadratic] = {}
    for node in operands_first([output]):
        found[node] = _Quadratic(node, np.array([0.0, 1.0, 0.0]))
        parts = [
            found[x] if isinstance(x, Node) else _Quadratic(None, np.array([x, 0, 0])) for x in node.operands
        ]
        bases = {part.base for part in parts} - {None}
        if node.kernel in _ON_COEFFICIENTS and len(bases) == 1 and all(part.is_moderate for part in parts):
            coefficients = _ON_COEFFICIENTS[node.kernel](*(part.coefficients for part in parts))
            if not coefficients[3:].any():
                found[node] = _Quadratic(bases.pop(), coefficients[:3])
    return found
