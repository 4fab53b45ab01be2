"""From the text of a table to its rows, whatever separates the cells."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence

from verify.files.numerals import ColumnError, is_numeral, numbers_in
from verify.language.errors import CaseError

Row = Sequence[str]

SPACES = " "
_SEPARATORS = [",", ";", "\t", "|"]
# The separator is told from this many characters.
_SAMPLE = 20_000


def separator_of(text: str) -> str:
    from clevercsv import Detector  # Slow to import, and most cases have no table.

    sample = text.lstrip()[:_SAMPLE]
    dialect = Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=_SEPARATORS)
    if dialect and dialect.delimiter:
        return dialect.delimiter
    lines = sample.splitlines()[: -1 if len(sample) == _SAMPLE else None]
    return SPACES if _is_spaced(list(filter(None, map(str.strip, lines)))) else ","


def _is_spaced(lines: Sequence[str]) -> bool:
    """Whether the numbers stand in several columns, and not in one, with a unit or in groups of thousands."""
    rows = [line.split(SPACES) for line in lines]
    if not rows or any(len(cells) == 1 and is_numeral(cells[0]) for cells in rows):
        return False
    if not any(map(is_numeral, rows[-1][1:] if len(rows[0]) == 1 else rows[-1])):
        return False
    try:
        numbers_in([line for line in lines[:-1] if is_numeral(line)] + [lines[-1]])
    except ColumnError:
        return True
    return False


def text_rows(text: str, separator: str) -> list[Row]:
    lines: Iterable[str] = io.StringIO(text, newline="")
    if separator == SPACES:
        # NumPy writes its header as a comment.
        lines = (line.strip().removeprefix("# ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        # The garbage collector leaves tuples of strings alone, which halves the time for a long file.
        rows: list[Row] = list(map(tuple, reader))
    except csv.Error as error:
        repair = "check the quotes, and that commas, semicolons or tabs separate the cells"
        raise CaseError(f"{error}; {repair}", place=f"line {reader.line_num}") from None
    if separator in (SPACES, "\t") and text.startswith('"') and rows[1:] and len(rows[1]) == len(rows[0]) + 1:
        # R's `write.table` quotes its headings, and gives its column of row names none.
        rows[0] = ("", *rows[0])
    return rows
