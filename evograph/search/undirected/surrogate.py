"""Any table as a correlation matrix, whose Gaussian models stand in for the real ones."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
lazy from scipy.sparse import csr_array

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Bools, Floats, Ints

__all__ = ["Surrogate", "surrogate_of"]

_MOST_COLUMNS = 3
_CHUNK = 1 << 14
_KNOWN: WeakKeyDictionary[Dataset, Surrogate] = WeakKeyDictionary()


class Surrogate(NamedTuple):
    """The correlations of one column for each measurement and a few for each discrete variable."""

    correlation: Floats
    widths: Ints
    owners: Ints

    def by_variable(self, values: Floats) -> Floats:
        """Sum a matrix over the columns into one over the variables."""
        if len(self.owners) == len(self.widths):
            return values
        starts = self.widths.cumsum() - self.widths
        return np.add.reduceat(np.add.reduceat(values, starts, 0), starts, 1)

    def partial_correlations(self, adjacent: Bools) -> Floats:
        """Give each edge the geometric mean of its two slopes in the regressions on neighbours."""
        starts, slopes = self.widths.cumsum() - self.widths, np.zeros(adjacent.shape)
        for node, row in enumerate(adjacent):
            columns = np.flatnonzero(row[self.owners])
            among = self.correlation[np.ix_(columns, columns)]
            fitted = np.linalg.lstsq(among, self.correlation[starts[node], columns])[0]
            slopes[node, self.owners[columns]] = fitted
        return np.asarray(np.sign(slopes + slopes.T) * np.sqrt((slopes * slopes.T).clip(0, 1)))


def _standardised(scores: Floats, shares: Floats) -> Floats:
    """Make scores of levels centred, uncorrelated and of unit variance."""
    roots = np.sqrt(shares)[:, None]
    return np.asarray(
        np.linalg.qr(np.hstack([roots, roots * scores]))[0][:, 1:] / roots, np.float64
    )


def _columns(dataset: Dataset, scores: list[Floats], rows: slice) -> Floats:
    coded = [own.T.take(codes[rows], 1) for own, codes in zip(scores, dataset.codes, strict=True)]
    return np.vstack([*coded, dataset.values[:, rows]])


def surrogate_of(dataset: Dataset) -> Surrogate:
    """Give each discrete variable up to three scores of its levels, and correlate everything.

    With more than four levels, those scores are the ones that the other columns predict best.
    """
    if dataset not in _KNOWN:
        _KNOWN[dataset] = _make_surrogate(dataset)
    return _KNOWN[dataset]


def _make_surrogate(dataset: Dataset) -> Surrogate:
    widths = np.ones(len(dataset.names), np.int64)
    widths[: dataset.n_discrete] = np.minimum(dataset.cardinalities - 1, _MOST_COLUMNS)
    owners = np.repeat(np.arange(len(widths)), widths)
    if not dataset.n_discrete:
        return Surrogate(dataset.correlation, widths, owners)
    shares = [np.bincount(codes, dataset.weights) / dataset.n for codes in dataset.codes]
    scores = [
        _standardised(np.linspace(-1, 1, len(own))[:, None] ** np.arange(1, width + 1), own)
        for own, width in zip(shares, widths, strict=False)
    ]
    if many_levelled := np.flatnonzero(dataset.cardinalities > _MOST_COLUMNS + 1).tolist():
        sample = slice(None, None, 1 + len(dataset.weights) // _CHUNK)
        columns, weights = _columns(dataset, scores, sample).T.copy(), dataset.weights[sample]
        for node in many_levelled * 2:
            codes, roots = dataset.codes[node, sample], np.sqrt(shares[node])[:, None]
            by_level = csr_array(
                (weights, (codes, np.arange(len(codes)))), (len(roots), len(codes))
            )
            sums = (by_level @ columns)[:, owners != node]
            table = np.column_stack([sums, roots * scores[node]]) / roots
            leading = np.linalg.svd(table, False)[0]
            scores[node] = _standardised(leading[:, :_MOST_COLUMNS] / roots, shares[node])
            columns[:, owners == node] = scores[node][codes]
    # Duplicate discrete columns are legal, so the matrix needs a ridge to be positive definite.
    correlation = np.diag(np.where(owners < dataset.n_discrete, 1e-4, 0.0))
    for start in range(0, len(dataset.weights), _CHUNK):
        rows = slice(start, start + _CHUNK)
        columns = _columns(dataset, scores, rows) * np.sqrt(dataset.weights[rows] / dataset.n)
        correlation += columns @ columns.T
    return Surrogate(correlation, widths, owners)
