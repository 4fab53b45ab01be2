"""Functions that formulas need and that SymPy lacks, or would rewrite into an unstable form."""

from __future__ import annotations

import sympy as sp


def symbol(name: str) -> sp.Symbol:
    """The symbol for a declared name. What else is known of it is kept in conditions, not here."""
    return sp.Symbol(name, real=True)


class RealFunction(sp.Function):
    """A function of ours: real wherever it is defined, and never evaluated in floating point by SymPy."""

    is_real = True

    def _eval_evalf(self, prec: int) -> None:
        return None


class Indicator(RealFunction):
    """1 where the condition holds, and 0 elsewhere. As a factor it wins over an undefined cofactor."""

    is_nonnegative = True
    is_integer = True

    @classmethod
    def eval(cls, condition: sp.Basic) -> sp.Expr | None:
        return {sp.true: sp.S.One, sp.false: sp.S.Zero}.get(condition)

    def _eval_is_commutative(self) -> bool:
        return True

    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        return sp.S.Zero

    def _eval_power(self, exponent: sp.Expr) -> sp.Expr | None:
        return self if exponent.is_positive else None


class _Sigmoid(RealFunction):
    """A cdf on the whole line with f(-z) = 1 - f(z), kept whole so that small tails keep their digits."""

    is_positive = True

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(z)


class InvLogit(_Sigmoid):
    """1/(1 + exp(-z))."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * InvLogit(-self.args[0])

    def _eval_rewrite_as_exp(self, z: sp.Expr, **hints: object) -> sp.Expr:
        return 1 / (1 + sp.exp(-z))


class Phi(_Sigmoid):
    """The standard normal cdf."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.exp(-(self.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi)

    def _eval_rewrite_as_erf(self, z: sp.Expr, **hints: object) -> sp.Expr:
        return (1 + sp.erf(z / sp.sqrt(2))) / 2


def complement(probability: sp.Expr) -> sp.Expr:
    """1 - probability, in a form that does not cancel where the probability is near 1."""
    if isinstance(probability, _Sigmoid):
        return probability.func(-probability.args[0])
    difference = 1 - probability
    return sp.together(difference) if probability.as_numer_denom()[1].free_symbols else difference


class BetaCdf(RealFunction):
    """BetaCdf(x, a, b) is the regularised incomplete beta function I_x(a, b), for 0 <= x <= 1."""

    is_nonnegative = True

    @classmethod
    def eval(cls, x: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
        return x if x in (0, 1) else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        x, a, b = self.args
        if argindex != 1:
            return super().fdiff(argindex)
        return x ** (a - 1) * (1 - x) ** (b - 1) / sp.beta(a, b, evaluate=False)


class _IncompleteGamma(RealFunction):
    is_nonnegative = True
    slope: int

    @classmethod
    def eval(cls, x: sp.Expr, a: sp.Expr) -> sp.Expr | None:
        at_zero = sp.Integer((1 - cls.slope) // 2)
        return {sp.S.Zero: at_zero, sp.oo: 1 - at_zero}.get(x)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        x, a = self.args
        if argindex != 1:
            return super().fdiff(argindex)
        return self.slope * x ** (a - 1) * sp.exp(-x) / sp.gamma(a, evaluate=False)


class GammaCdf(_IncompleteGamma):
    """GammaCdf(x, a) is the regularised lower incomplete gamma function P(a, x), for x >= 0."""

    slope = 1


class GammaTail(_IncompleteGamma):
    """GammaTail(x, a) is the regularised upper incomplete gamma function Q(a, x), for x >= 0."""

    slope = -1


class FamilyQuantile(RealFunction):
    """FamilyQuantile(Str("Beta"), level, 8, 6): a named family's quantile, as R's `qbeta` gives it.

    The arguments after the level are the family's own, in the order of its table row.
    """

    def _eval_is_commutative(self) -> bool:
        return True
