"""What the model needs to know about signs, without depending on the route that can prove them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import sympy as sp

from verify.model.balls import enclose
from verify.model.evidence import Enclosure, Evidence
from verify.model.tasks import Integral

_PRECISIONS = (64, 512, 4096)
SIGNS_ALLOWED = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


@lru_cache(maxsize=8192)
def compare(a: sp.Expr, b: sp.Expr) -> int | None:
    """The sign of a - b, or None unless it is certain."""
    if a == b:
        return 0
    if a in (sp.oo, -sp.oo) or b in (sp.oo, -sp.oo):
        return 1 if a == sp.oo or b == -sp.oo else -1
    difference = a - b
    if difference.is_Rational:
        return int(difference.p > 0) - int(difference.p < 0)
    if difference.free_symbols:
        return None
    for bits in _PRECISIONS:
        found = enclose(difference, bits)
        if isinstance(found, Enclosure) and (found.ball > 0 or found.ball < 0):
            return 1 if found.ball > 0 else -1
    return 0 if sp.expand(difference) == 0 else None


class Knowledge(Protocol):
    def holds(self, relation: sp.Basic) -> bool | None: ...

    def is_integer(self, expression: sp.Expr) -> bool | None: ...


class Algebra(Protocol):
    """The exact route's help in normalising densities, given what the names are known to satisfy."""

    def knowledge(self, conditions: Sequence[sp.Basic]) -> Knowledge: ...

    def integrate(self, task: Integral, conditions: Sequence[sp.Basic]) -> Evidence: ...


class Arithmetic:
    """Knows nothing of any name, and settles what holds between constants."""

    def holds(self, relation: sp.Basic) -> bool | None:
        if relation in (sp.true, sp.false):
            return bool(relation)
        if not relation.is_Relational:
            return None
        sign = compare(relation.lhs, relation.rhs)
        return None if sign is None else sign in SIGNS_ALLOWED[relation.rel_op]

    def is_integer(self, expression: sp.Expr) -> bool | None:
        return bool(expression.is_integer) or None


ARITHMETIC = Arithmetic()
