"""What a convergence table says in words: the map, the integrand, and how the rate stands to theory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice

import mpmath
import sympy as sp

from verify.estimators.goals import Mode, Moments, Quantiles
from verify.estimators.maps import chart
from verify.estimators.methods import Method
from verify.estimators.target import NARROW, Target
from verify.estimators.theory import Prediction
from verify.judge.runs.rates import Rate, fit_rate
from verify.judge.runs.results import Formula, Row, Series
from verify.language.functions import symbol
from verify.language.held import substitute
from verify.language.printing import latex, plain
from verify.model.data import RowSum
from verify.model.landscape import Peak, landscape

# A rule's order shows only at large n, so it is fitted to this many of the last rows.
_LAST_ROWS = 3
# A fitted order this near the predicted one agrees with it; an erratic or random error is allowed more.
_AGREES, _AGREES_ROUGHLY = 0.1, 0.3
_OUT_OF_REACH = 1e-11
_SPIKE_SHARE = 1e-6
_LOW_COVERAGE = 0.8
_VANISHING = "The error falls faster than that, as it does where the density flattens out at the edges."
_NOT_LEADING = "At these n the error falls faster than that: the slowest term does not lead yet."
# Characters in the longest h(u) that is written out.
_LONGEST = 130


def maps_and_integrand(target: Target) -> tuple[tuple[Formula, ...], Formula | None]:
    axes = target.density.axes
    if target.fitted_map:
        return _fitted_maps(target), None
    letter = "v" if any(axis.variable.name.startswith("u") for axis in axes) else "u"
    names = [symbol(letter + (str(i + 1) if len(axes) > 1 else "")) for i in range(len(axes))]
    coordinates = chart(axes)
    named = dict(zip(coordinates.inputs, names, strict=True))
    maps = tuple(
        _equation(plain(x), latex(x), substitute(value, named)) for x, value in coordinates.values.items()
    )
    if isinstance(target.goal, Mode):
        return maps, None
    density, jacobian = (
        substitute(coordinates.pulled_back(f), named) for f in (target.density.formula, coordinates.jacobian)
    )
    return maps, _integrand(density, jacobian, names, list(coordinates.values))


def _fitted_maps(target: Target) -> tuple[Formula, ...]:
    fitted, coordinates = target.density.fitted, chart(target.density.axes, free=True)
    names = [symbol(f"t{i + 1}") for i in range(target.dimension)]
    lines = [
        sp.Float(centre, 4 + int(math.log10(1 + abs(centre) / spread)))
        + sum(sp.Float(a, 3) * t for a, t in zip(row, names, strict=True) if a)
        for centre, spread, row in zip(fitted.centre, fitted.spreads, fitted.root, strict=True)
    ]
    z = [symbol(f"z{i + 1}") for i in range(target.dimension)]
    named = dict(zip(coordinates.inputs, z, strict=True))
    pairs = [
        *((x, substitute(value, named)) for x, value in coordinates.values.items()),
        *zip(z, lines, strict=True),
    ]
    return tuple(_equation(plain(left), latex(left), right) for left, right in pairs)


def _integrand(
    density: sp.Expr, jacobian: sp.Expr, names: Sequence[sp.Symbol], variables: Sequence[sp.Symbol]
) -> Formula:
    """In full if that is short; else without its constant; else by name."""
    text, typeset = (f"h({', '.join(map(show, names))})" for show in (plain, latex))
    whole = density * jacobian
    if _is_short(whole):
        return _equation(text, typeset, whole)
    if _is_short(kernel := whole.as_independent(*names, as_Add=False)[1]):
        return Formula(f"{text} ∝ {plain(kernel)}", rf"{typeset} \propto {latex(kernel)}")
    at, at_typeset = (", ".join(map(show, variables)) for show in (plain, latex))
    times, times_typeset = (
        ("", "") if jacobian == 1 else (f" * {plain(jacobian)}", rf"\cdot {latex(jacobian)}")
    )
    return Formula(
        f"{text} = density({at}){times}", rf"{typeset} = \mathrm{{density}}({at_typeset}) {times_typeset}"
    )


def _is_short(formula: sp.Expr) -> bool:
    nodes = islice(sp.preorder_traversal(formula), _LONGEST + 1)
    return len(list(nodes)) <= _LONGEST and not formula.has(RowSum) and len(plain(formula)) <= _LONGEST


def _equation(text: str, typeset: str, formula: sp.Expr) -> Formula:
    return Formula(f"{text} = {plain(formula)}", f"{typeset} = {latex(formula)}")


def notes(target: Target, truncated: bool) -> Iterator[str]:
    goal = target.goal
    if isinstance(goal, Moments | Quantiles):
        if goal.marginal:
            yield "Each estimate is divided by the true integral of h, as marginal=exact asks."
        else:
            yield "h is not normalised: each estimate is divided by the same method's integral of h."
    if truncated and not isinstance(goal, Mode):
        yield "Errors are from the value over the whole range, so they cannot fall below what --on cuts off."
    if target.fitted_map:
        yield "The map is fitted to the density: each t is the quantile at u of Student's t with 2 df."
    width = target.width_in_u
    advice = f"; try {'--on, or ' * (target.dimension == 1)}--map fitted"
    if width < _OUT_OF_REACH:
        yield f"The map squeezes the mass into too small a part of (0, 1) for any n to find{advice}."
    elif width < NARROW:
        yield (
            f"The density is narrow: one sd is about {width:.1g} of the range of u. No rate shows until n "
            f"puts several points within that{advice}."
        )
    if spike := _spike(target):
        place, size = mpmath.nstr(spike.location, 6), mpmath.nstr(spike.width, 1)
        yield f"There is a spike of width {size} at {place}. An estimate that misses it can look settled."


def _spike(target: Target) -> Peak | None:
    """A peak with mass that counts, and far narrower than the density as a whole."""
    if target.dimension > 1:
        return None
    land = landscape(target.density.measure)
    peaks = {peak: peak.log_height + mpmath.log(peak.width) for peak in land.peaks if peak.width}
    counted = [peak for peak, mass in peaks.items() if mass > max(peaks.values()) + math.log(_SPIKE_SHARE)]
    narrowest = min(counted, key=lambda peak: peak.width, default=None)
    return narrowest if narrowest and narrowest.width < NARROW * max(peak.width for peak in counted) else None


def series_of(method: Method, rows: Sequence[Row], prediction: Prediction, proposal: str) -> Series:
    usable = [row for row in rows if not row.at_floor]
    last = None if method.stochastic or prediction.erratic else _LAST_ROWS
    rate = fit_rate([row.n for row in usable], [row.typical_error for row in usable], last=last)
    if any(row.error is None for row in rows):
        rate = None
    summary = method.summary.replace("a proposal", "the prior" if proposal == "prior" else "a fitted t")
    sentences = [prediction.reason, *_remarks(method, rows, rate, prediction)]
    order = rate.order if rate and prediction.order is not None else None
    theory = (
        prediction.words or f"order {_fraction(prediction.order or 0)}{' or better' * prediction.at_least}"
    )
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
            yield _VANISHING if prediction.at_least else _NOT_LEADING
        elif rate.order < prediction.order * (1 - share) - 0.05:
            yield "The error falls more slowly here: that rate sets in only once n resolves the integrand."
    if any(row.at_floor for row in rows) and not prediction.words.startswith("exact"):
        if method.finds_modes and rows[0].at_floor:
            yield "Here the mode is itself one of the points."
        elif method.finds_modes:
            yield "The floor is not fitted: within 1e-8 of a smooth peak, heights are equal in floats."
        else:
            yield "At the floor only round-off is left, and that is not fitted."
    if rows and (coverage := rows[-1].coverage) is not None and coverage < _LOW_COVERAGE:
        yield "The intervals miss too often: the standard error is not to be trusted at this n."
