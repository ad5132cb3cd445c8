"""A table of probabilities, with a row for each configuration of the parents that was seen."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import getitem
from typing import Any, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.errors import EvographError
from evograph.scores.dag.distribution import Column, Distribution, Estimate

__all__ = ["Configurations", "Named", "ProbabilityTable"]


type Named = tuple[Hashable, Sequence[Any]]
"""A variable's name and levels."""

_ROUNDING = 0.011  # of probabilities that a file gives to two decimals


@dataclass
class Configurations:
    """Numbers some configurations of discrete variables in lexical order. Any other is -1."""

    rows: Ints
    """By variable, a level for each row. Any row may recur."""
    sizes: Sequence[int]

    def __post_init__(self) -> None:
        self._steps: list[Ints] = []
        self.cells, self.count = np.zeros(self.rows.shape[1], np.int64), 1
        for codes, size in zip(self.rows, self.sizes, strict=True):
            seen = np.zeros((self.count + 1, size), bool)  # the last row leads from -1 to -1
            places = self.cells * size + codes
            seen.ravel()[places] = True
            self._steps.append(np.where(seen, seen.cumsum().reshape(seen.shape) - 1, -1))
            self.cells, self.count = self._steps[-1].take(places), int(seen.sum())
        examples = np.zeros(self.count, np.int64)
        examples[self.cells] = np.arange(len(self.cells))
        self.rows = self.rows[:, examples]

    @classmethod
    def of(cls, columns: Sequence[Column], sizes: Sequence[int], n: int) -> Self:
        """Give those that occur in some columns. ``cells`` then has each row's number."""
        return cls(np.array(columns, np.int64).reshape(len(sizes), n), sizes)

    @classmethod
    def observed(cls, dataset: Dataset, factors: Sequence[int]) -> tuple[Self, list[str]]:
        """Give those of some discrete variables, and the name of each."""
        sizes = dataset.cardinalities[list(factors)].tolist()
        found = cls(dataset.codes[list(factors)].astype(np.int64), sizes)
        return found, found.titles([(dataset.names[f], dataset.levels[f]) for f in factors])

    @classmethod
    def every(cls, factors: Sequence[Named]) -> tuple[Self, list[str]]:
        """Give all that some variables can take, and the name of each."""
        sizes = [len(levels) for _, levels in factors]
        found = cls(np.indices(sizes).reshape(len(sizes), math.prod(sizes)), sizes)
        return found, found.titles(factors)

    def titles(self, factors: Sequence[Named]) -> list[str]:
        """Name each configuration."""
        settings = [[f"{name}={level}" for level in levels] for name, levels in factors]
        return [", ".join(map(getitem, settings, row, strict=True)) for row in self.rows.T.tolist()]

    def locate(self, columns: Sequence[Column], n: int) -> Ints:
        """Give the number of each row's configuration."""
        cells, is_full = np.zeros(n, np.int64), self.count == math.prod(self.sizes)
        for step, codes in zip(self._steps, columns, strict=True):
            cells *= step.shape[1]
            cells += codes
            cells = cells if is_full else step.take(cells)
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
    def fit(
        cls,
        levels: Sequence[Any],
        factors: Sequence[Named],
        columns: Sequence[Column],
        weights: Floats,
    ) -> Self:
        """Count the levels of the last column in each configuration of the others."""
        found = Configurations.of(columns[:-1], [len(each) for _, each in factors], len(weights))
        cells = found.cells * len(levels) + columns[-1]
        shape = found.count + 1, len(levels)
        counts = np.bincount(cells, weights, math.prod(shape)).reshape(shape)
        counts[-1] = counts.sum(axis=0)
        totals = counts.sum(axis=1)
        return cls(found, counts / totals[:, None], totals.tolist(), found.titles(factors), levels)

    @classmethod
    def observed(cls, dataset: Dataset, node: int, parents: Sequence[int]) -> Self:
        """Fit a variable of a data set."""
        factors = [(dataset.names[parent], dataset.levels[parent]) for parent in parents]
        columns = [dataset.codes[each] for each in (*parents, node)]
        return cls.fit(dataset.levels[node], factors, columns, dataset.weights)

    @classmethod
    def over(cls, node: Named, parents: Sequence[Named], rows: Floats) -> Self:
        """Check and take the probabilities in every configuration, the last parent fastest."""
        (found, given), totals = Configurations.every(parents), rows.sum(axis=1)
        is_sound = (np.abs(totals - 1) < _ROUNDING) & (rows >= 0).all(axis=1)
        if not is_sound.all():
            where = f" given {given[is_sound.argmin()]}" * bool(parents)
            raise EvographError(
                f"The probabilities of {node[0]!r}{where} are missing or negative, or do not add "
                "up to 1."
            )
        return cls(found, rows / totals[:, None], given=given, levels=node[1])

    @cached_property
    def _bounds(self) -> Floats:
        return np.ascontiguousarray(self.probabilities.cumsum(axis=1).T[:-1])

    @cached_property
    def _logs(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.probabilities))

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Ints:
        """Draw a level for each of ``n`` rows."""
        cells, draws = self.configurations.locate(parents, n), rng.random(n)
        codes = np.zeros(n, np.int64)
        for bounds in self._bounds:
            codes += draws > bounds.take(cells)
        return codes

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log probability."""
        cells = self.configurations.locate(parents, len(values))
        cells *= self._logs.shape[1]
        cells += values
        return self._logs.take(cells)

    def table(self) -> Iterator[Estimate]:
        """Yield the probabilities in the configurations that were seen."""
        counts = self.counts or repeat(math.nan)
        for given, count, shares in zip(self.given, counts, self.probabilities, strict=False):
            errors = np.sqrt(shares * (1 - shares) / count)
            for level, share, error in zip(self.levels, shares, errors, strict=True):
                yield Estimate("probability", None, level, given, share, error)
