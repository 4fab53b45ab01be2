"""Admissible values for the names that vary, from the simplest outwards.

A set of values is made from one *pick* for each name: a rank in that name's ladder of simple values, or a
formula in the other names. A list has a pick for its length, one for its first element, and one for the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count, islice
from typing import TypeAlias

import sympy as sp

from verify.exact.facts import Facts
from verify.language.held import substitute
from verify.language.lists import Aggregate, Length, ListName, substitute_open
from verify.model.conditions import for_all_elements
from verify.model.data import Column, Data

Pick: TypeAlias = int | sp.Expr
Picks = Mapping[sp.Basic, Pick]
Values = dict[sp.Symbol, sp.Expr | Column]

MAX_LENGTH = 5000
_SIMPLE_REALS = list(
    map(sp.Rational, ["1", "2", "0", "1/2", "3", "-1", "1/4", "-3/2", "5", "1/10", "-1/2", "-2", "10"])
)
_SHARES = [sp.Rational(text) for text in ("1/2", "1/4", "3/4", "1/10", "9/10", "1/100", "99/100")]
# Beyond these, whole numbers are reached by geometric growth.
_WHOLE_STEPS = 14
_UNKNOWN = sp.Dummy(real=True)
_ARITHMETIC = Facts()


class Rest(Aggregate):
    """The key of the pick for a list's elements after the first."""


