"""The cells over which a mixed fit takes its Hessians, since all would often be too many."""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.graphs.chordal import members
from evograph.numerics.jit.compiled import kernel
from evograph.scores.undirected.ascent.cell_tree import likeliest_cells
from evograph.scores.undirected.ascent.newton import Ascent, Design
from evograph.scores.undirected.fits.summaries import Summaries
from evograph.scores.undirected.parts import MOST_NUMBERS

__all__ = ["Cells", "Support"]

_SMALL_TABLE = 256
_OCCUPIED_ROUNDS = 3
_MOST_LIKELY = 2000
_LEAST_OBSERVED = 0.02  # of the weight, so that an overshoot cannot hide an occupied cell


class Cells(NamedTuple):
    """The value of each indicator in some cells, and the weights that these get."""

    indicators: Floats
    shares: Floats
    slack: float
    """What to add to the indicators' variances, for the cells that are left out."""


@kernel
def _indicate(indicators: Ints, codes: Ints) -> Floats:
    values = np.ones((codes.shape[1], len(indicators)))
    for number in range(len(indicators)):
        for node in range(len(codes)):
            level = indicators[number, node]
            if level:
                for cell in range(len(values)):
                    values[cell, number] *= codes[node, cell] == level
    return values


class Support:
    """Takes all cells of a small table, and of a large one those that the data occupy.

    The fitted cells differ from those near the boundary, so a slow fit also gets its likeliest.

    Attributes
    ----------
    is_whole
        Whether all cells are taken, for which the tree must be a single clique.
    """

    def __init__(self, summaries: Summaries, discrete: int, design: Design) -> None:
        dataset, shape = summaries.dataset, summaries.shape(discrete)
        self.is_whole, self._indicators = math.prod(shape) <= _SMALL_TABLE, design.indicators
        if self.is_whole:
            codes = np.zeros((dataset.n_discrete, math.prod(shape)), np.int64)
            codes[list(members(discrete))] = np.indices(shape).reshape(len(shape), -1)
            shares = summaries.margin(discrete)
        else:
            rows, shares = summaries.occupied(discrete)
            some = slice(None, None, 1 + 8 * len(rows) * len(design.observed) // MOST_NUMBERS)
            codes = dataset.codes.take(rows[some], 1).astype(np.int64)
            shares = shares[some] / shares[some].sum()
        self._observed = Cells(_indicate(design.indicators, codes), shares, 0.1 / dataset.n)

    def cells(self, ascent: Ascent, turn: int) -> Cells:
        """Give the cells for a round of an ascent."""
        indicators, observed, slack = self._observed
        if self.is_whole:
            fitted = ascent.shares()[ascent.tree.starts[0] : ascent.tree.starts[1]]
            return Cells(indicators, fitted + _LEAST_OBSERVED * (observed - fitted), 0.0)
        if turn < _OCCUPIED_ROUNDS:
            return self._observed
        codes, fitted = likeliest_cells(ascent.tree, ascent.shares(), _MOST_LIKELY)
        missed = max(1 - fitted.sum(), 0.0)
        shares = np.concatenate([fitted, (missed + _LEAST_OBSERVED) * observed])
        indicators = np.concatenate([_indicate(self._indicators, codes), indicators])
        return Cells(indicators, shares / shares.sum(), min(slack, missed))
