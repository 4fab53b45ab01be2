"""The normalising constant and both means of a logistic regression, to ten digits, beside `nquad`."""

import math
import time
import warnings
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from common import Ratio, best_time, forget
from scipy import integrate, special

from verify.judge.loading import solver_for
from verify.model.reading.claim import read_quantity
from verify.model.spec import CaseSpec

DIGITS = 10
# The peer is stopped here, and the speed-up is then a lower bound.
PEER_SECONDS = 60.0
# Built once at start-up, as the peer is imported once. Reading the case is on the clock.
GRAMMAR = "verify.language.syntax"


@dataclass(frozen=True)
class Regression:
    name: str
    x: tuple[int | Decimal, ...]
    trials: int
    successes: tuple[int, ...]
    prior_variance: int | None
    # Where a careful user would look: `nquad` misses the Challenger's ridge over the whole plane.
    box: tuple[tuple[float, float], ...]


# Racine et al. (1986), and Dalal, Fowlkes and Hoadley (1989).
REGRESSIONS = (
    Regression(
        "bioassay",
        tuple(Decimal(dose) / 100 for dose in (-86, -30, -5, 73)),
        5,
        (0, 1, 3, 5),
        None,
        ((-np.inf, np.inf),) * 2,
    ),
    Regression(
        "Challenger",
        (53, 57, 58, 63, 66, 67, 67, 67, 68, 69, 70, 70, 70, 70, 72, 73, 75, 75, 76, 76, 78, 79, 81),
        1,
        (1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0),
        1000,
        ((-40.0, 130.0), (-2.0, 0.6)),
    ),
)


def ours(case: Regression) -> list[float]:
    prior = f"Normal(0, var={case.prior_variance})" if case.prior_variance else "1 on (-oo, oo)"
    spec = CaseSpec(
        prior=(f"a ~ {prior}", f"b ~ {prior}"),
        likelihood=(f"y ~ Binomial({case.trials}, invlogit(a + b x))",),
        data=(("x", case.x), ("y", case.successes)),
    )
    solver = solver_for(spec)
    quantities = (read_quantity(text, solver.problem) for text in ("normalizer", "mean(a)", "mean(b)"))
    return [float(solver.reference(quantity, DIGITS).value) for quantity in quantities]


def peer(case: Regression) -> list[float]:
    x, y = np.array(case.x, float), np.array(case.successes)
    constant, variance = np.log(special.comb(case.trials, y)).sum(), case.prior_variance
    deadline = time.perf_counter() + PEER_SECONDS

    def integrand(a: float, b: float, moment: int) -> float:
        if time.perf_counter() > deadline:
            raise TimeoutError
        z = a + b * x
        log_prior = -(a * a + b * b) / (2 * variance) - math.log(2 * math.pi * variance) if variance else 0
        return (1, a, b)[moment] * math.exp(
            constant + log_prior + y @ z - case.trials * np.logaddexp(0, z).sum()
        )

    options = {"epsabs": 0, "epsrel": 10.0**-DIGITS, "limit": 200}
    mass, *moments = (integrate.nquad(integrand, case.box, (k,), options)[0] for k in range(3))
    return [mass, *(moment / mass for moment in moments)]


def compare(case: Regression) -> Ratio:
    name, found, start = (
        f"{case.name}: constant and means to {DIGITS} digits",
        ours(case),
        time.perf_counter(),
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            if not np.allclose(peer(case), found, rtol=10.0**-DIGITS, atol=0):
                name += " (nquad disagrees)"
    except TimeoutError:
        name += " (nquad stopped)"
    peer_time = time.perf_counter() - start
    return Ratio(name, best_time(lambda: ours(case), before=lambda: forget(GRAMMAR)), peer_time, goal=20)


def measure() -> list[Ratio]:
    return [compare(case) for case in REGRESSIONS]
