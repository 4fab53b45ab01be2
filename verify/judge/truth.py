"""A true value, and how it lies beside a claimed one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import sympy as sp
from flint import arb, ctx

from verify.exact.facts import Facts
from verify.exact.prove import prove_equal
from verify.judge.numbers import as_ball, bits_for, good_digits
from verify.judge.solver import Solver
from verify.judge.wording import value_text
from verify.model.budget import within
from verify.model.evidence import Enclosure, Estimate, Evidence, Exact, Unknown
from verify.model.statements import Quantity

# Two numbers that seem equal are compared again at these digits: further for closed forms, which are cheap.
_CLOSER_LOOKS = (32, 80)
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

    @classmethod
    def of(cls, solver: Solver, source: Quantity | sp.Expr) -> Truth:
        if isinstance(source, Quantity):
            return cls(
                solver,
                lambda digits: solver.strongest(source, digits),
                lambda: solver.exact(source, last_resort=True),
            )
        return cls(solver, lambda digits: solver.formula(source, digits))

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
            return Order(int(sp.sign(formulas[0] - formulas[1])), proved=True)
        order = self._by_numbers(bound, digits)
        if isinstance(order, Unknown) or order.sign or order.proved:
            return order
        if self._equal_by_algebra(ours, theirs):
            return Order(0, proved=True)
        looks = _CLOSER_LOOKS + (_CLOSED_FORM_LOOKS if len(formulas) == 2 else ())
        for closer in (look for look in looks if look > digits):
            look = partial(self._by_numbers, bound, closer)
            again = within(self.solver.seconds / 10, look, None) or order
            if isinstance(again, Order) and again.sign:
                return again
            if isinstance(again, Unknown) or again.agreed_digits <= order.agreed_digits:
                break
            order = again
        if not isinstance(ours, Exact) and self._equal_by_algebra(self.closed_form(), theirs):
            return Order(0, proved=True)
        several = len(self.solver.model.parameters) > 1
        if order.agreed_digits >= (_CONVINCING_CUBATURE_DIGITS if several else _CONVINCING_DIGITS):
            return order
        return Unknown(f"the value is known to only {order.agreed_digits} digits, which is too few to tell")

    def _equal_by_algebra(self, ours: Evidence, theirs: Evidence) -> bool:
        if not (self.solver.symbolic and isinstance(ours, Exact) and isinstance(theirs, Exact)):
            return False
        return within(
            self.solver.seconds / 15, lambda: prove_equal(ours.formula, theirs.formula, Facts()), False
        )

    def _by_numbers(self, bound: sp.Expr, digits: int) -> Order | Unknown:
        numbers = [self.number(digits), self.solver.value(bound, digits)]
        balls = []
        for number in numbers:
            if not isinstance(number, Enclosure | Estimate):
                return Unknown(getattr(number, "reason", "it is not a single number"))
            balls.append(as_ball(number))
        proved = all(isinstance(number, Enclosure) for number in numbers)
        with ctx.workprec(bits_for(digits)):
            gap = balls[0] - balls[1]
            if gap > 0 or gap < 0:
                return Order(1 if gap > 0 else -1, proved)
            if gap.is_zero():
                return Order(0, proved, agreed_digits=max(digits, _CONVINCING_DIGITS))
            scale = arb(1) if balls[1].contains(0) else balls[1].mid()
            return Order(0, proved=False, agreed_digits=max(0, int(good_digits(arb(scale, gap.rad())))))
