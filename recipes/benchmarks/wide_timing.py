"""The inputs and the stopwatch of `recipes.benchmarks.wide`. It needs Unix's timers."""

import gc
import os
import signal
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from numba.core.compiler_lock import global_compiler_lock

import evograph as eg
from evograph.foundation.errors import plain_interrupts
from evograph.foundation.stopwatches import COMPILATION

__all__ = ["LONGEST", "Feature", "Inputs", "Timing", "Work", "Yardstick", "measure"]

LONGEST = 2.0
"""The CPU seconds after which a call is abandoned."""

Work = Callable[[], object]
_SIMULATORS: dict[str, Callable[..., pd.DataFrame]] = {
    "gaussian": eg.simulate_linear,
    "discrete": eg.simulate_discrete,
    "mixed": eg.simulate_mixed,
    "conditional-gaussian": eg.simulate_conditional_gaussian,
    "additive": eg.simulate_additive,
}


@dataclass(frozen=True)
class Inputs:
    """Random graphs of ``p`` nodes and a mean degree, and tables of ``n`` rows drawn from them."""

    p: int
    n: int
    seed: int
    folder: Path
    degree: float = 2

    @cached_property
    def dag(self) -> eg.Graph:
        """The true DAG."""
        return eg.random_dag(self.p, self.degree, seed=self.seed)

    def truth(self, kind: str) -> eg.Graph:
        """Give the true graph of the kind ``"dag"`` or ``"undirected"``."""
        return self.dag if kind == "dag" else eg.random_graph(self.p, self.degree, seed=self.seed)

    def simulate(self, kind: str, family: str) -> pd.DataFrame:
        """Draw a table from a family's model of the true graph."""
        graph = self.truth(kind)
        if kind == "dag":
            return _SIMULATORS[family](graph, self.n, seed=self.seed)
        discrete = graph.nodes[:: 1 if family == "discrete" else 3]
        levels = None if family == "gaussian" else dict.fromkeys(discrete, 2)
        varied = family == "heterogeneous"
        return eg.simulate_undirected(
            graph, self.n, levels=levels, heterogeneous=varied, seed=self.seed
        )

    @cache  # noqa: B019
    def table(self, kind: str = "dag", family: str = "gaussian") -> pd.DataFrame:
        """Give what `simulate` does, drawn once."""
        return self.simulate(kind, family)

    def file(self, name: str, write: Callable[[Path], object] | None = None) -> Path:
        """Give a path of these inputs' own, written if it is new."""
        path = self.folder / f"{self.p}-{self.n}-{name}"
        if write and not path.exists():
            write(path)
        return path


class Yardstick(NamedTuple):
    """What the work needs: a rule in words, and in seconds."""

    rule: str
    seconds: Callable[[Inputs], float]


class Feature(NamedTuple):
    """One row: ``prepare`` is not timed, and gives the call that is."""

    name: str
    sizes: Sequence[tuple[int, int]]
    yardstick: Yardstick
    prepare: Callable[[Inputs], Work]


class Timing(NamedTuple):
    """A call's CPU seconds, whether it ended, and the most bytes that it held."""

    seconds: float
    finished: bool
    memory: int


class _Abandoned(KeyboardInterrupt):
    """Ends the code being timed, as Ctrl-C would."""


def measure(feature: Feature, inputs: Inputs, *, trace: bool) -> Timing:
    """Time a feature: the median of five calls, or of fewer if they are slow."""
    times: list[float] = []
    started = _cpu_seconds()
    while not times or (len(times) < 5 and _cpu_seconds() - started < 0.1):
        work = feature.prepare(inputs)
        compiling = COMPILATION.seconds
        seconds, finished = _run(work, LONGEST)
        if COMPILATION.seconds == compiling:
            times.append(seconds)
    memory = _peak_bytes(feature.prepare(inputs)) if trace else 0
    return Timing(statistics.median(times), finished, memory)


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _peak_bytes(work: Work) -> int:
    """Trace Python's, NumPy's and Numba's memory, which is slow, for a call's first moments."""
    tracemalloc.start()
    try:
        _run(work, LONGEST / 10)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _run(work: Work, longest: float) -> tuple[float, bool]:
    gc.freeze()  # or a sweep of all that earlier rows have left would fall on some unlucky call
    try:
        with _alarm(longest), plain_interrupts():
            before = _cpu_seconds()
            work()
            seconds = _cpu_seconds() - before
            return seconds, seconds < longest  # a search that is interrupted returns its best
    except _Abandoned:
        return longest, False
    finally:
        gc.unfreeze()


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    # A timer of CPU time would make the CPU clock tick coarsely, so this one only polls it.
    def poll(*_: Any) -> None:
        if time.process_time() > deadline and not global_compiler_lock.is_locked():
            raise _Abandoned

    deadline = time.process_time() + seconds
    previous = signal.signal(signal.SIGALRM, poll)
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
