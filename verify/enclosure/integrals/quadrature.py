"""The integral, or sum, over one cell of a function that is holomorphic around it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from operator import mul

from flint import arb, arb_poly, ctx

from verify.enclosure.curves.curve import Curve
from verify.enclosure.integrals.cells import Cell, octaves
from verify.model.ball_functions.real import ZERO

Factors = tuple[Curve, ...]

# The first fits a cell that is a third of its width from a singularity.
_ELLIPSES = (2.5, 5.0, 16.0, 256.0, 2.0**24)
# With this few nodes, a bound on a larger ellipse costs more than it saves.
_FEW_NODES = 12
_PRECISION_DOUBLINGS = 4


@lru_cache(maxsize=256)
def _legendre(count: int, precision: int) -> tuple[list[arb], list[arb]]:
    with ctx.workprec(precision):
        half = [arb.legendre_p_root(count, k, weight=True) for k in range(count // 2)]
        return [x for x, _ in half] + [-x for x, _ in half], [weight for _, weight in half] * 2


def ellipses(cell: Cell, factors: Factors) -> Iterator[tuple[float, arb]]:
    """Ever larger ellipses on which the product is holomorphic, each with a bound on its size there."""
    for rho in _ELLIPSES:
        size = math.prod(cell.size_on_ellipse(factor, rho) for factor in factors)
        if not arb(size).is_finite():
            return
        yield rho, size


def _plan(cell: Cell, factors: Factors, tolerance: arb) -> tuple[int, float, arb] | None:
    """The fewest nodes that meet the tolerance, with the ellipse and the bound that prove it."""
    most = cell.bits // 2 + 8
    best = None
    for rho, size in ellipses(cell, factors):
        count = max(2, (octaves(3 * size * cell.width) - octaves(tolerance)) / (2 * math.log2(rho)) + 1)
        if best and count >= best[0]:
            break
        best = (math.ceil(count / 4) * 4, rho, size)
        if count <= _FEW_NODES or count > 2 * most:
            break
    return best if best and best[0] <= most else None


def gauss(cell: Cell, factors: Factors, tolerance: arb) -> tuple[arb, arb] | None:
    """The integral of the product of `factors`, and about that of its modulus; None if the cell is too wide.

    If |f| <= M on the ellipse rho, Gauss-Legendre with n nodes on [-1, 1] is within
    64 M / (15 (rho - 1) rho^(2n - 1)) (Trefethen, Approximation Theory and Approximation Practice, 19.3).
    """
    plan = _plan(cell, factors, tolerance)
    if plan is None:
        return None
    count, rho, size = plan
    for doublings in range(_PRECISION_DOUBLINGS):
        with ctx.workprec(cell.precision << doublings):
            terms = _terms(cell, factors, count)
            total = sum(terms, ZERO)
        if total.rad() < tolerance:
            break
    error = 32 * size * cell.width / (15 * (rho - 1) * arb(rho) ** (2 * len(terms) - 1))
    return total + arb(0, error.upper()), sum(map(arb.abs_lower, terms), ZERO)


def _terms(cell: Cell, factors: Factors, count: int) -> list[arb]:
    """The terms of a rule with at least `count` nodes. Those of the first factor serve all weights."""
    density, *weights = factors
    precision, points, terms = cell.samples.get(density, (0, [], []))
    if precision < ctx.prec or len(points) < count:
        nodes, node_weights = _legendre(count, ctx.prec)
        middle, half = (cell.low + cell.high) / 2, (cell.high - cell.low) / 2
        points = [middle + half * node for node in nodes]
        terms = [
            half * weight * value for weight, value in zip(node_weights, density.at_each(points), strict=True)
        ]
        cell.samples[density] = ctx.prec, points, terms
    for weight in weights:
        terms = list(map(mul, terms, weight.at_each(points)))
    return terms


def _derivative_bound(cell: Cell, rho: float, size: arb, order: int) -> arb:
    """Cauchy's bound on the integral over the cell of |f^(order)|."""
    margin = cell.width * (arb(rho) + 1 / arb(rho) - 2) / 4
    return cell.width * size * math.factorial(order) / margin**order


def least_order(cell: Cell, factors: Factors, frequency: arb, tolerance: arb) -> tuple[int, arb] | None:
    """The least even k that puts the integral of |f^(k)| / frequency^k within tolerance, and its bound."""
    for rho, size in ellipses(cell, factors):
        previous = arb.pos_inf()
        for order in range(2, cell.bits, 2):
            bound = (_derivative_bound(cell, rho, size, order) / frequency**order).upper()
            if bound < tolerance:
                return order, bound
            if not bound < previous:
                break
            previous = bound
    return None


def taylor(factors: Factors, x: arb, length: int) -> list[arb]:
    product = math.prod((arb_poly(factor.taylor(x, length)) for factor in factors), start=arb_poly([1]))
    return [product[k] for k in range(length)]


def euler_maclaurin(cell: Cell, factors: Factors, tolerance: arb) -> tuple[arb, arb] | None:
    """The sum over a cell of whole numbers, from the integral between its sides (DLMF 2.10.1 at midpoints).

    After the terms up to B_k(1/2), the remainder is within 4 (2 pi)^-k times the integral of |f^(k)|.
    """
    remainder = least_order(cell, factors, 2 * arb.pi(), tolerance)
    integral = gauss(cell, factors, tolerance) if remainder else None
    if remainder is None or integral is None:
        return None
    order, bound = remainder
    low, high = (taylor(factors, side, order) for side in (cell.low, cell.high))
    half = arb(0.5)
    corrections = (half.bernoulli_poly(k) / k * (high[k - 1] - low[k - 1]) for k in range(2, order + 1, 2))
    return sum(corrections, integral[0]) + arb(0, 4 * bound), integral[1]
