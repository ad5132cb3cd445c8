"""The regression of one node on its parents, of the kind that its scale calls for."""

import math
from collections.abc import Sequence

import numpy as np

from evograph.families.adaptive.distribution import Shaped, Transformed
from evograph.families.discrete.distribution import ProbabilityTable
from evograph.families.gaussian.distribution import (
    Basis,
    LinearGaussian,
    moments_of,
    regressors_of,
)
from evograph.families.regression.distribution import Logistic
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError
from evograph.models.adaptive.table import Cells, ReadTable
from evograph.scores.dag.distribution import Column, Distribution

__all__ = ["Regression"]

_RIDGE = 0.04  # a normal prior of deviation 5 on each effect, which keeps separation finite
_MOST_UNKNOWNS = 4096


class Regression:
    """Fits a node to complete rows, as often as imputation changes them."""

    fitted: Distribution

    def __init__(self, table: ReadTable, node: int, parents: Sequence[int]) -> None:
        self.table, self.node, self.parents = table, node, parents
        self.family, self.variable = [*parents, node], table.variables[node]
        self.bases: Sequence[Basis] = [table.choices(parent)[0] for parent in parents]
        levels, is_discrete = self.variable.levels, all(table.variables[p].levels for p in parents)
        self._is_table = bool(levels) and is_discrete and (table.reading.has_tables or not parents)
        self._transformed, self._has_shape, self._n_shapes = None, False, 0
        is_ranked = self.variable.is_ordered if levels else table.scales[node] != "values"
        if is_ranked and not self._is_table and len(table.margin(node).values) > 2:
            self._transformed = Transformed.laid_out(table.margin(node), levels)

    def with_parents(self, added: Sequence[int]) -> Regression:
        """Give a regression that holds this one, with more parents on their own scales."""
        wider = Regression(self.table, self.node, [*self.parents, *added])
        count, wider._has_shape = len(self.parents), self._has_shape
        wider.bases = [*self.bases[:count], *wider.bases[count:], *self.bases[count:]]
        wider._n_shapes = self._n_shapes
        if self._transformed is None and not self.variable.levels:
            wider._transformed = None
        return wider

    @property
    def n_params(self) -> int:
        """The free parameters."""
        n_terms, n_levels = sum(len(basis.terms) for basis in self.bases), len(self.variable.levels)
        if self._is_table:
            sizes = (len(self.table.variables[parent].levels) for parent in self.parents)
            return (n_levels - 1) * math.prod(sizes)
        if self._transformed is not None:
            return len(self._transformed.knots) + n_terms
        return (n_levels - 1) * (n_terms + 1) if n_levels else n_terms + 2 + self._n_shapes

    def choose_bases(self, cells: Cells, weights: Floats) -> None:
        """Decide how each parent enters, and whether a straight line will do for the node."""
        if self._is_table or self.choose_line(cells, weights):
            return
        plain, response = self.bases, self.table.lines(self.node, cells[self.node])
        chosen = self._best_bases(response, cells, weights)
        if list(map(id, chosen)) != list(map(id, plain)):
            # Least squares takes the bend of a link function for a curve or an interaction.
            trials = {tuple(map(id, each)): each for each in (plain, chosen[: len(plain)], chosen)}
            self.bases = min(trials.values(), key=lambda bases: self._bic(bases, cells, weights))

    def choose_line(self, cells: Cells, weights: Floats) -> bool:
        """Make this a linear regression, if the node is read so or its residuals look normal."""
        is_ranked = self._transformed is not None
        if self.variable.levels or (is_ranked and self.table.margin(self.node).is_coarse):
            return False
        *parents, own = (cells[node] for node in self.family)
        bases = self._best_bases(own[None], cells, weights)
        if is_ranked or self.table.reading.has_shape:
            n, fitted = weights.sum(), self._linear(bases, parents, own, weights)
            residuals = own - fitted.respond(parents, np.zeros(len(own)))
            squares = (residuals := residuals / np.sqrt(fitted.estimates[-1])) ** 2
            skew, kurtosis = weights @ (squares * residuals) / n, weights @ squares**2 / n
            departure = float(n * (skew**2 / 6 + (kurtosis - 3) ** 2 / 24))  # Jarque and Bera's
            if is_ranked and departure > np.log(n):
                return False
            self._has_shape = departure > 3 * math.log(n) and len(np.unique(residuals)) > math.sqrt(
                n
            )
        self.bases, self._transformed = bases, None
        return True

    def _best_bases(self, response: Floats, cells: Cells, weights: Floats) -> list[Basis]:
        bases = self.table.choose_bases(response, self.parents, cells, weights)
        return self.table.choose_interactions(response, self.parents, bases, cells, weights)

    def _bic(self, bases: Sequence[Basis], cells: Cells, weights: Floats) -> float:
        self.bases, (*parents, own) = bases, (cells[node] for node in self.family)
        logs = self.fit(cells, weights).logpdf(own, parents)
        return float(self.n_params * np.log(weights.sum()) - 2 * weights @ logs)

    def _linear(
        self, bases: Sequence[Basis], parents: Sequence[Column], own: Column, weights: Floats
    ) -> LinearGaussian:
        rows = np.array([*regressors_of(bases, parents), own], np.float64)
        means, covariance = moments_of(rows, weights)
        covariance[-1, -1] *= 1 + 1e-12  # the noise must not round to nothing, or below
        if weights.sum() <= len(rows) or not covariance[-1, -1]:
            name = self.variable.name
            raise EvographError(f"Too few rows are left to fit {name!r} to its parents.")
        return LinearGaussian.from_moments(bases, means, covariance, weights.sum())

    def fit(self, cells: Cells, weights: Floats) -> Distribution:
        """Fit the node, and keep the result as ``fitted``."""
        *parents, own = columns = [cells[node] for node in self.family]
        name, levels = self.variable.name, self.variable.levels
        if self._is_table:
            factors = [
                (v.name, v.levels) for v in map(self.table.variables.__getitem__, self.parents)
            ]
            self.fitted = ProbabilityTable.fit(levels, factors, columns, weights)
        elif self.n_params > _MOST_UNKNOWNS:
            raise EvographError(
                f"The regression of {name!r} has over {_MOST_UNKNOWNS:,} parameters. Give it "
                "fewer parents, or merge levels."
            )
        elif self._transformed is not None:
            self._transformed = self._transformed.fit(self.bases, own, parents, weights)
            self.fitted = self._transformed
        elif levels:
            self.fitted = Logistic.fit(self.bases, levels, own, parents, weights, _RIDGE)[0]
        else:
            self.fitted = line = self._linear(self.bases, parents, own, weights)
            if self._has_shape:
                residuals = own - line.respond(parents, np.zeros(len(own)))
                self.fitted = shaped = Shaped.fit(line, residuals, weights)
                self._n_shapes = len(shaped.noise.knots) - 2
        return self.fitted
