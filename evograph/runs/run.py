"""The one loop: budgets, the best graph, the frontier, the log, callbacks and interruption."""

import math
import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from deap import base

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, check_count, plain_interrupts
from evograph.foundation.options import check_options
from evograph.genomes.binding import genome_of, is_built_in, problem_of, rebound, slots_of
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import GraphLike
from evograph.numerics.randomness import seeded
from evograph.results.frontier import Frontier
from evograph.results.result import Result
from evograph.runs.checkpoint import Checkpoint
from evograph.runs.outcome import result_of
from evograph.runs.parallel import check_n_jobs, finish_all
from evograph.runs.terminal import deferred_interrupt, progress_bar
from evograph.runs.variation import Variation, check_offspring, checked_fitness
from evograph.scores.score import Evaluation
from evograph.search.budget import Budget, Stop

__all__ = ["Run"]

_FULL_LOG = 10_000  # generations; from then on the log thins out, so that memory stays bounded
_MOST_IDLE = 10_000  # generations; a search that scores nothing would never use up its evaluations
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
        The operators. The run works on a copy, in which each is handed the run's ``rng``,
        ``problem`` and ``budget`` if it has a parameter of that name.
    seed
        The same seed gives the same run, unless a time limit ends it.
    stop
        The limits, in place of the algorithm's own.
    start
        Graphs, results or individuals for the first population.
    callbacks
        Functions called with the run after each generation. One that returns True ends it.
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
        self.budget, self.rng = Budget(self.stop), np.random.default_rng(seed)
        self.toolbox = rebound(toolbox, self.problem, rng=self.rng, budget=self.budget)
        self.variation = Variation(self.toolbox, self.rng)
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
        self.start, self.callbacks = _starting_graphs(start), _callbacks(callbacks)
        self.redraw: Callable[[], None] = lambda: None
        self._progress = progress
        self._has_foreign_operators = not all(
            is_built_in(operator)
            for slot, operator in slots_of(self.toolbox).items()
            if slot not in ("clone", "map")
        )
        if self._checkpoint and self._checkpoint.load(self) and self.stop_reason in _RESUMABLE:
            self.stop_reason = self._limit_met()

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
        evaluation = self.toolbox.evaluate(individual)
        if type(evaluation) is Evaluation:
            (score,) = evaluation
            self.frontier.offer(individual, evaluation.fit, evaluation.complexity)
        else:
            score = checked_fitness(self.toolbox.evaluate, evaluation)
            self.frontier.offer_score(individual, score)
        if not -math.inf < score < math.inf:
            score = math.inf
        individual.fitness.wvalues = (-score,)
        self.budget.spend(1)
        self.variation.credit(individual, self.tolerance)
        if score < self.best_score - self.tolerance:
            self._note_best(individual, score)
        elif not self.budget.answered:
            self.budget.note_answer()
        return individual

    def _note_best(self, individual: Genome, score: float) -> None:
        self._best, self.best_score = self.toolbox.clone(individual), score
        self.improvements.append((self.budget.evaluations, self.budget.cpu_seconds, score))
        self.budget.note_answer()

    def adopt(self, subrun: Run) -> bool:
        """Take the best of a subrun on the same problem if it is better, and say whether it was."""
        is_better = subrun.best_score < self.best_score - self.tolerance
        if is_better:
            self._note_best(subrun.best, subrun.best_score)
        return is_better

    def end(self, reason: str = "finished") -> None:
        """End the run after this generation."""
        self.stop_reason = reason

    def subrun(self, algorithm: _Algorithm, problem: Problem, **options: Any) -> Run:
        """Start a run of the same operators on another problem, charged to this run's budget."""
        options.setdefault("seed", int(self.rng.integers(1 << 62)))
        run = Run(algorithm, rebound(self.template, problem), progress=False, **options)
        run.budget.parent = self.budget
        run.variation.count_towards(self.variation)
        return run

    def finish_all(self, subruns: Iterable[Run]) -> list[Run]:
        """Run independent subruns to their ends, on ``n_jobs`` workers, and give them back.

        They share equally what is left of this run's evaluations and time.
        """
        runs = list(subruns)
        finish_all(self, runs)
        return runs

    # What users call.

    def step(self) -> bool:
        """Make one generation, and say whether there was one to make."""
        if self.stop_reason:
            return False
        best_before, spent_before = self.best_score, self.budget.evaluations
        make = self.algorithm.initialise if self.generation < 0 else self.algorithm.advance
        seed = self.rng.bit_generator.random_raw()
        if self._has_foreign_operators:  # those in DEAP's style draw from the global generators
            with seeded(seed):
                self.population = make(self)
        else:
            self.population = make(self)
        self.variation.forget_unevaluated()
        self.generation += self.stride
        self.stalled = 0 if self.best_score < best_before else self.stalled + self.stride
        self.idle = 0 if self.budget.evaluations > spent_before else self.idle + self.stride
        self.stop_reason = self.stop_reason or self._limit_met()
        if self.budget.interrupted and self.stop_reason != "optimal":
            self.stop_reason = "interrupted"
        self._log()
        for callback in self.callbacks:
            if isinstance(answer := callback(self), bool | np.bool_) and answer:
                self.stop_reason = self.stop_reason or "callback"
        if self._checkpoint:
            self._checkpoint.save_if_due(self)
        return True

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

    def _limit_met(self) -> str | None:
        stop = self.stop
        if stop.target is not None and self.best_score <= stop.target + self.tolerance:
            return "target"
        if reason := self.budget.exhausted():
            return reason
        if stop.generations is not None and self.generation >= stop.generations:
            return "generations"
        if self.idle >= _MOST_IDLE and stop.limits().keys() <= {"evaluations", "target"}:
            return "stall"
        return "stall" if stop.stall is not None and self.stalled >= stop.stall else None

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


def _starting_graphs(given: Any) -> list[Any]:
    if isinstance(given, Genome | Result) or hasattr(given, "nodes"):
        given = [given]
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise EvographError(f"start must be a graph or a list of graphs, not {given!r}.")
    return [item.space.decode(item.masks) if isinstance(item, Result) else item for item in given]


def _callbacks(given: Any) -> list[Callable[[Run], object]]:
    callbacks = list(given) if isinstance(given, Iterable) else [given]
    if not all(map(callable, callbacks)):
        raise EvographError(f"callbacks must be functions that take the run, not {given!r}.")
    return callbacks
