"""Logarithms and other functions that a derivative makes simpler, and the integrals behind zeta."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from verify.exact import polynomials
from verify.exact.kernel import Kernel
from verify.exact.polynomials import coefficients, is_natural
from verify.exact.rules.rewrite import Rewrite, positive, zeta
from verify.language import held
from verify.language.functions import BetaCdf, Phi

_SIMPLER_DERIVED = (sp.log, sp.atan, sp.asin, sp.acos, sp.erf, sp.erfc, Phi, BetaCdf)
# Each derivative more than doubles the length of the result.
_MAX_LOGS = 4


def log_weight(kernel: Kernel) -> Rewrite | None:
    """log(f) is the derivative of f^s at s = 0."""
    logs = [(base, power) for base, power in kernel.others if isinstance(base, sp.log) and is_natural(power)]
    if not 0 < sum(power for _, power in logs) <= _MAX_LOGS:
        return None
    core = replace(kernel, others=tuple(other for other in kernel.others if other not in logs))
    exponents = [sp.Dummy("s", real=True) for _ in logs]
    raised = sp.Mul(*(base.args[0] ** s for (base, _), s in zip(logs, exponents, strict=True)))
    orders = tuple(s for (_, power), s in zip(logs, exponents, strict=True) for _ in range(power))
    return Rewrite("log weight", kernel.range.total(core.formula * raised), sharp=False, derivatives=orders)


def parts_once(kernel: Kernel) -> Rewrite | None:
    """A polynomial or a power, times a function such as log or atan, on a finite range."""
    weight, core = kernel.split()
    over, t = kernel.range, kernel.t
    if not over.is_finite or not kernel.is_algebraic or len(core.others) != 1:
        return None
    ((function, power),) = core.others
    if not isinstance(function, _SIMPLER_DERIVED) or not is_natural(power) or power > _MAX_LOGS:
        return None
    if not _is_smooth_inside(function, kernel):
        return None
    if not core.lines and (terms := coefficients(weight, t)):
        primitive = polynomials.polynomial(polynomials.antiderivative(terms), t)
    elif weight == 1 and len(core.lines) == 1 and kernel.facts.is_nonzero(core.lines[0].power + 1):
        raised = replace(core.lines[0], power=core.lines[0].power + 1)
        primitive = raised.side * raised.at(t) / raised.power
    else:
        return None
    high, low = (held.substitute(primitive * core.rest, {t: end}) for end in (over.high, over.low))
    if (high - low).has(sp.oo, -sp.oo):
        return None
    return Rewrite("parts once", high - low - over.total(primitive * core.rest.diff(t)), sharp=False)


def bose_integral(kernel: Kernel) -> Rewrite | None:
    """t^(s-1) exp(-a t)/(1 - exp(-b t)) on the half line, and the same with a plus (DLMF 25.11.25)."""
    over, t = kernel.range, kernel.t
    if len(kernel.lines) != 1 or len(kernel.others) != 1 or not kernel.growth or len(kernel.growth) > 2:
        return None
    (line,), ((base, power),) = kernel.lines, kernel.others
    fixed, varying = base.as_independent(t, as_Add=True)
    scale, wave = varying.as_independent(t, as_Add=False)
    if power != -1 or line.root != 0 or over.distances(line.root, line.side) != (0, sp.oo):
        return None
    if (
        not isinstance(wave, sp.exp)
        or (k := line.side * wave.args[0] / t).has(t)
        or scale not in (fixed, -fixed)
    ):
        return None
    s, a, b = line.power + 1, -line.side * [*kernel.growth, 0][1], -k
    if kernel.facts.is_positive(k):
        a, b, fixed, scale = a + k, k, scale, fixed
    if not all(map(kernel.facts.is_positive, (a, b, s - 1))):
        return None
    series = zeta(s, a / b) if scale != fixed else (zeta(s, a / (2 * b)) - zeta(s, (a + b) / (2 * b))) / 2**s
    value = held.exp(kernel.growth[0]) * held.gamma(s) * held.power(b, -s) * series / fixed
    return Rewrite("zeta integral", value, positive(s - 1))


def _is_smooth_inside(function: sp.Expr, kernel: Kernel) -> bool:
    """atan(1/t), for one, jumps where its argument has a pole."""
    inner = function.args[0]
    if isinstance(function, sp.log) and not kernel.range.inside.is_positive(inner):
        return False
    return polynomials.degree(inner, kernel.t) is not None
