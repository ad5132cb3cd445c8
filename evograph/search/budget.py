"""When to stop: the limits of a search, and the account that is kept against them."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from evograph.foundation.arrays import Ints
from evograph.foundation.errors import EvographError, check_count, check_number
from evograph.foundation.stopwatches import COMPILATION, LOADING

__all__ = ["UNLIMITED", "Budget", "Stop", "timing_whole_process"]

_SLICE_SECONDS = 0.002
_THREAD = threading.local()
UNLIMITED = 1 << 62
"""The evaluations that are left where nothing limits them."""


@dataclass(frozen=True, kw_only=True)
class Stop:
    """Limits of a search, which ends at the first that it meets. ``|`` combines them.

    Parameters
    ----------
    generations
        Generations after the first population.
    evaluations
        Graphs scored, those inside ``improve`` included, whether or not a cache knew them.
    local_scores
        Scores of a node given its parents that a search for a DAG had to work out, as its caches
        did not have them. A local search is cut short at the move that uses them up. A search
        that has stopped improving and seldom meets a new one ends as if on a stall.
    seconds, cpu_seconds
        Time on the clock, or processor time, that of workers included. One-off compilation does
        not count.
    stall
        Generations in a row without a better graph.
    target
        A score that is good enough.

    Examples
    --------
    >>> eg.Stop(generations=50) | eg.Stop(generations=80, stall=10)
    Stop(generations=50, stall=10)
    """

    generations: int | None = None
    evaluations: int | None = None
    local_scores: int | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    stall: int | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        for name, limit in self.limits().items():
            if name in ("generations", "evaluations", "local_scores", "stall"):
                check_count(name, limit)
            elif name == "target":
                check_number(name, limit, -math.inf)
            else:
                check_number("A time limit", limit)

    def limits(self) -> dict[str, float]:
        """Give the limits that are set, by name.

        Examples
        --------
        >>> eg.Stop(seconds=2.5).limits()
        {'seconds': 2.5}
        """
        return {name: limit for name, limit in vars(self).items() if limit is not None}

    def __or__(self, other: Stop) -> Stop:
        if not isinstance(other, Stop):
            raise EvographError(f"Limits are given as eg.Stop(generations=...), not as {other!r}.")
        limits = self.limits()
        for name, limit in other.limits().items():
            limits[name] = (max if name == "target" else min)(limit, limits.get(name, limit))
        return Stop(**limits)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"Stop({', '.join(f'{name}={limit}' for name, limit in self.limits().items())})"


def _clock() -> float:
    return time.perf_counter() - COMPILATION.seconds


def _cpu_clock() -> float:
    # By default not the process's time, since a Dask worker runs several searches side by side.
    if not getattr(_THREAD, "times_process", False):
        return time.thread_time() - LOADING.own_seconds
    return time.process_time() + sum(os.times()[2:4]) - LOADING.seconds


@contextmanager
def timing_whole_process(wanted: bool) -> Iterator[None]:
    """Charge this thread's new budgets for all threads, and for child processes that have ended."""
    before, _THREAD.times_process = getattr(_THREAD, "times_process", False), wanted
    try:
        yield
    finally:
        _THREAD.times_process = before


