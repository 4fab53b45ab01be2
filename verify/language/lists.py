"""Sums, products and extremes over data lists of any length.

A list's name stands for one element. The builders pull out whatever does not vary along the list,
so what is left inside are the sufficient statistics: `total((y - mu)^2)` becomes a formula in
`Length(y)`, `Total(y)` and `Total(y^2)`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

import sympy as sp

from verify.language.functions import RealFunction
from verify.language.held import exp, power, substitute

# Multiplying out stops here; beyond it a summand stays whole, which is slower but as right.
_MAX_TERMS = 64


class ListName(sp.Symbol):
    """The name of a data list."""


def list_name(name: str) -> ListName:
    return ListName(name, real=True)


class Aggregate(RealFunction):
    """One number made from all elements of the lists that are open in its argument."""


class Length(Aggregate):
    is_integer = True
    is_positive = True


class Total(Aggregate):
    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        return total(self.args[0].diff(variable), anchor(self.args[0]))


class Product(Aggregate):
    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        factor = self.args[0]
        return self * total(factor.diff(variable) / factor, anchor(factor))


class Least(Aggregate):
    pass


class Greatest(Aggregate):
    pass


def open_lists(expression: sp.Basic) -> frozenset[ListName]:
    """The lists along which `expression` varies: those that are not inside an aggregate."""
    if isinstance(expression, ListName):
        return frozenset([expression])
    if isinstance(expression, Aggregate):
        return frozenset()
    return frozenset().union(*map(open_lists, expression.args))


def substitute_open(expression: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """As `substitute`, but an aggregate such as `mean(x)` still means the whole list."""
    return substitute(expression, {**{node: node for node in expression.atoms(Aggregate)}, **values})


def anchor(expression: sp.Basic) -> ListName:
    """One of the open lists, always the same; they pair up by position, so any gives the length."""
    return min(open_lists(expression), key=str)


def total(summand: sp.Expr, over: ListName) -> sp.Expr:
    """The sum of `summand` along the list `over` and those paired with it."""
    count = Length(over)
    terms = []
    for term in sp.Add.make_args(summand):
        fixed, varying = _partition(term, sp.Mul)
        shift, element = _partition(varying.base, sp.Add) if varying.is_Pow else (sp.S.Zero, varying)
        if shift != 0 and varying.exp == 2 and len(element.free_symbols) == 1:
            # The textbook's completed square, which also loses no digits in floating point.
            first, second = total(element, over), total(element**2, over)
            terms.append(fixed * (count * (shift + first / count) ** 2 + second - first**2 / count))
        else:
            parts = _separate(varying).items()
            terms += [fixed * weight * (count if part == 1 else Total(part)) for part, weight in parts]
    return sp.Add(*terms)


def product(factors: sp.Expr, over: ListName) -> sp.Expr:
    """The product of `factors` along the list `over` and those paired with it."""
    return sp.Mul(*(_product_of_power(factor, over) for factor in sp.Mul.make_args(factors)))


def least(element: sp.Expr) -> sp.Expr:
    return _extreme(element, Least, Greatest)


def greatest(element: sp.Expr) -> sp.Expr:
    return _extreme(element, Greatest, Least)


def _extreme(element: sp.Expr, same: type[Aggregate], opposite: type[Aggregate]) -> sp.Expr:
    if not open_lists(element):
        return element
    shift, varying = _partition(element, sp.Add)
    scale, varying = varying.as_coeff_Mul()
    extreme = same if scale > 0 else opposite
    if extreme is Greatest and isinstance(varying, sp.Abs):
        return shift + scale * sp.Max(greatest(varying.args[0]), -least(varying.args[0]))
    return shift + scale * extreme(varying)


def _product_of_power(whole: sp.Expr, over: ListName) -> sp.Expr:
    base, exponent = whole.as_base_exp()
    if base == sp.E:
        return exp(total(exponent, over))
    if not open_lists(base):
        return power(base, total(exponent, over))
    if base.is_Mul and not any(factor.is_negative for factor in base.args):
        return sp.Mul(*(product(factor**exponent, over) for factor in base.args))
    # SymPy multiplies out (1 + x)/2, which would hide that its product is one of 1 + x.
    content, primitive = base.primitive() if base.is_Add else (1, base)
    if content != 1:
        return power(content, total(exponent, over)) * _product_of_power(primitive**exponent, over)
    # An even power stays inside, so that every factor of a density is positive and has a logarithm.
    if open_lists(exponent) or exponent.is_even:
        return Product(base**exponent)
    return Product(base) ** exponent


def _partition(expression: sp.Expr, operation: type[sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
    """The terms or factors of `expression` that are fixed along the lists, and those that vary."""
    varying, fixed = sp.sift(operation.make_args(expression), lambda part: bool(open_lists(part)), True)
    return operation(*fixed), operation(*varying)


def _separate(expression: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """`expression` as a sum of varying parts, each with its fixed weight."""
    if not open_lists(expression):
        return {sp.S.One: expression}
    parts: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    if expression.is_Add:
        for term in expression.args:
            for part, weight in _separate(term).items():
                parts[part] += weight
        return parts
    if isinstance(expression, sp.exp):
        fixed, varying = _partition(sp.expand_mul(expression.args[0], deep=False), sp.Add)
        return {exp(varying): exp(fixed)}
    if expression.is_Mul:
        first, rest = expression.as_two_terms()
    elif expression.is_Pow and expression.base.is_Add and expression.exp in range(2, 9):
        first, rest = expression.base, expression.base ** (expression.exp - 1)
    elif expression.is_Pow and expression.base.is_Mul and not open_lists(expression.exp):
        fixed, varying = _partition(expression.base, sp.Mul)
        if fixed.is_negative:
            return {expression: sp.S.One}
        return {varying**expression.exp: power(fixed, expression.exp)}
    else:
        return {expression: sp.S.One}
    left, right = _separate(first), _separate(rest)
    if len(left) * len(right) > _MAX_TERMS:
        return {expression: sp.S.One}
    for left_part, left_weight in left.items():
        for right_part, right_weight in right.items():
            parts[left_part * right_part] += left_weight * right_weight
    return parts
