"""A rule's result in ball arithmetic, for claims that floating point cannot settle."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from flint import arb, ctx

from verify.estimators.goals import Moments, Total
from verify.estimators.maps import chart
from verify.estimators.rules import EqualSteps, GaussLegendre, Rule
from verify.estimators.target import Target
from verify.language.held import substitute
from verify.model import balls

# About a second's work.
MAX_NODES = 10_000
_BITS = 512
# Where the formula has no value at a node, its limit is taken from this near.
_LIMIT_STEP = sp.Rational(1, 2**160)


def precise_value(rule: Rule, target: Target, n: int) -> arb | None:
    """None unless this is an equal-step or Gaussian rule in one variable, of modest size."""
    goal = target.goal
    if target.dimension > 1 or n * target.density.rows > MAX_NODES or not isinstance(goal, Total | Moments):
        return None
    if not isinstance(rule, EqualSteps | GaussLegendre):
        return None
    coordinates = chart(target.density.axes)
    height = coordinates.pulled_back(target.density.formula) * coordinates.jacobian
    terms = [height, *(height * coordinates.pulled_back(weight) for weight in goal.weights)]
    with ctx.workprec(_BITS):
        nodes = list(_equal_nodes(rule, n) if isinstance(rule, EqualSteps) else _gaussian_nodes(n))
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


def _gaussian_nodes(n: int) -> Iterator[tuple[arb, arb]]:
    for index in range(n):
        root, weight = arb.legendre_p_root(n, index, weight=True)
        yield (1 + root) / 2, weight / 2


def _at(term: sp.Expr, u: sp.Symbol, node: sp.Rational | arb) -> arb:
    if isinstance(node, arb):
        return balls.ball(term, {u: node})
    value = balls.ball(term, {u: balls.rational(node)})
    # A ball cannot tell on which side of a jump it lies, but the exact node can.
    for exact in (node, node + (_LIMIT_STEP if node < 1 else -_LIMIT_STEP)):
        if not (value.is_zero() or value.rel_accuracy_bits() > _BITS // 4):
            value = balls.ball(substitute(term, {u: exact}))
    return value
