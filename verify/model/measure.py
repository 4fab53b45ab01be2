"""An unnormalised distribution of one or more variables: the one thing that every route works on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

import sympy as sp

from verify.language.held import substitute


class Kind(Enum):
    CONTINUOUS = "continuous"
    INTEGERS = "integers"
    POINT = "point"


@dataclass(frozen=True)
class Span:
    """The range of one variable. Its ends may be infinite, and may hold other names.

    A point has `low == high`. In a measure, the finite ends of a range of integers are included.
    """

    low: sp.Expr
    high: sp.Expr
    kind: Kind = Kind.CONTINUOUS
    low_open: bool = False
    high_open: bool = False

    def __post_init__(self) -> None:
        # An infinite end is the same end whichever bracket it was written with.
        if self.low_open and self.low is sp.S.NegativeInfinity:
            object.__setattr__(self, "low_open", False)
        if self.high_open and self.high is sp.S.Infinity:
            object.__setattr__(self, "high_open", False)

    @property
    def is_whole(self) -> bool:
        return self.kind is Kind.INTEGERS or (self.kind is Kind.POINT and bool(self.low.is_Integer))

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Span:
        return replace(self, low=substitute(self.low, values), high=substitute(self.high, values))

    def contains(self, value: sp.Expr) -> sp.Basic:
        """The condition that `value` lies between the ends."""
        if self.kind is Kind.POINT:
            return sp.Eq(value, self.low)
        above = sp.true if self.low == -sp.oo else (sp.Gt if self.low_open else sp.Ge)(value, self.low)
        below = sp.true if self.high == sp.oo else (sp.Lt if self.high_open else sp.Le)(value, self.high)
        return sp.And(above, below)


WHOLE_LINE = Span(-sp.oo, sp.oo)


def point(value: sp.Expr) -> Span:
    return Span(value, value, Kind.POINT)


@dataclass(frozen=True)
class Piece:
    """A density on one span for each variable. Over integers, or at a point, it gives masses.

    The density holds the variable even at a point. A later variable's span may hold earlier variables.
    """

    density: sp.Expr
    spans: tuple[Span, ...]

    @property
    def span(self) -> Span:
        (only,) = self.spans
        return only


@dataclass(frozen=True)
class Measure:
    """The sum of its pieces, which may overlap, as the components of a mixture do.

    Densities are non-negative, except in a case that is a plain integral.
    """

    variables: tuple[sp.Symbol, ...]
    pieces: tuple[Piece, ...]

    @property
    def variable(self) -> sp.Symbol:
        (only,) = self.variables
        return only

    @property
    def free_names(self) -> frozenset[sp.Symbol]:
        """The names without a value. The numeric routes need this to be empty."""
        names: set[sp.Symbol] = set()
        for piece in self.pieces:
            names |= piece.density.free_symbols
            for span in piece.spans:
                names |= span.low.free_symbols | span.high.free_symbols
        return frozenset(names - set(self.variables))

    def times(self, factor: sp.Expr) -> Measure:
        return Measure(self.variables, tuple(Piece(p.density * factor, p.spans) for p in self.pieces))
