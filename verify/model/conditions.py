"""What a case's statements demand of its names, and checking the data against that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from verify.language.errors import CaseError
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import least, open_lists, substitute_open
from verify.language.printing import plain
from verify.model.data import Data
from verify.model.families import MULTINOMIAL
from verify.model.knowledge import ARITHMETIC, Knowledge
from verify.model.measure import Kind, Span
from verify.model.regions import decided
from verify.model.statements import Distribution, Named, Term

# Each indicator doubles the cases to try.
_MAX_INDICATORS = 3


@dataclass(frozen=True)
class Demand:
    """A condition with who asks for it, as in "Binomial needs". It holds for each element of an open list."""

    condition: sp.Basic
    asker: str


def is_whole(value: sp.Expr) -> sp.Basic:
    return sp.Contains(value, sp.Integers, evaluate=False)


def simple_conditions(condition: sp.Basic) -> Iterator[sp.Basic]:
    """The parts of a conjunction, with `Max(a, b) <= c` and the like taken apart."""
    for part in sp.And.make_args(condition):
        if isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge):
            relation = sp.Lt if isinstance(part, sp.Lt | sp.Gt) else sp.Le
            smaller = part.lts.args if isinstance(part.lts, sp.Max) else [part.lts]
            larger = part.gts.args if isinstance(part.gts, sp.Min) else [part.gts]
            if len(smaller) * len(larger) > 1:
                yield from (relation(a, b) for a in smaller for b in larger)
                continue
        if part != sp.true:
            yield part


def supports(term: Term) -> tuple[Span, ...]:
    """The spans that a term's one variable must lie in: its family's, and the one after `on`."""
    own = (term.shape.family.support(*term.shape.arguments),) if isinstance(term.shape, Named) else ()
    return own + term.spans


def term_density(term: Term, variable: sp.Symbol) -> sp.Expr:
    """Without its weight."""
    shape = term.shape
    return shape.family.density(variable, *shape.arguments) if isinstance(shape, Named) else shape


def takes_whole_values(distribution: Distribution) -> bool:
    return all(any(span.is_whole for span in supports(term)) for term in distribution.terms)


def argument_demands(distribution: Distribution) -> Iterator[Demand]:
    """What must hold for a statement to be a distribution at all."""
    for term in distribution.terms:
        if len(distribution.terms) > 1 and isinstance(term.shape, Named):
            yield Demand(term.weight.value >= 0, "a mixture's weight needs")
        if isinstance(term.shape, Named):
            family, arguments = term.shape.family, term.shape.arguments
            conditions = [sp.S(condition) for condition in family.requires(*arguments)]
            conditions += [is_whole(arguments[family.parameters.index(name)]) for name in family.whole]
            usage = f"{family.name}({', '.join(plain(argument) for argument in arguments)})"
            yield from (Demand(condition, f"{usage} needs") for condition in conditions)
        for span in term.spans:
            may_be_empty = span.kind is not Kind.CONTINUOUS or len(distribution.terms) > 1
            yield Demand(span.low <= span.high if may_be_empty else span.low < span.high, "a range needs")
            if span.kind is Kind.INTEGERS:
                ends = (end for end in (span.low, span.high) if end.is_Symbol)
                yield from (Demand(is_whole(end), "a range of integers needs") for end in ends)


def observation_demands(distribution: Distribution, *, in_general: bool = False) -> Iterator[Demand]:
    """What must hold for the data to be possible; `in_general` if they have no values."""
    if distribution.observed is not None:
        return
    observed, (first, *others) = distribution.variables[0], distribution.terms
    asker = f"{first.shape.family.name} needs" if isinstance(first.shape, Named) else "the likelihood needs"
    spans = [span for term in distribution.terms for span in supports(term)]
    if takes_whole_values(distribution):
        yield Demand(is_whole(observed), asker)
    if not others:
        yield from (
            Demand(_possible(span, first, observed, in_general).contains(observed), asker) for span in spans
        )
    elif all(len(supports(term)) == 1 for term in distribution.terms):
        hull = Span(sp.Min(*(span.low for span in spans)), sp.Max(*(span.high for span in spans)))
        if not hull.low.has(sp.Min) and not hull.high.has(sp.Max):
            yield Demand(hull.contains(observed), asker)


def _possible(span: Span, term: Term, observed: sp.Symbol, in_general: bool) -> Span:
    """`span` without an end where the density is 0, since no data can lie there.

    In general that includes 0^(k - 1), which is 0 or infinite for every k but one.
    """
    if span.kind is not Kind.CONTINUOUS:
        return span

    def is_barred(end: sp.Expr) -> bool:
        there = (
            sp.S.One if end.is_infinite else substitute_open(term_density(term, observed), {observed: end})
        )
        return there == 0 or (in_general and any(power.base == 0 for power in there.atoms(sp.Pow)))

    return replace(
        span, low_open=span.low_open or is_barred(span.low), high_open=span.high_open or is_barred(span.high)
    )


def for_all_elements(condition: sp.Basic, data: Data) -> sp.Basic:
    """`condition` at the data, as one condition for all the elements of its lists."""
    lists = open_lists(condition)
    if lists and isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
        margin = data.put_into(least(data.put_into(condition.gts - condition.lts)))
        return sp.And(*simple_conditions(margin > 0 if isinstance(condition, sp.Lt | sp.Gt) else margin >= 0))
    if lists and lists <= data.lists.keys():
        return sp.And(*(row for row, _ in data.rows(lists).each(data.put_into(condition))))
    return data.put_into(condition)


def remaining(demand: Demand, data: Data) -> Iterator[sp.Basic]:
    """What a demand on the data still asks of the names without a value. Data that break it are an error."""
    for condition in simple_conditions(demand.condition):
        if isinstance(condition, sp.Contains):
            left = _still_whole(condition.args[0], data)
        elif open_lists(condition) <= data.lists.keys():
            left = decided(for_all_elements(condition, data), ARITHMETIC)
        else:
            left = data.put_into(condition)
        if left == sp.false:
            raise CaseError(_broken(condition, demand.asker, data))
        yield from simple_conditions(left)


def _still_whole(value: sp.Expr, data: Data) -> sp.Basic:
    if value in data.lists:
        return sp.S(data.lists[value].denominator == 1)
    value = data.put_into(value)
    lists = open_lists(value)
    if lists and lists <= data.lists.keys():
        return sp.S(all(row.is_integer is not False for row, _ in data.rows(lists).each(value)))
    return is_whole(value) if value.free_symbols else sp.S(value.is_integer is not False)


def _broken(condition: sp.Basic, asker: str, data: Data) -> str:
    if condition == sp.false:
        return f"{asker.removesuffix(' needs')} is not valid: check its numbers and their order"
    whole = isinstance(condition, sp.Contains)
    wanted = f"{plain(condition.args[0])} to be a whole number" if whole else plain(condition)
    values = {name: data.scalars[name] for name in condition.free_symbols if name in data.scalars}
    place = ""
    if lists := sorted(open_lists(condition) & data.lists.keys(), key=str):
        rows = enumerate(zip(*(data.lists[name].numerators for name in lists), strict=True))
        first_seen = {row: index for index, row in reversed(list(rows))}
        at_scalars = data.put_into(condition.args[0] if whole else condition)
        for index in sorted(first_seen.values()):
            values |= {name: data.lists[name][index] for name in lists}
            there = substitute(at_scalars, values)
            if (there.is_integer if whole else ARITHMETIC.holds(there)) is False:
                place = f" at item {index + 1}"
                break
    found = ", ".join(f"{name} = {plain(values[name])}" for name in sorted(values, key=str))
    return f"{asker} {wanted}" + (f", but {found}{place}" if found else "")


def unsettled(condition: sp.Basic, knowledge: Knowledge) -> sp.Basic:
    """`condition` without what is known: its settled parts, and its factors that are surely positive."""
    condition = decided(condition, knowledge)
    indicators = condition.atoms(Indicator)
    if 0 < len(indicators) <= _MAX_INDICATORS:
        first = min(indicators, key=str)
        cases = (substitute(condition, {first: value}) for value in (sp.S.Zero, sp.S.One))
        if all(unsettled(case, knowledge) == sp.true for case in cases):
            return sp.true
    if condition.is_Relational and condition.rhs == 0 and condition.lhs.is_Mul:
        kept = [factor for factor in condition.lhs.args if knowledge.holds(factor > 0) is not True]
        return condition.func(sp.Mul(*kept), 0)
    return condition


def interior(span: Span) -> Span:
    """The ends of a continuous range carry no mass, so a parameter may be taken to lie strictly inside."""
    return replace(span, low_open=True, high_open=True)


def is_multinomial(distribution: Distribution) -> bool:
    return any(
        isinstance(term.shape, Named) and term.shape.family is MULTINOMIAL for term in distribution.terms
    )
