"""The range that holds 9,999 in 10,000 runs of a stochastic estimator, bounded from both sides."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import mpmath
import numpy as np
from mpmath import mpf

from verify.estimators import samplers
from verify.estimators.goals import Smooth, Total
from verify.estimators.integration import unit_of
from verify.estimators.methods import Law, Method
from verify.estimators.outcome import UNDERFLOW
from verify.estimators.plans import Job, finished
from verify.estimators.program import BLOCK, Array
from verify.estimators.rules import TanhSinh
from verify.estimators.streams import Stream

# The chance beyond each end of the range, and the normal quantile there.
_TAIL = 0.5e-4
_Z = 3.890591886413094
# Draws so rare that a run meets one with less than this chance cannot move the range, however large they are.
_NEGLIGIBLE = 1e-7
_NODES = 1 << 18
# Beyond this skewness or excess kurtosis of a run's result, the Cornish-Fisher series is not to be trusted.
_NEAR_NORMAL = 0.25
_ROUNDING = 1e-12
# Thirteen of this many runs fall beyond each end, so the most extreme is all but surely outside the range.
_MANY_RUNS = 1 << 18
_FEW_RUNS = 1 << 11
# Points that a simulation may evaluate: a second or two of work.
_SIMULATION_POINTS = 1 << 28
_REPLICATE_POINTS = 1 << 25
_MIN_REPLICATES = 24
# With the spread estimated from replicates, these many sds are surely inside, and surely outside.
_SURELY_INSIDE = 2.6
_SURELY_OUTSIDE = 12

Ends = tuple[mpf, mpf]


@dataclass(frozen=True)
class Range:
    """The true range holds `inner` and lies within `outer`, where those are known."""

    inner: Ends | None
    outer: Ends | None
    grounds: str


@dataclass(frozen=True)
class _Moments:
    """A run's result, to first order. `reach` is the most that one draw can move it."""

    centre: mpf
    sd: mpf
    skewness: float
    kurtosis: float
    reach: mpf
    mass: mpf
    mass_sd: mpf

    @property
    def near_normal(self) -> bool:
        return max(abs(self.skewness), abs(self.kurtosis)) < _NEAR_NORMAL


