"""Asserting that an estimator tends to the right limit at the right rate."""

from __future__ import annotations

import inspect
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import mpmath

from verify.judge.runs.rates import fit_rate
from verify.language.errors import CaseError
from verify.report.document import Document, Paragraph, Table
from verify.report.render import Displayed
from verify.testing.assertions import CaseLike, any_real, as_case, true_number

_DETERMINISTIC_SIZES = (8, 16, 32, 64, 128, 256, 512, 1024)
_SEEDED_SIZES = (64, 256, 1024, 4096, 16384)
_REPLICATES = 32
# Relative errors below this are a float's round-off, which no rate describes.
_FLOOR = 1e-13
# A deterministic rate is fitted to this many of the last sizes, where it has settled.
_SETTLED = 4
# How far a fitted order may be from the stated one. For the seeded defaults it is 3.5 standard errors.
_SLACK = {False: 0.25, True: 0.1}
# A mean of replicates this many standard errors from the truth is a bias, not bad luck.
_BIAS = 4.0
# An error that falls at a lower order than this has stopped falling.
_STALLED = 0.25


@dataclass(frozen=True)
class Row:
    """`error` is relative: the root mean square over the replicates of a seeded estimator."""

    n: int
    estimate: float
    error: float
    bias: float = 0.0


@dataclass(frozen=True)
class ConvergenceCheck(Displayed):
    """`order` is the fitted one, or None if the errors are at round-off too soon to fit."""

    quantity: str
    truth: float
    rows: tuple[Row, ...]
    order: float | None

    def document(self) -> Document:
        steps = [
            None,
            *(
                fit_rate([a.n, b.n], [a.error, b.error], floor=_FLOOR)
                for a, b in zip(self.rows, self.rows[1:], strict=False)
            ),
        ]
        lines = [
            [f"{row.n:,}", f"{row.estimate:.12g}", f"{row.error:.2e}", f"{step.order:.2f}" if step else ""]
            for row, step in zip(self.rows, steps, strict=True)
        ]
        table = Table(["n", "estimate", "relative error", "order"], lines, "rrrr")
        return Document([table, Paragraph(f"The true {self.quantity} is {self.truth:.15g}.")])


def assert_converges(
    estimator: Callable[..., SupportsFloat],
    case: CaseLike,
    quantity: str,
    *,
    order: float,
    n: Sequence[int] | None = None,
    replicates: int = _REPLICATES,
    seed: int = 0,
    slack: float | None = None,
    at_least: bool = False,
) -> ConvergenceCheck:
    """Pass if the error falls like n^-order, give or take `slack`; with `at_least`, faster passes too.

    `estimator(n)` is deterministic. One with a parameter named `seed` (an integer) or `rng` (a NumPy
    generator) is run `replicates` times at each n. An estimator that reaches round-off too soon for a
    rate to show passes.
    """
    __tracebackhide__ = True
    calls = _calls(estimator, replicates, seed)
    seeded = calls is not None
    sizes = sorted(n or (_SEEDED_SIZES if seeded else _DETERMINISTIC_SIZES))
    if len(set(sizes)) < 3 or sizes[0] < 1:
        raise CaseError("a rate needs at least three different sizes n, each at least 1")
    truth = true_number(as_case(case), quantity, 20)
    if not mpmath.isfinite(truth):
        raise AssertionError(f"{quantity} has no finite value, so nothing converges to it")
    rows = tuple(_row(size, calls(size) if calls else [estimator(size)], truth) for size in sizes)
    rate = fit_rate(sizes, [row.error for row in rows], floor=_FLOOR, last=None if seeded else _SETTLED)
    check = ConvergenceCheck(quantity, float(truth), rows, rate.order if rate else None)
    fault = _fault(check, order, _SLACK[seeded] if slack is None else slack, at_least)
    if fault:
        raise AssertionError(f"{fault}\n\n{check}")
    return check


def _calls(
    estimator: Callable[..., SupportsFloat], replicates: int, seed: int
) -> Callable[[int], list[SupportsFloat]] | None:
    """For a seeded estimator, the function from n to its replicates."""
    name = next((name for name in ("rng", "seed") if name in inspect.signature(estimator).parameters), None)
    if name is None:
        return None
    import numpy as np

    def replicated(n: int) -> list[SupportsFloat]:
        seeds = np.random.SeedSequence([seed, n]).generate_state(replicates).tolist()
        return [
            estimator(n, **{name: np.random.default_rng(each) if name == "rng" else each}) for each in seeds
        ]

    return replicated


def _row(n: int, values: Sequence[SupportsFloat], truth: mpmath.mpf) -> Row:
    with mpmath.workdps(25):
        errors = [float((any_real(value) - truth) / (abs(truth) or 1)) for value in values]
    estimate = sum(map(float, values)) / len(values)
    if not all(map(math.isfinite, errors)):
        return Row(n, estimate, math.nan)
    spread = statistics.stdev(errors) / math.sqrt(len(errors)) if len(errors) > 1 else 0.0
    return Row(
        n,
        estimate,
        math.hypot(*errors) / math.sqrt(len(errors)),
        statistics.fmean(errors) / spread if spread else 0.0,
    )


def _fault(check: ConvergenceCheck, order: float, slack: float, at_least: bool) -> str:
    *_, before, last = check.rows
    if any(math.isnan(row.error) for row in check.rows):
        return "the estimator gave a value that is not a finite number"
    if last.error <= _FLOOR and (check.order is None or check.order >= order - slack):
        return ""
    latest = fit_rate([before.n, last.n], [before.error, last.error])
    stalled = latest is None or latest.order < min(order / 2, _STALLED)
    if stalled and (not last.bias or abs(last.bias) > _BIAS):
        return f"wrong limit: the estimates settle near {last.estimate:.10g}, not {check.truth:.10g}"
    if check.order is None or check.order < order - slack or (check.order > order + slack and not at_least):
        return f"wrong rate: the error falls at order {check.order or 0:.2f}, not {order:g}"
    if abs(last.bias) > _BIAS and abs(last.bias) > abs(before.bias):
        return (
            f"wrong limit: at n = {last.n:,} the replicates' mean is {abs(last.bias):.1f} standard errors off"
        )
    return ""
