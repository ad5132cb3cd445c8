"""What every score has in common. Lower is better."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import check_number
from evograph.graphs.space import Space
from evograph.scores.reading import Reading

__all__ = ["CRITERIA", "Evaluation", "Penalties", "Score"]

CRITERIA = ("ebic", "bic", "aic")
"""The scores of the form -2 log-likelihood + penalty × complexity."""


class Penalties(NamedTuple):
    """What each free parameter and each edge add to a score."""

    parameter: float
    edge: float


class Evaluation(tuple[float]):
    """DEAP's tuple of one fitness value, which also remembers the two terms behind it."""

    fit: float
    complexity: float


class Score(ABC):
    """A score of graphs on one data set: fit + penalty × complexity.

    Parameters
    ----------
    dataset
        The data.
    family
        The name of the family of distributions.
    name
        One of `CRITERIA`, or the name of a score that has no separate complexity term.
    penalty
        The factor on the whole complexity term.

    Attributes
    ----------
    source, reading
        The table, and how its columns were read, where a family made ``dataset`` from that.
    edge_cost
        What an edge adds to the complexity beyond its parameters. Only ``"ebic"`` has one.
    meter
        How many local scores of a DAG have been worked out. Repriced copies share it.
    equivalent
        Whether DAGs with the same pattern always score the same.
    mixed, shared
        Whether the model is one for both types of variable, and whether all its cells share one
        covariance matrix. The search for an undirected graph sets its effort by them.
    pilot_graph
        The undirected graph by which the edge cost was set, if any. A search can start from it.
    provisional
        Whether time ran out while the score was set up, so that it is not the table's proper one.
    caveats
        Sentences on how it departs from the score that was asked for.
    """

    pilot_graph: Masks | None = None
    provisional = False
    caveats: tuple[str, ...] = ()
    equivalent, mixed, shared = True, False, True
    reading: Reading | None = None
    nodewise: Callable[[Score], tuple[Any, str]]
    """Gives a local score to stand in for a joint likelihood, and words for its model."""

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        check_number("penalty", penalty)
        self.dataset, self.family, self.name, self.penalty = dataset, family, name, float(penalty)
        self.source = dataset
        self.choice: object = name  # what to pass as ``score`` to get this one again
        self.meter = np.zeros(1, np.int64)
        self.parameter_cost = {"aic": 2.0}.get(name, math.log(dataset.n) * self.penalised)
        usual = 2 * math.log(size := len(dataset.names) or 1) if name == "ebic" else 0.0
        # On a handful of rows a chance gain has a far longer tail than the price allows for, and
        # among many columns the false edges would then pass for a dense graph.
        excess = 5 / max(dataset.n - 5, 2) * (usual + self.parameter_cost)
        self._least_edge_cost = usual + excess if usual and dataset.n < min(size, 60) else -math.inf
        self.edge_cost = max(usual, self._least_edge_cost)

    @property
    def penalised(self) -> bool:
        """Whether the score has a complexity term for a penalty to scale."""
        return self.name in CRITERIA

    @property
    def has_likelihood(self) -> bool:
        """Whether exp(-score / 2) can stand for a posterior, as a user's own score need not."""
        return self.choice is not None

    @property
    def penalties(self) -> Penalties:
        """The costs of a parameter and of an edge, with the penalty applied."""
        return Penalties(self.penalty * self.parameter_cost, self.penalty * self.edge_cost)

    @property
    def tolerance(self) -> float:
        """The difference below which two scores are tied, as those of equivalent DAGs must be."""
        return 1e-6 + 1e-10 * self.dataset.n

    @abstractmethod
    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's fit (infinite if it has none), free parameters and number of edges."""

    def restrict(self, space: Space) -> Space:
        """Leave out of the space what the family cannot model."""
        return space

    def quick_losses(self, masks: Masks) -> dict[tuple[int, int], float]:
        """Give the score's rise without each of those edges for which there is a short cut."""
        return {}

    def evaluate(self, masks: Masks) -> Evaluation:
        """Score a graph. Without a complexity term, its edges stand in for the complexity."""
        fit, n_params, n_edges = self.measure(masks)
        complexity = self.parameter_cost * n_params + self.edge_cost * n_edges
        evaluation = Evaluation((fit + self.penalty * complexity,))
        evaluation.fit, evaluation.complexity = fit, complexity if self.penalised else n_edges
        return evaluation

    def repriced(self, *, penalty: float | None = None, edge_cost: float | None = None) -> Self:
        """Give the same score at other penalties, sharing the fits made so far."""
        other = copy.copy(self)
        other.penalty = self.penalty if penalty is None else float(penalty)
        other.edge_cost = self.edge_cost if edge_cost is None else float(edge_cost)
        other.edge_cost = max(other.edge_cost, self._least_edge_cost)
        return other

    def __copy__(self) -> Self:
        # Subclasses leave their caches out when pickled, but a copy should share them.
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__)
        return other
