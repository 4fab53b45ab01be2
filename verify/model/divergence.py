"""Whether an integral or a sum converges, decided from the leading term at every pole and in every tail."""

from __future__ import annotations

from functools import lru_cache

import sympy as sp

from verify.model.evidence import Diverges, Unknown
from verify.model.measure import Kind, Measure, Piece
from verify.model.numeric.formula import Crossing, constant
from verify.model.numeric.nodes import Unevaluable
from verify.model.numeric.polynomials import coefficients
from verify.model.regions import restricted
from verify.model.shape.growth import Growth, growth
from verify.model.shape.stretch import End, atoms, layers, order, stretches, value_at
from verify.model.shape.waves import harmonics, wave_bounds
from verify.model.shape.wording import approach, likeness, location
from verify.model.tasks import Integral

Finding = Diverges | Unknown | None
# A polynomial weight up to this degree adds no feature that the density's own nodes would miss.
_MILD_DEGREE = 8


@lru_cache(maxsize=256)
def divergence(task: Integral) -> Finding:
    """None if the task converges: absolutely, or as an improper Riemann integral if it allows that."""
    if task.measure.free_names or task.weight.free_symbols - {task.measure.variable}:
        return Unknown("convergence depends on names without a value")
    try:
        measure = restricted(task.measure, task.window)
        findings = _at_points(measure, task.weight)
        for layer in layers(measure, Kind.CONTINUOUS):
            findings += _of_integral(layer, task)
        for layer in layers(measure, Kind.INTEGERS):
            findings += _of_sum(layer, task)
    except Unevaluable as error:
        return Unknown(f"convergence could not be settled because of {error}")
    keeps_sign = not task.conditional and (task.weight == 1 or bool(task.weight.is_nonnegative))
    if not keeps_sign and any(isinstance(finding, Diverges) for finding in findings):
        products = (piece.density * task.weight for piece in measure.pieces)
        factors = (factor for product in products for factor in sp.Mul.make_args(product))
        keeps_sign = all(_is_never_negative(factor, measure) for factor in factors)
    return _combined(findings, keeps_sign=keeps_sign)


def _is_never_negative(factor: sp.Expr, measure: Measure) -> bool:
    base, exponent = factor.as_base_exp()
    if exponent.is_even or base.is_nonnegative:
        return True
    if base == measure.variable:
        return all(order(piece.span.low, sp.S.Zero) >= 0 for piece in measure.pieces)
    try:
        return bool(wave_bounds(base, measure.variable)[0] >= 0)
    except Unevaluable:
        return False


def split_weight(density: sp.Expr, weight: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, sp.Expr]:
    """The formula that shapes an integral, and a polynomial weight that needs no survey of its own."""
    if weight == 1 or coefficients(weight, variable, _MILD_DEGREE):
        return density, weight
    return density * weight, sp.S.One


def _combined(findings: list[Finding], *, keeps_sign: bool) -> Finding:
    infinite = [finding for finding in findings if isinstance(finding, Diverges)]
    unknown = next((finding for finding in findings if isinstance(finding, Unknown)), None)
    by_sign: dict[int, Diverges] = {}
    for finding in sorted(infinite, key=lambda found: not found.proved):
        by_sign.setdefault(finding.sign, finding)
    if 0 in by_sign:
        return by_sign[0]
    if len(by_sign) == 2:
        above, below = by_sign[1], by_sign[-1]
        reason = f"it is infinite with both signs: {above.reason}; and {below.reason}"
        return Diverges(0, reason, above.proved and below.proved)
    return next(iter(by_sign.values())) if by_sign and (keeps_sign or not unknown) else unknown


def _at_points(measure: Measure, weight: sp.Expr) -> list[Finding]:
    """A weight that is infinite at a point with mass has the sign of its limit from within the support."""
    x, points = measure.variable, dict(atoms(measure))
    if split_weight(sp.S.One, weight, x)[0] == 1:
        return []
    for layer in layers(measure, Kind.INTEGERS):
        parts = stretches(envelope(weight, x), x, layer.span.low - 1, layer.span.high + 1)
        for at in {end.at for part in parts for end in part.ends[1:] if end.at.is_Integer}:
            if order(at, layer.span.high) <= 0:
                points[at] = points.get(at, 0) + value_at(layer.density, x, at)
    findings: list[Finding] = []
    for at, mass in points.items():
        if value_at(weight, x, at).has(sp.zoo, sp.nan, sp.oo, -sp.oo) and constant(mass):
            spans = [piece.span for piece in measure.pieces]
            sides = [-1] * any(order(s.low, at) < 0 for s in spans) + [1] * any(
                order(at, s.high) < 0 for s in spans
            )
            limits = [growth(weight, x, at, side) for side in sides or [1]]
            signs = {limit.sign for limit in limits}
            if any(limit.trend <= 0 for limit in limits) or None in signs:
                findings.append(Unknown(f"the formula has no value at {location(x, at)}"))
            else:
                reason = f"the formula is infinite at {location(x, at)}, which has positive probability"
                findings.append(Diverges((signs.pop() or 0) if len(signs) == 1 else 0, reason))
    return findings


