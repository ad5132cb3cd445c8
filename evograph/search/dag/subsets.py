"""The best DAG by dynamic programming over sets of nodes (Silander and Myllymäki 2006)."""

from typing import Any

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Masks
from evograph.graphs.space import Space
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, kernel
from evograph.numerics.masks import empty_masks
from evograph.scores.dag.local import local_terms
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Penalties
from evograph.search.budget import Budget

__all__ = ["best_dag"]

_SLICE = 256  # sets passed over for each evaluation of the allowance, at most


@inline
def _without(nodes: int, node: int) -> int:
    """Number a set among the sets of the other nodes, by closing up the node's own bit."""
    below = (1 << node) - 1
    return (nodes & below) | (nodes >> 1 & ~below)


@kernel
def _score_sets(
    model: Any,
    penalties: Penalties,
    node: int,
    limits: tuple[int, int, int, float],
    best: Floats,
    hopeless: Bools,
    start: int,
    quota: int,
) -> tuple[int, int]:
    """Go on finding, for each set of candidates, the best score of the node with parents in it."""
    allowed, required, max_parents, least_fit = limits
    parents, scored = np.empty(64, np.int64), 0
    for candidates in range(start, min(start + _SLICE * quota, len(best))):
        score, size, rest = np.inf, 0, candidates
        skip = candidates & ~allowed != 0 or bits.popcount(candidates) > max_parents
        while rest:
            bit = bits.lowest_bit(rest)
            rest &= rest - 1
            parents[size] = bit + (bit >= node)
            size += 1
            if not required >> bit & 1:
                score = min(score, best[candidates ^ 1 << bit])
                skip |= hopeless[candidates ^ 1 << bit]
        if not skip:
            fit, n_params = local_terms(model, node, parents[:size])
            complexity = penalties.parameter * n_params + penalties.edge * size
            skip = least_fit + complexity > score  # no superset can make up for its complexity
            if fit + complexity < score:
                score = fit + complexity
            scored += 1
        best[candidates], hopeless[candidates] = score, skip
        if scored == quota:
            break
    return candidates + 1, scored


@kernel
def _choose_sinks(best: Floats, totals: Floats, sinks: Any, start: int, stop: int) -> None:
    """Find, for each set of nodes, the best score of a DAG on them and its last node."""
    for nodes in range(start, stop):
        totals[nodes], rest = np.inf, nodes
        while rest:
            node = bits.lowest_bit(rest)
            rest &= rest - 1
            total = totals[nodes ^ 1 << node] + best[node, _without(nodes, node)]
            if total <= totals[nodes]:
                totals[nodes], sinks[nodes] = total, node


def _best_parents(best: Floats, candidates: int, required: int, node: int) -> int:
    for bit in range(candidates.bit_length()):
        smaller = candidates & ~(1 << bit) | candidates & required
        if best[smaller] == best[candidates]:
            candidates = smaller
    below = (1 << node) - 1
    return candidates & below | (candidates & ~below) << 1


def best_dag(score: DagScore, space: Space, budget: Budget) -> Masks | None:
    """Give a DAG that no other in the space beats, or None if the budget runs out first."""
    size = len(space)
    best, hopeless = np.empty((size, 1 << size >> 1)), np.empty(1 << size >> 1, np.bool_)
    required = [_without(int(space.required[node, 0]), node) for node in range(size)]
    for node in range(size):
        allowed = _without(int(space.allowed[node, 0]), node)
        limits = allowed, required[node], space.max_parents, float(score.least_fit(node))
        done = 0
        while done < len(hopeless):
            if not (quota := budget.allowance()):
                return None
            done, scored = _score_sets(
                score.model, score.penalties, node, limits, best[node], hopeless, done, quota
            )
            budget.spend(scored)
            score.meter[0] += scored
    totals, sinks = np.zeros(1 << size), np.zeros(1 << size, np.int8)
    for start in range(1, len(totals), 1 << 15):
        if budget.exhausted():
            return None
        _choose_sinks(best, totals, sinks, start, min(start + (1 << 15), len(totals)))
    masks, nodes = empty_masks(size), len(totals) - 1
    while nodes:
        node = int(sinks[nodes])
        masks[node, 0] = _best_parents(best[node], _without(nodes, node), required[node], node)
        nodes ^= 1 << node
    return masks
