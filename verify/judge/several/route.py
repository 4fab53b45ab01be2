"""Which reduction, or which cubature, each task on several variables goes to."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.form import book_form
from verify.judge.several.arithmetic import CUBATURE_DIGITS, add
from verify.judge.several.cells import MAX_VARIABLES, Part, parts_of
from verify.judge.several.elimination import Conditions
from verify.judge.several.integrals import IRREDUCIBLE, MANY_DIGITS, Reduction
from verify.judge.several.marginals import at_value, fewest_variables, marginal_of, own_block
from verify.judge.several.modes import joint_modes
from verify.judge.several.squares import lemmas
from verify.model.budget import within
from verify.model.evidence import Evidence, Exact, Unknown
from verify.model.measure import Measure
from verify.model.tasks import Hpd, Integral, MarginalDensity, Modes, Quantile, Task, is_numeric

if TYPE_CHECKING:
    from verify.judge.several.cubature import Numerical
    from verify.judge.solver import Solver

# Shares of a case's time: for one enclosure, and for all of them.
_ONE_PROOF, _ALL_PROOFS = 1 / 30, 1 / 12
# A marginal whose closed form takes longer than this to search is left to the cubature.
_MARGINAL_SECONDS = 1.0
# A quantile that is a whole number needs only the digits that tell it from its neighbours.
_COUNT_DIGITS = 15


def _is_plain(measure: Measure) -> bool:
    """Whether the cubature takes `measure` as it stands."""
    return len(measure.variables) <= MAX_VARIABLES and not any(p.whole_variables for p in parts_of(measure))


class Several:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._waited: dict[Part, float] = {}
        self._proof_seconds = solver.seconds * _ALL_PROOFS

    def exact(self, task: Task) -> Evidence:
        found = self._solve(task, self._solver.solve_exact, 0)
        if isinstance(found, Exact) and isinstance(task, Integral | MarginalDensity):
            return replace(found, formula=book_form(found.formula, Facts().given(*self._solver.known)))
        return found

    def reference(self, task: Task, digits: int) -> Evidence:
        """The cubature gives about thirteen digits, however many are asked for."""
        if isinstance(task, Quantile) and all(
            task.variable in part.whole_variables for part in parts_of(task.measure)
        ):
            digits = _COUNT_DIGITS
        return self._solve(task, partial(self._solver.solve_reference, digits=digits), digits, numerical=True)

    def unreduced(self, task: Integral) -> Evidence:
        """By cubature alone. Its nodes serve every weight, where a reduction starts afresh with each."""
        if not _is_plain(task.measure):
            return IRREDUCIBLE
        parts = parts_of(task.measure, task.weight)
        return add(map(self._numerical.integral, parts), CUBATURE_DIGITS, disjoint=True)

    def enclosure(self, task: Task, digits: int) -> Evidence:
        """Proof is worth a short wait, and once a case has had its share, quadrature alone answers."""
        late: Evidence = Unknown("the enclosure would take too long")
        if self._proof_seconds <= 0:
            return late
        start, one = time.process_time(), partial(self._solver.solve_enclosure, digits=digits)
        found = within(self._solver.seconds * _ONE_PROOF, lambda: self._solve(task, one, digits), late)
        self._proof_seconds -= time.process_time() - start
        return found

    def marginal(self, measure: Measure, variable: sp.Symbol) -> Measure | None:
        """`measure` with every other variable integrated out, if that has a closed form."""
        return marginal_of(measure, variable, self._conditions(measure))

    def _conditions(self, measure: Measure) -> Conditions:
        stated = self._solver.model.conditions
        return (*stated, *lemmas(measure, stated))

    @cached_property
    def _numerical(self) -> Numerical:
        # NumPy is loaded only for a case that needs it.
        from verify.judge.several.cubature import Numerical

        return Numerical()

    def _solve(
        self, task: Task, one: Callable[[Task], Evidence], digits: int, numerical: bool = False
    ) -> Evidence:
        def by_cubature(part: Part) -> Evidence:
            return self._numerical.integral(part)

        reduction = Reduction(
            self._conditions(task.measure), digits, one, by_cubature if numerical else None, self._waited
        )
        if isinstance(task, Integral):
            return reduction.total(parts_of(task.measure, task.weight))
        if isinstance(task, MarginalDensity):
            return reduction.total(at_value(task.measure, task.variable, task.value))
        if task.variable is None:
            return joint_modes(task.measure, reduction.conditions, one, digits if numerical else None)
        measure = own_block(task.measure, task.variable)
        marginal = self.marginal(measure, task.variable)
        found: Evidence = IRREDUCIBLE
        if marginal is not None:
            work = partial(one, replace(task, measure=marginal))
            optional = is_numeric(task) and digits <= MANY_DIGITS and _is_plain(measure)
            found = (
                within(_MARGINAL_SECONDS, work, found) if optional and len(measure.variables) > 1 else work()
            )
        if numerical and isinstance(found, Unknown):
            return self._of_marginal(replace(task, measure=measure), reduction)
        return found

    def _of_marginal(self, task: Quantile | Modes | Hpd, reduction: Reduction) -> Evidence:
        parts = fewest_variables(task.measure, task.variable, reduction.conditions)
        if not any(task.variable in part.whole_variables for part in parts):
            found, whole = self._numerical.of_marginal(task, parts), parts_of(task.measure)
            if isinstance(found, Unknown) and parts != whole and _is_plain(task.measure):
                # A closed form for one variable may underflow where the joint density does not.
                return self._numerical.of_marginal(task, whole)
            return found
        from verify.judge.several.counts import of_counts

        return of_counts(task, parts, reduction, self._numerical)
