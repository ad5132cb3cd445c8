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

__all__ = ["EASY", "UTMOST", "effort", "is_always_easy"]

EASY = 1 << 13
"""The effort of a fit that takes some milliseconds."""
UTMOST = 1 << 20
"""The effort that a descent does not go beyond: some tenths of a second."""

# The cells of a discrete table that cost as much as one of a mixed table, or one with covariances.
_MIXED_CELL = 2
_VARIED_CELL = 40


def _weights(score: UndirectedScore) -> tuple[int, int]:
    if score.dataset.n_discrete == len(score.dataset.names):
        return 1, 0
    return _MIXED_CELL, 0 if score.shared else _VARIED_CELL


def is_always_easy(score: UndirectedScore) -> bool:
    """Tell whether even the whole table is no effort."""
    return (
        sum(_weights(score)) * count_cells(score.dataset, range(score.dataset.n_discrete)) <= EASY
    )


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
