"""The one evaluator of formulas in mpmath numbers. A formula is compiled once and never rewritten."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import mpmath
import sympy as sp
from mpmath import libmp, mpf

from verify.language.functions import (
    Indicator,
    InvLogit,
    RealFunction,
)
from verify.language.held import HeldPower
from verify.model.data import RowSum
from verify.model.numeric import nodes
from verify.model.numeric.bracket import narrow
from verify.model.numeric.nodes import Node, Raw, Unevaluable
from verify.model.numeric.polynomials import coefficients
from verify.model.numeric.tables import (
    CHECKED,
    COMPLEMENTS,
    CONSTANTS,
    GAMMAS,
    QUOTIENTS,
    TAME,
    holds,
    written_as_product,
)

wrap: Callable[[Raw], mpf] = mpmath.mp.make_mpf
# Enough to tell signs, and to compare heights while looking for peaks.
ROUGH_BITS = 40
_EXACT_DEGREE = 4
# A number that is whole to this many more bits is taken to be whole.
_WHOLE_BITS = 2000


class Crossing(RealFunction):
    """Crossing(Lambda(x, g), low, high): the one point between two rationals where g changes sign."""

    def _eval_is_commutative(self) -> bool:
        return True

    @property
    def is_number(self) -> bool:
        return True


class Compiler:
    """Turns expressions in one variable into nodes. A subclass may read further leaves from the point."""

    def __init__(self, variable: sp.Symbol | None, *, rough: bool = False) -> None:
        self.variable, self.rough = variable, rough
        self._nodes: dict[sp.Basic, Node] = {}

    def node(self, expression: sp.Expr) -> Node:
        if expression not in self._nodes:
            built = self.build(expression)
            self._nodes[expression] = built if expression.free_symbols else nodes.remembered(built)
        return self._nodes[expression]

    def build(self, e: sp.Expr) -> Node:
        if e.is_Rational:
            return lambda point, bits: libmp.from_rational(e.p, e.q, bits + 4, "n")
        if e in CONSTANTS:
            return lambda point, bits: CONSTANTS[e](bits + 4)
        if e.is_Float:
            return lambda point, bits: e._mpf_
        if e == self.variable:
            return lambda x, bits: x if x[3] < 2 * bits else libmp.mpf_pos(x, bits + 8)
        if e.is_Add:
            return self.polynomial(e) or self._sum(e)
        if e.is_Mul:
            return self._product(e)
        if e.is_Pow or e.func is HeldPower:
            return self._power(*e.args)
        return self._function(e)

    def polynomial(self, e: sp.Expr) -> Node | None:
        found = coefficients(e, self.variable, _EXACT_DEGREE) if e.free_symbols else None
        if not found or not all(c.is_Rational for c in found):
            return None
        common = math.lcm(*(c.q for c in found))
        return nodes.polynomial(
            [c.p * common // c.q for c in found[::-1]], common, cache(lambda: self._sum(e))
        )

    def _product(self, e: sp.Expr) -> Node:
        """With one constant, one exponential and one division, since each costs as much as many products."""
        fixed, switches, exponents, above, below = [], [], [], [], []
        for factor in e.args:
            if factor.func is Indicator:
                switches.append(self.node(factor))
            elif not factor.free_symbols:
                fixed.append(self.node(factor))
            elif factor.func is sp.exp:
                exponents.append(factor.args[0])
            elif factor.is_Pow and factor.exp.is_Integer and factor.exp < 0:
                below.append(nodes.whole_power(self.node(factor.base), -int(factor.exp)))
            else:
                above.append(self.node(factor))
        above += [nodes.exp(self.node(sp.Add(*exponents)))] if exponents else []
        above += [nodes.remembered(nodes.multiply(fixed))] if fixed else []
        node = nodes.multiply(above or [self.node(sp.S.One)])
        node = nodes.quotient(node, nodes.multiply(below)) if below else node
        return nodes.switched(switches, node) if switches else node

    def _all(self, expressions: Any) -> list[Node]:
        return [self.node(expression) for expression in expressions]

    def _sum(self, e: sp.Expr) -> Node:
        """Functions that come very near to 1 have forms in which their differences do not cancel."""
        shift, rest = e.as_coeff_Add()
        terms = [term.as_independent(*e.free_symbols, as_Add=False) for term in sp.Add.make_args(rest)]
        if (
            len(terms) > 1
            and all(f.func in COMPLEMENTS for _, f in terms)
            and shift + sum(c for c, _ in terms) == 0
        ):
            mirrored = nodes.add([self.node(-c * COMPLEMENTS[f.func](*f.args)) for c, f in terms])
            first, plain = self.node(terms[0][1]), nodes.add(self._all(e.args))
            return lambda point, bits: (mirrored if _is_near_one(first(point, ROUGH_BITS)) else plain)(
                point, bits
            )
        scale, f = rest.as_coeff_Mul()
        if shift == -scale:
            if f.func in COMPLEMENTS:
                return self.node(shift * COMPLEMENTS[f.func](*f.args))
            if f.func is sp.exp:
                return nodes.multiply([self.node(scale), nodes.exp_minus_one(self.node(f.args[0]))])
            if f.is_Pow and f.exp.is_integer is False:
                exponent = nodes.multiply([self.node(f.exp), self._log(f.base)])
                precise = nodes.multiply([self.node(scale), nodes.exp_minus_one(exponent)])
                base, plain = self.node(f.base), nodes.add(self._all(e.args))
                return lambda point, bits: (precise if base(point, ROUGH_BITS)[1] else plain)(point, bits)
        return nodes.add(self._all(e.args))

    def _log(self, argument: sp.Expr) -> Node:
        return nodes.log(self.node(argument), cache(lambda: self.node(argument - 1)))

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> Node:
        if exponent.is_Integer:
            return nodes.whole_power(self.node(base), int(exponent))
        if exponent.is_Rational and exponent.q == 2:
            return nodes.whole_power(nodes.square_root(self.node(base)), exponent.p)
        logarithm = self._log(base) if base.free_symbols else nodes.remembered(self._log(base))
        order = self.node(exponent)
        return nodes.real_power(self.node(base), order, nodes.multiply([order, logarithm]))

    def _gamma(self, argument: sp.Expr, *, inverted: bool) -> Node:
        """Below zero by the reflection formula, in which the sine keeps the digits near a pole."""
        z = self.node(argument)
        direct = nodes.tame(mpmath.rgamma if inverted else mpmath.gamma, z, growth=1)

        @cache
        def reflected() -> Node:
            sine = nodes.wave(libmp.mpf_sin, nodes.multiply([self.node(sp.pi), z]))
            parts = nodes.multiply([sine, self._gamma(1 - argument, inverted=False)]), self.node(sp.pi)
            return nodes.quotient(*parts) if inverted else nodes.quotient(*parts[::-1])

        def gamma(point: Any, bits: int) -> Raw:
            if not z(point, ROUGH_BITS)[0]:
                return direct(point, bits)
            is_pole = z(point, bits + _WHOLE_BITS)[2] >= 0
            return libmp.fzero if inverted and is_pole else reflected()(point, bits)

        return gamma if argument.free_symbols else nodes.remembered(gamma)

    def _function(self, e: sp.Expr) -> Node:
        kind = e.func
        if kind is sp.exp:
            return nodes.exp(self.node(e.args[0]))
        if kind is sp.log:
            return self._log(e.args[0])
        if kind in (sp.sin, sp.cos):
            return nodes.wave(libmp.mpf_sin if kind is sp.sin else libmp.mpf_cos, self.node(e.args[0]))
        if kind is InvLogit:
            one = self.node(sp.S.One)
            return nodes.quotient(one, nodes.add([one, nodes.exp(self.node(-e.args[0]))]))
        if kind in QUOTIENTS:
            return nodes.quotient(*self._all(QUOTIENTS[kind](e.args[0])))
        if (product := written_as_product(e)) is not None:
            return self.node(product)
        if kind in GAMMAS:
            tops, bottoms = GAMMAS[kind](*e.args)
            return nodes.multiply(
                [self._gamma(z, inverted=False) for z in tops]
                + [self._gamma(z, inverted=True) for z in bottoms]
            )
        if kind in TAME:
            function, growth = TAME[kind]
            return nodes.tame(function, self.node(e.args[0]), growth=growth)
        if kind in CHECKED:
            return nodes.checked(CHECKED[kind], self._all(e.args))
        if kind is sp.hyper:
            p = len(e.ap)
            arguments = self._all([*e.ap, *e.bq, e.argument])
            return nodes.checked(lambda *z: mpmath.hyper(z[:p], z[p:-1], z[-1]), arguments)
        if kind is Crossing:
            return _crossing(*e.args)
        if isinstance(e, sp.CRootOf) and e.is_real:
            return lambda point, bits: e.eval_approx(bits // 3 + 4)._mpf_
        if kind is RowSum:
            # Rows are compiled by a subclass, so the import cannot stand at the top.
            from verify.model.numeric.rows import summation

            total = summation(e, self.variable if e.free_symbols else None)
            return total.roughly if self.rough and e.free_symbols else total
        return self._switch(e)

    def _switch(self, e: sp.Expr) -> Node:
        """The functions with corners or jumps."""
        kind = e.func
        if kind is Indicator:
            test = self._test(e.args[0])
            return lambda point, bits: libmp.fone if test(point) else libmp.fzero
        if kind is sp.Piecewise:
            branches = [(self.node(value), self._test(condition)) for value, condition in e.args]
            return lambda point, bits: _first_branch(branches, point)(point, bits)
        if kind in (sp.Min, sp.Max):
            return nodes.extreme(self._all(e.args), 1 if kind is sp.Max else -1)
        if kind in (sp.floor, sp.ceiling):
            return _rounding(self.node(e.args[0]), libmp.mpf_floor if kind is sp.floor else libmp.mpf_ceil)
        if kind not in (sp.Abs, sp.sign):
            raise Unevaluable(f"{e if e.is_Atom else kind.__name__} has no numeric rule")
        inner = self.node(e.args[0])
        if kind is sp.Abs:
            return lambda point, bits: libmp.mpf_abs(inner(point, bits))
        return lambda point, bits: libmp.from_int(libmp.mpf_sign(inner(point, ROUGH_BITS)))

    def _test(self, condition: sp.Basic) -> Callable[[Any], bool]:
        return lambda point: holds(condition, lambda gap: libmp.mpf_sign(self.node(gap)(point, ROUGH_BITS)))


def _is_near_one(probability: Raw) -> bool:
    return bool(libmp.mpf_gt(probability, libmp.fhalf))


def _first_branch(branches: list[tuple[Node, Callable[[Any], bool]]], point: Any) -> Node:
    for value, test in branches:
        if test(point):
            return value
    raise Unevaluable("no branch of a piecewise formula applies")


def _rounding(argument: Node, direction: Callable[[Raw], Raw]) -> Node:
    def value(point: Any, bits: int) -> Raw:
        nearest = libmp.mpf_nint(argument(point, bits + max(0, nodes.magnitude(argument(point, bits)))))
        gap = nodes.add([argument, lambda point, bits: libmp.mpf_neg(nearest)])(point, ROUGH_BITS)
        stepped: Raw = libmp.mpf_add(nearest, direction(gap))
        return stepped

    return value


def _crossing(function: sp.Lambda, low: sp.Rational, high: sp.Rational) -> Node:
    formula = compiled(function.expr, function.variables[0])

    def root(point: Any, bits: int) -> Raw:
        with mpmath.workprec(bits + low.p.bit_length() + high.p.bit_length() + 32):
            ends = mpf(low.p) / low.q, mpf(high.p) / high.q
            found: Raw = narrow(lambda x: formula(x, bits), *ends, bits + 4)[0]._mpf_
        return found

    return root


class Formula:
    """An expression in one variable. Values are right to about the bits asked, or `Unevaluable`."""

    def __init__(self, raw: Node) -> None:
        self.raw = raw

    def __call__(self, x: mpf, bits: int = ROUGH_BITS) -> mpf:
        return wrap(self.raw(x._mpf_, bits))


@lru_cache(maxsize=1024)
def compiled(expression: sp.Expr, variable: sp.Symbol, *, rough: bool = False) -> Formula:
    """A rough formula may add up rows of data in floating point, so its bits are not promised."""
    return Formula(Compiler(variable, rough=rough).node(expression))


@lru_cache(maxsize=4096)
def _constant_node(expression: sp.Expr) -> Node:
    return Compiler(None).node(expression)


def constant(expression: sp.Expr, bits: int = ROUGH_BITS) -> mpf:
    """The value of an expression without names, which may be infinite."""
    if expression.is_Rational:
        return wrap(libmp.from_rational(expression.p, expression.q, bits + 4, "n"))
    if expression in (sp.oo, -sp.oo):
        return mpmath.inf if expression == sp.oo else mpmath.ninf
    return wrap(_constant_node(expression)(None, bits))


def sign(expression: sp.Expr) -> int:
    """The sign of a constant; one that cancels for thousands of bits counts as zero."""
    if expression.is_Rational:
        return int(expression.p > 0) - int(expression.p < 0)
    return int(libmp.mpf_sign(constant(expression)._mpf_))


def rational(value: mpf) -> sp.Rational:
    return sp.Rational(*libmp.to_rational(value._mpf_))
