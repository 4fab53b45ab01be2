"""The expansion of a graph, given that of its variable: one rule for each operation.

A rule that picks a formula by the limit of its operand picks one that holds for every operand of that sign.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

import sympy as sp
from flint import arb, arb_series

from verify.enclosure.curves.arithmetic import REAL, SERIES, coefficients, series_length
from verify.enclosure.curves.graph import Node, Op, X
from verify.enclosure.curves.rows import RowGroup
from verify.enclosure.limits.coefficients import Coefficient
from verify.enclosure.limits.expansions import (
    LOG,
    UNIT,
    Expansion,
    Exponent,
    Terms,
    UnresolvedError,
    collected,
    over,
    scaled,
)
from verify.language import held
from verify.language.functions import BetaCdf, GammaCdf, GammaTail
from verify.model.ball_functions.real import ONE, ZERO, ZERO_TO_ONE, absolute, hull, is_wide, power

# Enough to see through the cancellation in x - sin(x).
_TAYLOR_TERMS = 4
_MULTIPLIED_POWERS = range(2, 5)
# The powers of w that stand in for a faster growth inside an exponential, best first.
_STAND_INS = (4, 1, Fraction(1, 8))

_FORMULAS: dict[Op, Callable[..., sp.Expr]] = {
    Op.POWER: held.power,
    Op.EXP: held.exp,
    Op.LOG: sp.log,
    Op.SIN: sp.sin,
    Op.COS: sp.cos,
    Op.ATAN: sp.atan,
    Op.ASIN: sp.asin,
    Op.ERFC: sp.erfc,
    Op.POLYGAMMA: lambda x, order: (
        sp.loggamma(x, evaluate=False) if order < 0 else sp.polygamma(order, x, evaluate=False)
    ),
    Op.GAMMA_CDF: GammaCdf,
    Op.GAMMA_TAIL: GammaTail,
    Op.BETA_CDF: BetaCdf,
}


def expand(root: Node, variable: Expansion, columns: dict[Node, arb] | None = None) -> Expansion:
    """Raises `UnresolvedError` if there is no expansion from the variable's horizon on."""
    known = {X: variable} | {leaf: variable.number(value) for leaf, value in (columns or {}).items()}

    def visit(node: Node) -> Expansion:
        if node not in known:
            known[node] = work_out(node)
        return known[node]

    def work_out(node: Node) -> Expansion:
        if node.op is Op.CONSTANT:
            return variable.number(node.data)
        if node.op is Op.ROWS:
            return _expand_rows(node.data.term, variable, node.data.table.everything)
        if node.op is Op.GATE and not visit(node.args[0]).terms:
            return variable.number(0)
        return _RULES[node.op](*map(visit, node.args))

    return visit(root)


def _expand_rows(term: Node, variable: Expansion, rows: RowGroup) -> Expansion:
    """The rows count as one ball for each column, or as several where they behave too differently."""
    try:
        together = expand(term, variable, rows.columns) * rows.count
    except UnresolvedError:
        if len(rows.rows) == 1:
            raise
    else:
        if len(rows.rows) == 1 or not any(is_wide(c.ball) for c in together.growth.values()):
            return together
    return _expand_rows(term, variable, rows.halves[0]) + _expand_rows(term, variable, rows.halves[1])


def _constant(x: Expansion) -> Coefficient:
    if x.growth or set(x.terms) - {UNIT}:
        raise UnresolvedError
    return x.terms.get(UNIT) or Coefficient.of(0)


def _sign(x: Expansion) -> int:
    factor = x.leading_factor()
    if factor.contains(0):
        raise UnresolvedError
    return 1 if factor > 0 else -1


def _applied(op: Op, *operands: Coefficient) -> Coefficient:
    return Coefficient(REAL[op](*(operand.ball for operand in operands)), _FORMULAS[op], *operands)


def _taylor_formula(op: Op, order: int, point: sp.Expr, *parameters: sp.Expr) -> sp.Expr:
    t = sp.Dummy(real=True)
    return held.substitute(_FORMULAS[op](t, *parameters).diff(t, order), {t: point}) / math.factorial(order)


