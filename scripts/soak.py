"""Counts wrong verdicts and crashes on random models with known answers, and on garbled claims.

    .venv/bin/python scripts/soak.py [--claims 10000] [--seed 0]

Each true claim is paired with a near miss, one unit off in its last digit. Every other model is checked
with algebra switched off, since these models all have closed forms and the numeric routes would rest.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_HALF_EVEN, Context, Decimal
from multiprocessing.pool import ThreadPool

import mpmath

import verify
from verify.testing.known import KINDS, KNOWN_DIGITS, Difficulty, KnownCase, known_case

CLAIMS_PER_MODEL = 10
FUZZ_PER_MODEL = 4
# Past this, a decimal is refused as too large, and the logarithm is the quantity to claim.
LARGEST_EXPONENT = 5000
SCRAPS = [
    *"()[]{}^!,;=<>|~%$\\_.-+*/ ",
    *[
        r"\frac",
        r"\sum",
        r"\left(",
        r"\right)",
        r"\boxed{",
        r"sqrt",
        r"gamma(",
        r"log",
        r"choose(",
        r"0",
        r"9",
        r"1e9",
        r"oo",
        r"pi",
        r"e",
        r"±",
        r"∝",
        r"≈",
        r"²",
        r"λ",
        r"on",
        r"U",
        r"mean",
        r"P(",
        r"Beta(",
    ],
    "\x00",
    "__import__('os')",
]


def claims_for(known: KnownCase, rng: random.Random) -> Iterator[tuple[str, bool]]:
    for quantity, value in known.answers.items():
        if mpmath.isinf(value):
            yield from ((f"{quantity} = oo", True), (f"{quantity} = 1234.5", False))
        elif value == 0:
            yield from ((f"{quantity} = 0", True), (f"{quantity} = 1.0e-6", False))
        elif abs(mpmath.log10(abs(value))) < LARGEST_EXPONENT:
            digits = rng.choice([3, 6, 12, 25])
            precise = Decimal(mpmath.nstr(value, KNOWN_DIGITS - 10))
            unit = Decimal(1).scaleb(precise.adjusted() - digits + 1)
            wide = Context(prec=KNOWN_DIGITS, rounding=ROUND_HALF_EVEN)
            rounded = wide.quantize(precise, unit)
            # Stepping away from the truth keeps the near miss wrong even at an exact tie.
            miss = wide.add(rounded, unit if rounded >= precise else -unit)
            yield from ((f"{quantity} = {rounded:e}", True), (f"{quantity} = {miss:e}", False))


def garbled(claim: str, rng: random.Random) -> str:
    for _ in range(rng.randint(1, 4)):
        place = rng.randint(0, len(claim))
        claim = claim[:place] + rng.choice(SCRAPS) + claim[place + rng.randint(0, 2) :]
    return claim


def soak_one(seed: int) -> Counter[str]:
    rng, tally = random.Random(seed), Counter()
    known = known_case(rng.choice(list(KINDS)), rng.randint, rng.choice(list(Difficulty)))
    check = "verify.judge.check:check_claim"
    claims = list(claims_for(known, rng))
    fuzz = [(garbled(rng.choice(claims)[0], rng), None) for _ in range(FUZZ_PER_MODEL)]
    for claim, holds in claims + fuzz:
        try:
            result = known.case.run(
                check, claim, symbolic=seed % 2 == 0, timeout=30 if holds is not None else 5
            )
            outcome, detail = result.verdict.value, result.reason
            outcome = (
                "wrong" if holds is not None and outcome != "undecided" and result.holds != holds else outcome
            )
        except verify.CaseError as error:
            outcome, detail = "unread", error
        except verify.DeadlineError as error:
            outcome, detail = "undecided", error
        except verify.FaultError as error:
            outcome, detail = "crash", error.details or error
        if holds is None and outcome != "crash":
            outcome = "fuzzed"
        if outcome in ("wrong", "crash", "undecided", "unread"):
            print(f"{outcome} (seed {seed}): {claim!r} on {known}\n    {detail}", flush=True)
        tally[outcome] += 1
    return tally


def soak(claims: int, seed: int, workers: int = 1) -> Counter[str]:
    first = seed * 10**6
    with ThreadPool(workers) as pool:
        return sum(pool.imap_unordered(soak_one, range(first, first + claims // CLAIMS_PER_MODEL)), Counter())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--claims", type=int, default=10_000, help="about how many, besides the fuzzed ones")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    counts = soak(**vars(parser.parse_args()))
    print(
        ", ".join(
            f"{counts[key]} {key}"
            for key in ("proved", "confirmed", "refuted", "undecided", "unread", "fuzzed", "wrong", "crash")
        )
    )
    sys.exit(bool(counts["wrong"] + counts["crash"]))
