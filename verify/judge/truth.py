"""A true value, and how it lies beside a claimed one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import sympy as sp
from flint import arb, ctx

from verify.exact.facts import Facts
from verify.exact.prove import prove_equal
from verify.judge.numbers import as_ball, bits_for, good_digits
from verify.judge.solver import Solver
from verify.judge.wording import value_text
from verify.language.functions import Indicator
from verify.model.balls import enclose
from verify.model.budget import within
from verify.model.evidence import Enclosure, Estimate, Evidence, Exact, Unknown
from verify.model.measure import Kind
from verify.model.statements import Quantity

T = TypeVar("T")

# The share of the case's time for each attempt to tell two numbers apart, or to prove them equal.
_STEP = 1 / 15
# Two numbers that seem equal are compared again at these digits: further for closed forms, which are cheap.
_CLOSER_LOOKS = (32, 80)
FAR_LOOKS = (200, 520)
_CLOSED_FORM_LOOKS = (400, 3000)
# Agreement that confirms equality. Cubature in doubles cannot reach the first.
_CONVINCING_DIGITS = 28
_CONVINCING_CUBATURE_DIGITS = 9


@dataclass(frozen=True)
class Order:
    """The sign of truth minus claim. Without `proved`, it rests on an estimate, or 0 on agreement."""

    sign: int
    proved: bool
    agreed_digits: int = 0


@dataclass(frozen=True)
class Truth:
    """One real number: `evidence(digits)` is the strongest there is, and `closed_form()` tries harder."""

    solver: Solver
    evidence: Callable[[int], Evidence]
    closed_form: Callable[[], Evidence] = lambda: Unknown("no closed form was found")
    quantity: Quantity | None = None

    @classmethod
    def of(cls, solver: Solver, source: Quantity | sp.Expr) -> Truth:
        if isinstance(source, Quantity):
            return cls(
                solver,
                lambda digits: solver.strongest(source, digits),
                lambda: solver.exact(source, last_resort=True),
                source,
            )
        return cls(
            solver, lambda digits: Exact(source) if source.is_Rational else solver.formula(source, digits)
        )

    def number(self, digits: int) -> Evidence:
        return self.solver.evaluated(self.evidence(digits), digits)

    def text(self, digits: int) -> str:
        """Such as `7/12 = 0.58333333`."""
        return value_text(self.solver, self.evidence(digits), digits)

    def beside(self, bound: sp.Expr, digits: int) -> Order | Unknown:
        """Compare with `bound`, starting at `digits` and looking closer while they seem equal."""
        ours = self.evidence(digits)
        theirs = Exact(bound) if bound.is_Rational else self.solver.formula(bound, digits)
        formulas = [evidence.formula for evidence in (ours, theirs) if isinstance(evidence, Exact)]
        if len(formulas) == 2 and all(formula.is_Rational for formula in formulas):
            gap = formulas[0].p * formulas[1].q - formulas[1].p * formulas[0].q
            agreed = _shared_digits(arb(formulas[0].p * formulas[1].q), arb(gap)) if gap else 0
            return Order((gap > 0) - (gap < 0), True, agreed)
        order = self._by_numbers(bound, digits)
        if isinstance(order, Unknown) or order.sign or order.proved:
            return order
        if self._equal_by_algebra(ours, theirs):
            return Order(0, proved=True)
        order = self._looking_closer(bound, order, digits, _CLOSER_LOOKS)
        return order if order.sign else self._beside_near_twin(bound, theirs, order, digits)

    def _beside_near_twin(
        self, bound: sp.Expr, theirs: Evidence, order: Order, digits: int
    ) -> Order | Unknown:
        """Where many digits agree: a proof, a difference that digits miss, or else the agreement."""
        if found := self._in_time(partial(self._by_structure, bound)):
            return found
        ours = self.evidence(digits)
        if not isinstance(ours, Exact) and isinstance(closed := self.closed_form(), Exact):
            return replace(self, evidence=lambda _: closed).beside(bound, digits)
        looks = _CLOSED_FORM_LOOKS if isinstance(ours, Exact) and isinstance(theirs, Exact) else FAR_LOOKS
        if order.agreed_digits >= _CLOSER_LOOKS[-1] and not self._hidden_at(looks[-1]):
            closer = partial(self._looking_closer, bound, order, digits, looks)
            order = closer() if looks is _CLOSED_FORM_LOOKS else self.solver.spare_time.spend(closer, order)
        if order.sign:
            return order
        agreed, several = order.agreed_digits, len(self.solver.model.parameters) > 1
        if agreed < (_CONVINCING_CUBATURE_DIGITS if several else _CONVINCING_DIGITS):
            return Unknown(f"the value is known to only {agreed} digits, which is too few to tell")
        if not several and bound in (0, 1) and self.quantity and _opposite(self.quantity):
            return Unknown(f"the two agree to {agreed} digits, but a far tail may hold less than that")
        if feature := self._hidden_at(agreed):
            return Unknown(f"the two agree to {agreed} digits, but {feature} has an effect smaller than that")
        return order

    def _hidden_at(self, digits: int) -> str | None:
        from verify.judge.faint import hidden_feature

        return hidden_feature(self.solver, self.quantity, digits) if self.quantity else None

    def _looking_closer(self, bound: sp.Expr, order: Order, digits: int, looks: Sequence[int]) -> Order:
        """Stops once they differ, or once more digits are not to be had."""
        for closer in (look for look in looks if look > digits):
            again = self._in_time(partial(self._by_numbers, bound, closer))
            if not isinstance(again, Order):
                break
            if again.sign:
                return again
            if again.agreed_digits <= order.agreed_digits < closer:
                break
            order = max(order, again, key=lambda each: each.agreed_digits)
        return order

    def _by_structure(self, bound: sp.Expr) -> Order | None:
        """The order, from working out the small difference itself."""
        from verify.judge.faint import sign_by_small_terms, sign_throughout, slope_at

        solver, quantity = self.solver, self.quantity
        ours, theirs = self.evidence(1), solver.formula(bound, 1)
        if not isinstance(theirs, Exact):
            return None
        if isinstance(ours, Exact) and (sign := sign_by_small_terms(ours.formula - theirs.formula)):
            return Order(sign, proved=True)
        is_average = quantity is not None and quantity.name in ("E", "mean")
        if (
            quantity
            and is_average
            and (sign := sign_throughout(solver, quantity.subjects[0], theirs.formula))
        ):
            return Order(sign, proved=True)
        if quantity and quantity.name == "mode":
            sign = slope_at(solver, quantity, theirs.formula)
            return Order(sign, proved=False) if sign else None
        if quantity and quantity.name in ("median", "quantile") and not _has_atoms(solver, quantity):
            cdf = Truth.of(solver, replace(quantity, name="cdf", level=theirs.formula))
            below = cdf._by_structure(sp.S.Half if quantity.name == "median" else quantity.level)
            return replace(below, sign=-below.sign) if below and below.sign else None
        if quantity and theirs.formula == 1 and (opposite := _opposite(quantity)):
            rest = Truth.of(solver, opposite)._by_numbers(sp.S.Zero, 1)
            if isinstance(rest, Order) and (rest.sign or rest.proved):
                return replace(rest, sign=-rest.sign)
        return None

    def _equal_by_algebra(self, ours: Evidence, theirs: Evidence) -> bool:
        if not (self.solver.symbolic and isinstance(ours, Exact) and isinstance(theirs, Exact)):
            return False
        return bool(self._in_time(lambda: prove_equal(ours.formula, theirs.formula, Facts())))

    def _in_time(self, work: Callable[[], T]) -> T | None:
        return within(self.solver.seconds * _STEP, work, None)

    def _by_numbers(self, bound: sp.Expr, digits: int) -> Order | Unknown:
        theirs = enclose(bound, bits_for(digits)) if bound.is_Rational else self.solver.value(bound, digits)
        numbers = [self.number(digits), theirs]
        balls = []
        for number in numbers:
            if not isinstance(number, Enclosure | Estimate):
                return Unknown(getattr(number, "reason", "it is not a single number"))
            balls.append(as_ball(number))
        proved = all(isinstance(number, Enclosure) for number in numbers)
        with ctx.workprec(bits_for(digits)):
            gap = balls[0] - balls[1]
            if gap > 0 or gap < 0:
                return Order(1 if gap > 0 else -1, proved, _shared_digits(balls[0], gap))
            if gap.is_zero():
                return Order(0, proved, agreed_digits=max(digits, _CONVINCING_DIGITS))
            scale = arb(1) if balls[1].contains(0) else balls[1].mid()
            return Order(0, proved=False, agreed_digits=max(0, int(good_digits(arb(scale, gap.rad())))))


def _opposite(quantity: Quantity) -> Quantity | None:
    """For a probability, that of the opposite event."""
    if quantity.name == "cdf":
        return replace(quantity, name="P", subjects=(quantity.subjects[0] > quantity.level,), level=None)
    if quantity.name == "E" and isinstance(quantity.subjects[0], Indicator):
        return replace(quantity, name="P", subjects=(~quantity.subjects[0].args[0],))
    if quantity.name == "P" or (quantity.name == "predictive" and not quantity.subjects[0].has(sp.Eq)):
        return replace(quantity, subjects=(~quantity.subjects[0],))
    return None


def _shared_digits(number: arb, gap: arb) -> int:
    """Roughly how many leading digits two numbers share, given one of them and their difference."""
    return 0 if number.contains(0) else max(0, int(good_digits(arb(number.mid(), abs(gap).upper()))))


def _has_atoms(solver: Solver, quantity: Quantity) -> bool:
    measure = solver.model.prior if quantity.prior else solver.model.joint
    return any(span.kind is not Kind.CONTINUOUS for piece in measure.pieces for span in piece.spans)
