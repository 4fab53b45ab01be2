"""Midpoint and Monte Carlo at n = 10^8, beside the whole-array NumPy script that a student would write."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from common import Ratio, best_time, forget

from verify.judge.estimation import estimate
from verify.judge.loading import solver_for
from verify.model.spec import CaseSpec

N = 10**8
GOAL = 4.0
MEMORY_N = 10**9
MEMORY_GOAL_MB = 300

POLYNOMIAL = CaseSpec(
    prior=("p ~ 3/2 [1 - 4(p - 1/2)^2] on [0, 1]",),
    likelihood=("x ~ Binomial(n, p)",),
    data=(("n", 10), ("x", 6)),
)
EXP_LOG = CaseSpec(prior=("rate ~ Normal(5, 1) on [0, 10]",), likelihood=("rate^196 exp(-50 rate)",))
HALF_LINE = CaseSpec(prior=("rate ~ Gamma(2, 1)",), likelihood=("rate^58 exp(-5 rate)",))
LARGE_COUNT = CaseSpec(prior=("rate ~ Normal(5, 1) on [0, 10]",), likelihood=("rate^19600 exp(-5000 rate)",))
WHOLE_LINE = CaseSpec(prior=("mu ~ Normal(0, 3)",), likelihood=("exp(-5 (mu - 4.4)^2 / 8)",))


_forget = partial(forget, "verify.language.syntax")


def polynomial_mean(p: np.ndarray) -> float:
    density = 1.5 * (1 - 4 * (p - 0.5) ** 2) * 210 * p**6 * (1 - p) ** 4
    return float((p * density).sum() / density.sum())


def exp_log_mean(u: np.ndarray) -> float:
    rate = 10 * u
    density = np.exp(196 * np.log(rate) - 50 * rate - (rate - 5) ** 2 / 2)
    return float((rate * density).sum() / density.sum())


def large_count_mean(u: np.ndarray) -> float:
    rate = 10 * u
    logs = 19600 * np.log(rate) - 5000 * rate - (rate - 5) ** 2 / 2
    density = np.exp(logs - logs.max())
    return float((rate * density).sum() / density.sum())


def half_line_mean(u: np.ndarray) -> float:
    rate = 1 / u - 1
    density = np.exp(59 * np.log(rate) - 6 * rate) / u**2
    return float((rate * density).sum() / density.sum())


def whole_line_mean(u: np.ndarray) -> float:
    mu = np.log(u / (1 - u))
    density = np.exp(-(mu**2) / 18 - 5 * (mu - 4.4) ** 2 / 8) / (u * (1 - u))
    return float((mu * density).sum() / density.sum())


POSTERIORS = {
    "polynomial": (POLYNOMIAL, polynomial_mean),
    "exp/log": (EXP_LOG, exp_log_mean),
    "large-count exp/log": (LARGE_COUNT, large_count_mean),
    "half-line gamma": (HALF_LINE, half_line_mean),
    "whole-line normal": (WHOLE_LINE, whole_line_mean),
}
POINTS: dict[str, Callable[[int], np.ndarray]] = {
    "midpoint": lambda n: (np.arange(n) + 0.5) / n,
    "monte_carlo": lambda n: np.random.default_rng(0).random(n),
}


def ours(spec: CaseSpec, method: str, n: int) -> object:
    """Reading, fitting and compiling the model are on the clock."""
    return estimate(solver_for(spec), "mean", method=method, n=n).value


def script(mean: Callable[[np.ndarray], float], method: str, n: int) -> float:
    return mean(POINTS[method](n))


def measure(n: int = N) -> list[Ratio]:
    # First, since on Linux a child starts with its parent's peak, which the scripts below make huge.
    memory = Ratio("peak memory at n = 1e+09, in MB, against its limit", peak_megabytes(), MEMORY_GOAL_MB, 1)
    ratios = []
    for name, (spec, mean) in POSTERIORS.items():
        for method in POINTS:
            if not np.isclose(ours(spec, method, 10**6), script(mean, method, 10**6), rtol=5e-3):
                raise AssertionError(f"{method} and the script disagree on the {name} posterior")
            times = (
                best_time(partial(ours, spec, method, n), 5, _forget),
                best_time(partial(script, mean, method, n), 5),
            )
            ratios.append(Ratio(f"{method}, n = {n:.0e}, {name} posterior, against NumPy", *times, GOAL))
    return [*ratios, memory]


def peak_megabytes(n: int = MEMORY_N) -> float:
    """The peak memory of a fresh process that runs both methods at size n. Not on Windows."""
    output = subprocess.run([sys.executable, __file__, str(n)], capture_output=True, text=True, check=True)
    return float(output.stdout)


def _report_peak(n: int) -> None:
    import resource

    for method in POINTS:
        ours(EXP_LOG, method, n)
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_a_unit / 1e6)


if __name__ == "__main__":
    _report_peak(int(sys.argv[1]))
