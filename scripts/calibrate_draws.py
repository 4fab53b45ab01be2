"""Measures the false alarms and the power of the draws check, on Beta(8, 6) and Gamma(3, 2) posteriors.

    .venv/bin/python scripts/calibrate_draws.py [--runs 10000]

The samplers here are written from scratch in NumPy, many runs abreast, and share nothing with the toolkit.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special, stats

from verify.judge.draws.check import check_arrays
from verify.judge.loading import solver_for
from verify.model.spec import CaseSpec

CHAINS, DRAWS, WARM_UP, ABREAST = 4, 5000, 300, 125


@dataclass(frozen=True)
class Target:
    """A posterior, with the map that frees its parameter and a good step for a walk there."""

    spec: CaseSpec
    law: stats.rv_continuous
    log_prior: Callable[[np.ndarray], np.ndarray]
    log_likelihood: Callable[[np.ndarray], np.ndarray]
    free: Callable[[np.ndarray], np.ndarray]
    bound: Callable[[np.ndarray], np.ndarray]
    log_jacobian: Callable[[np.ndarray], np.ndarray]
    step: float


TARGETS = {
    "Beta(8, 6)": Target(
        CaseSpec(prior=("p ~ Beta(2, 2)",), likelihood=("x ~ Binomial(10, p)",), data=(("x", 6),)),
        stats.beta(8, 6),
        lambda p: np.log(p * (1 - p)),
        lambda p: 6 * np.log(p) + 4 * np.log1p(-p),
        special.logit,
        special.expit,
        lambda p: np.log(p * (1 - p)),
        1.35,
    ),
    "Gamma(3, 2)": Target(
        CaseSpec(prior=("r ~ Gamma(2, 1)",), likelihood=("y ~ Poisson(r)",), data=(("y", 1),)),
        stats.gamma(3, scale=1 / 2),
        lambda r: np.log(r) - r,
        lambda r: np.log(r) - r,
        np.log,
        np.exp,
        np.log,
        1.5,
    ),
}


def metropolis(
    target: Target, runs: int, rng: np.random.Generator, bug: str = "", pace: float = 1.0
) -> np.ndarray:
    """A random walk on the free scale, in an array of runs, chains and draws."""

    def log_target(x: np.ndarray) -> np.ndarray:
        prior = 0 if bug == "dropped prior" else target.log_prior(x)
        # A multiplicative proposal needs the ratio x'/x, which is what the log scale's Jacobian gives.
        correction = np.log(x) if multiplicative else target.log_jacobian(x)
        return prior + target.log_likelihood(x) + (0 if bug.startswith("missing") else correction)

    multiplicative = bug == "missing Hastings ratio"
    size = (runs, CHAINS)
    x = target.law.rvs(size, random_state=rng)
    height, kept, counts = log_target(x), np.empty((*size, DRAWS + 1)), np.full(size, -WARM_UP)
    step = pace * (2.4 * target.law.std() / target.law.mean() if multiplicative else target.step)
    rows, columns = np.indices(size)
    while counts.min() < DRAWS:
        jump = step * rng.standard_normal(size)
        with np.errstate(all="ignore"):
            proposal = x * np.exp(jump) if multiplicative else target.bound(target.free(x) + jump)
            new_height = log_target(proposal)
        moves = np.log(rng.random(size)) < new_height - height
        x, height = np.where(moves, proposal, x), np.where(moves, new_height, height)
        kept[rows, columns, np.clip(counts, 0, DRAWS)] = x
        counts += moves if bug == "accepted draws only" else 1
    return kept[..., :DRAWS]


def independent(target: Target, runs: int, rng: np.random.Generator, width: float = 1.0) -> np.ndarray:
    draws = target.law.rvs((runs, CHAINS, DRAWS), random_state=rng)
    return draws if width == 1 else target.law.mean() + width * (draws - target.law.mean())


CORRECT = {
    "iid": independent,
    "Metropolis": metropolis,
    "Metropolis, short steps": partial(metropolis, pace=0.2),
    "Metropolis, long steps": partial(metropolis, pace=7.0),
}
BUGS = ("missing Jacobian", "missing Hastings ratio", "accepted draws only", "dropped prior")
FAULTY = {bug: partial(metropolis, bug=bug) for bug in BUGS} | {
    "iid, 5% too narrow": partial(independent, width=0.95)
}


def verdicts(
    target: Target, sampler: Callable[..., np.ndarray], runs: int, rng: np.random.Generator
) -> Iterator[str]:
    solver = solver_for(target.spec)
    for start in range(0, runs, ABREAST):
        yield from (
            check_arrays(solver, run).verdict for run in sampler(target, min(ABREAST, runs - start), rng)
        )


def million_draws_seconds(rng: np.random.Generator) -> float:
    """Through the public interface with a warm worker, on a posterior that it has not seen."""
    import verify

    def case(centre: int) -> verify.Case:
        return verify.Case(
            prior=f"t ~ Logistic({centre}, 2)", likelihood="y ~ Cauchy(t, 1)", data={"y": [1, 2.5, 4]}
        )

    case(0).check_draws(rng.random(1000))
    draws = case(1).posterior().draws(10**6, seed=rng)
    start = time.perf_counter()
    case(1).check_draws(draws)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--runs", type=int, default=10_000, help="correct runs in all; each bug gets a fortieth"
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, alarms, weakest = np.random.default_rng(arguments.seed), Counter(), 1.0
    for name, target in TARGETS.items():
        for label, sampler in (CORRECT | FAULTY).items():
            runs = arguments.runs // (len(TARGETS) * len(CORRECT) if label in CORRECT else 40)
            counts = Counter(verdicts(target, sampler, runs, rng))
            print(
                f"{name:12} {label:24}",
                f"{counts['refuted']:5} refuted, {counts['undecided']:5} undecided of {runs}",
                flush=True,
            )
            if label in CORRECT:
                alarms += counts
            else:
                weakest = min(weakest, counts["refuted"] / runs)
    rate, seconds = alarms["refuted"] / alarms.total(), million_draws_seconds(rng)
    print(
        f"false alarms {rate:.3%}; least share of a bug caught {weakest:.1%}; 10^6 draws in {seconds:.2f} s"
    )
    return 0 if rate <= 0.001 and weakest >= 0.95 else 1


if __name__ == "__main__":
    sys.exit(main())
