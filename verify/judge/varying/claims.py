"""Settling a claim for every admissible value of some names: by algebra, or by a counterexample."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.results import Finding, RoutesDisagreeError, Verdict
from verify.judge.solver import Solver
from verify.judge.varying.assumptions import Advice
from verify.judge.varying.data import Admissible, Values, violates
from verify.judge.varying.domain import almost_sure, exceptions_text, possible_data, still_open
from verify.judge.varying.proofs import Prover
from verify.judge.varying.scope import Scope, values_text
from verify.judge.varying.search import Counterexample, Search
from verify.judge.varying.statement import Statement
from verify.language.errors import CaseError, UnsupportedError
from verify.language.printing import plain
from verify.model.budget import within

T = TypeVar("T")

# Each stage's share of the case's time.
_FIRST_LOOK, _PROOF, _SEARCH, _ADVICE = 1 / 30, 1 / 10, 1 / 12, 1 / 60
_MAX_ENUMERATED = 300
_MAX_PICKS_FOR_WITNESS = 2000


def settle(solver: Solver, statement: Statement) -> Finding:
    """The finding at the case's data if nothing varies, and otherwise in general."""
    scope = Scope.of(solver, statement.formulas)
    return _General(solver, statement, scope).finding() if scope.varying else statement.judge(solver)


