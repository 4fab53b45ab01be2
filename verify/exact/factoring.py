"""Factoring a formula as a rational function of its names, functions and irrational powers."""

from __future__ import annotations

import sympy as sp
from flint import fmpq_mpoly

from verify.exact.normal.field import Field, OutOfGeneratorsError, Ratio, TooLargeError
from verify.language import held
from verify.model.conversions import from_flint, to_flint

_MAX_GENERATORS = 32
# A higher power of a sum is left closed, and a longer polynomial is not factored.
_MAX_POWER = 12
_MAX_TERMS = 600


def factored(formula: sp.Expr, *, if_shorter: bool = False) -> sp.Expr:
    """With `if_shorter`, a factor that would only grow by this stays as it is written."""
    if formula.is_Atom:
        return formula
    reader, factors = _Reader(), []
    for factor in sp.Mul.make_args(formula):
        found = reader.factored(factor)
        factors += [factor] if if_shorter and sum(map(_size, found)) > 2 * _size(factor) + 2 else found
    return reader.with_bases(sp.Mul(*factors))


def _size(formula: sp.Basic) -> int:
    return 1 + sum(map(_size, formula.args))


class _Reader:
    def __init__(self) -> None:
        self.field = Field(_MAX_GENERATORS)
        self.bases: dict[sp.Expr, None] = {}

    def factored(self, formula: sp.Expr) -> list[sp.Expr]:
        """As a list, since SymPy multiplies out the product of a number and one sum."""
        if formula.is_Atom:
            return [formula]
        try:
            ratio = self._ratio(formula)
            return [*self._factors(ratio.above, 1), *self._factors(ratio.below, -1)]
        except (TooLargeError, OutOfGeneratorsError, ZeroDivisionError):
            return [formula]

    def with_bases(self, product: sp.Expr) -> sp.Expr:
        """Write a factor as the base of the irrational power that it came from, so that the two merge."""
        for base in list(self.bases):
            own = self.factored(base)
            sums, rest = sp.sift(own, lambda factor: bool(factor.is_Add), binary=True)
            if len(sums) != 1 or sums[0] == base:
                continue
            factors = []
            for factor in sp.Mul.make_args(product):
                each, k = factor.as_base_exp()
                factors += [base**k, sp.Mul(*rest) ** -k] if each == sums[0] and k.is_Integer else [factor]
            product = sp.Mul(*factors)
        return product

    def _factors(self, polynomial: fmpq_mpoly, sign: int) -> list[sp.Expr]:
        if len(polynomial) > _MAX_TERMS or polynomial.total_degree() > _MAX_TERMS:
            raise TooLargeError
        content, factors = polynomial.factor()
        powers = (
            held.power(self.field.expression(factor), sp.Integer(sign * int(k))) for factor, k in factors
        )
        return [from_flint(content) ** sign, *powers]

    def _opaque(self, formula: sp.Expr) -> Ratio:
        return self.field.generator(formula, lambda: formula)

    def _ratio(self, formula: sp.Expr) -> Ratio:
        if formula.is_Rational:
            return self.field.constant(to_flint(formula))
        if formula.is_Add or formula.is_Mul:
            total, *others = map(self._ratio, formula.args)
            for other in others:
                total = total + other if formula.is_Add else total * other
                if len(total.above) + len(total.below) > 2 * _MAX_TERMS:
                    raise TooLargeError
            return total
        if isinstance(formula, sp.exp) and not formula.is_number:
            return self._opaque(sp.exp(factored(formula.args[0], if_shorter=True)))
        return self._power(formula) if formula.is_Pow else self._opaque(formula)

    def _power(self, formula: sp.Pow) -> Ratio:
        """b^(a + 2) is b^2 times b^a, and b^-a is the reciprocal of that."""
        offset, rest = sp.expand_mul(formula.exp).as_coeff_Add()
        whole = int(sp.floor(offset))
        fraction = rest + offset - whole
        if abs(whole) > _MAX_POWER or (formula.base.is_Rational and rest == 0):
            return self._opaque(formula)
        natural = self._ratio(formula.base) ** whole if whole else self.field.one
        if fraction == 0:
            return natural
        if formula.base.is_Add:
            self.bases[formula.base] = None
        sign = -1 if rest != 0 and rest.could_extract_minus_sign() else 1
        return natural * self._opaque(sp.Pow(formula.base, sign * fraction)) ** sign
