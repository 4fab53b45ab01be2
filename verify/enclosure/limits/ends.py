"""A function near one end of its range, where it may be singular or the range infinite.

The variable is written as place ± 1/w at a finite end and as ± w at an infinite one, so that every end is
the limit of large w.
"""

from __future__ import annotations

import sympy as sp
from flint import arb, ctx

from verify.enclosure.curves.curve import Curve
from verify.enclosure.limits.asymptotics import expand
from verify.enclosure.limits.coefficients import Coefficient
from verify.enclosure.limits.expansions import UNIT, Expansion, Horizon, Monomial, UnresolvedError, collected
from verify.model.ball_functions.real import NAN

# Expansions are made at horizons 2^k for these k. Each serves until the next, which is sharper.
_OCTAVES = (3, 8, 16, 32, 64, 128, 256, 512, 2048)


class End:
    def __init__(self, place: sp.Expr, inwards: int, position: arb, bits: int) -> None:
        """`inwards` is 1 at the low end of a range and -1 at the high; `position` is `place` as a ball."""
        self.place, self.inwards, self.position, self._bits = place, inwards, position, bits
        self.is_finite = position.is_finite()
        self._expansions: dict[tuple[tuple[Curve, ...], int], Expansion | None] = {}

    def horizon_at(self, x: arb) -> Horizon:
        """The horizon that leaves just the values between `x` and this end."""
        return Horizon(self.inwards / (x - self.position) if self.is_finite else -self.inwards * x)

    def expansion(self, factors: tuple[Curve, ...], horizon: Horizon) -> Expansion | None:
        """An expansion of the product of `factors` that holds beyond `horizon`."""
        octave = max((k for k in _OCTAVES if horizon.start >= 2**k), default=None)
        return None if octave is None else self._expansion(factors, octave)

    def far_expansion(self, factors: tuple[Curve, ...]) -> Expansion | None:
        return self._expansion(factors, _OCTAVES[-1])

    def range_beyond(self, curve: Curve, x: arb) -> arb:
        horizon = self.horizon_at(x)
        expansion = self.expansion((curve,), horizon)
        return NAN if expansion is None else expansion.range_beyond(horizon)

    def limit(self, curve: Curve) -> arb:
        """The limit of a function that is not negative; infinite at a pole, and NaN if it is not known."""
        expansion = self.far_expansion((curve,))
        if expansion is None:
            return NAN
        return arb.pos_inf() if expansion.explodes() else expansion.range_beyond(expansion.horizon)

    def sign_beyond(self, curve: Curve, x: arb) -> arb:
        """A ball with the sign of all values between `x` and this end."""
        horizon = self.horizon_at(x)
        expansion = self.expansion((curve,), horizon)
        return NAN if expansion is None else horizon.in_units(expansion.terms, expansion.top)

    def integral_beyond(self, factors: tuple[Curve, ...], x: arb) -> arb:
        horizon = self.horizon_at(x)
        return self._integral(self.expansion(factors, horizon), horizon)

    def sum_beyond(self, factors: tuple[Curve, ...], first: arb) -> arb:
        """The sum over the whole numbers from `first` to this infinite end."""
        horizon = self.horizon_at(first)
        expansion = self.expansion(factors, horizon)
        return NAN if expansion is None else expansion.sum_beyond(horizon)

    def is_integrable(self, factors: tuple[Curve, ...]) -> bool:
        """Whether some neighbourhood of the end, however small, has a proved bound."""
        return bool(self._integral(self.far_expansion(factors), Horizon(arb(2) ** _OCTAVES[-1])).is_finite())

    def _integral(self, expansion: Expansion | None, horizon: Horizon) -> arb:
        return NAN if expansion is None else expansion.integral_beyond(horizon, -2 if self.is_finite else 0)

    def _expansion(self, factors: tuple[Curve, ...], octave: int) -> Expansion | None:
        if (factors, octave) not in self._expansions:
            with ctx.workprec(self._bits):
                try:
                    found = self._expand(factors, octave)
                except UnresolvedError:
                    found = None
            self._expansions[factors, octave] = found
        return self._expansions[factors, octave]

    def _expand(self, factors: tuple[Curve, ...], octave: int) -> Expansion | None:
        if len(factors) > 1:
            first, rest = self._expansion(factors[:1], octave), self._expansion(factors[1:], octave)
            return first * rest if first and rest else None
        terms: list[tuple[Monomial, Coefficient]] = [((1, 0), Coefficient.of(-self.inwards))]
        if self.is_finite:
            terms = [(UNIT, Coefficient.of(self.place)), ((-1, 0), Coefficient.of(self.inwards))]
        return expand(factors[0].node, Expansion(Horizon(arb(2) ** octave), collected(terms)))
