"""What a rule gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import sympy as sp

from verify.exact.facts import Facts

# Past this size Arb can take seconds over one hypergeometric function, and quadrature is quicker.
_MAX_HYPERGEOMETRIC = 3000
# SymPy writes zeta and digamma at a rational point as a sum with this many terms.
_MAX_UNROLLED = 2000


@dataclass(frozen=True)
class Rewrite:
    """The integral or sum equals `value`, in which simpler ones may be left to work out.

    It converges where `needs` hold and those left converge. If `sharp`, it converges nowhere else.
    The value is then differentiated by each of `derivatives`, and they are put to zero.
    """

    rule: str
    value: sp.Expr
    needs: tuple[sp.Basic, ...] = ()
    letters: dict[str, sp.Expr] = field(default_factory=dict)
    sharp: bool = True
    derivatives: tuple[sp.Symbol, ...] = ()


def never(rule: str) -> Rewrite:
    """It diverges, whatever the values of the names."""
    return Rewrite(rule, sp.oo, (sp.false,))


def positive(*values: sp.Expr) -> tuple[sp.Basic, ...]:
    """Conditions that stay as written even for numbers, so that a reader can see them met."""
    return tuple(sp.Gt(value, 0, evaluate=False) for value in values)


def unless_zero(
    value: sp.Expr, facts: Facts, usual: Callable[[], sp.Expr], special: Callable[[], sp.Expr]
) -> sp.Expr:
    """`usual()`, which divides by `value`, with `special()` split off for where that is zero."""
    signs = facts.signs(value)
    if 0 not in signs:
        return usual()
    return special() if len(signs) == 1 else sp.Piecewise((special(), sp.Eq(value, 0)), (usual(), True))


def hyper(upper: list[sp.Expr], lower: list[sp.Expr], z: sp.Expr) -> sp.Expr:
    """pFq, or NaN where it would be too slow to evaluate. A result that holds NaN is dropped."""
    if any(each.is_Rational and abs(each) > _MAX_HYPERGEOMETRIC for each in [*upper, *lower, z]):
        return sp.nan
    return sp.S.One if z == 0 or 0 in upper else sp.hyper(upper, lower, z)


def zeta(s: sp.Expr, a: sp.Expr) -> sp.Expr:
    """The sum of (a + k)^-s over k >= 0, or NaN where SymPy would take too long to build it."""
    if (
        s.is_Integer
        and a.is_Integer
        and ((s > 1 and a * s > _MAX_UNROLLED * 4) or abs(s) > _MAX_UNROLLED // 10)
    ):
        return sp.nan
    return sp.zeta(s) if a == 1 else sp.zeta(s, a)


def digamma(a: sp.Expr, order: int = 0) -> sp.Expr:
    """Or its derivative of that order; NaN where SymPy would take too long to build it."""
    return sp.nan if a.is_Rational and abs(a) > _MAX_UNROLLED else sp.polygamma(order, a)
