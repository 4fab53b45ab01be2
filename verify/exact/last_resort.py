"""`sympy.integrate`, for an integral at numbers that no rule fits. It is slow, and now and then wrong."""

from __future__ import annotations

import sympy as sp
from sympy.polys.polyerrors import BasePolynomialError

from verify.exact.mass import NO_RULE
from verify.language.functions import RealFunction
from verify.model.budget import within
from verify.model.divergence import divergence
from verify.model.evidence import Exact, Unknown
from verify.model.measure import Kind
from verify.model.regions import restricted, smooth_pieces
from verify.model.steps import Step
from verify.model.tasks import Integral

# Most of what SymPy can do at all, it does in this much processor time.
_SECONDS = 1.0
# It multiplies powers out, in calls that cannot be interrupted.
_MAX_POWER = 40
_ITS_FAILURES = (
    BasePolynomialError,
    ArithmeticError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
)
_UNUSABLE = (sp.Integral, sp.meijerg, sp.exp_polar, sp.Piecewise, sp.RootSum, sp.AccumBounds, sp.Limit)


def by_sympy(task: Integral) -> Exact | Unknown:
    measure = smooth_pieces(restricted(task.measure.times(task.weight), task.window))
    if measure.free_names or any(piece.span.kind is not Kind.CONTINUOUS for piece in measure.pieces):
        return NO_RULE
    t = measure.variable
    whole = sp.Add(
        *(sp.Integral(piece.density, (t, piece.span.low, piece.span.high)) for piece in measure.pieces)
    )
    if whole.has(RealFunction) or any(
        p.exp.is_Rational and abs(p.exp.p) > _MAX_POWER for p in whole.atoms(sp.Pow)
    ):
        return NO_RULE
    if divergence(task) is not None:
        return NO_RULE
    try:
        value = within(_SECONDS, whole.doit, whole)
    except _ITS_FAILURES:
        return NO_RULE
    if value.has(*_UNUSABLE, sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        return NO_RULE
    return Exact(value, (Step("sympy", whole, value),))
