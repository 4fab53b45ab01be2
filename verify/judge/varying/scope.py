"""Which names vary in a general claim and which keep their values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import permutations

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.solver import Solver
from verify.judge.varying.domain import still_open
from verify.language.lists import Aggregate, ListName, open_lists
from verify.language.printing import plain
from verify.model.conditions import is_multinomial
from verify.model.data import Column
from verify.model.densities import formulas_in
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution

_MAX_SHOWN_ELEMENTS = 8


@dataclass(frozen=True)
class Scope:
    """Lists that pair up by position form a group, and vary together."""

    scalars: tuple[sp.Symbol, ...]
    groups: tuple[tuple[ListName, ...], ...]
    kept: Mapping[sp.Symbol, sp.Expr | Column]
    fixed_lengths: Mapping[ListName, int]

    @classmethod
    def of(cls, solver: Solver, formulas: Iterable[sp.Expr]) -> Scope:
        data, observations = solver.data, solver.model.observations
        given = {**data.scalars, **data.lists}
        formulas = list(formulas)
        mentioned = {name for formula in formulas for name in formula.free_symbols if name in given}
        names = mentioned | set(solver.symbols)
        for factor in solver.problem.likelihood:
            formulas.append(sp.Tuple(*formulas_in(factor)) if isinstance(factor, Distribution) else factor)
        paired = _paired(formulas, {name for name in names if isinstance(name, ListName)})
        groups = tuple(sorted((tuple(sorted(group, key=str)) for group in paired if group & names), key=str))
        scalars = tuple(sorted((name for name in names if not isinstance(name, ListName)), key=str))
        varying = names.union(*groups)
        counts = [statement.variables[0] for statement in observations if is_multinomial(statement)]
        return cls(
            scalars,
            groups,
            {name: value for name, value in given.items() if name not in varying},
            {name: len(data.lists[name]) for name in counts if name in data.lists},
        )

    @property
    def varying(self) -> tuple[sp.Symbol, ...]:
        return (*self.scalars, *(name for group in self.groups for name in group))

    def text(self, facts: Facts) -> str:
        """Such as `for all n and x (whole numbers, 0 <= x <= n), keeping a = 2`."""
        names = [*map(str, self.scalars), *(f"lists {_listed(map(str, group))}" for group in self.groups)]
        whole = [str(name) for name in self.varying if facts.is_integer(name)]
        limits = _chained(still_open((each for each in facts.conditions if each.is_Relational), Facts()))
        if whole:
            limits.insert(
                0, "whole numbers" if len(whole) == len(self.varying) else f"{_listed(whole)} whole"
            )
        text = f"for all {_listed(names)}" + (f" ({', '.join(limits)})" if limits else "")
        return f"{text}, keeping {values_text(self.kept)}" if self.kept else text


def _chained(relations: list[sp.Rel]) -> list[str]:
    """With `x >= 0` and `x <= n` joined as `0 <= x <= n`."""
    texts = {relation: plain(relation) for relation in relations}
    for low, high in permutations(relations, 2):
        if (
            low in texts
            and high in texts
            and {low.rel_op[0], high.rel_op[0]} <= {"<", ">"}
            and low.gts == high.lts
        ):
            del texts[low], texts[high]
            first, second = (each.rel_op.replace(">", "<") for each in (low, high))
            texts[low & high] = f"{plain(low.lts)} {first} {plain(low.gts)} {second} {plain(high.gts)}"
    return sorted(texts.values())


def _paired(formulas: Iterable[sp.Basic], lists: Iterable[ListName]) -> list[frozenset[ListName]]:
    groups = [frozenset([name]) for name in lists]
    for formula in formulas:
        for element in (formula, *(aggregate.args[0] for aggregate in formula.atoms(Aggregate))):
            together = open_lists(element)
            apart = [group for group in groups if group.isdisjoint(together)]
            groups = [*apart, together.union(*(group for group in groups if group not in apart))]
    return groups


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def values_text(values: Mapping[sp.Symbol, sp.Expr | Column]) -> str:
    return ", ".join(f"{name} = {_value_text(values[name])}" for name in sorted(values, key=str))


def _value_text(value: sp.Expr | Column) -> str:
    shown = Wording((), False, decimals=True).formula
    if not isinstance(value, Column):
        return shown(value)
    if len(value) <= _MAX_SHOWN_ELEMENTS:
        return f"[{', '.join(shown(value[i]) for i in range(len(value)))}]"
    return f"[{shown(value[0])}, {shown(value[1])}, ..., {shown(value[-1])}] ({len(value)} values)"
