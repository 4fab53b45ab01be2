"""What the likelihood gives without the prior."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from flint import arb, ctx

from verify.judge.slips.workings import DIGITS, NAN, Numbers, Variant, Workings, numbers_of
from verify.language.errors import CaseError
from verify.model.balls import ball
from verify.model.measure import WHOLE_LINE, Kind, Measure, Span
from verify.model.statements import Distribution, Number, Problem, Term
from verify.model.tasks import Modes

ONE = Number(sp.S.One)
# A second difference with this relative step, at this precision, is good to far more than DIGITS.
_STEP, _BITS = 1e-20, 320


def hull(measure: Measure, variable: sp.Symbol) -> Span:
    """The least range that holds all of the variable's values."""
    spans = [piece.spans[measure.variables.index(variable)] for piece in measure.pieces]
    kind = Kind.INTEGERS if all(span.kind is Kind.INTEGERS for span in spans) else Kind.CONTINUOUS
    return Span(sp.Min(*(span.low for span in spans)), sp.Max(*(span.high for span in spans)), kind)


def flat_priors(workings: Workings) -> Iterator[Variant]:
    """Flat over all that the likelihood allows, and flat over the prior's own values."""
    problem, prior = workings.problem, workings.solver.model.prior
    if not problem.likelihood:
        return
    spans = [hull(prior, variable) for variable in prior.variables]
    if len(spans) == 1:
        widest = _flat(problem, [replace(WHOLE_LINE, kind=spans[0].kind)])
        if _is_wider(workings, widest, spans[0]):
            yield Variant(widest)
    if len(spans) == 1 and all(piece.span.kind is Kind.POINT for piece in prior.pieces):
        (table,) = problem.priors
        even = replace(table, terms=tuple(replace(term, weight=ONE) for term in table.terms))
        yield Variant(replace(problem, priors=(even,)))
    else:
        yield Variant(_flat(problem, spans))


def _flat(problem: Problem, spans: list[Span]) -> Problem:
    pairs = zip(problem.parameters, spans, strict=True)
    return replace(problem, priors=tuple(Distribution((v,), (Term(ONE, sp.S.One, (s,)),)) for v, s in pairs))


def _is_wider(workings: Workings, problem: Problem, own: Span) -> bool:
    try:
        joint = workings.solver_of(problem).model.joint
    except CaseError:
        return False
    return hull(joint, joint.variable) != own or len(workings.solver.model.prior.pieces) > 1


@lru_cache(maxsize=64)
def estimate(workings: Workings) -> Numbers:
    """The maximum-likelihood value of each parameter. The likelihood need not have a finite integral."""
    parameters = workings.problem.parameters
    for variant in workings.variants(flat_priors):
        solver = workings.solver_of(variant.problem)
        task = Modes(solver.model.joint, None if parameters[1:] else parameters[0])
        found = solver.evaluated(solver.solve_reference(task, DIGITS), DIGITS)
        for row in numbers_of(found, as_modes=True):
            if len(row) == len(parameters) and all(map(arb.is_finite, row)):
                return row
    return (NAN,) * len(parameters)


def standard_error(workings: Workings) -> arb:
    """For one parameter: one over the root of the observed information."""
    parameter, *others = workings.problem.parameters
    if others:
        return NAN
    at, likelihood = estimate(workings)[0].mid(), workings.solver.model.likelihood
    with ctx.workprec(_BITS):
        step = (abs(at) + _STEP) * _STEP
        below, middle, above = (ball(likelihood, {parameter: at + k * step}).log() for k in (-1, 0, 1))
        return step / (2 * middle - below - above).sqrt()
