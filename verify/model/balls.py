"""The one evaluator of formulas in ball arithmetic.

A finite result surely holds the formula's value at every point of the balls given, and proves that the
formula is defined and real there. Anything else, such as a function missing from the table, gives NaN.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from types import MappingProxyType

import sympy as sp
from flint import arb, ctx, fmpq, fmpz_poly

from verify.language.functions import Indicator
from verify.model.ball_functions.real import CONSTANTS, FUNCTIONS, NAN, ONE, ZERO, ZERO_TO_ONE, hull
from verify.model.data import RowSum
from verify.model.evidence import Enclosure, Unknown

Values = Mapping[sp.Basic, arb]

_NO_VALUES: Values = MappingProxyType({})
# About a second's work.
_MAX_TERMS = 100_000
# A statistic of many rows is worked out once, to a multiple of this many bits, for all who ask.
_ROW_BITS = 512


def enclose(expression: sp.Basic, bits: int, values: Values = _NO_VALUES) -> Enclosure | Unknown:
    """One pass at a working precision of `bits`. The keys of `values` may be any sub-expressions."""
    with ctx.workprec(bits):
        result = ball(expression, values)
    if result.is_finite():
        return Enclosure(result)
    return Unknown("ball arithmetic found no finite real value for the formula")


def ball(expression: sp.Basic, values: Values = _NO_VALUES) -> arb:
    """As `enclose`, at the current precision; the result is not finite where that gives `Unknown`."""
    return _Evaluation(values).ball(expression)


def truth(condition: sp.Basic, values: Values = _NO_VALUES) -> bool | None:
    """Whether `condition` holds at all points of the balls, or at none; None if that is not certain."""
    return _Evaluation(values).truth(condition)


def position_of(end: sp.Expr) -> arb:
    """As `ball`, for the end of a range, which may be infinite."""
    return _INFINITIES[end] if end in _INFINITIES else ball(end)


def rational(number: sp.Rational | Fraction | int) -> arb:
    above, below = number.numerator, number.denominator
    return arb(above) if below == 1 else arb(fmpq(above, below))


def _three_way(holds: bool, fails: bool) -> bool | None:
    return True if holds else False if fails else None


_RELATIONS: dict[type, Callable[[arb], bool | None]] = {
    sp.Lt: lambda gap: _three_way(gap < 0, gap >= 0),
    sp.Le: lambda gap: _three_way(gap <= 0, gap > 0),
    sp.Gt: lambda gap: _three_way(gap > 0, gap <= 0),
    sp.Ge: lambda gap: _three_way(gap >= 0, gap < 0),
    sp.Eq: lambda gap: _three_way(gap.is_zero(), gap > 0 or gap < 0),
    sp.Ne: lambda gap: _three_way(gap > 0 or gap < 0, gap.is_zero()),
}


class _Evaluation:
    """The balls of one formula's sub-expressions, each worked out once."""

    def __init__(self, values: Values) -> None:
        self.known = dict(values)

    def ball(self, node: sp.Basic) -> arb:
        result = self.known.get(node)
        if result is None:
            result = self.known[node] = self._work_out(node)
        return result

    def _work_out(self, node: sp.Basic) -> arb:
        if node.is_Rational:
            return rational(node)
        if form := _FORMS.get(type(node)):
            return form(self, node)
        if function := FUNCTIONS.get(type(node)):
            arguments = [self.ball(argument) for argument in node.args]
            return function(*arguments) if all(map(arb.is_finite, arguments)) else NAN
        return CONSTANTS[node]() if node in CONSTANTS else NAN

    def truth(self, condition: sp.Basic) -> bool | None:
        if relation := _RELATIONS.get(type(condition)):
            left, right = (_INFINITIES[x] if x in _INFINITIES else self.ball(x) for x in condition.args)
            gap = left - right
            return relation(gap) if gap.is_finite() or gap.is_exact() else None
        if isinstance(condition, sp.And | sp.Or):
            deciding = isinstance(condition, sp.Or)
            outcomes = {self.truth(part) for part in condition.args}
            return deciding if deciding in outcomes else None if None in outcomes else not deciding
        if isinstance(condition, sp.Not):
            outcome = self.truth(condition.args[0])
            return None if outcome is None else not outcome
        if isinstance(condition, sp.Contains) and condition.args[1] == sp.Integers:
            value = self.ball(condition.args[0])
            return _three_way(value.is_integer(), value.is_finite() and not value.contains_integer())
        return {sp.true: True, sp.false: False}.get(condition)

    def add(self, node: sp.Add) -> arb:
        return reduce(operator.add, map(self.ball, node.args))

    def multiply(self, node: sp.Mul) -> arb:
        if any(type(factor) is Indicator and self.ball(factor).is_zero() for factor in node.args):
            return ZERO
        return reduce(operator.mul, map(self.ball, node.args))

    def indicator(self, node: Indicator) -> arb:
        return {True: ONE, False: ZERO, None: ZERO_TO_ONE}[self.truth(node.args[0])]

    def piecewise(self, node: sp.Piecewise) -> arb:
        possible = []
        for value, condition in node.args:
            outcome = self.truth(condition)
            if outcome is not False:
                possible.append(self.ball(value))
            if outcome:
                return reduce(hull, possible)
        return NAN

    def hypergeometric(self, node: sp.hyper) -> arb:
        upper, lower = (tuple(map(self.ball, group)) for group in node.args[:2])
        z = self.ball(node.args[2])
        return FUNCTIONS[sp.hyper](upper, lower, z) if all(map(arb.is_finite, (*upper, *lower, z))) else NAN

    def algebraic_root(self, node: sp.CRootOf) -> arb:
        """SymPy numbers the real roots first, rising; Arb gives them an imaginary part of exactly 0."""
        polynomial = fmpz_poly([int(c) for c in reversed(node.poly.all_coeffs())])
        real = sorted(
            (root.real for root, times in polynomial.complex_roots() for _ in range(times) if root.imag == 0),
            key=arb.mid,
        )
        return real[node.index] if node.index < len(real) else NAN

    def finite_sum(self, node: sp.Sum) -> arb:
        *inner, (index, low, high) = node.limits
        first, last = self.ball(low), self.ball(high)
        if not (first.is_integer() and last.is_integer() and -1 <= last - first < _MAX_TERMS):
            return NAN
        term = sp.Sum(node.function, *inner) if inner else node.function
        indices = range(int(first.unique_fmpz()), int(last.unique_fmpz()) + 1)
        return sum(self._each(term, (index,), ((arb(k),) for k in indices)), ZERO)

    def row_sum(self, node: RowSum) -> arb:
        if node.free_symbols:
            return self.over_rows(node)
        return +_constant_row_sum(node, -(-ctx.prec // _ROW_BITS) * _ROW_BITS)

    def over_rows(self, node: RowSum) -> arb:
        template, rows = node.args
        columns = [[arb(fmpq(n, column.denominator)) for n in column.numerators] for column in rows.columns]
        terms = self._each(template, rows.names, zip(*columns, strict=True))
        return sum(map(operator.mul, terms, rows.counts), ZERO)

    def _each(
        self, term: sp.Basic, names: tuple[sp.Symbol, ...], rows: Iterable[tuple[arb, ...]]
    ) -> Iterable[arb]:
        outer = {key: value for key, value in self.known.items() if not key.has(*names)}
        return (ball(term, outer | dict(zip(names, row, strict=True))) for row in rows)


@lru_cache(maxsize=64)
def _constant_row_sum(node: RowSum, bits: int) -> arb:
    with ctx.workprec(bits):
        return _Evaluation(_NO_VALUES).over_rows(node)


_INFINITIES = {sp.oo: arb.pos_inf(), -sp.oo: arb.neg_inf()}

# Nodes whose arguments are not simply numbers.
_FORMS: dict[type, Callable[[_Evaluation, sp.Basic], arb]] = {
    sp.Add: _Evaluation.add,
    sp.Mul: _Evaluation.multiply,
    Indicator: _Evaluation.indicator,
    sp.Piecewise: _Evaluation.piecewise,
    sp.hyper: _Evaluation.hypergeometric,
    sp.CRootOf: _Evaluation.algebraic_root,
    sp.Sum: _Evaluation.finite_sum,
    RowSum: _Evaluation.row_sum,
}
