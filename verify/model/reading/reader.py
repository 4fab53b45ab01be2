"""Formulas in a case's names, with the distribution functions and the rules for rounded numbers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Literal

import sympy as sp

from verify.language import sizes
from verify.language.calls import WRAPPERS
from verify.language.errors import CaseError, suggestion
from verify.language.formulas import Formulas
from verify.language.nodes import Node
from verify.language.products import Factor, factors_of
from verify.language.scope import Scope
from verify.language.vocabulary import Function
from verify.model.data import Data
from verify.model.families import FAMILIES, MULTINOMIAL, Family
from verify.model.reading.family_names import family_called
from verify.model.reading.probabilities import family_formula
from verify.model.reading.routines import FamilyCall, Routine, routine_in
from verify.model.statements import Named, Number

# Which numbers that stand alone are rounded: none (a model), most decimals (`=`), or all (`≈`).
Rounding = Literal["none", "decimals", "all"]


def scope_of(meanings: Mapping[str, sp.Expr], data: Data) -> Scope:
    sizes_of_data = [sizes.log_size(value) for value in data.scalars.values()]
    return Scope(meanings, 10 ** min(max(sizes_of_data, default=0), 300))


class Reader(Formulas):
    def __init__(
        self, scope: Scope, data: Data, rounding: Rounding = "none", component: int | None = None
    ) -> None:
        super().__init__(scope, component)
        self.data = data
        self.rounding = rounding

    def number(self, node: Node, *, along_lists: bool = False) -> Number:
        """A formula, or a number with the unit of its last digit if it is read as rounded."""
        rounded = self.rounded(factors_of(_unwrapped(node)))
        return rounded or Number(self.value(node) if along_lists else self.scalar(node))

    def rounded(self, factors: Sequence[Factor]) -> Number | None:
        """The number that these factors spell, such as `5.83 * 10^-1`, if it is read as rounded."""
        if self.rounding == "none" or not 1 <= len(factors) <= 2:
            return None
        node, shift = _unwrapped(factors[0].node), _power_of_ten(factors[1]) if factors[1:] else 0
        if shift is None:
            return None
        if node.type == "signed":
            inner = self.rounded([*factors_of(node.children[1]), *factors[1:]])
            return inner and (replace(inner, value=-inner.value) if node.children[0].text == "-" else inner)
        if node.type == "product" and len(factors) == 1:
            return self.rounded(factors_of(node))
        marks = []
        while node.type == "postfix" and node.children[1].text != "!":
            marks.append(node.children[1].text)
            node = node.children[0]
        if node.type != "NUMBER":
            return None
        numeral = sizes.numeral(node, shift - 2 * marks.count("%"))
        if "..." in marks:
            # The digits before an ellipsis may have been cut off or rounded.
            return Number(numeral.value, 2 * numeral.unit)
        return None if numeral.is_exact and self.rounding != "all" else Number(numeral.value, numeral.unit)

    def named(self, call: FamilyCall) -> Named:
        """A family with its arguments bound."""
        family = call.family
        names = (
            [f"p{i + 1}" for i in range(len(call.positional))] if family is MULTINOMIAL else family.parameters
        )
        positional = [self.number(node, along_lists=True) for node in call.positional]
        named = {
            _lower(name, family): self.number(node, along_lists=True) for name, node in call.named.items()
        }
        given = {_parameter(family, name) for name in named}
        for name, default in call.defaults.items():
            if _parameter(family, name) not in given:
                named[name] = Number(sp.Integer(default))
        try:
            arguments = family.bind([n.value for n in positional], {k: n.value for k, n in named.items()})
        except CaseError as error:
            raise call.node.error(error.message) from None
        if any(argument.has(sp.zoo, sp.nan, sp.I) for argument in arguments):
            raise call.node.error(f"{family.name} needs a positive spread, rate or scale")
        return Named(family, arguments, (*zip(names, positional, strict=False), *named.items()))

    def agree(self, first: sp.Expr, second: sp.Expr) -> bool:
        return bool(self.data.put_into(first) == self.data.put_into(second))

    def other_call(self, node: Node) -> sp.Expr:
        if routine := routine_in(node):
            return self._asked(routine)
        if family := family_called(node.callee) if len(node.callee) > 2 else None:
            raise node.error(
                f"{family.name}(...) is a distribution, and cannot be part of a formula; "
                f"its density at t is d{family.name.lower()}(t, ...)"
            )
        if node.callee[:1].isupper() and (hint := suggestion(node.callee, FAMILIES)):
            raise node.error(f'unknown family "{node.callee}"{hint}')
        return super().other_call(node)

    def method(self, node: Node) -> sp.Expr:
        is_list = self.scope.lookup(node.children[0].text) is not None and not node.items()
        routine = None if is_list else routine_in(node)
        return self._asked(routine) if routine else super().method(node)

    def _asked(self, routine: Routine) -> sp.Expr:
        exact = copy(self)
        exact.rounding = "none"
        named = exact.named(routine.of)
        node, asks = routine.of.node, routine.asks
        at = self.value(routine.at) if routine.at else sp.S.Half
        if asks == "interval":
            if self.component is None:
                raise node.error("this gives an interval, and one number is needed")
            asks, at = "quantile", (1 + at) / 2 if self.component else (1 - at) / 2
        function = Function(lambda point, *arguments: family_formula(asks, named.family, point, arguments))
        return self.apply(function, node, at, *named.arguments)


def _parameter(family: Family, name: str) -> str:
    return family.spellings[name].parameter if name in family.spellings else name


def _lower(name: str, family: Family) -> str:
    """The family's own spelling of an argument's name."""
    usual = {"sigma2": "var", "std": "sd", "stdev": "sd", "prec": "precision", "lam": "lambda", "x_m": "xm"}
    # The posterior's own arguments often carry a mark, as in `mu_n` or `alpha_post`.
    bare = re.sub("_(n|0|1|post|new)", "", name.lower())
    spelling = usual.get(bare, bare)
    return spelling if _parameter(family, spelling) in family.parameters else name


def _unwrapped(node: Node) -> Node:
    node = node.bare()
    return _unwrapped(node.items()[0]) if node.callee in WRAPPERS and len(node.items()) == 1 else node


def _power_of_ten(factor: Factor) -> int | None:
    node = factor.node.bare()
    if factor.operator == "/" or node.type != "power" or node.children[0].text != "10":
        return None
    exponent, sign = node.children[2].bare(), ""
    if exponent.type == "signed":
        sign, exponent = exponent.children[0].text, exponent.children[1]
    return int(sign + exponent.text) if exponent.text.isdecimal() and len(exponent.text) < 12 else None
