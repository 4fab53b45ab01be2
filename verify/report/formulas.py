"""Finds where a long LaTeX formula may be broken, since neither TeX nor MathML breaks a displayed one."""

from __future__ import annotations

import re

# Source shorter than this fits on a line of a page.
_ONE_LINE = 90
# One unbreakable part longer than this is unreadable once scaled to fit, and can overflow TeX's arithmetic.
_LONGEST_PART = 900

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
_OPENING = {"{", "(", "[", r"\left", r"\begin"}
_CLOSING = {"}", ")", "]", r"\right", r"\end"}
_BREAK_BEFORE = {"+", "-", "=", r"\approx", r"\propto", r"\sim", r"\quad", r"\qquad"}


def parts(latex: str) -> list[str] | None:
    """`latex` cut before its outermost signs and relations, or None if it is better shown as text."""
    found = [""]
    depth = 0
    previous = ""
    for token in _TOKEN.findall(latex):
        if token in _BREAK_BEFORE and depth == 0 and previous not in {"", "^", "_", *_BREAK_BEFORE}:
            found.append("")
        found[-1] += token
        if previous not in (r"\left", r"\right"):
            depth += (token in _OPENING) - (token in _CLOSING)
        previous = token.strip() or previous
    if max(map(len, found)) > _LONGEST_PART:
        return None
    return found if len(latex) > _ONE_LINE else [latex]
