"""An ordered column as a monotone image of a normal variable."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from evograph.foundation.arrays import Floats, Ints

__all__ = ["Margin"]

_COARSE = 0.01
"""The share of the latent variance that ties must hide before it is worth drawing again."""


class Margin(NamedTuple):
    """A column's distinct values, each with its interval on the latent scale."""

    values: Floats
    counts: Floats
    bounds: Floats
    scores: Floats
    """The mean of the standard normal variable within each interval."""

    @classmethod
    def of(cls, cells: Floats, weights: Floats) -> tuple[Margin, Ints]:
        """Give a column's margin, and each cell's place in it, which for NaN is past the end."""
        values, places = np.unique(cells, return_inverse=True)
        size = len(values) - int(np.isnan(values[-1]))
        counts = np.bincount(places, weights)[:size]
        totals = np.concatenate([[0.0], counts.cumsum()])
        bounds = ndtri(totals / totals[-1])
        heights = np.exp(-0.5 * bounds**2) / np.sqrt(2 * np.pi)
        scores = (heights[:-1] - heights[1:]) * totals[-1] / counts
        return cls(values[:size], counts, bounds, scores), places

    @property
    def reliability(self) -> float:
        """The share of the latent variance that the values tell."""
        return float(self.counts @ self.scores**2 / self.counts.sum())

    @property
    def is_coarse(self) -> bool:
        """Whether ties hide much more of the latent variable than so few rows must."""
        least = 1 - _COARSE - 0.5 / self.counts.sum()
        return bool(self.reliability < least and self.counts.max() > 1)
