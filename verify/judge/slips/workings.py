"""What right and wrong ways of working give on one case, each worked out once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp
from flint import arb

from verify.judge.numbers import as_ball, good_digits
from verify.judge.solver import Solver
from verify.judge.verdict import LEAST_DIGITS
from verify.judge.wording import is_point, rows_of
from verify.language.errors import CaseError
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence, Points
from verify.model.statements import Distribution, Problem, Quantity

# A slip is compared with an answer to this many digits at most.
DIGITS = 12
NAN = arb("nan")
# Where more values than this tie for the mode, being one of them says nothing.
_MAX_MODES = 4

Numbers = tuple[arb, ...]


@dataclass(frozen=True)
class Law:
    """A solver's posterior or prior, as the outcome of a question about a distribution."""

    solver: Solver
    prior: bool


Outcome = Numbers | Law


@dataclass(frozen=True)
class Way:
    """One way to make a slip. `what` goes into the slip's sentence."""

    outcome: Outcome
    what: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Variant:
    """The model that a slip solves in place of the true one."""

    problem: Problem
    what: str = ""
    detail: str = ""


class Workings:
    """`solver` has a value for every name. A number that cannot be had is NaN, which matches nothing."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.problem = solver.problem
        self._outcomes: dict[tuple[Solver, Quantity], list[Outcome]] = {}
        self._solvers: dict[object, Solver] = {_identity(solver.problem): solver}
        self._variants: dict[object, list[Variant]] = {}

    def solver_of(self, problem: Problem) -> Solver:
        key = _identity(problem)
        if key not in self._solvers:
            self._solvers[key] = Solver(problem, self.solver.data, seconds=self.solver.seconds)
        return self._solvers[key]

    def variants(self, make: Callable[[Workings], Iterable[Variant]]) -> list[Variant]:
        if make not in self._variants:
            self._variants[make] = list(make(self))
        return self._variants[make]

    def outcomes(self, quantity: Quantity, problem: Problem | None = None) -> list[Outcome]:
        """The quantity's value; for several modes, each of them and also the whole set."""
        solver = self.solver if problem is None else self.solver_of(problem)
        if quantity.name == "posterior":
            return [Law(solver, quantity.prior)]
        if (solver, quantity) not in self._outcomes:
            self._outcomes[solver, quantity] = self._work_out(solver, quantity)
        return self._outcomes[solver, quantity]

    def true_outcomes(self, quantity: Quantity) -> list[Outcome]:
        """As `outcomes`, from the evidence that the verdict has already paid for."""
        if quantity.name != "posterior" and (self.solver, quantity) not in self._outcomes:
            found = self.solver.best(quantity, LEAST_DIGITS)
            self._outcomes[self.solver, quantity] = [*numbers_of(found, as_modes=quantity.name == "mode")]
        return self.outcomes(quantity)

    def ways(self, quantity: Quantity, what: str = "", problem: Problem | None = None) -> Iterator[Way]:
        return (Way(outcome, what) for outcome in self.outcomes(quantity, problem))

    def number(self, quantity: Quantity, problem: Problem | None = None) -> arb:
        first = next(iter(self.outcomes(quantity, problem)), ())
        return first[0] if isinstance(first, tuple) and len(first) == 1 else NAN

    def constant(self, formula: sp.Expr) -> arb:
        found = self.solver.value(formula, DIGITS)
        return as_ball(found) if isinstance(found, Enclosure | Estimate) else NAN

    @cached_property
    def named_posterior(self) -> Distribution | None:
        from verify.exact.recognise import recognise

        return recognise(self.solver.model.joint) if self.problem.likelihood else None

    def as_posterior(self, distribution: Distribution) -> Problem:
        """A problem whose posterior is this distribution."""
        return replace(self.problem, priors=(distribution,), likelihood=(), assumptions=())

    def _work_out(self, solver: Solver, quantity: Quantity) -> list[Outcome]:
        try:
            if len(self.problem.parameters) > 1:
                found = solver.best(quantity, LEAST_DIGITS)
            else:
                # In one variable quadrature is the quickest route, and a slip needs no proof.
                found = solver.reference(quantity, DIGITS)
        except CaseError:
            return []
        return [*numbers_of(found, as_modes=quantity.name == "mode")]


def numbers_of(found: Evidence, *, as_modes: bool) -> list[Numbers]:
    rows = rows_of(found)
    if not rows:
        groups = [[found]]
    elif isinstance(found, Points):
        groups = [list(row) for row in rows]
    elif as_modes:
        points: list[Evidence] = [row[0] for row in rows if is_point(row)]
        groups = [[point] for point in points if len(points) <= _MAX_MODES] + [points] * (len(points) > 1)
    else:
        groups = [[end for row in rows for end in row]]
    return [tuple(map(_ball, group)) for group in groups]


def _ball(found: Evidence) -> arb:
    if isinstance(found, Diverges):
        return found.sign * arb.pos_inf() if found.sign else NAN
    return as_ball(found) if isinstance(found, Enclosure | Estimate) else NAN


def is_sharp(number: arb) -> bool:
    """Whether it is known well enough to say that it reproduces an answer. An infinity is; NaN is not."""
    return not number.is_nan() and (number.is_exact() or good_digits(number) >= LEAST_DIGITS - 2)


def _identity(problem: Problem) -> object:
    return problem.priors, problem.likelihood, problem.integral
