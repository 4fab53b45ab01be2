"""Quantiles, bracketed by the least and greatest mass that the errors allow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

import mpmath
import sympy as sp
from mpmath import ldexp, mpf

from verify.model.evidence import Estimate, Unknown
from verify.model.measure import Kind, Measure, Piece
from verify.model.numeric.bracket import narrow
from verify.model.numeric.formula import constant
from verify.model.shape.stretch import atoms, layers
from verify.reference.amount import Amount, added, node_bits
from verify.reference.integrals import mesh_of, stretches_of
from verify.reference.sums import Bound, bound, is_short, sum_between

# Takes a mass and its error; gives the nearest and farthest place at which it may be reached.
Bracket = Callable[[mpf, mpf], tuple[mpf, mpf]]

# Masses are counted from above where less than this lies above, so that a small tail keeps its digits.
_UPPER_TAIL = 0.01
_FAR = 2**12


def quantile(measure: Measure, level: sp.Expr, total: Amount, accuracy: int) -> Estimate | Unknown:
    bits = node_bits(accuracy)
    side = -1 if constant(1 - level) < _UPPER_TAIL else 1
    mass = constant(level if side > 0 else 1 - level, bits) * total.value
    error = mass * (total.error / total.value + ldexp(1, -accuracy))
    smooth, whole = layers(measure, Kind.CONTINUOUS), layers(measure, Kind.INTEGERS)
    if smooth and whole:
        return Unknown("quantiles of a density mixed with masses on the integers are not worked out")
    bracket: Bracket = partial(_among_integers, whole, measure.variable, side, accuracy)
    if smooth:
        bracket = partial(mesh_of(smooth, measure.variable, accuracy).bracket, side=side)
    points = [(constant(at, bits), constant(value, bits)) for at, value in atoms(measure)[::side]]
    low, high = sorted(_with_atoms(bracket, points, mass, error, side))
    if mpmath.isinf(high - low) or (low < high and _is_unsettled(measure, low, high, accuracy)):
        return Unknown(
            "the cdf comes so near the level, over a whole range, that the quantile is not settled"
        )
    return Estimate((low + high) / 2, (high - low) / 2 + ldexp(max(abs(low), abs(high)), 4 - bits))


def _is_unsettled(measure: Measure, low: mpf, high: mpf, accuracy: int) -> bool:
    """Whether a bracket is wide because the cdf is flat, rather than through rounding."""
    if high - low < ldexp(max(abs(low), abs(high)), -accuracy // 8):
        return False
    parts = stretches_of(layers(measure, Kind.CONTINUOUS), measure.variable)
    widths = [peak.width for part in parts for peak in part.peaks] or [1] * bool(parts)
    return bool(high - low > ldexp(min(widths, default=0), -accuracy // 8))


def _with_atoms(
    bracket: Bracket, points: Sequence[tuple[mpf, mpf]], mass: mpf, error: mpf, side: int
) -> list[mpf]:
    """With k atoms passed, the mass is reached at the later of atom k and of where the rest makes it up."""
    best, passed = [mpmath.inf, mpmath.inf], mpf(0)
    for place, value in [(side * mpmath.ninf, mpf(0)), *points]:
        if side * place >= best[1]:
            break
        passed += value
        left = mass - passed
        reached = bracket(left, error) if left > -error else (side * mpmath.ninf,) * 2
        best = [min(old, max(side * place, side * new)) for old, new in zip(best, reached, strict=True)]
    return [side * place for place in best]


def _among_integers(
    pieces: Sequence[Piece], variable: sp.Symbol, side: int, accuracy: int, mass: mpf, error: mpf
) -> tuple[mpf, mpf]:
    """Searches over j = side times k, so that the mass passed always rises with j."""
    ranges = [
        (p.density, *sorted((side * bound(p.span.low), side * bound(p.span.high)))) for p in pieces[::side]
    ]

    long = [p for p in pieces if not is_short(p.density, variable, bound(p.span.low), bound(p.span.high))]
    peaks = [peak for part in stretches_of(long, variable) for peak in part.peaks]
    top = max(peaks, key=lambda peak: abs(peak.height) * peak.width, default=None)
    start, step = (int(side * top.place), int(top.width) + 1) if top else (0, 1)
    far = _FAR * (abs(start) + step)

    def between(first: Bound, last: Bound) -> Amount:
        parts = [
            (e, side * max(a, first), side * min(b, last)) for e, a, b in ranges if a <= last and first <= b
        ]
        return added(sum_between(e, variable, min(a, b), max(a, b), accuracy) for e, a, b in parts)

    @cache
    def passed(j: Bound) -> Amount:
        if not far < j < mpmath.inf or ranges[-1][2] < mpmath.inf:
            return between(mpmath.ninf, j)
        # An endless tail is summed far more quickly than a range of many decades.
        whole, beyond = passed(mpmath.inf), between(j + 1, mpmath.inf)
        return Amount(whole.value - beyond.value, whole.error + beyond.error, whole.size)

    found = []
    for leaning in (-1, 1):

        def excess(j: Bound, leaning: int = leaning) -> mpf:
            return passed(j).value - mass - leaning * (error + passed(j).error)

        if mass + leaning * error <= 0 or excess(mpmath.inf) <= 0:
            found.append(mpmath.ninf if mass + leaning * error <= 0 else mpmath.inf)
        else:
            start, step = _first_above(excess, start, step, accuracy + 16)[leaning > 0], 1
            found.append(mpf(start))
    return side * found[0], side * found[1]


def _first_above(excess: Callable[[int], mpf], start: int, step: int, bits: int) -> tuple[int, int]:
    """Bounds on the least integer at which a rising function is positive; equal unless it is huge."""
    direction = -1 if excess(start) > 0 else 1
    near, far = start, start + direction * step
    while (excess(far) > 0) == (direction < 0):
        step *= max(2, step.bit_length() ** 2 // 16 * (step >> step.bit_length() // 2))
        near, far = far, far + direction * step
    ends = narrow(
        lambda t: excess(int(mpmath.floor(t))), mpf(min(near, far)), mpf(max(near, far)), bits, mpf(2)
    )
    low, high = int(mpmath.floor(ends[0])), int(mpmath.floor(ends[1]))
    if high - low > 8:
        return low, high
    first = next(j for j in range(low, high + 2) if excess(j) > 0)
    return first, first
