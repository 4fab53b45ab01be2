"""Calls: the functions of the vocabulary, and the forms that take conditions or lists."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import sympy as sp

from verify.language.errors import CaseError
from verify.language.functions import BetaCdf, Indicator
from verify.language.nodes import Node
from verify.language.series import read_sum_over_range
from verify.language.vocabulary import FUNCTIONS, Function, function_named

if TYPE_CHECKING:
    from verify.language.formulas import Formulas

# These leave their argument as it is: consoles print them round numbers and lists.
WRAPPERS = frozenset({"float", "float64", "float32", "int64", "array", "tensor", "mpf", "c"})
# Isolating the roots of a longer polynomial takes more than a moment.
_MAX_ROOT_DEGREE = 200
_OF_WRITTEN_LIST: dict[Function, Callable[..., sp.Expr]] = {
    FUNCTIONS["sum"]: sp.Add,
    FUNCTIONS["prod"]: sp.Mul,
    FUNCTIONS["len"]: lambda *values: sp.Integer(len(values)),
    FUNCTIONS["mean"]: lambda *values: sp.Add(*values) / len(values),
    FUNCTIONS["min"]: sp.Min,
    FUNCTIONS["max"]: sp.Max,
}


def vector_items(node: Node) -> Sequence[Node]:
    """The items of `c(a, b)`, `[a, b]` or `array([a, b])`; nothing if the node is no such list."""
    node = node.bare()
    if node.type == "group" or node.callee in WRAPPERS:
        items = node.items()
        return vector_items(items[0]) if len(items) == 1 else items
    return ()


def read_call(formulas: Formulas, node: Node) -> sp.Expr:
    name, items = node.callee, node.items()
    if name in WRAPPERS:
        return formulas.value(node.children[1])
    if form := _FORMS.get(name.lower()):
        usage, read = form
        if (value := read(formulas, node, items)) is None:
            raise node.error(f"write this as {usage}")
        return value
    function = function_named(name)
    if function is None:
        return formulas.other_call(node)
    if len(items) == 1 and function in _OF_WRITTEN_LIST and (written := vector_items(items[0])):
        return formulas.apply(Function(_OF_WRITTEN_LIST[function]), node, *map(formulas.scalar, written))
    if len(items) == 1 and function is FUNCTIONS["sum"]:
        value = read_sum_over_range(formulas, items[0])
        if value is not None:
            return value
    if name == "var" and node.children[0].written != name and node.written.startswith(("np", "numpy")):
        raise node.error("NumPy divides by n and R by n - 1; write var(y) for n - 1, or spell it out")
    if len(items) not in function.arities:
        count = " or ".join(map(str, function.arities[:2]))
        raise node.error(f"{name} takes {count} argument{'s' * (count != '1')}, and has {len(items)}")
    return formulas.apply(function, node, *map(formulas.value, items))


def _indicator(formulas: Formulas, node: Node, items: Sequence[Node]) -> sp.Expr | None:
    return Indicator(sp.And(*map(formulas.condition, items))) if items else None


def _ifelse(formulas: Formulas, node: Node, items: Sequence[Node]) -> sp.Expr | None:
    if len(items) != 3:
        return None
    rows = [(formulas.value(items[1]), formulas.condition(items[0])), (formulas.value(items[2]), sp.true)]
    return _first_that_holds(rows)


def _cases(formulas: Formulas, node: Node, items: Sequence[Node]) -> sp.Expr | None:
    if not items or any(row.type != "clauses" or len(row.operands) != 2 for row in items):
        return None
    return _first_that_holds(
        [(formulas.value(r.children[0]), formulas.condition(r.children[2])) for r in items]
    )


def _first_that_holds(rows: list[tuple[sp.Expr, sp.Basic]]) -> sp.Expr:
    terms, unmet = [], sp.true
    for value, condition in rows:
        terms.append(value * Indicator(sp.And(unmet, condition)))
        unmet = sp.And(unmet, sp.to_nnf(sp.Not(condition), simplify=False))
    return sp.Add(*terms)


def _hyper(formulas: Formulas, node: Node, items: Sequence[Node]) -> sp.Expr | None:
    if len(items) != 3:
        return None
    upper, lower = ([formulas.scalar(part) for part in item.items()] for item in items[:2])
    return formulas.apply(Function(lambda z: sp.hyper(upper, lower, z)), node, formulas.scalar(items[2]))


def _rootof(formulas: Formulas, node: Node, items: Sequence[Node]) -> sp.Expr | None:
    if len(items) != 2 or not 2 <= len(items[0].items()) <= _MAX_ROOT_DEGREE:
        return None
    return formulas.apply(Function(_real_root), node, *map(formulas.scalar, [items[1], *items[0].items()]))


def _real_root(which: sp.Expr, *coefficients: sp.Expr) -> sp.Expr:
    if which.is_Integer and all(coefficient.is_Rational for coefficient in coefficients):
        roots = sp.Poly(coefficients, sp.Symbol("z")).real_roots(radicals=False)
        if 1 <= which <= len(roots):
            return roots[which - 1]
    raise CaseError("rootof needs rational coefficients, and counts the real roots upwards from 1")


def _betainc(formulas: Formulas, node: Node, items: Sequence[Node]) -> sp.Expr | None:
    """MATLAB puts the point first and SciPy puts it last; it is whichever end lies between 0 and 1."""
    if len(items) != 3:
        return None
    first, middle, last = map(formulas.scalar, items)
    orders = [(first, middle, last), (last, first, middle)]
    possible = [order for order in orders if order[0].is_Rational and 0 <= order[0] <= 1]
    is_clear = len(possible) == 1 and first.is_Rational and last.is_Rational
    return BetaCdf(*possible[0]) if is_clear and not any(a.is_nonpositive for a in possible[0][1:]) else None


_Form = tuple[str, Callable[["Formulas", Node, Sequence[Node]], sp.Expr | None]]
_FORMS: dict[str, _Form] = {
    **dict.fromkeys(("indicator", "ind", "i"), ("indicator(condition)", _indicator)),
    "ifelse": ("ifelse(condition, then, otherwise)", _ifelse),
    "cases": ("cases(a if condition; b otherwise)", _cases),
    "hyper": ("hyper([a1, a2], [b1], z)", _hyper),
    "rootof": ("rootof([coefficients from the highest power down], which real root)", _rootof),
    "betainc": ("pbeta(x, a, b), because MATLAB and SciPy order the arguments differently", _betainc),
}
