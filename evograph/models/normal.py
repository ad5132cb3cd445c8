"""Missing cells in a linear Gaussian network, where they have a closed form."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from evograph.families.gaussian.distribution import LinearGaussian
from evograph.foundation.arrays import Floats
from evograph.models.mechanisms import Mechanism
from evograph.scores.dag.distribution import Column

__all__ = ["JointNormal"]

_BATCH = 1 << 22


class JointNormal(NamedTuple):
    """A multivariate normal distribution."""

    means: Floats
    precision: Floats

    @classmethod
    def of(cls, mechanisms: Sequence[Mechanism]) -> Self | None:
        """Give the network's joint distribution, if every node is a plain linear regression."""
        means, root = np.zeros(len(mechanisms)), np.eye(len(mechanisms))
        for node, (variable, parents, fitted) in enumerate(mechanisms):
            if variable.levels or not (isinstance(fitted, LinearGaussian) and fitted.is_straight):
                return None
            intercept, *slopes, variance = np.nan_to_num(fitted.estimates)
            if variance <= 0:
                return None
            means[node] = intercept + means[list(parents)] @ slopes
            root[node, list(parents)] = np.negative(slopes)
            root[node] /= np.sqrt(variance)
        return cls(means, root.T @ root)

    def completed(self, columns: Sequence[Column]) -> tuple[list[Column], Floats]:
        """Put its conditional mean into each missing cell.

        Also give what to add to a completed row's log density to get that of its known cells.
        """
        cells = np.column_stack(columns)
        missing = np.isnan(cells)
        pulls = np.where(missing, 0, cells - self.means) @ self.precision
        counts, offsets = missing.sum(axis=1), np.zeros(len(cells))
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike[:, None], 1 + len(alike) * count**2 // _BATCH):
                nodes = np.nonzero(missing[rows[:, 0]])[1].reshape(-1, count)
                blocks = self.precision[nodes[:, :, None], nodes[:, None]]
                shifts = np.linalg.solve(blocks, pulls[rows, nodes, None])[..., 0]
                cells[rows, nodes] = self.means[nodes] - shifts
                offsets[rows[:, 0]] = (count * np.log(2 * np.pi) - np.linalg.slogdet(blocks)[1]) / 2
        return list(cells.T), offsets
