"""How smooth an integrand is in u: its expansions at the ends, and beside each kink or jump.

The integrand meant is the one whose integral is the estimate's error to first order: for a mean,
h(u) (theta - mean). The expansions are read from values in ball arithmetic, very near each point.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import sympy as sp
from flint import arb, ctx

from verify.estimators.constants import to_float
from verify.estimators.goals import Quantiles, Smooth
from verify.estimators.integration import unit_of
from verify.estimators.maps import chart
from verify.estimators.target import Target
from verify.model import balls
from verify.model.landscape import landscape
from verify.model.measure import Measure, Piece, Span
from verify.model.regions import smooth_pieces

# Powers of the distance below this are found. An order past it is seldom seen before round-off.
POWERS = 10
_NEARNESS_BITS = 200
_BITS = _NEARNESS_BITS * (POWERS + 1) + 200
_PILOT_NODES = 1 << 13
# A term this small beside the result is never seen in floating point.
UNSEEN = 1e-15


@dataclass(frozen=True)
class Expansion:
    """Taylor `coefficients` in the distance from a point, as shares of the result's size.

    They stop at `singular`, the first power that is not a whole number, or that has a logarithm with it.
    """

    coefficients: tuple[float, ...]
    singular: float | None = None

    def __getitem__(self, power: int) -> float:
        return self.coefficients[power] if power < len(self.coefficients) else 0.0


@dataclass(frozen=True)
class Joint:
    """A point where formulas meet. The ends make one too: u = 1 is below it, and u = 0 above."""

    u: float
    place: sp.Expr
    below: Expansion
    above: Expansion

    def jump(self, power: int) -> float:
        """In the Taylor coefficient of that power; 0 if it is within the pilot's error of nothing."""
        above, below = self.above[power], (-1) ** power * self.below[power]
        return 0.0 if math.isclose(above, below, rel_tol=1e-4, abs_tol=UNSEEN) else above - below

    @property
    def singular(self) -> float | None:
        return min(
            (side.singular for side in (self.below, self.above) if side.singular is not None), default=None
        )


@dataclass(frozen=True)
class Smoothness:
    """`degree` is set if every sum's integrand is one polynomial."""

    ends: Joint
    joints: tuple[Joint, ...]
    degree: int | None


def smoothness(target: Target) -> Smoothness | None:
    """Only for one continuous variable under a textbook map, and where there are such expansions."""
    axis, *others = target.density.axes
    if others or axis.whole or target.fitted_map:
        return None
    coordinates = chart([axis])
    (u,) = coordinates.inputs
    height = coordinates.pulled_back(target.density.formula) * coordinates.jacobian
    influence, size = _influence(target)
    formula = height * coordinates.pulled_back(influence)

    def joint(below: sp.Expr, above: sp.Expr, place: sp.Expr) -> Joint | None:
        first, second = _expansion(formula, u, below, -1, size), _expansion(formula, u, above, 1, size)
        return Joint(to_float(above), place, first, second) if first and second else None

    found = [joint(sp.S.One, sp.S.Zero, sp.nan)]
    for place in _joins(target, influence):
        at = axis.map.inverse(axis.low, axis.high, place)
        found.append(joint(at, at, place))
    ends, *joints = found
    if ends is None or None in joints:
        return None
    return Smoothness(ends, tuple(filter(None, joints)), _degree(formula, u))


def _influence(target: Target) -> tuple[sp.Expr, arb]:
    """The weight whose integral against the density is the result's error, and that integral's unit."""
    goal = target.goal
    with np.errstate(all="ignore"):
        sample = target.through_fit.sample([(np.arange(_PILOT_NODES) + 0.5) / _PILOT_NODES])
        unit = unit_of(target.in_z.scale / _PILOT_NODES, sample.shift)
        terms, sums = sample.terms()
        gradient = np.ones(1) if isinstance(goal, Quantiles) else np.zeros(1)
        if isinstance(goal, Smooth):
            gradient = goal.gradient(sums, unit)
        size = float(
            sum(abs(slope) * np.abs(term).sum() for slope, term in zip(gradient, terms, strict=False))
        )
    if not 0 < size < math.inf:
        return sp.S.One, arb(unit)
    weights = zip(gradient, (1, *goal.weights), strict=False)
    return sp.Add(*(sp.Rational(slope / size) * weight for slope, weight in weights)), arb(unit)


def _joins(target: Target, influence: sp.Expr) -> list[sp.Expr]:
    (axis,) = target.density.axes
    whole = Span(axis.low, axis.high)
    measures = (target.density.measure, Measure((axis.variable,), (Piece(influence, (whole,)),)))
    spans = [piece.span for measure in measures for piece in smooth_pieces(measure).pieces]
    ends = [end for span in spans for end in (span.low, span.high)]
    ends += [pole.at for pole in landscape(target.density.measure).poles]
    places = {to_float(end): end for end in ends}
    return [places[value] for value in sorted(places) if to_float(axis.low) < value < to_float(axis.high)]


def _expansion(formula: sp.Expr, u: sp.Symbol, start: sp.Expr, side: int, size: arb) -> Expansion | None:
    """Richardson's elimination: f(2d) - 2^k f(d) has no term in d^k, and doubling d shows the next power."""
    with ctx.workprec(_BITS):
        origin, step = balls.ball(start), arb(2) ** -_NEARNESS_BITS
        values = [balls.ball(formula, {u: origin + side * step * 2**i}) / size for i in range(POWERS + 3)]
        if not all(value.is_finite() for value in values):
            return None
        coefficients: list[float] = []
        for power in range(POWERS):
            if values[0].contains(0):
                break
            leading, check = (float(abs(b / a).log() / arb(2).log()) for a, b in pairwise(values[:3]))
            if leading > POWERS:
                break
            if not abs(leading - check) < 1e-3:
                return None
            gain = math.prod(2**power - 2**lower for lower in range(power))
            if leading < power + 1 - 1e-9 and abs(leading - power) > 1e-9:
                seen = leading < 0 or abs(values[0] / step**leading) > UNSEEN
                # A logarithm moves the power that is read by a few hundredths.
                singular = leading if abs(leading - check) < 1e-9 else round(leading * 10) / 10
                return Expansion(tuple(coefficients), singular + 0.0 if seen else None)
            coefficients.append(float(values[0] / step**power / gain) if leading < power + 0.5 else 0.0)
            values = [b - 2**power * a for a, b in pairwise(values)]
    return Expansion(tuple(coefficients))


def _degree(formula: sp.Expr, u: sp.Symbol) -> int | None:
    """A polynomial's degree, with nothing multiplied out."""
    if u not in formula.free_symbols:
        return 0
    if formula == u:
        return 1
    if formula.is_Pow and formula.exp.is_Integer and formula.exp > 0:
        base = _degree(formula.base, u)
        return base and base * int(formula.exp)
    if not (formula.is_Add or formula.is_Mul):
        return None
    degrees = [degree for part in formula.args if (degree := _degree(part, u)) is not None]
    if len(degrees) < len(formula.args):
        return None
    return max(degrees) if formula.is_Add else sum(degrees)
