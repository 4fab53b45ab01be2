"""From an estimator's run as it was written to a job whose sizes and options have been checked."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Integral

import sympy as sp

from verify.estimators.constants import to_float
from verify.estimators.goals import Mode
from verify.estimators.methods import Method, method_named
from verify.estimators.plans import Job
from verify.estimators.streams import Stream
from verify.estimators.target import NARROW, Target
from verify.judge.runs.targets import Window, target_for
from verify.judge.solver import Solver
from verify.language.errors import CaseError
from verify.model.reading.claim import read_answer, read_quantity
from verify.model.regions import compare
from verify.model.statements import EstimatorRun, Number, Quantity

MAX_THREADS = 64
_SIZE = re.compile(
    r"(?P<base>\d{1,20})(\^|\*\*)(?P<power>\d{1,2})|\d[\d_]{0,30}(\.\d{0,20})?([eE]\+?\d{1,2})?"
)


def read_size(given: object) -> int:
    """A whole number, which may be written as 1e6 or 10^6."""
    if isinstance(given, int) and not isinstance(given, bool):
        return given
    found = _SIZE.fullmatch(str(given).strip())
    if found and found["power"]:
        return int(int(found["base"]) ** int(found["power"]))
    if not found or (size := Decimal(found[0])) != int(size):
        raise CaseError(f'n must be a whole number, such as 1000, 1e6 or 10^6, not "{str(given)[:40]}"')
    return int(size)


def read_run(
    solver: Solver,
    quantity: str,
    method: str | None,
    *,
    n: object = None,
    step: object = None,
    on: object = None,
    marginal: str | None = None,
    rng: str | None = None,
    seed: int | None = None,
) -> EstimatorRun:
    """The run that `method(quantity, n=...)` would be in a claim; `quantity` may be that whole text."""
    found = read_quantity(quantity, solver.problem)
    if isinstance(found, EstimatorRun):
        if any(option is not None for option in (method, n, step, on, marginal, rng, seed)):
            raise CaseError(f'"{quantity}" already names an estimator; give only the quantity within it')
        return found
    if marginal not in (None, "exact", "estimated"):
        raise CaseError(f'marginal is "exact" or "estimated", not "{marginal}"')
    if seed is not None and not isinstance(seed, Integral):
        raise CaseError("the seed must be a whole number")
    return EstimatorRun(
        method_named(method or "").name,
        found,
        n=None if n is None else read_size(n),
        step=None if step is None else _read_number(solver, step),
        on=None if on is None else _read_range(solver, on),
        exact_marginal=marginal == "exact",
        rng=rng and rng.lower(),
        seed=None if seed is None else int(seed),
    )


def _read_number(solver: Solver, given: object) -> sp.Expr:
    # Read as the answer to a claim about any quantity that is one number.
    answer = read_answer(str(given), Quantity("marginal"), solver.problem).answers[0]
    if not isinstance(answer, Number):
        raise CaseError(f'"{given}" is not a number')
    return answer.value


def _read_range(solver: Solver, given: object) -> Window:
    ends = given if isinstance(given, tuple | list) else str(given).strip("[] ").split(",")
    if len(ends) != 2:
        raise CaseError("the range needs two numbers, the lower first, such as 0,10")
    return _read_number(solver, ends[0]), _read_number(solver, ends[1])


def job_for(
    solver: Solver, run: EstimatorRun, *, proposal: str = "t", threads: int | None = None
) -> tuple[Method, Job]:
    on, counts = window_of(solver, run), None
    target = target_for(solver, run.target, on, run.exact_marginal)
    method = method_for(run.method, target)
    if run.step is not None:
        on, counts = _stepped(method, target, solver.model.bind(run.step), on)
        target = target_for(solver, run.target, on, run.exact_marginal)
    if (run.n is None) == (counts is None):
        raise CaseError(f"give {method.name} either n or step, as in {method.name}({run.target.text}, n=100)")
    counts = checked_counts(method, target, counts or counts_for(method, target, run.n or 0))
    if run.n is not None and math.prod(counts) != run.n:
        what = "a square" if target.dimension == 2 else "a cube"
        raise CaseError(
            f"n counts all the cells of the grid, so it must be {what}, such as {math.prod(counts)}"
        )
    return method, Job(
        target,
        counts,
        stream_for(method, target, run, counts),
        checked_proposal(proposal),
        checked_threads(threads),
    )


def method_for(name: str, target: Target) -> Method:
    # A course's "Monte Carlo" mode is the highest of its uniform draws.
    is_search = name == "monte_carlo" and isinstance(target.goal, Mode)
    method = method_named("random_search" if is_search else name)
    if reason := method.unfit_for(target):
        raise CaseError(f"{method.name} {reason}")
    return method


def with_map(target: Target, name: str | None) -> Target:
    """By default the textbook's, unless that leaves a product grid no hope of resolving the density."""
    if name not in (None, "textbook", "fitted"):
        raise CaseError(f'the map is "textbook" or "fitted", not "{name}"')
    is_fitted = name == "fitted" if name else target.dimension > 1 and target.width_in_u < NARROW
    return replace(target, fitted_map=True) if is_fitted else target


