"""When to stop: the limits of a search, and the account that is kept against them."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, fields

from evograph.foundation.compiled import COMPILATION
from evograph.foundation.errors import check_count, check_number

__all__ = ["Budget", "Stop"]

_SLICE_SECONDS = 0.002


@dataclass(frozen=True, kw_only=True)
class Stop:
    """Limits of a search, which ends at the first that it meets. ``|`` combines them.

    Parameters
    ----------
    generations
        Generations after the first population.
    evaluations
        Graphs scored, those inside ``improve`` included, whether or not a cache knew them.
    seconds, cpu_seconds
        Time on the clock, or of this process. One-off compilation does not count.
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
    seconds: float | None = None
    cpu_seconds: float | None = None
    stall: int | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        for name, limit in self.limits().items():
            if name in ("generations", "evaluations", "stall"):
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
        limits = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: limit for name, limit in limits.items() if limit is not None}

    def __or__(self, other: Stop) -> Stop:
        limits = self.limits()
        for name, limit in other.limits().items():
            limits[name] = (max if name == "target" else min)(limit, limits.get(name, limit))
        return Stop(**limits)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"Stop({', '.join(f'{name}={limit}' for name, limit in self.limits().items())})"


def _clock() -> float:
    return time.perf_counter() - COMPILATION.seconds


def _cpu_clock() -> float:
    return time.process_time() - COMPILATION.cpu_seconds


class Budget:
    """The time and evaluations that a run has used. A slow operator takes it as ``budget``.

    Parameters
    ----------
    stop
        The limits, of which a budget watches those on time and evaluations.
    parent
        The budget of the run that this one is a part of, which is charged too.

    Attributes
    ----------
    answered
        Whether a graph has been scored. Until then only an interruption ends the budget.
    """

    def __init__(self, stop: Stop | None = None, parent: Budget | None = None) -> None:
        self.stop, self.parent = stop or Stop(), parent
        self.evaluations = 0
        self.answered = self.interrupted = False
        self._started, self._cpu_started = _clock(), _cpu_clock()
        self._slice, self._slice_began, self._slice_spent = 32, self._started, 0

    @property
    def seconds(self) -> float:
        """The time on the clock so far."""
        return _clock() - self._started

    @property
    def cpu_seconds(self) -> float:
        """The processor time so far."""
        return _cpu_clock() - self._cpu_started

    def spend(self, evaluations: int) -> None:
        """Count graphs that were scored."""
        self.evaluations += evaluations
        if self.parent is not None:
            self.parent.spend(evaluations)

    def spend_time(self, seconds: float, cpu_seconds: float) -> None:
        """Count time that was used elsewhere, as in preparing the data."""
        self._started -= seconds
        self._cpu_started -= cpu_seconds

    def exhausted(self) -> str | None:
        """Name the limit that has been met, or give None."""
        if self.interrupted:
            return "interrupted"
        stop = self.stop
        if self.answered:
            if stop.evaluations is not None and self.evaluations >= stop.evaluations:
                return "evaluations"
            if stop.seconds is not None and self.seconds >= stop.seconds:
                return "time"
            if stop.cpu_seconds is not None and self.cpu_seconds >= stop.cpu_seconds:
                return "time"
        return self.parent.exhausted() if self.parent is not None else None

    def allowance(self) -> int:
        """Say how many graphs a kernel may score before it asks again: none once exhausted.

        The number adapts so that the clock is read every few milliseconds. A kernel's result must
        therefore not depend on how its work is sliced.
        """
        if self.exhausted():
            return 0
        now = _clock()
        if spent := self.evaluations - self._slice_spent:
            pace = spent / max(now - self._slice_began, 1e-9)
            self._slice = max(1, min(4 * self._slice, int(pace * _SLICE_SECONDS)))
        self._slice_began, self._slice_spent = now, self.evaluations
        return min(self._slice, self._evaluations_left())

    def _evaluations_left(self) -> int:
        left = 1 << 62 if self.parent is None else self.parent._evaluations_left()
        if self.answered and self.stop.evaluations is not None:
            return min(left, self.stop.evaluations - self.evaluations)
        return left
