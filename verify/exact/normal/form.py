"""The normal form: any formula as a ratio of polynomials in generators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from functools import reduce

import sympy as sp
from flint import fmpq, fmpz_poly

from verify.exact.facts import Facts
from verify.exact.normal.elementary import Elementary, evaluated
from verify.exact.normal.field import Ratio
from verify.exact.normal.identities import (
    IDENTITIES,
    MAX_STEPS,
    ODD,
    RECURRENCES,
    ReciprocalGamma,
    fraction_gamma,
    kept,
    multiplication,
    reflection,
)
from verify.language.functions import BetaCdf
from verify.language.held import HeldPower
from verify.language.lists import Length, Product, Total, anchor, open_lists, substitute_open
from verify.model.conversions import from_flint

# Shifts in symbols multiply out into polynomials, and shifts in numbers only into long numbers.
_MAX_SYMBOLIC_SHIFT = 40
_MAX_NUMERIC_SHIFT = 20_000
_MAX_MULTIPLICATION = 6


class UnsettledSignError(Exception):
    """The normal form depends on the sign of `value`, so the caller must take each sign in turn."""

    def __init__(self, value: sp.Expr) -> None:
        self.value = value


class NormalForm(Elementary):
    def __init__(self, size: int, facts: Facts) -> None:
        super().__init__(size, facts)
        self._forms: dict[sp.Expr, Ratio] = {}

    def afresh(self, expression: sp.Expr) -> Ratio:
        """The form of `expression` in the generators as they have now been refined."""
        self._forms.clear()
        self.outdated = False
        return self.of(expression)

    def of(self, node: sp.Expr) -> Ratio:
        if node.is_Rational:
            return self.constant(fmpq(node.p, node.q))
        if node not in self._forms:
            rule = IDENTITIES.get(node.func)
            if rule and (rewritten := rule(self.facts, *node.args)) is not None:
                self._forms[node] = self.of(rewritten)
            else:
                self._forms[node] = _CONVERSIONS.get(node.func, NormalForm._function)(self, node)
        return self._forms[node]

    def _argument(self, node: sp.Expr) -> Ratio:
        return self.settled(self.of(node))

    def _key(self, node: sp.Basic) -> Hashable:
        if isinstance(node, sp.Tuple):
            return tuple(map(self._key, node))
        return self._argument(node).key if isinstance(node, sp.Expr) else node

    def _opaque(self, node: sp.Expr) -> Ratio:
        """A generator for a value of which nothing is used but that equal arguments give equal values."""
        plain = isinstance(node, sp.Function | sp.Pow) and not isinstance(node, sp.Piecewise)
        return self.generator((node.func, *map(self._key, node.args)) if plain else node, lambda: node)

    def _need_sign(self, value: sp.Expr) -> None:
        """Ask for cases, unless the sign is known or may differ along a list."""
        if len(self.facts.signs(value)) > 1 and not open_lists(value) and value.free_symbols:
            raise UnsettledSignError(value)

    def _function(self, node: sp.Expr) -> Ratio:
        if isinstance(node, ODD) and self._argument(node.args[0]).above.leading_coefficient() < 0:
            return self._opaque(kept(node.func, -node.args[0])).scaled(-1)
        if isinstance(node, ODD) and self._argument(node.args[0]).above.is_zero():
            return self.constant(0)
        if isinstance(node, BetaCdf):
            x, a, b = node.args
            if str([*map(self._key, (1 - x, b, a))]) < str([*map(self._key, node.args)]):
                return self.one - self.of(BetaCdf(1 - x, b, a))
        if isinstance(node, sp.binomial):
            self._need_sign(node.args[0] + 1)
        lowered = self._by_recurrence(node)
        return self._opaque(node) if lowered is None else lowered

    def _by_recurrence(self, node: sp.Expr) -> Ratio | None:
        """The function through its value at the lowest argument that differs by a whole number."""
        for position, step in RECURRENCES.get(node.func, ()):
            start = self._argument(node.args[position])
            if node.args[position].is_Rational and 0 < start.offset <= MAX_STEPS:
                distance = int(start.offset.ceil()) - 1
            else:
                others = [self._shift_class(self._argument(each)) for each in node.args]
                distance = self._distance(
                    (node.func, position, *others), start.offset, -1, _MAX_SYMBOLIC_SHIFT
                )
            if distance:
                arguments = list(node.args)
                # Working upwards keeps the recursion shallow.
                for drop in range(distance, 0, -1):
                    arguments[position] = node.args[position] - drop
                    self.of(kept(node.func, *arguments))
                return self.of(step(*arguments))
        return None

    def _shift_class(self, value: Ratio) -> str:
        return (value - self.constant(value.offset.floor())).key

    def _distance(self, family: Hashable, offset: fmpq, direction: int, reach: int) -> int:
        """How far, in that direction, the offsets seen in this family go on with no gap beyond `reach`."""
        seen = self.refined(("offsets", family), frozenset([offset]), frozenset.union)
        distance = 0
        for gap in sorted(int((other - offset) * direction) for other in seen):
            if distance < gap <= distance + reach:
                distance = gap
        return distance

    def _reciprocal_gamma(self, node: sp.Expr) -> Ratio:
        z = self._argument(node.args[0])
        varying = z - self.constant(z.offset)
        if varying.above.is_zero():
            return self._numeric_gamma(z.offset)
        scale = varying.above.leading_coefficient()
        direction = varying.scaled(1 / scale).key
        scales = self.refined(("gamma", direction), frozenset([scale]), frozenset.union)
        if scale < 0 < max(scales) and self.facts.is_positive(1 - node.args[0]):
            return self.of(reflection(node.args[0]))
        parts = abs(scale) / reduce(fmpq.gcd, (abs(each) for each in scales if each * scale > 0))
        if 1 < parts <= _MAX_MULTIPLICATION:
            return self.of(multiplication(node.args[0], int(parts)))
        distance = self._distance(("gamma", self._shift_class(z)), z.offset, 1, _MAX_SYMBOLIC_SHIFT)
        top = self._gamma_generator(z + self.constant(distance))
        return reduce(operator.mul, (z + self.constant(j) for j in range(distance)), top)

    def _numeric_gamma(self, z: fmpq) -> Ratio:
        if z.q == 1 and z <= 0:
            return self.constant(0)
        if abs(z) > _MAX_NUMERIC_SHIFT:
            distance = self._distance(("gamma", z - z.floor()), z, 1, _MAX_NUMERIC_SHIFT)
            return self._gamma_generator(self.constant(z + distance)).scaled(_rising(z, distance))
        steps = int(z.ceil()) - 1
        simpler = fraction_gamma(from_flint(z - steps))
        base = self._gamma_generator(self.constant(z - steps)) if simpler is None else self.of(simpler)
        return base.scaled(1 / _rising(z - steps, steps) if steps >= 0 else _rising(z, -steps))

    def _gamma_generator(self, z: Ratio) -> Ratio:
        return self.generator(("gamma", z.key), lambda: 1 / kept(sp.gamma, self.expression(z)))

    def _power(self, node: sp.Expr) -> Ratio:
        base, exponent = node.args
        if exponent.is_Integer:
            return self.integer_power(self.of(base), exponent.p)
        if not exponent.is_Rational:
            self._need_sign(base)
        signs = self.facts.signs(base)
        if signs == {0} or self.of(base).above.is_zero():
            self._need_sign(exponent)
            at_zero = {frozenset([1]): self.constant(0), frozenset([0]): self.one}
            return at_zero.get(self.facts.signs(exponent)) or self._opaque(node)
        if signs == {1} or (exponent.is_Rational and 1 in signs):
            return self.exp(self.of(exponent) * self.log(self.of(base), nonzero=0 not in signs))
        if signs == {-1} and self.facts.is_integer(exponent):
            return self.turn(self.of(exponent) * self.pi)[0] * self.exp(
                self.of(exponent) * self.log(self.of(-base))
            )
        return self._opaque(node)

    def _logarithm(self, node: sp.Expr) -> Ratio:
        return self.log(self.of(node.args[0])) if 1 in self.facts.signs(node.args[0]) else self._opaque(node)

    def _algebraic_root(self, node: sp.CRootOf) -> Ratio:
        minimal = fmpz_poly([int(c) for c in reversed(node.poly.all_coeffs())])
        return self.generator(
            node, lambda: node, lambda g: evaluated(minimal, g) / minimal.leading_coefficient()
        )

    def _length(self, node: sp.Expr) -> Ratio:
        seen = (each.meaning for each in self.generators.values() if isinstance(each.meaning, Length))
        same = next((other for other in seen if self.facts.order(other, node) == {0}), node)
        return self.generator(same, lambda: same)

    def _total(self, node: sp.Expr) -> Ratio:
        """Linear in whatever is fixed along the lists."""
        element, over = node.args[0], anchor(node.args[0])
        if open_lists(element) == {over} != {element} and self._is_binary(over):
            low, high = (substitute_open(element, {over: end}) for end in (sp.S.Zero, sp.S.One))
            if not (low + high).has(sp.zoo, sp.nan):
                return self.of(low * Length(over) + (high - low) * Total(over))
        value = self._argument(element)
        fixed = [each for each in self.among(value.above * value.below) if not open_lists(each.meaning)]
        moving = not set(self.among(value.below)) <= set(fixed)
        inside, outside = (value.below, self.one.above) if moving else (self.one.above, value.below)
        result = self.constant(0)
        for monomial, weight in self.collected(value.above, fixed):
            result += Ratio(weight, outside) * self._basic_total(Ratio(monomial, inside), over)
        return result

    def _basic_total(self, part: Ratio, over: sp.Symbol) -> Ratio:
        meaning = self.expression(part)
        if not open_lists(meaning):
            return part * self.of(Length(over))
        return self.generator(("total", part.key), lambda: Total(meaning))

    def _is_binary(self, name: sp.Symbol) -> bool:
        return self.facts.is_integer(name) and self.facts.holds((name >= 0) & (name <= 1)) is True

    def _product(self, node: sp.Expr) -> Ratio:
        if self.facts.is_positive(node.args[0]):
            return self.exp(self.of(Total(kept(sp.log, node.args[0]))))
        return self._opaque(node)


def _rising(start: fmpq, count: int) -> fmpq:
    """start (start + 1) ... (start + count - 1), by halves so that the long products are balanced."""
    if count <= 1:
        return start if count else fmpq(1)
    return _rising(start, count // 2) * _rising(start + count // 2, count - count // 2)


_CONVERSIONS: dict[type, Callable[[NormalForm, sp.Expr], Ratio]] = {
    sp.Add: lambda form, node: reduce(operator.add, map(form.of, node.args)),
    sp.Mul: lambda form, node: reduce(operator.mul, map(form.of, node.args)),
    sp.Pow: NormalForm._power,
    HeldPower: NormalForm._power,
    sp.exp: lambda form, node: form.exp(form.of(node.args[0])),
    type(sp.E): lambda form, node: form.exp(form.one),
    sp.log: NormalForm._logarithm,
    sp.cos: lambda form, node: form.turn(form.of(node.args[0]))[0],
    sp.sin: lambda form, node: form.turn(form.of(node.args[0]))[1],
    ReciprocalGamma: NormalForm._reciprocal_gamma,
    sp.CRootOf: NormalForm._algebraic_root,
    Length: NormalForm._length,
    Total: NormalForm._total,
    Product: NormalForm._product,
}
