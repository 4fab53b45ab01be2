"""Two measures side by side, and proofs that their densities are equal or proportional.

Densities can be compared only against the same base measure, so the pieces are sorted into layers: the
continuous part, the whole numbers, and each point mass.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cmp_to_key
from itertools import combinations_with_replacement, pairwise, product

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import cases, deciding_value, prove_equal
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.model.conditions import is_whole
from verify.model.knowledge import compare
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.regions import smooth_pieces


@dataclass
class Layer:
    """`base` has a kind for each variable, or the place of a point mass.

    `rangeless` is the claimed formula that has no range of its own, and so takes the true support.
    """

    variables: tuple[sp.Symbol, ...]
    base: tuple[Kind | sp.Expr, ...]
    true: list[Piece] = field(default_factory=list)
    claimed: list[Piece] = field(default_factory=list)
    rangeless: sp.Expr = sp.S.Zero

    @property
    def places(self) -> dict[sp.Basic, sp.Expr]:
        return {v: at for v, at in zip(self.variables, self.base, strict=True) if not isinstance(at, Kind)}

    def of_kind(self, kind: Kind) -> list[sp.Symbol]:
        return [variable for variable, base in zip(self.variables, self.base, strict=True) if base is kind]

    def inside(self, piece: Piece) -> sp.Basic:
        spans = zip(self.variables, piece.spans, strict=True)
        return sp.And(*(span.contains(variable) for variable, span in spans if variable not in self.places))

    def formula(self, pieces: Sequence[Piece]) -> sp.Expr:
        terms = (piece.density * Indicator(self.inside(piece)) for piece in pieces)
        return substitute(sp.Add(*terms), self.places)


def layers_of(true: Measure, claimed: Measure, facts: Facts) -> list[Layer]:
    """A claimed piece without spans is a formula without a range."""
    rangeless = sp.Add(*(piece.density for piece in claimed.pieces if not piece.spans))
    sides = [true, replace(claimed, pieces=tuple(piece for piece in claimed.pieces if piece.spans))]
    if len(true.variables) == 1:
        sides = [smooth_pieces(side, facts) for side in sides]
    columns = list(zip(*(piece.spans for side in sides for piece in side.pieces), strict=True))
    bases = [_Bases(column, facts) for column in columns]
    layers: dict[tuple[Kind | sp.Expr, ...], Layer] = {}
    for side, is_true in zip(sides, (True, False), strict=True):
        for piece in side.pieces:
            base = tuple(each.of(span) for each, span in zip(bases, piece.spans, strict=True))
            layer = layers.setdefault(base, Layer(true.variables, base))
            (layer.true if is_true else layer.claimed).append(piece)
    smoothest = max(len(layer.of_kind(Kind.CONTINUOUS)) for layer in layers.values() if layer.true)
    for layer in layers.values():
        if len(layer.of_kind(Kind.CONTINUOUS)) == smoothest:
            layer.rangeless = rangeless
    return list(layers.values())


class _Bases:
    """The base measure of each span of one variable. Equal places get one spelling."""

    def __init__(self, spans: Sequence[Span], facts: Facts) -> None:
        self._facts = facts
        self._has_integers = any(span.kind is Kind.INTEGERS for span in spans)
        self._places: list[sp.Expr] = []

    def of(self, span: Span) -> Kind | sp.Expr:
        if span.kind is not Kind.POINT:
            return span.kind
        if self._has_integers and self._facts.is_integer(span.low):
            return Kind.INTEGERS
        if span.low.is_Rational:
            return span.low
        self._places.append(span.low)
        return next(place for place in self._places if prove_equal(place, span.low, self._facts))


@dataclass(frozen=True)
class Cell:
    """A part of a layer on which each density is one smooth formula."""

    true: sp.Expr
    claimed: sp.Expr
    facts: Facts


def cells_of(layers: Sequence[Layer], facts: Facts) -> list[Cell]:
    """The cells that have any mass. Together they cover all but a null set."""
    cells: list[Cell] = []
    for whole in layers:
        for layer, within in _stretches(whole):
            known = facts.given(*map(is_whole, layer.of_kind(Kind.INTEGERS)), within)
            sides = layer.formula(layer.true), layer.formula(layer.claimed)
            cells += _cells(
                *sides, substitute(layer.rangeless, layer.places), layer.of_kind(Kind.CONTINUOUS), known
            )
    return cells


def _stretches(layer: Layer) -> Iterator[tuple[Layer, sp.Basic]]:
    """A line cut at the ends of its pieces, where they can be ordered. That is quicker than cases."""
    ends = in_order(piece.spans[0] for piece in (*layer.true, *layer.claimed))
    if layer.base != (Kind.CONTINUOUS,) or not all(compare(low, high) == -1 for low, high in pairwise(ends)):
        yield layer, sp.true
        return
    place = {end: index for index, end in enumerate(ends)}
    for index, (low, high) in enumerate(pairwise(ends)):
        true, claimed = (
            [piece for piece in side if place[piece.span.low] <= index < place[piece.span.high]]
            for side in (layer.true, layer.claimed)
        )
        inside = Span(low, high, low_open=True, high_open=True).contains(layer.variables[0])
        yield replace(layer, true=true, claimed=claimed), inside


def in_order(spans: Iterable[Span]) -> list[sp.Expr]:
    """The distinct ends, rising as far as they can be compared."""
    ends = dict.fromkeys(end for span in spans for end in (span.low, span.high))
    return sorted(ends, key=cmp_to_key(lambda a, b: compare(a, b) or 0))


def _cells(
    true: sp.Expr, claimed: sp.Expr, rangeless: sp.Expr, continuous: Sequence[sp.Symbol], facts: Facts
) -> Iterator[Cell]:
    true, claimed = facts.settled(true), facts.settled(claimed)
    rangeless = sp.S.Zero if true == 0 else facts.settled(rangeless)
    if (value := deciding_value(sp.Tuple(true, claimed, rangeless), facts)) is None:
        yield from [Cell(true, claimed + rangeless, facts)] if (true, claimed) != (0, 0) else []
        return
    is_thin = any(facts.is_nonzero(value.diff(variable)) for variable in continuous)
    for case in cases(value, facts):
        if not (is_thin and case.signs(value) == {0}):
            yield from _cells(true, claimed, rangeless, continuous, case)


def prove_scaled(cells: Sequence[Cell], values: Mapping[sp.Basic, sp.Expr]) -> bool:
    """Whether the densities are equal once the claim's weights are given these values."""
    return all(prove_equal(cell.true, substitute(cell.claimed, values), cell.facts) for cell in cells)


