"""A family's density, cdf, quantile or moment as a formula, valid outside its support too."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import sympy as sp
from sympy.core.symbol import Str

from verify.language import held
from verify.language.errors import CaseError
from verify.language.functions import FamilyQuantile, Indicator
from verify.model.families import Family
from verify.model.measure import Kind

# A cdf with no formula is added up from the masses, up to this many.
_MAX_MASSES = 300


def family_formula(asks: str, family: Family, at: sp.Expr, arguments: Sequence[sp.Expr]) -> sp.Expr:
    whole = [arguments[family.parameters.index(name)] for name in family.whole]
    if sp.false in family.requires(*arguments) or any(a.is_number and not a.is_integer for a in whole):
        raise CaseError(f"these arguments are out of range for {family.name}({', '.join(family.parameters)})")
    return _ANSWERS[asks](family, at, arguments)


def _density(family: Family, at: sp.Expr, arguments: Sequence[sp.Expr]) -> sp.Expr:
    support = family.support(*arguments)
    inside = support.contains(at)
    if inside is sp.false or (support.kind is Kind.INTEGERS and at.is_number and not at.is_integer):
        return sp.S.Zero
    return Indicator(inside) * family.density(at, *arguments)


def _mass(family: Family, at: sp.Expr, arguments: Sequence[sp.Expr], *, upper: bool) -> sp.Expr:
    """P(X <= at), or P(X > at) if `upper`."""
    support = family.support(*arguments)
    if support.kind is Kind.INTEGERS and at.is_number:
        at = sp.floor(at)
    below = sp.false if support.low == -sp.oo and at != -sp.oo else at < support.low
    above = sp.false if support.high == sp.oo and at != sp.oo else at >= support.high
    if at == -sp.oo or (at == support.low and support.kind is Kind.CONTINUOUS):
        below = sp.true
    inside = Indicator(sp.And(~below, ~above))
    outside = Indicator(below if upper else above)
    if inside == 0:
        return outside
    same, other = (family.tail, family.cdf) if upper else (family.cdf, family.tail)
    if same:
        return outside + inside * same(at, *arguments)
    if other:
        return outside + inside * (1 - other(at, *arguments))
    cdf = _added_up(family, support.low, at, arguments)
    return outside + inside * (1 - cdf if upper else cdf)


def _added_up(family: Family, low: sp.Expr, high: sp.Expr, arguments: Sequence[sp.Expr]) -> sp.Expr:
    count = high - low + 1
    if not count.is_Integer or count > _MAX_MASSES:
        raise CaseError(f"the cdf of {family.name} is known only at a number, and up to {_MAX_MASSES} terms")
    return held.cancel_constants(sp.Add(*(family.density(low + k, *arguments) for k in range(count))))


def _quantile(family: Family, level: sp.Expr, arguments: Sequence[sp.Expr]) -> sp.Expr:
    if sp.And(level >= 0, level <= 1) is sp.false:
        raise CaseError("the level of a quantile must be between 0 and 1")
    if level in (0, 1):
        support = family.support(*arguments)
        return support.high if level else support.low
    return FamilyQuantile(Str(family.name), level, *arguments)


def _moment(family: Family, arguments: Sequence[sp.Expr], index: int) -> sp.Expr:
    if family.moments is None or (family.tail_index(*arguments) > index + 1) != sp.true:
        raise CaseError(f"this moment of {family.name} may not be finite; write the formula")
    return family.moments(*arguments)[index]


_ANSWERS: dict[str, Callable[[Family, sp.Expr, Sequence[sp.Expr]], sp.Expr]] = {
    "density": _density,
    "log_density": lambda *given: sp.log(_density(*given)),
    "cdf": lambda *given: _mass(*given, upper=False),
    "tail": lambda *given: _mass(*given, upper=True),
    "quantile": _quantile,
    "median": _quantile,
    "upper_quantile": lambda family, level, arguments: _quantile(family, 1 - level, arguments),
    "mean": lambda family, _, arguments: _moment(family, arguments, 0),
    "variance": lambda family, _, arguments: _moment(family, arguments, 1),
    "sd": lambda family, _, arguments: held.power(_moment(family, arguments, 1), sp.S.Half),
}
