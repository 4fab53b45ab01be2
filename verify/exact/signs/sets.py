"""The signs that a quantity may take, and how products and sums combine them."""

from __future__ import annotations

from verify.model.knowledge import SIGNS_ALLOWED

Signs = frozenset[int]

NEGATIVE, ZERO, POSITIVE = frozenset([-1]), frozenset([0]), frozenset([1])
NONNEGATIVE, NONPOSITIVE, NONZERO = ZERO | POSITIVE, ZERO | NEGATIVE, NEGATIVE | POSITIVE
ANY = NONZERO | ZERO

OF_RELATION = {operator: frozenset(signs) for operator, signs in SIGNS_ALLOWED.items()}


def of_product(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


def of_sum(left: Signs, right: Signs) -> Signs:
    if -1 in of_product(left, right):
        return ANY
    return frozenset(a or b for a in left for b in right)
