"""One new observation: its chances and moments as formulas in the parameters."""

from __future__ import annotations

import sympy as sp

from verify.language.errors import CaseError, UnsupportedError
from verify.language.functions import Indicator
from verify.language.held import substitute
from verify.language.lists import open_lists, substitute_open
from verify.model.conditions import argument_demands, is_multinomial, remaining, supports, takes_whole_values
from verify.model.densities import cases, formulas_in, is_endless, mapped
from verify.model.likelihood import densities_for
from verify.model.measure import Kind
from verify.model.model import Model
from verify.model.regions import decided
from verify.model.statements import Distribution, Named, Quantity


class NewObservation:
    def __init__(self, model: Model, quantity: Quantity) -> None:
        subject = quantity.subjects[0]
        statement = _statement_for(model, subject)
        self._value = sp.Dummy(statement.variables[0].name, real=True)
        changes = {name: model.bind(value) for name, value in quantity.changes}
        changes[statement.variables[0]] = self._value

        def at_new_data(formula: sp.Basic) -> sp.Basic:
            return model.bind(substitute_open(formula, changes))

        self._event = at_new_data(subject)
        self._statement = mapped(Distribution(statement.variables, statement.terms), at_new_data)
        for name in (name for formula in formulas_in(self._statement) for name in open_lists(formula)):
            raise CaseError(
                f'{name} is a list, so give its value for the new observation: add ", {name} = ..."'
            )
        for demand in argument_demands(self._statement):
            if demand.condition.free_symbols.isdisjoint(model.parameters):
                list(remaining(demand, model.data))
        self._densities = densities_for(model, self._statement)
        self._valid = sp.And(*model.constraints(argument_demands(self._statement)))
        self._allowed = Indicator(self._valid)
        self._parameters = model.parameters
        self.whole = takes_whole_values(self._statement)

    def chance(self) -> sp.Expr:
        """The probability of the quantity's event, or the density at one value of a continuous law."""
        spans = [span for term in self._statement.terms for span in supports(term)]
        smooth = all(span.kind is Kind.CONTINUOUS for span in spans)
        if not (smooth and isinstance(self._event, sp.Eq) and self._value in self._event.args):
            return self._probability(self._event)
        at = self._event.lhs + self._event.rhs - self._value
        inside = (
            sp.And(*(span.contains(at) for span in spans)) if len(self._statement.terms) == 1 else sp.true
        )
        if inside == sp.false:
            return sp.S.Zero
        density = substitute(self._densities.density(self._statement), {self._value: at})
        present = self._allowed * Indicator(decided(inside, self._densities.knowledge))
        return present * density / self._densities.mass(self._statement)

    def at_most(self, value: sp.Expr) -> sp.Expr:
        return self._allowed * self._densities.probability(self._statement, self._value <= value)

    def moment(self, order: int) -> tuple[sp.Expr, dict[int, sp.Basic]]:
        """The moment where it is finite, and where it is not: by its sign, which is 0 for undefined."""
        moment = sp.piecewise_fold(self._densities.moment(self._statement, order))
        finite = sp.S.Zero
        endless: dict[int, sp.Basic] = {}
        for value, here in cases(moment):
            if is_endless(value):
                sign = 0 if value.has(sp.nan, sp.zoo) else int(value.has(sp.oo)) - int(value.has(-sp.oo))
                endless[sign] = endless.get(sign, sp.false) | (here & self._valid)
            else:
                finite += value * Indicator(here)
        return self._allowed * finite, endless

    def signed_spread(self) -> sp.Expr | None:
        """For a law on the whole line, an sd that depends on the parameters: the mean needs its mean."""
        term = self._statement.terms[0]
        if not (isinstance(term.shape, Named) and all(span.low == -sp.oo for span in supports(term))):
            return None
        scale = term.shape.arguments[-1]
        return self._allowed * scale if scale.has(*self._parameters) else None

    def _probability(self, event: sp.Basic) -> sp.Expr:
        return self._allowed * self._densities.probability(
            self._statement, event, by_complement=self._allowed == 1
        )


def _statement_for(model: Model, subject: sp.Basic) -> Distribution:
    statements = [statement for statement in model.observations if subject.has(statement.variables[0])]
    if len({statement.variables[0] for statement in statements}) != 1:
        names = ", ".join(str(statement.variables[0]) for statement in model.observations)
        hint = f"name exactly one of {names}" if names else 'write the likelihood as "x ~ ..."'
        raise CaseError(f"a predictive quantity is about one new observation: {hint}")
    if is_multinomial(statements[0]):
        raise UnsupportedError(
            "a Multinomial has no single new observation; use E(...) of a class's probability"
        )
    return statements[0]
