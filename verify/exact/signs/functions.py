"""What is known of the usual functions and of list aggregates: signs, bounds and monotonicity."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

import sympy as sp

from verify.exact.signs.certificates import polynomial, term
from verify.exact.signs.sets import ANY, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, ZERO, Signs, of_product
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi
from verify.language.held import HeldGamma, HeldPower
from verify.language.lists import (
    Aggregate,
    Greatest,
    Least,
    Length,
    Product,
    Total,
    anchor,
    open_lists,
    substitute_open,
    total,
)

SignsOf = Callable[[sp.Expr], Signs]
# An expression that is positive (True) or at least non-negative (False).
Lemma = tuple[sp.Expr, bool]

_KEEP_SIGN = (sp.sign, sp.sinh, sp.tanh, sp.atan, sp.asin, sp.asinh, sp.atanh, sp.erf, sp.erfinv, sp.Si)
_POSITIVE = (sp.exp, sp.cosh, sp.erfc, Phi, InvLogit, HeldGamma, HeldPower, Length)
_POSITIVE_FOR_POSITIVE = (sp.gamma, sp.beta, sp.lowergamma, sp.uppergamma, sp.harmonic, sp.LambertW, GammaCdf)
_RISING = (sp.exp, sp.log, sp.sinh, sp.tanh, sp.atan, sp.asin, sp.asinh, sp.erf, sp.erfinv, Phi, InvLogit)
# Least and greatest value, and whether they are out of reach.
_RANGES = {
    **dict.fromkeys((sp.sin, sp.cos, sp.sign), (-1, 1, False)),
    **dict.fromkeys((sp.tanh, sp.erf), (-1, 1, True)),
    **dict.fromkeys((Phi, InvLogit), (0, 1, True)),
    **dict.fromkeys((BetaCdf, GammaCdf, GammaTail, Indicator), (0, 1, False)),
    sp.erfc: (0, 2, True),
    sp.asin: (-sp.pi / 2, sp.pi / 2, False),
    sp.acos: (0, sp.pi, False),
    sp.atan: (-sp.pi / 2, sp.pi / 2, True),
}


def function_signs(node: sp.Expr, signs: SignsOf) -> Signs:
    """The signs of a function's value where it is defined, from those of its arguments."""
    if isinstance(node, _POSITIVE):
        return POSITIVE
    if isinstance(node, (*_KEEP_SIGN, Least, Greatest)):
        return signs(node.args[0])
    if isinstance(node, _POSITIVE_FOR_POSITIVE) and all(signs(each) == POSITIVE for each in node.args):
        return POSITIVE
    rule = _SIGN_RULES.get(node.func)
    return rule(signs, *node.args) if rule else ANY


def _when(holds: bool, then: Signs, otherwise: Signs = ANY) -> Signs:
    return then if holds else otherwise


def _sine(signs: SignsOf, angle: sp.Expr) -> Signs:
    if signs(angle + sp.pi) == POSITIVE == signs(sp.pi - angle):
        return signs(angle)
    return _when(signs(angle) | signs(sp.pi - angle) <= NONNEGATIVE, NONNEGATIVE)


def total_signs(signs: SignsOf, element: sp.Expr) -> Signs:
    return _when(signs(element) >= NONZERO, ANY, signs(element))


def _product(signs: SignsOf, element: sp.Expr) -> Signs:
    return signs(element) | of_product(signs(element), signs(element))


def _extreme(pick: Callable[[int, int], int]) -> Callable[..., Signs]:
    return lambda signs, *members: reduce(
        lambda left, right: frozenset(pick(a, b) for a in left for b in right), map(signs, members)
    )


_SIGN_RULES: dict[type, Callable[..., Signs]] = {
    sp.log: lambda signs, x: signs(x - 1),
    sp.Abs: lambda signs, x: frozenset(map(abs, signs(x))),
    sp.sin: _sine,
    sp.cos: lambda signs, x: _sine(signs, x + sp.pi / 2),
    sp.tan: lambda signs, x: of_product(_sine(signs, x), _sine(signs, x + sp.pi / 2)),
    sp.acos: lambda signs, x: signs(1 - x),
    sp.gamma: lambda signs, x: NONZERO,
    sp.factorial: lambda signs, n: _when(signs(n + 1) == POSITIVE, POSITIVE, NONZERO),
    sp.binomial: lambda signs, n, k: _when(
        signs(n + 1) | signs(k + 1) | signs(n - k + 1) == POSITIVE, POSITIVE
    ),
    sp.polygamma: lambda signs, k, x: _when(
        k.is_Integer and k > 0 and signs(x) == POSITIVE, POSITIVE if k.is_odd else NEGATIVE
    ),
    sp.besselk: lambda signs, order, x: _when(signs(x) == POSITIVE, POSITIVE),
    sp.besseli: lambda signs, order, x: _when(signs(x) | signs(order + 1) == POSITIVE, POSITIVE),
    sp.expint: lambda signs, order, x: _when(signs(x) == POSITIVE, POSITIVE),
    sp.zeta: lambda signs, s, a=sp.S.One: _when(signs(s - 1) | signs(a) == POSITIVE, POSITIVE),
    sp.Min: _extreme(min),
    sp.Max: _extreme(max),
    sp.Piecewise: lambda signs, *branches: frozenset().union(*(signs(value) for value, _ in branches)),
    BetaCdf: lambda signs, x, a, b: _when(signs(x) == POSITIVE, POSITIVE, NONNEGATIVE),
    GammaCdf: lambda signs, x, a: NONNEGATIVE,
    GammaTail: lambda signs, x, a: POSITIVE,
    Indicator: lambda signs, condition: NONNEGATIVE,
    Total: total_signs,
    Product: _product,
}


