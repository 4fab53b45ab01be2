"""Finding a point at which two densities surely differ, and saying so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp
from flint import arb, ctx

from verify.judge.numbers import digits_text, good_digits
from verify.judge.shapes.claimed import limits
from verify.judge.shapes.probes import Probe
from verify.judge.varying.scope import values_text
from verify.model.balls import ball
from verify.model.statements import Number

_PRECISIONS = (192, 2048)
_SHOWN_DIGITS = (5, 10, 20, 45)
_CONVINCING_DIGITS = 28
# A point where the density is this much below its highest is named only if no other will do.
_REMOTE = 20
_MAX_PLAIN_LENGTH = 9


@dataclass(frozen=True)
class _Reading:
    """`claimed` allows for all numbers that round to those written, and `written` takes them as they are."""

    probe: Probe
    true: arb
    claimed: arb
    written: arb

    @property
    def place(self) -> str:
        return values_text(self.probe.point)

    @property
    def is_plain(self) -> bool:
        is_clear = self.written.is_zero() or not self.written.contains(0)
        return is_clear and all(len(str(value)) <= _MAX_PLAIN_LENGTH for value in self.probe.point.values())

    @property
    def noun(self) -> str:
        return "density" if self.probe.continuous else "probability"


@dataclass(frozen=True)
class Comparison:
    """`unknowns` are the claim's rounded numbers, and `subject` is "posterior" or "prior"."""

    probes: Sequence[Probe]
    unknowns: Mapping[sp.Symbol, Number]
    subject: str

    def difference(self, mass: arb | None) -> str | None:
        """Why the densities differ. Without the true one's `mass`, only their shapes are compared."""
        for bits in _PRECISIONS:
            with ctx.workprec(bits):
                readings = self._readings()
                found = self._in_height(readings, mass) if mass is not None else None
                if found := found or self._in_support(readings) or self._in_shape(readings):
                    return found
        return None

    def plainly_differ(self) -> bool:
        """Whether one quick look tells the shapes apart."""
        with ctx.workprec(_PRECISIONS[0]):
            return self._in_shape(self._readings()) is not None

    def agree(self) -> bool:
        """Whether the densities, as written, have one ratio at all probes to many digits."""
        with ctx.workprec(_PRECISIONS[0]):
            readings = [
                each for each in self._readings() if not (each.true.is_zero() and each.written.is_zero())
            ]
            ratios = [each.written / each.true for each in readings]
            sharp = [
                ratio for ratio in ratios if ratio.is_finite() and good_digits(ratio) > _CONVINCING_DIGITS
            ]
            enough = len(sharp) > max(1, len(self.probes) // 2)
            return enough and all(each.overlaps(sharp[0]) for each in sharp) and not self._hides_a_term()

    def _hides_a_term(self) -> bool:
        """Whether a term of some sum is too small, at every probe, for agreement to say anything of it."""
        written = {name: ball(number.value) for name, number in self.unknowns.items()}
        seen: dict[tuple[sp.Expr, sp.Expr], bool] = {}
        for probe in self.probes:
            place = {**probe.place(), **written}
            for whole in sp.Tuple(probe.true, probe.claimed, probe.rangeless).atoms(sp.Add):
                least = abs(ball(whole, place)) * arb(2) ** (-_PRECISIONS[-1] // 2)
                for term in whole.args:
                    seen[whole, term] = seen.get((whole, term), False) or not abs(ball(term, place)) < least
        return not all(seen.values())

    def _readings(self) -> list[_Reading]:
        """Plain points in the bulk of the distribution first, since a reader can check those."""
        written = {name: ball(number.value) for name, number in self.unknowns.items()}
        boxes = {name: arb.union(*map(ball, limits(number))) for name, number in self.unknowns.items()}
        rounded = any(number.unit for number in self.unknowns.values())
        readings = []
        for probe in self.probes:
            true, claimed = probe.balls(boxes)
            if claimed.is_finite() and (true > 0 or true.is_zero()):
                readings.append(
                    _Reading(probe, true, claimed, probe.balls(written)[1] if rounded else claimed)
                )
        plain = [each.true.mid() for each in readings if each.is_plain]
        least = max(plain, default=arb(0)) / _REMOTE
        return sorted(readings, key=lambda each: (not each.is_plain, not each.true > least))

    def _in_height(self, readings: Sequence[_Reading], mass: arb) -> str | None:
        for each in readings:
            if not each.claimed.overlaps(true := each.true / mass):
                ours, theirs = _told_apart(true, each.written)
                return (
                    f"At {each.place} the {self.subject} {each.noun} is {ours}, but the claim gives {theirs}."
                )
        return None

    def _in_support(self, readings: Sequence[_Reading]) -> str | None:
        for each in readings:
            if each.true.is_zero() and not each.claimed.contains(0):
                return f"At {each.place} the {self.subject} {each.noun} is 0, but the claimed one is not."
            if each.true > 0 and each.claimed.is_zero():
                return f"At {each.place} the claimed {each.noun} is 0, but the {self.subject}'s is not."
        return None

    def _in_shape(self, readings: Sequence[_Reading]) -> str | None:
        first = next((each for each in readings if each.true > 0 and not each.claimed.contains(0)), None)
        for each in readings if first else ():
            assert first is not None
            if not (true := each.true / first.true).overlaps(each.claimed / first.claimed):
                ours, theirs = _told_apart(true, each.written / first.written)
                return (
                    f"The {self.subject} {each.noun} at {each.place} is {ours} times that at {first.place}, "
                    f"but the claim makes it {theirs} times."
                )
        return None


def _told_apart(a: arb, b: arb) -> tuple[str, str]:
    texts = [(digits_text(a, digits), digits_text(b, digits)) for digits in _SHOWN_DIGITS]
    nearly = (texts[0][0], f"{texts[0][1]} with an error of {digits_text(b - a, 2)}")
    return next(((ours, theirs) for ours, theirs in texts if ours != theirs), nearly)
