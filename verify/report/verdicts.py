"""The model as read, and verdicts with their reasons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from verify.judge.results import ClaimResult, ModelAsRead, Verdict
from verify.report.document import Block, Item, Labelled, Line, Math, Paragraph, Style, Styled, Verbatim

# A longer claim is cut when it is echoed; its error shows the place that matters.
_MAX_ECHO = 400


def model_blocks(model: ModelAsRead) -> list[Block]:
    items = [Item(Styled(label, Style.FAINT), Math(text, latex)) for label, text, latex in model.lines]
    return [Labelled([*items, *(Item(Styled("note", Style.FAINT), note) for note in model.notes)])]


def verdict_blocks(results: Iterable[ClaimResult]) -> list[Block]:
    blocks: list[Block] = []
    items: list[Item] = []
    for result in results:
        items.append(_item(result))
        if result.error and "\n" in result.error:
            blocks += [Labelled(items), Verbatim(result.error.split("\n", 1)[1])]
            items = []
    return [*blocks, Labelled(items)] if items else blocks


def _item(result: ClaimResult) -> Item:
    claim = result.claim if len(result.claim) <= _MAX_ECHO else result.claim[:_MAX_ECHO] + "..."
    if result.verdict is None:
        return Item(
            Styled("error", Style.ERROR), Styled(claim, Style.STRONG), [(result.error or "").split("\n")[0]]
        )
    details: list[Line] = []
    if result.reading and result.reading.replace(" ", "") != result.claim.replace(" ", ""):
        details.append(Styled(f"read as: {result.reading}", Style.FAINT))
    details += [result.reason, *result.slips]
    return Item(Styled(result.verdict, Style(result.verdict)), Styled(claim, Style.STRONG), details)


def tally(results: Iterable[ClaimResult], unreadable_cases: int = 0) -> Paragraph:
    counts = Counter(result.verdict for result in results)
    parts = [f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]]
    parts += [f"{counts[None]} without a verdict"] if counts[None] else []
    total = counts.total()
    line = f"{total} claim{'' if total == 1 else 's'}" + (f": {', '.join(parts)}" if parts else "")
    if unreadable_cases:
        line += f"; {unreadable_cases} case{'' if unreadable_cases == 1 else 's'} could not be read"
    return Paragraph(Styled(f"{line}.", Style.STRONG))
