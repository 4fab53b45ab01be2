"""The `assume` line under which a refuted general claim would hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.prove import difference_factors
from verify.judge.varying.data import Values, satisfies
from verify.judge.varying.domain import tidied
from verify.language.lists import Length, ListName
from verify.model.data import Column, Data


def proposed_conditions(
    claimed: Sequence[sp.Expr],
    true: Sequence[sp.Expr],
    boundaries: Sequence[sp.Expr],
    failing: Values,
    own: Data | None,
    facts: Facts,
) -> Iterator[sp.Basic]:
    """Conditions that might rescue a claim, the more telling first."""
    for formula in (*true, *claimed):
        for relation in sp.ordered(formula.atoms(sp.Rel)):
            yield from (relation, ~relation)
        for node in sp.ordered(formula.atoms(sp.Min, sp.Max)):
            yield from (side(*node.args[:2]) for side in (sp.Ge, sp.Le))
        yield from (
            side(node.args[0], 0) for node in sp.ordered(formula.atoms(sp.Abs)) for side in (sp.Ge, sp.Le)
        )
    yield from (value > 0 for value in boundaries)
    for name, value in failing.items():
        varying, limit = (Length(name), len(value)) if isinstance(value, Column) else (name, value)
        yield from (varying < limit, varying > limit, varying >= 1)
    for formula in claimed:
        parts = (*formula.as_numer_denom(), *(1 - formula).as_numer_denom())
        yield from (part > 0 for part in parts if part.free_symbols and part.is_polynomial())
    if len(claimed) == len(true) == 1:
        yield from (sp.Eq(factor, 0) for factor in difference_factors(claimed[0], true[0], facts))
    if own is not None:
        for name in failing:
            varying = Length(name) if isinstance(name, ListName) else name
            yield sp.Eq(varying, own.put_into(varying))
    yield from (sp.Eq(name, 1) for name in failing if not isinstance(name, ListName))


def sufficient_conditions(
    proposals: Iterable[sp.Basic], facts: Facts, own: Data | None, failing: Data, proves: Callable[..., bool]
) -> list[sp.Basic]:
    """A few of the proposals under which the claim is proved; none if no such were found.

    They must admit the case's own data, which also shows that they do not contradict each other.
    """
    undecided = (
        tidied(each, facts) for each in proposals if each.is_Relational and facts.holds(each) is None
    )
    usable = [each for each in dict.fromkeys(undecided) if own is None or satisfies(own, [each])]
    equalities, bounds = sp.sift(usable, lambda each: isinstance(each, sp.Eq), binary=True)
    for condition in bounds:
        if not satisfies(failing, [condition]) and proves(condition):
            return [condition]
    if own is not None and len(bounds) > 1 and proves(*bounds):
        for condition in bounds[::-1]:
            if proves(*(other for other in bounds if other != condition)):
                bounds.remove(condition)
        return bounds
    return next(([each] for each in equalities if not satisfies(failing, [each]) and proves(each)), [])
