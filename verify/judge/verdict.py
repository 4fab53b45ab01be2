"""From evidence to a verdict, for claims about numbers at the case's data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import sympy as sp

from verify.judge.results import Finding, Verdict, all_of, any_of
from verify.judge.solver import Solver
from verify.judge.truth import FAR_LOOKS, Order, Truth
from verify.judge.wording import decimal_of, is_point, rows_of, value_text, weakest_kind
from verify.language.printing import plain
from verify.model.evidence import Diverges, Enclosure, Estimate, Evidence, Exact, Points, Region, Unknown
from verify.model.knowledge import SIGNS_ALLOWED
from verify.model.quantities import NoCentre
from verify.model.statements import Coordinates, Intervals, Number, NumberSet, Quantity, Relation, Word

# Digits asked for beyond those claimed, and the least that are ever asked for or shown.
_SPARE_DIGITS = 4
LEAST_DIGITS = 8

_NOUNS = {name: name for name in ("integral", "marginal", "mean", "median", "variance", "sd", "quantile")}
_NOUNS |= {"P": "probability", "E": "expectation", "pdf": "density"}
_GROUNDS = {Exact: "exactly", Enclosure: "by a rigorous enclosure", Estimate: "by quadrature, without proof"}


def digits_claimed(number: Number, tolerance: sp.Expr | None = None) -> int:
    unit = number.unit if tolerance is None else tolerance
    if unit is None or not (unit.is_Rational and number.value.is_Rational and unit.p > 0 and number.value.p):
        return 0
    return max(0, int(math.log10(abs(number.value.p) * unit.q) - math.log10(number.value.q * unit.p)) + 1)


def _finding(holds: bool, proved: bool, reason: str) -> Finding:
    return Finding((Verdict.PROVED if proved else Verdict.CONFIRMED) if holds else Verdict.REFUTED, reason)


def _undecided(evidence: Unknown) -> Finding:
    return Finding(Verdict.UNDECIDED, f"No verdict: {evidence.reason}.")


def _without_value(truth: Diverges) -> str:
    what = {1: "It is infinite", -1: "It is minus infinity", 0: "It is undefined"}[truth.sign]
    return f"{what}: {truth.reason}."


def judge_number(
    solver: Solver,
    truth: Quantity | sp.Expr,
    relation: Relation,
    number: Number,
    tolerance: sp.Expr | None = None,
) -> Finding:
    """Judge `truth relation number` at the solver's data. For `mode`, one of the modes must fit."""
    if isinstance(truth, Quantity) and truth.name == "mode":
        return _judge_one_mode(solver, truth, relation, number, tolerance)
    name = _NOUNS.get(truth.name, "value") if isinstance(truth, Quantity) else "value"
    whose = "prior's " * (isinstance(truth, Quantity) and truth.prior and name != "value")
    return judge_truth(Truth.of(solver, truth), relation, number, tolerance, f"The {whose}{name}")


def judge_truth(
    truth: Truth, relation: Relation, number: Number, tolerance: sp.Expr | None, name: str = "The value"
) -> Finding:
    digits = max(LEAST_DIGITS, digits_claimed(number, tolerance) + _SPARE_DIGITS)
    found = truth.evidence(digits)
    if isinstance(found, Unknown):
        return _undecided(found)
    if isinstance(found, Region | Points):
        return Finding(
            Verdict.REFUTED, f"It is not one number, but {value_text(truth.solver, found, digits)}."
        )
    claimed = Exact(number.value) if number.value.is_Rational else truth.solver.value(number.value, digits)
    if isinstance(claimed, Unknown):
        return _unreadable_value(truth, number, claimed)
    said = f"{name} is {truth.text(digits)} ({_GROUNDS.get(type(found), '')})".replace(" (exactly)", "")
    actual = truth.number(digits)
    if isinstance(actual, Diverges) or isinstance(claimed, Diverges):
        return _judge_infinite(actual, claimed, relation, said)
    if relation in ("=", "≈") and (tolerance is not None or number.unit is not None):
        return _judge_near(truth, number, tolerance, digits, said)
    order = truth.beside(number.value, digits)
    if isinstance(order, Unknown):
        return _undecided(order)
    return _judge_order(truth, order, relation, number, said)


def _unreadable_value(truth: Truth, number: Number, claimed: Unknown) -> Finding:
    if truth.solver.model.bind(number.value).is_real is False:
        return Finding(Verdict.REFUTED, "The claimed formula is not a real number at these data.")
    return _undecided(Unknown(f"the claimed value could not be worked out ({claimed.reason})"))


