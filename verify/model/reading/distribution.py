"""The right-hand side of a `~`: a family, a mixture, a table, a formula or pieces."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from verify.language.nodes import Node, split_arguments
from verify.language.products import Factor, factors_of, refuse_ambiguity
from verify.model.families import FAMILIES, POINT
from verify.model.measure import Span
from verify.model.reading.family_names import family_called
from verify.model.reading.ranges import read_spans
from verify.model.reading.reader import Reader
from verify.model.reading.routines import FamilyCall, routine_in
from verify.model.statements import Distribution, Named, Number, Term

ONE = Number(sp.S.One)


@dataclass(frozen=True)
class _Piece:
    """A density with its clauses set apart. `otherwise` marks the last row of a `cases`."""

    body: Node
    ranges: Sequence[Node]
    observed: Node | None
    otherwise: bool


def read_distribution(node: Node, variables: tuple[sp.Symbol, ...], reader: Reader) -> Distribution:
    rows = node.bare().items() if node.bare().callee == "cases" else node.series("pieces")
    pieces = [_taken_apart(row) for row in rows]
    terms: list[Term] = []
    for piece in pieces:
        if piece.otherwise and reader.value(piece.body) == 0:
            continue
        if piece.otherwise:
            return Distribution(variables, (_formula_term(node, (), reader),))
        if len(pieces) > 1 and not piece.ranges:
            raise piece.body.error('each piece needs its range, as in "2p on [0, 1/2]"')
        spans = read_spans(piece.ranges, variables, reader) if piece.ranges else ()
        terms += _Terms(variables, spans, reader).read(piece.body)
    if not terms:
        raise node.error("this density is zero everywhere")
    events = [reader.condition(piece.observed) for piece in pieces if piece.observed]
    return Distribution(variables, tuple(terms), sp.And(*events) if events else None)


def _taken_apart(node: Node) -> _Piece:
    body, *clauses = node.series("clauses")
    body, *ranges = body.series("listing")
    if ranges and ranges[0].type not in ("chain", "logic"):
        raise ranges[0].error('a density is needed here, not a list; a range follows "on"')
    observed, otherwise = None, False
    for word, clause in zip(node.children[1::2], clauses, strict=False):
        if word.text == "observed":
            observed = clause
        elif word.text == "|":
            raise word.error('"|" cannot stand here')
        elif clause.text == "otherwise":
            otherwise = True
        else:
            ranges += clause.series("listing")
    return _Piece(body, ranges, observed, otherwise)


def _formula_term(node: Node, spans: tuple[Span, ...], reader: Reader) -> Term:
    """A formula, with a leading rounded constant set apart as its weight."""
    factors = factors_of(node.bare())
    for count in (2, 1):
        weight = reader.rounded(factors[:count])
        rest = factors[count:]
        # The 1.5 of `1.5/2 p` is part of a fraction, not the constant.
        if weight and not (rest and rest[0].operator == "/" and reader.value(rest[0].node).is_number):
            refuse_ambiguity(factors)
            return Term(weight, reader.multiplied(rest), spans)
    return Term(ONE, reader.value(node), spans)


def _addends(node: Node) -> Iterator[tuple[int, list[Factor]]]:
    for sign, addend in zip(["+", *node.operators], node.series("sum"), strict=False):
        yield (-1 if sign == "-" else 1), factors_of(addend.bare())


@dataclass(frozen=True)
class _Terms:
    variables: tuple[sp.Symbol, ...]
    spans: tuple[Span, ...]
    reader: Reader

    def read(self, body: Node) -> list[Term]:
        body = body.bare()
        if body.callee.lower() in ("discrete", "table"):
            return self._table(body)
        addends = list(_addends(body))
        calls = [self._family_in(factors, alone=len(addends) == 1) for _, factors in addends]
        if not any(calls):
            return [_formula_term(body, self.spans, self.reader)]
        if len(self.variables) > 1:
            raise body.error("a family describes one variable; give each its own statement")
        terms = []
        for (sign, factors), call in zip(addends, calls, strict=True):
            refuse_ambiguity(factors)
            if sign < 0:
                raise factors[0].node.error("the components of a mixture are added, with positive weights")
            if call:
                weight = self.reader.rounded(factors[:-1]) or Number(self.reader.multiplied(factors[:-1]))
                terms.append(Term(weight, self.reader.named(call), self.spans))
            else:
                terms.append(Term(ONE, self.reader.multiplied(factors), self.spans))
        return terms

    def _table(self, node: Node) -> list[Term]:
        terms = []
        for row in node.items() or [node]:
            if row.type != "pair" or row.operators != [":"]:
                raise row.error('a table lists "value: probability", as in Discrete(0.2: 0.4, 0.5: 0.6)')
            at = self.reader.scalar(row.children[0])
            shape = Named(POINT, (at,), (("at", Number(at)),))
            terms.append(Term(self.reader.number(row.children[2]), shape, self.spans))
        return terms

    def _is_variable(self, node: Node) -> bool:
        if node.type == "power" and node.children[2].bare().text == "2":
            root = self.reader.scope.lookup(node.children[0].text)
            return root is not None and root**2 in self.variables
        return node.type == "NAME" and self.reader.scope.lookup(node.text) in self.variables

    def _mentions_variable(self, nodes: Sequence[Node]) -> bool:
        names = {part.text for node in nodes for part in node.walk() if part.type == "NAME"}
        meanings = map(self.reader.scope.lookup, names)
        return any(meaning is not None and meaning.has(*self.variables) for meaning in meanings)

    def _family_in(self, factors: list[Factor], *, alone: bool) -> FamilyCall | None:
        """The family that ends a product whose other factors are its weight."""
        node = factors[-1].node
        if factors[-1].operator == "/" or self._mentions_variable([factor.node for factor in factors[:-1]]):
            return None
        if node.type in ("call", "method") and (routine := routine_in(node)):
            # A density function is taken as written, so a weight or a range makes it an ordinary formula.
            is_whole = not self.spans and (len(factors) == 1 or not alone)
            call = routine.of
            is_density = routine.asks == "density" and routine.at and self._is_variable(routine.at)
            fixed = not self._mentions_variable(list(call.named.values()))
            return call if is_whole and is_density and fixed else None
        if node.type != "call":
            return None
        items = self._without_variable(node)
        if node.callee == "B" and len(items) == 2 and alone and len(factors) == 1:
            raise node.error('"B" could be Beta or Binomial; write the one that you mean')
        family = family_called(node.callee)
        is_factor = (
            node.callee in ("exp", "gamma", "Gamma") and len(items) == 1 and not (alone and len(factors) == 1)
        )
        if family is None or is_factor or self._mentions_variable(items):
            return None
        call = FamilyCall(node, family, *split_arguments(items))
        return _settled_normal(call) if node.callee.upper() == "N" else call

    def _without_variable(self, call: Node) -> Sequence[Node]:
        """The arguments of `Beta(8, 6)`, `Beta(p; 8, 6)` or `Beta(p | 8, 6)`."""
        inner = call.children[1].children[1]
        if inner.operators in ([";"], ["|"]) and self._is_variable(inner.children[0]):
            return inner.children[2].series("listing")
        return call.items()


def _settled_normal(call: FamilyCall) -> FamilyCall:
    """`N(5, 2^2)` and `N(0, 1)` mean the same in every book, and `N(5, 4)` does not."""
    if len(call.positional) != 2 or call.family is not FAMILIES["Normal"]:
        return call
    mean, spread = call.positional
    if spread.bare().type == "power" and spread.bare().children[2].bare().text == "2":
        return replace(call, positional=[mean, spread.bare().children[0]])
    if spread.text == "1":
        return call
    raise spread.error(
        f"books disagree on whether {spread.written} is the sd or the variance; write "
        f"Normal({mean.written}, sd={spread.written}) or Normal({mean.written}, var={spread.written})"
    )
