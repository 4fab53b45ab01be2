"""Sums and products of the evidence about integrals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import sympy as sp
from flint import ctx

from verify.judge.numbers import as_ball, as_estimate, bits_for
from verify.model.balls import ball
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence, Exact, Unknown, Value

# More than a cubature gives, so that adding its results loses nothing.
CUBATURE_DIGITS = 20


def add(terms: Iterable[Evidence], digits: int, *, disjoint: bool) -> Evidence:
    """Infinities of both signs leave a sum over `disjoint` regions undefined; otherwise they may cancel."""
    found = []
    for term in terms:
        if isinstance(term, Unknown):
            return term
        found.append(term)
    infinite = [term for term in found if isinstance(term, Diverges)]
    if not infinite:
        return _combined(sp.Add, found, digits)
    signs = {term.sign for term in infinite}
    if not disjoint and len(infinite) > 1 and signs not in ({1}, {-1}):
        return Unknown("its terms diverge, and may cancel")
    return Diverges(
        signs.pop() if len(signs) == 1 else 0, infinite[0].reason, all(t.proved for t in infinite)
    )


def multiply(factors: Sequence[Evidence], signs: Callable[[], Sequence[int]], digits: int) -> Evidence:
    """`signs` gives the one sign of each factor's integrand, or 0 where it may have both."""
    if unknown := next((factor for factor in factors if isinstance(factor, Unknown)), None):
        return unknown
    infinite = [factor for factor in factors if isinstance(factor, Diverges)]
    if not infinite:
        return _combined(sp.Mul, factors, digits)
    if Exact(sp.S.Zero) in factors and all(signs()):
        return Exact(sp.S.Zero)
    sign = 1
    for factor, own in zip(factors, signs(), strict=True):
        if not own and not (isinstance(factor, Diverges) and len(infinite) == 1):
            return Unknown("it diverges, but its sign is not known")
        sign *= factor.sign if isinstance(factor, Diverges) else own
    return replace(infinite[0], sign=sign)


def _combined(operation: type[sp.Expr], operands: Sequence[Evidence], digits: int) -> Evidence:
    values = [operand for operand in operands if isinstance(operand, Value)]
    if len(values) == 1:
        return values[0]
    names = [value.formula if isinstance(value, Exact) else sp.Dummy() for value in values]
    if all(isinstance(value, Exact) for value in values):
        steps = tuple(step for value in values if isinstance(value, Exact) for step in value.steps)
        return Exact(operation(*names), steps)
    with ctx.workprec(bits_for(digits + 10)):
        balls = {n: as_ball(v) for n, v in zip(names, values, strict=True) if not isinstance(v, Exact)}
        total = ball(operation(*names), balls)
    if not total.is_finite():
        return Unknown("a closed form in it could not be evaluated")
    return as_estimate(total) if any(isinstance(value, Estimate) for value in values) else Enclosure(total)
