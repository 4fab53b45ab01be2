"""Proving a statement in symbols, under further conditions or case by case."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy as sp

from verify.exact.prove import deciding_value, having_sign, solved
from verify.judge.solver import Solver
from verify.judge.varying.statement import Statement
from verify.language.errors import CaseError
from verify.language.held import substitute
from verify.language.lists import anchor, open_lists, total

# Each boundary doubles the cases, and each case is derived afresh.
_MAX_BOUNDARIES = 3


@dataclass(frozen=True)
class Prover:
    """`solver` has the varying names as symbols, and `granted` is assumed beside its own conditions."""

    solver: Solver
    statement: Statement
    granted: Sequence[sp.Basic]

    def proves_at_once(self, *assumed: sp.Basic) -> bool:
        """From the closed form that holds without the assumptions."""
        with suppress(CaseError):
            return self.statement.proves(self.solver, self.solver.facts.given(*self.granted, *assumed))
        return False

    def proves(self, *assumed: sp.Basic) -> bool:
        """A closed form may appear only once the exact route, too, knows what is assumed."""
        if self.proves_at_once(*assumed):
            return True
        extra = (*self.granted, *assumed)
        with suppress(CaseError):
            narrowed = self._assuming(extra)
            return bool(extra) and self.statement.proves(narrowed, narrowed.facts)
        return False

    def proves_by_cases(self, *assumed: sp.Basic) -> bool:
        facts = self.solver.facts.given(*self.granted, *assumed)
        claimed = sp.Tuple(*map(self.solver.model.bind, self.statement.formulas))
        turning = deciding_value(claimed, facts)
        names = sorted((name for name in self.solver.symbols if not open_lists(name)), key=str)
        values = [*([] if turning is None else [turning]), *self.boundaries, *names]
        on_data = (value for value in values if value.free_symbols <= self.solver.symbols)
        value = next((value for value in on_data if len(facts.signs(value)) > 1), None)
        if value is None or len(assumed) >= _MAX_BOUNDARIES:
            return False
        cases = ((*assumed, having_sign(value, sign)) for sign in sorted(facts.signs(value), reverse=True))
        return all(self.proves(*case) or self.proves_by_cases(*case) for case in cases)

    @property
    def boundaries(self) -> list[sp.Expr]:
        """Values that are never negative, and that may change the posterior's shape where they are 0."""
        model = self.solver.model
        closed = (each.gts - each.lts for each in model.conditions if isinstance(each, sp.Le | sp.Ge))
        return [model.bind(total(value, anchor(value))) if open_lists(value) else value for value in closed]

    def _assuming(self, conditions: Sequence[sp.Basic]) -> Solver:
        """A name that an equality fixes gets that formula as its value."""
        fixed: dict[sp.Symbol, sp.Expr] = {}
        for each in conditions:
            if isinstance(each, sp.Eq) and not open_lists(each):
                found = solved(substitute(each.lhs - each.rhs, fixed))
                known = {name: value for name, value in found.items() if name.is_Symbol}
                fixed = {name: substitute(value, known) for name, value in fixed.items()} | known
        problem = replace(self.solver.problem, assumptions=(*self.solver.problem.assumptions, *conditions))
        return Solver(problem, self.solver.data.changed(fixed), seconds=self.solver.seconds)