def _smooth(op: Op, x: Expansion, *parameters: Expansion) -> Expansion:
    """Taylor's theorem about the limit of a bounded operand, with Lagrange's remainder."""
    x, fixed = x.without_growth(), [_constant(parameter) for parameter in parameters]
    if x.top > UNIT:
        raise UnresolvedError
    limit, balls = x.terms.get(UNIT) or Coefficient.of(0), [parameter.ball for parameter in fixed]
    step = Expansion(x.horizon, {m: c for m, c in x.terms.items() if m != UNIT})
    if not step.terms:
        return x.number(_applied(op, limit, *fixed))
    reach = limit.ball + step.range_beyond(x.horizon)
    with series_length(_TAYLOR_TERMS + 1):
        series = (SERIES[op](arb_series([point, 1]), *balls) for point in (limit.ball, reach))
        at_limit, anywhere = (coefficients(each, _TAYLOR_TERMS + 1) for each in series)
    if not anywhere[_TAYLOR_TERMS].is_finite():
        return x.number(REAL[op](reach, *balls))
    result = x.number(anywhere[_TAYLOR_TERMS])
    for order in reversed(range(_TAYLOR_TERMS)):
        result = result * step + Coefficient(
            at_limit[order], partial(_taylor_formula, op, order), limit, *fixed
        )
    return result


def _exponent(coefficient: Coefficient) -> Exponent | None:
    formula = coefficient.formula
    if formula is None or not formula.is_Rational:
        return None
    return int(formula) if formula.q == 1 else Fraction(formula.p, formula.q)


def _first_and_rest(x: Expansion) -> tuple[Coefficient, Expansion]:
    """The first coefficient, and the terms divided by the whole first term: a function that tends to 1."""
    first = x.terms[x.top]
    inverse = _applied(Op.POWER, first, Coefficient.of(-1))
    rest = {over(m, x.top): c * inverse for m, c in x.terms.items()}
    return first, Expansion(x.horizon, rest | {UNIT: Coefficient.of(1)})


def _power(x: Expansion, exponent: Expansion | sp.Expr | int) -> Expansion:
    exponent = x.number(exponent)
    fixed = _constant(exponent)
    if not x.terms:
        return x.number(power(ZERO, fixed.ball))
    rational = _exponent(fixed)
    if rational is None:
        return _exp(_log(x) * exponent)
    if isinstance(rational, int) and rational in _MULTIPLIED_POWERS:
        return reduce(Expansion.__mul__, [x] * rational)
    monomial, growth = (x.top[0] * rational, x.top[1] * rational), scaled(x.growth, fixed)
    if x.leading_factor().contains(0):
        factor = x.leading_factor()
        if all(c.ball >= 0 for c in x.terms.values()):
            factor = factor.nonnegative_part()
        return Expansion(x.horizon, {monomial: Coefficient(power(factor, fixed.ball))}, growth)
    first, rest = _first_and_rest(x)
    leading = Expansion(x.horizon, {monomial: _applied(Op.POWER, first, fixed)}, growth)
    return leading * _smooth(Op.POWER, rest, exponent)


def _log(x: Expansion) -> Expansion:
    if _sign(x) < 0:
        raise UnresolvedError
    first, rest = _first_and_rest(x)
    a, b = (Coefficient.of(sp.Rational(e.numerator, e.denominator)) for e in x.top)
    # For w > e, log log w lies between 0 and the square root of log w.
    double_log = (0, Fraction(1, 2)), b * Coefficient(ZERO_TO_ONE)
    terms = collected([*x.growth.items(), (LOG, a), double_log, (UNIT, _applied(Op.LOG, first))])
    return Expansion(x.horizon, terms) + _smooth(Op.LOG, rest)


