"""Parts that do not reduce, by cubature over their cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations
from typing import TypeVar

import mpmath
import numpy as np
import sympy as sp
from flint import arb

from verify.exact.facts import Facts
from verify.judge.numbers import as_ball, as_estimate
from verify.judge.several.arithmetic import CUBATURE_DIGITS, add
from verify.judge.several.cells import MAX_VARIABLES, NoCells, Part, Variables, cells
from verify.judge.several.formulas import Formulas
from verify.language.errors import CaseError
from verify.model.evidence import Diverges, Estimate, Evidence, Region, Unknown
from verify.model.measure import WHOLE_LINE, Piece, Span
from verify.model.tasks import Hpd, Modes, Quantile
from verify.reference.cubature.cell import Unsettled
from verify.reference.cubature.integrator import Cubature

T = TypeVar("T")

# Above this rounding error, it pays to expand a large data set's density about its peak.
_NOISY = 1e-13
# Where each function with many poles has none.
_POLE_FREE: dict[type, Callable[..., sp.Basic]] = {
    sp.gamma: lambda z: z > 0,
    sp.loggamma: lambda z: z > 0,
    sp.factorial: lambda n: n > -1,
    sp.binomial: lambda n, k: n > -1,
    sp.beta: lambda a, b: (a > 0) & (b > 0),
    sp.polygamma: lambda order, z: z > 0,
    sp.tan: lambda z: (z > -sp.pi / 2) & (z < sp.pi / 2),
}


@dataclass(frozen=True)
class Prepared:
    """A cell's cubature, and the constant that its density leaves out."""

    formulas: Formulas
    cubature: Cubature
    constant: arb


@dataclass
class Numerical:
    """Keeps each cell's nodes, for all of the quantities of one case."""

    _prepared: dict[tuple[Variables, Piece, bool], Prepared] = field(default_factory=dict)
    _integrals: dict[Part, Evidence] = field(default_factory=dict)

    def integral(self, part: Part) -> Evidence:
        def in_order(order: Variables) -> Evidence:
            found = (
                self._over(prepared, _without_hidden_poles(cell))
                for cell, prepared in self._cells(part, order)
            )
            return add(found, CUBATURE_DIGITS, disjoint=True)

        if part not in self._integrals:
            self._integrals[part] = attempted(part, in_order)
        return self._integrals[part]

    def of_marginal(self, task: Quantile | Modes | Hpd, parts: list[Part]) -> Evidence:
        """`parts` add up to the task's measure, up to a constant."""
        # SciPy's root finder is slow to load, and only these tasks need it.
        from verify.reference.cubature.marginal import Marginal, Place
        from verify.reference.cubature.strip import Strip

        def estimate(place: Place) -> Estimate:
            return Estimate(mpmath.mpf(float(place.value)), mpmath.mpf(float(place.error)))

        found: list[tuple[Prepared, arb]] = []
        for part in parts:
            masses = attempted(part, partial(self._masses, part), task.variable)
            if isinstance(masses, Unknown):
                return masses
            found += masses
        log_total = sum((mass for _, mass in found), arb(0)).log()
        try:
            with np.errstate(all="ignore"):
                marginal = Marginal(
                    [Strip(p.cubature, float(p.constant.log() - log_total)) for p, _ in found]
                )
                if isinstance(task, Modes):
                    return Region(tuple((estimate(mode),) * 2 for mode in marginal.modes()))
                if isinstance(task, Hpd):
                    return Region(
                        tuple((estimate(a), estimate(b)) for a, b in marginal.hpd(float(task.level)))
                    )
                side = 1 if task.level > sp.S.Half else -1
                return estimate(marginal.quantile(float(min(task.level, 1 - task.level)), side))
        except Unsettled as reason:
            return Unknown(str(reason))

    def _cells(self, part: Part, order: Variables) -> Iterator[tuple[Part, Prepared]]:
        whole = bool(part.whole_variables)
        for cell in _lattice_cells(part, order) if whole else cells(part, order):
            yield cell, self._prepare(cell, whole)

    def _masses(self, part: Part, order: Variables) -> list[tuple[Prepared, arb]]:
        masses = [(prepared, self._over(prepared, sp.S.One)) for _, prepared in self._cells(part, order)]
        if not all(isinstance(mass, Estimate) for _, mass in masses):
            raise Unsettled("the distribution seems to be improper")
        return [(prepared, as_ball(mass)) for prepared, mass in masses if isinstance(mass, Estimate)]

    def _prepare(self, cell: Part, whole: bool) -> Prepared:
        key = (cell.variables, cell.piece, whole)
        if key not in self._prepared:
            formulas = Formulas(cell, whole=whole)
            plain, constant = formulas.cell()
            cubature = Cubature(plain)
            if len(cubature.peaks) == 1 and cubature.noise > _NOISY:
                centred, centred_constant = formulas.cell(cubature.tops[0].tolist())
                moved = not centred_constant.overlaps(constant)
                if moved and (quieter := Cubature(centred)).noise < cubature.noise / 4:
                    cubature, constant = quieter, centred_constant
            self._prepared[key] = Prepared(formulas, cubature, constant)
        return self._prepared[key]

    @staticmethod
    def _over(prepared: Prepared, formula: sp.Expr) -> Estimate | Diverges:
        if formula.has(sp.oo, -sp.oo, sp.nan):
            sign = {sp.oo: 1, -sp.oo: -1}.get(formula)
            if sign is None and formula is not sp.nan:
                raise Unsettled("the formula to be averaged is infinite where there is mass")
            return Diverges(sign or 0, "the formula to be averaged has no finite value where there is mass")
        weight, constant = (None, arb(1)) if formula == 1 else prepared.formulas.weight(formula)
        found = prepared.cubature.integral(weight)
        if isinstance(found, Diverges):
            return Diverges(found.sign if constant > 0 else -found.sign, found.reason, proved=False)
        return as_estimate(as_ball(found) * prepared.constant * constant)


