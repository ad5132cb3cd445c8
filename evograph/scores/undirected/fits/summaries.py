"""What iterative fits need of the data, kept because many graphs ask for the same."""

import math
from itertools import product

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints
from evograph.graphs.chordal import members
from evograph.scores.cache import Cache
from evograph.scores.undirected.fits.cliques import cell_of_rows

__all__ = ["Summaries"]


class Summaries:
    """Sums over the rows of a data set. A *term* is a set of its discrete nodes."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self._freedoms = dataset, [len(levels) - 1 for levels in dataset.levels]
        self._tables: Cache[Floats] = Cache()
        self._means: Cache[list[float]] = Cache()
        self._indicators: Cache[Ints] = Cache()
        self._occupied: Cache[tuple[Ints, Floats]] = Cache()

    def _sum_by_cell(self, term: int, multiplied: tuple[int, ...]) -> Floats:
        dataset, weights = self.dataset, self.dataset.weights
        for node in multiplied:
            weights = weights * dataset.values[node - dataset.n_discrete]
        cells, size = cell_of_rows(dataset, members(term), dense=True)
        return np.bincount(cells, weights, size) / dataset.n

    def margin(self, term: int) -> Floats:
        """Give the share of the observations in each cell of a term."""
        if (shares := self._tables.get(term)) is None:
            shares = self._sum_by_cell(term, ())
            self._tables.keep(term, shares, shares.nbytes)
        return shares

    def has_lone_row(self, term: int) -> bool:
        """Tell whether a cell of a term holds just one observation."""
        return 1 / self.dataset.n in self.margin(term)

    def shape(self, term: int) -> list[int]:
        """Give the number of levels of each of a term's nodes."""
        return [len(self.dataset.levels[node]) for node in members(term)]

    def count_indicators(self, term: int) -> int:
        """Count a term's own parameters."""
        return math.prod(map(self._freedoms.__getitem__, members(term)))

    def indicators(self, term: int) -> Ints:
        """List the cells of a term that have no first level, as `cell_tree` writes them."""
        if (cells := self._indicators.get(term)) is None:
            listed = list(product(*[range(1, count) for count in self.shape(term)]))
            cells = np.zeros((len(listed), self.dataset.n_discrete), np.int64)
            cells[:, list(members(term))] = listed
            self._indicators.keep(term, cells, cells.nbytes)
        return cells

    def means(self, term: int, multiplied: tuple[int, ...]) -> list[float]:
        """Give the mean of each of `indicators` times some continuous nodes."""
        if (means := self._means.get((term, multiplied))) is None:
            table = self._sum_by_cell(term, multiplied).reshape(1, *self.shape(term))
            means = table[:, *[slice(1, None)] * term.bit_count()].ravel().tolist()
            self._means.keep((term, multiplied), means, 32 * len(means))
        return means

    def occupied(self, term: int) -> tuple[Ints, Floats]:
        """Give one row from each cell that has any, and the cell's share."""
        if (known := self._occupied.get(term)) is None:
            dataset = self.dataset
            cells, _ = cell_of_rows(dataset, members(term), dense=False)
            _, rows, cells = np.unique(cells, return_index=True, return_inverse=True)
            shares = np.bincount(cells, dataset.weights) / dataset.n
            known = self._occupied.keep(term, (rows, shares), 2 * shares.nbytes)
        return known
