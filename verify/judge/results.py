"""Verdicts as plain records, which a caller can hold without importing SymPy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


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
