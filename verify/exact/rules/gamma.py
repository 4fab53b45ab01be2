"""A power times an exponential: the Gamma integral and its relatives."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.kernel import Kernel, Line, decompose
from verify.exact.polynomials import is_natural
from verify.exact.rules.rewrite import Rewrite, hyper, positive
from verify.language import held
from verify.language.functions import GammaCdf, GammaTail

# Up to this order, a Bessel function of half an odd number is written with exp.
_MAX_ELEMENTARY_ORDER = 12
# The highest power that is multiplied out in search of exponentials that cancel.
_MAX_FRULLANI = 4
# An exponent with many factors multiplies out into thousands of terms, and is no gamma kernel.
_MAX_EXPONENT_TERMS = 64


@dataclass(frozen=True)
class PowerForm:
    """scale * u^(a-1) exp(-sum of rates[k] u^k), where u is the distance `line` and runs from near to far."""

    line: Line
    scale: sp.Expr
    rates: dict[sp.Expr, sp.Expr]
    near: sp.Expr
    far: sp.Expr

    @property
    def a(self) -> sp.Expr:
        return self.line.power + 1

    @property
    def is_half_line(self) -> bool:
        return bool(self.near == 0 and self.far == sp.oo)


def power_form(kernel: Kernel) -> PowerForm | None:
    if kernel.others or len(kernel.lines) > 1 or kernel.is_algebraic or kernel.range.is_whole_line:
        return None
    over = kernel.range
    end = Line(over.high, sp.S.Zero, -1) if over.low == -sp.oo else Line(over.low, sp.S.Zero, 1)
    origin = Line(sp.S.Zero, sp.S.Zero, over.side(sp.S.Zero))
    for line in kernel.lines or [end, origin][: 1 + abs(origin.side)]:
        if (terms := _monomials(kernel, line)) is not None:
            scale = held.exp(terms.pop(sp.S.Zero, sp.S.Zero))
            rates = {k: -coefficient for k, coefficient in terms.items() if coefficient != 0}
            return PowerForm(line, scale, rates, *over.distances(line.root, line.side))
    return None


def gamma_integral(kernel: Kernel) -> Rewrite | None:
    """Also of the reciprocal, and of any other power: the Weibull and half-normal integrals."""
    form = power_form(kernel)
    if form is None or len(form.rates) != 1 or not form.is_half_line:
        return None
    ((k, b),) = form.rates.items()
    if not kernel.facts.is_nonzero(k) or not (sign := kernel.range.sign(k)):
        return None
    a = form.a / k
    value = form.scale * held.gamma(a) * held.power(b, -a) / (sign * k)
    name = {1: "gamma", -1: "inverse gamma"}.get(k)
    letters = {"a": a, "b": b} if name else {"a": a, "b": b, "k": k}
    return Rewrite(name or "stretched gamma", value, positive(a, b), letters)


def incomplete_gamma(kernel: Kernel) -> Rewrite | None:
    form = power_form(kernel)
    if form is None or set(form.rates) != {1}:
        return None
    a, b, facts = form.a, form.rates[1], kernel.facts
    letters = {"a": a, "b": b}
    if form.far == sp.oo:
        if not (facts.is_positive(a) or (facts.is_positive(b) and facts.is_positive(form.near))):
            return None
        return Rewrite(
            "incomplete gamma", form.scale * _to_infinity(form.near, a, b, facts), positive(b), letters
        )
    if form.near == 0:
        return Rewrite(
            "incomplete gamma", form.scale * _from_zero(form.far, a, b, facts), positive(a), letters
        )
    if facts.is_positive(a) and not facts.is_positive(b * form.near - a):
        value = _from_zero(form.far, a, b, facts) - _from_zero(form.near, a, b, facts)
    elif facts.is_positive(b) and facts.is_positive(form.near):
        value = _to_infinity(form.near, a, b, facts) - _to_infinity(form.far, a, b, facts)
    else:
        return None
    return Rewrite("incomplete gamma", form.scale * value, letters=letters)


def bessel_integral(kernel: Kernel) -> Rewrite | None:
    """The generalised inverse Gaussian kernel (DLMF 10.32.10)."""
    form = power_form(kernel)
    if form is None or set(form.rates) != {1, -1} or not form.is_half_line:
        return None
    a, b, c = form.a, form.rates[1], form.rates[-1]
    if not (kernel.facts.is_positive(b) and kernel.facts.is_positive(c)):
        return None
    value = 2 * form.scale * held.power(c / b, a / 2) * _bessel_k(a, 2 * sp.sqrt(b * c))
    return Rewrite("bessel", value, positive(b, c), {"a": a, "b": b, "c": c})


def cylinder_integral(kernel: Kernel) -> Rewrite | None:
    """A power times a Gaussian on a half line: a parabolic cylinder function (DLMF 12.5.1, 12.7.12)."""
    form = power_form(kernel)
    if form is None or set(form.rates) != {1, 2} or not form.is_half_line:
        return None
    a, b, c = form.a, form.rates[1], form.rates[2]
    if not kernel.facts.is_positive(c):
        return None
    z, half = b**2 / (4 * c), sp.S.Half
    even = held.gamma(a / 2) * hyper([a / 2], [half], z)
    odd = b / sp.sqrt(c) * held.gamma((a + 1) / 2) * hyper([(a + 1) / 2], [3 * half], z)
    value = form.scale * held.power(c, -a / 2) * (even - odd) / 2
    return Rewrite("parabolic cylinder", value, positive(a), {"a": a, "b": b, "c": c})


def stieltjes_integral(kernel: Kernel) -> Rewrite | None:
    """A Gamma kernel over one more distance (DLMF 8.6.4)."""
    if kernel.others or len(kernel.lines) != 2 or not kernel.growth or len(kernel.growth) != 2:
        return None
    first, second = kernel.lines
    if kernel.range.distances(first.root, first.side) != (0, sp.oo) or second.power != -1:
        return None
    a, b, c = first.power + 1, -first.side * kernel.growth[1], second.distance(first.root)
    if not (kernel.facts.is_positive(b) and kernel.facts.is_positive(c)):
        return None
    height = held.exp(kernel.growth[0] + kernel.growth[1] * second.root)
    value = height * held.power(c, a - 1) * held.gamma(a) * _upper_gamma(1 - a, b * c)
    return Rewrite("stieltjes", value, positive(a), {"a": a, "b": b, "c": c})


def frullani_integral(kernel: Kernel) -> Rewrite | None:
    """A sum of exponentials over t^m, which vanishes to that order at 0: the limit of Gamma integrals."""
    over, t = kernel.range, kernel.t
    if (
        (over.low, over.high) != (0, sp.oo)
        or [line.root for line in kernel.lines] != [0]
        or not kernel.others
    ):
        return None
    m = -kernel.lines[0].power
    if not all(is_natural(k) and k <= _MAX_FRULLANI for k in (m - 1, *(power for _, power in kernel.others))):
        return None
    rates = []
    for term in sp.Add.make_args(sp.expand(kernel.rest, power_exp=False)):
        constant, part = decompose(term * sp.exp(kernel.exponent), over)
        if part.lines or part.others or (b := -part.exponent / t).has(t):
            return None
        if not (kernel.facts.is_positive(b) or (b == 0 and m > 1)):
            return None
        rates.append((constant, b))
    if any(sp.expand(sp.Add(*(c * b**k for c, b in rates))) != 0 for k in range(m)):
        return None
    terms = (-c * (-b) ** (m - 1) * sp.log(b) for c, b in rates if b != 0)
    return Rewrite("frullani", sp.Add(*terms) / sp.factorial(m - 1))


def _monomials(kernel: Kernel, line: Line) -> dict[sp.Expr, sp.Expr] | None:
    """The exponent as a sum of powers of the distance `line`."""
    if kernel.growth:
        fixed, slope, curve = [*kernel.growth, sp.S.Zero, sp.S.Zero][:3]
        root = line.root
        about = (fixed + slope * root + curve * root**2, line.side * (slope + 2 * curve * root), curve)
        return {sp.Integer(k): coefficient for k, coefficient in enumerate(about)}
    terms: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    waiting = list(sp.Add.make_args(kernel.exponent))
    for _ in range(_MAX_EXPONENT_TERMS):
        if not waiting:
            return terms
        constant, term = decompose(waiting.pop(), kernel.range)
        if term.is_algebraic and not term.others and all(each.root == line.root for each in term.lines):
            terms[sp.Add(*(each.power for each in term.lines))] += constant
        elif term.is_algebraic and (parts := multiplied_out(term.formula, kernel.t)):
            waiting += [constant * part for part in parts]
        else:
            break
    return None


def multiplied_out(product: sp.Expr, t: sp.Symbol, most: int = 4) -> list[sp.Expr]:
    """The terms of `product` once one sum in it, to a power of at most `most`, is multiplied out."""
    for factor in sp.Mul.make_args(product):
        base, power = factor.as_base_exp()
        if base.is_Add and base.has(t) and power.is_Integer and 0 < power <= most:
            terms = sp.Add.make_args(base if power == 1 else sp.expand_multinomial(factor, deep=False))
            cofactor = sp.Mul(*(other for other in sp.Mul.make_args(product) if other is not factor))
            return [term * cofactor for term in terms]
    return []


def _from_zero(x: sp.Expr, a: sp.Expr, b: sp.Expr, facts: Facts) -> sp.Expr:
    if facts.is_positive(b):
        return held.gamma(a) * held.power(b, -a) * GammaCdf(b * x, a)
    return held.power(x, a) / a * hyper([a], [a + 1], -b * x)


def _to_infinity(x: sp.Expr, a: sp.Expr, b: sp.Expr, facts: Facts) -> sp.Expr:
    upper = held.gamma(a) * GammaTail(b * x, a) if facts.is_positive(a) else _upper_gamma(a, b * x)
    return held.power(b, -a) * upper


def _upper_gamma(a: sp.Expr, x: sp.Expr) -> sp.Expr:
    """SymPy would unroll this for a whole or half a, however large."""
    return sp.expint(1, x) if a == 0 else sp.uppergamma(a, x, evaluate=False)


def _bessel_k(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    if not (order.is_Rational and order.q == 2 and abs(order) < _MAX_ELEMENTARY_ORDER):
        return sp.besselk(order, z)
    n, f = int(abs(order)), sp.factorial
    series = sp.Add(*(f(n + k) / (f(k) * f(n - k) * (2 * z) ** k) for k in range(n + 1)))
    return sp.sqrt(sp.pi / (2 * z)) * sp.exp(-z) * series
