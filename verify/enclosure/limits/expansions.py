"""Asymptotic expansions with proved remainders, as a variable w grows without limit.

An expansion says that for every w beyond a horizon W, a function equals

    exp(sum of g m(w) over `growth`) * (sum of c m(w) over `terms`),    m(w) = w^a log(w)^b,

with each g and c somewhere in its ball. There is no O-term: what is left out widens the last coefficient.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

import sympy as sp
from flint import arb

from verify.enclosure.limits.coefficients import Coefficient
from verify.model.ball_functions.real import NAN, ONE, ZERO, hull
from verify.model.balls import rational

Exponent = int | Fraction
Monomial = tuple[Exponent, Exponent]
Terms = dict[Monomial, Coefficient]

UNIT: Monomial = (0, 0)
LOG: Monomial = (0, 1)

# More terms bring the far end nearer, at a cost that grows with their square.
_TERMS = 4
# Terms that grow are kept up to this many, as they may yet cancel, like those of Stirling's series.
_MAX_TERMS = 12
# An exponentially small term is written as a power of w this far below the one that it is added to.
_NEGLIGIBLE = 8


class UnresolvedError(Exception):
    """No expansion is known from this horizon on. There may be one from a later horizon."""


def over(a: Monomial, b: Monomial) -> Monomial:
    return a[0] - b[0], a[1] - b[1]


@dataclass
class Horizon:
    """The range w >= W, for some W > e."""

    start: arb
    _peaks: dict[Monomial, arb] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.log = self.start.log()

    def highest(self, power: arb, log_power: Exponent) -> arb:
        """A bound on w^power log(w)^log_power."""
        power, b = power.upper(), rational(log_power)
        if not (power < 0 or (power <= 0 and log_power <= 0)):
            return NAN
        log = self.log.max(-b / power) if log_power > 0 else self.log
        return ((power * log).exp() * log**b).upper()

    def range_of(self, monomial: Monomial) -> arb:
        if monomial == UNIT:
            return ONE
        if monomial not in self._peaks:
            self._peaks[monomial] = hull(ZERO, self.highest(rational(monomial[0]), monomial[1]))
        return self._peaks[monomial]

    def in_units(self, terms: Terms, unit: Monomial) -> arb:
        """The range of the sum of `terms`, divided by the monomial `unit`."""
        return sum((c.ball * self.range_of(over(m, unit)) for m, c in terms.items()), ZERO)

    def rate(self, growth: Terms) -> arb:
        """A power of w that exp(growth) never exceeds; NaN if there may be none."""
        top = max([LOG, *growth])
        factor = self.in_units(growth, top)
        if top == LOG:
            return factor.upper()
        return (factor.upper() / self.range_of(over(LOG, top)).upper()).upper() if factor < 0 else NAN


def collected(pairs: Iterable[tuple[Monomial, Coefficient]]) -> Terms:
    terms: Terms = {}
    for monomial, coefficient in pairs:
        terms[monomial] = terms[monomial] + coefficient if monomial in terms else coefficient
    return {monomial: c for monomial, c in terms.items() if not c.is_zero()}


def scaled(terms: Terms, factor: Coefficient) -> Terms:
    return {monomial: c * factor for monomial, c in terms.items()}


class Expansion:
    def __init__(self, horizon: Horizon, terms: Terms, growth: Terms | None = None) -> None:
        self.horizon = horizon
        self.growth = growth if growth and terms else {}
        order = sorted(terms, reverse=True)
        kept = min(_MAX_TERMS, max(_TERMS, sum(monomial >= UNIT for monomial in order) + 2))
        self.terms = {monomial: terms[monomial] for monomial in order[:kept]}
        if len(order) > kept:
            last = order[kept - 1]
            self.terms[last] = Coefficient(horizon.in_units({m: terms[m] for m in order[kept - 1 :]}, last))
        if not all(c.ball.is_finite() for part in (self.terms, self.growth) for c in part.values()):
            raise UnresolvedError

    @property
    def top(self) -> Monomial:
        return next(iter(self.terms), UNIT)

    def number(self, value: Operand) -> Expansion:
        """A constant beyond the same horizon. A ball stands for any function that stays inside it."""
        if isinstance(value, Expansion):
            return value
        if not isinstance(value, Coefficient):
            value = Coefficient(value) if isinstance(value, arb) else Coefficient.of(value)
        return Expansion(self.horizon, collected([(UNIT, value)]))

    def __mul__(self, operand: Operand) -> Expansion:
        other = self.number(operand)
        products = (
            ((m[0] + n[0], m[1] + n[1]), c * d) for m, c in self.terms.items() for n, d in other.terms.items()
        )
        growth = collected([*self.growth.items(), *other.growth.items()])
        return Expansion(self.horizon, collected(products), growth)

    def __neg__(self) -> Expansion:
        return self * -1

    def __sub__(self, operand: Operand) -> Expansion:
        return self + -self.number(operand)

    def __add__(self, operand: Operand) -> Expansion:
        other = self.number(operand)
        if not (self.terms and other.terms):
            return self if self.terms else other
        if not (self.growth or other.growth):
            return Expansion(self.horizon, collected([*self.terms.items(), *other.terms.items()]))
        lead = self._rate_against(other) + rational(self.top[0] - other.top[0])
        lag = other._rate_against(self) + rational(other.top[0] - self.top[0])
        large, small = (other, self) if lead < lag or not lag.is_finite() else (self, other)
        terms = collected([*large.terms.items(), *small._terms_beside(large).items()])
        return Expansion(self.horizon, terms, large.growth)

    def _growth_against(self, other: Expansion) -> Terms:
        return collected([*self.growth.items(), *scaled(other.growth, Coefficient.of(-1)).items()])

    def _rate_against(self, other: Expansion) -> arb:
        return self.horizon.rate(self._growth_against(other))

    def _terms_beside(self, other: Expansion) -> Terms:
        """The terms of this function when it is written with the growth of `other`."""
        growth = self._growth_against(other)
        if not growth:
            return self.terms
        rate = self.horizon.rate(growth)
        if not rate.is_finite():
            raise UnresolvedError
        power = min(0, math.floor(other.top[0] - self.top[0])) - _NEGLIGIBLE
        shift: Exponent = power
        if not rate < power:
            shift = Fraction(float(rate) / 2) if -1 < rate < 0 else int(rate.ceil().unique_fmpz())
        factor = Coefficient(hull(ZERO, self.horizon.highest(rate - rational(shift), 0)))
        return {(m[0] + shift, m[1]): c * factor for m, c in self.terms.items()}

    def without_growth(self) -> Expansion:
        return Expansion(self.horizon, self._terms_beside(self.number(1))) if self.growth else self

    def leading_factor(self) -> arb:
        """The range of the function over its first monomial and its growth; so it has the function's sign."""
        return self.horizon.in_units(self.terms, self.top)

    def vanishes(self) -> bool:
        """Whether the function surely tends to zero."""
        try:
            return not self.terms or self.without_growth().top < UNIT
        except UnresolvedError:
            return False

    def explodes(self) -> bool:
        """Whether its size surely tends to infinity."""
        if self.leading_factor().contains(0):
            return False
        inverse = {over(UNIT, self.top): Coefficient(ONE)}
        return Expansion(self.horizon, inverse, scaled(self.growth, Coefficient(-ONE))).vanishes()

    def range_beyond(self, horizon: Horizon) -> arb:
        """All values beyond a horizon that is no earlier than the expansion's own."""
        if not self.growth:
            return horizon.in_units(self.terms, UNIT)
        rate = horizon.rate(self.growth)
        highest = ((c, horizon.highest(rate + rational(m[0]), m[1])) for m, c in self.terms.items())
        return sum((c.ball * hull(ZERO, height) for c, height in highest), ZERO)

    def integral_beyond(self, horizon: Horizon, shift: int = 0) -> arb:
        """The integral of w^shift times the function, from that horizon to infinity."""
        if set(self.growth) <= {LOG}:
            rate, share = self.growth[LOG].ball if self.growth else ZERO, ONE
        else:
            rate, share = horizon.rate(self.growth), hull(ZERO, ONE)
        parts = (
            c.ball
            * share
            * _tail_integral(-rate - rational(m[0] + shift + 1), rational(m[1] + 1), horizon.log)
            for m, c in self.terms.items()
        )
        return sum(parts, ZERO)

    def sum_beyond(self, horizon: Horizon) -> arb:
        """The sum over whole w from that horizon on.

        Each term has at most one peak, so its sum is within its greatest value of its integral.
        """
        parts = (Expansion(horizon, {m: c}, self.growth).range_beyond(horizon) for m, c in self.terms.items())
        return self.integral_beyond(horizon) + arb(0, sum(map(arb.abs_upper, parts), ZERO).upper())


Operand: TypeAlias = Expansion | Coefficient | arb | sp.Expr | int


def _tail_integral(decay: arb, shape: arb, start: arb) -> arb:
    """The integral of exp(-decay u) u^(shape - 1) over u > start."""
    if decay.is_zero() and shape < 0:
        return -(start**shape) / shape
    if not decay > 0:
        return NAN
    if shape == 1:
        return (-decay * start).exp() / decay
    return (decay * start).gamma_upper(shape) / decay**shape
