"""What a result remembers of how it came about: the search, its operators and its data."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from deap import base

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Masks
from evograph.genomes.binding import bind, is_built_in
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import Graph
from evograph.search.budget import Stop

__all__ = ["DataSummary", "Search", "Tally"]


class Search(NamedTuple):
    """What it takes to score more graphs, or to search again. It holds the data."""

    problem: Problem
    algorithm: Any
    toolbox: base.Toolbox
    genome: type[Genome]
    stop: Stop
    seed: int
    start: tuple[Graph, ...] = ()
    chains: dict[str, Any] | None = None
    """The state of its Markov chains, if the search was a sampler."""

    @property
    def has_stock_evaluate(self) -> bool:
        """Whether the toolbox scores graphs by the problem's score."""
        return is_built_in(self.toolbox.evaluate)

    def score_of(self, masks: Masks) -> float:
        """Score a graph as the search did, which may be by the user's own ``evaluate``."""
        if self.has_stock_evaluate:
            return self.problem.score.evaluate(masks)[0]
        evaluate = bind(self.toolbox.evaluate, {"problem": self.problem})
        score: float = evaluate(self.genome.from_masks(masks, self.problem.space))[0]
        return score if math.isfinite(score) else math.inf

    @property
    def score_option(self) -> Any:
        """The ``score=`` that gives the same score on other data, or None for a user's own."""
        score = self.problem.score
        return score.choice if self.has_stock_evaluate else None


class DataSummary(NamedTuple):
    """What a result states about its table.

    Attributes
    ----------
    n
        The observations used.
    rows
        The rows used: fewer than ``n`` for a frequency table, and 0 for a covariance matrix.
    types
        ``"discrete"``, ``"continuous"`` or ``"set aside"``, by column.
    notes
        Sentences on what was set aside, dropped or assumed.
    """

    n: int
    rows: int
    types: dict[Hashable, str]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset) -> DataSummary:
        """Sum up a data set."""
        return cls(dataset.n, len(dataset.weights), dataset.describe(), tuple(dataset.notes))


@dataclass
class Tally:
    """One operator's record: how often it ran, for how long, and with what success."""

    slot: str
    operator: str
    calls: int = 0
    seconds: float = 0.0
    offspring: int = 0
    """Offspring that it had a part in and that were evaluated."""
    improved: int = 0
    """Those of them that scored better than their best parent."""
