"""Scheduling independent runs, in this process or through joblib, to the same end either way.

The runs take turns of whole generations. Where a turn ends changes nothing in a run, so turns can
follow the clock: they share out a time limit, and let the caller notice Ctrl-C.
"""

import math
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

lazy from deap import base
lazy from joblib import Parallel, delayed, effective_n_jobs

from evograph.foundation.errors import EvographError
from evograph.genomes.binding import rebound
from evograph.genomes.problem import Problem
from evograph.results.search_record import Tally
from evograph.runs.snapshot import restore, snapshot_of
from evograph.search.budget import UNLIMITED, Budget, Stop
lazy from evograph.runs.run import Run

__all__ = ["check_n_jobs", "count_workers", "finish_all", "perform_all"]


_LONGEST_TURN = 3.0  # seconds; what Ctrl-C can lose, and a hundred times the cost of a hand-over
_TOKENS: WeakKeyDictionary[Problem, str] = WeakKeyDictionary()
_WORKER = threading.local()


def check_n_jobs(n_jobs: object) -> None:
    """Refuse what joblib would not take as a number of workers."""
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise EvographError(
            f"n_jobs must be a number of workers, or -1 for one on each core, not {n_jobs!r}."
        )


def perform_all[Outcome](tasks: Iterable[Callable[[], Outcome]], n_jobs: int) -> Iterator[Outcome]:
    """Call each task, through joblib unless ``n_jobs`` is 1, and give the outcomes as they come."""
    if n_jobs == 1:
        return (task() for task in tasks)

    # Arrays mapped from a file would be read-only, for which every kernel compiles anew.
    try:
        pool = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
    except ValueError as error:
        raise EvographError(
            "This joblib backend cannot hand results back as they come, which evograph needs. "
            'Use "loky" (the default), "threading" or "dask", and not "multiprocessing".'
        ) from error
    outcomes: Iterator[Outcome] = pool(delayed(task)() for task in tasks)
    return outcomes


def finish_all(parent: Run, runs: Sequence[Run]) -> None:
    """Bring subruns to their ends, each within an equal part of the parent's evaluations."""
    budget, pending = parent.budget, [run for run in runs if not run.stop_reason]
    evaluations = budget.evaluations_to_share()
    for place, run in enumerate(pending):
        if evaluations < UNLIMITED:
            run.budget.quota = run.budget.evaluations + (evaluations + place) // len(pending)
        run.budget.answered |= budget.answered  # or each would overrun its share for a first graph
        run.budget.pause()
    # What a worker must work out depends on its caches, and so on how the turns fall.
    is_metered = budget.local_scores_left(in_force=False) < UNLIMITED
    n_workers = count_workers(1 if is_metered else parent.n_jobs, len(pending))
    while pending:
        on_clock, on_cpu = budget.time_left()
        turns = math.ceil(len(pending) / n_workers)
        seconds = min(_LONGEST_TURN, on_clock / turns, on_cpu / len(pending))
        if n_workers == 1 or budget.out_of_time():
            for run in pending:
                _take_turn(run, seconds, parent.redraw)
        else:
            _take_turns_elsewhere(parent, pending, seconds)
        pending = [run for run in pending if not run.stop_reason]
    for run in runs:
        run.budget.quota = None
        run.budget.resume()


def count_workers(n_jobs: int, n_runs: int) -> int:
    """Say how many workers so many runs would keep busy."""
    if n_jobs == 1 or n_runs <= 1:
        return 1

    return min(int(effective_n_jobs(n_jobs)), n_runs)


def _take_turn(run: Run, seconds: float, redraw: Callable[[], None] = lambda: None) -> None:
    if run.generation >= 0 and (reason := run.budget.out_of_time()):
        run.end(reason)
    run.budget.resume()
    until = run.budget.seconds + seconds
    while run.step() and run.budget.seconds < until:
        redraw()
    run.budget.pause()


def _take_turns_elsewhere(parent: Run, runs: Sequence[Run], seconds: float) -> None:
    budget = parent.budget
    on_clock, on_cpu = budget.time_left()
    turns = [
        _Turn(
            place=place,
            algorithm=run.algorithm,
            toolbox=run.template,
            problem=run.problem,
            token=_TOKENS.setdefault(run.problem, uuid.uuid4().hex),
            options={"seed": run.seed, "stop": run.stop, "callbacks": run.callbacks},
            snapshot=snapshot_of(run),
            seconds=seconds,
            deadline=time.time() + on_clock,
            cpu_seconds=on_cpu / len(runs),
        )
        for place, run in enumerate(runs)
    ]
    try:
        for place, snapshot, tallies, cpu_seconds in perform_all(turns, parent.n_jobs):
            run = runs[place]
            budget.spend(snapshot["budget"]["evaluations"] - run.budget.evaluations)
            local_scores = snapshot["budget"]["local_scores"] - run.budget.local_scores
            budget.spend_time(0, cpu_seconds, local_scores)
            restore(run, snapshot)
            parent.variation.absorb(tallies)
            parent.redraw()
    except KeyboardInterrupt, Exception:
        # A terminal's Ctrl-C reaches the workers too. The runs then end here, from their last turn.
        if budget.out_of_time() != "interrupted":
            raise


@dataclass(frozen=True, eq=False, repr=False)
class _Turn:
    """Some generations of a run, for a worker to make."""

    place: int
    algorithm: Any
    toolbox: base.Toolbox
    problem: Problem
    token: str
    """The same for each copy of the problem."""
    options: dict[str, Any]
    snapshot: dict[str, Any]
    seconds: float
    deadline: float
    cpu_seconds: float

    def __call__(self) -> tuple[int, dict[str, Any], list[Tally], float]:
        # A problem's caches serve one thread, and are worth keeping from turn to turn.
        if getattr(_WORKER, "token", None) != self.token:
            _WORKER.token, _WORKER.problem = self.token, self.problem.fresh()
        left = {"seconds": self.deadline - time.time(), "cpu_seconds": self.cpu_seconds}
        limits: dict[str, Any] = {key: max(0, left[key]) for key in left if left[key] < math.inf}
        run = Run(self.algorithm, rebound(self.toolbox, _WORKER.problem), **self.options)
        run.budget.parent = share = Budget(Stop(**limits))
        restore(run, self.snapshot)
        _take_turn(run, self.seconds)
        return self.place, snapshot_of(run), run.variation.tallies, share.cpu_seconds
