"""Sharing a case's time among its claims, so that a slow one never costs the others their verdicts."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from verify.api import worker as workers
from verify.api.shown import CaseResult, ShownClaim
from verify.judge.results import ClaimResult, ModelAsRead, Verdict
from verify.language.errors import CaseError, DeadlineError, FaultError

if TYPE_CHECKING:
    from verify.api.case import Case

# At first a claim may take this share of the time left. What it has worked out is kept for its second turn.
_FIRST_SHARE = 0.5


def check_claims(
    case: Case, claims: list[str], seconds: float, *, hints: bool, alone: bool = False
) -> CaseResult:
    """With `alone`, there is one claim, an error in it is raised, and the model is not described."""
    clock = _Clock(seconds)
    model = None if alone else _described(case, clock)
    late = f"No verdict: the time ran out after {seconds:g} s. A longer timeout may settle it."
    results = [ClaimResult(claim, Verdict.UNDECIDED, late) for claim in claims]
    waiting = dict.fromkeys(range(len(claims)), True)
    for second_turn in (False, True):
        for index, symbolic in list(waiting.items()):
            share = clock.left() * (1 / len(waiting) if second_turn else _FIRST_SHARE)
            if share <= 0:
                break
            try:
                results[index] = case.run(
                    "verify.judge.check:check_claim",
                    claims[index],
                    hints=hints,
                    symbolic=symbolic,
                    timeout=share,
                )
            except DeadlineError as error:
                # A worker that is stuck in C is most often deep in algebra, so try numbers alone.
                waiting[index] = not isinstance(error, workers.StuckError)
                if not second_turn:
                    continue
            except (CaseError, FaultError) as error:
                if alone:
                    raise
                results[index] = ClaimResult(
                    claims[index], error=str(error), fault=isinstance(error, FaultError)
                )
            del waiting[index]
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
