"""Times the toolkit beside its peers, in one run, and prints seconds and each ratio against its goal.

    scripts/setup benchmark && .venv/bin/python scripts/benchmark.py [TOPIC...]

Each topic runs in a process of its own, so that none inherits another's caches.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

FOLDER = Path(__file__).parent / "benchmarks"
TOPICS = sorted({path.stem for path in FOLDER.glob("*.py")} - {"common"})


def measure(topic: str) -> list[tuple[str, float, float, float]]:
    sys.path.insert(0, str(FOLDER))
    return [astuple(ratio) for ratio in import_module(topic).measure()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(TOPICS)}; default all")
    topics = parser.parse_args().topics or TOPICS
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"no topic {', '.join(unknown)}")
    missed = 0
    print(f"{'':70}{'ours':>10}{'peer':>10}{'ratio':>9}{'goal':>7}")
    for topic in topics:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            for name, ours, peer, goal in pool.submit(measure, topic).result():
                short = peer / ours < goal
                missed += short
                print(
                    f"{name:70}{ours:10.3g}{peer:10.3g}{peer / ours:9.2f}{goal:7g}{'  short' * short}",
                    flush=True,
                )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
