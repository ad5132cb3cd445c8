"""What all fitted models share: the likelihood, and its test against the saturated model."""

import math
from abc import abstractmethod
from functools import cached_property

from evograph.data.dataset import Dataset
from evograph.models.network import Model
from evograph.scores.reading import Reading
from evograph.scores.undirected.deviance import DevianceTest

__all__ = ["MOST_SHOWN", "FittedModel"]

MOST_SHOWN = 40


class FittedModel(Model):
    """The maximum-likelihood fit of a graph."""

    loglik: float
    n_params: int
    reading: Reading | None = None

    def __init__(self, dataset: Dataset, family: str) -> None:
        self.dataset, self.family, self.n = dataset, family, dataset.n
        self.has_means = dataset.has_rows

    @property
    def bic(self) -> float:
        """-2 ``loglik`` + ``n_params`` × log ``n``."""
        return -2 * self.loglik + min(self.n_params, 1e300) * math.log(self.n)

    @property
    def aic(self) -> float:
        """-2 ``loglik`` + ``n_params`` × 2."""
        return -2 * self.loglik + min(self.n_params, 1e300) * 2

    @cached_property
    @abstractmethod
    def _test(self) -> DevianceTest: ...

    @property
    def deviance(self) -> float | None:
        """Twice the log-likelihood ratio of the saturated model to this one, if that has a fit."""
        return self._test.deviance(-2 * self.loglik)

    @property
    def df(self) -> int:
        """How many more parameters the saturated model has."""
        return self._test.n_params - self.n_params

    @property
    def p_value(self) -> float | None:
        """The chance of so large a deviance if the graph holds, or None if the rows are too few."""
        return self._test.p_value(-2 * self.loglik, self.n_params)

    @abstractmethod
    def summary(self) -> str:
        """Describe the model, its fit and its first estimates."""

    def _fit_lines(self) -> list[str]:
        lines = [
            f"log-likelihood {self.loglik:.3f}, {self.n_params:,} parameters, BIC {self.bic:.3f}"
        ]
        if self.deviance is not None:
            chance = "" if self.p_value is None else f", p = {self.p_value:.4g}"
            lines.append(f"deviance {self.deviance:.3f} on {self.df:,} degrees of freedom{chance}")
        if self._test.obstacle:
            lines.append(f"No p-value: {self._test.obstacle}.")
        return [*lines, *(self.reading.sentences() if self.reading else ()), *self.dataset.notes]

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        size = f"{self.graph.n_edges} edges, BIC {self.bic:.2f}"
        return f"<{type(self).__name__} ({self.family}): {size}>"
