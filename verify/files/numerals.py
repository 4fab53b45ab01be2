"""A column of text to exact numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

_PLAIN = r"[-+]?+(?:[0-9]{1,1000}+\.?+[0-9]{0,1000}+|\.[0-9]{1,1000}+)(?:[eE][-+]?+[0-9]{1,3}+)?+"
_FRACTION = r"[-+]?[0-9]{1,1000}/[1-9][0-9]{0,1000}"
_TRUTHS = {"true": "1", "false": "0"}
# Marks that only ever group thousands, and the minus sign of a word processor.
_TIDY = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "'": " ", "’": " "})


class ColumnError(ValueError):
    """The cell at `index` is not a number."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(index, message)
        self.index = index
        self.message = message


def is_numeral(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[.,]?[0-9][0-9.,/ ]*([eE][-+]?[0-9]+)?%?", cell.strip()))


def numbers_in(cells: Sequence[str], nearby: Sequence[str] = ()) -> tuple[int | Decimal | str, ...]:
    """Fractions stay text. One decimal mark holds for the whole column, and doubt about it is an error.

    Decimal commas in the cells `nearby` cast doubt on a column whose points could all group thousands.
    """
    if any(re.fullmatch(r"-?[0-9.]+,([0-9]{1,2}|[0-9]{4,})", cell) for cell in nearby):
        _refuse_grouping_points(cells)
    joined = "\n".join(cells)
    if joined.count("\n") < len(cells):
        if re.fullmatch(r"(?:-?+[0-9]{1,1000}+(?:\n|\Z))++", joined) and cells[-1]:
            return tuple(map(int, cells))
        if re.fullmatch(rf"(?:{_PLAIN}(?:\n|\Z))++", joined) and cells[-1]:
            return tuple(map(Decimal, cells))
    tidy = {
        cell: _TRUTHS.get(cell.strip().lower(), cell.translate(_TIDY).strip())
        for cell in dict.fromkeys(cells)
    }
    mark = _decimal_mark(tidy, cells)
    numbers = {}
    for cell, text in tidy.items():
        if (number := _number(text, mark)) is None:
            problem = f'"{cell}" is not a number' if text else "this cell is empty"
            raise ColumnError(cells.index(cell), f"{problem}; correct it, or remove the row")
        numbers[cell] = number
    return tuple(map(numbers.__getitem__, cells))


def _refuse_grouping_points(cells: Sequence[str]) -> None:
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if marked and all(re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", cell) for cell in marked):
        raise ColumnError(
            cells.index(marked[0]),
            f'"{marked[0]}" could be a decimal or {marked[0].replace(".", "")}, as other columns have '
            "decimal commas; write it without the point",
        )


def _decimal_mark(tidy: dict[str, str], cells: Sequence[str]) -> str:
    """The mark under which more of the cells are numbers."""
    with_comma = [cell for cell in tidy if "," in cell]
    if not with_comma:
        return "."
    marked = [text for text in tidy.values() if "," in text or "." in text]
    point, comma = (sum(_number(text, mark) is not None for text in marked) for mark in ".,")
    if point == comma == len(marked):
        cell = with_comma[0]
        readings = f"{cell.replace(',', '.')} or {cell.replace(',', '')}"
        raise ColumnError(cells.index(cell), f'"{cell}" could be {readings}; write it without the comma')
    return "," if comma > point else "."


def _number(text: str, mark: str) -> Decimal | str | None:
    if re.fullmatch(_FRACTION, text):
        return text
    digits = text.removesuffix("%").strip()
    group = "[ .]" if mark == "," else "[ ,]"
    if re.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+(?:[{mark}][0-9]*)?", digits):
        digits = re.sub(group, "", digits)
    if (mark == "," and "." in digits) or not re.fullmatch(_PLAIN, digits := digits.replace(mark, ".")):
        return None
    sign, figures, exponent = Decimal(digits).as_tuple()
    return Decimal((sign, figures, int(exponent) - 2 * text.endswith("%")))
