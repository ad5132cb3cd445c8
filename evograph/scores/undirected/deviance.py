"""The likelihood-ratio test of a graph against the saturated model."""

lazy from scipy.special import chdtrc

from evograph.scores.undirected.fits.cliques import count_cells, count_clique_parameters, fit_clique
from evograph.scores.undirected.parts import NoFitError
from evograph.scores.undirected.score import UndirectedScore

__all__ = ["DevianceTest"]

# With fewer observations a cell, the deviance is far from chi-squared.
_LEAST_MEAN_COUNT = 5


class DevianceTest:
    """The saturated model of a score's family, to test other models against.

    Attributes
    ----------
    n_params
        The saturated model's free parameters.
    obstacle
        Why there are no p-values, or None.
    """

    def __init__(self, score: UndirectedScore) -> None:
        dataset, everything = score.dataset, (1 << len(score.dataset.names)) - 1
        self.n_params = count_clique_parameters(dataset, everything, shared=score.shared)
        self.obstacle: str | None = None
        self._fit: float | None = None
        if dataset.n < _LEAST_MEAN_COUNT * count_cells(dataset, range(dataset.n_discrete)):
            self.obstacle = (
                "the table is too sparse for the chi-squared test, with fewer than "
                f"{_LEAST_MEAN_COUNT} observations a cell"
            )
        try:
            self._fit = score.units + fit_clique(dataset, everything, shared=score.shared).fit
        except NoFitError:
            self.obstacle = "the saturated model's likelihood is unbounded on so few rows"

    def deviance(self, fit: float) -> float | None:
        """Give how far a fit lies above the saturated one, if that is finite."""
        return None if self._fit is None else max(fit - self._fit, 0.0)

    def p_value(self, fit: float, n_params: float) -> float | None:
        """Give the chance of so large a deviance if the model holds, barring an obstacle."""
        deviance = self.deviance(fit)
        if deviance is None or self.obstacle:
            return None
        return (
            float(chdtrc(self.n_params - n_params, deviance)) if n_params < self.n_params else 1.0
        )
