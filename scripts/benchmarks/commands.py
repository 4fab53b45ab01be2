"""Each command as a whole process. Where there is no peer, the time allowed stands in its place."""

import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import Ratio, best_time

CASES = Path(__file__).parents[2] / "cases"
PARABOLIC = CASES / "parabolic-prior.toml"
COMMAND = Path(sys.executable).with_name("bayes-verify")


def seconds(*command: object, repeats: int = 3) -> float:
    run = partial(subprocess.run, [str(part) for part in command], check=True, capture_output=True)
    return best_time(run, repeats)


def large_data(folder: Path, start_up: float) -> list[Ratio]:
    rng, ratios = random.Random(0), []
    models = [
        ("Poisson", "t ~ LogNormal(1, 1)", "Poisson(t)", 10**6, lambda: rng.randrange(9), 3),
        ("normal", "t ~ Cauchy(0, 1)", "Normal(t, sd=2)", 10**6, lambda: f"{rng.gauss(4, 2):.6f}", 3),
        (
            "Cauchy",
            "t ~ Normal(0, sd=10)",
            "Cauchy(t, 1)",
            10**4,
            lambda: f"{4 + rng.gauss() / rng.gauss():.6f}",
            10,
        ),
    ]
    for name, prior, family, size, draw, allowed in models:
        data = folder / f"{name}.csv"
        data.write_text("y\n" + "".join(f"{draw()}\n" for _ in range(size)))
        model = ["--prior", prior, "--likelihood", f"y ~ {family}", "--data", f"y={data}:y"]
        claims = [f"--claim={quantity} = 4 ± 0.1" for quantity in ("mean", "mode", "median")]
        taken = seconds(COMMAND, "check", *model, *claims, "--claim=sd < 0.1", repeats=1) - start_up
        ratios.append(Ratio(f"check, {size:,} {name} observations, beyond start-up", taken, allowed, 1))
    return ratios


def measure() -> list[Ratio]:
    check = seconds(COMMAND, "check", PARABOLIC, repeats=10)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        draws, rng = folder / "draws.csv", random.Random(0)
        draws.write_text("p\n" + "".join(f"{rng.betavariate(8, 6):.6g}\n" for _ in range(200_000)))
        others = {
            "--help": (0.2, []),
            "solve": (2, [PARABOLIC, "--steps"]),
            "converge": (3, [PARABOLIC]),
            "compare": (2, [CASES / "cosine-prior.toml", "--conjugate"]),
            "report": (10, [PARABOLIC, "-o", folder / "report.html"]),
            "draws": (3, [PARABOLIC, draws]),
        }
        return [
            Ratio(
                "check, against importing SymPy",
                check,
                seconds(sys.executable, "-c", "import sympy", repeats=10),
                0.5,
            ),
            *(
                Ratio(name, seconds(COMMAND, name, *rest), allowed, 1)
                for name, (allowed, rest) in others.items()
            ),
            *large_data(folder, check),
        ]
