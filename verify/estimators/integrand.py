"""A density and its weights in the coordinates that an estimator works in, a block of points at a time."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from verify.estimators.compiler import ScaledProgram, compile_scaled
from verify.estimators.maps import Axis, chart
from verify.estimators.program import Array
from verify.estimators.sample import Sample
from verify.estimators.shortcuts import UNBOUNDED
from verify.model.conversions import as_mpf

# A block's sum within these bounds has lost nothing to underflow, and its squares do not overflow.
_SAFE_SUM = (1e-120, 1e120)
# Where the formula has no value, as in 0 times infinity at an end, its limit is read off these steps away.
_LIMIT_STEPS = (1e-50, 1e-100)
_RELATIVE_STEP = 2.0**-48
_UNDERFLOW = -700.0
_PROBES = 1000
_TOLERATED_SHARE = 0.02
# The precision of ball arithmetic is shared by all threads, so they compile one at a time.
_compiling = threading.RLock()


@dataclass(frozen=True)
class Integrand:
    """`density` on `axes`, in u or, if `free`, in z. For a search, `with_jacobian` is off.

    With `near_ends` it takes more time, to keep its digits within a rounding of the ends. If `tabled`, its
    fast program takes exp and log from tables.

    A sample's arrays may be buffers that the same thread's next call writes over.
    """

    density: sp.Expr
    axes: tuple[Axis, ...]
    weights: tuple[sp.Basic, ...] = ()
    signed: bool = False
    free: bool = False
    with_jacobian: bool = True
    near_ends: bool = False
    tabled: bool = False
    centre: tuple[float, ...] | None = None
    _compiled: dict[object, ScaledProgram] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def scale(self) -> mpmath.mpf:
        """The constant by which every sample and logarithm is still to be multiplied."""
        return abs(as_mpf(self._program((), fast=True).scale)) or mpmath.mpf(1)

    def sample(self, points: Sequence[Array], mirrored: Sequence[bool] = ()) -> Sample:
        """By the fast program where that stays well within floats, and in logs elsewhere."""
        sample = self._quick_sample(points, mirrored)
        if _SAFE_SUM[0] < abs(sample.total) < _SAFE_SUM[1]:
            return sample
        logs, signs, weights = self.logs(points, mirrored)
        shift = float(np.max(logs, where=np.isfinite(logs), initial=-math.inf))
        return Sample(signs * np.exp(logs - shift if shift > -math.inf else logs), shift, weights)

    def logs(self, points: Sequence[Array], mirrored: Sequence[bool] = ()) -> tuple[Array, Any, list[Any]]:
        """The log of the integrand's size, its sign, and the weights."""
        logs, signs, weights = self._logs(points, mirrored)
        if self.free:
            # Far out in z the parameter overflows, or rounds to the end of its range, where no mass is.
            return np.where(logs < math.inf, logs, -math.inf), np.nan_to_num(signs), weights
        undefined = np.isnan(logs)
        for weight in weights if self.with_jacobian else ():
            undefined |= np.isnan(weight) | (np.isinf(weight) & (logs == -math.inf))
        if not undefined.any():
            return logs, signs, weights
        found = [logs, signs, *map(np.copy, weights)]
        limits = self._limits(points, mirrored)
        logs, signs, *weights = (np.where(undefined, *pair) for pair in zip(limits, found, strict=True))
        return logs, signs, weights

    def departure_from(self, other: Integrand, points: Sequence[Array]) -> float:
        """How far its terms at `points` are from those of `other`, as a share of their size."""
        ours, theirs = self.sample(points), other.sample(points)
        ratio = float(self.scale / other.scale * mpmath.exp(mpmath.mpf(ours.shift) - theirs.shift))
        found, expected = np.array(ours.terms()[0]), np.array(theirs.terms()[0])
        gaps = np.abs(found * ratio - expected).sum(axis=1)
        return float(np.max(gaps / np.abs(expected).sum(axis=1), where=gaps != 0, initial=0))

    def _limits(self, points: Sequence[Array], mirrored: Sequence[bool]) -> list[Any]:
        """As `logs`, just beside the points; the integrand is infinite where it is still growing there."""
        far, near = ([u * (1 + _RELATIVE_STEP) + step for u in points] for step in _LIMIT_STEPS)
        before = self._logs(far, mirrored)[0]
        logs, signs, weights = self._logs(near, mirrored)
        return [np.where(logs > before + math.log(1.5), math.inf, logs), signs, *weights]

    def _quick_sample(self, points: Sequence[Array], mirrored: Sequence[bool]) -> Sample:
        compiled = self._program(mirrored, fast=True)
        factor, exponent, *weights = compiled.program.run(*points)
        mass = _spare([exponent, factor], [*points, *weights], np.broadcast(*points).shape)
        if np.ndim(exponent) == 0:
            shift = float(exponent)
            if mass is not factor:
                mass[...] = factor
        else:
            shift = _shifted_exp(exponent, out=mass)
            if not isinstance(factor, float) or factor != 1:
                mass *= factor
        if self.signed and compiled.scale < 0:
            np.negative(mass, out=mass)
        return Sample(mass, shift + self._offset(compiled), weights)

    def _logs(self, points: Sequence[Array], mirrored: Sequence[bool]) -> tuple[Array, Any, list[Any]]:
        compiled = self._program(mirrored, fast=False)
        factor, exponent, *weights = compiled.program.run(*points)
        logs = np.log(np.abs(factor)) + exponent + self._offset(compiled)
        signs = np.sign(factor) * (-1.0 if compiled.scale < 0 else 1.0) if self.signed else 1.0
        return np.broadcast_to(logs, np.broadcast(*points).shape), signs, weights

    def _offset(self, compiled: ScaledProgram) -> float:
        if compiled not in self._offsets:
            self._offsets[compiled] = float(mpmath.log(abs(as_mpf(compiled.scale)) / self.scale))
        return self._offsets[compiled]

    @cached_property
    def _offsets(self) -> dict[ScaledProgram, float]:
        return {}

    def _program(self, mirrored: Sequence[bool], fast: bool) -> ScaledProgram:
        flips = tuple(mirrored) or (False,) * len(self.axes)
        if (flips, fast) not in self._compiled:
            with _compiling:
                self._compiled.setdefault((flips, fast), self._compile(flips, fast))
        return self._compiled[flips, fast]

    def _compile(self, flips: tuple[bool, ...], fast: bool) -> ScaledProgram:
        coordinates = chart(self.axes, free=self.free, mirrored=flips)
        formula = coordinates.pulled_back(self.density) * (coordinates.jacobian if self.with_jacobian else 1)
        centre = self.centre and [1 - u if flip else u for u, flip in zip(self.centre, flips, strict=True)]
        weights = [coordinates.pulled_back(weight) for weight in self.weights]
        return compile_scaled(
            formula,
            coordinates.inputs,
            also=weights,
            centre=centre,
            signed=self.signed,
            fast_within=(UNBOUNDED if self.free else (0.0, 1.0)) if fast else None,
            near_zero=self.near_ends,
            tabled=self.tabled,
        )


def _shifted_exp(logs: Array, out: Array) -> float:
    """Write exp(logs - shift), and return the shift, which is about the greatest of the logs.

    NumPy's exp is ten times slower where it underflows, so if many points would, they are kept from it.
    """
    probes = logs.ravel()[:: 1 + logs.size // _PROBES]
    shift = float(probes.max())
    if np.count_nonzero(probes > shift + _UNDERFLOW) >= (1 - _TOLERATED_SHARE) * len(probes):
        np.exp(np.subtract(logs, shift, out=out), out=out)
        return shift
    shift = float(logs.max())
    np.exp(np.maximum(np.subtract(logs, shift, out=out), _UNDERFLOW, out=out), out=out)
    out -= np.exp(_UNDERFLOW)
    return shift


def _spare(outputs: Sequence[Any], needed: Sequence[Any], shape: tuple[int, ...]) -> Array:
    """The first of a program's outputs that varies, if it can be written over; that saves cache."""
    first, *others = [output for output in outputs if np.ndim(output)] or [0.0]
    is_free = np.shape(first) == shape and not any(first is array for array in (*others, *needed))
    return first if is_free else np.empty(shape)
