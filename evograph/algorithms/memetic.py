"""The default algorithm: a small population of distinct local optima."""

from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_count, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.search.budget import Stop

__all__ = ["Memetic"]


@dataclass(frozen=True)
class Memetic(Algorithm):
    """A steady-state genetic algorithm that improves every offspring by local search.

    Each generation makes and improves one child, then crosses it with the best individual to
    take over whatever is better in it. The population starts with one individual and grows, so
    the first answer comes after a single descent.

    Parameters
    ----------
    population
        The most individuals to keep, all with different scores.
    crossover
        The chance that a child comes from ``mate`` and not from ``mutate``. At zero there is no
        crossing at all.
    immigration
        The chance that a child is a new ``individual`` instead.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm=eg.Memetic(population=4)).stop_reason
    'stall'
    """

    population: int = 5
    crossover: float = 0.2
    immigration: float = 0.2

    improves = True

    def __post_init__(self) -> None:
        check_count("population", self.population, 1)
        check_number("crossover", self.crossover, 0, 1)
        check_number("immigration", self.immigration, 0, 1)

    def default_stop(self, problem: Problem) -> Stop:
        """Stop on a stall, whose length the kind of graph sets."""
        return Stop(**problem.space.kind.default_limits(max(len(problem.space), 1)))

    def initialise(self, run: Run) -> list[Genome]:
        """Improve the starting graphs, or else one new individual."""
        founders = run.newcomers(max(1, len(run.start)))
        return self._survivors(run, [run.evaluate(run.improve(founder)) for founder in founders])

    def advance(self, run: Run) -> list[Genome]:
        """Breed and improve one child, which stays if it is new and good enough."""
        if run.rng.random() < self.immigration:
            (child,) = run.newcomers(1)
        elif len(run.population) > 1 and run.rng.random() < self.crossover:
            child = run.mate(*run.parents(2))[0]
        else:
            child = run.mutate(*run.parents(1))
        run.evaluate(child := run.improve(child))
        return self._survivors(run, [*self._harvest(run, child), child, *run.population])

    def _harvest(self, run: Run, child: Genome) -> list[Genome]:
        """Cross the best individual with the child, which may be worse yet better in places."""
        best = run.population[0]
        merits = best.fitness.wvalues[0], child.fitness.wvalues[0]
        if not self.crossover or abs(merits[0] - merits[1]) <= run.tolerance:
            return []
        if run.budget.exhausted():
            return []
        hybrid = run.evaluate(run.mate(run.toolbox.clone(best), run.toolbox.clone(child))[0])
        if hybrid.fitness.wvalues[0] <= max(merits) + run.tolerance:
            return []
        return [run.evaluate(run.improve(hybrid))]

    def _survivors(self, run: Run, candidates: list[Genome]) -> list[Genome]:
        """Keep the best with distinct scores. The newest wins a tie, so the search can drift."""
        distinct: list[Genome] = []
        for candidate in candidates:
            merit = candidate.fitness.wvalues[0]
            if all(abs(merit - other.fitness.wvalues[0]) > run.tolerance for other in distinct):
                distinct.append(candidate)
        return sorted(distinct, key=lambda member: -member.fitness.wvalues[0])[: self.population]
