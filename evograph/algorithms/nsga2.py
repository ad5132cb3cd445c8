"""Several objectives at once, by non-dominated sorting."""

import math
from dataclasses import dataclass

lazy from deap.tools import emo

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import EvographError, check_count, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.search.budget import Stop

__all__ = ["Nsga2"]


@dataclass(frozen=True)
class Nsga2(Algorithm):
    """NSGA-II, over fit and complexity or over all that the toolbox's ``evaluate`` returns.

    ``result.front`` has the graphs that no other beats in every objective, and ``result.graph`` is
    the one met with the best score. The method has its own selection, so ``select`` is not used.

    Parameters
    ----------
    population
        The number of individuals, and of the offspring in a generation.
    crossover, mutation
        The chance that a pair of parents is crossed, and that an offspring is mutated.
    improvement
        The chance that an offspring goes through ``improve``, if the toolbox has it. That follows
        the score alone, so too much of it narrows the front.

    References
    ----------
    Deb, Pratap, Agarwal and Meyarivan (2002). A fast and elitist multiobjective genetic algorithm:
    NSGA-II. IEEE Transactions on Evolutionary Computation 6(2).

    Examples
    --------
    >>> result = eg.learn_dag(eg.example(), algorithm=eg.Nsga2(), stop=eg.Stop(generations=20))
    >>> list(result.front)
    ['fit', 'complexity', 'graph']
    """

    population: int = 40
    crossover: float = 0.3
    mutation: float = 0.9
    improvement: float = 0.1

    has_several_objectives = True

    def __post_init__(self) -> None:
        check_count("population", self.population, 2)
        for name in ("crossover", "mutation", "improvement"):
            check_number(name, getattr(self, name), 0, 1)

    def default_stop(self, problem: Problem) -> Stop:
        """Stop once the front has stood still for a while."""
        return Stop(stall=30, generations=1000)

    def initialise(self, run: Run) -> list[Genome]:
        """Evaluate new individuals."""
        return self._survivors(run, run.newcomers(max(self.population, len(run.start))))

    def advance(self, run: Run) -> list[Genome]:
        """Breed from binary tournaments, in which the earlier of the sorted population wins."""
        winners = run.rng.integers(len(run.population), size=(self.population, 2)).min(axis=1)
        children = [run.toolbox.clone(run.population[place]) for place in winners]
        for first in range(0, len(children) - 1, 2):
            if run.rng.random() < self.crossover:
                children[first : first + 2] = run.mate(*children[first : first + 2])
        for place, draw in enumerate(run.rng.random(len(children))):
            if draw < self.mutation:
                children[place] = run.mutate(children[place])
        return self._survivors(run, children)

    def _survivors(self, run: Run, children: list[Genome]) -> list[Genome]:
        """Evaluate what the budget allows, and sort by front and then by crowding distance."""
        candidates = list(run.population)
        for child in children:
            if candidates and run.budget.exhausted():
                break
            is_improved = run.rng.random() < self.improvement
            candidates.append(run.evaluate(run.improve(child) if is_improved else child))
        if len(candidates[0].fitness.wvalues) < 2:
            raise EvographError("Nsga2 needs an evaluate that returns two objectives or more.")
        # Each point counts once, or equivalent graphs would crowd out the rest. The newest stays.
        distinct = {
            tuple(round(value, 6) for value in each.fitness.wvalues): each
            for each in candidates
            if math.isfinite(sum(each.fitness.wvalues))
        }
        ranked: list[Genome] = []
        for front in (
            emo.sortLogNondominated(list(distinct.values()), self.population) if distinct else ()
        ):
            emo.assignCrowdingDist(front)
            ranked += sorted(front, key=lambda each: -each.fitness.crowding_dist)
        return (ranked or candidates)[: self.population]
