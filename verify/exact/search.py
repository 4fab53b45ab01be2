"""Closed forms of integrals and sums: the tables of rules, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.kernel import Kernel, Range, decompose
from verify.exact.polynomials import is_unwieldy
from verify.exact.rules import (
    algebraic,
    beta,
    gamma,
    gaussian,
    linearity,
    logarithms,
    series,
    substitutions,
    waves,
)
from verify.exact.rules.rewrite import Rewrite
from verify.exact.working import Worked, first_that_works
from verify.model.steps import Step

Rule = Callable[[Kernel], Rewrite | None]

# Complete integrals come first, then short elementary results, special functions and changes of variable.
INTEGRAL_RULES: tuple[Rule, ...] = (
    beta.power_rule,
    beta.beta_integral,
    gaussian.gaussian_integral,
    gamma.gamma_integral,
    gaussian.student_integral,
    linearity.polynomial_integral,
    linearity.expand_weight_of_whole,
    partial(waves.by_parts, most=12),
    algebraic.rational_integral,
    algebraic.root_integral,
    linearity.expand_weight,
    partial(linearity.expand_least_power, most=6),
    substitutions.root_substitution,
    beta.incomplete_beta,
    gamma.incomplete_gamma,
    gamma.bessel_integral,
    gamma.cylinder_integral,
    gamma.stieltjes_integral,
    gamma.frullani_integral,
    beta.kummer_integral,
    beta.euler_integral,
    partial(waves.by_parts, most=120),
    waves.beta_waves,
    waves.gamma_waves,
    waves.line_waves,
    waves.gaussian_moment_waves,
    waves.dirichlet_integral,
    waves.sine_integral,
    waves.wallis_integral,
    waves.circle_integral,
    gaussian.probit_integral,
    logarithms.log_weight,
    logarithms.parts_once,
    logarithms.bose_integral,
    linearity.expand_least_power,
    substitutions.shift,
    substitutions.split_at_zero,
    substitutions.power_substitution,
    linearity.expand_sum,
    substitutions.logit_substitution,
    substitutions.log_substitution,
    substitutions.exp_substitution,
    substitutions.probit_substitution,
    linearity.factorise,
)
SUM_RULES: tuple[Rule, ...] = (
    series.rational_terms,
    series.written_out,
    series.power_sum,
    series.rational_sum,
    series.hypergeometric_sum,
    linearity.expand_sum,
)

# No textbook problem takes more rewrites in a row, or has more dead ends.
_MAX_DEPTH = 6
_MAX_FAILURES = 8


def integrate(integrand: sp.Expr, over: Range, *, conditional: bool = False) -> Worked | None:
    if is_unwieldy(integrand, over.t):
        return None
    node = over.total(integrand)
    return Worked(node) if node == 0 else _Search(INTEGRAL_RULES, over.facts, conditional).work_out(node)


def add_up(summand: sp.Expr, over: Range) -> Worked | None:
    if over.facts.order(over.high, over.low) == {-1} or summand == 0:
        return Worked(sp.S.Zero)
    return _Search(SUM_RULES, over.facts).work_out(over.total(summand))


@dataclass
class _Search:
    rules: tuple[Rule, ...]
    facts: Facts
    conditional: bool = False
    failures: int = 0
    path: list[sp.Expr] = field(default_factory=list)

    def work_out(self, node: sp.Integral | sp.Sum) -> Worked | None:
        if len(self.path) > _MAX_DEPTH or self.failures > _MAX_FAILURES:
            return None
        t, low, high = node.limits[0]
        constant, kernel = decompose(node.function, Range(t, low, high, self.facts, isinstance(node, sp.Sum)))
        kernel = replace(kernel, conditional=self.conditional)
        before = node.func(kernel.formula, *node.limits)
        if before in self.path:
            return None
        self.path.append(before)
        worked = first_that_works(before, (rule(kernel) for rule in self.rules), self.work_out, self.facts)
        self.path.pop()
        if worked is None:
            self.failures += 1
            return None
        if before != node:
            worked = replace(worked, steps=(Step("kernel", node, constant * before), *worked.steps))
        return worked.times(constant)