def ranges(method: Method, job: Job, mass: mpf | None, one_peak: bool) -> Iterator[Sequence[Range]]:
    """Ever dearer bounds, each with a range for every number that a run gives.

    `mass` is the true integral of the density. It is only a check that no peak has been missed.
    """
    goal = job.target.goal
    if method.finds_modes:
        yield _replicated(method, job, mpf(0) if one_peak else None)
        return
    if method.draws and isinstance(goal, Smooth):
        most = min(_MANY_RUNS, _SIMULATION_POINTS // (job.n * job.target.density.cost))
        if moments := _checked_moments(method.draws, job, mass):
            found = _from_moments(moments, job.n, linear=_is_linear(goal), weights=len(goal.weights))
            yield [found]
            if found.inner and most < _MANY_RUNS:
                return
        if job.n <= BLOCK:
            yield from ([_simulated(method.draws, job, runs)] for runs in (min(_FEW_RUNS, most), most))
    yield _replicated(method, job, _padding(method, job, mass))


def _padding(method: Method, job: Job, mass: mpf | None) -> mpf | None:
    """How far a draw too rare for replicates to meet can move a run; None if its tails may be heavy."""
    is_smooth = isinstance(job.target.goal, Smooth)
    if not is_smooth:
        job = replace(job, target=replace(job.target, goal=Total(mpf(1))))
    moments = _checked_moments(samplers.importance if method.fitted else samplers.plain, job, mass)
    if not moments or not moments.near_normal:
        return None
    # The error of a Sobol sequence is within its variation times log(n)/n, by Koksma's inequality.
    draws = 4 * math.log2(job.n + 1) if method.law is Law.STRATIFIED and not method.on_grid else 2
    return moments.reach * draws * is_smooth


def _is_linear(goal: Smooth) -> bool:
    return isinstance(goal, Total) and goal.power == 1 and not goal.logged


@lru_cache(maxsize=32)
def _checked_moments(
    draws_for: Callable[[Job], samplers.Draws], job: Job, mass: mpf | None
) -> _Moments | None:
    """The moments, if two grids agree on them and on the true mass."""
    if mass is None:
        return None
    nodes = max(BLOCK, _NODES // job.target.density.cost)
    with np.errstate(all="ignore"):
        coarse, fine = (_moments(draws_for(job), job, count) for count in (nodes * 3 // 8, nodes))
    agreed = (
        abs(coarse.sd - fine.sd) <= 0.005 * fine.sd + _ROUNDING * abs(fine.centre)
        and abs(coarse.centre - fine.centre) <= 0.02 * fine.sd + _ROUNDING * abs(fine.centre)
        and abs(fine.mass - mass) <= 0.05 * fine.mass_sd + 1e-6 * abs(mass)
    )
    return fine if agreed else None


def _moments(draws: samplers.Draws, job: Job, nodes: int) -> _Moments:
    """By a fine tanh-sinh rule over the uniforms that one draw is made from."""
    goal, units = job.target.goal, job.n // draws.points
    assert isinstance(goal, Smooth)
    uniforms, chances = _fine_grid(draws.uniforms, nodes, max(_NEGLIGIBLE / job.n, 1e-15))
    sample = draws.sample(uniforms)
    terms = np.array(sample.terms()[0]) / draws.points
    means, unit = (terms * chances).sum(axis=1), unit_of(draws.scale, sample.shift)
    deviations = terms - means[:, None]
    effects = np.einsum("i,ij", goal.gradient(means, unit), deviations)
    squares = effects**2
    second, third, fourth = (
        float((power * chances).sum()) for power in (squares, squares * effects, squares**2)
    )
    factor = goal.factor(unit)
    return _Moments(
        centre=factor * float(goal.values(means, unit)),
        sd=abs(factor) * math.sqrt(second / units),
        skewness=float(mpmath.sign(factor) * np.divide(third, math.sqrt(second**3 * units))),
        kurtosis=float(np.divide(fourth, second**2) - 3) / units,
        reach=abs(factor) * float(np.ptp(effects)) / units,
        mass=unit * float(means[0]),
        mass_sd=unit * math.sqrt((deviations[0] ** 2 * chances).sum() / units),
    )


def _fine_grid(dimension: int, nodes: int, margin: float) -> tuple[list[Array], Array]:
    """Points of the unit cube, no nearer than `margin` to its faces, and their chances."""
    n = round(nodes ** (1 / dimension))
    rule = TanhSinh(math.asinh(-math.log(margin) / math.pi))
    parts = [rule.nodes(n, part[i : i + BLOCK]) for part in rule.parts(n) for i in range(0, len(part), BLOCK)]
    points = np.concatenate([1 - part.points if part.mirrored else part.points for part in parts])
    weights = np.concatenate([np.asarray(part.weights) for part in parts])
    indices = np.indices((n + 1,) * dimension).reshape(dimension, -1)
    return list(points[indices]), (weights / weights.sum())[indices].prod(axis=0)


def _from_moments(moments: _Moments, n: int, *, linear: bool, weights: int) -> Range:
    centre, sd, skewness, kurtosis = moments.centre, moments.sd, moments.skewness, moments.kurtosis
    if sd <= (rounding := _ROUNDING * abs(centre)):
        ends = (centre - 4 * rounding, centre + 4 * rounding)
        lost = 0 if linear else UNDERFLOW
        return Range(ends, (ends[0] - lost, ends[1] + lost), "every draw gives the same value")
    # How far the estimated mass strays, as a share of itself, bounds the curvature of a ratio.
    curvature = 0.0 if linear else max(float(moments.mass_sd / abs(moments.mass)), n**-0.5)
    if not moments.near_normal or curvature > _NEAR_NORMAL / 2:
        # Markov's inequality, on the second or the fourth moment.
        sds = min(_TAIL**-0.5, ((3 + kurtosis) / _TAIL) ** 0.25) * 1.05
        if weights > 1 or sds * curvature > 0.25:
            return Range(None, None, "")
        width = sds * sd * (1 if linear else 2)
        return Range(None, (centre - width, centre + width), "by Markov's inequality, from the true moments")
    shift = (_Z**2 - 1) * skewness / 6
    further = ((_Z**3 - 3 * _Z) * kurtosis / 24, -(2 * _Z**3 - 5 * _Z) * skewness**2 / 36)
    doubt = 0.04 + sum(map(abs, further)) + abs(skewness) + n**-0.5 + 2 * _Z**2 * curvature

    def within(sds: float) -> Ends:
        return centre + (shift - sds) * sd, centre + (shift + sds) * sd

    half = _Z + sum(further)
    inner = within(half - doubt) if half > doubt else None
    return Range(inner, within(half + doubt), f"their true standard deviation is {mpmath.nstr(sd, 2)}")


@lru_cache(maxsize=32)
def _simulated(draws_for: Callable[[Job], samplers.Draws], job: Job, runs: int) -> Range:
    """Many short runs side by side."""
    draws, goal = draws_for(job), job.target.goal
    assert isinstance(goal, Smooth)
    generator, units = Stream(key=(job.n,)).generator(runs), job.n // draws.points
    batch, results, first = BLOCK // job.n, [], None
    with np.errstate(all="ignore"):
        for _ in range(runs // batch + 1):
            sample = draws.sample(list(generator.random((draws.uniforms, batch * units))))
            sums = np.array([term.reshape(batch, units).sum(axis=1) for term in sample.terms()[0]])
            unit = unit_of(draws.scale / job.n, sample.shift)
            first = first or abs(goal.factor(unit))
            results.append(goal.values(sums, unit) * float(goal.factor(unit) / first))
    return _from_results(np.concatenate(results)[:runs], first or mpf(1))


def _from_results(results: Array, scale: mpf) -> Range:
    """From order statistics, which assume nothing about the shape of the distribution."""
    ordered, expected = np.sort(results), _TAIL * len(results)
    rank = math.ceil(expected + 4.5 * math.sqrt(expected) + 1)
    grounds = f"from {len(results):,} simulated runs"
    if np.isnan(ordered[-1]) or len(ordered) < 2 * rank:
        return Range(None, None, grounds)
    inner, outer = ((scale * float(ordered[i]), scale * float(ordered[-1 - i])) for i in (rank - 1, 0))
    return Range(inner, outer if len(results) >= _MANY_RUNS else None, grounds)


@lru_cache(maxsize=32)
def _replicated(method: Method, job: Job, padding: mpf | None) -> list[Range]:
    """From whole runs. Without `padding`, their tails may be heavy, and nothing is surely outside."""
    count = int(
        np.clip(
            _REPLICATE_POINTS // (job.n * job.target.density.cost), _MIN_REPLICATES, 2 * method.replicates
        )
    )
    runs = [finished(method.run(replace(job, stream=Stream(key=(job.n, i))))).values for i in range(count)]
    found = []
    for values in zip(*runs, strict=True):
        scale = max(map(abs, values)) or mpf(1)
        results = np.array([float(value / scale) for value in values])
        seen = _from_results(results, scale)
        found.append(seen if padding is None or not seen.inner else _widened(seen, results, scale, padding))
    return found


def _widened(seen: Range, results: Array, scale: mpf, padding: mpf) -> Range:
    mean, sd = float(results.mean()), float(results.std())

    def within(sds: float, more: mpf) -> Ends:
        return scale * (mean - sds * sd) - more, scale * (mean + sds * sd) + more

    standard = (results - mean) / (sd or 1)
    bell_shaped = abs((standard**3).mean()) < 0.6 and (standard**4).mean() > 2.2
    inner = within(_SURELY_INSIDE, mpf(0)) if bell_shaped else seen.inner
    return Range(inner, within(_SURELY_OUTSIDE, padding + _ROUNDING * scale), seen.grounds)
