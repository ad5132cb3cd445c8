"""The likelihood-ratio test of a graph against the saturated model."""

from typing import NamedTuple

lazy from scipy.special import chdtrc

from evograph.data.dataset import Dataset
from evograph.scores.undirected.fits.cliques import count_cells, count_clique_parameters, fit_clique
from evograph.scores.undirected.parts import NoFitError, fit_of_units

__all__ = ["DevianceTest"]

# With fewer observations a cell, the deviance is far from chi-squared.
_LEAST_MEAN_COUNT = 5


class DevianceTest(NamedTuple):
    """A saturated model, to test other models against."""

    fit: float | None
    n_params: int
    obstacle: str | None
    """Why there are no p-values."""

    @classmethod
    def on(cls, dataset: Dataset, *, shared: bool) -> DevianceTest:
        """Fit the complete graph, with one covariance matrix or one for each cell."""
        everything, obstacle = (1 << len(dataset.names)) - 1, None
        n_params = count_clique_parameters(dataset, everything, shared=shared)
        if dataset.n < _LEAST_MEAN_COUNT * count_cells(dataset, range(dataset.n_discrete)):
            obstacle = (
                "the table is too sparse for the chi-squared test, with fewer than "
                f"{_LEAST_MEAN_COUNT} observations a cell"
            )
        try:
            fit = fit_clique(dataset, everything, shared=shared).fit
        except NoFitError:
            obstacle = "the saturated model's likelihood is unbounded on so few rows"
            return cls(None, n_params, obstacle)
        return cls(fit_of_units(dataset) + fit, n_params, obstacle)

    def deviance(self, fit: float) -> float | None:
        """Give how far a fit lies above the saturated one, if that is finite."""
        return None if self.fit is None else max(fit - self.fit, 0.0)

    def p_value(self, fit: float, n_params: float) -> float | None:
        """Give the chance of so large a deviance if the model holds, barring an obstacle."""
        deviance = self.deviance(fit)
        if deviance is None or self.obstacle:
            return None
        df = self.n_params - n_params
        return float(chdtrc(df, deviance)) if df > 0 else 1.0
