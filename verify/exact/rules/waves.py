"""Sines and cosines: integration by parts, and Fourier transforms of the standard kernels."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import sympy as sp

from verify.exact import polynomials
from verify.exact.kernel import Kernel
from verify.exact.polynomials import coefficients, is_natural
from verify.exact.rules.beta import beta_ends, whole_beta
from verify.exact.rules.gaussian import centred_quadratic, completed_square
from verify.exact.rules.rewrite import Rewrite, hyper, positive, unless_zero
from verify.language import held

# For each frequency w, the coefficients of cos(w t) and sin(w t).
Waves = dict[sp.Expr, tuple[sp.Expr, sp.Expr]]

_CONSTANT: Waves = {sp.S.Zero: (sp.S.One, sp.S.Zero)}
# A product of k sines of unrelated frequencies has 2^(k-1) waves.
_MAX_WAVES = 512
_MAX_POWER = 24


def by_parts(kernel: Kernel, most: int) -> Rewrite | None:
    """A polynomial of degree at most `most`, times an exponential and waves."""
    weight, core = kernel.split()
    waves, core = _split_waves(core)
    if core.lines or core.others or not kernel.growth or len(kernel.growth) > 2:
        return None
    over, terms = kernel.range, coefficients(weight, kernel.t, most)
    offset, rate = [*kernel.growth, sp.S.Zero][:2]
    if terms is None or over.is_whole_line or (rate == 0 and (waves == _CONSTANT or not over.is_finite)):
        return None
    if not all(w == 0 or kernel.facts.is_nonzero(w**2 + rate**2) for w in waves):
        return None
    ends = [(sign, end) for sign, end in ((1, over.high), (-1, over.low)) if not end.is_infinite]

    def change(w: sp.Expr) -> sp.Expr:
        return sp.Add(*(sign * _antiderivative(terms, rate, w, *waves[w], end) for sign, end in ends))

    def level(w: sp.Expr) -> sp.Expr:
        return unless_zero(rate, kernel.facts, lambda: change(w), lambda: waves[w][0] * over.total(weight))

    value = sp.Add(*(level(w) if w == 0 and over.is_finite else change(w) for w in waves))
    needs = () if over.is_finite else positive(ends[0][0] * rate)
    return Rewrite(
        "parts" if len(terms) > 1 else "elementary", held.exp(offset) * value, needs, sharp=waves == _CONSTANT
    )


def beta_waves(kernel: Kernel) -> Rewrite | None:
    """The Taylor series of each wave about the lower end, integrated term by term."""
    waves, core = _split_waves(kernel)
    ends = beta_ends(core)
    if waves == _CONSTANT or ends is None or ends[2] or core.others or not core.is_algebraic:
        return None
    a, b, _ = ends
    over, half = kernel.range, sp.S.Half

    def series(shift: int, angle: sp.Expr) -> sp.Expr:
        upper, total = (a + shift) / 2, (a + b + shift) / 2
        return hyper([upper, upper + half], [half + shift, total, total + half], -(angle**2) / 4)

    value = sp.S.Zero
    for w, (even, odd) in _about(waves, over.low).items():
        angle = w * (over.high - over.low)
        value += even * series(0, angle) + odd * angle * a / (a + b) * series(1, angle)
    return Rewrite("beta series", whole_beta(core, a, b) * value, positive(a, b), {"a": a, "b": b}, False)


def gamma_waves(kernel: Kernel) -> Rewrite | None:
    """The Gamma integral at the complex rate b - iw; for a = 0, its limit."""
    waves, core = _split_waves(kernel)
    if waves == _CONSTANT or core.others or len(core.lines) != 1 or len(core.growth or []) != 2:
        return None
    (line,), (offset, slope) = core.lines, core.growth or []
    a, b = line.power + 1, -slope
    if (kernel.range.low, kernel.range.high) != (line.root, sp.oo) or not kernel.facts.is_positive(b):
        return None
    waves, terms = _about(waves, line.root), []
    if a == 0 and sp.Add(*(even for even, _ in waves.values())) != 0:
        return None
    for w, (even, odd) in waves.items():
        size, angle = b**2 + w**2, sp.atan(w / b)
        if a == 0:
            terms.append(odd * angle - even * sp.log(size) / 2)
        else:
            turned = even * sp.cos(a * angle) + odd * sp.sin(a * angle)
            terms.append(held.gamma(a) * held.power(size, -a / 2) * turned)
    value = held.exp(offset + slope * line.root) * sp.Add(*terms)
    return Rewrite("fourier", value, () if a == 0 else positive(a), sharp=False)


def line_waves(kernel: Kernel) -> Rewrite | None:
    """The characteristic functions of the normal and Cauchy laws."""
    waves, core = _split_waves(kernel)
    if waves == _CONSTANT or core.lines or kernel.range.is_finite:
        return None
    if not core.others and (square := completed_square(core)) and kernel.facts.is_positive(square[2]):
        peak, centre, variance = square
        damped = {w: sp.sqrt(2 * sp.pi * variance) * held.exp(peak - variance * w**2 / 2) for w in waves}
    elif core.is_algebraic and (quadratic := centred_quadratic(1 / core.rest, kernel.t)):
        scale, centre, gap = quadratic
        if not kernel.facts.is_positive(gap):
            return None
        damped = {w: sp.pi * held.exp(-abs(w) * sp.sqrt(gap)) / (scale * sp.sqrt(gap)) for w in waves}
    else:
        return None
    over, waves = kernel.range, _about(waves, centre)
    is_half = centre in (over.low, over.high) and all(odd == 0 for _, odd in waves.values())
    if not (over.is_whole_line or is_half):
        return None
    return Rewrite("fourier", sp.Add(*(even * damped[w] for w, (even, _) in waves.items())) / (1 + is_half))


def gaussian_moment_waves(kernel: Kernel) -> Rewrite | None:
    """A wave of frequency w moves the centre of a normal law by i w variance, and its moments with it."""
    waves, core = _split_waves(kernel)
    weight, core = core.split()
    if waves == _CONSTANT or core.lines or core.others or not kernel.range.is_whole_line:
        return None
    square, terms = completed_square(core), coefficients(weight, kernel.t, _MAX_POWER)
    if not square or terms is None or not kernel.facts.is_positive(square[2]):
        return None
    peak, centre, variance = square
    terms, value = polynomials.about(terms, centre), sp.S.Zero
    for w, pair in _about(waves, centre).items():
        # The moments are real and imaginary by turns, so they meet the cosine and the sine by turns.
        moments = [sp.S.Zero, sp.S.One]
        for k in range(1, len(terms)):
            moments.append(variance * ((-1) ** (k + 1) * w * moments[-1] + (k - 1) * moments[-2]))
        total = sp.Add(*(c * moments[k + 1] * pair[k % 2] for k, c in enumerate(terms)))
        value += total * held.exp(peak - variance * w**2 / 2)
    return Rewrite("fourier", sp.sqrt(2 * sp.pi * variance) * value)


def dirichlet_integral(kernel: Kernel) -> Rewrite | None:
    """Waves over a power of t on the half line, by the Mellin transform of each (DLMF 5.9.6, 5.9.7).

    Single waves may diverge at 0. Their continuations still add up, since the sum vanishes fast enough.
    """
    waves, core = _split_waves(kernel)
    over = kernel.range
    if core.others or not core.is_algebraic or [line.root for line in core.lines] != [over.low]:
        return None
    a = core.lines[0].power + 1
    if waves == _CONSTANT or over.high != sp.oo or not a.is_Rational or not -_MAX_POWER < a < 1:
        return None
    waves = _about(waves, over.low)
    signs = {w: over.sign(w) for w in waves if w != 0 and kernel.facts.is_nonzero(w)}
    if len(signs) < len(waves.keys() - {0}) or not all(signs.values()):
        return None
    if a >= 0 and (not kernel.conditional or 0 in waves):
        return None
    if any(_taylor(waves, k) != 0 for k in range(int(sp.floor(-a)) + 1)):
        return None
    terms = (_mellin(a, sign * w, waves[w][0], sign * waves[w][1]) for w, sign in signs.items())
    return Rewrite("dirichlet", sp.Add(*terms))


def sine_integral(kernel: Kernel) -> Rewrite | None:
    """Waves, or a growing exponential, over one distance on a finite range: Si, Ci and Ei (DLMF 6.2)."""
    waves, core = _split_waves(kernel)
    if core.others or [line.power for line in core.lines] != [-1] or not kernel.range.is_finite:
        return None
    (line,), facts = core.lines, kernel.facts
    near, far = kernel.range.distances(line.root, line.side)
    if waves == _CONSTANT and len(core.growth or []) == 2 and facts.is_positive(near):
        offset, rate = core.growth or []
        change = sp.Ei(rate * line.side * far) - sp.Ei(rate * line.side * near)
        value = held.exp(offset + rate * line.root) * change
        return Rewrite("exponential integral", value) if facts.is_positive(rate * line.side) else None
    waves = _about(waves, line.root)
    if not core.is_algebraic or not all(w == 0 or facts.is_positive(w) for w in waves):
        return None
    if not (facts.is_positive(near) or (near == 0 and _taylor(waves, 0) == 0)):
        return None

    def at(x: sp.Expr, w: sp.Expr) -> sp.Expr:
        # At 0 the logarithms in Ci cancel between the waves, and are left out.
        logarithm = sp.S.Zero if x == 0 else sp.log(x)
        cosine = logarithm if w == 0 else sp.EulerGamma + sp.log(w) if x == 0 else sp.Ci(w * x)
        return waves[w][0] * cosine + line.side * waves[w][1] * sp.Si(w * x)

    return Rewrite("exponential integral", sp.Add(*(at(far, w) - at(near, w) for w in waves)))


def wallis_integral(kernel: Kernel) -> Rewrite | None:
    """Powers of a sine and a cosine over a quarter turn, or of one of them over its arch (DLMF 5.12.2)."""
    angles = {base.args[0] if isinstance(base, sp.sin | sp.cos) else None for base, _ in kernel.others}
    if kernel.lines or not kernel.is_algebraic or len(angles) != 1 or (angle := angles.pop()) is None:
        return None
    if (turn := _turn(angle, kernel)) is None:
        return None
    powers, quarter = {base.func: power for base, power in kernel.others}, sp.pi / 2
    allowed = {(0, quarter): {sp.sin, sp.cos}, (0, sp.pi): {sp.sin}, (-quarter, quarter): {sp.cos}}
    if not powers.keys() <= allowed.get(turn, set()):
        return None
    a, b = ((powers.get(function, sp.S.Zero) + 1) / 2 for function in (sp.sin, sp.cos))
    length = kernel.range.high - kernel.range.low
    return Rewrite("wallis", length / sp.pi * held.beta(a, b), positive(a, b), {"a": a, "b": b})


def circle_integral(kernel: Kernel) -> Rewrite | None:
    """Waves times the exponential of one wave, over its period: von Mises' law (DLMF 10.32.3)."""
    waves, core = _split_waves(kernel)
    inner = _waves(kernel.exponent, kernel.t)
    if core.lines or core.others or not inner or len(inner) != 1 or not kernel.range.is_finite:
        return None
    ((base, (even, odd)),) = inner.items()
    length, size = kernel.range.high - kernel.range.low, sp.sqrt(sp.trigsimp(even**2 + odd**2))
    if not (base * length / (2 * sp.pi)).is_Integer or not waves.keys() <= {sp.S.Zero, base}:
        return None
    first = waves.get(base, (0, 0))
    value = waves.get(sp.S.Zero, (0, 0))[0] * sp.besseli(0, size)
    if first != (0, 0):
        value += (first[0] * even + first[1] * odd) * hyper([], [sp.Integer(2)], size**2 / 4) / 2
    return Rewrite("von mises", length * value)


