"""Lays a document out in lines of fixed-width text. A word or a number is never split or cut short."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from verify.report import document as doc
from verify.report.document import Line, Style

Run = tuple[str, Style | None]
Row = list[Run]

_GAP = 2
_INDENT = 2
# Text squeezed into fewer columns than this is harder to read than the same text set out another way.
_NARROWEST = 24


def to_text(document: doc.Document) -> str:
    return "".join(_joined(row) + "\n" for row in Layout().rows(document))


@dataclass(frozen=True)
class Layout:
    """`spell` rewrites the characters that the output cannot hold, before anything is measured."""

    width: int = sys.maxsize
    spell: Callable[[str], str] = str

    def rows(self, document: doc.Document) -> Iterator[Row]:
        title = [doc.Heading(document.title)] if document.title else []
        blocks = [rows for block in (*title, *document.blocks) if (rows := self._block(block))]
        for index, rows in enumerate(blocks):
            if index:
                yield []
            yield from map(_trimmed, rows)

    def _block(self, block: doc.Block) -> list[Row]:
        match block:
            case doc.Heading():
                return _wrapped(self._runs(block.content, Style.STRONG), self.width)
            case doc.Paragraph():
                return _wrapped(self._runs(block.content), self.width)
            case doc.Verbatim():
                return [self._runs(line) for line in _around_caret(block.text.splitlines(), self.width)]
            case doc.Equation():
                return self._hanging(_blank(_INDENT), block.math)
            case doc.Chain():
                return self._chain(block)
            case doc.Labelled():
                return self._labelled(block.items)
            case doc.Bullets():
                return [row for item in block.items for row in self._hanging([("- ", None)], item)]
            case doc.Table():
                return _wrapped(self._runs(block.caption), self.width) + self._table(block)
            case doc.Figure():
                return _wrapped(self._runs(f"[Figure: {block.alt}]", Style.FAINT), self.width)

    def _runs(self, line: Line, default: Style | None = None) -> Row:
        return [
            (
                self.spell(doc.printable(doc.text_of(part))),
                part.style if isinstance(part, doc.Styled) else default,
            )
            for part in doc.inlines(line)
        ]

    def _hanging(self, lead: Row, line: Line, style: Style | None = None) -> list[Row]:
        """`line` after `lead`, with its later rows set under its first."""
        indent = _width(lead)
        rows = _wrapped(self._runs(line, style), self.width - indent) or [[]]
        return [lead + rows[0], *(_blank(indent) + row for row in rows[1:])]

    def _chain(self, chain: doc.Chain) -> list[Row]:
        rows = [] if chain.starts_short else self._hanging(_blank(_INDENT), chain.start)
        name = self._runs((chain.start, " ")) if chain.starts_short else _blank(_INDENT)
        for link in chain.links:
            lead = _blank(_INDENT) + name + self._runs((link.relation, " "))
            name = _blank(_width(name))
            rows += self._hanging(lead, link.result)
            if link.reason:
                rows += self._hanging(_blank(_width(lead) + _INDENT), link.reason, Style.FAINT)
        return rows

    def _labelled(self, items: Sequence[doc.Item]) -> list[Row]:
        labels = [self._runs(item.label) for item in items]
        fitting = [_width(label) for label in labels if _width(label) + _GAP + _NARROWEST <= self.width]
        column = max(fitting, default=0) + _GAP
        rows: list[Row] = []
        for label, item in zip(labels, items, strict=True):
            if _width(label) + _GAP > column:
                rows += _wrapped(label, self.width)
                label = []
            rows += self._hanging(_padded(label, column), item.content)
            for detail in item.details:
                rows += self._hanging(_blank(column), detail)
        return rows

    def _table(self, table: doc.Table) -> list[Row]:
        header = [self._runs(cell, Style.STRONG) for cell in table.header]
        body = [[self._runs(cell) for cell in row] for row in table.rows]
        widths = _column_widths([header, *body], self.width)
        if widths is None:
            return self._records(table)
        rule: list[Row] = [[("-" * width, Style.FAINT)] for width in widths]
        return [row for cells in (header, rule, *body) for row in _across(cells, widths, table.alignments)]

    def _records(self, table: doc.Table) -> list[Row]:
        """A table that is too wide, as one labelled list for each of its rows."""
        rows: list[Row] = []
        for cells in table.rows:
            pairs = zip(table.header, cells, strict=True)
            rows += [[], *self._labelled([doc.Item(name, cell) for name, cell in pairs if cell])]
        return rows[1:]


def _around_caret(lines: list[str], width: int) -> list[str]:
    """A line and the caret under it are cut to the width together, since a wrap would part them."""
    if len(lines) != 2 or lines[1].strip() != "^" or len(lines[0]) <= width:
        return lines
    start = max(0, min(len(lines[1]) - width // 2, max(map(len, lines)) - width))
    return [line[start : start + width] for line in lines]


def _column_widths(rows: Sequence[Sequence[Row]], width: int) -> list[int] | None:
    """Widths that fit, found by narrowing the widest column that can wrap; None if there are none."""
    columns = list(zip(*rows, strict=True))
    widths = [max(map(_width, column)) for column in columns]
    room = width - _GAP * (len(columns) - 1)
    if sum(widths) <= room:
        return widths
    least = [_least_width(column) for column in columns]
    if sum(least) > room:
        return None
    widths = [min(natural, room) for natural in widths]
    while sum(widths) > room:
        widest = max((i for i in range(len(widths)) if widths[i] > least[i]), key=widths.__getitem__)
        widths[widest] -= 1
    return widths


def _least_width(column: Sequence[Row]) -> int:
    """The header may wrap at any space, but a short cell under it is kept whole."""
    words = [_width(_unindented(word)) for cell in column for word in _words(cell)]
    return max([0, *words, *(min(_width(cell), _NARROWEST) for cell in column[1:])])


def _across(cells: Sequence[Row], widths: Sequence[int], alignments: str) -> Iterator[Row]:
    wrapped = [_wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
    for parts in zip_longest(*wrapped):
        row: Row = []
        for part, width, alignment in zip(parts, widths, alignments, strict=True):
            row += _padded(part or [], width, right=alignment == "r") + _blank(_GAP)
        yield row


def _words(row: Row) -> list[Row]:
    """Each word with the spaces in front of it. A word may change style part way."""
    words: list[Row] = []
    for text, style in row:
        for word in re.findall(r" *[^ ]+| +", text):
            if not words or word.startswith(" "):
                words.append([])
            words[-1].append((word, style))
    return words


def _unindented(word: Row) -> Row:
    return [(text.lstrip(" "), style) for text, style in word]


def _wrapped(row: Row, width: int) -> list[Row]:
    if _width(row) <= width:
        return [row] if _joined(row) else []
    rows: list[Row] = []
    used = width
    for word in _words(row):
        if used + _width(word) > width:
            word = _unindented(word)
            rows.append([])
            used = 0
        rows[-1] += word
        used += _width(word)
    return rows


def _joined(row: Row) -> str:
    return "".join(text for text, _ in row)


def _width(row: Row) -> int:
    text = _joined(row)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _blank(width: int) -> Row:
    return [(" " * width, None)]


def _padded(row: Row, width: int, *, right: bool = False) -> Row:
    space = _blank(width - _width(row))
    return space + row if right else row + space


def _trimmed(row: Row) -> Row:
    while row and not row[-1][0].strip(" "):
        row = row[:-1]
    return row
