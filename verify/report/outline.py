"""Which derivations and tables suit a case's report."""

from __future__ import annotations

from verify.judge.solver import Solver
from verify.report.page import Outline


def outline(solver: Solver) -> Outline:
    problem = solver.problem
    numeric = not solver.model.joint.free_names
    derived: tuple[str, ...]
    estimated: tuple[str, ...]
    if problem.integral:
        derived = estimated = ("integral",)
    else:
        of_the_model = ("prior_integral", "marginal") if problem.likelihood else ("prior_integral",)
        alone = len(problem.parameters) == 1
        means = ("mean",) if alone else tuple(f"mean({name})" for name in problem.parameters)
        derived = (*of_the_model, *(("posterior", "mode") if alone else ()), *means)
        estimated = ("mode", means[0])
    return Outline(derived, estimated if numeric else ())
