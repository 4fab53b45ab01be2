"""A case and its claims as they were read: SymPy formulas in the case's names, with no data put in."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

import sympy as sp

from verify.model.data import Data
from verify.model.families import Family
from verify.model.measure import Span


@dataclass(frozen=True)
class Number:
    """A number or formula as written.

    One that is read as rounded has the `unit` of its last digit: 0.5714 has 1/10000, as does 57.14%.
    """

    value: sp.Expr
    unit: sp.Rational | None = None


@dataclass(frozen=True)
class Named:
    """A family with its arguments in the family's own order and form (`Family.bind` gives them).

    `written` keeps them as typed, each under its name, such as ("var", 4) for an sd of 2.
    """

    family: Family
    arguments: tuple[sp.Expr, ...]
    written: tuple[tuple[str, Number], ...]


@dataclass(frozen=True)
class Term:
    """One component of a mixture, row of a table (the family Point) or piece of a formula.

    A formula's `weight` is 1, or in a claim its leading decimal constant. `spans` has one span a
    variable, from `on`; it is empty for a family that is not truncated, and for a claim without `on`.
    """

    weight: Number
    shape: Named | sp.Expr
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Distribution:
    """`variables ~ terms`. In a likelihood, `observed` is the event of a censored observation."""

    variables: tuple[sp.Symbol, ...]
    terms: tuple[Term, ...]
    observed: sp.Basic | None = None


@dataclass(frozen=True)
class Problem:
    """A likelihood factor is a `Distribution` of data, or the likelihood function itself.

    A plain integral is a `Distribution` of its variable with formula terms. A name defined by a formula
    in other names appears in no formula here: it has been replaced by its entry in `definitions`.
    """

    title: str
    source: str
    priors: tuple[Distribution, ...]
    likelihood: tuple[Distribution | sp.Expr, ...]
    integral: Distribution | None
    assumptions: tuple[sp.Basic, ...]
    data: Data
    names: dict[str, sp.Symbol]
    definitions: dict[str, sp.Expr]

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        statements = (self.integral,) if self.integral else self.priors
        return tuple(variable for statement in statements for variable in statement.variables)


@dataclass(frozen=True)
class Quantity:
    """What a claim is about; `quantities.QUANTITIES` says which fields each name takes.

    `subjects` holds the parameter named, the formula of `E`, the event of `P`, the data name of
    `predictive_mean`, or the two of `cov`. `level` is a probability, or the point of `pdf` and `cdf`.
    `changes` gives other data names new values for a predictive quantity.
    """

    name: str
    prior: bool = False
    subjects: tuple[sp.Basic, ...] = ()
    level: sp.Expr | None = None
    changes: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class EstimatorRun:
    """An estimator's output as a quantity, such as `midpoint(mean, n=10)`."""

    method: str
    target: Quantity
    n: int | None = None
    step: sp.Expr | None = None
    on: tuple[sp.Expr, sp.Expr] | None = None
    exact_marginal: bool = False
    rng: str | None = None
    seed: int | None = None
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class Intervals:
    """`[a, b]`, or `[a, b] U [c, d]`."""

    parts: tuple[tuple[Number, Number], ...]


@dataclass(frozen=True)
class NumberSet:
    """`{0, 1}`: all of the modes."""

    members: tuple[Number, ...]


@dataclass(frozen=True)
class Coordinates:
    """`(a, b)`: a joint mode."""

    values: tuple[Number, ...]


class Word(Enum):
    UNDEFINED = "undefined"
    IMPROPER = "improper"


Answer = Number | Intervals | NumberSet | Coordinates | Word | Distribution
Relation = Literal["=", "≈", "∝", "<", "<=", ">", ">=", "!="]


@dataclass(frozen=True)
class Claim:
    """`quantity relation answer`. A chain such as `= 8/14 = 0.5714` has several answers, and all must hold.

    `reading` is the claim in our own notation, to show how it was read.
    """

    text: str
    quantity: Quantity | EstimatorRun
    relation: Relation
    answers: tuple[Answer, ...]
    tolerance: sp.Expr | None = None
    reading: str = ""
