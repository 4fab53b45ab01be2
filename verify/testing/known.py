"""Random cases whose answers come from textbook formulas, and never from the toolkit itself.

Each kind is built from whole-number choices in which smaller is simpler, so that Hypothesis can shrink it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from functools import cached_property

import mpmath
from mpmath import mp, mpf

from verify.api.case import Case

KNOWN_DIGITS = 60

Choose = Callable[[int, int], int]
Answers = dict[str, mpf]


class Difficulty(IntEnum):
    """Easy posteriors are smooth and of a size near 1. Hard ones are narrow, far off or skewed. Nasty ones
    add poles, needles, heavy tails and marginals that underflow."""

    EASY = 0
    HARD = 1
    NASTY = 2


@dataclass(frozen=True)
class KnownCase:
    """`answers` maps quantities to mpmath numbers, which may be infinite. `support` holds the posterior."""

    prior: str
    likelihood: str
    data: dict[str, object]
    support: tuple[float, float] = field(repr=False)
    answers: Answers = field(repr=False)

    @cached_property
    def case(self) -> Case:
        return Case(prior=self.prior, likelihood=self.likelihood, data=self.data)


def _mp(value: Fraction | int) -> mpf:
    return mpf(value.numerator) / value.denominator


def _shape(choose: Choose, level: Difficulty) -> Fraction:
    """From 1 up; only a nasty one is below 1, which puts a pole at an end."""
    return Fraction(
        choose(1, 9), 1 if level is Difficulty.EASY else 10 ** choose(0, 3 * (level - 1))
    ) + Fraction(choose(0, level), 2) * (level == Difficulty.HARD)


def _size(choose: Choose, level: Difficulty) -> int:
    return int(choose(1, 20) * 10 ** choose(0, (0, 3, 10)[level]))


def _scale(choose: Choose, level: Difficulty) -> Fraction:
    reach = (0, 3, 12)[level]
    return choose(1, 5) * Fraction(10) ** choose(-reach, reach)


def _mixed(components: list[tuple[mpf, mpf, mpf]]) -> Answers:
    """From each component's weight times its marginal, its mean and its variance."""
    total = mp.fsum(mass for mass, _, _ in components)
    mean = mp.fsum(mass * m for mass, m, _ in components) / total
    variance = mp.fsum(mass * (v + (m - mean) ** 2) for mass, m, v in components) / total
    return {"marginal": total, "mean": mean, "variance": variance}


def _beta_component(a: Fraction, b: Fraction, n: int, x: int) -> tuple[mpf, mpf, mpf]:
    first, second = _mp(a + x), _mp(b + n - x)
    mean = first / (first + second)
    mass = mp.binomial(n, x) * mp.beta(first, second) / mp.beta(_mp(a), _mp(b))
    return mass, mean, mean * (1 - mean) / (first + second + 1)


def _beta_binomial(choose: Choose, level: Difficulty) -> KnownCase:
    a, b, n = _shape(choose, level), _shape(choose, level), _size(choose, level)
    x = n * choose(0, 10) // 10
    answers = _mixed([_beta_component(a, b, n, x)])
    if a + x > 1 and b + n - x > 1:
        answers["mode"] = _mp((a + x - 1) / (a + b + n - 2))
    return KnownCase(f"p ~ Beta({a}, {b})", "x ~ Binomial(n, p)", {"n": n, "x": x}, (0, 1), answers)


def _beta_mixture(choose: Choose, level: Difficulty) -> KnownCase:
    shapes = [(_shape(choose, level) * choose(1, 1 + 10 * level), _shape(choose, level)) for _ in range(2)]
    weight, n = Fraction(choose(1, 9), 10), _size(choose, Difficulty(min(level, 1)))
    x = n * choose(0, 10) // 10
    parts = [_beta_component(a, b, n, x) for a, b in shapes]
    answers = _mixed(
        [(_mp(w) * mass, m, v) for w, (mass, m, v) in zip((weight, 1 - weight), parts, strict=True)]
    )
    prior = " + ".join(
        f"({w}) Beta({a}, {b})" for w, (a, b) in zip((weight, 1 - weight), shapes, strict=True)
    )
    return KnownCase(f"p ~ {prior}", "x ~ Binomial(n, p)", {"n": n, "x": x}, (0, 1), answers)


def _gamma_poisson(choose: Choose, level: Difficulty) -> KnownCase:
    a, rate = _shape(choose, level), _scale(choose, level)
    counts = [choose(0, 1) * _size(choose, level) for _ in range(choose(1, 4))]
    shape, new_rate = _mp(a + sum(counts)), _mp(rate + len(counts))
    marginal = _mp(rate) ** _mp(a) / mp.gamma(_mp(a)) * mp.gamma(shape) / new_rate**shape
    answers = _mixed(
        [(marginal / mp.fprod(map(mp.factorial, counts)), shape / new_rate, shape / new_rate**2)]
    )
    if shape > 1:
        answers["mode"] = (shape - 1) / new_rate
    return KnownCase(
        f"lambda ~ Gamma({a}, rate={rate})", "y ~ Poisson(lambda)", {"y": counts}, (0, mp.inf), answers
    )


