"""The enclosure route: balls that surely hold the answer to a task on one variable.

A guess only says where to look first. No proof rests on it.
"""

from __future__ import annotations

import math

import sympy as sp
from flint import arb, ctx

from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.masses import integral
from verify.enclosure.search.hpd import hpd
from verify.enclosure.search.modes import modes
from verify.enclosure.search.quantiles import quantile
from verify.model.balls import ball
from verify.model.evidence import Enclosure, Estimate, Exact, Region, Unknown, Value
from verify.model.tasks import Hpd, Integral, Modes, Quantile, Task

# The errors of some hundreds of cells add up, and a root magnifies them.
_GUARD_BITS = 16
# Requests for nearly the same digits get the same bits, and so share their cells.
_BITS_STEP = 16
# An integral whose positive and negative parts nearly cancel is tried with these multiples of the bits.
_CANCELLATION_RETRIES = (2, 4)


class EnclosureRoute:
    def solve(
        self, task: Task, digits: int, guess: Estimate | Region | None = None
    ) -> Enclosure | Exact | Region | Unknown:
        """The result is sure, but may have fewer digits. A quantile at a point mass is `Exact`."""
        bits = _rounded_up(digits * math.log2(10) + _GUARD_BITS)
        try:
            with ctx.workprec(2 * bits):
                return _solve(task, bits, _hints(guess))
        except NoEnclosureError as error:
            return Unknown(str(error))
        except RecursionError:
            return Unknown("the formula is nested too deeply, or has too many singularities, to bound")


def _rounded_up(bits: float) -> int:
    return math.ceil(bits / _BITS_STEP) * _BITS_STEP


def _solve(task: Task, bits: int, hints: list[arb]) -> Enclosure | Exact | Region:
    match task:
        case Integral():
            return _integral(task, bits)
        case Quantile():
            return quantile(task.measure, task.level, bits, hints[0] if hints else None)
        case Modes():
            return modes(task.measure, bits)
        case Hpd():
            return hpd(task.measure, task.level, bits, hints)
    raise NoEnclosureError("there are no bounds for this kind of quantity")


def _integral(task: Integral, bits: int) -> Enclosure:
    value = integral(task, bits)
    for factor in _CANCELLATION_RETRIES:
        if value.is_finite() and _has_cancelled(task, value, bits):
            with ctx.workprec(2 * factor * bits):
                sharper = integral(task, factor * bits)
            value = sharper if sharper.is_finite() and sharper.rad() < value.rad() else value
    if not value.is_finite():
        raise NoEnclosureError("no bound on the integral was found")
    return Enclosure(value)


def _has_cancelled(task: Integral, value: arb, bits: int) -> bool:
    """Without waves, a ball around zero is nearly always a zero by symmetry, which no precision settles."""
    if value.contains(0):
        formulas = [task.weight, *(piece.density for piece in task.measure.pieces)]
        return any(formula.has(sp.sin, sp.cos) for formula in formulas)
    return bool(task.weight != 1 and value.rel_accuracy_bits() < bits - _GUARD_BITS)


def _hints(guess: Estimate | Region | None) -> list[arb]:
    if guess is None:
        return []
    values = [end for part in guess.parts for end in part] if isinstance(guess, Region) else [guess]
    return [point for point in map(_point, values) if point.is_finite()]


def _point(value: Value) -> arb:
    if isinstance(value, Estimate):
        return arb(value.value).mid()
    return (ball(value.formula) if isinstance(value, Exact) else value.ball).mid()