def _judge_infinite(actual: Evidence, claimed: Evidence, relation: Relation, said: str) -> Finding:
    if isinstance(claimed, Diverges) and claimed.sign == 0:
        return Finding(Verdict.REFUTED, "The claimed formula is undefined at these data.")
    if isinstance(actual, Unknown):
        return _undecided(actual)
    ours, theirs = (e.sign if isinstance(e, Diverges) else 0 for e in (actual, claimed))
    allowed = SIGNS_ALLOWED["==" if relation in ("=", "≈") else relation]
    holds = (ours > theirs) - (ours < theirs) in allowed
    if not isinstance(actual, Diverges):
        return _finding(holds, isinstance(actual, Enclosure), f"{said}, which is finite.")
    if actual.sign == 0:
        holds = isinstance(actual, NoCentre) and int(theirs < 1) in allowed
    return _finding(holds, actual.proved, _without_value(actual))


def _judge_near(truth: Truth, number: Number, tolerance: sp.Expr | None, digits: int, said: str) -> Finding:
    margin = number.unit / 2 if tolerance is None else tolerance  # type: ignore[operator]
    fits, misses = ("rounds to that", "does not round to that")
    if tolerance is not None:
        fits, misses = (f"is {word} {plain(tolerance)} of that" for word in ("within", "not within"))
    orders = []
    for side in (1, -1):
        edge = number.value + margin if side > 0 else number.value - margin
        orders.append(order := truth.beside(edge, digits))
        if isinstance(order, Order) and order.sign == side:
            return Finding(Verdict.REFUTED, f"{said}, which {misses}.")
    settled = [order for order in orders if isinstance(order, Order) and (order.sign or order.proved)]
    if len(settled) < len(orders):
        return Finding(Verdict.UNDECIDED, f"{said}, too near the edge of what was claimed to tell.")
    return _finding(True, all(order.proved for order in settled), f"{said}, which {fits}.")


def _judge_order(truth: Truth, order: Order, relation: Relation, number: Number, said: str) -> Finding:
    holds = order.sign in SIGNS_ALLOWED["==" if relation in ("=", "≈") else relation]
    if order.sign == 0 and not order.proved:
        reason = f"{said}. The two agree to {order.agreed_digits} digits, but no proof of equality was found."
        return Finding(Verdict.CONFIRMED if holds else Verdict.UNDECIDED, reason)
    if order.sign == 0:
        return _finding(holds, True, f"{said}.")
    other = Truth.of(truth.solver, number.value)
    shown = next((d for d in (LEAST_DIGITS, 20, 40) if d > order.agreed_digits + 2), None)
    side = "above" if order.sign > 0 else "below"
    if shown is None:
        reason = f"{said}, {side} the claim by less than one part in 10^40."
    else:
        said = said if shown == LEAST_DIGITS else f"The value is {_decimal(truth, shown)}"
        reason = (
            f"{said}, which is {side} the claimed {decimal_of(truth.solver, other.evidence(shown), shown)}."
        )
    if relation == "≈":
        return Finding(
            Verdict.UNDECIDED, f"{reason} To say how near is meant, give a decimal or a ± tolerance."
        )
    if relation == "=" and number.value.is_Rational and _looks_rounded(truth, number.value):
        reason += " A number this short is read as exact; write ≈ if it is rounded."
    return _finding(holds, order.proved, reason)


def _decimal(truth: Truth, digits: int) -> str:
    return value_text(truth.solver, truth.number(digits + 2), digits)


def _looks_rounded(truth: Truth, claimed: sp.Rational) -> bool:
    """Whether a whole number, or a decimal of one digit, is what the truth rounds to."""
    if claimed == 0:
        return False
    unit = sp.Integer(10) ** min(0, math.floor(math.log10(abs(claimed.p)) - math.log10(claimed.q) + 1e-12))
    return (claimed / unit).is_Integer and _judge_near(
        truth, Number(claimed, unit), None, LEAST_DIGITS, ""
    ).holds


def judge_word(solver: Solver, quantity: Quantity, word: Word) -> Finding:
    """`mean = undefined`, or `posterior = improper`."""
    found = solver.strongest(quantity, LEAST_DIGITS)
    if isinstance(found, Unknown):
        return _undecided(found)
    if isinstance(found, Diverges):
        reason = (
            _without_value(found)
            if quantity.name != "posterior"
            else f"{found.reason[0].upper()}{found.reason[1:]}."
        )
        return _finding(found.sign == 0 or word is Word.IMPROPER, found.proved, reason)
    shown = value_text(solver, found, LEAST_DIGITS)
    if quantity.name == "posterior":
        return Finding(
            Verdict.REFUTED, f"It is proper: its unnormalised density has the finite mass {shown}."
        )
    return Finding(Verdict.REFUTED, f"It has a value: {shown}.")


