"""From a SymPy formula to a graph of array operations.

Products are carried as `scale * factor * exp(exponent)`, so that a density of 1e-1672, or one whose
parts each overflow, is still in reach of floats.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import sympy as sp
from flint import arb

from verify.estimators import kernels
from verify.estimators.centre import Centre
from verify.estimators.constants import ball, to_float
from verify.estimators.program import Graph, Operand, Program
from verify.language.errors import CaseError
from verify.language.functions import Indicator
from verify.language.lists import ListName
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
    `centre`, large terms of the exponent are computed as their change from that point. With `near_zero`,
    so is a sum that vanishes at 0, such as 1 - (2u - 1)^2, which then keeps its digits for a tiny u.
    """

    def __init__(
        self,
        graph: Graph,
        variables: Sequence[sp.Symbol],
        *,
        multiply_out: bool = False,
        centre: Mapping[sp.Symbol, sp.Rational] | None = None,
        near_zero: bool = False,
    ) -> None:
        self.graph = graph
        self._variables = tuple(variables)
        self._multiply_out = multiply_out
        self._centre = Centre(graph, centre or {}, self.value)
        self._uncentred = (
            Lowering(graph, variables, multiply_out=multiply_out, near_zero=near_zero) if centre else self
        )
        self._origin = Centre(graph, dict.fromkeys(variables if near_zero else (), sp.S.Zero), self.value)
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
        if (rewritten := _rewritten(formula)) is not None:
            return self.scaled(rewritten, signed)
        if formula.is_Mul or kind is Indicator:
            return self._product(sp.Mul.make_args(formula), signed)
        if formula.is_Add and _is_steep(formula):
            return self._sum(formula.args)
        if kind is sp.exp:
            return self._exponential(formula.args[0])
        if formula.is_Pow:
            return self._power(formula.base, formula.exp, signed)
        if kind in kernels.LOG_KERNELS:
            return Scaled(exponent=graph.apply(kernels.LOG_KERNELS[kind], self.value(formula.args[0])))
        if kind in kernels.GAMMA_RATIOS:
            return self._gammas(_gamma_powers(formula), signed)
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
        if (rewritten := _rewritten(formula)) is not None:
            return self.value(rewritten)
        if kind in kernels.KERNELS:
            return graph.apply(kernels.KERNELS[kind], *map(self.value, formula.args))
        if kind in kernels.FOLDS:
            return graph.fold(kernels.FOLDS[kind], [self.value(argument) for argument in formula.args])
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
        if self._origin.value(formula).is_zero():
            return self._origin.change(formula)
        constants, varying = sp.sift(formula.args, _is_constant, binary=True)
        negated, added = sp.sift(varying, lambda term: term.as_coeff_Mul()[0] == -1, binary=True)
        total = graph.sum(to_float(sp.Add(*constants)), *map(self.value, added))
        return graph.fold(np.subtract, [total, *(self.value(-term) for term in negated)])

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
        gammas = self._gammas([pair for factor in others for pair in _gamma_powers(factor)], signed)
        whole = self._together([gammas, *(self.scaled(f, signed) for f in others if not _gamma_powers(f))])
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
            self._uncentred.scaled(term) if self._centre.point and _log(part.scale / top) < -_LARGE else part
            for term, part in zip(terms, parts, strict=True)
        ]
        if all(part.exponent == 0.0 for part in parts):
            return Scaled(top, graph.sum(*(graph.product(float(p.scale / top), p.factor) for p in parts)))
        exponents = [graph.sum(_log(part.scale / top), part.exponent) for part in parts]
        greatest = graph.apply(np.minimum, graph.fold(np.maximum, [-_HUGE, *exponents]), _HUGE)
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
            elif abs(start := self._centre.value(term)) > _LARGE:
                level += start
                exponents.append(self._centre.change(term))
            else:
                exponents.append(self.value(term))
        return Scaled(level.exp(), exponent=self.graph.sum(*exponents))

    def _power(self, base: sp.Expr, exponent: sp.Expr, signed: bool) -> Scaled:
        graph = self.graph
        if not _is_constant(exponent):
            if base.is_negative:
                return Scaled(factor=self._power_value(base, exponent))
            term = exponent * sp.log(base, evaluate=False)
            if abs(self._centre.value(term)) > _LARGE:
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
        if abs(power) > _LARGE and abs(start := self._centre.value(formula)) > 0:
            ratio = graph.product(float(1 / start), self._centre.change(formula))
            return Scaled(abs(start), sign, graph.apply(kernels.log_abs_1p, ratio))
        if abs(power) > _LARGE and formula.as_coeff_Add()[0] == 1:
            return Scaled(arb(1), sign, graph.apply(kernels.log_abs_1p, self.value(formula - 1)))
        return Scaled(arb(1), sign, graph.apply(np.log, graph.apply(np.abs, self.value(formula))))

    def _gammas(self, powers: Sequence[tuple[sp.Expr, int]], signed: bool) -> Scaled:
        """A product of gamma functions. Those a fixed distance apart are taken as ratios, to keep digits."""
        graph, scale = self.graph, arb(1)
        groups: dict[sp.Expr, list[tuple[sp.Expr, int]]] = defaultdict(list)
        parameters = [name for name in self._variables if not isinstance(name, ListName)]
        for argument, power in powers:
            if _is_constant(argument):
                scale *= ball(argument).gamma() ** power
            else:
                groups[argument.as_independent(*parameters, as_Add=True)[1]].append((argument, power))
        logs, signs = [], []
        for group in groups.values():
            base = min((z for z, _ in group), key=lambda z: (len(z.free_symbols), -z.as_coeff_Add()[0]))
            if net := sum(power for _, power in group):
                logs.append(graph.product(float(net), graph.apply(kernels.log_abs_gamma, self.value(base))))
            for z, power in group:
                if z != base:
                    ratio = graph.apply(kernels.log_rising, self.value(base), self.value(z - base))
                    logs.append(graph.product(float(power), ratio))
                if signed and power % 2:
                    signs.append(graph.apply(kernels.gamma_sign, self.value(z)))
        return Scaled(scale, graph.product(*signs), graph.sum(*logs))


