"""The steps of one integral as a chain of equalities, each with its reason."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import sympy as sp

from verify.language import held
from verify.model.steps import Step
from verify.report import document as doc
from verify.report.steps.identities import IDENTITIES
from verify.report.steps.writer import Writer, fraction, joined, with_commas

_MAX_SEPARATE_STEPS = 24
_AT_THE_END = ("factorials", "simplify")


@dataclass(frozen=True)
class Chains:
    """An identity is stated in full only the first time that it is used."""

    write: Writer
    stated: set[str] = field(default_factory=set)

    def one(self, name: sp.Symbol, posed: sp.Expr, steps: Sequence[Step], result: sp.Expr) -> doc.Chain:
        """Each line rewrites every integral that is left in the line before."""
        waiting = {step.before: step for step in reversed(steps) if step.rule not in _AT_THE_END}
        links, current = [doc.Link(self.write.math(posed))], posed
        while used := [waiting.pop(node) for node in _rewritable(current, waiting)]:
            current = held.substitute(current, {step.before: step.after for step in used})
            links.append(self._link(current, used))
        for step in steps:
            if step.rule in _AT_THE_END and step.after != current:
                current = step.after
                links.append(self._link(current, [step]))
        if current != result:
            links.append(doc.Link(self.write.math(result)))
        return doc.Chain(self.write.math(name), links)

    def each(self, steps: Sequence[Step]) -> list[doc.Chain]:
        """For a multiple integral, whose steps do not follow on from each other."""
        shown = steps[:_MAX_SEPARATE_STEPS]
        return [doc.Chain(self.write.math(step.before), [self._link(step.after, [step])]) for step in shown]

    def _link(self, result: sp.Expr, steps: list[Step]) -> doc.Link:
        reason: list[doc.Inline] = []
        for rule in dict.fromkeys(step.rule for step in steps):
            alike = [step for step in steps if step.rule == rule]
            here = self._here(alike[0]) if len({step.letters for step in alike}) == 1 else []
            reason += [*([" "] if reason else []), *self._identity(rule), *here, "."]
        return doc.Link(self.write.math(result), reason)

    def _identity(self, rule: str) -> list[doc.Inline]:
        write, identity = self.write, IDENTITIES[rule]
        if rule in self.stated or identity.sides is None:
            return [identity.words]
        self.stated.add(rule)
        sides = write.equal(*identity.sides(*map(write.letter, "t" + identity.letters)))
        conditions = [write.letter(name) > 0 for name in identity.positive]
        where = write.line(" for {}", write.listed(conditions)) if conditions else []
        return [identity.words, ", ", sides, *where]

    def _here(self, step: Step) -> list[doc.Inline]:
        """What the letters stand for."""
        write, identity = self.write, IDENTITIES[step.rule]
        if identity.names_variable:
            new = step.rule == "substitution"
            return [" ", *(write.equal(sp.Symbol(u), v) if new else write.math(v) for u, v in step.letters)]
        values = [write.equal(write.letter(name), v) for name, v in step.letters if name in identity.letters]
        here = write.line(", here with {}", with_commas(values)) if values else []
        if step.rule == "beta" and all(value.is_Integer for _, value in step.letters):
            here += write.line(", so that {}", self._beta_value(*(value for _, value in step.letters)))
        return here

    def _beta_value(self, a: sp.Integer, b: sp.Integer) -> doc.Math:
        first, second, total = (doc.Math(f"{n - 1}!", f"{n - 1}!") for n in (a, b, a + b))
        value = fraction(joined([first, second], " ", r"\,"), total)
        return joined([self.write.math(sp.beta(a, b, evaluate=False)), value])


def _rewritable(formula: sp.Basic, steps: Collection[sp.Basic]) -> list[sp.Basic]:
    """The outermost parts of `formula` that some step starts from."""
    if formula in steps:
        return [formula]
    return list(dict.fromkeys(node for argument in formula.args for node in _rewritable(argument, steps)))
