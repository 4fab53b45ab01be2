"""Verdicts as plain records, which a caller can hold without importing SymPy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any

# The time allowed for one case.
DEFAULT_SECONDS = 30.0


class Verdict(StrEnum):
    PROVED = "proved"
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Finding:
    """A verdict with a reason that a student can follow.

    `right_at_data` marks a general formula that is right at the case's data and wrong elsewhere.
    """

    verdict: Verdict
    reason: str
    right_at_data: bool = False

    @property
    def holds(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.CONFIRMED)


@dataclass(frozen=True)
class ClaimResult:
    """A claim's verdict and reason, or else the `error` that kept it from having one.

    `exact` and `value` are the true value's closed form and digits, where known. `fault` marks an error
    as the toolkit's own. `slips` are the common mistakes that would give a refuted answer.
    """

    claim: str
    verdict: Verdict | None = None
    reason: str = ""
    reading: str = ""
    exact: str | None = None
    value: str | None = None
    slips: tuple[str, ...] = ()
    error: str | None = None
    fault: bool = False

    @property
    def holds(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.CONFIRMED)


@dataclass(frozen=True)
class ModelAsRead:
    """The label, text and LaTeX of each line of a case, and notes on how it was taken."""

    lines: tuple[tuple[str, str, str], ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class KeyAnswer:
    """One line of an answer key. `grounds` says what the value rests on, or why there is none."""

    quantity: str
    exact: str | None = None
    latex: str | None = None
    value: str | None = None
    grounds: str = "the time ran out"
    settled: bool = False


@dataclass(frozen=True)
class ReferenceValue:
    """A value by quadrature, good to `digits` significant digits, with a bound on its absolute `error`.

    An interval is a pair of mpmath numbers; several modes, or an hpd set in parts, are a tuple of them.
    An integral that diverges gives `inf`, `-inf` or `nan`, and its `reason`.
    """

    quantity: str
    value: Any
    error: Any
    digits: int
    reason: str = ""

    def __float__(self) -> float:
        return float(self.value)


class Status(IntEnum):
    """Exit statuses."""

    ALL_HOLD = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 4


def gravest(statuses: Iterable[Status]) -> Status:
    order = [Status.FAULT, Status.BAD_INPUT, Status.REFUTED, Status.UNDECIDED, Status.ALL_HOLD]
    return min(statuses, key=order.index, default=Status.BAD_INPUT)


def status_of(result: ClaimResult) -> Status:
    if result.verdict is None:
        return Status.FAULT if result.fault else Status.BAD_INPUT
    return {Verdict.REFUTED: Status.REFUTED, Verdict.UNDECIDED: Status.UNDECIDED}.get(
        result.verdict, Status.ALL_HOLD
    )


class RoutesDisagreeError(RuntimeError):
    """Two routes gave values that cannot both be right. That is our fault, and no verdict is given."""


def all_of(findings: Iterable[Finding]) -> Finding:
    """The finding for a claim that holds only if each of its parts does: the weakest one."""
    order = [Verdict.REFUTED, Verdict.UNDECIDED, Verdict.CONFIRMED, Verdict.PROVED]
    return min(findings, key=lambda finding: order.index(finding.verdict))


def any_of(findings: Iterable[Finding]) -> Finding:
    """The finding for a claim that holds if one of its alternatives does: the strongest one."""
    order = [Verdict.PROVED, Verdict.CONFIRMED, Verdict.UNDECIDED, Verdict.REFUTED]
    return min(findings, key=lambda finding: order.index(finding.verdict))
