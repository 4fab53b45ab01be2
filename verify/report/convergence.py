"""Convergence tables as a document, as CSV and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from verify.judge.runs.results import Convergence, Real, Reals, Row, Series
from verify.report import document as doc
from verify.report.spreadsheet import csv_text

_CSV_COLUMNS = (
    *("method", "n", "estimate", "error", "relative_error", "digits", "order", "seconds"),
    *("standard_error", "rmse", "coverage", "replicates"),
)
# An estimate is shown to this many digits past its last correct one.
_SPARE_DIGITS = 3


@dataclass(frozen=True)
class _Column:
    title: str
    cell: Callable[[Row], str]


def _scientific(size: Real | None) -> str:
    if size is None:
        return ""
    return _special(size) or ("0" if size == 0 else f"{size:.1e}")


def _special(number: Real) -> str:
    if isinstance(number, Decimal) or math.isfinite(number):
        return ""
    return "no value" if math.isnan(number) else "oo" if number > 0 else "-oo"


def _fixed(number: float | None, places: int) -> str:
    return "" if number is None else f"{round(number, places) + 0.0:.{places}f}"


def _duration(seconds: float) -> str:
    milliseconds = 1000 * seconds
    return f"{seconds:.1f} s" if seconds >= 1 else f"{milliseconds:.{int(milliseconds < 10)}f} ms"


def _estimate(estimate: Reals, digits: int) -> str:
    if isinstance(estimate, tuple):
        return f"({', '.join(_estimate(part, digits) for part in estimate)})"
    style = f".{digits - 1}e" if isinstance(estimate, Decimal) else f"#.{digits}g"
    return _special(estimate) or format(estimate, style).removesuffix(".")


def _columns(series: Series) -> list[_Column]:
    """Those that have something to show. Together they fit 80 characters."""
    first = series.rows[0].estimate
    most = 6 if isinstance(first, tuple) else 7 if series.stochastic else 15
    correct = max((row.digits if row.digits is not None else 7 for row in series.rows), default=0)
    digits = min(most, max(6, int(correct) + _SPARE_DIGITS))
    columns = [
        _Column("n", lambda row: str(row.n)),
        _Column("estimate", lambda row: _estimate(row.estimate, digits)),
        _Column("error", lambda row: _scientific(row.error)),
        _Column("relative", lambda row: _scientific(row.relative_error)),
        _Column("digits", lambda row: _fixed(row.digits, 1)),
        _Column("s.e.", lambda row: _scientific(row.standard_error) if row.rmse is None else ""),
        _Column("RMSE", lambda row: _scientific(row.rmse)),
        _Column("cover", lambda row: "" if row.coverage is None else f"{row.coverage:.0%}"),
        _Column("order", lambda row: "floor" if row.at_floor else _fixed(row.order, 2)),
        _Column("time", lambda row: _duration(row.seconds)),
    ]
    return [column for column in columns if any(map(column.cell, series.rows))]


def _series_blocks(series: Series, level: int) -> Iterator[doc.Block]:
    columns = _columns(series)
    yield doc.Heading(f"{series.method}: {series.summary}", level)
    rows = [[column.cell(row) for column in columns] for row in series.rows]
    yield doc.Table([column.title for column in columns], rows, "r" * len(columns))
    fitted = "" if series.fitted_order is None else f"Fitted order {_fixed(series.fitted_order, 2)}. "
    counts = sorted({row.replicates for row in series.rows if row.rmse is not None})
    runs = (
        f" The RMSE is over {' to '.join(map(str, sorted({counts[0], counts[-1]})))} runs." if counts else ""
    )
    yield doc.Paragraph(
        [doc.Styled(f"{fitted}Theory: {series.theory}.", doc.Style.STRONG), f" {series.explanation}{runs}"]
    )


def _heading_items(result: Convergence) -> Iterator[doc.Item]:
    yield doc.Item("true value", result.true_text)
    for index, formula in enumerate(result.maps):
        yield doc.Item("" if index else "map to (0, 1)", doc.Math(formula.text, formula.latex))
    if result.integrand:
        yield doc.Item("integrand", doc.Math(result.integrand.text, result.integrand.latex))


def convergence_blocks(result: Convergence, level: int = 1) -> list[doc.Block]:
    """`level` is that of each method's heading."""
    blocks: list[doc.Block] = [doc.Labelled(list(_heading_items(result)))]
    if result.notes:
        blocks.append(doc.Paragraph(" ".join(result.notes)))
    blocks += [block for series in result.series for block in _series_blocks(series, level)]
    if any(row.rmse is not None for row in result.rows):
        covers = any(row.coverage is not None for row in result.rows)
        cover = ' "cover" is the share of runs whose own 95% interval held the true value.' * covers
        key = (
            f"A stochastic estimate and its error are the first run's; the order is that of the RMSE.{cover}"
        )
        blocks.append(doc.Paragraph(doc.Styled(key, doc.Style.FAINT)))
    if not result.complete:
        late = "The time ran out, so these are only the rows that were finished. Allow more with --timeout."
        blocks.append(doc.Paragraph(doc.Styled(late, doc.Style.UNDECIDED)))
    return blocks


def convergence_document(result: Convergence) -> doc.Document:
    return doc.Document(convergence_blocks(result), f"Convergence of {result.quantity}")


def convergence_csv(result: Convergence) -> str:
    """One line for each method and n, with every digit."""
    return csv_text([_CSV_COLUMNS, *([getattr(row, name) for name in _CSV_COLUMNS] for row in result.rows)])


def convergence_json(result: Convergence) -> str:
    content = {
        "quantity": result.quantity,
        "true_value": result.true_value,
        "maps": [formula.text for formula in result.maps],
        "integrand": result.integrand and result.integrand.text,
        "notes": result.notes,
        "complete": result.complete,
        "methods": [
            {name: value for name, value in vars(s).items() if name != "rows"} for s in result.series
        ],
        "rows": [asdict(row) for row in result.rows],
    }
    return json.dumps(_in_json(content), indent=2) + "\n"


def _in_json(value: Any) -> Any:
    """A number that JSON readers could not hold becomes a string."""
    if isinstance(value, dict):
        return {key: _in_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_in_json, value))
    beyond = isinstance(value, Decimal) or (isinstance(value, float) and not math.isfinite(value))
    return str(value) if beyond else value
