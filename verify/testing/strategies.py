"""Hypothesis strategies for cases with known answers. A failure shrinks to the smallest such model."""

from __future__ import annotations

from collections.abc import Sequence

from hypothesis import strategies as st

from verify.language.errors import CaseError, suggestion
from verify.testing.known import KINDS, Difficulty, KnownCase, known_case

__all__ = ["KINDS", "KnownCase", "cases"]


def cases(difficulty: str = "easy", *, kinds: Sequence[str] = tuple(KINDS)) -> st.SearchStrategy[KnownCase]:
    """Cases up to "easy", "hard" or "nasty", of the `kinds` named."""
    levels = [level.name.lower() for level in Difficulty]
    for word, known in [(difficulty, levels), *((kind, list(KINDS)) for kind in kinds)]:
        if word not in known:
            raise CaseError(f'"{word}" is not one of {", ".join(known)}{suggestion(word, known)}')
    return _cases(Difficulty[difficulty.upper()], tuple(kinds))


@st.composite
def _cases(draw: st.DrawFn, hardest: Difficulty, kinds: tuple[str, ...]) -> KnownCase:
    kind, level = draw(st.sampled_from(kinds)), Difficulty(draw(st.integers(0, hardest)))
    return known_case(kind, lambda low, high: draw(st.integers(low, high)), level)
