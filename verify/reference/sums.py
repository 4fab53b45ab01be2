"""Sums over ranges of integers: term by term near every feature, and by Gregory's formula between them.

Gregory's formula is that of Euler and Maclaurin with differences for derivatives: a sum of slowly
varying terms is an integral plus a correction at each end.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

import mpmath
import sympy as sp
from mpmath import ldexp, libmp, mpf

from verify.model.divergence import envelope
from verify.model.numeric.chebyshev import fixed
from verify.model.numeric.formula import compiled, wrap
from verify.model.numeric.nodes import Raw, Unevaluable
from verify.model.numeric.tables import GAMMAS, written_as_product
from verify.model.shape.scan import PLACE_BITS, Hint, Turn
from verify.model.shape.stretch import Stretch, stretches
from verify.model.shape.waves import WAVES
from verify.reference.amount import Amount, added, node_bits
from verify.reference.integrals import integral_between

# A range this short is taken term by term, and so is a far longer one if its terms have no smooth course.
_SHORT, _SHORT_IF_ROUGH = 600, 50_000
MAX_TERMS = 300_000

Bound: TypeAlias = int | mpf


@lru_cache(maxsize=8)
def _gregory_coefficients(count: int, scale: int) -> list[int]:
    """Those of x/log(1 + x), from the first power on, as multiples of 2^-scale."""
    found = [1 << scale]
    for n in range(1, count + 1):
        found.append(sum(found[n - k] // (k + 1 if k % 2 else -k - 1) for k in range(1, n + 1)))
    return found[1:]


def bound(end: sp.Expr) -> Bound:
    if end in (sp.oo, -sp.oo):
        return mpmath.inf if end == sp.oo else mpmath.ninf
    if not end.is_Integer:
        raise Unevaluable("an end of a range of integers that could not be worked out")
    return int(end)


def _exact(end: Bound) -> sp.Expr:
    return sp.Integer(end) if isinstance(end, int) else sp.oo if end > 0 else -sp.oo


class Terms:
    """The terms of one formula, each worked out once."""

    def __init__(self, e: sp.Expr, variable: sp.Symbol, bits: int) -> None:
        self.expression, self.variable, self.bits = e, variable, bits
        self.order = bits // 3
        self._node = compiled(e, variable).raw
        self._known: dict[int, Raw] = {}

    def raw(self, k: int) -> Raw:
        if k not in self._known:
            if len(self._known) > MAX_TERMS:
                raise Unevaluable("a sum with too many terms that matter")
            # Each order of differences costs a bit.
            self._known[k] = self._node(libmp.from_int(k), self.bits + self.order)
        return self._known[k]

    def __call__(self, k: int) -> mpf:
        return wrap(self.raw(k))

    def direct(self, low: int, high: int) -> Amount:
        values, work = [self.raw(k) for k in range(low, high + 1)], self.bits + 64
        size = wrap(libmp.mpf_sum(values, work, absolute=True))
        return Amount(wrap(libmp.mpf_sum(values, work)), ldexp(size, -self.bits), size)

    def correction(self, k: int, side: int) -> Amount:
        """What a sum that starts at k and runs towards `side` has over the integral."""
        scale = self.bits + self.order + 8
        differences, exponent = fixed([self.raw(k + side * j) for j in range(self.order)], scale)
        parts = []
        for c in _gregory_coefficients(self.order, scale + 32):
            parts.append(differences[0] * c >> scale + 32)
            differences = [b - a for a, b in pairwise(differences)]
        error = 16 * sum(map(abs, parts[-3:])) + (1 << self.order + 8)
        return Amount(
            *(ldexp(mpf(n), exponent) for n in (sum(parts), error if any(parts) else 0, abs(sum(parts))))
        )


terms_of = lru_cache(maxsize=32)(Terms)


def is_smooth(e: sp.Expr, variable: sp.Symbol) -> bool:
    """Whether the terms can be trusted to follow the formula's course between the integers."""
    return (
        not any(part.has(variable) for part in e.atoms(*WAVES, sp.floor, sp.ceiling))
        and envelope(e, variable) == e
    )


