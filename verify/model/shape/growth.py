"""How a formula grows or decays towards one end of a range, by exact leading-order asymptotics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, reduce

import mpmath
import sympy as sp

from verify.language import held
from verify.language.functions import Indicator
from verify.language.lists import ListName
from verify.model.data import Rows, RowSum
from verify.model.numeric.formula import compiled, constant, sign, wrap
from verify.model.numeric.rows import row_signs, row_values, rows_at
from verify.model.numeric.tables import holds
from verify.model.shape.limits import AT_LIMITS, EVERYWHERE_SMOOTH, Bounded, simpler
from verify.model.shape.series import (
    DEPTH,
    ONE,
    SCALES,
    Algebra,
    Monomial,
    Series,
    Term,
    Unsure,
    constant_series,
)
from verify.model.shape.waves import wave_bounds

# More terms than this are never asked for; it bounds how deep a cancellation can be followed.
_MAX_TERMS = 14
_WAVE_SAMPLES = 48
_EXACT = Algebra(sign, lambda c: sign(c) == 0)
# 1/(t log t log log t ...) is the border between convergence and divergence.
_BORDER = Monomial((sp.S.NegativeOne,) * DEPTH)


@dataclass(frozen=True)
class Growth:
    """A formula is like `monomial` in t, which is |x| in a tail and 1/distance at a finite point.

    The sign is 0 where a wave keeps changing it, and None where the monomial is only an upper bound.
    """

    monomial: Monomial
    sign: int | None
    oscillates: bool = False

    @property
    def power(self) -> sp.Expr:
        """The exponent of t; infinite if the formula grows or decays faster than every power."""
        large = self.monomial.large
        if large and _EXACT.compare(large[0][0], SCALES[1]) > 0:
            return sign(large[0][1]) * sp.oo
        return self.monomial.powers[0]

    @property
    def trend(self) -> int:
        """1 if it grows without bound, -1 if it tends to zero, and 0 otherwise."""
        return _EXACT.compare(self.monomial)

    def is_integrable(self, *, in_tail: bool) -> bool:
        jacobian = ONE if in_tail else _EXACT.raised(SCALES[0], sp.Integer(-2))
        return _EXACT.compare(_EXACT.times(self.monomial, jacobian), _BORDER) < 0

    def times(self, other: Growth) -> Growth:
        product = None if self.sign is None or other.sign is None else self.sign * other.sign
        return Growth(
            _EXACT.times(self.monomial, other.monomial), product, self.oscillates or other.oscillates
        )


# What vanishes identically near the end is given a bound that nothing written by hand undercuts.
_NOTHING = Growth(Monomial(large=((Monomial(large=((SCALES[0], sp.Integer(10**9)),)), -sp.S.One),)), None)


@lru_cache(maxsize=1024)
def growth(expression: sp.Expr, variable: sp.Symbol, at: sp.Expr, side: int) -> Growth:
    """`side` is 1 if the range lies above `at`, and -1 if below. Raises `Unsure`."""
    expansion = _expansion(variable, at, side)
    try:
        return _leading_term(expression, expansion)
    except Unsure:
        return _leading_exponent(expression, expansion)


def _leading_exponent(expression: sp.Expr, expansion: Expansion) -> Growth:
    """Where an exponent outgrows every logarithm, its own leading term settles all that is asked."""
    exponentials, others = sp.sift(sp.Mul.make_args(expression), lambda f: f.func is sp.exp, binary=True)
    rest = _leading_term(sp.Mul(*others), expansion)
    parts = [expansion.of(factor.args[0], 1) for factor in exponentials]
    exponent = expansion.algebra.add([*parts, Series(rest.monomial.large)], 1).terms
    if not exponent or exponent[0][1].free_symbols or _EXACT.compare(exponent[0][0], SCALES[1]) <= 0:
        raise Unsure("an exponent that is not known closely enough")
    return Growth(Monomial(large=exponent), rest.sign, rest.oscillates)


def _leading_term(expression: sp.Expr, expansion: Expansion) -> Growth:
    variable = expansion.variable
    fixed, varying = expression.as_independent(variable, as_Add=False)
    size, bound_only, coefficients = ONE, False, []
    # The constants are kept apart, since multiplying them out can be slow and only their signs matter.
    for factor in sp.Mul.make_args(varying):
        series = expansion.of(factor, 1)
        if series.size is None:
            return _NOTHING
        size = _EXACT.times(size, series.size)
        bound_only = bound_only or not series.terms
        coefficients += [c for _, c in series.terms[:1]]
    if any(term.has(variable) for term in (*size.powers, *(c for _, c in size.large))):
        raise Unsure("a wave in an exponent")
    waves, steady = sp.sift([fixed, *coefficients], lambda c: c.has(variable), binary=True)
    direction = reduce(lambda product, c: product * sign(c), steady, 1)
    if direction == 0:
        return _NOTHING
    swing = expansion.wave_sign(sp.Mul(*waves)) if waves else 1
    return Growth(size, None if bound_only or swing is None else direction * swing, bool(waves))


class _MixedRows(Exception):
    def __init__(self, signs: list[int]) -> None:
        self.signs = signs


class Expansion:
    """Series of formulas as the variable tends to `at`. Inside a RowSum, coefficients may hold its rows."""

    def __init__(self, variable: sp.Symbol, at: sp.Expr, side: int, rows: Rows | None = None) -> None:
        self.variable, self.at, self.side, self.rows = variable, at, side, rows
        self.algebra = Algebra(self._sign, self._is_zero)
        self._known: dict[tuple[sp.Expr, int], Series] = {}

    def _sign(self, c: sp.Expr) -> int:
        if not c.free_symbols:
            return sign(c)
        if self.rows is not None and not c.has(self.variable):
            signs = row_signs(c, self.rows)
            if len(set(signs)) > 1:
                raise _MixedRows(signs)
            return signs[0]
        low, high = wave_bounds(c, self.variable)
        if low <= 0 <= high:
            raise Unsure("a wave that keeps coming back to zero")
        return 1 if low > 0 else -1

    def _is_zero(self, c: sp.Expr) -> bool:
        return not c.free_symbols and sign(c) == 0

    def _is_zero_in_rows(self, c: sp.Expr) -> bool:
        if self.rows is None or not c.free_symbols:
            return False
        sizes = list(map(abs, row_signs(c, self.rows)))
        if len(set(sizes)) > 1:
            raise _MixedRows(sizes)
        return not sizes[0]

    def wave_sign(self, wave: sp.Expr) -> int | None:
        """The sign that a wave keeps, 0 if it takes both, or None if it may die away."""
        formula, values = compiled(wave, self.variable), []
        is_fast = any(
            growth(w.args[0], self.variable, self.at, self.side).power == sp.oo
            for w in wave.atoms(sp.sin, sp.cos)
        )
        with mpmath.workprec(400):
            for k in range(_WAVE_SAMPLES):
                t = 8 + k * mpmath.sqrt(2) / 8 if is_fast else mpmath.exp(80 + k * mpmath.sqrt(2))
                x = -self.side * t if self.at.is_infinite else constant(self.at, 400) + self.side / t
                values.append(formula(x))
        low, high = wave_bounds(wave, self.variable)
        noticeable = (high - low) / 1000
        seen = {int(mpmath.sign(value)) for value in values if abs(value) > noticeable}
        if len(seen) == 2:
            return 0
        return seen.pop() if seen and (low >= 0 or high <= 0) else None

    def of(self, e: sp.Expr, n: int) -> Series:
        """Up to about n terms, and at least one unless they cancel too deeply."""
        if not e.has(self.variable):
            return Series() if self._is_zero(e) or self._is_zero_in_rows(e) else constant_series(e)
        if (e, n) not in self._known:
            series = self._build(e, n)
            if not series.terms and series.rest and n < _MAX_TERMS and e.func is not Bounded:
                series = self.of(e, n + 1 + n // 2)
            self._known[e, n] = series
        return self._known[e, n]

    def _leading(self, e: sp.Expr, n: int) -> Series:
        series = self.of(e, n)
        if not series.terms:
            raise Unsure("terms that cancel too deeply")
        return series

    def _eventual_sign(self, e: sp.Expr) -> int:
        return 0 if self.of(e, 1).size is None else self._sign(self._leading(e, 1).terms[0][1])

    def _parts(self, e: sp.Expr, n: int) -> tuple[tuple[tuple[Monomial, sp.Expr], ...], sp.Expr, Series]:
        for more in (0, 2, 5, _MAX_TERMS):
            if (parts := self.algebra.split(self.of(e, n + more))) is not None:
                return parts
        raise Unsure("an exponent that is not known closely enough")

    def _build(self, e: sp.Expr, n: int) -> Series:
        algebra = self.algebra
        if e == self.variable:
            if self.at.is_infinite:
                return Series(((SCALES[0], sp.Integer(-self.side)),))
            step = (algebra.raised(SCALES[0], sp.S.NegativeOne), sp.Integer(self.side))
            return Series((*constant_series(self.at).terms, step))
        if e.is_Add:
            return algebra.add([self._term(term, n) for term in e.args], n)
        if e.is_Mul:
            if any(f.func is Indicator and self.of(f, 1).size is None for f in e.args):
                return Series()
            return reduce(lambda a, b: algebra.multiply(a, b, n), [self._term(f, n) for f in e.args])
        if e.func is Bounded:
            return self._term(e, n)
        if e.func is RowSum:
            return self._row_sum(e.args[0], e.args[1], n)
        if e.func in _SWITCHES:
            return _SWITCHES[e.func](self, e, n)
        if (plainer := simpler(e)) is not None:
            return self.of(plainer, n)
        if e.is_Pow:
            return self._power(e.base, e.exp, n)
        if e.func is sp.exp:
            return algebra.exp(*self._parts(e.args[0], n), n)
        if e.func is sp.log:
            return algebra.log(self._leading(e.args[0], n), n)
        return self._function(e, n)

    def _term(self, e: sp.Expr, n: int) -> Series:
        return Series((), self.of(e.args[0], 1).size) if e.func is Bounded else self.of(e, n)

    def _may_vanish(self, c: sp.Expr) -> bool:
        if not c.has(self.variable):
            return False
        low, high = wave_bounds(c, self.variable)
        return bool(low <= 0 <= high)

    def _power(self, base: sp.Expr, exponent: sp.Expr, n: int) -> Series:
        series, algebra = self.of(base, n), self.algebra
        if series.terms and (not self._may_vanish(series.terms[0][1]) or exponent.is_Integer):
            return algebra.power(series, exponent, n)
        if self._sign(exponent) < 0:
            raise Unsure("a denominator that keeps coming back to zero")
        if not series.terms:
            return Series((), series.rest and algebra.raised(series.rest, exponent))
        m, c = series.terms[0]
        after = Series(series.terms[1:], series.rest).size
        share = sp.Min(exponent, 1)
        rest = after and algebra.times(algebra.raised(m, exponent - share), algebra.raised(after, share))
        return Series(((algebra.raised(m, exponent), c**exponent),), rest)

    def _function(self, e: sp.Expr, n: int) -> Series:
        varying = [k for k, argument in enumerate(e.args) if argument.has(self.variable)]
        if len(varying) != 1 or not isinstance(e.args[varying[0]], sp.Expr):
            raise Unsure(f"{e.func.__name__} with several varying arguments")
        (k,) = varying
        z = e.args[k]
        size = self.of(z, 1).size
        if size is not None and self.algebra.compare(size) > 0:
            if e.func in (sp.sin, sp.cos):
                return constant_series(e)
            limit, small = self._eventual_sign(z) * sp.oo, Series()
        else:
            _, limit, small = self._parts(z, n)
        if (e.func, k, limit) in AT_LIMITS:
            return self.of(AT_LIMITS[e.func, k, limit](*e.args), n)
        if limit.is_infinite or (limit.has(self.variable) and e.func not in EVERYWHERE_SMOOTH):
            raise Unsure(f"the limit of {e.func.__name__}")
        if e.func in (sp.floor, sp.ceiling):
            step = sp.Rational(self._eventual_sign(z - limit), 2) if limit.is_Integer else 0
            return constant_series(e.func(limit + step))
        if e.func is sp.gamma and limit.is_Integer and limit <= 0:
            return self.of(sp.gamma(z - limit + 1) / sp.Mul(*(z + j for j in range(1 - limit))), n)
        w = sp.Dummy("w", real=True)
        f = e.func(*e.args[:k], w, *e.args[k + 1 :])

        def coefficient(j: int) -> sp.Expr:
            derivative = f.diff(w, j) if j else f
            if derivative.has(sp.Derivative):
                raise Unsure(f"a derivative of {e.func.__name__}")
            return held.substitute(derivative, {w: limit}) / sp.factorial(j)

        return self.algebra.taylor(coefficient, small, n)

    def _row_sum(self, template: sp.Expr, rows: Rows, n: int) -> Series:
        """Rows are expanded together, in groups that agree on every sign that the expansion asks for."""
        try:
            series = Expansion(self.variable, self.at, self.side, rows).of(template, n)
        except _MixedRows as mixed:
            groups = [[i for i, s in enumerate(mixed.signs) if s == side] for side in set(mixed.signs)]
            parts = [rows_at(rows, group) for group in groups]
            return self.algebra.add([self._group(template, part, n) for part in parts], n)
        return self._summed(series, rows, n)

    def _group(self, template: sp.Expr, rows: Rows, n: int) -> Series:
        if len(rows.counts) == 1:
            return self.of(RowSum(template, rows).written_out(), n)
        return self._row_sum(template, rows, n)

    def _summed(self, series: Series, rows: Rows, n: int) -> Series:
        algebra, slightly_less = self.algebra, self.algebra.raised(SCALES[-1], sp.S.NegativeOne)
        terms: list[Term] = []
        for m, c in [*series.terms, *([(series.rest, None)] if series.rest else [])]:
            if not _holds_rows(m):
                if c is None:
                    return algebra.series(terms, [m], n)
                total = RowSum(c, rows) if c.has(ListName) else c * sum(rows.counts)
                terms += [] if self._is_zero(total) else [(m, total)]
            elif Expansion(self.variable, self.at, self.side, rows).algebra.compare(m) < 0:
                return algebra.series(terms, [slightly_less], n)
            else:
                greatest, fastest = _fastest_rows(m, rows)
                if c is None or self._is_zero(total := RowSum(c, fastest)):
                    return algebra.series(terms, [greatest], n)
                return algebra.series(
                    [*terms, (greatest, total)], [algebra.times(greatest, slightly_less)], n
                )
        return algebra.series(terms, [], n)

    def absolute(self, e: sp.Expr, n: int) -> Series:
        series = self.of(e.args[0], n)
        if not series.terms:
            return series
        m, c = series.terms[0]
        if self._may_vanish(c):
            return Series(((m, sp.Abs(c, evaluate=False)),), Series(series.terms[1:], series.rest).size)
        return self.algebra.multiply(series, constant_series(sp.Integer(self._sign(c))), n)

    def extreme(self, e: sp.Expr, n: int) -> Series:
        wanted = 1 if e.func is sp.Max else -1
        try:
            return self.of(reduce(lambda a, b: a if self._eventual_sign(a - b) == wanted else b, e.args), n)
        except Unsure:
            first, others = e.args[0], e.func(*e.args[1:])
            return self.of((first + others + wanted * sp.Abs(first - others, evaluate=False)) / 2, n)

    def step(self, e: sp.Expr, n: int) -> Series:
        try:
            if e.func is sp.sign:
                return constant_series(sp.Integer(self._eventual_sign(e.args[0])))
            return constant_series(sp.Integer(int(holds(e.args[0], self._eventual_sign))))
        except Unsure:
            return constant_series(e) if e.has(sp.sin, sp.cos) else Series((), ONE)

    def branch(self, e: sp.Expr, n: int) -> Series:
        for value, condition in e.args:
            if holds(condition, self._eventual_sign):
                return self.of(value, n)
        raise Unsure("no branch of a piecewise formula applies")


_SWITCHES: dict[type, Callable[[Expansion, sp.Expr, int], Series]] = {
    sp.Abs: Expansion.absolute,
    sp.Min: Expansion.extreme,
    sp.Max: Expansion.extreme,
    sp.sign: Expansion.step,
    Indicator: Expansion.step,
    sp.Piecewise: Expansion.branch,
}


def _holds_rows(m: Monomial) -> bool:
    return any(p.free_symbols for p in m.powers) or any(c.free_symbols or _holds_rows(k) for k, c in m.large)


def _fastest_rows(m: Monomial, rows: Rows) -> tuple[Monomial, Rows]:
    """The greatest that a monomial gets over the rows, and the rows at which it does."""
    rates = [rate for rate in (*m.powers, *(c for _, c in m.large)) if rate.free_symbols]
    if len(rates) != 1 or any(_holds_rows(inner) for inner, _ in m.large):
        raise Unsure("rows of data that each grow at a rate of their own")
    values = list(map(wrap, row_values(rates[0], rows, 128)))
    top = max(values)
    fastest = rows_at(rows, [index for index, value in enumerate(values) if value == top])
    rate = fastest.each(rates[0])[0][0]
    powers = tuple(rate if p.free_symbols else p for p in m.powers)
    return Monomial(powers, tuple((inner, rate if c.free_symbols else c) for inner, c in m.large)), fastest


_expansion = lru_cache(maxsize=256)(Expansion)
