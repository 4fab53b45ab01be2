"""A claimed distribution against the true one, where every name has a value."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import sympy as sp

from verify.judge.results import Finding, Verdict
from verify.judge.shapes.claimed import Fit, every_spelling, spelt
from verify.judge.shapes.differences import Comparison
from verify.judge.shapes.layers import Layer, cells_of, prove_proportional, prove_scaled
from verify.judge.shapes.probes import Probe, probes_of, solve_weights
from verify.judge.shapes.question import Question
from verify.judge.shapes.weights import Weights
from verify.judge.varying.scope import values_text
from verify.judge.verdict import judge_number
from verify.language.functions import Indicator
from verify.model.budget import within
from verify.model.evidence import Enclosure, Exact
from verify.model.measure import Kind
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, Named, Quantity

# The share of the case's time for one attempt at a proof.
_PROOF = 1 / 15
_FIRST_PROBES = 4
# Densities with none of these are analytic, so agreeing at scattered points to many digits says much.
_ROUGH = (Indicator, sp.Abs, sp.Min, sp.Max, sp.sign, sp.floor, sp.ceiling, sp.Piecewise)


class AtData:
    """After `finding`, `weights` holds the true numbers if the claimed shape was proved right."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.weights: Weights | None = None

    def finding(self) -> Finding:
        claimed = self.question.claimed
        fits = list(claimed.fits(self._candidates() if claimed.arguments else ()))
        for fit in fits:
            probes = probes_of(layers := self.question.layers(fit))
            for probe in filter(Probe.claim_is_undefined, probes):
                place = values_text(probe.point)
                return Finding(Verdict.REFUTED, f"The claimed density is undefined at {place}.")
            # A proof is slow to fail. With several weights, they must be found even if they are wrong.
            if (
                len(claimed.weights) == 1
                and Comparison(probes[:_FIRST_PROBES], claimed.weights, "").plainly_differ()
            ):
                continue
            attempt = partial(self._shape, fit, layers, probes)
            self.weights = within(self.question.solver.seconds * _PROOF, attempt, None)
            if self.weights:
                return self.weights.finding()
        ends = {name: value for name, value in fits[0].items() if name in claimed.ends}
        return self._refutation(ends) or self._by_agreement(fits[0])

    def _candidates(self) -> list[sp.Expr]:
        """True numbers for which a rounded argument may stand."""
        question = self.question
        spans = (span for piece in question.true.pieces for span in piece.spans)
        ends = [end for span in spans for end in (span.low, span.high)]
        found = [*ends, *(every_spelling(question.recognised) if question.recognised else ())]
        if question.is_discrete:
            # A table or a formula may be a Bernoulli or a Poisson, whose argument is its mean.
            mean = question.solver.exact(Quantity("mean", question.prior, question.written.variables[:1]))
            found += [mean.formula] if isinstance(mean, Exact) else []
        return found

    def _shape(self, fit: Fit, layers: list[Layer], probes: list[Probe]) -> Weights | None:
        facts = self.question.solver.facts
        scales = solve_weights(probes, list(self.question.claimed.weights))
        if scales is None:
            return None
        cells = cells_of(layers, facts)
        if len(cells) == len(scales) == 1:
            holds = prove_proportional(cells, layers[0].variables, facts)
        else:
            holds = prove_scaled(cells, scales)
        return Weights(self.question, fit, scales) if holds else None

    def _comparison(self, fit: Fit) -> Comparison:
        question, claimed = self.question, self.question.claimed
        unknowns = {name: number for name, number in claimed.arguments.items() if name not in fit}
        return Comparison(probes_of(question.layers(fit)), unknowns | claimed.weights, question.subject)

    def _refutation(self, ends: Fit) -> Finding | None:
        question, mass = self.question, None
        if reason := self._wrong_argument():
            return Finding(Verdict.REFUTED, f"{question.naming}{reason}")
        if not question.up_to_a_factor:
            if improper := question.impropriety():
                return improper
            mass = question.mass_value.ball if isinstance(question.mass_value, Enclosure) else None
        reason = self._comparison(ends).difference(mass)
        return Finding(Verdict.REFUTED, f"{question.naming}{reason}") if reason else None

    def _wrong_argument(self) -> str | None:
        """Within one family, other arguments give another distribution, except in some discrete ones."""
        question = self.question
        written = _lone_family(question.written)
        true = written and _lone_family(question.recognised)
        if not (true and written and true.family is written.family):
            return None
        if true.family.support(*true.arguments).kind is Kind.INTEGERS and len(true.arguments) > 1:
            return None
        for name, number in written.written:
            if judge_number(question.solver, spelt(true, name), "=", number).verdict is Verdict.REFUTED:
                theirs = Wording(decimals=True).number(
                    replace(number, value=question.solver.model.bind(number.value))
                )
                contrast = "not" if number.unit is None else "which does not round to"
                return f"Its {name} is {question.text(spelt(true, name), number)}, {contrast} {theirs}."
        return None

    def _by_agreement(self, fit: Fit) -> Finding:
        comparison = self._comparison(fit)
        probes = comparison.probes
        is_smooth = not any(sp.Tuple(p.true, p.claimed, p.rangeless).has(*_ROUGH) for p in probes)
        scales = solve_weights(probes, list(self.question.claimed.weights))
        if not (is_smooth and scales and len(scales) == 1 and comparison.agree()):
            return Finding(Verdict.UNDECIDED, "No verdict: it was neither proved nor told from the truth.")
        finding = Weights(self.question, fit, scales).finding()
        reason = f"It agrees to many digits at {len(probes)} points, but algebra did not prove it."
        return Finding(Verdict.CONFIRMED, reason) if finding.holds else finding


def _lone_family(distribution: Distribution | None) -> Named | None:
    if distribution is None or len(distribution.terms) > 1 or distribution.terms[0].spans:
        return None
    shape = distribution.terms[0].shape
    return shape if isinstance(shape, Named) else None
