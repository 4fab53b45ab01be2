"""An estimator's output as a quantity: `midpoint(mean, n=10)`."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from verify.language.errors import suggestion
from verify.language.nodes import Node
from verify.model.reading.reader import Reader
from verify.model.statements import EstimatorRun, Quantity

_RULE = ("n", "step", "on", "marginal")
_NODES = ("n", "on", "marginal")
_RANDOM = (*_NODES, "rng", "seed")
# Each method, with the options that it takes.
METHODS = {
    **dict.fromkeys(("left", "midpoint", "trapezoid", "simpson", "grid"), _RULE),
    **dict.fromkeys(("gauss_legendre", "tanh_sinh", "golden_section"), _NODES),
    **dict.fromkeys(("monte_carlo", "antithetic", "stratified", "random_search", "sobol"), _RANDOM),
    **dict.fromkeys(("importance", "rejection", "metropolis"), _RANDOM),
}
_ALIASES = {"trapz": "trapezoid", "trapezoidal": "trapezoid", "trapezium": "trapezoid", "mc": "monte_carlo"}
_BY_KEY = {name.replace("_", ""): name for name in METHODS} | _ALIASES
_GENERATORS = ("matlab", "r", "numpy")


def method_called(word: str) -> str | None:
    return _BY_KEY.get(word.lower().replace("_", ""))


def read_run(call: Node, read_target: Callable[[Node], Quantity], reader: Reader) -> EstimatorRun:
    method = str(method_called(call.callee))
    positional, named = call.arguments()
    options = {name.lower(): value for name, value in named.items()}
    for name, value in options.items():
        if name not in METHODS[method]:
            hint = suggestion(name, METHODS[method]) or f"; its options are {', '.join(METHODS[method])}"
            raise value.error(f'{method} has no option "{name}"{hint}')
    if len(positional) != 1 or ("n" in options) == ("step" in options):
        size = "n= or step=" if "step" in METHODS[method] else "n="
        raise call.error(f"{method} takes a quantity and {size}, as in {method}(mean, n=100)")
    return EstimatorRun(
        method,
        read_target(positional[0]),
        n=_whole(options["n"], reader, least=1) if "n" in options else None,
        step=_step(options["step"], reader) if "step" in options else None,
        on=_window(options["on"], reader) if "on" in options else None,
        exact_marginal="marginal" in options
        and _choice(options["marginal"], ("exact", "estimated")) == "exact",
        rng=_choice(options["rng"], _GENERATORS) if "rng" in options else None,
        seed=_whole(options["seed"], reader, least=0) if "seed" in options else None,
        text=call.written,
    )


def _constant(node: Node, reader: Reader) -> sp.Expr:
    value = reader.data.put_into(reader.scalar(node))
    if not value.is_number or value.has(sp.oo, -sp.oo, sp.zoo, sp.nan):
        raise node.error("a finite number is needed here")
    return value


def _whole(node: Node, reader: Reader, least: int) -> int:
    value = _constant(node, reader)
    if not value.is_Integer or value < least:
        raise node.error(f"a whole number, {least} or more, is needed here")
    return int(value)


def _step(node: Node, reader: Reader) -> sp.Expr:
    step = _constant(node, reader)
    if not step.is_positive:
        raise node.error("a step must be positive")
    return step


def _window(node: Node, reader: Reader) -> tuple[sp.Expr, sp.Expr]:
    ends = [_constant(end, reader) for end in node.items()]
    if len(ends) != 2 or not (ends[1] - ends[0]).is_positive:
        raise node.error("a finite range is needed here, lower end first, as in on=[0, 10]")
    return ends[0], ends[1]


def _choice(node: Node, choices: tuple[str, ...]) -> str:
    word = node.written.strip("'\"").lower()
    if word not in choices:
        raise node.error(f"this must be {', '.join(choices[:-1])} or {choices[-1]}")
    return word