def window_of(solver: Solver, run: EstimatorRun) -> Window:
    return run.on and (solver.model.bind(run.on[0]), solver.model.bind(run.on[1]))


def stepped_window(solver: Solver, run: EstimatorRun) -> Window:
    """The range that the run covers, which its step may cut short."""
    on = window_of(solver, run)
    if run.step is None:
        return on
    target = target_for(solver, run.target, on, run.exact_marginal)
    return _stepped(method_for(run.method, target), target, solver.model.bind(run.step), on)[0]


def counts_for(method: Method, target: Target, n: int) -> tuple[int, ...]:
    """The intervals along each axis of the grid whose cells come nearest to n; for draws, just n."""
    if not method.on_grid or target.dimension == 1 or not 0 < n <= method.limit(target):
        return (n,)
    return (
        method.multiple * max(1, round(n ** (1 / target.dimension) / method.multiple)),
    ) * target.dimension


def checked_counts(method: Method, target: Target, counts: tuple[int, ...]) -> tuple[int, ...]:
    limit = method.limit(target)
    if not 0 < math.prod(counts) <= limit:
        raise CaseError(f"n for {method.name} must be from 1 to {limit:,} here")
    if any(count % method.multiple for count in counts):
        raise CaseError(f"{method.name} works in pairs, so n must be even")
    return counts


def _stepped(method: Method, target: Target, step: sp.Expr, on: Window) -> tuple[Window, tuple[int, ...]]:
    """As in R's `seq`, a step that does not divide the range stops short of its end."""
    axes = target.density.axes
    if not method.on_grid or (method.order is None):
        raise CaseError(f"{method.name} has no step; give n")
    if compare(step, sp.S.Zero) != 1:
        raise CaseError("the step must be a positive number")
    lengths = [axis.high - axis.low for axis in axes]
    if not all(length.is_number and length.is_finite for length in lengths):
        raise CaseError("a step needs a finite range; add one, such as on=[0, 10], or give n")
    counts = tuple(int(min(to_float(length / step), 1e300) * (1 + 1e-14)) for length in lengths)
    if 0 in counts:
        raise CaseError("the step is longer than the range")
    if all(count * step == length for count, length in zip(counts, lengths, strict=True)):
        return on, counts
    if len(axes) > 1 or axes[0].whole:
        raise CaseError("the step must divide the range of each parameter")
    return (axes[0].low, axes[0].low + counts[0] * step), counts


def stream_for(
    method: Method, target: Target, run: EstimatorRun, counts: Sequence[int], replicate: int = 0
) -> Stream:
    """A replayed stream's further replicates take the seeds that follow."""
    if run.rng is not None and method.stochastic:
        if not method.replays or target.dimension > 1:
            raise CaseError(
                "rng= replays monte_carlo, antithetic, stratified or random_search on one parameter"
            )
        return Stream((run.seed or 0) + replicate, run.rng)
    return Stream(run.seed or 0, key=(math.prod(counts), replicate))


def checked_proposal(proposal: str) -> str:
    if proposal not in ("t", "prior"):
        raise CaseError(f'the proposal is "t" or "prior", not "{proposal}"')
    return proposal


def checked_threads(threads: int | None) -> int | None:
    if threads is not None and (not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS):
        raise CaseError(f"threads must be a whole number from 1 to {MAX_THREADS}")
    return threads