def _gamma_powers(factor: sp.Expr) -> list[tuple[sp.Expr, int]]:
    """The arguments and powers of the gamma functions that `factor` is made of, if it is."""
    base, power = factor.as_base_exp()
    if type(base) not in kernels.GAMMA_RATIOS or not power.is_Integer or _is_constant(base):
        return []
    return [(z, own * int(power)) for z, own in kernels.GAMMA_RATIOS[type(base)](*base.args)]


def _is_constant(formula: sp.Basic) -> bool:
    return not formula.free_symbols


def _is_small(exponent: sp.Expr) -> bool:
    return bool(exponent.is_Rational and exponent.q <= 2 and abs(exponent.p) <= _MAX_MULTIPLIED * exponent.q)


def _is_steep(formula: sp.Expr) -> bool:
    """Whether `formula`, or a term or factor of it, may overflow or underflow at an ordinary point."""
    if _is_constant(formula):
        return not formula.is_zero and not 1 / _HUGE < abs(to_float(formula)) < _HUGE
    if formula.is_Add or formula.is_Mul:
        return any(map(_is_steep, formula.args))
    if formula.is_Pow:
        return not _is_small(formula.exp) or _is_steep(formula.base)
    return isinstance(formula, _STEEP)


def _rewritten(formula: sp.Basic) -> sp.Expr | None:
    """`formula` in functions that have kernels, or without the cancellation in c - c f(z); or None."""
    if type(formula) in kernels.REWRITES:
        return kernels.REWRITES[type(formula)](*formula.args)
    if not formula.is_Add:
        return None
    constant, rest = formula.as_coeff_Add()
    weight, varying = rest.as_coeff_Mul()
    if weight == -constant and type(varying) in kernels.COMPLEMENTS:
        return constant * kernels.COMPLEMENTS[type(varying)](*varying.args)
    return None


def _log(scale: arb) -> float:
    return -math.inf if scale.is_zero() else float(abs(scale).log())


def _sign(scale: arb) -> float:
    return -1.0 if scale < 0 else 1.0
