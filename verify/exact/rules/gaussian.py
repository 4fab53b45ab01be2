"""Gaussian and Student kernels, times a polynomial."""

from __future__ import annotations

import sympy as sp

from verify.exact import polynomials
from verify.exact.factoring import factored
from verify.exact.kernel import Kernel
from verify.exact.polynomials import coefficients
from verify.exact.rules.rewrite import Rewrite, positive
from verify.language import held
from verify.language.functions import Phi

# With names in it, the recurrence for the moments doubles in length every step or two.
_MAX_MOMENT_IN_SYMBOLS = 8
_MAX_MOMENT = 40


def completed_square(kernel: Kernel) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """A quadratic exponent as peak - (t - mean)^2 / (2 variance); gives (peak, mean, variance)."""
    if not kernel.growth or len(kernel.growth) != 3:
        return None
    fixed, slope, curve = kernel.growth
    variance = factored(-1 / (2 * curve))
    return factored(fixed + slope**2 * variance / 2), factored(slope * variance), variance


def gaussian_integral(kernel: Kernel) -> Rewrite | None:
    """Moments over any range, by J_k = mean J_(k-1) + (k-1) variance J_(k-2) - variance [t^(k-1) f(t)]."""
    weight, core = kernel.split()
    if core.lines or core.others or not (square := completed_square(kernel)):
        return None
    peak, mean, variance = square
    over, precision = kernel.range, -2 * (kernel.growth or [])[2]
    most = _MAX_MOMENT if mean.is_Rational and variance.is_Rational else _MAX_MOMENT_IN_SYMBOLS
    terms = coefficients(weight, kernel.t, most)
    if terms is None or not (over.is_whole_line or kernel.facts.is_positive(precision)):
        return None

    def weighted(first: sp.Expr, edge: sp.Expr | None) -> sp.Expr:
        moments = [sp.S.Zero, first]
        for k in range(1, len(terms)):
            boundary = 0 if edge is None else variance * edge ** (k - 1)
            moments.append(mean * moments[-1] + (k - 1) * variance * moments[-2] + boundary)
        return sp.Add(*(c * moment for c, moment in zip(terms, moments[1:], strict=True)))

    sd = kernel.facts.simplified(sp.sqrt(variance))
    whole = held.exp(peak) * sp.sqrt(2 * sp.pi) * sd
    value = weighted(sp.S.One, None) * whole * _normal_mass(kernel, mean, sd)
    for sign, end in ((1, over.low), (-1, over.high)):
        if not end.is_infinite:
            height = held.exp(held.substitute(kernel.exponent, {kernel.t: end}))
            value += sign * weighted(sp.S.Zero, end) * height
    name = "gaussian" if over.is_whole_line else "incomplete gaussian"
    return Rewrite(name, value, positive(precision), {"m": mean, "v": variance})


def probit_integral(kernel: Kernel) -> Rewrite | None:
    """The mean of Phi(a + b t) under a normal law, and of t times it."""
    weight, core = kernel.split()
    if core.lines or len(core.others) != 1 or not kernel.range.is_whole_line:
        return None
    ((base, power),) = core.others
    if not isinstance(base, Phi) or power != 1 or not (square := completed_square(kernel)):
        return None
    line, terms = coefficients(base.args[0], kernel.t, 1), coefficients(weight, kernel.t, 2)
    peak, mean, variance = square
    if line is None or terms is None or not kernel.facts.is_positive(variance):
        return None
    spread = sp.sqrt(1 + line[1] ** 2 * variance)
    z, pull = (line[0] + line[1] * mean) / spread, line[1] * variance / spread
    height = held.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)
    central = (Phi(z), pull * height, variance * Phi(z) - pull**2 * z * height)
    value = sp.Add(*(c * m for c, m in zip(polynomials.about(terms, mean), central, strict=False)))
    return Rewrite(
        "probit", held.exp(peak) * sp.sqrt(2 * sp.pi * variance) * value, letters={"m": mean, "v": variance}
    )


def centred_quadratic(base: sp.Expr, t: sp.Symbol) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """`base` as scale ((t - centre)^2 + gap); gives (scale, centre, gap)."""
    terms = coefficients(base, t, 2)
    if terms is None or len(terms) != 3:
        return None
    centre = factored(-terms[1] / (2 * terms[2]))
    return terms[2], centre, factored(terms[0] / terms[2] - centre**2)


def student_integral(kernel: Kernel) -> Rewrite | None:
    """A polynomial over a power of a quadratic with no real root, on the whole line."""
    weight, core = kernel.split()
    if not kernel.range.is_whole_line or not kernel.is_algebraic or len(core.others) != 1:
        return None
    ((base, power),) = core.others
    quadratic, terms = (
        centred_quadratic(base, kernel.t),
        coefficients(weight, kernel.t, _MAX_MOMENT_IN_SYMBOLS),
    )
    if quadratic is None or terms is None:
        return None
    scale, centre, gap = quadratic
    if not (kernel.facts.is_positive(scale) and kernel.facts.is_positive(gap)):
        return None
    halves = [sp.Rational(k + 1, 2) for k in range(len(terms))]
    even = list(zip(polynomials.about(terms, centre), halves, strict=True))[::2]
    value = sp.Add(*(c * held.power(gap, power + h) * held.beta(h, -power - h) for c, h in even))
    letters = {"m": centre, "c": gap, "a": -power}
    sharp = kernel.facts.is_nonzero(terms[-1])
    return Rewrite("student", held.power(scale, power) * value, positive(-power - halves[-1]), letters, sharp)


def _normal_mass(kernel: Kernel, mean: sp.Expr, sd: sp.Expr) -> sp.Expr:
    """Through the smaller tails, which keep their digits."""
    ends = (kernel.range.low, kernel.range.high)
    low, high = (end if end.is_infinite else (end - mean) / sd for end in ends)
    if high == sp.oo or (low != -sp.oo and kernel.facts.is_positive(low)):
        low, high = -high, -low
    return Phi(high) - Phi(low)
