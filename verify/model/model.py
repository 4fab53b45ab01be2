"""A problem at given data, as its prior and joint measures."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property, reduce
from itertools import product

import sympy as sp

from verify.language.errors import CaseError
from verify.model.conditions import argument_demands, observation_demands
from verify.model.densities import Densities, mapped, names_in
from verify.model.likelihood import likelihood_of
from verify.model.measure import Measure, Piece
from verify.model.positivity import require_nonnegative
from verify.model.setting import Setting
from verify.model.statements import Distribution, Named
from verify.model.tasks import Integral, placeholder


class Model(Setting):
    """`prior` and `joint` lack only a constant factor: the product of `prior_masses` divides both."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of how the statements were taken, which building `joint` finds out."""
        return tuple(self.remarks) if self.joint else ()

    @cached_property
    def prior_as_written(self) -> Measure:
        return self._product(self._written.values())

    @cached_property
    def prior(self) -> Measure:
        return self.prior_of(self.parameters)

    def prior_of(self, names: Collection[sp.Symbol]) -> Measure:
        """The prior of the parameters among `names`, and of those that they depend on."""
        needed = set(names) & set(self.parameters) or set(self.parameters)
        for statement in reversed(self.statements):
            if needed & set(statement.variables):
                needed |= names_in(statement)
        return self._product(self._conditional[s] for s in self.statements if s.variables[0] in needed)

    @cached_property
    def prior_masses(self) -> tuple[sp.Expr, ...]:
        """The mass of each statement in `prior`."""
        return tuple(self._mass(statement) for statement in self.statements)

    @cached_property
    def likelihood(self) -> sp.Expr:
        """The likelihood at the data, on the support of `joint`."""
        return likelihood_of(self)

    @cached_property
    def joint(self) -> Measure:
        return self.with_likelihood(self.prior)

    def with_likelihood(self, prior: Measure) -> Measure:
        if not self.problem.likelihood:
            return prior
        allowed = self.constrained(prior, (d for o in self.observations for d in argument_demands(o)))
        if _ends(allowed) != _ends(prior):
            remark = "The prior reaches values that the likelihood does not allow; the likelihood is 0 there."
            self.remarks[remark] = None
        possible = self.constrained(allowed, (d for o in self.observations for d in observation_demands(o)))
        if not possible.pieces or self.likelihood == 0:
            raise CaseError("the data are impossible for every value that the prior allows")
        if self.likelihood.has(sp.nan, sp.zoo, sp.I) or self.likelihood.is_infinite:
            raise CaseError("the likelihood is infinite or undefined at these data")
        if any(map(_has_formula, self.problem.likelihood)):
            pieces = tuple(Piece(self.likelihood, piece.spans) for piece in possible.pieces)
            self._check_sign(Measure(possible.variables, pieces), "the likelihood")
        return possible.times(self.likelihood)

    def _product(self, measures: Iterable[Measure]) -> Measure:
        def times(first: Measure, second: Measure) -> Measure:
            pairs = product(first.pieces, second.pieces)
            pieces = tuple(Piece(a.density * b.density, a.spans + b.spans) for a, b in pairs)
            return Measure(first.variables + second.variables, pieces)

        whole = reduce(times, measures)
        included = (s for s in self.problem.priors if s.variables[0] in whole.variables)
        return self.constrained(whole, (d for statement in included for d in argument_demands(statement)))

    def _check_sign(self, measure: Measure, what: str) -> None:
        require_nonnegative(measure, what, self.algebra.knowledge(self.all_known))

    def _densities(self, statement: Distribution) -> Densities:
        later = self.parameters[self.parameters.index(statement.variables[0]) :]
        return Densities(self.algebra, (*self.conditions, *(c for c in self.ranges if not c.has(*later))))

    @cached_property
    def _written(self) -> dict[Distribution, Measure]:
        measures = {s: self._densities(s).measure(mapped(s, self.bind)) for s in self.statements}
        for statement in filter(_has_formula, self.problem.priors):
            if not measures[statement].pieces:
                raise CaseError("the prior is zero everywhere")
            self._check_sign(measures[statement], "the prior")
        return measures

    @cached_property
    def _dependent_masses(self) -> dict[Distribution, sp.Expr]:
        """The mass as written of each statement that holds other parameters."""
        dependent = (s for s in self.statements if names_in(s) & set(self.parameters) - set(s.variables))
        return {s: self._densities(s).mass(mapped(s, self.bind)) for s in dependent}

    @cached_property
    def _conditional(self) -> dict[Distribution, Measure]:
        finite = {s: mass for s, mass in self._dependent_masses.items() if mass != sp.oo}
        return self._written | {s: self._written[s].times(self.normalising(m, s)) for s, m in finite.items()}

    def _mass(self, statement: Distribution) -> sp.Expr:
        if statement in self._dependent_masses:
            return sp.oo if self._dependent_masses[statement] == sp.oo else sp.S.One
        known = self._densities(statement).known_mass(mapped(statement, self.bind))
        return placeholder(Integral(self._written[statement])) if known is None else known


def _has_formula(factor: Distribution | sp.Expr) -> bool:
    return not isinstance(factor, Distribution) or any(not isinstance(t.shape, Named) for t in factor.terms)


def _ends(measure: Measure) -> list[tuple[sp.Expr, sp.Expr]]:
    return [(span.low, span.high) for piece in measure.pieces for span in piece.spans]
