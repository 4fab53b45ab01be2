"""Special functions that are elementary at their arguments, written so that the rules can see it."""

from __future__ import annotations

import sympy as sp

from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf, GammaTail

# A censored count is a sum of this many terms at most.
_MAX_TERMS = 120


def spelt_out(formula: sp.Expr, t: sp.Symbol) -> sp.Expr:
    """Binomial and Poisson tails in `t` become finite sums, and hyperbolic functions exponentials."""
    hyperbolic = (node for node in formula.atoms(sp.sinh, sp.cosh, sp.tanh) if node.has(t))
    formula = held.substitute(formula, {node: node.rewrite(sp.exp, deep=False) for node in hyperbolic})
    nodes = (node for node in formula.atoms(BetaCdf, GammaCdf, GammaTail) if node.args[0].has(t))
    short = [node for node in nodes if all(a.is_Integer and 0 < a <= _MAX_TERMS for a in node.args[1:])]
    return held.substitute(formula, {node: _finite_sum(node) for node in short})


def _finite_sum(node: sp.Expr) -> sp.Expr:
    if isinstance(node, BetaCdf):
        x, a, b = node.args
        n = a + b - 1
        return x**a * sp.Add(*(sp.binomial(n, a + k) * x**k * (1 - x) ** (b - 1 - k) for k in range(b)))
    x, a = node.args
    tail = sp.exp(-x) * sp.Add(*(x**k / sp.factorial(k) for k in range(a)))
    return tail if isinstance(node, GammaTail) else 1 - tail