def is_short(e: sp.Expr, variable: sp.Symbol, low: Bound, high: Bound) -> bool:
    return bool(high - low < _SHORT or (high - low < _SHORT_IF_ROUGH and not is_smooth(e, variable)))


def sum_between(e: sp.Expr, variable: sp.Symbol, low: Bound, high: Bound, accuracy: int) -> Amount:
    terms = terms_of(e, variable, node_bits(accuracy))
    if is_short(e, variable, low, high):
        return terms.direct(int(low), int(high))
    parts = stretches(envelope(e, variable), variable, _exact(low), _exact(high))
    marks = sorted({low, high} | {mark for part in parts for mark in _marks(part, terms)})
    marks = [mark for mark in marks if low <= mark <= high]
    if len(marks) == 2 and not any(isinstance(mark, int) for mark in marks):
        marks.insert(1, 0)
    at_marks = [terms.direct(mark, mark) for mark in marks if isinstance(mark, int)]
    heights = [abs(turn.height) for part in parts for turn in part.peaks if turn.width > 1]
    enough = ldexp(max([mpf(0), *heights, *(amount.size for amount in at_marks)]), -accuracy - 4) / len(marks)
    return added([*at_marks, *(_gap(terms, a, b, accuracy, enough) for a, b in pairwise(marks))])


def _marks(part: Stretch, terms: Terms) -> set[int]:
    """The integers on both sides of each corner, and of each feature that is too narrow for differences."""
    features: list[Hint | Turn] = [*part.knots[1:-1], *part.peaks]
    narrow = [f.place for f in features if not f.width or f.width < 8]
    places = narrow + [end.place for end in part.ends if not end.is_infinite]
    return {libmp.to_int(place._mpf_, way) for place in places for way in "fc"}


def _reflections(terms: Terms, ends: list[Bound]) -> list[list[bool]]:
    """For each gamma function, whether its argument is below zero at each end.

    There it swings between the integers: choose(k, 50) vanishes only at them.
    """
    gammas = [node for node in terms.expression.atoms(*GAMMAS) if written_as_product(node) is None]
    arguments = [z for node in gammas for side in GAMMAS[node.func](*node.args) for z in side]
    places = [mpf(k) if isinstance(k, int) else ldexp(mpmath.sign(k), PLACE_BITS) for k in ends]
    return [[compiled(z, terms.variable)(place) <= 0 for place in places] for z in arguments]


def _gap(terms: Terms, after: Bound, before: Bound, accuracy: int, enough: mpf) -> Amount:
    """The terms strictly between two marks."""
    e, x = terms.expression, terms.variable
    smooth = is_smooth(e, x)
    found: list[Amount] = []
    ends = [after + 1, before - 1]
    if ends[1] - ends[0] > terms.order and any(map(any, reflected := _reflections(terms, ends))):
        if any(map(all, reflected)) and not any(terms(k) for k in ends if isinstance(k, int)):
            return added([])
        if ends[1] - ends[0] > MAX_TERMS:
            raise Unevaluable("a sum with too many terms that matter")
        return terms.direct(int(ends[0]), int(ends[1]))
    for index, side in ((0, 1), (1, -1)):
        stride = terms.order // 2
        while isinstance(k := ends[index], int):
            if ends[1] - ends[0] < stride + 3 * terms.order:
                return added([*found, terms.direct(int(ends[0]), int(ends[1]))])
            found.append(terms.direct(*sorted((k, k + side * (stride - 1)))))
            ends[index], stride = k + side * stride, stride * 3 // 2
            enough = max(enough, ldexp(found[-1].size, -accuracy - 8))
            correction = terms.correction(int(ends[index]), side)
            if (correction.error if smooth else correction.error + correction.size) <= enough:
                break
    corrections = [
        terms.correction(k, side) for k, side in zip(ends, (1, -1), strict=True) if isinstance(k, int)
    ]
    middle = integral_between(envelope(e, x), x, _exact(ends[0]), _exact(ends[1]), accuracy + 2, enough)
    if not smooth:
        middle = Amount(mpf(0), 16 * (middle.size + middle.error), middle.size)
    return added([*found, *corrections, middle])
