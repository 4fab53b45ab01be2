"""The likelihood at the data, reduced to sufficient statistics where it has them."""

from __future__ import annotations

import sympy as sp

from verify.language.errors import CaseError, UnsupportedError
from verify.language.held import substitute
from verify.language.lists import ListName, anchor, open_lists, product, substitute_open
from verify.language.printing import plain
from verify.model.conditions import argument_demands, is_multinomial, simple_conditions
from verify.model.densities import Densities, mapped
from verify.model.families import MULTINOMIAL
from verify.model.setting import Setting
from verify.model.statements import Distribution, Named


def likelihood_of(setting: Setting) -> sp.Expr:
    """The formula holds wherever the statements' demands on the parameters do."""
    return sp.Mul(*(_factor(setting, factor) for factor in setting.problem.likelihood))


def densities_for(setting: Setting, statement: Distribution) -> Densities:
    """For work on an observation's distribution, where its arguments are valid."""
    valid = (part for demand in argument_demands(statement) for part in simple_conditions(demand.condition))
    return setting.densities(*valid)


def _factor(setting: Setting, factor: Distribution | sp.Expr) -> sp.Expr:
    if not isinstance(factor, Distribution):
        element = factor
    elif is_multinomial(factor):
        return _multinomial(setting, factor)
    else:
        element = substitute(_one_observation(setting, factor), setting.defined)
        if isinstance(observed := factor.variables[0], ListName) and observed not in setting.defined:
            return setting.bind(product(element, observed))
    return setting.bind(product(element, anchor(element)) if open_lists(element) else element)


def _one_observation(setting: Setting, statement: Distribution) -> sp.Expr:
    """Its normalised density, or the probability of what was seen of it."""
    observed = statement.variables[0]
    unseen = sp.Dummy(observed.name, real=True)
    bound = mapped(statement, lambda formula: setting.bind(substitute_open(formula, {observed: unseen})))
    densities = densities_for(setting, bound)
    if bound.observed is not None:
        return densities.probability(bound, bound.observed)
    mass = densities.mass(bound)
    if mass in (0, sp.oo):
        repair = f'to use it as it is, write the likelihood without "{observed} ~"'
        raise CaseError(f"the density of {observed} has no finite, positive mass; {repair}")
    return substitute(densities.density(bound) * setting.normalising(mass, statement), {unseen: observed})


def _multinomial(setting: Setting, statement: Distribution) -> sp.Expr:
    observed, named = statement.variables[0], statement.terms[0].shape
    if len(statement.terms) > 1 or statement.observed is not None or not isinstance(named, Named):
        raise CaseError("a Multinomial cannot be mixed or censored")
    if observed not in setting.data.lists:
        raise UnsupportedError(f"a Multinomial needs its counts {observed} as a list of numbers")
    counts, chances = setting.data.lists[observed], [setting.bind(p) for p in named.arguments]
    if len(counts) != len(chances):
        raise CaseError(f"Multinomial has {len(chances)} classes, but {observed} has {len(counts)} counts")
    total = sp.cancel(sp.Add(*chances))
    if total != 1:
        setting.remarks[f"The Multinomial's weights add up to {plain(total)}, and were normalised."] = None
    return MULTINOMIAL.density([counts[i] for i in range(len(counts))], *(p / total for p in chances))
