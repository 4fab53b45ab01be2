"""Soft time limits, so that one slow attempt gives way to the next route.

A limit interrupts Python code, on every platform. It cannot interrupt one long call into C; the
worker process holds the hard deadline for that.
"""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_TICK = 0.02


class OutOfTime(BaseException):
    """Not an `Exception`, so that no library's handler swallows it."""


@dataclass(eq=False)
class _Limit:
    thread: int
    clock: Callable[[], float]
    end: float
    expired: bool = False


_limits: list[_Limit] = []
_watching = threading.Lock()


def _is_importing(thread: int) -> bool:
    """An interrupted import would leave its package broken for good."""
    frame = sys._current_frames().get(thread)
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _watch() -> None:
    while True:
        time.sleep(_TICK)
        for limit in _limits[:]:
            if limit.clock() > limit.end and not _is_importing(limit.thread) and limit in _limits:
                limit.expired = True
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(limit.thread), ctypes.py_object(OutOfTime)
                )
                break


def within(seconds: float, work: Callable[[], T], otherwise: T, *, wall_clock: bool = False) -> T:
    """`work()`, or `otherwise` if it takes more than `seconds`. Limits nest.

    The default clock is processor time, so that a busy machine gives the same verdicts, only later.
    Work that fills a cache must leave it valid at every line, since it can be stopped at any.
    """
    if _watching.acquire(blocking=False):
        threading.Thread(target=_watch, daemon=True).start()
    clock = time.monotonic if wall_clock else time.process_time
    limit = _Limit(threading.get_ident(), clock, clock() + seconds)
    depth = len(_limits)
    try:
        try:
            _limits.append(limit)
            return work()
        finally:
            del _limits[depth:]
    except (OutOfTime, SystemError) as error:
        del _limits[depth:]
        # Arb reports an exception inside its integrand as a SystemError, and does not always keep the cause.
        if isinstance(error, SystemError) and not any(each.expired for each in (limit, *_limits)):
            raise
        if limit.expired:
            return otherwise
        raise OutOfTime from None


@dataclass
class Allowance:
    """Processor time that several pieces of optional work share."""

    seconds: float

    def spend(self, work: Callable[[], T], otherwise: T) -> T:
        start = time.process_time()
        try:
            return within(self.seconds, work, otherwise) if self.seconds > 0 else otherwise
        finally:
            self.seconds -= time.process_time() - start
