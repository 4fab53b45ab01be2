"""Where a density rises and where it falls, from the sign of its logarithmic derivative."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import sympy as sp

from verify.exact.cells import Cell, in_order
from verify.exact.form import book_form
from verify.exact.inverse import solved
from verify.exact.kernel import Kernel, Range, decompose
from verify.exact.polynomials import coefficients, degree, is_unwieldy, monomial, polynomial
from verify.exact.spelling import spelt_out
from verify.language import held
from verify.language.functions import InvLogit
from verify.model.measure import Span
from verify.model.regions import between
from verify.model.steps import Step
from verify.model.zeros import sign_changes

# The numerator of the derivative has about the factors' degree in all; past this it is too high to solve.
_MAX_DEGREE = 14


@dataclass(frozen=True)
class Slope:
    """A cell's density is `constant` times the kernel, and `derivative` is that of its logarithm."""

    constant: sp.Expr
    kernel: Kernel
    derivative: sp.Expr

    @property
    def range(self) -> Range:
        return self.kernel.range

    @cached_property
    def deciding(self) -> sp.Expr:
        """A formula with the sign of the derivative, less the factors that have one sign on the range."""
        kept = sp.S.One
        for factor in sp.Mul.make_args(sp.together(self.derivative)):
            # Only a strict sign will do: the density has a zero or a pole where a denominator vanishes.
            signs = set() if factor.is_Add else self.range.inside.signs(factor.as_base_exp()[0])
            kept *= self.range.sign(factor) or factor if signs in ({1}, {-1}) else factor
        return kept

    def height(self, at: sp.Expr) -> sp.Expr:
        value = held.substitute(self.kernel.formula, {self.range.t: at})
        return sp.oo if value.is_infinite else self.constant * value

    def steps(self) -> tuple[Step, Step]:
        over, terms = self.range, coefficients(self.deciding, self.range.t)
        where = (("from", over.low), ("to", over.high))
        each = (monomial(sp.expand(term), over.t, k) for k, term in enumerate(terms or []))
        simpler = sp.Add(*each) if terms else self.deciding
        signs = (sp.sign(each, evaluate=False) for each in (self.derivative, simpler))
        derivative = sp.Derivative(sp.log(self.kernel.formula, evaluate=False), over.t)
        return (
            Step("log derivative", derivative, self.derivative, over.bounds, where),
            Step("same sign", next(signs), next(signs), over.bounds, where),
        )

    def sign_step(self, low: sp.Expr, high: sp.Expr, sign: int) -> Step:
        needs = replace(self.range, low=low, high=high).bounds
        before = sp.sign(self.derivative, evaluate=False)
        return Step("slope", before, sp.Integer(sign), needs, (("from", low), ("to", high)))


@dataclass(frozen=True)
class Stretch:
    """The density strictly rises (1), strictly falls (-1) or is flat (0) between two points."""

    slope: Slope
    low: sp.Expr
    high: sp.Expr
    sign: int


def slope_of(cell: Cell) -> Slope | None:
    t = cell.range.t
    if not cell.is_analytic or is_unwieldy(cell.density, t):
        return None
    constant, kernel = decompose(spelt_out(cell.density, t), cell.range)
    if len(kernel.lines) + sum(degree(base, t) or 1 for base, _ in kernel.others) > _MAX_DEGREE:
        return None
    terms = [line.side * (line.power / line.distance(t)) for line in kernel.lines]
    terms += [power * base.diff(t) / base for base, power in kernel.others]
    derivative = sp.Add(*terms, cell.range.inside.simplified(kernel.exponent).diff(t))
    if sigmoids := list(sp.ordered(derivative.atoms(InvLogit))):
        opposite = (each for each in sigmoids if sp.expand(each.args[0] + sigmoids[0].args[0]) == 0)
        derivative = derivative.xreplace(dict.fromkeys(opposite, 1 - sigmoids[0]))
    return Slope(constant, kernel, derivative)


def stretches(slope: Slope) -> list[Stretch] | None:
    """The monotone stretches of a cell, if they are the same in kind for all values of the names."""
    over, deciding = slope.range, slope.deciding
    if deciding == 0:
        return [Stretch(slope, over.low, over.high, 0)]
    at_numbers = (deciding.free_symbols | over.low.free_symbols | over.high.free_symbols) <= {over.t}
    if at_numbers and (found := _at_numbers(slope)):
        return found
    signs = over.inside.signs(deciding) & over.inside.signs(slope.derivative)
    if signs in ({1}, {-1}):
        return [Stretch(slope, over.low, over.high, *signs)]
    top = _single_top(slope)
    return (
        None
        if top is None or top.has(sp.nan)
        else [Stretch(slope, over.low, top, 1), Stretch(slope, top, over.high, -1)]
    )


def top_by_cases(slope: Slope) -> sp.Expr | None:
    """The mode where the derivative has the sign of a linear formula; NaN where it is not one point."""
    chart = _chart(slope)
    if chart is None or len(chart.terms) > 2:
        return None
    over, (fixed, rise) = slope.range, [*chart.terms, sp.S.Zero][:2]
    start, end = (polynomial(chart.terms, at) if not at.is_infinite else None for at in chart.ends)
    at_low = sp.false if start is None else (start < 0) & ((rise if end is None else end) <= 0)
    at_high = sp.false if end is None else (end > 0) & ((-rise if start is None else start) >= 0)
    cases = [(over.low, at_low), (over.high, at_high)]
    if rise != 0:
        cases.append((book_form(chart.back(-fixed / rise), over.facts), rise < 0))
    kept, facts = [], over.facts
    for value, condition in [*cases, (sp.nan, sp.true)]:
        kept.append((value, facts.simplified(condition)))
        if isinstance(kept[-1][1], sp.Rel):
            facts = facts.given(~kept[-1][1])
    return sp.Piecewise(*kept)


