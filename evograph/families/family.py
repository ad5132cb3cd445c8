"""What a family of distributions declares."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from evograph.data.dataset import Dataset
from evograph.scores.score import CRITERIA, Score

__all__ = ["Family", "Input", "Prior", "inputs_of"]

type Input = Literal["discrete", "continuous", "covariance", "missing"]
"""A type of column, a covariance matrix in place of rows, or rows with missing cells."""


def inputs_of(dataset: Dataset) -> list[Input]:
    """List what a family must take to model a data set."""
    present: dict[Input, bool] = {
        "discrete": dataset.n_discrete > 0,
        "continuous": dataset.n_discrete < len(dataset.names),
        "covariance": not dataset.has_rows,
    }
    return [name for name, is_present in present.items() if is_present]


@runtime_checkable
class Prior(Protocol):
    """A prior on a family's parameters, under which DAGs have a marginal likelihood."""

    def marginal_score(self, dataset: Dataset, family: str) -> Score:
        """Build the score."""


@dataclass(frozen=True)
class Family:
    """A family of distributions. Each of its scores says whether it is score-equivalent."""

    name: str
    takes: Collection[Input]
    scores: Mapping[str, Callable[[Dataset], Callable[[Dataset, str, str, float], Score]]]
    """By the name of each kind of graph served, what picks the score's maker for a data set."""
    priors: Mapping[str, type[Prior]] = field(default_factory=dict)
    """By the name of their score."""
    default_under: Collection[str] = CRITERIA
    """The criteria under which it is chosen unasked, if no earlier family takes the data."""
    fits_one_offs: bool = True
    """Whether a level with a row or two leaves the likelihood bounded."""
    cautious: bool = False
    """Whether a result draws only its firm arrows, in place of the whole pattern."""
