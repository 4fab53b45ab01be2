"""Naming the family of a measure, however its density was written."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

import sympy as sp

from verify.exact.cells import cells, kinds, point_masses, range_of
from verify.exact.facts import Facts
from verify.exact.form import book_form
from verify.exact.kernel import Kernel, decompose
from verify.exact.mass import total_mass
from verify.exact.polynomials import coefficients
from verify.exact.rules.gamma import multiplied_out, power_form
from verify.exact.rules.gaussian import centred_quadratic, completed_square
from verify.exact.terms import as_term
from verify.language import held
from verify.language.functions import InvLogit
from verify.model.evidence import Exact
from verify.model.families import FAMILIES, POINT
from verify.model.measure import Kind, Measure, Piece
from verify.model.regions import smooth_pieces
from verify.model.statements import Distribution, Named, Number, Term
from verify.model.tasks import Integral

# A family's name, and then its arguments.
Match = tuple[str | sp.Expr, ...] | None

# A longer list of components says no more to a reader than the density does.
_MAX_TERMS = 64


def recognise(measure: Measure, conditions: Iterable[sp.Basic] = ()) -> Distribution | None:
    """The normalised measure as a family, a truncated one, a table or a mixture of these."""
    facts = Facts().given(*conditions)
    if len(measure.variables) != 1 or not 0 < len(measure.pieces) <= _MAX_TERMS:
        return None
    if triangle := _triangle(measure, facts):
        return Distribution(measure.variables, (triangle,))
    found = _components(measure, facts) or _components(smooth_pieces(measure, facts), facts)
    if not found:
        return None
    if len(found) == 1:
        return Distribution(measure.variables, (found[0][1],))
    masses = [total_mass(Integral(Measure(measure.variables, (piece,))), facts) for piece, _ in found]
    formulas = [mass.formula for mass in masses if isinstance(mass, Exact)]
    if len(formulas) < len(found):
        return None
    weights = (Number(book_form(mass / sp.Add(*formulas), facts)) for mass in formulas)
    terms = tuple(replace(term, weight=weight) for (_, term), weight in zip(found, weights, strict=True))
    return Distribution(measure.variables, terms)


def _components(measure: Measure, facts: Facts) -> list[tuple[Piece, Term]] | None:
    t, masses = measure.variable, point_masses(measure, facts)
    if masses is None:
        return None
    found = [(Piece(mass, (POINT.support(at),)), _term(POINT.name, at)) for at, mass in masses.items()]
    for piece in measure.pieces:
        if piece.span.kind is Kind.POINT or piece.density == 0:
            continue
        whole = _named(piece, t, facts)
        parts = [Piece(part, piece.spans) for part in ([] if whole else multiplied_out(piece.density, t))]
        terms = [(part, term) for part in parts if (term := _named(part, t, facts, as_component=True))]
        if not whole and not 0 < len(terms) == len(parts):
            return None
        found += [(piece, whole)] if whole else terms
    return found


def _term(name: str, *arguments: sp.Expr) -> Term:
    family = FAMILIES[name]
    written = tuple(zip(family.parameters, map(Number, arguments), strict=True))
    return Term(Number(sp.S.One), Named(family, arguments, written))


def _named(piece: Piece, t: sp.Symbol, facts: Facts, *, as_component: bool = False) -> Term | None:
    over = range_of(piece, t, facts)
    constant, kernel = decompose(piece.density, over)
    if as_component and not facts.is_positive(constant):
        return None
    for match in filter(None, (row(kernel) for row in _ROWS[piece.span.kind])):
        family, arguments = FAMILIES[str(match[0])], [book_form(sp.S(each), facts) for each in match[1:]]
        if any(each.has(sp.I, sp.zoo, sp.nan) for each in arguments):
            continue
        support = family.support(*arguments)
        ends = facts.order(support.low, over.low) | facts.order(over.high, support.high)
        if ends <= {-1, 0} and all(map(facts.holds, family.requires(*arguments))):
            spans = () if ends == {0} else (replace(piece.span, low=over.low, high=over.high),)
            return replace(_term(family.name, *arguments), spans=spans)
    return None


def _triangle(measure: Measure, facts: Facts) -> Term | None:
    if kinds(measure) != {Kind.CONTINUOUS} or len(found := cells(measure, facts) or []) != 2:
        return None
    left, right = found
    t, a, top, b = measure.variable, left.range.low, left.range.high, right.range.high
    if (
        top != right.range.low
        or not all(coefficients(cell.density, t, 1) for cell in found)
        or (b - a).is_infinite
    ):
        return None
    zeros = ((left.density, a), (right.density, b), (left.density - right.density, top))
    fits = all(sp.cancel(held.substitute(formula, {t: at})) == 0 for formula, at in zeros)
    return _term("Triangular", a, b, top) if fits else None


def _powers(kernel: Kernel, *roots: tuple[int, int]) -> list[sp.Expr] | None:
    """The powers of the distances from these roots, each with its side, if there are no other lines."""
    powers = {(line.root, line.side): line.power for line in kernel.lines}
    found = [powers.pop((sp.S(root), side), sp.S.Zero) for root, side in roots]
    return None if powers else found


def _uniform(kernel: Kernel) -> Match:
    name = "DiscreteUniform" if kernel.range.whole else "Uniform"
    return (
        (name, kernel.range.low, kernel.range.high)
        if kernel.formula == 1 and kernel.range.is_finite
        else None
    )


def _beta(kernel: Kernel) -> Match:
    powers = _powers(kernel, (0, 1), (1, -1))
    return (
        ("Beta", *(k + 1 for k in powers)) if powers and kernel.is_algebraic and not kernel.others else None
    )


def _pareto(kernel: Kernel) -> Match:
    powers = _powers(kernel, (0, 1))
    return (
        ("Pareto", kernel.range.low, -powers[0] - 1)
        if powers and kernel.is_algebraic and not kernel.others
        else None
    )


def _normal(kernel: Kernel) -> Match:
    if kernel.lines or kernel.others or not (square := completed_square(kernel)):
        return None
    _, mean, variance = square
    if (mean, kernel.range.low, kernel.range.high) == (0, 0, sp.oo):
        return "HalfNormal", sp.sqrt(variance)
    return "Normal", mean, sp.sqrt(variance)


def _gamma(kernel: Kernel) -> Match:
    form = power_form(replace(kernel, range=replace(kernel.range, low=sp.S.Zero)))
    if form is None or not _powers(kernel, (0, 1)) or len(form.rates) != 1:
        return None
    ((k, rate),) = form.rates.items()
    if k == 1:
        return ("Exponential", rate) if form.a == 1 else ("Gamma", form.a, rate)
    if k == -1:
        return "InverseGamma", -form.a, rate
    if form.a != k:
        return None
    return ("Rayleigh", 1 / sp.sqrt(2 * rate)) if k == 2 else ("Weibull", k, held.power(rate, -1 / k))


def _student(kernel: Kernel) -> Match:
    if kernel.lines or not kernel.is_algebraic or len(kernel.others) != 1:
        return None
    ((base, power),) = kernel.others
    if not (quadratic := centred_quadratic(base, kernel.t)):
        return None
    (_, centre, gap), df = quadratic, -2 * power - 1
    if (df, centre, kernel.range.low, kernel.range.high) == (1, 0, 0, sp.oo):
        return "HalfCauchy", sp.sqrt(gap)
    return ("Cauchy", centre, sp.sqrt(gap)) if df == 1 else ("StudentT", df, centre, sp.sqrt(gap / df))


def _log_normal(kernel: Kernel) -> Match:
    powers, u = _powers(kernel, (0, 1)), sp.Dummy(real=True)
    if not powers or kernel.others or not kernel.exponent.has(sp.log):
        return None
    exponent = kernel.range.inside.simplified(kernel.exponent).xreplace({sp.log(kernel.t): u})
    terms = coefficients(exponent + (powers[0] + 1) * u, u, 2)
    if exponent.has(kernel.t) or terms is None or len(terms) != 3:
        return None
    return "LogNormal", -terms[1] / (2 * terms[2]), sp.sqrt(-1 / (2 * terms[2]))


def _laplace(kernel: Kernel) -> Match:
    scale, distance = kernel.exponent.as_independent(kernel.t, as_Add=False)
    if kernel.lines or kernel.others or not isinstance(distance, sp.Abs):
        return None
    line = coefficients(distance.args[0], kernel.t, 1)
    return (line and ("Laplace", -line[0] / line[1], -1 / (scale * abs(line[1])))) or None


def _logistic(kernel: Kernel) -> Match:
    factors = sp.Mul.make_args(kernel.formula)
    if len(factors) != 2 or not all(isinstance(factor, InvLogit) for factor in factors):
        return None
    first, second = (factor.args[0] for factor in factors)
    line = coefficients(first, kernel.t, 1) if sp.expand(first + second) == 0 else None
    return (line and ("Logistic", -line[0] / line[1], 1 / abs(line[1]))) or None


def _kumaraswamy(kernel: Kernel) -> Match:
    powers = _powers(kernel, (0, 1))
    if not powers or not kernel.is_algebraic or len(kernel.others) != 1:
        return None
    ((base, power),) = kernel.others
    return ("Kumaraswamy", powers[0] + 1, power + 1) if base == 1 - kernel.t ** (powers[0] + 1) else None


def _counts(kernel: Kernel) -> Match:
    """By the ratio of neighbouring terms, whose parameters are counted from the first term."""
    term, start = as_term(kernel), kernel.range.low
    if term is None or len(term.weight) > 1:
        return None
    term = replace(
        term, upper=[sp.S.One, *(a - start for a in term.upper)], lower=[b - start for b in term.lower]
    )
    term.cancel()
    shape, n, z = (len(term.upper), len(term.lower)), kernel.range.high, term.z
    if shape == (0, 0):
        return "Poisson", z
    if shape == (1, 0) and term.upper == [-n]:
        return "Binomial", n, z / (z - 1)
    if shape == (1, 0):
        return ("Geometric", 1 - z) if term.upper == [1] else ("NegativeBinomial", term.upper[0], 1 - z)
    if shape == (2, 1) and z == 1 and -n in term.upper:
        return "BetaBinomial", n, sp.Add(*term.upper) + n, 1 - n - term.lower[0]
    return None


_ROWS: dict[Kind, tuple[Callable[[Kernel], Match], ...]] = {
    Kind.CONTINUOUS: (
        _uniform,
        _beta,
        _pareto,
        _normal,
        _gamma,
        _student,
        _log_normal,
        _laplace,
        _logistic,
        _kumaraswamy,
    ),
    Kind.INTEGERS: (_uniform, _counts),
}
