"""A slip that was found, as a plain record."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class NamedSlip:
    """`sentence` gives away no number of the solution; `detail` may."""

    name: str
    sentence: str
    detail: str = ""

    def text(self, *, hints: bool) -> str:
        return self.sentence if hints or not self.detail else f"{self.sentence} {self.detail}"
