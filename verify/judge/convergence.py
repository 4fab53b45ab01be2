"""Each estimator's error against n, beside what theory predicts for this integrand."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from verify.estimators.methods import METHODS, Law, Method, method_named
from verify.estimators.outcome import Outcome
from verify.estimators.plans import Job, Progress, finished
from verify.estimators.smoothness import smoothness
from verify.estimators.target import NARROW, Target
from verify.estimators.theory import NO_LIMIT, predict
from verify.judge.runs import jobs, wording
from verify.judge.runs.results import Convergence, Row
from verify.judge.runs.rows import TrueValue, as_reals, row_of
from verify.judge.runs.targets import reference_digits, target_for
from verify.judge.solver import Solver
from verify.judge.wording import value_text
from verify.language.errors import CaseError
from verify.model.budget import within
from verify.model.evidence import Diverges, Evidence, Unknown
from verify.model.statements import EstimatorRun

MAX_REPLICATES = 10_000
MAX_SIZES = 100
_FOR_ONE = ("midpoint", "trapezoid", "simpson", "gauss_legendre", "monte_carlo", "importance")
_FOR_SEVERAL = ("midpoint", "gauss_legendre", "monte_carlo", "sobol", "importance")
# The points that a default row may take, over all its replicates: a tenth of a second or so.
_ROW_POINTS = 10**7
# A point that must be sorted costs about this many that are only summed.
_SORTING_COST = 4
_UPDATE_SECONDS = 0.1
_THEORY_SECONDS = 1.0


@dataclass(frozen=True)
class _Column:
    """One method's work: a job for each n, and how many times it is run."""

    method: Method
    run: EstimatorRun
    jobs: Sequence[tuple[Job, int]]

    @property
    def points(self) -> int:
        return sum(job.n * replicates for job, replicates in self.jobs)


def converge(
    solver: Solver,
    quantity: str | None = None,
    *,
    method: str | Iterable[str] | None = None,
    n: object = None,
    on: object = None,
    map: str | None = None,
    marginal: str | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    rng: str | None = None,
    proposal: str = "t",
    threads: int | None = None,
) -> Iterator[Convergence]:
    """Yields the table as it grows. `method` and `n` take one value, several, or text such as "10,50,1e3"."""
    names = [str(name).lower() for name in _listed(method)]
    sizes = sorted({jobs.read_size(size) for size in _listed(n)})
    if len(sizes) > MAX_SIZES:
        raise CaseError(f"give at most {MAX_SIZES} values of n")
    if replicates is not None and not (isinstance(replicates, int) and 1 <= replicates <= MAX_REPLICATES):
        raise CaseError(f"the number of replicates must be from 1 to {MAX_REPLICATES:,}")
    quantity = quantity or _default_quantity(solver, names)
    run = jobs.read_run(solver, quantity, "midpoint", on=on, marginal=marginal, rng=rng, seed=seed)
    target = target_for(solver, run.target, jobs.window_of(solver, run), run.exact_marginal)
    target = jobs.with_map(target, map)
    template = Job(
        target, (1,), proposal=jobs.checked_proposal(proposal), threads=jobs.checked_threads(threads)
    )
    methods = _methods(target, names, sizes, replayed=rng is not None)
    yield from _table(solver, run, target, [_column(m, run, template, sizes, replicates) for m in methods])


def _listed(given: object) -> list[object]:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    if isinstance(given, Iterable):
        return [item for part in given for item in _listed(part)]
    return [] if given is None else [given]


def _default_quantity(solver: Solver, names: Sequence[str]) -> str:
    if solver.problem.integral:
        return "integral"
    if names and all(name != "all" and method_named(name).finds_modes for name in names):
        return "mode"
    parameters = solver.problem.parameters
    return "mean" if len(parameters) == 1 else f"mean({parameters[0].name})"


def _methods(target: Target, names: Sequence[str], sizes: Sequence[int], replayed: bool) -> list[Method]:
    if names and "all" not in names:
        return [jobs.method_for(name, target) for name in dict.fromkeys(names)]
    usual = _FOR_ONE if target.dimension == 1 else _FOR_SEVERAL
    offered = [
        m for m in METHODS.values() if not m.unfit_for(target) and (names or m.finds_modes or m.name in usual)
    ]
    offered = [m for m in offered if m.replays or not (m.stochastic and replayed)]
    # Sizes meant for one kind of method may suit no other; with none left, the first says why.
    return [m for m in offered if all(_suits(m, target, n) for n in sizes)] or offered[:1]


def _suits(method: Method, target: Target, n: int) -> bool:
    return n <= method.limit(target) and (target.dimension > 1 or n % method.multiple == 0)