class _Parts:
    """The numbers in a set-valued quantity, each as a truth of its own."""

    def __init__(
        self, solver: Solver, quantity: Quantity, numbers: Sequence[Number], tolerance: sp.Expr | None
    ) -> None:
        self._solver, self._quantity, self._tolerance = solver, quantity, tolerance
        self._digits = max(LEAST_DIGITS, *(digits_claimed(n, tolerance) + _SPARE_DIGITS for n in numbers))
        self._evidence: Callable[[int], Evidence] = partial(solver.strongest, quantity)
        self.found = self._evidence(self._digits)
        if quantity.name == "mode" and len(rows_of(self.found)) > 1 and weakest_kind(self.found) is Estimate:
            # The tie is not proved, so it is tested at far more digits than the claim has.
            closer = solver.spare_time.spend(partial(solver.reference, quantity, FAR_LOOKS[-1]), self.found)
            if 0 < len(rows_of(closer)) < len(rows_of(self.found)):
                self.found, self._evidence = closer, lambda _: closer
        self.rows = rows_of(self.found)

    def truth(self, row: int, column: int) -> Truth:
        def evidence(digits: int) -> Evidence:
            again = rows_of(self._evidence(digits))
            # More digits may have told two near-tied peaks apart, and then the rows no longer match.
            return (
                again[row][column] if len(again) == len(self.rows) else Unknown("two peaks are nearly tied")
            )

        return Truth(self._solver, evidence, quantity=self._quantity)

    def judge(self, row: int, column: int, number: Number, relation: Relation = "=") -> Finding:
        return judge_truth(self.truth(row, column), relation, number, self._tolerance)

    def concluded(self, finding: Finding, noun: str) -> Finding:
        """`finding`, no stronger than the whole set's evidence, and with the whole set as its reason."""
        if isinstance(self.found, Unknown):
            return _undecided(self.found)
        if isinstance(self.found, Diverges):
            return Finding(Verdict.REFUTED, _without_value(self.found))
        if finding.verdict is Verdict.UNDECIDED:
            return finding
        weakest = weakest_kind(self.found)
        grounds = "" if weakest is Exact else f" ({_GROUNDS[weakest]})"
        reason = f"The {noun} is {value_text(self._solver, self.found, self._digits)}{grounds}."
        return _finding(finding.holds, finding.verdict is Verdict.PROVED and weakest is not Estimate, reason)

    def contains(self, row: int, number: Number, relation: Relation) -> Finding:
        """Whether the number is this mode, or lies on this flat stretch of modes."""
        if is_point(self.rows[row]) or relation not in ("=", "≈"):
            return all_of(self.judge(row, end, number, relation) for end in (0, 1))
        inside = all_of(self.judge(row, end, Number(number.value), r) for end, r in enumerate(_FROM_TO))
        return any_of([inside, *(self.judge(row, end, number, relation) for end in (0, 1))])


_FROM_TO: tuple[Relation, Relation] = ("<=", ">=")
_NO_MATCH = Finding(Verdict.REFUTED, "")


def _judge_one_mode(
    solver: Solver, quantity: Quantity, relation: Relation, number: Number, tolerance: sp.Expr | None
) -> Finding:
    modes = _Parts(solver, quantity, [number], tolerance)
    rows = range(len(modes.rows)) if isinstance(modes.found, Region) else ()
    if len(modes.rows) == 1 and rows and is_point(modes.rows[0]):
        return judge_truth(modes.truth(0, 0), relation, number, tolerance, "The mode")
    return modes.concluded(
        any_of([_NO_MATCH, *(modes.contains(row, number, relation) for row in rows)]), "set of modes"
    )


def judge_set(
    solver: Solver,
    quantity: Quantity,
    relation: Relation,
    answer: Intervals | NumberSet | Coordinates,
    tolerance: sp.Expr | None = None,
) -> Finding:
    """Judge intervals, a set of modes or a joint mode at the solver's data."""
    if isinstance(answer, Intervals):
        claimed: Sequence[Sequence[Number]] = answer.parts
    else:
        claimed = [answer.values] if isinstance(answer, Coordinates) else [(m, m) for m in answer.members]
    parts = _Parts(solver, quantity, [number for row in claimed for number in row], tolerance)

    def same(row: int, numbers: Sequence[Number]) -> Finding:
        if len(numbers) != len(parts.rows[row]):
            return _NO_MATCH
        return all_of(parts.judge(row, column, number, relation) for column, number in enumerate(numbers))

    table = [[same(row, numbers) for row in range(len(parts.rows))] for numbers in claimed]
    findings = [any_of([_NO_MATCH, *matches]) for matches in table]
    if not isinstance(answer, Coordinates):
        findings += [any_of(matches) for matches in zip(*table, strict=True)]
    noun = {"mode": "set of modes" if len(parts.rows) > 1 else "mode", "hpd": "hpd set"}.get(
        quantity.name, "value"
    )
    return parts.concluded(all_of(findings), noun)
