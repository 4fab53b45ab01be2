"""How many digits an answer shows, and the same answer read at the digits that a rubric asks for."""

from __future__ import annotations

import math
from dataclasses import replace

import sympy as sp

from verify.files.assignment import MAX_DIGITS
from verify.judge.answers import with_numbers
from verify.language.sizes import log_size
from verify.model.statements import Answer, Distribution, Number


def _unit(value: sp.Rational, digits: int) -> sp.Rational:
    """The unit of the last of so many significant digits."""
    return sp.Integer(10) ** (math.floor(log_size(value) + 1e-12) + 1 - digits)


def _is_short(number: Number, digits: int) -> bool:
    # A number that ends in "..." has twice the unit of its last digit.
    return number.unit is not None and (number.value == 0 or number.unit > 2 * _unit(number.value, digits))


def padded(answer: Answer, digits: int) -> Answer:
    """With zeros added up to `digits`, since a spreadsheet drops them: 0.57 is read as 0.570."""

    def pad(number: Number) -> Number:
        if not _is_short(number, digits):
            return number
        return replace(number, unit=_unit(number.value, digits) if number.value else None)

    return with_numbers(answer, pad)


def forgiven(answer: Answer, digits: int) -> Answer:
    """Without a double's unreliable last digits, and with short exact numbers taken as rounded."""

    def forgive(number: Number) -> Number:
        value = number.value
        if not value.is_Rational or value == 0:
            return number
        if number.unit is not None:
            return replace(number, unit=max(number.unit, _unit(value, MAX_DIGITS)))
        if isinstance(answer, Distribution):
            return number
        unit = _unit(value, digits)
        if (value / unit).is_Integer:
            return Number(value, unit)
        return Number(value, sp.S.One) if value.is_Integer else number

    return with_numbers(answer, forgive)
