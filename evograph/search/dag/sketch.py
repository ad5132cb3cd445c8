"""The search over orders on a long table, where a sample of the rows does most of the work."""

from evograph.foundation.arrays import Ints, Masks
from evograph.graphs.space import Space
from evograph.numerics.randomness import Stream
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Budget
from evograph.search.dag.descent import OrderSearch

__all__ = ["SketchedSearch", "order_search"]

_REACH = 30  # prices of a parameter; a move that costs more breaks an edge which the sample saw


def order_search(score: DagScore, space: Space) -> OrderSearch | SketchedSearch:
    """Give the search over orders that suits a score."""
    if score.sketch is None:
        return OrderSearch(score, space)
    return SketchedSearch(score, score.sketch, space)


class SketchedSearch:
    """Descends and kicks under a score on fewer rows, and then descends by short moves on all.

    Most parent sets that a search meets belong to bad orders, which any sample shows to be bad.
    The last descent adds, and directs, the edges that are too weak for the sample.
    """

    def __init__(self, score: DagScore, sketch: DagScore, space: Space) -> None:
        sketch = sketch.repriced(penalty=score.penalty, edge_cost=score.edge_cost)
        sketch.meter = score.meter
        self._score, self._rough = score, OrderSearch(sketch, space)
        self._fine = OrderSearch(score, space, reach=_REACH * score.parameter_cost)

    def improve(
        self, order: Ints, masks: Masks, *, kicks: int, stream: Stream, budget: Budget | None
    ) -> Ints:
        """Improve in place a DAG that follows ``order``, and return an order for the new DAG."""
        start, first_order = masks.copy(), order.copy()
        order = self._rough.improve(order, masks, kicks=kicks, stream=stream, budget=budget)
        order = self._fine.improve(order, masks, kicks=0, stream=stream, budget=budget)
        if start.any() and self._score.evaluate(start) < self._score.evaluate(masks):
            masks[:] = start
            return self._fine.improve(first_order, masks, kicks=0, stream=stream, budget=budget)
        return order
