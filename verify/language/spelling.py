"""Respelling pasted LaTeX, Unicode and console output as plain text, keeping track of positions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from verify.language.errors import CaseError
from verify.language.rewrites import HABITS, LATEX, SCRIPTS, UNICODE, Replacement

# What TOML and Python make of the start of a LaTeX command inside double quotes.
_ESCAPES = {
    "\a": "a",
    "\b": "b",
    "\f": "f",
    "\v": "v",
    "\t(?=heta|au\\b|au_|imes|ext|frac|ilde|binom)": "t",
    "\r(?=ight|ho\\b|floor|vert)": "r",
    "\n(?=eq\\b|u\\b|u_)": "n",
}
_CONTROL = re.compile("|".join([*_ESCAPES, "[\x00-\x08\x0e-\x1f\x7f]"]))


@dataclass(frozen=True)
class Respelled:
    """`text[i]` came from position `origins[i]` of what was typed; there is one more origin for the end."""

    text: str
    origins: Sequence[int]

    def replaced(self, pattern: re.Pattern[str], new: Replacement) -> Respelled:
        parts: list[str] = []
        origins: list[int] = []
        done = 0
        for match in pattern.finditer(self.text):
            replacement = new(match) if callable(new) else match.expand(new) if "\\" in new else new
            parts += [self.text[done : match.start()], replacement]
            origins += self.origins[done : match.start()]
            origins += self._origins_of(match, replacement)
            done = match.end()
        return Respelled("".join(parts) + self.text[done:], [*origins, *self.origins[done:]])

    def _origins_of(self, match: re.Match[str], replacement: str) -> list[int]:
        """The content of a wrapper keeps its own places, and anything else points at where it began."""
        start = self.origins[match.start()]
        if match.lastindex and match[0].endswith("}") and replacement[1:-1] == match[1]:
            return [start, *self.origins[match.start(1) : match.end(1) + 1]]
        return [start] * len(replacement)


def respell(text: str) -> Respelled:
    _refuse_control_characters(text)
    respelled = Respelled(text, range(len(text) + 1))
    for pattern, new in _rules("\\" in text, not text.isascii(), "_" in text):
        if pattern.search(respelled.text):
            respelled = respelled.replaced(pattern, new)
    return respelled


@cache
def _rules(latex: bool, unicode: bool, underscore: bool) -> list[tuple[re.Pattern[str], Replacement]]:
    rules = [
        *(LATEX if latex else ()),
        *(UNICODE if unicode else ()),
        *(SCRIPTS if latex or unicode or underscore else ()),
        *HABITS,
    ]
    return [(re.compile(pattern), new) for pattern, new in rules]


def _refuse_control_characters(text: str) -> None:
    match = _CONTROL.search(text)
    if not match:
        return
    letters = {escape[0]: letter for escape, letter in _ESCAPES.items()}
    if match[0] not in letters:
        raise CaseError(f"there is a control character (code {ord(match[0])}) here", text, match.start())
    command = letters[match[0]] + re.split("[^A-Za-z]", text[match.end() :], maxsplit=1)[0]
    raise CaseError(
        f'"\\{command}" turned into a control character, because a backslash is an escape inside double '
        f"quotes; use single quotes in TOML ('\\{command}'), or a raw string in Python",
        text,
        match.start(),
    )
