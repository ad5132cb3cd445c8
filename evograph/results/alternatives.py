"""The distinct models that score nearly as well as a result's own."""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Callable, Iterable

from evograph.foundation.arrays import Masks
from evograph.graphs.graph import Graph
from evograph.results.neighbours import neighbours
from evograph.results.search_record import Search
from evograph.scores.dag.score import DagScore

__all__ = ["near_best"]

_PAIRS_TO_RATE = 100_000
_DAGS_A_PATTERN = 12


def near_best(
    search: Search, seen: Iterable[Masks], graph_of: Callable[[Masks], Graph], count: int
) -> list[tuple[float, Masks]]:
    """Explore outwards from graphs that a search has seen, always from the best not yet explored.

    Parameters
    ----------
    search
        The search that has ended.
    seen
        Its best graph, then any others.
    graph_of
        What makes two models the same: equivalent DAGs give one pattern.
    count
        The most models to return.

    Returns
    -------
    list
        The score and masks of each model other than the best graph's, the best first.
    """
    problem, (best, *others) = search.problem, seen
    heap: list[tuple[float, int, Masks]] = []
    met: set[bytes] = set()

    def meet(masks: Masks) -> None:
        if (key := masks.tobytes()) not in met:
            met.add(key)
            if math.isfinite(score := search.score_of(masks)):
                # Rounding lets tied graphs leave in the order in which they came.
                heapq.heappush(heap, (round(score, 6), len(met), masks))

    # The work is bounded by counts and not by the clock, so that one result has one answer.
    cheap = isinstance(problem.score, DagScore)
    steps = _PAIRS_TO_RATE // len(problem.space) ** 2 // (1 if cheap else 30)
    steps = max(1, steps)
    steps_a_model = min(max(1, steps // count), _DAGS_A_PATTERN)
    for masks in others:
        meet(masks)
    met.add(best.tobytes())
    heapq.heappush(heap, (-math.inf, 0, best))
    visits: Counter[Graph] = Counter()
    found: list[tuple[float, Masks]] = []
    # While steps are left it goes further, since a good model may lie behind a worse one.
    while heap and len(found) < count * (3 if steps else 1):
        masks = heapq.heappop(heap)[2]
        graph = graph_of(masks)
        visits[graph] += 1
        if visits[graph] == 1 and masks is not best:
            found.append((search.score_of(masks), masks))
        if steps and visits[graph] <= steps_a_model:
            steps -= 1
            for other in neighbours(problem, masks, 2 * count, steps_a_model - visits[graph]):
                meet(other)
    return sorted(found, key=lambda model: model[0])[:count]
