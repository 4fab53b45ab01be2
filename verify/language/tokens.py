"""Cutting text into tokens. Nothing here depends on the case's names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from verify.language.errors import CaseError
from verify.language.marks import BREAK
from verify.language.nodes import Node
from verify.language.spelling import respell

MAX_CHARACTERS = 50_000
MAX_NESTING = 40

_MODULES = "np|numpy|math|scipy|stats|special|sp|st|ss|sps|sc|sympy|mpmath|mp"
_TOKEN = re.compile(
    rf"""(?P<gap>[\s{BREAK}]*+)(?:
     (?P<NUMBER>(?:[0-9]+(?:\.[0-9]+|\.(?![.*/^\w])|\.(?=[eE][-+]?[0-9]))?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?:(?:{_MODULES})(?:\.|::))+(?P<BUILTIN>[A-Za-z]\w*)
    |(?P<NAME>lower\.tail|log\.p|[^\W\d_]\w*|∞)
    |(?P<OPEN>[(\[{{⌊⌈]) |(?P<CLOSE>[)\]}}⌋⌉]) |(?P<COMMA>,)
    |(?P<PAIR>:|±|\+/?-(?=\s)|\+/-|(?<=[\d%])\s*\+-|\\choose|\\over)
    |(?P<SIGN>[-+]) |(?P<CARET>\.?\^|\*\*) |(?P<TIMES>\.?[*/])
    |(?P<RELATION>[<>=!~]=|=~|[=<>~≈∝≤≥≠∈])
    |(?P<POSTFIX>[!%]|\.\.\.) |(?P<SEMICOLON>;) |(?P<OR>\|\||∪) |(?P<AND>&&?|∩) |(?P<BAR>\|)
    |(?P<BINARY>\\frac|\\binom|\\root) |(?P<PREFIX>[∑∏]) |(?P<UNDER>_)
    |\.(?P<METHOD>[A-Za-z]\w*) |(?P<STRING>'\w*'|"\w*") |(?P<other>.) |$)""",
    re.VERBOSE | re.DOTALL,
)
_STANDARD = {
    "**": "^", ".^": "^", ".*": "*", "./": "/", "+-": "±", "+/-": "±", "==": "=", "~=": "≈", "=~": "≈",
    "≤": "<=", "≥": ">=", "≠": "!=", "∈": "in", "∞": "oo", "lower.tail": "lower_tail", "log.p": "log_p",
}  # fmt: skip
_WORDS = {
    **{word: ("CLAUSE", word) for word in ("on", "for", "if", "observed")},
    **dict.fromkeys(("when", "where"), ("CLAUSE", "if")),
    **dict.fromkeys(("approx", "approximately", "about"), ("RELATION", "≈")),
    **dict.fromkeys(("otherwise", "else", "elsewhere"), ("NAME", "otherwise")),
    "is": ("RELATION", "="),
    "given": ("CLAUSE", "|"),
    "in": ("RELATION", "in"),
    "propto": ("RELATION", "∝"),
    "or": ("OR", "or"),
    "and": ("AND", "and"),
    "to": ("PAIR", "to"),
    "percent": ("POSTFIX", "%"),
}
KEYWORDS = frozenset(_WORDS)
ENDS_OPERAND = frozenset({"NUMBER", "NAME", "BUILTIN", "CLOSE", "POSTFIX"})
_SEPARATORS = frozenset({"COMMA", "SEMICOLON", "RELATION", "CLAUSE"})
_CLOSERS = {"(": ")]", "[": "])", "{": "}", "⌊": "⌋", "⌈": "⌉", "|": "|"}


def scan(text: str) -> list[Node]:
    """The tokens of `text`, with brackets checked."""
    if len(text) > MAX_CHARACTERS:
        raise CaseError(f"this text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    tokens = _tidied(list(_raw_tokens(text)))
    if any(token.type == "BAR" for token in tokens):
        _settle_bars(tokens)
    return _with_decimal_commas(tokens, _enclosures(tokens))


def outermost(tokens: Sequence[Node]) -> Iterator[tuple[int, Node]]:
    """The tokens that are in no bracket, each with its index."""
    depth = 0
    for index, token in enumerate(tokens):
        if token.type in ("OPEN", "CLOSE"):
            depth += 1 if token.type == "OPEN" else -1
        elif depth == 0:
            yield index, token


def _raw_tokens(source: str) -> Iterator[Node]:
    respelled = respell(source)
    text, origins = respelled.text.rstrip(f" \t\r\n;{BREAK}"), respelled.origins
    if text.endswith(".") and not text.endswith(".."):
        text = text[:-1]
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or "gap"
        if kind == "gap":
            return
        word, start = match[kind], origins[match.end("gap")]
        if kind == "other":
            raise CaseError(_stray(word), source, start)
        if kind == "NAME" and word in _WORDS and not text[match.end() :].lstrip().startswith("="):
            kind, word = _WORDS[word]
        elif kind == "STRING":
            kind, word = "NAME", word[1:-1]
        spaced = bool(match["gap"].strip(BREAK))
        yield Node(kind, _STANDARD.get(word, word), source, start, origins[match.end()], spaced)


def _stray(character: str) -> str:
    if character == "∫":
        return 'an integral sign cannot be read here; give its value, or write "f for t in [a, b]" as a case'
    if character == ".":
        return 'this "." is not part of a number; for a product, write "*"'
    return f'"{character}" has no meaning in a formula'


def _tidied(tokens: list[Node]) -> list[Node]:
    """Without the doubled marks of `f, for p > 0`, and with the `if` that `0 otherwise` leaves out."""
    tidy: list[Node] = []
    for token in tokens:
        if token.text == "otherwise":
            tidy += _clause(tidy, token.respelled("CLAUSE", "if"))
        tidy += _clause(tidy, token) if token.type == "CLAUSE" else [token]
    return tidy


def _clause(before: list[Node], token: Node) -> list[Node]:
    if before and before[-1].type in ("COMMA", "CLAUSE"):
        before.pop()
    return [token]


def _settle_bars(tokens: list[Node]) -> None:
    """Make each `|` one side of an absolute value, or else the "given" of a conditional."""
    levels: list[list[int]] = [[]]
    for index, token in enumerate(tokens):
        if token.type == "OPEN":
            levels.append([])
        elif token.type == "BAR":
            levels[-1].append(index)
        elif token.type == "CLOSE" and len(levels) > 1:
            _pair_bars(tokens, levels.pop())
    for bars in levels:
        _pair_bars(tokens, bars)


def _pair_bars(tokens: list[Node], bars: list[int]) -> None:
    unclosed = 0
    for count, index in enumerate(bars):
        token, later = tokens[index], len(bars) - count - 1
        after_operand = index > 0 and tokens[index - 1].type in ENDS_OPERAND
        if after_operand and unclosed:
            token.type, unclosed = "CLOSE", unclosed - 1
        elif not after_operand or (later % 2 and not _reads_as_given(tokens[index + 1 : bars[count + 1]])):
            token.type, unclosed = "OPEN", unclosed + 1
        else:
            token.type = "CLAUSE"


def _reads_as_given(between: Sequence[Node]) -> bool:
    return any(token.type in _SEPARATORS for _, token in outermost(between))


def _enclosures(tokens: list[Node]) -> list[int | None]:
    """For each token, the index of the bracket that it is in."""
    stack: list[int] = []
    enclosures = []
    for index, token in enumerate(tokens):
        enclosures.append(stack[-1] if stack else None)
        if token.type == "OPEN":
            stack.append(index)
            if len(stack) > MAX_NESTING:
                raise token.error(f"brackets are nested more than {MAX_NESTING} deep")
        elif token.type == "CLOSE":
            if not stack:
                raise token.error(
                    f'this "{token.text}" closes nothing; remove it, or add its opening bracket'
                )
            if token.text not in _CLOSERS[opening := tokens[stack.pop()].text]:
                raise token.error(f'this "{token.text}" closes a "{opening}"; write "{_CLOSERS[opening][0]}"')
        elif stack and token.type in _SEPARATORS:
            tokens[stack[-1]].listed = True
    if stack:
        token = tokens[stack[-1]]
        raise token.error(f'this "{token.text}" is never closed; add "{_CLOSERS[token.text][0]}"')
    return enclosures


def _with_decimal_commas(tokens: list[Node], enclosures: list[int | None]) -> list[Node]:
    """Join `0,5833` into one number wherever a comma cannot separate the items of a list."""
    # The semicolon of `Beta(p; 8,6)` only sets the variable apart.
    with_semicolons = {
        opening
        for index, opening in enumerate(enclosures)
        if tokens[index].type == "SEMICOLON" and (opening != index - 2 or tokens[index - 1].type != "NAME")
    }
    joined: list[Node] = []
    for index, token in enumerate(tokens):
        if token.type == "NUMBER" and (text := _with_comma(joined[-2:], token)):
            opening = enclosures[index]
            if opening in with_semicolons or _holds_one_number(tokens, opening, index):
                whole = joined[-2]
                if [after.text for after in tokens[index + 1 : index + 4]] != ["*", "10", "^"]:
                    _refuse_thousands(whole, text)
                whole.text, whole.end = text.replace(",", "."), token.end
                joined.pop()
                continue
        joined.append(token)
    return joined


def _with_comma(before: list[Node], part: Node) -> str | None:
    if len(before) < 2 or before[1].type != "COMMA" or before[1].spaced or part.spaced:
        return None
    text = f"{before[0].text},{part.text}"
    return text if re.fullmatch(r"[0-9]+,[0-9]+([eE][-+]?[0-9]+)?", text) else None


def _holds_one_number(tokens: list[Node], opening: int | None, index: int) -> bool:
    if opening is None:
        # Except between conditions, as in `0<a<1,0<b<1`.
        return not any(token.text in ("<", "<=", ">", ">=") for token in tokens[index + 1 : index + 2])
    before = tokens[opening - 1]
    is_operand = before.type in ("CARET", "BINARY", "CLOSE", "TIMES") or before.text == "sqrt"
    return opening > 0 and is_operand and tokens[opening].text != "["


def _refuse_thousands(token: Node, text: str) -> None:
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", text):
        readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        raise token.error(f'"{text}" could be {readings}; write the one that you mean')
