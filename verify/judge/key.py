"""The answer key: each quantity's closed form and digits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import mpmath
import sympy as sp

from verify.exact.recognise import recognise
from verify.judge.numbers import as_ball, good_digits
from verify.judge.results import KeyAnswer, ReferenceValue
from verify.judge.solver import Solver
from verify.judge.wording import closed_form_of, decimal_of, is_point, readable, rows_of, weakest_kind
from verify.language.errors import CaseError, DeadlineError, UnsupportedError
from verify.language.printing import latex
from verify.model.budget import within
from verify.model.conversions import as_mpf
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence, Exact, Region, Unknown
from verify.model.reading.claim import read_quantity
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, EstimatorRun, Number, Quantity, Term
from verify.model.tasks import Placeholder

MAX_DIGITS = 1000
# Asked for beyond those shown, so that the last one is rounded rightly.
_GUARD_DIGITS = 3
_MAX_PIECES = 4
_GROUNDS = {Exact: "closed form", Enclosure: "proved digits", Estimate: "quadrature"}


def require_digits(digits: int) -> None:
    if not 1 <= digits <= MAX_DIGITS:
        raise CaseError(f"digits must be from 1 to {MAX_DIGITS}, not {digits}")


def usual_quantities(solver: Solver) -> list[str]:
    problem = solver.problem
    if problem.integral:
        return ["integral"]
    of_the_model = ["prior_integral", "marginal"] if problem.likelihood else ["prior_integral"]
    if len(problem.parameters) == 1:
        return [*of_the_model, "posterior", "mode", "mean", "variance", "sd", "median", "interval(0.95)"]
    each = ["posterior({})", "mean({})", "sd({})", "median({})", "interval({}, 0.95)"]
    return [*of_the_model, "mode", *(form.format(name) for name in problem.parameters for form in each)]


def key_answer(solver: Solver, text: str, digits: int) -> KeyAnswer:
    quantity = read_quantity(text, solver.problem)
    if isinstance(quantity, EstimatorRun):
        from verify.judge.estimation import estimator_value

        value = decimal_of(solver, estimator_value(solver, quantity), digits)
        return KeyAnswer(text, value=value, grounds="estimator", settled=value is not None)
    found = solver.strongest(quantity, digits + _GUARD_DIGITS)
    if isinstance(found, Unknown):
        return KeyAnswer(text, grounds=found.reason)
    if isinstance(found, Diverges):
        value = "improper" if quantity.name == "posterior" else decimal_of(solver, found, digits)
        return KeyAnswer(text, value=value, grounds=found.reason, settled=True)
    if quantity.name == "posterior":
        return _distribution(solver, quantity, text)
    exact, value = closed_form_of(solver, found), decimal_of(solver, found, digits)
    grounds = _GROUNDS[weakest_kind(found)]
    if isinstance(found, Exact) and exact is None:
        grounds += ", too long to show"
    return KeyAnswer(text, exact, closed_form_of(solver, found, latex), value, grounds, settled=True)


def _distribution(solver: Solver, quantity: Quantity, text: str) -> KeyAnswer:
    """The family if it has a name, and otherwise the density."""
    try:
        measure = solver.posterior_density(next(iter(quantity.subjects), None), quantity.prior)
    except UnsupportedError:
        return KeyAnswer(text, grounds="no closed form", settled=True)
    conditions, several = solver.model.conditions, len(measure.variables) > 1
    named = None if several else within(solver.seconds / 15, lambda: recognise(measure, conditions), None)
    if named is None:
        densities = [readable(piece.density, conditions) for piece in measure.pieces]
        if len(densities) > _MAX_PIECES or any(d is None or d.has(Placeholder) for d in densities):
            return KeyAnswer(text, grounds="of no standard family", settled=True)
        pieces = zip(densities, measure.pieces, strict=True)
        named = Distribution(measure.variables, tuple(Term(Number(sp.S.One), d, p.spans) for d, p in pieces))
    exact, typeset = (Wording(solver.problem.names, flag).distribution(named) for flag in (False, True))
    return KeyAnswer(text, exact, typeset, grounds="closed form", settled=True)


def reference_value(solver: Solver, text: str, digits: int) -> ReferenceValue:
    """By quadrature alone."""
    return _value(solver, text, digits, solver.reference)


def checked_value(solver: Solver, text: str, digits: int) -> ReferenceValue:
    """By the strongest route, checked against another."""
    return _value(solver, text, digits, solver.best)


def _value(
    solver: Solver, text: str, digits: int, route: Callable[[Quantity, int], Evidence]
) -> ReferenceValue:
    require_digits(digits)
    quantity = read_quantity(text, solver.problem)
    if isinstance(quantity, EstimatorRun) or quantity.name == "posterior":
        raise CaseError(f"{text} has no reference value; ask for a number such as the mean")
    found = route(quantity, digits + 1)
    if isinstance(found, Unknown):
        raise DeadlineError(f"no value for {text}: {found.reason}")
    if isinstance(found, Diverges):
        return ReferenceValue(text, _as_number(found), mpmath.mpf(0), digits, found.reason)
    rows: Sequence[Sequence[Evidence]] = rows_of(found) or [[found]]
    balls = [as_ball(value) for row in rows for value in row if isinstance(value, Enclosure | Estimate)]
    if isinstance(found, Region) and quantity.name == "mode":
        rows = [row[:1] if is_point(row) else row for row in found.parts]
    values = [tuple(map(_as_number, row)) if len(row) > 1 else _as_number(row[0]) for row in rows]
    error = max((as_mpf(ball.rad()) for ball in balls), default=mpmath.mpf(0))
    holding = int(min([digits, *(max(0, good_digits(ball)) for ball in balls)]))
    return ReferenceValue(text, values[0] if len(values) == 1 else tuple(values), error, holding)


def _as_number(value: Evidence) -> mpmath.mpf:
    if isinstance(value, Enclosure | Estimate):
        return mpmath.mpf(0) if as_ball(value).contains(0) else as_mpf(as_ball(value))
    return mpmath.inf * (
        int(mpmath.sign(value.formula)) if isinstance(value, Exact) else getattr(value, "sign", 0)
    )
