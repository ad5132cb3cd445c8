"""The one loop: budgets, the best graph, the frontier, the log, callbacks and interruption."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import base

from evograph.algorithms.binding import is_built_in, problem_of, rebound, slots_of
from evograph.algorithms.frontier import Frontier
from evograph.algorithms.result import Result
from evograph.algorithms.terminal import deferred_interrupt, progress_bar
from evograph.algorithms.variation import Variation, check_offspring
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, check_count
from evograph.foundation.masks import count_arcs
from evograph.foundation.randomness import seeded
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import GraphLike
from evograph.graphs.patterns import to_dag
from evograph.search.budget import Budget, Stop

if TYPE_CHECKING:
    from evograph.algorithms.algorithm import Algorithm

__all__ = ["Run"]

_FULL_LOG = 10_000  # generations; from then on the log thins out, so that memory stays bounded


class Run:
    """One search in progress: an algorithm at work on a toolbox.

    Parameters
    ----------
    algorithm
        What makes each generation.
    toolbox
        The operators. The run works on a copy, in which each is handed the run's ``rng``,
        ``problem`` and ``budget`` if it has a parameter of that name.
    seed
        The same seed gives the same run, unless a time limit ends it.
    stop
        The limits, in place of the algorithm's own.
    start
        Graphs or individuals for the first population.
    callbacks
        Functions called with the run after each generation. One that returns True ends it.
    progress
        Whether `finish` draws a progress bar. By default it does on a terminal.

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
        algorithm: Algorithm,
        toolbox: base.Toolbox,
        *,
        seed: int = 0,
        stop: Stop | None = None,
        start: Iterable[GraphLike | Genome] = (),
        callbacks: Sequence[Callable[[Run], object]] = (),
        progress: bool | None = None,
    ) -> None:
        check_count("seed", seed)
        self.algorithm, self.seed, self.problem = algorithm, int(seed), problem_of(toolbox)
        self.stop = stop if stop and stop.limits() else algorithm.default_stop(self.problem)
        self.budget, self.rng = Budget(self.stop), np.random.default_rng(seed)
        self.toolbox = rebound(toolbox, self.problem, rng=self.rng, budget=self.budget)
        self.variation = Variation(self.toolbox, self.rng)
        self.tolerance = self.problem.score.tolerance
        self.population: list[Genome] = []
        self.state: dict[str, Any] = {}
        self.details: dict[str, Any] = {}
        self.frontier = Frontier()
        self.records: list[dict[str, float]] = []
        self.generation, self.stalled = -1, 0
        self.best_score = math.inf
        self.stop_reason: str | None = None
        self._best: Genome | None = None
        self.start, self._callbacks, self._progress = list(start), callbacks, progress
        self._kind: type[Genome] | None = None
        self._has_foreign_operators = not all(
            is_built_in(operator)
            for slot, operator in slots_of(self.toolbox).items()
            if slot not in ("clone", "map")
        )

    @property
    def best(self) -> Genome:
        """The best individual so far."""
        if self._best is None:
            raise EvographError("The search has met no graph with a finite score.")
        return self._best

    # What algorithms call.

    def newcomers(self, count: int) -> list[Genome]:
        """Give unevaluated individuals: the starting graphs first, then the toolbox's own."""
        given, self.start = self.start[:count], self.start[count:]
        fresh = [self.toolbox.individual() for _ in range(count - len(given))]
        if not is_built_in(self.toolbox.individual):
            check_offspring("individual", self.toolbox.individual, fresh)
        return [*map(self._admit, given), *fresh]

    def _admit(self, given: GraphLike | Genome) -> Genome:
        space = self.problem.space
        if isinstance(given, Genome) and given.space.names == space.names:
            masks = given.masks()
        else:
            graph = given.to_graph() if isinstance(given, Genome) else given
            masks = space.encode(to_dag(graph) if space.directed else graph)
        individual = self.encode(masks)
        if fault := space.violation(masks) or individual.fault():
            raise EvographError(f"A starting graph {fault}.")
        return individual

    def encode(self, masks: Masks) -> Genome:
        """Give the graph as an unevaluated individual of the toolbox's genome."""
        self._kind = self._kind or type(self.toolbox.individual())
        return self._kind.from_masks(masks, self.problem.space)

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
        evaluation = self.toolbox.evaluate(individual)
        score = evaluation[0] if math.isfinite(evaluation[0]) else math.inf
        individual.fitness.wvalues = (-score,)
        self.budget.spend(1)
        self.variation.credit(individual, self.tolerance)
        if hasattr(evaluation, "fit"):
            self.frontier.offer(individual, evaluation.fit, evaluation.complexity)
        else:  # the user's own function: the edges stand in for the complexity
            n_edges = count_arcs(individual.masks()) // (2 - self.problem.space.directed)
            self.frontier.offer(individual, score, n_edges)
        if score < self.best_score - self.tolerance:
            self._best, self.best_score = self.toolbox.clone(individual), score
        self.budget.answered = True
        return individual

    def end(self, reason: str = "finished") -> None:
        """End the run after this generation."""
        self.stop_reason = reason

    def subrun(self, algorithm: Algorithm, problem: Problem, **options: Any) -> Run:
        """Start a run of the same operators on another problem, charged to this run's budget."""
        options.setdefault("seed", int(self.rng.integers(1 << 62)))
        run = Run(algorithm, rebound(self.toolbox, problem), progress=False, **options)
        run.budget.parent = self.budget
        return run

    # What users call.

    def step(self) -> bool:
        """Make one generation, and say whether there was one to make."""
        if self.stop_reason:
            return False
        best_before = self.best_score
        make = self.algorithm.initialise if self.generation < 0 else self.algorithm.advance
        # Operators in DEAP's style draw from the global generators.
        seed = self.rng.bit_generator.random_raw()
        with seeded(seed) if self._has_foreign_operators else nullcontext():
            self.population = make(self)
        self.variation.forget_unevaluated()
        self.generation += 1
        self.stalled = 0 if self.best_score < best_before else self.stalled + 1
        self.stop_reason = self.stop_reason or self._limit_met()
        self._log()
        if True in [callback(self) is True for callback in self._callbacks]:
            self.stop_reason = self.stop_reason or "callback"
        return True

    def __iter__(self) -> Iterator[Run]:
        while self.step():
            yield self

    def finish(self) -> Result:
        """Run to the end. Ctrl-C gives the best graph so far, marked as interrupted."""
        with deferred_interrupt(self.budget), progress_bar(self, self._progress) as redraw:
            try:
                while self.step():
                    redraw()
            except KeyboardInterrupt:
                if self._best is None:
                    raise
                self.stop_reason = "interrupted"
        return self.result()

    def result(self) -> Result:
        """Sum up the run so far."""
        return Result.from_run(self)

    def share_done(self) -> float:
        """Say how near the nearest limit is, from 0 to 1."""
        used = self._used() | {
            "evaluations": self.budget.evaluations,
            "seconds": self.budget.seconds,
            "cpu_seconds": self.budget.cpu_seconds,
        }
        limits = self.stop.limits()
        return min(1, max((used[k] / limits[k] for k in used if limits.get(k)), default=0))

    def _used(self) -> dict[str, float]:
        return {"generations": self.generation, "stall": self.stalled}

    def _limit_met(self) -> str | None:
        if self.stop.target is not None and self.best_score <= self.stop.target:
            return "target"
        for name, used in self._used().items():
            if (limit := getattr(self.stop, name)) is not None and used >= limit:
                return self.budget.exhausted() or name
        return self.budget.exhausted()

    def _log(self) -> None:
        spacing = 1 if self.generation < _FULL_LOG else 1 << self.generation.bit_length() - 10
        if self.stalled and self.generation % spacing and not self.stop_reason:
            return
        scores = [-individual.fitness.wvalues[0] for individual in self.population]
        self.records.append(
            {
                "generation": self.generation,
                "evaluations": self.budget.evaluations,
                "seconds": self.budget.seconds,
                "best": self.best_score,
                "median": statistics.median(scores or [math.nan]),
            }
        )
