"""A case, and everything that can be asked of it."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from verify.api import worker as workers
from verify.api.checking import check_claims
from verify.api.shown import CaseResult, Derived, Picture, Shown, ShownClaim
from verify.files.case import load_spec, spec_from
from verify.judge.draws.results import DEFAULT_FALSE_ALARM
from verify.judge.results import DEFAULT_SECONDS
from verify.language.errors import CaseError, DeadlineError
from verify.model.spec import CaseSpec

if TYPE_CHECKING:
    from verify.judge.draws.posterior import Posterior
    from verify.judge.results import ReferenceValue

# An estimator at the largest size allowed takes a few minutes.
LONG_RUN_SECONDS = 3600.0
# The default deadline is for up to this many digits, and grows in proportion beyond them.
_ORDINARY_DIGITS = 100
_NOTHING = object()


@dataclass(frozen=True)
class Request:
    """A call of `function(solver, ...)` in the worker. `spec` is sent only if the worker lacks that case."""

    function: str
    key: object
    spec: CaseSpec | None
    case_seconds: float
    arguments: tuple[object, ...]
    options: Mapping[str, object]


class Case:
    """A Bayesian problem or a plain integral, written in the case language.

    The keywords are the keys of a case file. `timeout` is the seconds allowed for each call. The formulas
    are read when first used, and bad input then raises `CaseError`.
    """

    def __init__(
        self,
        *,
        prior: str | Sequence[str] | None = None,
        likelihood: str | Sequence[str] | None = None,
        integral: str | None = None,
        data: Mapping[str, object] | None = None,
        assume: str | Sequence[str] | None = None,
        claims: str | Sequence[str] | None = None,
        title: str | None = None,
        source: str | None = None,
        timeout: float = DEFAULT_SECONDS,
    ) -> None:
        keys = {"prior": prior, "likelihood": likelihood, "integral": integral, "data": data}
        keys |= {"assume": assume, "claims": claims, "title": title, "source": source}
        self._set(
            spec_from({key: value for key, value in keys.items() if value is not None}, Path()), None, timeout
        )

    @classmethod
    def of(cls, spec: CaseSpec, *, path: Path | None = None, timeout: float = DEFAULT_SECONDS) -> Case:
        case = cls.__new__(cls)
        case._set(spec, path, timeout)
        return case

    def _set(self, spec: CaseSpec, path: Path | None, timeout: float) -> None:
        if not timeout > 0:
            raise CaseError(f"the timeout must be a positive number of seconds, not {timeout}")
        self.spec = spec
        self.path = path
        self.timeout = timeout
        self._key = os.urandom(16)

    def __repr__(self) -> str:
        return f"<Case {self.spec.title or self.path or self.spec.integral or '; '.join(self.spec.prior)}>"

    def with_data(self, **data: object) -> Case:
        """The same case with these data names given new values."""
        changed = dict(spec_from({"prior": "-", "data": data}, Path()).data)
        spec = replace(self.spec, data=tuple((dict(self.spec.data) | changed).items()))
        return Case.of(spec, path=self.path, timeout=self.timeout)

    @overload
    def check(self, claim: str, *, hints: bool = False, timeout: float | None = None) -> ShownClaim: ...

    @overload
    def check(
        self,
        claim: list[str] | tuple[str, ...] | None = None,
        *,
        hints: bool = False,
        timeout: float | None = None,
    ) -> CaseResult: ...

    def check(
        self, claim: str | Iterable[str] | None = None, *, hints: bool = False, timeout: float | None = None
    ) -> ShownClaim | CaseResult:
        """The verdict on one claim, or on several: by default the case's own.

        Among several, one that cannot be read gets an `error` and the rest still run. With `hints`, a
        refuted claim is told its likely slip but not the true value.
        """
        seconds = self.timeout if timeout is None else timeout
        case = self._allowing(timeout)
        if isinstance(claim, str):
            return check_claims(case, [claim], seconds, hints=hints, alone=True).claims[0]
        return check_claims(case, list(self.spec.claims if claim is None else claim), seconds, hints=hints)

    def derive(self, quantity: str, *, general: Iterable[str] = (), timeout: float | None = None) -> Any:
        """The closed form as `.formula`, or None, with its `.steps`. The `general` names stay symbols."""
        names = (general,) if isinstance(general, str) else tuple(general)
        formula = self.run("verify.judge.derivation:closed_form", quantity, names, timeout=timeout)
        return Derived(
            formula, partial(self.run, "verify.judge.derivation:derive", quantity, names, timeout=timeout)
        )

    def reference(self, quantity: str, *, digits: int = 30, timeout: float | None = None) -> ReferenceValue:
        """The quantity by quadrature, as an mpmath number in `.value`."""
        case = self._allowing(timeout, digits)
        found: ReferenceValue = case.run(
            "verify.judge.key:reference_value", quantity, digits, timeout=timeout
        )
        return found

    def _allowing(self, timeout: float | None, digits: int = 0) -> Case:
        """The case with the longer time that one call has, so that each route's share grows with it."""
        if timeout is None and self.timeout == DEFAULT_SECONDS:
            timeout = DEFAULT_SECONDS * digits / _ORDINARY_DIGITS
        if timeout is None or timeout <= self.timeout:
            return self
        patient = copy.copy(self)
        patient.timeout = timeout
        return patient

    @property
    def _unhurried(self) -> float:
        """The time for work whose size the caller chose, which the default deadline must not cut short."""
        return LONG_RUN_SECONDS if self.timeout == DEFAULT_SECONDS else self.timeout

    def estimate(self, quantity: str, *, timeout: float | None = None, **options: Any) -> Any:
        """What the estimator `method` gives at size `n`, as `.value`."""
        seconds = self._unhurried if timeout is None else timeout
        return self.run("verify.judge.estimation:estimate", quantity, timeout=seconds, **options)

    def converge(self, quantity: str | None = None, *, timeout: float | None = None, **options: Any) -> Any:
        """Each estimator's error against n."""
        if timeout is None and not {"n", "replicates"}.isdisjoint(options):
            timeout = self._unhurried
        found = self.run("verify.judge.convergence:converge", quantity, timeout=timeout, **options)
        return Shown(found, "verify.report.convergence:convergence_document")

    def solve(
        self,
        quantities: Iterable[str] = (),
        *,
        digits: int = 30,
        steps: bool = False,
        timeout: float | None = None,
    ) -> Any:
        """The answer key: each quantity's closed form and digits, and with `steps` its derivation."""
        asked = (quantities,) if isinstance(quantities, str) else tuple(quantities)
        case = self._allowing(timeout, digits)
        found = case.run("verify.report.solution:solution", asked, digits, steps=steps, timeout=timeout)
        return Shown(found, "verify.report.key:solution_document")

    def posterior(self, *, timeout: float | None = None) -> Posterior:
        """The posterior's vectorised `log_density`, `cdf` and `quantile`, and exact `draws`."""
        found: Posterior = self.run("verify.judge.draws.posterior:posterior_of", timeout=timeout)
        return found

    def check_draws(
        self, draws: Any, *, false_alarm: float = DEFAULT_FALSE_ALARM, timeout: float | None = None
    ) -> Any:
        """Whether draws come from the posterior, with what is off if they do not.

        `draws` is an array (with an axis of chains, if there are several), a mapping from parameters to
        arrays, a data frame, or the paths of files.
        """
        paths = [draws] if isinstance(draws, str | os.PathLike) else draws
        function = "verify.judge.draws.check:check_arrays"
        if isinstance(paths, list | tuple) and paths and all(isinstance(p, str | os.PathLike) for p in paths):
            function, draws = "verify.judge.draws.check:check_files", [Path(p).absolute() for p in paths]
        elif isinstance(draws, Mapping) or hasattr(draws, "__array__"):
            import numpy as np

            # Plain arrays spare the worker from importing pandas or xarray.
            named = isinstance(draws, Mapping) or hasattr(draws, "columns")
            draws = {str(k): np.asarray(v) for k, v in draws.items()} if named else np.asarray(draws)
        found = self.run(function, draws, false_alarm=false_alarm, timeout=timeout)
        return Shown(found, "verify.report.draws:draws_document")

    def compare(
        self, *others: Case, conjugate: bool = False, digits: int = 8, timeout: float | None = None
    ) -> Any:
        """This posterior beside the others'; `conjugate` adds that of the matching conjugate prior."""
        specs = tuple(other.spec for other in others)
        function = "verify.judge.comparison.table:compare"
        found = self.run(function, specs, conjugate=conjugate, digits=digits, timeout=timeout)
        return Shown(found, "verify.report.comparison:comparison_document")

    def report(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write a report as HTML, LaTeX or Markdown, by the suffix. Returns it and any figures beside it."""
        from verify.api.reporting import Report

        return Report(self).write(Path(path))

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        kind: str = "posterior",
        timeout: float | None = None,
    ) -> Picture | None:
        """Draw a figure into a PNG, SVG or PDF file; with no path, return it for Jupyter to show."""
        from verify.files.output import write_output
        from verify.report.plots.formats import image_format

        format = "png" if path is None else image_format(Path(path))
        image = self.run("verify.report.plots.case:plot_file", kind, format, timeout=timeout)
        if path is None:
            return Picture(image)
        write_output(Path(path), image, self.inputs)
        return None

    @property
    def inputs(self) -> list[Path]:
        """The files that the case is read from, which no output may overwrite."""
        from verify.files.output import data_files

        return [*([self.path] if self.path else []), *data_files(self.spec)]

    def run(
        self,
        function: str,
        *arguments: object,
        on_update: Callable[[Any], object] | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> Any:
        """Call `function(solver, *arguments, **options)`, named as "module:name", in a worker.

        A generator's values go to `on_update` and its last is returned, even if the time runs out later.
        Otherwise running out of time raises `DeadlineError`.
        """
        seconds = self.timeout if timeout is None else timeout
        latest = _NOTHING

        def updated(value: object) -> None:
            nonlocal latest
            latest = value
            if on_update:
                on_update(value)

        request = Request(function, (self._key, self.timeout), None, self.timeout, arguments, options)
        worker = workers.borrow()
        try:
            kind = "forgotten"
            if request.key in worker.known_cases:
                kind, content = worker.call(request, seconds, updated)
            if kind == "forgotten":
                worker.known_cases.add(request.key)
                kind, content = worker.call(replace(request, spec=self.spec), seconds, updated)
        except DeadlineError:
            if latest is _NOTHING:
                raise
            return latest
        finally:
            workers.give_back(worker)
        if kind == "error":
            raise content
        if kind == "late" and latest is _NOTHING:
            raise DeadlineError(f"no answer within {seconds:g} s; allow more with a longer timeout")
        return content if kind == "done" else None if latest is _NOTHING else latest


def load(path: str | os.PathLike[str], *, timeout: float = DEFAULT_SECONDS) -> Case:
    """The case in a TOML file."""
    return Case.of(load_spec(Path(path)), path=Path(path), timeout=timeout)