def _of_integral(layer: Piece, task: Integral) -> list[Finding]:
    variable = task.measure.variable
    shape, weight = split_weight(layer.density, task.weight, variable)
    parts = stretches(shape, variable, layer.span.low, layer.span.high)
    ends = [end for part in parts for end in part.ends if not end.is_smooth]
    ends.sort(key=lambda end: abs(end.place))
    return [_at_end(end, weight, "integral", conditional=task.conditional) for end in ends]


def _of_sum(layer: Piece, task: Integral) -> list[Finding]:
    """By the integral test, which holds since a term without waves is monotone in the end."""
    variable, span, term = task.measure.variable, layer.span, layer.density * task.weight
    findings: list[Finding] = []
    for at, side in ((span.low, 1), (span.high, -1)):
        if at.is_infinite:
            end = End(envelope(term, variable), variable, at, side, is_smooth=False)
            finding = _at_end(end, sp.S.One, "sum", conditional=False)
            if isinstance(finding, Diverges) and (
                end.formula != term or (end.growth and end.growth.oscillates)
            ):
                finding = Unknown("the terms of the sum oscillate and do not fall quickly")
            findings.append(finding)
    return findings


def envelope(term: sp.Expr, variable: sp.Symbol) -> sp.Expr:
    """A formula for the size of the terms of a sum that is real between the integers: 2^k for (-2)^k."""
    powers = [
        p for p in term.atoms(sp.Pow) if p.base.is_number and p.base.is_negative and p.exp.has(variable)
    ]
    return term.xreplace({p: (-p.base) ** p.exp for p in powers})


def _at_end(end: End, weight: sp.Expr, noun: str, *, conditional: bool) -> Finding:
    found = end.growth
    if found is None:
        return Unknown(f"the behaviour {approach(end)} could not be worked out")
    if weight != 1 and not (found.power == -sp.oo or (not end.is_infinite and found.trend <= 0)):
        found = found.times(growth(weight, end.variable, end.at, end.side))
    if found.is_integrable(in_tail=end.is_infinite):
        return None
    if found.oscillates and conditional and (found.sign == 0 or found.sign is None):
        return _of_waves(end, weight)
    if found.sign is None:
        return Unknown(f"terms cancel {approach(end)}, and what is left could not be worked out")
    subject = "the terms behave" if noun == "sum" else "the integrand behaves"
    outcome = (
        "whose positive and negative parts are both infinite"
        if found.sign == 0
        else f"whose {noun} is infinite"
    )
    where, like = approach(end), likeness(end, found)
    return Diverges(found.sign, f"{where} {subject} like {like}, {outcome}", not end.at.has(Crossing))


def is_wave_at(end: End, wave: sp.Expr) -> bool:
    """Whether a trigonometric function keeps oscillating all the way to an end."""
    return wave.has(end.variable) and growth(wave.args[0], end.variable, end.at, end.side).trend > 0


def _of_waves(end: End, weight: sp.Expr) -> Finding:
    """By Dirichlet's test, a wave converges just when the area of one of its humps tends to zero."""
    parts = harmonics(end.formula * weight, lambda wave: is_wave_at(end, wave))
    if parts is None:
        return Unknown(f"the integrand oscillates {approach(end)}, and does not fall quickly")
    steady = End(parts.get((sp.S.Zero, sp.cos), sp.S.Zero), end.variable, end.at, end.side, is_smooth=False)
    drift = _at_end(steady, sp.S.One, "integral", conditional=False)
    humps: list[Growth] = []
    for (phase, _), amplitude in parts.items():
        if phase != 0:
            if growth(phase, end.variable, end.at, end.side).trend <= 0:
                return Unknown(f"two waves nearly cancel {approach(end)}")
            humps.append(growth(amplitude / phase.diff(end.variable), end.variable, end.at, end.side))
    trend = max((hump.trend for hump in humps), default=-1)
    if trend < 0 or (trend == 0 and drift is not None):
        return drift
    if drift is not None or any(hump.sign is None for hump in humps):
        return Unknown(f"the integrand both oscillates and grows {approach(end)}")
    reason = "the integrand keeps oscillating, and the area of each hump does not shrink to zero"
    return Diverges(0, f"{approach(end)} {reason}")
