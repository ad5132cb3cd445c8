"""The graphs one change away from a given one, the most promising first."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Masks
from evograph.foundation.masks import row_sizes, unpack
from evograph.genomes.problem import Problem
from evograph.graphs.chordal import flip_keeps_decomposable, members, rows_of
from evograph.scores.dag.score import DagScore

__all__ = ["neighbours", "toggled"]

_MOST_UNRANKED = 500


def toggled(masks: Masks, arcs: Iterable[Sequence[int]]) -> Masks:
    """Give a copy of a graph with each (parent, child) pair added, or removed if it is there."""
    masks = masks.copy()
    words = masks.view(np.uint64).data
    for parent, child in arcs:
        words[child, parent >> 6] ^= 1 << (parent & 63)
    return masks


def neighbours(problem: Problem, masks: Masks, count: int, ties: int) -> Iterator[Masks]:
    """Yield ``count`` graphs of the space, and up to ``ties`` more DAGs that score the same.

    Where the score cannot rank the changes cheaply, many more come, the removals first.
    """
    if problem.space.directed:
        return _dags(problem, masks, count, ties)
    return _undirected(problem, masks, count)


def _ranked(costs: Floats, candidates: Bools) -> Iterator[tuple[int, int]]:
    places = np.flatnonzero(candidates & (costs < np.inf))
    for place in places[np.argsort(costs.flat[places].round(6), kind="stable")]:
        yield divmod(int(place), len(costs))


def _toggle_costs(score: DagScore, masks: Masks, free: Bools) -> Floats:
    """Give what each child's score gains by adding or losing each parent.

    Local scores mind no cycle, so one pass tries a parent on all children.
    """
    before, costs = score.local_scores(masks), np.empty(free.shape)
    bits = free.T << np.arange(len(masks))[:, None] % 64
    for parent in range(len(masks)):
        trial = masks.copy()
        trial[:, parent >> 6] ^= bits[parent]
        costs[:, parent] = score.local_scores(trial)
    return costs - before[:, None]


def _has_detour(rows: Sequence[int], start: int, end: int) -> bool:
    """Tell whether a path of two or more arrows leads from ``start`` to ``end``."""
    reached = 0
    waiting = rows[end] & ~(1 << start)
    while waiting and not waiting >> start & 1:
        reached |= waiting
        for node in members(waiting):
            waiting |= rows[node]
        waiting &= ~reached
    return bool(waiting)


def _dags(problem: Problem, masks: Masks, count: int, ties: int) -> Iterator[Masks]:
    score, space, rows = problem.score, problem.space, rows_of(masks)
    present = unpack(masks)
    addable = unpack(space.allowed & ~masks) & (row_sizes(masks) < space.max_parents)[:, None]
    reversals = addable & present.T
    if isinstance(score, DagScore):
        costs = _toggle_costs(score, masks, present | addable)
        costs[reversals] += costs.T[reversals]
    else:
        costs, count = np.where(present | present.T, -2.0, -1.0), _MOST_UNRANKED
    level = reversals & (np.abs(costs) <= score.tolerance)
    for child, parent in _ranked(costs, addable | present & ~unpack(space.required)):
        tied, length = level.item(child, parent), 1 + reversals.item(child, parent)
        if (tied and not ties) or (addable[child, parent] and _has_detour(rows, child, parent)):
            continue
        yield toggled(masks, [(parent, child), (child, parent)][:length])
        ties, count = (ties - 1, count) if tied else (ties, count - 1)
        if not count:
            return


def _undirected(problem: Problem, masks: Masks, count: int) -> Iterator[Masks]:
    from evograph.search.undirected.flips import FlipSearch

    space, rows = problem.space, rows_of(masks)
    if (forecaster := problem.workspace(FlipSearch).forecaster) is not None:
        costs = -forecaster.gains(masks)
    else:
        costs, count = np.where(unpack(masks), -1.0, 0.0), _MOST_UNRANKED
    for a, b in _ranked(costs, np.triu(unpack(space.allowed & ~space.required))):
        if not space.decomposable or flip_keeps_decomposable(rows, space.n_discrete, a, b):
            yield toggled(masks, [(a, b), (b, a)])
            if not (count := count - 1):
                return
