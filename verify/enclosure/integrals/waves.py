"""Tails that oscillate and fall only as a power, such as that of sin(t)/t.

The integrand is multiplied out into terms g(t) (a cos wt + b sin wt) with g smooth. On a cell that holds many
periods, such a term is integrated by parts, so cells can still grow geometrically.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import sympy as sp
from flint import arb

from verify.enclosure.curves.lowering import curve_of
from verify.enclosure.curves.polynomials import degree
from verify.enclosure.errors import NoEnclosureError
from verify.enclosure.integrals.cells import Cell
from verify.enclosure.integrals.integrands import Integrand
from verify.enclosure.integrals.quadrature import least_order
from verify.enclosure.integrals.stretches import Stretch, stretch_of
from verify.enclosure.limits.ends import End
from verify.language.held import substitute
from verify.model.ball_functions.real import NAN, ZERO
from verify.model.balls import ball
from verify.model.measure import Span
from verify.model.regions import intersect
from verify.model.tasks import Integral

# For each smooth part g and frequency w, the complex amplitude of g(t) exp(iwt).
Harmonics = dict[tuple[sp.Expr, sp.Expr], sp.Expr]

# The terms have poles that cancel, so the integrand is kept whole up to this far beyond them.
_CLEARANCE = 16
_MAX_HARMONICS = 512


def _product(left: Harmonics, right: Harmonics) -> Harmonics:
    product: Harmonics = defaultdict(lambda: sp.S.Zero)
    for (g, w), a in left.items():
        for (h, v), b in right.items():
            product[g * h, w + v] += a * b
    if len(product) > _MAX_HARMONICS:
        raise NoEnclosureError("the tail oscillates at too many frequencies")
    return product


def is_wave(formula: sp.Expr, t: sp.Symbol) -> bool:
    return isinstance(formula, sp.sin | sp.cos) and degree(formula.args[0], t) == 1


def _harmonics(formula: sp.Expr, t: sp.Symbol) -> Harmonics:
    if is_wave(formula, t):
        frequency, phase = formula.args[0].diff(t), formula.args[0].xreplace({t: sp.S.Zero})
        real, imaginary = sp.cos(phase) / 2, sp.sin(phase) / 2
        if isinstance(formula, sp.sin):
            real, imaginary = imaginary, -real
        return {
            (sp.S.One, frequency): real + sp.I * imaginary,
            (sp.S.One, -frequency): real - sp.I * imaginary,
        }
    if not formula.has(t):
        return {(sp.S.One, sp.S.Zero): formula}
    if formula.is_Mul:
        return reduce(_product, (_harmonics(factor, t) for factor in formula.args))
    oscillates = any(is_wave(part, t) for part in formula.atoms(sp.sin, sp.cos))
    if oscillates and formula.is_Pow and formula.exp in range(2, _MAX_HARMONICS):
        return reduce(_product, [_harmonics(formula.base, t)] * int(formula.exp))
    if oscillates and formula.is_Add:
        total: Harmonics = defaultdict(lambda: sp.S.Zero)
        for term in formula.args:
            for key, amplitude in _harmonics(term, t).items():
                total[key] += amplitude
        return total
    return {(formula, sp.S.Zero): sp.S.One}


@dataclass(frozen=True)
class _Wave(Integrand):
    """The factors are the smooth part, and a cos wt + b sin wt, whose size is at most `amplitude`."""

    frequency: sp.Expr
    amplitude: sp.Expr

    def inside(self, cell: Cell, tolerance: arb) -> tuple[arb, arb] | None:
        amplitude, frequency = ball(self.amplitude), ball(self.frequency)
        remainder = least_order(cell, self.factors[:1], frequency, tolerance / amplitude)
        if remainder is None:
            return super().inside(cell, tolerance)
        order, bound = remainder
        low, high = (self._by_parts(side, order, frequency) for side in (cell.low, cell.high))
        return high - low + arb(0, (bound * amplitude).upper()), low.abs_lower() + high.abs_lower()

    def _by_parts(self, x: arb, order: int, frequency: arb) -> arb:
        """The boundary terms. Integrating the wave twice multiplies it by -1/w^2."""
        smooth, (wave, slope) = self.factors[0].taylor(x, order), self.factors[1].taylor(x, 2)
        twice = -1 / (frequency * frequency)
        terms = (
            math.factorial(k) * smooth[k] * twice ** (k // 2 + 1) * (-wave if k % 2 else slope)
            for k in range(order)
        )
        return sum(terms, ZERO)

    def beyond(self, end: End, x: arb) -> arb:
        """Dirichlet's bound, for a smooth part that goes steadily to zero."""
        smooth = self.factors[0]
        if end.is_finite:
            return super().beyond(end, x)
        if end.sign_beyond(smooth.slope, x).contains(0) or not self.is_integrable(end):
            return NAN
        return arb(0, (2 * smooth.at(x) * ball(self.amplitude / self.frequency)).abs_upper())

    def is_integrable(self, end: End) -> bool:
        if end.is_finite:
            return super().is_integrable(end)
        smooth, slope = (end.far_expansion((curve,)) for curve in (self.factors[0], self.factors[0].slope))
        return bool(smooth and slope and smooth.vanishes() and not slope.leading_factor().contains(0))


