"""Sharing a case's time among its claims, so that a slow one never costs the others their verdicts."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.api import worker as workers
from verify.api.shown import CaseResult, ShownClaim
from verify.judge.results import ClaimResult, ModelAsRead, Verdict
from verify.language.errors import CaseError, DeadlineError, FaultError

if TYPE_CHECKING:
    from verify.api.case import Case

# A claim may take this share of the time left. What it has worked out is kept for its second turn.
_FIRST_SHARE = 0.5
# Once a claim is late, this share of the whole time is kept for second turns.
_RESERVE = 0.25
_FIRST_TURN = "verify.judge.check:check_claim"
_SECOND_TURN = "verify.judge.check:check_claim_in_haste"


def check_claims(
    case: Case, claims: list[str], seconds: float, *, hints: bool, alone: bool = False
) -> CaseResult:
    """With `alone`, there is one claim, an error in it is raised, and the model is not described."""
    clock = _Clock(seconds)
    model = None if alone else _described(case, clock)
    if model and hints:
        # A note on the prior's mass would give `prior_integral` away.
        model = replace(model, notes=())
    late = f"No verdict: the time ran out after {seconds:g} s. A longer timeout may settle it."
    results = [ClaimResult(claim, Verdict.UNDECIDED, late) for claim in claims]
    waiting = list(range(len(claims)))
    for function in (_FIRST_TURN, _SECOND_TURN):
        reserve = 0.0
        for index in list(waiting):
            is_last = function == _SECOND_TURN and len(waiting) == 1
            share = (clock.left() - reserve) * (1 if is_last else _FIRST_SHARE)
            if share <= 0:
                break
            try:
                results[index] = case.run(function, claims[index], hints=hints, timeout=share)
            except DeadlineError:
                if function == _FIRST_TURN:
                    reserve = seconds * _RESERVE
                    continue
            except (CaseError, FaultError) as error:
                if alone:
                    raise
                fault = isinstance(error, FaultError)
                results[index] = ClaimResult(claims[index], error=str(error), fault=fault)
            waiting.remove(index)
    shown = tuple(ShownClaim(**vars(result)) for result in results)
    return CaseResult(str(case.path or ""), case.spec.title, model, shown)


class _Clock:
    """Starts once a worker has loaded its libraries."""

    def __init__(self, seconds: float) -> None:
        worker = workers.borrow()
        worker.wait_until_ready()
        workers.give_back(worker)
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        return self._end - time.monotonic()


def _described(case: Case, clock: _Clock) -> ModelAsRead | None:
    try:
        model: ModelAsRead = case.run(
            "verify.judge.loading:model_as_read", timeout=clock.left() * _FIRST_SHARE
        )
    except DeadlineError:
        return None
    return model
