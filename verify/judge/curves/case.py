"""What the plots of a case show, as arrays."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from verify.estimators.compiler import compile_formula, density_formula
from verify.judge.curves.grid import Array, Block, Cells, log_tables
from verify.judge.curves.survey import Survey, Trace, View, as_float
from verify.language.errors import CaseError, UnsupportedError
from verify.model.budget import within
from verify.model.evidence import Evidence, Region, Unknown
from verify.model.measure import Kind, Measure, Piece, Span
from verify.model.statements import Quantity

if TYPE_CHECKING:
    from verify.judge.solver import Solver

INTERVAL = sp.Rational(95, 100)
# A posterior that would fill less than this share of a plot's width gets a plot of its own.
_LEAST_SHARE = 0.15
# Seconds for each of the mode, the mean and the prior, which a plot can do without.
_PATIENCE = 4.0
_MOST_VARIABLES = 3
# An axis needs room above its greatest value, within the range of floats.
_TALLEST = 1e280


@dataclass(frozen=True)
class Marks:
    """NaN stands for a value that is infinite or unknown."""

    modes: tuple[float, ...] = ()
    mean: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)


@dataclass(frozen=True)
class Panel:
    """One parameter. `wide` takes in the prior and the likelihood, where `view` is too narrow for them."""

    name: str
    view: View
    wide: View | None
    posterior: Trace
    prior: Trace | None
    likelihood: Trace | None


@dataclass(frozen=True)
class Pair:
    names: tuple[str, str]
    views: tuple[View, View]
    block: Block


@dataclass(frozen=True)
class Line:
    name: str
    x: Array
    y: Array
    has_pole: bool = False


class Curves:
    """Without a likelihood, the posterior is the prior, and no other prior is drawn."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.model = solver.model
        if names := sorted(map(str, self.model.joint.free_names)):
            raise UnsupportedError(f"this needs a value for {', '.join(names)}; give one with --data")
        self._joint = Survey(solver, self.model.joint)
        self._surveys: dict[sp.Symbol, Survey] = {}

    @property
    def improper(self) -> bool:
        return self._joint.improper

    def survey(self, variable: sp.Symbol) -> Survey:
        """The posterior, with the other parameters integrated out if that can be done exactly."""
        if variable not in self._surveys:
            self._surveys[variable] = self._reduced(self._joint, variable)
        return self._surveys[variable]

    def panel(self, variable: sp.Symbol) -> Panel:
        posterior = self.survey(variable)
        prior = within(_PATIENCE, lambda: self._prior(variable), None)
        view = posterior.view(variable)
        wide = self._wide(variable, view, prior)
        if view.width >= _LEAST_SHARE * wide.width:
            view = wide

        own = posterior.trace(variable, view, wide)
        others = (
            survey.trace(variable, view, wide) if survey else None for survey in (prior, self._likelihood)
        )
        return Panel(variable.name, view, None if view == wide else wide, own, *others)

    def marks(self, variable: sp.Symbol) -> Marks:
        survey = self.survey(variable)
        if not survey.proper:
            return Marks()
        modes = self._optional(Quantity("mode", subjects=(variable,)))
        places = (as_float(a) for a, b in modes.parts if a == b) if isinstance(modes, Region) else ()
        mean = as_float(self._optional(Quantity("mean", subjects=(variable,))))
        low, high = (survey.quantile(variable, (1 + side * INTERVAL) / 2) for side in (-1, 1))
        return Marks(tuple(places), mean, (low, high))

    def pairs(self) -> list[Pair]:
        """The joint posterior of each two parameters."""
        joint = _tabulable(self._joint)
        block, *others = joint.joint_blocks
        if others:
            raise UnsupportedError("a point mass beside a density has no contours")
        return [
            Pair((a.name, b.name), (joint.view(a), joint.view(b)), block.onto([i, j]))
            for (i, a), (j, b) in combinations(enumerate(self.model.parameters), 2)
        ]

    def log_likelihood(self) -> Line:
        if self._likelihood is None:
            raise UnsupportedError("the log-likelihood is drawn along the range of one parameter")
        survey, variable = self._likelihood, self._likelihood.measure.variable
        view = View.around([*survey.view(variable), *self.survey(variable).view(variable)])
        view = view.padded(0.5).within(survey.support(variable))
        (cells,), logs = log_tables(survey.measure, [survey.knots(variable, view)], survey.centre)[0]
        shown = (view.low <= cells.nodes) & (cells.nodes <= view.high)
        return Line(variable.name, cells.nodes[shown], logs[shown])

    def integrand(self) -> Line:
        measure = self.model.prior_as_written
        survey, variable = Survey(self.solver, measure, normalised=False), measure.variable
        support = survey.support(variable)
        view = support if math.isfinite(support.width) else survey.view(variable)
        nodes = Cells.of(
            measure.pieces[0].span.kind, np.unique(np.clip(survey.knots(variable, view), *view))
        ).nodes
        values = compile_formula(density_formula(measure), [variable])(nodes)
        if not survey.has_pole and (np.abs(values) > _TALLEST).any():
            raise UnsupportedError("the integrand is too large to draw; divide it by a constant")
        return Line(variable.name, nodes, np.clip(values, -_TALLEST, _TALLEST), survey.has_pole)

    def _optional(self, quantity: Quantity) -> Evidence:
        late: Evidence = Unknown("the time ran out")
        return within(_PATIENCE, lambda: self.solver.reference(quantity, 12), late)

    def _reduced(self, survey: Survey, variable: sp.Symbol) -> Survey:
        if len(survey.measure.variables) == 1:
            return survey
        from verify.judge.several.route import Several

        alone = Several(self.solver).marginal(survey.measure, variable)
        return Survey(self.solver, alone) if alone and not alone.free_names else _tabulable(survey)

    def _prior(self, variable: sp.Symbol) -> Survey | None:
        if not self.model.problem.likelihood:
            return None
        try:
            survey = self._reduced(Survey(self.solver, self.model.prior_of([variable])), variable)
        except UnsupportedError:
            return None
        survey.view(variable)
        return survey

    @cached_property
    def _likelihood(self) -> Survey | None:
        """Over the whole range of the prior, gaps included."""
        if not self.model.problem.likelihood or len(self.model.parameters) > 1:
            return None
        spans = [piece.span for piece in self.model.prior.pieces]
        low, high = sp.Min(*(span.low for span in spans)), sp.Max(*(span.high for span in spans))
        whole = all(s.kind is Kind.INTEGERS or (s.kind is Kind.POINT and s.low.is_Integer) for s in spans)
        if low == high:
            return None
        hull = Span(low, high, Kind.INTEGERS if whole else Kind.CONTINUOUS)
        try:
            measure = self.model.with_likelihood(Measure(self.model.parameters, (Piece(sp.S.One, (hull,)),)))
        except CaseError:  # It is a likelihood only at the prior's own points.
            return None
        return Survey(self.solver, measure, normalised=False)

    def _wide(self, variable: sp.Symbol, view: View, prior: Survey | None) -> View:
        if prior is None:
            return view
        places = [*view, *(prior.view(variable) if prior.proper else prior.support(variable))]
        if self._likelihood and self._likelihood.centre:
            places += View.around([*view, *self._likelihood.centre]).padded(0.05)
        wide, support = View.around(places), prior.support(variable)
        return support if 0 < support.width < 2 * wide.width else wide.within(support)


def observations(solver: Solver) -> dict[str, Array]:
    """The values of each observed list."""
    model = solver.model
    names = (statement.variables[0] for statement in model.observations)
    columns = {name.name: model.data.lists[name] for name in names if name in model.data.lists}
    return {name: np.array([n / c.denominator for n in c.numerators]) for name, c in columns.items()}


def _tabulable(survey: Survey) -> Survey:
    if len(survey.measure.variables) > _MOST_VARIABLES:
        raise UnsupportedError(f"a joint distribution is drawn for up to {_MOST_VARIABLES} parameters")
    if not survey.proper:
        raise UnsupportedError("the joint distribution is improper, or its mass could not be found")
    return survey
