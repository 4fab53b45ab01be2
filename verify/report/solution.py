"""Working out an answer key in the worker, a line at a time."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from verify.judge.key import key_answer, require_digits, usual_quantities
from verify.judge.loading import model_as_read
from verify.judge.results import KeyAnswer
from verify.judge.solver import Solver
from verify.model.budget import within
from verify.report.key import Solution


def solution(
    solver: Solver, quantities: Sequence[str], digits: int, *, steps: bool = False
) -> Iterator[Solution]:
    """The key so far, after each line, so that a deadline loses only the lines not yet reached."""
    require_digits(digits)
    end = time.monotonic() + solver.seconds
    asked = list(quantities or usual_quantities(solver))
    answers = [KeyAnswer(text) for text in asked]
    key = Solution(solver.problem.title, model_as_read(solver), tuple(answers))
    for index, text in enumerate(asked):
        share = (end - time.monotonic()) / min(2, len(asked) - index)
        answers[index] = within(
            share, partial(key_answer, solver, text, digits), answers[index], wall_clock=True
        )
        yield (key := replace(key, answers=tuple(answers)))
    if steps:
        from verify.report.derivation import derivation_blocks

        yield replace(key, derivation=tuple(derivation_blocks(solver, quantities)))
