"""Integrating one variable out in closed form, with the others as constants."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp

from verify.exact.facts import Facts
from verify.exact.polynomials import coefficients
from verify.exact.route import ExactRoute
from verify.judge.several.cells import NoCells, Part, cells, switches
from verify.judge.several.factors import factors, separate
from verify.language.functions import BetaCdf, Indicator
from verify.language.lists import Aggregate
from verify.model.budget import within
from verify.model.data import RowSum
from verify.model.evidence import Diverges, Evidence, Exact, Unknown
from verify.model.measure import Kind, Measure, Piece
from verify.model.steps import Step
from verify.model.tasks import Integral, Task

Conditions = tuple[sp.Basic, ...]

# A conjugate variable comes out in a few hundredths of a second; in symbols it can take a second.
_SECONDS = {False: 0.4, True: 3.0}
# A variable in more factors than this, exponentials aside, is conjugate to nothing. Nor is one in two
# factors that are not powers of something linear.
_MAX_FACTORS = 5
_MAX_CELLS = 12
# Each kink adds terms to the result, which soon takes longer to evaluate than the cubature.
_MAX_KINKS = 3
# An integrand that holds one of these is slower to integrate than the variable that it replaced.
_COSTLY = (sp.hyper, sp.besselk, sp.besseli, sp.expint, sp.uppergamma, sp.lowergamma, sp.Sum, sp.Piecewise)
# So is one that holds more Beta cdfs than this, whose terms also cancel.
_MAX_BETA_CDFS = 2


@dataclass(frozen=True)
class Reduced:
    """Parts with one variable fewer, whose integrals add up to the original's."""

    parts: tuple[Part, ...]
    steps: tuple[Step, ...]


def candidates(part: Part, conditions: Conditions) -> list[sp.Symbol]:
    """The variables in the order to try: those outside the weight first, since all quantities share them."""

    def rank(x: sp.Symbol) -> tuple[int, ...]:
        return (
            signed_weight(part, x, conditions) != 1,
            part.weight.has(x),
            part.spans[x].kind is Kind.INTEGERS,
            -part.variables.index(x),
        )

    return sorted(part.variables, key=rank)


def signed_weight(part: Part, x: sp.Symbol, conditions: Conditions) -> sp.Expr:
    """The factors of the weight that hold `x` and may change sign."""
    facts = Facts().given(*conditions, *part.ranges)
    return sp.Mul(*(f for f in factors(part.weight) if f.has(x) and facts.signs(f) >= {-1, 1}))


def weight_sign(part: Part, conditions: Conditions) -> int:
    """The one sign of the weight, zeros aside, or 0 if none is known."""
    return sum(Facts().given(*conditions, *part.ranges).signs(part.weight))


@lru_cache(maxsize=4096)
def eliminate(part: Part, x: sp.Symbol, conditions: Conditions) -> Reduced | Diverges | None:
    """This exchanges the order of integration: the caller checks that it may, if `signed_weight` is not 1."""
    if not may_be_conjugate(part, x):
        return None
    parts: list[Part] = []
    steps: list[Step] = []
    found = _with_last(part, x)
    for cell in found or []:
        reduced = _innermost(cell, x, conditions)
        if not isinstance(reduced, Reduced):
            return reduced if reduced and weight_sign(part, conditions) else None
        parts += reduced.parts
        steps += reduced.steps
    return None if found is None else Reduced(tuple(parts), tuple(steps))


@lru_cache(maxsize=4096)
def solve_given(task: Task, conditions: Conditions) -> Evidence:
    """A one-variable task, under conditions on the other names."""
    route = ExactRoute(each for each in conditions if not each.has(task.measure.variable))
    in_symbols = (
        any(p.density.has(Aggregate) for p in task.measure.pieces) or len(task.measure.free_names) > 3
    )
    late: Evidence = Unknown("the exact route ran out of time")
    return within(_SECONDS[in_symbols], lambda: route.solve(task), late)


def may_be_conjugate(part: Part, x: sp.Symbol) -> bool:
    own = [factor for factor in factors(part.piece.density) if factor.has(x)]
    bases = {factor.as_base_exp()[0] for factor in own if not isinstance(factor, sp.exp | Indicator)}
    awkward = [base for base in bases if base.has(x) and coefficients(base, x, 1) is None]
    few = sum(base.has(x) for base in bases) <= _MAX_FACTORS and len(awkward) <= 1
    few = few and len(switches(sp.Tuple(*own))) <= _MAX_KINKS
    return (few or part.spans[x].kind is Kind.INTEGERS) and not any(factor.has(RowSum) for factor in own)


def _with_last(part: Part, x: sp.Symbol) -> list[Part] | None:
    """`part` with every edge that ties `x` to another variable as a limit of `x`."""
    others = tuple(y for y in part.variables if y != x)
    in_limits = any(span.low.has(x) or span.high.has(x) for span in part.piece.spans)
    tying = any(
        node.has(x) and node.has(*others) for node in switches(sp.Tuple(part.piece.density, part.weight))
    )
    if (in_limits or tying) and part.is_numeric and not part.whole_variables:
        try:
            found = cells(part, (*others, x))
        except NoCells:
            return None
        return found if len(found) <= _MAX_CELLS else None
    return None if in_limits else [part]


def _innermost(part: Part, x: sp.Symbol, conditions: Conditions) -> Reduced | Diverges | None:
    (density, other_density), (weight, other_weight) = (
        separate(part.piece.density, x),
        separate(part.weight, x),
    )
    measure, given = Measure((x,), (Piece(density, (part.spans[x],)),)), (*conditions, *part.ranges)
    spans = {y: span for y, span in part.spans.items() if y != x}
    mass = solve_given(Integral(measure), given)
    weighted = Unknown("") if isinstance(mass, Unknown) else solve_given(Integral(measure, weight), given)
    if isinstance(weighted, Diverges):
        return None if (other_density * other_weight).has(Indicator) else _signed(weighted, part, conditions)
    if not isinstance(weighted, Exact) or (value := _usable(weighted.formula, part)) is None:
        return None
    # The density is kept the same for every weight, so that the next route can reuse its nodes.
    shared = _usable(mass.formula, part) if isinstance(mass, Exact) else None
    shared = sp.S.One if shared is None or shared == 0 else shared
    piece = Piece(other_density * shared, tuple(spans.values()))
    left = Part(tuple(spans), piece, other_weight * (value / shared if weight != 1 or shared == 1 else 1))
    step = Step("integrate out", written(part), written(left), letters=(("t", x),))
    return Reduced((left,), (*weighted.steps, step))


def _signed(inner: Diverges, part: Part, conditions: Conditions) -> Diverges:
    return replace(inner, sign=weight_sign(part, conditions))


def _usable(formula: sp.Expr, part: Part) -> sp.Expr | None:
    costly = any(node.has(*part.variables) for node in formula.atoms(*_COSTLY))
    cdfs = [node for node in formula.atoms(BetaCdf) if node.has(*part.variables)]
    costly = costly or (part.is_numeric and len(cdfs) > _MAX_BETA_CDFS)
    return None if costly or formula.has(sp.oo, -sp.oo, sp.nan) else formula


def written(part: Part) -> sp.Expr:
    """`part` as the integral that a derivation shows."""
    formula = part.weight * part.piece.density
    for x, span in reversed(part.spans.items()):
        formula = (sp.Integral if span.kind is Kind.CONTINUOUS else sp.Sum)(formula, (x, span.low, span.high))
    return formula
