"""An answer key, and its document."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from verify.judge.results import KeyAnswer, ModelAsRead
from verify.report.document import Block, Document, Heading, Inline, Item, Labelled, Math, Style, Styled
from verify.report.verdicts import model_blocks


@dataclass(frozen=True)
class Solution:
    """`solution["mean"]` is that quantity's line."""

    title: str
    model: ModelAsRead
    answers: tuple[KeyAnswer, ...]
    derivation: tuple[Block, ...] = ()

    def __getitem__(self, quantity: str | int) -> KeyAnswer:
        if isinstance(quantity, int):
            return self.answers[quantity]
        return {answer.quantity: answer for answer in self.answers}[quantity]


def solution_document(solution: Solution) -> Document:
    steps = [*solution.derivation, Heading("Answers")] if solution.derivation else []
    return Document([*model_blocks(solution.model), *steps, *key_blocks(solution.answers)], solution.title)


def key_blocks(answers: Iterable[KeyAnswer]) -> list[Block]:
    return [Labelled([_item(answer) for answer in answers])]


def _item(answer: KeyAnswer) -> Item:
    lines: list[list[Inline]] = []
    if answer.exact and answer.latex:
        lines.append([Math(answer.exact, answer.latex)])
    if answer.value and answer.value != answer.exact:
        lines.append([f"= {answer.value}" if lines else answer.value])
    if not lines:
        lines.append(
            [answer.grounds if answer.settled else Styled(f"undecided: {answer.grounds}", Style.UNDECIDED)]
        )
    elif not answer.exact:
        lines[-1].append(Styled(f"  ({answer.grounds})", Style.FAINT))
    return Item(Styled(answer.quantity, Style.STRONG), lines[0], lines[1:])
