"""The numbers in an asymptotic expansion: balls that can tell when they are exactly zero."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cached_property

import sympy as sp
from flint import arb

from verify.model.balls import ball
from verify.model.regions import compare


class Coefficient:
    """A constant, whose exact formula is `recipe` of its operands' and is only built when needed.

    Without a recipe it is vague: any function that stays inside the ball.
    """

    def __init__(
        self, value: arb, recipe: Callable[..., sp.Expr] | None = None, *operands: Coefficient
    ) -> None:
        self.ball, self._operands = value, operands
        self._recipe = recipe
        for operand in operands:
            if operand._recipe is None:
                self._recipe = None

    @classmethod
    def of(cls, formula: sp.Expr | int) -> Coefficient:
        exact = sp.Integer(formula) if isinstance(formula, int) else formula
        return cls(ball(exact), lambda: exact)

    def __add__(self, other: Coefficient) -> Coefficient:
        return Coefficient(self.ball + other.ball, operator.add, self, other)

    def __mul__(self, other: Coefficient) -> Coefficient:
        return Coefficient(self.ball * other.ball, operator.mul, self, other)

    @cached_property
    def formula(self) -> sp.Expr | None:
        return self._recipe(*(operand.formula for operand in self._operands)) if self._recipe else None

    def is_zero(self) -> bool:
        if self.ball.is_zero():
            return True
        if self._recipe is None or not self.ball.contains(0) or not self.ball.is_finite():
            return False
        return compare(self.formula, sp.S.Zero) == 0
