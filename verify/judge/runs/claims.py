"""What a claim asserts of a number that is known only roughly, or only as a range of likely results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import mpmath
import sympy as sp
from mpmath import mpf

from verify.judge.runs.targets import number_of
from verify.judge.solver import Solver
from verify.language.errors import CaseError, UnsupportedError
from verify.model.evidence import Diverges
from verify.model.statements import Answer, Claim, Coordinates, Intervals, Number, Relation, Word

# Claimed numbers and true constants are worked out to this many digits.
DIGITS = 45
# A last digit this many times the error is one that the arithmetic can speak of.
_RESOLVED = 1000
_LEAST_SHOWN, _MOST_SHOWN = 8, 16

Ends = tuple[mpf, mpf]


@dataclass(frozen=True)
class Asserted:
    """The number stands in `relation` to `value`; an equality may be out by `margin` either way."""

    relation: Relation
    value: mpf
    margin: mpf

    @property
    def is_inequality(self) -> bool:
        return self.relation not in ("=", "≈")

    def of_value(self, value: mpf, error: mpf, picked: bool = False) -> bool | None:
        """For a number within `error` of `value`. If `picked`, that near an exact claim or a tie is on it."""
        gap = mpmath.fsub(value, self.value, dps=DIGITS)
        if self.is_inequality:
            if abs(gap) > error:
                return self.relation == "!=" or (gap > 0) == self.relation.startswith(">")
            return self.relation in ("<=", ">=") if picked else None
        if not mpmath.isfinite(gap):
            return False
        beyond = mpmath.fsub(gap if gap > 0 else mpmath.fneg(gap, exact=True), self.margin, dps=DIGITS)
        if beyond > error:
            return None if self.relation == "≈" and not self.margin else False
        is_resolved = not 0 < self.margin < _RESOLVED * error
        return True if beyond <= -error or (picked and is_resolved) else None

    def of_range(self, inner: Ends | None, outer: Ends | None) -> bool | None:
        """An equality holds if it meets the range of results, and an inequality if all of them obey it."""
        if mpmath.isnan(self.value):
            return False if outer else None
        if self.is_inequality:
            return self.of_value((outer[0] + outer[1]) / 2, (outer[1] - outer[0]) / 2) if outer else None
        low, high = self.value - self.margin, self.value + self.margin
        if inner and low <= inner[1] and high >= inner[0]:
            return True
        return False if outer and (low > outer[1] or high < outer[0]) else None


def asserted_numbers(solver: Solver, claim: Claim, answer: Answer) -> list[Asserted]:
    if answer is Word.UNDEFINED:
        return [Asserted(claim.relation, mpmath.nan, mpf(0))]
    if isinstance(answer, Intervals):
        numbers: Sequence[Number] = [end for part in answer.parts for end in part]
    elif isinstance(answer, Number | Coordinates):
        numbers = [answer] if isinstance(answer, Number) else answer.values
    else:
        raise CaseError("an estimator gives a number, an interval or one joint mode")
    margins = [(n.unit or sp.S.Zero) / 2 if claim.tolerance is None else claim.tolerance for n in numbers]
    return [
        Asserted(claim.relation, _number(solver, n.value), _number(solver, m))
        for n, m in zip(numbers, margins, strict=True)
    ]


def _number(solver: Solver, formula: sp.Expr) -> mpf:
    if formula.free_symbols:
        raise UnsupportedError("an estimator's output is checked against a number, not a general formula")
    found = solver.value(formula, DIGITS)
    if isinstance(found, Diverges):
        return found.sign * mpmath.inf
    if (number := number_of(found)) is None:
        raise UnsupportedError("the claimed value could not be worked out")
    return number


def shown(values: Sequence[mpf], asserted: Sequence[Asserted]) -> str:
    """With enough digits to show how each stands to its claim."""
    texts = []
    for value, claim in zip(values, asserted, strict=True):
        fineness = claim.margin or abs(value - claim.value)
        needed = (
            int(mpmath.log10(abs(value) / fineness)) + 3
            if 0 < abs(value) < mpmath.inf and 0 < fineness < mpmath.inf
            else 0
        )
        text = mpmath.nstr(
            value, min(max(needed, _LEAST_SHOWN), _MOST_SHOWN), min_fixed=-5, max_fixed=_MOST_SHOWN
        )
        texts.append({"+inf": "oo", "-inf": "-oo", "nan": "no value"}.get(text, text.removesuffix(".0")))
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"
