"""The distribution functions of R, MATLAB and SciPy: which family a call means, and what it asks of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from verify.language.nodes import Node
from verify.model.families import MULTINOMIAL, POINT, Family
from verify.model.reading.family_names import family_called

# Argument lists that differ from the family's own, as `name` or `name=default`. A name after `:` is ours.
# SciPy's `loc` is left off where it would shift a family that has no location.
_R = {
    "Normal": "mean=0 sd=1",
    "LogNormal": "meanlog=0 sdlog=1",
    "Uniform": "min=0 max=1",
    "Exponential": "rate=1",
    "Gamma": "shape rate=1",
    "Weibull": "shape scale=1",
    "Hypergeometric": "m:successes n:failures k:draws",
}
_MATLAB = {
    "norm": "mu=0 sigma=1",
    "logn": "mu=0 sigma=1",
    "unif": "a=0 b=1",
    "exp": "scale=1",
    "gam": "shape scale=1",
    "wbl": "scale=1 shape=1",
    "rayl": "scale=1",
    "beta": "a b",
    "bino": "n p",
    "poiss": "rate",
    "geo": "p",
    "nbin": "r p",
    "chi2": "df",
    "t": "df",
}
_SCIPY = {
    "norm": "loc=0 scale=1",
    "t": "df loc=0 scale=1",
    "cauchy": "loc=0 scale=1",
    "laplace": "loc=0 scale=1",
    "logistic": "loc=0 scale=1",
    "beta": "a b",
    "gamma": "a:shape loc: scale=1",
    "invgamma": "a:shape loc: scale=1",
    "expon": "loc: scale=1",
    "halfnorm": "loc: scale=1",
    "halfcauchy": "loc: scale=1",
    "rayleigh": "loc: scale=1",
    "pareto": "b:shape loc: scale=1",
    "chi2": "df",
    "binom": "n p",
    "bernoulli": "p",
    "poisson": "mu",
    "nbinom": "n:r p",
    "betabinom": "n a b",
}
_R_ASKS = {"d": "density", "p": "cdf", "q": "quantile"}
_METHODS = {
    "pdf": "density",
    "pmf": "density",
    "logpdf": "log_density",
    "logpmf": "log_density",
    "cdf": "cdf",
    "sf": "tail",
    "ppf": "quantile",
    "inv": "quantile",
    "isf": "upper_quantile",
    "interval": "interval",
    "mean": "mean",
    "median": "median",
    "var": "variance",
    "std": "sd",
}
_UPPER = {"cdf": "tail", "quantile": "upper_quantile"}
_NEEDS_NO_POINT = ("mean", "median", "variance", "sd")
_TRUTHS = {"TRUE": True, "T": True, "True": True, "FALSE": False, "F": False, "False": False}


@dataclass(frozen=True)
class FamilyCall:
    """A family with its arguments as typed. `defaults` fill in for those that are left out."""

    node: Node
    family: Family
    positional: Sequence[Node]
    named: dict[str, Node]
    defaults: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Routine:
    """Asks for the `density`, `cdf`, `quantile` and so on of a family, at a point or a level."""

    asks: str
    at: Node | None
    of: FamilyCall


def routine_in(node: Node) -> Routine | None:
    """What a call such as `qbeta(0.95, 8, 6)`, `gampdf(t, 2, 3)` or `beta(8, 6).sf(0.5)` asks for."""
    if node.type == "method":
        return _scipy(node)
    name = node.callee
    if (matlab := re.fullmatch("([a-z2]+)(pdf|cdf|inv)", name)) and matlab[1] in _MATLAB:
        positional, named = node.arguments()
        asks = _METHODS[matlab[2]]
        if asks == "cdf" and positional and positional[-1].text == "upper":
            asks, positional = "tail", positional[:-1]
        return _routine(node, asks, family_called(matlab[1]), positional, named, _MATLAB[matlab[1]])
    # `dt` is the only one with a single letter, and R gives it no location or scale.
    family = family_called(name[1:]) if name[:1] in _R_ASKS and (len(name) > 3 or name[1:] == "t") else None
    if family is None or family in (MULTINOMIAL, POINT):
        return None
    positional, named = node.arguments()
    asks = _R_ASKS[name[0]]
    if not _switch(named, "lower" if "lower" in named else "lower_tail", default=True):
        asks = _UPPER.get(asks, asks)
    if asks == "density" and _switch(named, "log", default=False):
        asks = "log_density"
    if (point := {"d": "x", "p": "q", "q": "p"}[name[0]]) in named:
        positional = [named.pop(point), *positional]
    signature = "df" if name[1:] == "t" else _R.get(family.name, " ".join(family.parameters))
    return _routine(node, asks, family, positional, named, signature)


def frozen_family(node: Node) -> FamilyCall | None:
    """`stats.gamma(8, scale=2)`, whose arguments are SciPy's and not the family's own."""
    if not re.match(r"(scipy\.)?(stats|st|ss|sps)\.", node.children[0].written):
        return None
    if node.callee not in _SCIPY:
        raise node.error(f"SciPy's {node.callee} is not read; write the family by its own name")
    return _routine(node, "mean", family_called(node.callee), *node.arguments(), _SCIPY[node.callee]).of


def _scipy(node: Node) -> Routine | None:
    owner, method, _ = node.children
    name = owner.callee or owner.text
    if name not in _SCIPY or method.text not in _METHODS:
        return None
    positional, named = node.arguments()
    for point in ("x", "q", "k", "confidence"):
        if point in named:
            positional = [named.pop(point), *positional]
    if owner.type == "call":
        frozen, frozen_named = owner.arguments()
        positional, named = positional + frozen, named | frozen_named
    return _routine(node, _METHODS[method.text], family_called(name), positional, named, _SCIPY[name])


def _switch(named: dict[str, Node], name: str, *, default: bool) -> bool:
    if name not in named:
        return default
    value = named.pop(name)
    if value.text not in _TRUTHS:
        raise value.error("this must be TRUE or FALSE")
    return _TRUTHS[value.text]


def _routine(
    node: Node,
    asks: str,
    family: Family | None,
    positional: list[Node],
    named: dict[str, Node],
    signature: str,
) -> Routine:
    assert family is not None, "every name in the tables above is a family's"
    at = None
    if asks not in _NEEDS_NO_POINT:
        if not positional:
            raise node.error(f'"{node.written}" needs the point or the level as its first argument')
        at, *positional = positional
    ours, defaults = {}, {}
    for entry in signature.split():
        names, _, default = entry.partition("=")
        theirs, renamed, own = names.partition(":")
        ours[theirs] = own if renamed else theirs
        if default:
            defaults[ours[theirs]] = int(default)
    free = [name for name in ours if name not in named]
    if len(positional) > len(free):
        raise positional[len(free)].error(f"too many arguments; after the first they are {', '.join(ours)}")
    given = dict(zip(free, positional, strict=False)) | named
    if ours.get("loc") == "" and (shift := given.pop("loc", None)) and shift.text != "0":
        raise shift.error("SciPy reads this argument as loc, a shift; for a scale, write scale=")
    arguments = {ours.get(name, name): value for name, value in given.items()}
    return Routine(asks, at, FamilyCall(node, family, (), arguments, defaults))
