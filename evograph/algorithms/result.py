"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from evograph.algorithms.frontier import Frontier
from evograph.algorithms.variation import Tally
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import Graph
from evograph.graphs.patterns import to_pattern

if TYPE_CHECKING:
    from deap.tools import Logbook

    from evograph.algorithms.run import Run

__all__ = ["Result"]

_REASONS = {
    "stall": "it had stopped improving",
    "time": "its time was up",
    "generations": "it had run its generations",
    "evaluations": "it had used its evaluations",
    "target": "it had reached the target",
    "optimal": "the graph is proven best",
    "finished": "the algorithm had run its course",
    "interrupted": "it was interrupted",
    "callback": "a callback asked it to",
}


@dataclass(eq=False, repr=False)
class Result:
    """The best graph of a search, and how the search went.

    Attributes
    ----------
    score
        The graph's score. Lower is better.
    stop_reason
        ``"stall"``, ``"time"``, ``"generations"``, ``"evaluations"``, ``"target"``,
        ``"optimal"``, ``"finished"``, ``"callback"`` or ``"interrupted"``.
    generations, evaluations, seconds
        What the search used.
    settings
        The options that repeat the run.
    details
        What is particular to the algorithm, such as annealing's stages.
    """

    score: float
    stop_reason: str
    generations: int
    evaluations: int
    seconds: float
    settings: dict[str, Any]
    problem: Problem
    masks: Masks
    models: Frontier
    records: list[dict[str, float]]
    tallies: list[Tally]
    population: list[Genome]
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_run(cls, run: Run) -> Result:
        """Sum up a run that has a best individual."""
        score = run.problem.score
        settings = {
            "score": score.name,
            "penalty": score.penalty,
            "family": score.family,
            "algorithm": repr(run.algorithm),
            "genome": type(run.best).__name__,
            "seed": run.seed,
            "stop": run.stop.limits(),
        }
        return cls(
            score=run.best_score,
            stop_reason=run.stop_reason or "interrupted",
            generations=run.generation,
            evaluations=run.budget.evaluations,
            seconds=run.budget.seconds,
            settings=settings,
            problem=run.problem,
            masks=run.best.masks(),
            models=run.frontier,
            records=run.records,
            tallies=run.variation.tallies,
            population=run.population,
            details=run.details,
        )

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C ended the search."""
        return self.stop_reason == "interrupted"

    @cached_property
    def dag(self) -> Graph:
        """The DAG that was scored."""
        if not self.problem.space.directed:
            raise EvographError("An undirected search has no DAG. Use result.graph.")
        return self.problem.space.decode(self.masks)

    @cached_property
    def graph(self) -> Graph:
        """The pattern, the DAG itself if the score tells equivalent ones apart, or the graph."""
        space = self.problem.space
        if not (space.directed and self.problem.score.equivalent):
            return space.decode(self.masks)
        known = [(a, b) for a, b in self.dag.directed if not space.allows(b, a)]
        return to_pattern(self.dag, known=known)

    @property
    def frontier(self) -> pd.DataFrame:
        """The best model seen at each complexity."""
        score = self.problem.score
        return self.models.table(score.penalty * score.penalised)

    @cached_property
    def logbook(self) -> Logbook:
        """DEAP's record of each generation."""
        from deap.tools import Logbook  # slow to import

        logbook = Logbook()
        logbook.header = list(self.records[0]) if self.records else None
        logbook.extend(self.records)
        return logbook

    def __repr__(self) -> str:
        graph, settings, dataset = self.graph, self.settings, self.problem.dataset
        title = {"dag": "DAG", "pattern": "Pattern", "undirected": "Undirected graph"}[graph.kind]
        lines = [
            f"{title} of {len(graph.nodes)} variables with {graph.n_edges} edges, "
            f"from {dataset.n} observations",
            *(f"  {line}" for line in str(graph).splitlines()),
            f"Score: {self.score:.3f} ({settings['family']} {settings['score']}, "
            f"penalty {settings['penalty']:g}; lower is better)",
            f"The search stopped because {_REASONS[self.stop_reason]}, after "
            f"{self.generations} generations and {self.evaluations:,} evaluations.",
            *dataset.notes,
        ]
        return "\n".join(lines)
