"""The worker's side of the pipes."""

from __future__ import annotations

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from verify.api.worker import receive, send
from verify.language.errors import CaseError, FaultError
from verify.model.budget import OutOfTime, within

if TYPE_CHECKING:
    from verify.api.case import Request
    from verify.judge.solver import Solver

# Solvers keep their nodes and derivations; this many is enough to grade or compare without redoing them.
_KEPT_CASES = 32
# SymPy makes many short-lived objects and few cycles, so collecting less often saves a tenth of the time.
_COLLECT_EVERY = 50_000
# Formulas are limited in depth when read, but SymPy takes many frames for each level.
_RECURSION_LIMIT = 4000

Reply = Callable[[str, object], None]


def serve() -> None:
    # Ctrl-C goes to the whole process group; the caller decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.setrecursionlimit(_RECURSION_LIMIT)
    sys.set_int_max_str_digits(0)
    # A limit that lands in a finaliser is lost there, and is simply raised again a moment later.
    sys.unraisablehook = lambda lost: None if lost.exc_type is OutOfTime else sys.__unraisablehook__(lost)
    gc.disable()
    import_module("verify.judge.check")
    gc.freeze()
    gc.set_threshold(_COLLECT_EVERY)
    gc.enable()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    # A time limit interrupts this thread at any line, so another does the writing.
    threading.Thread(target=_speak, args=(replies, pipe), daemon=True).start()

    def reply(kind: str, content: object) -> None:
        replies.put(pickle.dumps((kind, content)))

    reply("ready", None)
    solvers: dict[object, Solver] = {}
    while True:
        _answer(requests.get(), solvers, reply)


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    while message := receive(sys.stdin.buffer):
        requests.put(message)
    os._exit(0)


def _speak(replies: queue.SimpleQueue[bytes], pipe: Any) -> None:
    try:
        while True:
            send(pipe, replies.get())
    except BrokenPipeError:
        os._exit(0)


def _answer(message: bytes, solvers: dict[object, Solver], reply: Reply) -> None:
    try:
        request, seconds = pickle.loads(message)
        if request.spec is None and request.key not in solvers:
            reply("forgotten", None)
            return
        function = resolve_name(request.function)
        late: tuple[str, object] = ("late", None)
        reply(*within(seconds, lambda: _run(function, request, solvers, reply), late, wall_clock=True))
    except CaseError as error:
        reply("error", error)
    except Exception as error:  # noqa: BLE001 (any other is our fault, and the caller must hear of it)
        reply("error", FaultError(f"{type(error).__name__}: {error}", traceback.format_exc()))


def _run(
    function: Callable[..., Any], request: Request, solvers: dict[object, Solver], reply: Reply
) -> tuple[str, object]:
    from verify.judge.loading import solver_for

    solver = solver_for(request.spec, request.case_seconds) if request.spec else solvers[request.key]
    solvers.pop(request.key, None)
    solvers[request.key] = solver
    if len(solvers) > _KEPT_CASES:
        del solvers[next(iter(solvers))]
    result = function(solver, *request.arguments, **request.options)
    if not isinstance(result, Generator):
        return "done", result
    for update in result:
        reply("update", update)
    return "finished", None