def top_of_joined(slopes: list[Slope]) -> sp.Expr | None:
    """The mode of a continuous density whose cells each have one top, each no higher up than the last.

    Such a density never rises once it has fallen. A normal likelihood with a Laplace prior is one.
    """
    facts, lines = slopes[0].range.facts, [coefficients(slope.deciding, slope.range.t, 1) for slope in slopes]
    roots = [
        book_form(-ln[0] / ln[1], facts) for ln in lines if ln and len(ln) == 2 and facts.is_positive(-ln[1])
    ]
    if len(roots) < len(slopes) or not all(facts.is_nonnegative(a - b) for a, b in pairwise(roots)):
        return None
    cases = []
    for slope, root in zip(slopes, roots, strict=True):
        low, high = slope.range.low, slope.range.high
        cases += [] if low == -sp.oo else [(low, root < low)]
        cases += [(root, sp.true if high == sp.oo else root <= high)]
    return facts.simplified(sp.Piecewise(*cases, (slopes[-1].range.high, True)))


@dataclass(frozen=True)
class _Chart:
    """The deciding formula as a polynomial in `rising`, a function of the variable such as t or log(t)."""

    terms: list[sp.Expr]
    ends: tuple[sp.Expr, sp.Expr]
    rising: sp.Expr
    range: Range

    def back(self, value: sp.Expr) -> sp.Expr:
        found = solved(self.rising, value, self.range)
        return sp.nan if found is None else found


def _chart(slope: Slope) -> _Chart | None:
    over, t = slope.range, slope.range.t
    if (terms := coefficients(slope.deciding, t, 2)) is not None:
        return _Chart(terms, (over.low, over.high), t, over)
    terms = coefficients(slope.deciding, t, 4)
    if terms and not any(terms[1::2]) and over.side(sp.S.Zero) == 1:
        return _Chart(terms[::2], (over.low**2, over.high**2), t**2, over)
    v, deciding = sp.Dummy(real=True), sp.expand_mul(slope.deciding)
    for node in sp.ordered(deciding.atoms(sp.log, sp.Pow, sp.exp, InvLogit)):
        if node.count(t) != 1 or deciding.xreplace({node: v}).has(t):
            continue
        signs = over.inside.signs(node.diff(t))
        sign = next(iter(signs)) if signs in ({1}, {-1}) else 0
        ends = [_limit(node, end, over) for end in (over.low, over.high)]
        terms = coefficients(deciding.xreplace({node: sign * v}), v, 2)
        if sign and terms and not any(end.has(sp.nan, sp.zoo) for end in ends):
            return _Chart(terms, (sign * ends[0], sign * ends[1]), sign * node, over)
    return None


def _limit(node: sp.Expr, end: sp.Expr, over: Range) -> sp.Expr:
    """Of a function or power of a linear formula; NaN if it is not plain."""
    line = coefficients(node.args[0], over.t, 1)
    if line is None or len(line) != 2 or not over.sign(line[1]):
        return sp.nan
    inner = over.sign(line[1]) * end if end.is_infinite else polynomial(line, end)
    if inner == 0 and isinstance(node, sp.log):
        return -sp.oo
    if node.is_Pow and inner in (0, sp.oo):
        return inner if over.facts.is_positive(node.exp) else sp.nan
    return held.rebuild(node, [inner, *node.args[1:]])


def _single_top(slope: Slope) -> sp.Expr | None:
    """The root at which a linear or quadratic derivative surely turns from positive to negative."""
    chart, facts = _chart(slope), slope.range.facts
    if chart is None or len(chart.terms) < 2 or not facts.is_nonzero(chart.terms[-1]):
        return None
    terms = chart.terms
    for side, end in zip((1, -1), chart.ends, strict=True):
        far = terms[-1] * (-side) ** (len(terms) - 1)
        if not facts.is_nonnegative(side * (far if end.is_infinite else polynomial(terms, end))):
            return None
    if len(terms) == 2:
        return book_form(chart.back(-terms[0] / terms[1]), facts)
    c, b, a = terms
    return chart.back((b + sp.sqrt(b**2 - 4 * a * c)) / (-2 * a))


def _at_numbers(slope: Slope) -> list[Stretch] | None:
    over, t = slope.range, slope.range.t
    deciding = sp.expand_mul(slope.deciding) if slope.deciding.is_Add else slope.deciding
    roots = sign_changes(deciding, t, Span(over.low, over.high))
    if roots is None:
        return None
    inside = [root for root in roots if not over.side(root)]
    cuts = in_order([over.low, *inside, over.high], over.facts)
    if cuts is None:
        return None
    found = []
    for low, high in pairwise(cuts):
        signs = over.facts.signs(held.substitute(deciding, {t: between(low, high)}))
        if signs not in ({1}, {-1}):
            return None
        found.append(Stretch(slope, low, high, *signs))
    return found
