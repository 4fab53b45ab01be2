"""The steps of one integral, root or maximum, as blocks of a document."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice

import sympy as sp

from verify.language import held
from verify.language.printing import latex, plain
from verify.model.steps import Step
from verify.report import document as doc
from verify.report.identities import IDENTITIES

# A formula with more nodes or characters fills over three lines, and is summarised.
_MAX_NODES = 260
_MAX_CHARACTERS = 420
_MAX_LISTED = 12
_AT_THE_END = ("factorials", "simplify")
_SHAPES = {
    1: "positive, so the density rises",
    -1: "negative, so the density falls",
    0: "zero, so it is flat",
}


@dataclass(frozen=True)
class Writer:
    """`names` are the case's own, which the letters of an identity keep clear of. Each is stated once."""

    names: Collection[str]
    stated: set[str] = field(default_factory=set)

    def fits(self, formula: sp.Basic) -> bool:
        few = next(islice(sp.preorder_traversal(formula), _MAX_NODES, None), None) is None
        return few and len(plain(formula)) <= _MAX_CHARACTERS

    def math(self, formula: sp.Basic) -> doc.Math:
        if isinstance(formula, sp.Union):
            return self.joined(map(self.math, formula.args), " U ", r" \cup ")
        if isinstance(formula, sp.Interval):
            return self.around("[", self.listed((formula.start, formula.end)), "]")
        if isinstance(formula, sp.FiniteSet):
            inner = self.listed(formula.args)
            return doc.Math(f"{{{inner.text}}}", rf"\left\{{{inner.latex}\right\}}")
        if self.fits(formula):
            return doc.Math(plain(formula, self.names), latex(formula))
        terms = max(len(sp.Add.make_args(factor)) for factor in sp.Mul.make_args(formula))
        return self.word(f"(a closed form{f' of {terms} terms' if terms > 1 else ''}, too long to show)")

    def word(self, text: str) -> doc.Math:
        """For our own words only: they go into LaTeX as they are."""
        return doc.Math(text, rf"\text{{{text}}}")

    def joined(self, parts: Iterable[doc.Math], sign: str = " = ", typeset: str | None = None) -> doc.Math:
        texts, latexes = zip(*((part.text, part.latex) for part in parts), strict=True)
        return doc.Math(sign.join(texts), (typeset or sign).join(latexes))

    def listed(self, formulas: Iterable[sp.Basic]) -> doc.Math:
        return self.joined(map(self.math, formulas), ", ", r",\ ")

    def around(self, opening: str, inner: doc.Math, closing: str) -> doc.Math:
        return doc.Math(f"{opening}{inner.text}{closing}", rf"\left{opening}{inner.latex}\right{closing}")

    def equal(self, *sides: sp.Basic) -> doc.Math:
        return self.joined(map(self.math, sides))

    def letter(self, wanted: str, taken: Collection[str] = ()) -> sp.Symbol:
        choices = chain((wanted, wanted.upper()), (f"{wanted[0]}_{index}" for index in count(1)))
        return sp.Symbol(next(name for name in choices if name not in self.names and name not in taken))

    def integral(
        self, name: doc.Math, posed: sp.Expr | None, steps: Sequence[Step], result: sp.Expr
    ) -> list[doc.Block]:
        """One chain, in which every integral that is left is rewritten in each line."""
        if posed is None:
            each = (doc.Chain(self.math(step.before), [self._link(step.after, [step])]) for step in steps)
            return [*islice(each, _MAX_LISTED), doc.Equation(self.joined([name, self.math(result)]))]
        waiting = {step.before: step for step in reversed(steps) if step.rule not in _AT_THE_END}
        links, current = [doc.Link(self.math(posed))] if self.fits(posed) else [], posed
        while used := [waiting.pop(node) for node in _rewritable(current, waiting)]:
            current = held.substitute(current, {step.before: step.after for step in used})
            links.append(self._link(current, used))
        for step in (step for step in steps if step.rule in _AT_THE_END and step.after != current):
            current = step.after
            links.append(self._link(current, [step]))
        if current != result:
            links.append(doc.Link(self.math(result)))
        return [doc.Chain(name, links)]

    def shape(self, steps: Sequence[Step]) -> list[doc.Block]:
        """The derivative, the sign check, and the heights that were compared."""
        blocks: list[doc.Block] = []
        for step in steps[: 4 * _MAX_LISTED]:
            if step.rule == "log derivative":
                where = [self.math(sp.And(*step.needs))] if step.needs else ["the whole line"]
                words = [
                    "On ",
                    *where,
                    ", the logarithm of the density, less its constant, has the derivative",
                ]
                blocks += [doc.Paragraph(words), doc.Equation(self.equal(step.before, step.after))]
            elif step.rule == "ratio":
                words = [
                    "From one whole number to the next, the mass is multiplied by ",
                    self.math(step.after),
                ]
                blocks.append(doc.Paragraph([*words, ". It rises only where that exceeds 1."]))
            elif step.rule == "same sign" and step.after.args and step.after != step.before:
                deciding = self.math(step.after.args[0])
                blocks.append(
                    doc.Paragraph(["Over a positive denominator, this has the sign of ", deciding, "."])
                )
        slopes = [self._slope(step) for step in steps if step.rule == "slope"]
        heights = [
            [self.math(step.letters[0][1]), self.math(step.after)] for step in steps if step.rule == "height"
        ]
        if slopes:
            blocks.append(doc.Bullets(slopes[:_MAX_LISTED]))
        if 0 < len(heights) <= _MAX_LISTED:
            blocks.append(doc.Table(["candidate", "height, up to a constant"], heights))
        return blocks

    def _beta_value(self, a: sp.Integer, b: sp.Integer) -> doc.Math:
        above, below = f"{a - 1}! {b - 1}!", f"{a + b - 1}!"
        factorials = doc.Math(f"{above}/{below}", rf"\frac{{{above}}}{{{below}}}".replace("! ", r"!\,"))
        return self.joined([self.math(sp.beta(a, b, evaluate=False)), factorials])

    def _slope(self, step: Step) -> doc.Line:
        where = ["For ", self.math(sp.And(*step.needs))] if step.needs else ["Everywhere"]
        return [*where, f" the derivative is {_SHAPES[int(step.after)]}."]

    def _link(self, result: sp.Expr, steps: list[Step]) -> doc.Link:
        reason: list[doc.Inline] = []
        for rule in dict.fromkeys(step.rule for step in steps):
            alike = [step for step in steps if step.rule == rule]
            reason += [*([" "] if reason else []), *self._reason(alike[0], alone=len(alike) == 1), "."]
        return doc.Link(self.math(result), reason)

    def _reason(self, step: Step, *, alone: bool) -> list[doc.Inline]:
        identity = IDENTITIES[step.rule]
        if step.rule == "substitution":
            return [
                identity.words,
                " ",
                *(self.equal(sp.Symbol(name), value) for name, value in step.letters),
            ]
        letters = {name: self.letter(name) for name in identity.letters}
        words: list[doc.Inline] = [identity.words]
        is_new = step.rule not in self.stated
        self.stated.add(step.rule)
        if identity.sides and is_new:
            words += [", ", self.equal(*identity.sides(self.letter("t"), *letters.values()))]
        if identity.positive and is_new:
            words += [" for ", self.listed(letters[name] > 0 for name in identity.positive)]
        values = [self.equal(letters[name], value) for name, value in step.letters if name in letters]
        if values and alone:
            words += ["; here " if is_new else ", with ", self.joined(values, ", ", r",\ ")]
        if step.rule == "beta" and alone and all(value.is_Integer for _, value in step.letters):
            words += [", so ", self._beta_value(*(value for _, value in step.letters))]
        return words


def _rewritable(formula: sp.Basic, steps: Collection[sp.Basic]) -> list[sp.Basic]:
    """The outermost parts of `formula` that some step starts from."""
    if formula in steps:
        return [formula]
    return list(dict.fromkeys(node for argument in formula.args for node in _rewritable(argument, steps)))
