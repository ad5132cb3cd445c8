"""The linear Gaussian score, from the correlation matrix alone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evograph.families.gaussian.distribution import LinearGaussian, fits_without_parents
from evograph.families.gaussian.orders import order_by_elimination, order_by_least_residual
from evograph.foundation.arrays import Floats, Ints
from evograph.graphs.space import Space
from evograph.numerics import bits
from evograph.numerics.cholesky import EXACT_FIT
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.jit.lanes import LANES, load, padded, store
from evograph.numerics.randomness import stream_from
from evograph.scores.dag.distribution import Distribution
from evograph.scores.dag.local import Changes
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Penalties

__all__ = ["GaussianModel", "GaussianScore", "parent_limit"]

_MOST_TO_INVERT = 1500  # variables; beyond, a cubic start costs more than it saves


class GaussianModel(NamedTuple):
    """Regressions on standardised variables, by rows of a partial Cholesky factor."""

    correlation: Floats
    offsets: Floats
    """Each node's fit without parents."""
    n: float
    factor: Floats
    multipliers: Floats
    partials: Floats
    """Each variable's covariance with the node and its own variance, both given the parents."""

    @classmethod
    def build(cls, correlation: Floats, offsets: Floats, n: float) -> GaussianModel:
        """Add the padding and the scratch space."""
        size = len(offsets)
        widened, partials = padded(size, size), padded(3, size)
        widened[:, :size], partials[2] = correlation, 1.0
        return cls(widened, offsets, float(n), padded(size + 1, size), np.empty(size), partials)

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        size, factor, variance = len(parents), self.factor, 1.0
        for row in range(size + 1):
            variable = parents[row] if row < size else node
            variance = 1.0
            for column in range(row):
                entry = self.correlation[variable, parents[column]]
                for earlier in range(column):
                    entry -= factor[row, earlier] * factor[column, earlier]
                factor[row, column] = entry * factor[column, column]
                variance -= factor[row, column] ** 2
            if variance < EXACT_FIT:
                return np.inf, size + 2.0
            factor[row, row] = 1 / math.sqrt(variance)
        return self.offsets[node] + self.n * math.log(variance), size + 2.0

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change by its partial correlation, without a logarithm each."""
        parents, partials = changes.parents, self.partials
        if not _partial_out(self, node, parents, size) or partials[1, node] < EXACT_FIT:
            return np.inf, 0
        variance, edge_price = partials[1, node], penalties.parameter + penalties.edge
        growth = math.exp(edge_price / self.n)  # an edge must divide the variance by this
        for place in range(size):
            # In a parent's column, the partials hold its coefficient and its inverse variance.
            coefficient, precision = partials[0, parents[place]], -partials[1, parents[place]]
            changes.losses[place] = coefficient**2 / precision - (growth - 1) * variance
        least, found = variance * (1 - 1 / growth), 0
        for other in range(len(self.offsets)):
            changes.additions[found] = other
            found += partials[0, other] ** 2 > least * partials[1, other]
        kept = 0
        for other in changes.additions[:found]:
            gain = partials[0, other] ** 2 / partials[1, other]
            changes.additions[kept], changes.gains[kept] = other, gain
            kept += bits.contains(candidates, other) & (partials[1, other] > EXACT_FIT)
        fit = self.offsets[node] + self.n * math.log(variance)
        return fit + 2 * penalties.parameter + edge_price * size, kept


@inline
def _extend_factor(
    correlation: Floats, factor: Floats, multipliers: Floats, row: int, pivot: int, scale: float
) -> None:
    for start in range(0, correlation.shape[1], LANES):
        entries = load(correlation, pivot, start)
        for earlier in range(row):
            entries = entries - load(factor, earlier, start) * multipliers[earlier]
        store(factor, row, start, entries * scale)


@subroutine
def _partial_out(model: GaussianModel, node: int, parents: Ints, size: int) -> bool:
    """Fill in the model's partials, or return False if the parents are collinear.

    As in the sweep operator, a pivot's column is reused for the inverse of the factor.
    """
    correlation, factor, multipliers = model.correlation, model.factor, model.multipliers
    for row in range(size):
        pivot, variance = parents[row], 1.0
        for earlier in range(row):
            multipliers[earlier] = factor[earlier, pivot]
            variance -= multipliers[earlier] ** 2
        if variance < EXACT_FIT:
            return False
        scale = 1 / math.sqrt(variance)
        _extend_factor(correlation, factor, multipliers, row, pivot, scale)
        for earlier in range(row):
            factor[row, parents[earlier]] -= scale * correlation[pivot, parents[earlier]]
            factor[earlier, pivot] = 0.0
        factor[row, pivot] = scale
    for start in range(0, correlation.shape[1], LANES):
        covariances = load(correlation, node, start)
        variances = load(model.partials, 2, start)
        for row in range(size):
            entries = load(factor, row, start)
            covariances = covariances - entries * factor[row, node]
            variances = variances - entries * entries
        store(model.partials, 0, start, covariances)
        store(model.partials, 1, start, variances)
    for parent in parents[:size]:
        model.partials[0, parent] -= correlation[node, parent]
        model.partials[1, parent] -= 1.0
    return True


def parent_limit(n_variables: int, n: int) -> int:
    """Bound the regressors, which would grow until the fit is exact where rows are few."""
    if 2 * n_variables <= n:
        return max(n_variables - 1, 0)
    return max(min(n_variables - 1, n - 3, int(n / math.log(n + 1))), 0)


class GaussianScore(DagScore):
    """Each node is a linear function of its parents plus normal noise."""

    inlined = True

    def build_model(self) -> GaussianModel:
        """Make the named tuple that kernels read."""
        dataset = self.dataset
        return GaussianModel.build(dataset.correlation, fits_without_parents(dataset), dataset.n)

    @property
    def fit_cost(self) -> float:
        """No row is read."""
        return 1.0

    def restrict(self, space: Space) -> Space:
        """Bound the number of parents where rows are few."""
        limit = parent_limit(len(space), self.fewest_rows)
        return replace(space, max_parents=min(space.max_parents, limit))

    @property
    def reach(self) -> float:
        """A misplaced node costs a few more edges each step, and seldom wins back seven."""
        return 7 * sum(self.penalties)

    def least_fit(self, node: int) -> float:
        """Give the fit with all other variables as parents."""
        others = np.delete(np.arange(len(self.dataset.names)), node)
        fit: float = self.of_node(node).own_model.local_terms(node, others)[0]
        return fit if fit < np.inf else -np.inf

    def distribution(self, node: int, parents: Sequence[int]) -> Distribution:
        """Fit a node's regression."""
        return LinearGaussian.fit(self.dataset, node, parents)

    def promising_order(self, rng: np.random.Generator) -> Ints:
        """Order by the precision matrix where the rows can estimate it, else by regressions."""
        correlation, n = self.dataset.correlation, self.dataset.n
        if self._precision is not None:
            price = max(sum(self.penalties), 1.0)
            return order_by_elimination(self._precision, float(n), price, stream_from(rng))
        first = int(rng.integers(len(correlation)))
        return order_by_least_residual(correlation, first, min(len(correlation), n // 2 + 1))

    @cached_property
    def _precision(self) -> Floats | None:
        size = len(self.dataset.names)
        if self.dataset.n < 1.5 * size or size > _MOST_TO_INVERT:
            return None
        return np.asarray(np.linalg.inv(self.dataset.correlation + EXACT_FIT * np.eye(size)), float)
