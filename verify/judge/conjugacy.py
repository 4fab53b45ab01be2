"""Whether a case's posterior is in the same family as its prior."""

from __future__ import annotations

from dataclasses import dataclass

from verify.exact.recognise import recognise
from verify.judge.solver import Solver
from verify.model.budget import within
from verify.model.measure import Measure
from verify.model.statements import Distribution, Named

# The wider families that each of these is a member of, if need be after truncation.
_MEMBER_OF = {
    "Uniform": {"Beta"},
    "Exponential": {"Gamma"},
    "HalfNormal": {"Normal"},
    "Cauchy": {"StudentT"},
    "HalfCauchy": {"StudentT"},
    "Geometric": {"NegativeBinomial"},
}
_SHARE_OF_TIME = 1 / 15


@dataclass(frozen=True)
class Conjugacy:
    """A distribution is None if it is of no named family. `family` is the one that holds both, if any."""

    prior: Distribution | None
    posterior: Distribution | None
    family: str | None

    @property
    def is_conjugate(self) -> bool:
        return self.family is not None


def conjugacy(solver: Solver) -> Conjugacy:
    def named(measure: Measure) -> Distribution | None:
        return within(solver.seconds * _SHARE_OF_TIME, lambda: recognise(measure, model.conditions), None)

    model = solver.model
    prior, posterior = named(model.prior), named(model.joint)
    if prior is None or posterior is None or not solver.problem.likelihood:
        return Conjugacy(prior, posterior, None)
    shapes = (term.shape for term in (*prior.terms, *posterior.terms))
    # A point mass stays one under any likelihood, so it says nothing either way.
    names = {shape.family.name for shape in shapes if isinstance(shape, Named)} - {"Point"}
    holding_all = (name for name in sorted(names) if all(name in {n, *_MEMBER_OF.get(n, ())} for n in names))
    return Conjugacy(prior, posterior, next(holding_all, None))
