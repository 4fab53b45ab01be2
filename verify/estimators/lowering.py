"""From a SymPy formula to a graph of array operations.

Products are carried as `scale * factor * exp(exponent)`, so that a density of 1e-1672, or one whose
parts each overflow, is still in reach of floats.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np
import sympy as sp
from flint import arb

from verify.estimators import kernels
from verify.estimators.constants import ball, to_float
from verify.estimators.program import Graph, Operand, Program
from verify.language.errors import CaseError
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.model.data import RowSum

# Up to this power, multiplying out is faster than a logarithm and as accurate.
_MAX_MULTIPLIED = 32
# A term of the exponent this large costs three digits, so it is taken relative to the centre.
_LARGE = 1000.0
# Stands in for an infinite exponent where one is subtracted from another.
_HUGE = 1e300
_STEEP = (sp.exp, *kernels.LOG_KERNELS, *kernels.GAMMA_RATIOS)


@dataclass(frozen=True)
class Scaled:
    """The value `scale * factor * exp(exponent)`."""

    scale: arb = field(default_factory=lambda: arb(1))
    factor: Operand = 1.0
    exponent: Operand = 0.0


class Lowering:
    """Lowers formulas in `variables`. It must be used at the working precision `constants.BITS`.

    With `multiply_out`, small powers stay out of the exponent: faster, but they can overflow. With a
    `centre`, large terms of the exponent are computed as their change from that point.
    """

    def __init__(
        self,
        graph: Graph,
        variables: Sequence[sp.Symbol],
        *,
        multiply_out: bool = False,
        centre: Mapping[sp.Symbol, sp.Rational] | None = None,
    ) -> None:
        self.graph = graph
        self._variables = tuple(variables)
        self._multiply_out = multiply_out
        self._centre = centre
        self._uncentred = Lowering(graph, variables, multiply_out=multiply_out) if centre else self
        self._values: dict[sp.Basic, Operand] = dict(zip(variables, graph.inputs, strict=True))

    def value(self, formula: sp.Basic) -> Operand:
        if formula not in self._values:
            self._values[formula] = self._uncentred._value(formula)
        return self._values[formula]

    def scaled(self, formula: sp.Expr, signed: bool = True) -> Scaled:
        """`formula` in parts; unless `signed`, the factor may have either sign."""
        graph, kind = self.graph, type(formula)
        if _is_constant(formula):
            return Scaled(ball(formula))
        if kind in kernels.REWRITES:
            return self.scaled(kernels.REWRITES[kind](*formula.args), signed)
        if formula.is_Mul or kind is Indicator:
            return self._product(sp.Mul.make_args(formula), signed)
        if formula.is_Add and _is_steep(formula) and not _expm1_form(formula):
            return self._sum(formula.args)
        if kind is sp.exp:
            return self._exponential(formula.args[0])
        if formula.is_Pow:
            return self._power(formula.base, formula.exp, signed)
        if kind in kernels.LOG_KERNELS:
            return Scaled(exponent=graph.apply(kernels.LOG_KERNELS[kind], self.value(formula.args[0])))
        if kind in kernels.GAMMA_RATIOS:
            parts = kernels.GAMMA_RATIOS[kind](*formula.args)
            return self._together([self._gamma(argument, power, signed) for argument, power in parts])
        if self._multiply_out:
            return Scaled(factor=self.value(formula))
        return self._logged(formula, 1.0, signed)

    def logarithm(self, parts: Scaled, signed: bool = True) -> Operand:
        """The log of the value, or unless `signed`, of its size."""
        graph = self.graph
        factor = (
            graph.product(parts.factor, _sign(parts.scale)) if signed else graph.apply(np.abs, parts.factor)
        )
        return graph.sum(_log(parts.scale), parts.exponent, graph.apply(np.log, factor))

    def _value(self, formula: sp.Basic) -> Operand:
        graph, kind = self.graph, type(formula)
        if formula in self._values:
            return self._values[formula]
        if formula in (sp.true, sp.false):
            return float(bool(formula))
        if isinstance(formula, sp.Expr) and (_is_constant(formula) or formula.is_Symbol):
            return to_float(formula)
        if kind in kernels.REWRITES:
            return self.value(kernels.REWRITES[kind](*formula.args))
        if kind in kernels.KERNELS:
            return graph.apply(kernels.KERNELS[kind], *map(self.value, formula.args))
        if kind in kernels.FOLDS:
            return reduce(lambda a, b: graph.apply(kernels.FOLDS[kind], a, b), map(self.value, formula.args))
        if kind is Indicator:
            return self.value(formula.args[0])
        if kind is sp.log:
            return self._log_value(formula.args[0])
        if kind is sp.Piecewise:
            return self._piecewise(formula.args)
        if kind is RowSum:
            return self._row_sum(formula)
        if formula.is_Add:
            return self._sum_value(formula)
        if formula.is_Mul or formula.is_Pow or isinstance(formula, _STEEP):
            return self._product_value(formula)
        raise CaseError(f'the function "{kind.__name__}" cannot be computed in floating point')

    def _sum_value(self, formula: sp.Expr) -> Operand:
        graph = self.graph
        if form := _expm1_form(formula):
            return graph.product(to_float(form[0]), graph.apply(np.expm1, self.value(form[1])))
        constants, varying = sp.sift(formula.args, _is_constant, binary=True)
        negated, added = sp.sift(varying, lambda term: term.as_coeff_Mul()[0] == -1, binary=True)
        total = graph.sum(to_float(sp.Add(*constants)), *map(self.value, added))
        return reduce(lambda rest, term: graph.apply(np.subtract, rest, self.value(-term)), negated, total)

    def _product_value(self, formula: sp.Expr) -> Operand:
        graph = self.graph
        constants, varying = sp.sift(sp.Mul.make_args(formula), _is_constant, binary=True)
        scale = to_float(sp.Mul(*constants))
        steep = [factor for factor in varying if _is_steep(factor)]
        lone_power = len(varying) == 1 and varying[0].is_Pow and not _is_steep(varying[0].base)
        if 0 < abs(scale) < math.inf and (lone_power or not steep):
            if formula.is_Pow:
                return self._power_value(formula.base, formula.exp)
            indicators, others = sp.sift(varying, lambda factor: isinstance(factor, Indicator), binary=True)
            return self._masked(indicators, graph.product(scale, *map(self.value, others)), 0.0)
        parts = self.scaled(formula)
        size = graph.apply(np.exp, graph.sum(_log(parts.scale), parts.exponent))
        return graph.product(_sign(parts.scale), parts.factor, size)

    def _power_value(self, base: sp.Expr, exponent: sp.Expr) -> Operand:
        if _is_small(exponent):
            return self._multiplied(self.value(base), exponent)
        return self.graph.apply(np.power, self.value(base), self.value(exponent))

    def _multiplied(self, base: Operand, exponent: sp.Rational) -> Operand:
        return self.graph.power(base if exponent.q == 1 else self.graph.apply(np.sqrt, base), exponent.p)

    def _log_value(self, argument: sp.Expr) -> Operand:
        if _is_steep(argument):
            return self.logarithm(self.scaled(argument))
        if argument.as_coeff_Add()[0] == 1:
            return self.graph.apply(np.log1p, self.value(argument - 1))
        return self.graph.apply(np.log, self.value(argument))

    def _piecewise(self, branches: Sequence[sp.Tuple]) -> Operand:
        result: Operand = math.nan
        for formula, condition in reversed(branches):
            result = self.graph.apply(kernels.where, self.value(condition), self.value(formula), result)
        return result

    def _row_sum(self, formula: RowSum) -> Operand:
        template, rows = formula.args
        used = [variable for variable in self._variables if variable in formula.free_symbols]
        graph = Graph(len(used) + len(rows.names))
        term = Lowering(graph, [*used, *rows.names], multiply_out=self._multiply_out).value(template)
        return self.graph.apply(kernels.row_sum(Program(graph, [term]), rows), *map(self.value, used))

    def _masked(self, indicators: Sequence[sp.Expr], inside: Operand, outside: float) -> Operand:
        if not indicators:
            return inside
        mask = self.graph.product(*map(self.value, indicators))
        return self.graph.apply(kernels.where, mask, inside, outside)

    def _together(self, parts: Sequence[Scaled]) -> Scaled:
        return Scaled(
            math.prod((part.scale for part in parts), start=arb(1)),
            self.graph.product(*(part.factor for part in parts)),
            self.graph.sum(*(part.exponent for part in parts)),
        )

    def _product(self, factors: Sequence[sp.Expr], signed: bool) -> Scaled:
        indicators, others = sp.sift(factors, lambda factor: isinstance(factor, Indicator), binary=True)
        whole = self._together([self.scaled(factor, signed) for factor in others])
        if whole.exponent != 0.0:
            whole = replace(whole, exponent=self._masked(indicators, whole.exponent, -math.inf))
            if whole.factor == 1.0:
                return whole
        return replace(whole, factor=self._masked(indicators, whole.factor, 0.0))

    def _sum(self, terms: Sequence[sp.Expr]) -> Scaled:
        graph = self.graph
        parts = [self.scaled(term) for term in terms]
        top = max((abs(part.scale) for part in parts), key=_log)
        if top.is_zero():
            return Scaled(top)
        # A term that is negligible at the centre has its mass elsewhere, where centring would lose digits.
        parts = [
            self._uncentred.scaled(term) if self._centre and _log(part.scale / top) < -_LARGE else part
            for term, part in zip(terms, parts, strict=True)
        ]
        if all(part.exponent == 0.0 for part in parts):
            return Scaled(top, graph.sum(*(graph.product(float(p.scale / top), p.factor) for p in parts)))
        exponents = [graph.sum(_log(part.scale / top), part.exponent) for part in parts]
        greatest = reduce(lambda a, b: graph.apply(np.maximum, a, b), exponents, -_HUGE)
        greatest = graph.apply(np.minimum, greatest, _HUGE)
        shares = [graph.apply(np.exp, graph.apply(np.subtract, e, greatest)) for e in exponents]
        signed_shares = [
            graph.product(_sign(p.scale), p.factor, s) for p, s in zip(parts, shares, strict=True)
        ]
        return Scaled(top, graph.sum(*signed_shares), greatest)

    def _exponential(self, argument: sp.Expr) -> Scaled:
        level, exponents = arb(0), []
        for term in sp.Add.make_args(argument):
            if _is_constant(term):
                level += ball(term)
            elif abs(start := self._at_centre(term)) > _LARGE:
                level += start
                exponents.append(self._change(term))
            else:
                exponents.append(self.value(term))
        return Scaled(level.exp(), exponent=self.graph.sum(*exponents))

    def _power(self, base: sp.Expr, exponent: sp.Expr, signed: bool) -> Scaled:
        graph = self.graph
        if not _is_constant(exponent):
            if base.is_negative:
                return Scaled(factor=self._power_value(base, exponent))
            term = exponent * sp.log(base, evaluate=False)
            if abs(self._at_centre(term)) > _LARGE:
                return self._exponential(term)
            logged = self._uncentred.value(sp.log(base, evaluate=False))
            return Scaled(exponent=graph.apply(kernels.times_or_zero, self.value(exponent), logged))
        power, multiplied = to_float(exponent), self._multiply_out and _is_small(exponent)
        signed = signed and not exponent.is_even
        if base.is_Mul or _is_steep(base):
            inner = self.scaled(base, signed or multiplied)
        elif multiplied:
            inner = Scaled(factor=self.value(base))
        else:
            inner = self._logged(base, power, signed)
        factor, logged = graph.product(_sign(inner.scale), inner.factor), inner.exponent
        if multiplied:
            factor = self._multiplied(factor, exponent)
        else:
            keeps_sign = signed and exponent.is_odd
            logged = graph.sum(logged, self.logarithm(Scaled(factor=factor), signed and not keeps_sign))
            factor = graph.apply(np.sign, factor) if keeps_sign else 1.0
        return Scaled(abs(inner.scale) ** ball(exponent), factor, graph.product(power, logged))

    def _logged(self, formula: sp.Expr, power: float, signed: bool) -> Scaled:
        """`formula` as its sign and the log of its size, accurate enough to be raised to `power`."""
        graph = self.graph
        sign = graph.apply(np.sign, self.value(formula)) if signed else 1.0
        if abs(power) > _LARGE and abs(start := self._at_centre(formula)) > 0:
            ratio = graph.product(float(1 / start), self._change(formula))
            return Scaled(abs(start), sign, graph.apply(kernels.log_abs_1p, ratio))
        if abs(power) > _LARGE and formula.as_coeff_Add()[0] == 1:
            return Scaled(arb(1), sign, graph.apply(kernels.log_abs_1p, self.value(formula - 1)))
        return Scaled(arb(1), sign, graph.apply(np.log, graph.apply(np.abs, self.value(formula))))

    def _gamma(self, argument: sp.Expr, power: int, signed: bool) -> Scaled:
        if _is_constant(argument):
            return Scaled(ball(argument).gamma() ** power)
        graph, z = self.graph, self.value(argument)
        sign = graph.apply(kernels.gamma_sign, z) if signed else 1.0
        return Scaled(arb(1), sign, graph.product(float(power), graph.apply(kernels.log_abs_gamma, z)))

    def _at_centre(self, formula: sp.Expr) -> arb:
        """NaN, which fails every comparison, unless there is a centre and a cheap, finite value there."""
        if not self._centre or formula.has(RowSum):
            return arb("nan")
        value = ball(substitute(formula, self._centre))
        return value if value.is_finite() else arb("nan")

    def _change(self, formula: sp.Expr) -> Operand:
        """`formula` less its value at the centre, without forming the two and subtracting."""
        graph = self.graph
        if _is_constant(formula):
            return 0.0
        if formula.is_Add:
            return graph.sum(*map(self._change, formula.args))
        if formula.is_Mul:
            first, rest = formula.as_two_terms()
            own = graph.product(float(self._at_centre(first)), self._change(rest))
            return (
                own
                if _is_constant(first)
                else graph.sum(own, graph.product(self._change(first), self.value(rest)))
            )
        start = float(self._at_centre(formula))
        if isinstance(formula, sp.exp) and start:
            return graph.product(start, graph.apply(np.expm1, self._change(formula.args[0])))
        is_power = formula.is_Pow and _is_constant(formula.exp)
        if (is_power or isinstance(formula, sp.log)) and abs(inner := self._at_centre(formula.args[0])) > 0:
            ratio = graph.product(float(1 / inner), self._change(formula.args[0]))
            if not is_power:
                return graph.apply(np.log1p, ratio)
            growth = graph.product(to_float(formula.exp), graph.apply(kernels.log_abs_1p, ratio))
            near = graph.product(start, graph.apply(np.expm1, growth))
            far = graph.sum(self.value(formula), -start)
            return graph.apply(kernels.where, graph.apply(np.greater, ratio, -1.0), near, far)
        return graph.sum(self.value(formula), -start)


def _is_constant(formula: sp.Basic) -> bool:
    return not formula.free_symbols


def _is_small(exponent: sp.Expr) -> bool:
    return bool(exponent.is_Rational and exponent.q <= 2 and abs(exponent.p) <= _MAX_MULTIPLIED * exponent.q)


def _is_steep(formula: sp.Expr) -> bool:
    """Whether `formula`, or a term or factor of it, may be outside the range of floats at an ordinary point."""
    if _is_constant(formula):
        return not formula.is_zero and not 1 / _HUGE < abs(to_float(formula)) < _HUGE
    if formula.is_Add or formula.is_Mul:
        return any(map(_is_steep, formula.args))
    if formula.is_Pow:
        return not _is_small(formula.exp) or _is_steep(formula.base)
    return isinstance(formula, _STEEP)


def _expm1_form(formula: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
    """(c, z) if `formula` is c exp(z) - c, which cancels for a small z."""
    constant, rest = formula.as_coeff_Add()
    weight, varying = rest.as_coeff_Mul()
    return (weight, varying.args[0]) if isinstance(varying, sp.exp) and weight == -constant else None


def _log(scale: arb) -> float:
    return -math.inf if scale.is_zero() else float(abs(scale).log())


def _sign(scale: arb) -> float:
    return -1.0 if scale < 0 else 1.0
