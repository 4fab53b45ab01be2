"""The quantities that a claim may name: their arguments, and what else people call them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """`subjects` is what the arguments name, and `counts` their least and greatest number.

    An `optional` subject may be left out where there is one parameter. `level` says that a `level` or a
    `point` comes last. In `usage`, {a} and {b} are parameters and {x} is the observed name.
    """

    aliases: str = ""
    subjects: str = ""
    counts: tuple[int, int] = (0, 0)
    optional: bool = False
    level: str = ""
    usage: str = ""


def _summary(aliases: str, subjects: str = "parameter", level: str = "", example: str = "") -> Shape:
    return Shape(aliases, subjects, (1, 1), True, level, f"{{a}}, {example}" if level else "{a}")


def _of_event(aliases: str = "") -> Shape:
    return Shape(aliases, "event", (1, 1), usage="{a} > 0.5")


SHAPES = {
    "integral": Shape("mass"),
    "marginal": Shape("marginallikelihood evidence marglik"),
    "log_marginal": Shape("logmarginallikelihood logevidence logml"),
    "normalizer": Shape("normaliser"),
    "posterior": _summary("post distribution"),
    "mode": _summary("map mapestimate"),
    "mean": _summary("", "formula"),
    "median": _summary("med"),
    "variance": _summary("var v", "formula"),
    "sd": _summary("std stdev stddev standarddeviation", "formula"),
    "quantile": _summary("", level="level", example="0.95"),
    "pdf": _summary("density pmf", level="point", example="0.5"),
    "cdf": _summary("", level="point", example="0.5"),
    "interval": _summary("ci cri eti credibleinterval equaltailedinterval", level="level", example="0.95"),
    "hpd": _summary("hdi hpdi hdr hpdinterval", level="level", example="0.95"),
    "E": Shape("expectation expectedvalue", "formula", (1, 1), usage="{a}^2"),
    "P": _of_event("pr prob probability"),
    "odds": _of_event(),
    "bayes_factor": _of_event("bf"),
    "predictive": Shape("pred", usage="{x} = 3"),
    "predictive_mean": Shape("predmean", usage="{x}"),
    "predictive_sd": Shape("predsd predictivestd", usage="{x}"),
    "predictive_variance": Shape("predvar predictivevar", usage="{x}"),
    "predictive_interval": Shape("predinterval predictioninterval", level="level", usage="{x}, 0.95"),
    "cov": Shape("covariance", "formula", (2, 2), usage="{a}, {b}"),
    "corr": Shape("cor correlation", "formula", (2, 2), usage="{a}, {b}"),
}
_BY_KEY = {
    key: name
    for name, shape in SHAPES.items()
    for key in (name.lower().replace("_", ""), *shape.aliases.split())
}
_OF_THE_POSTERIOR_ONLY = ("marginal", "log_marginal", "normalizer", "bayes_factor")


def quantity_called(word: str) -> tuple[str, bool] | None:
    """The quantity's own name, and whether it is of the prior."""
    key = word.lower().replace("_", "")
    if word in ("p", "e", "v"):
        return None
    if word.upper().endswith("_MAP"):
        return "mode", False
    if key in _BY_KEY:
        return _BY_KEY[key], False
    if key.startswith("prior"):
        name = _BY_KEY.get(key.removeprefix("prior") or "posterior")
        return (name, True) if name and name not in _OF_THE_POSTERIOR_ONLY else None
    for prefix in ("posterior", "post"):
        if name := _BY_KEY.get(key.removeprefix(prefix)):
            return name, False
    return None
