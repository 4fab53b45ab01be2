"""A comparison as plain text, which a caller can hold without importing SymPy."""

from __future__ import annotations

from dataclasses import dataclass

from verify.judge.results import ModelAsRead

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Compared:
    label: str
    title: str
    model: ModelAsRead


@dataclass(frozen=True)
class Entry:
    """`difference` is from the first case, and is None unless both values are single finite numbers."""

    value: str
    exact: str | None = None
    difference: str | None = None


@dataclass(frozen=True)
class Gap:
    """The largest distance between a cdf and the first case's, and a place where it is reached."""

    size: str
    at: str | None = None


@dataclass(frozen=True)
class ParameterComparison:
    """Each quantity has one entry a case, and there is one gap for each case after the first."""

    name: str
    quantities: dict[str, tuple[Entry, ...]]
    gaps: tuple[Gap, ...]


@dataclass(frozen=True)
class Comparison:
    cases: tuple[Compared, ...]
    parameters: tuple[ParameterComparison, ...]
    notes: tuple[str, ...] = ()

    @property
    def complete(self) -> bool:
        values = [e.value for p in self.parameters for entries in p.quantities.values() for e in entries]
        return UNKNOWN not in values + [gap.size for p in self.parameters for gap in p.gaps]
