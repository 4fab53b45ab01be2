"""The one reader of tables: delimited text and Excel workbooks."""

from __future__ import annotations

import io
import warnings
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from verify.files.delimited import SPACES, Row, separator_of, text_rows
from verify.files.numerals import ColumnError, is_numeral, numbers_in
from verify.files.text import read_bytes, read_text
from verify.language.errors import CaseError, suggestion

MAX_TABLE_BYTES = 500_000_000
# The header is looked for among this many rows.
_HEAD_ROWS = 40
_OTHER_FORMATS = (".xls", ".ods", ".numbers", ".rds", ".rdata", ".mat", ".npz", ".parquet", ".sav", ".dta")
_SUMMARIES = {"total", "total:", "totals", "grand total", "sum", "mean", "average"}
# What a damaged archive, or the damaged XML in it, raises on its way through openpyxl.
_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
    OSError,
    EOFError,
)


@dataclass(frozen=True)
class Table:
    """Cells as text, without title rows or empty rows. `lines[i]` is the number of row i in the file.

    Every row is as long as the header. A workbook's numbers are given by their shortest decimals, and its
    dates in ISO form. In a file of bare numbers, the columns are called 1, 2 and so on.
    """

    path: Path
    header: tuple[str, ...]
    rows: Sequence[Row]
    lines: Sequence[int]

    def index(self, column: str) -> int:
        """Where a column is, whatever the case and spacing of its name."""
        found = [i for i, name in enumerate(self.header) if name == column]
        found = found or [i for i, name in enumerate(self.header) if heading_key(name) == heading_key(column)]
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
            if summary := _SUMMARIES & set(map(heading_key, self.rows[len(cells) - 1])):
                raise ColumnError(len(cells) - 1, f'this row is a "{min(summary)}", not a datum; remove it')
            return numbers_in(cells, [cell for row in self.rows[:_HEAD_ROWS] for cell in row])
        except ColumnError as error:
            place = f'{self.path}, row {self.lines[error.index]}, column "{column}"'
            raise CaseError(error.message, place=place) from None


def read_table(path: Path | str, columns: Collection[str] = (), *, comment: str | None = None) -> Table:
    """`columns` that should be there help to find the header, and the sheet of a workbook.

    In a text file, lines that start with `comment` are skipped.
    """
    path = Path(path)
    try:
        if path.suffix.lower() in _OTHER_FORMATS:
            raise CaseError("this kind of file cannot be read; save it as .xlsx or .csv")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _table(path, _sheet_rows(path, columns), columns)
        text = read_text(path, MAX_TABLE_BYTES)
        if comment:
            text = "".join(
                "\n" if line.startswith(comment) else line for line in io.StringIO(text, newline=None)
            )
        separator = separator_of(text)
        return _table(path, text_rows(text, separator), columns, separator)
    except CaseError as error:
        raise error.within(str(path)) from None


def heading_key(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _sheet_rows(path: Path, columns: Collection[str]) -> list[Row]:
    """The rows of the first sheet that has the columns, or else of the first that has anything."""
    import openpyxl  # Slow to import, and most cases have no workbook.

    content = io.BytesIO(read_bytes(path, MAX_TABLE_BYTES))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_TABLE_BYTES:
            raise CaseError(f"this workbook unpacks to more than {MAX_TABLE_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
            first: list[Row] = []
            for sheet in sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible"):
                sheet.reset_dimensions()
                rows: list[Row] = [tuple(map(_cell_text, row)) for row in sheet.iter_rows(values_only=True)]
                if any(map(_filled, rows)) and (not columns or _row_with(columns, rows) is not None):
                    return rows
                first = first if any(map(_filled, first)) else rows
            return first
    except CaseError:
        raise
    except _DAMAGED:
        raise CaseError("this is not an Excel workbook, or it is damaged; save it again as .xlsx") from None


def _cell_text(value: object) -> str:
    # Excel keeps 15 digits: beyond them, 0.1 + 0.2 shows as 0.3.
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _row_with(columns: Collection[str], rows: Sequence[Row]) -> int | None:
    """The fullest of the first rows that name the most of the columns; a title may be one of their names."""
    keys = set(map(heading_key, columns))
    head = rows[:_HEAD_ROWS]
    ranks = [(len(keys & set(map(heading_key, row))), _filled(row)) for row in head]
    return ranks.index(max(ranks)) if ranks and max(ranks)[0] else None


def _header_row(rows: Sequence[Row], columns: Collection[str]) -> int | None:
    """Title rows are narrower than the table. Nothing is returned for a file of bare numbers."""
    if (named := _row_with(columns, rows)) is not None:
        return named
    head = [(index, row) for index, row in enumerate(rows[:_HEAD_ROWS]) if _filled(row)]
    numeric = (i for i, (_, row) in enumerate(head) if all(is_numeral(cell) for cell in row if cell.strip()))
    head = head[: next(numeric, len(head))]
    if not head:
        return None
    widest = max(_filled(row) for _, row in head)
    if widest == 1:
        return head[-1 if len(head) < sum(map(bool, map(_filled, rows[:_HEAD_ROWS]))) else 0][0]
    return next(index for index, row in head if _filled(row) >= max(widest - 1, 2))


def _table(path: Path, rows: list[Row], columns: Collection[str], separator: str = "") -> Table:
    at = _header_row(rows, columns)
    start = 0 if at is None else at + 1
    lines = [line for line, row in enumerate(rows[start:], start + 1) if "".join(row).strip()]
    if at is None and not lines:
        raise CaseError("this file is empty")
    body = [rows[line - 1] for line in lines]
    names = [str(i + 1) for i in range(len(body[0]))] if at is None else rows[at]
    header = tuple(name.strip() for name in names)
    if set(map(len, body)) - {len(header)}:
        body = [_fitted(row, len(header), line, separator) for row, line in zip(body, lines, strict=True)]
    return Table(path, header, body, lines)


def _fitted(row: Row, width: int, line: int, separator: str) -> Row:
    if separator == SPACES and len(row) != width:
        raise CaseError(
            f"this row has {len(row)} cells and the header has {width}; with only spaces between the cells, "
            "none may be empty, and one that holds a space needs quotes",
            place=f"row {line}",
        )
    if not _filled(row[width:]) or not separator:
        return (*row[:width], *[""] * (width - len(row)))
    if width == 1:
        # A single column has no separator, so its commas belong to the cell.
        return (separator.join(row),)
    raise CaseError(
        f'this row has {len(row)} cells and the header has {width}; quote any cell that holds "{separator}"',
        place=f"row {line}",
    )
