"""Testing that probabilities are uniform, when each is correlated with its neighbours.

Draws mapped through the exact cdf are uniform. Each score is a bounded function of them with a known
mean and variance, and its average is tested with a variance that allows for autocorrelation. The false
alarm rate is shared among the tests by Bonferroni's rule.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc, ndtr, ndtri, stdtrit

from verify.judge.draws.cdf import Array
from verify.judge.draws.chains import Average, average
from verify.judge.draws.results import ParameterCheck
from verify.judge.results import Verdict

# Below this effective sample size, a mean of correlated scores is too far from normal to test.
MIN_EFFECTIVE_DRAWS = 400
# A chain needs this many effective draws of its own before it can be compared with the others.
_MIN_PER_CHAIN = 50
# A chain that sticks in a tail gives its scores heavy tails, so the threshold grows by this over
# sqrt(effective draws). scripts/calibrate_draws.py measures the false alarms that result.
_MARGIN = 4.0
# Disagreement between chains is held to a stricter standard, since slow chains understate their variance.
_BETWEEN_CAUTION = 1.5
_CLIP = 3.5
_POWER_QUANTILE = 1.645
_ECDF_POINTS = 200


def _clipped_moments() -> tuple[float, float]:
    """The second and fourth moments of a standard normal clipped at _CLIP."""
    tail, edge = 2 * float(ndtr(-_CLIP)), 2 * _CLIP * math.exp(-(_CLIP**2) / 2) / math.sqrt(2 * math.pi)
    inside = 1 - tail - edge
    return inside + _CLIP**2 * tail, 3 * inside - _CLIP**2 * edge + _CLIP**4 * tail


_SECOND, _FOURTH = _clipped_moments()


@dataclass(frozen=True)
class Score:
    """`of` takes t = 2u - 1 and the normal score z, and has the mean 0. The words say what else shows."""

    of: Callable[[Array, Array], Array]
    variance: float
    high: str
    low: str


SCORES = {
    "shift": Score(lambda t, z: z, _SECOND, "shifted up", "shifted down"),
    "width": Score(lambda t, z: z * z - _SECOND, _FOURTH - _SECOND**2, "too wide", "too narrow"),
    "shoulders": Score(lambda t, z: 1.5 * t * t - 0.5, 1 / 5, "too wide", "too narrow"),
    "skew": Score(lambda t, z: (2.5 * t * t - 1.5) * t, 1 / 7, "skewed to the right", "skewed to the left"),
    "tails": Score(
        lambda t, z: (4.375 * t * t - 3.75) * t * t + 0.375,
        1 / 9,
        "too heavy in the tails",
        "too light in the tails",
    ),
}
# The tests of one parameter: each score, and the first two between chains.
TESTS_PER_PARAMETER = len(SCORES) + 2


@dataclass(frozen=True)
class MeanTest:
    """A mean that should be 0, and the size that a correct sampler exceeds with the stated chance."""

    mean: float
    standard_error: float
    threshold: float
    effective_draws: float

    @property
    def fails(self) -> bool:
        return abs(self.mean) > self.threshold * self.standard_error

    @property
    def visible(self) -> float:
        return (self.threshold + _POWER_QUANTILE) * self.standard_error


def mean_test(found: Average, variance: float, draws: int, chance: float, slowness: float = 1.0) -> MeanTest:
    """`variance` is the score's own, and `slowness` the least autocorrelation time to allow for."""
    time = max(slowness, found.overall / found.variance if found.variance else draws)
    effective = draws / time
    freedom = max(2.0, draws / (2 * found.lags))
    threshold = -float(stdtrit(freedom, chance / 2)) * (1 + _MARGIN / math.sqrt(effective))
    return MeanTest(found.mean, math.sqrt(max(variance, found.variance) * time / draws), threshold, effective)


def check_uniform(
    name: str, u: Array, lengths: Sequence[int], chance: float, slowness: float = 1.0
) -> ParameterCheck:
    """`chance` is each test's share of the false alarms."""
    t, z = 2 * u - 1, np.clip(ndtri(u), -_CLIP, _CLIP)
    averages = {key: average(score.of(t, z), lengths) for key, score in SCORES.items()}
    tests = {key: mean_test(averages[key], SCORES[key].variance, u.size, chance, slowness) for key in SCORES}
    shift, width = tests["shift"].mean, math.sqrt(averages["shift"].variance / _SECOND)
    effective = min(tests["shift"].effective_draws, tests["width"].effective_draws)
    counts = np.bincount(
        np.minimum(u * _ECDF_POINTS, _ECDF_POINTS - 1).astype(np.intp), minlength=_ECDF_POINTS
    )
    gap = np.append(0, np.cumsum(counts) / u.size) - np.linspace(0, 1, _ECDF_POINTS + 1)

    findings = [
        text
        for key in ("shift", "width")
        if (text := _disagreement(key, averages[key], lengths, chance, slowness))
    ]
    enough = effective >= MIN_EFFECTIVE_DRAWS
    if enough:
        findings += _differences(tests, shift, width)
    check = ParameterCheck(
        name, Verdict.REFUTED, tuple(findings), u.size, len(lengths), effective, shift, width
    )
    check = replace(check, ecdf_gap=tuple(gap.tolist()))
    if enough:
        check = replace(check, visible_shift=tests["shift"].visible, visible_width=tests["width"].visible / 2)
        return check if findings else replace(check, verdict=Verdict.CONFIRMED)
    too_few = f"only {effective:.0f} effective draws of the {MIN_EFFECTIVE_DRAWS} needed; run it for longer"
    return check if findings else replace(check, verdict=Verdict.UNDECIDED, findings=(too_few,))


def _differences(tests: dict[str, MeanTest], shift: float, width: float) -> list[str]:
    """A shift or a wrong width moves the higher scores too, so those are named only when they stand alone."""
    words = {
        key: SCORES[key].high if test.mean > 0 else SCORES[key].low
        for key, test in tests.items()
        if test.fails
    }
    findings = [f"{words['shift']} by {abs(shift):.2g} posterior sd"] if "shift" in words else []
    if words.keys() & {"width", "shoulders"} and (
        not findings or abs(width - 1) > tests["width"].visible / 4
    ):
        findings.append(f"too {'wide' if width > 1 else 'narrow'} by {100 * abs(width - 1):.2g}%")
    return findings or list(words.values())


def _disagreement(key: str, found: Average, lengths: Sequence[int], chance: float, slowness: float) -> str:
    """An analysis of variance of the chains' means."""
    long_run = max(found.within, slowness * (found.variance - float(np.var(found.chain_means))))
    inside = found.variance - float(np.var(found.chain_means))
    if len(lengths) < 2 or inside <= 0 or min(lengths) * inside / long_run < _MIN_PER_CHAIN:
        return ""
    ratio = float(np.dot(lengths, (found.chain_means - found.mean) ** 2)) / (len(lengths) - 1) / long_run
    if fdtrc(len(lengths) - 1, max(2, sum(lengths) / (2 * found.lags)), ratio / _BETWEEN_CAUTION) >= chance:
        return ""
    odd = int(np.argmax(np.abs(found.chain_means - np.median(found.chain_means)))) + 1
    subject = "location" if key == "shift" else "spread"
    return f"the chains disagree on the {subject}, and chain {odd} is the furthest out"
