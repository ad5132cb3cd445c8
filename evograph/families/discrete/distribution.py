"""A table of probabilities, with a row for each configuration of the parents that was seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import getitem
from typing import Any, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints
from evograph.scores.dag.distribution import Column, Distribution, Estimate

__all__ = ["Configurations", "ProbabilityTable"]


class Configurations:
    """Numbers the configurations that occur in some columns, in lexical order. Any other is -1."""

    def __init__(self, columns: Sequence[Column], sizes: Sequence[int], n: int) -> None:
        self._steps: list[Ints] = []
        self.cells, self.count = np.zeros(n, np.int64), 1
        for codes, size in zip(columns, sizes, strict=True):
            seen = np.zeros((self.count + 1, size), bool)  # the last row leads from -1 to -1
            places = self.cells * size + codes
            seen.ravel()[places] = True
            self._steps.append(np.where(seen, seen.cumsum().reshape(seen.shape) - 1, -1))
            self.cells, self.count = self._steps[-1].take(places), int(seen.sum())

    @classmethod
    def observed(cls, dataset: Dataset, factors: Sequence[int]) -> tuple[Self, list[str]]:
        """Give those of some discrete variables, and the name of each."""
        codes, sizes = dataset.codes[list(factors)], dataset.cardinalities[list(factors)]
        found = cls(list(codes), sizes.tolist(), len(dataset.weights))
        settings = [[f"{dataset.names[f]}={level}" for level in dataset.levels[f]] for f in factors]
        rows = codes[:, np.unique(found.cells, return_index=True)[1]].T.tolist()
        return found, [", ".join(map(getitem, settings, row, strict=True)) for row in rows]

    def locate(self, columns: Sequence[Column], n: int) -> Ints:
        """Give the number of each row's configuration."""
        cells = np.zeros(n, np.int64)
        for step, codes in zip(self._steps, columns, strict=True):
            cells = step.take(cells * step.shape[1] + codes)
        return cells


@dataclass(frozen=True)
class ProbabilityTable(Distribution):
    """A discrete node given discrete parents."""

    configurations: Configurations
    probabilities: Floats
    """By configuration and level. A fit adds the node's margin, for configurations never seen."""
    counts: Sequence[float] = ()
    given: Sequence[str] = ()
    levels: Sequence[Any] = ()

    @classmethod
    def fit(cls, dataset: Dataset, node: int, parents: Sequence[int]) -> Self:
        """Count the node's levels in each configuration."""
        (found, given), levels = Configurations.observed(dataset, parents), dataset.levels[node]
        counts = np.zeros((found.count + 1, len(levels)))
        np.add.at(counts, (found.cells, dataset.codes[node]), dataset.weights)
        counts[-1] = counts.sum(axis=0)
        totals = counts.sum(axis=1)
        return cls(found, counts / totals[:, None], totals.tolist(), given, levels)

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Ints:
        """Draw a level for each of ``n`` rows."""
        bounds = self.probabilities.cumsum(axis=1)[self.configurations.locate(parents, n), :-1]
        return np.asarray((rng.random((n, 1)) > bounds).sum(axis=1))

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log probability."""
        cells = self.configurations.locate(parents, len(values))
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.probabilities)[cells, values])

    def table(self) -> Iterator[Estimate]:
        """Yield the probabilities in the configurations that were seen."""
        for given, count, shares in zip(self.given, self.counts, self.probabilities, strict=False):
            errors = np.sqrt(shares * (1 - shares) / count)
            for level, share, error in zip(self.levels, shares, errors, strict=True):
                yield Estimate("probability", None, level, given, share, error)