def _turn(angle: sp.Expr, kernel: Kernel) -> tuple[sp.Expr, sp.Expr] | None:
    line, over = coefficients(angle, kernel.t, 1), kernel.range
    if line is None or not over.is_finite:
        return None
    return sp.expand(polynomials.polynomial(line, over.low)), sp.expand(
        polynomials.polynomial(line, over.high)
    )


def _antiderivative(
    terms: list[sp.Expr], rate: sp.Expr, w: sp.Expr, even: sp.Expr, odd: sp.Expr, at: sp.Expr
) -> sp.Expr:
    size, cosine, sine, parts = rate**2 + w**2, sp.cos(w * at), sp.sin(w * at), []
    even, odd = even * cosine + odd * sine, odd * cosine - even * sine
    real, imaginary = sp.S.One, sp.S.Zero
    for k, coefficient in enumerate(polynomials.about(terms, at)):
        real, imaginary = real * rate + imaginary * w, imaginary * rate - real * w
        if rate != 0 and w != 0:
            real, imaginary = sp.expand_mul(real), sp.expand_mul(imaginary)
        parts.append(
            (-1) ** k * sp.factorial(k) * coefficient * (even * real + odd * imaginary) / size ** (k + 1)
        )
    return held.exp(rate * at) * sp.Add(*parts)


