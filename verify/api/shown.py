"""Results as callers get them: the judge's records, which also print and are typeset in Jupyter."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from verify.judge.results import ClaimResult, ModelAsRead, Status, gravest, status_of
from verify.report.document import Document
from verify.report.render import Displayed
from verify.report.verdicts import model_blocks, verdict_blocks


class Shown(Displayed):
    """A record with all of its attributes, and the name of the function that makes its document."""

    def __init__(self, record: object, documenter: str) -> None:
        self.record = record
        self._documenter = documenter

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "record":
            raise AttributeError(name)
        return getattr(self.record, name)

    def __getitem__(self, key: object) -> Any:
        return self.record[key]  # type: ignore[index]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *dir(self.record)]

    def document(self) -> Document:
        document: Document = resolve_name(self._documenter)(self.record)
        return document


class Derived(Shown):
    """A closed form, whose steps are laid out and checked only once they are asked for."""

    def __init__(self, formula: object, derivation: Callable[[], object]) -> None:
        self.formula = formula
        self._derivation = derivation
        self._documenter = "verify.report.derivation:derivation_document"

    @cached_property
    def record(self) -> object:  # type: ignore[override]
        return self._derivation()


@dataclass(frozen=True, repr=False)
class ShownClaim(Displayed, ClaimResult):
    def __bool__(self) -> bool:
        return self.holds

    def document(self) -> Document:
        return Document(verdict_blocks([self]))


@dataclass(frozen=True, repr=False)
class CaseResult(Displayed):
    """The verdicts on a case's claims, in order, or the `error` that kept the case from being read."""

    file: str
    title: str
    model: ModelAsRead | None = None
    claims: tuple[ShownClaim, ...] = ()
    error: str | None = None
    fault: bool = False

    def __iter__(self) -> Iterator[ShownClaim]:
        return iter(self.claims)

    def __len__(self) -> int:
        return len(self.claims)

    def __getitem__(self, index: int) -> ShownClaim:
        return self.claims[index]

    def __bool__(self) -> bool:
        return self.holds

    @property
    def holds(self) -> bool:
        return self.status is Status.ALL_HOLD

    @property
    def status(self) -> Status:
        if self.error is not None:
            return Status.FAULT if self.fault else Status.BAD_INPUT
        return gravest(map(status_of, self.claims))

    def document(self) -> Document:
        model = model_blocks(self.model) if self.model else []
        return Document([*model, *verdict_blocks(self.claims)], self.title or self.file)


@dataclass(frozen=True)
class Picture:
    png: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png
