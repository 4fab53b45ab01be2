"""Polynomials in opaque atoms, and certificates that inequalities among them cannot all hold.

A certificate is a non-negative combination of the inequalities that cancels to 0 > 0 (Farkas' lemma).
Each monomial counts as a variable of its own, so finding none proves nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from verify.language.held import power
from verify.model.conversions import from_flint

Monomial = frozenset[tuple[sp.Expr, int]]
Polynomial = dict[Monomial, fmpq]

UNIT: Monomial = frozenset()
# A power or product beyond these sizes stays one atom, since exponents can be astronomically large.
_MAX_DEGREE = 8
_MAX_TERMS = 400


class Inequality(NamedTuple):
    """polynomial > 0 if strict, and polynomial >= 0 otherwise."""

    polynomial: Polynomial
    strict: bool

    def times(self, other: Inequality) -> Inequality:
        return Inequality(_multiply(self.polynomial, other.polynomial), self.strict and other.strict)


@lru_cache(maxsize=20_000)
def polynomial(expression: sp.Expr) -> Polynomial:
    """`expression` multiplied out. The result is shared, so it must not be changed."""
    if expression.is_Rational:
        return {UNIT: fmpq(expression.p, expression.q)} if expression else {}
    if expression.is_Add:
        terms: Polynomial = {}
        for part in expression.args:
            for monomial, coefficient in polynomial(part).items():
                terms[monomial] = terms.get(monomial, 0) + coefficient
        return {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    factors = []
    if expression.is_Mul:
        factors = [polynomial(factor) for factor in expression.args]
    elif expression.is_Pow and expression.exp.is_Integer and 0 < expression.exp.p <= _MAX_DEGREE:
        factors = [polynomial(expression.base)] * expression.exp.p
    if factors:
        result = factors[0]
        for factor in factors[1:]:
            if len(result) * len(factor) > _MAX_TERMS:
                break
            result = _multiply(result, factor)
        else:
            return result
    return {frozenset([(expression, 1)]): fmpq(1)}


def _multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    terms: Polynomial = {}
    for first, a in left.items():
        for second, b in right.items():
            monomial = first or second
            if first and second:
                monomial = frozenset((Counter(dict(first)) + Counter(dict(second))).items())
            terms[monomial] = terms.get(monomial, 0) + a * b
    return {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}


def atoms(terms: Polynomial) -> set[sp.Expr]:
    return {atom for monomial in terms for atom, _ in monomial}


def degree(terms: Polynomial) -> int:
    return max((sum(k for _, k in monomial) for monomial in terms), default=0)


def factored(terms: Polynomial) -> tuple[fmpq, list[tuple[sp.Expr, int]]]:
    """The content, and the irreducible factors with their multiplicities."""
    generators = sorted(atoms(terms), key=sp.default_sort_key)
    ring = fmpq_mpoly_ctx.get(("v", len(generators)))
    exponents = {tuple(dict(m).get(g, 0) for g in generators): c for m, c in terms.items()}
    content, factors = ring.from_dict(exponents).factor()
    return content, [(as_expression(factor, generators), int(k)) for factor, k in factors]


def term(monomial: Monomial, coefficient: fmpq) -> sp.Expr:
    return sp.Mul(from_flint(coefficient), *(atom**k for atom, k in monomial))


def quadratics(terms: Polynomial) -> Iterator[list[sp.Expr]]:
    """The three coefficients, highest first, in each name in which `terms` has degree 2."""
    for name in sorted((atom for atom in atoms(terms) if atom.is_Symbol), key=str):
        powers = {monomial: dict(monomial).get(name, 0) for monomial in terms}
        if max(powers.values()) == 2:
            yield [
                sp.Add(*(term(m - {(name, k)}, c) for m, c in terms.items() if powers[m] == k))
                for k in (2, 1, 0)
            ]


def as_expression(flint_polynomial: fmpq_mpoly, generators: Sequence[sp.Expr]) -> sp.Expr:
    terms = []
    for powers, coefficient in flint_polynomial.terms():
        factors = (power(g, sp.Integer(int(k))) for g, k in zip(generators, powers, strict=True) if k)
        terms.append(sp.Mul(from_flint(coefficient), *factors))
    return sp.Add(*terms)


def products(inequalities: Sequence[Inequality], most: int) -> list[Inequality]:
    """The products of two or more inequalities whose degree is at most `most`."""
    return [
        reduce(Inequality.times, chosen)
        for count in range(2, most + 1)
        for chosen in combinations_with_replacement(inequalities, count)
        if sum(degree(each.polynomial) for each in chosen) <= most
    ]


def contradictory(inequalities: Sequence[Inequality]) -> bool:
    """Whether some combination with weights >= 0, and a strict member, cancels to nothing."""
    columns = _without_loose([*inequalities, Inequality({UNIT: fmpq(1)}, True)])
    if not any(column.strict for column in columns):
        return False
    monomials = {monomial for column in columns for monomial in column.polynomial}
    zero = fmpq(0)
    rows = [[column.polynomial.get(monomial, zero) for column in columns] for monomial in monomials]
    return _unbounded(rows, [fmpq(int(column.strict)) for column in columns])


def _without_loose(columns: list[Inequality]) -> list[Inequality]:
    """Drop each inequality with a monomial that nothing else can cancel."""
    while True:
        seen = {(m, c > 0) for column in columns for m, c in column.polynomial.items()}
        kept = [each for each in columns if all((m, c < 0) in seen for m, c in each.polynomial.items())]
        if len(kept) == len(columns):
            return kept
        columns = kept


def _unbounded(rows: list[list[fmpq]], gain: list[fmpq]) -> bool:
    """Whether gain.w > 0 for some w >= 0 with rows.w = 0: the simplex method, with Bland's rule."""
    table, basis = [*rows, gain], {}

    def pivot(i: int, j: int) -> None:
        scale = table[i][j]
        row = table[i] = [entry / scale for entry in table[i]]
        for k, other in enumerate(table):
            if k != i and (weight := other[j]):
                table[k] = [a - weight * b if b else a for a, b in zip(other, row, strict=True)]
        basis[i] = j

    for i in range(len(rows)):
        if (j := next((j for j, entry in enumerate(table[i]) if entry), None)) is not None:
            pivot(i, j)
    while (j := next((j for j, entry in enumerate(table[-1]) if entry > 0), None)) is not None:
        blocking = [i for i in basis if table[i][j] > 0]
        if not blocking:
            return True
        pivot(min(blocking, key=basis.__getitem__), j)
    return False
