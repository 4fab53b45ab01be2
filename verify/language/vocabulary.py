"""The constants and functions that a formula may use, one row each, with their names in other languages."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from verify.language import held, lists
from verify.language.errors import CaseError
from verify.language.functions import InvLogit, Phi

CONSTANTS = {
    **dict.fromkeys(("pi", "Pi", "PI"), sp.pi),
    "e": sp.E,
    **dict.fromkeys(("oo", "inf", "Inf", "infty", "infinity", "Infinity", "infinite"), sp.oo),
    **dict.fromkeys(("EulerGamma", "euler_gamma"), sp.EulerGamma),
    "Catalan": sp.Catalan,
}

Build = Callable[..., sp.Expr]
# SymPy works special functions out at whole numbers and halves, at a cost that size with the number.
_MAX_WORKED_ARGUMENT = 200


@dataclass(frozen=True, eq=False)
class Function:
    """`size` names the limit on a constant argument: that of `power`, `exp` or `gamma`, or `reduced`."""

    build: Build
    arities: tuple[int, ...] = (1,)
    size: str = ""


def _special(function: Build) -> Build:
    def build(*arguments: sp.Expr) -> sp.Expr:
        large = any(a.is_Rational and max(abs(a.p), a.q) > _MAX_WORKED_ARGUMENT for a in arguments)
        return function(*arguments, evaluate=not large)

    return build


def _log(value: sp.Expr, base: sp.Expr | None = None) -> sp.Expr:
    return sp.log(value) if base is None else sp.log(value) / sp.log(base)


def _sqrt(value: sp.Expr) -> sp.Expr:
    return held.power(value, sp.S.Half)


def _over_list(element: sp.Expr) -> lists.ListName:
    if not lists.open_lists(element):
        raise CaseError("this needs a data list, and is given a single number")
    return lists.anchor(element)


def total(element: sp.Expr) -> sp.Expr:
    return lists.total(element, _over_list(element))


def product(element: sp.Expr) -> sp.Expr:
    return lists.product(element, _over_list(element))


def length(element: sp.Expr) -> sp.Expr:
    return lists.Length(_over_list(element))


def mean(element: sp.Expr) -> sp.Expr:
    return total(element) / length(element)


def sample_variance(element: sp.Expr, lost: sp.Expr = sp.S.One) -> sp.Expr:
    return (total(element**2) - total(element) ** 2 / length(element)) / (length(element) - lost)


def _extreme(of_list: Build, of_numbers: Build) -> Build:
    return lambda *values: of_list(values[0]) if len(values) == 1 else of_numbers(*values)


_polygamma, _loggamma = _special(sp.polygamma), _special(sp.loggamma)
_ANY = tuple(range(1, 100))
_ROWS = {
    "exp": Function(held.exp, size="exp"),
    "expm1": Function(lambda z: held.exp(z) - 1, size="exp"),
    "log ln loge": Function(_log, (1, 2)),
    "log10": Function(lambda z: _log(z, sp.Integer(10))),
    "log2": Function(lambda z: _log(z, sp.Integer(2))),
    "log1p": Function(lambda z: sp.log(1 + z)),
    "sqrt": Function(_sqrt),
    "cbrt": Function(lambda z: sp.sign(z) * held.power(sp.Abs(z), sp.Rational(1, 3))),
    "pow power": Function(held.power, (2,), "power"),
    "rational fraction": Function(lambda top, bottom: top / bottom, (2,)),
    "abs fabs": Function(sp.Abs),
    "sign sgn": Function(sp.sign),
    "floor": Function(sp.floor, size="reduced"),
    "ceil ceiling": Function(sp.ceiling, size="reduced"),
    "min minimum pmin": Function(_extreme(lists.least, sp.Min), _ANY),
    "max maximum pmax": Function(_extreme(lists.greatest, sp.Max), _ANY),
    **{
        name: Function(getattr(sp, name), size="reduced")
        for name in ("sin", "cos", "tan", "cot", "sec", "csc")
    },
    **{name: Function(getattr(sp, name), size="exp") for name in ("sinh", "cosh", "sech", "csch")},
    **{name: Function(getattr(sp, name)) for name in ("tanh", "coth")},
    **{
        f"a{name} arc{name}": Function(getattr(sp, f"a{name}"))
        for name in ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth")
    },
    "factorial fact": Function(held.factorial, size="gamma"),
    "gamma": Function(held.gamma, size="gamma"),
    "choose nchoosek comb binom binomial ncr combin": Function(held.choose, (2,), "gamma"),
    "beta": Function(held.beta, (2,), "gamma"),
    "loggamma lgamma gammaln": Function(_loggamma),
    "lfactorial": Function(lambda n: _loggamma(n + 1)),
    "lbeta betaln": Function(lambda a, b: _loggamma(a) + _loggamma(b) - _loggamma(a + b), (2,)),
    "lchoose": Function(lambda n, k: _loggamma(n + 1) - _loggamma(k + 1) - _loggamma(n - k + 1), (2,)),
    "digamma psi": Function(lambda z: _polygamma(sp.S.Zero, z)),
    "trigamma": Function(lambda z: _polygamma(sp.S.One, z)),
    "polygamma": Function(_polygamma, (2,)),
    "harmonic": Function(_special(sp.harmonic), (1, 2)),
    "zeta": Function(_special(sp.zeta), (1, 2)),
    "erf": Function(sp.erf),
    "erfc": Function(sp.erfc),
    "erfi": Function(sp.erfi),
    "erfinv": Function(sp.erfinv),
    "erfcinv": Function(sp.erfcinv),
    "Phi ndtr": Function(Phi),
    "probit ndtri": Function(lambda level: sp.sqrt(2) * sp.erfinv(2 * level - 1)),
    "logit": Function(lambda p: sp.log(p / (1 - p))),
    "invlogit expit ilogit sigmoid": Function(InvLogit),
    "uppergamma": Function(_special(sp.uppergamma), (2,)),
    "lowergamma": Function(_special(sp.lowergamma), (2,)),
    "expint": Function(_special(sp.expint), (2,)),
    "Ei expi": Function(sp.Ei),
    "Si": Function(sp.Si),
    "Ci": Function(sp.Ci),
    "besselk": Function(sp.besselk, (2,)),
    "besseli": Function(sp.besseli, (2,)),
    "besselj": Function(sp.besselj, (2,)),
    "polylog": Function(_special(sp.polylog), (2,)),
    "lambertw": Function(sp.LambertW, (1, 2)),
    "hyp1f1": Function(lambda a, b, z: sp.hyper([a], [b], z), (3,)),
    "hyp2f1": Function(lambda a, b, c, z: sp.hyper([a, b], [c], z), (4,)),
    "sum fsum": Function(total),
    "prod product": Function(product),
    "len length numel": Function(length),
    "mean average avg": Function(mean),
    "var": Function(sample_variance),
    "sd": Function(lambda element: _sqrt(sample_variance(element))),
}
FUNCTIONS = {name: row for names, row in _ROWS.items() for name in names.split()}
# One letter is a function only in this very case, and with two arguments.
_LETTERS = {"B": FUNCTIONS["beta"], "C": FUNCTIONS["choose"]}
# These take a condition or a list, and are read in `calls`.
FORMS = frozenset({"indicator", "ifelse", "cases", "hyper", "rootof", "betainc"})


def function_named(word: str) -> Function | None:
    return FUNCTIONS.get(word) or _LETTERS.get(word) or FUNCTIONS.get(word.lower().replace("_", ""))


def is_function(word: str) -> bool:
    return word in FORMS or (word not in _LETTERS and not word.endswith("_") and bool(function_named(word)))
