"""Finding the slips that reproduce a refuted answer, in little time."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import islice, permutations
from typing import TypeVar

import sympy as sp

from verify.judge.results import Finding
from verify.judge.slips.attempt import Attempt
from verify.judge.slips.named import NamedSlip
from verify.judge.slips.table import GROUPS, Slip
from verify.judge.slips.workings import Way, Workings
from verify.judge.solver import Solver
from verify.model.budget import within
from verify.model.statements import Answer, Claim, Distribution, Quantity

# Shares of the case's time: for working out one slip, all slips of a quantity, and all of a case.
_PER_SLIP, _PER_QUANTITY, _PER_CASE = 1 / 120, 1 / 50, 1 / 15
# Values for names that have none: unlike each other and unlike 0, 1 and 2, so that slips stay apart.
_WITNESSES = tuple(map(sp.Rational, ("13", "5", "3", "2/7", "29", "7/11")))
_MAX_WITNESS_TRIALS = 120
# A slip's model may make no sense, in ways that no user's does. That must not cost the claim its verdict.
_UNWORKABLE = (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError)

T = TypeVar("T")


def slips_for(solver: Solver, claim: Claim, answer: Answer, finding: Finding) -> tuple[NamedSlip, ...]:
    """The slips of the first group in which any gives `answer`, which `finding` refutes."""
    if not isinstance(claim.quantity, Quantity) or claim.relation not in ("=", "≈", "∝"):
        return ()
    search = _search(solver)
    limit = solver.seconds * _PER_QUANTITY * 2
    return _if_workable(lambda: search.slips(claim, answer, finding), limit) if search else ()


def _if_workable(work: Callable[[], Iterable[T]], seconds: float) -> tuple[T, ...]:
    """As much as `work` yields before it fails or its time runs out."""
    found: list[T] = []
    with suppress(*_UNWORKABLE):
        within(seconds, lambda: found.extend(work()), None)
    return tuple(found)


@lru_cache(maxsize=32)
def _search(solver: Solver) -> _Search | None:
    if not solver.symbols:
        return _Search(Workings(solver))
    names = sorted(solver.symbols, key=str)
    for values in islice(permutations(_WITNESSES, len(names)), _MAX_WITNESS_TRIALS):
        witness = solver.at(solver.data.changed(dict(zip(names, values, strict=True))))
        with suppress(*_UNWORKABLE):
            if witness.model.parameters:
                return _Search(Workings(witness))
    return None


@cache
def _slips_of(name: str) -> list[tuple[list[Slip], int]]:
    return [([slip for slip in group if name in slip.of.split()], digits) for group, digits in GROUPS]


class _Search:
    def __init__(self, workings: Workings) -> None:
        self._workings = workings
        self._seconds = workings.solver.seconds
        self._ways: defaultdict[Quantity, dict[Slip, Sequence[Way]]] = defaultdict(dict)
        self._spent: defaultdict[Quantity, float] = defaultdict(float)

    def slips(self, claim: Claim, answer: Answer, finding: Finding) -> Iterator[NamedSlip]:
        attempt = self._attempt(claim, answer, finding)
        too_near = attempt.seems_true
        known = self._ways[attempt.quantity]
        for slips, least_digits in _slips_of(attempt.quantity.name):
            if attempt.digits < least_digits:
                return
            found = False
            for slip in slips:
                if (slip.when_near or not too_near) and (way := self._way_of(slip, attempt, known)):
                    found = True
                    yield NamedSlip(slip.name, slip.sentence.format(way.what), way.detail)
            if found:
                return

    def _way_of(self, slip: Slip, attempt: Attempt, known: dict[Slip, Sequence[Way]]) -> Way | None:
        if slip.shows:
            return next(iter(slip.shows(attempt)), None)
        if slip not in known:
            known[slip] = self._work_out(slip, attempt.quantity)
        return next((way for way in known[slip] if attempt.matches(way.outcome)), None)

    def _attempt(self, claim: Claim, answer: Answer, finding: Finding) -> Attempt:
        assert isinstance(claim.quantity, Quantity)
        if isinstance(answer, Distribution) and len(self._workings.problem.parameters) == 1:
            from verify.judge.slips.densities import DensityAttempt

            return DensityAttempt(self._workings, claim, claim.quantity, answer, finding)
        is_mean = claim.quantity.name == "E"
        quantity = replace(claim.quantity, name="mean") if is_mean else claim.quantity
        return Attempt(self._workings, claim, quantity, answer, finding)

    def _work_out(self, slip: Slip, quantity: Quantity) -> Sequence[Way]:
        seconds = min(
            self._seconds * _PER_SLIP,
            self._seconds * _PER_QUANTITY - self._spent[quantity],
            self._seconds * _PER_CASE - sum(self._spent.values()),
        )
        if seconds <= 0 or slip.gives is None:
            return ()
        start = time.process_time()
        ways = _if_workable(partial(slip.gives, self._workings, quantity), seconds)
        self._spent[quantity] += time.process_time() - start
        return ways
