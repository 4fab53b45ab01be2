"""The named families, one row each."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import sympy as sp
from sympy import Rational, S, atan, log, oo, pi, sqrt

from verify.language.errors import CaseError, suggestion
from verify.language.functions import BetaCdf, GammaCdf, GammaTail, Indicator, InvLogit, Phi, complement
from verify.language.held import beta, choose, exp, factorial, gamma, power
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece, Span, point

Formula = Callable[..., sp.Expr]


@dataclass(frozen=True)
class Spelling:
    """Another way to give an argument, such as `var=` for `sd`, with the conversions both ways."""

    parameter: str
    to_own: Formula = lambda value: value
    from_own: Formula = lambda value: value


@dataclass(frozen=True)
class Family:
    """`density`, `cdf` and `tail` take the variable and then the arguments; the others take the arguments.

    `cdf` is P(X <= x) and `tail` is P(X > x), for x in the support. `requires` gives the conditions on
    the arguments; those named in `whole` must also be whole numbers. `moments` gives the mean and the
    variance, which are right only for orders below `tail_index`: from there on, a moment is not finite.
    """

    name: str
    parameters: tuple[str, ...]
    density: Formula
    support: Callable[..., Span]
    requires: Callable[..., Sequence[sp.Basic]]
    cdf: Formula | None = None
    tail: Formula | None = None
    moments: Callable[..., tuple[sp.Expr, sp.Expr]] | None = None
    tail_index: Formula = lambda *_: oo
    whole: tuple[str, ...] = ()
    spellings: Mapping[str, Spelling] = field(default_factory=dict, compare=False)
    defaults: Mapping[str, int] = field(default_factory=dict, compare=False)

    def __reduce__(self) -> tuple[object, ...]:
        return family_named, (self.name,)

    def __repr__(self) -> str:
        return self.name

    def bind(self, positional: Sequence[sp.Expr], named: Mapping[str, sp.Expr]) -> tuple[sp.Expr, ...]:
        """The arguments in this family's own order and form."""
        if self is MULTINOMIAL and not named and len(positional) > 1:
            return tuple(positional)
        usage = f"{self.name}({', '.join(self.parameters)})"
        if len(positional) > len(self.parameters):
            raise CaseError(f"too many arguments for {usage}")
        given = dict(zip(self.parameters, positional, strict=False))
        for name, value in named.items():
            spelling = self.spellings.get(name, Spelling(name))
            if spelling.parameter not in self.parameters:
                hint = suggestion(name, [*self.parameters, *self.spellings])
                raise CaseError(f'{usage} has no argument "{name}"{hint}')
            if spelling.parameter in given:
                raise CaseError(f"{usage} got its {spelling.parameter} twice")
            given[spelling.parameter] = spelling.to_own(value)
        for name in self.parameters:
            if name not in given and name not in self.defaults:
                raise CaseError(f"{usage} needs its {name}")
        return tuple(given[name] if name in given else S(self.defaults[name]) for name in self.parameters)

    def measure(self, variable: sp.Symbol, arguments: Sequence[sp.Expr]) -> Measure:
        return Measure((variable,), (Piece(self.density(variable, *arguments), (self.support(*arguments),)),))


def _same(parameter: str, *names: str) -> dict[str, Spelling]:
    return dict.fromkeys(names, Spelling(parameter))


def _reciprocal(parameter: str, name: str) -> dict[str, Spelling]:
    return {name: Spelling(parameter, lambda value: 1 / value, lambda value: 1 / value)}


def _spread(parameter: str) -> dict[str, Spelling]:
    variance = Spelling(parameter, sqrt, lambda sd: sd**2)
    precision = Spelling(parameter, lambda value: 1 / sqrt(value), lambda sd: 1 / sd**2)
    return {"var": variance, "variance": variance, "precision": precision, **_same(parameter, "sd", "sigma")}


def _positive(*arguments: sp.Expr) -> list[sp.Basic]:
    # A spread given as a variance or a precision is a root, which is real only where they are positive.
    return [(a.base if a.is_Pow and a.exp in (S.Half, -S.Half) else a) > 0 for a in arguments]


def _probability(p: sp.Expr) -> list[sp.Basic]:
    return [p >= 0, complement(p) >= 0]


def _integers(low: sp.Expr | int, high: sp.Expr | int) -> Span:
    return Span(S(low), S(high), Kind.INTEGERS)


