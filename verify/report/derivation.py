"""Derivations in words: the definition, each integral in turn, and the result."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.derivation import Derivation, Goal, Working, derive
from verify.judge.solver import Solver
from verify.judge.varying.domain import still_open
from verify.judge.wording import readable
from verify.language import held
from verify.language.functions import BetaCdf, FamilyQuantile
from verify.language.lists import ListName
from verify.model.evidence import Exact
from verify.model.reading.claim import read_quantity
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, EstimatorRun, Quantity
from verify.report import document as doc
from verify.report.chains import Writer
from verify.report.latex_text import escaped
from verify.report.outline import outline

# What each quantity is, in terms of the integrals before it.
_MEANINGS = {
    "marginal": "The marginal is the integral of the joint density, with the prior normalised",
    "posterior": "By Bayes' rule, the posterior is the joint density divided by its integral",
    "mean": "The mean is the ratio of these integrals",
    "E": "The expectation is the ratio of these integrals",
    "variance": "The variance is the second moment less the square of the mean",
    "sd": "The standard deviation is the root of the second moment less the square of the mean",
    "P": "The probability is the event's share of the mass",
    "cdf": "The cdf is the share of the mass up to the point",
    "odds": "The odds are the mass of the event over that of its complement",
    "bayes_factor": "The Bayes factor is the posterior odds over the prior odds",
    "predictive": "The predictive probability is the new observation's, averaged over the parameter",
}
_LETTERS = {Goal.PRIOR_MASS: "Z_0", Goal.JOINT_MASS: "Z", Goal.INTEGRAL: "I_1", Goal.QUANTILE: "q_1"}


def derivation_document(derivation: Derivation) -> doc.Document:
    page = _Page(derivation.names)
    return doc.Document(
        [*page.section(derivation), *page.closing()], f"Derivation of {derivation.quantity.text}"
    )


def derivation_blocks(
    solver: Solver, quantities: Sequence[str], general: Iterable[str] | None = None, level: int = 2
) -> list[doc.Block]:
    """A section for each quantity; an integral that several share is worked out once.

    Unless `general` says otherwise, the data stay symbols wherever that gives a plain closed form.
    """
    names = _worth_leaving_general(solver) if general is None else tuple(general)
    page, blocks = _Page(tuple(solver.problem.names)), list[doc.Block]()
    for text in quantities or outline(solver).derived:
        if isinstance(read_quantity(text, solver.problem), EstimatorRun):
            continue
        derivation = derive(solver, text, names)
        if derivation.result is None and names and general is None and not _is_undefined(derivation):
            derivation = derive(solver, text)
        blocks += [doc.Heading(text, level), *page.section(derivation)]
    return [*blocks, *page.closing()]


def _is_undefined(derivation: Derivation) -> bool:
    return bool(derivation.remark and derivation.value)


def _worth_leaving_general(solver: Solver) -> tuple[str, ...]:
    names = [*solver.data.scalars, *solver.data.lists]
    wider = solver.general(names)
    mass = wider.exact(Quantity("integral" if solver.problem.integral else "normalizer"))
    formula = readable(mass.formula, wider.model.conditions) if isinstance(mass, Exact) else None
    return () if formula is None or formula.has(sp.hyper, BetaCdf) else tuple(map(str, names))


class _Page:
    """Remembers what has been said, so that later sections can refer to it."""

    def __init__(self, names: Sequence[str]) -> None:
        self.write = Writer(names)
        self.letters: dict[object, sp.Symbol] = {}
        self.said: set[object] = set()
        self.steps: set[object] = set()
        self.unchecked: set[object] = set()

    def section(self, derivation: Derivation) -> list[doc.Block]:
        self.steps |= set(derivation.steps)
        self.unchecked |= set(derivation.unchecked)
        blocks, letters = self._setting(derivation), {}
        for working in derivation.workings:
            key = (working.goal, working.posed, working.steps)
            if working.goal in _LETTERS and key not in self.letters:
                taken = [letter.name for letter in self.letters.values()]
                self.letters[key] = self.write.letter(_LETTERS[working.goal], taken)
                blocks += self._number(working, self.letters[key], derivation)
            elif working.goal not in _LETTERS:
                blocks += self._set(working)
            letters[working.name] = self.letters.get(key, working.name)
        return [
            *blocks,
            *self._conclusion(derivation, letters),
            *self._families(derivation),
            *self._value(derivation),
        ]

    def closing(self) -> list[doc.Block]:
        if not self.steps:
            return []
        text = "Each step was also checked numerically."
        if self.unchecked:
            text = (
                f"Of these {len(self.steps)} steps, {len(self.unchecked)} could not be checked numerically."
            )
        return [doc.Paragraph(doc.Styled(text, doc.Style.FAINT))]

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self.said
        self.said.add(key)
        return is_new

    def _setting(self, derivation: Derivation) -> list[doc.Block]:
        """The conditions on the names that matter here, and the likelihood."""
        write, blocks = self.write, list[doc.Block]()
        formulas = (each for working in derivation.workings for each in (working.posed, working.result))
        used = {
            name for each in (*formulas, derivation.result) if each is not None for name in each.free_symbols
        }
        names = [name for name in derivation.general if name in used]
        conditions = [each for each in derivation.conditions if each.free_symbols <= used]
        if names and self._is_new(*names):
            blocks.append(doc.Paragraph(self._scope(names, conditions)))
        needed = any(
            working.goal in (Goal.JOINT_MASS, Goal.INTEGRAL) or working.steps
            for working in derivation.workings
        )
        if needed and derivation.likelihood is not None and self._is_new(derivation.likelihood):
            arguments = write.around("(", write.listed(derivation.parameters), ")")
            name = write.joined([write.math(write.letter("L")), arguments], "")
            blocks.append(doc.Paragraph("The joint density is the prior times the likelihood, which is"))
            blocks.append(doc.Equation(write.joined([name, write.math(derivation.likelihood)])))
        return blocks

    def _scope(self, names: list[sp.Symbol], conditions: list[sp.Basic]) -> doc.Line:
        whole = {each.args[0] for each in conditions if isinstance(each, sp.Contains)}
        groups: dict[str, list[sp.Symbol]] = {}
        for name in names:
            kind = "lists" if isinstance(name, ListName) else "numbers"
            kind = (
                {"lists": "lists of whole numbers", "numbers": "whole numbers"}[kind]
                if name in whole
                else kind
            )
            groups.setdefault(kind, []).append(sp.Symbol(name.name))
        words: list[doc.Inline] = []
        for kind, members in groups.items():
            words += [
                f"{' and' if words else 'What follows holds for all'} {kind} ",
                self.write.listed(members),
            ]
        if bounds := still_open((each for each in conditions if not isinstance(each, sp.Contains)), Facts()):
            words += [
                " with ",
                self.write.math(sp.And(*bounds)) if len(bounds) == 2 else self.write.listed(bounds),
            ]
        return [*words, "."]

    def _number(self, working: Working, letter: sp.Symbol, derivation: Derivation) -> list[doc.Block]:
        write, name = self.write, self.write.math(letter)
        if working.goal is Goal.QUANTILE:
            return self._quantile(working, letter)
        density = "prior" if derivation.quantity.prior or derivation.likelihood is None else "joint density"
        what: list[doc.Inline] = [
            "the mass of the prior as written"
            if working.goal is Goal.PRIOR_MASS
            else "the mass of the joint density"
        ]
        if working.goal is Goal.INTEGRAL and derivation.quantity.name == "integral":
            what = ["the integral"]
        elif working.goal is Goal.INTEGRAL:
            weighted = working.weight != 1
            what = (
                ["the integral of ", write.math(working.weight), f" times the {density}"]
                if weighted
                else ["the mass of the event"]
            )
        blocks: list[doc.Block] = [doc.Paragraph(["Let ", name, " be ", *what, "."])]
        if working.result is not None:
            return blocks + write.integral(name, working.posed, working.steps, working.result)
        if working.posed is not None:
            blocks.append(doc.Equation(write.equal(letter, working.posed)))
        return [
            *blocks,
            doc.Paragraph(
                f"It diverges: {working.remark}." if working.remark else "No closed form was found for it."
            ),
        ]

    def _quantile(self, working: Working, letter: sp.Symbol) -> list[doc.Block]:
        write = self.write
        opening = [
            "Let ",
            write.math(letter),
            " be the least value at which the cdf reaches ",
            write.math(working.posed),
            ".",
        ]
        if working.result is None:
            return [doc.Paragraph(opening)]
        blocks: list[doc.Block] = []
        for step in working.steps:
            if step.rule == "cdf":
                blocks += [doc.Equation(write.equal(step.before, step.after))]
                blocks += [
                    doc.Paragraph(
                        [
                            "Setting this equal to ",
                            write.math(dict(step.letters)["mass"]),
                            " and solving gives",
                        ]
                    )
                ]
        how = " Comparing the cdf with that level exactly gives"
        if working.steps:
            how = " The mass up to a point is" if blocks else " The density is symmetric about it:"
        elif isinstance(working.result, FamilyQuantile):
            how = " The distribution is of a named family, whose quantile function gives"
        return [doc.Paragraph([*opening, how]), *blocks, doc.Equation(write.equal(letter, working.result))]

    def _set(self, working: Working) -> list[doc.Block]:
        blocks = self.write.shape(working.steps)
        if working.result is None:
            words = "The mode is at a zero of the derivative, or at an end."
            return [*blocks, doc.Paragraph(words)] if blocks else []
        words = "No other point is as high, ends and kinks included, so"
        if working.goal is Goal.HPD:
            words = "With this shape, the set of highest density lies between two quantiles, so"
        elif not any(step.rule in ("slope", "height") for step in working.steps):
            words = "The highest point is where the density stops rising, or else an end, so"
        return [*blocks, doc.Paragraph(words)]

    def _conclusion(self, derivation: Derivation, letters: dict[sp.Basic, sp.Basic]) -> list[doc.Block]:
        write, quantity = self.write, derivation.quantity
        name = _label(quantity.text)
        if derivation.result is None:
            return []
        if derivation.definition is None:
            return [doc.Equation(write.joined([name, write.math(derivation.result)]))]
        definition = held.substitute(derivation.definition, letters)
        lines = [write.math(definition)]
        if isinstance(definition, sp.Tuple):
            lines = [write.around("[", write.listed(definition), "]")]
        elif quantity.name == "posterior":
            joint = "prior" if derivation.likelihood is None else "prior × likelihood"
            lines = [
                doc.Math(
                    f"{joint}/{lines[0].text}",
                    rf"\frac{{\text{{{joint}}}}}{{{lines[0].latex}}}".replace(" × ", r"} \times \text{"),
                )
            ]
        if definition != derivation.result:
            lines.append(write.math(derivation.result))
        meaning = (
            _MEANINGS.get(quantity.name, "Therefore")
            if not definition.is_Symbol or quantity.name == "posterior"
            else "Therefore"
        )
        if quantity.name == "integral" and not derivation.workings:
            meaning = "The prior is made of named families, whose densities integrate to 1"
        if any(working.result is None for working in derivation.workings):
            meaning = "But the density is symmetric, so their ratio is known"
        return [doc.Paragraph(f"{meaning}:"), doc.Equation(write.joined([name, *lines]))]

    def _families(self, derivation: Derivation) -> list[doc.Block]:
        def named(distribution: Distribution) -> doc.Math:
            return doc.Math(
                *(Wording(derivation.names, typeset).distribution(distribution) for typeset in (False, True))
            )

        families = derivation.families
        if families is None:
            return []
        subject = families.prior if derivation.quantity.prior else families.posterior
        if subject is None:
            return [] if derivation.remark else [doc.Paragraph("It is of none of the named families.")]
        words: list[doc.Inline] = ["This is ", named(subject), "."]
        if families.prior and derivation.likelihood is not None:
            verdict = (
                f"the {families.family} family is conjugate here"
                if families.family
                else "the pair is not conjugate"
            )
            words += [" The prior is ", named(families.prior), f", so {verdict}."]
        return [doc.Paragraph(words)]

    def _value(self, derivation: Derivation) -> list[doc.Block]:
        where = f"At {derivation.at}, " if derivation.at and derivation.result is not None else ""
        text, value = derivation.quantity.text, derivation.value
        if derivation.remark:
            outcome = (
                f"{text} is {'improper' if derivation.quantity.name == 'posterior' else value}"
                if value
                else f"no closed form was found for {text}"
            )
            return [doc.Paragraph(_capitalised(f"{where}{outcome}: {derivation.remark}."))]
        if value is None:
            return []
        if derivation.result is None:
            return [doc.Paragraph(f"No closed form was found. Numerically, {text} = {value}.")]
        exact = derivation.result if derivation.at_data is None else derivation.at_data
        if not derivation.result.free_symbols:
            return [] if self.write.math(exact).text == value else [doc.Paragraph(f"That is {value}.")]
        shown = (
            derivation.at_data is not None and self.write.fits(exact) and self.write.math(exact).text != value
        )
        return [
            doc.Paragraph(
                [f"{where}this is ", *([self.write.math(exact), " = "] if shown else []), f"{value}."]
            )
        ]


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:] if sentence.startswith("no ") else sentence


def _label(text: str) -> doc.Math:
    """The quantity as the user wrote it, which is text in LaTeX too."""
    return doc.Math(text, rf"\text{{{escaped(text)}}}")
