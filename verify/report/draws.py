"""The outcome of checking draws."""

from __future__ import annotations

from verify.judge.draws.results import DrawsResult, ParameterCheck
from verify.judge.results import Verdict
from verify.report.document import Document, Item, Labelled, Paragraph, Style, Styled

_CONCLUSIONS = {
    Verdict.CONFIRMED: "No difference from the posterior was found.",
    Verdict.REFUTED: "The draws do not come from the posterior.",
    Verdict.UNDECIDED: "These draws are too few to tell.",
}


def draws_document(result: DrawsResult) -> Document:
    items = [_item(check) for check in result.parameters]
    items += [Item(Styled(Verdict.REFUTED, Style.REFUTED), text) for text in result.dependence]
    rate = f" A correct sampler is refuted in at most 1 run in {1 / result.false_alarm:,.0f}."
    return Document(
        [Labelled(items), Paragraph([Styled(_CONCLUSIONS[result.verdict], Style.STRONG), rate])], result.title
    )


def _item(check: ParameterCheck) -> Item:
    size = f"{check.draws:,} draws in {check.chains:,} chain{'' if check.chains == 1 else 's'}"
    details = [
        f"{size}, worth {check.effective_draws:,.0f} independent ones."
        if check.effective_draws
        else f"{size}."
    ]
    if check.visible_shift is not None and check.visible_width is not None:
        details.append(
            f"They would show a shift of {check.visible_shift:.2g} sd, "
            f"or a width {100 * check.visible_width:.2g}% off."
        )
    said = "; ".join(check.findings) or "no difference found"
    return Item(
        Styled(check.verdict, Style(check.verdict)),
        [Styled(check.parameter, Style.STRONG), f": {said}"],
        details,
    )
