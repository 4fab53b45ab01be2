"""A problem at given data, with each quantity's evidence from any route."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.route import ExactRoute
from verify.judge.formulas import (
    not_finite,
    placeholders,
    quantile_task,
    sharp_ball,
    with_closed_forms,
    with_divergence,
)
from verify.judge.inverse import solve_inverse
from verify.judge.numbers import SHOWN_DIGITS, as_ball, as_estimate, good_digits, rounded
from verify.judge.results import DEFAULT_SECONDS
from verify.judge.routes import CHECK_DIGITS, NO_VALUE, USUAL_DIGITS, Routes
from verify.judge.symmetric import by_symmetry
from verify.language.errors import UnsupportedError
from verify.language.functions import FamilyQuantile
from verify.model.budget import Allowance, within
from verify.model.data import Data
from verify.model.evidence import (
    Diverges,
    Enclosure,
    Estimate,
    Evidence,
    Exact,
    Points,
    Region,
    Unknown,
    Value,
)
from verify.model.measure import Measure
from verify.model.model import Model
from verify.model.quantities import Definition, Inverse, define
from verify.model.statements import Distribution, Problem, Quantity
from verify.model.tasks import Hpd, Integral, Modes, Task, placeholder

# Digits of a mean to take moments about. More would only lengthen the weights.
_CENTRE_DIGITS = 12
# The share of the case's time for testing, at hundreds of digits, claims that already seem to hold.
_SPARE_SHARE = 1 / 20

Supply = Callable[[Task, int], Evidence]


@lru_cache(maxsize=256)
def _facts(conditions: tuple[sp.Basic, ...]) -> Facts:
    return Facts(conditions)


@dataclass(frozen=True)
class _Algebra:
    seconds: float

    def knowledge(self, conditions: Sequence[sp.Basic]) -> Facts:
        return _facts(tuple(conditions))

    def integrate(self, task: Integral, conditions: Sequence[sp.Basic]) -> Evidence:
        return _closed_form(task, tuple(conditions), self.seconds)


@lru_cache(maxsize=256)
def _closed_form(task: Integral, conditions: tuple[sp.Basic, ...], seconds: float) -> Evidence:
    late: Evidence = Unknown("the exact route ran out of time")
    return within(seconds, lambda: ExactRoute(conditions).solve(task), late)


class Solver:
    """Work is lazy and shared. `seconds` is the case's time, of which each attempt gets a share."""

    def __init__(
        self,
        problem: Problem,
        data: Data | None = None,
        *,
        seconds: float = DEFAULT_SECONDS,
        symbolic: bool = True,
    ) -> None:
        self.problem = problem
        self.data = problem.data if data is None else data
        self.seconds = seconds
        self.symbolic = symbolic
        # While set, only quadrature is tried for tasks that have no evidence yet.
        self.hurried = False
        self.spare_time = Allowance(seconds * _SPARE_SHARE)
        self._routes = Routes(self)
        self._general: dict[frozenset[sp.Symbol], Solver] = {}
        self._definitions: dict[tuple[Quantity, bool], Definition] = {}
        self._strongest: dict[Quantity, dict[int, Evidence]] = {}
        self._closed_forms: dict[sp.Expr, Exact] = {}
        self._balls: dict[sp.Expr, tuple[int, Evidence]] = {}

    @cached_property
    def model(self) -> Model:
        return Model(self.problem, self.data, _Algebra(self.seconds / 8))

    @cached_property
    def symbols(self) -> frozenset[sp.Symbol]:
        """The declared names that have no value. A censored observation needs none."""
        names = self.problem.names
        statements = [factor for factor in self.problem.likelihood if isinstance(factor, Distribution)]
        seen = {each.variables[0] for each in statements if each.observed is None}
        return frozenset(names[name] for name in names.keys() - self.problem.definitions.keys()) - {
            *self.data.scalars,
            *self.data.lists,
            *self.problem.parameters,
            *{each.variables[0] for each in statements} - seen,
        }

    @cached_property
    def known(self) -> tuple[sp.Basic, ...]:
        """The model's conditions, with what else is true of the data in symbols and helps to prove things."""
        stated, parameters = self.model.conditions, self.model.parameters
        if len(parameters) == 1 or not self.symbols:
            return stated
        from verify.judge.several.squares import lemmas

        return (*stated, *(each for each in lemmas(self.model.joint, stated) if not each.has(*parameters)))

    @cached_property
    def facts(self) -> Facts:
        return Facts().given(*self.known)

    @cached_property
    def without_algebra(self) -> Solver:
        return Solver(self.problem, self.data, seconds=self.seconds, symbolic=False)

    def at(self, data: Data) -> Solver:
        return Solver(self.problem, data, seconds=self.seconds, symbolic=self.symbolic)

    def general(self, names: Collection[sp.Symbol]) -> Solver:
        """The same problem with these names left as symbols."""
        key = frozenset(names) & (self.data.scalars.keys() | self.data.lists.keys())
        if key not in self._general:
            self._general[key] = self.at(self.data.without(key)) if key else self
        return self._general[key]

    def solve_exact(self, task: Task) -> Evidence:
        return self._routes.exact(task)

    def solve_reference(self, task: Task, digits: int) -> Evidence:
        return self._routes.reference(task, digits)

    def solve_enclosure(self, task: Task, digits: int) -> Evidence:
        return self._routes.enclosure(task, digits)

    def exact(self, quantity: Quantity, *, last_resort: bool = False) -> Evidence:
        """By algebra alone. `last_resort` also lets SymPy try the integrals that our rules do not match."""
        return self._quantity(quantity, 0, lambda task, _: self._routes.exact(task, last_resort=last_resort))

    def reference(self, quantity: Quantity, digits: int) -> Evidence:
        """By quadrature alone."""
        return self.evaluated(self._quantity(quantity, digits, self._routes.reference), digits)

    def enclosure(self, quantity: Quantity, digits: int) -> Evidence:
        """By rigorous quadrature alone."""
        return self.evaluated(self._quantity(quantity, digits, self._routes.enclosure), digits)

    def strongest(self, quantity: Quantity, digits: int) -> Evidence:
        """A closed form if there is one, else an enclosure, else an estimate; checked by a second route."""
        # Earlier answers are kept, since one with more digits may rest on weaker grounds.
        answers = self._strongest.setdefault(quantity, {})
        for known_digits, known in answers.items():
            if known_digits >= digits or isinstance(known, Exact | Diverges):
                return known
        return answers.setdefault(digits, self._quantity(quantity, digits, self._routes.strongest))

    def best(self, quantity: Quantity, digits: int) -> Evidence:
        """`strongest`, with closed forms turned into balls."""
        return self.evaluated(self.strongest(quantity, digits), digits)

    def value(self, formula: sp.Expr, digits: int) -> Evidence:
        """Any formula as a number, with the data put in."""
        return self.evaluated(self.formula(formula, digits), digits)

    def formula(self, formula: sp.Expr, digits: int) -> Evidence:
        """The strongest evidence for any formula, with the data put in."""
        if formula in self._closed_forms:
            return self._closed_forms[formula]
        bound = self.model.bind(formula)
        quantiles = {node: placeholder(quantile_task(node)) for node in bound.atoms(FamilyQuantile)}
        found = self._combined(bound.xreplace(quantiles), digits, self._routes.strongest)
        if isinstance(found, Exact):
            self._closed_forms[formula] = found
        return found

    def evaluated(self, evidence: Evidence, digits: int) -> Evidence:
        """`evidence` with each closed form turned into a ball. An infinite end of a region stays as it is."""
        if isinstance(evidence, Exact):
            known_digits, known = self._balls.get(evidence.formula, (0, None))
            if known is None or known_digits < digits:
                known = self._ball(evidence.formula, digits)
                sharp = min(good_digits(known.ball), SHOWN_DIGITS) if isinstance(known, Enclosure) else 0
                self._balls[evidence.formula] = (max(digits, int(max(sharp, 0))), known)
            return known
        if not isinstance(evidence, Region | Points):
            return evidence
        rows = []
        for row in evidence.parts if isinstance(evidence, Region) else evidence.points:
            numbers = {
                value_id: self.evaluated(value, digits) for value_id, value in {id(v): v for v in row}.items()
            }
            for unknown in (number for number in numbers.values() if isinstance(number, Unknown)):
                return unknown
            rows.append(tuple(v if isinstance(numbers[id(v)], Diverges) else numbers[id(v)] for v in row))
        return type(evidence)(tuple(rows), evidence.steps)  # type: ignore[arg-type]

    def posterior_density(self, variable: sp.Symbol | None = None, prior: bool = False) -> Measure:
        """The normalised measure, or one variable's marginal. Its constant may be a placeholder."""
        names = self.model.parameters if variable is None else (variable,)
        measure = self.model.prior_of(names) if prior else self.model.joint
        if variable is not None and len(measure.variables) > 1:
            from verify.judge.several.route import Several

            reduced = Several(self).marginal(measure, variable)
            if reduced is None:
                raise UnsupportedError(
                    f"the marginal density of {variable} has no closed form that was found"
                )
            measure = reduced
        mass = self.solve_exact(Integral(measure))
        return measure.times(
            1 / (mass.formula if isinstance(mass, Exact) else placeholder(Integral(measure)))
        )

    def definition(self, quantity: Quantity, *, centred: bool = False) -> Definition:
        key = (quantity, centred)
        if key not in self._definitions:
            self._definitions[key] = define(self.model, quantity, self._centre if centred else None)
        return self._definitions[key]

    def _centre(self, mean: sp.Expr) -> sp.Expr:
        found = self.evaluated(self._combined(mean, CHECK_DIGITS, self._routes.reference), CHECK_DIGITS)
        return (
            rounded(as_ball(found), _CENTRE_DIGITS) if isinstance(found, Enclosure | Estimate) else sp.S.Zero
        )

    def _quantity(self, quantity: Quantity, digits: int, supply: Supply) -> Evidence:
        try:
            definition = self.definition(quantity)
            if obstacle := self._obstacle(definition, min(digits, CHECK_DIGITS), supply):
                return obstacle
            found = self._body(definition, digits, supply)
            # Cubature has a fixed number of digits, so it cannot afford to lose any by cancellation.
            if isinstance(found, Estimate) and good_digits(as_ball(found)) < digits:
                centred = self.definition(quantity, centred=True)
                if centred.is_centred:
                    return self._body(centred, digits, supply)
            return found
        except UnsupportedError as error:
            return Unknown(error.message)

    def _obstacle(self, definition: Definition, digits: int, supply: Supply) -> Diverges | Unknown | None:
        """Why the quantity's formula does not give its value, if it does not."""
        for guard in definition.guards:
            found = self._combined(guard.formula, digits, supply)
            if isinstance(found, Diverges):
                outcome = guard.outcome if found.sign else Diverges
                return outcome(0, f"{guard.reason}: {found.reason}", found.proved)
            if isinstance(found, Unknown):
                return found
        for override in definition.overrides:
            mass = self.evaluated(self._combined(override.mass, digits, supply), digits)
            if isinstance(mass, Enclosure | Estimate) and as_ball(mass) > 0:
                return replace(override.outcome, proved=isinstance(mass, Enclosure))
            if not (isinstance(mass, Enclosure) and mass.ball.is_zero()):
                return Unknown(f"{override.outcome.reason}, and the chance of that is not known")
        return None

    def _body(self, definition: Definition, digits: int, supply: Supply) -> Evidence:
        body = definition.body
        if isinstance(body, Modes | Hpd):
            return supply(body, digits)
        if not isinstance(body, tuple):
            if supply not in (self._routes.reference, self._routes.enclosure):
                body = within(self.seconds / 30, partial(by_symmetry, body, self._routes.exact), body)
            return self._combined(body, digits, supply)
        ends: list[Value] = []
        for end in body:
            if isinstance(end, Inverse):
                found = self._inverse(end, digits, supply)
            else:
                found = self._combined(end, digits, supply)
            if not isinstance(found, Exact | Enclosure | Estimate):
                return found
            ends.append(found)
        steps = tuple(step for end in ends if isinstance(end, Exact) for step in end.steps)
        return Region(((ends[0], ends[1]),), steps)

    def _inverse(self, inverse: Inverse, digits: int, supply: Supply) -> Evidence:
        if supply != self._routes.strongest:
            return solve_inverse(self, inverse, digits, partial(self._combined, supply=supply))
        if self._suits_cubature(inverse, digits):
            by_cubature = partial(self._combined_once, supply=self._routes.unreduced)
            if not isinstance(quick := solve_inverse(self, inverse, digits, by_cubature), Unknown):
                return quick
        found = solve_inverse(self, inverse, digits, partial(self._combined, supply=self._routes.unchecked))
        if isinstance(root := self.evaluated(found, digits), Enclosure):
            # One value of the cdf by two routes checks the whole search.
            self._combined(inverse.cdf(rounded(root.ball, _CENTRE_DIGITS)), CHECK_DIGITS, supply)
        return found

    def _suits_cubature(self, inverse: Inverse, digits: int) -> bool:
        """Whether doubles will do for this quantile, and its cdf has no closed form to prove it by."""
        if len(self.model.parameters) == 1 or (digits >= USUAL_DIGITS and not inverse.whole):
            return False
        tasks = [stand_in.task for stand_in in placeholders(inverse.cdf(sp.S.One))]
        return any(isinstance(self._routes.exact(task), Unknown) for task in tasks)

    def _combined(self, formula: sp.Expr, digits: int, supply: Supply) -> Evidence:
        """A formula over placeholders, asking its tasks for more digits if some cancel."""
        found = self._combined_once(formula, digits, supply)
        if isinstance(found, Enclosure | Estimate) and 0 < good_digits(as_ball(found)) < digits:
            lost = digits - int(good_digits(as_ball(found)))
            again = self._combined_once(formula, digits + lost + 2, supply)
            if isinstance(again, type(found)):
                return again
        return found

    def _combined_once(self, formula: sp.Expr, digits: int, supply: Supply) -> Evidence:
        found = {}
        for stand_in in placeholders(formula):
            found[stand_in] = supply(stand_in.task, digits and digits + 2)
            if isinstance(found[stand_in], Unknown):
                return found[stand_in]
        if any(isinstance(evidence, Diverges) for evidence in found.values()):
            return with_divergence(formula, found)
        exact = with_closed_forms(formula, {p: e for p, e in found.items() if isinstance(e, Exact)})
        if infinite := not_finite(exact.formula, "its formula has no finite value"):
            return infinite
        numbers = {p: e for p, e in found.items() if isinstance(e, Enclosure | Estimate)}
        return self._ball(exact.formula, digits, numbers) if numbers else exact

    def _ball(
        self, formula: sp.Expr, digits: int, numbers: dict[sp.Basic, Enclosure | Estimate] | None = None
    ) -> Evidence:
        if formula.is_Rational and not numbers:
            return sharp_ball(formula, digits, {})
        if infinite := not_finite(formula, "its formula has no finite value"):
            return infinite
        numbers = dict(numbers or {})
        if formula.free_symbols - numbers.keys():
            return NO_VALUE
        for node in formula.atoms(FamilyQuantile):
            root = self.evaluated(self._routes.numeric(quantile_task(node), digits + 2), digits + 2)
            if not isinstance(root, Enclosure | Estimate):
                return root
            numbers[node] = root
        balls = {node: as_ball(number) for node, number in numbers.items()}
        late: Enclosure | Unknown = Unknown("the closed form took too long to evaluate")
        found = within(self.seconds / 10, lambda: sharp_ball(formula, digits, balls), late)
        proved = all(isinstance(number, Enclosure) for number in numbers.values())
        return found if proved or isinstance(found, Unknown) else as_estimate(found.ball)
