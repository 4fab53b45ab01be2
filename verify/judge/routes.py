"""Running tasks on the routes: each in limited time, once, and checked against another route."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from flint import arb

from verify.exact.route import ExactRoute
from verify.judge.numbers import as_ball, digits_text, good_digits
from verify.judge.results import DEFAULT_SECONDS, RoutesDisagreeError
from verify.model.budget import within
from verify.model.data import RowSum
from verify.model.evidence import (
    Diverges,
    Enclosure,
    Estimate,
    Evidence,
    Exact,
    Points,
    Region,
    Unknown,
    Value,
)
from verify.model.measure import Measure
from verify.model.regions import density_at
from verify.model.tasks import Integral, MarginalDensity, Task, is_numeric
from verify.reference.route import ReferenceRoute

if TYPE_CHECKING:
    from verify.enclosure.route import EnclosureRoute
    from verify.judge.several.route import Several
    from verify.judge.solver import Solver

# Enough for the usual claim of up to 25 digits, so that one pass serves all of a case's claims.
USUAL_DIGITS = 32
# A cross-check, or a guess for a bracket, needs far fewer.
CHECK_DIGITS = 15
# With several variables, claims seldom have more digits than a cubature gives, and each digit costs more.
_SEVERAL_DIGITS = 18
# Beyond this, a route is slow because of the digits, and its time-out says nothing of the measure.
_MANY_DIGITS = 100
# The reference's error is a cautious guess; only a gap this many times wider is surely our fault.
_DISAGREEMENT = 1000
# Each attempt's share of the case's time. The cheap and likely ones must leave time for the rest.
_SHARES = {"exact": 1 / 15, "cross-check": 1 / 60, "enclosure": 1 / 8, "cubature": 1 / 8, "reference": 1 / 4}
# Many rows of data, or several variables, make the numeric routes slow even where they succeed.
_SLOW_SCALE = {"enclosure": 4 / 3, "reference": 2}
# Tasks on one measure are alike: each time-out leaves a route this much of its share for the next.
_AFTER_TIME_OUT = 1 / 4

NO_VALUE = Unknown("a name in it has no value")


def _has_rows(task: Task) -> bool:
    return any(piece.density.has(RowSum) for piece in task.measure.pieces)


class Routes:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._found: dict[tuple[str, Task], tuple[int, Evidence]] = {}
        self._time_outs: Counter[tuple[str, Measure]] = Counter()
        self._checked: set[Task] = set()

    def exact(self, task: Task, *, last_resort: bool = False) -> Evidence:
        if not self._solver.symbolic:
            return Unknown("algebra is switched off")
        if len(task.measure.variables) > 1:
            return self._attempt("exact", task, 0, lambda: self._several.exact(task), scale=4)
        if isinstance(task, MarginalDensity):
            return Exact(density_at(task.measure, task.value))
        found = self._attempt("exact", task, 0, lambda: self._exact.solve(task))
        if last_resort and isinstance(found, Unknown) and is_numeric(task):
            hopeful = self._attempt("exact", task, 1, lambda: self._exact.solve(task, last_resort=True))
            # SymPy's own integrals count only once quadrature agrees with them.
            check = self.reference(task, USUAL_DIGITS)
            comparable = isinstance(hopeful, Exact) and isinstance(check, Estimate) and self._balls(hopeful)
            if comparable and self._agree(hopeful, check):
                return hopeful
            self._found["exact", task] = (1, found)
        return found

    def reference(self, task: Task, digits: int, *, attempt: str = "reference") -> Evidence:
        if not is_numeric(task):
            return NO_VALUE
        if len(task.measure.variables) > 1:
            return self._attempt(attempt, task, digits, lambda: self._several.reference(task, digits))
        if isinstance(task, MarginalDensity):
            return Exact(density_at(task.measure, task.value))
        return self._attempt(attempt, task, digits, lambda: self._reference.solve(task, digits))

    def enclosure(self, task: Task, digits: int) -> Evidence:
        if not is_numeric(task):
            return NO_VALUE
        if len(task.measure.variables) > 1:
            return self._attempt("enclosure", task, digits, lambda: self._several.enclosure(task, digits))
        # A root or a maximum needs its guess; an integral can be enclosed without waiting long for one.
        attempt = "cross-check" if isinstance(task, Integral) else "reference"
        guess = self.reference(task, CHECK_DIGITS, attempt=attempt)
        if isinstance(guess, Diverges | Exact):
            return guess
        hint = guess if isinstance(guess, Estimate | Region) else None
        return self._attempt("enclosure", task, digits, lambda: self._enclosure.solve(task, digits, hint))

    def strongest(self, task: Task, digits: int) -> Evidence:
        """A closed form if there is one, or else the best that numbers give."""
        found = self.exact(task)
        if isinstance(found, Unknown):
            return self.numeric(task, digits) if is_numeric(task) else found
        if is_numeric(task):
            if self._sharpness(found) == 0 and not isinstance(
                fallback := self.numeric(task, digits), Unknown
            ):
                return fallback
            self._cross_check(task, found)
        return found

    def unchecked(self, task: Task, digits: int) -> Evidence:
        """As `strongest` without the second route, for the many alike integrals of a search."""
        found = self.exact(task)
        if isinstance(found, Unknown) and is_numeric(task) and len(task.measure.variables) == 1:
            found = self._attempt("enclosure", task, digits, lambda: self._enclosure.solve(task, digits))
        return found if self._sharpness(found) >= digits - 2 else self.strongest(task, digits)

    def unreduced(self, task: Task, digits: int) -> Evidence:
        """For the many alike integrals of a search over several variables."""
        if not (isinstance(task, Integral) and is_numeric(task)):
            return NO_VALUE
        return self._attempt("cubature", task, 0, lambda: self._several.unreduced(task))

    def numeric(self, task: Task, digits: int) -> Evidence:
        """An enclosure if it is sharp enough, or else the sharpest evidence."""
        asked = max(digits, CHECK_DIGITS if _has_rows(task) else USUAL_DIGITS)
        if len(task.measure.variables) > 1:
            asked = max(digits, _SEVERAL_DIGITS)
        enclosed = self.enclosure(task, asked)
        if not isinstance(enclosed, Unknown):
            self._cross_check(task, enclosed)
            if self._sharpness(enclosed) >= digits - 1:
                return enclosed
        estimated = self.reference(task, asked)
        if isinstance(estimated, Unknown):
            estimated = self._found.get(("reference", task), (0, estimated))[1]
        if isinstance(enclosed, Unknown) or self._sharpness(estimated) > self._sharpness(enclosed) + 1:
            return estimated
        return enclosed

    @cached_property
    def _exact(self) -> ExactRoute:
        return ExactRoute(self._solver.known)

    @cached_property
    def _reference(self) -> ReferenceRoute:
        return ReferenceRoute()

    @cached_property
    def _enclosure(self) -> EnclosureRoute:
        from verify.enclosure.route import EnclosureRoute

        return EnclosureRoute()

    @cached_property
    def _several(self) -> Several:
        from verify.judge.several.route import Several

        return Several(self._solver)

    def _attempt(
        self, name: str, task: Task, digits: int, work: Callable[[], Evidence], scale: int = 1
    ) -> Evidence:
        known_digits, known = self._found.get((name, task), (-1, None))
        if known is not None and known_digits >= digits:
            return known
        if name == "cross-check" and ("reference", task) in self._found:
            return self._found["reference", task][1]
        late: Evidence = Unknown(f"the {name} route ran out of time")
        if self._solver.hurried and name != "reference":
            return known or late
        found = within(self._limit(name, task, digits) * scale, work, late)
        if found is late and digits <= _MANY_DIGITS:
            self._time_outs[name, task.measure] += 1
        if isinstance(found, Unknown) and known is not None:
            found = known
        self._found[name, task] = (digits, found)
        return found

    def _limit(self, name: str, task: Task, digits: int) -> float:
        solver = self._solver
        if solver.hurried:
            return solver.seconds
        is_slow = _has_rows(task) or len(task.measure.variables) > 1 or digits > _MANY_DIGITS
        share = _SHARES[name] * (_SLOW_SCALE.get(name, 1) if is_slow else 1)
        seconds = solver.seconds * share
        if name == "reference":
            # No route comes after it, so under a short deadline it has no time to leave.
            seconds = max(seconds, min(solver.seconds, DEFAULT_SECONDS * share))
        return seconds * _AFTER_TIME_OUT ** self._time_outs[name, task.measure]

    def _balls(self, evidence: Evidence) -> list[arb] | None:
        """The evidence's numbers as balls, in order; None if one cannot be evaluated."""
        values: list[Value] = []
        if isinstance(evidence, Region):
            values = [end for part in evidence.parts for end in part]
        elif isinstance(evidence, Points):
            values = [coordinate for point in evidence.points for coordinate in point]
        elif isinstance(evidence, Exact | Enclosure | Estimate):
            values = [evidence]
        balls = []
        for value in values:
            number = self._solver.evaluated(value, CHECK_DIGITS)
            if isinstance(number, Unknown):
                return None
            if isinstance(number, Enclosure | Estimate):
                balls.append(as_ball(number))
        return balls

    def _sharpness(self, evidence: Evidence) -> float:
        """The good digits of the least accurate number; about 0, its decimal places count instead."""
        balls = None if isinstance(evidence, Unknown) else self._balls(evidence)
        if balls is None:
            return 0
        each = (good_digits(arb(1, ball.rad()) if ball.contains(0) else ball) for ball in balls)
        return max(0.1, min(each, default=float("inf")))

    def _agree(self, rigorous: Evidence, check: Evidence) -> bool:
        if isinstance(check, Diverges) or isinstance(rigorous, Diverges):
            both = isinstance(check, Diverges) and isinstance(rigorous, Diverges)
            return both or (isinstance(check, Diverges) and not check.proved)
        ours, theirs = self._balls(rigorous) or [], self._balls(check) or []
        widened = [arb(ball.mid(), ball.rad() * _DISAGREEMENT + abs(ball.mid()) * 1e-13) for ball in theirs]
        # The reference may list a near tie as a further mode, so it only has to include the proved ones.
        return not widened or all(any(ball.overlaps(other) for other in widened) for ball in ours)

    def _cross_check(self, task: Task, rigorous: Evidence) -> None:
        if task in self._checked:
            return
        check = self.reference(task, CHECK_DIGITS, attempt="cross-check")
        if not isinstance(check, Unknown) and not self._agree(rigorous, check):
            shown = [
                ", ".join(digits_text(b, 17) for b in self._balls(e) or []) or "no value"
                for e in (rigorous, check)
            ]
            raise RoutesDisagreeError(
                f"two routes disagree on {type(task).__name__}: {shown[0]} by proof, {shown[1]} by quadrature"
            )
        self._checked.add(task)
