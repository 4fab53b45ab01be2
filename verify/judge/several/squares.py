"""What is known of sums of squares that have been multiplied out.

With a list in symbols, a normal likelihood holds Total(y^2) - Total(y)^2 / Length(y), and integrating out
a mean leaves longer formulas of that kind. No rule can use them without knowing that they are not negative.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.polynomials import coefficients
from verify.judge.several.cells import Part, parts_of
from verify.judge.several.factors import factors
from verify.language.lists import Aggregate, Length, Total
from verify.model.measure import WHOLE_LINE, Measure


@lru_cache(maxsize=64)
def lemmas(measure: Measure, conditions: tuple[sp.Basic, ...]) -> tuple[sp.Basic, ...]:
    """Conditions that follow from `conditions`, for all values of the variables."""
    if not measure.free_names:
        return ()
    parts = parts_of(measure)
    common = set.intersection(*(set(part.ranges) for part in parts))
    facts = Facts().given(*conditions, *sp.ordered(each for each in common if len(each.free_symbols) == 1))
    return tuple(dict.fromkeys(lemma for part in parts for lemma in _of_part(part, facts)))


def _of_part(part: Part, facts: Facts) -> Iterator[sp.Basic]:
    def is_square(term: sp.Expr) -> bool:
        return _is_total_of_squares(term, facts) if term.has(Aggregate) else facts.is_nonnegative(term)

    terms = [-factor.args[0] for factor in factors(part.piece.density) if isinstance(factor, sp.exp)]
    for scales, group in sp.sift(terms, lambda term: _scales(term, part)).items():
        squares, scattered = sp.sift(group, is_square, binary=True)
        if is_square(sp.Add(*scattered)):
            squares.append(sp.Add(*scattered))
        located = [term for term in squares if term.has(Aggregate, *set(part.variables) - scales)]
        yield from _with_minima(sp.Add(*located), part, facts)


def _scales(term: sp.Expr, part: Part) -> frozenset[sp.Symbol]:
    """The variables that multiply or divide all of `term`, and whose range is not the whole line."""
    lone = {factor.as_base_exp()[0] for factor in sp.Mul.make_args(term)}
    return frozenset(x for x, span in part.spans.items() if x in lone and span.low == 0)


def _is_total_of_squares(formula: sp.Expr, facts: Facts) -> bool:
    """Whether `formula` is the total along the lists of something that is never negative."""
    masks = {node: sp.Dummy() for node in formula.atoms(Total, Length)}
    expanded = sp.expand(formula.xreplace(masks))
    if any(len(term.as_independent(*masks.values())[1].args) for term in sp.Add.make_args(expanded)):
        return False
    row = {mask: node.args[0] if isinstance(node, Total) else sp.S.One for node, mask in masks.items()}
    is_total = expanded.xreplace(dict.fromkeys(row, sp.S.Zero)) == 0
    return (
        is_total
        and len(formula.atoms(Length)) <= 1
        and facts.is_nonnegative(sp.factor(expanded.xreplace(row)))
    )


def _with_minima(square: sp.Expr, part: Part, facts: Facts) -> Iterator[sp.Basic]:
    """`square` is never negative, so neither is its least value over any variables on the whole line."""
    rest = [factor for factor in sp.Mul.make_args(sp.factor(square)) if not facts.is_positive(factor)]
    core = sp.Mul(*rest)
    if core.is_number:
        return
    numerator, denominator = core.as_numer_denom()
    yield sp.Ge(sp.expand(numerator) if denominator == 1 else core, 0, evaluate=False)
    for x, span in part.spans.items():
        terms = coefficients(core, x, 2) if span == WHOLE_LINE else None
        if terms and len(terms) == 3:
            yield from _with_minima(4 * terms[0] * terms[2] - terms[1] ** 2, part, facts)
