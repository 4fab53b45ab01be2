"""A claimed distribution, with a symbol for each number in it that is only known once it is fitted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice, product

import sympy as sp

from verify.language.held import substitute
from verify.model.conditions import supports
from verify.model.densities import mapped
from verify.model.knowledge import compare
from verify.model.statements import Distribution, Named, Number, Term

Fit = Mapping[sp.Basic, sp.Expr]

# Nearly always just one true value rounds to each number.
_MAX_FITS = 8


class Claimed:
    """`arguments` and `weights` give the number written for each symbol.

    The terms with exact weights share one more, written as 1, so the density is linear in `weights`.
    """

    def __init__(self, written: Distribution) -> None:
        self.arguments: dict[sp.Symbol, Number] = {}
        self.weights: dict[sp.Symbol, Number] = {}
        self._shared_weight = sp.Dummy("w", positive=True)
        terms = [term for term in written.terms if term.weight != Number(sp.S.Zero)] or written.terms
        self.distribution = replace(written, terms=tuple(map(self._term, terms)))

    def _term(self, term: Term) -> Term:
        if term.weight.unit is None:
            self.weights[self._shared_weight] = Number(sp.S.One)
            weight = self._shared_weight * term.weight.value
        else:
            self.weights[weight := sp.Dummy("w", positive=True)] = term.weight
        shape = self._named(term.shape) if isinstance(term.shape, Named) else term.shape
        return Term(Number(weight), shape, term.spans)

    def _named(self, named: Named) -> Named:
        values = {}
        for name, number in named.written:
            values[name] = number.value if number.unit is None else sp.Dummy(name, real=True)
            if number.unit is not None:
                self.arguments[values[name]] = number
        return replace(named, arguments=named.family.bind((), values))

    @property
    def as_written(self) -> Fit:
        return {name: number.value for name, number in (self.arguments | self.weights).items()}

    @property
    def ends(self) -> set[sp.Symbol]:
        """The arguments that place an end of the support, or a point mass."""
        spans = (span for term in self.distribution.terms for span in supports(term))
        return {name for span in spans for name in self.arguments if sp.Tuple(span.low, span.high).has(name)}

    def with_values(self, fit: Fit) -> Distribution:
        return mapped(self.distribution, partial(substitute, values=fit))

    def fits(self, candidates: Iterable[sp.Expr]) -> Iterator[Fit]:
        """Values for the arguments that round to what was written: true ones first, and then just that."""
        candidates = list(dict.fromkeys(candidates))
        choices = []
        for number in self.arguments.values():
            near = [value for value in candidates if rounds_to(value, number)]
            choices.append(
                dict.fromkeys([*sorted(near, key=lambda value: value != number.value), number.value])
            )
        return (
            dict(zip(self.arguments, values, strict=True)) for values in islice(product(*choices), _MAX_FITS)
        )


def limits(number: Number) -> tuple[sp.Expr, sp.Expr]:
    """The least and the greatest value that round to `number`."""
    margin = 0 if number.unit is None else number.unit / 2
    return number.value - margin, number.value + margin


def rounds_to(value: sp.Expr, number: Number) -> bool:
    low, high = limits(number)
    return compare(low, value) in (-1, 0) and compare(value, high) in (-1, 0)


def spelt(named: Named, name: str) -> sp.Expr:
    """The argument in the spelling `name`, such as the variance of a Normal."""
    family = named.family
    spelling = family.spellings.get(name)
    value = named.arguments[family.parameters.index(spelling.parameter if spelling else name)]
    return spelling.from_own(value) if spelling else value


def every_spelling(distribution: Distribution) -> Iterator[sp.Expr]:
    """Its families' arguments in every spelling, and twice a shape, which is a chi-squared's df."""
    for term in distribution.terms:
        if isinstance(named := term.shape, Named):
            yield from (spelt(named, name) for name in (*named.family.parameters, *named.family.spellings))
            yield 2 * named.arguments[0]
