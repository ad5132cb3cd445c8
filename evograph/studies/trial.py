"""One run of a study, wherever it is made."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from deap import base

from evograph.algorithms.algorithm import Algorithm
from evograph.genomes.binding import problem_of, rebound
from evograph.graphs.distances import Comparison, compare
from evograph.graphs.error_rates import ErrorRates, error_rates
from evograph.graphs.graph import Graph
from evograph.runs.run import Run
from evograph.search.budget import Stop

__all__ = ["ERRORS", "Key", "Outcome", "Trial"]

Key = tuple[str, str, int]
"""The names of a variant and a problem, and a seed."""

Outcome = dict[str, Any]
"""Plain data: a run's ``row`` of the table, its ``trace`` and its ``operators``."""

_DISTANCES = [field.name for field in fields(Comparison) if not field.name.startswith("_")]
ERRORS = (*_DISTANCES, *ErrorRates._fields)
"""The columns that need a true graph."""


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A run to be made. Calling it gives the outcome, which records any error."""

    key: Key
    algorithm: Algorithm
    toolbox: base.Toolbox
    islands: int
    budget: Stop
    truth: Graph | None

    def __call__(self) -> tuple[Key, Outcome]:
        """Make the run."""
        try:
            return self.key, self._perform()
        except Exception as error:  # a user's operator can raise anything
            row = {"error": f"{type(error).__name__}: {error}"}
            return self.key, {"row": row, "trace": [], "operators": []}

    def _perform(self) -> Outcome:
        # Each run starts with empty caches, or the later variants would have the advantage.
        toolbox = rebound(self.toolbox, problem_of(self.toolbox).fresh())
        run = Run(self.algorithm, toolbox, seed=self.key[2], stop=self.budget, islands=self.islands)
        run.budget.note_answer()  # so that the budget binds even the first descent
        while run.step():  # not `finish`, as Ctrl-C should end the study and not just this run
            pass
        used, result = run.budget.account(), run.result()
        run.problem.drop_workspaces()
        row = {
            "score": result.score,
            "edges": result.graph.n_edges,
            **{name: used[name] for name in ("evaluations", "cpu_seconds", "seconds")},
            "generations": result.generations,
            "stop_reason": result.stop_reason,
        }
        if self.truth is not None:
            comparison = compare(result.graph, self.truth)
            row |= {name: getattr(comparison, name) for name in _DISTANCES}
            if result.space.kind.has_dag:
                row |= error_rates(result.graph, self.truth)._asdict()
        tallies = list(map(asdict, run.variation.tallies))
        return {"row": row, "trace": run.improvements, "operators": tallies}
