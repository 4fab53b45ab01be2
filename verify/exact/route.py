"""The exact route: closed forms that hold for every value that the conditions admit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.last_resort import by_sympy
from verify.exact.mass import NO_RULE, total_mass
from verify.exact.modes import modes
from verify.exact.quantiles import hpd, quantile
from verify.exact.symmetry import odd_integral
from verify.model.divergence import divergence
from verify.model.evidence import Diverges, Exact, Region, Unknown
from verify.model.regions import density_at
from verify.model.tasks import Hpd, Integral, MarginalDensity, Modes, Quantile, Task


class ExactRoute:
    """Solves tasks on one variable. Any other name in the measure is a constant."""

    def __init__(self, conditions: Iterable[sp.Basic] = ()) -> None:
        self.facts = Facts().given(*conditions)

    def solve(self, task: Task, *, last_resort: bool = False) -> Exact | Region | Diverges | Unknown:
        """With `last_resort`, an integral that no rule fits goes to SymPy, and its step has the rule "sympy".

        That result is no proof until another route agrees. In symbols, a Piecewise gives oo, or NaN if the
        sign is not known, where an integral diverges; and NaN where a mode is not one point.
        """
        if len(task.measure.variables) != 1:
            return NO_RULE
        match task:
            case Integral():
                return self._integral(task, last_resort=last_resort)
            case Modes():
                return modes(task.measure, self.facts)
            case Quantile():
                return quantile(task.measure, task.level, self.facts)
            case Hpd():
                return hpd(task.measure, task.level, self.facts)
            case MarginalDensity():
                return Exact(self.facts.simplified(density_at(task.measure, task.value)))

    def _integral(self, task: Integral, *, last_resort: bool) -> Exact | Diverges | Unknown:
        found = total_mass(task, self.facts)
        if found is NO_RULE:
            return odd_integral(task, self.facts) or (by_sympy(task) if last_resort else found)
        # The leading term at the end says more to a reader than the condition of a rule that failed.
        if isinstance(found, Diverges) and isinstance(seen := divergence(task), Diverges):
            return replace(found, reason=seen.reason)
        return found
