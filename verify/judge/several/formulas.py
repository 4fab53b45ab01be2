"""A cell's formulas as the NumPy functions that the cubature takes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp
from flint import arb, ctx

from verify.estimators.compiler import compile_formula, compile_scaled
from verify.estimators.program import Program
from verify.judge.several.cells import Part, Sample
from verify.language.held import rebuild, substitute
from verify.language.printing import plain
from verify.model.balls import ball
from verify.reference.cubature.cell import Array, Axis, Cell, Formula, Weight

# Enough to survive the cancellation between terms of size exp(700).
_CAREFUL_BITS = (128, 1400)
# A factor with a higher power leaves no mass so near its zero that the gap would matter.
_HIGH_POWER = 20


class Formulas:
    """Compiles formulas in the coordinates of one cell: each variable, and its gaps to its two ends."""

    def __init__(self, part: Part, *, whole: bool = False) -> None:
        self.part, self._whole = part, whole
        self._gaps = {x: _gaps(index) for index, x in enumerate(part.variables)}
        self._inputs = [symbol for x, gaps in self._gaps.items() for symbol in (x, *gaps)]

    def cell(self, centre: Sequence[float] | None = None) -> tuple[Cell, arb]:
        """The cell, and the constant that its density leaves out. A `centre` saves digits in large data."""
        compiled = compile_scaled(
            self._by_gaps(self.part.piece.density), self._inputs, centre=centre, signed=False
        )

        def careful(*point: float) -> float:
            for bits in _CAREFUL_BITS:
                with ctx.workprec(bits):
                    log_density = abs(
                        ball(self.part.piece.density, self._sample(point)) / compiled.scale
                    ).log()
                if log_density.is_finite() and log_density.rad() < 1e-17 * (1 + abs(log_density.mid())):
                    return float(log_density)
            return math.nan

        axes = tuple(map(self._axis, range(len(self._gaps))))
        cell = Cell(axes, lambda *point: _log_size(compiled.program, point), careful, self._whole)
        return cell, abs(compiled.scale)

    def weight(self, formula: sp.Expr) -> tuple[Weight, arb]:
        """The weight, and the constant that it leaves out."""
        compiled = compile_scaled(self._by_gaps(formula), self._inputs)
        program = compiled.program
        weight = Weight(lambda *point: _log_size(program, point), lambda *point: np.sign(program(*point)))
        return weight, compiled.scale

    def _sample(self, point: Sequence[float]) -> Sample:
        """The point that these coordinates stand for, each variable measured from its nearer end."""
        sample: Sample = {}
        for index, (x, span) in enumerate(self.part.spans.items()):
            value, above, below = point[3 * index : 3 * index + 3]
            if span.low != -sp.oo and (span.high == sp.oo or above < below):
                sample[x] = ball(span.low, sample) + above
            else:
                sample[x] = arb(value) if span.high == sp.oo else ball(span.high, sample) - below
        return sample

    def _axis(self, index: int) -> Axis:
        span, earlier = self.part.piece.spans[index], self._inputs[: 3 * index]
        low, high, width = (self._end(end, earlier) for end in (span.low, span.high, span.high - span.low))
        x = self.part.variables[index]
        return Axis(
            (f"{x} goes down to {plain(span.low)}", f"{x} goes up to {plain(span.high)}"), low, high, width
        )

    def _end(self, end: sp.Expr, earlier: list[sp.Symbol]) -> Formula | None:
        if end.has(sp.oo, -sp.oo):
            return None
        if end.free_symbols:
            return compile_formula(self._by_gaps(end), earlier)
        constant = compile_formula(end, [])()
        return lambda *_: constant

    def _by_gaps(self, formula: sp.Basic) -> sp.Basic:
        """`formula` with each sum that vanishes at an edge written through the gap to that edge."""
        if formula.is_Pow and formula.base.is_Add and not formula.exp.is_number:
            # (1 - p)^n for a huge n needs log1p(-p) where p is small, and the gap where it is near 1.
            if (base := self._vanishing(formula.base)) is not None:
                logarithm = sp.Piecewise((sp.log(base), base < sp.S.Half), (sp.log(formula.base), True))
                return sp.exp(self._by_gaps(formula.exp) * logarithm)
        elif formula.is_Pow and formula.exp.is_Rational and formula.exp > _HIGH_POWER:
            return formula
        elif formula.is_Add and (through_gaps := self._vanishing(formula)) is not None:
            return through_gaps
        arguments = [self._by_gaps(argument) for argument in formula.args]
        return formula if tuple(arguments) == formula.args else rebuild(formula, arguments)

    def _vanishing(self, formula: sp.Expr) -> sp.Expr | None:
        """A linear `formula` as a sum of gaps that all have one sign, if it is one."""
        present = [x for x in self.part.variables if formula.has(x)]
        if not present:
            return formula if formula == 0 else None
        x = present[-1]
        slope = formula.coeff(x)
        if slope.has(x) or (formula - slope * x).has(x):
            return None
        span = self.part.spans[x]
        for end, gap, sign in zip((span.low, span.high), self._gaps[x], (1, -1), strict=True):
            rest = None if end.is_infinite else self._vanishing(substitute(formula, {x: end}))
            if rest is not None and (rest * sign * slope).is_nonnegative:
                return rest + sign * slope * gap
        return None


@lru_cache
def _gaps(index: int) -> tuple[sp.Dummy, sp.Dummy]:
    return sp.Dummy(f"above{index}", positive=True), sp.Dummy(f"below{index}", positive=True)


def _log_size(program: Program, point: Sequence[Array]) -> Array:
    factor, exponent = program.run(*point)
    logs: Array = exponent + np.log(np.abs(factor))
    return logs
