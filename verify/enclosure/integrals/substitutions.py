"""Changes of variable for ends that no ladder of cells can reach.

With w the scale of an end, u = log w turns a tail like 1/(t (1 + log(t)^2)) into a power of u, and u = w^k
turns sin(1/t) or cos(t^2) into a wave of one frequency. Any such change is valid; expansions only pick it.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from verify.enclosure.curves.lowering import curve_of
from verify.enclosure.curves.polynomials import canonical, degree
from verify.enclosure.integrals.cells import octaves
from verify.enclosure.integrals.stretches import Stretch
from verify.enclosure.integrals.waves import is_wave
from verify.enclosure.limits.ends import End
from verify.language.held import substitute
from verify.model.balls import position_of
from verify.model.measure import WHOLE_LINE, Measure, Piece, Span
from verify.model.regions import intersect
from verify.model.tasks import Integral

# One variable for each change in a row: two reach log log t, and then the changes stop.
_NEW_VARIABLES = sp.Dummy("u", positive=True), sp.Dummy("v", positive=True)
_LEAST_OCTAVE = 2

# The scale w as a formula in the new variable, and the new variable as a formula in w.
_Change = tuple[sp.Expr, sp.Expr]
_W = sp.Dummy("w", positive=True)


def straightened(stretch: Stretch, task: Integral) -> tuple[Integral, Integral] | None:
    """The part of `task` on `stretch` as two tasks, one of them an end in a new variable, if that helps."""
    x = stretch.variable
    if stretch.whole or x is _NEW_VARIABLES[-1] or not stretch.density.has(sp.log, sp.sin, sp.cos):
        return None
    u = _NEW_VARIABLES[x in _NEW_VARIABLES]
    formula = stretch.density * task.weight
    for part in stretch.parts():
        span = part.span if task.window == WHOLE_LINE else intersect(part.span, task.window)
        for end in part.root.ends:
            if span and end and end.place in (span.low, span.high):
                change = _for_waves(formula, x, end, u) or _for_logarithms(formula, x, end, u)
                if change:
                    return _split(stretch, task, span, end, change, u)
    return None


def _old_variable(end: End, scale: sp.Expr) -> sp.Expr:
    return end.place + end.inwards / scale if end.is_finite else -end.inwards * scale


def _for_waves(formula: sp.Expr, x: sp.Symbol, end: End, u: sp.Symbol) -> _Change | None:
    for wave in formula.atoms(sp.sin, sp.cos):
        phase = None if is_wave(wave, x) else end.far_expansion((curve_of(wave.args[0], x),))
        if phase and not phase.growth and phase.top[0] > 0:
            order = sp.Rational(phase.top[0].numerator, phase.top[0].denominator)
            scale = u ** (1 / order)
            if degree(substitute(wave.args[0], {x: _old_variable(end, scale)}), u) == 1:
                return scale, _W**order
    return None


def _for_logarithms(formula: sp.Expr, x: sp.Symbol, end: End, u: sp.Symbol) -> _Change | None:
    logarithms = [log for log in formula.atoms(sp.log) if log.has(x)]
    if not logarithms:
        return None
    expansion = end.far_expansion((curve_of(formula, x),))
    if expansion is None:
        helps = any(log.args[0].has(*logarithms) for log in logarithms)
    else:
        borderline = 1 if end.is_finite else -1
        helps = not expansion.growth and sum(power == borderline for power, _ in expansion.terms) > 1
    return (sp.exp(u), sp.log(_W)) if helps else None


def _split(
    stretch: Stretch, task: Integral, span: Span, end: End, change: _Change, u: sp.Symbol
) -> tuple[Integral, Integral]:
    x, (scale, inverse) = stretch.variable, change
    other = position_of(span.high if end.inwards > 0 else span.low)
    reach = end.horizon_at(other).start if other.is_finite() else None
    horizon = sp.Integer(2) ** max(_LEAST_OCTAVE, 1 + octaves(reach) if reach is not None else 0)
    cut = _old_variable(end, horizon)
    low, high = (end.place, cut) if end.inwards > 0 else (cut, end.place)
    beside = [intersect(stretch.span, side) for side in (Span(-sp.oo, low), Span(high, sp.oo))]
    rest = Measure((x,), tuple(Piece(stretch.density, (side,)) for side in beside if side))
    old = _old_variable(end, scale)
    jacobian = old.diff(u) * (-end.inwards)
    moved = canonical(substitute(stretch.density * task.weight, {x: old}) * jacobian, u)
    tail = Measure((u,), (Piece(moved, (Span(inverse.xreplace({_W: horizon}), sp.oo),)),))
    return replace(task, measure=rest), Integral(tail, conditional=task.conditional)
