"""Slips that show in the answer beside the truth: each function says how its slip shows, if it does."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from flint import arb

from verify.judge.numbers import digits_text
from verify.judge.slips.attempt import Attempt
from verify.judge.slips.workings import Way
from verify.model.balls import rational
from verify.model.evidence import Diverges
from verify.model.statements import Quantity, Word

_SHOWN = Way(())
_FACTOR_DIGITS = 6
_MAX_DENOMINATOR = 10_000
# Nearer than this to 0 or 1, a value may be taken for it.
_TINY = 1e-3
_MAX_POWER_OF_TEN = 6
# A whole factor is named only if the answer has this many digits more than the factor has.
_SPARE_DIGITS = 2
_MAX_WHOLE_FACTOR = 1000
_PI = arb.pi()
_CONSTANTS = {"2": arb(2), "pi": _PI, "2 pi": 2 * _PI, "sqrt(2)": arb(2).sqrt()}
_CONSTANTS |= {"sqrt(pi)": _PI.sqrt(), "sqrt(2 pi)": (2 * _PI).sqrt()}
_FACTORS = _CONSTANTS | {
    f"1/({name})" if name == "2 pi" else f"1/{name}": 1 / c for name, c in _CONSTANTS.items()
}


def factor_text(factor: arb) -> str:
    """As a short fraction, if it is one."""
    if 1 / _MAX_DENOMINATOR < abs(near := float(factor)) < _MAX_DENOMINATOR**2:
        fraction = Fraction(near).limit_denominator(_MAX_DENOMINATOR)
        if abs(fraction / near - 1) < 1e-13:
            return str(fraction)
    return digits_text(factor, _FACTOR_DIGITS)


def only_at_these_data(attempt: Attempt) -> Iterator[Way]:
    if attempt.finding.right_at_data:
        yield _SHOWN


def cut_off(attempt: Attempt) -> Iterator[Way]:
    """Each number is the truth's, rounded or cut off."""
    if attempt.claim.tolerance is not None:
        return
    cut = []
    for number, written, true in zip(attempt.written, attempt.ranges, attempt.truth, strict=True):
        if number.unit is not None and not written.overlaps(true):
            unit = rational(number.unit) * true.sgn()
            true = (true / unit).floor() * unit
        cut.append(true)
    if attempt.matches(tuple(cut)) and not any(number.value == 0 for number in attempt.written):
        yield _SHOWN


def taken_for_a_limit(attempt: Attempt) -> Iterator[Way]:
    is_probability = attempt.quantity.name in ("P", "cdf", "predictive")
    for limit in (0, 1) if is_probability else (0,):
        if [number.value for number in attempt.written] == [limit] and abs(attempt.truth[0] - limit) < _TINY:
            yield Way((), str(limit))


def ends_reversed(attempt: Attempt) -> Iterator[Way]:
    if len(attempt.truth) > 1 and attempt.matches(attempt.truth[::-1]):
        yield _SHOWN


def _ratio(attempt: Attempt) -> float:
    """The truth over the answer, or 0 if that is not one number of a usable size."""
    if len(attempt.written) != 1:
        return 0
    ratio = float(attempt.truth[0] / attempt.ranges[0].mid())
    return ratio if 1e-300 < ratio < 1e300 else 0


def power_of_ten(attempt: Attempt) -> Iterator[Way]:
    if ratio := _ratio(attempt):
        power = round(float(arb(ratio).log_base(10)))
        if 0 < abs(power) <= _MAX_POWER_OF_TEN and attempt.matches((attempt.truth[0] / arb(10) ** power,)):
            percent = " A percentage needs its % sign." if power == -2 and 0 < attempt.truth[0] < 1 else ""
            yield Way((), detail=f"The factor is 10^{power}.{percent}")


def simple_factor(attempt: Attempt) -> Iterator[Way]:
    """Any whole number may be lost from an integral; elsewhere, only the usual constants are looked for."""
    if not (ratio := _ratio(attempt)):
        return
    factors = _FACTORS
    whole = round(max(ratio, 1 / ratio))
    is_integral = attempt.quantity.name in ("marginal", "normalizer", "integral", "predictive", "pdf")
    is_telling = attempt.digits >= len(str(whole)) + _SPARE_DIGITS and str(whole).rstrip("0") != "1"
    if is_integral and is_telling and whole <= _MAX_WHOLE_FACTOR:
        factors = factors | {str(whole): arb(whole), f"1/{whole}": 1 / arb(whole)}
    for text, factor in factors.items():
        if attempt.matches((attempt.truth[0] / factor,)):
            yield Way((), detail=f"It lacks the factor {text}.")


def not_normalised(attempt: Attempt) -> Iterator[Way]:
    if (factor := attempt.missing_factor()).is_finite():
        yield Way((), detail=f"It lacks the factor {factor_text(factor)}.")


def improper_like_the_prior(attempt: Attempt) -> Iterator[Way]:
    if isinstance(attempt.answer, Word) and not attempt.quantity.prior:
        found = attempt.workings.solver.reference(Quantity("integral", True), _FACTOR_DIGITS)
        if isinstance(found, Diverges):
            yield _SHOWN
