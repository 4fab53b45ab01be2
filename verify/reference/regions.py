"""Putting estimated points and intervals together."""

from __future__ import annotations

from collections.abc import Iterable

import mpmath
import sympy as sp

from verify.model.evidence import Estimate, Region
from verify.model.numeric.formula import constant

Part = tuple[Estimate, Estimate]


def exactly(at: sp.Expr, bits: int) -> Estimate:
    value = constant(at, bits + 8)
    return Estimate(value, mpmath.ldexp(abs(value), -bits))


def region(parts: Iterable[Part]) -> Region:
    """The union of parts, of which those that touch within their errors are joined."""
    joined: list[Part] = []
    for low, high in sorted(parts, key=lambda part: part[0].value):
        if joined and low.value - joined[-1][1].value <= low.error + joined[-1][1].error:
            first, last = joined.pop()
            is_further = high.value - last.value > high.error + last.error
            low, high = first, high if is_further else last
        joined.append((low, high))
    return Region(tuple(joined))
