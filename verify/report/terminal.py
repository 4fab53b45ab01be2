"""Shows a document on the console: wrapped and coloured on a terminal, and as plain lines in a pipe."""

from __future__ import annotations

import sys
import unicodedata
from functools import partial
from typing import TextIO

from verify.report.document import Document, Style
from verify.report.text import Layout

_COLOURS = {
    Style.STRONG: "bold",
    Style.FAINT: "dim",
    Style.PROVED: "bold green",
    Style.CONFIRMED: "bold cyan",
    Style.REFUTED: "bold red",
    Style.UNDECIDED: "bold yellow",
    Style.ERROR: "bold magenta",
}

# Where the case language has an ASCII spelling, it is the one used.
_ASCII = {
    "≈": "~=", "∝": "propto", "±": "+-", "≤": "<=", "≥": ">=", "≠": "!=", "∞": "oo", "−": "-", "×": "*",
    "·": "*", "√": "sqrt", "∫": "integral", "∑": "sum", "∏": "prod", "∪": "U", "∈": "in", "→": "->",
    "–": "-", "—": "--", "…": "...", "²": "^2", "³": "^3", "‘": "'", "’": "'", "“": '"', "”": '"',
    "λ": "lambda",
}  # fmt: skip


def show(document: Document, file: TextIO | None = None) -> None:
    """Print to `file`, or to standard output."""
    file = file or sys.stdout
    spell = partial(_spelt, encoding=file.encoding or "utf-8")
    if not file.isatty():
        file.writelines("".join(text for text, _ in row) + "\n" for row in Layout(spell=spell).rows(document))
        file.flush()
        return
    # Rich is slow to import, and a pipe has no use for it.
    from rich.console import Console
    from rich.text import Text

    console = Console(file=file)
    for row in Layout(console.width, spell).rows(document):
        runs = [(text, _COLOURS.get(style, "") if style else "") for text, style in row]
        console.print(Text.assemble(*runs), soft_wrap=True)


def _spelt(text: str, encoding: str) -> str:
    if text.isascii():
        return text
    return "".join(char if char.encode(encoding, "ignore") else _in_ascii(char) for char in text)


def _in_ascii(char: str) -> str:
    if char in _ASCII:
        return _ASCII[char]
    name = unicodedata.name(char, "")
    if name.startswith("GREEK SMALL LETTER"):
        return name.split()[3].lower()
    bare = unicodedata.normalize("NFKD", char).encode("ascii", "ignore")
    return (bare or char.encode("ascii", "backslashreplace")).decode()
