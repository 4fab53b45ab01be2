"""Chebyshev interpolation and Clenshaw-Curtis quadrature on [-1, 1], in fixed-point integers.

The nodes cos(pi j/n) of degree n are among those of degree 2n, so raising the degree wastes nothing.
See Trefethen, "Approximation Theory and Approximation Practice", chapters 3, 8 and 19.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import add, mul

from mpmath import libmp

from verify.model.numeric.nodes import Raw

# Covers the rounding in a transform of the highest degree.
GUARD = 32
# The last coefficients that measure what a polynomial leaves out; several, since symmetry empties some.
_TAIL = 4


def fixed(values: Sequence[Raw], bits: int) -> tuple[list[int], int]:
    """Integers of at most `bits` bits, and the power of two that they are multiples of."""
    exponent = max((e + size for _, digits, e, size in values if digits), default=0) - bits
    integers = []
    for negative, digits, e, _ in values:
        shift = e - exponent
        size = (
            0
            if not digits or shift < -8 * bits - 4096
            else digits << shift
            if shift > 0
            else digits >> -shift
        )
        integers.append(-size if negative else size)
    return integers, exponent


@lru_cache(maxsize=64)
def _cosines(degree: int, bits: int) -> list[int]:
    """cos(pi j/degree) for j = 0 ... degree, by the three-term recurrence, with room for its drift."""
    spare = 2 * degree.bit_length()
    work = bits + spare
    step = libmp.to_fixed(libmp.mpf_cos_pi(libmp.from_rational(1, degree, work), work + 4), work)
    half = [1 << work, step]
    while len(half) < degree // 2:
        half.append((step * half[-1] >> work - 1) - half[-2])
    half = [value >> spare for value in half[: degree // 2]]
    return [*half, 0, *(-value for value in reversed(half))]


def _transform(values: list[int], cosines: list[int], bits: int) -> list[int]:
    """The sums over j of values[j] cos(pi j k/n), by splitting into even and odd j."""
    n = len(values) - 1
    if n == 2:
        a, b, c = values
        return [a + b + c, a - c, a - b + c]
    odd, coarse = values[1::2], cosines[::2]
    even_sums = _transform(values[::2], coarse, bits)
    pair_sums = _transform(list(map(add, [0, *odd], [*odd, 0])), coarse, bits)
    odd_sums = [(value << bits - 1) // c for value, c in zip(pair_sums[:-1], cosines, strict=False)]
    lower = [even - odd for even, odd in zip(even_sums, odd_sums, strict=False)]
    return [*map(add, even_sums, odd_sums), even_sums[-1], *reversed(lower)]


class Rule:
    """Values are listed from the node 1 down to -1."""

    def __init__(self, degree: int, bits: int) -> None:
        self.degree, self.scale = degree, bits + GUARD
        self.cosines = _cosines(degree, self.scale)
        # The end nodes stand just inside, where a jump has its own side's value and 0/0 has its limit.
        inside = self.cosines[0] - (1 << GUARD // 2)
        self.nodes = [inside, *self.cosines[1:-1], -inside]
        self.weights = self.coefficients(
            [0 if k % 2 else (2 << self.scale) // (1 - k * k) for k in range(degree + 1)]
        )
        circle = self.cosines + self.cosines[-2:0:-1]
        self._tail_rows = [
            _halved_ends([circle[j * k % (2 * degree)] for j in range(degree + 1)])
            for k in range(degree + 1 - _TAIL, degree + 1)
        ]

    def coefficients(self, values: list[int]) -> list[int]:
        sums = _transform(_halved_ends(values), self.cosines, self.scale)
        return _halved_ends([2 * value // self.degree for value in sums])

    def integral(self, values: list[int]) -> int:
        total: int = sum(map(mul, self.weights, values))
        return total >> self.scale

    def tail(self, values: list[int]) -> int:
        sizes: int = sum(abs(sum(map(mul, row, values))) for row in self._tail_rows)
        return 2 * (sizes >> self.scale) // self.degree


def _halved_ends(values: list[int]) -> list[int]:
    return [values[0] // 2, *values[1:-1], values[-1] // 2]


rule = lru_cache(maxsize=64)(Rule)


class Polynomial:
    """A Chebyshev series. Arguments are multiples of 2^-scale, and values are in the coefficients' unit."""

    def __init__(self, coefficients: list[int], scale: int) -> None:
        self.coefficients, self.scale = coefficients, scale

    def __call__(self, t: int) -> int:
        """By Clenshaw's recurrence."""
        first = second = 0
        shift = self.scale - 1
        for c in self.coefficients[:0:-1]:
            first, second = c + (t * first >> shift) - second, first
        return self.coefficients[0] + (t * first >> self.scale) - second

    @cached_property
    def area(self) -> Polynomial:
        """The integral from -1."""
        c = [2 * self.coefficients[0], *self.coefficients[1:], 0, 0]
        rising = [(c[k - 1] - c[k + 1]) // (2 * k) for k in range(1, len(c) - 1)]
        return Polynomial([sum(rising[::2]) - sum(rising[1::2]), *rising], self.scale)

    def reach(self, area: int, start: int, slack: int) -> int:
        """Where the integral from -1 is within `slack` of `area`, by Newton's method kept in a bracket."""
        low, high, t = -(1 << self.scale), 1 << self.scale, start
        previous = 4 * high
        while high - low > 1:
            excess = self.area(t) - area
            if abs(excess) <= slack:
                break
            low, high = (low, t) if excess > 0 else (t, high)
            height = self(t)
            step = (excess << self.scale) // height if height > 0 else previous
            if not low < t - step < high or 3 * abs(step) > 2 * previous:
                step = t - (low + high) // 2
            t, previous = t - step, abs(step)
        return t


def interleaved(even: list[Raw], odd: list[Raw]) -> list[Raw]:
    """The values at the nodes of one degree, and at the new nodes of twice that degree, in order."""
    merged = even + odd
    merged[::2], merged[1::2] = even, odd
    return merged
