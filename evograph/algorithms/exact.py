"""The proven best DAG, for few variables."""

from dataclasses import dataclass

from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.genomes.ordering_operators import additive_score
from evograph.runs.run import Run
from evograph.search.dag.subsets import best_dag

__all__ = ["Exact"]

_MOST_VARIABLES = 24  # at which the tables take 1.8 GB


@dataclass(frozen=True)
class Exact(Algorithm):
    """Dynamic programming over all sets of up to 24 variables.

    Time and memory double with each variable. If a limit or Ctrl-C ends it early, the result is
    a local optimum, and its ``stop_reason`` is not ``"optimal"``.

    References
    ----------
    Silander and Myllymäki (2006). A simple approach for finding the globally optimal Bayesian
    network structure. UAI.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), algorithm="exact").stop_reason
    'optimal'
    """

    improves = True

    def initialise(self, run: Run) -> list[Genome]:
        """Find a first answer to fall back on."""
        additive_score(run.problem)
        if (size := len(run.problem.space)) > _MOST_VARIABLES:
            raise EvographError(
                f"The exact search takes at most {_MOST_VARIABLES} variables, not {size}. "
                'Use algorithm="memetic".'
            )
        return [run.evaluate(run.improve(*run.newcomers(1)))]

    def advance(self, run: Run) -> list[Genome]:
        """Solve the problem in one step."""
        masks = best_dag(additive_score(run.problem), run.problem.space, run.budget)
        if masks is None:
            return run.population
        run.end("optimal")
        return [run.evaluate(run.encode(masks))]
