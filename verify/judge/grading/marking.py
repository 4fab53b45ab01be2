"""One question's answers, each to its mark."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from verify.exact.recognise import recognise
from verify.files.assignment import Form, Rubric
from verify.files.sheet import fractions_behind
from verify.judge.answers import numbers_in
from verify.judge.check import judge_claim, judge_links, reason_for, slips_in, true_value
from verify.judge.grading.precision import forgiven, padded
from verify.judge.grading.results import Mark, Outcome
from verify.judge.results import Finding, Verdict
from verify.judge.solver import Solver
from verify.judge.verdict import LEAST_DIGITS
from verify.judge.wording import closed_form_of, decimal_of
from verify.language.errors import CaseError, UnsupportedError, suggestion
from verify.language.nodes import Node
from verify.model.densities import names_in
from verify.model.reading.claim import read_quantity, read_working
from verify.model.reading.routines import routine_in
from verify.model.reading.wording import Wording
from verify.model.statements import Answer, Claim, Distribution, EstimatorRun, Named, Quantity

# Beside its digits, a longer closed form would crowd the table of questions.
_MAX_KEY_FORMULA = 16


def quantities_in(solver: Solver, headings: Sequence[str]) -> list[str | CaseError]:
    """Each heading as a quantity of the case, in small letters if need be, or else why it is not one."""

    def quantity_in(heading: str) -> str | CaseError:
        errors = []
        for text in (heading, heading.lower()):
            try:
                quantity = read_quantity(text, solver.problem)
            except CaseError as error:
                errors.append(error)
            else:
                is_datum = isinstance(quantity, Quantity) and quantity.name == "value" and text.isidentifier()
                return CaseError("it is a datum") if is_datum else text
        return errors[0]

    return list(map(quantity_in, headings))


def prepare(solver: Solver, rubric: Rubric, *, with_key: bool) -> Iterator[str]:
    """Raises any error in the case or the question, so that no answer gets the blame. Gives the key."""
    marker = _Marker(solver, rubric, hints=False)
    quantity = marker.quantity
    if rubric.form is Form.FORMULA and not (marker.general or solver.symbols):
        raise CaseError('the likelihood has no data for a formula to be in; list their names in "general"')
    yield ""
    try:
        if isinstance(quantity, Quantity):
            solver.definition(quantity)
        if with_key:
            yield _key(solver, quantity)
    except UnsupportedError:
        return


def _key(solver: Solver, quantity: Quantity | EstimatorRun) -> str:
    if isinstance(quantity, EstimatorRun):
        return true_value(solver, quantity)[1] or ""
    if quantity.name != "posterior":
        found = solver.strongest(quantity, LEAST_DIGITS)
        formula, digits = closed_form_of(solver, found) or "", decimal_of(solver, found, LEAST_DIGITS)
        is_short = formula != digits and 0 < len(formula) <= _MAX_KEY_FORMULA
        return formula if digits is None else f"{formula} = {digits}" if is_short else digits
    named = recognise(solver.model.prior if quantity.prior else solver.model.joint, solver.known)
    return Wording(solver.problem.names, decimals=True).distribution(named) if named else ""


def mark_answers(solver: Solver, rubric: Rubric, texts: Sequence[str], *, hints: bool) -> Iterator[Mark]:
    yield from map(_Marker(solver, rubric, hints).mark, texts)


@dataclass(frozen=True)
class _Marker:
    solver: Solver
    rubric: Rubric
    hints: bool

    @cached_property
    def quantity(self) -> Quantity | EstimatorRun:
        return read_quantity(self.rubric.quantity, self.solver.problem)

    @cached_property
    def general(self) -> frozenset[sp.Symbol]:
        """The data for all of whose values a formula must hold."""
        problem, data = self.solver.problem, self.solver.data
        given = {str(name): name for name in (*data.scalars, *data.lists)}
        for name in self.rubric.general:
            if name not in given:
                raise CaseError(f'general: "{name}" is not a datum with a value{suggestion(name, given)}')
        if self.rubric.general:
            return frozenset(given[name] for name in self.rubric.general)
        parts = (names_in(f) if isinstance(f, Distribution) else f.free_symbols for f in problem.likelihood)
        names = (self.solver.model.defined.get(name, name).free_symbols for part in parts for name in part)
        return frozenset(given.values()) & frozenset().union(*names)

    def mark(self, text: str) -> Mark:
        if fractions := fractions_behind(text):
            return self._date(fractions)
        try:
            return self._read(text)
        except UnsupportedError as error:
            return Mark(Outcome.UNDECIDED, f"No verdict: {error.message}.", Verdict.UNDECIDED)
        except CaseError as error:
            return Mark(Outcome.UNREADABLE, f"This could not be read: {error.message}.")

    def _date(self, fractions: list[str]) -> Mark:
        readings = fractions if self.hints else [f"{f} ({self.mark(f).outcome})" for f in fractions]
        return Mark(
            Outcome.UNREADABLE,
            f"This is a date, which a spreadsheet may have made of {' or '.join(readings)}.",
        )

    def _read(self, text: str) -> Mark:
        claim, trees = read_working(text, self.quantity, self.solver.problem)
        # A tolerance of the student's own choosing would make any number right.
        claim = replace(claim, tolerance=None)
        faults = [self._fault(claim, answer, tree) for answer, tree in zip(claim.answers, trees, strict=True)]
        if claim.relation not in ("=", "≈", "∝"):
            return Mark(Outcome.WRONG_FORM, "A bound is not an answer: give the value.", None, claim.reading)
        finding, link = judge_links(self.solver, claim)
        if finding.verdict is Verdict.REFUTED and not finding.right_at_data:
            kinder = replace(claim, answers=tuple(forgiven(a, self.rubric.digits) for a in claim.answers))
            if kinder != claim and (second := judge_claim(self.solver, kinder)).holds:
                claim, finding = kinder, second
        if not finding.holds:
            return self._not_right(claim, link, finding)
        steps = [answer for answer, fault in zip(claim.answers, faults, strict=True) if not fault]
        if not steps:
            return Mark(Outcome.WRONG_FORM, faults[-1], finding.verdict, claim.reading)
        marks = [self._by_rubric(replace(claim, answers=(step,)), finding) for step in steps]
        return next((mark for mark in marks if mark.outcome is Outcome.RIGHT), marks[-1])

    def _fault(self, claim: Claim, answer: Answer, tree: Node) -> str:
        """Why this step is not the kind of answer that was asked for, if it is not."""
        form = self.rubric.form
        if claim.relation == "∝" and form is Form.DENSITY:
            return "The density is needed in full, with its normalising constant."
        names = self._names_in(answer)
        if form is Form.NUMBER and names:
            return "A number is needed here, not a formula in the data."
        is_family = isinstance(answer, Distribution) and all(isinstance(t.shape, Named) for t in answer.terms)
        may_ask_software = is_family or (form is Form.FORMULA and names and claim.relation != "∝")
        if not may_ask_software and tree.children and any(map(routine_in, tree.walk())):
            return "This restates the question as a call to software: give the value that it returns."
        return ""

    def _names_in(self, answer: Answer) -> set[sp.Symbol]:
        if isinstance(answer, Distribution):
            return names_in(answer) - {*self.solver.problem.parameters}
        return {name for number in numbers_in(answer) for name in number.value.free_symbols}

    def _by_rubric(self, claim: Claim, finding: Finding) -> Mark:
        """The mark for one step that holds at the data."""
        (answer,), digits = claim.answers, self.rubric.digits
        if self.rubric.form is Form.FORMULA:
            finding = judge_claim(self.solver.general(self.general), claim)
            if finding.verdict is Verdict.REFUTED:
                names = ", ".join(sorted(map(str, self.general)))
                feedback = f"This is right at these data, but a formula for all {names} is needed."
                return Mark(Outcome.WRONG_FORM, feedback, finding.verdict, claim.reading)
        if finding.holds and (longer := padded(answer, digits)) != answer:
            closer = judge_claim(self.solver, replace(claim, answers=(longer,)))
            if closer.verdict is Verdict.REFUTED:
                feedback = f"This is right as far as it goes, but {digits} significant digits are needed."
                return Mark(Outcome.TOO_FEW_DIGITS, feedback, finding.verdict, claim.reading)
            finding = closer
        if not finding.holds:
            return self._not_right(claim, answer, finding)
        return Mark(Outcome.RIGHT, "This is right.", finding.verdict, claim.reading)

    def _not_right(self, claim: Claim, link: Answer, finding: Finding) -> Mark:
        slips = slips_in(self.solver, claim, link, finding)
        sentences = [reason_for(finding, hints=self.hints), *(slip.text(hints=self.hints) for slip in slips)]
        outcome = Outcome.WRONG if finding.verdict is Verdict.REFUTED else Outcome.UNDECIDED
        return Mark(
            outcome, " ".join(sentences), finding.verdict, claim.reading, tuple(s.name for s in slips)
        )
