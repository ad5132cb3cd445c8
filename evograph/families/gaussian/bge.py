"""The marginal likelihood BGe, as -2 times its logarithm."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.gaussian.score import GaussianModel, GaussianScore
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.errors import EvographError, check_number
from evograph.numerics import bits
from evograph.numerics.cholesky import EXACT_FIT
from evograph.numerics.jit.compiled import inline
from evograph.scores.dag.local import Changes, local_terms, scan_changes
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Penalties

__all__ = ["BGe", "BgeModel", "BgeScore"]


@dataclass(frozen=True)
class BGe:
    """The Bayesian Gaussian score, to pass as ``score``.

    Its prior expects variances near 1, so unlike the other scores it depends on the units.

    Parameters
    ----------
    mean_sample_size
        How many observations the prior on the means is worth. It is centred on the sample's.
    wishart_df
        The degrees of freedom of the prior on the precision matrix. They must exceed the number
        of variables plus 1, and default to that number plus 2.

    References
    ----------
    Kuipers, Moffa and Heckerman (2014). Addendum on the scoring of Gaussian directed acyclic
    graphical models. The Annals of Statistics 42.

    Examples
    --------
    >>> eg.learn_dag(eg.example(), score=BGe(wishart_df=12)).graph
    <Graph (pattern): 8 nodes, 9 edges>
    """

    mean_sample_size: float = 1.0
    wishart_df: float | None = None

    def __post_init__(self) -> None:
        check_number("mean_sample_size", self.mean_sample_size, 1e-9, 1e9)
        if self.wishart_df is not None:
            check_number("wishart_df", self.wishart_df, 0, 1e9)

    def marginal_score(self, dataset: Dataset, family: str) -> BgeScore:
        """Build the score of DAGs under this prior."""
        return BgeScore(dataset, family, self)


class BgeModel(NamedTuple):
    """Regressions on the posterior scale matrix, which stands in for the covariance matrix."""

    regressions: GaussianModel
    """As if of one observation, so that a fit is the logarithm of a residual variance."""
    constants: Floats
    """By the number of parents."""
    power: float

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        regressions, size = self.regressions, len(parents)
        log_variance, n_params = local_terms(regressions, node, parents)
        if not log_variance < np.inf:
            return np.inf, n_params
        fit = _own_fit(self, size, log_variance)
        for row in range(size):
            fit += regressions.offsets[parents[row]] - 2 * math.log(regressions.factor[row, row])
        return fit, n_params

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change from the partial covariances."""
        regressions, parents = self.regressions, changes.parents[:size]
        fit = local_terms(self, node, parents)[0]
        if not fit < np.inf:
            return np.inf, 0
        scan_changes(regressions, Penalties(0.0, 100.0), node, size, candidates, changes)
        partials, offsets = regressions.partials, regressions.offsets
        variance = partials[1, node]
        own = _own_fit(self, size, offsets[node] + math.log(variance))
        for place in range(size):
            coefficient, precision = partials[0, parents[place]], -partials[1, parents[place]]
            log_variance = offsets[node] + math.log(variance + coefficient**2 / precision)
            volume = offsets[parents[place]] - math.log(precision)
            changes.losses[place] = _own_fit(self, size - 1, log_variance) - volume - own
        kept = 0
        for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
            left = variance - partials[0, other] ** 2 / partials[1, other]
            if partials[1, other] > EXACT_FIT and left > EXACT_FIT:
                volume = offsets[other] + math.log(partials[1, other])
                gain = own - _own_fit(self, size + 1, offsets[node] + math.log(left)) - volume
                changes.additions[kept], changes.gains[kept] = other, gain
                kept += gain > 0
        return fit, kept


@inline
def _own_fit(model: BgeModel, size: int, log_variance: float) -> float:
    """Give a node's fit but for the log-determinant of its parents' block."""
    fit: float = model.constants[size] + (model.power + size) * log_variance
    return fit


class BgeScore(DagScore):
    """The Gaussian family under a normal-Wishart prior."""

    def __init__(self, dataset: Dataset, family: str, prior: BGe) -> None:
        super().__init__(dataset, family, "bge", 1.0)
        size = len(dataset.names)
        self.choice, self._mean_weight = prior, prior.mean_sample_size
        self._spare_df = 2.0 if prior.wishart_df is None else prior.wishart_df - size
        if self._spare_df <= 1:
            raise EvographError(
                f"With {size} variables, wishart_df must exceed {size + 1}, but it is "
                f"{prior.wishart_df}."
            )

    @cached_property
    def _gaussian(self) -> GaussianScore:
        return GaussianScore(self.dataset, self.family, "bic", 1.0)

    def build_model(self) -> BgeModel:
        """Make the family's own named tuple."""
        dataset, spare, weight = self.dataset, self._spare_df, self._mean_weight
        size, n, ridge = len(dataset.names), dataset.n, weight * (spare - 1) / (weight + 1)
        log_squares = math.log(n) + 2 * np.log(dataset.scales)
        log_diagonal = np.logaddexp(log_squares, math.log(ridge))
        shrinkage = np.exp((log_squares - log_diagonal) / 2)
        regressions = self._gaussian.build_model()._replace(offsets=log_diagonal, n=1.0)
        regressions.correlation[:, :size] *= np.outer(shrinkage, shrinkage)
        np.fill_diagonal(regressions.correlation, 1.0)
        constants = [
            2 * math.lgamma((spare + k + 1) / 2)
            - 2 * math.lgamma((n + spare + k + 1) / 2)
            - (spare + 2 * k + 1) * math.log(ridge)
            for k in range(size + 1)
        ]
        shared = n * math.log(math.pi) + math.log(1 + n / weight)
        return BgeModel(regressions, np.array(constants) + shared, float(n + spare + 1))

    def promising_order(self, rng: np.random.Generator) -> Ints:
        """Give the order that suits the Gaussian likelihood."""
        return self._gaussian.promising_order(rng)
