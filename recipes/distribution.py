"""An estimation-of-distribution algorithm: draw each edge as often as the best graphs have it.

This is the univariate marginal distribution algorithm (UMDA), on undirected graphs.
"""

from dataclasses import dataclass

import numpy as np

import evograph as eg


@dataclass(frozen=True)
class Umda(eg.Algorithm):
    """Fit a chance to each gene of the better part of the population, and draw the next."""

    population: int = 40
    selected: int = 12

    def initialise(self, run: eg.Run) -> list[eg.Genome]:
        """Start from the toolbox's individuals."""
        return [run.evaluate(individual) for individual in run.newcomers(self.population)]

    def advance(self, run: eg.Run) -> list[eg.Genome]:
        """Draw a population. No chance reaches 0 or 1, or a gene could never change again."""
        best = sorted(run.population, key=lambda member: member.fitness.values)[: self.selected]
        margin = 1 / len(best[0])
        chances = np.mean(best, axis=0).clip(margin, 1 - margin)
        draws = run.rng.random((self.population, len(chances))) < chances
        children = [eg.Triangle(genes.tobytes(), run.problem.space) for genes in draws]
        for child in children:
            child.repair()  # for any knowledge
        return list(map(run.evaluate, children))


result = eg.learn_undirected(eg.example(), score="bic", algorithm=Umda(), stop=eg.Stop(stall=15))

print(result)