def _taylor(waves: Waves, k: int) -> sp.Expr:
    """The k-th derivative at 0, up to its sign."""
    return sp.expand(sp.Add(*(pair[k % 2] * w**k for w, pair in waves.items())))


def _mellin(a: sp.Rational, w: sp.Expr, even: sp.Expr, odd: sp.Expr) -> sp.Expr:
    """At a pole of the gamma function, the part that does not cancel between the waves."""
    cosine, sine = sp.cos(sp.pi * a / 2), sp.sin(sp.pi * a / 2)
    if not a.is_Integer:
        return sp.gamma(a) * w**-a * (even * cosine + odd * sine)
    slope = sp.pi / 2 * (odd * cosine - even * sine) - sp.log(w) * (even * cosine + odd * sine)
    return (-w) ** -a / sp.factorial(-a) * slope


def _about(waves: Waves, origin: sp.Expr) -> Waves:
    """The same waves in t - origin."""
    turns = {w: (sp.cos(w * origin), sp.sin(w * origin)) for w in waves}
    return {
        w: (c * turns[w][0] + s * turns[w][1], s * turns[w][0] - c * turns[w][1])
        for w, (c, s) in waves.items()
    }


def _split_waves(kernel: Kernel) -> tuple[Waves, Kernel]:
    periodic = [(base, power) for base, power in kernel.others if base.has(sp.sin, sp.cos)]
    waves = _waves(sp.Mul(*(base**power for base, power in periodic)), kernel.t) if periodic else None
    if not waves:
        return _CONSTANT, kernel
    return waves, replace(kernel, others=tuple(other for other in kernel.others if other not in periodic))


