"""What a result says, apart from how it is shown. Every output format is printed from these records.

A `str` is always text, never markup, so users' words can go anywhere that one is taken.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Style(StrEnum):
    """`Style(verdict)` is the style of a verdict."""

    STRONG = "strong"
    FAINT = "faint"
    CODE = "code"
    PROVED = "proved"
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    ERROR = "error"


@dataclass(frozen=True)
class Styled:
    text: str
    style: Style


@dataclass(frozen=True)
class Math:
    """A formula, in the case language and in LaTeX without dollars. The LaTeX must be our printer's."""

    text: str
    latex: str


Inline = str | Styled | Math
Line = Inline | Sequence[Inline]


@dataclass(frozen=True)
class Heading:
    """Level 1 is a section, and 2 and 3 lie within it. The document's title is above them all."""

    content: Line
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    content: Line


@dataclass(frozen=True)
class Verbatim:
    """Lines that keep their spacing, such as an error with its caret."""

    text: str


@dataclass(frozen=True)
class Equation:
    math: Math


EQUALS = Math("=", "=")
_SHORT_START = 4


@dataclass(frozen=True)
class Link:
    """One step of a chain: `= result`, with the reason for it."""

    result: Math
    reason: Line = ""
    relation: Math = EQUALS


@dataclass(frozen=True)
class Chain:
    """`start = a = b ...`, one link a line, aligned on the relations."""

    start: Math
    links: Sequence[Link]

    @property
    def starts_short(self) -> bool:
        """Whether the start is just a name, which shares the first link's line."""
        return bool(self.links) and len(self.start.text) <= _SHORT_START


@dataclass(frozen=True)
class Item:
    """A label and its content, with further lines of `details` under the content."""

    label: Line
    content: Line
    details: Sequence[Line] = ()

    @property
    def formula(self) -> Math | None:
        """The content if it is one formula, which has room to be set at full size."""
        first, *rest = inlines(self.content) or [""]
        return first if isinstance(first, Math) and not rest else None


@dataclass(frozen=True)
class Labelled:
    items: Sequence[Item]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Line]


@dataclass(frozen=True)
class Table:
    """`align` has an "l" or an "r" for each column; columns past its end are set to the left."""

    header: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    align: str = ""
    caption: Line = ""

    @property
    def alignments(self) -> str:
        return self.align.ljust(len(self.header), "l")[: len(self.header)]


@dataclass(frozen=True)
class Figure:
    """HTML embeds `data`; Markdown and LaTeX refer to the file `name`, whose suffix is its format."""

    name: str
    data: bytes
    alt: str
    caption: Line = ""


Block = Heading | Paragraph | Verbatim | Equation | Chain | Labelled | Bullets | Table | Figure


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    title: str = ""


def inlines(line: Line) -> Sequence[Inline]:
    return (line,) if isinstance(line, str | Styled | Math) else line


def text_of(line: Line) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in inlines(line))


def printable(text: str) -> str:
    """`text` on one line, with a space for each character that could steer a terminal or break XML."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)