def _exp(x: Expansion) -> Expansion:
    if x.growth and x.explodes():
        return _exp_of_exponential(x)
    x = x.without_growth()
    growth = {m: c for m, c in x.terms.items() if m > UNIT}
    order = _exponent(growth[LOG]) if LOG in growth else None
    if order is not None:
        del growth[LOG]
    bounded = Expansion(x.horizon, {m: c for m, c in x.terms.items() if m <= UNIT})
    return Expansion(x.horizon, {(order or 0, 0): Coefficient.of(1)}, growth) * _smooth(Op.EXP, bounded)


def _exp_of_exponential(x: Expansion) -> Expansion:
    """If x < -c w^k, then exp(x) is some part of exp(-c w^k)."""
    if _sign(x) < 0:
        inverse = _power(x, -1)
        for order in _STAND_INS:
            ratio = (inverse * Expansion(x.horizon, {(order, 0): Coefficient(ONE)})).range_beyond(x.horizon)
            if ratio.is_finite():
                growth: Terms = {(order, 0): Coefficient(-1 / ratio.abs_upper())}
                return Expansion(x.horizon, {UNIT: Coefficient(ZERO_TO_ONE)}, growth)
    raise UnresolvedError


def _bounded(op: Op, bounds: arb, rule: Callable[..., Expansion] | None = None) -> Callable[..., Expansion]:
    """For a function that is known to stay within `bounds` when nothing better is known."""

    def bounded(x: Expansion, *parameters: Expansion) -> Expansion:
        try:
            return rule(x, *parameters) if rule else _smooth(op, x, *parameters)
        except UnresolvedError:
            return x.number(bounds)

    return bounded


def _atan(x: Expansion) -> Expansion:
    if x.explodes():
        return x.number(_sign(x) * sp.pi / 2) - _smooth(Op.ATAN, _power(x, -1))
    return _smooth(Op.ATAN, x)


def _asin(x: Expansion) -> Expansion:
    for side in (1, -1):
        gap = -x * side + 1
        if gap.vanishes():
            return (_smooth(Op.ASIN, _power(gap * sp.S.Half, sp.S.Half)) * -2 + x.number(sp.pi / 2)) * side
    return _smooth(Op.ASIN, x)


def _erfc(x: Expansion) -> Expansion:
    if not x.explodes():
        return _smooth(Op.ERFC, x)
    if _sign(x) < 0:
        return -_erfc(-x) + 2
    inverse = _power(x, -1)
    small = inverse * inverse * x.number(sp.S.Half)
    series = small * (small * x.number(3 * ZERO_TO_ONE) - 1) + 1
    return _exp(-x * x) * inverse * series * x.number(1 / sp.sqrt(sp.pi))


def _softplus(x: Expansion) -> Expansion:
    return x + _log(_exp(-x) + 1) if x.leading_factor() > 0 else _log(_exp(x) + 1)


def _polygamma(x: Expansion, order: Expansion) -> Expansion:
    k = int(_constant(order).ball.unique_fmpz())
    if x.vanishes():
        pole = _log(x) if k < 0 else _power(x, -k - 1) * ((-1) ** k * math.factorial(k))
        return _smooth(Op.POLYGAMMA, x + 1, order) - pole
    if not x.explodes():
        return _smooth(Op.POLYGAMMA, x, order)
    # Stirling's series envelops the function for x > 0: the error is a part of the first term left out.
    log = _log(x)
    second = _power(x, -k - 2) * sp.Rational(math.factorial(k + 1), 12)
    rest: Expansion = second - _power(x, -k - 4) * (ZERO_TO_ONE * math.factorial(k + 3) / 720)
    if k < 0:
        return (x - x.number(sp.S.Half)) * log - x + x.number(sp.log(2 * sp.pi) / 2) + rest
    first = _power(x, -k) * math.factorial(k - 1) if k else -log
    return (first + _power(x, -k - 1) * x.number(sp.Rational(math.factorial(k), 2)) + rest) * (
        1 if k % 2 else -1
    )


def _log_gamma(a: Expansion) -> Expansion:
    return _polygamma(a, a.number(-1))


