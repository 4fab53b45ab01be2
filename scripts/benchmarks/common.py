"""What every benchmark reports, and how it is timed."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from sympy.core.cache import clear_cache


@dataclass(frozen=True)
class Ratio:
    """Our time beside a peer's, in seconds. `goal` is the least speed-up wanted."""

    name: str
    ours: float
    peer: float
    goal: float


def best_time(
    work: Callable[[], object], repeats: int = 3, before: Callable[[], object] | None = None
) -> float:
    """The least wall time of several runs; `before` empties any cache, off the clock."""
    times = []
    for _ in range(repeats):
        if before:
            before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def forget(*kept: str) -> None:
    """Empty every cache of results, but for those of the modules `kept`, which hold no part of a problem."""
    clear_cache()
    for name, module in list(sys.modules.items()):
        for item in vars(module).values() if name.startswith("verify.") else ():
            if hasattr(item, "cache_clear") and item.__module__ not in kept:
                item.cache_clear()
