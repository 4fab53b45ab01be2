"""The process that does the mathematics, so that a deadline holds even inside a long call into C.

It is a plain subprocess that speaks pickles over its pipes, which needs no `__main__` guard in the
caller's script and works alike on Linux, macOS and Windows.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from verify.language.errors import DeadlineError, FaultError

# The worker stops itself on time; it is killed only if it is stuck in C for this much longer.
GRACE_SECONDS = 0.5
_START_UP_SECONDS = 120
# Waiting in short steps lets Ctrl-C through on Windows.
_POLL_SECONDS = 0.2
_LAUNCH = "import sys; sys.path += sys.argv[1:]; from verify.api.serve import serve; serve()"


class Worker:
    def __init__(self) -> None:
        self.owner = os.getpid()
        # -P keeps the current folder, where a stray random.py may lie, from shadowing any library.
        # -S saves finding the libraries again, since the caller's path is passed on.
        home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120 (pathlib is slow to import)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-S", "-c", _LAUNCH, home, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONHASHSEED": "0"},
        )
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._ready = False
        self.known_cases: set[object] = set()
        threading.Thread(target=self._listen, daemon=True).start()
        atexit.register(self.stop)

    @property
    def alive(self) -> bool:
        return self.owner == os.getpid() and self._process.poll() is None

    def stop(self) -> None:
        atexit.unregister(self.stop)
        if self.owner == os.getpid():
            self._process.kill()
            self._process.wait()
            with contextlib.suppress(OSError):
                self._process.stdin.close()  # type: ignore[union-attr]

    def wait_until_ready(self) -> None:
        if not self._ready:
            self._guarded(lambda: self._receive(time.monotonic() + _START_UP_SECONDS))
            self._ready = True

    def call(self, request: object, seconds: float, on_update: Callable[[Any], object]) -> tuple[str, Any]:
        """Send a request, pass on its updates, and return the kind and content of its last reply."""
        self.wait_until_ready()
        deadline = time.monotonic() + seconds + GRACE_SECONDS
        message = pickle.dumps((request, seconds))

        def exchange() -> tuple[str, Any]:
            with contextlib.suppress(BrokenPipeError):
                send(self._process.stdin, message)
            while (reply := self._receive(deadline))[0] == "update":
                on_update(reply[1])
            return reply

        return self._guarded(exchange)

    def _guarded(self, exchange: Callable[[], tuple[str, Any]]) -> tuple[str, Any]:
        """After Ctrl-C, a deadline or any other break in an exchange, the worker is of no further use."""
        try:
            return exchange()
        except BaseException:
            self.stop()
            raise

    def _receive(self, deadline: float) -> tuple[str, Any]:
        while (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                message = self._replies.get(timeout=min(left, _POLL_SECONDS))
                if message is None:
                    raise FaultError(f"the worker process ended with status {self._process.wait()}")
                reply: tuple[str, Any] = pickle.loads(message)
                return reply
        raise DeadlineError("the time ran out; allow more with a longer timeout")

    def _listen(self) -> None:
        with self._process.stdout as pipe:  # type: ignore[union-attr]
            while message := receive(pipe):
                self._replies.put(message)
        self._replies.put(None)


def send(pipe: Any, message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def receive(pipe: Any) -> bytes:
    """The next message, or nothing if the other end has gone."""
    size = int.from_bytes(pipe.read(8))
    message: bytes = pipe.read(size)
    return message if len(message) == size else b""


_idle: list[Worker] = []


def warm_up() -> None:
    """Start a worker now, so that it loads its libraries while the caller does something else."""
    _idle.append(Worker())


def borrow() -> Worker:
    """The most recently used worker that is free, whose caches are the warmest; `give_back` returns it."""
    with contextlib.suppress(IndexError):
        while not (worker := _idle.pop()).alive:
            worker.stop()
        return worker
    return Worker()


def give_back(worker: Worker) -> None:
    if worker.alive:
        _idle.append(worker)
