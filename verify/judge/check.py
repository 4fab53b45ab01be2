"""One claim, from its text to its verdict."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from verify.judge.numbers import SHOWN_DIGITS
from verify.judge.results import ClaimResult, Finding, Verdict, all_of
from verify.judge.solver import Solver
from verify.judge.verdict import LEAST_DIGITS, judge_number, judge_set, judge_word
from verify.judge.wording import closed_form_of, decimal_of
from verify.language.errors import UnsupportedError
from verify.model.evidence import Unknown
from verify.model.reading.claim import read_claim
from verify.model.statements import (
    Answer,
    Claim,
    Coordinates,
    Distribution,
    EstimatorRun,
    Intervals,
    Number,
    NumberSet,
    Quantity,
    Word,
)


def check_claim(solver: Solver, text: str, *, hints: bool = False, symbolic: bool = True) -> ClaimResult:
    """Raises `CaseError` if the claim cannot be read. Without `symbolic`, only numbers are used."""
    if not symbolic:
        solver = solver.without_algebra
    claim = read_claim(text, solver.problem)
    finding = judge_claim(solver, claim)
    exact, value = (
        (None, None) if finding.verdict is Verdict.UNDECIDED else true_value(solver, claim.quantity)
    )
    return ClaimResult(text, finding.verdict, finding.reason, claim.reading, exact, value)


def judge_claim(solver: Solver, claim: Claim) -> Finding:
    # Each kind of claim imports its judge only when it comes up, which keeps a plain check quick to start.
    try:
        if isinstance(claim.quantity, EstimatorRun):
            from verify.judge.estimation import judge_estimator

            return judge_estimator(solver, claim)
        return all_of(_judge_answer(solver, claim, claim.quantity, answer) for answer in claim.answers)
    except UnsupportedError as error:
        return Finding(Verdict.UNDECIDED, f"No verdict: {error.message}.")


def numbers_in(answer: Answer) -> Iterator[Number]:
    if isinstance(answer, Number):
        yield answer
    elif isinstance(answer, Intervals):
        yield from (end for part in answer.parts for end in part)
    elif isinstance(answer, NumberSet | Coordinates):
        yield from answer.members if isinstance(answer, NumberSet) else answer.values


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
