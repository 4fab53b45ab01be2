"""Powers, exponentials, logarithms and sines as members of one field.

Logarithms are split over irreducible factors and primes, and exponents and angles over their monomials, so
the laws of these functions become polynomial arithmetic.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

import sympy as sp
from flint import fmpq, fmpq_mpoly, fmpz, fmpz_poly

from verify.exact.facts import Facts
from verify.exact.normal.field import Field, Ratio, can_raise, common_factor, monic_factors, whole
from verify.language.lists import open_lists
from verify.model.conversions import from_flint

T = TypeVar("T")
# A cosine and a sine, up to a common positive factor.
Turn = tuple[Ratio, Ratio]

# Whole numbers are factored completely up to this size; beyond it only small primes are taken out.
_FACTORED_BITS = 100
_SMALL_PRIME_BITS = 15
# Higher powers of a sum mostly cancel as they are, so they are multiplied out only if they do not.
_MAX_EXPANDED = 16
_MAX_MULTIPLE_ANGLE = 120


class Elementary(Field):
    """Generators are as fine as the formulas seen so far need; `outdated` says that one was refined."""

    def __init__(self, size: int, facts: Facts) -> None:
        super().__init__(size)
        self.facts = facts
        self.outdated = False
        self.logarithms: dict[str, fmpq_mpoly] = {}
        self._known_logs: dict[str, Callable[[], Ratio]] = {}
        self._signs: dict[str, int | None] = {}
        self._choices: dict[Hashable, object] = {}

    @property
    def pi(self) -> Ratio:
        return self.generator(sp.pi, lambda: sp.pi)

    def refined(self, key: Hashable, need: T, combine: Callable[[T, T], T]) -> T:
        """The choice known by `key`, made to serve `need` as well as all earlier needs."""
        old: T = self._choices.setdefault(key, need)  # type: ignore[assignment]
        new = self._choices[key] = combine(old, need)
        self.outdated |= new != old
        return new

    def integer_power(self, base: Ratio, exponent: int) -> Ratio:
        """A factor whose power is too large to multiply out gets a generator of its own."""
        parts, size = (base.above, base.below), abs(exponent)
        if all(can_raise(part, size) and (len(part) <= 1 or size <= _MAX_EXPANDED) for part in parts):
            return base**exponent
        result = self.constant(-1 if base.above.leading_coefficient() < 0 and exponent % 2 else 1)
        for factor, count in self._factors(base):
            result *= self._alias(factor) ** (count * exponent)
        return result

    def log(self, value: Ratio, *, nonzero: bool = True) -> Ratio:
        """The logarithm of a value that is not negative. At zero it is formal, to be undone by `exp`."""
        value = self.settled(value)
        factors = list(self._factors(value))
        self._deduce_sign(value, factors, nonzero)
        return sum((self._log_magnitude(factor).scaled(count) for factor, count in factors), self.constant(0))

    def exp(self, exponent: Ratio) -> Ratio:
        result = self.one
        for part, coefficient in self._parts(exponent):
            if part.key in self.logarithms:
                result *= self._magnitude_power(self.logarithms[part.key], coefficient)
            else:
                steps = self.refined(("exp", part.key), int(coefficient.q), math.lcm)
                result *= self._exponential(part.scaled(fmpq(1, steps))) ** int(coefficient * steps)
        return result

    def turn(self, angle: Ratio) -> Turn:
        """The cosine and the sine of `angle`."""
        result = (self.one, self.constant(0))
        for part, coefficient in self._parts(angle):
            if part.key == self.pi.key:
                result = compose(result, self._rational_turn(coefficient))
                continue
            steps = self.refined(("turn", part.key), int(coefficient.q), math.lcm)
            unit, count = fmpq(1, steps), int(coefficient * steps)
            if abs(count) > _MAX_MULTIPLE_ANGLE:
                unit, count = abs(coefficient), 1 if count > 0 else -1
            result = compose(result, repeated(self._unit_turn(part.scaled(unit)), count))
        return result

    def _parts(self, value: Ratio) -> Iterator[tuple[Ratio, fmpq]]:
        """`value` as a sum of basic parts. All share one denominator, which makes the split additive."""
        value = self.settled(value)
        lists = frozenset().union(*(open_lists(g.meaning) for g in self.among(value.above * value.below)))
        below = self.refined(("denominator", lists), value.below, lambda a, b: a * (b / common_factor(a, b)))
        quotient, remainder = divmod(value.above * (below / value.below), below)
        yield from ((whole(monomial), c) for monomial, c in self.monomials(quotient))
        yield from ((Ratio(monomial, below), c) for monomial, c in self.monomials(remainder))

    def _factors(self, value: Ratio) -> Iterator[tuple[fmpq_mpoly, int]]:
        """The primes and monic factors of `value`, less its sign."""
        if value.above.is_zero():
            raise ZeroDivisionError
        scale = value.above.leading_coefficient()
        for number, polynomial, side in ((scale.p, value.above, 1), (scale.q, value.below, -1)):
            yield from ((self.ring.constant(prime), side * int(k)) for prime, k in _primes(abs(number)))
            yield from ((factor, side * k) for factor, k in monic_factors(polynomial))

    def _sign(self, factor: fmpq_mpoly) -> int | None:
        """1 if `factor` is never negative, and -1 if it is never positive."""
        if str(factor) not in self._signs:
            signs = self.facts.signs(self.expression(factor))
            self._signs[str(factor)] = 1 if -1 not in signs else -1 if 1 not in signs else None
        return self._signs[str(factor)]

    def _deduce_sign(self, value: Ratio, factors: list[tuple[fmpq_mpoly, int]], nonzero: bool) -> None:
        """Where all factors but one have known signs, a value that is not negative settles the last."""
        odd = [factor for factor, count in factors if count % 2]
        unknown = [factor for factor in odd if self._sign(factor) is None]
        if len(unknown) != 1:
            return
        others = (factor for factor, count in factors if count > 0 and factor is not unknown[0])
        if nonzero or all(self.facts.is_nonzero(self.expression(factor)) for factor in others):
            sign = 1 if value.above.leading_coefficient() > 0 else -1
            self._signs[str(unknown[0])] = sign * math.prod(self._sign(factor) or 1 for factor in odd)
            self.outdated = True

    def _log_magnitude(self, factor: fmpq_mpoly) -> Ratio:
        if known := self._known_logs.get(str(factor)):
            return known()
        logarithm = self.generator(
            ("log", str(factor)), lambda: sp.log(self._magnitude(factor), evaluate=False)
        )
        self.logarithms[logarithm.key] = factor
        return logarithm

    def _magnitude(self, factor: fmpq_mpoly) -> sp.Expr:
        sign = self._sign(factor)
        return self.expression(factor * sign) if sign else sp.Abs(self.expression(factor), evaluate=False)

    def _magnitude_power(self, factor: fmpq_mpoly, exponent: fmpq) -> Ratio:
        """|factor|^exponent. Without a known sign, only even powers are powers of the factor itself."""
        sign = self._sign(factor)
        period = 1 if sign else 2
        plain = int((exponent / period).floor()) * period
        result = self.integer_power(whole(factor * (sign or 1)), plain)
        if exponent == plain:
            return result
        index = self.refined(("root", str(factor)), int(exponent.q), math.lcm)
        root = self.generator(
            ("root", str(factor), index, sign),
            lambda: sp.Pow(self._magnitude(factor), sp.Rational(1, index), evaluate=False),
            lambda root: root ** (index * period) - (factor * (sign or 1)) ** period,
        )
        self._known_logs[str(root.above)] = lambda: self._log_magnitude(factor).scaled(fmpq(1, index))
        return result * root ** int((exponent - plain) * index)

    def _alias(self, factor: fmpq_mpoly) -> Ratio:
        if len(factor) == 1 and not factor.is_constant():
            return whole(factor)
        alias = self.generator(("alias", str(factor)), lambda: self.expression(factor), lambda g: g - factor)
        self._known_logs[str(alias.above)] = lambda: self._log_magnitude(factor)
        return alias

    def _exponential(self, exponent: Ratio) -> Ratio:
        value = self.generator(
            ("exp", exponent.key), lambda: sp.exp(self.expression(exponent), evaluate=False)
        )
        self._known_logs[str(value.above)] = lambda: exponent
        return value

    def _unit_turn(self, angle: Ratio) -> Turn:
        meaning = self.expression(angle)
        straight = self.facts.is_integer(meaning / sp.pi)
        cosine = self.generator(
            ("cos", angle.key),
            lambda: sp.cos(meaning, evaluate=False),
            (lambda c: c**2 - 1) if straight else None,
        )
        if straight:
            return cosine, self.constant(0)
        return cosine, self.generator(
            ("sin", angle.key), lambda: sp.sin(meaning, evaluate=False), lambda s: s**2 + cosine.above**2 - 1
        )

    def _rational_turn(self, multiple: fmpq) -> Turn:
        return self._rational_cosine(multiple), self._rational_cosine(multiple - fmpq(1, 2))

    def _rational_cosine(self, multiple: fmpq) -> Ratio:
        """cos(multiple pi), as a Chebyshev polynomial in cos(pi/q), whose minimal polynomial is known."""
        if multiple.q <= 2:
            return self.constant(0 if multiple.q == 2 else 1 - 2 * int(multiple.p % 2))
        if multiple.q > _MAX_MULTIPLE_ANGLE:
            return self.generator(("cos pi", multiple), lambda: sp.cos(sp.pi * from_flint(multiple)))
        steps = int(multiple.q)
        minimal = fmpz_poly.cos_minpoly(2 * steps)
        unit = self.generator(
            ("cos pi", steps),
            lambda: sp.cos(sp.pi / steps, evaluate=False),
            lambda c: evaluated(minimal, 2 * c) / 2 ** minimal.degree(),
        )
        return whole(evaluated(fmpz_poly.chebyshev_t(int(multiple.p % (2 * steps))), unit.above))


def evaluated(polynomial: fmpz_poly, at: fmpq_mpoly) -> fmpq_mpoly:
    return sum((at**k * coefficient for k, coefficient in enumerate(polynomial.coeffs())), at * 0)


def compose(first: Turn, second: Turn) -> Turn:
    (a, b), (c, d) = first, second
    return a * c - b * d, a * d + b * c


def repeated(turn: Turn, count: int) -> Turn:
    """The turn through `count` times the angle, for a count other than 0."""
    result = step = turn if count > 0 else (turn[0], turn[1].scaled(-1))
    for _ in range(abs(count) - 1):
        result = compose(result, step)
    return result


def _primes(number: fmpz) -> list[tuple[fmpz, int]]:
    small = number.bit_length() <= _FACTORED_BITS
    return list(number.factor() if small else number.factor_smooth(_SMALL_PRIME_BITS, proved=0))
