"""Tables as CSV in which no cell runs as a formula."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable

from verify.report import document as doc

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FORMULA_START = ("=", "+", "-", "@")


def to_csv(document: doc.Document) -> str:
    """The document's tables, with an empty line between them."""
    tables = (block for block in document.blocks if isinstance(block, doc.Table))
    return "\n".join(csv_text(map(doc.text_of, row) for row in (t.header, *t.rows)) for t in tables)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows of text and numbers; None is an empty cell."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return output.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else doc.printable(str(value))
    runs = text.lstrip().startswith(_FORMULA_START) and not _NUMBER.fullmatch(text)
    return "'" + text if runs else text
