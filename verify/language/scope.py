"""What the words in a formula stand for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import sympy as sp

from verify.language import lists
from verify.language.errors import CaseError, UndeclaredError, suggestion
from verify.language.nodes import Node
from verify.language.vocabulary import CONSTANTS, FUNCTIONS, is_function, mean

# Longer words are not tried as names run together.
_MAX_JOINED = 24
_NEW_OBSERVATION = re.compile("_?(new|next|pred|rep|tilde|star)$")


def _loose(word: str) -> str:
    """`mu_0` and `mu0` are one name, as are `y_bar`, `ybar` and `\\bar y`."""
    return word.replace("_", "")


class Scope:
    """The declared names, each with the symbol or the formula that it stands for.

    `scale` is the size of the largest datum: a case with large data may hold large constants.
    """

    def __init__(self, meanings: Mapping[str, sp.Expr], scale: float = 0.0) -> None:
        self.meanings = meanings
        self.scale = scale

    def lookup(self, word: str, *, builtin: bool = False) -> sp.Expr | None:
        """A declared name, another usual spelling of one, or a constant; only the last if `builtin`."""
        if not builtin:
            if word in self.meanings:
                return self.meanings[word]
            if (variant := self._variants.get(_loose(word))) is not None and word not in CONSTANTS:
                return variant
        return CONSTANTS.get(word)

    def meanings_in(self, nodes: Iterable[Node]) -> list[sp.Expr]:
        """What the known names in these trees stand for."""
        meanings = (self.lookup(part.text) for node in nodes for part in node.walk() if part.type == "NAME")
        return [meaning for meaning in meanings if meaning is not None]

    def split(self, token: Node, *, before_power: bool) -> list[Node]:
        """The names that are run together in a word such as `np`, or nothing if it is not made of names."""
        if len(token.text) > _MAX_JOINED:
            return []
        ways = [way for way in self._ways(token.text, (), before_power) if len(way) > 1]
        if len(ways) > 1:
            first, second = (" ".join(way) for way in ways[:2])
            raise token.error(f'"{token.text}" could be "{first}" or "{second}"; put a space between names')
        parts = [token.respelled("NAME", word) for way in ways for word in way]
        start = token.start
        for index, part in enumerate(parts):
            part.spaced = token.spaced and index == 0
            if token.written == token.text:
                part.start, part.end = start, (start := start + len(part.text))
        return parts

    def unknown(self, token: Node) -> CaseError:
        word = token.text
        if is_function(word):
            return token.error(f'"{word}" is a function; write {word}(...)')
        if f"\\{word}" == token.written and not suggestion(word, self.meanings):
            return token.error(f'unknown name or LaTeX command "{token.written}"')
        is_called = token.source[token.end :].lstrip().startswith(("(", "[", "{"))
        built_in = [*CONSTANTS, *(FUNCTIONS if is_called else ())] if len(word) > 2 else []
        hint = suggestion(word, self.meanings) or suggestion(word, built_in)
        columns = [name for name, value in self.meanings.items() if isinstance(value, lists.ListName)]
        if word in ("n", "N") and columns and not hint:
            hint = f"; for the number of observations, write len({columns[0]})"
        stem = _NEW_OBSERVATION.sub("", word)
        if stem != word and stem in self.meanings:
            hint = f"; for a new observation, write predictive({stem} = 3) or predictive_mean({stem})"
        if hint:
            return token.error(f'unknown name "{word}"{hint}')
        declared = f"; the names here are {', '.join(self.meanings)}" if self.meanings else ""
        return UndeclaredError(f'unknown name "{word}"{declared}', token.source, token.start)

    def _ways(self, rest: str, found: tuple[str, ...], before_power: bool) -> Iterator[tuple[str, ...]]:
        if found and (is_function(rest) or (rest == "e" and before_power)) and rest not in self.meanings:
            yield (*found, rest)
            return
        for length in range(1, len(rest) + 1):
            word = rest[:length]
            known = word in self.meanings or word == "pi" or _loose(word) in self._variants
            # A doubled name, as in `nn`, is more likely a slip of the finger than a square.
            if known and word not in found and not word.startswith("_") and not word.endswith("_"):
                if length == len(rest):
                    yield (*found, word)
                else:
                    yield from self._ways(rest[length:], (*found, word), before_power)

    @cached_property
    def _variants(self) -> dict[str, sp.Expr | None]:
        """Other spellings of the names. One that could mean two things means nothing."""
        variants: dict[str, sp.Expr | None] = {}
        for spellings in (_derived_spellings, _own_spellings):
            found: dict[str, sp.Expr | None] = {}
            for name, value in self.meanings.items():
                for spelling, meaning in spellings(_loose(name), value):
                    found[spelling] = meaning if found.get(spelling, meaning) == meaning else None
            variants |= found
        return {spelling: meaning for spelling, meaning in variants.items() if meaning is not None}


def _own_spellings(name: str, value: sp.Expr) -> Iterator[tuple[str, sp.Expr]]:
    yield name, value
    # Books write a random variable in upper case, and its value in lower case.
    if name in ("x", "y"):
        yield name.upper(), value
    if name in ("lam", "lmbda"):
        yield "lambda", value
    if name == "lambda":
        yield from (("lam", value), ("lmbda", value))


def _derived_spellings(name: str, value: sp.Expr) -> Iterator[tuple[str, sp.Expr]]:
    if lists.open_lists(value):
        endings = dict.fromkeys("ijk", value) | dict.fromkeys(("bar", "barn", "mean"), mean(value))
        endings |= {"max": lists.greatest(value), "min": lists.least(value)}
        for stem in (name, name.capitalize()):
            yield from ((stem + ending, meaning) for ending, meaning in endings.items())
    elif name in ("xbar", "ybar"):
        yield from ((name.capitalize(), value), (f"{name}n", value))
    # Where the case has a variance `sigma2`, people write it as `sigma^2`.
    for root in ("sigma", "tau", "s"):
        rest = name.removeprefix(root)
        for mark in ("2", "sq"):
            if rest in (mark, f"0{mark}", f"{mark}0") and name.startswith(root):
                yield root + "0" * ("0" in rest), sp.sqrt(value)
