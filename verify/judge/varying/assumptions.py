"""The `assume` line under which a refuted general claim would hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import difference_factors
from verify.judge.varying.data import Values, satisfies
from verify.judge.varying.domain import tidied
from verify.judge.varying.proofs import Prover
from verify.language.lists import Length
from verify.model.data import Column, Data


@dataclass(frozen=True)
class Advice:
    """`own` is the case's data, if all names have values, and `failing` is the counterexample."""

    prover: Prover
    facts: Facts
    own: Data | None
    failing: Values

    def conditions(self, claimed: Sequence[sp.Expr], true: Sequence[sp.Expr]) -> list[sp.Basic]:
        """A few conditions under which the claim is proved, or none if no such were found."""
        bounds = self._usable(self._bounds(claimed, true))
        proves = self.prover.proves_at_once if true else self.prover.proves
        found = self._one_of(bounds, proves) or self._several_of(bounds, proves)
        return found or self._one_of(self._usable(self._equalities(claimed, true)), self.prover.proves)

    def _usable(self, proposals: Iterator[sp.Basic]) -> list[sp.Basic]:
        """They must admit the case's own data, which also shows that they do not contradict each other."""
        undecided = (each for each in proposals if each.is_Relational and self.facts.holds(each) is None)
        distinct = dict.fromkeys(tidied(each, self.facts) for each in undecided)
        on_data = (each for each in distinct if each.free_symbols <= self.failing.keys())
        if self.own is None:
            return [each for each in on_data if not self._has_no_solution(each)]
        return [each for each in on_data if satisfies(self.own, [each])]

    def _has_no_solution(self, condition: sp.Basic) -> bool:
        """As `100 y = 471` has none in whole numbers. Anything at all would follow from it."""
        if not isinstance(condition, sp.Eq) or len(condition.free_symbols) != 1:
            return False
        (name,) = condition.free_symbols
        polynomial = (condition.lhs - condition.rhs).as_poly(name)
        if polynomial is None or not self.facts.is_integer(name):
            return False
        return not any(root.is_Integer for root in polynomial.ground_roots())

    def _one_of(self, proposals: list[sp.Basic], proves: Callable[..., bool]) -> list[sp.Basic]:
        failing = Data().changed(self.failing)
        for condition in proposals:
            if not satisfies(failing, [condition]) and proves(condition):
                return [condition]
        return []

    def _several_of(self, bounds: list[sp.Basic], proves: Callable[..., bool]) -> list[sp.Basic]:
        if self.own is None or len(bounds) < 2 or not proves(*bounds):
            return []
        kept = bounds
        for condition in reversed(bounds):
            if proves(*(fewer := [other for other in kept if other != condition])):
                kept = fewer
        return kept

    @property
    def _varying(self) -> dict[sp.Expr, sp.Expr | int]:
        """Each name, or a list's length, with its value in the counterexample."""
        lengths = {Length(name): len(v) for name, v in self.failing.items() if isinstance(v, Column)}
        return {name: v for name, v in self.failing.items() if not isinstance(v, Column)} | lengths

    def _bounds(self, claimed: Sequence[sp.Expr], true: Sequence[sp.Expr]) -> Iterator[sp.Basic]:
        """The more telling come first: the cases of the true formula, and then the edges of the data."""
        for formula in (*true, *claimed):
            for node in sp.ordered(formula.atoms(sp.Rel, sp.Min, sp.Max, sp.Abs)):
                left, right = (*node.args, sp.S.Zero)[:2]
                yield from (node, ~node) if node.is_Relational else (left >= right, left <= right)
        yield from (value > 0 for value in self.prover.boundaries)
        for name, value in self._varying.items():
            yield from (name < value, name > value, name >= 1)
        for formula in claimed:
            parts = (*formula.as_numer_denom(), *(1 - formula).as_numer_denom())
            yield from (part > 0 for part in parts if part.free_symbols and part.is_polynomial())

    def _equalities(self, claimed: Sequence[sp.Expr], true: Sequence[sp.Expr]) -> Iterator[sp.Basic]:
        if len(claimed) == len(true) == 1:
            yield from (sp.Eq(factor, 0) for factor in difference_factors(claimed[0], true[0], self.facts))
        for name in self._varying:
            yield sp.Eq(name, 1 if self.own is None else self.own.put_into(name))
