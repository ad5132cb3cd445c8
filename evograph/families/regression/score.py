"""The mixed and additive families: a linear or a logistic regression for each node."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.gaussian.score import parent_limit
from evograph.families.regression.features import Features, check_size, expand, spline_size
from evograph.families.regression.linear import LinearModel, Regressors
from evograph.families.regression.logistic import MOST_UNKNOWNS, LogisticModel
from evograph.foundation.arrays import Ints
from evograph.graphs.space import Space
from evograph.numerics.records import Records
from evograph.scores.dag.estimates import (
    Estimate,
    fits_without_parents,
    linear_estimates,
    logistic_estimates,
)
from evograph.scores.dag.linked import LinkedScore
from evograph.scores.dag.local import Changes, local_terms, scan_changes
from evograph.scores.dag.score import terms_of
from evograph.scores.score import Penalties

__all__ = ["AdditiveScore", "RegressionModel", "RegressionScore"]


class RegressionModel(NamedTuple):
    """Logistic regressions for the discrete nodes, and linear ones for the others."""

    linear: LinearModel
    logistic: LogisticModel
    n_discrete: int

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        if node < self.n_discrete:
            return local_terms(self.logistic, node, parents)
        return local_terms(self.linear, node, parents)

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change."""
        if node < self.n_discrete:
            return scan_changes(self.logistic, penalties, node, size, candidates, changes)
        return scan_changes(self.linear, penalties, node, size, candidates, changes)


class RegressionScore(LinkedScore):
    """A node depends on a sum of effects of its parents: a slope or a shift for each.

    That sum is a continuous node's mean, and gives a discrete node's log odds.
    """

    equivalent = False

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        super().__init__(dataset, family, name, penalty)
        check_size(dataset, family, self.n_curves)

    @property
    def n_curves(self) -> int:
        """How many regressors a continuous parent has beyond its straight line."""
        return 0

    @cached_property
    def _features(self) -> Features:
        return expand(self.dataset, self.n_curves)

    @cached_property
    def _regressors(self) -> Regressors:
        return Regressors.build(self._features, self.dataset.weights)

    def build_own_model(self) -> LinearModel | RegressionModel:
        """Make the family's own named tuple."""
        dataset, regressors = self.dataset, self._regressors
        offsets = np.pad(fits_without_parents(dataset), (dataset.n_discrete, 0))
        linear = LinearModel.build(regressors, offsets, float(dataset.n))
        if not dataset.n_discrete:
            return linear
        levels = int(dataset.cardinalities.max())
        logistic = LogisticModel.build(regressors, self._features.values, dataset.weights, levels)
        return RegressionModel(linear, logistic, dataset.n_discrete)

    def restrict(self, space: Space) -> Space:
        """Bound the number of parents where rows are few."""
        n_features = len(self._features.terms) - 1
        if (limit := parent_limit(n_features, self.dataset.n)) >= n_features - 1:
            return space
        limit = max(1, limit * len(space) // n_features)
        return replace(space, max_parents=min(space.max_parents, limit))

    def least_fit(self, node: int) -> float:
        """Give the fit with all other variables as parents."""
        fit = terms_of(self.model, node, np.delete(np.arange(len(self.dataset.names)), node))[0]
        return fit - 1e-3 if fit < np.inf else 0.0 if node < self.dataset.n_discrete else -np.inf

    def estimates(self, node: int, parents: Sequence[int]) -> Iterator[Estimate]:
        """Yield the parameters of a node's regression."""
        dataset, features, regressors = self.dataset, self._features, self._regressors
        name, firsts = dataset.names[node], features.firsts
        chosen = [place for p in parents for place in range(firsts[p], firsts[p + 1])]
        terms = [features.terms[place] for place in chosen]
        if node >= dataset.n_discrete:
            chosen.append(firsts[node])
            scales = features.scales[chosen]
            means = features.centres[chosen] + scales * regressors.means[chosen]
            covariance = regressors.covariance[np.ix_(chosen, chosen)] * np.outer(scales, scales)
            yield from linear_estimates(name, terms, means, covariance, dataset.n)
            return
        levels, numbers = dataset.levels[node][1:], np.array(parents, np.int64)
        model = self.own_model
        solver = model.logistic.solver._replace(is_meticulous=True)
        # With nothing remembered and no ranking, the solver ends on these parents in this order.
        afresh = model.logistic._replace(
            solver=solver,
            fits=Records.allocate(2 * MOST_UNKNOWNS + 1, 1),
            ranks=np.zeros_like(model.logistic.ranks),
        )
        terms_of(model._replace(logistic=afresh), node, numbers)
        model.logistic.latest[0] = 0
        size = (len(chosen) + 1) * len(levels)
        to_units = np.diag([1.0, *(1 / features.scales[chosen])])
        to_units[0, 1:] = -features.centres[chosen] / features.scales[chosen]
        solution = solver.effects[:size], solver.factor[:size, :size]
        yield from logistic_estimates(name, levels, terms, *solution, to_units)


class AdditiveScore(RegressionScore):
    """As `RegressionScore`, with a spline for each continuous parent."""

    @property
    def n_curves(self) -> int:
        """How many regressors a continuous parent has beyond its straight line."""
        return spline_size(self.dataset.n) - 1
