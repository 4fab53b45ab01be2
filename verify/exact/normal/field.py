"""Ratios of polynomials in named generators, some of which satisfy polynomial relations.

A generator keeps one meaning for good, so an identity among the polynomials is an identity among the
formulas wherever none of the divisions that built them is by zero.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.exact.signs.certificates import as_expression

# FLINT's gcd and factoring take time that grows with the degree, however few the terms.
_MAX_DENSE_DEGREE = 600
_MAX_TERMS = 20_000
_MAX_PRODUCT_WORK = 3_000_000
_MAX_COEFFICIENT_BITS = 200_000


class TooLargeError(Exception):
    """The polynomials have grown past what can be handled at once."""


class OutOfGeneratorsError(Exception):
    """The field needs more generators than it was made with."""


class Ratio:
    """A numerator over a monic denominator, in lowest terms unless the degrees are enormous."""

    __slots__ = ("above", "below")

    def __init__(self, above: fmpq_mpoly, below: fmpq_mpoly) -> None:
        if below.is_zero():
            raise ZeroDivisionError
        if not below.is_one():
            common = common_factor(above, below)
            common *= below.leading_coefficient() / common.leading_coefficient()
            above, below = above / common, below / common
        self.above, self.below = above, below

    def __add__(self, other: Ratio) -> Ratio:
        common = common_factor(self.below, other.below)
        mine, theirs = self.below / common, other.below / common
        return Ratio(_times(self.above, theirs) + _times(other.above, mine), _times(self.below, theirs))

    def __sub__(self, other: Ratio) -> Ratio:
        return self + other.scaled(-1)

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio(_times(self.above, other.above), _times(self.below, other.below))

    def __truediv__(self, other: Ratio) -> Ratio:
        return self * Ratio(other.below, other.above)

    def __pow__(self, exponent: int) -> Ratio:
        above, below = (self.above, self.below) if exponent >= 0 else (self.below, self.above)
        if not (can_raise(above, abs(exponent)) and can_raise(below, abs(exponent))):
            raise TooLargeError
        return Ratio(above ** abs(exponent), below ** abs(exponent))

    def scaled(self, factor: fmpq | int) -> Ratio:
        return Ratio(self.above * factor, self.below)

    @property
    def key(self) -> str:
        return f"{self.above}|{self.below}"

    @property
    def offset(self) -> fmpq:
        """The constant term, so that adding a number to the ratio adds it to this."""
        whole = self.above // self.below
        return whole[(0,) * whole.context().nvars()]


def whole(polynomial: fmpq_mpoly) -> Ratio:
    return Ratio(polynomial, polynomial.context().constant(1))


def _times(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    if len(left) * len(right) > _MAX_PRODUCT_WORK:
        raise TooLargeError
    return left * right


def can_raise(base: fmpq_mpoly, exponent: int) -> bool:
    """Whether the power is small enough to multiply out."""
    if exponent <= 1 or base.is_zero():
        return True
    if len(base) == 1:
        coefficient = base.leading_coefficient()
        return (
            bool(abs(coefficient) == 1) or int(coefficient.height_bits()) * exponent <= _MAX_COEFFICIENT_BITS
        )
    if exponent > _MAX_DENSE_DEGREE:
        return False
    dense = math.prod(int(degree) * exponent + 1 for degree in base.degrees())
    return min(dense, math.comb(len(base) + exponent - 1, exponent)) <= _MAX_TERMS // 10


def _is_tame(polynomial: fmpq_mpoly) -> bool:
    if polynomial.total_degree() > _MAX_DENSE_DEGREE:
        polynomial /= polynomial.term_content()
    return len(polynomial) <= _MAX_TERMS and int(polynomial.total_degree()) <= _MAX_DENSE_DEGREE


def common_factor(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    if left == right or left.is_zero():
        return right
    if _is_tame(left) and _is_tame(right):
        return left.gcd(right)
    return left.term_content().gcd(right.term_content())


def monic_factors(polynomial: fmpq_mpoly) -> Iterator[tuple[fmpq_mpoly, int]]:
    """Factors whose product, times the leading coefficient, is `polynomial`."""
    monomial = polynomial.term_content()
    for generator, degree in zip(polynomial.context().gens(), monomial.degrees(), strict=True):
        if degree:
            yield generator, int(degree)
    rest = polynomial / monomial
    for factor, count in rest.factor()[1] if _is_tame(rest) else [(rest, 1)]:
        yield factor / factor.leading_coefficient(), int(count)


@dataclass(frozen=True, eq=False)
class Generator:
    """`relation` vanishes, is monic in this generator, and otherwise holds only older ones."""

    meaning: sp.Expr
    value: fmpq_mpoly
    index: int
    relation: fmpq_mpoly | None

    @property
    def degree(self) -> int:
        """The degree of the relation, or 0 without one."""
        return 0 if self.relation is None else int(self.relation.degrees()[self.index])


class Field:
    def __init__(self, size: int) -> None:
        self.ring = fmpq_mpoly_ctx.get(("g", size))
        self.one = self.constant(1)
        self.generators: dict[Hashable, Generator] = {}

    def constant(self, value: fmpq | int) -> Ratio:
        return whole(self.ring.constant(value))

    def generator(
        self,
        key: Hashable,
        meaning: Callable[[], sp.Expr],
        relation: Callable[[fmpq_mpoly], fmpq_mpoly] | None = None,
    ) -> Ratio:
        """The generator known by `key`. A newer one leads in the ring's order, so that `%` reduces it."""
        if key not in self.generators:
            index = self.ring.nvars() - 1 - len(self.generators)
            if index < 0:
                raise OutOfGeneratorsError
            value = self.ring.gen(index)
            self.generators[key] = Generator(meaning(), value, index, relation(value) if relation else None)
        return whole(self.generators[key].value)

    def among(self, polynomial: fmpq_mpoly) -> list[Generator]:
        """The generators that occur in `polynomial`, newest first."""
        degrees = polynomial.degrees()
        return [each for each in reversed(self.generators.values()) if degrees[each.index] > 0]

    def reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """An equal polynomial, with the relations applied where they keep it small."""
        for each in reversed(self.generators.values()):
            if each.relation is not None:
                steps = int(polynomial.degrees()[each.index]) // each.degree
                if steps > 0 and can_raise(each.value**each.degree - each.relation, steps):
                    polynomial %= each.relation
        return polynomial

    def settled(self, ratio: Ratio) -> Ratio:
        """`ratio` reduced, with no radical as a factor of its denominator."""
        ratio = Ratio(self.reduced(ratio.above), self.reduced(ratio.below))
        for each in self.among(ratio.below.term_content()):
            if each.degree and each.meaning.is_Pow:
                lift = each.value ** (-ratio.below.term_content().degrees()[each.index] % each.degree)
                ratio = Ratio(self.reduced(ratio.above * lift), self.reduced(ratio.below * lift))
        return ratio

    def essence(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """A reduced polynomial whose vanishing would make `polynomial` vanish."""
        return polynomial if polynomial.is_zero() else self.reduced(polynomial / polynomial.term_content())

    def expression(self, value: Ratio | fmpq_mpoly) -> sp.Expr:
        if isinstance(value, Ratio):
            return self.expression(value.above) / self.expression(value.below)
        meanings = [sp.S.One] * (self.ring.nvars() - len(self.generators))
        return as_expression(value, meanings + [each.meaning for each in reversed(self.generators.values())])

    def monomials(self, polynomial: fmpq_mpoly) -> Iterator[tuple[fmpq_mpoly, fmpq]]:
        return ((self.ring.term(exp_vec=powers), coefficient) for powers, coefficient in polynomial.terms())

    def collected(
        self, polynomial: fmpq_mpoly, inner: list[Generator]
    ) -> list[tuple[fmpq_mpoly, fmpq_mpoly]]:
        """`polynomial` as monomials in the other generators, with their coefficients in the `inner` ones."""
        kept = {each.index for each in inner}
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
        for powers, coefficient in polynomial.terms():
            outer = tuple(0 if i in kept else k for i, k in enumerate(powers))
            groups.setdefault(outer, {})[tuple(k - j for k, j in zip(powers, outer, strict=True))] = (
                coefficient
            )
        return [
            (self.ring.term(exp_vec=outer), self.ring.from_dict(terms)) for outer, terms in groups.items()
        ]
