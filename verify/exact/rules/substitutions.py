"""Changes of variable that lead to a kernel in the table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import count

import sympy as sp

from verify.exact.kernel import Kernel, Line, integral
from verify.exact.polynomials import coefficients, degree, is_natural
from verify.exact.rules.gaussian import centred_quadratic
from verify.exact.rules.rewrite import Rewrite
from verify.language import held
from verify.language.functions import InvLogit, Phi

# A root or a reciprocal is substituted only where the result is short enough for partial fractions.
_MAX_POWER = 6


def shift(kernel: Kernel) -> Rewrite | None:
    """Move the origin to the centre of a quadratic, or to the root of a linear formula inside a function."""
    t, over = kernel.t, kernel.range
    origins = {origin for part in _inner(kernel) for origin in _origins(part, t)}
    if len(origins) != 1 or (origin := origins.pop()) == 0:
        return None
    u = _fresh(kernel, real=True)
    ends = (end if end.is_infinite else end - origin for end in (over.low, over.high))
    centred = {
        base: quadratic[0] * (u**2 + quadratic[2])
        for base, power in kernel.others
        if not is_natural(power) and (quadratic := centred_quadratic(base, t))
    }
    others = sp.Mul(*(centred.get(base, base) ** power for base, power in kernel.others))
    moved = held.substitute(others * replace(kernel, others=()).formula, {t: u + origin})
    return Rewrite("substitution", integral(moved, u, *ends), letters={u.name: t - origin})


def split_at_zero(kernel: Kernel) -> Rewrite | None:
    """Before an even power is substituted, or to integrate a quotient such as sin(t)/t."""
    over, t = kernel.range, kernel.t
    if over.facts.order(over.low, sp.S.Zero) != {-1} or over.facts.order(over.high, sp.S.Zero) != {1}:
        return None
    k = _common_power(kernel)
    if not (k and k.is_even) and not any(
        base == t and not is_natural(power) for base, power in kernel.others
    ):
        return None
    mirrored = held.substitute(kernel.formula, {t: -t})
    halves = integral(mirrored, t, sp.S.Zero, -over.low) + integral(kernel.formula, t, sp.S.Zero, over.high)
    # Halves that cancel have to converge all the same.
    return None if halves == 0 else Rewrite("fold", halves)


def power_substitution(kernel: Kernel) -> Rewrite | None:
    side, k = kernel.range.side(sp.S.Zero), _common_power(kernel)
    return _by_power(kernel, Line(sp.S.Zero, k, side)) if side and k and k != 1 else None


def root_substitution(kernel: Kernel) -> Rewrite | None:
    """The square root of one distance, among whole powers; the reciprocal of a pole beside a square root."""
    powers = [line.power for line in kernel.lines] + [power for _, power in kernel.others]
    if (
        not kernel.is_algebraic
        or len(powers) < 2
        or not all(degree(base, kernel.t) for base, _ in kernel.others)
    ):
        return None
    if not all(power.is_Rational and power.q <= 2 and abs(power) <= _MAX_POWER for power in powers):
        return None
    roots = [line for line in kernel.lines if line.power.q == 2]
    poles = [line for line in kernel.lines if line.power.q == 1 and line.power < 0]
    halves = sum(power.q == 2 for power in powers)
    if halves == len(roots) == 1:
        return _by_power(kernel, replace(roots[0], power=sp.S.Half))
    if halves and len(poles) == 1 and kernel.range.distances(poles[0].root, poles[0].side)[0] != 0:
        return _by_power(kernel, replace(poles[0], power=sp.S.NegativeOne))
    return None


def log_substitution(kernel: Kernel) -> Rewrite | None:
    t, over = kernel.t, kernel.range
    if over.side(sp.S.Zero) != 1 or not any(node.has(t) for node in kernel.formula.atoms(sp.log)):
        return None
    u = _fresh(kernel, real=True)
    changed = held.substitute(over.inside.simplified(kernel.formula), {t: sp.exp(u)}) * sp.exp(u)
    low = -sp.oo if over.low == 0 else sp.log(over.low)
    return Rewrite("substitution", integral(changed, u, low, sp.log(over.high)), letters={u.name: sp.log(t)})


def exp_substitution(kernel: Kernel) -> Rewrite | None:
    """For logistic and Gumbel kernels: an exponential inside a sum or an exponent becomes the variable."""
    t, over = kernel.t, kernel.range
    nodes = (node for part in _inner(kernel) for node in part.atoms(sp.exp, InvLogit) if node.has(t))
    lines = [coefficients(node.args[0], t, 1) for node in sp.ordered(nodes)]
    if not lines or not all(line and len(line) == 2 for line in lines):
        return None
    k = (lines[0] or [])[1]
    if not kernel.facts.is_nonzero(k) or not (sign := over.sign(k)):
        return None
    u, powers = _fresh(kernel, positive=True), {}
    for node in kernel.formula.atoms(sp.exp, InvLogit):
        if node.has(t) and (line := coefficients(node.args[0], t, 1)):
            odds = held.exp(line[0]) * u ** sp.cancel(line[1] / k)
            powers[node] = odds / (1 + odds) if isinstance(node, InvLogit) else odds
    changed = held.substitute(kernel.formula, {**powers, t: sp.log(u) / k}) / (sign * k * u)
    ends = [sp.exp(sign * end) if end.is_infinite else held.exp(k * end) for end in (over.low, over.high)]
    return Rewrite("substitution", integral(changed, u, *ends[::sign]), letters={u.name: sp.exp(k * t)})


def logit_substitution(kernel: Kernel) -> Rewrite | None:
    """For a probability whose density is that of its log odds, over t (1 - t)."""
    t, over = kernel.t, kernel.range
    if {(line.root, line.side, line.power) for line in kernel.lines} != {(0, 1, -1), (1, -1, -1)}:
        return None
    u = _fresh(kernel, real=True)
    split = over.inside.simplified(replace(kernel, lines=()).formula)
    changed = split.xreplace({sp.log(t): u + sp.log(1 - t)})
    changed = sp.expand_mul(changed) if changed.has(t) else changed
    if changed.has(t):
        return None
    low, high = ({0: -sp.oo, 1: sp.oo}.get(end) or sp.log(end / (1 - end)) for end in (over.low, over.high))
    return Rewrite("substitution", integral(changed, u, low, high), letters={u.name: sp.log(t / (1 - t))})


def probit_substitution(kernel: Kernel) -> Rewrite | None:
    """A normal density beside powers of its own cdf, which becomes the variable."""
    t, over = kernel.t, kernel.range
    cdf = next((node for node in sp.ordered(kernel.rest.atoms(Phi)) if node.has(t)), None)
    line = cdf and coefficients(cdf.args[0], t, 1)
    if cdf is None or not line or not kernel.facts.is_nonzero(line[-1]) or not (sign := over.sign(line[-1])):
        return None
    z, u = cdf.args[0], _fresh(kernel, positive=True)
    rest = held.substitute(replace(kernel, exponent=sp.S.Zero).formula, {cdf: u, Phi(-z): 1 - u})
    changed = rest * held.exp(sp.expand(kernel.exponent + z**2 / 2)) * sp.sqrt(2 * sp.pi) / (sign * line[-1])
    if changed.has(t):
        return None
    ends = [
        sp.Integer(int(sign * end == sp.oo)) if end.is_infinite else held.substitute(cdf, {t: end})
        for end in (over.low, over.high)
    ]
    return Rewrite("substitution", integral(changed, u, *ends[::sign]), letters={u.name: cdf})


def _by_power(kernel: Kernel, new: Line) -> Rewrite | None:
    """The integral in u = `new`."""
    k, over = new.power, kernel.range
    if not kernel.facts.is_nonzero(k) or not (sign := over.sign(k)):
        return None
    u = _fresh(kernel, positive=True)
    changed = held.substitute(kernel.formula, {kernel.t: new.root + new.side * u ** (1 / k)})
    changed = changed if k.is_Rational else kernel.facts.simplified(changed)
    distances = over.distances(new.root, new.side)
    extremes = dict(zip((sp.S.Zero, sp.oo), (sp.S.Zero, sp.oo)[::sign], strict=True))
    if sign < 0 and distances[0] != 0 and not kernel.facts.is_positive(distances[0]):
        return None
    ends = [extremes[each] if each in extremes else held.power(each, k) for each in distances]
    value = integral(changed * u ** (1 / k - 1) / (sign * k), u, *ends[::sign])
    return Rewrite("substitution", value, letters={u.name: new.at(kernel.t)})


def _inner(kernel: Kernel) -> list[sp.Expr]:
    """The parts that a substitution has to simplify: all but the lines and the polynomial factors."""
    return [kernel.exponent, *(base for base, _ in kernel.split()[1].others)]


def _origins(formula: sp.Expr, t: sp.Symbol) -> Iterator[sp.Expr]:
    if quadratic := centred_quadratic(formula, t):
        yield quadratic[1]
        return
    for node in formula.atoms(sp.Pow, sp.log):
        line = coefficients(node.args[0], t, 1)
        if line and len(line) == 2 and line[1].is_number:
            yield -line[0] / line[1]


def _common_power(kernel: Kernel) -> sp.Expr | None:
    """The greatest k for which the inner parts are formulas in whole powers of t^k."""
    powers = {k for part in _inner(kernel) for k in _powers(part, kernel.t)}
    if any(line.root != 0 and not is_natural(line.power) for line in kernel.lines):
        powers.add(sp.S.One)
    if len(powers) == 1:
        return powers.pop()
    return reduce(sp.gcd, powers) if powers and all(k.is_Rational for k in powers) else None


def _powers(formula: sp.Basic, t: sp.Symbol) -> Iterator[sp.Expr]:
    if formula == t:
        yield sp.S.One
    elif formula.is_Pow and not formula.exp.has(t) and formula.base.as_independent(t, as_Add=False)[1] == t:
        yield formula.exp
    else:
        for argument in formula.args:
            yield from _powers(argument, t)


def _fresh(kernel: Kernel, **assumptions: bool) -> sp.Symbol:
    conditions = (symbol for condition in kernel.facts.conditions for symbol in condition.free_symbols)
    taken = {symbol.name for symbol in (*kernel.range.total(kernel.formula).atoms(sp.Symbol), *conditions)}
    names = ("u" if index == 0 else "w" if index == 1 else f"u{index}" for index in count())
    return sp.Symbol(next(name for name in names if name not in taken), **assumptions)
