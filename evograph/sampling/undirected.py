"""A target that adds up over the nodes, in place of an undirected graph's likelihood.

Refitting a whole graph at each of a million steps is out of reach. The Gaussian pseudo-likelihood
says how edges compete, and exact refits of the best graph then set each edge's own price.
Where a few graphs make up most of the draws, their exact scores then settle their weights.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from evograph.families.gaussian.score import GaussianModel, parent_limit
from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.graphs.space import Space
from evograph.numerics.masks import edges_of, flipped, row_sizes, unpack
from evograph.sampling.target import Target, toggle_rises
from evograph.scores.score import Score
from evograph.search.undirected.flips import FlipSearch
from evograph.search.undirected.surrogate import surrogate_of

__all__ = ["approximate", "corrected_shares"]

_RIVALS_A_NODE, _MOST_RESCORED = 2, 300
_MOST_REFITTED = 40  # Gaussian variables; the pseudo-likelihood alone serves them nearly as well
_LEAST_RISE, _MOST_RISE = 10.0, 1000.0  # for an edge that was not refitted, and one with no fit


def approximate(score: Score, space: Space, best: Masks) -> tuple[GaussianModel, Target]:
    """Give a model and a target that agree with the score around its best graph."""
    dataset, size, columns = score.dataset, len(space), surrogate_of(score.dataset)
    firsts = columns.widths.cumsum() - columns.widths
    correlation = columns.correlation[np.ix_(firsts, firsts)]
    model = GaussianModel.build(correlation, np.zeros(size), dataset.n)
    most = max(parent_limit(size, dataset.n), int(row_sizes(best).max()))
    space = replace(space, max_parents=min(space.max_parents, most))
    target = Target.of(space, score.penalties, dataset.n)
    if not dataset.n_discrete and size > _MOST_REFITTED:
        return model, target
    halves = 2 * toggle_rises(model, target, best)
    rises = halves + halves.T
    prices = np.where(unpack(best), -1, 1) * (_exact_rises(score, space, best, rises) - rises)
    # A new target, as the first remembers local scores without these prices.
    priced = Target.of(space, score.penalties, dataset.n)
    priced.prices[:] = np.where(np.abs(rises) < 1e9, prices, 0.0)
    return model, priced


def _exact_rises(score: Score, space: Space, best: Masks, rough: Floats) -> Floats:
    """Give the rise in the score from flipping each pair, by refits wherever that may be small."""
    freedoms = np.ones(len(space))
    freedoms[: score.dataset.n_discrete] = score.dataset.cardinalities - 1
    rises = rough + score.penalties.parameter * (np.outer(freedoms, freedoms) - 1)
    rises, own = rises.clip(_LEAST_RISE), score.evaluate(best)[0]
    rivals = FlipSearch(score, space).neighbours(best, _RIVALS_A_NODE * len(space), 0)
    for a, b in np.vstack([edges_of(best), *(edges_of(rival ^ best) for rival in rivals)]).tolist():
        rise = score.evaluate(flipped(best, [(a, b)]))[0] - own
        rises[a, b] = rises[b, a] = rise if math.isfinite(rise) else _MOST_RISE
    return rises


def corrected_shares(score: Score, draws: Masks, pairs: Ints) -> Floats | None:
    """Give each pair's probability once the commonest graphs have their exact relative weights.

    Gives None if those graphs are less than half of the draws.
    """
    distinct = Counter(masks.tobytes() for masks in draws).most_common()
    weights = np.array([count for _, count in distinct]) / len(draws)
    common = weights[:_MOST_RESCORED]
    if common.sum() < 0.5:
        return None
    graphs = [np.frombuffer(key, np.int64).reshape(draws[0].shape).copy() for key, _ in distinct]
    scores = np.array([score.evaluate(masks)[0] for masks in graphs[: len(common)]])
    common[:] = common.sum() * softmax(-scores / 2)
    return np.asarray(weights @ [unpack(masks)[*pairs.T] for masks in graphs])
