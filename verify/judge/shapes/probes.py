"""The two densities at chosen points, in ball arithmetic. A difference found there is a proved one.

A continuous variable is given a tiny ball, not a point, so the difference holds on a set of positive length.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import sympy as sp
from flint import arb, ctx

from verify.exact.facts import Facts
from verify.judge.shapes.layers import Layer, in_order
from verify.judge.varying.domain import linear_root, needs, turning_values
from verify.language.held import substitute
from verify.model.balls import ball, truth
from verify.model.knowledge import compare
from verify.model.measure import Kind, Piece, Span

Point = dict[sp.Basic, sp.Expr]
Balls = Mapping[sp.Basic, arb]

# The last of each lie far into the tails, where a small error in an exponent or a rate shows most.
_SHARES = [
    sp.Rational(t) for t in ("1/2", "1/4", "3/4", "3/5", "2/5", "1/10", "9/10", "1/97", "96/97", "1e-30")
]
_SHARES.append(1 - _SHARES[-1])
_STEPS = [sp.Rational(t) for t in ("1", "2", "4", "1/2", "7", "20", "1/13", "100", "1000", "1e9", "1e-30")]
_MAX_SPECIAL = 12
_PER_LINE = 66
_PER_RANGE_OF_SEVERAL = 3


@dataclass(frozen=True)
class Probe:
    """The formulas that give the densities at `point`; `rangeless` counts only where the true one is not 0.

    Where the true density has no formula, `measured` gives its value.
    """

    point: Point
    continuous: tuple[sp.Symbol, ...]
    true: sp.Expr
    claimed: sp.Expr
    rangeless: sp.Expr
    measured: arb | None = None

    def place(self) -> Balls:
        width = arb(1, arb(2) ** -ctx.prec)
        centres = {variable: ball(value) for variable, value in self.point.items()}
        return centres | {v: centres[v] * width + (width - 1) * centres[v].is_zero() for v in self.continuous}

    def balls(self, unknowns: Balls) -> tuple[arb, arb]:
        place = self.place()
        true = ball(self.true, place) if self.measured is None else self.measured
        claimed = self.claimed if true.is_zero() else self.claimed + self.rangeless
        return true, ball(claimed, {**place, **unknowns})

    def exactly(self) -> tuple[sp.Expr, sp.Expr]:
        true = substitute(self.true, self.point)
        return true, substitute(self.claimed if true == 0 else self.claimed + self.rangeless, self.point)

    def claim_is_undefined(self) -> bool:
        conditions = list(needs(self.claimed + self.rangeless, Facts()))
        broken = any(truth(condition, self.place()) is False for condition in conditions)
        return broken and ball(self.true, self.place()) > 0


def probes_of(layers: Sequence[Layer]) -> list[Probe]:
    """Points between each two ends of the pieces, for measures in which every name has a value."""
    found = []
    for layer in layers:
        found += [probe_at(layer, point) for point in _points(layer, {})]
    return [probe for probe in found if (probe.true, probe.claimed) != (0, 0)]


def probe_at(layer: Layer, point: Point) -> Probe:
    true, claimed = (_density(layer, pieces, point) for pieces in (layer.true, layer.claimed))
    rangeless = sp.S.Zero if true == 0 else layer.rangeless
    return Probe(point, tuple(layer.of_kind(Kind.CONTINUOUS)), true, claimed, rangeless)


def _density(layer: Layer, pieces: Sequence[Piece], point: Point) -> sp.Expr:
    """A continuous variable is never at an end, and the ends of whole numbers are included."""

    def covers(span: Span, value: sp.Expr) -> bool:
        span = span.substituted(point)
        return compare(span.low, value) != 1 and compare(value, span.high) != 1

    values = [point[variable] for variable in layer.variables]
    return sp.Add(*(each.density for each in pieces if all(map(covers, each.spans, values))))


def _points(layer: Layer, start: Point) -> Iterator[Point]:
    if (index := len(start)) == len(layer.variables):
        yield start
        return
    base = layer.base[index]
    if isinstance(base, Kind):
        ends = in_order(piece.spans[index].substituted(start) for piece in (*layer.true, *layer.claimed))
        most = max(1, _PER_LINE // len(ends)) if len(layer.variables) == 1 else _PER_RANGE_OF_SEVERAL
        values = _values(ends, base, most)
        if len(layer.variables) == 1:
            special = (sp.floor(v) if base is Kind.INTEGERS else v for v in _special_values(layer))
            values += [
                value for value in special if value not in values and all(compare(value, e) for e in ends)
            ]
    else:
        values = [substitute(base, start)]
    for value in values:
        yield from _points(layer, {**start, layer.variables[index]: value})


def _special_values(layer: Layer) -> list[sp.Expr]:
    """Where a linear part of a density changes sign, and midway between: a narrow bump is centred there."""
    formulas = [layer.rangeless, *(piece.density for piece in (*layer.claimed, *layer.true))]
    roots = (
        root
        for value in turning_values(formulas)
        if (root := linear_root(value, layer.variables[0])) is not None
    )
    found = sorted(islice((root for root in dict.fromkeys(roots) if root.is_Rational), _MAX_SPECIAL))
    return [*found, *((low + high) / 2 for low, high in pairwise(found))]


def _values(ends: list[sp.Expr], kind: Kind, most: int) -> list[sp.Expr]:
    values = [
        value for low, high in pairwise(ends) if compare(low, high) for value in _between(low, high)[:most]
    ]
    if kind is Kind.CONTINUOUS:
        return values
    beside = (end + step for end in ends if end.is_finite for step in (0, 1, -1))
    return list(dict.fromkeys([*beside, *map(sp.floor, values)]))


def _between(low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    if low.is_finite and high.is_finite:
        return [low + (high - low) * share for share in _SHARES]
    if low.is_finite or high.is_finite:
        return [low + step if low.is_finite else high - step for step in _STEPS]
    return [sp.S.Zero, *(side * step for step in _STEPS[:-1] for side in (1, -1))]


def solve_weights(probes: Sequence[Probe], weights: Sequence[sp.Symbol]) -> dict[sp.Basic, sp.Expr] | None:
    """The only weights that can make the claimed density equal the unnormalised one, by elimination.

    None if the probes do not settle them.
    """
    is_nonzero = Facts().is_nonzero
    solution: dict[sp.Basic, sp.Expr] = {}
    for probe in probes:
        true, claimed = probe.exactly()
        if (true + claimed).has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            continue
        constant, slopes = _linear(substitute(claimed, solution), weights)
        pivot = next((weight for weight, slope in slopes.items() if is_nonzero(slope)), None)
        if pivot is not None:
            scale = slopes.pop(pivot)
            value = (true - constant) / scale - sp.Add(*(w * (slope / scale) for w, slope in slopes.items()))
            solution = {w: substitute(known, {pivot: value}) for w, known in solution.items()} | {
                pivot: value
            }
        if len(solution) == len(weights):
            return solution
    return None


def _linear(formula: sp.Expr, weights: Sequence[sp.Symbol]) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
    present = [weight for weight in weights if formula.has(weight)]
    return substitute(formula, dict.fromkeys(present, sp.S.Zero)), {w: formula.diff(w) for w in present}
