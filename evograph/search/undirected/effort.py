"""How costly an undirected graph is to fit, judged before fitting it."""

from evograph.graphs.chordal import (
    Rows,
    components,
    eliminate_simplicial,
    junction_tree,
    members,
    neighbours_of,
)
from evograph.scores.undirected.fits.cliques import count_cells
from evograph.scores.undirected.score import UndirectedScore

__all__ = ["EASY", "effort", "whole_effort"]

EASY = 1 << 13
"""The effort of a fit that takes some milliseconds."""

# The cells of a discrete table that cost as much as one of a mixed table, or one with covariances.
_MIXED_CELL = 2
_VARIED_CELL = 40


def _weights(score: UndirectedScore) -> tuple[int, int]:
    if score.dataset.n_discrete == len(score.dataset.names):
        return 1, 0
    return _MIXED_CELL, 0 if score.shared else _VARIED_CELL


def whole_effort(score: UndirectedScore) -> int:
    """Give the effort of a sweep over the whole table of the discrete variables."""
    dataset = score.dataset
    return sum(_weights(score)) * count_cells(dataset, range(dataset.n_discrete))


def effort(score: UndirectedScore, rows: Rows) -> int:
    """Count the cells that an iterative fit must sweep, or give `EASY` if they are no more."""
    dataset, (in_clique, in_border) = score.dataset, _weights(score)
    core = eliminate_simplicial(rows, dataset.n_discrete)[1]
    discrete = core & (1 << dataset.n_discrete) - 1
    if (in_clique + in_border) * count_cells(dataset, members(discrete)) <= EASY:
        return EASY
    borders = [neighbours_of(rows, group) & discrete for group in components(rows, core ^ discrete)]
    cliques = junction_tree(rows, discrete, borders).cliques
    cells = in_clique * sum([count_cells(dataset, members(clique)) for clique in cliques])
    cells += in_border * sum([count_cells(dataset, members(border)) for border in borders])
    return max(cells, EASY)
