"""The island model: several populations of one algorithm, which now and then pass on their best."""

from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import EvographError, check_count
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.runs.snapshot import restore, snapshot_of
from evograph.search.budget import Stop

__all__ = ["Islands"]

_FIRST_INTERVAL = 10
_PAUSES = ("generations", "evaluations", "local_scores", "time")


@dataclass(frozen=True)
class Islands(Algorithm):
    """Run an algorithm on several islands in a ring. ``islands=4`` is short for the defaults.

    The run's generations and stall count those of one island, and its evaluations those of all.
    Its callbacks and log follow the migrations. With ``n_jobs`` the islands go to workers.

    Parameters
    ----------
    algorithm
        What each island runs, from its own seed.
    count
        The number of islands.
    interval
        The generations between migrations. By default they come after 10, 20, 40 and so on, which
        keeps workers busy for ever longer between hand-overs.
    migrants
        How many of its best an island sends to the next. Each replaces the worst there, if it is
        better and its score is new.

    Examples
    --------
    >>> ring = eg.Islands(eg.Memetic(), count=3, interval=5)
    >>> result = eg.learn_dag(eg.example(), algorithm=ring, stop=eg.Stop(generations=15))
    >>> result.logbook.select("generation")
    [5, 10, 15]
    """

    algorithm: Algorithm
    count: int = 4
    interval: int | None = None
    migrants: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.algorithm, Algorithm):
            raise EvographError(
                f"Islands needs an algorithm, such as eg.Memetic(), not {self.algorithm!r}."
            )
        check_count("The number of islands", self.count, 1)
        check_count("migrants", self.migrants)
        if self.interval is not None:
            check_count("interval", self.interval, 1)
        for name in ("improves", "starts_half_full", "has_several_objectives"):
            object.__setattr__(self, name, getattr(self.algorithm, name))

    def default_stop(self, problem: Problem) -> Stop:
        """Stop as the islands' algorithm would."""
        return self.algorithm.default_stop(problem)

    def initialise(self, run: Run) -> list[Genome]:
        """Deal out the starting graphs, and run the islands to the first migration."""
        start, run.start = run.start, []
        run.state["migration"] = self.interval or _FIRST_INTERVAL
        islands = [
            run.subrun(self.algorithm, run.problem, start=start[place :: self.count])
            for place in range(self.count)
        ]
        return self._evolve(run, islands)

    def advance(self, run: Run) -> list[Genome]:
        """Migrate, and run the islands to the next migration."""
        islands = [run.subrun(self.algorithm, run.problem, seed=0) for _ in range(self.count)]
        for island, snapshot in zip(islands, run.state["islands"], strict=True):
            restore(island, snapshot)
        if run.generation >= run.state["migration"]:
            run.state["migration"] += self.interval or run.generation
            self._migrate(islands)
        return self._evolve(run, islands)

    def _migrate(self, islands: list[Run]) -> None:
        leaving = [_best_first(island.population)[: self.migrants] for island in islands]
        for island, migrants in zip(islands[1:] + islands[:1], leaving, strict=True):
            for migrant in migrants:
                if len(migrant.fitness.wvalues) > 1:  # the next sorting decides whether it stays
                    island.population = [*island.population, island.toolbox.clone(migrant)]
                    continue
                merit = migrant.fitness.wvalues[0]
                leads = [merit - native.fitness.wvalues[0] for native in island.population]
                if leads and max(leads) > 0 and min(map(abs, leads)) > island.tolerance:
                    stayers = _best_first(island.population)[:-1]
                    island.population = _best_first([*stayers, island.toolbox.clone(migrant)])

    def _evolve(self, run: Run, islands: list[Run]) -> list[Genome]:
        until = run.state["migration"]
        if run.stop.generations is not None:
            until = min(until, run.stop.generations)
        if run.stop.stall is not None:
            until = min(until, max(run.generation, 0) + run.stop.stall - run.stalled)
        for island in islands:
            island.stop = island.budget.stop = Stop(generations=until, target=run.stop.target)
            if island.stop_reason in _PAUSES and island.generation < until:
                island.stop_reason = None
        run.finish_all(islands)
        for island in islands:
            run.frontier.merge(island.frontier)
            run.details = island.details if run.adopt(island) else run.details
            island.records, island.improvements, island.local_scores_spent = [], [], []
        run.stride = max(0, max(island.generation for island in islands) - run.generation)
        reasons = [island.stop_reason for island in islands]
        if not set(reasons) & set(_PAUSES):
            run.end("target" if "target" in reasons else str(reasons[0]))
        run.state["islands"] = list(map(snapshot_of, islands))
        return [individual for island in islands for individual in island.population]


def _best_first(population: list[Genome]) -> list[Genome]:
    return sorted(population, key=lambda member: member.fitness.wvalues, reverse=True)
