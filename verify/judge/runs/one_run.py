"""The verdict on a claim about a run that can be repeated exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import mpmath
from mpmath import mpf

from verify.estimators.goals import Smooth
from verify.estimators.methods import Law, Method
from verify.estimators.outcome import EPSILON, Outcome
from verify.estimators.plans import Job, finished
from verify.estimators.precise import precise_value
from verify.estimators.streams import REPLAYS
from verify.judge.results import Finding, Verdict
from verify.judge.runs.claims import DIGITS, Asserted, shown
from verify.judge.runs.jobs import job_for, stepped_window
from verify.judge.runs.targets import target_for
from verify.judge.solver import Solver
from verify.model.conversions import as_mpf
from verify.model.statements import EstimatorRun

# Another program's run, with its own order of operations, may be this many roundings from ours.
_ROUNDINGS = 128
# Points are moved by a few roundings; the result may then stray by this many times what that does.
_NUDGE = 4 * EPSILON
_NUDGE_MARGIN = 4
LONG_RUN = 10**7
# A long run is not repeated to measure its rounding if the claim is this many roundings from the edge.
_PLAINLY_APART = 1e10
# More points than this, tied for highest, mark a top too flat for floats.
_TRUE_TIES = 8
# Ball arithmetic must agree with an exact claim to this many digits.
_PRECISE_DIGITS = 36
_INTEGRALS = ("integral", "marginal", "normalizer")


@lru_cache(maxsize=64)
def outcome_of(solver: Solver, run: EstimatorRun, nudge: float = 0.0) -> Outcome:
    method, job = job_for(solver, run)
    return finished(method.run(replace(job, nudge=nudge, careful=True)))


@dataclass(frozen=True)
class OneRun:
    """A rule, a search or a replayed stream: one result, known up to floating-point error."""

    solver: Solver
    run: EstimatorRun
    method: Method
    job: Job

    def judge(self, asserted: Sequence[Asserted]) -> Finding:
        outcome = outcome_of(self.solver, self.run)
        gives = f"{self._subject()} gives {shown(outcome.values, asserted)}"
        finding = (self._judge_finite if outcome.is_finite else self._judge_not_finite)(
            outcome, asserted, gives
        )
        # This can overrule a refutation, since a formula can cancel in a way that no nudge shows.
        if not finding.holds and self._holds_precisely(asserted[0]):
            return Finding(
                Verdict.CONFIRMED, f"{gives}; in {_PRECISE_DIGITS}-digit arithmetic the claim holds."
            )
        return finding

    def _judge_finite(self, outcome: Outcome, asserted: Sequence[Asserted], gives: str) -> Finding:
        error = self._error(outcome, asserted)
        flat = len(outcome.ties) >= _TRUE_TIES
        if flat:
            error += max(abs(a - b) for tie in outcome.ties for a, b in zip(tie, outcome.values, strict=True))
        points = [outcome.values, *(() if flat else outcome.ties)]
        # A search or a quantile gives one of its own points, so being within rounding of it is being it.
        gives_a_node = not isinstance(self.job.target.goal, Smooth) and self.method.law is not Law.BRACKET
        picked = gives_a_node and error <= 2 * _ROUNDINGS * outcome.rounding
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
        reason = f"{gives}, but rounding can move that by {mpmath.nstr(error, 1)}, which is too much to tell."
        return Finding(Verdict.UNDECIDED, reason)

    def _subject(self) -> str:
        counts = " × ".join(f"{count:,}" for count in self.job.counts)
        if self.run.rng and self.method.stochastic:
            return f"With {REPLAYS[self.run.rng].program}'s stream from seed {self.run.seed}, the run"
        return f"With n = {counts}, {self.method.name}"

    def _error(self, outcome: Outcome, asserted: Sequence[Asserted]) -> mpf:
        """From the same run with its points nudged, which also shows a point that sits on a jump."""
        apart = _PLAINLY_APART * outcome.rounding
        if self.job.n > LONG_RUN and asserted[0].of_value(outcome.values[0], apart) is not None:
            return apart
        nudged = [outcome_of(self.solver, self.run, nudge) for nudge in (-_NUDGE, _NUDGE)]
        moves = [abs(a - b) for other in nudged for a, b in zip(other.values, outcome.values, strict=True)]
        if self.method.finds_modes and outcome.ties:
            moves = []
        return _ROUNDINGS * outcome.rounding + _NUDGE_MARGIN * max(filter(mpmath.isfinite, moves), default=0)

    def _holds_precisely(self, claim: Asserted) -> bool:
        if self.method.rule is None or self.job.target.dimension > 1:
            return False
        on = stepped_window(self.solver, self.run)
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
