"""The two measures that a claim about a distribution compares, at a solver's data."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import sympy as sp

from verify.exact.recognise import recognise
from verify.judge.results import Finding, Verdict
from verify.judge.shapes.claimed import Claimed, Fit
from verify.judge.shapes.layers import Layer, layers_of
from verify.judge.solver import Solver
from verify.judge.truth import Truth
from verify.judge.verdict import LEAST_DIGITS, digits_claimed
from verify.language.errors import UnsupportedError
from verify.language.functions import Indicator
from verify.model.budget import within
from verify.model.densities import mapped, names_in
from verify.model.evidence import Diverges, Evidence
from verify.model.measure import Kind, Measure, Piece
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, Named, Number
from verify.model.tasks import Integral, placeholder

_MASS_DIGITS = 15
_MAX_NAME_LENGTH = 160
# The share of the case's time for naming the true distribution.
_RECOGNITION = 1 / 30

# A class's many answers are judged against one posterior.
_recognised = lru_cache(maxsize=64)(recognise)


@dataclass(frozen=True)
class Question:
    solver: Solver
    written: Distribution
    claimed: Claimed
    prior: bool
    up_to_a_factor: bool

    @property
    def subject(self) -> str:
        return "prior" if self.prior else "posterior"

    @cached_property
    def whole(self) -> Measure:
        model = self.solver.model
        return model.prior_of(self.written.variables) if self.prior else model.joint

    @cached_property
    def true(self) -> Measure:
        """Unnormalised, with the parameters that the claim does not name integrated out."""
        measure, variables = self.whole, self.written.variables
        if measure.variables == variables:
            return measure
        from verify.judge.several.route import Several

        marginal = Several(self.solver).marginal(measure, variables[0]) if len(variables) == 1 else None
        if marginal is None:
            raise UnsupportedError(
                f"no closed form was found for the marginal {self.subject} of {variables[0]}"
            )
        return marginal

    @cached_property
    def mass(self) -> sp.Expr:
        return placeholder(Integral(self.true))

    @cached_property
    def mass_value(self) -> Evidence:
        return self.solver.value(self.mass, _MASS_DIGITS)

    def impropriety(self) -> Finding | None:
        if not isinstance(self.mass_value, Diverges):
            return None
        return Finding(Verdict.REFUTED, f"The {self.subject} is improper: {self.mass_value.reason}.")

    @cached_property
    def recognised(self) -> Distribution | None:
        return within(self.solver.seconds * _RECOGNITION, lambda: _recognised(self.true), None)

    @property
    def naming(self) -> str:
        """A sentence that names the true distribution, if it has a name."""
        if self.recognised is None:
            return ""
        text = Wording(self.solver.problem.names, decimals=True).distribution(self.recognised)
        return f"The {self.subject} is {text}. " if len(text) <= _MAX_NAME_LENGTH else ""

    def text(self, value: sp.Expr, claimed: Number) -> str:
        """A true number, to more digits than the claim has."""
        return Truth.of(self.solver, value).text(max(LEAST_DIGITS, digits_claimed(claimed) + 2))

    @property
    def is_discrete(self) -> bool:
        return all(span.kind is not Kind.CONTINUOUS for piece in self.true.pieces for span in piece.spans)

    def known_mass(self, fit: Fit) -> sp.Expr | None:
        """The claimed mass, if it is made of families and so needs no integral."""
        variables = self.written.variables
        if names_in(replace(self.written, variables=())) & set(variables):
            return None
        return self.solver.model.densities().known_mass(self._bound(fit))

    def claimed_measure(self, fit: Fit) -> Measure:
        return self.solver.model.densities().measure(self._bound(fit))

    def layers(self, fit: Fit) -> list[Layer]:
        claimed = self.claimed_measure(fit)
        is_kernel = self.up_to_a_factor and not any(isinstance(t.shape, Named) for t in self.written.terms)
        if is_kernel and self.is_discrete:
            claimed = replace(claimed, pieces=tuple(map(self._as_masses, claimed.pieces)))
        return layers_of(self.true, claimed, self.solver.facts)

    def _as_masses(self, piece: Piece) -> Piece:
        """For a discrete parameter, a kernel's plain range can only mean the values that lie in it."""
        if any(span.kind is not Kind.CONTINUOUS for span in piece.spans):
            return piece
        inside = (span.contains(v) for v, span in zip(self.written.variables, piece.spans, strict=False))
        return Piece(piece.density * Indicator(sp.And(*inside)), ())

    def _bound(self, fit: Fit) -> Distribution:
        return mapped(self.claimed.with_values(fit), self.solver.model.bind)
