"""How costly an undirected graph is to fit, judged before fitting it."""

from evograph.data.dataset import Dataset
from evograph.graphs.chordal import Rows, components, junction_tree, members, neighbours_of, peel
from evograph.scores.undirected.cliques import count_cells

__all__ = ["EASY", "effort"]

EASY = 1 << 13
"""The effort of a fit that takes some milliseconds."""

_MIXED_CELL = 10  # cells of a table that cost as much as one with means and covariances


def effort(dataset: Dataset, rows: Rows) -> int:
    """Count the cells that an iterative fit must sweep, or give `EASY` if they are no more."""
    weight = 1 + _MIXED_CELL * (dataset.n_discrete < len(rows))
    if weight * count_cells(dataset, range(dataset.n_discrete)) <= EASY:
        return EASY
    core = peel(rows, dataset.n_discrete)[1]
    discrete = core & (1 << dataset.n_discrete) - 1
    borders = [neighbours_of(rows, group) & discrete for group in components(rows, core ^ discrete)]
    cliques = junction_tree(rows, discrete, borders).cliques
    cells = sum(count_cells(dataset, members(clique)) for clique in cliques)
    cells += _MIXED_CELL * sum(count_cells(dataset, members(border)) for border in borders)
    return max(cells, EASY)
