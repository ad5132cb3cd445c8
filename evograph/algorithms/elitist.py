"""The genetic algorithm of Blauth and Pigeot (2002, section 4), for any genome."""

from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_count, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.search.budget import Stop

__all__ = ["Elitist"]


@dataclass(frozen=True)
class Elitist(Algorithm):
    """A generational genetic algorithm that never loses its best individual.

    The defaults are the paper's, as is the default limit of 100 generations. If the toolbox has
    ``improve``, each changed individual goes through it.

    Parameters
    ----------
    population
        The number of individuals.
    crossover
        The chance that a pair of selected parents is crossed.
    mutation
        The chance that an offspring is mutated.

    References
    ----------
    Blauth and Pigeot (2002). Using genetic algorithms for model selection in graphical models. SFB
    386, paper 278, section 4.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm=eg.Elitist(mutation=0.5)).generations
    100
    """

    population: int = 30
    crossover: float = 0.8
    mutation: float = 0.01

    starts_half_full = True

    def __post_init__(self) -> None:
        check_count("population", self.population, 1)
        check_number("crossover", self.crossover, 0, 1)
        check_number("mutation", self.mutation, 0, 1)

    def default_stop(self, problem: Problem) -> Stop:
        """Stop after the paper's 100 generations."""
        return Stop(generations=100)

    def initialise(self, run: Run) -> list[Genome]:
        """Evaluate new individuals."""
        return self._evaluated(run, run.newcomers(max(self.population, len(run.start))))

    def advance(self, run: Run) -> list[Genome]:
        """Select, cross and mutate; the old best replaces the worst unless it was matched."""
        offspring = run.parents(self.population)
        for pair, draw in enumerate(run.rng.random(self.population // 2).tolist()):
            if draw < self.crossover:
                couple = slice(2 * pair, 2 * pair + 2)
                offspring[couple] = run.mate(*offspring[couple])
        for place, draw in enumerate(run.rng.random(self.population).tolist()):
            if draw < self.mutation:
                offspring[place] = run.mutate(offspring[place])
        offspring = self._evaluated(run, offspring)
        merits = [child.fitness.wvalues for child in offspring]
        elite = max(run.population, key=lambda member: member.fitness.wvalues)
        if elite.fitness.wvalues > max(merits):
            offspring[merits.index(min(merits))] = elite
        return offspring

    @staticmethod
    def _evaluated(run: Run, individuals: list[Genome]) -> list[Genome]:
        """Evaluate as many as the budget allows, and at least one."""
        evaluated: list[Genome] = []
        for individual in individuals:
            if individual.fitness.wvalues:
                evaluated.append(individual)
            elif not (evaluated and run.budget.exhausted()):
                evaluated.append(run.evaluate(run.improve(individual)))
        return evaluated
