"""The time that Numba takes, which is no search's own work and so is left out of budgets."""

import threading
import time
from collections.abc import Callable
from typing import Any

from numba.core import event

__all__ = ["COMPILATION", "LOADING"]


class _Stopwatch(event.Listener):  # type: ignore[misc]
    """Adds up a clock's time within one kind of Numba's events, which nest."""

    def __init__(self, kind: str, clock: Callable[[], float]) -> None:
        self._clock, self._thread = clock, threading.local()
        self.seconds = 0.0
        event.register(kind, self)

    @property
    def own_seconds(self) -> float:
        """The calling thread's part of `seconds`."""
        return getattr(self._thread, "seconds", 0.0)

    def on_start(self, _: Any) -> None:
        vars(self._thread).setdefault("starts", []).append(self._clock())

    def on_end(self, _: Any) -> None:
        elapsed = self._clock() - self._thread.starts.pop()
        if not self._thread.starts:
            self.seconds += elapsed
            self._thread.seconds = self.own_seconds + elapsed


COMPILATION = _Stopwatch("numba:compile", time.perf_counter)
"""Time on the clock spent compiling."""

LOADING = _Stopwatch("numba:compiler_lock", time.thread_time)
"""Processor time spent compiling kernels or loading them from the cache."""
