"""A linear regression in each configuration of the discrete parents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.discrete.distribution import Configurations, Named
from evograph.families.gaussian.distribution import LinearGaussian, moments_of
from evograph.foundation.arrays import Floats
from evograph.scores.dag.distribution import Column, Distribution, Estimate

__all__ = ["CellRegressions"]


@dataclass(frozen=True)
class CellRegressions(Distribution):
    """A continuous node given parents of both types."""

    is_discrete: Sequence[bool]
    configurations: Configurations
    regressions: Sequence[LinearGaussian]
    """By configuration. The last is over all rows, for configurations never seen."""
    given: Sequence[str]

    @classmethod
    def fit(cls, dataset: Dataset, node: int, parents: Sequence[int]) -> Self:
        """Regress the node on its continuous parents within each configuration."""
        first = dataset.n_discrete
        found, given = Configurations.observed(dataset, [p for p in parents if p < first])
        others = [parent for parent in parents if parent >= first]
        pooled = LinearGaussian.fit(dataset, node, others)
        measured = np.array([*others, node]) - first
        centres, scales, regressions = dataset.means[measured], dataset.scales[measured], []
        ends = np.bincount(found.cells).cumsum()[:-1]
        for rows in np.split(np.argsort(found.cells, kind="stable"), ends):
            weights = dataset.weights[rows]
            means, covariance = moments_of(dataset.values[measured[:, None], rows], weights)
            moments = centres + scales * means, covariance * np.outer(scales, scales)
            regressions.append(LinearGaussian.from_moments(pooled.bases, *moments, weights.sum()))
        return cls([parent < first for parent in parents], found, [*regressions, pooled], given)

    @classmethod
    def over(cls, parents: Sequence[Named], regressions: Sequence[LinearGaussian]) -> Distribution:
        """Take a regression for every configuration. A continuous parent has no levels."""
        if not (factors := [parent for parent in parents if parent[1]]):
            return regressions[0]
        found, given = Configurations.every(factors)
        return cls([bool(levels) for _, levels in parents], found, regressions, given)

    @cached_property
    def _estimates(self) -> Floats:
        return np.column_stack([regression.estimates for regression in self.regressions])

    def _by_row(self, parents: Sequence[Column], n: int) -> tuple[LinearGaussian, list[Column]]:
        """Give a regression with each row's own parameters, and the parents that it reads."""
        cells = self.configurations.locate(list(compress(parents, self.is_discrete)), n)
        measured = [p for p, skipped in zip(parents, self.is_discrete, strict=True) if not skipped]
        return LinearGaussian(self._estimates.take(cells, 1)), measured

    def respond(self, parents: Sequence[Column], noise: Floats) -> Floats:
        """Give the values under some standard normal noise."""
        regression, measured = self._by_row(parents, len(noise))
        return regression.respond(measured, noise)

    def sample(self, parents: Sequence[Column], n: int, rng: np.random.Generator) -> Floats:
        """Draw a value for each of ``n`` rows."""
        return self.respond(parents, rng.standard_normal(n))

    def logpdf(self, values: Column, parents: Sequence[Column]) -> Floats:
        """Give each row's log density."""
        regression, measured = self._by_row(parents, len(values))
        return regression.logpdf(values, measured)

    def table(self) -> Iterator[Estimate]:
        """Yield the regressions in the configurations that were seen."""
        for given, regression in zip(self.given, self.regressions, strict=False):
            yield from (estimate._replace(given=given) for estimate in regression.table())
