"""The exact points where a formula is not analytic: zeros of denominators, roots, logarithms and switches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

import mpmath
import sympy as sp
from mpmath import libmp, mpf

from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi
from verify.language.held import HeldGamma
from verify.model.data import Rows, RowSum
from verify.model.numeric.formula import Crossing, constant, rational, sign, wrap
from verify.model.numeric.nodes import Unevaluable
from verify.model.numeric.polynomials import coefficients
from verify.model.numeric.rows import row_values, rows_at, spread_rows
from verify.model.numeric.tables import GAMMAS, QUOTIENTS, written_as_product
from verify.model.shape.folds import fold
from verify.model.shape.scan import FINEST
from verify.model.shape.terrain import Terrain

_Z = sp.Dummy("z", real=True)
# Formulas that are zero where a function is not analytic.
_GUARDS: dict[type, Callable[..., list[sp.Expr]]] = {
    **dict.fromkeys((sp.log, sp.Abs, sp.sign, sp.acot, sp.Ei, sp.Ci), lambda z: [z]),
    **dict.fromkeys((sp.asin, sp.acos, sp.atanh, sp.acosh, sp.acoth, sp.erfinv), lambda z: [z - 1, z + 1]),
    **dict.fromkeys((sp.Min, sp.Max), lambda *zs: [a - b for a, b in combinations(zs, 2)]),
    **dict.fromkeys((sp.floor, sp.ceiling), lambda z: [sp.sin(sp.pi * z, evaluate=False)]),
    **dict.fromkeys((GammaCdf, GammaTail), lambda z, a: [z, a]),
    **dict.fromkeys((sp.besselk, sp.besseli, sp.besselj, sp.expint), lambda order, z: [z]),
    **dict.fromkeys((sp.uppergamma, sp.lowergamma), lambda a, z: [a, z]),
    **{kind: lambda z, parts=parts: [parts(z)[1]] for kind, parts in QUOTIENTS.items()},
    sp.Pow: lambda base, exponent: [] if exponent.is_Integer and exponent > 0 else [base],
    sp.zeta: lambda s, *shift: [s - 1, *shift],
    BetaCdf: lambda z, a, b: [z, 1 - z, a, b],
}
_POSITIVE = (sp.exp, sp.cosh, sp.erfc, InvLogit, Phi, HeldGamma)
_NEVER_ZERO = (*_POSITIVE, sp.gamma, sp.factorial)
# Functions that are zero just where their first argument is.
_THROUGH_ZERO = (
    sp.Abs,
    sp.sign,
    sp.atan,
    sp.sinh,
    sp.tanh,
    sp.asinh,
    sp.asin,
    sp.atanh,
    sp.erf,
    GammaCdf,
    BetaCdf,
)
_SIMPLE_DENOMINATOR = 10**6
# Rows of data that stand for the rest, where a guard cannot be solved for all of them at once.
_SPREAD = 16


class Corners:
    """Exact points within a terrain, its ends included. Use it at `PLACE_BITS`."""

    def __init__(self, terrain: Terrain) -> None:
        self.terrain, self.variable = terrain, terrain.variable

    def of(self, e: sp.Basic) -> set[sp.Expr]:
        return {point for guard in set(self._guards(e)) for point in self._zeros(guard)}

    def _guards(self, e: sp.Basic) -> Iterator[sp.Expr]:
        if not e.has(self.variable):
            return
        if e.func is RowSum:
            if fold(e, self.variable):
                return
            for guard in set(self._guards(e.args[0])):
                yield from self._row_guards(guard, e.args[1])
            return
        if e.is_Relational:
            yield e.lhs - e.rhs
        elif e.func in _GUARDS:
            yield from _GUARDS[e.func](*e.args)
        elif e.func in (sp.loggamma, sp.polygamma):
            yield from self._gamma_guards(e.args[-1])
        elif e.func in GAMMAS and written_as_product(e) is None:
            for z in GAMMAS[e.func](*e.args)[0]:
                yield from self._gamma_guards(z)
        for argument in e.args:
            yield from self._guards(argument)

    def _gamma_guards(self, z: sp.Expr) -> Iterator[sp.Expr]:
        yield z
        if z.free_symbols == {self.variable} and self._sign(z) != 1:
            lowest = min((value for _, value in self.terrain.samples(z)), default=0)
            yield from (z + k for k in range(1, int(min(-lowest + 2, _SPREAD))))

    def _row_guards(self, guard: sp.Expr, rows: Rows) -> Iterator[sp.Expr]:
        if not guard.free_symbols & set(rows.names):
            yield guard
            return
        if self._sign(guard):
            return
        chosen = spread_rows(rows, _SPREAD)
        if (line := coefficients(guard, self.variable, 1)) and len(line) == 2:
            sloped = rows_at(rows, [k for k, slope in enumerate(row_values(line[1], rows)) if slope[1]])
            roots = map(wrap, row_values(-line[0] / line[1], sloped, 64))
            chosen = rows_at(sloped, [k for k, root in enumerate(roots) if self._is_near(root)])
        yield from (term for term, _ in chosen.each(guard))

    def _is_near(self, place: mpf) -> bool:
        margin = mpmath.ldexp(abs(place), -32)
        return bool(self.terrain.low - margin <= place <= self.terrain.high + margin)

    def _sign(self, e: sp.Expr, *, strictly: bool = True) -> int:
        """The sign that `e` plainly keeps over the terrain, or 0."""
        if not e.free_symbols:
            return sign(e)
        if e == self.variable:
            low, high = self.terrain.low, self.terrain.high
            return int(low > 0 or (low == 0 and not strictly)) - int(high < 0 or (high == 0 and not strictly))
        if e.is_Mul:
            return int(sp.prod(self._sign(factor, strictly=strictly) for factor in e.args))
        if e.is_Add:
            signs = {self._sign(term, strictly=False) for term in e.args}
            return signs.pop() if len(signs) == 1 and (not strictly or any(map(self._sign, e.args))) else 0
        if e.is_Pow and not strictly and (e.exp.is_even or e.exp.is_integer is False):
            return 1
        if e.is_Pow:
            return int(self._sign(e.base, strictly=strictly) == 1)
        return int(e.func in _POSITIVE or (not strictly and e.func in (sp.Abs, Indicator)))

    def _zeros(self, e: sp.Expr) -> list[sp.Expr]:
        if not e.has(self.variable) or e.func in _NEVER_ZERO:
            return []
        if e.is_Mul:
            return [point for factor in e.args for point in self._zeros(factor)]
        if e.is_Pow or e.func in _THROUGH_ZERO:
            return self._zeros(e.args[0])
        if polynomial := coefficients(e, self.variable, 2):
            return [root for root in _roots(polynomial) if self._is_near(constant(root))]
        if self._sign(e):
            return []
        level, varying = e.as_independent(self.variable, as_Add=True)
        scale, varying = varying.as_independent(self.variable, as_Add=False)
        found = self._inverted(varying, -level / scale)
        return self._scanned(e) if found is None else found

    def _inverted(self, f: sp.Expr, level: sp.Expr) -> list[sp.Expr] | None:
        """Where f equals the level, if f is a function with a known inverse."""
        if f.func is sp.log:
            return self._zeros(f.args[0] - held.exp(level))
        if f.func is sp.exp:
            return self._zeros(f.args[0] - sp.log(level)) if sign(level) > 0 else []
        if f.func is sp.Abs:
            return self._zeros((f.args[0] - level) * (f.args[0] + level)) if sign(level) > 0 else []
        if f.func in (sp.sin, sp.cos) and level in (-1, 0, 1):
            return self._phases(f.args[0], int(level), quarter=int(f.func is sp.cos))
        if f.is_Pow and not f.exp.has(self.variable):
            root = held.power(abs(level), 1 / f.exp)
            sides = [side for side in (1, -1) if (side > 0 or f.exp.is_Integer)]
            wanted = [side for side in sides if sign(level) == (side if f.exp.is_odd else 1)]
            return [point for side in wanted for point in self._zeros(f.base - side * root)]
        return None

    def _phases(self, phase: sp.Expr, level: int, quarter: int) -> list[sp.Expr]:
        turns = {k for k, _ in self.terrain.levels(phase, mpmath.pi / 2)}
        # A zero at an end of the terrain may have been rounded out of it.
        turns |= {k + step for k in (min(turns, default=0), max(turns, default=0)) for step in (-1, 0, 1)}
        wanted = [k for k in turns if (0, 1, 0, -1)[(k + quarter) % 4] == level]
        return [point for k in wanted for point in self._zeros(phase - k * sp.pi / 2)]

    def _scanned(self, e: sp.Expr) -> list[sp.Expr]:
        brackets = self.terrain.sign_changes(e)
        found = [self._named(e, e, low, high) for low, high in brackets if self._vanishes(e, low, high)]
        for turn in self.terrain.turns(e, -1):
            if not turn.width and not any(turn.low <= low <= turn.high for low, _ in brackets):
                found.append(self._named(e, e.diff(self.variable), turn.low, turn.high))
        # A scan never reaches the ends; a corner there is looked into by its asymptotics.
        return [*found, ENDS]

    def _vanishes(self, e: sp.Expr, low: mpf, high: mpf) -> bool:
        """A change of sign may also be a pole or a jump, which has a guard of its own."""
        formula = self.terrain.formula(e)
        step = mpmath.ldexp(high - low or mpmath.ldexp(abs(low) or 1, -FINEST), 24)
        try:
            return bool(abs(formula(low)) <= abs(formula(low - step)) / 2)
        except Unevaluable:
            return False

    def _named(self, e: sp.Expr, crossing: sp.Expr, low: mpf, high: mpf) -> sp.Expr:
        """A simple exact form for the zero of `e` in a narrow bracket, or else the bracket itself."""
        slack = mpmath.ldexp(abs(low), -300)
        for unit in (sp.S.One, sp.pi):
            ratio = Fraction(*libmp.to_rational(((low + high) / 2 / constant(unit, 400))._mpf_))
            guess = sp.Rational(*ratio.limit_denominator(_SIMPLE_DENOMINATOR).as_integer_ratio()) * unit
            if low - slack <= constant(guess, 400) <= high + slack:
                with suppress(Unevaluable):
                    if sign(held.substitute(e, {self.variable: guess})) == 0:
                        return guess
        function = sp.Lambda(_Z, crossing.xreplace({self.variable: _Z}))
        return Crossing(function, rational(low - slack), rational(high + slack))


# Stands for "perhaps at either end".
ENDS = sp.Symbol("ends")


def _roots(c: list[sp.Expr]) -> list[sp.Expr]:
    if len(c) < 3:
        return [-c[0] / c[1]] if len(c) == 2 else []
    discriminant = c[1] ** 2 - 4 * c[0] * c[2]
    if sign(discriminant) <= 0:
        return [-c[1] / (2 * c[2])] if sign(discriminant) == 0 else []
    return [(side * held.power(discriminant, sp.S.Half) - c[1]) / (2 * c[2]) for side in (-1, 1)]
