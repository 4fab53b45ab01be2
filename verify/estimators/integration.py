"""From an integrator's samples to the estimate of its goal, with a standard error."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import mpmath
import numpy as np
from mpmath import mpf

from verify.estimators.goals import Quantiles, Smooth
from verify.estimators.outcome import EPSILON, NORMAL_975, UNDERFLOW, Outcome
from verify.estimators.plans import Job, Plan, Progress, Spread, each_task, finished
from verify.estimators.program import Array
from verify.estimators.sample import Sample
from verify.estimators.tally import Tally, tally
from verify.estimators.target import Target

Planner = Callable[[Job], Plan]

# Those who read an outcome allow it at least this many roundings, which together must cover a loss.
_ROUNDINGS_A_LOSS = 8


def integrate(planner: Planner, job: Job) -> Progress[Outcome]:
    goal = job.target.goal
    if isinstance(goal, Quantiles):
        return (yield from _quantiles(planner, job, goal))
    assert isinstance(goal, Smooth)
    with np.errstate(all="ignore"):
        plan = planner(job)
    sums = yield from tally(job, plan)
    with np.errstate(all="ignore"):
        return _smooth(job.target, goal, sums, plan)


def unit_of(scale: mpf, shift: float) -> mpf:
    return scale * mpmath.exp(shift) if math.isfinite(shift) else scale


def _smooth(target: Target, goal: Smooth, tallied: Tally, plan: Plan) -> Outcome:
    """The standard error is by the delta method."""
    unit = unit_of(plan.unit, tallied.shift)
    factor, gradient = goal.factor(unit), goal.gradient(tallied.sums, unit)
    value = factor * float(goal.values(tallied.sums, unit))
    sizes = target.sizes(tallied.sums, unit) + UNDERFLOW / EPSILON * abs(tallied.sums[0])
    rounding = max(EPSILON, plan.loss / _ROUNDINGS_A_LOSS) * (
        abs(value) + abs(factor) * float(np.nan_to_num(np.abs(gradient) @ sizes))
    )
    covariance = tallied.covariance
    if covariance is None or not np.isfinite(variance := gradient @ covariance @ gradient):
        return Outcome((value,), rounding=rounding)
    return Outcome((value,), (abs(factor) * math.sqrt(max(float(variance), 0)),), tallied.units - 1, rounding)


def _quantiles(planner: Planner, job: Job, goal: Quantiles) -> Progress[Outcome]:
    with np.errstate(all="ignore"):
        plan = planner(job)
    points, masses, shift = yield from _sorted_points(job, plan)
    running = np.cumsum(masses, out=masses)
    if not len(running) or not 0 < running[-1] < math.inf:
        return Outcome((mpmath.nan,) * len(goal.levels))
    whole = float(goal.marginal / unit_of(plan.unit, shift)) if goal.marginal else running[-1]

    def quantile(level: float) -> float:
        index = np.searchsorted(running, level * whole * (1 + job.nudge * math.sqrt(len(running))))
        return float(points[index]) if index < len(points) else math.nan

    values = [quantile(level) for level in goal.levels]
    outcome = Outcome(
        tuple(map(mpf, values)), rounding=EPSILON * mpf(max(job.target.density.extent, *map(abs, values)))
    )
    if plan.spread is Spread.NONE:
        return outcome
    # Woodruff's interval: that for the cdf at the quantile, carried back through the quantile function.
    errors = []
    for level, value in zip(goal.levels, values, strict=True):
        error, freedom = _error_of_cdf(planner, job, goal, value)
        low, high = max(level - NORMAL_975 * error, 0), min(level + NORMAL_975 * error, 1 - EPSILON)
        errors.append(mpf(quantile(high) - quantile(low)) / (2 * NORMAL_975))
    return (
        replace(outcome, standard_errors=tuple(errors), degrees_of_freedom=freedom)
        if freedom > 0
        else outcome
    )


def _sorted_points(job: Job, plan: Plan) -> Progress[tuple[Array, Array, float]]:
    """The points that have mass, in rising order, with their masses over exp(shift), and that shift."""

    def kept(sample: Sample) -> tuple[Array, Array, float]:
        has_mass = sample.mass != 0
        return (
            np.broadcast_to(sample.weights[0], has_mass.shape)[has_mass],
            sample.mass[has_mass],
            sample.shift,
        )

    parts = []
    for done, found in enumerate(
        each_task(job, plan.tasks, lambda task: list(map(kept, plan.samples(task))))
    ):
        parts += found
        yield (done + 1) / plan.tasks
    top = max(shift for _, _, shift in parts)
    points = np.concatenate([points for points, _, _ in parts])
    masses = np.concatenate(
        [masses * math.exp(shift - top if shift < top else 0) for _, masses, shift in parts]
    )
    del parts
    order = np.argsort(points)
    points.sort()
    return points, masses[order], top


def _error_of_cdf(planner: Planner, job: Job, goal: Quantiles, value: float) -> tuple[float, int]:
    """The standard error of the estimated cdf at `value`, from the same draws again."""
    again = replace(job, stream=replace(job.stream))
    with np.errstate(all="ignore"):
        plan = planner(again)
        tallied = finished(
            tally(again, plan, lambda sample: replace(sample, weights=[sample.weights[0] <= value]))
        )
        outcome = _smooth(job.target, goal.cdf, tallied, plan)
    return (
        (float(outcome.standard_errors[0]), outcome.degrees_of_freedom)
        if outcome.standard_errors
        else (0.0, 0)
    )
