"""The price of an edge under ``"ebic"``, from how dense the graph seems to be."""

import math

import numpy as np

from evograph.foundation.masks import count_arcs, empty_masks
from evograph.graphs.space import Space
from evograph.scores.dag.score import DagScore
from evograph.search.dag.descent import OrderSearch

__all__ = ["calibrated"]


def calibrated(score: DagScore, space: Space) -> DagScore:
    """Price an edge at twice the log of the odds against any one arrow.

    The odds come from one descent at penalty 1 and the score's own edge cost. That descent sees
    neither the seed nor the knowledge, so all runs on one table use the same score.
    """
    size = len(space)
    if not score.edge_cost:
        return score
    order = score.promising_order(size - 1)
    masks = empty_masks(size)
    OrderSearch(score.repriced(penalty=1), space).improve(
        np.arange(size) if order is None else order,
        masks,
        kicks=0,
        stream=np.zeros(1, np.uint64),
        budget=None,
    )
    n_edges = count_arcs(masks)
    return score.repriced(edge_cost=2 * math.log((size * (size - 1) - n_edges + 1) / (n_edges + 1)))
