"""One claim, from its text to its verdict."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from verify.judge.answers import numbers_in
from verify.judge.numbers import SHOWN_DIGITS
from verify.judge.results import ClaimResult, Finding, Verdict, all_of
from verify.judge.slips.named import NamedSlip
from verify.judge.solver import Solver
from verify.judge.verdict import LEAST_DIGITS, judge_number, judge_set, judge_word
from verify.judge.wording import closed_form_of, decimal_of
from verify.language.errors import UnsupportedError
from verify.model.evidence import Unknown
from verify.model.reading.claim import read_claim
from verify.model.statements import (
    Answer,
    Claim,
    Distribution,
    EstimatorRun,
    Number,
    Quantity,
    Word,
)

# What a hint says in place of a reason, since any reason may hold the true value.
_HINTS = {
    Verdict.PROVED: "This is right.",
    Verdict.CONFIRMED: "This is right, by numerical evidence.",
    Verdict.REFUTED: "This is not right.",
    Verdict.UNDECIDED: "No verdict was reached.",
}


def check_claim(solver: Solver, text: str, *, hints: bool = False, symbolic: bool = True) -> ClaimResult:
    """Raises `CaseError` if the claim cannot be read. Without `symbolic`, only numbers are used.

    With `hints`, the result names the slips but holds no true value, not even for a claim that holds.
    """
    if not symbolic:
        solver = solver.without_algebra
    claim = read_claim(text, solver.problem)
    finding, link = judge_links(solver, claim)
    is_told = not hints and finding.verdict is not Verdict.UNDECIDED
    exact, value = true_value(solver, claim.quantity) if is_told else (None, None)
    slips = tuple(slip.text(hints=hints) for slip in slips_in(solver, claim, link, finding))
    reason = reason_for(finding, hints=hints)
    return ClaimResult(text, finding.verdict, reason, claim.reading, exact, value, slips)


def check_claim_in_haste(solver: Solver, text: str, *, hints: bool = False) -> ClaimResult:
    """The second try at a claim that ran out of time: it keeps what was found, and adds only quadrature."""
    solver.hurried = True
    try:
        return check_claim(solver, text, hints=hints)
    finally:
        solver.hurried = False


def reason_for(finding: Finding, *, hints: bool) -> str:
    return _HINTS[finding.verdict] if hints else finding.reason


def slips_in(solver: Solver, claim: Claim, link: Answer, finding: Finding) -> tuple[NamedSlip, ...]:
    if finding.verdict is not Verdict.REFUTED or solver.hurried or not solver.symbolic:
        return ()
    from verify.judge.slips.search import slips_for

    return slips_for(solver, claim, link, finding)


def judge_claim(solver: Solver, claim: Claim) -> Finding:
    return judge_links(solver, claim)[0]


def judge_links(solver: Solver, claim: Claim) -> tuple[Finding, Answer]:
    """The finding for the whole chain, and the link that it is about."""
    findings = [_judge_link(solver, claim, answer) for answer in claim.answers]
    weakest = all_of(findings)
    return weakest, claim.answers[findings.index(weakest)]


def _judge_link(solver: Solver, claim: Claim, answer: Answer) -> Finding:
    # Each kind of claim imports its judge only when it comes up, which keeps a plain check quick to start.
    try:
        if isinstance(claim.quantity, EstimatorRun):
            from verify.judge.estimation import judge_estimator

            return judge_estimator(solver, replace(claim, answers=(answer,)))
        return _judge_answer(solver, claim, claim.quantity, answer)
    except UnsupportedError as error:
        return Finding(Verdict.UNDECIDED, f"No verdict: {error.message}.")


def _judge_answer(solver: Solver, claim: Claim, quantity: Quantity, answer: Answer) -> Finding:
    if isinstance(answer, Word):
        return judge_word(solver, quantity, answer)
    if isinstance(answer, Distribution):
        from verify.judge.distribution import judge_distribution

        return judge_distribution(solver, claim, answer)
    if any(number.value.free_symbols for number in numbers_in(answer)) or _depends_on_symbols(
        solver, quantity
    ):
        from verify.judge.general import judge_general

        return judge_general(solver, claim, answer)
    if isinstance(answer, Number):
        return judge_number(solver, quantity, claim.relation, answer, claim.tolerance)
    return judge_set(solver, quantity, claim.relation, answer, claim.tolerance)


def _depends_on_symbols(solver: Solver, quantity: Quantity) -> bool:
    if not solver.symbols:
        return False
    found = solver.strongest(quantity, LEAST_DIGITS)
    return isinstance(solver.evaluated(found, LEAST_DIGITS), Unknown)


@lru_cache(maxsize=1024)
def true_value(solver: Solver, quantity: Quantity | EstimatorRun) -> tuple[str | None, str | None]:
    """The quantity's closed form and digits, where they are known."""
    if isinstance(quantity, EstimatorRun):
        from verify.judge.estimation import estimator_value

        return None, decimal_of(solver, estimator_value(solver, quantity), SHOWN_DIGITS)
    if quantity.name == "posterior":
        return None, None
    found = solver.strongest(quantity, LEAST_DIGITS)
    return closed_form_of(solver, found), decimal_of(solver, found, SHOWN_DIGITS)
