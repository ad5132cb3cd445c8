"""By how much expected moments overstate the evidence for each edge."""

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.design import Design
from evograph.foundation.arrays import Floats
from evograph.foundation.overtime import is_overtime
from evograph.scores.reading import Scale

__all__ = ["inflation_of"]

_NEGLIGIBLE = 1.02


def inflation_of(
    columns: Columns, scales: Sequence[Scale], hidden: Floats, n_draws: float
) -> Floats | None:
    """Give each pair's factor on the price of its edge, or None if all are about 1.

    Filled cells count as observations although they are none, and a latent value is told only in
    part. Least squares also makes too much of two rare levels that meet in a row.
    """
    size, n, weights = len(columns), columns.n, columns.weights
    known = np.ones(size)
    for node in np.flatnonzero(hidden).tolist():
        known[node] = np.sqrt(max(1 - hidden[node], 0.1) * columns.margin(node).reliability)
    factors = 1 / np.outer(known, known)
    partial = [node for node in range(size) if len(columns.unknown(node))]
    if partial:
        seen = np.array([weights > 0, *(~np.isnan(columns.cells[n]) for n in partial)], float)
        places = np.zeros(size, np.int64)
        places[partial] = 1 + np.arange(len(partial))
        factors *= ((n - 2) / ((seen * weights) @ seen.T - 2).clip(0.01)).clip(1)[
            np.ix_(places, places)
        ]
    factors += (factors - 1) / n_draws
    sparse = [node for node, scale in enumerate(scales) if scale == "levels"]
    if len(sparse) > 1 and not is_overtime():
        factors[np.ix_(sparse, sparse)] *= _overstatement(columns, sparse)
    np.fill_diagonal(factors, 1.0)
    return factors if factors.max() > _NEGLIGIBLE else None


def _overstatement(columns: Columns, nodes: list[int]) -> Floats:
    """Give for each two categorical variables Pearson's statistic over the likelihood ratio."""
    blocks = [columns.places(node) == np.arange(columns.n_values(node))[:, None] for node in nodes]
    design = Design.of(blocks, columns.weights)
    counts, starts = columns.n * design.raw_moments()[1], design.firsts[:-1]

    def by_pair(cells: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(cells, starts), starts, axis=1)

    margins = np.add.reduceat(counts, starts, axis=1).repeat(design.n_lines, axis=1)
    totals = by_pair(counts).repeat(design.n_lines, 0).repeat(design.n_lines, 1)
    expected = (margins * margins.T / totals.clip(1e-9)).clip(1e-12)
    pearson = by_pair((counts - expected) ** 2 / expected)
    ratio = by_pair(2 * xlogy(counts, counts / expected))
    factors: Floats = ((pearson + 1) / (ratio + 1)).clip(1)
    return factors
