"""The price of an edge under ``"ebic"``, from how dense the graph seems to be."""

import math

import numpy as np

from evograph.graphs.space import Space
from evograph.numerics.masks import count_arcs, empty_masks
from evograph.scores.score import Score
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.search.preparation import Preparation
from evograph.search.undirected.neighbourhoods import Neighbourhoods
from evograph.search.undirected.nodewise import NodewiseSearch

__all__ = ["calibrated"]

_REBATE = 2.0  # about minus twice the log of an effect of 0.35
_SAMPLED_NODES = 64


def calibrated(score: Score, space: Space, budget: Preparation) -> Score:
    """Price an edge by the odds against it, which a pilot estimates.

    The pilot is neighbourhood selection, or one descent under a pseudo-likelihood. It sees neither
    the seed nor the knowledge, so all runs on one table use the same score. BIC's own price expects
    effects of unit size. Those in doubt are far smaller, so some of the price is given back for
    each parameter: all of it, as a rule, with three levels or more.
    """
    dataset, size, probe = score.dataset, len(space), score.repriced(penalty=1)
    if isinstance(probe, PseudoLikelihood):
        found = NodewiseSearch(probe, space).improve(empty_masks(size), None, budget)
        freedoms = _measure_freedoms(probe)
    else:
        found = Neighbourhoods(probe, space, budget).agreed()
        freedoms = [1] * (size - dataset.n_discrete) + sorted(
            len(own) - 1 for own in dataset.levels
        )
    threshold = sum(probe.penalties) * max(1 - 2.5 / dataset.n, 0)  # with Bartlett's correction
    n_plain = freedoms.count(1) * size // len(freedoms)
    by_chance = math.comb(n_plain, 2) * math.erfc(math.sqrt(threshold / 2))
    n_edges = max(count_arcs(found) / 2 - by_chance, 0)
    odds = (math.comb(size, 2) - n_edges + 1) / (n_edges + 1)
    usual_parameters = freedoms[(len(freedoms) - 1) // 2] ** 2
    edge_cost = max(2 * math.log(odds) - _REBATE * usual_parameters, 0)
    score = score.repriced(edge_cost=None if budget.was_cut else edge_cost)
    score.pilot_graph = found
    return score


def _measure_freedoms(score: PseudoLikelihood) -> list[int]:
    """Give some variables' degrees of freedom in rising order. An edge has the product of two."""
    size = len(score.dataset.names)
    *nodes, last = np.linspace(0, size - 1, min(size, _SAMPLED_NODES)).astype(int).tolist()
    alone = score.node_terms(last, 0)[1]
    products = [max(score.node_terms(last, 1 << node)[1] - alone, 1) for node in nodes]
    own = 1.0
    if len(nodes) > 1:
        first, second = nodes[:2]
        between = score.node_terms(first, 1 << second)[1] - score.node_terms(first, 0)[1]
        own = math.sqrt(products[0] * products[1] / max(between, 1))
    return sorted(max(round(count), 1) for count in (own, *(each / own for each in products)))
