"""Check Bayesian calculations symbolically and numerically."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verify.api.case import Case, load
    from verify.api.grading import grade
    from verify.judge.results import Verdict
    from verify.language.errors import CaseError, DeadlineError, FaultError

__all__ = ["Case", "CaseError", "DeadlineError", "FaultError", "Verdict", "grade", "load"]

# Names load on first use, so that the command and the pytest plugin start at once.
_HOMES = {
    "Case": "verify.api.case",
    "load": "verify.api.case",
    "grade": "verify.api.grading",
    "Verdict": "verify.judge.results",
    "CaseError": "verify.language.errors",
    "DeadlineError": "verify.language.errors",
    "FaultError": "verify.language.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'verify' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
