"""Building and substituting without computing astronomically large numbers.

SymPy works out `choose(10^12, 10^11)` or `(3/5)^(10^7)` as soon as it is built. Here such a number
stays a held node that the numeric routes evaluate in logs. Use `substitute`, never `subs`, to put
numbers into a formula.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping

import sympy as sp

from verify.language.functions import RealFunction

# Below these sizes the exact number takes well under a millisecond to make and to multiply.
MAX_GAMMA_ARGUMENT = 3000
MAX_POWER_BITS = 60_000
# Gamma functions this close together are worth cancelling into a product.
_NEIGHBOURS = 400


class HeldGamma(RealFunction):
    """gamma(a) for a large positive number a."""

    is_positive = True


class HeldPower(RealFunction):
    """base^exponent for a positive rational base and a large rational exponent."""

    is_positive = True


def gamma(a: sp.Expr) -> sp.Expr:
    if a.is_Rational and a > MAX_GAMMA_ARGUMENT:
        return HeldGamma(a)
    if a.is_Rational and a < -MAX_GAMMA_ARGUMENT:
        return sp.pi / (sp.sin(sp.pi * a) * HeldGamma(1 - a))
    return sp.gamma(a)


def factorial(n: sp.Expr) -> sp.Expr:
    return gamma(n + 1) if n.is_number else sp.factorial(n)


def choose(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    if not (n.is_number and k.is_number):
        return sp.binomial(n, k)
    if k.is_Integer and (k < 0 or (n.is_Integer and 0 <= n < k)):
        return sp.S.Zero
    if n.is_Integer and k.is_Integer and n >= 0:
        k = min(k, n - k)
    if k.is_Integer and n.is_Rational and k * max(n.p.bit_length(), n.q.bit_length()) <= MAX_POWER_BITS:
        return sp.binomial(n, k)
    return gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1))


def beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    if a.is_number and b.is_number:
        return cancel_constants(gamma(a) * gamma(b) / gamma(a + b))
    return sp.beta(a, b, evaluate=False)


def as_gammas(node: sp.Expr) -> list[tuple[sp.Expr, int]] | None:
    """The arguments of the gamma functions whose ratio is `node`, each with its power of 1 or -1."""
    if isinstance(node, sp.gamma):
        return [(node.args[0], 1)]
    if isinstance(node, sp.factorial):
        return [(node.args[0] + 1, 1)]
    if isinstance(node, sp.binomial):
        n, k = node.args
        return [(n + 1, 1), (k + 1, -1), (n - k + 1, -1)]
    if isinstance(node, sp.beta):
        return [(node.args[0], 1), (node.args[1], 1), (sp.Add(*node.args), -1)]
    return None


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if not exponent.is_Rational or exponent in (1, -1):
        return sp.Pow(base, exponent)
    if base.is_Rational and base not in (0, 1, -1):
        bits = max(base.p.bit_length(), base.q.bit_length())
        # SymPy factors the base to take a root, raising each prime to a power as large as the denominator.
        if bits * max(abs(exponent.p), exponent.q) > MAX_POWER_BITS or (exponent.q > 1 and bits > 256):
            return sp.sign(base) ** exponent * HeldPower(abs(base), exponent)
    elif base.is_Mul:
        numbers = [factor for factor in base.args if factor.is_number and factor.is_positive]
        coefficient = base.args[0]
        if coefficient.is_Rational and coefficient < 0 and coefficient != -1:
            numbers.append(-coefficient)
        if numbers and (rest := base / sp.Mul(*numbers)) != base:
            return sp.Mul(*(power(number, exponent) for number in numbers)) * sp.Pow(rest, exponent)
    elif base.is_Pow and base.base.is_Rational and base.base > 0:
        return power(base.base, base.exp * exponent)
    return sp.Pow(base, exponent)


def exp(argument: sp.Expr) -> sp.Expr:
    """SymPy turns exp(c log b) into b^c at once, whatever its size."""
    powers, others = [], []
    for term in sp.Add.make_args(argument):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, sp.log) and coefficient.is_Rational:
            powers.append(power(rest.args[0], coefficient))
        else:
            others.append(term)
    return sp.Mul(*powers) * sp.exp(sp.Add(*others))


_GUARDED: dict[type, Callable[..., sp.Expr]] = {
    sp.Pow: power,
    sp.exp: exp,
    sp.gamma: gamma,
    sp.factorial: factorial,
    sp.binomial: choose,
    sp.beta: beta,
}


def rebuild(node: sp.Basic, arguments: list[sp.Basic]) -> sp.Basic:
    """`node` with new arguments, holding any number that is too large to compute."""
    return _GUARDED.get(node.func, node.func)(*arguments)


def substitute(expression: sp.Basic, values: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """`expression` with every key of `values` replaced at once."""
    if expression in values:
        return values[expression]
    arguments = [substitute(argument, values) for argument in expression.args]
    if all(new is old for new, old in zip(arguments, expression.args, strict=True)):
        return expression
    return rebuild(expression, arguments)


def cancel_constants(expression: sp.Expr) -> sp.Expr:
    """Write numeric gamma functions and held powers through their least neighbour, so that ratios cancel."""
    classes: dict[tuple[sp.Expr | None, sp.Expr], list[sp.Expr]] = defaultdict(list)
    for node in expression.atoms(sp.gamma, HeldGamma, HeldPower):
        if node.args[-1].is_Rational:
            base = node.args[0] if isinstance(node, HeldPower) else None
            classes[base, node.args[-1] % 1].append(node)
    shifted = {}
    for (base, _), nodes in classes.items():
        least, *others = sorted(nodes, key=lambda node: node.args[-1])
        for node in others:
            start = least.args[-1]
            gap = node.args[-1] - start
            if gap > _NEIGHBOURS:
                least = node
            else:
                shifted[node] = least * (sp.rf(start, gap) if base is None else base**gap)
    return substitute(expression, shifted) if shifted else expression