@lru_cache(maxsize=256)
def has_slow_waves(stretch: Stretch) -> bool:
    if stretch.whole or not any(is_wave(w, stretch.variable) for w in stretch.density.atoms(sp.sin, sp.cos)):
        return False
    expansions = (
        end.far_expansion((stretch.curve,)) for end in stretch.root.ends if end and not end.is_finite
    )
    return any(expansion and max(expansion.growth, default=(0, 0))[0] == 0 for expansion in expansions)


def _tail_start(formula: sp.Expr, t: sp.Symbol) -> sp.Expr:
    lines = (power.base for power in formula.atoms(sp.Pow) if degree(power.base, t) == 1)
    zeros = (abs(line.xreplace({t: sp.S.Zero}) / line.diff(t)) for line in lines)
    return _CLEARANCE + max(map(sp.ceiling, zeros), default=sp.S.Zero)


def wave_integral(stretch: Stretch, task: Integral, steps: int) -> arb:
    """The part of the task that falls on `stretch`."""
    t, span = stretch.variable, intersect(stretch.span, task.window)
    if span is None:
        return ZERO
    start = _tail_start(stretch.density, t)
    head = intersect(span, Span(-start, start))
    total = stretch.integral(head, task.weight, steps) if head else ZERO
    for side in (1, -1):
        tail = intersect(span if side > 0 else Span(-span.high, -span.low), Span(start, sp.oo))
        if tail:
            formula = substitute(stretch.density * task.weight, {t: side * t})
            total += _tail(formula, t, replace(tail, low_open=False), task, stretch.bits, steps)
    return total


def _tail(formula: sp.Expr, t: sp.Symbol, span: Span, task: Integral, bits: int, steps: int) -> arb:
    total = ZERO
    for (smooth, frequency), amplitude in _harmonics(formula, t).items():
        real, imaginary = sp.expand_mul(amplitude).as_real_imag()
        rate = ball(frequency)
        if rate < 0 or real == imaginary == 0:
            continue
        stretch = stretch_of(smooth, t, span, bits)
        end = stretch.root.ends[1]
        if end and not task.conditional and not end.is_integrable((stretch.curve,)):
            raise NoEnclosureError("the oscillating tail was not shown to converge absolutely")
        if frequency == 0:
            total += ball(real) * stretch.integral(steps=steps)
        elif rate > 0:
            # The term at the opposite frequency is the conjugate of this one.
            wave = curve_of(2 * real * sp.cos(frequency * t) - 2 * imaginary * sp.sin(frequency * t), t)
            size = 2 * sp.sqrt(real**2 + imaginary**2)
            total += stretch.total(_Wave((stretch.curve, wave), frequency, size), steps=steps)
        else:
            raise NoEnclosureError("a frequency of the tail could not be told from zero")
    return total
