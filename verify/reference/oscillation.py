"""Integrals of waves out to infinity, as accelerated series of their humps.

A polynomial in waves is split by frequency into alternating series (Cohen, Rodriguez Villegas and Zagier,
2000). Any other periodic factor gives one series over whole periods, for Levin's u transform (1973).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

import mpmath
import sympy as sp
from mpmath import ldexp, mpf

from verify.model.numeric.bracket import narrow
from verify.model.numeric.formula import compiled, constant
from verify.model.numeric.nodes import Unevaluable
from verify.model.numeric.polynomials import coefficients
from verify.model.shape.growth import growth
from verify.model.shape.scan import Hint, Turn
from verify.model.shape.terrain import Terrain
from verify.model.shape.waves import WAVES, harmonics
from verify.reference.amount import Amount, Integrate, added, node_bits
from verify.reference.charts import Chart
from verify.reference.mesh import Mesh
from verify.reference.panels import Panel

_BITS_PER_HUMP = math.log2(3 + math.sqrt(8))
# The check on an acceleration is the same sum with this many terms fewer.
_FEWER = 4
# Waves count as calm this many times as far out as the last feature of their amplitudes.
_MARGIN = 3
_LEAST_PHASE = 12


def _endless(e: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    return [w for w in e.atoms(*WAVES) if w.has(x) and growth(w.args[0], x, sp.oo, -1).trend > 0]


def calm_from(e: sp.Expr, x: sp.Symbol, nearest: mpf) -> mpf:
    """A place beyond every feature of the amplitudes and phases, and some humps out."""
    waves = _endless(e, x)
    envelope = e.xreplace(dict.fromkeys(waves, sp.Rational(7, 10)))
    terrain, start = Terrain(envelope, x, nearest, mpmath.inf), nearest
    for part in (envelope, *(wave.args[0] for wave in waves)):
        features: list[Hint | Turn] = [
            *terrain.knots(part)[1:-1],
            *terrain.turns(part, 1),
            *terrain.turns(part, -1),
        ]
        start = max([start, *(_MARGIN * (feature.place + (feature.width or 0)) for feature in features)])
    phases, step = [compiled(wave.args[0], x) for wave in waves], ldexp(start or 1, -30)
    while max(abs(phase(start + 2 * step) - phase(start + step)) for phase in phases) < _LEAST_PHASE / 2:
        step *= 2
    return mpmath.fadd(start, 2 * step, prec=64, rounding="c")


def oscillating_tail(e: sp.Expr, x: sp.Symbol, start: sp.Expr, accuracy: int, integrate: Integrate) -> Amount:
    waves = _endless(e, x)
    parts = harmonics(e, waves.__contains__)
    if parts is None:
        return _over_periods(e, x, start, accuracy, integrate)
    return added(
        integrate(amplitude, x, start, sp.oo, accuracy)
        if phase == 0
        else _over_humps(amplitude, kind, phase, x, constant(start, 128), accuracy)
        for (phase, kind), amplitude in parts.items()
    )


def _zeros(kind: type, phase: sp.Expr, x: sp.Symbol, start: mpf, count: int, bits: int) -> list[mpf]:
    found = growth(phase, x, sp.oo, -1)
    if found.trend <= 0 or not found.sign:
        raise Unevaluable("two waves that nearly cancel")
    rising = compiled(found.sign * phase, x)
    shift = mpf(0.5) if kind is sp.cos else 0
    first = mpmath.floor(rising(start, bits) / mpmath.pi - shift) + 2
    zeros, step = [start], start
    for k in range(count):
        level = (first + k + shift) * mpmath.pi
        while rising(zeros[-1] + step, bits) < level:
            step *= 2 if step < 4 * zeros[-1] else step / zeros[-1]
        zeros.append(narrow(lambda t: rising(t, bits) - level, zeros[-1], zeros[-1] + step, bits - 8)[0])  # noqa: B023
    return zeros


def _over_humps(
    amplitude: sp.Expr, kind: type, phase: sp.Expr, x: sp.Symbol, start: mpf, accuracy: int
) -> Amount:
    count, bits = int(accuracy / _BITS_PER_HUMP) + 2 * _FEWER, node_bits(accuracy - 8)
    chart = Chart(amplitude * kind(phase), x, bits)
    humps: list[Amount] = []
    for low, high in pairwise(_zeros(kind, phase, x, start, count + 1, bits + 32)):
        enough = ldexp(humps[0].size, -accuracy - 4) if humps else mpf(0)
        humps.append(Mesh([Panel(chart, low, high)], bits).integral(sp.S.One, accuracy, enough))
    terms = [hump.value for hump in humps[1:]]
    best, check = _alternating_sum(terms), _alternating_sum(terms[:-_FEWER])
    whole = added(humps)
    return Amount(humps[0].value + best, whole.error + abs(best - check), whole.size)


def _alternating_sum(terms: Sequence[mpf]) -> mpf:
    n = len(terms)
    d = ((3 + mpmath.sqrt(8)) ** n + (3 - mpmath.sqrt(8)) ** n) / 2
    b, c, total = mpf(-1), -d, mpf(0)
    for k, term in enumerate(terms):
        c = b - c
        total += (-1) ** k * c * term
        b = b * 2 * (k + n) * (k - n) / ((2 * k + 1) * (k + 1))
    return total / d


def _period(waves: list[sp.Expr], x: sp.Symbol) -> sp.Expr:
    lines = [coefficients(wave.args[0], x, 1) for wave in waves]
    slopes = [line[1] for line in lines if line]
    if len(slopes) < len(waves) or not all((slope / slopes[0]).is_Rational for slope in slopes):
        raise Unevaluable("waves without a common period")
    return 2 * sp.pi * math.lcm(*((slope / slopes[0]).q for slope in slopes)) / abs(slopes[0])


def _over_periods(e: sp.Expr, x: sp.Symbol, start: sp.Expr, accuracy: int, integrate: Integrate) -> Amount:
    period, count = _period(_endless(e, x), x), accuracy // 3 + 2 * _FEWER
    offset = constant(start / period)
    # Extrapolating from far out magnifies rounding.
    finer = accuracy + int(count * (3 + math.log2(1 + float(offset) / count)))
    with mpmath.workprec(finer + 64):
        parts = [integrate(e, x, start + k * period, start + (k + 1) * period, finer) for k in range(count)]
        if not all(part.value for part in parts):
            raise Unevaluable("a period of a wave that adds up to zero")
        best, check = levin(parts, offset), levin(parts[:-_FEWER], offset)
        return Amount(
            best.value, best.error + abs(best.value - check.value), added(parts).size + abs(best.value)
        )


def levin(parts: Sequence[Amount], offset: mpf) -> Amount:
    """The sum of a series whose term k is an analytic function of k + offset, times a power."""
    order, partial = len(parts) - 1, mpf(0)
    weights, sums = [], []
    for k, part in enumerate(parts):
        partial += part.value
        weights.append((-1) ** k * math.comb(order, k) * (k + offset + 1) ** (order - 2) / part.value)
        sums.append(partial)
    total = mpmath.fsum(weights)
    value = mpmath.fdot(weights, sums) / total
    relative = max(part.error / abs(part.value) for part in parts) + mpmath.eps
    size = added(parts).size + abs(value)
    return Amount(value, 2 * relative * size * mpmath.fsum(weights, absolute=True) / abs(total), size)
