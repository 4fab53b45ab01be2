"""The coordinates that panels are laid out in: the variable itself, or the logarithm of a distance."""

from __future__ import annotations

from functools import lru_cache

import mpmath
import sympy as sp
from mpmath import libmp, mpf

from verify.language.held import rebuild
from verify.model.numeric.formula import compiled, constant, sign, wrap
from verify.model.numeric.nodes import Node, Raw, magnitude
from verify.model.numeric.polynomials import coefficients
from verify.model.shape.scan import PLACE_BITS
from verify.model.shape.stretch import End

# Nearer to a point than 2^-_CLOSE of its size, a formula is rewritten in the distance from it.
_CLOSE = 256
_MAX_SHIFTED_DEGREE = 12


class Chart:
    """The variable is its own coordinate s."""

    rises = True

    def __init__(self, expression: sp.Expr, variable: sp.Symbol, bits: int) -> None:
        self.expression, self.variable, self.bits = expression, variable, bits

    def points(self, coordinates: list[Raw]) -> list[Raw]:
        """What the nodes of this chart take as their argument."""
        return coordinates

    def node(self, e: sp.Expr, *, rough: bool = False) -> Node:
        return compiled(e, self.variable, rough=rough).raw

    def densities(self, points: list[Raw], bits: int, *, rough: bool = False) -> list[Raw]:
        """The formula times |dx/ds|."""
        node = self.node(self.expression, rough=rough)
        return [node(point, bits) for point in points]

    def place(self, s: mpf) -> mpf:
        return s

    def coordinate(self, place: mpf) -> mpf:
        return place


class LogChart(Chart):
    """x = origin + side length e^(+-s) for s >= 0, which runs to `end`: the origin itself, or infinity.

    A power of the distance becomes an exponential in s, with no singularity left.
    """

    def __init__(self, end: End, origin: mpf, start: mpf, bits: int) -> None:
        super().__init__(end.formula, end.variable, bits)
        self.end, self.rises = end, end.side < 0
        self.origin = origin if end.is_infinite else constant(end.at, bits + PLACE_BITS)
        self.start = start
        self.offset = mpmath.fsub(start, self.origin, prec=bits + PLACE_BITS)

    def points(self, coordinates: list[Raw]) -> list[Raw]:
        """Offsets from the origin."""
        turn = (lambda s: s) if self.end.is_infinite else libmp.mpf_neg
        return [
            libmp.mpf_mul(self.offset._mpf_, libmp.mpf_exp(turn(s), self.bits + 64), self.bits + 64)
            for s in coordinates
        ]

    def node(self, e: sp.Expr, *, rough: bool = False) -> Node:
        direct, origin = super().node(e, rough=rough), self.origin._mpf_
        if not origin[1]:
            return direct

        def value(offset: Raw, bits: int) -> Raw:
            if self.end.is_infinite or magnitude(offset) > magnitude(origin) - _CLOSE:
                return direct(libmp.mpf_add(origin, offset, self.bits + PLACE_BITS), bits)
            return compiled(shifted(e, self.variable, self.end.at), self.variable, rough=rough).raw(
                offset, bits
            )

        return value

    def densities(self, points: list[Raw], bits: int, *, rough: bool = False) -> list[Raw]:
        values = super().densities(points, bits, rough=rough)
        return [libmp.mpf_mul(v, libmp.mpf_abs(p), bits + 4) for v, p in zip(values, points, strict=True)]

    def place(self, s: mpf) -> mpf:
        return self.origin + wrap(self.points([s._mpf_])[0]) if mpmath.isfinite(s) else self.end.place

    def coordinate(self, place: mpf) -> mpf:
        ratio = (place - self.origin) / self.offset
        logarithm = mpmath.ln(ratio, prec=self.bits + 64) if ratio > 0 else mpmath.ninf
        return logarithm if self.end.is_infinite else -logarithm


@lru_cache(maxsize=64)
def shifted(e: sp.Basic, variable: sp.Symbol, at: sp.Expr) -> sp.Basic:
    """`e` at `at + variable`, with polynomials multiplied out so that their zeros cancel exactly."""
    if not e.has(variable):
        return e
    moved = at + variable if e == variable else rebuild(e, [shifted(a, variable, at) for a in e.args])
    is_line = moved.is_Mul and coefficients(moved, variable, 1)
    if polynomial := (moved.is_Add or is_line) and coefficients(moved, variable, _MAX_SHIFTED_DEGREE):
        return sp.Add(*(c * variable**k for k, c in enumerate(polynomial) if c.free_symbols or sign(c)))
    return moved
