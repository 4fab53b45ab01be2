"""The constants of a claimed distribution whose shape is right."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

import sympy as sp

from verify.judge.results import Finding, Verdict, all_of
from verify.judge.shapes.claimed import Fit, limits
from verify.judge.shapes.question import Question
from verify.judge.verdict import LEAST_DIGITS, judge_number
from verify.language.held import substitute
from verify.model.evidence import Exact
from verify.model.knowledge import compare
from verify.model.reading.wording import Wording
from verify.model.statements import Number


@dataclass(frozen=True)
class Weights:
    """The unnormalised true density is the claimed one with the arguments `fit` and the weights `scales`."""

    question: Question
    fit: Fit
    scales: Fit

    def finding(self) -> Finding:
        question = self.question
        if question.up_to_a_factor:
            return self._in_proportion()
        if question.known_mass(self.fit) is None and (improper := question.impropriety()):
            return improper
        found = all_of(self._judged(name, number) for name, number in question.claimed.weights.items())
        return Finding(Verdict.PROVED, self._agreement()) if found.verdict is Verdict.PROVED else found

    def closed_forms(self) -> Fit:
        """The true value of each rounded number that has one in closed form."""
        rounded = [name for name, number in self.question.claimed.weights.items() if number.unit]
        if self.question.up_to_a_factor:
            return {**self.fit, **{name: self.scales[name] for name in self.scales if rounded}}
        found = {name: self.question.solver.formula(self._true(name), LEAST_DIGITS) for name in rounded}
        return {**self.fit, **{name: each.formula for name, each in found.items() if isinstance(each, Exact)}}

    def _true(self, weight: sp.Symbol) -> sp.Expr:
        mass = self.question.known_mass(self.fit)
        return self.scales[weight] / (self.question.mass if mass is None else substitute(mass, self.scales))

    def _judged(self, weight: sp.Symbol, number: Number) -> Finding:
        question, true = self.question, self._true(weight)
        found = judge_number(question.solver, true, "=", number)
        if found.verdict is not Verdict.REFUTED:
            return Finding(found.verdict, f"It has the right shape, by algebra. Its constant: {found.reason}")
        if number.unit is not None:
            fault = (
                f"where it has {Wording().number(number)} the true number is {question.text(true, number)}"
            )
        elif len(question.claimed.weights) > 1:
            fault = f"its exact weights need the factor {question.text(true, number)}"
        else:
            verb = "adds up" if question.is_discrete else "integrates"
            fault = f"it {verb} to {question.text(1 / true, number)}, not 1"
        return Finding(Verdict.REFUTED, f"It has the right shape, but {fault}.")

    def _agreement(self) -> str:
        claimed = self.question.claimed
        is_exact = all(self.fit[name] == number.value for name, number in claimed.arguments.items())
        if is_exact and not any(number.unit for number in claimed.weights.values()):
            return f"By algebra, the {self.question.subject} is this very distribution."
        return f"{self.question.naming}By algebra the form is right, and the true numbers round to these."

    def _in_proportion(self) -> Finding:
        """Some one factor must take each true weight to a number that rounds to the one written."""
        weights, scales = self.question.claimed.weights, self.scales
        orders = {
            compare(scales[a] * limits(weights[b])[0], scales[b] * limits(weights[a])[1])
            for a, b in permutations(weights, 2)
        }
        if 1 in orders:
            return Finding(Verdict.REFUTED, f"{self.question.naming}The claim has the wrong proportions.")
        if None in orders:
            return Finding(Verdict.UNDECIDED, "The parts are right, but a weight is too near the edge.")
        return Finding(Verdict.PROVED, f"By algebra, its ratio to the {self.question.subject} is a constant.")
