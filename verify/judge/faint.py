"""Differences too small for any affordable number of digits, such as a cut far out in a tail."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy as sp
from flint import arb, ctx

from verify.exact.facts import Facts
from verify.exact.prove import prove_equal
from verify.judge.formulas import placeholders
from verify.judge.numbers import as_ball
from verify.judge.solver import Solver
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi
from verify.language.held import rebuild, substitute
from verify.model.balls import ball
from verify.model.evidence import Enclosure, Estimate
from verify.model.knowledge import compare
from verify.model.measure import Kind, Measure, Piece
from verify.model.regions import restricted, smooth_pieces
from verify.model.statements import Quantity
from verify.model.tasks import Integral, Modes, Task

_BITS = 512
# Anything this small is split off. Larger terms are left to plain digits.
_TINY = arb(10) ** -100
_MASS_DIGITS = 3
# An effect on a moment or a quantile may be this many digits smaller than the mass that causes it.
_MARGIN_DIGITS = 8
_JUMPS = (Indicator, sp.Piecewise, sp.sign, sp.floor, sp.ceiling, sp.Sum)

# Functions that level off, each as its limit and what is left of it.
_NEAR_LIMIT: dict[type, Callable[..., tuple[sp.Expr, sp.Expr]]] = {
    Phi: lambda z: (sp.S.One, -Phi(-z)),
    InvLogit: lambda z: (sp.S.One, -InvLogit(-z)),
    sp.erf: lambda z: (sp.S.One, -sp.erfc(z)),
    sp.tanh: lambda z: (sp.S.One, -2 * InvLogit(-2 * z)),
    GammaCdf: lambda x, a: (sp.S.One, -GammaTail(x, a)),
    GammaTail: lambda x, a: (sp.S.One, -GammaCdf(x, a)),
    BetaCdf: lambda x, a, b: (sp.S.One, -BetaCdf(1 - x, b, a)),
}


def sign_by_small_terms(gap: sp.Expr) -> int | None:
    """The sign of a constant that is zero but for its tiny terms, by the mean value theorem in those."""
    # Multiplied out, so that factors which cancel bring no terms of their own.
    gap = sp.expand_mul(gap.replace(lambda node: node.is_Pow and node.exp == 2, sp.expand_multinomial))
    small: dict[sp.Expr, sp.Dummy] = {}
    with ctx.workprec(_BITS):
        if sign := _sign(ball(gap)):
            return sign
        outline = _outline(gap, small)
        without = substitute(outline, dict.fromkeys(small.values(), sp.S.Zero))
        if not small or outline.has(*_JUMPS) or not prove_equal(without, sp.S.Zero, Facts()):
            return None
        sizes = {name: ball(term) for term, name in small.items()}
        box = {name: size.union(arb(0)) for name, size in sizes.items()}
        return _sign(sum(ball(outline.diff(name), box) * size for name, size in sizes.items()))


def _sign(value: arb) -> int | None:
    return 1 if value > 0 else -1 if value < 0 else None


def _outline(node: sp.Expr, small: dict[sp.Expr, sp.Dummy]) -> sp.Expr:
    """`node` with a name, kept in `small`, for each tiny term of a sum and each tiny distance to a limit."""

    def named(term: sp.Expr) -> sp.Expr:
        return small.setdefault(term, sp.Dummy(real=True))

    if node.func in _NEAR_LIMIT:
        limit, rest = _NEAR_LIMIT[node.func](*node.args)
        if _is_tiny(rest):
            return limit + named(rest)
    if node.is_Add:
        return sp.Add(*(named(term) if _is_tiny(term) else _outline(term, small) for term in node.args))
    if node.is_Mul or node.is_Pow or isinstance(node, sp.log):
        return rebuild(node, [_outline(argument, small) for argument in node.args])
    return node


def _is_tiny(term: sp.Expr) -> bool:
    size = ball(term)
    return bool(abs(size) < _TINY) and not size.contains(0)


def sign_throughout(solver: Solver, weight: sp.Expr, value: sp.Expr) -> int | None:
    """The sign that weight - value has for every parameter, which its expectation then has too."""
    facts, gap = Facts().given(*solver.model.all_known), solver.model.bind(weight) - value
    near_limits = {node: sp.Add(*_NEAR_LIMIT[node.func](*node.args)) for node in gap.atoms(*_NEAR_LIMIT)}
    signs = facts.signs(gap) & facts.signs(substitute(gap, near_limits))
    return next((sign for sign in (1, -1) if signs == {sign}), None)


def slope_at(solver: Solver, mode: Quantity, place: sp.Expr) -> int | None:
    """The sign of the density's slope at a point where it is smooth. Unless that is 0, it is no mode."""
    task = solver.definition(mode).body
    if not isinstance(task, Modes) or len(task.measure.variables) > 1:
        return None
    x, slope = task.measure.variable, sp.S.Zero
    for piece in smooth_pieces(task.measure).pieces:
        sides = (compare(piece.span.low, place), compare(place, piece.span.high))
        if piece.span.kind is not Kind.CONTINUOUS or not all(sides):
            return None
        if sides == (-1, -1):
            if piece.density.has(*_JUMPS, sp.Abs, sp.Min, sp.Max):
                return None
            # Through the logarithm, so that the slope of a component at its own peak is exactly 0.
            rate = sp.Add(*(_log_slope(factor, x) for factor in sp.Mul.make_args(piece.density)))
            slope += substitute(piece.density, {x: place}) * substitute(rate, {x: place})
    return sign_by_small_terms(slope)


def _log_slope(factor: sp.Expr, x: sp.Symbol) -> sp.Expr:
    base, exponent = factor.as_base_exp()
    return exponent.diff(x) * sp.log(base) + exponent * base.diff(x) / base


def hidden_feature(solver: Solver, quantity: Quantity, digits: int) -> str | None:
    """A part of the problem that changes its integrals, but by too little for `digits` to show."""
    body = solver.definition(quantity).body
    formulas = (part for part in (body if isinstance(body, tuple) else (body,)) if isinstance(part, sp.Expr))
    tasks = (each.task for formula in formulas for each in placeholders(formula))
    with ctx.workprec(_BITS):
        least = arb(10) ** (_MARGIN_DIGITS - digits)
        for measure in dict.fromkeys(_measure(task) for task in tasks if len(task.measure.variables) == 1):
            for feature, share in _features(solver, measure):
                if 0 < share < least:
                    return feature
    return None


def _measure(task: Task) -> Measure:
    if isinstance(task, Integral):
        return restricted(task.measure.times(task.weight), task.window)
    return task.measure


def _features(solver: Solver, measure: Measure) -> Iterator[tuple[str, arb]]:
    """Each piece and each end with roughly its share of the mass, and each number with its last place."""

    def mass(piece: Piece) -> arb:
        alone = Integral(Measure(measure.variables, (piece,)))
        found = solver.solve_reference(alone, _MASS_DIGITS)
        return abs(as_ball(found)) if isinstance(found, Enclosure | Estimate) else arb(0)

    measure = smooth_pieces(measure)
    masses = [mass(piece) for piece in measure.pieces]
    total = sum(masses, arb(0))
    for piece, own in zip(measure.pieces, masses, strict=True):
        yield "one part of the density", own / total
        shape = piece.density.as_independent(measure.variable, as_Add=False)[1]
        yield from (("one of its numbers", 1 / arb(number.q)) for number in shape.atoms(sp.Rational))
        for end in (end for end in (piece.span.low, piece.span.high) if end.is_finite):
            height = abs(ball(piece.density, {measure.variable: ball(end)}))
            yield "an end of the range", height * abs(ball(end or sp.S.One)) / total
