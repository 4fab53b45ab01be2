"""Tabulating a posterior's cdf in floating point, checked against the reference's normalising constant."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from verify.estimators.compiler import compile_log_density
from verify.judge.draws.cdf import Array, CdfTable, cubic_share
from verify.judge.numbers import as_ball
from verify.judge.solver import Solver
from verify.language.errors import CaseError, UnsupportedError
from verify.language.held import substitute
from verify.model.conversions import exact_middle
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence
from verify.model.landscape import Landscape, landscape
from verify.model.measure import Kind, Measure, Span
from verify.model.statements import Quantity
from verify.model.tasks import Integral, placeholder

_DIGITS = 15
# The error allowed in the cdf for each cell, and in the total. A billion draws could not see the second.
_CELL_TOLERANCE = 1e-11
_TOTAL_TOLERANCE = 1e-6
_MAX_CELLS = 200_000
_MAX_HALVINGS = 60
_FARTHEST = 1e300
# Nearer than this to a pole, in proportion, floats no longer give the density.
_POLE_MARGIN = 2.0**-34
# So many whole numbers about the highest peak are listed; further out, the masses vary like a density.
_LISTED = 1 << 18
# Without a marginal density, these levels cut the line into bins whose probabilities are known.
_BIN_LEVELS = (1, 5, 15, 30, 50, 70, 85, 95, 99)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)

Density = Callable[[Array], Array]


def as_float(solver: Solver, evidence: Evidence) -> float:
    number = solver.evaluated(evidence, _DIGITS)
    if isinstance(number, Enclosure | Estimate):
        return float(as_ball(number))
    if isinstance(number, Diverges):
        raise CaseError(f"there is no posterior to draw from: {number.reason}")
    raise UnsupportedError(f"the posterior could not be tabulated: {getattr(number, 'reason', '')}")


def of_kind(measure: Measure, kind: Kind) -> Measure:
    return Measure(measure.variables, tuple(piece for piece in measure.pieces if piece.span.kind is kind))


def normalised(solver: Solver, measure: Measure) -> Measure:
    """The measure over its mass, which is written as exp(log mass) since it may be far outside the floats."""
    as_float(solver, solver.strongest(Quantity("posterior"), _DIGITS))
    log_mass = solver.evaluated(solver.formula(sp.log(placeholder(Integral(measure))), 30), 30)
    as_float(solver, log_mass)
    assert isinstance(log_mass, Enclosure | Estimate)
    return measure.times(sp.exp(-exact_middle(as_ball(log_mass))))


def peak_of(measure: Measure) -> list[float] | None:
    highest = landscape(measure).highest if len(measure.variables) == 1 else None
    return [float(highest.location)] if highest else None


def tabulate(solver: Solver, measure: Measure) -> CdfTable:
    """`measure` has one variable and the mass 1."""
    counted, smooth = of_kind(measure, Kind.INTEGERS), of_kind(measure, Kind.CONTINUOUS)
    if counted.pieces and smooth.pieces:
        raise UnsupportedError("a mixture of whole numbers and a density cannot be tabulated")
    spread = counted if counted.pieces else smooth
    table = _spread_table(solver, spread) if spread.pieces else _lumps([0, 1], [0])
    points = [(piece.span.low, piece.density) for piece in of_kind(measure, Kind.POINT).pieces]
    at_points = (solver.formula(substitute(mass, {measure.variable: at}), _DIGITS) for at, mass in points)
    places = np.append(table.atoms, [float(at) for at, _ in points])
    masses = np.append(table.atom_masses, [as_float(solver, mass) for mass in at_points])
    total = table.masses.sum() + masses.sum()
    if not abs(total - 1) < _TOTAL_TOLERANCE:
        raise UnsupportedError(f"floating-point numbers hold {total:.6g} of this posterior's mass, not 1")
    atoms, index = np.unique(places[masses > 0], return_inverse=True)
    merged = np.bincount(index, masses[masses > 0], atoms.size)
    return replace(table, masses=table.masses / total, atoms=atoms, atom_masses=merged / total)


def _lumps(edges: ArrayLike, masses: ArrayLike) -> CdfTable:
    ends, shares, nothing = np.asarray(edges, dtype=float), np.asarray(masses, dtype=float), np.empty(0)
    return CdfTable(ends, shares, np.ones((2, shares.size)), np.ones(shares.size, bool), nothing, nothing)


def _spread_table(solver: Solver, measure: Measure) -> CdfTable:
    """For a density, or for masses on whole numbers."""
    shape, program = landscape(measure), compile_log_density(measure, centre=peak_of(measure))
    edges, listed, (low, high) = _first_edges(shape), np.empty(0), map(float, shape.support)
    whole = measure.pieces[0].span.kind is Kind.INTEGERS
    if whole:
        start = max(low, math.floor((peak_of(measure) or [low])[0]) - _LISTED // 2)
        listed = np.arange(start, min(high + 1, start + _LISTED))
        edges = np.unique(np.floor([*edges, edges[0] - 1, start - 1, listed[-1]]) + 0.5)

    def density(x: Array) -> Array:
        heights = np.exp(program(np.clip(x, low, high)))
        return np.where((x >= listed[0] - 0.5) & (x <= listed[-1] + 0.5), 0, heights) if whole else heights

    with np.errstate(all="ignore"):
        edges, masses, slopes, lumps = _refined(density, edges, np.array([float(p.at) for p in shape.poles]))
    for cell in np.flatnonzero(lumps):
        start, end = map(sp.Rational, edges[cell : cell + 2])
        window = Span(start if cell > 0 else -sp.oo, end if cell < lumps.size - 1 else sp.oo)
        masses[cell] = as_float(solver, solver.solve_reference(Integral(measure, window=window), _DIGITS))
    return CdfTable(edges, masses, slopes, lumps.astype(bool), listed, np.exp(program(listed)), whole)


def _first_edges(shape: Landscape) -> Array:
    """The ends and kinks, with a ladder of points out from each peak and in towards each end and pole."""
    low, high = (min(max(float(end), -_FARTHEST), _FARTHEST) for end in shape.support)
    rungs = 4.0 ** np.arange(-500, 500)
    points = [np.array([low, high, *map(float, shape.kinks), *map(float, shape.bulk)])]
    for peak in shape.peaks:
        steps = float(peak.width) * np.array([0, 0.5, 1, 2, 4, 8, 16, 64, 256])
        points += [float(peak.location) - steps, float(peak.location) + steps]
    poles = [float(pole.at) for pole in shape.poles]
    for centre in {0.0, *poles, *map(float, shape.bulk)}:
        steps = rungs[rungs > abs(centre) * _POLE_MARGIN]
        points += [centre - steps, np.array([centre]), centre + steps]
    edges = np.unique(np.concatenate(points))
    for pole in poles:
        edges = edges[(edges == pole) | (np.abs(edges - pole) > abs(pole) * _POLE_MARGIN)]
    return edges[(edges >= low) & (edges <= high)]


def _masses(density: Density, low: Array, high: Array) -> Array:
    half = (high - low) / 2
    heights = density((low + half)[:, None] + half[:, None] * _NODES)
    return np.asarray(np.nan_to_num(heights, posinf=0) @ _WEIGHTS * half)


def _refined(density: Density, edges: Array, poles: Array) -> tuple[Array, Array, Array, Array]:
    """Halve cells until two rules agree on their mass, and the cubic gives the mass of their first half."""
    low, high, done = edges[:-1], edges[1:], []
    for halvings in range(_MAX_HALVINGS + 1):
        middle = low + (high - low) / 2
        first = _masses(density, low, middle)
        mass = first + _masses(density, middle, high)
        ends = np.array([density(np.nextafter(low, high)), density(np.nextafter(high, low))])
        lump = np.isin(low, poles) | np.isin(high, poles)
        slopes = np.where(lump, 1, np.clip(np.nan_to_num(ends * (high - low) / mass, nan=1), 0, 3))
        error = np.abs(mass - _masses(density, low, high)) + np.abs(first - mass * cubic_share(0.5, *slopes))
        # A cubic that is symmetric about the middle is right there by chance, so its slopes must be mild too.
        error += mass * np.abs(slopes.sum(axis=0) - 2) ** 2 / 100
        room = halvings < _MAX_HALVINGS and low.size < _MAX_CELLS
        split = room & (error > _CELL_TOLERANCE) & ~lump & (high - low > np.abs(middle) * _POLE_MARGIN / 64)
        done.append(np.array([low, mass, *slopes, lump])[:, ~split])
        low, high = np.concatenate([low[split], middle[split]]), np.concatenate([middle[split], high[split]])
        if not low.size:
            break
    cells = np.concatenate(done, axis=1)
    cells = cells[:, np.argsort(cells[0])]
    return np.append(cells[0], edges[-1]), cells[1], cells[2:4], cells[4]


def binned(solver: Solver, variable: sp.Symbol) -> CdfTable:
    """A marginal as a few lumps between its quantiles, where its density has no formula."""

    def value(name: str, level: sp.Expr) -> float:
        return as_float(solver, solver.reference(Quantity(name, subjects=(variable,), level=level), 8))

    levels = [sp.Rational(percent, 100) for percent in _BIN_LEVELS]
    cuts = {value("quantile", level): float(level) for level in levels}
    index = solver.model.parameters.index(variable)
    if any(piece.spans[index].kind is not Kind.CONTINUOUS for piece in solver.model.joint.pieces):
        cuts = {cut: value("cdf", sp.Rational(repr(cut))) for cut in cuts}
    return _lumps([-_FARTHEST, *cuts, _FARTHEST], np.diff([0, *cuts.values(), 1]))
