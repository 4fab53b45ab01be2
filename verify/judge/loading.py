"""From a case as written to its solver, and to the model as it was read."""

from __future__ import annotations

from verify.files.case import with_columns
from verify.judge.numbers import as_ball
from verify.judge.results import DEFAULT_SECONDS, ModelAsRead
from verify.judge.solver import Solver
from verify.judge.wording import value_text
from verify.language.errors import CaseError, UnsupportedError
from verify.model.densities import names_in
from verify.model.evidence import Diverges, Enclosure, Estimate
from verify.model.reading.describe import describe
from verify.model.reading.problem import read_problem
from verify.model.spec import CaseSpec
from verify.model.statements import Distribution

_NOTE_DIGITS = 8


def solver_for(spec: CaseSpec, seconds: float = DEFAULT_SECONDS) -> Solver:
    return Solver(read_problem(with_columns(spec)), seconds=seconds)


def model_as_read(solver: Solver) -> ModelAsRead:
    """Also builds the model, so that an error in it is raised once and not for each claim."""
    lines = tuple((line.label, line.text, line.latex) for line in describe(solver.problem))
    try:
        return ModelAsRead(lines, (*_data_notes(solver), *solver.model.notes, *_prior_notes(solver)))
    except UnsupportedError as error:
        return ModelAsRead(lines, (error.message,))


def _data_notes(solver: Solver) -> list[str]:
    """Data that no statement uses, beside an observed name with no value, were likely meant for that name."""
    problem, model = solver.problem, solver.model
    missing = [each.variables[0].name for each in model.observations if each.variables[0] in solver.symbols]
    if not missing:
        return []
    used = {name for each in model.observations for name in each.variables}
    for part in (*problem.priors, *problem.likelihood, *problem.definitions.values()):
        used |= names_in(part) if isinstance(part, Distribution) else part.free_symbols
    unused = [name.name for name in (*solver.data.scalars, *solver.data.lists) if name not in used]
    note = f"The data give no value for {', '.join(missing)}, and the model does not use {', '.join(unused)}."
    return [note] if unused else []


def _prior_notes(solver: Solver) -> list[str]:
    notes = []
    for statement, formula in zip(solver.problem.priors, solver.model.prior_masses, strict=False):
        prior = f"The prior of {', '.join(map(str, statement.variables))}"
        mass = solver.formula(formula, _NOTE_DIGITS)
        number = solver.evaluated(mass, _NOTE_DIGITS)
        if isinstance(number, Diverges):
            notes.append(f"{prior} is improper, so the marginal is undefined.")
        elif isinstance(number, Enclosure | Estimate):
            if as_ball(number).contains(0):
                raise CaseError(f"{prior.replace('The', 'the', 1)} is zero everywhere")
            if not as_ball(number).contains(1):
                shown = value_text(solver, mass, _NOTE_DIGITS)
                notes.append(f"{prior} has mass {shown} as written, and was normalised.")
    return notes
