"""Settling a claim for every admissible value of some names: by algebra, or by a counterexample."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Protocol, TypeVar

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import solved
from verify.judge.results import Finding, Verdict
from verify.judge.solver import Solver
from verify.judge.varying.assumptions import proposed_conditions, sufficient_conditions
from verify.judge.varying.data import Admissible, Values, violates
from verify.judge.varying.domain import exceptions_text, possible_data, still_open, tidied
from verify.judge.varying.scope import Scope, values_text
from verify.judge.varying.search import Counterexample, Search
from verify.language.errors import CaseError, UnsupportedError
from verify.language.held import substitute
from verify.language.lists import anchor, open_lists, total
from verify.language.printing import plain
from verify.model.budget import within
from verify.model.data import Data

T = TypeVar("T")

# Each stage's share of the case's time.
_PROOF, _SEARCH, _ADVICE = 1 / 10, 1 / 12, 1 / 60
_MAX_ENUMERATED = 300
_MAX_BOUNDARIES = 3
_MAX_PICKS_FOR_WITNESS = 2000


class Statement(Protocol):
    """A claim about one answer, with no data put in."""

    @property
    def formulas(self) -> Sequence[sp.Expr]:
        """What the answer is made of. Its data names are the ones that vary."""

    def needs(self, solver: Solver) -> Iterable[sp.Basic]:
        """Conditions on the names without which the answer means nothing."""

    def judge(self, solver: Solver) -> Finding:
        """The finding where every name has a value."""

    def proves(self, solver: Solver, facts: Facts) -> bool:
        """Whether algebra shows it for all values of the solver's symbols that `facts` admit."""

    def true_formulas(self, solver: Solver) -> Sequence[sp.Expr]:
        """The truth in symbols, as far as it is known: a source of special values and of conditions."""

    def may_fail(self, solver: Solver, data: Data) -> bool:
        """False where the answer is undefined at `data`, or where the solver's closed form agrees with it."""


def settle(solver: Solver, statement: Statement) -> Finding:
    """The finding at the case's data if nothing varies, and otherwise in general."""
    scope = Scope.of(solver, statement.formulas)
    return _General(solver, statement, scope).finding() if scope.varying else statement.judge(solver)


