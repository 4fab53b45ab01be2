"""Panels: the parts of a range, each with its own nodes, that every weight and every quantile shares.

A panel only ever gains nodes or is replaced by its children in one assignment, so work that is cut short
leaves it valid.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import mpmath
import sympy as sp
from mpmath import ldexp, libmp, mpf

from verify.model.numeric.chebyshev import GUARD, Polynomial, fixed, interleaved, rule
from verify.model.numeric.formula import ROUGH_BITS, constant, wrap
from verify.model.numeric.nodes import Raw, Unevaluable
from verify.model.shape.growth import growth
from verify.model.shape.stretch import End
from verify.reference.amount import Amount
from verify.reference.charts import Chart, LogChart

_ZERO = mpf(0)
# A polynomial whose last coefficients are above 2^-_RESOLVED of its size says nothing of the formula.
_RESOLVED = 8
# The error is taken to be this many times the last coefficients.
_CAUTION = 8
# A broad peak between rough values can be this many times as high as they are.
_ROUGH_CAUTION = 256
# A panel is split at once if it is this many bits larger than its nodes could resolve to the target.
_TOO_TALL = 24
# Each panel of a logarithmic chart is this many times as long as the one before.
_STRIDE = 3
# Probes of a tail go at least this far in the logarithm, in case a slow component lies under a fast one.
_PROBED = 4000
_FARTHEST = 2**64


class Leaf(ABC):
    """A part of the range. `children`, once set, replace it, in rising order of the variable."""

    children: Sequence[Leaf] = ()
    degree = 0

    @abstractmethod
    def amount(self, weight: sp.Expr) -> Amount:
        """What is known so far of the integral of weight times formula."""

    @abstractmethod
    def improve(self, weight: sp.Expr, target: mpf) -> None:
        """Do some work towards an error below `target`."""

    @abstractmethod
    def places(self) -> tuple[mpf, mpf]: ...

    def mass_below(self, place: mpf) -> mpf:
        low, high = self.places()
        if low < place < high:
            raise Unevaluable("a tail that is known only as a whole")
        return self.amount(sp.S.One).value if place >= high else _ZERO


class Panel(Leaf):
    """Coordinates from `low` to `high`. `corners` are the non-analytic ends that it touches."""

    def __init__(
        self, chart: Chart, low: mpf, high: mpf, corners: Sequence[End] = (), depth: int = 0
    ) -> None:
        self.chart, self.low, self.high, self.corners, self.depth = chart, low, high, corners, depth
        self.half = ldexp(mpmath.fsub(high, low, exact=True), -1)
        self._nodes: tuple[list[Raw], list[Raw]] = [], []
        self._amounts: dict[tuple[sp.Expr, int], Amount] = {}
        self._polynomials: dict[int, tuple[Polynomial, int]] = {}
        self._last_reached = 0

    @property
    def degree(self) -> int:  # type: ignore[override]
        return max(0, len(self._nodes[0]) - 1)

    def places(self) -> tuple[mpf, mpf]:
        first, last = self.chart.place(self.low), self.chart.place(self.high)
        return (first, last) if self.chart.rises else (last, first)

    def _coordinates(self, nodes: Sequence[int]) -> list[Raw]:
        low, high, scale = self.low._mpf_, self.high._mpf_, self.chart.bits + GUARD
        exponent = min(end[2] for end in (low, high) if end[1])
        a, b = libmp.to_fixed(low, -exponent), libmp.to_fixed(high, -exponent)
        middle, half = (a + b) << scale, b - a
        return [libmp.from_man_exp(middle + half * t, exponent - scale - 1) for t in nodes]

    def amount(self, weight: sp.Expr) -> Amount:
        key = weight, self.degree
        if key not in self._amounts:
            self._amounts[key] = self._integral(weight) if self.degree else self._bound(weight)
        return self._amounts[key]

    def _bound(self, weight: sp.Expr) -> Amount:
        """From a few rough values, which is enough since a narrow peak is never inside a panel."""
        chart = self.chart
        nodes = rule(8, chart.bits).nodes
        # The inner nodes are irrational, so that they cannot all fall on the zeros of a wave.
        points = chart.points(
            self._coordinates(nodes if isinstance(chart, LogChart) else nodes[::3] + nodes[-1:])
        )
        if (sp.S.One, 0) not in self._amounts:
            height = max(abs(wrap(value)) for value in chart.densities(points, ROUGH_BITS, rough=True))
            self._amounts[sp.S.One, 0] = Amount(_ZERO, _ROUGH_CAUTION * self.half * height, _ZERO)
        factor = chart.node(weight)
        largest = max(abs(wrap(factor(point, ROUGH_BITS))) for point in points) if weight != 1 else 1
        return Amount(_ZERO, self._amounts[sp.S.One, 0].error * largest, _ZERO)

    def _integral(self, weight: sp.Expr) -> Amount:
        bits, quadrature = self.chart.bits, rule(self.degree, self.chart.bits)
        densities = self._nodes[1]
        values, exponent = fixed(densities if weight == 1 else self._weighted(weight), quadrature.scale)
        largest, tail = max(map(abs, values)), quadrature.tail(values)
        total = quadrature.integral(values)
        size = abs(total) if min(values) >= 0 else quadrature.integral(list(map(abs, values)))
        error = 2 * _CAUTION * (largest if tail > largest >> _RESOLVED else tail + (largest >> bits))
        unit = self.half._mpf_
        return Amount(
            *(
                wrap(libmp.mpf_mul(libmp.from_man_exp(n, exponent), unit, quadrature.scale))
                for n in (total, error, size)
            )
        )

    def _weighted(self, weight: sp.Expr) -> list[Raw]:
        factor, bits = self.chart.node(weight), self.chart.bits
        return [
            libmp.mpf_mul(value, factor(point, bits), bits + 8)
            for point, value in zip(*self._nodes, strict=True)
        ]

    def improve(self, weight: sp.Expr, target: mpf) -> None:
        highest = 1 << (self.chart.bits * 5 // 8).bit_length()
        while (amount := self.amount(weight)).error > target:
            missing = mpmath.mag(amount.error) - mpmath.mag(target) if target else self.chart.bits
            if not self.degree:
                self._raise_degree(8 if missing < 20 else 16 if missing < 48 else 32)
                continue
            # Digits come at least in proportion to the degree, and for an entire function rather faster.
            gained = mpmath.mag(amount.size) - mpmath.mag(amount.error) + 10 if amount.size else 0
            is_hopeless = self.degree >= 32 and gained * (highest // self.degree) ** 1.6 < gained + missing
            is_too_tall = gained >= self.chart.bits or gained + missing > self.chart.bits + _TOO_TALL
            if self.degree >= highest or is_hopeless or is_too_tall:
                self.children = self._halves()
                return
            self._raise_degree(2 * self.degree)

    def _raise_degree(self, degree: int) -> None:
        chart, nodes = self.chart, rule(degree, self.chart.bits).nodes
        points = chart.points(self._coordinates(nodes[1::2] if self.degree else nodes))
        values = chart.densities(points, chart.bits)
        if isinstance(chart, LogChart) and not all(value[1] for value in values) and _is_power(chart.end):
            raise Unevaluable("terms that cancel too deeply near an end")
        if self.degree:
            points, values = (
                interleaved(old, new) for old, new in zip(self._nodes, (points, values), strict=True)
            )
        self._nodes = points, values

    def _halves(self) -> list[Leaf]:
        middle = mpmath.fadd(self.low, self.half, exact=True)
        halves: list[Leaf] = []
        for side, low, high in ((1, self.low, middle), (-1, middle, self.high)):
            corners = [end for end in self.corners if end.side == side]
            # A panel that keeps failing at a corner has met a power that the leading term did not show.
            if corners and self.depth:
                halves.append(Rest(LogChart(corners[0], _ZERO, middle, self.chart.bits), _ZERO))
            else:
                halves.append(Panel(self.chart, low, high, corners, self.depth + 1))
        return halves if self.chart.rises else halves[::-1]

    def _polynomial(self) -> tuple[Polynomial, mpf]:
        """The interpolant, and the mass that one unit of its area stands for."""
        if self.degree not in self._polynomials:
            quadrature = rule(self.degree, self.chart.bits)
            values, exponent = fixed(self._nodes[1], quadrature.scale)
            ordered = values if self.chart.rises else values[::-1]
            self._polynomials[self.degree] = (
                Polynomial(quadrature.coefficients(ordered), quadrature.scale),
                exponent,
            )
        polynomial, exponent = self._polynomials[self.degree]
        return polynomial, ldexp(self.half, exponent)

    def mass_below(self, place: mpf) -> mpf:
        s = self.chart.coordinate(place)
        if not self.low < s < self.high:
            return self.amount(sp.S.One).value if (s >= self.high) == self.chart.rises else _ZERO
        polynomial, unit = self._polynomial()
        t = (s - self.low) / self.half - 1
        return unit * polynomial.area(int(ldexp(t if self.chart.rises else -t, polynomial.scale)))

    def place_above(self, mass: mpf, slack: mpf) -> mpf:
        """The place with `mass` of the panel below it, give or take `slack`."""
        polynomial, unit = self._polynomial()
        t = self._last_reached = polynomial.reach(int(mass / unit), self._last_reached, int(slack / unit))
        return self.chart.place(wrap(self._coordinates([t if self.chart.rises else -t])[0]))


def _is_power(end: End) -> bool:
    found = end.growth
    return found is not None and found.power.is_finite and found.sign is not None and not found.oscillates


class Rest(Leaf):
    """All of a logarithmic chart beyond `start`. It counts as error until panels have used it up."""

    def __init__(self, chart: LogChart, start: mpf, probes: dict[mpf, tuple[Raw, Raw]] | None = None) -> None:
        self.chart, self.start = chart, start
        self._probes = {} if probes is None else probes
        self._amounts: dict[sp.Expr, Amount] = {}

    def places(self) -> tuple[mpf, mpf]:
        first, last = self.chart.place(self.start), self.chart.end.place
        return (first, last) if self.chart.rises else (last, first)

    def amount(self, weight: sp.Expr) -> Amount:
        if weight not in self._amounts:
            self._amounts[weight] = Amount(_ZERO, _CAUTION * self._bound(weight), _ZERO)
        return self._amounts[weight]

    def improve(self, weight: sp.Expr, target: mpf) -> None:
        further = _next(self.start)
        parts = [Panel(self.chart, self.start, further), Rest(self.chart, further, self._probes)]
        self.children = parts if self.chart.rises else parts[::-1]

    def _height(self, weight: sp.Expr, s: mpf) -> mpf:
        if s not in self._probes:
            points = self.chart.points([s._mpf_ if s else ldexp(1, -64)._mpf_])
            self._probes[s] = points[0], self.chart.densities(points, ROUGH_BITS, rough=True)[0]
        point, value = self._probes[s]
        return abs(
            wrap(value) * wrap(self.chart.node(weight)(point, ROUGH_BITS)) if weight != 1 else wrap(value)
        )

    def _decay_length(self, weight: sp.Expr) -> mpf:
        """The run of s over which the leading power falls by a factor e; 0 if no power sets the pace."""
        end = self.chart.end
        if end.growth is None or not end.growth.power.is_finite:
            return _ZERO
        extra = growth(weight, end.variable, end.at, end.side).power if weight != 1 else 0
        rate = constant((-1 if end.is_infinite else 1) - end.growth.power - extra)
        return 1 / rate if rate > 0 else _ZERO

    def _bound(self, weight: sp.Expr) -> mpf:
        """An upper sum over probes, which go on until the asymptotic order has surely taken over."""
        length = self._decay_length(weight)
        s, total, last, before = self.start, _ZERO, _ZERO, mpmath.inf
        if s > _FARTHEST:
            raise Unevaluable("a tail that falls too slowly to follow")
        while s < _FARTHEST**2:
            try:
                height = self._height(weight, s)
            except Unevaluable:
                if s == self.start:
                    raise
                break
            if not height and s > self.start:
                break
            before, last = last, height * max(_next(s) - s, length)
            total += last
            fall = mpmath.mag(total) - mpmath.mag(last) if last else 0
            if fall > 2**20 or (fall > 12 and s > max(_PROBED, 16 * length)):
                break
            s = _next(s)
        # Probes that fail while still rising leave the size unknown, so the panels must go on.
        if before and last >= before:
            return ldexp(total, self.chart.bits)
        return total + (last / (1 - last / before) if before else last)


def _next(s: mpf) -> mpf:
    return _STRIDE * s + 2
