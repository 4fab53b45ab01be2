"""Integrating term by term."""

from __future__ import annotations

import math

import sympy as sp

from verify.exact import polynomials
from verify.exact.kernel import Kernel, Line, decompose
from verify.exact.polynomials import coefficients, is_natural
from verify.exact.rules.gamma import multiplied_out
from verify.exact.rules.rewrite import Rewrite
from verify.model.conversions import from_flint, to_flint

# Each term costs about a millisecond, and a longer sum is no longer a form that anyone reads.
_MAX_TERMS = 48
# A product of sums, such as a mixture's likelihood, is taken apart a factor at a time, at far more a term.
_MAX_CROSS_TERMS = 9
# With irrational ends or names in them, an antiderivative stays a sum of this many powers.
_MAX_WRITTEN_DEGREE = 130


def polynomial_integral(kernel: Kernel) -> Rewrite | None:
    weight, core = kernel.split()
    over = kernel.range
    if core.lines or core.others or not kernel.is_algebraic or not over.is_finite:
        return None
    if over.low.is_Rational and over.high.is_Rational:
        rational = polynomials.rational_polynomial(weight, kernel.t)
        if rational is not None:
            primitive = rational.integral()
            area = primitive(to_flint(over.high)) - primitive(to_flint(over.low))
            return Rewrite("polynomial", from_flint(area))
    terms = coefficients(weight, kernel.t, _MAX_WRITTEN_DEGREE)
    if terms is None:
        return None
    raised = polynomials.antiderivative(terms)
    return Rewrite(
        "polynomial", polynomials.polynomial(raised, over.high) - polynomials.polynomial(raised, over.low)
    )


def expand_weight_of_whole(kernel: Kernel) -> Rewrite | None:
    """The same as `expand_weight`, where each term is a complete Gamma integral."""
    whole = any(kernel.range.distances(line.root, line.side) == (0, sp.oo) for line in kernel.lines)
    return expand_weight(kernel) if whole and not kernel.is_algebraic else None


def expand_weight(kernel: Kernel) -> Rewrite | None:
    """Multiply out the polynomial factors that do not vanish at an end."""
    over = kernel.range
    return _term_by_term(
        kernel, [line for line in kernel.lines if over.distances(line.root, line.side)[0] == 0]
    )


def expand_least_power(kernel: Kernel, most: int = _MAX_TERMS) -> Rewrite | None:
    """Multiply out the lowest natural power of a distance, in powers of another distance."""
    natural = [line for line in kernel.lines if is_natural(line.power) and line.power <= most]
    if not natural or len(kernel.lines) < 2:
        return None
    least = min(natural, key=lambda line: int(line.power))
    return _term_by_term(kernel, [line for line in kernel.lines if line != least])


def expand_sum(kernel: Kernel) -> Rewrite | None:
    """Multiply out a factor that is a sum, and no polynomial."""
    factors = (base**power for base, power in kernel.others if polynomials.degree(base, kernel.t) is None)
    sums = {factor: terms for factor in factors if (terms := multiplied_out(factor, kernel.t))}
    if not sums or math.prod(map(len, sums.values())) > (_MAX_TERMS if len(sums) == 1 else _MAX_CROSS_TERMS):
        return None
    factor, terms = next(iter(sums.items()))
    parts = (kernel.range.total(term * (kernel.formula / factor)) for term in terms)
    return Rewrite("linearity", sp.Add(*parts), sharp=False)


def factorise(kernel: Kernel) -> Rewrite | None:
    """Split a base such as 1 - t^2, which was kept whole in case a substitution fitted."""
    constant, factored = decompose(kernel.formula, kernel.range, whole_binomials=False)
    if len(factored.lines) <= len(kernel.lines) and len(factored.others) >= len(kernel.others):
        return None
    return Rewrite("factorise", constant * kernel.range.total(factored.formula))


def _term_by_term(kernel: Kernel, keep: list[Line]) -> Rewrite | None:
    weight, core = kernel.split(keep)
    terms = coefficients(weight, kernel.t, _MAX_TERMS)
    if weight == 1 or terms is None or not core.lines:
        return None
    origin = core.lines[0]
    powers = enumerate(polynomials.about(terms, origin.root, origin.side))
    parts = (
        c * kernel.range.total(origin.distance(kernel.t) ** k * core.formula) for k, c in powers if c != 0
    )
    # A term's divergence at an end is the whole's, unless the polynomial vanishes there.
    ends = (kernel.range.low, kernel.range.high)
    at_ends = (terms[-1] if end.is_infinite else polynomials.polynomial(terms, end) for end in ends)
    sharp = not core.others and all(map(kernel.facts.is_nonzero, at_ends))
    return Rewrite("linearity", sp.Add(*parts), sharp=sharp)
