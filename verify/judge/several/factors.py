"""Taking a part apart without integrating: into independent blocks, terms, or the cases of a variable."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import product

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.several.cells import Part
from verify.language.functions import Indicator
from verify.language.held import exp, substitute
from verify.model.balls import ball
from verify.model.data import RowSum
from verify.model.measure import Kind, Piece
from verify.model.regions import between, solve_condition

MAX_CASES = 2000
_MAX_TERMS = 30
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def factors(formula: sp.Expr) -> Iterator[sp.Expr]:
    """The factors of `formula`, with exp(a + b) and the indicator of two conditions each taken as two."""
    for factor in sp.Mul.make_args(formula):
        if isinstance(factor, sp.exp):
            terms = [term for each in sp.Add.make_args(factor.args[0]) for term in _distributed(each)]
            yield from (part for term in terms for part in sp.Mul.make_args(exp(term)))
        elif isinstance(factor, Indicator):
            yield from map(Indicator, sp.And.make_args(factor.args[0]))
        else:
            yield factor


def _distributed(term: sp.Expr) -> list[sp.Expr]:
    number, rest = term.as_coeff_Mul()
    return [number * each for each in sp.Add.make_args(rest)]


def separate(formula: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """The factors that hold `x`, and the rest."""
    own, rest = sp.sift(factors(formula), lambda factor: factor.has(x), binary=True)
    return sp.Mul(*own), sp.Mul(*rest)


def _groups(part: Part, formulas: list[sp.Expr]) -> list[set[sp.Symbol]]:
    """The variables, in sets that neither a span nor any of `formulas` ties together."""
    ties = [{x} | span.low.free_symbols | span.high.free_symbols for x, span in part.spans.items()]
    groups: list[set[sp.Symbol]] = []
    for names in [*ties, *(formula.free_symbols for formula in formulas)]:
        if tied := names & set(part.variables):
            apart = [group for group in groups if group.isdisjoint(tied)]
            groups = [*apart, tied.union(*(group for group in groups if group & tied))]
    return sorted(groups, key=lambda group: min(map(part.variables.index, group)))


@lru_cache(maxsize=4096)
def blocks(part: Part) -> tuple[sp.Expr, tuple[Part, ...]]:
    """`part` as a constant times parts that share no variable."""
    densities, weights = list(factors(part.piece.density)), list(factors(part.weight))
    constant = sp.Mul(*(f for f in densities + weights if f.free_symbols.isdisjoint(part.variables)))
    found = []
    for group in _groups(part, densities + weights):
        spans = {x: span for x, span in part.spans.items() if x in group}
        density, weight = (
            sp.Mul(*(f for f in each if f.free_symbols & group)) for each in (densities, weights)
        )
        sign = sign_of(density, part)
        constant *= sign
        found.append(Part(tuple(spans), Piece(sign * density, tuple(spans.values())), weight))
    return constant, tuple(found)


def sign_of(share: sp.Expr, part: Part) -> int:
    """The sign of a share of a density, such as (p - 1)^3, that is known to have just one."""
    doubtful = sp.Mul(
        *(f for f in sp.Mul.make_args(share) if not f.is_nonnegative and f.as_base_exp()[1].is_odd)
    )
    inside: dict[sp.Basic, sp.Basic] = {}
    for x, span in part.spans.items() if doubtful != 1 else ():
        middle = between(substitute(span.low, inside), substitute(span.high, inside))
        inside[x] = sp.ceiling(middle) if span.kind is Kind.INTEGERS else middle
    return -1 if ball(doubtful, {x: ball(value) for x, value in inside.items()}) < 0 else 1


def terms(part: Part, facts: Facts) -> list[Part] | None:
    """One part for each term of the weight, if that frees blocks which only the weight ties together."""
    independent = len(_groups(part, list(factors(part.piece.density))))
    if independent == 1 or any(
        node.exp.is_Integer and node.exp > _MAX_TERMS for node in part.weight.atoms(sp.Pow)
    ):
        return None
    weight = facts.given(*part.ranges).simplified(part.weight)
    whole = {node: sp.Dummy() for node in weight.atoms(sp.Function) if not isinstance(node, sp.exp)}
    expanded = sp.expand(weight.xreplace(whole), power_base=False, log=False)
    expanded = expanded.xreplace({mask: node for node, mask in whole.items()})
    found = [replace(part, weight=term) for term in sp.Add.make_args(expanded)]
    return found if len(found) <= _MAX_TERMS and all(len(blocks(each)[1]) > 1 for each in found) else None


def values_of(part: Part, x: sp.Symbol) -> list[sp.Expr] | None:
    """The values of a variable that has few enough to list."""
    span = part.spans[x]
    if span.kind is Kind.POINT:
        return [span.low]
    if span.kind is Kind.INTEGERS and span.low.is_Integer and span.high.is_Integer:
        return (
            list(map(sp.Integer, range(span.low, span.high + 1)))
            if span.high - span.low < MAX_CASES
            else None
        )
    return None


def is_switched(part: Part, x: sp.Symbol) -> bool:
    """Whether the density jumps with `x`, as it does with a change point."""
    return any(node.has(x) for node in part.piece.density.atoms(Indicator, sp.Min, sp.Max, sp.Abs))


def windows(part: Part) -> list[Part] | None:
    """`part` with an event about one whole-number variable turned into ranges of it."""
    for x, factor in product(part.whole_variables, factors(part.weight)):
        if isinstance(factor, Indicator) and factor.free_symbols == {x}:
            spans = solve_condition(factor.args[0], x, part.spans[x])
            rest = replace(part, weight=sp.Mul(*(other for other in factors(part.weight) if other != factor)))
            return None if spans is None else [rest.over(x, span) for span in spans]
    return None


def case(part: Part, x: sp.Symbol, value: sp.Expr) -> Part | None:
    """`part` with `x` at `value`, or None if nothing is left of it."""
    bare = replace(part, piece=replace(part.piece, density=sp.S.One)).substituted({x: value})
    density = sp.S.Zero if bare.weight == 0 else _density_at(part.piece.density, x, value)
    return None if density == 0 else replace(bare, piece=replace(bare.piece, density=density))


@lru_cache(maxsize=4 * MAX_CASES)
def _density_at(density: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    sums = {node: _rows_at(node, x, value) for node in density.atoms(RowSum) if node.has(x)}
    return substitute(density, {x: value, **sums})


def _rows_at(node: RowSum, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """The sum written out if `x` only switches its rows between formulas, so that like terms can gather."""
    plain, conditions, rows = _switched_rows(node, x)
    if plain.has(x):
        return substitute(node, {x: value})
    total: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for index, (switched, count) in enumerate(rows):
        choices = tuple(_switch_at(each, x, value) for each in switched)
        for term, coefficient in _row_terms(node, plain, conditions, index, choices):
            total[term] += count * coefficient
    return sp.Add(*(coefficient * term for term, coefficient in total.items()))


@lru_cache(maxsize=16)
def _switched_rows(
    node: RowSum, x: sp.Symbol
) -> tuple[sp.Expr, tuple[sp.Dummy, ...], list[tuple[sp.Basic, int]]]:
    """The template with a dummy for each indicator of `x`, the dummies, and each row's indicators."""
    template, rows = node.args
    masks = {switch: sp.Dummy() for switch in template.atoms(Indicator) if switch.has(x)}
    return template.xreplace(masks), tuple(masks.values()), rows.each(sp.Tuple(*masks))


def _switch_at(switch: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """Building a SymPy relation for each row and value would take seconds."""
    relation = switch.args[0] if isinstance(switch, Indicator) else None
    if isinstance(relation, sp.Rel) and relation.rel_op in _COMPARISONS:
        left, right = (value if side == x else side for side in relation.args)
        if left.is_Rational and right.is_Rational:
            return sp.Integer(int(_COMPARISONS[relation.rel_op](left.p * right.q, right.p * left.q)))
    return substitute(switch, {x: value})


@lru_cache(maxsize=4 * MAX_CASES)
def _row_terms(
    node: RowSum, plain: sp.Expr, masks: tuple[sp.Dummy, ...], index: int, choices: tuple[sp.Expr, ...]
) -> list[tuple[sp.Expr, sp.Expr]]:
    rows = node.args[1]
    values = {name: column[index] for name, column in zip(rows.names, rows.columns, strict=True)}
    term = substitute(plain, {**values, **dict(zip(masks, choices, strict=True))})
    return list(sp.expand(term, force=True).as_coefficients_dict().items())