def _gamma_cdf(x: Expansion, a: Expansion) -> Expansion:
    if x.explodes():
        return -_gamma_tail(x, a) + 1
    if x.vanishes():
        # Under the integral, exp(-t) lies between 1 - x and 1.
        return _power(x, a) * _exp(-_log_gamma(a + 1)) * (-x * x.number(ZERO_TO_ONE) + 1)
    return _smooth(Op.GAMMA_CDF, x, a)


def _gamma_tail(x: Expansion, a: Expansion) -> Expansion:
    if not x.explodes():
        return -_gamma_cdf(x, a) + 1
    # Under the integral, (1 + t/x)^(a - 1) lies between 1 and exp((a - 1) t/x).
    slack = -_power(x, -1) * _constant(a - 1) * ZERO_TO_ONE + 1
    if _sign(slack) < 0:
        raise UnresolvedError
    return _exp(_log(x) * (a - 1) - x - _log_gamma(a)) * _power(slack, -1)


def _beta_cdf(x: Expansion, a: Expansion, b: Expansion) -> Expansion:
    if (x - 1).vanishes():
        return -_beta_cdf(-x + 1, b, a) + 1
    if not x.vanishes():
        return _smooth(Op.BETA_CDF, x, a, b)
    scale = _exp(_log_gamma(a + b) - _log_gamma(a + 1) - _log_gamma(b))
    return _power(x, a) * scale * _power(-x * ZERO_TO_ONE + 1, b - 1)


def _absolute(x: Expansion) -> Expansion:
    factor = x.leading_factor()
    if not factor.contains(0):
        return x * _sign(x)
    return Expansion(x.horizon, collected([(x.top, Coefficient(absolute(factor)))]), x.growth)


def _floor(x: Expansion) -> Expansion:
    reach = x.range_beyond(x.horizon)
    if not reach.is_finite():
        return x - x.number(ZERO_TO_ONE)
    nearest = int((reach.mid() + 0.5).floor().unique_fmpz() or 0)
    side = (x - nearest).leading_factor()
    if abs(reach - nearest) < 1 and not side.contains(0):
        return x.number(nearest if side > 0 else nearest - 1)
    return x.number(REAL[Op.FLOOR](reach))


_WAVE = hull(-ONE, ONE)

_RULES: dict[Op, Callable[..., Expansion]] = {
    Op.ADD: lambda *terms: reduce(Expansion.__add__, terms),
    Op.MUL: lambda *factors: reduce(Expansion.__mul__, factors),
    Op.GATE: Expansion.__mul__,
    Op.POWER: _power,
    Op.EXP: _exp,
    Op.LOG: _log,
    Op.SIN: _bounded(Op.SIN, _WAVE),
    Op.COS: _bounded(Op.COS, _WAVE),
    Op.ATAN: _bounded(Op.ATAN, 2 * _WAVE, _atan),
    Op.ASIN: _asin,
    Op.ERFC: _bounded(Op.ERFC, 2 * ZERO_TO_ONE, _erfc),
    Op.LOG_ERFC: lambda x: _log(_erfc(x)),
    Op.SOFTPLUS: _softplus,
    Op.POLYGAMMA: _polygamma,
    Op.POLYGAMMA_GAP: lambda x, order, gap: _polygamma(x + gap, order) - _polygamma(x, order),
    Op.GAMMA_CDF: _bounded(Op.GAMMA_CDF, ZERO_TO_ONE, _gamma_cdf),
    Op.GAMMA_TAIL: _bounded(Op.GAMMA_TAIL, ZERO_TO_ONE, _gamma_tail),
    Op.BETA_CDF: _bounded(Op.BETA_CDF, ZERO_TO_ONE, _beta_cdf),
    Op.ABS: _absolute,
    Op.FLOOR: _floor,
    Op.STEP: _bounded(Op.STEP, ZERO_TO_ONE, lambda x: x.number(int(_sign(x) > 0))),
    Op.SPIKE: lambda x: x.number(0 * _sign(x)),
}
