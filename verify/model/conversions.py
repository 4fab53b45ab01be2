"""The same number in SymPy, FLINT and mpmath. Nothing here rounds."""

from __future__ import annotations

import mpmath
import sympy as sp
from flint import arb, fmpq
from mpmath.libmp import from_man_exp


def to_flint(number: sp.Rational) -> fmpq:
    return fmpq(number.p, number.q)


def from_flint(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def exact_middle(ball: arb) -> sp.Rational:
    mantissa, exponent = map(int, ball.mid().man_exp())
    return sp.Integer(mantissa << exponent) if exponent >= 0 else sp.Rational(mantissa, 1 << -exponent)


def as_mpf(ball: arb) -> mpmath.mpf:
    """A ball's midpoint."""
    if not ball.is_finite():
        return mpmath.mpf(float(ball))
    return mpmath.mp.make_mpf(from_man_exp(*map(int, ball.mid().man_exp())))


def as_arb(number: mpmath.mpf) -> arb:
    sign, mantissa, exponent, _ = mpmath.mpmathify(number)._mpf_
    return arb((-int(mantissa) if sign else int(mantissa), int(exponent)))
