"""An integrand as a constant times powers of distances, an exponential, and whatever else is left.

However a density was written, equal factors meet here: `3/2 [1 - 4(p - 1/2)^2] p^x` becomes
6 p^(x + 1) (1 - p). Every rule matches against this form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from verify.exact import polynomials
from verify.exact.factoring import factored
from verify.exact.facts import Facts
from verify.exact.polynomials import Coefficients, coefficients, degree, is_natural
from verify.language import held
from verify.model.conversions import from_flint

# Factoring a longer polynomial, or a larger formula with names in it, is no longer a matter of milliseconds.
_MAX_FACTORED_DEGREE = 100
_MAX_FACTORED_OPERATIONS = 60


@dataclass(frozen=True)
class Range:
    """A variable between two ends, with low <= high, and what is known of the other names.

    If `whole`, it takes only whole values, the ends among them.
    """

    t: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    facts: Facts
    whole: bool = False

    @property
    def is_finite(self) -> bool:
        return bool(self.low != -sp.oo and self.high != sp.oo)

    @property
    def is_whole_line(self) -> bool:
        return bool(self.low == -sp.oo and self.high == sp.oo)

    @property
    def bounds(self) -> tuple[sp.Basic, ...]:
        """That the variable lies between its ends: strictly so, unless it is whole."""
        ends = [(a, b) for a, b in ((self.low, self.t), (self.t, self.high)) if a != -sp.oo and b != sp.oo]
        relations = tuple((sp.Le if self.whole else sp.Lt)(a, b, evaluate=False) for a, b in ends)
        return (*relations, sp.Contains(self.t, sp.Integers, evaluate=False)) if self.whole else relations

    @cached_property
    def inside(self) -> Facts:
        return self.facts.given(*self.bounds)

    def side(self, root: sp.Expr) -> int:
        """1 if the range lies above `root`, -1 if below it, and 0 if that is not known or not so."""
        if self.facts.order(self.low, root) <= {0, 1}:
            return 1
        return -1 if self.facts.order(self.high, root) <= {-1, 0} else 0

    def sign(self, expression: sp.Expr) -> int:
        """The one sign of `expression` on the range, zeros aside, or 0 if none is known."""
        signs = (self.inside if expression.has(self.t) else self.facts).signs(expression)
        return 1 if signs <= {0, 1} else -1 if signs <= {-1, 0} else 0

    def distances(self, root: sp.Expr, side: int) -> tuple[sp.Expr, sp.Expr]:
        """From `root` to the nearer end, and to the farther."""
        near, far = (self.low, self.high)[::side]
        gap = sp.S.Zero if self.facts.order(near, root) == {0} else side * (near - root)
        return gap, sp.oo if far.is_infinite else side * (far - root)

    def total(self, formula: sp.Expr) -> sp.Expr:
        """Its integral over the range or, if that is whole, its sum; not worked out."""
        if not self.whole:
            return integral(formula, self.t, self.low, self.high)
        return sp.S.Zero if formula == 0 else sp.Sum(formula, (self.t, self.low, self.high))


def integral(integrand: sp.Expr, t: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    return sp.S.Zero if integrand == 0 or low == high else sp.Integral(integrand, (t, low, high))


@dataclass(frozen=True)
class Line:
    """|t - root|^power, for a root that is not inside the range; `side` is the sign of t - root."""

    root: sp.Expr
    power: sp.Expr
    side: int

    def distance(self, t: sp.Expr) -> sp.Expr:
        return t - self.root if self.side > 0 else self.root - t

    def at(self, t: sp.Expr) -> sp.Expr:
        return held.power(self.distance(t), self.power)


@dataclass(frozen=True)
class Kernel:
    """The product of `lines`, exp(`exponent`) and each base of `others` to its power.

    With `conditional`, an integral of it may converge without converging absolutely.
    """

    range: Range
    lines: tuple[Line, ...]
    exponent: sp.Expr
    others: tuple[tuple[sp.Expr, sp.Expr], ...]
    conditional: bool = False

    @property
    def t(self) -> sp.Symbol:
        return self.range.t

    @property
    def facts(self) -> Facts:
        return self.range.facts

    @cached_property
    def formula(self) -> sp.Expr:
        return sp.Mul(*(line.at(self.t) for line in self.lines), self.rest, sp.exp(self.exponent))

    @cached_property
    def rest(self) -> sp.Expr:
        return sp.Mul(*(sp.Pow(base, power) for base, power in self.others))

    @cached_property
    def growth(self) -> Coefficients | None:
        """The coefficients of an exponent that is at most quadratic."""
        return coefficients(self.exponent, self.t, 2)

    @property
    def is_algebraic(self) -> bool:
        return bool(self.exponent == 0)

    def split(self, keep: Iterable[Line] = ()) -> tuple[sp.Expr, Kernel]:
        """The polynomial factors, other than the lines to `keep`, and the kernel without them."""
        lines = [line for line in self.lines if is_natural(line.power) and line not in keep]
        others = [(b, k) for b, k in self.others if is_natural(k) and degree(b, self.t)]
        core = replace(
            self,
            lines=tuple(line for line in self.lines if line not in lines),
            others=tuple(other for other in self.others if other not in others),
        )
        return sp.Mul(*(line.at(self.t) for line in lines), *(base**k for base, k in others)), core


def decompose(integrand: sp.Expr, over: Range, *, whole_binomials: bool = True) -> tuple[sp.Expr, Kernel]:
    """`integrand` as a constant and a kernel.

    With `whole_binomials`, a base such as 1 - t^2 is factored only for a polynomial or partial fractions,
    since a substitution does better elsewhere.
    """
    collector = _Collector(over, whole_binomials)
    collector.absorb(integrand, sp.S.One)
    return collector.result()


@dataclass
class _Collector:
    over: Range
    whole_binomials: bool
    constants: list[sp.Expr] = field(default_factory=list)
    exponents: list[sp.Expr] = field(default_factory=list)
    lines: dict[tuple[sp.Expr, int], sp.Expr] = field(default_factory=lambda: defaultdict(int))
    others: dict[sp.Expr, sp.Expr] = field(default_factory=lambda: defaultdict(int))

    def result(self) -> tuple[sp.Expr, Kernel]:
        t = self.over.t
        fixed, varying = sp.Add(*self.exponents).as_independent(t, as_Add=True)
        if terms := coefficients(varying, t, 1):
            fixed, varying = fixed + terms[0], polynomials.monomial([*terms, sp.S.Zero][1], t, 1)
        powers = {place: sp.expand_mul(power) for place, power in self.lines.items()}
        lines = [Line(root, power, side) for (root, side), power in powers.items() if power != 0]
        lines.sort(key=lambda line: (-line.side, line.root != self.over.low, line.root != self.over.high))
        others = tuple((base, power) for base, power in self.others.items() if power != 0)
        return sp.Mul(*self.constants, _exponential(fixed)), Kernel(self.over, tuple(lines), varying, others)

    def absorb(self, base: sp.Expr, power: sp.Expr) -> None:
        """Take in the factor base^power, where `power` is free of the variable."""
        if not base.has(self.over.t):
            self.constants.append(held.power(base, power))
        elif isinstance(base, sp.exp):
            for term in sp.Add.make_args(base.args[0]):
                scale, varying = term.as_independent(self.over.t, as_Add=False)
                if isinstance(varying, sp.log):
                    self.absorb(varying.args[0], scale * power)
                else:
                    self.exponents.append(term * power)
        elif base.is_Pow:
            self._absorb_power(base, power)
        elif base.is_Mul and (power.is_Integer or (-base).is_Mul):
            self._absorb_product(base.args, power)
        elif isinstance(base, sp.Abs) and (sign := self.over.sign(base.args[0])):
            self.absorb(sign * base.args[0], power)
        elif not (self._absorb_line(base, power) or self._absorb_factors(base, power)):
            self.others[base] += power

    def _absorb_power(self, whole: sp.Pow, power: sp.Expr) -> None:
        base, inner = whole.args
        if inner.has(self.over.t):
            if not (self.over.whole or base.has(self.over.t)) and self.over.facts.is_positive(base):
                self.exponents.append(inner * power * sp.log(base))
            else:
                self.others[whole] += power
        elif self.over.facts.is_integer(power) or self.over.sign(base) > 0:
            self.absorb(base, inner * power)
        elif inner.is_even:
            self.absorb(sp.Abs(base), inner * power)
        else:
            self.others[whole] += power

    def _absorb_product(self, factors: Iterable[sp.Expr], power: sp.Expr) -> None:
        """A power that is not whole goes only to factors of known sign; the others stay together."""
        unsigned = sp.S.One
        for factor in factors:
            sign = 1 if power.is_Integer else self._sign(factor)
            if sign:
                self.absorb(factor if sign > 0 else -factor, power)
            unsigned *= sign or factor
        if unsigned.has(self.over.t) and unsigned.is_Mul:
            self.others[unsigned] += power
        else:
            self.absorb(unsigned, power)

    def _sign(self, factor: sp.Expr) -> int:
        if line := self._as_line(factor):
            slope, root = line
            return self.over.sign(slope) * self.over.side(root)
        return self.over.sign(factor)

    def _as_line(self, base: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        terms = coefficients(base, self.over.t, 1)
        if terms is None or len(terms) < 2 or not self.over.facts.is_nonzero(terms[1]):
            return None
        root = -terms[0] / terms[1]
        return terms[1], root if terms[1].is_Rational else sp.factor_terms(sp.expand_mul(root))

    def _absorb_line(self, base: sp.Expr, power: sp.Expr) -> bool:
        if not (line := self._as_line(base)):
            return False
        slope, root = line
        side = self.over.side(root)
        if side and (self.over.facts.is_integer(power) or self.over.facts.is_positive(side * slope)):
            self.constants.append(held.power(side * slope, power))
            self.lines[root, side] += power
        elif power.is_Integer:
            self.constants.append(held.power(slope, power))
            self.others[self.over.t - root] += power
        else:
            return False
        return True

    def _absorb_factors(self, base: sp.Expr, power: sp.Expr) -> bool:
        t = self.over.t
        terms = coefficients(base, t, _MAX_FACTORED_DEGREE)
        if terms is not None and len(terms) <= 2:
            return False
        factors = _factors(base, t)
        is_binomial = terms is not None and terms[0] != 0 and not any(terms[1:-1])
        into_fractions = power.is_Integer and all((degree(f.as_base_exp()[0], t) or 0) <= 2 for f in factors)
        if is_binomial and self.whole_binomials and not (is_natural(power) or into_fractions):
            return False
        if sum(factor.has(t) for factor in factors) == 1 and not any(f.is_Pow and f.has(t) for f in factors):
            return False
        self._absorb_product(factors, power)
        return True


def _exponential(exponent: sp.Expr) -> sp.Expr:
    """With exp(c log b) as b^c again."""
    factors = []
    for term in sp.Add.make_args(exponent):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
        factors.append(held.power(logs[0].args[0], term / logs[0]) if len(logs) == 1 else held.exp(term))
    return sp.Mul(*factors)


def _factors(base: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, ...]:
    """The irreducible factors of a rational function that is small enough; of anything else, itself."""
    if (degree(base, t) or 0) > _MAX_FACTORED_DEGREE or not base.is_Add:
        return (base,)
    if (rational := polynomials.rational_polynomial(base, t)) is not None:
        content, factors = rational.factor()
        each = (([from_flint(c) for c in factor.coeffs()], k) for factor, k in factors)
        return (from_flint(content), *(polynomials.polynomial(f, t) ** k for f, k in each))
    degrees = [degree(part, t) for part in base.as_numer_denom()]
    small = all(each is not None and each <= polynomials.MAX_GENERAL_DEGREE for each in degrees)
    if not small or sp.count_ops(base) > _MAX_FACTORED_OPERATIONS:
        return (base,)
    found: tuple[sp.Expr, ...] = sp.Mul.make_args(factored(base))
    return found
