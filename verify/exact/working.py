"""The driver that applies rules until no integral or sum is left."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.rules.rewrite import Rewrite, digamma
from verify.language import held
from verify.model.steps import Step


@dataclass(frozen=True)
class Worked:
    """A closed form that holds where `needs` do. If `sharp`, there is no finite value elsewhere."""

    value: sp.Expr
    needs: tuple[sp.Basic, ...] = ()
    steps: tuple[Step, ...] = ()
    sharp: bool = True

    def fails(self, facts: Facts) -> bool:
        return any(facts.holds(need) is False for need in self.needs)

    def times(self, constant: sp.Expr) -> Worked:
        return replace(self, value=constant * self.value)


def first_that_works(
    before: sp.Expr,
    rewrites: Iterable[Rewrite | None],
    work_out: Callable[[sp.Expr], Worked | None],
    facts: Facts,
) -> Worked | None:
    """Follow each rewrite of `before` in turn; `work_out` takes the integrals or sums that it leaves."""
    for rewrite in rewrites:
        worked = rewrite and _follow(before, rewrite, work_out)
        if not worked:
            continue
        if worked.fails(facts):
            if worked.sharp:
                return worked
        elif not worked.value.has(sp.nan, sp.zoo, sp.I):
            return worked
    return None


def _follow(before: sp.Expr, rewrite: Rewrite, work_out: Callable[[sp.Expr], Worked | None]) -> Worked | None:
    parts: dict[sp.Expr, Worked] = {}
    for node in sp.ordered(rewrite.value.atoms(before.func)):
        if (worked := work_out(node)) is None:
            return None
        parts[node] = worked
    value = held.substitute(rewrite.value, {node: part.value for node, part in parts.items()})
    needs = tuple(dict.fromkeys([*rewrite.needs, *(need for part in parts.values() for need in part.needs)]))
    sharp = rewrite.sharp and all(part.sharp for part in parts.values())
    letters = tuple(rewrite.letters.items())
    if rewrite.derivatives:
        zeros = dict.fromkeys(rewrite.derivatives, sp.S.Zero)
        value = _derivative_at_zero(value, rewrite.derivatives)
        needs = tuple(held.substitute(need, zeros) for need in needs)
        return Worked(value, needs, (Step(rewrite.rule, before, value, needs),), sharp)
    step = Step(rewrite.rule, before, rewrite.value, rewrite.needs, letters)
    return Worked(value, needs, (step, *(each for part in parts.values() for each in part.steps)), sharp)


def _derivative_at_zero(value: sp.Expr, exponents: tuple[sp.Symbol, ...]) -> sp.Expr:
    """NaN unless `value` is made of powers and gamma functions of the exponents, in one case."""
    zeros = dict.fromkeys(exponents, sp.S.Zero)
    special = [each for each in value.atoms(sp.Eq) if each.has(*exponents)]
    if any(held.substitute(each, zeros) != sp.false for each in special):
        return sp.nan
    value = held.substitute(value, dict.fromkeys(special, sp.false))
    value = value.replace(sp.beta, lambda a, b: held.gamma(a) * held.gamma(b) / held.gamma(a + b))
    if not all(
        isinstance(node, sp.gamma | sp.exp) for node in value.atoms(sp.Function) if node.has(*exponents)
    ):
        return sp.nan
    for exponent in exponents:
        value = value.diff(exponent)
    nodes = value.atoms(sp.polygamma)
    values = {node: digamma(held.substitute(node.args[1], zeros), node.args[0]) for node in nodes}
    return held.substitute(value, values | zeros)