class _General:
    def __init__(self, solver: Solver, statement: Statement, scope: Scope) -> None:
        self.solver, self.statement, self.scope = solver, statement, scope
        self.general = solver.general(scope.varying)
        self.possible = self._in_time(_PROOF, lambda: possible_data(self.general.model)) or []
        self.facts = Facts().given(*self.general.model.conditions, *self.possible)
        self.needs = still_open(statement.needs(self.general), self.general.facts)
        self.admissible = Admissible(
            scope.scalars, scope.groups, [*self.facts.conditions, *self.needs], scope.fixed_lengths
        )

    def finding(self) -> Finding:
        if not self.solver.symbols and violates(self.solver.data, self.needs):
            where = exceptions_text((c for c in self.needs if violates(self.solver.data, [c])), self.facts)
            return Finding(Verdict.REFUTED, f"The claimed formula is undefined at these data, where {where}.")
        if self.start is None:
            return Finding(
                Verdict.UNDECIDED, "No verdict: no values were found at which the claim is defined."
            )
        values, first = self.start
        if first.verdict is Verdict.REFUTED and not self.solver.symbols:
            return first
        if first.verdict is Verdict.REFUTED:
            return self._refuted(Counterexample(values, first))
        if self._in_time(_PROOF, self._proves):
            return self._proved("By algebra")
        search = Search(self.admissible, self._refutation)
        self._in_time(_SEARCH, search.among_simple_values)
        if search.best is None and self._in_time(_PROOF, self._proves_by_boundaries):
            return self._proved("By algebra, case by case")
        if search.best is None and (finding := self._in_time(_SEARCH, self._by_enumeration)):
            return finding
        if search.best is None:
            formulas = [*map(self.general.model.bind, self.statement.formulas), *self._true_formulas]
            self._in_time(_SEARCH, lambda: search.far_and_wide(formulas, self.solver.data.scalars))
        return self._refuted(search.best) if search.best else self._undecided(search.tried)

    @cached_property
    def start(self) -> tuple[Values, Finding] | None:
        """The claim at the case's own data, with simple values for any names that have none."""
        if not self.solver.symbols:
            return {}, self.statement.judge(self.solver)
        for picks in islice(self.admissible.smallest_first(), _MAX_PICKS_FOR_WITNESS):
            values = self.admissible.values(picks)
            if values is not None and (finding := self._judged(values)):
                return values, finding
        return None

    @cached_property
    def _true_formulas(self) -> Sequence[sp.Expr]:
        return self._in_time(_PROOF, lambda: self.statement.true_formulas(self.general)) or ()

    def _in_time(self, share: float, work: Callable[[], T]) -> T | None:
        try:
            return within(self.solver.seconds * share, work, None)
        except UnsupportedError:
            return None

    def _judged(self, values: Values) -> Finding | None:
        """None for data that the model cannot produce."""
        try:
            return self.statement.judge(self.solver.at(self.solver.data.changed(values)))
        except CaseError:
            return None

    def _refutation(self, values: Values) -> Finding | None:
        if not self.statement.may_fail(self.general, self.solver.data.changed(values)):
            return None
        finding = self._judged(values)
        return finding if finding and finding.verdict is Verdict.REFUTED else None

    def _proves(self, *assumed: sp.Basic) -> bool:
        """A closed form may appear only once the exact route, too, knows what is assumed."""
        extra = (*self.possible, *self.needs, *assumed)
        facts = self.general.facts.given(*extra)
        try:
            if self.statement.proves(self.general, facts):
                return True
            if not extra:
                return False
            narrowed = self._assuming(extra)
            return self.statement.proves(narrowed, narrowed.facts)
        except CaseError:
            return False

    def _assuming(self, conditions: Sequence[sp.Basic]) -> Solver:
        """A name that an equality fixes gets that formula as its value."""
        fixed: dict[sp.Symbol, sp.Expr] = {}
        for each in conditions:
            if isinstance(each, sp.Eq) and not open_lists(each):
                known = {
                    k: v for k, v in solved(substitute(each.lhs - each.rhs, fixed)).items() if k.is_Symbol
                }
                fixed = {name: substitute(value, known) for name, value in fixed.items()} | known
        problem = replace(self.solver.problem, assumptions=(*self.solver.problem.assumptions, *conditions))
        return Solver(problem, self.general.data.changed(fixed), seconds=self.solver.seconds)

    @cached_property
    def _boundaries(self) -> list[sp.Expr]:
        """Values that are never negative, and that change the posterior's shape where they are 0."""
        closed = [c.gts - c.lts for c in self.facts.conditions if isinstance(c, sp.Le | sp.Ge)]
        return [total(value, anchor(value)) if open_lists(value) else value for value in closed]

    def _proves_by_boundaries(self, *assumed: sp.Basic) -> bool:
        facts = self.facts.given(*self.needs, *assumed)
        values = (self.general.model.bind(value) for value in self._boundaries)
        value = next((value for value in values if facts.signs(value) == {0, 1}), None)
        if value is None or len(assumed) >= _MAX_BOUNDARIES:
            return False
        each = ((*assumed, relation(value, 0)) for relation in (sp.Gt, sp.Eq))
        return all(self._proves(*case) or self._proves_by_boundaries(*case) for case in each)

    def _by_enumeration(self) -> Finding | None:
        if (everything := self.admissible.every(_MAX_ENUMERATED)) is None:
            return None
        complete = True
        for values in everything:
            if (finding := self._judged(values)) and finding.verdict is Verdict.REFUTED:
                if self.statement.may_fail(self.general, self.solver.data.changed(values)):
                    return self._refuted(Counterexample(values, finding))
            complete &= finding is not None and finding.verdict is Verdict.PROVED
        return self._proved(f"By checking all {len(everything)} possible values") if complete else None

    def _proved(self, how: str) -> Finding:
        reason = f"{how}, it holds {self.scope.text(self.facts)}."
        if self.needs:
            reason += f" Left out, since the claimed formula is undefined there: {exceptions_text(self.needs, self.facts)}."
        return Finding(Verdict.PROVED, reason)

    @property
    def _right_at_data(self) -> bool:
        return not self.solver.symbols and self.start is not None and self.start[1].holds

    def _refuted(self, counterexample: Counterexample) -> Finding:
        opening = "It is right at these data, but not" if self._right_at_data else "It does not hold"
        reason = (
            f"{opening} {self.scope.text(self.facts)}. "
            f"Counterexample: {values_text(counterexample.values)}. {counterexample.finding.reason}"
        )
        if advice := self._in_time(_ADVICE, lambda: self._advice(counterexample.values)):
            lines = ", ".join(f'"{plain(tidied(condition, self.facts))}"' for condition in advice)
            reason += f" It would hold with assume = [{lines}]."
        return Finding(Verdict.REFUTED, reason, right_at_data=self._right_at_data)

    def _advice(self, failing: Values) -> list[sp.Basic]:
        own = None if self.solver.symbols else self.solver.data
        claimed = [self.general.model.bind(formula) for formula in self.statement.formulas]
        proposals = proposed_conditions(
            claimed, self._true_formulas, self._boundaries, failing, own, self.facts
        )
        return sufficient_conditions(
            proposals, self.facts, own, self.solver.data.changed(failing), self._proves
        )

    def _undecided(self, tried: int) -> Finding:
        opening = "It is right at these data, but no" if self._right_at_data else "No"
        return Finding(
            Verdict.UNDECIDED,
            f"{opening} proof was found {self.scope.text(self.facts)}, and no counterexample among {tried} other data.",
        )