def _column(
    method: Method, run: EstimatorRun, template: Job, sizes: Sequence[int], replicates: int | None
) -> _Column:
    target = template.target
    grids = dict.fromkeys(jobs.counts_for(method, target, n) for n in sizes or _default_sizes(method, target))
    work = []
    for counts in grids:
        stream = jobs.stream_for(method, target, run, jobs.checked_counts(method, target, counts))
        job = replace(template, counts=counts, stream=stream)
        affordable = max(1, min(method.replicates, _ROW_POINTS // (job.n * _cost(target))))
        work.append((job, (replicates or affordable) if method.stochastic else 1))
    return _Column(method, run, work)


def _cost(target: Target) -> int:
    return (target.density.cost + target.dimension - 1) * (_SORTING_COST if target.sorts else 1)


def _default_sizes(method: Method, target: Target) -> list[int]:
    """The method's own, raised to resolve a narrow peak, and cut to what is quick."""
    dimension, sizes = target.dimension, list(method.sizes)
    width = target.width_in_u
    if not method.stochastic and method.law is not Law.BRACKET:
        if dimension > 1:
            sizes = [count**dimension for count in (4, 8, 16, 32, 64, 128, 256)]
        elif 0 < width < 2 * NARROW:
            finer = min(0.1 / width, method.max_n / 10 / sizes[-1], _ROW_POINTS / 10 / sizes[-1])
            sizes = [n * 10 ** max(0, math.floor(math.log10(finer))) for n in sizes]
    most = min(method.limit(target), _ROW_POINTS // (_cost(target) * (5 if method.stochastic else 1)))
    return [n for n in sizes if n <= most] or [max(4, most // 20 * 2), max(8, most // 2 * 2)]


def _table(
    solver: Solver, run: EstimatorRun, target: Target, columns: Sequence[_Column]
) -> Iterator[Convergence]:
    digits = reference_digits(solver) + 2 * (target.dimension == 1)
    evidence = solver.strongest(run.target, digits)
    table, truth = _heading(solver, run, target, evidence, digits)
    shape = (
        None if columns[0].method.finds_modes else within(_THEORY_SECONDS, lambda: smoothness(target), None)
    )
    total, done, updated = sum(column.points for column in columns), 0, time.monotonic()
    yield table
    for column in columns:
        method, earlier = column.method, table.series
        prediction = predict(method, target, shape, [job.n for job, _ in column.jobs[-3:]])
        if isinstance(evidence, Diverges) and prediction.words != NO_LIMIT.words:
            prediction = NO_LIMIT
        rows: list[Row] = []
        for job, replicates in column.jobs:
            results: list[tuple[Outcome, float]] = []
            for share in _replicated(column, job, replicates, results):
                if time.monotonic() > updated + _UPDATE_SECONDS:
                    updated = time.monotonic()
                    yield replace(table, progress=(done + share * job.n * replicates) / (total + 1))
            outcomes, seconds = zip(*results, strict=True)
            rows.append(
                row_of(method, job.n, outcomes, sum(seconds) / replicates, truth, rows[-1] if rows else None)
            )
            series = wording.series_of(method, rows, prediction, job.proposal)
            done += job.n * replicates
            yield (table := replace(table, series=(*earlier, series), progress=done / total))


def _heading(
    solver: Solver, run: EstimatorRun, target: Target, evidence: Evidence, digits: int
) -> tuple[Convergence, TrueValue | None]:
    truth = TrueValue.of(solver.evaluated(evidence, digits), run.target.name == "mode")
    notes = list(wording.notes(target, truncated=run.on is not None))
    text = value_text(solver, evidence, min(digits, 15)) if not isinstance(evidence, Unknown) else "not known"
    if isinstance(evidence, Diverges):
        notes.append(
            f"There is no finite value to converge to, however settled the estimates look: {evidence.reason}."
        )
    elif truth is None:
        notes.append(
            f"No errors can be given: {getattr(evidence, 'reason', 'the true value is not finite')}."
        )
    maps, integrand = wording.maps_and_integrand(target)
    value = as_reals(truth.first) if truth else None
    return Convergence(run.target.text, value, text, maps, integrand, tuple(notes)), truth


def _replicated(
    column: _Column, job: Job, replicates: int, results: list[tuple[Outcome, float]]
) -> Progress[None]:
    """Adds each replicate's outcome and time to `results`."""
    method = column.method
    if job is column.jobs[0][0]:
        # A tiny run first keeps compiling and importing off the clock.
        finished(method.run(replace(job, counts=(2,) * len(job.counts), stream=replace(job.stream))))
    for replicate in range(replicates):
        stream = jobs.stream_for(method, job.target, column.run, job.counts, replicate)
        start, progress = time.perf_counter(), method.run(replace(job, stream=stream))
        try:
            while True:
                yield (replicate + next(progress)) / replicates
        except StopIteration as stop:
            results.append((stop.value, time.perf_counter() - start))
