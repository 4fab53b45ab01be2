"""Proofs that two formulas are equal, by cases and a normal form.

A proof covers every admissible value at which both formulas are defined and real. Failing to find one
shows nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.normal.field import OutOfGeneratorsError, Ratio, TooLargeError, monic_factors
from verify.exact.normal.form import NormalForm, UnsettledSignError
from verify.exact.normal.remainder import is_zero
from verify.exact.signs.certificates import factored, polynomial
from verify.exact.signs.sets import ZERO, Signs
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import Aggregate, open_lists

# Each level of cases can triple the work.
_MAX_NESTED_CASES = 6
_MAX_TRIED = 20
_FIELD_SIZES = (24, 96, 768)
_SPARE_GENERATORS = 4
_MAX_PASSES = 4
_UNDEFINED = (sp.nan, sp.zoo)


def prove_equal(a: sp.Expr, b: sp.Expr, facts: Facts) -> bool:
    """True only if algebra shows that a = b under `facts`."""
    return prove_signs(a, b, ZERO, facts)


def prove_signs(a: sp.Expr, b: sp.Expr, signs: Signs, facts: Facts) -> bool:
    """True only if algebra shows that a - b always has one of `signs`."""
    a, b = (facts.settled(side) if side.has(*_UNDEFINED) else side for side in (a, b))
    if a.has(*_UNDEFINED) or b.has(*_UNDEFINED):
        return False
    return 0 in signs if a == b else _has_signs(a - b, signs, facts, 0)


def difference_factors(a: sp.Expr, b: sp.Expr, facts: Facts) -> list[sp.Expr]:
    """Formulas whose vanishing makes a = b, as far as one pass of the normal form shows."""
    try:
        form, difference = _normal_form(a - b, facts)
    except (UnsettledSignError, ZeroDivisionError, TooLargeError):
        return []
    factors = monic_factors(difference.above) if difference.above else ()
    return [form.expression(factor) for factor, _ in factors]


def having_sign(value: sp.Expr, sign: int) -> sp.Basic:
    return {-1: sp.Lt, 0: sp.Eq, 1: sp.Gt}[sign](value, 0, evaluate=False)


def cases(value: sp.Expr, facts: Facts) -> Iterator[Facts]:
    """`facts` with each sign that `value` may take; the case of zero comes last."""
    for sign in sorted(facts.signs(value), key=abs, reverse=True):
        narrowed = facts.given(having_sign(value, sign))
        pinned = sign and narrowed.signs(value - sign) == {0}
        yield narrowed.given(sp.Eq(value, sign, evaluate=False)) if pinned else narrowed


def _open_factor(value: sp.Expr, facts: Facts) -> sp.Expr:
    """An irreducible factor of unknown sign, since cases of that can be solved for a name."""
    if value.is_Add:
        above, below = value.as_numer_denom()
        parts = [above, below] if below.free_symbols else [f for f, _ in factored(polynomial(value))[1]]
    else:
        parts = value.args if value.is_Mul else [value.base] if value.is_Pow else []
    part = next((part for part in parts if part.free_symbols and len(facts.signs(part)) > 1), value)
    return part if part == value else _open_factor(part, facts)


def deciding_value(expression: sp.Basic, facts: Facts) -> sp.Expr | None:
    """A value of unknown sign on which a piecewise part of `expression` turns. Conditions come first."""
    nodes = list(sp.postorder_traversal(expression))
    values = [node.lhs - node.rhs for node in nodes if isinstance(node, sp.Rel)]
    for node in nodes:
        if isinstance(node, sp.Min | sp.Max):
            values += [node.args[0] - other for other in node.args[1:]]
        elif isinstance(node, sp.Abs | sp.sign):
            values += node.args
    for value in values:
        is_free = value.free_symbols and value.free_symbols <= expression.free_symbols
        if is_free and not open_lists(value) and len(facts.signs(value)) > 1:
            return _open_factor(value, facts)
    return None


def solved(value: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """One name or list statistic in terms of the rest, given that `value` is 0; empty if none is linear."""
    for monomial, coefficient in sorted(polynomial(value).items(), key=str):
        (atom, power), *others = monomial or [(sp.S.One, 0)]
        if power == 1 and not others and isinstance(atom, sp.Symbol | Aggregate):
            rest = sp.expand_mul(atom - value * int(coefficient.q) / int(coefficient.p))
            if not rest.has(atom):
                return {atom: rest}
    return {}


def _with_equalities(expression: sp.Expr, facts: Facts) -> sp.Expr:
    zeros = [each.lhs - each.rhs for each in facts.conditions if isinstance(each, sp.Eq)]
    while zeros:
        if not open_lists(value := zeros.pop()) and (known := solved(value)):
            expression, *zeros = (substitute(each, known) for each in (expression, *zeros))
    return expression


def _few_values(expression: sp.Expr, facts: Facts) -> list[Facts]:
    """The facts at each value of one name that can only be a small whole number; none without such a name."""
    for name in sorted(expression.free_symbols, key=str):
        if (
            not open_lists(name)
            and facts.is_integer(name)
            and facts.holds((name >= 0) & (name <= _MAX_TRIED))
        ):
            values = (sp.Eq(name, k) for k in range(_MAX_TRIED + 1))
            return [facts.given(value) for value in values if facts.holds(value) is None]
    return []


def _has_signs(difference: sp.Expr, signs: Signs, facts: Facts, depth: int) -> bool:
    """In a case where the formulas are undefined throughout, there is nothing to prove."""
    difference = _with_equalities(facts.settled(difference), facts)
    if difference.has(*_UNDEFINED):
        return depth > 0 and not difference.has(Indicator, sp.Piecewise)
    if (signs != ZERO or difference.is_Rational) and facts.signs(difference) <= signs:
        return True
    try:
        if (value := deciding_value(difference, facts)) is None:
            form, normal = _normal_form(difference, facts)
            if is_zero(form, normal.above):
                return 0 in signs
            if signs != ZERO and facts.signs(form.expression(form.settled(normal))) <= signs:
                return True
            each = _few_values(difference, facts)
            return bool(each) and all(_has_signs(difference, signs, case, depth + 1) for case in each)
    except UnsettledSignError as unsettled:
        value = _open_factor(unsettled.value, facts)
    except ZeroDivisionError:
        return depth > 0
    except (TooLargeError, OutOfGeneratorsError):
        return False
    return depth < _MAX_NESTED_CASES and all(
        _has_signs(difference, signs, case, depth + 1) for case in cases(value, facts)
    )


def _normal_form(expression: sp.Expr, facts: Facts) -> tuple[NormalForm, Ratio]:
    """Passes are repeated while they refine the generators; a field has to be given its size in advance."""
    for size in _FIELD_SIZES:
        form = NormalForm(size, facts)
        with suppress(OutOfGeneratorsError):
            for _ in range(_MAX_PASSES):
                normal = form.afresh(expression)
                if not form.outdated or normal.above.is_zero():
                    break
            if len(form.generators) + _SPARE_GENERATORS <= size:
                return form, normal
    raise TooLargeError
