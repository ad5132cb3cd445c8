"""Exact probabilities of edges, by which to check the sampler."""

from itertools import combinations

import numpy as np

import evograph as eg
from evograph.numerics.masks import flipped, unpack
from evograph.scores.dag.score import terms_of

__all__ = ["exact_arcs", "exact_edges"]


def exact_arcs(problem: eg.Problem) -> np.ndarray:
    """Give each arc's probability by child and parent, for up to 12 or so variables.

    The weight of all DAGs on a set follows from those on its subsets, by inclusion and exclusion
    over their sinks (Tian and He 2009). It is summed once more without each arc.
    """
    size = len(problem.space)
    sets, weights = np.arange(1 << size), _weights(problem)
    sums = np.repeat(weights[..., None], size * size + 1, axis=2)
    for child, parent in np.ndindex(size, size):
        sums[child, sets >> parent & 1 == 1, child * size + parent] = 0
    for node in range(size):  # now over all parent sets within each set
        having = sets[sets >> node & 1 == 1]
        sums[:, having] += sums[:, having ^ 1 << node]
    totals = np.zeros_like(sums[0])
    totals[0] = 1
    for rest in sets:
        wholes, terms = np.array([rest]), -totals[[rest]]
        for sink in np.flatnonzero(rest >> np.arange(size) & 1 == 0):
            wholes = np.append(wholes, wholes | 1 << sink)
            terms = np.vstack([terms, -terms * sums[sink, rest]])
        totals[wholes[1:]] += terms[1:]
    return np.asarray(1 - totals[-1, :-1] / totals[-1, -1], np.float64).reshape(size, size)


def _weights(problem: eg.Problem) -> np.ndarray:
    score, space, nodes = problem.score, problem.space, np.arange(len(problem.space))
    scores = np.full((len(nodes), 1 << len(nodes)), np.inf, np.longdouble)
    for node, members in np.ndindex(scores.shape):
        parents = nodes[members >> nodes & 1 == 1]
        if not members & ~space.allowed[node, 0] and len(parents) <= space.max_parents:
            fit, n_params = terms_of(score.model, node, parents)
            scores[node, members] = fit + np.dot(score.penalties, (n_params, len(parents)))
    return np.exp((scores.min(axis=1, keepdims=True) - scores) / 2)


def exact_edges(problem: eg.Problem) -> np.ndarray:
    """Give each edge's probability by scoring every undirected graph, for up to 6 variables."""
    space = problem.space
    pairs, sparsest = list(map(tuple, space.open_pairs.tolist())), space.kind.sparsest(space)
    subsets = (each for count in range(len(pairs) + 1) for each in combinations(pairs, count))
    graphs = [flipped(sparsest, subset) for subset in subsets]
    scores = np.array([problem.score.evaluate(graph)[0] for graph in graphs])
    weights = np.exp((scores.min() - scores) / 2)
    return np.average([unpack(graph) for graph in graphs], axis=0, weights=weights)
