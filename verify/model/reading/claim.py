"""A claim's text to a `Claim`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import sympy as sp

from verify.language.errors import CaseError
from verify.language.nodes import Node
from verify.language.syntax import parse
from verify.language.tokens import outermost
from verify.language.vocabulary import is_function
from verify.model.reading.answer import INTERVAL_QUANTITIES, AnswerReader
from verify.model.reading.quantity import QuantityReader
from verify.model.reading.reader import Reader, Rounding, scope_of
from verify.model.reading.values import tokens_of
from verify.model.reading.wording import claim_text
from verify.model.statements import Answer, Claim, EstimatorRun, Number, Problem, Quantity, Relation

MAX_LINKS = 30

_EQUALS = ("=", "≈", "∝", "~")
# What books call a probability or a density, as in `marginal = P(X = 6) = 35/286`.
_LETTERS = ("P", "Pr", "p", "f", "f_X", "f_Y", "g", "h", "m", "pi")
_ORDER = ("<", "<=", ">", ">=", "!=")


@dataclass(frozen=True)
class _Link:
    """One step of a chain: a relation, and the tokens up to the next."""

    sign: Node
    tokens: Sequence[Node]


def read_quantity(text: str, problem: Problem) -> Quantity | EstimatorRun:
    return QuantityReader(problem, _reader(problem)).read(tokens_of(text))


def read_claim(text: str, problem: Problem) -> Claim:
    tokens, reader = _with_equals(tokens_of(text)), _reader(problem)
    first = next((index for index, token in outermost(tokens) if token.type == "RELATION"), None)
    if not first:
        raise tokens[0].error('a claim is a quantity, a relation and an answer, as in "mean = 4/7"')
    quantity = QuantityReader(problem, reader).read(tokens[:first])
    sign = tokens[first].respelled("RELATION", "=") if tokens[first].text == "in" else tokens[first]
    return _ClaimReader(problem, reader, quantity).read(text, [sign, *tokens[first + 1 :]])[0]


def read_answer(text: str, quantity: Quantity | EstimatorRun, problem: Problem) -> Claim:
    """The claim that `quantity` is `text`, which may repeat the quantity or start with a relation."""
    return read_working(text, quantity, problem)[0]


def read_working(text: str, quantity: Quantity | EstimatorRun, problem: Problem) -> tuple[Claim, list[Node]]:
    """As `read_answer`, with the tree of each step as it was typed."""
    tokens = _with_equals(tokens_of(text))
    if tokens[0].type != "RELATION":
        tokens = [tokens[0].respelled("RELATION", "="), *tokens]
    return _ClaimReader(problem, _reader(problem), quantity).read(text, tokens)


def _with_equals(tokens: list[Node]) -> list[Node]:
    """`mean: 4/7 (≈ 0.571)` as `mean = 4/7 ≈ 0.571`."""
    for index, token in outermost(tokens):
        if token.text == ":" and index and tokens[index - 1].type != "NUMBER":
            tokens[index] = token.respelled("RELATION", "=")
    for index, (token, after) in enumerate(pairwise(tokens)):
        if token.text == "(" and after.text in _EQUALS and not any(t.text == ")" for t in tokens[index:-1]):
            return tokens[:index] + tokens[index + 1 : -1] if tokens[-1].text == ")" else tokens
    return tokens


def _reader(problem: Problem) -> Reader:
    return Reader(scope_of(problem.names | problem.definitions, problem.data), problem.data)


def _links(tokens: list[Node]) -> list[_Link]:
    """Cut at each equals sign, up to a clause such as `for p = 0`; of `= ≈`, the second sign counts."""
    cuts = [0]
    for index, token in outermost(tokens):
        if token.type == "CLAUSE" and token.text != "|":
            break
        if index and token.type == "RELATION" and token.text in _EQUALS:
            cuts.append(index)
    if len(cuts) > MAX_LINKS:
        raise tokens[cuts[MAX_LINKS]].error(f"a chain may have at most {MAX_LINKS} steps")
    links = [_Link(tokens[a], tokens[a + 1 : b]) for a, b in zip(cuts, [*cuts[1:], len(tokens)], strict=True)]
    if not links[-1].tokens:
        sign = links[-1].sign
        raise CaseError(f'an answer must follow "{sign.written}"', sign.source, sign.end)
    return [link for link in links if link.tokens]


@dataclass(frozen=True)
class _ClaimReader:
    problem: Problem
    reader: Reader
    quantity: Quantity | EstimatorRun

    @property
    def target(self) -> Quantity:
        return self.quantity.target if isinstance(self.quantity, EstimatorRun) else self.quantity

    def read(self, text: str, tokens: list[Node]) -> tuple[Claim, list[Node]]:
        links = _links(tokens)
        while len(links) > 1 and self._is_label(links[0].tokens):
            label = links.pop(0)
            # In `∝ f(p) = ...` the answer is what the label stands for, so the first sign still holds.
            if links[0].sign.text == "=" and label.sign.text != "=":
                links[0] = _Link(label.sign, links[0].tokens)
        relation = self._relation(links)
        trees = [parse(self._without_label(link.tokens), self.reader.scope) for link in links]
        trees[-1], tolerance = self._without_tolerance(trees[-1])
        answers = [self._answer(link.sign, tree) for link, tree in zip(links, trees, strict=True)]
        signs = [self._shown(link.sign, relation) for link in links]
        reading = claim_text(self.quantity, list(zip(signs, answers, strict=True)), tolerance, self.problem)
        return Claim(text, self.quantity, relation, tuple(answers), tolerance, reading), trees

    def _answer(self, sign: Node, tree: Node) -> Answer:
        rounding: Rounding = "all" if self._is_approximate(sign) else "decimals"
        reader = Reader(self.reader.scope, self.reader.data, "none" if sign.text in _ORDER else rounding)
        answer = AnswerReader(self.target, self.problem.parameters, reader).read(tree)
        if sign.text in _ORDER and not isinstance(answer, Number):
            raise sign.error(f'"{sign.written}" compares numbers; use "=" here')
        return answer

    def _shown(self, sign: Node, relation: Relation) -> str:
        if relation not in ("=", "≈"):
            return relation
        return "≈" if self._is_approximate(sign) else "="

    def _is_approximate(self, sign: Node) -> bool:
        return sign.text == "≈" or (sign.text == "~" and self.target.name != "posterior")

    def _relation(self, links: list[_Link]) -> Relation:
        signs = [link.sign for link in links]
        if signs[0].text in _ORDER and len(links) == 1:
            return cast(Relation, signs[0].text)
        if signs[0].text not in _EQUALS:
            raise signs[-1].error("a chain can only join equal things; make this a claim of its own")
        proportional = [sign for sign in signs if sign.text == "∝"]
        if proportional and self.target.name != "posterior":
            raise proportional[0].error('"∝" is for a prior or a posterior; a number needs "="')
        if proportional and signs[0].text != "∝":
            raise proportional[0].error('give "=" and "∝" as two claims')
        return "∝" if proportional else "≈" if self._is_approximate(signs[0]) else "="

    def _without_tolerance(self, tree: Node) -> tuple[Node, sp.Expr | None]:
        if tree.operators != ["±"]:
            return tree, None
        answer, node = tree.operands
        if self.target.name in INTERVAL_QUANTITIES and not any(part.listed for part in answer.walk()):
            return tree, None
        if self.target.name == "posterior":
            raise node.error("a tolerance applies to numbers, not to a distribution")
        tolerance = self.reader.data.put_into(self.reader.scalar(node))
        if not (tolerance.is_number and tolerance.is_nonnegative):
            raise node.error("a tolerance is a number, zero or more")
        return answer, tolerance

    def _without_label(self, tokens: Sequence[Node]) -> Sequence[Node]:
        """Without the `p in` of `p in [0.3, 0.8]`."""
        is_member = len(tokens) > 2 and tokens[1].text == "in" and self._is_label(tokens[:1])
        return tokens[2:] if is_member else tokens

    def _is_label(self, tokens: Sequence[Node]) -> bool:
        """Whether a link only names the answer, as do `ans`, `p`, `mu_n`, `sigma_n^2` and `E[p | x]`."""
        if tokens[0].type != "NAME" and [token.type for token in tokens[1:3]] != ["POSTFIX", "NAME"]:
            return False
        try:
            named = QuantityReader(self.problem, self.reader).read(tokens)
        except CaseError:
            return self._is_free_label(tokens)
        if isinstance(named, Quantity) and named.name == "value":
            return False
        if _meaning(named) not in (_meaning(self.quantity), _meaning(self.target)):
            raise tokens[0].error(f'"{named.text}" is another quantity than {self.quantity.text}; give one')
        return True

    def _is_free_label(self, tokens: Sequence[Node]) -> bool:
        scope, first = self.reader.scope, tokens[0]
        if first.type != "NAME":
            return False
        meaning = scope.lookup(first.text)
        is_unknown = meaning is None and not scope.split(first, before_power=False)
        if len(tokens) > 1 and tokens[1].text in "([" and len(list(outermost(tokens))) == 1:
            return first.text in _LETTERS and (is_unknown or tokens[1].listed)
        if len(tokens) > 1 and all(token.type == "NAME" for token in tokens):
            return is_unknown and not is_function(first.text)
        marks = "".join(token.text for token in tokens[1:] if token.text not in "{}")
        if is_unknown:
            return marks in ("", "*", "^*", "^2")
        return meaning in self.problem.parameters and marks in ("", "*", "^*")


def _meaning(quantity: Quantity | EstimatorRun) -> object:
    if isinstance(quantity, Quantity) and quantity.name == "E":
        return Quantity("mean", quantity.prior, quantity.subjects)
    return quantity
