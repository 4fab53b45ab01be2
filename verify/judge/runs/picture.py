"""The shapes whose area a rule adds up, over its integrand."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import mpmath
import numpy as np

from verify.estimators import rules
from verify.estimators.constants import to_float
from verify.estimators.maps import LINEAR
from verify.estimators.plans import Job
from verify.estimators.program import Array
from verify.judge.runs.jobs import job_for, read_run
from verify.judge.runs.results import RulePicture
from verify.judge.solver import Solver
from verify.language.errors import CaseError

# More shapes than this cannot be told apart.
MAX_SHAPES = 500
_CURVE_POINTS = 800
_ARC_POINTS = 17


def rule_picture(
    solver: Solver, quantity: str, *, method: str = "midpoint", n: object = 10, on: object = None
) -> RulePicture:
    """Over the parameter itself on a finite range, and over u otherwise."""
    chosen, job = job_for(solver, read_run(solver, quantity, method, n=n, on=on))
    if chosen.rule is None or job.target.dimension > 1 or job.n > MAX_SHAPES:
        raise CaseError(f"a picture needs a quadrature rule, one parameter and n of at most {MAX_SHAPES}")
    (axis,) = job.target.density.axes
    parts = [chosen.rule.nodes(job.n, indices) for indices in chosen.rule.parts(job.n) if indices]
    nodes = np.concatenate([1 - part.points if part.mirrored else part.points for part in parts])
    weights = np.concatenate([np.broadcast_to(part.weights, part.points.shape) for part in parts]) / job.n
    curve = (np.arange(_CURVE_POINTS) + 0.5) / _CURVE_POINTS
    both, power = _heights(job, np.concatenate([nodes, curve]))
    heights, curve_heights = both[: len(nodes)], both[len(nodes) :]
    start, length, across, name = 0.0, 1.0, "u", "h(u)"
    if axis.map is LINEAR:
        start, length = to_float(axis.low), to_float(axis.high - axis.low)
        across, name = (
            axis.variable.name,
            "integrand" if solver.problem.integral else "density, not normalised",
        )

    def points(u: Array, y: Array) -> tuple[tuple[float, float], ...]:
        return tuple(zip((start + length * u).tolist(), (y / length).tolist(), strict=True))

    shapes = tuple(points(*outline) for outline in _outlines(chosen.rule, nodes, weights, heights))
    title = f"{chosen.name}({quantity}, n={job.n})"
    up = f"{name} / 1e{power}" if power else name
    return RulePicture(title, across, up, points(curve, curve_heights), points(nodes, heights), shapes)


def _heights(job: Job, u: Array) -> tuple[Array, int]:
    """The integrand, over the power of ten that is also returned."""
    with np.errstate(all="ignore"):
        sample = job.target.in_u.sample([u])
        mass = sample.mass
    unit = job.target.in_u.scale * mpmath.exp(sample.shift)
    top = unit * float(np.max(np.abs(mass), where=np.isfinite(mass), initial=0))
    power = int(mpmath.floor(mpmath.log10(top))) if top and not 1e-3 < top < 1e5 else 0
    return mass * float(unit / mpmath.mpf(10) ** power), power


def _outlines(
    rule: rules.Rule, nodes: Array, weights: Array, heights: Array
) -> Iterator[tuple[Array, Array]]:
    """The top edge of each shape."""
    if rule is rules.TRAPEZOID:
        yield from ((nodes[i : i + 2], heights[i : i + 2]) for i in range(len(nodes) - 1))
    elif rule is rules.SIMPSON:
        t = np.linspace(-1, 1, _ARC_POINTS)
        for i in range(1, len(nodes), 2):
            left, middle, right = heights[i - 1 : i + 2].tolist()
            if not np.isfinite([left, middle, right]).all():
                continue
            arc = middle + t * (right - left) / 2 + t**2 * (left - 2 * middle + right) / 2
            yield nodes[i] + t * (nodes[i + 1] - nodes[i]), arc
    else:
        for edges, height in zip(pairwise([0, *np.cumsum(weights)]), heights, strict=True):
            yield np.array(edges), np.full(2, height)
