"""Checking distinct typed answers, beside Math-Verify; and how marking a class grows with its size."""

import csv
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import sympy
from common import Ratio, best_time

import verify
from verify.files.case import load_spec
from verify.judge.check import judge_claim
from verify.judge.loading import solver_for
from verify.model.reading.claim import read_answer, read_quantity

CASE = Path(__file__).parents[2] / "cases" / "parabolic-prior.toml"
# Math-Verify must be given the key, which we derive on the clock. The posterior is Beta(8, 6).
KEYS = {
    "mean": r"\frac{4}{7}",
    "mode": r"\frac{7}{12}",
    "variance": r"\frac{4}{245}",
    "sd": r"\frac{2\sqrt{5}}{35}",
    "marginal": r"\frac{35}{286}",
}
ANSWERS_PER_QUANTITY = 200
COLUMNS = ["mean", "mode", "median", "sd", "marginal", "P(p > 0.5)", "interval(0.95)", "posterior"]

Style = Callable[[random.Random], str]
STYLES: list[Style] = [
    lambda rng: f"{rng.random():.5f}",
    lambda rng: f"{rng.random():.4f}",
    lambda rng: f"{rng.randint(1, 99)}/{rng.randint(100, 999)}",
    lambda rng: rf"\frac{{{rng.randint(1, 99)}}}{{{rng.randint(100, 999)}}}",
    lambda rng: rf"\frac{{{rng.randint(2, 9)}\sqrt{{{rng.randint(2, 99)}}}}}{{{rng.randint(10, 99)}}}",
    lambda rng: rf"{rng.uniform(1, 9):.3f} \times 10^{{-{rng.randint(1, 2)}}}",
]


def measure() -> list[Ratio]:
    return [_beside_math_verify(), _growth()]


def _beside_math_verify() -> Ratio:
    import math_verify

    rng = random.Random(0)
    answers: dict[str, set[str]] = {}

    def fresh_answers() -> None:
        """New ones for each run, since both sides remember what they have read."""
        sympy.core.cache.clear_cache()
        for quantity in KEYS:
            answers[quantity] = set()
            while len(answers[quantity]) < ANSWERS_PER_QUANTITY:
                answers[quantity].add(rng.choice(STYLES)(rng))

    def ours() -> None:
        solver = solver_for(load_spec(CASE))
        for name, texts in answers.items():
            quantity = read_quantity(name, solver.problem)
            for text in texts:
                judge_claim(solver, read_answer(text, quantity, solver.problem))

    def theirs() -> None:
        for name, texts in answers.items():
            key = math_verify.parse(f"${KEYS[name]}$")
            for text in texts:
                math_verify.verify(key, math_verify.parse(f"${text}$"))

    times = (best_time(work, before=fresh_answers) for work in (ours, theirs))
    return Ratio(
        f"{len(KEYS) * ANSWERS_PER_QUANTITY:,} distinct answers, beside Math-Verify", *times, goal=20
    )


def write_class(path: Path, students: int) -> None:
    """A sheet of almost wholly distinct, wrong answers, which are the costliest to mark."""
    rng = random.Random(students)
    with path.open("w", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["student", *COLUMNS])
        for number in range(students):
            numbers = [rng.choice(STYLES)(rng) for _ in COLUMNS[:-2]]
            interval = f"[{rng.uniform(0, 0.5):.3f}, {rng.uniform(0.5, 1):.3f}]"
            sheet.writerow(
                [f"s{number}", *numbers, interval, f"Beta({rng.randint(1, 99)}, {rng.randint(1, 99)})"]
            )


def _growth() -> Ratio:
    def seconds(students: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            write_class(sheet := Path(folder) / "answers.csv", students)
            return best_time(lambda: verify.grade(CASE, sheet), repeats=1)

    ten_small_classes = 10 * seconds(1000)
    return Ratio(
        "10,000 students by 8 questions, beside ten times 1,000", seconds(10_000), ten_small_classes, goal=1
    )
