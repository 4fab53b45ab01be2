"""What every benchmark reports, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """Our time beside a peer's, in seconds. `goal` is the least speed-up wanted."""

    name: str
    ours: float
    peer: float
    goal: float

    @property
    def speed_up(self) -> float:
        return self.peer / self.ours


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
