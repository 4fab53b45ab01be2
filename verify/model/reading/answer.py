"""One answer: a number, an interval, a set of modes, a word or a distribution, as its quantity needs."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from verify.language.formulas import vector_items
from verify.language.lists import open_lists
from verify.language.nodes import Node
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
        bare = node.bare()
        items = bare.operands if bare.operators == ["to"] else vector_items(node) or bare.series("listing")
        if node.type == "pieces":
            items = node.operands
        if bare.type == "chain" and len(bare.operands) == 3 and set(bare.operators) <= {"<", "<="}:
            items = bare.operands[::2]
        if len(items) == 2:
            return self._number(items[0]), self._number(items[1])
        if len(items) == 1 and any(vector_items(part) or part.text == "interval" for part in node.walk()):
            readers = (Reader(self.reader.scope, self.reader.data, component=index) for index in (0, 1))
            low, high = (self._number(node, reader) for reader in readers)
            if low != high:
                return low, high
        raise node.error("an interval is needed here, written [low, high] with decimal points")
