"""The verdict on a claim about a stochastic run whose stream is not known."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import mpmath
from mpmath import mpf

from verify.estimators.methods import Method
from verify.estimators.plans import Job
from verify.estimators.ranges import Range, ranges
from verify.judge.results import Finding, Verdict, all_of, any_of
from verify.judge.runs.claims import Asserted
from verify.judge.runs.targets import number_of
from verify.judge.solver import Solver
from verify.judge.verdict import LEAST_DIGITS
from verify.model.landscape import landscape
from verify.model.tasks import Integral, placeholder


def judge_any_run(solver: Solver, method: Method, job: Job, asserted: Sequence[Asserted]) -> Finding:
    """A claim does not say what importance sampling drew from, so either proposal may bear it out."""
    if method.name != "importance":
        return _judge(solver, method, job, asserted, f"runs of {method.name}")
    fitted = _judge(solver, method, job, asserted, "runs of importance from a fitted t")
    if fitted.holds or job.target.prior is None:
        return fitted
    from_prior = replace(job, proposal="prior")
    return any_of([fitted, _judge(solver, method, from_prior, asserted, "runs of importance from the prior")])


def _judge(solver: Solver, method: Method, job: Job, asserted: Sequence[Asserted], runs: str) -> Finding:
    measure = job.target.density.measure
    mass, one_peak = None, False
    if not method.finds_modes:
        mass = number_of(solver.value(placeholder(Integral(measure)), LEAST_DIGITS))
    elif job.target.dimension == 1:
        land = landscape(measure)
        one_peak = land.complete and len(land.peaks) + len(land.poles) == 1
    reason = f"The {runs} vary too wildly at this n to find the range that holds 9,999 in 10,000."
    finding = Finding(Verdict.UNDECIDED, reason)
    for bounds in ranges(method, job, mass, one_peak):
        pairs = zip(asserted, bounds, strict=True)
        finding = all_of([_judge_range(claim, bound, runs) or finding for claim, bound in pairs])
        if finding.verdict is not Verdict.UNDECIDED:
            break
    return finding


def _judge_range(claim: Asserted, bound: Range, runs: str) -> Finding | None:
    def written(ends: tuple[mpf, mpf]) -> str:
        size, width = max(map(abs, ends)), ends[1] - ends[0]
        digits = 3 + (max(0, math.floor(mpmath.log10(size / width))) if 0 < width < math.inf else 9)
        return " to ".join(mpmath.nstr(end, digits) for end in ends)

    verdict = claim.of_range(bound.inner, bound.outer)
    if bound.outer and (verdict is False or (verdict and claim.is_inequality)):
        reason = f"At least 9,999 in 10,000 {runs} give {written(bound.outer)} ({bound.grounds})."
        return Finding(Verdict.CONFIRMED if verdict else Verdict.REFUTED, reason)
    if not bound.inner:
        return None
    spans = f"The range that holds 9,999 in 10,000 {runs} covers {written(bound.inner)} ({bound.grounds})"
    if verdict:
        return Finding(Verdict.CONFIRMED, f"{spans}.")
    why = (
        "the claim holds for some runs only"
        if claim.is_inequality
        else "it could not be told whether it reaches the claim"
    )
    return Finding(Verdict.UNDECIDED, f"{spans}, but {why}. Give rng= and seed= to replay the run.")
