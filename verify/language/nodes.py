"""The tokens of a text and the branches of its tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from verify.language.errors import CaseError


@dataclass(slots=True, eq=False)
class Node:
    """A token (its `type` is a terminal of the grammar) or a branch (a rule), covering `source[start:end]`.

    `text` is a token's standard spelling. `spaced` says that a space comes first. `listed` marks an opening
    bracket that holds a list or a relation, and so cannot be a factor.
    """

    type: str
    text: str
    source: str
    start: int
    end: int
    spaced: bool = False
    children: Sequence[Node] = ()
    depth: int = 0
    listed: bool = False

    @property
    def written(self) -> str:
        return self.source[self.start : self.end].strip()

    @property
    def operands(self) -> Sequence[Node]:
        return self.children[::2]

    @property
    def operators(self) -> list[str]:
        return [child.text for child in self.children[1::2]]

    @property
    def brackets(self) -> str:
        """A group's two brackets, such as `[)`."""
        return self.children[0].text + self.children[-1].text if self.type == "group" else ""

    @property
    def callee(self) -> str:
        """The name that a call calls."""
        return self.children[0].text if self.type == "call" else ""

    def error(self, message: str) -> CaseError:
        return CaseError(message, self.source, self.start)

    def respelled(self, kind: str, text: str | None = None) -> Node:
        text = self.text if text is None else text
        return Node(kind, text, self.source, self.start, self.end, self.spaced)

    def series(self, kind: str) -> Sequence[Node]:
        """The operands if this is a series of that kind, or else itself alone."""
        return self.operands if self.type == kind else (self,)

    def bare(self) -> Node:
        """This node without the brackets that only group it."""
        node = self
        while node.brackets in ("()", "[]", "{}") and len(node.items()) == 1:
            node = node.children[1]
        return node

    def items(self) -> Sequence[Node]:
        """What stands between the commas, or the semicolons, of a group, a call or a bare list."""
        if self.type in ("call", "method"):
            return self.children[-1].items()
        if self.type != "group":
            return self.series("pieces" if self.type == "pieces" else "listing")
        if len(self.children) == 2:
            return ()
        inner = self.children[1]
        return inner.operands if inner.type in ("listing", "pieces") else (inner,)

    def arguments(self) -> tuple[list[Node], dict[str, Node]]:
        return split_arguments(self.items())

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


def split_arguments(items: Sequence[Node]) -> tuple[list[Node], dict[str, Node]]:
    """The arguments that are given by position, and those given as `name = value`."""
    positional, named = [], {}
    for item in items:
        name = _argument_name(item.children[0]) if item.type == "chain" and item.operators == ["="] else None
        if name in named:
            raise item.error(f'"{name}" is given twice')
        if name:
            named[name] = item.children[2]
        else:
            positional.append(item)
    return positional, named


def _argument_name(node: Node) -> str | None:
    if node.type == "power" and node.children[0].type == "NAME" and node.children[2].bare().text == "2":
        return node.children[0].text + "2"
    return node.text if node.type == "NAME" else None


def branch(rule: str, children: Sequence[Node]) -> Node:
    first = children[0]
    # Lark's own helper rules, named with an underscore, grow a child at a time and are then dissolved.
    depth = 0 if rule[0] == "_" else 1 + max([child.depth for child in children])
    return Node(str(rule), "", first.source, first.start, children[-1].end, first.spaced, children, depth)
