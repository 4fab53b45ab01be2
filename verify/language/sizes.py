"""Numbers as written, and the limits on how large a constant may be."""

from __future__ import annotations

import math
from dataclasses import dataclass

import sympy as sp
from flint import fmpz

from verify.language.errors import CaseError
from verify.language.held import HeldGamma, HeldPower
from verify.language.nodes import Node

# A rounded answer is made exactly. The marginal of a million observations is near 1e-1000000.
MAX_EXPONENT = 2_000_000
# A power or a factorial is only held, so it may have this many digits; more in a case with larger data.
MAX_DIGITS = 10**8
_DIGITS_PER_DATUM = 100
# An exponent may have this many digits even where its base is a name.
_MAX_LOG_EXPONENT = 30
# Exact arithmetic on numbers of these lengths, one at a time and in one product, takes milliseconds.
_MAX_WORKED_EXPONENT = 15_000
_MAX_PRODUCT_BITS = 1_000_000
# The sine or the floor of a number needs all of the digits before its point.
_MAX_REDUCED_DIGITS = 1000


@dataclass(frozen=True)
class Numeral:
    """A number as written: `digits` times ten to the `exponent`."""

    digits: int
    exponent: int
    has_point: bool

    @property
    def unit(self) -> sp.Rational:
        """The place value of the last digit."""
        return self._times_unit(1)

    @property
    def value(self) -> sp.Rational:
        return self._times_unit(self.digits)

    @property
    def formula(self) -> sp.Expr:
        """The value, with an enormous power of ten held back."""
        if abs(self.exponent) <= _MAX_WORKED_EXPONENT:
            return self.value
        return self.digits * HeldPower(sp.Integer(10), sp.Integer(self.exponent))

    @property
    def is_exact(self) -> bool:
        """Whole numbers, and decimals of one significant digit, are taken at their word."""
        return 0 < abs(self.digits) < 10 or (not self.has_point and self.value.is_Integer)

    def _times_unit(self, count: int) -> sp.Rational:
        scale = int(fmpz(10) ** abs(self.exponent))
        return sp.Integer(count * scale) if self.exponent >= 0 else _fraction(count, scale)


def _fraction(top: int, bottom: int) -> sp.Rational:
    """Skips SymPy's own reduction, which costs more than the rest of reading a decimal."""
    common = math.gcd(top, bottom)
    return sp.Rational.from_coprime_ints(top // common, bottom // common)


def numeral(token: Node, shift: int = 0) -> Numeral:
    """A NUMBER token, times ten to the `shift`."""
    mantissa, _, power = token.text.lower().partition("e")
    whole, point, part = mantissa.partition(".")
    if len(power) > 12 or abs(exponent := int(power or 0) - len(part) + shift) > MAX_EXPONENT:
        raise token.error(f"this number is out of range: a power of ten may be at most {MAX_EXPONENT:,}")
    # Through FLINT, because int() refuses more than 4,300 digits.
    return Numeral(int(fmpz(whole + part)), exponent, bool(point))


def log_size(value: sp.Expr) -> float:
    """Roughly log10 of a constant's absolute value, without working the constant out. A name counts as 1."""
    if value.is_Rational:
        return math.log10(abs(value.p)) - math.log10(value.q) if value.p else 0.0
    if value.is_Add:
        return max(map(log_size, value.args))
    if value.is_Mul:
        return sum(map(log_size, value.args))
    if value.is_Pow or isinstance(value, HeldPower):
        return _power_size(*value.args)
    if isinstance(value, sp.exp):
        return _power_size(sp.E, value.args[0])
    if isinstance(value, HeldGamma | sp.gamma):
        return _power_size(value.args[0], value.args[0])
    if isinstance(value, sp.sinh | sp.cosh):
        return abs(_power_size(sp.E, value.args[0]))
    if isinstance(value, sp.Abs | sp.floor | sp.ceiling | sp.Max | sp.Min):
        return max(map(log_size, value.args))
    return math.log10(value) if value.is_NumberSymbol else 0.0


def _power_size(base: sp.Expr, exponent: sp.Expr) -> float:
    size = log_size(base) * float(10 ** min(log_size(exponent), 200))
    return -size if exponent.as_coeff_Mul()[0].is_negative else size


def check_power(base: sp.Expr, exponent: sp.Expr, scale: float) -> None:
    """Refuse base^exponent if it is too large, or too near zero, to work with."""
    if exponent.is_Rational and abs(exponent.p) < 1000 and base.is_Symbol:
        return
    limit = max(MAX_DIGITS, _DIGITS_PER_DATUM * scale)
    too_steep = exponent.is_number and log_size(exponent) > max(_MAX_LOG_EXPONENT, math.log10(limit))
    if too_steep or (base.is_number and exponent.is_number and abs(_power_size(base, exponent)) > limit):
        raise CaseError(f"this number is out of range: it would have more than {limit:,.0f} digits")


def check_reducible(value: sp.Expr) -> None:
    if value.is_number and log_size(value) > _MAX_REDUCED_DIGITS:
        raise CaseError(f"this argument is out of range: it has more than {_MAX_REDUCED_DIGITS:,} digits")


def check_product(factors: list[sp.Expr], first: Node) -> None:
    numbers = [factor for factor in factors if factor.is_Rational]
    if sum(number.p.bit_length() + number.q.bit_length() for number in numbers) > _MAX_PRODUCT_BITS:
        raise first.error("this product is out of range: it has too many digits to work out")
