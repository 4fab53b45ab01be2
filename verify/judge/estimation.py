"""One run of an estimator, and the verdict on a claim about its output."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import mpmath
from mpmath import mpf

from verify.estimators.goals import Moments, Quantiles, Smooth
from verify.estimators.methods import Method
from verify.estimators.outcome import EPSILON, Outcome
from verify.estimators.plans import Job, finished
from verify.estimators.precise import precise_value
from verify.estimators.ranges import Range, ranges
from verify.estimators.streams import REPLAYS
from verify.judge.numbers import as_mpf
from verify.judge.results import Finding, Verdict, all_of, any_of
from verify.judge.runs.claims import DIGITS, Asserted, asserted_numbers, shown
from verify.judge.runs.jobs import job_for, read_run, window_of, with_map
from verify.judge.runs.results import EstimatorResult
from verify.judge.runs.rows import as_reals
from verify.judge.runs.targets import number_of, target_for
from verify.judge.solver import Solver
from verify.language.errors import UnsupportedError
from verify.model.evidence import Diverges, Estimate, Evidence, Points, Region, Unknown
from verify.model.landscape import landscape
from verify.model.statements import Claim, EstimatorRun
from verify.model.tasks import Integral, placeholder

# Another program's run, with its own order of operations, may be this many roundings from ours.
_ROUNDINGS = 128
# Points are moved by a few roundings; the result may then stray by this many times what that does.
_NUDGE = 4 * EPSILON
_NUDGE_MARGIN = 4
# A claim this far from the result, as a share of it, is beyond anything that rounding did in a long run.
_LONG_RUN = 10**7
_PLAINLY_APART = 1e-5
# More points than this, tied for highest, mark a top too flat for floats.
_TRUE_TIES = 8
# Ball arithmetic must agree with an exact claim to this many digits.
_PRECISE_DIGITS = 36
_INTEGRALS = ("integral", "marginal", "normalizer")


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


@lru_cache(maxsize=64)
def _outcome(solver: Solver, run: EstimatorRun, nudge: float = 0.0) -> Outcome:
    method, job = job_for(solver, run)
    return finished(method.run(replace(job, nudge=nudge)))


def estimator_value(solver: Solver, run: EstimatorRun) -> Evidence:
    """The run's output, to the digits that floats give. A run with no seed takes the seed 0."""
    try:
        method, job = job_for(solver, run)
        if _is_unseeded(method, run) and job.n * job.target.density.rows > _LONG_RUN:
            return Unknown("the verdict needed no run, and one would take long")
        outcome = _outcome(solver, run)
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
    with mpmath.workdps(DIGITS):
        answers = [asserted_numbers(solver, claim, answer) for answer in claim.answers]
    finding = all_of(_judge_run(solver, run, asserted) for asserted in answers)
    goal = job_for(solver, run)[1].target.goal
    if finding.verdict is not Verdict.REFUTED or not isinstance(goal, Moments | Quantiles):
        return finding
    return replace(finding, reason=finding.reason + _other_normalisation(solver, run, answers))


def _other_normalisation(solver: Solver, run: EstimatorRun, answers: Sequence[Sequence[Asserted]]) -> str:
    other = replace(run, exact_marginal=not run.exact_marginal)
    if run.method == "metropolis":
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
        len(goal.levels) if isinstance(goal, Quantiles) else job.target.dimension if method.finds_modes else 1
    )
    if len(asserted) != count:
        return Finding(
            Verdict.REFUTED,
            f"The estimator gives {('one number', 'two numbers', 'three numbers')[count - 1]}.",
        )
    if _is_unseeded(method, run):
        proposals = ("t", "prior") if method.name == "importance" and job.target.prior else ("t",)
        return _first_to_hold(
            _judge_any_run(solver, method, replace(job, proposal=p), asserted) for p in proposals
        )
    return _OneRun(solver, run, method, job).judge(asserted)


def _is_unseeded(method: Method, run: EstimatorRun) -> bool:
    """A seed says which run is meant only together with the program that it was given to."""
    return method.stochastic and (run.rng is None or run.seed is None)


def _first_to_hold(findings: Iterator[Finding]) -> Finding:
    seen = []
    for finding in findings:
        seen.append(finding)
        if finding.holds:
            break
    return any_of(seen)


