"""The `[data]` table: numbers, lists, and names defined by formulas."""

from __future__ import annotations

import graphlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction

import sympy as sp

from verify.language.calls import vector_items
from verify.language.errors import CaseError, UndeclaredError
from verify.language.lists import ListName
from verify.language.nodes import Node
from verify.language.scope import Scope
from verify.language.syntax import parse
from verify.language.tokens import KEYWORDS, scan
from verify.model.data import Column, Data
from verify.model.reading.reader import Reader
from verify.model.spec import ColumnFile, DataValue, Scalar

# Definitions that each use the one before twice would double in size at every step.
_MAX_DEFINITION_NODES = 5000
_WRITTEN_LIST = re.compile(r"\s*(?:(?:(?:np|numpy)\.)?array\(|c\(|\[).*,.*[)\]]\s*", re.DOTALL)


@contextmanager
def placed(place: str) -> Iterator[None]:
    try:
        yield
    except UndeclaredError as error:
        repair = "give it a value in the data, or a condition in assume to keep it as a symbol"
        raise CaseError(f"{error.message}; {repair}", error.text, error.position, place) from None
    except CaseError as error:
        raise error.within(place) from None


def tokens_of(text: str) -> list[Node]:
    tokens = scan(text)
    if not tokens:
        raise CaseError("this is empty")
    return tokens


def declared_name(tokens: Sequence[Node]) -> str | None:
    """The name that these tokens spell: one word, or a square such as `sigma^2`, which is called `sigma2`."""
    words = [token.text for token in tokens if token.text not in "{}"]
    if not words or tokens[0].type != "NAME" or words[0] in KEYWORDS or words[0] == "oo":
        return None
    return words[0] if len(words) == 1 else words[0] + "2" if words[1:] == ["^", "2"] else None


def data_name(key: str) -> str:
    name = declared_name(scan(key))
    if name is None:
        raise CaseError(
            f'"{key}" cannot be a name; start with a letter, and avoid words such as "on" or "in"'
        )
    return name


def is_list(value: DataValue) -> bool:
    if isinstance(value, str):
        return bool(_WRITTEN_LIST.fullmatch(value) and _written_items(value))
    return isinstance(value, tuple | ColumnFile)


def read_data(
    values: Mapping[str, DataValue], names: Mapping[str, sp.Symbol]
) -> tuple[Data, dict[str, sp.Expr]]:
    """The values, and the formulas of the names that are defined by other names."""
    scalars, lists, formulas = {}, {}, {}
    reader = Reader(Scope(names), Data())
    for name, value in values.items():
        with placed(f"data {name}"):
            if isinstance(names[name], ListName):
                lists[names[name]] = _column(value)
            elif isinstance(value, str):
                formulas[name] = parse(tokens_of(value), reader.scope)
            elif not isinstance(value, tuple | ColumnFile):
                scalars[names[name]] = sp.Rational(*value.as_integer_ratio())
    definitions: dict[str, sp.Expr] = {}
    for name in _in_order_of_use(formulas, reader.scope):
        with placed(f"data {name}"):
            formula = Reader(Scope({**names, **definitions}), Data(scalars, lists)).value(formulas[name])
            if formula.free_symbols:
                definitions[name] = _checked_size(formula)
            elif formula.has(sp.oo, -sp.oo):
                raise formulas[name].error("a value must be finite")
            else:
                scalars[names[name]] = formula
    return Data(scalars, lists), definitions


def _in_order_of_use(formulas: Mapping[str, Node], scope: Scope) -> list[str]:
    uses = {}
    for name, tree in formulas.items():
        used = {str(symbol) for meaning in scope.meanings_in([tree]) for symbol in meaning.free_symbols}
        uses[name] = sorted(used & formulas.keys())
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        circle = " needs ".join(reversed(error.args[1]))
        raise CaseError(f"a name cannot be defined by itself, but {circle}", place="data") from None


def _checked_size(formula: sp.Expr) -> sp.Expr:
    for count, _ in enumerate(sp.preorder_traversal(formula)):
        if count > _MAX_DEFINITION_NODES:
            raise CaseError("this formula is too long once the names in it are written out")
    return formula


def _written_items(text: str) -> Sequence[Node]:
    try:
        return vector_items(parse(scan(text), Scope({})))
    except CaseError:
        return ()


def _column(value: DataValue) -> Column:
    if isinstance(value, str):
        return Column.of(map(_element, _written_items(value)))
    if not isinstance(value, tuple):
        raise CaseError("this column has not been read from its file")
    if not value:
        raise CaseError("this list is empty; with no observations, leave the likelihood out")
    kinds = set(map(type, value))
    if kinds == {int}:
        return Column(value)  # type: ignore[arg-type]
    return Column.of(map(_exact, value) if str in kinds else value)  # type: ignore[arg-type]


def _exact(value: Scalar) -> int | Decimal | Fraction:
    return _element(parse(tokens_of(value), Scope({}))) if isinstance(value, str) else value


def _element(node: Node) -> Fraction:
    value = Reader(Scope({}), Data()).scalar(node)
    if not value.is_Rational:
        raise node.error("a list holds whole numbers, decimals and fractions; apply functions to its name")
    return Fraction(int(value.p), int(value.q))
