"""The price of an edge under ``"ebic"``, from how dense the graph seems to be."""

import math

import numpy as np

from evograph.graphs.space import Space
from evograph.numerics.masks import count_arcs, empty_masks
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Score
from evograph.search.dag.sketch import order_search
from evograph.search.preparation import Preparation

__all__ = ["prepared"]


def prepared(score: Score, space: Space, _: Space, budget: Preparation) -> Score:
    """Price an edge at twice the log of the odds against any one arrow.

    The odds come from a pilot: one descent at penalty 1 and the score's own edge cost. It sees
    neither the seed nor the knowledge, so all runs on one table use the same score. If it is cut
    short, the edge cost stays as it is. Either way the score keeps the pilot's DAG.
    """
    if not (score.edge_cost and isinstance(score, DagScore)):
        return score
    size, probe = len(space), score.repriced(penalty=1)
    order, masks = probe.promising_order(np.random.default_rng(0)), empty_masks(size)
    stream = np.zeros(1, np.uint64)
    order_search(probe, space).improve(order, masks, kicks=0, stream=stream, budget=budget)
    n_edges = count_arcs(masks)
    odds = (size * (size - 1) - n_edges + 1) / (n_edges + 1)
    score = score.repriced(edge_cost=None if budget.was_cut else 2 * math.log(odds))
    score.pilot_dag = masks
    return score
