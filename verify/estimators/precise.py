"""A rule's result in ball arithmetic, for claims that floating point cannot settle."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import sympy as sp
from flint import arb, ctx

from verify.estimators.goals import Moments, Total
from verify.estimators.maps import chart
from verify.estimators.rules import EqualSteps, GaussLegendre, Rule, TanhSinh
from verify.estimators.target import Target
from verify.language.held import substitute
from verify.model import balls

# About a second's work.
MAX_NODES = 10_000
_BITS = 512
# Its last node is 2^-914 from the end.
_TANH_SINH_BITS = 1400
# Where the formula has no value at a node, its limit is taken from this near.
_LIMIT_STEP = sp.Rational(1, 2**160)


def precise_value(rule: Rule, target: Target, n: int) -> arb | None:
    """None unless the goal is a formula in sums, there is one variable, and n is modest."""
    goal = target.goal
    if target.dimension > 1 or n * target.density.rows > MAX_NODES or not isinstance(goal, Total | Moments):
        return None
    coordinates = chart(target.density.axes)
    height = coordinates.pulled_back(target.density.formula) * coordinates.jacobian
    terms = [height, *(height * coordinates.pulled_back(weight) for weight in goal.weights)]
    with ctx.workprec(_TANH_SINH_BITS if isinstance(rule, TanhSinh) else _BITS):
        nodes = list(_NODES[type(rule)](rule, n))
        sums = [
            sum((weight * _at(term, coordinates.inputs[0], u) for u, weight in nodes), arb(0))
            for term in terms
        ]
        if isinstance(goal, Total):
            value = arb(goal.coefficient) * sums[0] ** goal.power
            return value.log() if goal.logged else value
        divisor = arb(goal.marginal) if goal.marginal else sums[0]
        return balls.ball(
            goal.formula, {mean: s / divisor for mean, s in zip(goal.means, sums[1:], strict=True)}
        )


def _equal_nodes(rule: EqualSteps, n: int) -> Iterator[tuple[sp.Rational, arb]]:
    for indices in filter(None, rule.parts(n)):
        weights = rule.nodes(n, indices).weights
        for position, index in enumerate(indices):
            # Every weight is a whole number of sixths.
            sixths = round(6 * (weights if isinstance(weights, float) else weights[position]))
            yield (index + sp.Rational(rule.offset)) / n, arb(sixths) / (6 * n)


def _gaussian_nodes(rule: GaussLegendre, n: int) -> Iterator[tuple[arb, arb]]:
    for index in range(n):
        root, weight = arb.legendre_p_root(n, index, weight=True)
        yield (1 + root) / 2, weight / 2


def _tanh_sinh_nodes(rule: TanhSinh, n: int) -> Iterator[tuple[arb, arb]]:
    reach = arb(rule.reach_for(n))
    for index in range(n + 1):
        t = reach * (2 * index - n) / n
        u = 1 / (1 + (-arb.pi() * t.sinh()).exp())
        yield u, 2 * reach * arb.pi() * t.cosh() * u * (1 - u) / n


_NODES: dict[type, Callable[[Any, int], Iterator[tuple[sp.Rational | arb, arb]]]] = {
    EqualSteps: _equal_nodes,
    GaussLegendre: _gaussian_nodes,
    TanhSinh: _tanh_sinh_nodes,
}


def _at(term: sp.Expr, u: sp.Symbol, node: sp.Rational | arb) -> arb:
    if isinstance(node, arb):
        return balls.ball(term, {u: node})
    value = balls.ball(term, {u: balls.rational(node)})
    # A ball cannot tell on which side of a jump it lies, but the exact node can.
    for exact in (node, node + (_LIMIT_STEP if node < 1 else -_LIMIT_STEP)):
        if not (value.is_zero() or value.rel_accuracy_bits() > _BITS // 4):
            value = balls.ball(substitute(term, {u: exact}))
    return value
