"""Claims whose answer is a formula in the data's names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import prove_signs
from verify.exact.signs.sets import NONNEGATIVE, NONPOSITIVE, OF_RELATION, ZERO, Signs
from verify.judge.formulas import placeholders
from verify.judge.results import Finding
from verify.judge.solver import Solver
from verify.judge.varying.claims import settle
from verify.judge.varying.domain import has_value, is_finite, needs
from verify.judge.varying.statement import is_proof
from verify.judge.verdict import LEAST_DIGITS, judge_number, judge_set
from verify.language.functions import FamilyQuantile
from verify.model.data import Data
from verify.model.evidence import Diverges, Exact, Points, Region
from verify.model.statements import Claim, Coordinates, Intervals, Number, NumberSet, Quantity, Relation

NumericAnswer = Number | Intervals | NumberSet | Coordinates
Rows = Sequence[Sequence[sp.Expr]]

_ARITHMETIC = Facts()


def judge_general(solver: Solver, claim: Claim, answer: NumericAnswer) -> Finding:
    assert isinstance(claim.quantity, Quantity)
    return settle(solver, _Numbers(claim.quantity, claim.relation, answer, claim.tolerance))


@dataclass(frozen=True)
class _Numbers:
    """Both sides are rows: the ends of each interval, the coordinates of a mode, or one number twice."""

    quantity: Quantity
    relation: Relation
    answer: NumericAnswer
    tolerance: sp.Expr | None

    @property
    def formulas(self) -> list[sp.Expr]:
        values = dict.fromkeys(number.value for row in self._claimed for number in row)
        return [*values] if self.tolerance is None else [*values, self.tolerance]

    def needs(self, solver: Solver) -> Iterator[sp.Basic]:
        facts = solver.facts
        return (need for formula in self.formulas for need in needs(solver.model.bind(formula), facts))

    def judge(self, solver: Solver) -> Finding:
        tolerance = None if self.tolerance is None else solver.model.bind(self.tolerance)
        if isinstance(self.answer, Number):
            return judge_number(solver, self.quantity, self.relation, self.answer, tolerance)
        return judge_set(solver, self.quantity, self.relation, self.answer, tolerance)

    def is_rigorous(self, solver: Solver) -> bool:
        return is_proof(solver.strongest(self.quantity, LEAST_DIGITS))

    def true_formulas(self, solver: Solver) -> list[sp.Expr]:
        return list(dict.fromkeys(formula for row in self._true(solver) for formula in row))

    def proves(self, solver: Solver, facts: Facts) -> bool:
        found = solver.exact(self.quantity)
        if isinstance(found, Diverges):
            return (
                found.proved
                and isinstance(self.answer, Number)
                and found.sign != 0
                and self._is_infinite(found)
            )
        true = self._true(solver)
        if not true or not all(
            is_finite(formula, facts) for formula in (*self._guards(solver), *self.true_formulas(solver))
        ):
            return False

        def fits(truth: sp.Expr, number: Number, relation: Relation) -> bool:
            return all(
                prove_signs(truth, solver.model.bind(bound), signs, facts)
                for bound, signs in self._bounds(number, relation)
            )

        return self._matches(true, fits)

    def may_fail(self, solver: Solver, data: Data) -> bool:
        if not all(has_value(formula, data) for formula in self.formulas):
            return False
        if not (true := self._true(solver)):
            return True
        if not all(
            has_value(formula, data) for formula in (*self._guards(solver), *self.true_formulas(solver))
        ):
            return True

        def fits(truth: sp.Expr, number: Number, relation: Relation) -> bool:
            gaps = (
                (truth - solver.model.bind(bound), signs) for bound, signs in self._bounds(number, relation)
            )
            return all(_seems(data.put_into(gap), signs) for gap, signs in gaps)

        return not self._matches(true, fits)

    @property
    def _claimed(self) -> Sequence[Sequence[Number]]:
        if isinstance(self.answer, Intervals):
            return self.answer.parts
        if isinstance(self.answer, Coordinates):
            return [self.answer.values]
        members = [self.answer] if isinstance(self.answer, Number) else self.answer.members
        return [(member, member) for member in members]

    def _true(self, solver: Solver) -> Rows:
        """The rows in closed form, or none."""
        found = solver.exact(self.quantity)
        if isinstance(found, Exact):
            return [(found.formula, found.formula)]
        rows = found.parts if isinstance(found, Region) else found.points if isinstance(found, Points) else ()
        if isinstance(found, Points) != isinstance(self.answer, Coordinates):
            return []
        formulas = [[value.formula for value in row if isinstance(value, Exact)] for row in rows]
        return formulas if list(map(len, formulas)) == list(map(len, rows)) else []

    def _guards(self, solver: Solver) -> list[sp.Expr]:
        """The closed forms of the integrals that must be finite for the quantity to exist."""
        guards = solver.definition(self.quantity).guards
        found = (solver.solve_exact(each.task) for guard in guards for each in placeholders(guard.formula))
        return [each.formula for each in found if isinstance(each, Exact)]

    def _is_infinite(self, truth: Diverges) -> bool:
        return self.relation == "=" and self.formulas == [truth.sign * sp.oo]

    def _bounds(self, number: Number, relation: Relation) -> list[tuple[sp.Expr, Signs]]:
        """Values, each with the signs that the truth may have beside it."""
        if relation not in ("=", "≈"):
            return [(number.value, OF_RELATION[relation])]
        margin = number.unit and number.unit / 2 if self.tolerance is None else self.tolerance
        if margin is None:
            return [(number.value, ZERO)]
        return [(number.value - margin, NONNEGATIVE), (number.value + margin, NONPOSITIVE)]

    def _matches(self, true: Rows, fits: Callable[[sp.Expr, Number, Relation], bool]) -> bool:
        def same(row: Sequence[sp.Expr], numbers: Sequence[Number]) -> bool:
            pairs = dict.fromkeys(zip(row, numbers, strict=False))
            return len(row) == len(numbers) and all(
                fits(truth, number, self.relation) for truth, number in pairs
            )

        def within(row: Sequence[sp.Expr], number: Number) -> bool:
            flat = self.quantity.name == "mode" and self.relation == "=" and row[0] != row[1]
            return flat and fits(row[0], number, "<=") and fits(row[1], number, ">=")

        if isinstance(self.answer, Number) and any(within(row, self.answer) for row in true):
            return True
        table = [[same(row, numbers) for row in true] for numbers in self._claimed]
        # One mode of several will do, but a set must be the whole set.
        whole = isinstance(self.answer, Number | Coordinates) or all(map(any, zip(*table, strict=True)))
        return whole and all(map(any, table))


def _seems(gap: sp.Expr, signs: Signs) -> bool:
    """Whether a number has one of the signs, where one that cannot be told from 0 counts as 0."""
    if gap.has(FamilyQuantile):
        # Its value is a root, which only the solver can find.
        return False
    found = _ARITHMETIC.signs(gap)
    return (found if len(found) == 1 else ZERO) <= signs and (len(found) == 1 or has_value(gap, Data()))
