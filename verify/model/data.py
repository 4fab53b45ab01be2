"""The values of a case's names, and putting them into formulas."""

from __future__ import annotations

import hashlib
import marshal
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from operator import mul

import sympy as sp

from verify.language import held
from verify.language.errors import CaseError
from verify.language.functions import RealFunction
from verify.language.lists import Aggregate, Least, Length, ListName, Product, Total, open_lists

# Up to this many distinct rows are written out as terms, which the exact route can work on.
MAX_WRITTEN_ROWS = 48


@dataclass(frozen=True)
class Column:
    """A list of exact rationals over one denominator, so that a million of them add up in milliseconds."""

    numerators: tuple[int, ...]
    denominator: int = 1

    @classmethod
    def of(cls, values: Iterable[int | Decimal | Fraction]) -> Column:
        ratios = [value.as_integer_ratio() for value in values]
        denominator = math.lcm(*{q for _, q in ratios})
        return cls(tuple(p * (denominator // q) for p, q in ratios), denominator)

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, index: int) -> sp.Rational:
        return sp.Rational(self.numerators[index], self.denominator)


class Rows(sp.Atom):
    """The distinct rows of paired lists. Row i is `columns[j][i]` for `names[j]`, seen `counts[i]` times."""

    __slots__ = ("columns", "counts", "key", "names")
    names: tuple[ListName, ...]
    columns: tuple[Column, ...]
    counts: tuple[int, ...]
    key: tuple[int, str]

    def __new__(
        cls, names: tuple[ListName, ...], columns: tuple[Column, ...], counts: tuple[int, ...]
    ) -> Rows:
        rows: Rows = sp.Atom.__new__(cls)
        rows.names, rows.columns, rows.counts = names, columns, counts
        # Python's own hash will not do as an identity: it is the same for -1 and -2.
        content = marshal.dumps(([(c.numerators, c.denominator) for c in columns], counts), 2)
        rows.key = (len(counts), f"{names}{hashlib.sha256(content).hexdigest()}")
        return rows

    def __getnewargs__(self) -> tuple[object, ...]:
        return self.names, self.columns, self.counts

    def _hashable_content(self) -> tuple[int, str]:
        return self.key

    def _sympystr(self, printer: object) -> str:
        return f"{sum(self.counts)} rows"

    def each(self, template: sp.Basic) -> list[tuple[sp.Basic, int]]:
        """`template` at each distinct row, with the row's count."""
        return [
            (
                held.substitute(template, {n: c[i] for n, c in zip(self.names, self.columns, strict=True)}),
                count,
            )
            for i, count in enumerate(self.counts)
        ]


class RowSum(RealFunction):
    """RowSum(template, rows): the sum over many rows of data, each row's term times its count.

    It stands where lists have no sufficient statistic and too many distinct rows to write out.
    """

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        template, rows = self.args
        return set(template.free_symbols) - set(rows.names)

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    def _eval_is_commutative(self) -> bool:
        return True

    def _eval_derivative(self, variable: sp.Symbol) -> sp.Expr:
        slope = self.args[0].diff(variable)
        return slope if slope == 0 else RowSum(slope, self.args[1])

    def written_out(self) -> sp.Expr:
        template, rows = self.args
        return sp.Add(*(count * term for term, count in rows.each(template)))


@dataclass(frozen=True)
class Data:
    scalars: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    lists: Mapping[ListName, Column] = field(default_factory=dict)

    def changed(self, values: Mapping[sp.Symbol, sp.Expr | Column]) -> Data:
        lists = {name: value for name, value in values.items() if isinstance(value, Column)}
        scalars = {name: value for name, value in values.items() if name not in lists}
        return Data({**self.scalars, **scalars}, {**self.lists, **lists})

    def without(self, names: Collection[sp.Symbol]) -> Data:
        return Data(
            {name: value for name, value in self.scalars.items() if name not in names},
            {name: value for name, value in self.lists.items() if name not in names},
        )

    def put_into(self, expression: sp.Basic) -> sp.Basic:
        """`expression` with scalars replaced by their values, and aggregates of known lists worked out."""
        if not expression.args:
            return self.scalars.get(expression, expression)
        arguments = [self.put_into(argument) for argument in expression.args]
        if isinstance(expression, Aggregate) and open_lists(expression.args[0]) <= self.lists.keys():
            key = (type(expression), arguments[0], open_lists(expression.args[0]))
            if key not in self._aggregates:
                self._aggregates[key] = self._aggregate(*key)
            return self._aggregates[key]
        if all(new is old for new, old in zip(arguments, expression.args, strict=True)):
            return expression
        return held.rebuild(expression, arguments)

    def rows(self, lists: Collection[ListName]) -> Rows:
        names = tuple(sorted(lists, key=str))
        if names not in self._rows:
            columns = self._paired(names)
            counts = Counter(zip(*(column.numerators for column in columns), strict=True))
            distinct = zip(columns, zip(*counts, strict=True), strict=True)
            merged = tuple(Column(numerators, column.denominator) for column, numerators in distinct)
            self._rows[names] = Rows(names, merged, tuple(counts.values()))
        return self._rows[names]

    @cached_property
    def _aggregates(self) -> dict[object, sp.Expr]:
        return {}

    @cached_property
    def _rows(self) -> dict[tuple[ListName, ...], Rows]:
        return {}

    def _paired(self, names: Collection[ListName]) -> list[Column]:
        columns = [self.lists[name] for name in names]
        if len(set(map(len, columns))) > 1:
            lengths = ", ".join(f"{name} has {len(self.lists[name])}" for name in sorted(names, key=str))
            raise CaseError(f"lists that pair up by position need the same length, but {lengths}")
        return columns

    def _aggregate(self, kind: type[Aggregate], element: sp.Expr, names: frozenset[ListName]) -> sp.Expr:
        length = len(self._paired(names)[0])
        if kind is Length:
            return sp.Integer(length)
        if kind is Total:
            return self._total(element, names)
        if kind is Product:
            rows = self.rows(names)
            if len(rows.counts) > MAX_WRITTEN_ROWS:
                return sp.exp(RowSum(sp.log(element), rows))
            return sp.Mul(*(held.power(factor, sp.Integer(count)) for factor, count in rows.each(element)))
        pick: Callable[[Iterable[int]], int] = min if kind is Least else max
        if element in self.lists:
            return sp.Rational(pick(self.lists[element].numerators), self.lists[element].denominator)
        values = [value for value, _ in self.rows(names).each(element)]
        if all(value.is_Rational for value in values):
            return pick(values)
        return (sp.Min if kind is Least else sp.Max)(*values, evaluate=not element.free_symbols - names)

    def _total(self, element: sp.Expr, names: frozenset[ListName]) -> sp.Expr:
        powers = element.as_powers_dict()
        if all(base in names and k in range(1, 9) for base, k in powers.items()):
            first, *others = (self.lists[base] for base, k in powers.items() for _ in range(k))
            products: Iterable[int] = first.numerators
            for column in others:
                products = map(mul, products, column.numerators)
            return sp.Rational(sum(products), math.prod(column.denominator for column in [first, *others]))
        whole = RowSum(element, self.rows(names))
        return whole if len(self.rows(names).counts) > MAX_WRITTEN_ROWS else whole.written_out()