def _normal_component(centre: Fraction, sd: Fraction, y: Fraction, noise: Fraction) -> tuple[mpf, mpf, mpf]:
    variance = 1 / (1 / sd**2 + 1 / noise**2)
    mass = mp.npdf(_mp(y), _mp(centre), mp.sqrt(_mp(sd**2 + noise**2)))
    return mass, _mp(variance * (centre / sd**2 + y / noise**2)), _mp(variance)


def _normal_normal(choose: Choose, level: Difficulty) -> KnownCase:
    sd = _scale(choose, level)
    noise, y = sd * _scale(choose, Difficulty(min(level, 1))), sd * choose(-3, 3) * 10 ** choose(0, level)
    answers = _mixed([_normal_component(Fraction(0), sd, y, noise)])
    mean, spread = answers["mean"], mp.sqrt(answers["variance"])
    answers |= {"mode": mean, "quantile(0.975)": mean + spread * mp.sqrt(2) * mp.erfinv(mpf(19) / 20)}
    cut = y + choose(0, 3 + 4 * level) * min(sd, noise)
    answers[f"P(mu > {cut})"] = mp.ncdf((mean - _mp(cut)) / spread)
    return KnownCase(
        f"mu ~ Normal(0, sd={sd})", f"y ~ Normal(mu, sd={noise})", {"y": y}, (-mp.inf, mp.inf), answers
    )


def _needle(choose: Choose, level: Difficulty) -> KnownCase:
    """A second normal component, which at the nasty level is thin, light and far away."""
    weight, thin = Fraction(1, 2 * 10 ** choose(0, level)), Fraction(1, 10 ** choose(0, 3 * level))
    place = Fraction(choose(1, 3 + 20 * level))
    y, noise = place * choose(0, 4) / 4, place / choose(1, 4)
    parts = [(1 - weight, Fraction(0), Fraction(1)), (weight, place, thin)]
    found = [(_mp(w), _normal_component(centre, sd, y, noise)) for w, centre, sd in parts]
    prior = " + ".join(f"({w}) Normal({centre}, sd={sd})" for w, centre, sd in parts)
    answers = _mixed([(w * mass, mean, variance) for w, (mass, mean, variance) in found])
    return KnownCase(f"mu ~ {prior}", f"y ~ Normal(mu, sd={noise})", {"y": y}, (-mp.inf, mp.inf), answers)


def _pareto_uniform(choose: Choose, level: Difficulty) -> KnownCase:
    """A jump at the largest datum, and a power tail that at the nasty level may have no variance."""
    a, least = _shape(choose, level) + 3 * (level < Difficulty.NASTY), _scale(choose, level)
    values = [least * choose(1, 8) / 4 for _ in range(choose(1, 3))]
    start, shape = _mp(max(least, *values)), _mp(a + len(values))
    answers = {
        "marginal": _mp(a) * _mp(least) ** _mp(a) / (shape * start**shape),
        "mean": shape * start / (shape - 1),
        "variance": shape * start**2 / ((shape - 1) ** 2 * (shape - 2)) if shape > 2 else mp.inf,
        "mode": start,
        "quantile(0.9)": start * 10 ** (1 / shape),
    }
    return KnownCase(
        f"theta ~ Pareto({least}, {a})", "y ~ Uniform(0, theta)", {"y": values}, (start, mp.inf), answers
    )


def _inverse_gamma_normal(choose: Choose, level: Difficulty) -> KnownCase:
    a, scale = _shape(choose, level) + 3 * (level < Difficulty.NASTY), _scale(choose, level)
    values = [choose(-9, 9) for _ in range(choose(1, 4))]
    shape, new_scale = _mp(a + Fraction(len(values), 2)), _mp(scale + Fraction(sum(y * y for y in values), 2))
    constant = _mp(scale) ** _mp(a) / mp.gamma(_mp(a)) / mp.sqrt(2 * mp.pi) ** len(values)
    answers = {
        "marginal": constant * mp.gamma(shape) / new_scale**shape,
        "mean": new_scale / (shape - 1) if shape > 1 else mp.inf,
        "mode": new_scale / (shape + 1),
    }
    if shape > 1:
        answers["variance"] = answers["mean"] ** 2 / (shape - 2) if shape > 2 else mp.inf
    return KnownCase(
        f"v ~ InverseGamma({a}, {scale})", "y ~ Normal(0, var=v)", {"y": values}, (0, mp.inf), answers
    )


KINDS: dict[str, Callable[[Choose, Difficulty], KnownCase]] = {
    "beta-binomial": _beta_binomial,
    "gamma-poisson": _gamma_poisson,
    "normal-normal": _normal_normal,
    "beta-mixture": _beta_mixture,
    "inverse-gamma-normal": _inverse_gamma_normal,
    "pareto-uniform": _pareto_uniform,
    "needle": _needle,
}


def known_case(kind: str, choose: Choose, level: Difficulty) -> KnownCase:
    """`choose(low, high)` picks a whole number, ends included, as `random.randint` does."""
    # Gamma functions of 10^12 spend about 15 digits on their exponents.
    with mpmath.workdps(KNOWN_DIGITS + 20):
        found = KINDS[kind](choose, level)
        answers = found.answers | {"log_marginal": mp.log(found.answers["marginal"])}
    low, high = map(float, found.support)
    return KnownCase(found.prior, found.likelihood, found.data, (low, high), answers)
