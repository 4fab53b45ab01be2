"""The table of a comparison: its cases, their quantities and the differences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from string import ascii_uppercase

import sympy as sp
from flint import arb, ctx

from verify.judge.comparison.conjugate import conjugate_of
from verify.judge.comparison.gap import Side, largest_gap
from verify.judge.comparison.records import UNKNOWN, Compared, Comparison, Entry, Gap, ParameterComparison
from verify.judge.curves.case import Curves
from verify.judge.curves.survey import View
from verify.judge.loading import model_as_read, solver_for
from verify.judge.numbers import as_ball, bits_for, digits_text
from verify.judge.solver import Solver
from verify.judge.wording import closed_form_of, decimal_of, is_point
from verify.language.errors import CaseError, UnsupportedError
from verify.model.budget import within
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence, Region, Unknown
from verify.model.spec import CaseSpec
from verify.model.statements import Quantity

_QUANTITIES = {
    "mean": ("mean", None),
    "variance": ("variance", None),
    "mode": ("mode", None),
    "95th percentile": ("quantile", sp.Rational(95, 100)),
}
_GAP_DIGITS = 4
# Digits beyond those shown, which a difference loses by cancellation.
_SPARE_DIGITS = 4


@dataclass(frozen=True)
class Column:
    label: str
    title: str
    curves: Curves

    @property
    def solver(self) -> Solver:
        return self.curves.solver


@dataclass(frozen=True)
class Lineup:
    """The cases, and for each name of a parameter its symbol in each case."""

    columns: tuple[Column, ...]
    parameters: dict[str, tuple[sp.Symbol, ...]]
    notes: tuple[str, ...]


@lru_cache(maxsize=4)
def lineup(solver: Solver, others: tuple[CaseSpec, ...], conjugate: bool) -> Lineup:
    if (1 + len(others)) * (1 + conjugate) > len(ascii_uppercase):
        raise CaseError(f"at most {len(ascii_uppercase)} posteriors can be compared at once")
    labels = iter(ascii_uppercase)
    sources: list[Solver | CaseSpec] = [solver, *others]
    columns = [_column(next(labels), source, solver.seconds) for source in sources]
    notes = []
    for column in columns[:] if conjugate else ():
        try:
            title = f"the conjugate prior with the mean and variance of {column.label}'s"
            curves = Curves(conjugate_of(column.solver))
            columns.append(Column(next(labels), title, curves))
        except UnsupportedError as error:
            notes.append(f"{column.label} has no conjugate match: {error.message}")
    if len(columns) < 2:
        raise CaseError(notes[0] if notes else "give a second case, another --prior, or --conjugate")
    return Lineup(tuple(columns), _shared_parameters(columns), tuple(note + "." for note in notes))


def compare(
    solver: Solver, others: tuple[CaseSpec, ...] = (), *, conjugate: bool = False, digits: int = 8
) -> Comparison:
    cases = lineup(solver, others, conjugate)
    notes = dict.fromkeys(cases.notes)
    parameters = []
    for name, variables in cases.parameters.items():
        pairs = list(zip(cases.columns, variables, strict=True))
        quantities = {}
        for label, (kind, level) in _QUANTITIES.items():
            found = [
                c.solver.strongest(Quantity(kind, False, (v,), level), digits + _SPARE_DIGITS)
                for c, v in pairs
            ]
            quantities[label] = tuple(_entries(cases.columns, found, digits))
            notes |= dict.fromkeys(_reasons(cases.columns, found, f"{label} of {name}"))
        gaps = tuple(within(solver.seconds / 4, partial(_gap, pairs[0], b), Gap(UNKNOWN)) for b in pairs[1:])
        parameters.append(ParameterComparison(name, quantities, gaps))
    described = tuple(Compared(c.label, c.title, model_as_read(c.solver)) for c in cases.columns)
    return Comparison(described, tuple(parameters), tuple(notes))


def _column(label: str, source: Solver | CaseSpec, seconds: float) -> Column:
    try:
        solver = source if isinstance(source, Solver) else solver_for(source, seconds)
        if solver.problem.integral:
            raise CaseError("a plain integral has no posterior to compare")
        return Column(label, solver.problem.title, Curves(solver))
    except CaseError as error:
        raise error.within(f"case {label}") from error


def _shared_parameters(columns: Sequence[Column]) -> dict[str, tuple[sp.Symbol, ...]]:
    """A lone parameter is compared whatever it is called; several are matched by name."""
    each = [column.solver.model.parameters for column in columns]
    if all(len(parameters) == 1 for parameters in each):
        return {each[0][0].name: tuple(parameters[0] for parameters in each)}
    shared = {v.name: (v,) * len(each) for v in each[0] if all(v in parameters for parameters in each)}
    if not shared:
        raise CaseError("these cases have no parameter in common")
    return shared


def _entries(columns: Sequence[Column], found: Sequence[Evidence], digits: int) -> Iterator[Entry]:
    balls = [_ball(column.solver, evidence, digits) for column, evidence in zip(columns, found, strict=True)]
    for index, (column, evidence, ball) in enumerate(zip(columns, found, balls, strict=True)):
        difference = None
        if index and ball is not None and balls[0] is not None:
            with ctx.workprec(bits_for(digits + _SPARE_DIGITS)):
                change = ball - balls[0]
            difference = "0" if change.contains(0) else digits_text(change, digits)
        value = decimal_of(column.solver, evidence, digits) or UNKNOWN
        yield Entry(value, closed_form_of(column.solver, evidence), difference)


def _ball(solver: Solver, evidence: Evidence, digits: int) -> arb | None:
    if isinstance(evidence, Region) and len(evidence.parts) == 1 and is_point(evidence.parts[0]):
        evidence = evidence.parts[0][0]
    number = solver.evaluated(evidence, digits + _SPARE_DIGITS)
    return as_ball(number) if isinstance(number, Enclosure | Estimate) else None


def _reasons(columns: Sequence[Column], found: Sequence[Evidence], what: str) -> Iterator[str]:
    for column, evidence in zip(columns, found, strict=True):
        if isinstance(evidence, Diverges) and column.curves.improper:
            yield f"{column.label} is improper, so it has no mean, quantiles or cdf."
        elif isinstance(evidence, Diverges | Unknown):
            yield f"{column.label}, {what}: {evidence.reason}."


def _gap(*pairs: tuple[Column, sp.Symbol]) -> Gap:
    if any(column.curves.improper for column, _ in pairs):
        return Gap("undefined")
    try:
        first, second = (Side(column.curves.survey(variable), variable) for column, variable in pairs)
    except UnsupportedError:
        return Gap(UNKNOWN)
    size, place = (
        largest_gap(first, second) if first.survey.proper and second.survey.proper else (math.nan, 0)
    )
    if math.isnan(size):
        return Gap(UNKNOWN)
    view = View.around([*first.survey.view(first.variable), *second.survey.view(second.variable)])
    return Gap(f"{size:#.{_GAP_DIGITS}g}", view.text_for(place, 3)) if size else Gap("0")
