"""A comparison as a document, as CSV and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator

from verify.judge.comparison.records import Compared, Comparison, ParameterComparison
from verify.report import document as doc
from verify.report.spreadsheet import csv_text

_GAP = "largest cdf gap"
_FIELDS = ("parameter", "quantity", "case", "value", "exact", "difference", "at")


def comparison_document(comparison: Comparison) -> doc.Document:
    """What all the cases share is said once."""
    cases = comparison.cases
    shared = [line for line in _lines(cases[0]) if all(line in _lines(case) for case in cases)]
    items = [_item(case.label, [line for line in _lines(case) if line not in shared]) for case in cases]
    items += [_item("all", shared)] if shared else []
    tables = [_table(parameter, [case.label for case in cases]) for parameter in comparison.parameters]
    return doc.Document([doc.Labelled(items), *tables, doc.Bullets(comparison.notes)])


def comparison_csv(comparison: Comparison) -> str:
    return csv_text([_FIELDS, *_rows(comparison)])


def comparison_json(comparison: Comparison) -> str:
    content = {
        "cases": [
            {"case": case.label, "title": case.title, "model": [text for _, text, _ in case.model.lines]}
            for case in comparison.cases
        ],
        "rows": [dict(zip(_FIELDS, row, strict=True)) for row in _rows(comparison)],
        "notes": comparison.notes,
    }
    return json.dumps(content, indent=2) + "\n"


def _lines(case: Compared) -> list[doc.Line]:
    model = [(f"{label} ", doc.Math(text, latex)) for label, text, latex in case.model.lines]
    return [line for line in (case.title, *model, *case.model.notes) if line]


def _item(label: str, lines: list[doc.Line]) -> doc.Item:
    return doc.Item(doc.Styled(label, doc.Style.STRONG), lines[0] if lines else "as given", lines[1:])


def _table(parameter: ParameterComparison, labels: list[str]) -> doc.Table:
    header = [parameter.name, *labels, *(f"{label} - {labels[0]}" for label in labels[1:])]
    rows = [
        [name, *(entry.value for entry in entries), *(entry.difference or "" for entry in entries[1:])]
        for name, entries in parameter.quantities.items()
    ]
    blank = [""] * len(labels)
    rows.append([_GAP, *blank, *(gap.size for gap in parameter.gaps)])
    if any(gap.at for gap in parameter.gaps):
        rows.append([f"reached at {parameter.name} =", *blank, *(gap.at or "" for gap in parameter.gaps)])
    return doc.Table(header, rows, "l".ljust(len(header), "r"))


def _rows(comparison: Comparison) -> Iterator[tuple[str | None, ...]]:
    for parameter in comparison.parameters:
        for name, entries in parameter.quantities.items():
            for case, entry in zip(comparison.cases, entries, strict=True):
                yield parameter.name, name, case.label, entry.value, entry.exact, entry.difference, None
        for case, gap in zip(comparison.cases[1:], parameter.gaps, strict=True):
            yield parameter.name, _GAP, case.label, gap.size, None, None, gap.at
