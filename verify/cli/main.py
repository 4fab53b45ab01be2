"""The entry point. It starts the worker before anything else, so that both processes load at once."""

from __future__ import annotations

import gc
import sys

from verify.api.worker import warm_up

COMMANDS = ("check", "solve", "converge", "compare", "report", "grade", "draws", "examples")
_NO_WORKER = {"--help", "-h", "--version", "examples"}


def main() -> None:
    arguments = sys.argv[1:]
    if len(arguments) > 1 and _NO_WORKER.isdisjoint(arguments):
        warm_up()
    gc.disable()
    from verify.cli.app import build_app

    app = build_app(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)
    gc.freeze()
    gc.enable()
    app(prog_name="bayes-verify")