def lemma(expression: sp.Expr, signs: Signs) -> Iterator[Lemma]:
    """That `expression` has one of `signs`, as inequalities."""
    if -1 not in signs:
        yield expression, 0 not in signs
    if 1 not in signs:
        yield -expression, 0 not in signs


def bounds(atom: sp.Expr, signs: SignsOf) -> Iterator[Lemma]:
    """Inequalities that tie `atom` to constants or to its own arguments."""
    if atom.func in _RANGES:
        low, high, strict = _RANGES[atom.func]
        yield from ((atom - low, strict), (high - atom, strict))
    elif isinstance(atom, sp.exp):
        yield from lemma(atom - 1, signs(atom.args[0]))
    elif isinstance(atom, sp.log):
        yield atom.args[0] - 1 - atom, ZERO.isdisjoint(signs(atom.args[0] - 1))
    elif atom.is_Pow and signs(atom.base) == POSITIVE:
        yield from lemma(atom - 1, of_product(signs(atom.base - 1), signs(atom.exp)))
    elif isinstance(atom, sp.Min | sp.Max):
        yield from ((atom - each if atom.func is sp.Max else each - atom, False) for each in atom.args)
    elif isinstance(atom, sp.Abs):
        yield from ((atom - atom.args[0], False), (atom + atom.args[0], False))
    elif isinstance(atom, sp.floor):
        yield from ((atom.args[0] - atom, False), (atom + 1 - atom.args[0], True))
    elif isinstance(atom, sp.ceiling):
        yield from ((atom - atom.args[0], False), (atom.args[0] + 1 - atom, True))
    elif isinstance(atom, Aggregate):
        yield from _aggregate_bounds(atom, signs)


def _aggregate_bounds(atom: Aggregate, signs: SignsOf) -> Iterator[Lemma]:
    element = atom.args[0]
    count = Length(anchor(element))
    if isinstance(atom, Length):
        yield atom - 1, False
    elif isinstance(atom, Product):
        if signs(element) == POSITIVE:
            yield from lemma(atom - 1, total_signs(signs, element - 1))
    else:
        low, high, whole = Least(element), Greatest(element), total(element, anchor(element))
        yield from ((high - element, False), (element - low, False))
        yield from ((whole - count * low, False), (count * high - whole, False))
        if signs(element) <= NONNEGATIVE:
            yield whole - high, False
    if isinstance(atom, Total) and element.is_Pow and element.exp == 2:
        yield count * atom - total(element.base, anchor(element)) ** 2, False


def ordering(first: sp.Expr, second: sp.Expr, signs: SignsOf) -> Signs:
    """The signs of first - second, for two values of one monotone function."""
    if first.func is not second.func:
        return ANY
    if isinstance(first, _RISING):
        return signs(first.args[0] - second.args[0])
    if isinstance(first, sp.erfc):
        return signs(second.args[0] - first.args[0])
    if first.is_Pow and signs(first.base) == POSITIVE == signs(second.base):
        if first.base == second.base:
            return of_product(signs(first.base - 1), signs(first.exp - second.exp))
        if first.exp == second.exp:
            return of_product(signs(first.exp), signs(first.base - second.base))
    return ANY


def for_whole_lists(expression: sp.Expr) -> Iterator[sp.Expr]:
    """Quantities that have the sign which `expression` has at every element of its lists."""
    lists = open_lists(expression)
    if lists:
        yield total(expression, anchor(expression))
    if len(lists) == 1:
        (name,) = lists
        yield from (substitute_open(expression, {name: pick(name)}) for pick in (Least, Greatest))


def as_one_total(expression: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(element, rest), such that `expression` is the sum of `element` along one list, plus `rest`."""
    lists = frozenset().union(*(open_lists(each.args[0]) for each in expression.atoms(Total, Length)))
    if len(lists) != 1 or open_lists(expression) or not expression.has(Total):
        return None
    elements, rest = [], []
    for monomial, coefficient in polynomial(expression).items():
        whole = term(monomial, coefficient)
        sums = [atom for atom, _ in monomial if isinstance(atom, Total | Length)]
        if len(sums) == 1 and not (weight := whole / sums[0]).has(Total, Length):
            elements.append(weight * sums[0].args[0] if isinstance(sums[0], Total) else weight)
        else:
            rest.append(whole)
    return (sp.Add(*elements), sp.Add(*rest)) if len(elements) > 1 else None
