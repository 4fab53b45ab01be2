"""What a rule gives back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import sympy as sp

from verify.exact.facts import Facts

# Past this size Arb can take seconds over one hypergeometric function, and quadrature is quicker.
_MAX_HYPERGEOMETRIC = 3000


@dataclass(frozen=True)
class Rewrite:
    """The integral or sum equals `value`, in which simpler ones may be left to work out.

    It converges where `needs` hold and those left converge. If `sharp`, it converges nowhere else.
    `finish` turns the worked-out value into the result, or into None to give up.
    """

    rule: str
    value: sp.Expr
    needs: tuple[sp.Basic, ...] = ()
    letters: dict[str, sp.Expr] = field(default_factory=dict)
    sharp: bool = True
    finish: Callable[[sp.Expr], sp.Expr | None] | None = None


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
