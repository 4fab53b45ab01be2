"""An integral over several variables, brought down to those that a route can take."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.several.arithmetic import add, multiply
from verify.judge.several.cells import Part
from verify.judge.several.elimination import (
    Conditions,
    Reduced,
    candidates,
    eliminate,
    signed_weight,
    solve_given,
    weight_sign,
    written,
)
from verify.judge.several.factors import blocks, case, is_switched, terms, values_of, windows
from verify.model.budget import within
from verify.model.evidence import Diverges, Evidence, Exact, Unknown, Value
from verify.model.steps import Step
from verify.model.tasks import Integral

IRREDUCIBLE = Unknown("no parameter can be integrated out in closed form")
# Up to this many cases are quicker to work out one by one than to keep as a variable.
FEW_CASES = 8
# Up to this many can each have a cubature of their own.
MANY_CASES = 120
# Seconds to wait for one variable: longer if many digits are wanted, or if the cubature would be slow too.
_PATIENCE = {False: 0.3, True: 4.0}
MANY_DIGITS = 40
# Seconds for the closed forms of more than `MANY_CASES`, where the cubature can still sum them.
_CASES_SECONDS = 1.5


@dataclass(frozen=True)
class Reduction:
    """`one` takes what has fallen to one variable, and `rest`, if given, what will not fall further."""

    conditions: Conditions
    digits: int
    one: Callable[[Integral], Evidence]
    rest: Callable[[Part], Evidence] | None = None
    # How long each part has already been waited for in vain.
    waited: dict[Part, float] = field(default_factory=dict)

    def total(self, parts: list[Part]) -> Evidence:
        return add(map(self.integral, parts), self.digits, disjoint=True)

    def integral(self, part: Part) -> Evidence:
        constant, independent = blocks(part)
        if constant == 0:
            return Exact(constant)
        if constant.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
            return Unknown("the integrand is infinite or undefined at a point that has mass")
        found: list[Evidence] = [Exact(constant)]
        for block in independent:
            found.append(_first_known(self._attempts(block)))
            if isinstance(found[-1], Unknown):
                break

        def signs() -> list[int]:
            own = sum(Facts().given(*self.conditions).signs(constant))
            return [own, *(weight_sign(block, self.conditions) for block in independent)]

        product = multiply(found, signs, self.digits)
        if isinstance(product, Unknown) and self.rest and not isinstance(found[-1], Unknown):
            return self.rest(part)
        if isinstance(product, Exact) and len(independent) > 1:
            step = Step("independent", written(part), sp.Mul(constant, *map(written, independent)))
            return replace(product, steps=(step, *product.steps))
        return product

    def among_many(self) -> Reduction:
        """For hundreds of like integrals, where a closed form or double precision has to do."""
        return replace(self, one=self._quickest)

    def _attempts(self, part: Part) -> Iterator[Evidence]:
        """Ways that end in one variable come before any that need `rest`, since only they can be proved."""
        if len(part.variables) == 1:
            yield self.one(Integral(part.measure, part.weight))
        elif listed := listed_variable(part):
            yield self._by_cases(part, listed)
            return
        else:
            if split := terms(part, Facts().given(*self.conditions)):
                yield add(map(self.integral, split), self.digits, disjoint=False)
            yield from self._by_elimination(part) if self.rest is None else self._briefly(part)
            if (ranges := windows(part)) is not None:
                yield self.total(ranges)
        listable = [x for x in part.variables if len(part.variables) > 1 and values_of(part, x)]
        # A sum of cubatures over two variables is quicker and surer than one over three.
        sooner = [
            x for x in listable if len(part.variables) > 2 and len(values_of(part, x) or ()) <= MANY_CASES
        ]
        if self.rest and not sooner:
            yield self.rest(part)
        if listable:
            x = (sooner or listable)[0]
            by_cases = partial(self._by_cases, part, x)
            late: Evidence = Unknown("its cases took too long")
            optional = self.rest is None and part.is_numeric and len(values_of(part, x) or ()) > MANY_CASES
            yield within(_CASES_SECONDS, by_cases, late) if optional else by_cases()

    def _by_cases(self, part: Part, x: sp.Symbol) -> Evidence:
        values = values_of(part, x) or []
        cases = (found for value in values if (found := case(part, x, value)))
        reduction = self if len(values) <= FEW_CASES else self.among_many()
        total = add(map(reduction.integral, cases), self.digits, disjoint=True)
        if isinstance(total, Exact) and len(values) > FEW_CASES:
            return Exact(total.formula, (Step("cases", written(part), total.formula, letters=(("t", x),)),))
        return total

    def _quickest(self, task: Integral) -> Evidence:
        found = solve_given(task, self.conditions)
        if isinstance(found, Unknown) and self.rest:
            found = self.rest(Part(task.measure.variables, task.measure.pieces[0], task.weight))
        return self.one(task) if isinstance(found, Unknown) else found

    def _briefly(self, part: Part) -> Iterator[Evidence]:
        """One variable gives any number of digits, but with special functions it is slower than cubature."""
        to_one = replace(self, rest=None)
        late: Evidence = Unknown("the reduced integral took too long")
        patience = _PATIENCE[self.digits > MANY_DIGITS or len(part.variables) - len(part.whole_variables) > 2]
        if patience > self.waited.get(part, 0):
            found = within(patience, lambda: _first_known(to_one._by_elimination(part)), late)
            if found is late:
                self.waited[part] = patience
            yield found
        if len(part.variables) > 2:
            yield from self._by_elimination(part)

    def _by_elimination(self, part: Part) -> Iterator[Evidence]:
        for x in candidates(part, self.conditions):
            reduced = eliminate(part, x, self.conditions)
            if isinstance(reduced, Diverges):
                yield reduced
            elif reduced and self._may_exchange(part, x):
                found = self._continued(reduced)
                yield self._like_the_mass(part, found) if isinstance(found, Exact) else found

    def _continued(self, reduced: Reduced) -> Evidence:
        leaf = partial(solve_given, conditions=self.conditions) if self.digits == 0 else self.one
        total = replace(self, one=leaf).total(list(reduced.parts))
        return replace(total, steps=reduced.steps + total.steps) if isinstance(total, Exact) else total

    def _like_the_mass(self, part: Part, found: Exact) -> Exact:
        """Where the integral is known to exist any order will do, and that of the mass cancels against it."""
        first = candidates(replace(part, weight=sp.S.One), self.conditions)[0]
        reduced = eliminate(part, first, self.conditions) if self.digits == 0 else None
        other = self._continued(reduced) if isinstance(reduced, Reduced) else None
        if not isinstance(other, Exact) or not _is_finite(found):
            return found
        return other if _is_finite(other) else found

    def _may_exchange(self, part: Part, x: sp.Symbol) -> bool:
        """Fubini's condition. Without it, a Cauchy marginal would get the mean of its normal conditionals."""
        signed = signed_weight(part, x, self.conditions)
        # The size of a signed factor s is at most 1 + s^2.
        weights = () if signed == 1 else (part.weight / signed, part.weight * signed)
        bounds = (eliminate(replace(part, weight=weight), x, self.conditions) for weight in weights)
        return all(isinstance(bound, Reduced) and _is_finite(self._continued(bound)) for bound in bounds)


def _first_known(attempts: Iterator[Evidence]) -> Evidence:
    found: Evidence = IRREDUCIBLE
    for found in attempts:
        if not isinstance(found, Unknown):
            break
    return found


def _is_finite(evidence: Evidence) -> bool:
    """Whatever the values of its names."""
    return (
        not evidence.formula.has(sp.oo, -sp.oo, sp.nan)
        if isinstance(evidence, Exact)
        else isinstance(evidence, Value)
    )


def listed_variable(part: Part) -> sp.Symbol | None:
    """A variable that is best taken one value at a time."""
    for x in part.variables:
        if (values := values_of(part, x)) and (len(values) <= FEW_CASES or is_switched(part, x)):
            return x
    return None
