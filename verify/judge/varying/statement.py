"""What a kind of claim must supply in order to be settled in general."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol

import sympy as sp

from verify.exact.facts import Facts
from verify.judge.results import Finding
from verify.judge.solver import Solver
from verify.judge.wording import weakest_kind
from verify.model.data import Data
from verify.model.evidence import Diverges, Estimate, Evidence


class Statement(Protocol):
    """A claim about one answer, with no data put in."""

    @property
    def formulas(self) -> Sequence[sp.Expr]:
        """What the answer is made of. Its data names are the ones that vary."""

    def needs(self, solver: Solver) -> Iterable[sp.Basic]:
        """Conditions on the names without which the answer means nothing."""

    def judge(self, solver: Solver) -> Finding:
        """The finding where every name has a value."""

    def is_rigorous(self, solver: Solver) -> bool:
        """Whether the true values that `judge` used rest on algebra or ball arithmetic."""

    def proves(self, solver: Solver, facts: Facts) -> bool:
        """Whether algebra shows it for all values of the solver's symbols that `facts` admit."""

    def true_formulas(self, solver: Solver) -> Sequence[sp.Expr]:
        """The truth in symbols, as far as it is known: a source of special values and of conditions."""

    def may_fail(self, solver: Solver, data: Data) -> bool:
        """False where the answer is undefined at `data`, or where the solver's closed form agrees with it."""


def is_proof(evidence: Evidence) -> bool:
    return evidence.proved if isinstance(evidence, Diverges) else weakest_kind(evidence) is not Estimate
