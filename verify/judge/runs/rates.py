"""The rate at which errors fall with n. It needs only the numbers, so it serves any estimator."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from verify.judge.runs.results import Real


@dataclass(frozen=True)
class Rate:
    """The error is about a constant times n^-order, over `sizes`. Two points leave no standard error."""

    order: float
    standard_error: float | None
    sizes: tuple[int, ...]


def log10(size: Real) -> float:
    return float(size.log10()) if isinstance(size, Decimal) else math.log10(size)


def fit_rate(
    sizes: Sequence[int], errors: Sequence[Real | None], *, floor: Real = 0.0, last: int | None = None
) -> Rate | None:
    """Least squares of log error on log n, over the `last` usable points, or None without two of them.

    A point is usable if its error is finite and above `floor`, the level of round-off.
    """
    pairs = sorted(zip(sizes, errors, strict=True), key=lambda pair: pair[0])
    usable = [(n, error) for n, error in pairs if error is not None and floor < error < math.inf]
    usable = usable[-last:] if last else usable
    if len({n for n, _ in usable}) < 2:
        return None
    x, y = [math.log10(n) for n, _ in usable], [log10(error) for _, error in usable]
    slope, intercept = statistics.linear_regression(x, y)
    spread = None
    if len(x) > 2:
        residual = sum((b - intercept - slope * a) ** 2 for a, b in zip(x, y, strict=True)) / (len(x) - 2)
        spread = math.sqrt(residual / (len(x) * statistics.pvariance(x)))
    return Rate(0.0 - slope, spread, tuple(n for n, _ in usable))
