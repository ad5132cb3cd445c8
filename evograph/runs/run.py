"""The one loop: budgets, the best graph, the frontier, the log, callbacks and interruption."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from deap import base

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, check_count, plain_interrupts
from evograph.foundation.options import check_options
from evograph.foundation.overtime import watching
from evograph.genomes.binding import genome_of, is_built_in, problem_of, rebound
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import GraphLike
from evograph.numerics.randomness import seeded
from evograph.results.frontier import Frontier
from evograph.results.result import Result
from evograph.runs.bookkeeping import call_back, idle_after, limit_met, log
from evograph.runs.checkpoint import Checkpoint
from evograph.runs.front import Front
from evograph.runs.operators import fresh_copy, is_foreign
from evograph.runs.outcome import result_of
from evograph.runs.parallel import check_n_jobs, finish_all
from evograph.runs.referee import OverBudget, Referee
from evograph.runs.terminal import progress_bar
from evograph.runs.variation import (
    Variation,
    check_graph,
    check_offspring,
)
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Budget, Stop
from evograph.search.preparation import deferred_interrupt

__all__ = ["Run", "checked_callbacks"]

_RESUMABLE = ("generations", "stall", "time", "target", "callback")


class _Algorithm(Protocol):
    """What a run asks of an `eg.Algorithm`."""

    def initialise(self, run: Run) -> list[Genome]: ...
    def advance(self, run: Run) -> list[Genome]: ...
    def default_stop(self, problem: Problem) -> Stop: ...
    def on_islands(self, count: int) -> _Algorithm: ...


class Run:
    """One search in progress: an algorithm at work on a toolbox.

    Parameters
    ----------
    algorithm
        What makes each generation.
    toolbox
        The operators. The run works on a copy made when it starts, so that no state carries
        over from another run. There each is handed the run's ``rng``,
        ``problem`` and ``budget`` if it has a parameter of that name.
    seed
        The same seed gives the same run, unless a time limit ends it.
    stop
        The limits, in place of the algorithm's own.
    start
        Graphs, results or individuals for the first population.
    callbacks
        Functions called with the run after each generation. One that returns True ends it, and
        a dict of numbers that one returns goes into the log.
    progress
        Whether `finish` draws a progress bar. By default it does on a terminal.
    islands
        How many populations to evolve side by side, as `Islands` describes.
    n_jobs
        The workers for islands and other independent searches, or -1 for one on each core. Unless
        a time limit ends the run, the result is the same for any number.
    checkpoint
        A file to save the run in, about once a second. If it exists, the run goes on from it.

    Attributes
    ----------
    improvements
        The evaluations, processor seconds and score at each new best graph.
    local_scores_spent
        The local scores used at each of those.
    front
        With several objectives, its ``members`` are the individuals that no other beats in all.
    was_late
        Whether even the first graph came well after a strict budget was used up.
    stride
        How many generations a step counts for.

    Examples
    --------
    >>> run = eg.Run(eg.Memetic(), eg.dag_toolbox(eg.example()), stop=eg.Stop(generations=2))
    >>> [state.generation for state in run]
    [0, 1, 2]
    >>> run.result().stop_reason
    'generations'
    """

    def __init__(
        self,
        algorithm: _Algorithm,
        toolbox: base.Toolbox,
        *,
        seed: int = 0,
        stop: Stop | None = None,
        start: Iterable[GraphLike | Genome | Result] | GraphLike | Result = (),
        callbacks: Sequence[Callable[[Run], object]] | Callable[[Run], object] = (),
        progress: bool | None = None,
        islands: int = 1,
        n_jobs: int = 1,
        checkpoint: str | os.PathLike[str] | None = None,
        **unknown: Any,
    ) -> None:
        check_options(unknown, Run)
        check_count("seed", seed)
        check_count("islands", islands, 1)
        check_n_jobs(n_jobs)
        if islands > 1:
            algorithm = algorithm.on_islands(islands)
        self._checkpoint = (
            None if checkpoint is None else Checkpoint(checkpoint, algorithm, toolbox)
        )
        if self._checkpoint:
            algorithm, toolbox = self._checkpoint.algorithm, self._checkpoint.toolbox
        self.algorithm, self.seed, self.n_jobs = algorithm, int(seed), n_jobs
        self.template, self.problem = toolbox, problem_of(toolbox)
        stop = Stop() if stop is None else stop if isinstance(stop, Stop) else Stop() | stop
        self.stop = stop if stop.limits() else algorithm.default_stop(self.problem)
        if self.stop.local_scores is not None:
            if not isinstance(self.problem.score, DagScore):
                raise EvographError("Only a DAG score that adds up has local scores to limit.")
            self.problem = self.problem.emptied()
        self.budget = Budget(self.stop, meter=self.problem.score.meter)
        self.rng, self.callbacks = np.random.default_rng(seed), checked_callbacks(callbacks)
        if has_foreign_parts := is_foreign(algorithm, toolbox):
            toolbox = fresh_copy(toolbox, toolbox)
        self.toolbox = rebound(toolbox, self.problem, rng=self.rng, budget=self.budget)
        self.variation = Variation(self.toolbox, self.rng, self.budget)
        has_foreign_parts |= not all(map(is_built_in, self.callbacks))
        self._referee = Referee(self, is_foreign=has_foreign_parts)
        self.front, self.was_late = Front(), False
        self.local_scores_spent: list[int] = []
        self.tolerance = self.problem.score.tolerance
        self.population: list[Genome] = []
        self.state: dict[str, Any] = {}
        self.details: dict[str, Any] = {}
        self.frontier = Frontier(self.problem)
        self.records: list[dict[str, float]] = []
        self.improvements: list[tuple[int, float, float]] = []
        self.generation, self.stalled, self.idle, self.stride = -1, 0, 0, 1
        self.best_score = math.inf
        self.stop_reason: str | None = None
        self._best: Genome | None = None
        self.start = _starting_graphs(start)
        self.given_start = tuple(self.start)
        self.redraw: Callable[[], None] = lambda: None
        self._progress = progress
        if self._checkpoint and self._checkpoint.load(self) and self.stop_reason in _RESUMABLE:
            self.stop_reason = limit_met(self)

    @property
    def best(self) -> Genome:
        """The best individual so far."""
        if self._best is None:
            raise EvographError("The search has met no graph with a finite score.")
        return self._best

    @cached_property
    def genome(self) -> type[Genome]:
        """The class of the individuals."""
        return genome_of(self.toolbox, self.problem)

    # What algorithms call.

    def newcomers(self, count: int) -> list[Genome]:
        """Give unevaluated individuals: the starting graphs first, then the toolbox's own."""
        given, self.start = self.start[:count], self.start[count:]
        fresh = [self.toolbox.individual() for _ in range(count - len(given))]
        if not is_built_in(self.toolbox.individual):
            check_offspring("individual", self.toolbox.individual, fresh)
        return [*map(self.admit, given), *fresh]

    def admit(self, given: GraphLike | Genome) -> Genome:
        """Give a starting graph, or an individual of any genome, as a new one of this run."""
        space = self.problem.space
        if isinstance(given, Genome) and given.space.names == space.names:
            masks = given.masks()
        else:
            graph = given.to_graph() if isinstance(given, Genome) else given
            masks = space.encode(space.kind.member(graph))
        if fault := space.violation(masks) or (individual := self.encode(masks)).fault():
            raise EvographError(f"A starting graph {fault}.")
        return individual

    def encode(self, masks: Masks) -> Genome:
        """Give the graph as an unevaluated individual of the toolbox's genome."""
        return self.genome.from_masks(masks, self.problem.space)

    def parents(self, count: int) -> list[Genome]:
        """Select from the population, and return clones that are free to change."""
        return list(map(self.toolbox.clone, self.toolbox.select(self.population, count)))

    def mate(self, first: Genome, second: Genome) -> tuple[Genome, ...]:
        """Cross two individuals."""
        return self.variation.apply("mate", first, second)

    def mutate(self, individual: Genome) -> Genome:
        """Mutate an individual."""
        return self.variation.apply("mutate", individual)[0]

    def improve(self, individual: Genome) -> Genome:
        """Improve an individual, if the toolbox has a way to."""
        if not hasattr(self.toolbox, "improve"):
            return individual
        return self.variation.apply("improve", individual)[0]

    def evaluate(self, individual: Genome) -> Genome:
        """Give the individual its fitness, if it has none, and note it if it is the best yet."""
        if individual.fitness.wvalues:
            return individual
        return self._referee.evaluate(individual)

    def note_best(self, individual: Genome, score: float) -> None:
        """Take an evaluated individual as the best so far."""
        if hasattr(individual.masks, "__wrapped__"):  # the user's own
            check_graph(individual)
        self._best, self.best_score = self.toolbox.clone(individual), score
        self.improvements.append((self.budget.evaluations, self.budget.cpu_seconds, score))
        self.local_scores_spent.append(self.budget.local_scores)
        self.budget.note_answer()

    def adopt(self, subrun: Run) -> bool:
        """Take the best of a subrun on the same problem if it is better, and say whether it was."""
        for member in subrun.front.members:
            self._referee.offer_to_front(member)
        is_better = subrun.best_score < self.best_score - self.tolerance
        if is_better:
            self.note_best(subrun.best, subrun.best_score)
        return is_better

    def end(self, reason: str = "finished") -> None:
        """End the run after this generation."""
        self.stop_reason = reason

    def subrun(self, algorithm: _Algorithm, problem: Problem, **options: Any) -> Run:
        """Start a run of the same operators on another problem, charged to this run's budget."""
        options.setdefault("seed", int(self.rng.integers(1 << 62)))
        run = Run(algorithm, rebound(self.template, problem), progress=False, **options)
        run.budget.parent, run.budget.is_strict = self.budget, self.budget.is_strict
        run.variation.count_towards(self.variation)
        return run

    def finish_all(self, subruns: Iterable[Run]) -> list[Run]:
        """Run independent subruns to their ends, on ``n_jobs`` workers, and give them back.

        They share equally what is left of this run's evaluations and time.
        """
        runs = list(subruns)
        finish_all(self, runs)
        self.variation.ended_in_time = True
        return runs

    # What users call.

    def step(self) -> bool:
        """Make one generation, and say whether there was one to make."""
        if self.stop_reason:
            return False
        seed = self.rng.bit_generator.random_raw()
        # Code in DEAP's style draws from the global generators.
        with seeded(seed) if self._referee.is_foreign else nullcontext():
            with watching(self.budget.out_of_time):
                self._make_generation()
            log(self)
            call_back(self)
        if self._checkpoint:
            self._checkpoint.save_if_due(self)
        return True

    def _make_generation(self) -> None:
        before = self.best_score, self._referee.front_changes
        spent_before = self.budget.evaluations, self.budget.local_scores
        make = self.algorithm.initialise if self.generation < 0 else self.algorithm.advance
        try:
            self.population = make(self)
            if self._referee.is_foreign:
                self._referee.look_over_population()
        except OverBudget:
            self.population = self.population or [self.best]
        self.variation.forget_unevaluated()
        self.generation += self.stride
        has_improved = (self.best_score, self._referee.front_changes) != before
        self.stalled = 0 if has_improved else self.stalled + self.stride
        self.idle = idle_after(self, *spent_before)
        self.stop_reason = self.stop_reason or limit_met(self)
        if self.budget.interrupted and self.stop_reason != "optimal":
            self.stop_reason = "interrupted"

    def __iter__(self) -> Iterator[Run]:
        while self.step():
            yield self

    def finish(self) -> Result:
        """Run to the end. Ctrl-C gives the best graph so far, marked as interrupted."""
        with deferred_interrupt(self.budget), progress_bar(self, self._progress) as self.redraw:
            try:
                with plain_interrupts():
                    while self.step():
                        self.redraw()
            except KeyboardInterrupt:
                if self._best is None:
                    raise
                self.stop_reason = "interrupted"
        return self.result()

    def result(self) -> Result:
        """Sum up the run so far."""
        return result_of(self)

    def share_done(self) -> float:
        """Say how near the nearest limit is, from 0 to 1."""
        used = self.budget.account() | {"generations": self.generation, "stall": self.stalled}
        limits = self.stop.limits()
        return min(1, max((used[k] / limits[k] for k in used if limits.get(k)), default=0))


def _starting_graphs(given: Any) -> list[Any]:
    if isinstance(given, Genome | Result) or hasattr(given, "nodes"):
        given = [given]
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise EvographError(f"start must be a graph or a list of graphs, not {given!r}.")
    return [item.space.decode(item.masks) if isinstance(item, Result) else item for item in given]


def checked_callbacks(given: Any) -> list[Callable[[Run], object]]:
    """Give one callback or several as a list."""
    callbacks = list(given) if isinstance(given, Iterable) else [given]
    if not all(map(callable, callbacks)):
        raise EvographError(f"callbacks must be functions that take the run, not {given!r}.")
    return callbacks
