"""The primitives that every quantity is made from. Each route solves these and nothing else."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from verify.model.measure import WHOLE_LINE, Measure, Span


@dataclass(frozen=True)
class Integral:
    """The integral, or sum, of `weight` against `measure`; it exists only if it converges absolutely.

    With one variable, `window` keeps a part of the line (`regions.restricted` applies it to the pieces).
    Any other event is an `Indicator` factor of the weight. The integral over a half line of a plain
    integrand that changes sign may converge as an improper Riemann integral, if `conditional` is set.
    """

    measure: Measure
    weight: sp.Expr = sp.S.One
    window: Span = WHOLE_LINE
    conditional: bool = False


@dataclass(frozen=True)
class Quantile:
    """The least value of `variable` at which its normalised cdf reaches `level`, for 0 < level < 1."""

    measure: Measure
    variable: sp.Symbol
    level: sp.Expr


@dataclass(frozen=True)
class Modes:
    """All global maxima of the marginal density of `variable`, or of the joint density without one.

    A point mass outranks any density, and a pole any finite height; all poles tie. An end of the range
    counts, open or not.
    """

    measure: Measure
    variable: sp.Symbol | None


@dataclass(frozen=True)
class Hpd:
    """The smallest set of values of `variable` that has at least the probability `level`."""

    measure: Measure
    variable: sp.Symbol
    level: sp.Expr


@dataclass(frozen=True)
class MarginalDensity:
    """The unnormalised density of `variable` at `value`, with all other variables integrated out."""

    measure: Measure
    variable: sp.Symbol
    value: sp.Expr


Task = Integral | Quantile | Modes | Hpd | MarginalDensity


class Placeholder(sp.Dummy):
    """Stands in a formula for the number that a task gives."""

    __slots__ = ("task",)
    task: Task


def placeholder(task: Task) -> Placeholder:
    stand_in = Placeholder(type(task).__name__, real=True)
    stand_in.task = task
    return stand_in


def is_numeric(task: Task) -> bool:
    """Whether every name in the task has a value, as the numeric routes need."""
    return not task.measure.free_names and all(
        formula.free_symbols <= set(task.measure.variables) for formula in _formulas(task)
    )


def _formulas(task: Task) -> tuple[sp.Expr, ...]:
    if isinstance(task, Integral):
        return task.weight, task.window.low, task.window.high
    if isinstance(task, Modes):
        return ()
    return (task.value if isinstance(task, MarginalDensity) else task.level,)
