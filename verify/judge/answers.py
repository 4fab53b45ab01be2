"""The numbers that an answer is written with."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from verify.model.statements import (
    Answer,
    Coordinates,
    Distribution,
    Intervals,
    Named,
    Number,
    NumberSet,
    Term,
)


def numbers_in(answer: Answer) -> Iterator[Number]:
    """Those of a numeric answer. A word or a distribution has none."""
    if isinstance(answer, Number):
        yield answer
    elif isinstance(answer, Intervals):
        yield from (end for part in answer.parts for end in part)
    elif isinstance(answer, NumberSet | Coordinates):
        yield from answer.members if isinstance(answer, NumberSet) else answer.values


def with_numbers(answer: Answer, change: Callable[[Number], Number]) -> Answer:
    """`answer` with `change` applied to each number, a distribution's weights and arguments included."""

    def changed(term: Term) -> Term:
        shape = term.shape
        if isinstance(shape, Named):
            shape = replace(shape, written=tuple((name, change(number)) for name, number in shape.written))
        return Term(change(term.weight), shape, term.spans)

    match answer:
        case Number():
            return change(answer)
        case Intervals(parts):
            return Intervals(tuple((change(low), change(high)) for low, high in parts))
        case NumberSet(numbers) | Coordinates(numbers):
            return type(answer)(tuple(map(change, numbers)))
        case Distribution():
            return replace(answer, terms=tuple(map(changed, answer.terms)))
    return answer
