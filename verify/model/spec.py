"""A case as its author wrote it: plain text and numbers, cheap to import and to send to a worker."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

Scalar = int | Decimal | Fraction | str


@dataclass(frozen=True)
class ColumnFile:
    """A data list that is still in a CSV or Excel file."""

    path: Path
    column: str | None = None


DataValue = Scalar | tuple[Scalar, ...] | ColumnFile


@dataclass(frozen=True)
class CaseSpec:
    title: str = ""
    source: str = ""
    prior: tuple[str, ...] = ()
    likelihood: tuple[str, ...] = ()
    integral: str = ""
    assume: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    data: tuple[tuple[str, DataValue], ...] = ()
