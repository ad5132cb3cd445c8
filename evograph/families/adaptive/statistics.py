"""What the score of DAGs needs of a design, and that score."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.data.dataset import Dataset
from evograph.families.adaptive.blocks import BlockModel
from evograph.families.adaptive.design import Design
from evograph.families.gaussian.score import GaussianScore
from evograph.foundation.arrays import Bools, Floats, Ints

__all__ = ["BlockScore", "Statistics"]

_MOST_SHAPE_ROWS = 4000
_FULLY_TRUSTED, _MOST_TRUSTED = 1000, 5000  # rows


class Statistics(NamedTuple):
    """A table's moments under a reading. The fields not described are a `BlockModel`'s."""

    summary: Dataset
    """The correlations of the variables' first lines, and the observations that they count as."""
    covariance: Floats
    firsts: Ints
    n_lines: Ints
    n_curves: NDArray[np.int8]
    rows: Floats
    has_shape: Bools
    mixers: Bools
    inflation: Floats | None
    """By pair, the factor by which the moments overstate the evidence for an edge."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        design: Design,
        bends: Bools | None = None,
        has_shape: Bools | None = None,
        mixers: Bools | None = None,
        inflation: Floats | None = None,
    ) -> Statistics:
        """Sum up a design, given where curves and the shape of the noise may count.

        A sum of splines is only near the truth, and with enough rows what it misses would pass
        for edges. So where there are curves, evidence grows as a root, up to a limit.
        """
        (covariance, spreads), size = design.whitened(), len(design)
        n_curves = np.zeros((size, size), np.int8)
        if bends is not None:
            n_curves[:] = bends * design.n_curves
        n, starts = round(design.weights.sum()), design.firsts[:-1]
        n = min(n, math.isqrt(n * _FULLY_TRUSTED), _MOST_TRUSTED) if n_curves.any() else n
        has_shape = np.zeros(size, np.bool_) if has_shape is None else has_shape
        rows = design.whitened_rows(min(n, _MOST_SHAPE_ROWS) * bool(has_shape.any()), spreads)
        correlation = covariance[np.ix_(starts, starts)] if len(covariance) > size else covariance
        summary = dataset.summarised(correlation, n, np.ones(size))
        mixers = np.zeros((size, size), np.bool_) if mixers is None else mixers
        layout = design.firsts, design.n_lines, n_curves
        return cls(summary, covariance, *layout, rows, has_shape, mixers, inflation)

    @property
    def is_straight(self) -> bool:
        """Whether each variable is one line."""
        return len(self.covariance) == len(self.n_lines)

    def score(self, family: str, name: str, penalty: float) -> GaussianScore:
        """Make the score of DAGs. Where the Gaussian one says the same, that is faster."""
        if self.is_straight and not self.has_shape.any() and self.inflation is None:
            return GaussianScore(self.summary, family, name, penalty)
        return BlockScore(self, family, name, penalty)


class BlockScore(GaussianScore):
    """Each node's lines are a sum of its parents' lines and curves, plus noise of some shape."""

    inlined = False

    def __init__(self, statistics: Statistics, family: str, name: str, penalty: float) -> None:
        super().__init__(statistics.summary, family, name, penalty)
        self.statistics = statistics
        self.equivalent = not (statistics.n_curves.any() or statistics.has_shape.any())

    def build_model(self) -> BlockModel:  # type: ignore[override]
        """Make the family's own named tuple."""
        _, covariance, firsts, n_lines, n_curves, rows, has_shape, mixers, inflation = (
            self.statistics
        )
        n, size, width = float(self.dataset.n), len(n_lines), len(covariance)
        surcharges = np.zeros((size, size), np.float32)
        if inflation is not None:
            edge = 2 * math.log(size) / self.parameter_cost * (self.name == "ebic")
            surcharges[:] = (inflation - 1) * (np.outer(n_lines, n_lines) + edge)
        offsets = n * n_lines * (math.log(2 * math.pi) + 1)
        most = min(width, 1024)
        return BlockModel(
            *(
                covariance,
                firsts,
                n_lines,
                n_curves,
                surcharges,
                offsets,
                n,
                rows,
                has_shape,
                mixers,
            ),
            chosen=np.empty(width, np.int64),
            taken=np.empty(size, np.int64),
            factors=np.empty((4, most, most)),
            partials=np.empty((most + int(n_lines.max()) + 2, width)),
            spare=np.ones((4, max(width, rows.shape[1]))),
        )

    @property
    def fit_cost(self) -> float:
        """Only the shape of the noise takes a pass over rows."""
        statistics = self.statistics
        return float(2 + 2 * statistics.n_curves.any() + statistics.rows.shape[1] / 50)

    def least_fit(self, node: int) -> float:
        """Give no bound, since curves and shapes are chosen afresh for each parent set."""
        return -np.inf
