"""Rewriting one node of a formula where the signs of its arguments allow."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import sympy as sp

from verify.exact.signs.sets import NONNEGATIVE, NONPOSITIVE
from verify.language import held

if TYPE_CHECKING:
    from verify.exact.facts import Facts


def settle(facts: Facts, node: sp.Basic) -> sp.Basic:
    if isinstance(node, sp.Rel | sp.Contains):
        truth = facts.holds(node)
        return node if truth is None else sp.true if truth else sp.false
    if isinstance(node, sp.Abs):
        return _magnitude(facts, node.args[0])
    if isinstance(node, sp.sign) and len(signs := facts.signs(node)) == 1:
        return sp.Integer(*signs)
    if isinstance(node, sp.floor | sp.ceiling):
        whole, rest = sp.sift(sp.Add.make_args(node.args[0]), facts.is_integer, binary=True)
        return sp.Add(*whole) + node.func(sp.Add(*rest))
    if isinstance(node, sp.Min | sp.Max):
        beaten, kept = NONNEGATIVE if node.func is sp.Min else NONPOSITIVE, list(node.args)
        for member in node.args:
            if any(other != member and facts.order(member, other) <= beaten for other in kept):
                kept.remove(member)
        return node if len(kept) == len(node.args) else node.func(*kept)
    return node


def _magnitude(facts: Facts, value: sp.Expr) -> sp.Expr:
    if facts.is_nonnegative(value):
        return value
    if facts.is_nonnegative(-value):
        return -value
    return sp.Mul(*map(partial(_magnitude, facts), value.args)) if value.is_Mul else sp.Abs(value)


def split_power(facts: Facts, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base.is_Mul:
        # A factor that may be zero leaves the sign of the others open, unless all are known.
        known = facts.is_nonnegative if all(map(facts.is_nonnegative, base.args)) else facts.is_positive
        apart, rest = sp.sift(base.args, known, binary=True)
        if apart:
            return sp.Mul(
                *(split_power(facts, f, exponent) for f in apart), held.power(sp.Mul(*rest), exponent)
            )
    elif isinstance(base, sp.exp):
        return held.exp(base.args[0] * exponent)
    elif base.is_Pow and (facts.is_nonnegative(base.base) or base.exp.is_even):
        return split_power(facts, _magnitude(facts, base.base), base.exp * exponent)
    return held.power(base, exponent)


def split_log(facts: Facts, value: sp.Expr) -> sp.Expr:
    if value.is_Mul:
        apart, rest = sp.sift(value.args, facts.is_nonnegative, binary=True)
        if apart:
            return sp.Add(*map(partial(split_log, facts), apart), sp.log(sp.Mul(*rest)))
    elif isinstance(value, sp.exp):
        return value.args[0]
    elif isinstance(value, sp.Pow | held.HeldPower):
        base, exponent = value.args
        if facts.is_positive(base) or (facts.is_nonnegative(base) and facts.is_nonzero(exponent)):
            return exponent * split_log(facts, base)
    return sp.log(value)
