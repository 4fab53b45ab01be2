"""Ends that no number of panels uses up: endless waves, and tails that fall only by logarithms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import mpmath
import sympy as sp
from mpmath import mpf

from verify.model.divergence import is_wave_at
from verify.model.numeric.formula import constant, rational
from verify.model.shape.scan import PLACE_BITS
from verify.model.shape.stretch import End, Stretch
from verify.model.shape.waves import WAVES
from verify.reference.amount import Amount
from verify.reference.charts import shifted
from verify.reference.oscillation import Integrate, calm_from, oscillating_tail

Method = Callable[[sp.Expr, sp.Symbol, sp.Expr, int, Integrate], Amount]


@dataclass(frozen=True)
class FarPart:
    """From `at` to an end. `method` integrates over t from `start`, where t is |x|, or 1/distance."""

    end: End
    start: sp.Expr
    method: Method

    @property
    def at(self) -> sp.Expr:
        end = self.end
        return -end.side * self.start if end.is_infinite else end.at + end.side / self.start

    @property
    def places(self) -> tuple[mpf, mpf]:
        low, high = sorted((self.end.place, constant(self.at, PLACE_BITS)))
        return low, high

    def integral(self, weight: sp.Expr, accuracy: int, integrate: Integrate) -> Amount:
        return self.method(_as_tail(self.end, weight), self.end.variable, self.start, accuracy, integrate)


def _as_tail(end: End, weight: sp.Expr) -> sp.Expr:
    x, e = end.variable, end.formula * weight
    return (
        e.xreplace({x: -end.side * x})
        if end.is_infinite
        else shifted(e, x, end.at).xreplace({x: end.side / x}) / x**2
    )


def far_part(stretch: Stretch, end: End) -> FarPart | None:
    if end.is_smooth or end.growth is None or not end.formula.has(*WAVES):
        return None
    if not any(is_wave_at(end, wave) for wave in end.formula.atoms(*WAVES)):
        return None
    if end.growth.power == -sp.oo and stretch.samples and not stretch.terrain.crowded:
        return None
    other = stretch.ends[end.side > 0]
    with mpmath.workprec(PLACE_BITS):
        if end.is_infinite:
            nearest = mpf(0) if other.is_infinite else max(0, -end.side * other.place)
        else:
            nearest = 2 / min(abs(other.place - end.place), mpf(1))
        return FarPart(
            end, rational(calm_from(_as_tail(end, sp.S.One), end.variable, mpf(nearest))), oscillating_tail
        )