def _line(*_: sp.Expr) -> Span:
    return WHOLE_LINE


def _half_line(*_: sp.Expr) -> Span:
    return Span(S.Zero, oo)


def _open_half_line(*_: sp.Expr) -> Span:
    return Span(S.Zero, oo, low_open=True)


def _unit(*_: sp.Expr) -> Span:
    return Span(S.Zero, S.One)


def _counts(*_: sp.Expr) -> Span:
    return _integers(0, oo)


def _scale_is_positive(*arguments: sp.Expr) -> list[sp.Basic]:
    return _positive(arguments[-1])


def _gaussian(z: sp.Expr, sd: sp.Expr) -> sp.Expr:
    return exp(-(z**2) / (2 * sd**2)) / (sd * sqrt(2 * pi))


def _gamma_density(x: sp.Expr, shape: sp.Expr, rate: sp.Expr) -> sp.Expr:
    return power(rate, shape) * power(x, shape - 1) * exp(-rate * x) / gamma(shape)


def _student_density(x: sp.Expr, df: sp.Expr, loc: sp.Expr, scale: sp.Expr) -> sp.Expr:
    constant = gamma((df + 1) / 2) / (gamma(df / 2) * sqrt(df * pi) * scale)
    return constant * power(1 + (x - loc) ** 2 / (df * scale**2), -(df + 1) / 2)


def _student_cdf(x: sp.Expr, df: sp.Expr, loc: sp.Expr, scale: sp.Expr) -> sp.Expr:
    z = (x - loc) / scale
    return BetaCdf((1 + z / sqrt(z**2 + df)) / 2, df / 2, df / 2)


def _laplace_cdf(x: sp.Expr, loc: sp.Expr, scale: sp.Expr) -> sp.Expr:
    half_tail = exp(-abs(x - loc) / scale) / 2
    return Indicator(x < loc) * half_tail + Indicator(x >= loc) * (1 - half_tail)


def _triangular(x: sp.Expr, a: sp.Expr, b: sp.Expr, mode: sp.Expr, left: Formula, right: Formula) -> sp.Expr:
    if mode in (a, b):
        return right() if mode == a else left()
    return Indicator(x < mode) * left() + Indicator(x >= mode) * right()


def _triangular_density(x: sp.Expr, a: sp.Expr, b: sp.Expr, mode: sp.Expr) -> sp.Expr:
    return (
        2 * _triangular(x, a, b, mode, lambda: (x - a) / (mode - a), lambda: (b - x) / (b - mode)) / (b - a)
    )


def _triangular_cdf(x: sp.Expr, a: sp.Expr, b: sp.Expr, mode: sp.Expr) -> sp.Expr:
    return _triangular(
        x,
        a,
        b,
        mode,
        lambda: (x - a) ** 2 / ((b - a) * (mode - a)),
        lambda: 1 - (b - x) ** 2 / ((b - a) * (b - mode)),
    )


