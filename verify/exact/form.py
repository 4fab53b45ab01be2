"""The form that a book prints: factored, with factorials where the arguments are whole numbers."""

from __future__ import annotations

from collections import defaultdict

import sympy as sp

from verify.exact.facts import Facts
from verify.language import held
from verify.language.lists import Aggregate

# Gamma functions this close together are cancelled into a product of their arguments.
_NEIGHBOURS = 12
# Factoring is skipped for a formula that would multiply out to more terms, or holds longer numbers.
_MAX_TERMS = 400
_MAX_BITS = 400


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
    product = _oriented(factored(_cancel_gammas(formula, facts)), facts)
    return _as_factorials(_into_gammas(product, facts), facts)


def with_factorials(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """Beta functions and binomial coefficients written out, before anything is cancelled."""
    return _as_factorials(_as_gammas(formula, facts), facts)


def factored(formula: sp.Expr) -> sp.Expr:
    """Factor `formula` as a rational function of its names, functions and irrational powers."""
    masks: dict[sp.Expr, sp.Dummy] = defaultdict(sp.Dummy)
    factors = []
    for factor in sp.Mul.make_args(_masked(formula, masks)):
        small = _terms(factor) <= _MAX_TERMS and not factor.is_Atom
        factors.append(sp.factor(factor) if small else factor)
    return held.substitute(sp.Mul(*factors), {mask: node for node, mask in masks.items()})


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
    return bool(number.is_Mul and sum(factor.is_Add for factor in number.args) == 1 and _terms(number) <= 40)


def _as_gammas(formula: sp.Expr, facts: Facts) -> sp.Expr:
    """Only where no argument can be a pole, so that the formula keeps its domain."""
    ratios = {}
    for node in formula.atoms(sp.factorial, sp.binomial, sp.beta):
        first, last = node.args[0], node.args[-1]
        above, below = [first + 1], []
        if isinstance(node, sp.binomial):
            below = [last + 1, first - last + 1]
        elif isinstance(node, sp.beta):
            above, below = [first, last], [first + last]
        if isinstance(node, sp.factorial) or all(map(facts.is_positive, above + below)):
            ratios[node] = sp.Mul(*map(held.gamma, above)) / sp.Mul(*map(held.gamma, below))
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


def _masked(formula: sp.Expr, masks: dict[sp.Expr, sp.Dummy]) -> sp.Expr:
    """A rational function in which a mask stands for each other part; b^(a + 2) is b^2 times that for b^a."""
    if formula.is_Add or formula.is_Mul:
        return formula.func(*(_masked(argument, masks) for argument in formula.args))
    if formula.is_Rational and max(formula.p.bit_length(), formula.q.bit_length()) > _MAX_BITS:
        return masks[formula]
    if formula.is_Atom:
        return formula
    if isinstance(formula, sp.exp):
        return masks[sp.exp(_exponent_form(formula.args[0]))]
    if not formula.is_Pow:
        return masks[formula]
    offset, rest = sp.expand_mul(formula.exp).as_coeff_Add()
    whole = sp.floor(offset)
    if abs(whole) > _NEIGHBOURS or (formula.base.is_number and rest == 0):
        return masks[formula] if not formula.exp.is_Integer or formula.base.args else formula
    fraction = rest + offset - whole
    if fraction == 0:
        return _masked(formula.base, masks) ** whole
    # A sum stays masked beside its own power, so that the two merge again.
    natural = (masks[formula.base] if formula.base.is_Add else _masked(formula.base, masks)) ** whole
    sign = -1 if rest != 0 and rest.could_extract_minus_sign() else 1
    return natural * masks[sp.Pow(formula.base, sign * fraction)] ** sign


def _exponent_form(exponent: sp.Expr) -> sp.Expr:
    return exponent if exponent.is_number or exponent.has(sp.log, Aggregate) else factored(exponent)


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
    exponential = held.exp(_exponent_form(sp.S(powers.pop(sp.E, 0))))
    return sp.Mul(*numbers, exponential, *(sp.Pow(base, exponent) for base, exponent in powers.items()))


def _terms(formula: sp.Expr) -> int:
    """A rough bound on the number of terms once `formula` is put over one denominator and multiplied out."""
    above, below = _sizes(formula)
    return max(above, below)


def _sizes(formula: sp.Expr) -> tuple[int, int]:
    if formula.is_Pow and formula.exp.is_Integer:
        k = min(abs(int(formula.exp)), _MAX_TERMS)
        above, below = (int(sp.binomial(min(size, _MAX_TERMS) + k - 1, k)) for size in _sizes(formula.base))
        return (above, below) if formula.exp > 0 else (below, above)
    if not (formula.is_Add or formula.is_Mul):
        return 1, 1
    above, below = int(formula.is_Mul), 1
    for top, bottom in map(_sizes, formula.args):
        if formula.is_Mul:
            above, below = above * top, below * bottom
        else:
            above, below = above + top, max(below, bottom)
    return (above * below if formula.is_Add else above), below
