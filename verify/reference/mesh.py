"""Adaptive quadrature over leaves that stay for the next weight or quantile."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import mpmath
import sympy as sp
from mpmath import ldexp, mpf

from verify.model.numeric.nodes import Unevaluable
from verify.reference.amount import Amount, added
from verify.reference.panels import Leaf, Panel

_MAX_LEAVES = 20_000
_MAX_SWEEPS = 3000
# Rounding alone leaves errors of 2^_ROUNDING units in the last bit, relative to the sum of sizes.
_ROUNDING = 12
# A sweep leaves alone what is this many bits below the worst error, which may yet change the total.
_SWEEP_RANGE = 40
_ONE = sp.S.One


def _expanded(leaves: Sequence[Leaf]) -> Iterator[Leaf]:
    for leaf in leaves:
        if leaf.children:
            yield from _expanded(leaf.children)
        else:
            yield leaf


class Mesh:
    """Leaves in rising order. The caller works at a precision above `bits`."""

    def __init__(self, leaves: Sequence[Leaf], bits: int) -> None:
        self._leaves, self.bits = list(leaves), bits

    @property
    def leaves(self) -> list[Leaf]:
        if any(leaf.children for leaf in self._leaves):
            self._leaves = list(_expanded(self._leaves))
        return self._leaves

    def _settle(
        self, weight: sp.Expr, chosen: Callable[[], list[Leaf]], tolerance: Callable[[Amount], mpf]
    ) -> Amount:
        for _ in range(_MAX_SWEEPS):
            leaves = chosen()
            amounts = [leaf.amount(weight) for leaf in leaves]
            total = added(amounts)
            allowed = tolerance(total)
            if total.error <= allowed:
                return total
            if len(leaves) > _MAX_LEAVES:
                break
            target = allowed / (len(leaves) + 1)
            urgent = max(target, ldexp(max(amount.error for amount in amounts), -_SWEEP_RANGE))
            for leaf, amount in zip(leaves, amounts, strict=True):
                if amount.error > urgent:
                    leaf.improve(weight, target)
        raise Unevaluable("an integrand too rough for the quadrature to settle")

    def integral(self, weight: sp.Expr, accuracy: int, enough: mpf = 0) -> Amount:
        """To 2^-accuracy of its value, or to the error `enough`; if it cancels, as far as the nodes allow."""

        def tolerance(total: Amount) -> mpf:
            relative = ldexp(abs(total.value) + ldexp(total.error, -6), -accuracy)
            return max(relative, ldexp(total.size, _ROUNDING - self.bits), enough)

        return self._settle(weight, lambda: self.leaves, tolerance)

    def _up_to(self, mass: mpf, side: int, *, at_most: bool = False) -> list[Leaf]:
        """The leaves from one end (side 1 for the lower) to the one where `mass` is, or may be, reached."""
        leaves, total = self.leaves[::side], mpf(0)
        for index, leaf in enumerate(leaves):
            amount = leaf.amount(_ONE)
            total += amount.value + amount.error if at_most else amount.value
            if total > mass:
                return leaves[: index + 1]
        return leaves

    def bracket(self, mass: mpf, error: mpf, side: int) -> tuple[mpf, mpf]:
        """The nearest and farthest place, going from one end, at which the mass may be reached."""
        most = mass + 6 * error
        error += self._settle(_ONE, lambda: self._up_to(most, side, at_most=True), lambda _: error).error
        return self._place(mass - 1.25 * error, error / 4, side, -1), self._place(
            mass + 1.25 * error, error / 4, side, 1
        )

    def _place(self, mass: mpf, slack: mpf, side: int, leaning: int) -> mpf:
        leaves = self._up_to(mass, side)
        *passed, last = (leaf.amount(_ONE).value for leaf in leaves)
        inside = mass - mpmath.fsum(passed)
        if mass <= 0 or inside >= last:
            return side * (mpmath.ninf if mass <= 0 else mpmath.inf)
        leaf = leaves[-1]
        if isinstance(leaf, Panel):
            return leaf.place_above(inside if side > 0 else last - inside, slack)
        return leaf.places()[side * leaning > 0]

    def mass_below(self, place: mpf) -> mpf:
        """Right to within the error of the last integral of the weight 1."""
        return mpmath.fsum(leaf.mass_below(place) for leaf in self.leaves if leaf.amount(_ONE).value)
