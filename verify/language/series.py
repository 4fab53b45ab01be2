"""Sums and products: the signs ∑ and ∏, and sums over a range of whole numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp

from verify.language import held, lists
from verify.language.functions import RealFunction
from verify.language.nodes import Node
from verify.language.products import Factor, big_operator, two_readings
from verify.language.vocabulary import FUNCTIONS, Function

if TYPE_CHECKING:
    from verify.language.formulas import Formulas

# A shorter sum is written out, which makes it an ordinary exact formula.
_MAX_WRITTEN_TERMS = 200
_QUICK_FUNCTIONS = (sp.exp, sp.log, sp.gamma, sp.factorial, sp.binomial, sp.beta, RealFunction)
# An upper limit that is one of these, and is not declared, is the length of the list.
_USUAL_LENGTHS = ("n", "N", "m")


def read_sign(formulas: Formulas, factor: Factor, later: Sequence[Factor]) -> tuple[sp.Expr, int]:
    """A ∑ or ∏, and how many of the later factors it takes: up to the last one that varies."""
    node, kind = factor.node, str(big_operator(factor.node))
    name, low, high = _limits(node)
    stop = next((i for i, other in enumerate(later) if big_operator(other.node)), len(later))
    with formulas.binding(name) as index:
        values = list(formulas.factor_values([Factor("*", node.children[-1]), *later[:stop]]))
    taken = max(
        (i for i, value in enumerate(values) if lists.open_lists(value) or value.has(index)), default=0
    )
    # A constant may stand inside a sum or outside it alike, but inside a product it is raised to a power.
    if kind == "prod" and taken < stop and factor.operator != "/":
        raise two_readings(node, node.children[-1], [factor, *later][taken].node, later[stop - 1].node)
    body = sp.Mul(*values[: taken + 1])
    if body.has(index):
        if not (low and high and kind == "sum") or lists.open_lists(body):
            raise node.error(f'"{name}" can only be the index of a data list here, as in y_{name}')
        return _finite_sum(formulas, body, index, low, high), taken
    value = formulas.apply(FUNCTIONS[kind], node, body)
    over = lists.anchor(body)
    if (low and formulas.value(low) != 1) or (high and not _is_length(formulas, high, over)):
        raise node.error(f"this must run over the whole list, from 1 to len({over})")
    return value, taken


def read_sum_over_range(formulas: Formulas, node: Node) -> sp.Expr | None:
    """The argument of `sum(k^2 for k in [1, n])`, or of R's `sum(dbinom(0:6, n, p))`; else nothing."""
    if node.type == "clauses":
        where = node.children[-1]
        if node.operators != ["for"] or where.operators != ["in"] or len(where.children[2].items()) != 2:
            raise node.error('write a sum as "sum(k^2 for k in [1, n])", or over a list as "sum(y^2)"')
        low, high = where.children[2].items()
        if where.children[2].brackets != "[]" and high.text != "oo":
            raise where.children[2].error("a sum includes both of its ends; write them as [first, last]")
        with formulas.binding(where.children[0].text) as index:
            body = formulas.scalar(node.children[0])
        return _finite_sum(formulas, body, index, low, high)
    ranges = [part for part in node.walk() if part.type == "pair" and part.operators == [":"]]
    if len({part.written for part in ranges}) != 1:
        return None
    low, high = ranges[0].operands
    if {low.type, high.type} & {"sum", "product"}:
        raise ranges[0].error("R and MATLAB read this range differently; put each end in brackets")
    with formulas.binding(":") as index:
        body = formulas.scalar(node)
    return _finite_sum(formulas, body, index, low, high)


def _finite_sum(formulas: Formulas, body: sp.Expr, index: sp.Symbol, low: Node, high: Node) -> sp.Expr:
    first, last = formulas.scalar(low), formulas.scalar(high)
    for end, value in ((low, first), (high, last)):
        if value.is_number and not value.is_Integer and (end is low or value != sp.oo):
            raise end.error("the limits of a sum are whole numbers")
    if (last - first).is_negative:
        raise low.error("the lower limit of a sum comes first")
    is_quick = all(isinstance(part, _QUICK_FUNCTIONS) for part in body.atoms(sp.Function))
    if is_quick and first.is_Integer and last.is_Integer and last - first < _MAX_WRITTEN_TERMS:
        terms = (held.substitute(body, {index: sp.Integer(k)}) for k in range(first, last + 1))
        return formulas.apply(Function(lambda: sp.Add(*terms)), low)
    return sp.Sum(body, (index, first, last))


def _is_length(formulas: Formulas, node: Node, over: lists.ListName) -> bool:
    word = node.bare().text
    if word in _USUAL_LENGTHS and formulas.scope.lookup(word) is None:
        return True
    return formulas.agree(formulas.value(node), lists.Length(over))


def _limits(node: Node) -> tuple[str, Node | None, Node | None]:
    """The index of a sign, and its two limits where they are written."""
    scripts = {script.children[0].type: script.children[1] for script in node.children[1:-1]}
    under = scripts["UNDER"].bare() if "UNDER" in scripts else None
    if under and under.type == "chain" and under.operators == ["="]:
        return under.children[0].text, under.children[2], scripts.get("CARET")
    if under and under.type == "NUMBER":
        return "i", under, scripts.get("CARET")
    if under and under.type != "NAME":
        raise under.error("write the limits as _{i=1}^{n}")
    return under.text if under else "i", None, scripts.get("CARET")
