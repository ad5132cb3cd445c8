"""The search within each stage of the multi-penalty algorithms."""

import math
from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_count, check_number
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.search.budget import Stop

__all__ = ["Truncation"]


@dataclass(frozen=True)
class Truncation(Algorithm):
    """A (μ + λ) genetic algorithm: the best of parents and offspring survive, each score once.

    Equivalent DAGs therefore cannot crowd the population. By default it stops on a stall whose
    length is in proportion to the pairs that the space leaves open.

    Parameters
    ----------
    population
        The most individuals to keep. By default it is larger the fewer the variables.
    offspring
        The children made in each generation.
    crossover
        The share of them that comes from ``mate`` and not from ``mutate``.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm=Truncation()).stop_reason
    'stall'
    """

    population: int | None = None
    offspring: int = 40
    crossover: float = 0.1

    def __post_init__(self) -> None:
        if self.population is not None:
            check_count("population", self.population, 1)
        check_count("offspring", self.offspring, 1)
        check_number("crossover", self.crossover, 0, 1)

    def default_stop(self, problem: Problem) -> Stop:
        """Stop once each open pair has had its tries in vain."""
        tries = 3 + 40_000 / max(len(problem.space), 8) ** 3  # few variables can afford many more
        children = tries * len(problem.space.open_pairs)
        return Stop(stall=max(2, math.ceil(children / self.offspring)))

    def initialise(self, run: Run) -> list[Genome]:
        """Evaluate the starting graphs, or else new individuals."""
        return self._survivors(run, run.newcomers(len(run.start) or self._capacity(run)))

    def advance(self, run: Run) -> list[Genome]:
        """Breed from selected parents."""
        children = run.parents(self.offspring)
        n_crossed = 2 * run.rng.binomial(self.offspring // 2, self.crossover)
        for place in range(0, n_crossed, 2):
            children[place : place + 2] = run.mate(*children[place : place + 2])
        children[n_crossed:] = map(run.mutate, children[n_crossed:])
        return self._survivors(run, children)

    def _capacity(self, run: Run) -> int:
        return self.population or min(60, max(8, 4000 // max(len(run.problem.space), 1) ** 2))

    def _survivors(self, run: Run, children: list[Genome]) -> list[Genome]:
        """Evaluate what the budget allows, and keep the best with distinct scores."""
        candidates, budget, allowed = list(run.population), run.budget, 0
        for child in children:
            if candidates and budget.evaluations >= allowed:
                allowed = budget.evaluations + budget.allowance()
                if allowed == budget.evaluations:
                    break
            candidates.append(run.evaluate(run.improve(child)))
        candidates.reverse()  # the newest wins a tie, so the search can drift
        candidates.sort(key=lambda member: member.fitness.wvalues, reverse=True)
        survivors, bar = [], math.inf
        for candidate in candidates:
            if (merit := candidate.fitness.wvalues[0]) < bar:
                survivors.append(candidate)
                bar = merit - run.tolerance
        return survivors[: self._capacity(run)]
