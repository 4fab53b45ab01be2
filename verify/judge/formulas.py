"""Putting the evidence for tasks into a formula over their placeholders."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp
from flint import arb

from verify.judge.numbers import SHOWN_DIGITS, bits_for, good_digits
from verify.language.functions import FamilyQuantile
from verify.language.held import cancel_constants, substitute
from verify.model.balls import enclose
from verify.model.evidence import Diverges, Enclosure, Evidence, Exact, Unknown
from verify.model.families import FAMILIES
from verify.model.tasks import Integral, Placeholder, Quantile

# A closed form may cancel thousands of digits; past this much extra precision we give up on it.
_MAX_EXTRA_BITS = 40_000
_VARIABLE = sp.Dummy("x", real=True)


def placeholders(formula: sp.Basic) -> list[Placeholder]:
    return sorted(formula.atoms(Placeholder), key=lambda stand_in: stand_in.dummy_index)


def quantile_task(node: FamilyQuantile) -> Quantile:
    name, level, *arguments = node.args
    return Quantile(FAMILIES[name.name].measure(_VARIABLE, arguments), _VARIABLE, level)


def not_finite(formula: sp.Expr, reason: str) -> Diverges | None:
    """What a formula says if it has come out infinite or undefined."""
    if formula.is_Rational:
        return None
    if formula in (sp.oo, -sp.oo):
        return Diverges(1 if formula == sp.oo else -1, reason)
    # Asked of a finite formula with huge numbers in it, `is_infinite` can take seconds.
    is_infinite = formula.has(sp.oo, -sp.oo, sp.zoo) and formula.is_infinite
    return Diverges(0, reason) if formula is sp.nan or is_infinite else None


def with_divergence(formula: sp.Expr, found: Mapping[Placeholder, Evidence]) -> Diverges | Unknown:
    """The formula's value where some of its integrals diverge and the others are finite."""
    values: dict[sp.Basic, sp.Basic] = {}
    diverging = [evidence for evidence in found.values() if isinstance(evidence, Diverges)]
    for stand_in, evidence in found.items():
        if isinstance(evidence, Diverges):
            values[stand_in] = evidence.sign * sp.oo
        else:
            is_mass = isinstance(stand_in.task, Integral) and stand_in.task.weight == 1
            values[stand_in] = sp.Dummy(positive=True) if is_mass else sp.Dummy(real=True)
    result = substitute(formula, values)
    # What is left beside an infinity is finite.
    result = next((term for term in sp.Add.make_args(result) if term in (sp.oo, -sp.oo)), result)
    if result not in (sp.oo, -sp.oo, sp.nan):
        result = substitute(
            result, {root: root.base for root in result.atoms(sp.Pow) if root.exp == sp.S.Half}
        )
        result = next((term for term in sp.Add.make_args(result) if term in (sp.oo, -sp.oo)), result)
    if result not in (sp.oo, -sp.oo, sp.nan):
        return Unknown(f"part of it diverges: {diverging[0].reason}")
    sign = {sp.oo: 1, -sp.oo: -1, sp.nan: 0}[result]
    return Diverges(sign, diverging[0].reason, all(evidence.proved for evidence in diverging))


def with_closed_forms(formula: sp.Expr, found: Mapping[Placeholder, Exact]) -> Exact:
    result = substitute(formula, {stand_in: exact.formula for stand_in, exact in found.items()})
    steps = dict.fromkeys(step for exact in found.values() for step in exact.steps)
    return Exact(cancel_constants(result), tuple(steps))


def sharp_ball(formula: sp.Expr, digits: int, values: Mapping[sp.Basic, arb]) -> Enclosure | Unknown:
    """The formula in ball arithmetic, at rising precision until it has `digits` digits or stops gaining."""
    extra, best = 0, None
    while True:
        found = enclose(formula, bits_for(max(digits, SHOWN_DIGITS + 2)) + extra, values)
        if isinstance(found, Enclosure):
            stalled = best is not None and not found.ball.rad() * 4 < best.ball.rad()
            if stalled or good_digits(found.ball) >= digits:
                return found
            best = found
        if extra >= _MAX_EXTRA_BITS:
            return best or found
        extra = 4 * extra + 128
