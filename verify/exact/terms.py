"""A summand as a hypergeometric term: one whose ratio to the term before is a rational function."""

from __future__ import annotations

from dataclasses import dataclass, field

import sympy as sp

from verify.exact import polynomials
from verify.exact.kernel import Kernel, Range
from verify.exact.polynomials import Coefficients, coefficients
from verify.language import held

# The most parameters that a term may have; each is a factor of every ratio.
_MAX_PARAMETERS = 64


@dataclass
class Term:
    """The term j steps after the first is first * weight(j) * z^j * prod (upper)_j / prod (lower)_j."""

    first: sp.Expr
    weight: Coefficients
    z: sp.Expr = sp.S.One
    upper: list[sp.Expr] = field(default_factory=list)
    lower: list[sp.Expr] = field(default_factory=list)

    def ratio(self, j: sp.Expr) -> sp.Expr:
        """Of the term after j to the term at j, without the weight."""
        return self.z * sp.Mul(*(a + j for a in self.upper)) / sp.Mul(*(b + j for b in self.lower))

    def absorb_gamma(self, argument: sp.Expr, power: sp.Expr, over: Range) -> bool:
        """Take in gamma(argument)^power, provided that it has no pole in the range."""
        line = coefficients(argument, over.t, 1)
        if line is None or not (line[-1].is_Integer and power.is_Integer):
            return False
        slope, start = int(line[1]), polynomials.polynomial(line, over.low)
        if abs(slope * power) > _MAX_PARAMETERS or not over.facts.is_positive(start):
            return False
        if slope < 0 < power and not over.facts.is_positive(polynomials.polynomial(line, over.high)):
            return False
        origin = start if slope > 0 else 1 - start
        parameters = [(origin + i) / abs(slope) for i in range(abs(slope))] * abs(int(power))
        (self.upper if slope * power > 0 else self.lower).extend(parameters)
        self.z *= sp.Integer(slope) ** (slope * power)
        return True

    def cancel(self) -> None:
        for a in self.upper[:]:
            if a in self.lower:
                self.upper.remove(a)
                self.lower.remove(a)


def as_term(kernel: Kernel) -> Term | None:
    t, over = kernel.t, kernel.range
    weight, core = kernel.split()
    terms = coefficients(weight, t)
    if terms is None or over.low == -sp.oo or not core.growth or len(core.growth) > 2:
        return None
    term = Term(held.substitute(core.formula, {t: over.low}), polynomials.about(terms, over.low))
    term.z = held.exp(sp.expand_mul([*core.growth, sp.S.Zero][1]))
    gammas = [
        (line.distance(t) + k, line.power * sign) for line in core.lines for k, sign in ((1, 1), (0, -1))
    ]
    for base, power in core.others:
        if base.is_Pow and not base.base.has(t) and (line := coefficients(base.exp, t, 1)):
            term.z *= held.power(base.base, line[1] * power)
        elif (ratio := held.as_gammas(base)) is not None:
            gammas += [(argument, power * sign) for argument, sign in ratio if argument.has(t)]
        else:
            return None
    if not all(term.absorb_gamma(argument, power, over) for argument, power in gammas):
        return None
    term.cancel()
    return term
