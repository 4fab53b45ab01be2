"""The model as it was read, a line at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from verify.language.functions import symbol
from verify.model.data import Column
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, Problem

# A longer list is shown by its first values and its length.
_MAX_SHOWN = 12


class Line(NamedTuple):
    label: str
    text: str
    latex: str


def describe(problem: Problem) -> list[Line]:
    texts, typeset = (_lines(problem, Wording(problem.names, flag, decimals=True)) for flag in (False, True))
    return [Line(label, text, latex) for (label, text), (_, latex) in zip(texts, typeset, strict=True)]


def _lines(problem: Problem, wording: Wording) -> Iterator[tuple[str, str]]:
    for prior in problem.priors:
        yield "prior", wording.statement(prior)
    for factor in problem.likelihood:
        yield (
            "likelihood",
            wording.statement(factor) if isinstance(factor, Distribution) else wording.formula(factor),
        )
    for term in problem.integral.terms if problem.integral else ():
        where = f"{wording.formula(problem.parameters[0])}{wording.word(' in ')}{wording.span(term.spans[0])}"
        yield "integral", f"{wording.formula(term.shape)}{wording.word(' for ')}{where}"
    between = r",\quad " if wording.typeset else ", "
    if problem.assumptions:
        yield "assume", between.join(map(wording.formula, problem.assumptions))
    values = {str(name): wording.formula(value) for name, value in problem.data.scalars.items()}
    values |= {str(name): _list(column, wording) for name, column in problem.data.lists.items()}
    values |= {name: wording.formula(formula) for name, formula in problem.definitions.items()}
    if values:
        yield (
            "data",
            between.join(f"{wording.formula(symbol(n))} = {values[n]}" for n in problem.names if n in values),
        )


def _list(column: Column, wording: Wording) -> str:
    shown = len(column) if len(column) <= _MAX_SHOWN else _MAX_SHOWN // 2
    items = ", ".join(wording.datum(column[index]) for index in range(shown))
    return (
        f"[{items}]"
        if shown == len(column)
        else f"[{items}, ...]{wording.word(f' ({len(column):,} values)')}"
    )
