"""LaTeX formulas as every format needs them: with places to break, and with words that stay words."""

from __future__ import annotations

import re

from verify.report.document import Math, printable

# Source shorter than this fits on a line of a page.
_ONE_LINE = 90
# One unbreakable part longer than this is unreadable once scaled to fit, and can overflow TeX's arithmetic.
_LONGEST_PART = 900

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
_GROUPS = {"{": 1, r"\left": 1, r"\begin": 1, "}": -1, r"\right": -1, r"\end": -1}
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_BREAK_BEFORE = {"+", "-", "=", r"\approx", r"\propto", r"\sim", r"\quad", r"\qquad"}


# TeX, MathJax and the MathML converter differ on escapes inside \text, and agree on these outside it.
_SYMBOLS = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{char: char for char in "<>|"},
    "\\": r"\backslash",
    "^": r"\wedge",
    "~": r"\sim",
}


def as_words(text: str) -> Math:
    """Any text, set upright within a formula."""
    runs = filter(None, re.split(f"([{re.escape(''.join(_SYMBOLS))}])", printable(text)))
    return Math(
        text, "".join(f"{{{_SYMBOLS[run]}}}" if run in _SYMBOLS else rf"\text{{{run}}}" for run in runs)
    )


def parts(latex: str) -> list[str] | None:
    """`latex` cut before its outermost signs and relations, or None if it is better shown as text.

    Neither TeX nor MathML breaks a displayed formula by itself.
    """
    found = [""]
    groups = brackets = 0
    previous = ""
    for token in _TOKEN.findall(latex):
        if (
            token in _BREAK_BEFORE
            and groups == brackets == 0
            and previous not in {"", "^", "_", *_BREAK_BEFORE}
        ):
            found.append("")
        found[-1] += token
        if groups == 0 and previous != r"\right":
            brackets += _BRACKETS.get(token, 0)
        groups += _GROUPS.get(token, 0)
        previous = token.strip() or previous
    if max(map(len, found)) > _LONGEST_PART:
        return None
    return found if len(latex) > _ONE_LINE else [latex]
