"""The estimators, one row each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any

from verify.estimators import rules, samplers, searches
from verify.estimators.goals import Mode, Total
from verify.estimators.integration import Planner, integrate
from verify.estimators.outcome import Outcome
from verify.estimators.plans import Job, Progress
from verify.estimators.target import Target
from verify.language.errors import CaseError, suggestion

# About a minute's work on two cores.
MAX_N = 10**10
# A quantile keeps every point in memory to sort it.
MAX_QUANTILE_N = 10**7


class Law(Enum):
    """The theory that gives a method's rate."""

    EULER_MACLAURIN = auto()
    GAUSS = auto()
    DOUBLE_EXPONENTIAL = auto()
    CENTRAL_LIMIT = auto()
    STRATIFIED = auto()
    SPACING = auto()
    BRACKET = auto()


@dataclass(frozen=True)
class Method:
    """`order` is the power of 1/n in the error for an ordinary smooth integrand of one variable.

    `sizes` are the default n of a table. A method `on_grid` has n cells, and a `multiple` of them along
    each axis. One that `replays` uses one uniform a draw, in order, as a script would.
    """

    name: str
    summary: str
    run: Callable[[Job], Progress[Outcome]]
    law: Law
    order: float | None
    sizes: tuple[int, ...]
    stochastic: bool = False
    finds_modes: bool = False
    finds_totals: bool = True
    on_grid: bool = False
    fitted: bool = False
    replays: bool = False
    multiple: int = 1
    replicates: int = 100
    max_n: int = MAX_N
    max_dimension: int = 3
    rule: rules.Rule | None = None
    draws: Callable[[Job], samplers.Draws] | None = None

    def unfit_for(self, target: Target) -> str | None:
        """Why this method cannot estimate the target's goal, if it cannot."""
        goal = target.goal
        if isinstance(goal, Mode) != self.finds_modes:
            searches = ", ".join(method.name for method in METHODS.values() if method.finds_modes)
            return "finds only a mode" if self.finds_modes else f"cannot find a mode; use one of {searches}"
        normalised = not isinstance(goal, Mode) and not isinstance(goal, Total) and goal.marginal is None
        if not self.finds_totals and not normalised:
            return "never sees the normalising constant; importance does"
        if target.dimension > self.max_dimension:
            return f"works on at most {self.max_dimension} parameter{'s' * (self.max_dimension > 1)}"
        return None

    def limit(self, target: Target) -> int:
        """The largest n. Each row of data that has no sufficient statistic counts against it."""
        by_goal = MAX_QUANTILE_N if target.sorts else MAX_N
        return int(min(self.max_n**target.dimension, by_goal, MAX_N // target.density.rows))


_CELLS = (10, 20, 40, 80, 160, 320)
_NODES = (4, 8, 16, 32, 64, 128)
_DRAWS = (10**2, 10**3, 10**4, 10**5)


def _rule(name: str, summary: str, rule: rules.Rule, law: Law, order: float | None, **more: Any) -> Method:
    run = partial(integrate, partial(rules.product_rule, rule))
    return Method(
        name, summary, run, law, order, _CELLS if order else _NODES, on_grid=True, rule=rule, **more
    )


def _sampler(name: str, summary: str, planner: Planner, law: Law, order: float, **more: Any) -> Method:
    options: dict[str, Any] = {"sizes": _DRAWS, **more}
    return Method(name, summary, partial(integrate, planner), law, order, stochastic=True, **options)


def _average(name: str, summary: str, draws: Callable[[Job], samplers.Draws], **more: Any) -> Method:
    planner = partial(samplers.independent, draws)
    return _sampler(name, summary, planner, Law.CENTRAL_LIMIT, 0.5, draws=draws, **more)


_ROWS = (
    _rule("left", "rectangles at the left end of n intervals", rules.LEFT, Law.EULER_MACLAURIN, 1),
    _rule("midpoint", "rectangles at the middle of n intervals", rules.MIDPOINT, Law.EULER_MACLAURIN, 2),
    _rule("trapezoid", "trapezoids on n intervals", rules.TRAPEZOID, Law.EULER_MACLAURIN, 2),
    _rule("simpson", "parabolas on pairs of n intervals", rules.SIMPSON, Law.EULER_MACLAURIN, 4, multiple=2),
    _rule(
        "gauss_legendre",
        "one Gaussian rule with n nodes",
        rules.GaussLegendre(),
        Law.GAUSS,
        None,
        max_n=10**4,
    ),
    _rule("tanh_sinh", "n steps, crowded towards the ends", rules.TanhSinh(), Law.DOUBLE_EXPONENTIAL, None),
    _average("monte_carlo", "the mean of h(u) at n uniform draws", samplers.plain, replays=True),
    _average(
        "antithetic", "n/2 draws u, each paired with 1 - u", samplers.antithetic, replays=True, multiple=2
    ),
    _sampler(
        "stratified",
        "one uniform draw in each of n intervals",
        samplers.stratified,
        Law.STRATIFIED,
        1.5,
        on_grid=True,
        replays=True,
    ),
    _sampler(
        "sobol",
        f"n Sobol points, in {samplers.SCRAMBLES} scramblings",
        samplers.sobol,
        Law.STRATIFIED,
        1.5,
        sizes=(2**7, 2**10, 2**13, 2**16),
        replicates=20,
    ),
    _average("importance", "n weighted draws from a proposal", samplers.importance, fitted=True),
    _average(
        "rejection", "n proposals from a fitted t, each kept or rejected", samplers.rejection, fitted=True
    ),
    _sampler(
        "metropolis",
        "n random-walk steps, shared among many chains",
        samplers.metropolis,
        Law.CENTRAL_LIMIT,
        0.5,
        fitted=True,
        finds_totals=False,
        replicates=20,
    ),
    Method(
        "grid",
        "the highest of n + 1 evenly spaced points",
        searches.grid_search,
        Law.SPACING,
        1,
        (10, 10**2, 10**3, 10**4, 10**5),
        finds_modes=True,
        on_grid=True,
    ),
    Method(
        "golden_section",
        "a bracket cut n times in the golden ratio",
        searches.golden_section,
        Law.BRACKET,
        None,
        (5, 10, 20, 30, 40),
        finds_modes=True,
        max_n=1000,
        max_dimension=1,
    ),
    Method(
        "random_search",
        "the highest of n uniform draws",
        searches.random_search,
        Law.SPACING,
        1,
        _DRAWS,
        stochastic=True,
        finds_modes=True,
        replays=True,
    ),
)
METHODS = {method.name: method for method in _ROWS}


def method_named(name: str) -> Method:
    if name not in METHODS:
        hint = suggestion(name, METHODS) or f"; the methods are {', '.join(METHODS)}"
        raise CaseError(f'unknown method "{name}"{hint}' if name else f"name a method{hint}")
    return METHODS[name]
