"""The scores of the mixed and additive families."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.gaussian.distribution import LinearGaussian, fits_without_parents
from evograph.families.gaussian.score import parent_limit
from evograph.families.regression.distribution import Logistic
from evograph.families.regression.features import (
    Features,
    expand,
    size_fault,
    spline_size,
    with_clipped,
)
from evograph.families.regression.linear import LinearModel, Regressors
from evograph.families.regression.logistic import MOST_UNKNOWNS, LogisticModel
from evograph.foundation.arrays import Ints
from evograph.foundation.errors import EvographError
from evograph.graphs.space import Space
from evograph.numerics.records import Records
from evograph.scores.dag.distribution import Distribution
from evograph.scores.dag.local import Changes, local_terms, scan_changes
from evograph.scores.dag.score import DagScore, terms_of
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


class RegressionScore(DagScore):
    """A node depends on a sum of effects of its parents: a slope or a shift for each.

    That sum is a continuous node's mean, and gives a discrete node's log odds.
    """

    equivalent = False

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        super().__init__(dataset, family, name, penalty)
        if fault := size_fault(dataset, family, self.n_curves):
            raise EvographError(fault)

    @property
    def n_curves(self) -> int:
        """How many regressors a continuous parent has beyond its straight line."""
        return 0

    @property
    def fit_cost(self) -> float:
        """Only a logistic regression reads the rows, but it does so many times."""
        return (
            3.0 + 2 * self.n_curves + len(self.dataset.weights) / 4 * (self.dataset.n_discrete > 0)
        )

    @cached_property
    def _features(self) -> Features:
        return expand(self.dataset, self.n_curves)

    @cached_property
    def _regressors(self) -> Regressors:
        return Regressors.build(self._features, self.dataset.weights)

    def build_model(self) -> LinearModel | RegressionModel:
        """Make the family's own named tuple."""
        dataset, regressors = self.dataset, self._regressors
        offsets = np.pad(fits_without_parents(dataset), (dataset.n_discrete, 0))
        linear = LinearModel.build(regressors, offsets, float(dataset.n))
        if not dataset.n_discrete:
            return linear
        levels = int(dataset.cardinalities.max())
        features, twins = with_clipped(self._features, dataset.n_discrete)
        if twins.any():
            regressors = Regressors.build(features, dataset.weights)
        logistic = LogisticModel.build(regressors, features.values, dataset.weights, levels, twins)
        return RegressionModel(linear, logistic, dataset.n_discrete)

    def restrict(self, space: Space) -> Space:
        """Bound the number of parents where rows are few."""
        n_features = len(self._features.values) - 1
        if (limit := parent_limit(n_features, self.fewest_rows)) >= n_features - 1:
            return space
        limit = max(1, limit * len(space) // n_features)
        return replace(space, max_parents=min(space.max_parents, limit))

    def least_fit(self, node: int) -> float:
        """Give the fit with all other variables as parents."""
        fit = self.saturated_fit(node)
        return fit - 1e-3 if fit < np.inf else 0.0 if node < self.dataset.n_discrete else -np.inf

    def distribution(self, node: int, parents: Sequence[int]) -> Distribution:
        """Fit a node's regression."""
        dataset, features, regressors = self.dataset, self._features, self._regressors
        firsts, bases = features.firsts, [features.bases[parent] for parent in parents]
        chosen = [place for p in parents for place in range(firsts[p], firsts[p + 1])]
        if node >= dataset.n_discrete:
            chosen.append(firsts[node])
            scales = features.scales[chosen]
            means = features.centres[chosen] + scales * regressors.means[chosen]
            covariance = regressors.covariance[np.ix_(chosen, chosen)] * np.outer(scales, scales)
            return LinearGaussian.from_moments(bases, means, covariance, dataset.n)
        model, width = self.own_model, len(dataset.levels[node]) - 1
        solver = model.logistic.solver._replace(is_meticulous=True)
        # With nothing remembered and no ranking, the solver ends on these parents in this order.
        afresh = model.logistic._replace(
            solver=solver,
            fits=Records.allocate(2 * MOST_UNKNOWNS + 1, 1),
            ranks=np.zeros_like(model.logistic.ranks),
        )
        terms_of(model._replace(logistic=afresh), node, np.array(parents, np.int64))
        model.logistic.latest[0] = 0
        to_units = np.diag([1.0, *(1 / features.scales[chosen])])
        to_units[0, 1:] = -features.centres[chosen] / features.scales[chosen]
        transform = np.kron(to_units, np.eye(width))
        factor = solver.factor[: len(transform), : len(transform)]
        kept = factor.diagonal() > 0
        lower = np.tril(factor[kept][:, kept], -1) + np.diag(1 / factor.diagonal()[kept])
        errors = np.linalg.norm(np.linalg.solve(lower, transform[:, kept].T), axis=0)
        found = np.array([transform @ solver.effects[: len(kept)], np.where(kept, errors, np.nan)])
        effects, errors = np.insert(found.reshape(2, -1, width), 0, 0.0, axis=2)
        return Logistic(effects, errors, bases, dataset.levels[node])


class AdditiveScore(RegressionScore):
    """As `RegressionScore`, with a spline for each continuous parent.

    References
    ----------
    Bühlmann, Peters and Ernest (2014). CAM: causal additive models, high-dimensional order search
    and penalized regression. The Annals of Statistics 42.
    """

    @property
    def n_curves(self) -> int:
        """How many regressors a continuous parent has beyond its straight line."""
        return spline_size(self.dataset.n) - 1
