"""Assertions about claims, numbers and draws. `undecided` fails too, since nothing was shown."""

from __future__ import annotations

import os
from decimal import Decimal
from fractions import Fraction
from typing import Any, SupportsFloat

import mpmath

from verify.api.case import Case, load
from verify.api.shown import ShownClaim
from verify.judge.draws.results import DEFAULT_FALSE_ALARM
from verify.judge.results import Verdict
from verify.language.errors import CaseError

CaseLike = Case | str | os.PathLike[str]

# The true value is worked out to this many more digits than are compared.
_SPARE_DIGITS = 5


def as_case(case: CaseLike) -> Case:
    return case if isinstance(case, Case) else load(case)


def any_real(value: SupportsFloat) -> mpmath.mpf:
    """Any real number, with all of its digits at the current precision."""
    if isinstance(value, Fraction):
        return mpmath.mpf(value.numerator) / value.denominator
    return mpmath.mpmathify(value if isinstance(value, int | Decimal | mpmath.mpf) else float(value))


def true_number(case: Case, quantity: str, digits: int) -> mpmath.mpf:
    value = case.run("verify.judge.key:checked_value", quantity, digits).value
    if isinstance(value, tuple):
        raise CaseError(f"{quantity} is not one number here; use assert_claim, or ask for a quantile")
    return value


def assert_claim(case: CaseLike, claim: str) -> ShownClaim:
    """Pass if the claim is proved or confirmed."""
    __tracebackhide__ = True
    result = as_case(case).check(claim)
    if not result.holds:
        raise AssertionError(str(result))
    return result


def assert_close(value: SupportsFloat, case: CaseLike, quantity: str, *, digits: float = 10) -> None:
    """Pass if `value` is within a relative 10^-digits of the quantity; within 10^-digits, if that is 0."""
    __tracebackhide__ = True
    precision = int(digits) + _SPARE_DIGITS
    truth = true_number(as_case(case), quantity, precision)
    with mpmath.workdps(precision + _SPARE_DIGITS):
        given = any_real(value)
        if given == truth or (mpmath.isnan(given) and mpmath.isnan(truth)):
            return
        error = abs(given - truth) / (abs(truth) or 1)
        if not error <= mpmath.mpf(10) ** -digits:
            correct = max(0.0, -float(mpmath.log10(error))) if mpmath.isfinite(error) else 0.0
            raise AssertionError(
                f"{quantity} has {correct:.1f} correct digits, not {digits:g}\n"
                f"  given {mpmath.nstr(given, precision)}\n  true  {mpmath.nstr(truth, precision)}"
            )


def assert_draws_match(draws: object, case: CaseLike, *, false_alarm: float = DEFAULT_FALSE_ALARM) -> Any:
    """Pass if no difference from the posterior is found; `Case.check_draws` says what `draws` may be."""
    __tracebackhide__ = True
    result = as_case(case).check_draws(draws, false_alarm=false_alarm)
    if result.verdict is not Verdict.CONFIRMED:
        raise AssertionError(str(result))
    return result
