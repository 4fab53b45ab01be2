"""The Typer application: a function for each command, in the module of its name."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from verify.judge.results import Status
from verify.language.errors import CaseError, DeadlineError, FaultError


def build_app(commands: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    for name in commands:
        if find_spec(f"verify.cli.{name}"):
            app.command(name)(_with_messages(getattr(import_module(f"verify.cli.{name}"), name)))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"bayes-verify {version('bayes-verify')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Check Bayesian calculations: closed forms, proved digits and convergence tables.

    \b
    Start with an example:
      bayes-verify examples parabolic-prior
      bayes-verify check parabolic-prior.toml
    """


def _with_messages(command: Callable[..., None]) -> Callable[..., None]:
    """Give each error that a command can meet one message and its exit status, with no traceback."""

    @functools.wraps(command)
    def guarded(**options: object) -> None:
        try:
            command(**options)
        except CaseError as error:
            _stop(f"error: {error}", Status.BAD_INPUT)
        except DeadlineError as error:
            _stop(f"undecided: {error}", Status.UNDECIDED)
        except FaultError as error:
            details = f"\n{error.details}" if os.environ.get("BAYES_VERIFY_DEBUG") else ""
            _stop(f"error: {error}{details}", Status.FAULT)
        except (typer.Exit, typer.Abort, typer.BadParameter, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("BAYES_VERIFY_DEBUG"):
                raise
            _stop(f"error: {FaultError(f'{type(error).__name__}: {error}')}", Status.FAULT)

    return guarded


def _stop(message: str, status: Status) -> None:
    print("".join(char if char.isprintable() or char == "\n" else " " for char in message), file=sys.stderr)
    raise typer.Exit(status)
