"""The changes of variable that put a parameter's range on (0, 1), or on the whole line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import sympy as sp

from verify.language.errors import UnsupportedError
from verify.language.functions import InvLogit
from verify.language.held import substitute
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.regions import compare

# Each takes the two ends of the range and one coordinate.
Formula = Callable[[sp.Expr, sp.Expr, sp.Expr], sp.Expr]


@dataclass(frozen=True)
class Map:
    """`theta` and `slope` are in u. `mirrored` is theta in v = 1 - u, which keeps its digits near u = 1.

    `free` and `free_slope` are the same in z = logit(u), and `inverse` gives u from theta.
    """

    name: str
    theta: Formula
    slope: Formula
    mirrored: Formula
    inverse: Formula
    free: Formula
    free_slope: Formula


LINEAR = Map(
    "linear",
    theta=lambda a, b, u: a + (b - a) * u,
    slope=lambda a, b, u: b - a,
    mirrored=lambda a, b, v: b - (b - a) * v,
    inverse=lambda a, b, x: (x - a) / (b - a),
    free=lambda a, b, z: a + (b - a) * InvLogit(z),
    free_slope=lambda a, b, z: (b - a) * InvLogit(z) * InvLogit(-z),
)
UPPER_HALF = Map(
    "reciprocal",
    theta=lambda a, b, u: a + 1 / u - 1,
    slope=lambda a, b, u: u**-2,
    mirrored=lambda a, b, v: a + v / (1 - v),
    inverse=lambda a, b, x: 1 / (x - a + 1),
    free=lambda a, b, z: a + sp.exp(-z),
    free_slope=lambda a, b, z: sp.exp(-z),
)
LOWER_HALF = replace(
    UPPER_HALF,
    theta=lambda a, b, u: b - 1 / u + 1,
    mirrored=lambda a, b, v: b - v / (1 - v),
    inverse=lambda a, b, x: 1 / (b - x + 1),
    free=lambda a, b, z: b - sp.exp(-z),
)
LOGISTIC = Map(
    "logistic",
    theta=lambda a, b, u: sp.log(u / (1 - u)),
    slope=lambda a, b, u: 1 / (u * (1 - u)),
    mirrored=lambda a, b, v: -sp.log(v / (1 - v)),
    inverse=lambda a, b, x: InvLogit(x),
    free=lambda a, b, z: z,
    free_slope=lambda a, b, z: sp.S.One,
)


@dataclass(frozen=True)
class Axis:
    """One variable's range. A whole number k stands for [k, k + 1), so that its sum is an integral."""

    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    whole: bool = False

    @property
    def map(self) -> Map:
        if self.low == -sp.oo:
            return LOGISTIC if self.high == sp.oo else LOWER_HALF
        return UPPER_HALF if self.high == sp.oo else LINEAR


@dataclass(frozen=True)
class Chart:
    """The variables as formulas in `inputs`, and the size of that map's Jacobian."""

    inputs: tuple[sp.Symbol, ...]
    values: dict[sp.Symbol, sp.Expr]
    jacobian: sp.Expr

    def pulled_back(self, formula: sp.Basic) -> sp.Basic:
        return substitute(formula, self.values)


@cache
def _coordinate(index: int) -> sp.Dummy:
    """The same symbol in every chart, so that SymPy remembers what it has worked out for an earlier one."""
    return sp.Dummy("u", real=True)


def chart(axes: Sequence[Axis], *, free: bool = False, mirrored: Sequence[bool] = ()) -> Chart:
    """The chart in u, with 1 - u for each axis that is `mirrored`; or, if `free`, in z."""
    inputs = tuple(map(_coordinate, range(len(axes))))
    values: dict[sp.Symbol, sp.Expr] = {}
    jacobian = sp.S.One
    for axis, u, flipped in zip(axes, inputs, mirrored or [False] * len(axes), strict=True):
        ends, rule = (substitute(axis.low, values), substitute(axis.high, values)), axis.map
        theta = (rule.free if free else rule.mirrored if flipped else rule.theta)(*ends, u)
        jacobian *= (rule.free_slope if free else rule.slope)(*ends, 1 - u if flipped else u)
        values[axis.variable] = sp.floor(theta, evaluate=False) if axis.whole else theta
    return Chart(inputs, values, jacobian)


def axes_of(measure: Measure) -> tuple[Axis, ...]:
    """The least box that holds every piece."""
    axes = []
    for index, variable in enumerate(measure.variables):
        spans = [piece.spans[index] for piece in measure.pieces]
        kinds = {span.kind for span in spans}
        if kinds not in ({Kind.CONTINUOUS}, {Kind.INTEGERS}):
            raise UnsupportedError(
                f"an estimator integrates a density or sums over whole numbers, but {variable} has point "
                "masses; `solve` adds those up exactly"
            )
        whole = kinds == {Kind.INTEGERS}
        low, high = _extreme([span.low for span in spans], -1), _extreme([span.high for span in spans], 1)
        axes.append(Axis(variable, low, high + 1 if whole else high, whole))
    return tuple(axes)


def _extreme(ends: Sequence[sp.Expr], side: int) -> sp.Expr:
    best, *others = dict.fromkeys(ends)
    for end in others:
        order = compare(end, best)
        best = side * sp.oo if order is None else end if order == side else best
    return best


def without_outer_ends(measure: Measure, axes: Sequence[Axis]) -> Measure:
    """The same measure within the box, with no ends left to test that the box keeps to anyway."""

    def freed(span: Span, axis: Axis) -> Span:
        low = -sp.oo if span.low == axis.low else span.low
        return replace(span, low=low, high=sp.oo if span.high == axis.high else span.high)

    pieces = (Piece(piece.density, tuple(map(freed, piece.spans, axes))) for piece in measure.pieces)
    return Measure(measure.variables, tuple(pieces))
