"""Sums over many rows of data: exactly, roughly in floats while scanning, and by a polynomial near a peak."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from mpmath import libmp

from verify.language.functions import InvLogit
from verify.model.data import Column, Rows, RowSum
from verify.model.numeric import chebyshev, nodes
from verify.model.numeric.columns import LOSS, Floats, RowCompiler
from verify.model.numeric.formula import ROUGH_BITS
from verify.model.numeric.nodes import Node, Raw, Unevaluable

# The degrees tried for a polynomial, and the bits that the first must give for the rest to be worth trying.
_DEGREES = (16, 32, 64, 128, 256, 512)
_PROMISING = 20
# A number that is whole to this many bits is taken to be whole.
_WHOLE_BITS = 512


def rows_at(rows: Rows, indices: Sequence[int]) -> Rows:
    columns = tuple(Column(tuple(c.numerators[i] for i in indices), c.denominator) for c in rows.columns)
    return Rows(rows.names, columns, tuple(rows.counts[i] for i in indices))


def spread_rows(rows: Rows, count: int) -> Rows:
    """About `count` rows at even ranks of each column, with its least and greatest."""
    last, chosen = len(rows.counts) - 1, set()
    for column in rows.columns:
        order = sorted(range(last + 1), key=column.numerators.__getitem__)
        chosen |= {order[last * k // (count - 1)] for k in range(count)}
    return rows_at(rows, sorted(chosen))


def row_values(e: sp.Expr, rows: Rows, bits: int = ROUGH_BITS) -> list[Raw]:
    return RowCompiler(None, rows).values(e, bits)


@lru_cache(maxsize=64)
def row_signs(e: sp.Expr, rows: Rows) -> list[int]:
    return [libmp.mpf_sign(value) for value in row_values(e, rows)]


@dataclass(frozen=True)
class _Fit:
    """A polynomial that is within 2^error of a sum, on middle ± half."""

    middle: Raw
    half: Raw
    polynomial: chebyshev.Polynomial
    exponent: int
    error: int

    def value(self, x: Raw, bits: int) -> Raw | None:
        scale = self.polynomial.scale
        t = libmp.mpf_div(libmp.mpf_sub(x, self.middle, scale), self.half, scale)
        if nodes.magnitude(t) > 0 and t[1]:
            return None
        value: Raw = libmp.from_man_exp(self.polynomial(libmp.to_fixed(t, scale)), self.exponent)
        return value if value[1] and nodes.magnitude(value) - self.error >= bits else None


def _terms(template: sp.Expr) -> list[sp.Expr]:
    """With the logarithm of a product taken apart. Signs are dropped, as they multiply to 1."""
    if template.is_Add:
        return [term for part in template.args for term in _terms(part)]
    if template.func is not sp.log:
        return [template]
    terms = []
    for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(template.args[0])):
        if base.func is InvLogit:
            base, exponent = 1 + sp.exp(-base.args[0]), -exponent
        size = sp.log(base if base.is_positive else sp.Abs(base, evaluate=False), evaluate=False)
        terms += _terms(exponent) if base == sp.E else [exponent * size]
    return terms


class Summation:
    """One RowSum as a function of the variable."""

    def __init__(self, whole: RowSum, variable: sp.Symbol | None) -> None:
        self.terms, self.rows = _terms(whole.args[0]), whole.args[1]
        self._compiler = RowCompiler(variable, self.rows)
        self._fits: dict[tuple[Raw, Raw, int], _Fit | None] = {}
        self._rough: dict[float, Raw] = {}
        self._exact = nodes.add([self._total(term) for term in self.terms])

    def __call__(self, x: Raw, bits: int) -> Raw:
        for fit in filter(None, self._fits.values()):
            if value := fit.value(x, bits):
                return value
        return self._exact(x, bits)

    def _total(self, term: sp.Expr) -> Node:
        scale, varying = term.as_independent(*self.rows.names, as_Add=False)
        node = self._logarithms(varying)
        if node is None and (node := self._logarithms(-varying)):
            scale = -scale
        node = node or self._plain(varying)
        is_fixed = self._compiler.variable not in varying.free_symbols
        return nodes.multiply(
            [self._compiler.shared.node(scale), nodes.remembered(node) if is_fixed else node]
        )

    def _logarithms(self, e: sp.Expr) -> Node | None:
        """The sum of `e`, if it is a logarithm times a count."""
        logs, others = sp.sift(sp.Mul.make_args(e), lambda factor: factor.func is sp.log, binary=True)
        powers = self._whole_counts(sp.Mul(*others)) if len(logs) == 1 else None
        return None if powers is None else self._log_of_product(logs[0].args[0], powers)

    def _whole_counts(self, e: sp.Expr) -> list[int] | None:
        """Each row's count times `e`, if that is a count itself, as an observed number of successes is."""
        if self._compiler.variable in e.free_symbols or not e.is_polynomial():
            return None
        values = self._compiler.values(e, _WHOLE_BITS)
        if any(negative or exponent < 0 or exponent + size > 64 for negative, _, exponent, size in values):
            return None
        return [libmp.to_int(value) * count for value, count in zip(values, self.rows.counts, strict=True)]

    def _plain(self, e: sp.Expr) -> Node:
        numbers, counts = self._compiler.numbers(e), [libmp.from_int(count) for count in self.rows.counts]

        def part(side: int) -> Node:
            return lambda x, bits: libmp.mpf_sum([v for v in terms(x, bits) if v[0] == side], bits + 8)

        @lru_cache(maxsize=1)
        def terms(x: Raw, bits: int) -> list[Raw]:
            return list(map(libmp.mpf_mul, numbers(x, bits), counts))

        return nodes.add([part(0), part(1)])

    def _log_of_product(self, e: sp.Expr, powers: list[int]) -> Node:
        """The sum of power times log(e), with one logarithm rather than one for each row."""
        used = [index for index, power in enumerate(powers) if power]
        if not used:
            return lambda x, bits: libmp.fzero
        numbers = RowCompiler(self._compiler.variable, rows_at(self.rows, used)).numbers(e)
        counts, guard = [powers[index] for index in used], sum(powers).bit_length() + 2

        def product(x: Raw, bits: int) -> Raw:
            work, digits, exponent = bits + guard, 1, 0
            for value, count in zip(numbers(x, work), counts, strict=True):
                _, factor, shift, _ = value if count == 1 else libmp.mpf_pow_int(value, count, work)
                digits *= factor
                excess = max(0, digits.bit_length() - work)
                digits, exponent = digits >> excess, exponent + shift + excess
            result: Raw = libmp.from_man_exp(digits, exponent)
            return result

        return nodes.log(product, lambda: nodes.add([product, lambda x, bits: libmp.fnone]))

    @cached_property
    def _floats(self) -> Floats | None:
        return self._compiler.floats(sp.Add(*self.terms))

    def roughly(self, x: Raw, bits: int) -> Raw:
        """In floats where they reach, whatever the bits asked."""
        place = libmp.to_float(x)
        if not math.isfinite(place) or (x[1] and not place):
            return self._exact(x, ROUGH_BITS + LOSS)
        if place not in self._rough:
            total = math.nan
            with suppress(OverflowError, ValueError, ZeroDivisionError):
                total = (
                    math.fsum(map(operator.mul, self._floats(place), self.rows.counts))
                    if self._floats
                    else total
                )
            if not math.isfinite(total):
                return self._exact(x, ROUGH_BITS + LOSS)
            self._rough[place] = libmp.from_float(total)
        return self._rough[place]

    def prepare(self, low: Raw, high: Raw, bits: int) -> None:
        """Fit a polynomial for the many values to come between two places, if the sum is smooth there."""
        is_covered = any(
            fit.value(low, bits - 8) and fit.value(high, bits - 8)
            for fit in filter(None, self._fits.values())
        )
        if not is_covered and (low, high, bits) not in self._fits:
            try:
                self._fits[low, high, bits] = self._fit(low, high, bits)
            except Unevaluable:
                self._fits[low, high, bits] = None

    def _fit(self, low: Raw, high: Raw, bits: int) -> _Fit | None:
        middle, half = (libmp.mpf_shift(combine(high, low), -1) for combine in (libmp.mpf_add, libmp.mpf_sub))
        values: list[Raw] = []
        for degree in _DEGREES:
            rule = chebyshev.rule(degree, bits)
            fresh = rule.nodes[1::2] if values else rule.nodes
            offsets = (libmp.mpf_mul(half, libmp.from_man_exp(t, -rule.scale)) for t in fresh)
            found = [self._exact(libmp.mpf_add(middle, offset), bits + 16) for offset in offsets]
            values = chebyshev.interleaved(values, found) if values else found
            integers, exponent = chebyshev.fixed(values, rule.scale)
            error = (8 * rule.tail(integers) + (1 << chebyshev.GUARD - 4)).bit_length()
            if rule.scale - error >= bits:
                polynomial = chebyshev.Polynomial(rule.coefficients(integers), rule.scale)
                return _Fit(middle, half, polynomial, exponent, error + exponent)
            if rule.scale - error < _PROMISING * degree // _DEGREES[0]:
                break
        return None


summation = lru_cache(maxsize=32)(Summation)
