"""Evidence in the case language's notation."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice

import sympy as sp

from verify.exact.factoring import factored
from verify.exact.facts import Facts
from verify.exact.form import book_form
from verify.judge.numbers import as_ball, digits_text
from verify.judge.solver import Solver
from verify.language.printing import plain
from verify.model.budget import within
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence, Exact, Points, Region, Value

# A longer closed form is no help to a reader; within a sentence, the limit is tighter.
_MAX_NODES = 150
_MAX_CHARACTERS = 300
_MAX_CHARACTERS_IN_SENTENCE = 60
_TIDYING_SECONDS = 0.2


def rows_of(evidence: Evidence) -> Sequence[Sequence[Value]]:
    if isinstance(evidence, Region):
        return evidence.parts
    return evidence.points if isinstance(evidence, Points) else ()


def weakest_kind(evidence: Evidence) -> type[Value]:
    kinds = {type(evidence), *(type(value) for row in rows_of(evidence) for value in row)}
    return Estimate if Estimate in kinds else Enclosure if Enclosure in kinds else Exact


def is_point(part: Sequence[Value]) -> bool:
    return part[0] is part[1] or (isinstance(part[0], Exact) and part[0] == part[1])


@lru_cache(maxsize=1024)
def readable(formula: sp.Expr, conditions: tuple[sp.Basic, ...] = ()) -> sp.Expr | None:
    """`formula` as a book would print it, or None if it is too long to read."""
    if next(islice(sp.preorder_traversal(formula), 4 * _MAX_NODES, None), None) is not None:
        return None
    if not formula.is_Atom:
        formula = within(_TIDYING_SECONDS, lambda: _tidied(formula, conditions), formula)
    too_long = next(islice(sp.preorder_traversal(formula), _MAX_NODES, None), None) is not None
    return None if too_long or len(plain(formula)) > _MAX_CHARACTERS else formula


def _tidied(formula: sp.Expr, conditions: tuple[sp.Basic, ...]) -> sp.Expr:
    if formula.is_Pow and formula.exp == sp.S.Half and formula.base.is_Add:
        return sp.sqrt(_tidied(formula.base, conditions), evaluate=False)
    form = book_form(formula, Facts(conditions))
    # A ratio of two sums, as a mean is, is often far shorter over one denominator.
    return min(form, factored(formula), key=lambda each: len(plain(each))) if formula.is_number else form


def written(evidence: Evidence, show: Callable[[Value], str | None]) -> str | None:
    """A number, set or interval, with each number as `show` gives it; None if that gives None for one."""
    if isinstance(evidence, Diverges):
        return {1: "oo", -1: "-oo", 0: "undefined"}[evidence.sign]
    if isinstance(evidence, Exact | Enclosure | Estimate):
        return show(evidence)
    rows = rows_of(evidence)
    texts = [[show(value) or "" for value in row] for row in rows]
    if not rows or not all(all(row) for row in texts):
        return None
    if isinstance(evidence, Points):
        members = [f"({', '.join(row)})" for row in texts]
    elif all(map(is_point, rows)):
        members = [row[0] for row in texts]
    else:
        return " U ".join(f"[{low}, {high}]" for low, high in texts)
    return members[0] if len(members) == 1 else f"{{{', '.join(members)}}}"


def closed_form_of(
    solver: Solver, evidence: Evidence, printer: Callable[[sp.Expr], str] = plain
) -> str | None:
    def show(value: Value) -> str | None:
        formula = readable(value.formula, solver.known) if isinstance(value, Exact) else None
        return None if formula is None else printer(formula)

    return written(evidence, show)


def decimal_of(solver: Solver, evidence: Evidence, digits: int) -> str | None:
    def show(value: Value) -> str | None:
        if isinstance(value, Exact) and value.formula.is_Integer and abs(value.formula) < 10**digits:
            return str(value.formula)
        number = solver.evaluated(value, digits + 2)
        if isinstance(value, Exact) and value.formula.is_Rational and isinstance(number, Enclosure):
            ends = sp.Rational(text := digits_text(number.ball, digits)) == value.formula
            return re.sub(r"(\.\d*?[1-9])0+(?=e|$)|\.0+(?=e|$)", r"\1", text) if ends else text
        if isinstance(number, Diverges):
            return written(number, show)
        return digits_text(as_ball(number), digits) if isinstance(number, Enclosure | Estimate) else None

    return written(evidence, show)


@lru_cache(maxsize=1024)
def _exact_in_sentence(solver: Solver, evidence: Exact, digits: int) -> str:
    return _in_sentence(solver, evidence, digits)


def _in_sentence(solver: Solver, evidence: Evidence, digits: int) -> str:
    formula, decimal = closed_form_of(solver, evidence), decimal_of(solver, evidence, digits)
    if formula and decimal and formula != decimal and len(formula) <= _MAX_CHARACTERS_IN_SENTENCE:
        return f"{formula} = {decimal}"
    return decimal or formula or "too long to show"


def value_text(solver: Solver, evidence: Evidence, digits: int) -> str:
    """Such as `7/12 = 0.58333333`: the closed form if it is short, and the digits."""
    return (_exact_in_sentence if isinstance(evidence, Exact) else _in_sentence)(solver, evidence, digits)
