"""The grammar: tokens to a tree. Models, claims and data formulas all share it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, cast

from lark import Lark
from lark.exceptions import UnexpectedToken
from lark.lexer import Lexer

from verify.language.errors import CaseError
from verify.language.nodes import Node, branch
from verify.language.scope import Scope
from verify.language.tokens import ENDS_OPERAND
from verify.language.vocabulary import is_function

# Deeper trees would exhaust Python's stack in the code that walks them, SymPy's included.
MAX_DEPTH = 90

_GRAMMAR = """
?pieces: clauses (SEMICOLON clauses)*
?clauses: listing (CLAUSE listing)*
?listing: logic (COMMA logic)*
?logic: chain ((AND | OR) chain)*
?chain: pair (RELATION pair)*
?pair: sum | sum PAIR sum
?sum: term (SIGN term)*
?term: product | SIGN term -> signed
?product: power (TIMES operand | power)*
?operand: power | SIGN operand -> signed
?power: postfix | postfix CARET operand | PREFIX script* operand -> prefixed
script: (UNDER | CARET) atom
?postfix: atom | postfix POSTFIX | postfix METHOD group -> method
?atom: NUMBER | NAME | BUILTIN | group | CALL group -> call | BINARY atom atom -> binary
group: OPEN pieces? CLOSE
%declare SEMICOLON CLAUSE COMMA AND OR RELATION PAIR SIGN TIMES CARET PREFIX UNDER POSTFIX METHOD
%declare NUMBER NAME BUILTIN CALL BINARY OPEN CLOSE
"""
_STARTS_OPERAND = frozenset({"NUMBER", "NAME", "BUILTIN", "OPEN", "BINARY", "PREFIX", "CARET", "UNDER"})


class _Scanned(Lexer):
    """Hands Lark the tokens that are already cut."""

    def __init__(self, settings: object) -> None:
        pass

    def lex(self, tokens: Any, *_: Any) -> Iterator[Any]:
        yield from tokens


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="pieces", parser="lalr", lexer=_Scanned, tree_class=branch)


def parse(tokens: Sequence[Node], scope: Scope) -> Node:
    """The tree of a non-empty run of tokens. `scope` tells a product `p(1-p)` from a call `f(1-p)`."""
    if len(tokens) == 1 and tokens[0].type == "NUMBER":
        return tokens[0]
    classified = _classified(tokens, scope)
    state = _parser().parse_interactive().parser_state
    for index, token in enumerate(classified):
        try:
            state.feed_token(cast(Any, token))
        except UnexpectedToken:
            raise _unexpected(token, classified[index - 1] if index else None) from None
    last = classified[-1]
    try:
        tree: Node = state.feed_token(cast(Any, last.respelled("$END")), is_end=True)
    except UnexpectedToken:
        message = f'the text ends after "{last.written}"; finish it, or remove that'
        raise CaseError(message, last.source, last.end) from None
    if tree.depth > MAX_DEPTH:
        raise tree.error("this formula is nested too deeply")
    return tree


def _unexpected(token: Node, before: Node | None) -> CaseError:
    if before is None:
        return token.error(f'something is missing before "{token.written}"')
    if before.type in ENDS_OPERAND:
        return token.error(f'"{token.written}" cannot follow "{before.written}" here')
    return token.error(f'something is missing between "{before.written}" and "{token.written}"')


def _classified(tokens: Sequence[Node], scope: Scope) -> list[Node]:
    """The tokens with each word made a name, a function, or the names that were run together in it."""
    done: list[Node] = []
    indices = {tokens[i].text for i in range(1, len(tokens)) if _binds_index(tokens, i)}
    for index, token in enumerate(tokens):
        if token.type == "WORD":
            done.append(token.respelled("NAME"))
        elif token.type in ("NAME", "BUILTIN"):
            after = tokens[index + 1] if index + 1 < len(tokens) else None
            before = done[-1] if done else None
            done += [token] if token.text in indices else _word(token, before, after, scope)
        else:
            done.append(token)
    return done


def _binds_index(tokens: Sequence[Node], index: int) -> bool:
    before = tokens[index - 1]
    return before.text in ("for", "_") or (before.type == "OPEN" and tokens[index - 2].type == "UNDER")


def _word(token: Node, before: Node | None, after: Node | None, scope: Scope) -> list[Node]:
    word = token.text
    opens = after is not None and after.type == "OPEN" and after.text in "([{"
    if word in ("U", "u") and opens and before and before.type == "CLOSE" and after and after.listed:
        return [token.respelled("OR", "∪")]
    if opens and after and after.listed:
        return [token.respelled("CALL")]
    if scope.lookup(word, builtin=token.type == "BUILTIN") is not None:
        return [token]
    if is_function(word):
        prefix = after is not None and after.type in _STARTS_OPERAND
        return [token.respelled("CALL" if opens else "PREFIX") if prefix else token]
    if re.fullmatch("(sum|prod|max|min)_[ijk]", word) and after:
        return [token.respelled("PREFIX", word.partition("_")[0])]
    if after and after.type in ("METHOD", "RELATION") and after.text not in "<= >= !=":
        return [token]
    if parts := scope.split(token, before_power=after is not None and after.type == "CARET"):
        return parts[:-1] + _word(parts[-1], parts[-2], after, scope)
    is_limit = before is not None and before.type == "CARET" and len(word) == 1
    return [token.respelled("CALL") if opens and not is_limit else token]