class _General:
    def __init__(
        self, solver: Solver, statement: Statement, scope: Scope, usual: Sequence[sp.Basic] = ()
    ) -> None:
        """Data that break the `usual` conditions are left out."""
        self.solver, self.statement, self.scope, self.usual = solver, statement, scope, usual
        self.general = solver.general(scope.varying)
        possible = self._in_time(_PROOF, lambda: possible_data(self.general.model)) or []
        self.facts = Facts().given(*self.general.model.conditions, *possible)
        self.needs = still_open(statement.needs(self.general), self.facts)
        self.prover = Prover(self.general, statement, [*possible, *self.needs, *usual])
        conditions = [*self.facts.conditions, *self.needs, *usual]
        self.admissible = Admissible(scope.scalars, scope.groups, conditions, scope.fixed_lengths)

    def finding(self) -> Finding:
        if broken := [need for need in self.needs if violates(self.solver.data, [need])]:
            where = exceptions_text(broken, self.facts)
            return Finding(Verdict.REFUTED, f"The claimed formula is undefined at these data, where {where}.")
        if self.solver.symbols:
            # One admissible set of values shows that a proof would be about something.
            if not self._has_witness():
                return Finding(Verdict.UNDECIDED, "No verdict: no values were found at which it is defined.")
        elif not self._in_time(_FIRST_LOOK, lambda: self._at_data) and self._is_proved:
            # With many data, the formulas in symbols are far shorter than those in numbers.
            return self._proved("By algebra")
        elif self._at_data.verdict is Verdict.REFUTED:
            return self._at_data
        if self._is_proved:
            return self._proved("By algebra")
        if not self.usual and (usual := self._in_time(_PROOF, self._usual_conditions)):
            return _General(self.solver, self.statement, self.scope, usual).finding()
        return self._without_direct_proof()

    def _usual_conditions(self) -> list[sp.Basic]:
        found = still_open(almost_sure(self.general, self.facts), self.facts.given(*self.needs))
        return [] if violates(self.solver.data, found) else found

    def _without_direct_proof(self) -> Finding:
        """The attempts that remain, the likeliest to succeed first."""
        search = Search(self.admissible, self._refutation)
        self._in_time(_SEARCH, search.among_simple_values)
        if search.best is None and self._in_time(_PROOF, self.prover.proves_by_cases):
            return self._proved("By algebra, case by case")
        if search.best is None and (finding := self._in_time(_SEARCH, self._by_enumeration)):
            return finding
        if search.best is None:
            formulas = [*self._claimed_formulas, *self._true_formulas]
            self._in_time(_SEARCH, lambda: search.far_and_wide(formulas, self.solver.data.scalars))
        return self._refuted(search.best) if search.best else self._undecided(search.tried)

    @cached_property
    def _at_data(self) -> Finding:
        return self.statement.judge(self.solver)

    def _has_witness(self) -> bool:
        choices = islice(self.admissible.smallest_first(), _MAX_PICKS_FOR_WITNESS)
        return any(map(self.admissible.values, choices))

    @cached_property
    def _is_proved(self) -> bool:
        return bool(self._in_time(_PROOF, self.prover.proves))

    @property
    def _claimed_formulas(self) -> list[sp.Expr]:
        return [self.general.model.bind(formula) for formula in self.statement.formulas]

    @cached_property
    def _true_formulas(self) -> Sequence[sp.Expr]:
        return self._in_time(_PROOF, lambda: self.statement.true_formulas(self.general)) or ()

    def _in_time(self, share: float, work: Callable[[], T]) -> T | None:
        try:
            return within(self.solver.seconds * share, work, None)
        except UnsupportedError:
            return None

    def _judged(self, values: Values) -> Finding | None:
        """None for data that the model cannot produce, and where only quadrature is against the claim."""
        solver = self.solver.at(self.solver.data.changed(values))
        try:
            finding = self.statement.judge(solver)
            return finding if finding.holds or self.statement.is_rigorous(solver) else None
        except (CaseError, RoutesDisagreeError):
            return None

    def _refutation(self, values: Values) -> Finding | None:
        if not self.statement.may_fail(self.general, self.solver.data.changed(values)):
            return None
        finding = self._judged(values)
        return finding if finding and finding.verdict is Verdict.REFUTED else None

    def _by_enumeration(self) -> Finding | None:
        if (everything := self.admissible.every(_MAX_ENUMERATED)) is None:
            return None
        for values in everything:
            if finding := self._refutation(values):
                return self._refuted(Counterexample(values, finding))
        if all((found := self._judged(each)) and found.verdict is Verdict.PROVED for each in everything):
            return self._proved(f"By checking all {len(everything)} possible values")
        return None

    def _proved(self, how: str) -> Finding:
        reason = f"{how}, it holds {self.scope.text(self.facts)}."
        if self.needs:
            exceptions = exceptions_text(self.needs, self.facts)
            reason += f" Left out, since the claimed formula is undefined there: {exceptions}."
        if self.usual:
            exceptions = exceptions_text(self.usual, self.facts)
            reason += f" Left out, since such data have probability 0 and give no posterior: {exceptions}."
        return Finding(Verdict.PROVED, reason)

    @property
    def _right_at_data(self) -> bool:
        return not self.solver.symbols and self._at_data.holds

    def _refuted(self, counterexample: Counterexample) -> Finding:
        opening = "It is right at these data, but not" if self._right_at_data else "It does not hold"
        reason = (
            f"{opening} {self.scope.text(self.facts)}. "
            f"Counterexample: {values_text(counterexample.values)}. {counterexample.finding.reason}"
        )
        if advice := self._in_time(_ADVICE, lambda: self._advice(counterexample.values)):
            lines = ", ".join(f'"{plain(condition)}"' for condition in advice)
            reason += f" It would hold with assume = [{lines}]."
        return Finding(Verdict.REFUTED, reason, right_at_data=self._right_at_data)

    def _advice(self, failing: Values) -> list[sp.Basic]:
        own = None if self.solver.symbols else self.solver.data
        advice = Advice(self.prover, self.facts, own, failing)
        return advice.conditions(self._claimed_formulas, self._true_formulas)

    def _undecided(self, tried: int) -> Finding:
        opening = "It is right at these data, but no" if self._right_at_data else "No"
        scope = self.scope.text(self.facts)
        reason = f"{opening} proof was found {scope}, and no counterexample among {tried} other data."
        return Finding(Verdict.UNDECIDED, reason)
