"""The factors of a product, and the ways of writing one that people read differently."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from verify.language.errors import CaseError
from verify.language.nodes import Node

BIG_OPERATORS = {"∑": "sum", "sum": "sum", "∏": "prod", "prod": "prod"}
_CLOSED = ("group", "call", "binary")


@dataclass(frozen=True, slots=True)
class Factor:
    """`operator` is `*`, `/`, or empty where the factor merely stands after the one before."""

    operator: str
    node: Node

    @property
    def touches(self) -> bool:
        return not self.operator and not self.node.spaced


def factors_of(node: Node) -> list[Factor]:
    if node.type != "product":
        return [Factor("*", node)]
    factors, operator = [], "*"
    for child in node.children:
        if child.type == "TIMES":
            operator = child.text
        else:
            factors.append(Factor(operator, child))
            operator = ""
    return factors


def big_operator(node: Node) -> str | None:
    """`sum` or `prod`, if the node is such a sign with the first factor that follows it."""
    return BIG_OPERATORS.get(node.children[0].text) if node.type == "prefixed" else None


def refuse_ambiguity(factors: list[Factor]) -> None:
    for index in range(1, len(factors)):
        before, factor = factors[index - 1], factors[index]
        if factor.operator == "*":
            continue
        for check in (_after_divisor, _after_exponent, _after_function, _after_number):
            if cut := check(before, factor):
                last = [factor, *takewhile(lambda later: later.touches, factors[index + 1 :])][-1]
                raise two_readings(factors[0].node, cut, before.node, last.node)


def two_readings(first: Node, cut: Node, middle: Node, last: Node) -> CaseError:
    """From `first` to `last`, a bracket could close after `middle`, or open at `cut`."""
    source = first.source
    head, inner = source[first.start : cut.start], source[cut.start : middle.end]
    tail = source[middle.end : last.end].rstrip()
    return cut.error(
        f'"{head}{inner}{tail}" could mean ({head}{inner.rstrip()}) {tail.strip()} or '
        f"{head.rstrip()}({inner}{tail}); write the one that you mean"
    )


def _after_divisor(before: Factor, factor: Factor) -> Node | None:
    """`1/2p`."""
    return (
        before.node if before.operator == "/" and factor.touches and not big_operator(before.node) else None
    )


def _after_exponent(before: Factor, factor: Factor) -> Node | None:
    """`e^-2t`, `e^2t` and `x^1/2`, but not `p^7(1-p)`, `p^7q^5` or the LaTeX `\\sigma^2\\mu`."""
    if before.node.type != "power":
        return None
    exponent, after = before.node.children[2], factor.node
    if factor.operator == "/" and exponent.written == "1" and after.type == "NUMBER":
        return exponent
    if not factor.touches:
        return None
    if exponent.source[exponent.end - 1 : exponent.end] in ")]}" or _last(exponent).type == "CLOSE":
        return None
    if _first(after).type == "OPEN":
        return None
    if exponent.type == "signed":
        return exponent
    is_latex = len(exponent.written) == 1 and "\\" in after.source
    return exponent if after.type in ("NAME", "NUMBER") and not is_latex else None


def _after_function(before: Factor, factor: Factor) -> Node | None:
    """`sin 2x`, `√2π` and `ln 35/286`."""
    if before.node.type != "prefixed" or big_operator(before.node):
        return None
    argument = before.node.children[-1]
    if argument.type in _CLOSED:
        return None
    if factor.operator == "/":
        is_root = before.node.children[0].text == "sqrt"
        return None if is_root or factor.node.spaced else argument
    return None if factor.node.type in ("prefixed", "call") else argument


def _after_number(before: Factor, factor: Factor) -> None:
    """`2 3`, `1 1/2` and `2\\frac{1}{2}`."""
    first, second = before.node, factor.node
    if first.type != "NUMBER" or factor.operator:
        return
    if second.type == "NUMBER":
        raise second.error(
            f'"{first.text}" and "{second.text}" stand side by side; put an operator or a comma between them'
        )
    if second.type == "binary" and second.children[0].text == "\\frac":
        whole, top, bottom = (part.bare().text for part in (first, *second.children[1:]))
        if (whole + top + bottom).isdigit() and top and (len(top), top) < (len(bottom), bottom):
            raise first.error(
                f"this could mean {whole} + {top}/{bottom} or {whole} * {top}/{bottom}; "
                "write the one that you mean"
            )


def _first(node: Node) -> Node:
    return _first(node.children[0]) if node.children else node


def _last(node: Node) -> Node:
    return _last(node.children[-1]) if node.children else node
