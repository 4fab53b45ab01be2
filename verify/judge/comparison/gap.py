"""The largest gap between two cdfs.

Tables in floats say where to look, and the size is then worked out there from both posteriors. So it is
never overstated; that no larger gap lies elsewhere rests on the search.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import sympy as sp

from verify.judge.curves.survey import Survey, as_float
from verify.judge.numbers import as_ball, rounded
from verify.model.evidence import Enclosure, Estimate
from verify.model.statements import Quantity
from verify.model.tasks import Quantile

_DIGITS = 15
# A gap smaller than this could be misplaced by the tables' own error.
_TABLE_ERROR = 2e-3
# A gap smaller than this is lost in the cdfs' own error.
_NOISE = 1e-13
# Steps to either side of a jump, as a share of its distance from zero.
_NUDGE = sp.Rational(1, 10**14)
# About a cell of the coarsest table, as a share of its view.
_STEP = 0.01
_FIRST_LEVELS = 12
_HALVINGS = 6


@dataclass(frozen=True)
class Side:
    survey: Survey
    variable: sp.Symbol

    def cdf(self, place: sp.Rational) -> float:
        quantity = Quantity("cdf", subjects=(self.variable,), level=place)
        return as_float(self.survey.solver.reference(quantity, _DIGITS))

    def quantile(self, level: sp.Rational) -> sp.Rational:
        found = self.survey.solve(Quantile(self.survey.measure, self.variable, level))
        return rounded(as_ball(found), _DIGITS) if isinstance(found, Enclosure | Estimate) else sp.S.Zero


def largest_gap(first: Side, second: Side) -> tuple[float, sp.Rational]:
    """The size, which is NaN if a cdf could not be found, and the place."""
    tables = [side.survey.marginal(side.variable) for side in (first, second)]
    places = np.union1d(tables[0].corners, tables[1].corners)
    place = sp.Rational(places[np.abs(tables[0].cdf(places) - tables[1].cdf(places)).argmax()])
    if any(len(table.atoms) for table in tables):
        step = _NUDGE * (abs(place) or _NUDGE)
        best = max(_gap_at(first, second, place + side * step) for side in (-1, 1))
    else:
        best = _polished(first, second, place)
        if best[0] < _TABLE_ERROR or first.survey.has_pole or second.survey.has_pole:
            best = max(best, _search(first, second))
    return (0.0, best[1]) if best[0] < _NOISE else best


def _polished(first: Side, second: Side, place: sp.Rational) -> tuple[float, sp.Rational]:
    """The gap at `place`, or at the top of a parabola through the gaps about it if that is larger."""
    step = sp.Rational(_STEP * min(side.survey.view(side.variable).width for side in (first, second)))
    left, middle, right = found = [_gap_at(first, second, place + k * step) for k in (-1, 0, 1)]
    if (bend := 2 * middle[0] - left[0] - right[0]) > 0:
        found.append(_gap_at(first, second, place + step * sp.Rational((right[0] - left[0]) / bend / 2)))
    return max(found)


def _gap_at(first: Side, second: Side, place: sp.Rational) -> tuple[float, sp.Rational]:
    return abs(first.cdf(place) - second.cdf(place)), place


def _search(first: Side, second: Side) -> tuple[float, sp.Rational]:
    """Along the first side's quantiles, which reach into a pole where floats cannot."""
    gaps: dict[sp.Rational, tuple[float, sp.Rational]] = {}
    step = sp.Rational(1, _FIRST_LEVELS)
    levels = [step * k for k in range(1, _FIRST_LEVELS)]
    for _ in range(_HALVINGS + 1):
        gaps |= {level: _gap_at(first, second, first.quantile(level)) for level in levels}
        best = max(gaps, key=lambda level: gaps[level][0])
        if gaps[best][0] < _NOISE or math.isnan(gaps[best][0]):
            break
        step /= 2
        levels = [best - step, best + step]
    return gaps[best]
