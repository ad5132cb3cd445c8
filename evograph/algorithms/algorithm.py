"""What an algorithm is: a first population and a step, for the one loop to run."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from deap import base

from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.genomes.toolbox import toolbox_for
from evograph.results.result import Result
from evograph.runs.run import Run
from evograph.search.budget import Stop
lazy from evograph.algorithms.islands import Islands

__all__ = ["Algorithm"]

_FIRST_DEGREE = 2


class Algorithm(ABC):
    """The base of all algorithms, which are frozen dataclasses of their settings.

    Whatever must last from one generation to the next, beyond the population, goes into
    ``run.state``, and what the result should show into ``run.details``. Both hold only what a
    file can: numbers, text, lists, tuples, dicts, arrays and individuals.

    Examples
    --------
    >>> class MutateOne(eg.Algorithm):
    ...     def initialise(self, run):
    ...         return [run.evaluate(*run.newcomers(1))]
    ...
    ...     def advance(self, run):
    ...         return [run.evaluate(run.mutate(run.toolbox.clone(run.best)))]
    >>> eg.learn_dag(eg.example(), algorithm=MutateOne(), stop=eg.Stop(generations=9)).evaluations
    10
    """

    improves: ClassVar[bool] = False
    """Whether `learn_dag` and `learn_undirected` give it a toolbox with ``improve``."""
    starts_half_full: ClassVar[bool] = False
    """Whether that toolbox draws half-full undirected graphs, which are slow to fit."""
    has_several_objectives: ClassVar[bool] = False
    """Whether the built-in ``evaluate`` gives it a fitness of two values: fit and complexity."""

    @abstractmethod
    def initialise(self, run: Run) -> list[Genome]:
        """Make and evaluate the first population."""

    @abstractmethod
    def advance(self, run: Run) -> list[Genome]:
        """Make and evaluate the population that follows ``run.population``."""

    def default_stop(self, problem: Problem) -> Stop:
        """Give the limits for a run that names none. Without any, end by ``run.end(reason)``."""
        return Stop()

    def default_toolbox(
        self,
        problem: Problem,
        genome: str | type[Genome] | None = None,
        improve: bool | None = None,
    ) -> base.Toolbox:
        """Give the toolbox that `learn_dag` and `learn_undirected` would, from `toolbox_for`."""
        toolbox = toolbox_for(
            problem, genome, improve=self.improves if improve is None else improve
        )
        if "density" in toolbox.individual.keywords and not self.starts_half_full:
            toolbox.individual.keywords["density"] = _FIRST_DEGREE / max(len(problem.space), 4)
        return toolbox

    def on_islands(self, count: int) -> Algorithm:
        """Give what ``islands=count`` runs in this algorithm's place."""
        return Islands(self, count)

    def run(self, toolbox: base.Toolbox, **options: Any) -> Result:
        """Run to the end on a toolbox. The options are those of `Run`.

        Examples
        --------
        >>> toolbox = eg.dag_toolbox(eg.example())
        >>> eg.Memetic().run(toolbox, seed=1, stop=eg.Stop(generations=3)).stop_reason
        'generations'
        """
        return Run(self, toolbox, **options).finish()
