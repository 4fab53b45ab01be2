"""Estimates and convergence tables as plain records, which a caller can hold without NumPy or SymPy."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

# A number is a Decimal only where it is beyond the range of floats, as a marginal of 1e-1672 is.
Real = float | Decimal
# An interval has two ends, and a joint mode has a coordinate for each parameter.
Reals = Real | tuple[Real, ...]


@dataclass(frozen=True)
class EstimatorResult:
    """One run. A stochastic integrator also gives its standard error."""

    quantity: str
    method: str
    n: int
    value: Reals
    standard_error: Reals | None = None


@dataclass(frozen=True)
class Formula:
    text: str
    latex: str


@dataclass(frozen=True)
class Row:
    """A method at one n. For a stochastic one, the estimate and its errors are the first replicate's.

    `order` is observed between this row and the one before. `coverage` is the share of the replicates
    whose 95% interval held the true value. A row `at_floor` has only round-off error left.
    """

    method: str
    n: int
    estimate: Reals
    error: Real | None = None
    relative_error: float | None = None
    digits: float | None = None
    order: float | None = None
    seconds: float = 0.0
    standard_error: Real | None = None
    rmse: Real | None = None
    coverage: float | None = None
    replicates: int = 1
    at_floor: bool = False

    @property
    def typical_error(self) -> Real | None:
        """What the rate is fitted to."""
        return next((e for e in (self.rmse, self.standard_error, self.error) if e is not None), None)


@dataclass(frozen=True)
class Series:
    """One method's rows. The orders are powers of 1/n; `theory` is the predicted one in words."""

    method: str
    summary: str
    stochastic: bool
    rows: tuple[Row, ...]
    fitted_order: float | None
    predicted_order: float | None
    theory: str
    explanation: str


@dataclass(frozen=True)
class Convergence:
    """`progress` is the share of the work done, which is below 1 only if the time ran out."""

    quantity: str
    true_value: Reals | None
    true_text: str
    maps: tuple[Formula, ...]
    integrand: Formula | None
    notes: tuple[str, ...]
    series: tuple[Series, ...] = ()
    progress: float = 0.0

    @property
    def rows(self) -> tuple[Row, ...]:
        return tuple(row for series in self.series for row in series.rows)

    @property
    def complete(self) -> bool:
        return self.progress == 1

    def __getitem__(self, method: str) -> Series:
        return {series.method: series for series in self.series}[method]


@dataclass(frozen=True)
class RulePicture:
    """An integrand, and the shapes whose area a rule adds up, each as the points of its top edge."""

    title: str
    across: str
    up: str
    curve: tuple[tuple[float, float], ...]
    nodes: tuple[tuple[float, float], ...]
    shapes: tuple[tuple[tuple[float, float], ...], ...]
