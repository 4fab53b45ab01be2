"""A refuted answer, in the form in which it is compared with what slips give."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from flint import arb

from verify.judge.answers import numbers_in
from verify.judge.results import Finding
from verify.judge.slips.workings import DIGITS, NAN, Numbers, Outcome, Workings, is_sharp
from verify.judge.verdict import digits_claimed
from verify.model.balls import rational
from verify.model.statements import Answer, Claim, Number, Quantity

_SLACK = arb(1, 10.0**-DIGITS)
_HALF_UNIT = arb(0, 0.5)
# So many slips give these values that an exact match says no more than one digit does.
_COMMONPLACE = (sp.S.Zero, sp.S.Half, sp.S.One, sp.Integer(2))


@dataclass(frozen=True)
class Attempt:
    """`answer` is the link of the claim's chain that `finding` refutes."""

    workings: Workings
    claim: Claim
    quantity: Quantity
    answer: Answer
    finding: Finding

    @cached_property
    def written(self) -> tuple[Number, ...]:
        return tuple(numbers_in(self.answer))

    @cached_property
    def ranges(self) -> Numbers:
        """For each number written, the values that it stands for."""
        return tuple(map(self._range, self.written))

    @cached_property
    def digits(self) -> float:
        """How much a match says: about one wrong value in 10^digits would match by chance."""
        return sum(map(self._digits, self.written))

    @cached_property
    def truth(self) -> Numbers:
        """The true numbers, one for each that is written; NaN where there is none."""
        rows = (row for row in self.workings.true_outcomes(self.quantity) if isinstance(row, tuple))
        return next((row for row in rows if len(row) == len(self.written)), (NAN,) * len(self.written))

    @property
    def seems_true(self) -> bool:
        """Whether it is wrong only at other data, beyond the digits compared, or by leaving a mode out."""
        if self.finding.right_at_data:
            return True
        return bool(self.written) and any(map(self.matches, self.workings.true_outcomes(self.quantity)))

    def matches(self, outcome: Outcome) -> bool:
        return (
            isinstance(outcome, tuple)
            and len(outcome) == len(self.ranges) > 0
            and all(map(arb.overlaps, outcome, self.ranges))
            and all(map(is_sharp, outcome))
            and not any(map(arb.is_nan, self.ranges))
        )

    def missing_factor(self) -> arb:
        """For a density of the right shape, what it must be multiplied by; otherwise NaN."""
        return NAN

    def _range(self, number: Number) -> arb:
        value, tolerance = number.value, self.claim.tolerance
        if value in (sp.oo, -sp.oo):
            return arb.pos_inf() if value > 0 else arb.neg_inf()
        centre = _SLACK * (rational(value) if value.is_Rational else self.workings.constant(value))
        if tolerance is not None:
            return centre + _HALF_UNIT * 2 * self.workings.constant(tolerance)
        return centre if number.unit is None else centre + _HALF_UNIT * rational(number.unit)

    def _digits(self, number: Number) -> float:
        if number.unit is None and self.claim.tolerance is None:
            return 1 if number.value in _COMMONPLACE else math.inf
        return digits_claimed(number, self.claim.tolerance)
