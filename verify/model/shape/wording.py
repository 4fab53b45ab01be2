"""Places and rates of growth in words."""

from __future__ import annotations

import mpmath
import sympy as sp

from verify.model.numeric.formula import Crossing, constant
from verify.model.shape.growth import Growth
from verify.model.shape.series import Monomial
from verify.model.shape.stretch import End

_MAX_EXACT_LENGTH = 24


def _number(value: sp.Expr) -> str:
    exact = "" if value.has(Crossing) else str(value).replace("**", "^").replace("*", " ")
    return exact if 0 < len(exact) <= _MAX_EXACT_LENGTH else str(mpmath.nstr(constant(value), 6))


def location(variable: sp.Symbol, at: sp.Expr) -> str:
    return f"{variable} = {_number(at)}"


def approach(end: End) -> str:
    """As in "just above p = 0" or "as t goes to oo"."""
    if end.is_infinite:
        return f"as {end.variable} goes to {end.at}"
    return f"just {'above' if end.side > 0 else 'below'} {location(end.variable, end.at)}"


def likeness(end: End, growth: Growth) -> str:
    """The leading term without its constant, as in "1/(t log(t))" or "-1/(1 - p)^2"."""
    name = str(end.variable)
    if end.is_infinite or end.at == 0:
        distance = name if (end.side < 0) == end.is_infinite else f"|{name}|"
    else:
        at = _number(end.at) if end.at.is_Atom and end.at > 0 else f"({_number(end.at)})"
        distance = f"({name} - {at})" if end.side > 0 else f"({at} - {name})"
    text = _monomial(growth.monomial, distance, inverted=not end.is_infinite)
    if growth.oscillates:
        return "a wave" if text == "1" else f"a wave times {text}"
    minus = growth.sign == -1
    return f"a {'negative ' * minus}constant" if text == "1" else "-" * minus + text


def _monomial(m: Monomial, distance: str, *, inverted: bool) -> str:
    scales = [distance, f"log({'1/' * inverted}{distance})"]
    while len(scales) < len(m.powers):
        scales.append(f"log({scales[-1]})")
    above: list[str] = []
    below: list[str] = []
    if m.large:
        inner, c = m.large[0]
        rate = {sp.S.One: "", sp.S.NegativeOne: "-"}.get(c, f"{_number(c)} ")
        above.append(f"exp({rate}{_monomial(inner, distance, inverted=inverted)})")
    for scale, power in zip(scales, (-m.powers[0] if inverted else m.powers[0], *m.powers[1:]), strict=True):
        if size := abs(power):
            exponent = "" if size == 1 else f"^{size}" if size.is_Integer else f"^({_number(size)})"
            (above if constant(power) > 0 else below).append(scale + exponent)
    denominator = " ".join(below) if len(below) < 2 else f"({' '.join(below)})"
    return (" ".join(above) or "1") + (f"/{denominator}" if below else "")
