"""The right-hand side of a `~`: a family, a mixture, a table, a formula or pieces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from verify.language.nodes import Node, split_arguments
from verify.language.products import Factor, factors_of, refuse_ambiguity
from verify.model.families import FAMILIES, POINT
from verify.model.measure import Span
from verify.model.reading.family_names import family_called
from verify.model.reading.ranges import read_spans, refuse_overlap
from verify.model.reading.reader import Reader
from verify.model.reading.routines import FamilyCall, Routine, frozen_family, routine_in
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
    pieces = [piece for piece in map(_taken_apart, rows) if not (piece.otherwise and piece.body.text == "0")]
    if not pieces:
        raise node.error("this density is zero everywhere")
    if any(piece.otherwise for piece in pieces):
        return Distribution(variables, (_formula_term(node, (), reader),))
    if len(pieces) > 1 and (bare := next((piece for piece in pieces if not piece.ranges), None)):
        raise bare.body.error('each piece needs its range, as in "2p on [0, 1/2]"')
    spans = [read_spans(piece.ranges, variables, reader) if piece.ranges else () for piece in pieces]
    refuse_overlap([(piece.body, span) for piece, span in zip(pieces, spans, strict=True)])
    if reader.rounding != "none" and len(pieces) > 1 and node.bare().callee == "cases" and _runs_on(spans):
        return Distribution(variables, (_formula_term(node, (), reader),))
    terms = [
        term
        for piece, span in zip(pieces, spans, strict=True)
        for term in _Terms(variables, span, reader).read(piece.body)
    ]
    events = [reader.condition(piece.observed) for piece in pieces if piece.observed]
    return Distribution(variables, tuple(terms), sp.And(*events) if events else None)


def _runs_on(spans: Sequence[tuple[Span, ...]]) -> bool:
    """A claimed case such as `p < 1/2` is meant within the support, and not down to minus infinity."""
    return any(span.low == -sp.oo or span.high == sp.oo for row in spans for span in row)


def _taken_apart(node: Node) -> _Piece:
    body, *clauses = node.series("clauses")
    body, *ranges = body.series("listing")
    if ranges and ranges[0].bare().type not in ("chain", "logic"):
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


@dataclass(frozen=True)
class _Terms:
    variables: tuple[sp.Symbol, ...]
    spans: tuple[Span, ...]
    reader: Reader

    def read(self, body: Node) -> list[Term]:
        body = body.bare()
        if body.callee.lower() in ("discrete", "table"):
            return self._table(body)
        is_word = body.type == "NAME" and len(body.text) > 2 and self.reader.scope.lookup(body.text) is None
        if is_word and (family := family_called(body.text)):
            raise body.error(f"a family needs its arguments: {family.name}({', '.join(family.parameters)})")
        if not (terms := self._mixture(body, alone=True)):
            return [_formula_term(body, self.spans, self.reader)]
        if len(self.variables) > 1:
            raise body.error("a family describes one variable; give each its own statement")
        return terms

    def _mixture(self, node: Node, *, alone: bool) -> list[Term]:
        """The components of a sum that holds a family; nothing if it is all a formula."""
        addends = node.series("sum")
        found = [self._weighted(factors_of(a.bare()), alone=alone and len(addends) == 1) for a in addends]
        if not any(found):
            return []
        if node.type == "sum" and "-" in node.operators:
            raise node.error("the components of a mixture are added, with positive weights")
        return [
            term
            for addend, terms in zip(addends, found, strict=True)
            for term in terms or [Term(ONE, self.reader.value(addend), self.spans)]
        ]

    def _weighted(self, factors: list[Factor], *, alone: bool) -> list[Term]:
        """The last family or bracketed mixture in a product, with the other factors as its weight."""
        for index in reversed(range(len(factors))):
            node, others = factors[index].node.bare(), factors[:index] + factors[index + 1 :]
            if node.type not in ("call", "method", "sum") or factors[index].operator == "/":
                continue
            if self._mentions_variable([other.node for other in others]):
                continue
            if node.type == "sum":
                terms = self._mixture(node, alone=False)
            else:
                call = self._family_in(node, alone=alone, weighted=bool(others))
                terms = [Term(ONE, self.reader.named(call), self.spans)] if call else []
            if terms:
                refuse_ambiguity(factors)
                weight = self.reader.rounded(others) or Number(self.reader.multiplied(others))
                return [replace(term, weight=_times(weight, term.weight)) for term in terms]
        return []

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
        meanings = self.reader.scope.meanings_in(nodes)
        return any(meaning.has(*self.variables) for meaning in meanings)

    def _family_in(self, node: Node, *, alone: bool, weighted: bool) -> FamilyCall | None:
        if routine := routine_in(node):
            # A density function is taken as written, so a range or a lone weight makes it a formula.
            return None if self.spans or (alone and weighted) else self._family_of_density(routine)
        if node.type != "call":
            return None
        if frozen := frozen_family(node):
            return frozen
        positional, named = split_arguments(self._without_variable(node))
        is_whole = alone and not weighted
        if node.callee == "B" and is_whole:
            raise node.error('"B" could be Beta or Binomial; write the one that you mean')
        family = family_called(node.callee)
        is_function = node.callee in ("exp", "gamma", "Gamma") and len(positional) == 1 and not named
        if family is None or (is_function and not is_whole):
            return None
        if self._mentions_variable([*positional, *named.values()]):
            return None
        call = FamilyCall(node, family, positional, named)
        return _settled_normal(call) if node.callee.upper() == "N" else call

    def _family_of_density(self, routine: Routine) -> FamilyCall | None:
        call = routine.of
        if routine.asks != "density" or routine.at is None:
            return None
        if not self._mentions_variable([call.node]):
            usage = f"{call.family.name}({', '.join(call.family.parameters)})"
            raise call.node.error(f"a density function takes {self.variables[0]} first; or write {usage}")
        fixed = not self._mentions_variable(list(call.named.values()))
        return call if fixed and self._is_variable(routine.at) else None

    def _without_variable(self, call: Node) -> Sequence[Node]:
        """The arguments of `Beta(8, 6)`, `Beta(p; 8, 6)` or `Beta(p | 8, 6)`."""
        inner = call.children[1].children[1]
        if inner.operators in ([";"], ["|"]) and self._is_variable(inner.children[0]):
            return inner.children[2].series("listing")
        return call.items()


def _times(outer: Number, inner: Number) -> Number:
    return outer if inner == ONE else inner if outer == ONE else Number(outer.value * inner.value)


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