def _waves(formula: sp.Expr, t: sp.Symbol) -> Waves | None:
    """A polynomial in sines and cosines of multiples of t, as a sum of single waves."""
    if not formula.has(t):
        return {sp.S.Zero: (formula, sp.S.Zero)}
    if isinstance(formula, sp.sin | sp.cos):
        line = coefficients(formula.args[0], t, 1)
        if line is None or len(line) != 2:
            return None
        return _collected([(line[1], formula.func(line[0]), formula.func(line[0] + sp.pi / 2))])
    repeated = formula.is_Pow and is_natural(formula.exp) and formula.exp <= _MAX_POWER
    if not (repeated or formula.is_Add or formula.is_Mul):
        return None
    total: Waves = {} if formula.is_Add else _CONSTANT
    for argument in [formula.base] * formula.exp if repeated else formula.args:
        part = _waves(argument, t)
        if part is None or len(total) * len(part) > _MAX_WAVES:
            return None
        terms = [(w, *pair) for each in (total, part) for w, pair in each.items()]
        total = _collected(terms) if formula.is_Add else _product(total, part)
    return total


def _product(left: Waves, right: Waves) -> Waves:
    terms = []
    for v, (a, b) in left.items():
        for w, (c, d) in right.items():
            terms += [(v + w, (a * c - b * d) / 2, (b * c + a * d) / 2)]
            terms += [(v - w, (a * c + b * d) / 2, (b * c - a * d) / 2)]
    return _collected(terms)


def _collected(terms: list[tuple[sp.Expr, sp.Expr, sp.Expr]]) -> Waves:
    waves: Waves = defaultdict(lambda: (sp.S.Zero, sp.S.Zero))
    for w, even, odd in terms:
        sign = 0 if w == 0 else -1 if w.could_extract_minus_sign() else 1
        before = waves[sign * w]
        waves[sign * w] = before[0] + even, before[1] + sign * odd
    return {w: pair for w, pair in waves.items() if pair != (0, 0)}
