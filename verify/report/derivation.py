"""Derivations in words: the definition, each integral in turn, and the result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.conjugacy import Conjugacy
from verify.judge.derivation import Derivation, Goal, Working, derive
from verify.judge.solver import Solver
from verify.judge.varying.domain import still_open
from verify.judge.wording import readable
from verify.language import held
from verify.language.functions import BetaCdf
from verify.language.lists import ListName
from verify.model.evidence import Exact
from verify.model.reading.claim import read_quantity
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, EstimatorRun, Quantity
from verify.model.steps import Step
from verify.report import document as doc
from verify.report.outline import outline
from verify.report.steps.chains import Chains
from verify.report.steps.workings import integral_blocks, quantile_blocks, summit_blocks
from verify.report.steps.writer import Writer, bracketed, fraction, joined, words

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
_LETTERS = {
    Goal.PRIOR_MASS: "Z_0",
    Goal.JOINT_MASS: "Z",
    Goal.PLAIN: "I",
    Goal.INTEGRAL: "I_1",
    Goal.QUANTILE: "q_1",
}
# By whether a name is a list, and whether it is whole.
_KINDS = {
    (False, False): "numbers",
    (False, True): "whole numbers",
    (True, False): "lists",
    (True, True): "lists of whole numbers",
}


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
        if names and general is None and not _is_plain(derivation):
            derivation = derive(solver, text)
        blocks += [doc.Heading(text, level), *page.section(derivation)]
    return [*blocks, *page.closing()]


def _is_plain(derivation: Derivation) -> bool:
    """Whether it ends in one formula, with at most one set of cases, or shows that there is no value."""
    if derivation.result is None:
        return bool(derivation.remark and derivation.value)
    return len(derivation.result.atoms(sp.Piecewise)) <= 1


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
        self.chains = Chains(self.write)
        self.letters: dict[object, sp.Symbol] = {}
        self.said: set[object] = set()
        self.steps: set[Step] = set()
        self.unchecked: set[Step] = set()

    def section(self, derivation: Derivation) -> Iterator[doc.Block]:
        self.steps |= set(derivation.steps)
        self.unchecked |= set(derivation.unchecked)
        yield from self._setting(derivation)
        for working in derivation.workings:
            yield from self._working(working, derivation)
        if derivation.result is not None:
            yield from self._conclusion(derivation)
        if derivation.families and not derivation.remark:
            yield self._families(derivation, derivation.families)
        yield from self._value(derivation)

    def closing(self) -> list[doc.Block]:
        text = "Each step was also checked numerically."
        if self.unchecked:
            text = f"{len(self.unchecked)} of these {len(self.steps)} steps could not be checked numerically."
        return [doc.Paragraph(doc.Styled(text, doc.Style.FAINT))] if self.steps else []

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self.said
        self.said.add(key)
        return is_new

    def _setting(self, derivation: Derivation) -> Iterator[doc.Block]:
        """The conditions on the names that matter here, and the likelihood."""
        write = self.write
        formulas = [each for working in derivation.workings for each in (working.posed, working.result)]
        used = set().union(
            *(each.free_symbols for each in (*formulas, derivation.result) if each is not None)
        )
        names = [name for name in derivation.general if name in used]
        if names and self._is_new(*names):
            yield self._scope(names, [each for each in derivation.conditions if each.free_symbols <= used])
        needed = any(working.goal is Goal.JOINT_MASS or working.steps for working in derivation.workings)
        if needed and derivation.likelihood is not None and self._is_new(derivation.likelihood):
            name = joined(
                [write.math(write.letter("L")), bracketed(write.listed(derivation.parameters), "()")], ""
            )
            yield doc.Paragraph("The joint density is the prior times the likelihood. The likelihood is")
            yield doc.Equation(joined([name, write.math(derivation.likelihood)]))

    def _scope(self, names: list[sp.Symbol], conditions: list[sp.Basic]) -> doc.Paragraph:
        whole, relations = sp.sift(conditions, lambda each: isinstance(each, sp.Contains), binary=True)
        groups = sp.sift(
            names, lambda name: _KINDS[isinstance(name, ListName), any(c.has(name) for c in whole)]
        )
        template = "What follows holds for all " + " and ".join(f"{kind} {{}}" for kind in groups)
        parts = [self.write.listed(sp.Symbol(name.name) for name in members) for members in groups.values()]
        if bounds := still_open(relations, Facts()):
            template += " with {}"
            parts.append(self.write.listed([sp.And(*bounds)] if len(bounds) == 2 else bounds))
        return self.write.paragraph(f"{template}.", *parts)

    def _working(self, working: Working, derivation: Derivation) -> Iterator[doc.Block]:
        if working.goal not in _LETTERS:
            yield from summit_blocks(self.write, working)
        elif _key(working) not in self.letters:
            taken = [letter.name for letter in self.letters.values()]
            letter = self.letters[_key(working)] = self.write.letter(_LETTERS[working.goal], taken)
            density = "prior" if derivation.likelihood is None else "joint density"
            if working.goal is Goal.QUANTILE:
                yield from quantile_blocks(self.write, working, letter)
            else:
                yield from integral_blocks(self.chains, working, letter, density)

    def _conclusion(self, derivation: Derivation) -> Iterator[doc.Block]:
        sides = [words(derivation.quantity.text), self.write.math(derivation.result)]
        if derivation.definition is not None:
            yield doc.Paragraph(f"{_meaning(derivation)}:")
            if derivation.workings:
                sides.insert(1, self._definition(derivation))
        yield doc.Equation(joined(sides))

    def _definition(self, derivation: Derivation) -> doc.Math:
        letters = {working.name: self.letters[_key(working)] for working in derivation.workings}
        definition = held.substitute(derivation.definition, letters)
        if isinstance(definition, sp.Tuple):
            return bracketed(self.write.listed(definition), "[]")
        if derivation.quantity.name != "posterior":
            return self.write.math(definition)
        joint = [words("prior"), *([] if derivation.likelihood is None else [words("likelihood")])]
        return fraction(joined(joint, " * ", r" \times "), self.write.math(definition))

    def _families(self, derivation: Derivation, families: Conjugacy) -> doc.Paragraph:
        def named(distribution: Distribution) -> doc.Math:
            wordings = (Wording(derivation.names, typeset) for typeset in (False, True))
            return doc.Math(*(wording.distribution(distribution) for wording in wordings))

        subject = families.prior if derivation.quantity.prior else families.posterior
        if subject is None:
            return doc.Paragraph("It is of none of the named families.")
        if families.prior is None or derivation.likelihood is None:
            return self.write.paragraph("This is {}.", named(subject))
        verdict = f"the {families.family} family is" if families.is_conjugate else "the pair is not"
        template = "This is {}. The prior is {}, so {} conjugate."
        return self.write.paragraph(template, named(subject), named(families.prior), verdict)

    def _value(self, derivation: Derivation) -> list[doc.Block]:
        text, value, result = derivation.quantity.text, derivation.value, derivation.result
        if derivation.remark and value:
            outcome = "improper" if derivation.quantity.name == "posterior" else value
            where = f"At {derivation.at}" if derivation.at and result is not None else "So"
            is_said = any(working.remark == derivation.remark for working in derivation.workings)
            return [
                doc.Paragraph(f"{where} {text} is {outcome}{'' if is_said else f': {derivation.remark}'}.")
            ]
        if result is None:
            numerically = f" Numerically, {text} = {value}." if value else ""
            return [doc.Paragraph(f"No closed form was found.{numerically}")]
        if not result.free_symbols:
            return (
                [doc.Paragraph(f"That is {value}.")]
                if value not in (None, self.write.math(result).text)
                else []
            )
        if value is None:
            return []
        exact = derivation.at_data
        if exact is None or not self.write.fits(exact) or self.write.math(exact).text == value:
            return [doc.Paragraph(f"At {derivation.at}, this is {value}.")]
        return [self.write.paragraph("At {}, this is {} = {}.", derivation.at, exact, value)]


def _key(working: Working) -> object:
    return working.goal, working.posed, working.weight, working.steps


def _meaning(derivation: Derivation) -> str:
    name = derivation.quantity.name
    if any(working.result is None for working in derivation.workings):
        return "But the density is symmetric, so the ratio is known"
    if name == "integral" and not derivation.workings:
        return "The prior is made of named families, whose densities integrate to 1"
    is_one_integral = isinstance(derivation.definition, sp.Symbol) and name != "posterior"
    return _MEANINGS.get("" if is_one_integral else name, "Therefore")