def prove_proportional(cells: Sequence[Cell], variables: Sequence[sp.Symbol], facts: Facts) -> bool:
    """t(a) c(b) = t(b) c(a), for a and b in any two cells. That needs no normalising constant."""
    twins = {variable: sp.Dummy(variable.name, real=True) for variable in variables}
    if any(cell.true == 0 or cell.claimed == 0 for cell in cells):
        return False
    if len(cells) == 1:
        (cell,) = cells
        true, claimed = (
            each.as_independent(*variables, as_Add=False)[1] for each in (cell.true, cell.claimed)
        )
        cells = [Cell(true, claimed, cell.facts)]
    # A cell may be empty or massless for some data, unless it is a plain point mass.
    points = (
        cell for cell in cells if cell.facts.conditions == facts.conditions and not cell.true.has(*variables)
    )
    anchor = next((cell for cell in points if facts.is_nonzero(cell.true * cell.claimed)), None)
    for first, second in product(cells, [anchor]) if anchor else combinations_with_replacement(cells, 2):
        conditions = [each.xreplace(twins) for each in second.facts.conditions]
        if any(first.facts.holds(condition) is False for condition in conditions):
            continue
        true, claimed = substitute(second.true, twins), substitute(second.claimed, twins)
        if not prove_equal(first.true * claimed, true * first.claimed, first.facts.given(*conditions)):
            return False
    return True
