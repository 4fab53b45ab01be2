"""A problem's names at given data: their values, and what those without one must satisfy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import sympy as sp

from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import Length, ListName, greatest, least, open_lists
from verify.language.printing import plain
from verify.model.conditions import (
    Demand,
    argument_demands,
    for_all_elements,
    interior,
    is_whole,
    observation_demands,
    remaining,
    simple_conditions,
    supports,
    takes_whole_values,
    unsettled,
)
from verify.model.data import Data
from verify.model.densities import Densities, formulas_in, mapped
from verify.model.knowledge import Algebra, Knowledge
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.regions import solve_condition
from verify.model.statements import Distribution, Problem
from verify.model.zeros import sign_changes


class Setting:
    """Data that break what the statements demand are an error as soon as this is built."""

    def __init__(self, problem: Problem, data: Data, algebra: Algebra) -> None:
        self.problem = problem
        self.data = data
        self.algebra = algebra
        self.parameters = problem.parameters
        self.statements = (problem.integral,) if problem.integral else problem.priors
        self.observations = [factor for factor in problem.likelihood if isinstance(factor, Distribution)]
        self.remarks: dict[str, None] = {}
        observed = (statement.variables[0] for statement in self.observations)
        self.defined = {n: problem.definitions[n.name] for n in observed if n.name in problem.definitions}
        self._same_length = _shared_lengths(self.observations)
        self.ranges = [condition for statement in self.statements for condition in self._range(statement)]
        self.conditions = tuple(dict.fromkeys(self._conditions()))

    def bind(self, expression: sp.Basic) -> sp.Basic:
        """`expression` with the data put in."""
        if expression.is_Rational:
            return expression
        return self.data.put_into(substitute(substitute(expression, self.defined), self._same_length))

    @cached_property
    def knowledge(self) -> Knowledge:
        """What is known of the names without a value."""
        return self.algebra.knowledge(self.conditions)

    @cached_property
    def all_known(self) -> tuple[sp.Basic, ...]:
        """The conditions, with the ranges of the parameters and of the lists' elements."""
        elements = (Span(self.bind(least(y)), self.bind(greatest(y))).contains(y) for y in self.data.lists)
        return (*self.conditions, *self.ranges, *(part for e in elements for part in simple_conditions(e)))

    def densities(self, *valid: sp.Basic) -> Densities:
        """For work on statements, knowing these further conditions."""
        return Densities(self.algebra, (*self.all_known, *valid))

    def has_parameter(self, expression: sp.Basic) -> bool:
        return not expression.free_symbols.isdisjoint(self.parameters)

    def constraints(self, demands: Iterable[Demand]) -> list[sp.Basic]:
        """What `demands` ask of the parameters, at the data and beyond what is known of them."""
        knowledge = self.algebra.knowledge(self.all_known)
        constraints: list[sp.Basic] = []
        for part in (part for demand in demands for part in simple_conditions(demand.condition)):
            if self.has_parameter(part) and not isinstance(part, sp.Contains):
                left = unsettled(self.bind(part), knowledge)
                constraints += simple_conditions(for_all_elements(left, self.data))
        return list(dict.fromkeys(constraints))

    def constrained(self, measure: Measure, demands: Iterable[Demand]) -> Measure:
        pieces = list(measure.pieces)
        for constraint in self.constraints(demands):
            pieces = [part for piece in pieces for part in self._cut(piece, measure.variables, constraint)]
        return Measure(measure.variables, tuple(pieces))

    def without_empty_points(self, measure: Measure, weight: sp.Expr) -> Measure:
        """The same measure, less points and whole numbers that have no mass and may be poles of `weight`."""
        pieces: list[Piece] = []
        for piece in measure.pieces:
            parts = [piece]
            for x, span in zip(measure.variables, piece.spans, strict=True):
                for condition in self._having_mass(piece.density, weight, x, span):
                    parts = [each for part in parts for each in self._cut(part, measure.variables, condition)]
            pieces += parts
        return Measure(measure.variables, tuple(pieces))

    def _having_mass(self, density: sp.Expr, weight: sp.Expr, x: sp.Symbol, span: Span) -> list[sp.Basic]:
        if span.kind is Kind.CONTINUOUS:
            return []
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(density))
        bases = [base for base, power in powers if base.has(x) and self.knowledge.holds(power > 0)]
        places, unsolved, below = {span.low}, [], weight.as_numer_denom()[1]
        if span.kind is Kind.INTEGERS:
            # Either side may be the one that can be solved.
            formulas = (each for each in (*bases, *sp.Mul.make_args(below)) if each.free_symbols == {x})
            roots = {each: sign_changes(each, x, span) for each in formulas}
            places = {at for found in (places, *roots.values()) for at in found or () if at.is_Integer}
            unsolved = [base for base in bases if roots.get(base) is None and below.has(base)]
        empty = (at for at in sp.ordered(places) if any(substitute(base, {x: at}) == 0 for base in bases))
        return [*(sp.Ne(x, at) for at in empty), *(sp.Ne(base, 0) for base in unsolved)]

    def normalising(self, mass: sp.Expr, statement: Distribution) -> sp.Expr:
        """The factor that gives a statement the mass 1, and is 0 where its mass is not finite."""
        finite = sp.true
        if isinstance(mass, sp.Piecewise) and len(mass.args) == 2 and mass.args[1].expr in (sp.oo, sp.nan):
            mass, finite = mass.args[0]
        if mass != 1:
            name = statement.variables[0]
            self.remarks[f"The density of {name} has mass {plain(mass)} as written, and was normalised."] = (
                None
            )
        return Indicator(finite) / mass

    def _conditions(self) -> Iterator[sp.Basic]:
        demands = [Demand(condition, "the case assumes") for condition in self.problem.assumptions]
        for statement in (*self.problem.priors, *self.observations):
            demands += argument_demands(statement)
        for statement in self.observations:
            given = statement.variables[0] in {*self.data.scalars, *self.data.lists, *self.defined}
            demands += observation_demands(statement, in_general=not given)
        for demand in demands:
            for part in simple_conditions(substitute(demand.condition, self.defined)):
                if self.has_parameter(part) and not isinstance(part, sp.Contains):
                    # A demand on a parameter may be one on the data: x theta >= 0, where theta > 0.
                    left = unsettled(part, self.algebra.knowledge(self.ranges))
                    if left != sp.false and not self.has_parameter(left):
                        yield from remaining(replace(demand, condition=left), self.data)
                elif not self.has_parameter(part):
                    yield from remaining(replace(demand, condition=part), self.data)

    def _range(self, statement: Distribution) -> Iterator[sp.Basic]:
        terms = mapped(statement, self.bind).terms
        for index, variable in enumerate(statement.variables):
            spans = [supports(t) if len(statement.variables) == 1 else (t.spans[index],) for t in terms]
            low = sp.Min(*(sp.Max(*(span.low for span in each)) for each in spans))
            high = sp.Max(*(sp.Min(*(span.high for span in each)) for each in spans))
            kinds = {each[0].kind for each in spans}
            hull = Span(low, high)
            yield from simple_conditions(
                (interior(hull) if kinds == {Kind.CONTINUOUS} else hull).contains(variable)
            )
            if kinds == {Kind.INTEGERS} or (len(statement.variables) == 1 and takes_whole_values(statement)):
                yield is_whole(variable)

    def _cut(self, piece: Piece, variables: tuple[sp.Symbol, ...], constraint: sp.Basic) -> list[Piece]:
        index, *others = [index for index, name in enumerate(variables) if constraint.has(name)] or [0]
        spans = piece.spans
        parts = (
            None if others else solve_condition(constraint, variables[index], spans[index], self.knowledge)
        )
        if parts is None:
            return [Piece(piece.density * Indicator(constraint), spans)]
        return [Piece(piece.density, (*spans[:index], part, *spans[index + 1 :])) for part in parts]


def _shared_lengths(observations: Iterable[Distribution]) -> dict[sp.Basic, sp.Basic]:
    """Lists that pair up have one length, which goes by the name of the observed list."""
    same: dict[sp.Basic, sp.Basic] = {}
    for statement in observations:
        if isinstance(observed := statement.variables[0], ListName):
            paired = {name for formula in formulas_in(statement) for name in open_lists(formula)} - {observed}
            length = same.get(Length(observed), Length(observed))
            same |= {Length(name): length for name in paired}
    return same
