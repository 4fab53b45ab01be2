"""The `Integral` task: each piece of the measure is worked out, and the results are added up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from verify.exact.cells import range_of
from verify.exact.facts import Facts
from verify.exact.form import book_form
from verify.exact.kernel import Range
from verify.exact.search import add_up, integrate
from verify.exact.spelling import spelt_out
from verify.exact.working import Worked
from verify.language import held
from verify.language.printing import plain
from verify.model.data import RowSum
from verify.model.evidence import Diverges, Exact, Unknown
from verify.model.measure import Kind, Measure, Piece
from verify.model.regions import restricted, smooth_pieces
from verify.model.steps import Step
from verify.model.tasks import Integral

Method = Callable[[sp.Expr, Range], Worked | None]

NO_RULE = Unknown("no rule gives a closed form")
# Each maximum or minimum in the ends that has to be split doubles the cases.
_MAX_SPLITS = 4


@dataclass(frozen=True)
class _Part:
    worked: Worked
    integrand: sp.Expr
    over: Range

    @property
    def sign(self) -> int:
        """The sign of the integrand, if it has just one."""
        signs = self.over.inside.signs(self.integrand)
        if self.integrand.free_symbols <= {self.over.t}:
            signs -= {0}
        return next(iter(signs)) if len(signs) == 1 else 0


def total_mass(task: Integral, facts: Facts) -> Exact | Diverges | Unknown:
    t = task.measure.variable
    measure = restricted(task.measure.times(task.weight), task.window, facts)
    if any(node.has(t) for piece in measure.pieces for node in piece.density.atoms(RowSum)):
        return NO_RULE
    parts, split = [], []
    for piece in smooth_pieces(measure, facts).pieces:
        over, integrand = range_of(piece, t, facts), spelt_out(piece.density, t)
        method = add_up if over.whole else partial(integrate, conditional=task.conditional)
        if piece.span.kind is Kind.POINT:
            worked = _at_point(piece, t)
        else:
            worked = _by_cases(integrand, over, method, _MAX_SPLITS)
        if worked is None:
            return NO_RULE
        parts.append(_Part(worked, piece.density, over))
        split.append(worked.value if piece.span.kind is Kind.POINT else over.total(integrand))
    if failing := [part for part in parts if part.worked.fails(facts)]:
        return _divergence(failing, len(parts), facts)
    whole = posed(measure, facts)
    return _added(parts, facts, (Step("pieces", whole, sp.Add(*split)),) if whole != sp.Add(*split) else ())


def posed(measure: Measure, facts: Facts) -> sp.Expr:
    """The mass of a one-variable measure, as integrals and sums that are yet to be worked out."""
    t, terms = measure.variable, []
    for piece in measure.pieces:
        is_point = piece.span.kind is Kind.POINT
        at_point = held.substitute(piece.density, {t: piece.span.low}) if is_point else None
        terms.append(at_point if is_point else range_of(piece, t, facts).total(piece.density))
    return sp.Add(*terms)


def _at_point(piece: Piece, t: sp.Symbol) -> Worked | None:
    value = held.substitute(piece.density, {t: piece.span.low})
    return None if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) else Worked(value)


def _by_cases(integrand: sp.Expr, over: Range, method: Method, splits: int) -> Worked | None:
    """Ends with Max or Min in them are kept if a rule can use them, and otherwise taken case by case."""
    choices = list(sp.ordered(over.low.atoms(sp.Max, sp.Min) | over.high.atoms(sp.Max, sp.Min)))
    if not choices or over.facts.order(over.high, over.low) == {1}:
        worked = method(integrand, over)
        if worked or not choices:
            return worked
    if not splits:
        return None
    first, others = choices[0].args[0], choices[0].func(*choices[0].args[1:])
    condition = first >= others if isinstance(choices[0], sp.Max) else first <= others
    cases = []
    for when, value in ((condition, first), (~condition, others)):
        facts = over.facts.given(when)
        low, high = (facts.simplified(end.xreplace({choices[0]: value})) for end in (over.low, over.high))
        narrowed = replace(over, low=low, high=high, facts=facts)
        worked = _by_cases(integrand, narrowed, method, splits - 1)
        if worked is None:
            return None
        if worked.fails(facts):
            worked = replace(worked, value=sp.nan, needs=(sp.false,))
        cases.append((worked, when, narrowed))
    apart = sp.Piecewise((cases[0][2].total(integrand), condition), (cases[1][2].total(integrand), True))
    inner = (replace(step, needs=(when, *step.needs)) for worked, when, _ in cases for step in worked.steps)
    return Worked(
        sp.Piecewise((cases[0][0].value, condition), (cases[1][0].value, True)),
        tuple(need | ~when for worked, when, case in cases for need in _open(worked.needs, case.facts)),
        (Step("ends by cases", over.total(integrand), apart), *inner),
        all(worked.sharp for worked, _, _ in cases),
    )


def _open(needs: tuple[sp.Basic, ...], facts: Facts) -> list[sp.Basic]:
    """The conditions that follow neither from the facts nor from each other."""
    kept = [need for need in dict.fromkeys(needs) if not facts.holds(need)]
    for need in kept[::-1]:
        if len(kept) > 1 and facts.given(*(other for other in kept if other != need)).holds(need):
            kept.remove(need)
    return kept


def _added(parts: list[_Part], facts: Facts, steps: tuple[Step, ...]) -> Exact | Unknown:
    steps += tuple(step for part in parts for step in part.worked.steps)
    total = sp.Add(*(part.worked.value for part in parts))
    needs = _open(tuple(need for part in parts for need in part.worked.needs), facts)
    formula = book_form(total, facts.given(*needs))
    if formula != total:
        steps += (Step("simplify", total, formula, tuple(needs)),)
    if not needs:
        return Exact(formula, steps)
    doubtful = [part for part in parts if _open(part.worked.needs, facts)]
    signs = {part.sign for part in doubtful}
    if not all(need.free_symbols for need in needs) or not all(part.worked.sharp for part in doubtful):
        return Unknown("cannot tell exactly where it converges")
    otherwise = signs.pop() * sp.oo if len(signs) == 1 else sp.nan
    return Exact(sp.Piecewise((formula, sp.And(*needs)), (otherwise, True)), steps)


def _divergence(failing: list[_Part], count: int, facts: Facts) -> Diverges | Unknown:
    signs = {part.sign for part in failing}
    if 0 in signs or (
        len(failing) < count and any(part.integrand.free_symbols - {part.over.t} for part in failing)
    ):
        return Unknown("it diverges, but its sign is not known")
    step, need = next((s, n) for s in failing[0].worked.steps for n in s.needs if facts.holds(n) is False)
    kind = "sum" if isinstance(step.before, sp.Sum) else "integral"
    reason = f"the {kind} diverges at an end of its range, as that of a power does"
    if need != sp.false:
        name = next((f"{letter} = " for letter, value in step.letters if value == need.lhs), "")
        reason = f"the {step.rule} rule needs a positive value, and has {name}{plain(need.lhs)}"
    return Diverges(signs.pop() if len(signs) == 1 else 0, reason)
