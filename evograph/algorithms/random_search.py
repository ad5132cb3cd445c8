"""The first baseline that an evolutionary search has to beat: chance."""

from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_count
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.runs.run import Run
from evograph.search.budget import Stop

__all__ = ["RandomSearch"]


@dataclass(frozen=True)
class RandomSearch(Algorithm):
    """Draw new individuals and keep the best. If the toolbox has ``improve``, these are restarts.

    Parameters
    ----------
    batch
        The number of draws in a generation. The default limit is 100 generations.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm="random", stop=eg.Stop(evaluations=500)).evaluations
    500
    """

    batch: int = 30

    def __post_init__(self) -> None:
        check_count("batch", self.batch, 1)

    def default_stop(self, problem: Problem) -> Stop:
        """Stop after 100 generations."""
        return Stop(generations=100)

    def initialise(self, run: Run) -> list[Genome]:
        """Draw a batch, as in any other generation."""
        return self.advance(run)

    def advance(self, run: Run) -> list[Genome]:
        """Draw and evaluate a batch, or as much of it as the budget allows."""
        drawn: list[Genome] = []
        while len(drawn) < self.batch and not (drawn and run.budget.exhausted()):
            drawn.append(run.evaluate(run.improve(*run.newcomers(1))))
        return drawn
