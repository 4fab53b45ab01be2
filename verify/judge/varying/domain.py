"""Where a claimed formula is defined, and how to say so."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import sympy as sp
from flint import arb

from verify.exact.facts import Facts
from verify.exact.signs.sets import OF_RELATION
from verify.judge.solver import Solver
from verify.language.functions import FamilyQuantile, Indicator
from verify.language.lists import Length, open_lists
from verify.language.printing import plain
from verify.model.balls import enclose
from verify.model.conditions import simple_conditions, supports
from verify.model.data import Data, RowSum
from verify.model.evidence import Enclosure, Exact
from verify.model.measure import Kind
from verify.model.model import Model
from verify.model.statements import Distribution
from verify.model.tasks import Integral

_PRECISIONS = (128, 2048)
_SWITCHES = (sp.Rel, sp.Min, sp.Max, sp.binomial)
_NOT_FINITE = (sp.oo, -sp.oo, sp.nan, sp.zoo)


def _power_needs(facts: Facts, base: sp.Expr, exponent: sp.Expr) -> Iterator[sp.Basic]:
    if facts.is_positive(-exponent):
        divisors = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(base))
        yield from (sp.Ne(each.args[0] if isinstance(each, sp.Abs) else each, 0) for each in divisors)
    if exponent.is_Rational and not exponent.is_Integer:
        yield base >= 0


def _gamma_needs(facts: Facts, *arguments: sp.Expr) -> Iterator[sp.Basic]:
    return (z > 0 if facts.is_integer(z) else sp.Ne(z, 0) for z in arguments)


# Conditions that are necessary for a value. They need not be sufficient.
_NEEDS: dict[type, Callable[..., Iterable[sp.Basic]]] = {
    sp.Pow: _power_needs,
    sp.log: lambda _, x: [x > 0],
    sp.gamma: _gamma_needs,
    sp.beta: _gamma_needs,
    sp.loggamma: _gamma_needs,
    sp.polygamma: lambda facts, _, z: _gamma_needs(facts, z),
    sp.factorial: lambda facts, n: _gamma_needs(facts, n + 1),
    sp.asin: lambda _, x: [x >= -1, x <= 1],
    sp.acos: lambda _, x: [x >= -1, x <= 1],
    sp.atanh: lambda _, x: [x > -1, x < 1],
    sp.acosh: lambda _, x: [x >= 1],
}


def needs(formula: sp.Basic, facts: Facts) -> Iterator[sp.Basic]:
    """Conditions that hold wherever `formula` is defined. A part that may be switched off asks for none."""
    guarded = formula.is_Mul and any(isinstance(factor, Indicator) for factor in formula.args)
    if guarded or isinstance(formula, sp.Piecewise | sp.Sum | RowSum) or not formula.free_symbols:
        return
    for argument in formula.args:
        yield from needs(argument, facts)
    if formula.func in _NEEDS:
        yield from _NEEDS[formula.func](facts, *formula.args)


def possible_data(model: Model) -> list[sp.Basic]:
    """That the data leave the parameters some room. A range that may be empty ends at `Max(low, high)`."""
    ranges = {piece.spans for piece in model.joint.pieces}
    conditions: list[sp.Basic] = []
    for span in ranges.pop() if len(ranges) == 1 else ():
        if isinstance(span.high, sp.Max) and not span.high.has(*model.parameters):
            empty = span.low - int(span.kind is Kind.INTEGERS)
            beyond = [
                end
                for end in span.high.args
                if end not in (empty.args if isinstance(empty, sp.Max) else [empty])
            ]
            conditions += simple_conditions(beyond[0] > empty) if len(beyond) == 1 else []
    return conditions


def almost_sure(solver: Solver, facts: Facts) -> list[sp.Basic]:
    """What continuous data satisfy with probability 1, and need for a posterior: sum(y^2) > 0, say."""
    model = solver.model
    smooth = (each for each in model.observations if each.observed is None and _is_continuous(each))
    names = {each.variables[0] for each in smooth} & solver.symbols
    mass = solver.solve_exact(Integral(model.joint)) if names else None
    if not (isinstance(mass, Exact) and isinstance(mass.formula, sp.Piecewise)):
        return []
    (_, finite), *others = mass.formula.args
    strict = [part for part in sp.And.make_args(finite) if isinstance(part, sp.Lt | sp.Gt)]
    at_a_point = (part for part in strict if part.free_symbols <= names and facts.holds(part.gts >= part.lts))
    kept = [part for part in at_a_point if not part.has(Length)]
    return kept if all(value == sp.oo for value, _ in others) else []


def _is_continuous(statement: Distribution) -> bool:
    return all(span.kind is Kind.CONTINUOUS for term in statement.terms for span in supports(term))


def still_open(conditions: Iterable[sp.Basic], facts: Facts) -> list[sp.Basic]:
    """The conditions that do not follow from the facts or from each other, each in its plainest form."""
    kept = list(dict.fromkeys(tidied(each, facts) for each in conditions if not facts.holds(each)))
    for condition in kept[::-1]:
        others = facts.given(*(other for other in kept if other != condition))
        place = kept.index(condition)
        kept[place : place + 1] = [] if others.holds(condition) else [tidied(condition, others)]
    return kept


def tidied(condition: sp.Basic, facts: Facts) -> sp.Basic:
    """A relation with no minus signs, and as tight as the facts allow: `n != 0` becomes `n > 0`."""
    if not isinstance(condition, sp.Rel):
        return condition
    value = condition.lhs - condition.rhs
    if condition.rel_op in ("<", ">", "!="):
        value = _sign_carrier(value, facts)
    signs = OF_RELATION[condition.rel_op] & facts.signs(value)
    operator = next((op for op, allowed in OF_RELATION.items() if allowed == signs), condition.rel_op)
    if value.is_Add:
        value = value.primitive()[1]
    minus, plus = sp.sift(sp.Add.make_args(value), lambda term: term.could_extract_minus_sign(), binary=True)
    relation = sp.Rel(sp.Add(*plus), -sp.Add(*minus), operator, evaluate=False)
    return relation if relation.lhs.free_symbols else relation.reversed


def _sign_carrier(value: sp.Expr, facts: Facts) -> sp.Expr:
    """A simpler value with the same sign, where `value` is real and not 0."""
    if value.is_Pow and value.exp.is_Rational and not value.exp.is_even:
        return _sign_carrier(value.base, facts)
    rest = sp.Mul(*(factor for factor in sp.Mul.make_args(value) if not facts.is_positive(factor)))
    return value if rest == value else _sign_carrier(rest, facts)


def exceptions_text(conditions: Iterable[sp.Basic], facts: Facts) -> str:
    """The values at which one of the conditions fails."""
    failures = (tidied(~condition, facts) for condition in conditions)
    return " or ".join(f"{'some ' if open_lists(each) else ''}{plain(each)}" for each in failures)


def turning_values(formulas: Iterable[sp.Basic], *, sums: bool = True) -> list[sp.Expr]:
    """The values at whose zeros the formulas switch from one case to another; then any sum in them."""
    nodes = [node for formula in formulas for node in sp.preorder_traversal(formula)]
    values = [
        node.args[0] - other for node in nodes if isinstance(node, _SWITCHES) for other in node.args[1:]
    ]
    return list(dict.fromkeys([*values, *(node for node in nodes if sums and node.is_Add)]))


def linear_root(value: sp.Expr, unknown: sp.Symbol) -> sp.Expr | None:
    fixed, varying = value.as_independent(unknown, as_Add=True)
    return None if varying == 0 or (slope := varying / unknown).has(unknown) else -fixed / slope


def has_value(formula: sp.Expr, data: Data) -> bool:
    """Whether `formula` is surely a finite real number at `data`."""
    try:
        value = data.put_into(formula)
    except (TypeError, ValueError):
        # SymPy refuses to order a value that is undefined or not real.
        return False
    quantiles = dict.fromkeys(value.atoms(FamilyQuantile), arb(1))
    return value.is_Rational or any(
        isinstance(enclose(value, bits, quantiles), Enclosure) for bits in _PRECISIONS
    )


def is_finite(formula: sp.Expr, facts: Facts) -> bool:
    """Whether the facts rule out each case in which a closed form says that its integral diverges."""
    for node in formula.atoms(sp.Piecewise):
        earlier: list[sp.Basic] = []
        for value, condition in node.args:
            if value in _NOT_FINITE and not facts.holds(sp.Or(~condition, *earlier)):
                return False
            earlier.append(condition)
    return formula not in _NOT_FINITE
