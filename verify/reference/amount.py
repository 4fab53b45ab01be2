"""A sum in progress, and the precision that it is carried out at."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import mpmath
import sympy as sp
from mpmath import mpf

# Nodes carry this many bits more than is asked of a result.
SPARE_BITS = 16
# Shorter numbers are hardly faster, so every request up to 30 digits shares one set of nodes.
_LEAST_BITS = 128
_BIT_STEP = 64


@dataclass(frozen=True)
class Amount:
    """A value, a bound on its error, and the sum of the sizes of its parts."""

    value: mpf
    error: mpf
    size: mpf


# The integral of a formula in a variable between two exact ends, to some number of bits.
Integrate = Callable[[sp.Expr, sp.Symbol, sp.Expr, sp.Expr, int], Amount]


def added(amounts: Iterable[Amount]) -> Amount:
    parts = list(amounts)
    if len(parts) == 1:
        return parts[0]
    size = mpmath.fsum(part.size for part in parts)
    error = mpmath.fsum(part.error for part in parts) + size * mpmath.eps
    return Amount(mpmath.fsum(part.value for part in parts), error, size)


def rounded(value: mpf, bits: int) -> Amount:
    """A value from the evaluator, which is right to a few units in the last of its bits."""
    return Amount(value, mpmath.ldexp(abs(value), 3 - bits), abs(value))


def node_bits(accuracy: int) -> int:
    """The precision of nodes for a relative error of 2^-accuracy."""
    return max(_LEAST_BITS, -(-(accuracy + SPARE_BITS) // _BIT_STEP) * _BIT_STEP)
