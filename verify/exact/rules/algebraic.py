"""Elementary antiderivatives: partial fractions, and the square root of a quadratic."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from verify.exact import polynomials
from verify.exact.factoring import factored
from verify.exact.kernel import Kernel, Range
from verify.exact.polynomials import coefficients, degree
from verify.exact.rules.gaussian import centred_quadratic
from verify.exact.rules.rewrite import Rewrite, never
from verify.language import held

# The degrees up to which partial fractions take milliseconds: with rational coefficients, and with any.
_MAX_DEGREES = {True: (40, 14), False: (6, 4)}

# The numerator, the monic base and the power of one partial fraction.
Fraction = tuple[sp.Poly, sp.Poly, int]


class Fractions(NamedTuple):
    """A rational function, split. Unless `distinct`, two poles may meet at some values of the names."""

    polynomial: sp.Expr
    fractions: list[Fraction]
    degree: int
    distinct: bool


def rational_integral(kernel: Kernel) -> Rewrite | None:
    split = partial_fractions(kernel)
    if split is None:
        return None
    whole, fractions, excess, distinct = split
    over = kernel.range
    if any(line.power < 0 and over.distances(line.root, line.side)[0] == 0 for line in kernel.lines):
        return None if kernel.formula.free_symbols - {kernel.t} else never("partial fractions")
    if not all(_has_no_zero(base.as_expr(), over) for base in {base for _, base, _ in fractions}):
        return None
    if not over.is_finite and excess > -2:
        return None if kernel.formula.free_symbols - {kernel.t} else never("partial fractions")
    ends = ((1, over.high), (-1, over.low))
    terms = [sign * _antiderivative(fraction, end, over) for fraction in fractions for sign, end in ends]
    value = sp.Add(*terms) if distinct else factored(sp.Add(*terms))
    # The integral is continuous where poles meet, so a formula that is continuous there holds there too.
    divisors = (node.base for node in value.atoms(sp.Pow) if node.exp.is_negative)
    if not distinct and not all(map(kernel.facts.is_nonzero, divisors)):
        return None
    return Rewrite("partial fractions", over.total(whole) + value)


def partial_fractions(kernel: Kernel) -> Fractions | None:
    """For a rational function whose denominator has only linear and quadratic factors."""
    t = kernel.t
    factors = [*((line.distance(t), line.power) for line in kernel.lines), *kernel.others]
    if not kernel.is_algebraic or not all(k.is_Integer and degree(base, t) for base, k in factors):
        return None
    poles = [(base, -int(k)) for base, k in factors if k < 0]
    above = sp.Mul(*(base**k for base, k in factors if k > 0))
    orders = [(degree(base, t) or 0, k) for base, k in poles]
    most = _MAX_DEGREES[all(polynomials.rational_polynomial(base, t) is not None for base, _ in factors)]
    if not poles or max(orders)[0] > 2 or (degree(above, t) or 0) > most[0]:
        return None
    if sum(order * k for order, k in orders) > most[1]:
        return None
    (numerator, *bases), _ = sp.parallel_poly_from_expr([above, *(base for base, _ in poles)], t, field=True)
    gaps = [factored(first.resultant(second)) for first, second in combinations(bases, 2)]
    if 0 in gaps or not all(kernel.facts.is_nonzero(base.LC()) for base in bases):
        return None
    powers = [(base, k) for base, (_, k) in zip(bases, poles, strict=True)]
    denominator = sp.prod([base**k for base, k in powers], numerator.one)
    fractions = [each for base, k in powers for each in _fractions(numerator, denominator, base.monic(), k)]
    whole, excess = numerator.quo(denominator).as_expr(), numerator.degree() - denominator.degree()
    return Fractions(whole, fractions, excess, all(map(kernel.facts.is_nonzero, gaps)))


def root_integral(kernel: Kernel) -> Rewrite | None:
    """P/sqrt(Q) integrates to S sqrt(Q) plus a multiple of the integral of 1/sqrt(Q), for a quadratic Q."""
    weight, core = kernel.split()
    t, over = kernel.t, kernel.range
    factors = [*((line.distance(t), line.power) for line in core.lines), *core.others]
    raised = [(base, k + sp.S.Half) for base, k in factors]
    if not kernel.is_algebraic or not over.is_finite or not all(polynomials.is_natural(k) for _, k in raised):
        return None
    square = sp.Mul(*(base for base, _ in factors))
    terms, quadratic = (
        coefficients(weight * sp.Mul(*(b**k for b, k in raised)), t),
        coefficients(square, t, 2),
    )
    if terms is None or quadratic is None or len(quadratic) != 3 or not kernel.facts.is_nonzero(quadratic[2]):
        return None
    c, b, a = quadratic
    cofactor = [sp.S.Zero] * (len(terms) - 1)
    for k in range(len(terms) - 1, 0, -1):
        cofactor[k - 1] = terms[k] / (k * a)
        terms[k - 1] -= (k - sp.S.Half) * b * cofactor[k - 1]
        terms[max(k - 2, 0)] -= (k - 1) * c * cofactor[k - 1]

    def at(end: sp.Expr) -> sp.Expr:
        root = sp.sqrt(sp.expand(polynomials.polynomial(quadratic, end)))
        return polynomials.polynomial(cofactor, end) * root + terms[0] * _arc(square, end, root, over)

    return Rewrite("square root", at(over.high) - at(over.low))


def _arc(square: sp.Expr, end: sp.Expr, root: sp.Expr, over: Range) -> sp.Expr:
    """An antiderivative of 1/sqrt(`square`) at `end`, or NaN if the facts do not say which form it takes."""
    scale, centre, gap = centred_quadratic(square, over.t) or (sp.nan,) * 3
    if over.facts.is_positive(-scale) and over.facts.is_positive(-gap):
        return sp.asin((end - centre) / over.facts.simplified(sp.sqrt(-gap))) / sp.sqrt(-scale)
    side = 1 if over.facts.is_positive(gap) else over.side(centre)
    if not (over.facts.is_positive(scale) and side and over.facts.is_nonzero(gap)):
        return sp.nan
    return side * sp.log(side * (end - centre) + root / sp.sqrt(scale)) / sp.sqrt(scale)


def _fractions(numerator: sp.Poly, denominator: sp.Poly, base: sp.Poly, power: int) -> Iterator[Fraction]:
    modulus = base**power
    part = (numerator * denominator.quo(modulus).invert(modulus)).rem(modulus)
    for k in range(power, 0, -1):
        part, digit = part.div(base)
        yield digit, base, k


def _has_no_zero(base: sp.Expr, over: Range) -> bool:
    if (quadratic := centred_quadratic(base, over.t)) and over.facts.is_positive(quadratic[2]):
        return True
    if quadratic and not (over.facts.is_positive(-quadratic[2]) and over.side(quadratic[1])):
        return False
    ends = (over.low, over.high)
    values = (held.substitute(base, {over.t: end}) if not end.is_infinite else end for end in ends)
    signs = [over.facts.signs(abs(value) if quadratic and value.is_infinite else value) for value in values]
    return signs[0] == signs[1] and signs[0] in ({1}, {-1})


def _antiderivative(fraction: Fraction, end: sp.Expr, over: Range) -> sp.Expr:
    """At an infinite end the logarithms of a convergent integral cancel, and are left out."""
    numerator, base, power = fraction
    there = sp.oo if end.is_infinite else held.substitute(base.as_expr(), {over.t: end})
    if power > 1:
        plain = there ** (1 - power) / (1 - power)
    else:
        plain = sp.S.Zero if end.is_infinite else sp.log(over.facts.simplified(abs(there)))
    constant, slope = numerator.nth(0), numerator.nth(1)
    if not (quadratic := centred_quadratic(base.as_expr(), over.t)):
        return constant * plain
    _, centre, gap = quadratic
    z = end if end.is_infinite else end - centre
    if over.facts.is_positive(gap):
        width = over.facts.simplified(sp.sqrt(gap))
        arc = sp.atan(z if end.is_infinite else z / width) / width
    else:
        width = sp.sqrt(-gap)
        arc = sp.S.Zero if end.is_infinite else sp.log(abs((z - width) / (z + width))) / (2 * width)
    for k in range(1, power):
        arc = ((0 if end.is_infinite else z / there**k) + (2 * k - 1) * arc) / (2 * k * gap)
    return slope * plain / 2 + (constant + slope * centre) * arc
