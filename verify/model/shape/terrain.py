"""Finding, from the parts of a formula, the places where it may do something sudden.

A narrow feature of a product shows from afar in its logarithm, but one in a term of a sum does not.
So every sum, and every term of it, is scanned on its own, from the innermost outwards.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import mpmath
import sympy as sp
from mpmath import mpf

from verify.model.data import RowSum
from verify.model.numeric.bracket import narrow
from verify.model.numeric.formula import Formula, compiled, constant
from verify.model.numeric.polynomials import coefficients
from verify.model.numeric.rows import spread_rows
from verify.model.numeric.tables import GAMMAS
from verify.model.shape import scan
from verify.model.shape.scan import PLACE_BITS, Hint, Sample
from verify.model.shape.waves import WAVES

# How many crests of a wave are visited where the formula is large, and how many more elsewhere.
MAX_CRESTS = 6000
_SPARE_CRESTS = 24
# Waves are followed until their envelope has fallen by this much in its logarithm.
_HORIZON_DROP = 110
# Rows of data that serve as hints, times the number of rows: each costs some evaluations of them all.
_ROW_WORK = 20_000
_MAX_DEGREE = 12


class Terrain:
    """The parts of `whole` between two places. Use it at `PLACE_BITS`."""

    def __init__(self, whole: sp.Expr, variable: sp.Symbol, low: mpf, high: mpf) -> None:
        self.whole, self.variable, self.low, self.high = whole, variable, low, high
        # Whether a wave had more crests, where the formula is large, than could be visited.
        self.crowded = False
        self._hints: dict[sp.Basic, list[Hint]] = {}
        self._samples: dict[sp.Expr, list[Sample]] = {}

    def formula(self, e: sp.Expr) -> Formula:
        return compiled(e, self.variable, rough=e.has(RowSum))

    def knots(self, e: sp.Expr) -> list[Hint]:
        return scan.knots(self.low, self.high, self._inner_hints(e))

    def samples(self, e: sp.Expr) -> list[Sample]:
        if e not in self._samples:
            self._samples[e] = scan.samples(self.formula(e), self.knots(e))
        return self._samples[e]

    def turns(self, e: sp.Expr, kind: int) -> list[scan.Turn]:
        return scan.inner_turns(self.formula(e), self.samples(e), kind)

    def hints(self, e: sp.Basic) -> list[Hint]:
        if e not in self._hints:
            self._hints[e] = self._find(e) if e.has(self.variable) else []
        return self._hints[e]

    def _find(self, e: sp.Basic) -> list[Hint]:
        if e.is_Relational:
            return self.hints(e.lhs - e.rhs)
        if (e.is_Add or e.is_Symbol) and (polynomial := coefficients(e, self.variable, 2)):
            return _polynomial_hints([constant(c, PLACE_BITS) for c in polynomial])
        inner = self._inner_hints(e)
        if not e.is_Add:
            return inner
        roots = [Hint(low) for low, _ in self.sign_changes(e)]
        valleys = [turn for turn in self.turns(e, -1) if turn.width or not _holds_any(turn, roots)]
        return inner + roots + [Hint(turn.place, turn.width or None) for turn in valleys]

    def _inner_hints(self, e: sp.Basic) -> list[Hint]:
        if e.is_Symbol or (e.is_Add and coefficients(e, self.variable, 2)):
            return self.hints(e)
        if e.is_Add and (polynomial := coefficients(e, self.variable, _MAX_DEGREE)):
            # Multiplied out, its terms say nothing of where it turns; its derivative does.
            return self.hints(
                sp.Add(*(k * c * self.variable ** (k - 1) for k, c in enumerate(polynomial) if k))
            )
        if e.func is RowSum:
            template, rows = e.args
            chosen = spread_rows(rows, min(64, max(7, _ROW_WORK // len(rows.counts))))
            return [hint for term, _ in chosen.each(template) for hint in self.hints(term)]
        found = [hint for argument in e.args for hint in self.hints(argument)]
        if e.func in GAMMAS:
            found += [hint for side in GAMMAS[e.func](*e.args) for z in side for hint in self.hints(z)]
        if e.func in WAVES:
            found += self._crests(e.args[0])
        if not e.is_Mul and not e.is_Pow:
            for part in filter(self._may_peak, e.args):
                found += [Hint(turn.place, turn.width) for turn in self.turns(part, 1)]
        return found

    def _may_peak(self, e: sp.Basic) -> bool:
        if not isinstance(e, sp.Expr) or e.is_Add or not e.has(self.variable):
            return False
        varying = [factor for factor in sp.Mul.make_args(e) if factor.has(self.variable)]
        return len(varying) > 1 or (varying[0].func is sp.exp and bool(self.hints(e)))

    def sign_changes(self, e: sp.Expr) -> list[tuple[mpf, mpf]]:
        """Narrow brackets of the places where `e` crosses zero."""
        formula = self.formula(e)
        nonzero = [sample for sample in self.samples(e) if sample[1]]
        changes = [(a[0], b[0]) for a, b in pairwise(nonzero) if (a[1] > 0) != (b[1] > 0)]
        return [_narrowed(formula, mpf(0), low, high) for low, high in changes]

    def _crests(self, phase: sp.Expr) -> list[Hint]:
        places = sorted(place for _, place in self.levels(phase, mpmath.pi / 2))
        gaps = [b - a for a, b in pairwise(places)] or [None]
        return [Hint(place, gap and gap / 2) for place, gap in zip(places, [gaps[0], *gaps], strict=False)]

    def levels(self, phase: sp.Expr, step: mpf) -> Iterator[tuple[int, mpf]]:
        """Each k, and a place where the phase is k times `step`: all of them, unless there are too many."""
        line = [constant(c, PLACE_BITS) for c in coefficients(phase, self.variable, 1) or []]
        formula = self.formula(phase)
        if line and abs(line[1]) * (self.high - self.low) < MAX_CRESTS * step:
            points = [(end, line[0] + line[1] * end) for end in (self.low, self.high)]
        else:
            places = {place for place, _ in self.samples(phase)} | set(self.horizon)
            places |= {turn.place for kind in (1, -1) for turn in self.turns(phase, kind)}
            points = [(place, formula(place, 64)) for place in sorted(places)]
        for low, high, wanted in self._visited(points, step):
            for k in wanted:
                yield (
                    k,
                    (k * step - line[0]) / line[1] if line else _narrowed(formula, k * step, low, high)[0],
                )

    def _visited(self, points: list[Sample], step: mpf) -> Iterator[tuple[mpf, mpf, range]]:
        cells = []
        for (low, first), (high, last) in pairwise(points):
            if max(abs(first), abs(last)) < mpmath.ldexp(step, 50):
                lowest, highest = sorted((first / step, last / step))
                cells.append((low, high, range(int(mpmath.ceil(lowest)), int(mpmath.floor(highest)) + 1)))
        if len(points) > 2 and (mpmath.isinf(self.high - self.low) or _are_many(cells, len(points) - 1)):
            near = [c for c in cells if self.horizon[0] <= c[0] and c[1] <= self.horizon[-1]]
            if not near or _are_many(near, 0):
                self.crowded, near = True, []
            spare = _SPARE_CRESTS
            for low, high, crests in sorted(set(cells) - set(near), key=lambda cell: (len(cell[2]), cell[0])):
                near.append((low, high, (crests if crests.stop > 1 else crests[::-1])[:spare]))
                spare -= len(near[-1][2])
            cells = near
        yield from cells

    @cached_property
    def horizon(self) -> list[mpf]:
        """Places that span the range where the formula would be large if its waves stood still."""
        waves = [wave for wave in self.whole.atoms(*WAVES, sp.floor, sp.ceiling) if wave.has(self.variable)]
        still = {wave: sp.Rational(7, 10) if wave.func in WAVES else wave.args[0] for wave in waves}
        envelope = self.whole.xreplace(still)
        terrain = Terrain(envelope, self.variable, self.low, self.high)
        found = list(terrain.samples(envelope)) if envelope.has(self.variable) else []
        if not found:
            return [end for end in (self.low, self.high) if mpmath.isfinite(end)] or [mpf(0)]
        formula = terrain.formula(envelope)
        for turn in terrain.turns(envelope, 1):
            places = [turn.place + k * turn.width for k in (-32, -16, -4, 0, 4, 16, 32)]
            found += [(place, formula(place)) for place in places if self.low < place < self.high]
        found.sort()
        top = max(abs(value) for _, value in found)
        large = [k for k, (_, value) in enumerate(found) if scan.rise(top, value) > -_HORIZON_DROP]
        places = [place for place, _ in found[large[0] : large[-1] + 1]]
        for inner, outer in ((large[0], large[0] - 1), (large[-1], large[-1] + 1)):
            if outer in range(len(found)):
                places.append(_edge(formula, top, found[inner][0], found[outer][0]))
        return sorted(places)


def _edge(formula: Formula, top: mpf, inside: mpf, outside: mpf) -> mpf:
    for _ in range(8):
        half_way = (inside + outside) / 2
        is_large = scan.rise(top, formula(half_way)) > -_HORIZON_DROP
        inside, outside = (half_way, outside) if is_large else (inside, half_way)
    return outside


def _are_many(cells: list[tuple[mpf, mpf, range]], expected: int) -> bool:
    return len(cells) < expected or sum(len(crests) for *_, crests in cells) > MAX_CRESTS


def _holds_any(turn: scan.Turn, roots: list[Hint]) -> bool:
    return any(turn.low <= root.place <= turn.high for root in roots)


def _narrowed(formula: Formula, level: mpf, low: mpf, high: mpf) -> tuple[mpf, mpf]:
    """A pole, or a gap where the formula is undefined, counts as a crossing."""

    def excess(x: mpf) -> mpf:
        try:
            return formula(x, 128) - level
        except ArithmeticError:
            return mpf(0)

    if (excess(low) > 0) == (excess(high) > 0):
        return low, high
    with mpmath.workprec(PLACE_BITS):
        return narrow(
            excess, low, high, scan.FINEST, mpmath.ldexp(min(high - low, abs(low) + abs(high)), -100)
        )


def _polynomial_hints(c: list[mpf]) -> list[Hint]:
    if len(c) < 3 or not c[2]:
        return [Hint(-c[0] / c[1])] if len(c) > 1 and c[1] else []
    vertex = -c[1] / (2 * c[2])
    depth = c[0] / c[2] - vertex**2
    if abs(depth) <= mpmath.ldexp(vertex**2, -scan.FINEST):
        return [Hint(vertex)]
    reach = mpmath.sqrt(abs(depth))
    return (
        [Hint(vertex, reach)]
        if depth > 0
        else [Hint(vertex - reach), Hint(vertex, reach), Hint(vertex + reach)]
    )
