"""Truncated series in a variable t that grows without bound, over powers, logarithms and exponentials.

These are the first terms of transseries (Edgar, "Transseries for beginners", 2010). Coefficients are
exact. One that holds the model's variable is a wave: it is bounded, and has no limit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cmp_to_key

import sympy as sp

from verify.language import held
from verify.model.numeric.nodes import Unevaluable

# t, log t, log log t and two more.
DEPTH = 5
_NO_POWERS = (sp.S.Zero,) * DEPTH


class Unsure(Unevaluable):
    """The behaviour near an end is of a kind that the series do not cover."""


@dataclass(frozen=True)
class Monomial:
    """exp(sum of the `large` terms) times t^powers[0] (log t)^powers[1] ..."""

    powers: tuple[sp.Expr, ...] = _NO_POWERS
    large: tuple[Term, ...] = ()


Term = tuple[Monomial, sp.Expr]
ONE = Monomial()
SCALES = tuple(Monomial((*_NO_POWERS[:k], sp.S.One, *_NO_POWERS[k + 1 :])) for k in range(DEPTH))


@dataclass(frozen=True)
class Series:
    """Terms in falling order, plus something no larger than a multiple of `rest`, if that is given."""

    terms: tuple[Term, ...] = ()
    rest: Monomial | None = None

    @property
    def size(self) -> Monomial | None:
        """A bound on the whole; None for an exact zero."""
        return self.terms[0][0] if self.terms else self.rest


def constant_series(value: sp.Expr) -> Series:
    return Series(((ONE, value),) if value != 0 else ())


class Algebra:
    """Arithmetic on series, keeping `n` terms. The two tests are applied to coefficients."""

    def __init__(self, sign: Callable[[sp.Expr], int], is_zero: Callable[[sp.Expr], bool]) -> None:
        self.sign, self.is_zero = sign, is_zero

    def times(self, a: Monomial, b: Monomial) -> Monomial:
        if a is ONE or b is ONE:
            return b if a is ONE else a
        powers = tuple(p + q if q else p for p, q in zip(a.powers, b.powers, strict=True))
        return Monomial(
            powers, self._collected(a.large + b.large) if a.large and b.large else a.large or b.large
        )

    def raised(self, m: Monomial, exponent: sp.Expr) -> Monomial:
        if m is ONE or exponent == 0:
            return ONE
        large = tuple((inner, c * exponent) for inner, c in m.large)
        return Monomial(tuple(p * exponent if p else p for p in m.powers), large)

    def compare(self, a: Monomial, b: Monomial = ONE) -> int:
        """1 if a outgrows b, -1 if b outgrows a, and 0 if they are the same."""
        depth, by_powers = DEPTH, 0
        for k, (p, q) in enumerate(zip(a.powers, b.powers, strict=True)):
            if p != q and (by_powers := self.sign(p - q)):
                depth = k
                break
        large = () if a.large == b.large else self._collected([*a.large, *((m, -c) for m, c in b.large)])
        if large and (depth + 1 >= DEPTH or self.compare(large[0][0], SCALES[depth + 1]) > 0):
            return self.sign(large[0][1])
        return by_powers

    def _collected(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        merged: list[Term] = []
        size = cmp_to_key(self.compare)
        for m, c in sorted(terms, key=lambda term: size(term[0]), reverse=True):
            if merged and self.compare(merged[-1][0], m) == 0:
                c += merged.pop()[1]
                if self.is_zero(c):
                    continue
            merged.append((m, c))
        return tuple(merged)

    def series(self, terms: Iterable[Term], rests: Iterable[Monomial | None], n: int) -> Series:
        rest = max((m for m in rests if m is not None), key=cmp_to_key(self.compare), default=None)
        kept = self._collected(term for term in terms if rest is None or self.compare(term[0], rest) > 0)
        return Series(kept[:n], kept[n][0] if len(kept) > n else rest)

    def add(self, parts: Sequence[Series], n: int) -> Series:
        return self.series([term for part in parts for term in part.terms], [part.rest for part in parts], n)

    def multiply(self, a: Series, b: Series, n: int) -> Series:
        if a.size is None or b.size is None:
            return Series()
        rests = [self.times(rest, size) for rest, size in ((a.rest, b.size), (b.rest, a.size)) if rest]
        return self.series([(self.times(m, k), c * d) for m, c in a.terms for k, d in b.terms], rests, n)

    def split(self, a: Series) -> tuple[tuple[Term, ...], sp.Expr, Series] | None:
        """The terms that grow, the constant and what tends to zero; None if too few terms are known."""
        if a.rest is not None and self.compare(a.rest) >= 0:
            return None
        orders = [(self.compare(m), (m, c)) for m, c in a.terms]
        steady = next((term[1] for order, term in orders if order == 0), sp.S.Zero)
        small = Series(tuple(term for order, term in orders if order < 0), a.rest)
        return tuple(term for order, term in orders if order > 0), steady, small

    def taylor(self, coefficient: Callable[[int], sp.Expr], small: Series, n: int) -> Series:
        """The sum of coefficient(k) small^k."""
        first = coefficient(0)
        parts = [Series() if self.is_zero(first) else constant_series(first)]
        if small.size is None:
            return parts[0]
        power, last = constant_series(sp.S.One), n - len(parts[0].terms)
        for k in range(1, last + 1):
            power = self.multiply(power, small, n)
            if not self.is_zero(c := coefficient(k)):
                parts.append(self.multiply(power, constant_series(c), n))
        return self.add([*parts, Series((), self.raised(small.size, sp.Integer(last + 1)))], n)

    def _relative(self, a: Series, scale: sp.Expr) -> Series:
        """The terms after the first, over the first's monomial, times `scale`."""
        inverse = self.raised(a.terms[0][0], sp.S.NegativeOne)
        terms = tuple((self.times(m, inverse), c * scale) for m, c in a.terms[1:])
        return Series(terms, a.rest and self.times(a.rest, inverse))

    def power(self, a: Series, exponent: sp.Expr, n: int) -> Series:
        """For a series whose first coefficient keeps clear of zero, or a whole exponent."""
        m, c = a.terms[0]
        is_whole = exponent.is_Integer and exponent > 0
        if is_whole and exponent <= n + 1:
            result = a
            for _ in range(exponent - 1):
                result = self.multiply(result, a, n)
            return result
        if not is_whole and self.sign(c) < 0 and not exponent.is_Integer:
            raise Unsure("a power of a negative number")
        factor = self.taylor(
            lambda k: sp.ff(exponent, k) / sp.factorial(k) * held.power(c, exponent - k),
            self._relative(a, sp.S.One),
            n,
        )
        return self.multiply(Series(((self.raised(m, exponent), sp.S.One),)), factor, n)

    def log(self, a: Series, n: int) -> Series:
        m, c = a.terms[0]
        if self.sign(c) < 0 or m.powers[-1] != 0:
            raise Unsure("the logarithm of a negative number, or too many logarithms")
        logs = [(scale, p) for scale, p in zip(SCALES[1:], m.powers, strict=False) if p != 0]
        near_one = self.taylor(
            lambda k: sp.Rational((-1) ** (k + 1), k) if k else sp.log(c), self._relative(a, 1 / c), n
        )
        return self.series([*m.large, *logs, *near_one.terms], [near_one.rest], n)

    def exp(self, large: tuple[Term, ...], steady: sp.Expr, small: Series, n: int) -> Series:
        powers, others = list(_NO_POWERS), []
        for m, c in large:
            self.sign(c)  # A wave that changes sign in an exponent has no order.
            if m in SCALES[1:]:
                powers[SCALES.index(m) - 1] = c
            else:
                others.append((m, c))
        first = Series(((Monomial(tuple(powers), tuple(others)) if large else ONE, held.exp(steady)),))
        return self.multiply(first, self.taylor(lambda k: 1 / sp.factorial(k), small, n), n)
