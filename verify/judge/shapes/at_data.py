"""A claimed distribution against the true one, where every name has a value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import permutations

import sympy as sp

from verify.judge.results import Finding, Verdict, all_of
from verify.judge.shapes.claimed import Fit, every_spelling, limits, spelt
from verify.judge.shapes.differences import Comparison
from verify.judge.shapes.layers import cells_of, prove_scaled
from verify.judge.shapes.probes import probes_of, solve_weights
from verify.judge.shapes.question import Question
from verify.judge.truth import Truth
from verify.judge.varying.scope import values_text
from verify.judge.verdict import digits_claimed, judge_number
from verify.language.functions import Indicator
from verify.model.budget import within
from verify.model.evidence import Diverges, Enclosure, Exact
from verify.model.knowledge import compare
from verify.model.measure import Kind
from verify.model.reading.wording import Wording
from verify.model.statements import Distribution, Named, Number

_DIGITS = 8
_MASS_DIGITS = 15
_MAX_NAME_LENGTH = 160
# Each attempt's share of the case's time.
_PROOF, _RECOGNITION = 1 / 15, 1 / 30
# Densities with none of these are analytic, so agreeing at scattered points to many digits says much.
_ROUGH = (Indicator, sp.Abs, sp.Min, sp.Max, sp.sign, sp.floor, sp.ceiling, sp.Piecewise)


@dataclass
class AtData:
    """Once `finding` has held, `fitted` has the true value of each rounded number that has a closed form."""

    question: Question
    fitted: dict[sp.Basic, sp.Expr] = field(default_factory=dict)

    def finding(self) -> Finding:
        claimed = self.question.claimed
        fits = list(claimed.fits(self._candidates if claimed.arguments else ()))
        for fit in fits:
            if finding := within(self.question.solver.seconds * _PROOF, partial(self._by_algebra, fit), None):
                return finding
        ends = {name: value for name, value in fits[0].items() if name in claimed.ends}
        return self._refutation(ends) or self._by_agreement(fits[0])

    @cached_property
    def _recognised(self) -> Distribution | None:
        from verify.exact.recognise import recognise

        solver = self.question.solver
        return within(solver.seconds * _RECOGNITION, lambda: recognise(self.question.true, ()), None)

    @property
    def _candidates(self) -> list[sp.Expr]:
        spans = (span for piece in self.question.true.pieces for span in piece.spans)
        ends = [end for span in spans for end in (span.low, span.high)]
        return ends + ([*every_spelling(self._recognised)] if self._recognised else [])

    def _by_algebra(self, fit: Fit) -> Finding | None:
        layers = self.question.layers(fit)
        probes = probes_of(layers)
        for probe in probes:
            if probe.claim_is_undefined():
                return Finding(
                    Verdict.REFUTED, f"The claimed density is undefined at {values_text(probe.point)}."
                )
        scales = solve_weights(probes, list(self.question.claimed.weights))
        if scales is None or not prove_scaled(cells_of(layers, self.question.solver.facts), scales):
            return None
        self.fitted.update(fit)
        return self._by_weights(fit, scales)

    def _by_weights(self, fit: Fit, scales: Fit) -> Finding:
        """The shape is right: the true density is the claimed one with `scales` as its weights."""
        question, weights = self.question, self.question.claimed.weights
        if question.up_to_a_factor:
            return self._by_proportions(scales)
        mass = question.known_mass({**fit, **scales})
        if mass is None and (improper := self._improper()):
            return improper
        findings = [Finding(Verdict.PROVED, self._agreement(fit))]
        for name, number in weights.items():
            weight = scales[name] / (question.mass if mass is None else mass)
            finding = judge_number(question.solver, weight, "=", number)
            if finding.verdict is not Verdict.PROVED:
                findings.append(Finding(finding.verdict, self._about_weight(weight, number, finding)))
            elif isinstance(exact := question.solver.formula(weight, _DIGITS), Exact) and number.unit:
                self.fitted[name] = exact.formula
        return all_of(findings)

    def _agreement(self, fit: Fit) -> str:
        claimed = self.question.claimed
        is_exact = all(fit[name] == number.value for name, number in claimed.arguments.items())
        if is_exact and not any(number.unit for number in claimed.weights.values()):
            return f"The {self.question.subject} has this very distribution, by algebra."
        return f"{self._named}The claim has the right form, and the true numbers round to those written."

    def _about_weight(self, weight: sp.Expr, number: Number, finding: Finding) -> str:
        solver = self.question.solver
        if finding.verdict is not Verdict.REFUTED:
            return f"It has the right shape, by algebra. As for its constant: {finding.reason}"
        if len(self.question.claimed.weights) == 1 and number.unit is None:
            verb = "adds up" if self.question.is_discrete else "integrates"
            return f"It has the right shape, but it {verb} to {Truth.of(solver, 1 / weight).text(_DIGITS)}, not 1."
        true = Truth.of(solver, weight).text(max(_DIGITS, digits_claimed(number) + 2))
        if number.unit is None:
            return f"{self._named}It has the right shape, but its exact weights need the factor {true}."
        return f"{self._named}It has the right shape, but where it has {Wording().number(number)} the true number is {true}."

    def _by_proportions(self, scales: Fit) -> Finding:
        """Some one factor must take each true weight to a number that rounds to the one written."""
        weights = self.question.claimed.weights
        orders = {
            compare(scales[a] * limits(weights[b])[0], scales[b] * limits(weights[a])[1])
            for a, b in permutations(weights, 2)
        }
        if 1 in orders:
            return Finding(Verdict.REFUTED, f"{self._named}The parts are right, but not their proportions.")
        if None in orders:
            return Finding(
                Verdict.UNDECIDED, "The parts are right, but a weight is too near the edge to tell."
            )
        return Finding(Verdict.PROVED, f"Its ratio to the {self.question.subject} is a constant, by algebra.")

    def _improper(self) -> Finding | None:
        found = self.question.solver.value(self.question.mass, _MASS_DIGITS)
        if not isinstance(found, Diverges):
            return None
        return Finding(Verdict.REFUTED, f"The {self.question.subject} is improper: {found.reason}.")

    def _comparison(self, fit: Fit) -> Comparison:
        claimed = self.question.claimed
        unknowns = {name: number for name, number in claimed.arguments.items() if name not in fit}
        return Comparison(
            probes_of(self.question.layers(fit)), unknowns | claimed.weights, self.question.subject
        )

    def _refutation(self, ends: Fit) -> Finding | None:
        mass = None
        if not self.question.up_to_a_factor:
            if improper := self._improper():
                return improper
            found = self.question.solver.value(self.question.mass, _MASS_DIGITS)
            mass = found.ball if isinstance(found, Enclosure) else None
        reason = self._wrong_argument() or self._comparison(ends).difference(mass)
        return Finding(Verdict.REFUTED, f"{self._named}{reason}") if reason else None

    def _wrong_argument(self) -> str | None:
        """Within one continuous family, other arguments give another distribution."""
        terms = [term for each in (self._recognised, self.question.written) if each for term in each.terms]
        if self._recognised is None or len(terms) != 2 or any(term.spans for term in terms):
            return None
        true, written = (term.shape for term in terms)
        if not (isinstance(true, Named) and isinstance(written, Named) and true.family is written.family):
            return None
        if true.family.support(*true.arguments).kind is Kind.INTEGERS and len(true.arguments) > 1:
            return None
        solver = self.question.solver
        for name, number in written.written:
            if judge_number(solver, spelt(true, name), "=", number).verdict is Verdict.REFUTED:
                ours = Truth.of(solver, spelt(true, name)).text(max(_DIGITS, digits_claimed(number) + 2))
                theirs = Wording().number(replace(number, value=solver.model.bind(number.value)))
                return f"Its {name} is {ours}, {'not' if number.unit is None else 'which does not round to'} {theirs}."
        return None

    def _by_agreement(self, fit: Fit) -> Finding:
        comparison = self._comparison(fit)
        smooth = not any(
            (each.true + each.claimed + each.rangeless).has(*_ROUGH) for each in comparison.probes
        )
        scales = solve_weights(comparison.probes, list(self.question.claimed.weights))
        if not (smooth and scales and len(scales) == 1 and comparison.agree()):
            return Finding(
                Verdict.UNDECIDED, "No verdict: the densities were neither proved equal nor told apart."
            )
        finding = self._by_weights(fit, scales)
        reason = f"The densities agree to many digits at {len(comparison.probes)} points, but algebra did not prove them equal."
        return Finding(Verdict.CONFIRMED, reason) if finding.holds else finding

    @property
    def _named(self) -> str:
        """A sentence that names the true distribution, if it has a name."""
        if self._recognised is None:
            return ""
        text = Wording(self.question.solver.problem.names, decimals=True).distribution(self._recognised)
        return f"The {self.question.subject} is {text}. " if len(text) <= _MAX_NAME_LENGTH else ""
