"""Claims that name the posterior or the prior itself, with `=` or up to a factor."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import prove_equal
from verify.judge.results import Finding, Verdict
from verify.judge.shapes.at_data import AtData
from verify.judge.shapes.claimed import Claimed
from verify.judge.shapes.layers import cells_of, prove_proportional, prove_scaled
from verify.judge.shapes.marginals import measured_difference
from verify.judge.shapes.question import Question
from verify.judge.shapes.weights import Weights
from verify.judge.solver import Solver
from verify.judge.varying.claims import settle
from verify.judge.varying.domain import has_value, is_finite, needs
from verify.judge.varying.statement import is_proof
from verify.judge.verdict import LEAST_DIGITS
from verify.language.errors import CaseError, UnsupportedError
from verify.model.conditions import argument_demands, remaining, simple_conditions
from verify.model.data import Data
from verify.model.densities import formulas_in, mapped
from verify.model.evidence import Exact
from verify.model.statements import Claim, Distribution, Named, Number, Quantity
from verify.model.tasks import Integral, placeholder


def judge_distribution(solver: Solver, claim: Claim, answer: Distribution) -> Finding:
    assert isinstance(claim.quantity, Quantity)
    if claim.tolerance is not None:
        raise CaseError("a distribution takes no ± tolerance; write its arguments as rounded decimals")
    up_to_a_factor = claim.relation == "∝"
    if up_to_a_factor and len(answer.terms) == 1:
        (term,) = answer.terms
        answer = replace(answer, terms=(replace(term, weight=Number(term.weight.value)),))
    return settle(
        solver,
        _SameDistribution(Question(solver, answer, Claimed(answer), claim.quantity.prior, up_to_a_factor)),
    )


class _SameDistribution:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._written = question.written
        # In general, each rounded number stands for the constant that it stands for at the case's data.
        self._weights: Weights | None = None

    @property
    def formulas(self) -> list[sp.Expr]:
        return [formula for formula in formulas_in(self._written) if formula not in self._written.variables]

    def needs(self, solver: Solver) -> Iterator[sp.Basic]:
        facts, variables = solver.facts, self._written.variables
        bound = mapped(self._written, solver.model.bind)
        conditions = [need for formula in formulas_in(bound) for need in needs(formula, facts)]
        conditions += [
            part for demand in argument_demands(bound) for part in simple_conditions(demand.condition)
        ]
        (term, *others) = bound.terms
        if self._question.up_to_a_factor and not others and not isinstance(term.shape, Named):
            factors = sp.Mul.make_args(term.weight.value * term.shape)
            conditions += [sp.Ne(factor, 0) for factor in factors if factor.free_symbols]
        return (each for each in conditions if not each.has(*variables))

    def judge(self, solver: Solver) -> Finding:
        try:
            for demand in argument_demands(self._written):
                if not demand.condition.has(*self._written.variables):
                    list(remaining(demand, solver.data))
        except CaseError as error:
            return Finding(Verdict.REFUTED, f"That is not a distribution: {error.message}.")
        if self._has_pole(solver.data):
            return Finding(Verdict.REFUTED, "The claimed formula is undefined at these data.")
        at_data = AtData(replace(self._question, solver=solver))
        try:
            finding = at_data.finding()
        except UnsupportedError:
            if len(solver.model.parameters) > 1 and (reason := measured_difference(at_data.question)):
                return Finding(Verdict.REFUTED, reason)
            raise
        if solver is self._question.solver and at_data.weights and finding.holds:
            self._weights = at_data.weights
        return finding

    def proves(self, solver: Solver, facts: Facts) -> bool:
        question = replace(self._question, solver=solver)
        fit = {**question.claimed.as_written, **(self._weights.closed_forms() if self._weights else {})}
        mass = question.known_mass(fit)
        if question.up_to_a_factor or mass is not None:
            if not (question.up_to_a_factor or prove_equal(mass, sp.S.One, facts)):
                return False
            return prove_proportional(cells_of(question.layers(fit), facts), self._written.variables, facts)
        found = solver.solve_exact(Integral(question.true))
        if not (isinstance(found, Exact) and is_finite(found.formula, facts)):
            return False
        arguments = {name: fit[name] for name in question.claimed.arguments}
        scales = {name: fit[name] * found.formula for name in question.claimed.weights}
        return prove_scaled(cells_of(question.layers(arguments), facts), scales)

    def is_rigorous(self, solver: Solver) -> bool:
        question = replace(self._question, solver=solver)
        return question.up_to_a_factor or is_proof(
            solver.formula(placeholder(Integral(question.whole)), LEAST_DIGITS)
        )

    def true_formulas(self, solver: Solver) -> list[sp.Expr]:
        pieces = replace(self._question, solver=solver).true.pieces
        ends = [end for piece in pieces for span in piece.spans for end in (span.low, span.high)]
        return [*(piece.density for piece in pieces), *ends]

    def may_fail(self, solver: Solver, data: Data) -> bool:
        factors = (factor for formula in self.formulas for factor in sp.Mul.make_args(formula))
        constants = (each for each in factors if each.free_symbols and not each.has(*self._written.variables))
        return all(has_value(each, data) for each in constants) and not self._has_pole(data)

    def _has_pole(self, data: Data) -> bool:
        return any(data.put_into(formula).has(sp.nan, sp.zoo) for formula in self.formulas)
