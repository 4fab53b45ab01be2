"""The search for a counterexample: simple values first, then special ones, then ever larger ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

import sympy as sp

from verify.judge.results import Finding
from verify.judge.varying.data import Admissible, Pick, Picks, Rest, Values
from verify.judge.varying.domain import linear_root, turning_values
from verify.language.lists import Aggregate

# Nearly every wrong formula fails among the first few simple values, and each may cost a quadrature.
_SIMPLE_FIRST = 24
_ALL_SIMPLE = 1500
# Picks can repeat or be inadmissible, so the end of the ladders shows only as a long run of such picks.
_MAX_PICKS = 20_000
_MAX_SPECIAL_NUMBERS = 12
_GROWTH = [sp.Integer(k) for k in (20, 50, 100, 300, 1000, 5000, 10**5, 10**6, 10**9, 10**15)]
# While one name takes a far value, the others take these ranks: the ends of their range, and its middle.
_COMPANION_RANKS = (1, 0, 2, 3)


@dataclass(frozen=True)
class Counterexample:
    values: Values
    finding: Finding


class Search:
    """`refutation` gives the finding against a claim at some values, if there is one."""

    def __init__(self, admissible: Admissible, refutation: Callable[[Values], Finding | None]) -> None:
        self._admissible = admissible
        self._refutation = refutation
        self._seen: dict[frozenset[object], Finding | None] = {}
        self.best: Counterexample | None = None

    @property
    def tried(self) -> int:
        return len(self._seen)

    def among_simple_values(self, most: int = _SIMPLE_FIRST) -> None:
        for picks in islice(self._admissible.smallest_first(), most * _MAX_PICKS // _ALL_SIMPLE):
            if self.tried >= most or self._fails(picks):
                return

    def far_and_wide(self, formulas: Sequence[sp.Basic], own: Picks) -> None:
        """`own` holds the picks that give the case's own values."""
        slots = self._admissible.slots
        backgrounds = [dict.fromkeys(slots, rank) for rank in _COMPANION_RANKS]
        backgrounds.insert(1, backgrounds[0] | dict(own))
        for slot, pick in self._far_picks(formulas):
            for background in backgrounds:
                if self._fails(picks := {**background, **self._setting(slot, pick)}):
                    self._shrink(picks, slot)
                    return
        self.among_simple_values(_ALL_SIMPLE)

    def _fails(self, picks: Picks) -> bool:
        values = self._admissible.values(picks)
        if values is None:
            return False
        key = frozenset(values.items())
        if key not in self._seen:
            self._seen[key] = self._refutation(values)
        if (finding := self._seen[key]) is not None:
            self.best = Counterexample(values, finding)
        return finding is not None

    def _setting(self, slot: sp.Basic, pick: Pick) -> Picks:
        return {slot: pick, Rest(slot): pick} if slot in self._admissible.lists else {slot: pick}

    def _shrink(self, picks: Picks, slot: sp.Basic) -> None:
        """Bisect for the least whole number at which it still fails, and then simplify the other names."""
        failing, passing = picks[slot], 0
        while isinstance(failing, sp.Integer) and failing - passing > 1:
            middle = sp.Integer((failing + passing) // 2)
            if self._fails(trial := {**picks, **self._setting(slot, middle)}):
                failing, picks = middle, trial
            else:
                passing = middle
        for other in self._admissible.slots:
            if other not in self._setting(slot, 0) and self._fails(trial := {**picks, other: 0}):
                picks = trial

    def _far_picks(self, formulas: Sequence[sp.Basic]) -> Iterator[tuple[sp.Basic, sp.Expr]]:
        slots = [slot for slot in self._admissible.slots if not isinstance(slot, Rest)]
        yield from _near_roots(turning_values(formulas, sums=False), slots)
        for number in chain(_special_numbers(formulas), _GROWTH):
            for slot in slots:
                yield from ((slot, value) for value in (number, -number))
                if not self._admissible.is_whole(slot):
                    yield from ((slot, value) for value in (1 / number, 1 - 1 / number))
        yield from _near_roots(turning_values(formulas), slots)


def _special_numbers(formulas: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The larger numbers in the formulas, and their neighbours."""
    sizes = {max(abs(n), 1 / abs(n)) for formula in formulas for n in formula.atoms(sp.Rational) if n}
    kept = sorted(size for size in sizes if size > 3)[-_MAX_SPECIAL_NUMBERS:]
    return [size + step for size in kept for step in (0, 1)]


def _near_roots(values: Iterable[sp.Expr], slots: Sequence[sp.Basic]) -> Iterator[tuple[sp.Basic, sp.Expr]]:
    """Picks at and beside the place where each value, if linear in a slot, changes sign."""
    unknown = sp.Dummy(real=True)
    for value, slot in product(values, slots):
        # A list's sum or extreme is reached by giving that value to its elements.
        same = {each: unknown for each in value.atoms(Aggregate) if each.args[0] == slot}
        if (root := linear_root(value.xreplace({**same, slot: unknown}), unknown)) is not None:
            yield from ((slot, root + step) for step in (0, 1, -1))
