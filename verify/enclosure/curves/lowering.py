"""From a formula in one variable to its graph. Wherever the graph is defined, the two are equal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

import sympy as sp

from verify.enclosure.curves.curve import Curve
from verify.enclosure.curves.graph import ONE, Node, Op, X, add, constant, exp, log, log_gamma, multiply, sign
from verify.enclosure.curves.rows import RowTable, RowTotal
from verify.enclosure.errors import NoEnclosureError
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi
from verify.language.held import HeldGamma, HeldPower
from verify.model.data import RowSum

_MULTIPLES = range(2, 9)
_HALF = constant(sp.S.Half)
_HALF_PI = _HALF * constant(sp.pi)


@lru_cache(maxsize=512)
def curve_of(formula: sp.Expr, variable: sp.Symbol) -> Curve:
    return Curve(_Lowering(variable).node(formula))


@lru_cache(maxsize=16)
def _row_total(total: RowSum, variable: sp.Symbol) -> RowTotal:
    template, rows = total.args
    return RowTotal(RowTable(_Lowering(variable, rows.names).node(template), rows))


def _sum(*terms: Node) -> Node:
    return add(terms)


def _greatest(greatest: Node, *others: Node) -> Node:
    for other in others:
        gap = other - greatest
        greatest += Node(Op.GATE, Node(Op.STEP, gap), gap)
    return greatest


def _least(*values: Node) -> Node:
    return -_greatest(*(-value for value in values))


def _applying(op: Op) -> Callable[..., Node]:
    return lambda *args: Node(op, *args)


_sin = _applying(Op.SIN)
_cos = _applying(Op.COS)
_erfc = _applying(Op.ERFC)

# Positive functions whose logarithms have operations of their own.
_LOGARITHMS: dict[type, Callable[[Node], Node]] = {
    InvLogit: lambda z: -Node(Op.SOFTPLUS, -z),
    sp.erfc: _applying(Op.LOG_ERFC),
    Phi: lambda z: log(_HALF) + Node(Op.LOG_ERFC, -z * _HALF**sp.S.Half),
}


def _logistic(z: Node) -> Node:
    return exp(_LOGARITHMS[InvLogit](z))


_FUNCTIONS: dict[type, Callable[..., Node]] = {
    sp.Add: _sum,
    sp.sin: _sin,
    sp.cos: _cos,
    sp.tan: lambda x: _sin(x) / _cos(x),
    sp.cot: lambda x: _cos(x) / _sin(x),
    sp.sec: lambda x: _cos(x) ** -1,
    sp.csc: lambda x: _sin(x) ** -1,
    sp.sinc: lambda x: _sin(x) / x,
    sp.asin: _applying(Op.ASIN),
    sp.acos: lambda x: _HALF_PI - Node(Op.ASIN, x),
    sp.atan: _applying(Op.ATAN),
    sp.acot: lambda x: Node(Op.ATAN, x**-1),
    sp.sinh: lambda x: _HALF * (exp(x) - exp(-x)),
    sp.cosh: lambda x: _HALF * (exp(x) + exp(-x)),
    sp.tanh: lambda x: 2 * _logistic(2 * x) - 1,
    sp.coth: lambda x: 1 + 2 * (exp(2 * x) - 1) ** -1,
    sp.sech: lambda x: 2 * (exp(x) + exp(-x)) ** -1,
    sp.csch: lambda x: 2 * (exp(x) - exp(-x)) ** -1,
    sp.asinh: lambda x: log(x + (1 + x**2) ** sp.S.Half),
    sp.acosh: lambda x: log(x + (x - 1) ** sp.S.Half * (x + 1) ** sp.S.Half),
    sp.atanh: lambda x: _HALF * (log(1 + x) - log(1 - x)),
    sp.erf: lambda x: 1 - _erfc(x),
    sp.erfc: _erfc,
    Phi: lambda z: _HALF * _erfc(-z * _HALF**sp.S.Half),
    InvLogit: _logistic,
    sp.loggamma: log_gamma,
    BetaCdf: _applying(Op.BETA_CDF),
    GammaCdf: _applying(Op.GAMMA_CDF),
    GammaTail: _applying(Op.GAMMA_TAIL),
    sp.lowergamma: lambda a, x: Node(Op.GAMMA_CDF, x, a) * exp(log_gamma(a)),
    sp.uppergamma: lambda a, x: Node(Op.GAMMA_TAIL, x, a) * exp(log_gamma(a)),
    sp.Abs: _applying(Op.ABS),
    sp.sign: sign,
    sp.floor: _applying(Op.FLOOR),
    sp.ceiling: lambda x: -Node(Op.FLOOR, -x),
    sp.Max: _greatest,
    sp.Min: _least,
}

# Products of gamma functions: each argument with its power.
_GAMMAS: dict[type, Callable[..., list[tuple[sp.Expr, int]]]] = {
    sp.gamma: lambda a: [(a, 1)],
    HeldGamma: lambda a: [(a, 1)],
    sp.factorial: lambda n: [(n + 1, 1)],
    sp.binomial: lambda n, k: [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)],
    sp.beta: lambda a, b: [(a, 1), (b, 1), (a + b, -1)],
    sp.RisingFactorial: lambda x, k: [(x + k, 1), (x, -1)],
    sp.FallingFactorial: lambda x, k: [(x + 1, 1), (x - k + 1, -1)],
}

# Conditions on the difference of a relation's sides. Where the sides may be equal, each gives both answers.
_RELATIONS: dict[str, Callable[[Node], Node]] = {
    ">": _applying(Op.STEP),
    ">=": _applying(Op.STEP),
    "<": lambda gap: Node(Op.STEP, -gap),
    "<=": lambda gap: Node(Op.STEP, -gap),
    "!=": lambda gap: Node(Op.STEP, Node(Op.ABS, gap)),
    "==": lambda gap: 1 - Node(Op.STEP, Node(Op.ABS, gap)),
}


# 1 - f, written so that it does not cancel where f is near 1.
_COMPLEMENTS: dict[type, Callable[..., sp.Expr]] = {
    sp.erf: sp.erfc,
    sp.tanh: lambda z: 2 * InvLogit(-2 * z),
    Phi: lambda z: Phi(-z),
    InvLogit: lambda z: InvLogit(-z),
    GammaCdf: GammaTail,
    GammaTail: GammaCdf,
}


def _as_complement(total: sp.Expr) -> sp.Expr | None:
    number, rest = total.as_coeff_Add()
    factor, function = rest.as_coeff_Mul()
    if factor != -number or type(function) not in _COMPLEMENTS:
        return None
    return number * _COMPLEMENTS[type(function)](*function.args)


def _as_power(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    if isinstance(factor, sp.exp):
        return sp.E, factor.args[0]
    return (factor.args[0], factor.args[1]) if isinstance(factor, sp.Pow | HeldPower) else (factor, sp.S.One)


def _gamma_powers(base: sp.Expr, exponent: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    return [(argument, times * exponent) for argument, times in _GAMMAS[type(base)](*base.args)]


class _Lowering:
    def __init__(self, variable: sp.Symbol, row_names: Iterable[sp.Symbol] = ()) -> None:
        self.variable, self.row_names = variable, frozenset(row_names)
        self.known: dict[sp.Basic, Node] = {variable: X}

    def node(self, formula: sp.Basic) -> Node:
        if formula not in self.known:
            self.known[formula] = self._lower(formula)
        return self.known[formula]

    def _lower(self, formula: sp.Basic) -> Node:
        kind = type(formula)
        if not formula.has(self.variable):
            return (
                Node(Op.COLUMN, data=formula) if formula.free_symbols & self.row_names else constant(formula)
            )
        if kind is sp.Add and (complement := _as_complement(formula)) is not None:
            return self.node(complement)
        if kind in _FUNCTIONS:
            return _FUNCTIONS[kind](*map(self.node, formula.args))
        if kind in (sp.Mul, sp.Pow, HeldPower, sp.exp, Indicator) or kind in _GAMMAS:
            return self._product(sp.Mul.make_args(formula))
        if kind is sp.log:
            return self._logarithm(formula.args[0])
        if kind is RowSum:
            return Node(Op.ROWS, X, data=_row_total(formula, self.variable))
        if kind is sp.polygamma and formula.args[0].is_Integer and formula.args[0] >= 0:
            return Node(Op.POLYGAMMA, self.node(formula.args[1]), constant(formula.args[0]))
        raise NoEnclosureError(f"there are no bounds for the function {kind.__name__}")

    def _product(self, factors: Iterable[sp.Expr]) -> Node:
        """Exponentials and gamma functions join in one exponent, where their sizes cancel."""
        switches, plain, logs = [], [], []
        gammas: list[tuple[sp.Expr, sp.Expr]] = []
        for factor in factors:
            base, exponent = _as_power(factor)
            if isinstance(factor, Indicator):
                switches.append(self._condition(factor.args[0]))
            elif not factor.has(self.variable):
                plain.append(self.node(factor))
            elif base is sp.E:
                logs.append(self.node(exponent))
            elif type(base) in _GAMMAS:
                gammas += _gamma_powers(base, exponent)
            elif exponent.free_symbols or isinstance(base, InvLogit):
                logs.append(self.node(exponent) * self._logarithm(base))
            else:
                plain.append(self.node(base) ** exponent)
        value = multiply([*plain, exp(add([*logs, *self._log_gammas(gammas)]))])
        return Node(Op.GATE, multiply(switches), value) if switches else value

    def _log_gammas(self, gammas: list[tuple[sp.Expr, sp.Expr]]) -> list[Node]:
        """Those whose arguments differ by a constant are measured from the first, which often cancels."""
        families: dict[sp.Expr, list[tuple[sp.Expr, sp.Expr]]] = defaultdict(list)
        parts = [argument.as_independent(self.variable, as_Add=True)[1] for argument, _ in gammas]
        terms = []
        for (argument, times), part in zip(gammas, parts, strict=True):
            m = max((m for m in _MULTIPLES if part != 0 and part / m in parts), default=1)
            families[argument if part == 0 else part / m] += [((argument + k) / m, times) for k in range(m)]
            if m > 1:
                # Gauss's multiplication formula (DLMF 5.5.6) brings gamma(m z) into the family of gamma(z).
                scale = (self.node(argument) - _HALF) * constant(sp.log(m))
                terms.append(self.node(times) * (scale - constant((m - 1) * sp.log(2 * sp.pi) / 2)))
        for (first, times), *others in families.values():
            start = self.node(first)
            terms.append(self.node(sp.Add(times, *(more for _, more in others))) * log_gamma(start))
            terms += [
                self.node(more) * Node(Op.POLYGAMMA_GAP, start, constant(-1), self.node(other - first))
                for other, more in others
            ]
        return terms

    def _logarithm(self, argument: sp.Expr) -> Node:
        """The factors that are positive wherever they are defined come out of the logarithm."""
        terms, inside = [], []
        for factor in sp.Mul.make_args(argument):
            base, exponent = _as_power(factor)
            if base is sp.E:
                terms.append(self.node(exponent))
            elif type(base) in _LOGARITHMS and base.has(self.variable):
                terms.append(self.node(exponent) * _LOGARITHMS[type(base)](self.node(base.args[0])))
            elif not exponent.is_Integer:
                terms.append(self.node(exponent) * log(self.node(base)))
            elif type(base) in _GAMMAS and base.has(self.variable):
                terms += self._log_gammas(_gamma_powers(base, exponent))
            elif exponent.is_even:
                terms.append(self.node(exponent) * log(Node(Op.ABS, self.node(base))))
            elif factor.is_number and factor.is_positive:
                terms.append(log(self.node(factor)))
            else:
                inside.append(factor)
        if len(inside) == 1:
            base, exponent = _as_power(inside[0])
            return add([*terms, self.node(exponent) * log(self.node(base))])
        return add([*terms, log(multiply(map(self.node, inside)))] if inside else terms)

    def _condition(self, condition: sp.Basic) -> Node:
        if not condition.has(self.variable):
            return self.node(Indicator(condition))
        if isinstance(condition, sp.And):
            return multiply(map(self._condition, condition.args))
        if isinstance(condition, sp.Or):
            return ONE - multiply(1 - self._condition(part) for part in condition.args)
        if isinstance(condition, sp.Not):
            return 1 - self._condition(condition.args[0])
        if not condition.is_Relational:
            raise NoEnclosureError("there are no bounds for a condition that is not a comparison")
        return _RELATIONS[condition.rel_op](self.node(condition.lhs) - self.node(condition.rhs))
