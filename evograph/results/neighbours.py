"""The graphs one change away from a given one, the most promising first."""

from collections.abc import Iterator, Sequence

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Masks
from evograph.genomes.problem import Problem
from evograph.graphs.chordal import flip_keeps_decomposable, members, rows_of
from evograph.numerics.masks import flipped, row_sizes, toggled, unpack
from evograph.scores.dag.score import DagScore
from evograph.scores.dag.toggles import ToggleCosts
lazy from evograph.search.undirected.flips import FlipSearch

__all__ = ["Neighbours"]

_MOST_UNRANKED = 500


class Neighbours:
    """Lists the neighbours of one problem's graphs."""

    def __init__(self, problem: Problem) -> None:
        self._problem, score = problem, problem.score
        self._costs = ToggleCosts(score, problem.space) if isinstance(score, DagScore) else None

    def __call__(self, masks: Masks, count: int, ties: int) -> Iterator[Masks]:
        """Yield ``count`` graphs of the space, and up to ``ties`` more DAGs that score the same.

        Where the score cannot rank the changes cheaply, many more come, the removals first.
        """
        if not self._problem.space.directed:
            return _undirected(self._problem, masks, count)
        costs = None if self._costs is None else self._costs(masks)
        return _dags(self._problem, masks, costs, count, ties)


def _ranked(costs: Floats, candidates: Bools) -> Iterator[tuple[int, int]]:
    places = np.flatnonzero(candidates & (costs < np.inf))
    for place in places[np.argsort(costs.flat[places].round(6), kind="stable")]:
        yield divmod(int(place), len(costs))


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


def _dags(
    problem: Problem, masks: Masks, costs: Floats | None, count: int, ties: int
) -> Iterator[Masks]:
    score, space, rows = problem.score, problem.space, rows_of(masks)
    present = unpack(masks)
    addable = unpack(space.allowed & ~masks) & (row_sizes(masks) < space.max_parents)[:, None]
    reversals = addable & present.T
    if costs is not None:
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

    space, rows, search = problem.space, rows_of(masks), problem.workspace(FlipSearch)
    if (forecaster := search.forecaster) is not None:
        costs = -forecaster.gains(masks)
    else:
        costs, count = np.where(unpack(masks), -1.0, 0.0), _MOST_UNRANKED
    for a, b in _ranked(costs, np.triu(unpack(space.allowed & ~space.required))):
        if space.decomposable and not flip_keeps_decomposable(rows, space.n_discrete, a, b):
            continue
        # An edge that pays nothing can multiply the cells of a fit many times over.
        if search.effort(other := flipped(masks, [(a, b)])) <= 2 * search.effort(masks):
            yield other
            if not (count := count - 1):
                return
