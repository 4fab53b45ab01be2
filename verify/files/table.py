"""The one reader of tables: CSV, TSV and Excel workbooks."""

from __future__ import annotations

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from xml.etree.ElementTree import ParseError

from verify.files.numerals import ColumnError, is_numeral, numbers_in
from verify.language.errors import CaseError, suggestion

MAX_TABLE_BYTES = 500_000_000
# The header is looked for among this many rows.
_HEAD_ROWS = 40
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """Cells as text, without title rows or empty rows. `lines[i]` is the number of row i in the file.

    Every row is as long as the header. A workbook's numbers are given by their shortest decimals, and its
    dates in ISO form. In a file of bare numbers, the columns are called 1, 2 and so on.
    """

    path: Path
    header: tuple[str, ...]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]

    def index(self, column: str) -> int:
        """Where a column is, whatever the case and spacing of its name."""
        found = [i for i, name in enumerate(self.header) if name == column]
        found = found or [i for i, name in enumerate(self.header) if _key(name) == _key(column)]
        if len(found) > 1:
            raise CaseError(f'{len(found)} columns are called "{column}"; rename one', place=str(self.path))
        if not found:
            hint = suggestion(column, self.header) or f"; the columns are {', '.join(self.header[:20])}"
            raise CaseError(f'there is no column "{column}"{hint}', place=str(self.path))
        return found[0]

    def cells(self, column: str) -> list[str]:
        index = self.index(column)
        return [row[index] for row in self.rows]

    def numbers(self, column: str) -> tuple[int | Decimal | str, ...]:
        """A column's exact numbers. It may end before the others do, but may have no gaps."""
        cells = self.cells(column)
        while cells and not cells[-1].strip():
            cells.pop()
        if not cells:
            raise CaseError(f'the column "{column}" has no values', place=str(self.path))
        try:
            return numbers_in(cells)
        except ColumnError as error:
            place = f'{self.path}, row {self.lines[error.index]}, column "{column}"'
            raise CaseError(error.message, place=place) from None


def read_table(path: Path | str, columns: Collection[str] = (), *, comment: str | None = None) -> Table:
    """`columns` that must be there help to find the header. Lines that start with `comment` are skipped."""
    path = Path(path)
    try:
        if path.suffix.lower() in (".xls", ".ods", ".numbers"):
            raise CaseError("this kind of workbook cannot be read; save it as .xlsx or .csv")
        is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
        rows = _sheet_rows(path, columns) if is_workbook else _text_rows(path, columns, comment)
        return _table(path, rows, columns)
    except CaseError as error:
        raise error.within(str(path)) from None


def read_text(path: Path, limit: int = MAX_TABLE_BYTES) -> str:
    content = _read_bytes(path, limit)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CaseError("this is not text in UTF-8") from None


def _read_bytes(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise CaseError("this is not a file" if path.exists() else "there is no such file")
        if path.stat().st_size > limit:
            raise CaseError(f"this file is larger than the limit of {limit // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise CaseError(f"this file cannot be read: {error.strerror}") from None