class Budget:
    """The time and scoring that a run has used. A slow operator takes it as ``budget``.

    Parameters
    ----------
    stop
        The limits, of which a budget watches those on time, evaluations and local scores.
    parent
        The budget of the run that this one is a part of, which is charged too.
    meter
        The score's count of local scores.

    Attributes
    ----------
    answered
        Whether a graph has been scored. Until then only an interruption ends the budget.
    is_strict
        Whether a graph that comes after the budget is used up goes unseen, as in a study.
    quota
        The evaluations at which a share of the parent's is used up. It then stands in for the
        parent's own count, which depends on how far the other shares have got.

    Examples
    --------
    >>> budget = eg.Budget(eg.Stop(evaluations=10))
    >>> budget.note_answer()
    >>> budget.spend(10)
    >>> budget.exhausted()
    'evaluations'
    """

    def __init__(
        self, stop: Stop | None = None, parent: Budget | None = None, meter: Ints | None = None
    ) -> None:
        self.stop, self.parent = stop or Stop(), parent
        self.evaluations = 0
        self.quota: int | None = None
        self.answered = self.interrupted = self.is_strict = self._paused = False
        self._meter = np.zeros(1, np.int64) if meter is None else meter
        self._local_scores, self._meter_read = 0, self._meter.item()
        self._seconds = self._cpu_seconds = 0.0
        self._read, self._cpu_read, self._thread = _clock(), _cpu_clock(), threading.get_ident()
        self._slice, self._slice_began, self._slice_spent = 32, self._read, 0

    @property
    def seconds(self) -> float:
        """The time on the clock so far."""
        return self._seconds if self._paused else self._seconds + _clock() - self._read

    @property
    def cpu_seconds(self) -> float:
        """The processor time so far."""
        now, thread = _cpu_clock(), threading.get_ident()
        if thread == self._thread and not self._paused:
            self._cpu_seconds += now - self._cpu_read
        self._cpu_read, self._thread = now, thread
        return self._cpu_seconds

    @property
    def local_scores(self) -> int:
        """The local scores worked out so far."""
        return self._local_scores + (0 if self._paused else self._meter.item() - self._meter_read)

    def spend(self, evaluations: int) -> None:
        """Count graphs that were scored."""
        self.evaluations += evaluations
        if self.parent is not None:
            self.parent.spend(evaluations)

    def spend_time(self, seconds: float, cpu_seconds: float, local_scores: int = 0) -> None:
        """Count work that was done elsewhere, as in preparing the data or in a worker."""
        self._seconds += seconds
        self._cpu_seconds += cpu_seconds
        self._local_scores += local_scores
        if self.parent is not None:
            self.parent.spend_time(seconds, cpu_seconds, local_scores)

    def note_answer(self) -> None:
        """Put the limits into force, here and in the runs that this one is a part of."""
        self.answered = True
        if self.parent is not None:
            self.parent.note_answer()

    def pause(self) -> None:
        """Stop the clocks while another run has its turn."""
        self._local_scores = self.local_scores
        self._seconds, self._cpu_seconds, self._paused = self.seconds, self.cpu_seconds, True

    def resume(self) -> None:
        """Undo `pause`."""
        self.pause()
        self._read, self._meter_read, self._paused = _clock(), self._meter.item(), False

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave some work out of the account, and of those that it is a part of."""
        was_paused = self._paused
        self.pause()
        try:
            with nullcontext() if self.parent is None else self.parent.paused():
                yield
        finally:
            if not was_paused:
                self.resume()

    def exhausted(self) -> str | None:
        """Name the limit that has been met, or give None."""
        return self.out_of_time() or ("evaluations" if self.evaluations_left() <= 0 else None)

    def out_of_time(self) -> str | None:
        """Give ``"interrupted"``, ``"time"`` or ``"local_scores"``, whatever the evaluations."""
        if self.interrupted:
            return "interrupted"
        if self.parent is not None and (reason := self.parent.out_of_time()):
            return reason
        if self.answered:
            stop = self.stop
            if stop.seconds is not None and self.seconds >= stop.seconds:
                return "time"
            if stop.cpu_seconds is not None and self.cpu_seconds >= stop.cpu_seconds:
                return "time"
            if stop.local_scores is not None and self.local_scores >= stop.local_scores:
                return "local_scores"
        return None

    def is_overdrawn(self, share: float, seconds: float) -> bool:
        """Tell whether a limit is exceeded by more than a share, and a time limit by so long."""
        used, limits = self.account(), self.stop.limits()
        return any(
            used[name] > (1 + share) * limits[name] + seconds * name.endswith("seconds")
            for name in used.keys() & limits.keys()
        ) or (self.parent is not None and self.parent.is_overdrawn(share, seconds))

    def local_scores_left(self, *, in_force: bool = True) -> int:
        """Say how many more may be worked out, under the limits in force or else under all."""
        left = (
            UNLIMITED if self.parent is None else self.parent.local_scores_left(in_force=in_force)
        )
        if self.stop.local_scores is not None and (self.answered or not in_force):
            return min(left, self.stop.local_scores - self.local_scores)
        return left

    def evaluations_left(self) -> int:
        """Say how many more graphs may be scored, which is `UNLIMITED` if no limit is in force."""
        if self.quota is not None:
            left = self.quota - self.evaluations if self.answered else UNLIMITED
        else:
            left = UNLIMITED if self.parent is None else self.parent.evaluations_left()
        if self.answered and self.stop.evaluations is not None:
            return min(left, self.stop.evaluations - self.evaluations)
        return left

    def evaluations_to_share(self) -> int:
        """Give `evaluations_left` as it would be with every limit in force."""
        left = UNLIMITED if self.parent is None else self.parent.evaluations_to_share()
        if self.quota is not None:
            left = self.quota - self.evaluations
        if self.stop.evaluations is not None:
            left = min(left, self.stop.evaluations - self.evaluations)
        return max(0, left)

    def time_left(self) -> tuple[float, float]:
        """Give the seconds that remain on the clock and of the processor, or infinity."""
        on_clock, on_cpu = (math.inf, math.inf) if self.parent is None else self.parent.time_left()
        if self.stop.seconds is not None:
            on_clock = min(on_clock, self.stop.seconds - self.seconds)
        if self.stop.cpu_seconds is not None:
            on_cpu = min(on_cpu, self.stop.cpu_seconds - self.cpu_seconds)
        return on_clock, on_cpu

    def allowance(self) -> int:
        """Say how many graphs a kernel may score before it asks again: none once exhausted.

        The number adapts so that the clock is read every few milliseconds. A kernel's result must
        therefore not depend on how its work is sliced.
        """
        left = self.evaluations_left()
        if left <= 0 or self.out_of_time():
            return 0
        now = _clock()
        if spent := self.evaluations - self._slice_spent:
            pace = spent / max(now - self._slice_began, 1e-9)
            self._slice = max(1, min(4 * self._slice, int(pace * _SLICE_SECONDS)))
        self._slice_began, self._slice_spent = now, self.evaluations
        return min(self._slice, left)

    def account(self) -> dict[str, Any]:
        """Give what has been used, as plain data."""
        names = "evaluations", "local_scores", "seconds", "cpu_seconds", "quota", "answered"
        return {name: getattr(self, name) for name in names}

    def take_over(self, account: dict[str, Any]) -> None:
        """Go on from an `account`, without charging the parent."""
        self._seconds, self._cpu_seconds = account["seconds"], account["cpu_seconds"]
        self._read, self._cpu_read, self.quota = _clock(), _cpu_clock(), account["quota"]
        self.evaluations = self._slice_spent = account["evaluations"]
        self._local_scores, self._meter_read = account.get("local_scores", 0), self._meter.item()
        if account["answered"]:
            self.note_answer()
