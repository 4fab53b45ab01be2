"""Closed forms of integrals: the table of rules, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.kernel import Kernel, Range, decompose
from verify.exact.rules import beta, gamma, gaussian, linearity
from verify.exact.rules.rewrite import Rewrite
from verify.exact.working import Worked, first_that_works
from verify.model.steps import Step

# Elementary results come before special functions, and those before changes of variable.
RULES: tuple[Callable[[Kernel], Rewrite | None], ...] = (
    beta.power_rule,
    beta.beta_integral,
    gaussian.gaussian_integral,
    gamma.gamma_integral,
    gaussian.student_integral,
    linearity.polynomial_integral,
    linearity.expand_weight,
    beta.incomplete_beta,
    gamma.incomplete_gamma,
    gamma.bessel_integral,
    gamma.cylinder_integral,
    gamma.stieltjes_integral,
    beta.kummer_integral,
    beta.euler_integral,
    gaussian.probit_integral,
    linearity.expand_least_power,
    linearity.expand_sum,
    linearity.factorise,
)

# No textbook integral takes more rewrites in a row, or more dead ends.
_MAX_DEPTH = 6
_MAX_FAILURES = 12


def integrate(integrand: sp.Expr, over: Range, *, conditional: bool = False) -> Worked | None:
    if over.low == over.high:
        return Worked(sp.S.Zero)
    return _Search(over.facts, conditional).work_out(sp.Integral(integrand, (over.t, over.low, over.high)))


@dataclass
class _Search:
    facts: Facts
    conditional: bool
    failures: int = 0
    path: list[sp.Expr] = field(default_factory=list)

    def work_out(self, node: sp.Integral) -> Worked | None:
        if len(self.path) > _MAX_DEPTH or self.failures > _MAX_FAILURES:
            return None
        over = Range(*node.limits[0], self.facts)
        constant, kernel = decompose(node.function, over)
        kernel = replace(kernel, conditional=self.conditional)
        before = sp.Integral(kernel.formula, *node.limits)
        if before in self.path:
            return None
        self.path.append(before)
        worked = first_that_works(before, (rule(kernel) for rule in RULES), self.work_out, self.facts)
        self.path.pop()
        if worked is None:
            self.failures += 1
            return None
        if before != node:
            worked = replace(worked, steps=(Step("kernel", node, constant * before), *worked.steps))
        return worked.times(constant)
