"""From a `~` statement to its measure, its density and the probability of an event."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from verify.language.errors import CaseError, UnsupportedError
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.printing import plain
from verify.model.conditions import supports, term_density
from verify.model.evidence import Diverges, Exact
from verify.model.knowledge import Algebra, Knowledge
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece, Span
from verify.model.regions import decided, intersect, restricted, solve_condition, whole_numbers
from verify.model.statements import Distribution, Named, Term
from verify.model.tasks import Integral

# Written out, a sum of masses has closed forms that a cdf lacks; a longer one costs more than it gives.
_MAX_WRITTEN_MASSES = 120
# So few masses can be taken from the whole without losing many digits.
_FEW_COUNTS = 2


def mapped(distribution: Distribution, change: Callable[[sp.Basic], sp.Basic]) -> Distribution:
    """`distribution` with `change` applied to each formula in it."""

    def term_of(term: Term) -> Term:
        shape = term.shape
        if isinstance(shape, Named):
            shape = replace(shape, arguments=tuple(map(change, shape.arguments)))
        else:
            shape = change(shape)
        spans = tuple(replace(span, low=change(span.low), high=change(span.high)) for span in term.spans)
        return Term(replace(term.weight, value=change(term.weight.value)), shape, spans)

    observed = None if distribution.observed is None else change(distribution.observed)
    return Distribution(
        tuple(map(change, distribution.variables)), tuple(map(term_of, distribution.terms)), observed
    )


def formulas_in(distribution: Distribution) -> list[sp.Basic]:
    found: list[sp.Basic] = []
    mapped(distribution, found.append)
    return found


def names_in(distribution: Distribution) -> set[sp.Symbol]:
    return {name for formula in formulas_in(distribution) for name in formula.free_symbols}


def cases(formula: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Basic]]:
    """The values of a formula that may be a `Piecewise`, each with just where it applies."""
    earlier = sp.false
    for value, condition in formula.args if isinstance(formula, sp.Piecewise) else [(formula, sp.true)]:
        yield value, condition & ~earlier
        earlier |= condition


def is_endless(formula: sp.Expr) -> bool:
    return bool(formula.has(sp.oo, -sp.oo, sp.nan, sp.zoo))


def _with_indicators(formula: sp.Expr) -> sp.Expr:
    """A closed form as part of a density, where the routes cut at indicators but know no `Piecewise`."""
    return formula.replace(
        lambda node: isinstance(node, sp.Piecewise) and not is_endless(node),
        lambda node: sp.Add(*(value * Indicator(here) for value, here in cases(node))),
    )


@dataclass(frozen=True)
class Densities:
    """Works on statements whose other names satisfy `conditions`."""

    algebra: Algebra
    conditions: Sequence[sp.Basic]

    @property
    def knowledge(self) -> Knowledge:
        return self.algebra.knowledge(self.conditions)

    def measure(self, distribution: Distribution) -> Measure:
        """The measure as written. A lone truncated family is renormalised, since that is what it means."""
        pieces = tuple(
            piece for term in distribution.terms for piece in self._pieces(term, distribution.variables)
        )
        measure = Measure(distribution.variables, pieces)
        (first, *others) = distribution.terms
        if not pieces and isinstance(first.shape, Named):
            raise CaseError(f"the distribution of {distribution.variables[0]} has no mass on its range")
        if isinstance(first.shape, Named) and first.spans and not others:
            return measure.times(first.weight.value / self._share(first, measure.variable, WHOLE_LINE))
        return measure

    def known_mass(self, distribution: Distribution) -> sp.Expr | None:
        """The mass of `measure(distribution)`, if that needs no integral."""
        terms = distribution.terms
        if all(isinstance(term.shape, Named) and (len(terms) == 1 or not term.spans) for term in terms):
            return sp.Add(*(term.weight.value for term in terms)).expand()
        return None

    def mass(self, distribution: Distribution) -> sp.Expr:
        """The mass of `measure(distribution)` in closed form; infinite where it diverges."""
        known = self.known_mass(distribution)
        return self._integral(self.measure(distribution)) if known is None else known

    def density(self, distribution: Distribution) -> sp.Expr:
        """The density of `measure` as one formula. A lone piece's range is left to the caller."""
        measure = self.measure(distribution)
        if len(distribution.terms) == 1:
            return measure.pieces[0].density
        variable = measure.variable
        points = [piece.span.low for piece in measure.pieces if piece.span.kind is Kind.POINT]
        off_points = sp.And(*(sp.Ne(variable, at) for at in points))
        total, previous_end = sp.S.Zero, None
        for piece in measure.pieces:
            smooth = piece.span.kind is Kind.CONTINUOUS
            span = (
                replace(piece.span, low_open=True)
                if smooth and piece.span.low == previous_end
                else piece.span
            )
            inside = sp.And(span.contains(variable), off_points if smooth else sp.true)
            total += piece.density * Indicator(decided(inside, self.knowledge))
            previous_end = None if span.high_open else span.high
        return total

    def probability(
        self, distribution: Distribution, event: sp.Basic, *, by_complement: bool = False
    ) -> sp.Expr:
        """P(event). `by_complement` allows `1 - (a long sum)`, which only ball arithmetic keeps accurate."""
        variable = distribution.variables[0]
        discrete = all(supports(term)[0].kind is Kind.INTEGERS for term in distribution.terms)
        if isinstance(event, sp.Eq) and variable in event.args:
            value = event.lhs + event.rhs - variable
            windows: Sequence[Span] | None = [Span(value, value)]
        else:
            line = Span(-sp.oo, sp.oo, Kind.INTEGERS) if discrete else WHOLE_LINE
            windows = solve_condition(event, variable, line, self.knowledge)
        if windows is None:
            raise UnsupportedError(f"the event {plain(event)} could not be solved for {variable}")
        shares = (self._share(t, variable, w, by_complement) for t in distribution.terms for w in windows)
        return sp.Add(*shares) / self._total_share(distribution)

    def moment(self, distribution: Distribution, order: int) -> sp.Expr:
        """The first or second raw moment; a `Piecewise` if it is infinite or undefined for some arguments."""
        terms = (self._term_moment(term, distribution.variables[0], order) for term in distribution.terms)
        return sp.Add(*terms) / self._total_share(distribution)

    def _term_moment(self, term: Term, variable: sp.Symbol, order: int) -> sp.Expr:
        left_out = self._left_out(term)
        if not isinstance(term.shape, Named) or left_out is None:
            return self._integral(Measure((variable,), self._pieces(term, (variable,))), variable**order)
        family, arguments = term.shape.family, term.shape.arguments
        endless = sp.nan if order == 1 and supports(term)[0].low == -sp.oo else sp.oo
        finite = decided(family.tail_index(*arguments) > order, self.knowledge)
        if finite == sp.false or family.moments is None:
            return endless
        mean, variance = family.moments(*arguments)
        whole = term.weight.value * (mean if order == 1 else variance + mean**2)
        lost = (value**order * self._masses(replace(term, spans=()), variable, [value]) for value in left_out)
        return sp.Piecewise((whole - sp.Add(*lost), finite), (endless, True))

    def _left_out(self, term: Term) -> list[sp.Expr] | None:
        """The values that a family's range cuts off, if they are just its first few counts."""
        if not term.spans:
            return []
        support, kept = supports(term)[0], whole_numbers(term.spans[0], self.knowledge)
        count = kept.low - support.low
        if support.kind is Kind.INTEGERS and kept.high == sp.oo and count.is_Integer and count <= _FEW_COUNTS:
            return [support.low + k for k in range(count)]
        return None

    def _total_share(self, distribution: Distribution) -> sp.Expr:
        return sp.Add(
            *(self._share(term, distribution.variables[0], WHOLE_LINE) for term in distribution.terms)
        )

    def _pieces(self, term: Term, variables: tuple[sp.Symbol, ...]) -> tuple[Piece, ...]:
        if not isinstance(term.shape, Named):
            spans = tuple(
                whole_numbers(s, self.knowledge) if s.kind is Kind.INTEGERS else s for s in term.spans
            )
            return (Piece(term.weight.value * term.shape, spans),) if term.shape != 0 else ()
        measure = term.shape.family.measure(variables[0], term.shape.arguments).times(term.weight.value)
        for window in term.spans:
            measure = restricted(measure, window, self.knowledge)
        return tuple(piece for piece in measure.pieces if piece.density != 0)

    def _share(self, term: Term, variable: sp.Symbol, window: Span, by_complement: bool = False) -> sp.Expr:
        """The mass that a term, as written, has in `window`."""
        if not isinstance(term.shape, Named):
            measure = restricted(
                Measure((variable,), self._pieces(term, (variable,))), window, self.knowledge
            )
            return self._integral(measure)
        support = supports(term)[0]
        if support.kind is Kind.POINT:
            inside = sp.And(*(span.contains(support.low) for span in (window, *term.spans)))
            return term.weight.value * Indicator(decided(inside, self.knowledge))
        if support.kind is Kind.INTEGERS and window.low == window.high:
            return self._masses(term, variable, [window.low])
        part: Span | None = support
        for cut in (*term.spans, window):
            part = part and intersect(part, cut, self.knowledge)
        if part is None or (part.low, part.high) == (support.low, support.high):
            return term.weight.value if part else sp.S.Zero
        if support.kind is Kind.INTEGERS:
            window = whole_numbers(window, self.knowledge)
            lows = (part.low, window.low, *sp.Max.make_args(support.low))
            highs = (part.high, window.high, *sp.Min.make_args(support.high))
            for low, high in product(lows, highs):
                if (high - low).is_Integer and high - low < _MAX_WRITTEN_MASSES:
                    return self._masses(term, variable, [low + k for k in range(high - low + 1)], window)
            below = window.low - support.low
            longest = _MAX_WRITTEN_MASSES if by_complement else _FEW_COUNTS
            if window.high == sp.oo and not term.spans and below.is_Integer and below <= longest:
                return term.weight.value - self._masses(
                    term, variable, [support.low + k for k in range(below)]
                )
        return term.weight.value * self._between(term.shape, variable, support, part)

    def _masses(
        self, term: Term, variable: sp.Symbol, values: list[sp.Expr], window: Span = WHOLE_LINE
    ) -> sp.Expr:
        shape, total, spans = term_density(term, variable), sp.S.Zero, (*supports(term), window)
        for value in values:
            inside = decided(sp.And(*(span.contains(value) for span in spans)), self.knowledge)
            if inside != sp.false and value.is_integer is not False:
                total += term.weight.value * Indicator(inside) * substitute(shape, {variable: value})
        return total

    def _between(self, named: Named, variable: sp.Symbol, support: Span, part: Span) -> sp.Expr:
        family, arguments = named.family, named.arguments
        cdf, tail = family.cdf, family.tail
        if cdf is None and tail is None:
            return self._integral(
                Measure((variable,), (Piece(family.density(variable, *arguments), (part,)),))
            )

        def below(x: sp.Expr) -> sp.Expr:
            return cdf(x, *arguments) if cdf else 1 - above(x)

        def above(x: sp.Expr) -> sp.Expr:
            return tail(x, *arguments) if tail else 1 - below(x)

        before = part.low - int(support.kind is Kind.INTEGERS)
        # An end that holds names is a Max or a Min, and may leave the part empty.
        present = Indicator(decided(sp.And(before < support.high, before < part.high), self.knowledge))
        if part.low == support.low:
            return present * below(part.high)
        return present * (above(before) - (0 if part.high == support.high else above(part.high)))

    def _integral(self, measure: Measure, weight: sp.Expr = sp.S.One) -> sp.Expr:
        if not measure.pieces:
            return sp.S.Zero
        found = self.algebra.integrate(Integral(measure, weight), self.conditions)
        if isinstance(found, Exact):
            return _with_indicators(found.formula)
        if isinstance(found, Diverges):
            return found.sign * sp.oo
        names = ", ".join(variable.name for variable in measure.variables)
        raise UnsupportedError(f"no closed form was found for an integral over the distribution of {names}")
