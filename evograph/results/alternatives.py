"""The distinct models that score nearly as well as a result's own."""

import heapq
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import plain_interrupts
from evograph.results.search_record import Search
from evograph.scores.dag.score import DagScore
from evograph.search import search_for

__all__ = ["near_best"]

_PAIRS_TO_RATE = 100_000
_DAGS_A_PATTERN = 12


@plain_interrupts()
def near_best(search: Search, seen: Iterable[Masks], count: int) -> list[tuple[float, Masks]]:
    """Explore outwards from graphs that a search has seen, always from the best not yet explored.

    Parameters
    ----------
    search
        The search that has ended.
    seen
        Its best graph, then any others.
    count
        The most models to return. Equivalent DAGs are one model.

    Returns
    -------
    list
        The score and masks of each model other than the best graph's, the best first.
    """
    problem, (best, *others) = search.problem, seen
    kind, queue = problem.space.kind, _Queue(search, best)
    ranking = problem.workspace(search_for(kind).Ranking)
    queue.offer(iter(others), None)
    # The work is bounded by counts and not by the clock, so that one result has one answer.
    cheap = isinstance(problem.score, DagScore)
    steps = max(1, _PAIRS_TO_RATE // len(problem.space) ** 2 // (1 if cheap else 30))
    steps_a_model = min(max(1, steps // count), _DAGS_A_PATTERN)
    visits: Counter[Hashable] = Counter()
    found: list[tuple[float, Masks]] = []
    for score, masks in queue:
        model = kind.class_key(masks) if problem.score.equivalent else masks.tobytes()
        visits[model] += 1
        if visits[model] == 1 and masks is not best:
            found.append((score, masks))
        if steps and visits[model] <= steps_a_model:
            steps -= 1
            nearest = ranking.neighbours(masks, 2 * count, steps_a_model - visits[model])
            queue.offer(nearest, ranking.lookahead if search.has_stock_evaluate else None)
        # While steps are left it goes further, since a good model may lie behind a worse one.
        if len(found) >= count * (3 if steps else 1):
            break
    return sorted(found, key=lambda model: model[0])[:count]


class _Queue:
    """Hands out each graph offered once, with its score, the best first."""

    def __init__(self, search: Search, first: Masks) -> None:
        self._search, self._met = search, {first.tobytes()}
        self._heap: list[tuple[float, int, float, Masks, Iterator[Masks]]] = [
            (-math.inf, 0, -math.inf, first, iter(()))
        ]

    def offer(self, graphs: Iterator[Masks], lookahead: int | None) -> None:
        """Take in so many graphs, or all. Each of the others waits until one of those has left."""
        for masks in graphs:
            if (key := masks.tobytes()) not in self._met:
                self._met.add(key)
                if math.isfinite(score := self._search.score_of(masks)):
                    # Rounding lets tied graphs leave in the order in which they came.
                    entry = round(score, 6), len(self._met), score, masks, graphs
                    heapq.heappush(self._heap, entry)
                    if lookahead and not (lookahead := lookahead - 1):
                        return

    def __iter__(self) -> Iterator[tuple[float, Masks]]:
        while self._heap:
            _, _, score, masks, rest = heapq.heappop(self._heap)
            self.offer(rest, 1)
            yield score, masks
