"""Sums over whole numbers."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise

import sympy as sp
from flint import fmpq, fmpq_poly

from verify.exact import polynomials
from verify.exact.facts import Facts
from verify.exact.kernel import Kernel
from verify.exact.polynomials import coefficients
from verify.exact.rules.algebraic import partial_fractions
from verify.exact.rules.rewrite import Rewrite, digamma, hyper, never, positive, unless_zero, zeta
from verify.exact.terms import Term, as_term
from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf
from verify.model.conversions import from_flint, to_flint

# Rational terms are added in FLINT, and any others are written out by SymPy.
_MAX_RATIONAL_TERMS = 3000
MAX_WRITTEN_TERMS = 130

Series = tuple[str, sp.Expr, tuple[sp.Basic, ...]]


def rational_terms(kernel: Kernel) -> Rewrite | None:
    """A finite sum in which each term is a rational multiple of the first."""
    steps = kernel.range.high - kernel.range.low
    if not steps.is_Integer or steps > _MAX_RATIONAL_TERMS or not (term := as_term(kernel)):
        return None
    if not all(each.is_Rational for each in (term.z, *term.upper, *term.lower, *term.weight)):
        return None
    upper, lower = ([to_flint(each) for each in side] for side in (term.upper, term.lower))
    weight, z, total = fmpq_poly([to_flint(c) for c in term.weight]), to_flint(term.z), fmpq(0)
    for j in range(int(steps), -1, -1):
        if total != 0:
            total *= z * math.prod(a + j for a in upper) / math.prod(b + j for b in lower)
        total += weight(j)
    return Rewrite("finite sum", term.first * from_flint(total))


def written_out(kernel: Kernel) -> Rewrite | None:
    low, steps = kernel.range.low, kernel.range.high - kernel.range.low
    if not steps.is_Integer or steps >= MAX_WRITTEN_TERMS:
        return None
    terms = (held.substitute(kernel.formula, {kernel.t: low + j}) for j in range(int(steps) + 1))
    return Rewrite("finite sum", sp.Add(*terms))


def power_sum(kernel: Kernel) -> Rewrite | None:
    """A polynomial times one power: Hurwitz zeta functions, or digamma for a reciprocal."""
    weight, core = kernel.split()
    terms, over = coefficients(weight, kernel.t), kernel.range
    if core.others or not core.is_algebraic or len(core.lines) != 1 or terms is None:
        return None
    (line,) = core.lines
    near, far = over.distances(line.root, line.side)
    if not kernel.facts.is_positive(near):
        return None
    powers = [(c, -line.power - k) for k, c in enumerate(polynomials.about(terms, line.root, line.side))]
    if far == sp.oo:
        value = sp.Add(*(c * zeta(s, near) for c, s in powers if c != 0))
        sharp = kernel.facts.is_nonzero(terms[-1])
        return Rewrite("zeta", value, positive(powers[-1][1] - 1), {"s": -line.power}, sharp)

    def between(s: sp.Expr) -> sp.Expr:
        return unless_zero(
            s - 1,
            kernel.facts,
            lambda: zeta(s, near) - zeta(s, far + 1),
            lambda: digamma(far + 1) - digamma(near),
        )

    return Rewrite("zeta", sp.Add(*(c * between(s) for c, s in powers if c != 0)), letters={"s": -line.power})


def rational_sum(kernel: Kernel) -> Rewrite | None:
    """By partial fractions. The logarithmic growth of the reciprocals cancels in a sum that converges."""
    over, split = kernel.range, partial_fractions(kernel)
    if split is None or not split.distinct or over.low == -sp.oo:
        return None
    whole, fractions, excess, _ = split
    if not all(b.degree() == 1 and kernel.facts.is_positive(over.low + b.nth(0)) for _, b, _ in fractions):
        return None
    if over.high == sp.oo and excess > -2:
        return None if kernel.formula.free_symbols - {kernel.t} else never("partial fractions")

    def tail(start: sp.Expr) -> sp.Expr:
        each = ((c.nth(0), start + base.nth(0), k) for c, base, k in fractions)
        return sp.Add(*(c * (-digamma(a) if k == 1 else zeta(sp.Integer(k), a)) for c, a, k in each))

    rest = 0 if over.high == sp.oo else over.total(whole) - tail(over.high + 1)
    return Rewrite("partial fractions", tail(over.low) + rest)


def hypergeometric_sum(kernel: Kernel) -> Rewrite | None:
    term, over = as_term(kernel), kernel.range
    if term is None:
        return None
    steps = over.high - over.low
    if over.high == sp.oo or -steps in term.upper:
        return _whole_series(term, kernel.facts)
    if not term.upper and not term.lower:
        return _geometric_sum(term, steps + 1, kernel.facts)
    if term.z == 1 and len(term.upper) == len(term.lower) == len(term.weight) == 1:
        (a,), (c,) = term.upper, term.lower
        last, first = (held.substitute(kernel.formula, {kernel.t: end}) for end in (over.high, over.low))
        if kernel.facts.is_nonzero(a - c + 1):
            return Rewrite("telescoping", ((a + steps) * last - (c - 1) * first) / (a - c + 1))
    tails = (replace(over, low=low, high=sp.oo).total(kernel.formula) for low in (over.low, over.high + 1))
    return Rewrite("two tails", next(tails) - next(tails), sharp=False)


def _differences(weight: list[sp.Expr]) -> list[sp.Expr]:
    """The coefficients of a polynomial in the falling powers j (j - 1) ... (j - r + 1)."""
    values, found = [polynomials.polynomial(weight, sp.Integer(j)) for j in range(len(weight))], []
    for r in range(len(weight)):
        found.append(sp.expand_mul(values[0]) / sp.factorial(r))
        values = [after - before for before, after in pairwise(values)]
    return found


def _geometric_sum(term: Term, count: sp.Expr, facts: Facts) -> Rewrite:
    def tail(weight: list[sp.Expr]) -> sp.Expr:
        falling = enumerate(_differences(weight))
        return sp.Add(*(c * sp.factorial(r) * term.z**r / (1 - term.z) ** (r + 1) for r, c in falling))

    def flat() -> sp.Expr:
        falling = enumerate(_differences(term.weight))
        return sp.Add(*(c * sp.Mul(*(count - i for i in range(r + 1))) / (r + 1) for r, c in falling))

    def geometric() -> sp.Expr:
        return tail(term.weight) - held.power(term.z, count) * tail(polynomials.about(term.weight, count))

    rule = "sum of powers" if term.z == 1 else "geometric series"
    return Rewrite(rule, term.first * unless_zero(1 - term.z, facts, geometric, flat))


def _whole_series(term: Term, facts: Facts) -> Rewrite | None:
    """A falling power of j in the weight shifts the parameters of the series by its degree."""
    series = replace(term, upper=[*term.upper, sp.S.One], lower=list(term.lower))
    series.cancel()
    rule, terms, needs, scale = "", [], list[sp.Basic](), term.first
    for r, c in enumerate(_differences(term.weight)):
        if c != 0 and scale != 0:
            # Where a series ends before its r-th term, the scale is zero.
            known = facts.given(*(sp.Le(a + r, 0, evaluate=False) for a in _stops(series.upper, facts)))
            found = _series([a + r for a in series.upper], [b + r for b in series.lower], term.z, known)
            if found is None:
                return None
            rule = found[0]
            terms.append(c * scale * found[1])
            needs += found[2]
        scale *= series.ratio(sp.Integer(r))
    sharp = all(map(facts.is_positive, [*term.upper, term.z])) and facts.is_nonzero(term.weight[-1])
    return Rewrite(rule, sp.Add(*terms), tuple(needs), sharp=sharp)


def _stops(upper: list[sp.Expr], facts: Facts) -> list[sp.Expr]:
    """The parameters that make a series end."""
    return [a for a in upper if facts.is_integer(a) and facts.is_nonnegative(-a)]


def _series(upper: list[sp.Expr], lower: list[sp.Expr], z: sp.Expr, facts: Facts) -> Series | None:
    """pFq(upper; lower; z), with its name and the conditions for it to converge."""
    stops = _stops(upper, facts)
    shape = (len(upper), len(lower))
    inside = positive(1 - z) if facts.is_nonnegative(z) else positive(1 - z, 1 + z)
    if shape == (0, 0):
        return "exponential series", held.exp(z), ()
    if shape == (1, 0):
        return "binomial series", held.power(sp.together(1 - z), -upper[0]), () if stops else inside
    if shape == (2, 1) and z == 1:
        return _gauss(upper, lower[0], stops, facts)
    if not all(map(facts.is_positive, lower)):
        return None
    if upper == [1] and shape == (1, 1) and facts.is_positive(z) and facts.is_positive(lower[0] - 1):
        a = lower[0] - 1
        return "exponential series", held.gamma(a + 1) * held.power(z, -a) * held.exp(z) * GammaCdf(z, a), ()
    if shape == (2, 1) and 1 in upper and (tail := _tail(sp.Add(*upper) - 1, lower[0], z, facts)):
        return *tail, inside
    if shape[0] <= shape[1] or (shape[0] == shape[1] + 1 and all(map(facts.holds, inside))):
        return "hypergeometric series", hyper(upper, lower, z), ()
    return None


def _tail(a: sp.Expr, c: sp.Expr, z: sp.Expr, facts: Facts) -> tuple[str, sp.Expr] | None:
    """2F1(a, 1; c; z) as the tail of a logarithmic or a negative binomial series (DLMF 8.17.8)."""
    if c == a + 1 and a.is_Integer and a < MAX_WRITTEN_TERMS and facts.is_nonzero(z):
        head = sp.Add(*(held.power(z, sp.Integer(k)) / k for k in range(1, a)))
        return "logarithmic series", a * (-sp.log(1 - z) - head) / held.power(z, a)
    skipped, r = c - 1, a - c + 1
    if not all(map(facts.is_positive, (skipped, r, z, 1 - z))):
        return None
    scale = skipped * held.beta(skipped, r) / (held.power(z, skipped) * held.power(1 - z, r))
    return "binomial series", scale * BetaCdf(z, skipped, r)


def _gauss(upper: list[sp.Expr], c: sp.Expr, stops: list[sp.Expr], facts: Facts) -> Series | None:
    """2F1(a, b; c; 1) (DLMF 15.4.20, and 15.4.24 where it ends)."""
    a, b = upper if upper[0] in stops else upper[::-1]
    if not stops and facts.is_positive(c):
        value = held.gamma(c) * held.gamma(c - a - b) / (held.gamma(c - a) * held.gamma(c - b))
        return "gauss sum", value, positive(c - a - b)
    # Each rising factorial is a ratio of gamma functions, counted from whichever of its ends is positive.
    for top, bottom in ((c - b, c), (1 + a + b - c, 1 + a - c)):
        if stops and all(map(facts.is_positive, (top, bottom, top - a, bottom - a))):
            ratio = held.gamma(top - a) * held.gamma(bottom) / (held.gamma(top) * held.gamma(bottom - a))
            return "vandermonde", ratio, ()
    return None
