"""A quantity's closed form, with the steps that lead to it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

import sympy as sp

from verify.exact.cells import cells, kinds
from verify.exact.facts import Facts
from verify.exact.form import book_form, with_factorials
from verify.exact.kernel import decompose
from verify.exact.mass import posed
from verify.exact.modes import derivative_steps
from verify.judge.conjugacy import Conjugacy
from verify.judge.conjugacy import conjugacy as conjugacy
from verify.judge.formulas import placeholders
from verify.judge.solver import Solver
from verify.judge.standard_form import standard_form
from verify.judge.step_check import unchecked
from verify.judge.varying.scope import values_text
from verify.judge.wording import decimal_of, is_point, readable
from verify.language.errors import CaseError, suggestion
from verify.language.held import substitute
from verify.model.evidence import Diverges, Evidence, Exact, Points, Region, Unknown
from verify.model.measure import WHOLE_LINE, Kind
from verify.model.quantities import Inverse
from verify.model.reading.claim import read_quantity
from verify.model.regions import density_at, restricted
from verify.model.statements import EstimatorRun, Named, Quantity, Term
from verify.model.steps import Step
from verify.model.tasks import Hpd, Integral, Modes, Quantile, Task

_DIGITS = 10


class Goal(Enum):
    PRIOR_MASS = "prior mass"
    JOINT_MASS = "joint mass"
    PLAIN = "plain integral"
    INTEGRAL = "weighted or partial mass"
    QUANTILE = "quantile"
    MODE = "mode"
    HPD = "hpd"


@dataclass(frozen=True)
class Working:
    """One integral, root or maximum that a quantity is made from; `name` stands for it in the definition.

    `posed` is an integral as written, where there is one variable, and the level of a quantile.
    `weight` is what multiplies the density. Without a `result`, `remark` gives the digits or the reason.
    """

    name: sp.Symbol
    goal: Goal
    posed: sp.Expr | None
    weight: sp.Expr
    steps: tuple[Step, ...]
    result: sp.Basic | None
    remark: str = ""


@dataclass(frozen=True)
class Derivation:
    """`formula` is a SymPy expression or set, or None without a closed form.

    `result` is the same with the toolkit's own functions. It equals `definition`, a formula in the names of
    the `workings`, for all values of the `general` names that meet the `conditions`. `value` gives its digits
    at the data that `at` lists, and `at_data` its closed form there; `remark` says why there is no value.
    """

    quantity: Quantity
    formula: sp.Basic | None
    result: sp.Basic | None
    definition: sp.Basic | None
    workings: tuple[Working, ...]
    likelihood: sp.Expr | None
    parameters: tuple[sp.Symbol, ...]
    names: tuple[str, ...]
    general: tuple[sp.Symbol, ...]
    conditions: tuple[sp.Basic, ...]
    at: str = ""
    at_data: sp.Basic | None = None
    value: str | None = None
    remark: str = ""
    families: Conjugacy | None = None
    unchecked: tuple[Step, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(dict.fromkeys(step for working in self.workings for step in working.steps))


def closed_form(solver: Solver, quantity_text: str, general: Iterable[str] = ()) -> sp.Basic | None:
    """The `formula` of `derive`, without the work of laying out its steps and checking each."""
    quantity, wider, found = _solved(solver, quantity_text, general)
    result = _formula(wider, quantity, found)
    return None if result is None else standard_form(result)


def derive(solver: Solver, quantity_text: str, general: Iterable[str] = ()) -> Derivation:
    """The data names in `general` are left as symbols. Each step is checked in numbers."""
    quantity, wider, found = _solved(solver, quantity_text, general)
    definition, workings = _workings(wider, quantity)
    if isinstance(found, Diverges):
        workings = tuple(working for working in workings if working.remark)
    model, result, families = wider.model, _formula(wider, quantity, found), _families(wider, quantity)
    likelihood = Facts().given(*model.conditions).simplified(model.likelihood)
    derivation = Derivation(
        replace(quantity, text=quantity_text),
        None if result is None else standard_form(result),
        result,
        definition,
        workings,
        likelihood if solver.problem.likelihood and not quantity.prior else None,
        model.parameters,
        tuple(solver.problem.names),
        tuple(sorted(wider.symbols, key=str)),
        model.conditions,
        families=families,
    )
    derivation = replace(derivation, unchecked=unchecked(solver, wider, derivation.steps))
    return _with_value(derivation, solver, wider, found)


def _solved(solver: Solver, quantity_text: str, general: Iterable[str]) -> tuple[Quantity, Solver, Evidence]:
    quantity = read_quantity(quantity_text, solver.problem)
    if isinstance(quantity, EstimatorRun):
        raise CaseError(f"an estimator has no derivation; ask for its target, {quantity.target.name}")
    wider = solver.general(_data_names(solver, general))
    found = wider.exact(quantity, last_resort=quantity.name == "integral")
    if isinstance(found, Unknown) and not wider.symbols:
        found = wider.strongest(quantity, _DIGITS)
    return quantity, wider, found


def _families(solver: Solver, quantity: Quantity) -> Conjugacy | None:
    return conjugacy(solver) if quantity.name == "posterior" and len(solver.model.parameters) == 1 else None


def _formula(solver: Solver, quantity: Quantity, found: Evidence) -> sp.Basic | None:
    result = _result(solver, found)
    is_density = quantity.name == "posterior" and result is not None
    return _density(solver, quantity, _families(solver, quantity)) if is_density else result


def _data_names(solver: Solver, texts: Iterable[str]) -> set[sp.Symbol]:
    """A name defined by a formula stands for the names in it."""
    problem, names = solver.problem, set()
    for text in texts:
        if text in problem.definitions:
            names |= problem.definitions[text].free_symbols
        elif text in problem.names and problem.names[text] not in problem.parameters:
            names.add(problem.names[text])
        else:
            known = [name for name, symbol in problem.names.items() if symbol not in problem.parameters]
            raise CaseError(
                f'"{text}" is not a data name, so it cannot be left general{suggestion(text, known)}'
            )
    return names


def _with_value(derivation: Derivation, solver: Solver, wider: Solver, found: Evidence) -> Derivation:
    if not solver.symbols and wider is not solver:
        found = solver.formula(found.formula, _DIGITS) if isinstance(found, Exact) else found
        if not isinstance(found, Exact) or found.formula.free_symbols:
            found = solver.strongest(derivation.quantity, _DIGITS)
    if isinstance(found, Diverges | Unknown):
        derivation = replace(derivation, remark=found.reason)
    if solver.symbols or isinstance(found, Unknown):
        return derivation
    given = {**solver.data.scalars, **solver.data.lists}
    at = values_text({name: value for name, value in given.items() if name in wider.symbols})
    is_number = derivation.quantity.name != "posterior"
    at_data = _result(solver, found) if is_number and wider is not solver else None
    value = decimal_of(solver, found, _DIGITS) if is_number or isinstance(found, Diverges) else None
    return replace(derivation, at=at, at_data=at_data, value=value)


def _workings(solver: Solver, quantity: Quantity) -> tuple[sp.Basic | None, tuple[Working, ...]]:
    body = solver.definition(quantity).body
    if isinstance(body, Modes | Hpd):
        return None, (_working(solver, body),)
    ends = body if isinstance(body, tuple) else (body,)
    if any(isinstance(end, Inverse) for end in ends):
        return None, ()
    formula = sp.Tuple(*ends) if isinstance(body, tuple) else body
    # The denominators, which are the masses, come first.
    stand_ins = sorted(placeholders(formula), key=lambda each: _goal(solver, each.task) is Goal.INTEGRAL)
    workings = {task: _working(solver, task) for task in dict.fromkeys(each.task for each in stand_ins)}
    definition = substitute(formula, {each: workings[each.task].name for each in stand_ins})
    return definition, tuple(workings.values())


def _goal(solver: Solver, task: Task) -> Goal:
    model = solver.model
    if not isinstance(task, Integral):
        return {Quantile: Goal.QUANTILE, Modes: Goal.MODE, Hpd: Goal.HPD}.get(type(task), Goal.INTEGRAL)
    if solver.problem.integral:
        return Goal.PLAIN
    if task.weight != 1 or task.window != WHOLE_LINE:
        return Goal.INTEGRAL
    if task.measure in (model.prior, model.prior_as_written):
        return Goal.PRIOR_MASS
    return Goal.JOINT_MASS if task.measure == model.joint else Goal.INTEGRAL


def _working(solver: Solver, task: Task) -> Working:
    found, facts = solver.solve_exact(task), Facts().given(*solver.model.conditions)
    start, weight, remark = task.level if isinstance(task, Quantile | Hpd) else None, sp.S.One, ""
    if isinstance(task, Integral):
        weight = task.weight
        if len(task.measure.variables) == 1:
            start = posed(restricted(task.measure.times(weight), task.window, facts), facts)
    if isinstance(found, Diverges):
        remark = found.reason
    steps = found.steps if isinstance(found, Exact | Region | Points) else ()
    if isinstance(task, Modes) and isinstance(found, Unknown) and len(task.measure.variables) == 1:
        steps = derivative_steps(task.measure, facts)
    steps = tuple(part for step in steps for part in _in_two(step, facts))
    return Working(sp.Dummy(), _goal(solver, task), start, weight, steps, _result(solver, found), remark)


def _in_two(step: Step, facts: Facts) -> tuple[Step, ...]:
    """A reader wants to see the factorials before they cancel."""
    if step.rule != "simplify" or not step.before.has(sp.beta, sp.binomial):
        return (step,)
    middle = with_factorials(step.before, facts.given(*step.needs))
    first = replace(step, rule="factorials", after=middle)
    return (first,) if middle == step.after else (first, replace(step, before=middle))


def _result(solver: Solver, found: Evidence) -> sp.Basic | None:
    """A number, a set of numbers or intervals, or the coordinates of a point."""
    if isinstance(found, Exact):
        tidy = readable(found.formula, solver.model.conditions)
        return found.formula if tidy is None else tidy
    if not isinstance(found, Region | Points):
        return None
    rows = found.parts if isinstance(found, Region) else found.points
    formulas = [[_result(solver, value) for value in row] for row in rows]
    if any(formula is None for row in formulas for formula in row):
        return None
    if isinstance(found, Region) and not all(map(is_point, rows)):
        return sp.Union(*(sp.Interval(*row) for row in formulas))
    members = [sp.Tuple(*row) if isinstance(found, Points) else row[0] for row in formulas]
    return members[0] if len(members) == 1 else sp.FiniteSet(*members)


def _density(solver: Solver, quantity: Quantity, families: Conjugacy | None) -> sp.Expr | None:
    """The normalised density, or the masses of a distribution that has none."""
    measure = solver.posterior_density(next(iter(quantity.subjects), None), quantity.prior)
    facts = Facts().given(*solver.model.conditions)
    named = families and (families.prior if quantity.prior else families.posterior)
    match named.terms if named else ():
        case (Term(shape=Named(family, arguments), spans=()),):
            measure = family.measure(measure.variable, arguments)
    if len(measure.variables) > 1:
        return measure.pieces[0].density if len(measure.pieces) == 1 else None
    found = cells(measure, facts) if kinds(measure) == {Kind.CONTINUOUS} else None
    if not found:
        alone = len(measure.pieces) == 1 and Kind.POINT not in kinds(measure)
        return measure.pieces[0].density if alone else density_at(measure, measure.variable)
    rows = []
    for cell in found:
        constant, kernel = decompose(cell.density, cell.range)
        inside = sp.And(*(sp.Le(*bound.args) for bound in cell.range.bounds))
        rows.append((book_form(constant, facts) * kernel.formula, inside))
    return rows[0][0] if len(rows) == 1 else sp.Piecewise(*rows, (0, True))
