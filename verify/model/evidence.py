"""What a route can say about a task. The type carries the strength of the evidence."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import mpmath
    import sympy as sp
    from flint import arb

    from verify.model.steps import Step


@dataclass(frozen=True)
class Exact:
    """A closed form that holds for every value of its names that the conditions admit."""

    formula: sp.Expr
    steps: tuple[Step, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Enclosure:
    """A finite ball that surely holds the value. It may be wider than was asked for."""

    ball: arb


@dataclass(frozen=True)
class Estimate:
    """A value on which independent rules agree, with a cautious bound on its absolute error. No proof."""

    value: mpmath.mpf
    error: mpmath.mpf


@dataclass(frozen=True)
class Diverges:
    """No finite value: the sign is 1 or -1 for an infinite one, and 0 where it is undefined.

    `proved` says whether that was derived by algebra or only seen numerically.
    """

    sign: int
    reason: str
    proved: bool = True


@dataclass(frozen=True)
class Unknown:
    reason: str


Value = Exact | Enclosure | Estimate


@dataclass(frozen=True)
class Region:
    """Disjoint closed intervals in rising order: all the modes, or an hpd set.

    A single point is the same value twice. The region is no stronger than its weakest value, and
    one without an `Estimate` is also proved to have no further part.
    """

    parts: tuple[tuple[Value, Value], ...]
    steps: tuple[Step, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Points:
    """All joint modes of several variables, each with one coordinate a variable."""

    points: tuple[tuple[Value, ...], ...]
    steps: tuple[Step, ...] = field(default=(), compare=False)


Evidence = Value | Region | Points | Diverges | Unknown
