"""`derive` beside `sympy.integrate`, on the marginals of the course, in numbers and in symbols."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import sympy as sp
from common import Ratio, best_time, forget

from verify.files.case import load_spec
from verify.judge.derivation import closed_form, derive
from verify.judge.loading import solver_for
from verify.judge.solver import Solver
from verify.language.lists import Aggregate
from verify.model.spec import CaseSpec

CASES = Path(__file__).parents[2] / "cases"
NAMES = (
    "parabolic-prior",
    "cosine-prior",
    "triangular-prior",
    "arcsine-prior",
    "three-piece-prior",
    "roller-coaster-prior",
    "goals-normal-prior",
    "goals-exponential-prior",
    "exponential-beta-prior",
    "beta-binomial-batches",
)
TIME_OUT = 30.0
GOAL = 100


# The grammar holds nothing of a case.
_forget = partial(forget, "verify.language.syntax")


def _integrals(spec: CaseSpec, general: list[str]) -> sp.Expr:
    """The same integrals for SymPy, which is told all that it can be told about the names."""
    solver = solver_for(spec)
    joint = solver.general([solver.problem.names[name] for name in general]).model.joint
    whole = sp.Add(*(sp.Integral(p.density, (joint.variable, p.span.low, p.span.high)) for p in joint.pieces))
    aggregates = enumerate(sp.ordered(whole.atoms(Aggregate)))
    whole = whole.xreplace({node: sp.Symbol(f"s{index}") for index, node in aggregates})
    counts = {"n", "x"}
    known = {
        s: sp.Symbol(s.name, positive=True, integer=s.name in counts or None) for s in whole.free_symbols
    }
    return whole.xreplace(known)


def _integrate(integrals: sp.Expr, results: SimpleQueue) -> None:
    results.put(0.0)
    start = time.perf_counter()
    integrals.doit()
    results.put(time.perf_counter() - start)


def _peer(integrals: sp.Expr) -> float:
    """Its time counts even if it gives the integral back undone."""
    context = get_context("spawn")
    results = context.SimpleQueue()
    process = context.Process(target=_integrate, args=(integrals, results))
    process.start()
    results.get()
    process.join(TIME_OUT)
    process.kill()
    return TIME_OUT if results.empty() else results.get()


def _ratios(name: str, *, in_symbols: bool) -> tuple[Ratio, Ratio]:
    """For `derive(...).formula`, and for that with its steps, each of which is checked by quadrature."""
    spec = load_spec(CASES / f"{name}.toml")
    problem = solver_for(spec).problem
    general = list(map(str, [*problem.data.scalars, *problem.data.lists])) if in_symbols else []

    def formula() -> None:
        if closed_form(Solver(problem), "marginal", general) is None:
            raise RuntimeError(f"{name} has lost its closed form")

    def with_steps() -> None:
        derive(Solver(problem), "marginal", general)

    label = f"derive the marginal of {name}, in {'symbols' if in_symbols else 'numbers'}"
    alone = Ratio(label, best_time(formula, before=_forget), _peer(_integrals(spec, general)), goal=0)
    return alone, replace(alone, ours=best_time(with_steps, before=_forget))


def _mean(name: str, ratios: Sequence[Ratio]) -> Ratio:
    ours = statistics.geometric_mean(ratio.ours for ratio in ratios)
    return Ratio(name, ours, statistics.geometric_mean(ratio.peer for ratio in ratios), GOAL)


def measure() -> list[Ratio]:
    """The goal is for the means: SymPy is quick on a polynomial, and stalls on most else."""
    pairs = [_ratios(name, in_symbols=flag) for name in NAMES for flag in (False, True)]
    alone, checked = zip(*pairs, strict=True)
    return [
        *alone,
        _mean("derive against sympy.integrate, geometric mean", alone),
        replace(_mean("the same with its steps, each checked by quadrature", checked), goal=0),
    ]