class Admissible:
    """The values of `scalars` and of the lists in `groups` that satisfy `conditions`.

    The lists of a group pair up, so they share one length; `lengths` holds any that cannot change.
    """

    def __init__(
        self,
        scalars: Sequence[sp.Symbol],
        groups: Sequence[Sequence[ListName]],
        conditions: Sequence[sp.Basic],
        lengths: Mapping[ListName, int],
    ) -> None:
        self.scalars, self.groups, self.conditions = scalars, groups, conditions
        self._lengths = lengths
        self._facts = Facts().given(*conditions)
        self._ladders: dict[tuple[object, ...], list[sp.Expr]] = {}
        self.lists = [name for group in groups for name in group]
        self.slots = [*scalars, *(Length(group[0]) for group in groups), *self.lists, *map(Rest, self.lists)]

    def is_whole(self, slot: sp.Basic) -> bool:
        return self._facts.is_integer(slot.args[0] if isinstance(slot, Rest) else slot)

    def smallest_first(self) -> Iterator[Picks]:
        """Every choice of ranks, by rising sum. It never ends."""
        for total in count():
            yield from (
                dict(zip(self.slots, ranks, strict=True)) for ranks in _splits(total, len(self.slots))
            )

    def every(self, most: int) -> list[Values] | None:
        """All admissible values, if they are surely no more than `most`."""
        if self.groups or not all(map(self.is_whole, self.scalars)):
            return None
        found: list[dict[sp.Symbol, sp.Expr]] = [{}]
        waiting = list(self.scalars)
        while waiting and found:
            ranges = {name: [_ends(self._on(name, row)) for row in found] for name in waiting}
            name = min(waiting, key=lambda name: sum(high - low for low, high in ranges[name]))
            if sum(high - low + 1 for low, high in ranges[name]) > most:
                return None
            waiting.remove(name)
            found = [
                {**row, name: sp.Integer(k)}
                for row, (low, high) in zip(found, ranges[name], strict=True)
                for k in range(sp.ceiling(low), sp.floor(high) + 1)
            ]
        return [dict(row) for row in found if not violates(Data(row), self.conditions)]

    def values(self, picks: Picks) -> Values | None:
        """The values that `picks` give, or None if they are not admissible."""
        try:
            return self._values(picks)
        except TypeError:
            # SymPy refuses to order a value that is undefined or not real.
            return None

    def _values(self, picks: Picks) -> Values | None:
        known = self._row(self.scalars, picks, {})
        if known is None:
            return None
        values: Values = dict(known)
        for group in self.groups:
            if (columns := self._columns(group, picks, known)) is None:
                return None
            values |= columns
        return values if satisfies(Data().changed(values), self.conditions) else None

    def _columns(
        self, group: Sequence[ListName], picks: Picks, known: Mapping[sp.Symbol, sp.Expr]
    ) -> Values | None:
        pick = picks[Length(group[0])]
        length = sp.S(
            self._lengths.get(group[0]) or (pick + 1 if isinstance(pick, int) else pick.xreplace(known))
        )
        first = self._row(group, picks, known)
        rest = self._row(group, {name: picks[Rest(name)] for name in group}, known)
        if first is None or rest is None or not (length.is_Integer and 1 <= length <= MAX_LENGTH):
            return None
        if not all(row[name].is_Rational for row in (first, rest) for name in group):
            return None
        elements = {name: [first[name]] + [rest[name]] * (int(length) - 1) for name in group}
        return {name: Column.of(Fraction(each.p, each.q) for each in elements[name]) for name in group}

    def _row(
        self, names: Sequence[sp.Symbol], picks: Picks, known: Mapping[sp.Symbol, sp.Expr]
    ) -> dict[sp.Symbol, sp.Expr] | None:
        """Numbers are placed first, then the ranks, which adapt to them, and last the formulas."""
        row = dict(known)
        for name in sorted(names, key=lambda name: _stage(picks[name])):
            pick = picks[name]
            if isinstance(pick, int):
                value = next(islice(self._ladder(name, row), pick, None), None)
            else:
                value = substitute_open(pick, row)
            if value is None or not (value.is_number and value.is_real):
                return None
            row[name] = sp.floor(value) if self.is_whole(name) else value
        return row

    def _ladder(self, name: sp.Symbol, row: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        conditions = self._on(name, row)
        key = (name, *conditions)
        if key not in self._ladders:
            proposals = (_whole_numbers if self.is_whole(name) else _reals)(*_ends(conditions))
            self._ladders[key] = [
                value for value in dict.fromkeys(proposals) if satisfies(Data({_UNKNOWN: value}), conditions)
            ]
        return self._ladders[key]

    def _on(self, name: sp.Symbol, row: Mapping[sp.Symbol, sp.Expr]) -> list[sp.Basic]:
        """The relations that are left on `name` alone once `row` is put in, as relations on the unknown."""
        return [
            substitute(each, {**row, name: _UNKNOWN})
            for each in self.conditions
            if each.is_Relational and each.free_symbols - row.keys() == {name} and not each.has(Aggregate)
        ]


def satisfies(data: Data, conditions: Iterable[sp.Basic]) -> bool:
    """Whether each condition surely holds at `data`, and at every element of its lists."""
    return all(_truth(data, condition) for condition in conditions)


def violates(data: Data, conditions: Iterable[sp.Basic]) -> bool:
    return any(_truth(data, condition) is False for condition in conditions)


def _truth(data: Data, condition: sp.Basic) -> bool | None:
    try:
        return _ARITHMETIC.holds(for_all_elements(condition, data))
    except (TypeError, ValueError):
        # SymPy refuses to order a value that is undefined or not real.
        return False


def _stage(pick: Pick) -> int:
    return 1 if isinstance(pick, int) else 2 if pick.free_symbols else 0


def _splits(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    if parts == 1:
        yield (total,)
        return
    for first in range(total, -1, -1):
        yield from ((first, *others) for others in _splits(total - first, parts - 1))


def _ends(conditions: Iterable[sp.Basic]) -> tuple[sp.Expr, sp.Expr]:
    """The closed range that the linear conditions leave to the unknown."""
    lows, highs = [-sp.oo], [sp.oo]
    for condition in conditions:
        if not condition.is_Relational or condition.rel_op == "!=":
            continue
        value = condition.rhs - condition.lhs if condition.rel_op[0] == "<" else condition.lhs - condition.rhs
        slope = value.diff(_UNKNOWN)
        if (
            slope.is_number
            and slope != 0
            and (root := -value.xreplace({_UNKNOWN: sp.S.Zero}) / slope).is_real
        ):
            for side in (lows, highs) if condition.rel_op == "==" else [lows if slope > 0 else highs]:
                side.append(root)
    return max(lows), min(highs)


def _whole_numbers(low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    """Outwards from the one nearest 0, with the far end and the middle early."""
    low, high = sp.ceiling(low), sp.floor(high)
    start = min(max(sp.S.Zero, low), high)
    outwards = [
        start + side * k for k in range(_WHOLE_STEPS) for side in (1, -1) if low <= start + side * k <= high
    ]
    far = [end for end in (high, low) if end.is_finite]
    middle = [sp.floor((low + high) / 2)] if len(far) == 2 else []
    return [*outwards[:2], *far, *middle, *outwards[2:]]


def _reals(low: sp.Expr, high: sp.Expr) -> list[sp.Expr]:
    """Simple numbers and the ends; then points near the ends, for a narrow or a far range."""
    finite = [end for end in (low, high) if end.is_finite]
    if len(finite) == 2:
        near = [low + (high - low) * share for share in _SHARES]
    else:
        near = [
            end + step * (1 if end == low else -1) for end in finite for step in _SIMPLE_REALS if step > 0
        ]
    return [*_SIMPLE_REALS[:2], *finite, *_SIMPLE_REALS[2:], *near]
