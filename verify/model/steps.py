"""A derivation is data: every rendering of it is printed from these records."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Step:
    """`before` equals `after` by the rule named, wherever the conditions in `needs` hold.

    `letters` says what the letters of the rule's identity stand for here, such as ("a", x + 2).
    """

    rule: str
    before: sp.Basic
    after: sp.Basic
    needs: tuple[sp.Basic, ...] = ()
    letters: tuple[tuple[str, sp.Expr], ...] = ()
