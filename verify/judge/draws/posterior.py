"""The exact posterior as the vectorised functions that a sampler, or a test of one, needs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from verify.estimators.compiler import compile_log_density
from verify.estimators.program import Program
from verify.judge.draws.cdf import Array, CdfTable
from verify.judge.draws.tabulate import binned, normalised, peak_of, tabulate
from verify.judge.several.route import Several
from verify.judge.solver import Solver
from verify.language.errors import CaseError, UnsupportedError, suggestion
from verify.model.measure import Kind, Measure


@dataclass(frozen=True, eq=False)
class Posterior:
    """With several parameters, `cdf` and `quantile` are those of the marginal that `parameter` names."""

    parameters: tuple[str, ...]
    _measure: Measure = field(repr=False)
    _centre: list[float] | None = field(repr=False)
    _tables: dict[str, CdfTable] = field(repr=False)

    def log_density(self, *values: ArrayLike) -> Array:
        """The normalised log density, or log mass, of one array for each parameter; -inf outside the support.

        Beside a density, a point mass is left out.
        """
        if len(values) != len(self.parameters):
            raise CaseError(f"log_density takes one array for each of {', '.join(self.parameters)}")
        arrays = [np.asarray(value, dtype=np.float64) for value in values]
        result = self._program(*arrays)
        for index, array in enumerate(arrays):
            if all(piece.spans[index].kind is Kind.INTEGERS for piece in self._measure.pieces):
                result = np.where(array == np.floor(array), result, -np.inf)
        return result[()]

    def cdf(self, x: ArrayLike, *, parameter: str | None = None) -> Array:
        return self._table(parameter).cdf(x)[()]

    def quantile(self, level: ArrayLike, *, parameter: str | None = None) -> Array:
        return self._table(parameter).quantile(level)[()]

    def draws(
        self,
        size: int | tuple[int, ...],
        *,
        seed: int | np.random.Generator | None = None,
        parameter: str | None = None,
    ) -> Array:
        """Independent draws, by inverting the cdf."""
        return self.quantile(np.random.default_rng(seed).random(size), parameter=parameter)

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_program"}

    @cached_property
    def _program(self) -> Program:
        pieces = self._measure.pieces
        spread = tuple(p for p in pieces if all(span.kind is not Kind.POINT for span in p.spans))
        return compile_log_density(Measure(self._measure.variables, spread or pieces), centre=self._centre)

    def _table(self, parameter: str | None) -> CdfTable:
        if parameter is None and len(self.parameters) > 1:
            raise CaseError(f"say which marginal is meant: parameter={self.parameters[0]!r}, for one")
        name = parameter or self.parameters[0]
        if name not in self.parameters:
            raise CaseError(f'there is no parameter "{name}"{suggestion(name, self.parameters)}')
        if name not in self._tables:
            raise UnsupportedError(
                f"the marginal density of {name} has no formula, so it has no vectorised cdf"
            )
        return self._tables[name]


@lru_cache(maxsize=8)
def posterior_of(solver: Solver) -> Posterior:
    if solver.problem.integral:
        raise CaseError("a plain integral has no posterior")
    if solver.symbols:
        raise CaseError(f"give a value to {', '.join(sorted(map(str, solver.symbols)))} first")
    joint, parameters = normalised(solver, solver.model.joint), solver.model.parameters
    tables = {}
    for variable in parameters:
        marginal = Several(solver).marginal(solver.model.joint, variable) if len(parameters) > 1 else None
        if marginal or len(parameters) == 1:
            tables[variable.name] = tabulate(solver, normalised(solver, marginal) if marginal else joint)
    return Posterior(tuple(variable.name for variable in parameters), joint, peak_of(joint), tables)


@lru_cache(maxsize=32)
def table_of(solver: Solver, variable: sp.Symbol) -> CdfTable:
    return posterior_of(solver)._tables.get(variable.name) or binned(solver, variable)
