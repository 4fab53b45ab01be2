"""Checks for the test suites of integrators and samplers."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verify.testing.assertions import assert_claim, assert_close, assert_draws_match
    from verify.testing.convergence import assert_converges

__all__ = ["assert_claim", "assert_close", "assert_converges", "assert_draws_match"]


def __getattr__(name: str) -> object:
    """Names load on first use, since pytest imports this package for its plugin on every run."""
    if name not in __all__:
        raise AttributeError(f"module 'verify.testing' has no attribute {name!r}")
    return getattr(
        import_module(f"verify.testing.{'convergence' if name == 'assert_converges' else 'assertions'}"), name
    )
