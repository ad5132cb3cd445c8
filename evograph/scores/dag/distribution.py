"""What a node's distribution given its parents supplies, in any family."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Floats

__all__ = ["Column", "Distribution", "Estimate"]

type Column = NDArray[Any]
"""The numbers of a discrete variable's levels, or measurements in the data's units."""


class Estimate(NamedTuple):
    """One row of `DagModel.parameters`, but for its node."""

    kind: str
    term: Hashable
    level: Any
    given: str
    estimate: float
    standard_error: float


class Distribution(ABC):
    """A node given its parents, whose columns come in the order in which it was fitted."""

    @abstractmethod
    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Column:
        """Draw a value for each of ``n`` rows."""

    @abstractmethod
    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log density or log probability."""

    @abstractmethod
    def table(self) -> Iterator[Estimate]:
        """Yield the parameters with their standard errors."""

    def respond(self, parents: Sequence[Column], noise: Floats) -> Floats:
        """Give a measurement's values under some standard normal noise."""
        raise NotImplementedError

    def slopes(self) -> Iterator[Estimate]:
        """Yield the coefficients that are a continuous parent's whole effect on the mean."""
        return iter(())
