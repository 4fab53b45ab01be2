"""One run of an estimator, and the verdict on a claim about its output."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import mpmath

from verify.estimators.goals import Moments, Quantiles
from verify.estimators.methods import Method, method_named
from verify.estimators.plans import finished
from verify.judge.results import Finding, Verdict, all_of
from verify.judge.runs.any_run import judge_any_run
from verify.judge.runs.claims import Asserted, asserted_numbers
from verify.judge.runs.jobs import job_for, read_run, with_map
from verify.judge.runs.one_run import LONG_RUN, OneRun, outcome_of
from verify.judge.runs.results import EstimatorResult
from verify.judge.runs.rows import as_reals
from verify.judge.solver import Solver
from verify.language.errors import UnsupportedError
from verify.model.evidence import Diverges, Estimate, Evidence, Points, Region, Unknown
from verify.model.statements import Claim, EstimatorRun


def estimate(
    solver: Solver,
    quantity: str,
    *,
    method: str | None = None,
    n: object = None,
    step: object = None,
    on: object = None,
    map: str = "textbook",
    marginal: str | None = None,
    rng: str | None = None,
    seed: int | None = None,
    proposal: str = "t",
    threads: int | None = None,
) -> EstimatorResult:
    """The options are those of a claim, which `quantity` may also hold: "midpoint(mean, n=10)"."""
    run = read_run(solver, quantity, method, n=n, step=step, on=on, marginal=marginal, rng=rng, seed=seed)
    chosen, job = job_for(solver, run, proposal=proposal, threads=threads)
    outcome = finished(chosen.run(replace(job, target=with_map(job.target, map))))
    errors = as_reals(outcome.standard_errors) if outcome.standard_errors else None
    return EstimatorResult(run.target.text, chosen.name, job.n, as_reals(outcome.values), errors)


def estimator_value(solver: Solver, run: EstimatorRun) -> Evidence:
    """The run's output, to the digits that floats give. A run with no seed takes the seed 0."""
    try:
        method, job = job_for(solver, run)
        if _is_unseeded(method, run) and job.n * job.target.density.rows > LONG_RUN:
            return Unknown("the verdict needed no run, and one would take long")
        outcome = outcome_of(solver, run)
    except UnsupportedError as error:
        return Unknown(error.message)
    if not outcome.is_finite:
        sign = 0 if any(map(mpmath.isnan, outcome.values)) else int(mpmath.sign(outcome.values[0]))
        return Diverges(sign, "the estimator gives no finite value", proved=False)
    values = tuple(Estimate(value, 8 * outcome.rounding) for value in outcome.values)
    if len(values) == 1:
        return values[0]
    return Points((values,)) if run.target.name == "mode" else Region(((values[0], values[1]),))


def judge_estimator(solver: Solver, claim: Claim) -> Finding:
    run = claim.quantity
    assert isinstance(run, EstimatorRun)
    answers = [asserted_numbers(solver, claim, answer) for answer in claim.answers]
    finding = all_of(_judge_run(solver, run, asserted) for asserted in answers)
    goal = job_for(solver, run)[1].target.goal
    if finding.verdict is not Verdict.REFUTED or not isinstance(goal, Moments | Quantiles):
        return finding
    return replace(finding, reason=finding.reason + _other_normalisation(solver, run, answers))


def _other_normalisation(solver: Solver, run: EstimatorRun, answers: Sequence[Sequence[Asserted]]) -> str:
    other = replace(run, exact_marginal=not run.exact_marginal)
    if not method_named(run.method).finds_totals:
        return ""
    try:
        if not all(_judge_run(solver, other, asserted).holds for asserted in answers):
            return ""
    except UnsupportedError:
        return ""
    if other.exact_marginal:
        return " The claim does hold if the true marginal is the divisor: add marginal=exact."
    return " The claim does hold if the estimator's own marginal is the divisor: leave out marginal=exact."


def _judge_run(solver: Solver, run: EstimatorRun, asserted: Sequence[Asserted]) -> Finding:
    method, job = job_for(solver, run)
    goal = job.target.goal
    count = (
        len(goal.levels) if isinstance(goal, Quantiles) else len(goal.weights) if method.finds_modes else 1
    )
    if len(asserted) != count:
        return Finding(Verdict.REFUTED, f"The estimator gives {count} number{'s' * (count > 1)}.")
    if _is_unseeded(method, run):
        return judge_any_run(solver, method, job, asserted)
    return OneRun(solver, run, method, job).judge(asserted)


def _is_unseeded(method: Method, run: EstimatorRun) -> bool:
    """A seed says which run is meant only together with the program that it was given to."""
    return method.stochastic and (run.rng is None or run.seed is None)
