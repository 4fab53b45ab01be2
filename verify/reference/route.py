"""The reference route: values to any number of digits, each with a cautious bound on its error."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, partial

import mpmath
import sympy as sp

from verify.language.functions import Indicator
from verify.model.divergence import divergence
from verify.model.evidence import Diverges, Estimate, Region, Unknown
from verify.model.measure import Kind, Measure
from verify.model.numeric.formula import constant
from verify.model.numeric.nodes import Unevaluable
from verify.model.regions import restricted
from verify.model.shape.stretch import atoms, layers, value_at
from verify.model.tasks import Hpd, Integral, Modes, Quantile, Task
from verify.reference.amount import SPARE_BITS, Amount, added, node_bits, rounded
from verify.reference.hpd import hpd
from verify.reference.integrals import integral_of
from verify.reference.modes import modes
from verify.reference.quantiles import quantile
from verify.reference.sums import bound, sum_between

Answer = Estimate | Region | Diverges | Unknown

_MARGIN_BITS = 3
# Sums and places are carried with this many bits more than the nodes.
_CARRY_BITS = 96
_MAX_ATTEMPTS = 4
_ORDINARY_LEVEL = 8


class ReferenceRoute:
    """Nodes are cached by formula, so all tasks on a measure share them, whichever instance is asked."""

    def solve(self, task: Task, digits: int) -> Answer:
        """A relative error below 10^-digits is attempted; the `error` returned is what was reached.

        A value that cannot be told from zero with twice the digits keeps an absolute error.
        """
        if not isinstance(task, Integral | Quantile | Modes | Hpd) or len(task.measure.variables) != 1:
            return Unknown("the reference works on one variable at a time")
        if task.measure.free_names:
            return Unknown("the reference needs a value for every name")
        obstacle = None if isinstance(task, Modes) else _obstacle(task)
        try:
            return obstacle or _sharpened(partial(_attempt, task), _bits_wanted(task, digits))
        except Unevaluable as error:
            return Unknown(f"the reference was stopped by {error}")


def _bits_wanted(task: Task, digits: int) -> int:
    """The mass of a very small or very large region says little about its ends."""
    lost = (
        -mpmath.mag(constant(task.level * (1 - task.level))) - _ORDINARY_LEVEL if isinstance(task, Hpd) else 0
    )
    return int(math.ceil(digits * math.log2(10)) + 2 * max(0, lost))


def _obstacle(task: Integral | Quantile | Hpd) -> Diverges | Unknown | None:
    if isinstance(task, Integral):
        return divergence(task)
    found = divergence(Integral(task.measure))
    return (
        Diverges(0, f"there is no distribution: {found.reason}", found.proved)
        if isinstance(found, Diverges)
        else found
    )


def _attempt(task: Integral | Quantile | Modes | Hpd, accuracy: int) -> Answer:
    with mpmath.workprec(node_bits(accuracy) + _CARRY_BITS):
        if isinstance(task, Integral):
            amount = _integral(restricted(task.measure, task.window), task.weight, accuracy)
            return Estimate(amount.value, amount.error)
        if isinstance(task, Modes):
            return modes(task.measure, accuracy)
        total = _integral(task.measure, sp.S.One, accuracy)
        if total.value <= total.error:
            return Unknown("the measure has no mass")
        return (quantile if isinstance(task, Quantile) else hpd)(task.measure, task.level, total, accuracy)


@lru_cache(maxsize=64)
def _integral(measure: Measure, weight: sp.Expr, accuracy: int) -> Amount:
    x, bits = measure.variable, node_bits(accuracy)
    parts = [
        rounded(constant(mass * value_at(weight, x, at), bits), bits)
        for at, mass in atoms(measure)
        if mass != 0
    ]
    for layer in layers(measure, Kind.INTEGERS):
        parts.append(
            sum_between(layer.density * weight, x, bound(layer.span.low), bound(layer.span.high), accuracy)
        )
    if smooth := layers(measure, Kind.CONTINUOUS):
        parts.append(integral_of(smooth, x, weight, accuracy))
        formulas = sp.Tuple(weight, *(layer.density for layer in smooth))
        if (
            not parts[-1].size
            and weight != 0
            and not formulas.has(Indicator, sp.Max, sp.Min, sp.Piecewise, sp.floor)
        ):
            raise Unevaluable("an integrand that cannot be told from zero")
    return added(parts)


def _missing_bits(answer: Answer, wanted: int) -> float:
    """How far the worst number in an answer falls short; infinite if it cannot be told from zero."""
    values = [end for part in answer.parts for end in part] if isinstance(answer, Region) else [answer]
    shortfalls = [
        wanted + math.log2(v.error / abs(v.value)) if 2 * v.error < abs(v.value) else math.inf
        for v in values
        if isinstance(v, Estimate) and v.error > mpmath.ldexp(abs(v.value), -wanted)
    ]
    return max(shortfalls, default=0)


def _sharpened(attempt: Callable[[int], Answer], wanted: int) -> Answer:
    accuracy, has_doubled = wanted + _MARGIN_BITS, False
    answer = attempt(accuracy)
    for _ in range(_MAX_ATTEMPTS - 1):
        missing = _missing_bits(answer, wanted)
        if missing <= 0 or (math.isinf(missing) and has_doubled):
            break
        has_doubled = has_doubled or math.isinf(missing)
        # What was lost to cancellation was lost from the nodes' precision, so that is what has to rise.
        accuracy = (
            node_bits(accuracy)
            - SPARE_BITS
            + math.ceil(min(accuracy, 256) if math.isinf(missing) else missing)
        )
        try:
            better = attempt(accuracy)
        except Unevaluable:
            break
        if isinstance(better, Unknown):
            break
        answer = better
    return answer
