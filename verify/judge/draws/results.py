"""The outcome of checking draws, as plain records."""

from __future__ import annotations

from dataclasses import dataclass

from verify.judge.results import Status, Verdict

DEFAULT_FALSE_ALARM = 0.001


@dataclass(frozen=True)
class ParameterCheck:
    """What the draws of one parameter showed.

    `shift` is in posterior standard deviations and `width` is a ratio, both of normal scores. The
    `visible_` fields are the errors that these draws would have shown 19 times in 20. `ecdf_gap` is the
    draws' cdf less the true one, at evenly spaced probabilities.
    """

    parameter: str
    verdict: Verdict
    findings: tuple[str, ...]
    draws: int
    chains: int
    effective_draws: float = 0.0
    shift: float = 0.0
    width: float = 1.0
    visible_shift: float | None = None
    visible_width: float | None = None
    ecdf_gap: tuple[float, ...] = ()


@dataclass(frozen=True)
class DrawsResult:
    """`confirmed` means that no difference was found. `dependence` holds findings on pairs of parameters."""

    title: str
    false_alarm: float
    parameters: tuple[ParameterCheck, ...]
    dependence: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        verdicts = {check.verdict for check in self.parameters}
        if self.dependence or Verdict.REFUTED in verdicts:
            return Verdict.REFUTED
        return Verdict.UNDECIDED if Verdict.UNDECIDED in verdicts else Verdict.CONFIRMED

    @property
    def status(self) -> Status:
        return {Verdict.REFUTED: Status.REFUTED, Verdict.UNDECIDED: Status.UNDECIDED}.get(
            self.verdict, Status.ALL_HOLD
        )
