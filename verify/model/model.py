"""A problem at given data: its prior and joint measures, and what its remaining names must satisfy."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, reduce
from itertools import product as combinations

import sympy as sp

from verify.language.errors import CaseError, UnsupportedError
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import (
    Length,
    ListName,
    anchor,
    greatest,
    least,
    open_lists,
    product,
    substitute_open,
)
from verify.language.printing import plain
from verify.model.conditions import (
    Demand,
    argument_demands,
    for_all_elements,
    interior,
    is_multinomial,
    is_whole,
    observation_demands,
    remaining,
    simple_conditions,
    supports,
    takes_whole_values,
    unsettled,
)
from verify.model.data import Data
from verify.model.densities import Densities, formulas_in, mapped, names_in
from verify.model.families import MULTINOMIAL
from verify.model.knowledge import Algebra, Knowledge
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.positivity import require_nonnegative
from verify.model.regions import solve_condition
from verify.model.statements import Distribution, Named, Problem
from verify.model.tasks import Integral, placeholder


class Model:
    """`prior` and `joint` lack only a constant factor: each is to be divided by `prior_mass`."""

    def __init__(self, problem: Problem, data: Data, algebra: Algebra) -> None:
        self.problem = problem
        self.data = data
        self.parameters = problem.parameters
        self.observations = [factor for factor in problem.likelihood if isinstance(factor, Distribution)]
        self._algebra = algebra
        self._statements = (problem.integral,) if problem.integral else problem.priors
        self._same_length = _shared_lengths(self.observations)
        self._notes: dict[str, None] = {}

        demands = [Demand(condition, "the case assumes") for condition in problem.assumptions]
        demands += [demand for statement in problem.priors for demand in argument_demands(statement)]
        demands += [
            demand for o in self.observations for demand in (*argument_demands(o), *observation_demands(o))
        ]
        demands = [replace(d, condition=part) for d in demands for part in simple_conditions(d.condition)]
        known = [left for d in demands if not self._has_parameter(d.condition) for left in remaining(d, data)]
        self._ranges = [condition for statement in self._statements for condition in self._range(statement)]
        # A demand on a parameter may turn out to be one on the data: x theta >= 0 with theta > 0.
        for demand in demands:
            if self._has_parameter(demand.condition) and not isinstance(demand.condition, sp.Contains):
                left = unsettled(demand.condition, algebra.knowledge(self._ranges))
                if not self._has_parameter(left) and left != sp.false:
                    known += remaining(replace(demand, condition=left), data)
        self.conditions = tuple(dict.fromkeys(known))

    def bind(self, expression: sp.Basic) -> sp.Basic:
        """`expression` with the data put in."""
        return self.data.put_into(substitute(expression, self._same_length))

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of how the statements were taken."""
        return tuple(self._notes) if self.joint else ()

    @cached_property
    def knowledge(self) -> Knowledge:
        """What is known of the names without a value."""
        return self._algebra.knowledge(self.conditions)

    @cached_property
    def prior_as_written(self) -> Measure:
        return self._product(self._written.values())

    @cached_property
    def prior(self) -> Measure:
        return self.prior_of(self.parameters)

    def prior_of(self, names: Collection[sp.Symbol]) -> Measure:
        """The prior of the parameters among `names`, and of those that they depend on."""
        needed = set(names) & set(self.parameters) or set(self.parameters)
        for statement in reversed(self._statements):
            if needed & set(statement.variables):
                needed |= names_in(statement)
        return self._product(self._conditional[s] for s in self._statements if s.variables[0] in needed)

    @cached_property
    def prior_masses(self) -> tuple[sp.Expr, ...]:
        """The mass of each statement in `prior`."""
        return tuple(self._mass(statement) for statement in self._statements)

    @cached_property
    def likelihood(self) -> sp.Expr:
        """The likelihood at the data, wherever `constraints` hold."""
        return sp.Mul(*(self._factor(factor) for factor in self.problem.likelihood))

    @cached_property
    def joint(self) -> Measure:
        return self.with_likelihood(self.prior)

    def with_likelihood(self, prior: Measure) -> Measure:
        if not self.problem.likelihood:
            return prior
        allowed = self._constrained(prior, self._constraints(argument_demands, self.observations))
        if allowed != prior and len(prior.variables) == 1:
            self._note(
                f"The prior reaches values of {prior.variable} that the likelihood does not allow; the likelihood is 0 there."
            )
        possible = self._constrained(allowed, self._constraints(observation_demands, self.observations))
        if not possible.pieces or self.likelihood == 0:
            raise CaseError("the data are impossible for every value that the prior allows")
        if self.likelihood.has(sp.nan, sp.zoo, sp.oo, sp.I):
            raise CaseError("the likelihood is infinite or undefined at these data")
        if any(
            not isinstance(factor, Distribution) or self._is_formula(factor)
            for factor in self.problem.likelihood
        ):
            self._check_sign(
                replace(possible, pieces=tuple(Piece(self.likelihood, p.spans) for p in possible.pieces)),
                "the likelihood",
            )
        return possible.times(self.likelihood)

    def densities(self, statement: Distribution | None = None) -> Densities:
        """For work on an observation's distribution, where its arguments are valid."""
        valid = (
            [part for d in argument_demands(statement) for part in simple_conditions(d.condition)]
            if statement
            else []
        )
        return Densities(self._algebra, (*self._all_known, *valid))

    def allowed(self, statement: Distribution) -> sp.Expr:
        """1 where the parameters give a statement valid arguments, and 0 elsewhere."""
        return Indicator(sp.And(*self._constraints(argument_demands, [statement])))

    @cached_property
    def _all_known(self) -> tuple[sp.Basic, ...]:
        """The conditions, with the ranges of the parameters and of the lists' elements."""
        elements = [
            Span(self.data.put_into(least(name)), self.data.put_into(greatest(name))).contains(name)
            for name in self.data.lists
        ]
        return (*self.conditions, *self._ranges, *(part for e in elements for part in simple_conditions(e)))

    def _note(self, text: str) -> None:
        self._notes[text] = None

    def _has_parameter(self, expression: sp.Basic) -> bool:
        return not expression.free_symbols.isdisjoint(self.parameters)

    @staticmethod
    def _is_formula(statement: Distribution) -> bool:
        return any(not isinstance(term.shape, Named) for term in statement.terms)

    def _range(self, statement: Distribution) -> Iterator[sp.Basic]:
        terms = mapped(statement, self.bind).terms
        for index, variable in enumerate(statement.variables):
            spans = [
                supports(term) if len(statement.variables) == 1 else (term.spans[index],) for term in terms
            ]
            lows = [sp.Max(*(span.low for span in each)) for each in spans]
            highs = [sp.Min(*(span.high for span in each)) for each in spans]
            smooth = all(each[0].kind is Kind.CONTINUOUS for each in spans)
            hull = Span(sp.Min(*lows), sp.Max(*highs), Kind.CONTINUOUS if smooth else Kind.INTEGERS)
            yield from simple_conditions(interior(hull).contains(variable))
            if all(each[0].kind is Kind.INTEGERS for each in spans) or takes_whole_values(statement):
                yield is_whole(variable)

    def _constraints(
        self, demands_of: Callable[[Distribution], Iterable[Demand]], statements: Iterable[Distribution]
    ) -> list[sp.Basic]:
        knowledge = self._algebra.knowledge(self._all_known)
        constraints = []
        for statement in statements:
            for demand in demands_of(statement):
                for part in simple_conditions(demand.condition):
                    if self._has_parameter(part) and not isinstance(part, sp.Contains):
                        left = unsettled(self.bind(part), knowledge)
                        constraints += simple_conditions(for_all_elements(left, self.data))
        return list(dict.fromkeys(constraints))

    def _constrained(self, measure: Measure, constraints: list[sp.Basic]) -> Measure:
        pieces = list(measure.pieces)
        for constraint in constraints:
            pieces = [part for piece in pieces for part in self._cut(piece, measure.variables, constraint)]
        return Measure(measure.variables, tuple(pieces))

    def _cut(self, piece: Piece, variables: tuple[sp.Symbol, ...], constraint: sp.Basic) -> list[Piece]:
        involved = [index for index, variable in enumerate(variables) if constraint.has(variable)] or [0]
        index = involved[0]
        parts = None
        if len(involved) == 1:
            parts = solve_condition(constraint, variables[index], piece.spans[index], self.knowledge)
        if parts is None:
            return [Piece(piece.density * Indicator(constraint), piece.spans)]
        return [
            Piece(piece.density, (*piece.spans[:index], part, *piece.spans[index + 1 :])) for part in parts
        ]

    def _product(self, measures: Iterable[Measure]) -> Measure:
        def times(first: Measure, second: Measure) -> Measure:
            pairs = combinations(first.pieces, second.pieces)
            pieces = tuple(Piece(a.density * b.density, a.spans + b.spans) for a, b in pairs)
            return Measure(first.variables + second.variables, pieces)

        whole = reduce(times, measures)
        included = [
            statement for statement in self.problem.priors if statement.variables[0] in whole.variables
        ]
        return self._constrained(whole, self._constraints(argument_demands, included))

    def _check_sign(self, measure: Measure, what: str) -> None:
        require_nonnegative(measure, what, self._algebra.knowledge(self._all_known))

    def _for_prior(self, statement: Distribution) -> tuple[Densities, Distribution]:
        bound = mapped(statement, self.bind)
        earlier = self.parameters[: self.parameters.index(statement.variables[0])]
        ranges = [c for c in self._ranges if c.free_symbols & set(self.parameters) <= set(earlier)]
        return Densities(self._algebra, (*self.conditions, *ranges)), bound

    @cached_property
    def _written(self) -> dict[Distribution, Measure]:
        measures = {}
        for statement in self._statements:
            densities, bound = self._for_prior(statement)
            measures[statement] = densities.measure(bound)
            if self.problem.priors and self._is_formula(statement):
                self._check_sign(measures[statement], "the prior")
        return measures

    def _depends_on_others(self, statement: Distribution) -> bool:
        return bool(names_in(statement) & set(self.parameters) - set(statement.variables))

    @cached_property
    def _conditional(self) -> dict[Distribution, Measure]:
        """Each statement's measure, normalised if its mass may depend on other parameters."""
        measures = dict(self._written)
        for statement in filter(self._depends_on_others, self._statements):
            densities, bound = self._for_prior(statement)
            measures[statement] = measures[statement].times(
                self._normalising(densities.mass(bound), statement)
            )
        return measures

    def _mass(self, statement: Distribution) -> sp.Expr:
        densities, bound = self._for_prior(statement)
        if self._depends_on_others(statement):
            return sp.oo if densities.mass(bound) == sp.oo else sp.S.One
        known = densities.known_mass(bound)
        return placeholder(Integral(self._written[statement])) if known is None else known

    def _normalising(self, mass: sp.Expr, statement: Distribution) -> sp.Expr:
        """The factor that gives a statement the mass 1, and 0 where it has no finite mass."""
        if mass in (1, sp.oo):
            return sp.S.One
        factor = 1 / mass
        if isinstance(mass, sp.Piecewise) and len(mass.args) == 2 and mass.args[1].expr in (sp.oo, sp.nan):
            mass, finite = mass.args[0]
            factor = Indicator(finite) / mass
        if mass != 1:
            self._note(
                f"The density of {statement.variables[0]} has mass {plain(mass)} as written, and was divided by that."
            )
        return factor

    def _factor(self, factor: Distribution | sp.Expr) -> sp.Expr:
        if not isinstance(factor, Distribution):
            element = factor
        elif is_multinomial(factor):
            return self._multinomial(factor)
        else:
            element = self.observation_density(factor)
        if isinstance(factor, Distribution) and isinstance(factor.variables[0], ListName):
            return self.bind(product(element, factor.variables[0]))
        return self.bind(product(element, anchor(element)) if open_lists(element) else element)

    def observation_density(self, statement: Distribution) -> sp.Expr:
        """One observation's normalised density, or the probability of what was seen of it."""
        observed, unseen = statement.variables[0], sp.Dummy(statement.variables[0].name, real=True)
        bound = mapped(statement, lambda formula: self.bind(substitute_open(formula, {observed: unseen})))
        densities = self.densities(bound)
        if bound.observed is not None:
            return densities.probability(bound, bound.observed)
        mass = densities.mass(bound)
        if mass == sp.oo:
            raise CaseError(
                f"the density of {observed} has no finite mass; to use it as it is, write the likelihood without `{observed} ~`"
            )
        return substitute(densities.density(bound) * self._normalising(mass, statement), {unseen: observed})

    def _multinomial(self, statement: Distribution) -> sp.Expr:
        observed, named = statement.variables[0], statement.terms[0].shape
        if len(statement.terms) > 1 or statement.observed is not None or not isinstance(named, Named):
            raise CaseError("a Multinomial cannot be mixed or censored")
        if observed not in self.data.lists:
            raise UnsupportedError(f"a Multinomial needs its counts {observed} as a list of numbers")
        counts, chances = self.data.lists[observed], [self.bind(p) for p in named.arguments]
        if len(counts) != len(chances):
            raise CaseError(
                f"Multinomial has {len(chances)} probabilities, but {observed} has {len(counts)} counts"
            )
        total = sp.cancel(sp.Add(*chances))
        if total != 1:
            self._note(f"The Multinomial's probabilities add up to {plain(total)}, and were divided by that.")
        return MULTINOMIAL.density([counts[i] for i in range(len(counts))], *(p / total for p in chances))


def _shared_lengths(observations: Iterable[Distribution]) -> dict[sp.Basic, sp.Basic]:
    """Lists that pair up have one length, which goes by the name of the observed list."""
    same: dict[sp.Basic, sp.Basic] = {}
    for statement in observations:
        lists = {name for formula in formulas_in(statement) for name in open_lists(formula)}
        if isinstance(statement.variables[0], ListName):
            length = Length(statement.variables[0])
            same |= {Length(name): same.get(length, length) for name in lists - {statement.variables[0]}}
    return same
