"""Products of powers of distances: the power rule, the Beta integral and Euler's integrals."""

from __future__ import annotations

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.kernel import Kernel, Line
from verify.exact.rules.rewrite import Rewrite, hyper, never, positive, unless_zero
from verify.language import held
from verify.language.functions import BetaCdf


def power_rule(kernel: Kernel) -> Rewrite | None:
    if kernel.others or not kernel.is_algebraic or len(kernel.lines) > 1:
        return None
    over = kernel.range
    if not kernel.lines:
        return Rewrite("power", over.high - over.low) if over.is_finite else never("power")
    (line,) = kernel.lines
    a = line.power + 1
    near, far = over.distances(line.root, line.side)
    if near == 0 and far == sp.oo:
        return never("power")
    if near == 0:
        return Rewrite("power", held.power(far, a) / a, positive(a), {"a": a})
    if far == sp.oo:
        return Rewrite("power", held.power(near, a) / -a, positive(-a), {"a": a})
    value = unless_zero(
        a, kernel.facts, lambda: (held.power(far, a) - held.power(near, a)) / a, lambda: sp.log(far / near)
    )
    return Rewrite("power", value, letters={"a": a})


def beta_integral(kernel: Kernel) -> Rewrite | None:
    """Both ends are roots, or one is and the other is infinite."""
    form = _as_beta(kernel)
    if form is None:
        return None
    name, scale, a, b, start, end = form
    if (start, end) != (0, 1):
        return None
    return Rewrite(name, scale * held.beta(a, b), positive(a, b), {"a": a, "b": b})


def incomplete_beta(kernel: Kernel) -> Rewrite | None:
    form = _as_beta(kernel)
    if form is None:
        return None
    _, scale, a, b, start, end = form
    letters = {"a": a, "b": b}
    if end == 1:
        return Rewrite(
            "incomplete beta", scale * _from_zero(1 - start, b, a, kernel.facts), positive(b), letters
        )
    if start == 0:
        return Rewrite("incomplete beta", scale * _from_zero(end, a, b, kernel.facts), positive(a), letters)
    if not kernel.facts.is_positive(a) or _is_past_the_mean(start, a, b):
        a, b, start, end = b, a, 1 - end, 1 - start
    if not kernel.facts.is_positive(a):
        return None
    value = _from_zero(end, a, b, kernel.facts) - _from_zero(start, a, b, kernel.facts)
    return Rewrite("incomplete beta", scale * value, letters=letters)


def kummer_integral(kernel: Kernel) -> Rewrite | None:
    """A Beta kernel times an exponential (DLMF 13.4.1)."""
    ends = beta_ends(kernel)
    if ends is None or kernel.others or ends[2] or not kernel.growth or len(kernel.growth) != 2:
        return None
    a, b, _ = ends
    over, (offset, slope) = kernel.range, kernel.growth
    z = slope * (over.high - over.low)
    value = whole_beta(kernel, a, b) * held.exp(offset + slope * over.low) * hyper([a], [a + b], z)
    return Rewrite("kummer", value, positive(a, b), {"a": a, "b": b, "z": z})


def euler_integral(kernel: Kernel) -> Rewrite | None:
    """A Beta kernel times the power of a third distance (DLMF 15.6.1)."""
    ends = beta_ends(kernel)
    if ends is None or kernel.others or not kernel.is_algebraic or len(ends[2]) != 1:
        return None
    a, b, (third,) = ends
    over = kernel.range
    if not kernel.facts.is_positive(over.distances(third.root, third.side)[0]):
        return None
    z = (over.high - over.low) / (third.root - over.low)
    value = whole_beta(kernel, a, b) * third.at(over.low) * hyper([-third.power, a], [a + b], z)
    return Rewrite("euler", value, positive(a, b), {"a": a, "b": b, "c": -third.power, "z": z})


def beta_ends(kernel: Kernel) -> tuple[sp.Expr, sp.Expr, list[Line]] | None:
    """On a finite range: the Beta parameters that the lines at its ends give, and the other lines."""
    if not kernel.range.is_finite:
        return None
    shapes, elsewhere = {1: sp.S.One, -1: sp.S.One}, []
    for line in kernel.lines:
        if kernel.range.distances(line.root, line.side)[0] == 0:
            shapes[line.side] += line.power
        else:
            elsewhere.append(line)
    return shapes[1], shapes[-1], elsewhere


def whole_beta(kernel: Kernel, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return held.power(kernel.range.high - kernel.range.low, a + b - 1) * held.beta(a, b)


def _as_beta(kernel: Kernel) -> tuple[str, sp.Expr, sp.Expr, sp.Expr, sp.Expr, sp.Expr] | None:
    """Two lines as scale * u^(a-1) (1-u)^(b-1), with u from `start` to `end`."""
    if kernel.others or not kernel.is_algebraic or len(kernel.lines) != 2:
        return None
    first, second = kernel.lines
    if first.side == second.side and not kernel.facts.is_positive(second.distance(first.root)):
        first, second = second, first
    width, total = second.distance(first.root), first.power + second.power + 1
    if not kernel.facts.is_positive(width) and first.side == second.side:
        return None
    near, far = kernel.range.distances(first.root, first.side)
    scale, a = held.power(width, total), first.power + 1
    if first.side != second.side:
        end = sp.S.One if kernel.range.distances(second.root, second.side)[0] == 0 else far / width
        return "beta", scale, a, second.power + 1, near / width, end
    end = sp.S.One if far == sp.oo else far / (far + width)
    return "beta prime", scale, a, -total, near / (near + width), end


def _is_past_the_mean(x: sp.Expr, a: sp.Expr, b: sp.Expr) -> bool:
    """There the upper tails are the smaller, and lose fewer digits when subtracted."""
    return all(each.is_Rational and each > 0 for each in (x, a, b)) and bool(x > a / (a + b))


def _from_zero(x: sp.Expr, a: sp.Expr, b: sp.Expr, facts: Facts) -> sp.Expr:
    """The integral of u^(a-1) (1-u)^(b-1) from 0 to x < 1, for a > 0."""
    x = sp.together(x)
    if not facts.is_positive(b):
        return held.power(x, a) / a * hyper([a, 1 - b], [a + 1], x)
    return held.beta(a, b) * (sp.S.Half if a == b and x == sp.S.Half else BetaCdf(x, a, b))
