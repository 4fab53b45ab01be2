"""The exact route: closed forms that hold for every value that the conditions admit."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.integrals import integrate
from verify.exact.mass import NO_RULE, total_mass
from verify.model.evidence import Diverges, Exact, Region, Unknown
from verify.model.measure import Kind
from verify.model.tasks import Integral, Task


class ExactRoute:
    """Solves tasks on one variable. Any other name in the measure is a constant."""

    def __init__(self, conditions: Iterable[sp.Basic] = ()) -> None:
        self.facts = Facts().given(*conditions)

    def solve(self, task: Task, *, last_resort: bool = False) -> Exact | Region | Diverges | Unknown:
        if isinstance(task, Integral) and len(task.measure.variables) == 1:
            methods = {
                Kind.CONTINUOUS: partial(integrate, conditional=task.conditional),
                Kind.INTEGERS: lambda summand, over: None,
            }
            return total_mass(task, self.facts, methods)
        return NO_RULE
