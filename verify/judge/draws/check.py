"""From a sampler's draws to a verdict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import sympy as sp

from verify.files.draws import Chains, arrange_draws, read_draws
from verify.judge.draws.cdf import Array, CdfTable
from verify.judge.draws.chains import average
from verify.judge.draws.posterior import posterior_of, table_of
from verify.judge.draws.results import DEFAULT_FALSE_ALARM, DrawsResult, ParameterCheck
from verify.judge.draws.scores import MIN_EFFECTIVE_DRAWS, TESTS_PER_PARAMETER, check_uniform, mean_test
from verify.judge.draws.tabulate import as_float
from verify.judge.results import Verdict
from verify.judge.solver import Solver
from verify.language.errors import CaseError
from verify.model.statements import Quantity

# Ties and lumps are broken at random, the same way each time.
_SEED = 20_240_229
# An atom may be a few roundings away from the float nearest to it.
_ATOM_SLACK = 1e-12


def check_files(
    solver: Solver, paths: Sequence[Path], *, columns: Mapping[str, str] | None = None, false_alarm: float
) -> DrawsResult:
    names = [variable.name for variable in solver.model.parameters]
    return _check(solver, read_draws(paths, names, columns or {}), false_alarm)


def check_arrays(solver: Solver, draws: object, *, false_alarm: float = DEFAULT_FALSE_ALARM) -> DrawsResult:
    return _check(
        solver, arrange_draws(draws, [variable.name for variable in solver.model.parameters]), false_alarm
    )


def _check(solver: Solver, draws: Mapping[str, Chains], false_alarm: float) -> DrawsResult:
    if not 0 < false_alarm <= 0.5:
        raise CaseError(f"the false-alarm rate must be above 0 and at most 0.5, not {false_alarm}")
    given = [variable for variable in solver.model.parameters if variable.name in draws]
    pairs = list(combinations(given, 2))
    chance = false_alarm / (TESTS_PER_PARAMETER * len(given) + len(pairs))
    impossible = _outside_support(solver, draws)
    checks = [
        _impossible(v.name, draws[v.name], impossible)
        if impossible.any()
        else _marginal(v.name, table_of(solver, v), draws[v.name], chance)
        for v in given
    ]
    sound = all(check.verdict is Verdict.CONFIRMED for check in checks)
    dependence = [text for a, b in pairs if sound and (text := _dependence(solver, (a, b), draws, chance))]
    return DrawsResult(solver.problem.title, false_alarm, tuple(checks), tuple(dependence))


def _rounding_range(chains: Chains, table: CdfTable) -> tuple[Array, Array]:
    """The values that each draw may have had before it was stored."""
    x = chains.values
    if chains.digits is None and not table.atoms.size:
        return x, x
    slack = np.abs(x) * _ATOM_SLACK
    if chains.digits is not None:
        with np.errstate(divide="ignore"):
            slack += 10.0 ** (np.floor(np.log10(np.abs(x))) - chains.digits + 1) / 2
    return x - slack, x + slack


def _outside_support(solver: Solver, draws: Mapping[str, Chains]) -> np.typing.NDArray[np.bool_]:
    posterior = posterior_of(solver)
    outside = np.logical_or.reduce([~np.isfinite(chains.values) for chains in draws.values()])
    if len(draws) < len(posterior.parameters) or outside.any():
        return np.asarray(outside)
    suspects = np.flatnonzero(
        posterior.log_density(*(draws[name].values for name in posterior.parameters)) == -np.inf
    )
    lows, highs, on_atom = [], [], np.zeros(suspects.size, bool)
    for variable in solver.model.parameters if suspects.size else ():
        chains, table = draws[variable.name], table_of(solver, variable)
        low, high = _rounding_range(Chains(chains.values[suspects], (), chains.digits), table)
        lows.append(np.nextafter(low, -np.inf))
        highs.append(np.nextafter(high, np.inf))
        on_atom |= np.searchsorted(table.atoms, low, side="left") < np.searchsorted(
            table.atoms, high, side="right"
        )
    if suspects.size:
        near = np.maximum(posterior.log_density(*lows), posterior.log_density(*highs))
        outside[suspects] = (near == -np.inf) & ~on_atom
    return np.asarray(outside)


def _impossible(name: str, chains: Chains, outside: np.typing.NDArray[np.bool_]) -> ParameterCheck:
    first, count = int(np.argmax(outside)), int(outside.sum())
    example = f"number {first + 1:,}, with {name} = {chains.values[first]:.6g}"
    finding = f"outside the support: {count:,} of the draws, the first being {example}"
    return ParameterCheck(name, Verdict.REFUTED, (finding,), chains.values.size, len(chains.lengths))


def _marginal(name: str, table: CdfTable, chains: Chains, chance: float) -> ParameterCheck:
    below, above = table.bounds(*_rounding_range(chains, table))
    spread, slowness = above - below, 1.0
    if spread.any():
        if spread.max() > 1 / MIN_EFFECTIVE_DRAWS:
            # The random part hides how slowly a chain moves between atoms, so measure that without it.
            plain = average(below + spread / 2, chains.lengths)
            stuck = below.size if spread[0] < 1 - 1 / below.size**0.5 else 1.0
            slowness = max(1.0, plain.overall / plain.variance) if plain.variance > 1e-20 else stuck
        below += spread * np.random.default_rng(_SEED).random(below.size)
    return check_uniform(name, np.clip(below, 0, 1), chains.lengths, chance, slowness)


def _dependence(
    solver: Solver, pair: tuple[sp.Symbol, sp.Symbol], draws: Mapping[str, Chains], chance: float
) -> str:
    """Right marginals can still be joined wrongly: test how often both lie at or below their medians."""

    def value(quantity: Quantity) -> float:
        return as_float(solver, solver.reference(quantity, 8))

    medians = {variable: value(Quantity("median", subjects=(variable,))) for variable in pair}
    both = sp.And(*(variable <= sp.Rational(repr(median)) for variable, median in medians.items()))
    expected = value(Quantity("P", subjects=(both,)))
    seen = np.logical_and(*(draws[variable.name].values <= median for variable, median in medians.items()))
    found = average(seen - expected, draws[pair[0].name].lengths)
    test = mean_test(found, expected * (1 - expected), seen.size, chance)
    if not test.fails or test.effective_draws * min(expected, 1 - expected) < MIN_EFFECTIVE_DRAWS / 8:
        return ""
    names = " and ".join(map(str, pair))
    shares = f"in {seen.mean():.1%} of the draws, and not {expected:.1%}"
    return f"{names} are both at or below their medians {shares}"