def _without_hidden_poles(cell: Part) -> sp.Expr:
    """The weight, unless it may have poles that no edge follows: far out, no node would see them."""
    facts = Facts(cell.ranges)
    for node in cell.weight.atoms(*_POLE_FREE):
        if not facts.holds(_POLE_FREE[type(node)](*node.args)):
            raise Unsettled(f"{type(node).__name__} may have a pole where there is mass")
    return cell.weight


def _lattice_cells(part: Part, order: Variables) -> list[Part]:
    count = order[-1]
    span = widened(part.spans[count])
    found = cells(part.over(count, span), order)
    if span.low.free_symbols or span.high.free_symbols or any(cell.spans[count] != span for cell in found):
        raise Unsettled(f"the cubature cannot follow an edge in the whole number {count}")
    return found


def widened(span: Span) -> Span:
    """The real numbers that round to an integer of `span`."""
    return Span(span.low - sp.S.Half, span.high + sp.S.Half)


def _orders(part: Part) -> list[Variables]:
    """Whole numbers go last. Of three variables a scale goes first: given it, the others have light tails.

    Of two, one with a bounded range does: it is the likelier to bend the ridge. Each variable gets a turn at
    going first before any gets a second.
    """
    bounded = any(span.low.is_finite and span.high.is_finite for span in part.piece.spans)
    sorts = len(part.variables) > 2 or bounded
    free_last = sorted(part.variables, key=lambda x: sorts and part.spans[x] == WHOLE_LINE)
    orders = [order for order in permutations(free_last) if part.whole_variables in ([], [order[-1]])]
    return sorted(orders, key=lambda order: [other for other in orders if other[0] == order[0]].index(order))


def attempted(part: Part, work: Callable[[Variables], T], first: sp.Symbol | None = None) -> T | Unknown:
    """`work` in the first order of the variables that allows it, or else why none does."""
    if len(part.variables) > MAX_VARIABLES:
        names = ", ".join(map(str, part.variables))
        return Unknown(
            f"{len(part.variables)} parameters ({names}) are left once the conjugate ones are integrated "
            f"out, and the cubature takes at most {MAX_VARIABLES}"
        )
    if not part.is_numeric:
        return Unknown("the cubature needs a value for every name")
    orders = [
        order for order in _orders(part) if first in (None, order[0]) and order[0] not in part.whole_variables
    ]
    if not orders:
        return Unknown("the cubature sums over at most one whole-number parameter, and only beside another")
    reasons = []
    for order in orders:
        try:
            return work(order)
        except NoCells:
            continue
        except CaseError as error:
            return Unknown(error.message)
        except Unsettled as reason:
            reasons.append(str(reason))
            if len(reasons) == len(order):
                break
    return Unknown(reasons[0] if reasons else "the edge of the region could not be solved for any parameter")
