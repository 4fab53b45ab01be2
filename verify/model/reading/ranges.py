"""Where a density applies: `[0, 1)`, `integers [1, oo)`, `0 < p < 1` or `p in [0, 1]`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import sympy as sp

from verify.language.nodes import Node
from verify.model.measure import WHOLE_LINE, Kind, Span, point
from verify.model.reading.reader import Reader

_WHOLE_SETS = {"r": WHOLE_LINE, "reals": WHOLE_LINE, "integers": replace(WHOLE_LINE, kind=Kind.INTEGERS)}
# Comparing every pair of pieces grows with the square of their number.
_MAX_COMPARED = 100
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


def read_spans(nodes: Sequence[Node], variables: Sequence[sp.Symbol], reader: Reader) -> tuple[Span, ...]:
    """One span a variable, from ranges in their order or from conditions on them."""
    if all(node.bare().type in ("chain", "logic") for node in nodes):
        spans = dict.fromkeys(variables, WHOLE_LINE)
        for node in map(Node.bare, nodes):
            if "or" in node.operators or "∪" in node.operators:
                raise node.error('give each range its own piece, as in "f on [0, 1]; f on [2, 3]"')
            for part in node.series("logic"):
                _narrow(spans, part.bare(), reader)
        found = tuple(spans.values())
    elif len(nodes) == len(variables):
        found = tuple(_span(node, reader) for node in nodes)
    else:
        raise nodes[0].error(f"give one range for each of {', '.join(map(str, variables))}")
    for index, span in enumerate(found):
        _check(span, variables[index:], nodes[min(index, len(nodes) - 1)])
    return found


def refuse_overlap(pieces: Sequence[tuple[Node, tuple[Span, ...]]]) -> None:
    """Pieces are added up, so two that surely share a stretch, or a whole number, would count it twice."""
    for (_, earlier), (node, later) in combinations(pieces[:_MAX_COMPARED], 2):
        if all(map(_share, earlier, later)):
            raise node.error("this piece overlaps an earlier one; make their ranges meet, or add them with +")


def _share(first: Span, second: Span) -> bool:
    if first.kind is not second.kind or first.kind is Kind.POINT:
        return False
    for low, high in ((first, second), (second, first)):
        gap = high.high - low.low
        touch = first.kind is Kind.INTEGERS and gap == 0 and not (low.low_open or high.high_open)
        if not (touch or gap.is_extended_positive):
            return False
    return True


def _span(node: Node, reader: Reader) -> Span:
    if node.text.lower() in _WHOLE_SETS:
        return _WHOLE_SETS[node.text.lower()]
    is_whole = node.callee.lower() in ("integers", "integer")
    group = node.children[1] if is_whole else node
    if group.brackets not in ("[]", "()", "[)", "(]") or len(group.items()) != 2:
        raise node.error("a range is needed here, such as [0, 1], (0, oo) or integers [1, oo)")
    low, high = (reader.value(end) for end in group.items())
    kind = Kind.INTEGERS if is_whole else Kind.CONTINUOUS
    return Span(low, high, kind, group.brackets[0] == "(", group.brackets[1] == ")")


def _narrow(spans: dict[sp.Symbol, Span], chain: Node, reader: Reader) -> None:
    sides = chain.operands if chain.type == "chain" else ()
    meanings = [reader.scope.lookup(side.text) for side in sides]
    variable = next((name for name in reversed(spans) if name in meanings), None)
    if variable is None:
        raise chain.error(f"a range is needed here, such as 0 < {next(iter(spans))} < 1")
    at = meanings.index(variable)
    if chain.operators == ["in"] and at == 0:
        spans[variable] = _span(sides[1], reader)
        return
    if at > 1 or len(sides) > at + 2 or not set(chain.operators) <= _FLIPPED.keys():
        raise chain.error(f"write the range as low < {variable} < high")
    bounds = [(_FLIPPED[chain.operators[0]], sides[0])] if at else []
    bounds += [(chain.operators[at], sides[at + 1])] if at + 1 < len(sides) else []
    for sign, side in bounds:
        span, end = spans[variable], reader.value(side)
        if sign == "=" and span == WHOLE_LINE:
            spans[variable] = point(end)
        elif sign[0] == ">" and span.low == -sp.oo:
            spans[variable] = replace(span, low=end, low_open=sign == ">")
        elif sign[0] == "<" and span.high == sp.oo:
            spans[variable] = replace(span, high=end, high_open=sign == "<")
        else:
            raise side.error(f"{variable} already has a bound on this side")


def _check(span: Span, unknown: Sequence[sp.Symbol], node: Node) -> None:
    if clash := [name for name in unknown if span.low.has(name) or span.high.has(name)]:
        raise node.error(f'the range of {unknown[0]} cannot depend on "{clash[0]}"')
    width = span.high - span.low
    if width is sp.nan or width.is_extended_negative or (width == 0 and span.kind is Kind.CONTINUOUS):
        raise node.error("this range is empty; the lower end comes first")