@dataclass(frozen=True)
class _OneRun:
    """A rule, a search or a replayed stream: one result, known up to floating-point error."""

    solver: Solver
    run: EstimatorRun
    method: Method
    job: Job

    def judge(self, asserted: Sequence[Asserted]) -> Finding:
        outcome = _outcome(self.solver, self.run)
        gives = f"{self._subject()} gives {shown(outcome.values, asserted)}"
        if not outcome.is_finite:
            return self._judge_not_finite(outcome, asserted, gives)
        error = self._error(outcome, asserted)
        flat = len(outcome.ties) >= _TRUE_TIES
        if flat:
            error += max(abs(a - b) for tie in outcome.ties for a, b in zip(tie, outcome.values, strict=True))
        points = [outcome.values, *(() if flat else outcome.ties)]
        # A search or a quantile gives one of its own points, so being within rounding of it is being it.
        picked = not flat and not isinstance(self.job.target.goal, Smooth) and self.method.order is not None
        verdicts = [
            [claim.of_value(value, error, picked) for claim, value in zip(asserted, point, strict=True)]
            for point in points
        ]
        for point, row in zip(points, verdicts, strict=True):
            if all(row):
                tied = "" if point is outcome.values else f", tied with {shown(point, asserted)}"
                return Finding(Verdict.CONFIRMED, f"{gives}{tied}.")
        if all(False in row for row in verdicts):
            return Finding(Verdict.REFUTED, f"{gives}.")
        if self._holds_precisely(asserted[0]):
            return Finding(
                Verdict.CONFIRMED, f"{gives}, and the same sum in {_PRECISE_DIGITS}-digit arithmetic agrees."
            )
        reason = f"{gives}, but rounding can move that by {mpmath.nstr(error, 1)}, which is too much to tell."
        return Finding(Verdict.UNDECIDED, reason)

    def _subject(self) -> str:
        counts = " × ".join(f"{count:,}" for count in self.job.counts)
        if self.run.rng and self.method.stochastic:
            return f"With {REPLAYS[self.run.rng].program}'s stream from seed {self.run.seed}, the run"
        return f"With n = {counts}, {self.method.name}"

    def _error(self, outcome: Outcome, asserted: Sequence[Asserted]) -> mpf:
        """From the same run with its points nudged, which also shows a point that sits on a jump."""
        apart = _PLAINLY_APART * abs(outcome.values[0])
        if self.job.n > _LONG_RUN and asserted[0].of_value(outcome.values[0], apart) is not None:
            return apart
        nudged = [_outcome(self.solver, self.run, nudge) for nudge in (-_NUDGE, _NUDGE)]
        moves = [abs(a - b) for other in nudged for a, b in zip(other.values, outcome.values, strict=True)]
        if self.method.finds_modes and outcome.ties:
            moves = []
        return _ROUNDINGS * outcome.rounding + _NUDGE_MARGIN * max(filter(mpmath.isfinite, moves), default=0)

    def _holds_precisely(self, claim: Asserted) -> bool:
        if self.method.rule is None or self.job.target.dimension > 1:
            return False
        (axis,) = self.job.target.density.axes
        on = (
            (axis.low, axis.high)
            if self.run.step is not None and not axis.whole
            else window_of(self.solver, self.run)
        )
        target = target_for(self.solver, self.run.target, on, self.run.exact_marginal, DIGITS)
        ball = precise_value(self.method.rule, target, self.job.n)
        if ball is None or not ball.is_finite():
            return False
        error = abs(as_mpf(ball)) / 10**_PRECISE_DIGITS if not ball.contains(0) else as_mpf(ball.rad()) * 2
        return as_mpf(ball.rad()) <= error and claim.of_value(as_mpf(ball), error, picked=True) is True

    def _judge_not_finite(self, outcome: Outcome, asserted: Sequence[Asserted], gives: str) -> Finding:
        value, claim = outcome.values[0], asserted[0]
        if mpmath.isinf(value) and not claim.is_inequality and self.run.target.name in _INTEGRALS:
            verdict = Verdict.CONFIRMED if claim.value == value else Verdict.REFUTED
            return Finding(verdict, f"{gives}: the integrand is infinite at one of its points.")
        reason = f"{gives}: the integrand is infinite at one of its points, or zero at all of them."
        both_undefined = mpmath.isnan(value) and mpmath.isnan(claim.value)
        return Finding(Verdict.CONFIRMED if both_undefined else Verdict.UNDECIDED, reason)


def _judge_any_run(solver: Solver, method: Method, job: Job, asserted: Sequence[Asserted]) -> Finding:
    measure = job.target.density.measure
    mass, one_peak = None, False
    if not method.finds_modes:
        mass = number_of(solver.value(placeholder(Integral(measure)), 8))
    elif job.target.dimension == 1:
        land = landscape(measure)
        one_peak = land.complete and len(land.peaks) + len(land.poles) == 1
    runs = f"runs of {method.name}" + (
        f" from the {'prior' if job.proposal == 'prior' else 'fitted t'}"
        if method.name == "importance"
        else ""
    )
    finding = Finding(
        Verdict.UNDECIDED,
        f"The {runs} vary too wildly at this n to find the range that holds 9,999 in 10,000.",
    )
    for bounds in ranges(method, job, mass, one_peak):
        found = all_of(
            _judge_range(claim, bound, runs) or finding for claim, bound in zip(asserted, bounds, strict=True)
        )
        if found.verdict is not Verdict.UNDECIDED:
            return found
        finding = found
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
