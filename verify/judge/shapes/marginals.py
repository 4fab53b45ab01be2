"""A claim about a marginal density that has no closed form: it can be refuted, but not proved."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from flint import arb

from verify.judge.numbers import as_ball, rounded
from verify.judge.shapes.differences import Comparison
from verify.judge.shapes.layers import layers_of
from verify.judge.shapes.probes import probe_at
from verify.judge.shapes.question import Question
from verify.model.evidence import Enclosure, Estimate
from verify.model.measure import WHOLE_LINE, Kind, Measure, Piece
from verify.model.statements import Quantity

_DIGITS = 8
# The heights come from cubature, whose error is an estimate, so only a far larger gap counts.
_SAFETY = 1000
_DEVIATIONS = (0, 1, -2)


def measured_difference(question: Question) -> str | None:
    """Why the claim is wrong, from the marginal's height at a few points about its mean."""
    claimed, variables = question.claimed, question.written.variables

    def measured(name: str, level: sp.Expr | None = None) -> arb | None:
        found = question.solver.best(Quantity(name, question.prior, variables, level), _DIGITS)
        return as_ball(found) if isinstance(found, Enclosure | Estimate) else None

    pieces = question.whole.pieces
    if (
        claimed.ends
        or len(variables) > 1
        or any(s.kind is not Kind.CONTINUOUS for p in pieces for s in p.spans)
    ):
        return None
    if (mean := measured("mean")) is None or (sd := measured("sd")) is None:
        return None
    line = Measure(variables, (Piece(sp.S.One, (WHOLE_LINE,)),))
    layer = layers_of(line, question.claimed_measure({}), question.solver.facts)[0]
    probes = []
    for place in (rounded(mean + k * sd, 3) for k in _DEVIATIONS):
        if (height := measured("pdf", place)) is not None:
            widened = arb(height.mid(), height.rad() * _SAFETY)
            probes.append(replace(probe_at(layer, {variables[0]: place}), measured=widened))
    comparison = Comparison(probes, claimed.arguments | claimed.weights, question.subject)
    return comparison.difference(None if question.up_to_a_factor else arb(1))
