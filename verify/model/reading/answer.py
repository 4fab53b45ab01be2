"""One answer: a number, an interval, a set of modes, a word or a distribution, as its quantity needs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from verify.language.calls import vector_items
from verify.language.lists import open_lists
from verify.language.nodes import Node
from verify.language.products import factors_of
from verify.model.reading.distribution import read_distribution
from verify.model.reading.problem import formulas_in
from verify.model.reading.reader import Reader
from verify.model.statements import Answer, Coordinates, Intervals, Number, NumberSet, Quantity, Word

_WORDS = {
    "undefined": Word.UNDEFINED,
    "nan": Word.UNDEFINED,
    "dne": Word.UNDEFINED,
    "improper": Word.IMPROPER,
}
INTERVAL_QUANTITIES = ("interval", "hpd", "predictive_interval")


@dataclass(frozen=True)
class AnswerReader:
    quantity: Quantity
    parameters: tuple[sp.Symbol, ...]
    reader: Reader

    def read(self, node: Node) -> Answer:
        name, word = self.quantity.name, node.bare().text
        if word.lower() in _WORDS and self.reader.scope.lookup(word) is None:
            if _WORDS[word.lower()] is Word.IMPROPER and name != "posterior":
                raise node.error('only a prior or a posterior is "improper"; a number is "oo" or "undefined"')
            return _WORDS[word.lower()]
        if name == "posterior":
            return self._distribution(node)
        if name in INTERVAL_QUANTITIES:
            return self._intervals(node)
        if name == "mode":
            return self._mode(node)
        return self._number(node)

    def _number(self, node: Node, reader: Reader | None = None) -> Number:
        _refuse_likely_slip(node)
        number = (reader or self.reader).number(node)
        if clash := [name for name in self.parameters if number.value.has(name)]:
            raise node.error(f'{self.quantity.name} is a number, so it cannot depend on "{clash[0]}"')
        return number

    def _distribution(self, node: Node) -> Answer:
        found = read_distribution(node, self.quantity.subjects or self.parameters, self.reader)
        if found.observed is not None:
            raise node.error('"observed" belongs in a likelihood')
        for formula in formulas_in(found):
            if lists := open_lists(formula):
                name = min(map(str, lists))
                raise node.error(
                    f'"{name}" is a list, and one number is needed; use sum({name}) or mean({name})'
                )
            if others := [
                name for name in self.parameters if name not in found.variables and formula.has(name)
            ]:
                raise node.error(f'the marginal of {found.variables[0]} cannot depend on "{others[0]}"')
        return found

    def _mode(self, node: Node) -> Answer:
        if not self.quantity.subjects:
            items = vector_items(node) or node.items()
            if len(items) != len(self.parameters):
                raise node.error(f"the joint mode is a point ({', '.join(map(str, self.parameters))})")
            return Coordinates(tuple(map(self._number, items)))
        if node.brackets == "{}" and node.items():
            return NumberSet(tuple(map(self._number, node.items())))
        if node.type == "listing" or (node.type == "logic" and set(node.operators) == {"and"}):
            return NumberSet(tuple(map(self._number, node.operands)))
        return self._number(node)

    def _intervals(self, node: Node) -> Intervals:
        is_union = node.type == "logic" and set(node.operators) <= {"∪", "and"}
        return Intervals(tuple(map(self._ends, node.operands if is_union else [node])))

    def _ends(self, node: Node) -> tuple[Number, Number]:
        items = _interval_items(node)
        if len(items) == 2:
            return self._number(items[0]), self._number(items[1])
        if node.operators == ["±"]:
            if any("." in factor.node.text for side in node.operands for factor in factors_of(side)):
                raise node.error('with rounded numbers "±" is a tolerance; write an interval as [low, high]')
            centre, reach = (self._number(side).value for side in node.operands)
            return Number(centre - reach), Number(centre + reach)
        if len(items) == 1 and any(vector_items(part) or part.text == "interval" for part in node.walk()):
            readers = (Reader(self.reader.scope, self.reader.data, component=index) for index in (0, 1))
            low, high = (self._number(node, reader) for reader in readers)
            if low != high:
                return low, high
        raise node.error("an interval is needed here, written [low, high]")


def _interval_items(node: Node) -> Sequence[Node]:
    """The ends in `[a, b]`, `a to b`, `a - b`, `a < p < b` or `(0,316, 0,808)`."""
    bare = node.bare()
    if bare.operators in (["to"], [";"]):
        return bare.operands
    if bare.operators == ["-"] and all(end.type in ("NUMBER", "postfix", "signed") for end in bare.operands):
        return bare.operands
    if bare.type == "chain" and len(bare.operands) == 3 and set(bare.operators) <= {"<", "<="}:
        return bare.operands[::2]
    items = vector_items(node) or bare.series("listing")
    if [item.spaced for item in items[1:]] == [False, True, False] and all(i.text.isdecimal() for i in items):
        return [a.respelled("NUMBER", f"{a.text}.{b.text}") for a, b in (items[:2], items[2:])]
    return items


def _refuse_likely_slip(node: Node) -> None:
    """Answers that have a meaning as they stand, but most likely not the one intended."""
    if node.type not in ("sum", "product"):
        return
    text = re.sub(r"[{}$]", "", node.written.replace("−", "-"))
    if match := re.fullmatch(r"([1-9]\.\d\d+) ?e ?\^\(?([-+]?\d+)\)?", text):
        number, power = match.groups()
        raise node.error(
            f"this could mean {number}e{power} or {number} exp({power}); write the one that you mean"
        )
    if match := re.fullmatch(r"([\d.]+) ?[*×·] ?10(-\d+)", text):
        raise node.error(f'a "^" seems to be missing; for a power of ten, write {match[1]}e{match[2]}')
    if match := re.fullmatch(r"(\d+/\d+|[\d.]+%?) \(([\d.]*\.\d+%?|\d+%|\d+/\d+)\)", text):
        first, second = match.groups()
        raise node.error(
            f"this could mean {first} = {second} or {first} * {second}; write the one that you mean"
        )
