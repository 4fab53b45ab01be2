"""Marginal, mean, variance, median and 95% interval to 30 digits, beside a careful mpmath script.

The script is given what a careful person would work out by hand: sufficient statistics, the density
scaled by its peak, break points around the mode, and normal quantiles to start Newton's method from.
Ours starts from the model. Both keep their tables of quadrature nodes, and nothing else, between runs.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import mpmath
import sympy as sp
from common import Ratio, best_time
from mpmath import mpf
from sympy.core.cache import clear_cache

from verify.judge.loading import solver_for
from verify.model.evidence import Estimate
from verify.model.spec import CaseSpec
from verify.model.tasks import Integral, Quantile
from verify.reference.route import ReferenceRoute

DIGITS = 30
GOAL = 10.0
LEVELS = ((1, 2), (1, 40), (39, 40))
NODE_TABLES = "verify.model.numeric.chebyshev"
GOALS = (3, 5, 4, 2, 6) * 9 + (3, 3, 3, 4, 3)
READINGS = ("43", "44", "45", "46.5", "47.5")


@dataclass(frozen=True)
class Problem:
    name: str
    spec: CaseSpec
    joint: Callable[[], Callable[[mpf], mpf]]
    breaks: tuple[float, ...]
    mode: float


def cosine() -> Callable[[mpf], mpf]:
    constant = mpmath.binomial(10, 6) * mpmath.pi / 2
    return lambda p: constant * mpmath.sin(mpmath.pi * p) * p**6 * (1 - p) ** 4


def goals() -> Callable[[mpf], mpf]:
    total, n = sum(GOALS), len(GOALS)
    constant = 1 / mpmath.sqrt(2 * mpmath.pi) / mpmath.fprod(map(mpmath.factorial, GOALS))
    return lambda rate: constant * rate**total * mpmath.exp(-n * rate - (rate - 5) ** 2 / 2)


def cauchy() -> Callable[[mpf], mpf]:
    readings, constant = [mpf(y) for y in READINGS], 1 / (100 * mpmath.pi**5)
    return lambda theta: constant / mpmath.fprod(1 + (y - theta) ** 2 for y in readings)


def student() -> Callable[[mpf], mpf]:
    constant = 1 / (10 * mpmath.sqrt(8) * 7.5 * mpmath.sqrt(2 * mpmath.pi))
    return lambda t: constant * (1 + (t - 100) ** 2 / 200) ** -1.5 * mpmath.exp(-((125 - t) ** 2) / 112.5)


PROBLEMS = (
    Problem(
        "cosine prior",
        CaseSpec(
            prior=("p ~ pi/2 cos(pi(p - 1/2)) on [0, 1]",),
            likelihood=("x ~ Binomial(n, p)",),
            data=(("n", 10), ("x", 6)),
        ),
        cosine,
        breaks=(0, 0.58, 1),
        mode=0.58,
    ),
    Problem(
        "goals",
        CaseSpec(prior=("rate ~ Normal(5, 1)",), likelihood=("y ~ Poisson(rate)",), data=(("y", GOALS),)),
        goals,
        breaks=(0, 3, 4, 5, mpmath.inf),
        mode=4,
    ),
    Problem(
        "Cauchy readings",
        CaseSpec(prior=("t ~ Uniform(0, 100)",), likelihood=("y ~ Cauchy(t, 1)",), data=(("y", READINGS),)),
        cauchy,
        breaks=(0, 42, 45, 48, 100),
        mode=45,
    ),
    Problem(
        "Student prior",
        CaseSpec(prior=("t ~ StudentT(2, 100, 10)",), likelihood=("y ~ Normal(t, 7.5)",), data=(("y", 125),)),
        student,
        breaks=(-mpmath.inf, 95, 119, 143, mpmath.inf),
        mode=119,
    ),
)


def peer(problem: Problem) -> list[mpf]:
    with mpmath.workdps(DIGITS + 3):
        joint = problem.joint()
        peak = joint(mpf(problem.mode))

        def scaled(t: mpf) -> mpf:
            return joint(t) / peak

        total = mpmath.quad(scaled, problem.breaks)
        mean = mpmath.quad(lambda t: t * scaled(t), problem.breaks) / total
        variance = mpmath.quad(lambda t: (t - mean) ** 2 * scaled(t), problem.breaks) / total

        def quantile(level: mpf) -> mpf:
            q = mean + mpmath.sqrt(2 * variance) * mpmath.erfinv(2 * level - 1)
            while True:
                below = mpmath.quad(scaled, [*(b for b in problem.breaks if b < q), q])
                step = (below - level * total) / scaled(q)
                q -= step
                # Newton's method squares the error, so a step this small is the last one needed.
                if abs(step) < mpmath.sqrt(variance) * 10 ** (-DIGITS / 2 - 1):
                    return q

        return [total * peak, mean, variance, *(quantile(mpf(a) / b) for a, b in LEVELS)]


def ours(problem: Problem) -> Callable[[], list[mpf]]:
    joint = solver_for(problem.spec).model.joint
    x = joint.variable

    def value(task: Integral | Quantile) -> mpf:
        found = ReferenceRoute().solve(task, DIGITS + 1)
        assert isinstance(found, Estimate)
        return found.value

    def summary() -> list[mpf]:
        with mpmath.workdps(DIGITS + 10):
            total = value(Integral(joint))
            mean = value(Integral(joint, x)) / total
            centre = sp.Rational(round(mean * 1000), 1000)
            variance = (
                value(Integral(joint, (x - centre) ** 2)) / total - (mean - mpf(centre.p) / centre.q) ** 2
            )
            return [
                total,
                mean,
                variance,
                *(value(Quantile(joint, x, sp.Rational(*level))) for level in LEVELS),
            ]

    return summary


def forget() -> None:
    clear_cache()
    for name, module in list(sys.modules.items()):
        if name.startswith("verify."):
            for item in vars(module).values():
                if hasattr(item, "cache_clear") and item.__module__ != NODE_TABLES:
                    item.cache_clear()


def measure() -> list[Ratio]:
    ratios = []
    for problem in PROBLEMS:
        summary = ours(problem)
        for first, second in zip(summary(), peer(problem), strict=True):
            assert abs(first - second) < abs(first) * mpf(10) ** (1 - DIGITS), (problem.name, first, second)
        times = best_time(summary, repeats=5, before=forget), best_time(partial(peer, problem), repeats=5)
        ratios.append(Ratio(f"summary to {DIGITS} digits, {problem.name}", *times, GOAL))
    return ratios
