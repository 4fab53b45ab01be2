"""What a convergence table says in words: the map, the integrand, and how the rate stands to theory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

import sympy as sp

from verify.estimators.goals import Mode, Moments, Quantiles
from verify.estimators.maps import chart
from verify.estimators.methods import Method
from verify.estimators.target import Target
from verify.estimators.theory import Prediction
from verify.judge.runs.rates import Rate, fit_rate
from verify.judge.runs.results import Formula, Row, Series
from verify.language.functions import symbol
from verify.language.held import substitute
from verify.language.printing import latex, plain
from verify.model.data import RowSum

# A rule's order shows only at large n, so it is fitted to this many of the last rows.
_LAST_ROWS = 3
# A fitted order this near the predicted one agrees with it; an erratic or random error is allowed more.
_AGREES, _AGREES_ROUGHLY = 0.1, 0.3
# A density whose sd is below this share of the range of u needs many points before any rate shows.
NARROW = 0.01
_LOW_COVERAGE = 0.8
# Characters in the longest h(u) that is written out.
_LONGEST = 130


def maps_and_integrand(target: Target) -> tuple[tuple[Formula, ...], Formula | None]:
    axes = target.density.axes
    letter = "v" if any(axis.variable.name.startswith("u") for axis in axes) else "u"
    names = [symbol(letter + (str(i + 1) if len(axes) > 1 else "")) for i in range(len(axes))]
    coordinates = chart(axes)
    named = dict(zip(coordinates.inputs, names, strict=True))
    maps = tuple(
        _equation(plain(x), latex(x), substitute(value, named)) for x, value in coordinates.values.items()
    )
    if isinstance(target.goal, Mode):
        return maps, None
    head = (f"h({', '.join(map(plain, names))})", f"h({', '.join(map(latex, names))})")
    jacobian = substitute(coordinates.jacobian, named)
    whole = substitute(coordinates.pulled_back(target.density.formula), named) * jacobian
    if whole.has(RowSum) or whole.count_ops() > _LONGEST or len(plain(whole)) > _LONGEST:
        variables = [axis.variable for axis in axes]
        text, typeset = (f"f({', '.join(map(show, variables))})" for show in (plain, latex))
        if jacobian != 1:
            text, typeset = f"{text} * {plain(jacobian)}", rf"{typeset} \cdot {latex(jacobian)}"
        return maps, Formula(f"{head[0]} = {text}", f"{head[1]} = {typeset}")
    return maps, _equation(*head, whole)


def _equation(text: str, typeset: str, formula: sp.Expr) -> Formula:
    return Formula(f"{text} = {plain(formula)}", f"{typeset} = {latex(formula)}")


def notes(target: Target, truncated: bool) -> Iterator[str]:
    goal = target.goal
    if isinstance(goal, Moments | Quantiles):
        if goal.marginal:
            yield "Each estimate is divided by the true integral of h, as marginal=exact asks."
        else:
            yield "h is not normalised: each estimate is divided by the same method's integral of h."
    if truncated:
        yield "Errors are from the true value over the whole range, so they stop falling at what the given range leaves out."
    if 0 < (width := min(target.density.widths_in_u)) < NARROW:
        advice = "; narrow the range with --on" if target.dimension == 1 and not truncated else ""
        yield (
            f"The density is narrow: one sd is about {width:.1g} of the range of u. Until n is large enough to put "
            f"several points within that, no rate shows{advice}."
        )


def series_of(method: Method, rows: Sequence[Row], prediction: Prediction, proposal: str) -> Series:
    usable = [row for row in rows if not row.at_floor]
    last = None if method.stochastic or prediction.erratic else _LAST_ROWS
    rate = fit_rate([row.n for row in usable], [row.typical_error for row in usable], last=last)
    if any(row.error is None for row in rows):
        rate = None
    summary = method.summary.replace("a proposal", "the prior" if proposal == "prior" else "a fitted t")
    sentences = [prediction.reason, *_remarks(method, rows, rate, prediction)]
    order = rate.order if rate and prediction.order is not None else None
    theory = prediction.words or f"order {_fraction(prediction.order or 0)}"
    return Series(
        method.name,
        summary,
        method.stochastic,
        tuple(rows),
        order,
        prediction.order,
        theory,
        " ".join(sentences),
    )


def _fraction(order: float) -> str:
    near = Fraction(order).limit_denominator(6)
    return str(near) if abs(near - order) < 1e-6 else f"{order:.3g}"


def _remarks(method: Method, rows: Sequence[Row], rate: Rate | None, prediction: Prediction) -> Iterator[str]:
    if prediction.order and rate:
        share = _AGREES_ROUGHLY if method.stochastic or prediction.erratic else _AGREES
        if rate.order > prediction.order * (1 + share) + 0.05:
            yield "At these n the error falls faster than that: the slowest term does not lead yet."
        elif rate.order < prediction.order * (1 - share) - 0.05:
            yield "At these n the error falls more slowly than that: the rate holds only once n resolves the integrand."
    if any(row.at_floor for row in rows) and not prediction.words.startswith("exact"):
        if method.finds_modes:
            yield "The floor is not fitted: within 1e-8 of a smooth peak, heights are equal in floats."
        else:
            yield "At the floor only round-off is left, and that is not fitted."
    if rows and (coverage := rows[-1].coverage) is not None and coverage < _LOW_COVERAGE:
        yield "The intervals miss too often: the standard error is not to be trusted at this n."
