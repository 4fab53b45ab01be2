"""The errors that a caller can meet. All bad input raises the first."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

# Text on either side of the caret; more would wrap on a narrow terminal.
_CONTEXT = 34


class CaseError(ValueError):
    """Input that cannot be used, with the cause, the place and, where there is one, a repair."""

    def __init__(self, message: str, text: str = "", position: int | None = None, place: str = "") -> None:
        super().__init__(message, text, position, place)
        self.message = message
        self.text = text
        self.position = position
        self.place = place

    def within(self, place: str) -> CaseError:
        """The same error, with an outer place (a file, a key, a row) named in front."""
        full = f"{place}: {self.place}" if self.place else place
        return type(self)(self.message, self.text, self.position, full)

    def __str__(self) -> str:
        head = f"{self.place}: {self.message}" if self.place else self.message
        if not self.text or self.position is None:
            return head
        start, end = max(0, self.position - _CONTEXT), self.position + _CONTEXT
        before = ("..." if start else "") + self.text[start : self.position]
        line = before + self.text[self.position : end] + ("..." if end < len(self.text) else "")
        line = "".join(char if char.isprintable() else " " for char in line)
        return f"{head}\n  {line}\n  {' ' * len(before)}^"


class UnsupportedError(CaseError):
    """Sound input that is beyond the toolkit. A claim that meets this is undecided, not unreadable."""


class UndeclaredError(CaseError):
    """A name that is not declared, and is like none that is."""


class DeadlineError(TimeoutError):
    """The work was not done in the time allowed."""


class FaultError(RuntimeError):
    """A fault of the toolkit's own. `details` holds the traceback, for a bug report."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message, details)
        self.details = details

    def __str__(self) -> str:
        return f"a fault in bayes-verify, not in your input: {self.args[0]}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The tail `; did you mean "lambda"?` for a misspelt word, or nothing."""
    by_lower = {name.lower(): name for name in known}
    # Long words share many letters by chance, as "precision" and "rejection" do.
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.7 if len(word) > 5 else 0.6)
    return f'; did you mean "{by_lower[nearest[0]]}"?' if nearest else ""
