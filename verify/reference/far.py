"""Ends that no number of panels uses up: endless waves, and tails that fall only by logarithms."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import mpmath
import sympy as sp
from mpmath import mpf

from verify.model.divergence import is_wave_at
from verify.model.numeric.formula import constant, rational
from verify.model.numeric.nodes import Unevaluable
from verify.model.shape.growth import growth
from verify.model.shape.scan import PLACE_BITS
from verify.model.shape.stretch import End, Stretch
from verify.model.shape.waves import WAVES
from verify.reference.amount import Amount, Integrate
from verify.reference.charts import LogChart, shifted
from verify.reference.logarithms import DEEP, logarithmic_tail
from verify.reference.oscillation import calm_from, oscillating_tail
from verify.reference.panels import Leaf, Panel

Method = Callable[[sp.Expr, sp.Symbol, sp.Expr, int, Integrate], Amount]

# A far leaf is worked out once, to within this many bits of what the nodes carry.
_SHORT_OF_NODES = 8


class FarLeaf(Leaf):
    """From `at` to an end. `method` integrates over t from `start`, where t is |x|, or 1/distance."""

    def __init__(self, end: End, start: sp.Expr, method: Method, bits: int, integrate: Integrate) -> None:
        self.end, self.bits = end, bits
        self.at = -end.side * start if end.is_infinite else end.at + end.side / start
        self._integral: Callable[[sp.Expr], Amount] = lambda e: method(
            e, end.variable, start, bits - _SHORT_OF_NODES, integrate
        )
        self._amounts: dict[sp.Expr, Amount] = {}

    def places(self) -> tuple[mpf, mpf]:
        low, high = sorted((self.end.place, constant(self.at, PLACE_BITS)))
        return low, high

    def amount(self, weight: sp.Expr) -> Amount:
        if weight not in self._amounts:
            self._amounts[weight] = self._integral(_as_tail(self.end, weight))
        return self._amounts[weight]

    def improve(self, weight: sp.Expr, target: mpf) -> None:
        amount = self.amount(weight)
        if amount.error > mpmath.ldexp(amount.size, 2 * _SHORT_OF_NODES - self.bits):
            raise Unevaluable("a tail that could not be summed to the digits asked")


def _as_tail(end: End, weight: sp.Expr) -> sp.Expr:
    x, e = end.variable, end.formula * weight
    if end.is_infinite:
        return e.xreplace({x: -end.side * x})
    return shifted(e, x, end.at).xreplace({x: end.side / x}) / x**2


def is_borderline(end: End) -> bool:
    """Whether convergence at an end is decided by logarithms."""
    return end.growth is not None and bool(end.growth.power == (-1 if end.is_infinite else 1))


def logarithmic_leaves(chart: LogChart, integrate: Integrate) -> list[Leaf]:
    breaks = [mpf(0), *(mpf(2) ** k for k in range(1, DEEP.bit_length() + 2, 2))]
    log_length = mpmath.log(abs(chart.offset))
    start = sp.exp(rational(breaks[-1] + (log_length if chart.end.is_infinite else -log_length)))
    leaves = [
        *(Panel(chart, low, high) for low, high in pairwise(breaks)),
        FarLeaf(chart.end, start, logarithmic_tail, chart.bits, integrate),
    ]
    return leaves if chart.rises else leaves[::-1]


def wave_tail(stretch: Stretch, end: End, bits: int, integrate: Integrate) -> FarLeaf | None:
    if end.is_smooth or end.growth is None:
        return None
    waves = [wave for wave in end.formula.atoms(*WAVES) if is_wave_at(end, wave)]
    # A wave in log t is an ordinary one in the logarithmic chart.
    if all(growth(wave.args[0], end.variable, end.at, end.side).power == 0 for wave in waves):
        return None
    if end.growth.power == -sp.oo and stretch.samples and not stretch.terrain.crowded:
        return None
    other = stretch.ends[end.side > 0]
    with mpmath.workprec(PLACE_BITS):
        if end.is_infinite:
            nearest = mpf(0) if other.is_infinite else max(mpf(0), -end.side * other.place)
        else:
            nearest = 2 / min(abs(other.place - end.place), mpf(1))
        start = calm_from(_as_tail(end, sp.S.One), end.variable, nearest)
    return FarLeaf(end, rational(start), oscillating_tail, bits, integrate)
