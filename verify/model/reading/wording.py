"""Statements and claims in our own notation, to show how they were read."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sympy as sp

from verify.language import printing
from verify.language.sizes import log_size
from verify.model.families import MULTINOMIAL, POINT
from verify.model.measure import Kind, Span
from verify.model.statements import (
    Answer,
    Coordinates,
    Distribution,
    EstimatorRun,
    Intervals,
    Named,
    Number,
    NumberSet,
    Problem,
    Quantity,
    Term,
    Word,
)

# In a model, an exact number with up to this many places is shown as a decimal.
_MAX_PLACES = 12


@dataclass(frozen=True)
class Wording:
    """Writes the case language, or LaTeX if `typeset`. With `decimals`, 46/5 is shown as 9.2."""

    names: Collection[str] = ()
    typeset: bool = False
    decimals: bool = False

    def formula(self, value: sp.Basic) -> str:
        if self.decimals and value.is_Rational and (value.q % 5 == 0 or value.p > value.q * 10):
            return self.datum(value)
        return self._exact(value)

    def datum(self, value: sp.Rational) -> str:
        """A decimal wherever a short one is exact."""
        places = next((k for k in range(_MAX_PLACES + 1) if 10**k % value.q == 0), None)
        return self._decimal(printing.decimal(value, places)) if places else self._exact(value)

    def _exact(self, value: sp.Basic) -> str:
        return printing.latex(value) if self.typeset else printing.plain(value, self.names)

    def number(self, number: Number) -> str:
        if number.unit is None:
            return self.formula(number.value)
        places = -round(log_size(number.unit))
        is_cut = abs(log_size(number.unit) + places) > 0.1
        return self._decimal(printing.decimal(number.value, places)) + "..." * is_cut

    def span(self, span: Span) -> str:
        opening = "(" if span.low_open or span.low == -sp.oo else "["
        closing = ")" if span.high_open or span.high == sp.oo else "]"
        ends = f"{opening}{self.formula(span.low)}, {self.formula(span.high)}{closing}"
        return self.word("integers ") + ends if span.kind is Kind.INTEGERS else ends

    def word(self, text: str) -> str:
        return rf"\text{{{text}}}" if self.typeset else text

    def family(self, named: Named) -> str:
        """With every argument under its name, except where there is no doubt."""
        family = named.family
        if family in (POINT, MULTINOMIAL):
            return self._call(family.name, [self.number(number) for _, number in named.written])
        given = {family.spellings[n].parameter if n in family.spellings else n for n, _ in named.written}
        written = [*named.written]
        written += [(n, Number(sp.Integer(value))) for n, value in family.defaults.items() if n not in given]
        return self._call(family.name, [f"{self.word(n)}={self.number(number)}" for n, number in written])

    def distribution(self, distribution: Distribution) -> str:
        terms = distribution.terms
        if len(terms) > 1 and all(isinstance(t.shape, Named) and t.shape.family is POINT for t in terms):
            rows = [f"{self.formula(t.shape.arguments[0])}: {self.number(t.weight)}" for t in terms]
            text = self._call("Discrete", rows) + self._on(terms[0].spans)
        else:
            groups: dict[tuple[Span, ...], list[str]] = {}
            for term in terms:
                groups.setdefault(term.spans, []).append(self._term(term))
            between = r";\quad " if self.typeset else "; "
            text = between.join(" + ".join(parts) + self._on(spans) for spans, parts in groups.items())
        if distribution.observed is not None:
            text += self.word(" observed ") + self.formula(distribution.observed)
        return text

    def statement(self, distribution: Distribution) -> str:
        names = ", ".join(map(self.formula, distribution.variables))
        sign = r"\sim" if self.typeset else "~"
        left = names if len(distribution.variables) == 1 else f"({names})"
        return f"{left} {sign} {self.distribution(distribution)}"

    def answer(self, answer: Answer) -> str:
        match answer:
            case Number():
                return self.number(answer)
            case Intervals(parts):
                return " U ".join(f"[{self.number(low)}, {self.number(high)}]" for low, high in parts)
            case NumberSet(members):
                return "{" + ", ".join(map(self.number, members)) + "}"
            case Coordinates(values):
                return "(" + ", ".join(map(self.number, values)) + ")"
            case Word():
                return answer.value
            case Distribution():
                return self.distribution(answer)

    def _term(self, term: Term) -> str:
        shape = self.family(term.shape) if isinstance(term.shape, Named) else self.formula(term.shape)
        if term.weight == Number(sp.S.One):
            return shape
        weight = self.number(term.weight)
        if term.weight.value.is_Add:
            weight = f"({weight})"
        if not isinstance(term.shape, Named) and (term.shape.is_Add or re.match(r"[-\d]", shape)):
            shape = f"({shape})"
        return weight + (r"\," if self.typeset else " ") + shape

    def _on(self, spans: Sequence[Span]) -> str:
        return self.word(" on ") + ", ".join(map(self.span, spans)) if spans else ""

    def _call(self, name: str, arguments: Sequence[str]) -> str:
        listed = ", ".join(arguments)
        return rf"\operatorname{{{name}}}\left({listed}\right)" if self.typeset else f"{name}({listed})"

    def _decimal(self, text: str) -> str:
        return re.sub("e(.*)", r" \\times 10^{\1}", text) if self.typeset else text


def quantity_text(quantity: Quantity | EstimatorRun, problem: Problem) -> str:
    show = Wording(problem.names, decimals=True).formula
    if isinstance(quantity, EstimatorRun):
        options = {
            "n": quantity.n,
            "step": quantity.step and show(quantity.step),
            "on": quantity.on and f"[{show(quantity.on[0])}, {show(quantity.on[1])}]",
            "marginal": "exact" if quantity.exact_marginal else None,
            "rng": quantity.rng,
            "seed": quantity.seed,
        }
        given = [
            f"{name}={show(sp.S(v)) if isinstance(v, int) else v}"
            for name, v in options.items()
            if v is not None
        ]
        return f"{quantity.method}({', '.join([quantity_text(quantity.target, problem), *given])})"
    if quantity.name == "value":
        return show(quantity.subjects[0])
    is_implied = quantity.subjects == problem.parameters[:1] == problem.parameters and quantity.name != "E"
    arguments = [] if is_implied else [show(subject) for subject in quantity.subjects]
    arguments += [] if quantity.level is None else [show(quantity.level)]
    arguments += [f"{name} = {show(value)}" for name, value in quantity.changes]
    name = f"prior_{quantity.name}".removesuffix("_posterior") if quantity.prior else quantity.name
    return f"{name}({', '.join(arguments)})" if arguments else name


def claim_text(
    quantity: Quantity | EstimatorRun,
    links: Sequence[tuple[str, Answer]],
    tolerance: sp.Expr | None,
    problem: Problem,
) -> str:
    wording = Wording(problem.names)
    text = quantity_text(quantity, problem) + "".join(f" {sign} {wording.answer(a)}" for sign, a in links)
    return text if tolerance is None else f"{text} ± {Wording(decimals=True).formula(tolerance)}"