def _from_raw(first: sp.Expr, second: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return first, second - first**2


def _hypergeometric_moments(good: sp.Expr, bad: sp.Expr, n: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    size = good + bad
    # An urn of fewer than two has a numerator of 0.
    return n * good / sp.Max(size, 1), n * good * bad * (size - n) / sp.Max(size**2 * (size - 1), 1)


_LOCATION = _same("loc", "location", "mu", "mean")
_SHAPES = _same("a", "alpha", "shape1") | _same("b", "beta", "shape2")
_ENDS = _same("a", "min", "low", "lower") | _same("b", "max", "high", "upper")
_CHANCE = _same("p", "prob")
_STANDARD = {"loc": 0, "scale": 1}

POINT = Family(
    "Point",
    ("at",),
    density=lambda x, at: S.One,
    support=point,
    requires=lambda at: [],
    moments=lambda at: (at, S.Zero),
)
# Its data are one list of counts, so the likelihood is built from the whole list and not from `density`.
MULTINOMIAL = Family(
    "Multinomial",
    ("p1", "p2", "..."),
    density=lambda counts, *chances: (
        factorial(sp.Add(*counts))
        * sp.Mul(*(power(p, k) / factorial(k) for p, k in zip(chances, counts, strict=True)))
    ),
    support=_counts,
    requires=lambda *chances: [p >= 0 for p in chances],
)

_TABLE = (
    Family(
        "Normal",
        ("mean", "sd"),
        density=lambda x, mean, sd: _gaussian(x - mean, sd),
        support=_line,
        requires=_scale_is_positive,
        cdf=lambda x, mean, sd: Phi((x - mean) / sd),
        tail=lambda x, mean, sd: Phi((mean - x) / sd),
        moments=lambda mean, sd: (mean, sd**2),
        spellings=_spread("sd") | _same("mean", "mu", "loc") | _same("sd", "scale"),
    ),
    Family(
        "LogNormal",
        ("meanlog", "sdlog"),
        density=lambda x, mean, sd: _gaussian(log(x) - mean, sd) / x,
        support=_open_half_line,
        requires=_scale_is_positive,
        cdf=lambda x, mean, sd: Phi((log(x) - mean) / sd),
        tail=lambda x, mean, sd: Phi((mean - log(x)) / sd),
        moments=lambda mean, sd: _from_raw(exp(mean + sd**2 / 2), exp(2 * mean + 2 * sd**2)),
        spellings=_spread("sdlog") | _same("meanlog", "mu"),
    ),
    Family(
        "HalfNormal",
        ("sd",),
        density=lambda x, sd: 2 * _gaussian(x, sd),
        support=_half_line,
        requires=_positive,
        cdf=lambda x, sd: sp.erf(x / (sd * sqrt(2))),
        tail=lambda x, sd: 2 * Phi(-x / sd),
        moments=lambda sd: _from_raw(sd * sqrt(2 / pi), sd**2),
        spellings=_spread("sd") | _same("sd", "scale"),
    ),
    Family(
        "StudentT",
        ("df", "loc", "scale"),
        density=_student_density,
        support=_line,
        requires=lambda df, loc, scale: _positive(df, scale),
        cdf=_student_cdf,
        tail=lambda x, df, loc, scale: _student_cdf(-x, df, -loc, scale),
        moments=lambda df, loc, scale: (loc, scale**2 * df / (df - 2)),
        tail_index=lambda df, loc, scale: df,
        spellings=_LOCATION | _same("df", "nu"),
        defaults=_STANDARD,
    ),
    Family(
        "Cauchy",
        ("loc", "scale"),
        density=lambda x, loc, scale: scale / (pi * (scale**2 + (x - loc) ** 2)),
        support=_line,
        requires=_scale_is_positive,
        cdf=lambda x, loc, scale: S.Half + atan((x - loc) / scale) / pi,
        tail_index=lambda loc, scale: S.One,
        spellings=_LOCATION,
        defaults=_STANDARD,
    ),
    Family(
        "HalfCauchy",
        ("scale",),
        density=lambda x, scale: 2 * scale / (pi * (scale**2 + x**2)),
        support=_half_line,
        requires=_positive,
        cdf=lambda x, scale: 2 * atan(x / scale) / pi,
        tail_index=lambda scale: S.One,
    ),
    Family(
        "Laplace",
        ("loc", "scale"),
        density=lambda x, loc, scale: exp(-abs(x - loc) / scale) / (2 * scale),
        support=_line,
        requires=_scale_is_positive,
        cdf=_laplace_cdf,
        tail=lambda x, loc, scale: _laplace_cdf(-x, -loc, scale),
        moments=lambda loc, scale: (loc, 2 * scale**2),
        spellings=_LOCATION,
        defaults=_STANDARD,
    ),
    Family(
        "Logistic",
        ("loc", "scale"),
        density=lambda x, loc, scale: InvLogit((x - loc) / scale) * InvLogit((loc - x) / scale) / scale,
        support=_line,
        requires=_scale_is_positive,
        cdf=lambda x, loc, scale: InvLogit((x - loc) / scale),
        tail=lambda x, loc, scale: InvLogit((loc - x) / scale),
        moments=lambda loc, scale: (loc, (pi * scale) ** 2 / 3),
        spellings=_LOCATION,
        defaults=_STANDARD,
    ),
    Family(
        "Uniform",
        ("a", "b"),
        density=lambda x, a, b: 1 / (b - a),
        support=Span,
        requires=lambda a, b: [a < b],
        cdf=lambda x, a, b: (x - a) / (b - a),
        tail=lambda x, a, b: (b - x) / (b - a),
        moments=lambda a, b: ((a + b) / 2, (b - a) ** 2 / 12),
        spellings=_ENDS,
    ),
    Family(
        "Triangular",
        ("a", "b", "mode"),
        density=_triangular_density,
        support=lambda a, b, mode: Span(a, b),
        requires=lambda a, b, mode: [a < b, a <= mode, mode <= b],
        cdf=_triangular_cdf,
        moments=lambda a, b, c: ((a + b + c) / 3, (a**2 + b**2 + c**2 - a * b - a * c - b * c) / 18),
        spellings=_ENDS,
    ),
    Family(
        "Beta",
        ("a", "b"),
        density=lambda x, a, b: power(x, a - 1) * power(complement(x), b - 1) / beta(a, b),
        support=_unit,
        requires=_positive,
        cdf=BetaCdf,
        tail=lambda x, a, b: BetaCdf(1 - x, b, a),
        moments=lambda a, b: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
        spellings=_SHAPES,
    ),
    Family(
        "Kumaraswamy",
        ("a", "b"),
        density=lambda x, a, b: a * b * power(x, a - 1) * power(1 - power(x, a), b - 1),
        support=_unit,
        requires=_positive,
        tail=lambda x, a, b: power(1 - power(x, a), b),
        moments=lambda a, b: _from_raw(b * beta(1 + 1 / a, b), b * beta(1 + 2 / a, b)),
        spellings=_SHAPES,
    ),
    Family(
        "Exponential",
        ("rate",),
        density=lambda x, rate: rate * exp(-rate * x),
        support=_half_line,
        requires=_positive,
        tail=lambda x, rate: exp(-rate * x),
        moments=lambda rate: (1 / rate, 1 / rate**2),
        spellings=_reciprocal("rate", "scale") | _reciprocal("rate", "mean") | _same("rate", "lambda"),
    ),
    Family(
        "Gamma",
        ("shape", "rate"),
        density=_gamma_density,
        support=_half_line,
        requires=_positive,
        cdf=lambda x, shape, rate: GammaCdf(rate * x, shape),
        tail=lambda x, shape, rate: GammaTail(rate * x, shape),
        moments=lambda shape, rate: (shape / rate, shape / rate**2),
        spellings=_reciprocal("rate", "scale") | _same("shape", "alpha") | _same("rate", "beta"),
    ),
    Family(
        "InverseGamma",
        ("shape", "scale"),
        density=lambda x, shape, scale: (
            power(scale, shape) * power(x, -shape - 1) * exp(-scale / x) / gamma(shape)
        ),
        support=_open_half_line,
        requires=_positive,
        cdf=lambda x, shape, scale: GammaTail(scale / x, shape),
        tail=lambda x, shape, scale: GammaCdf(scale / x, shape),
        moments=lambda shape, scale: _from_raw(scale / (shape - 1), scale**2 / ((shape - 1) * (shape - 2))),
        tail_index=lambda shape, scale: shape,
        spellings=_same("shape", "alpha") | _same("scale", "beta"),
    ),
    Family(
        "ChiSquared",
        ("df",),
        density=lambda x, df: _gamma_density(x, df / 2, S.Half),
        support=_half_line,
        requires=_positive,
        cdf=lambda x, df: GammaCdf(x / 2, df / 2),
        tail=lambda x, df: GammaTail(x / 2, df / 2),
        moments=lambda df: (df, 2 * df),
        spellings=_same("df", "nu"),
    ),
    Family(
        "Weibull",
        ("shape", "scale"),
        density=lambda x, k, scale: (
            k * power(x, k - 1) * power(scale, -k) * exp(-power(x, k) * power(scale, -k))
        ),
        support=_half_line,
        requires=_positive,
        tail=lambda x, k, scale: exp(-power(x, k) * power(scale, -k)),
        moments=lambda k, scale: _from_raw(scale * gamma(1 + 1 / k), scale**2 * gamma(1 + 2 / k)),
    ),
    Family(
        "Rayleigh",
        ("scale",),
        density=lambda x, scale: x * exp(-(x**2) / (2 * scale**2)) / scale**2,
        support=_half_line,
        requires=_positive,
        tail=lambda x, scale: exp(-(x**2) / (2 * scale**2)),
        moments=lambda scale: _from_raw(scale * sqrt(pi / 2), 2 * scale**2),
        spellings=_same("scale", "sigma"),
    ),
    Family(
        "Pareto",
        ("minimum", "shape"),
        density=lambda x, minimum, shape: shape * power(minimum, shape) * power(x, -shape - 1),
        support=lambda minimum, shape: Span(minimum, oo),
        requires=_positive,
        tail=lambda x, minimum, shape: power(minimum, shape) * power(x, -shape),
        moments=lambda low, shape: _from_raw(shape * low / (shape - 1), shape * low**2 / (shape - 2)),
        tail_index=lambda minimum, shape: shape,
        spellings=_same("minimum", "min", "scale", "xm") | _same("shape", "alpha"),
    ),
    Family(
        "Bernoulli",
        ("p",),
        density=lambda x, p: power(p, x) * power(complement(p), 1 - x),
        support=lambda p: _integers(0, 1),
        requires=_probability,
        moments=lambda p: (p, p * complement(p)),
        spellings=_CHANCE,
    ),
    Family(
        "Binomial",
        ("n", "p"),
        density=lambda x, n, p: choose(n, x) * power(p, x) * power(complement(p), n - x),
        support=lambda n, p: _integers(0, n),
        requires=lambda n, p: [n >= 0, *_probability(p)],
        cdf=lambda x, n, p: S.One if x == n else BetaCdf(complement(p), n - x, x + 1),
        tail=lambda x, n, p: S.Zero if x == n else BetaCdf(p, x + 1, n - x),
        moments=lambda n, p: (n * p, n * p * complement(p)),
        whole=("n",),
        spellings=_CHANCE | _same("n", "size", "trials"),
    ),
    Family(
        "Poisson",
        ("rate",),
        density=lambda x, rate: power(rate, x) * exp(-rate) / factorial(x),
        support=_counts,
        requires=lambda rate: [rate >= 0],
        cdf=lambda x, rate: GammaTail(rate, x + 1),
        tail=lambda x, rate: GammaCdf(rate, x + 1),
        moments=lambda rate: (rate, rate),
        spellings=_same("rate", "lambda", "mean", "mu"),
    ),
    Family(
        "Geometric",
        ("p",),
        density=lambda x, p: p * power(complement(p), x),
        support=_counts,
        requires=lambda p: [p > 0, complement(p) >= 0],
        tail=lambda x, p: power(complement(p), x + 1),
        moments=lambda p: (complement(p) / p, complement(p) / p**2),
        spellings=_CHANCE,
    ),
    Family(
        "NegativeBinomial",
        ("r", "p"),
        density=lambda x, r, p: (
            gamma(x + r) / (gamma(r) * factorial(x)) * power(p, r) * power(complement(p), x)
        ),
        support=_counts,
        requires=lambda r, p: [r > 0, p > 0, complement(p) >= 0],
        cdf=lambda x, r, p: BetaCdf(p, r, x + 1),
        tail=lambda x, r, p: BetaCdf(complement(p), x + 1, r),
        moments=lambda r, p: (r * complement(p) / p, r * complement(p) / p**2),
        spellings=_CHANCE | _same("r", "size"),
    ),
    Family(
        "Hypergeometric",
        ("successes", "failures", "draws"),
        density=lambda x, good, bad, n: choose(good, x) * choose(bad, n - x) / choose(good + bad, n),
        support=lambda good, bad, n: _integers(sp.Max(0, n - bad), sp.Min(good, n)),
        requires=lambda good, bad, n: [good >= 0, bad >= 0, n >= 0, n <= good + bad],
        moments=_hypergeometric_moments,
        whole=("successes", "failures", "draws"),
    ),
    Family(
        "BetaBinomial",
        ("n", "a", "b"),
        density=lambda x, n, a, b: choose(n, x) * beta(x + a, n - x + b) / beta(a, b),
        support=lambda n, a, b: _integers(0, n),
        requires=lambda n, a, b: [n >= 0, *_positive(a, b)],
        moments=lambda n, a, b: (n * a / (a + b), n * a * b * (a + b + n) / ((a + b) ** 2 * (a + b + 1))),
        whole=("n",),
        spellings=_SHAPES | _same("n", "size"),
    ),
    Family(
        "DiscreteUniform",
        ("a", "b"),
        density=lambda x, a, b: 1 / (b - a + 1),
        support=_integers,
        requires=lambda a, b: [a <= b],
        cdf=lambda x, a, b: (x - a + 1) / (b - a + 1),
        moments=lambda a, b: ((a + b) / 2, ((b - a + 1) ** 2 - 1) * Rational(1, 12)),
        whole=("a", "b"),
        spellings=_ENDS,
    ),
    MULTINOMIAL,
    POINT,
)

FAMILIES = {family.name: family for family in _TABLE}


def family_named(name: str) -> Family:
    return FAMILIES[name]
