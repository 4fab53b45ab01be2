"""Conditions: chains of relations, `in`, `and` and `or`."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import sympy as sp

from verify.language.nodes import Node

Value = Callable[[Node], sp.Expr]

_RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_TRUTHS = {"otherwise": sp.true, "True": sp.true, "False": sp.false}


def condition(node: Node, value: Value) -> sp.Basic:
    """`and` binds more tightly than `or`, and a comma is `and`. `value` builds the formulas."""
    node = node.bare()
    if node.type == "logic":
        alternatives = [[condition(node.children[0], value)]]
        for operator, operand in zip(node.children[1::2], node.operands[1:], strict=True):
            if operator.type == "OR":
                alternatives.append([])
            alternatives[-1].append(condition(operand, value))
        return sp.Or(*(sp.And(*parts) for parts in alternatives))
    if node.type == "listing":
        return sp.And(*(condition(operand, value) for operand in node.operands))
    if node.text in _TRUTHS:
        return _TRUTHS[node.text]
    if node.type != "chain":
        raise node.error(f'a condition such as "p < 0.5" is needed here, not "{node.written}"')
    links = zip(node.children[1::2], pairwise(node.operands), strict=True)
    return sp.And(*(_relation(sign, value(left), right, value) for sign, (left, right) in links))


def _relation(sign: Node, left: sp.Expr, right: Node, value: Value) -> sp.Basic:
    if sign.text != "in":
        return _compare(sign, sign.text, left, value(right))
    if right.text.lower() in ("integers", "z"):
        return sp.Contains(left, sp.S.Integers, evaluate=False)
    ends = [value(item) for item in right.items()] if right.type == "group" else []
    if right.brackets == "{}":
        return sp.Or(*(_compare(sign, "=", left, end) for end in ends))
    if len(ends) != 2:
        raise right.error('"in" needs a range such as [0, 1], or a set such as {1, 2}')
    above = _compare(sign, ">" if right.brackets[0] == "(" else ">=", left, ends[0])
    return sp.And(above, _compare(sign, "<" if right.brackets[1] == ")" else "<=", left, ends[1]))


def _compare(sign: Node, relation: str, left: sp.Expr, right: sp.Expr) -> sp.Basic:
    if relation not in _RELATIONS:
        raise sign.error(f'a condition cannot use "{sign.written}"; use =, <, <=, > or >=')
    try:
        return _RELATIONS[relation](left, right)
    except (TypeError, ValueError, ArithmeticError):
        raise sign.error("these two cannot be compared, because one is not a real number") from None
