"""The form that a book prints: factored, with factorials where the arguments are whole numbers."""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from verify.exact.factoring import factored
from verify.exact.facts import Facts
from verify.language import held

# Gamma functions this close together are cancelled into a product of their arguments.
_NEIGHBOURS = 12
# A number times a sum of no more terms than this is multiplied out.
_MAX_TERMS = 40


def book_form(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """An equal formula, for all values that the facts admit. Each case of a Piecewise is tidied alone."""
    if isinstance(formula, sp.Piecewise):
        return sp.Piecewise(*((book_form(value, facts.given(when)), when) for value, when in formula.args))
    if formula.is_Atom:
        return formula
    if formula.is_number:
        formula = held.cancel_constants(formula)
        return sp.expand_mul(formula, deep=False) if _is_short_product(formula) else formula
    formula = held.cancel_constants(_as_gammas(facts.simplified(formula), facts))
    divisors = (
        node.base
        for node in formula.atoms(sp.Pow)
        if isinstance(node.base, sp.gamma) and node.exp.is_negative
    )
    # One over a gamma function is zero at a pole, but a common denominator would be undefined there.
    if not all(facts.is_positive(node.args[0]) for node in divisors):
        return formula
    product = _oriented(factored(_cancel_gammas(formula, facts), if_shorter=True), facts)
    return _as_factorials(_into_gammas(product, facts), facts)


def with_factorials(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """Beta functions and binomial coefficients written out, before anything is cancelled."""
    return _as_factorials(_as_gammas(formula, facts), facts)


def _oriented(product: sp.Expr, facts: Facts) -> sp.Expr:
    """Turn each factor that is negative the other way round, and merge the powers that then share a base."""
    factors = []
    for factor in sp.Mul.make_args(product):
        base, power = factor.as_base_exp()
        turn = base.is_Add and power.is_Integer and facts.is_nonnegative(-base)
        factors += [(-1) ** power, (-base) ** power] if turn else [factor]
    sign, product = sp.Mul(*factors).as_coeff_Mul()
    # -(1 - a)/b reads better as (a - 1)/b.
    open_sums = (each for each in sp.Mul.make_args(product) if each.is_Add and not facts.is_nonnegative(each))
    if sign < 0 and (turned := next(open_sums, None)) is not None:
        sign, product = (
            -sign,
            sp.Mul(*(-each if each is turned else each for each in sp.Mul.make_args(product))),
        )
    return _merged_powers(sign * product)


def _is_short_product(number: sp.Expr) -> bool:
    sums = [factor for factor in number.args if factor.as_base_exp()[0].is_Add] if number.is_Mul else []
    return len(sums) == 1 and sums[0].is_Add and len(sums[0].args) <= _MAX_TERMS


def _as_gammas(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """Only where no argument can be a pole, so that the formula keeps its domain."""
    ratios = {}
    for node in formula.atoms(sp.factorial, sp.binomial, sp.beta):
        gammas = held.as_gammas(node) or []
        if isinstance(node, sp.factorial) or all(facts.is_positive(argument) for argument, _ in gammas):
            ratios[node] = sp.Mul(*(held.gamma(argument) ** k for argument, k in gammas))
    return held.substitute(formula, ratios)


def _cancel_gammas(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """Write gamma functions whose arguments differ by whole numbers through the least of them."""
    classes = defaultdict(list)
    for node in formula.atoms(sp.gamma):
        offset, rest = sp.expand_mul(node.args[0]).as_coeff_Add()
        if rest != 0 and offset.is_Rational and facts.is_positive(node.args[0]):
            classes[rest, offset % 1].append((offset, node))
    shifted = {}
    for (rest, _), members in classes.items():
        least = min(offset for offset, _ in members)
        for offset, node in members:
            if offset - least <= _NEIGHBOURS:
                steps = (rest + least + k for k in range(int(offset - least)))
                shifted[node] = sp.Mul(*steps, sp.gamma(rest + least))
    return held.substitute(formula, shifted)


def _into_gammas(product: sp.Expr, facts: Facts) -> sp.Expr:
    """Take factors back into a gamma function beside them: (n + 1) n! is (n + 1)!."""
    powers = dict(factor.as_base_exp() for factor in sp.Mul.make_args(product))
    for node, power in powers.items():
        if not isinstance(node, sp.gamma) or node.is_number:
            continue
        z = node.args[0]
        if powers.get(z) == power and facts.is_positive(z):
            return _into_gammas(product * (sp.gamma(z + 1) / node) ** power / z**power, facts)
    return product


def _as_factorials(formula: sp.Expr, facts: Facts) -> sp.Expr:
    whole = (node for node in formula.atoms(sp.gamma) if facts.is_integer(node.args[0]))
    return held.substitute(formula, {node: held.factorial(node.args[0] - 1) for node in whole})


def _merged_powers(product: sp.Expr) -> sp.Expr:
    """One power of each base, and one exponential."""
    powers: dict[sp.Expr, sp.Expr] = defaultdict(int)
    numbers = []
    for factor in sp.Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        if factor.is_number and base != sp.E:
            numbers.append(factor)
        else:
            powers[base] += exponent
    exponential = held.exp(factored(sp.S(powers.pop(sp.E, 0)), if_shorter=True))
    return sp.Mul(*numbers, exponential, *(sp.Pow(base, exponent) for base, exponent in powers.items()))
