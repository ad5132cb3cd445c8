"""Local search over ancestral graphs, which changes the edge of one pair at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.graphs.ancestral import reach, union
from evograph.graphs.chordal import members
from evograph.graphs.kinds import DAG
from evograph.graphs.pair_states import ABSENT, STATES, PairStates
from evograph.graphs.space import Space
from evograph.numerics.masks import empty_masks, symmetrised, unpack
from evograph.numerics.randomness import stream_from
from evograph.scores.ancestral.score import AncestralScore
from evograph.scores.score import Score
from evograph.search.budget import Budget
from evograph.search.dag.descent import OrderSearch
from evograph.search.ranking import MOST_UNRANKED

__all__ = ["PairSearch"]

_NEW_PARTNERS = 3  # that a node tries in a turn
_LEAST_PROMISE = 0.3  # of an edge's price; the score test understates what a refit can gain


class PairSearch:
    """Descents under one score and space. A score of the user's own has only `neighbours`."""

    def __init__(self, score: Score, space: Space) -> None:
        self._given, self._space = score, space
        self._may_join = unpack(symmetrised(space.allowed))
        self.lookahead = 1 if isinstance(score, AncestralScore) else None

    @property
    def _score(self) -> AncestralScore:
        assert isinstance(self._given, AncestralScore)
        return self._given

    @cached_property
    def _orders(self) -> OrderSearch:
        return OrderSearch(self._score.of_dags, replace(self._space, kind=DAG))

    def good_dag(self, rng: np.random.Generator, kicks: int, budget: Budget | None) -> Masks:
        """Search over orders, which settles directions far faster than changing pairs does."""
        space, masks = self._space, empty_masks(len(self._space))
        if space.has_required:
            order, masks = space.feasible_order.copy(), DAG.sparsest(space)
        else:
            order = self._score.of_dags.promising_order(rng)
        self._orders.improve(order, masks, kicks=kicks, stream=stream_from(rng), budget=budget)
        return masks

    def improve(self, masks: Masks, nodes: list[int], budget: Budget) -> Masks:
        """Give these nodes, and then those that a change disturbs, their best edges in turn."""
        graph, waiting = PairStates(masks, self._space), dict.fromkeys(nodes)
        tolerance = self._score.tolerance
        while waiting and not budget.exhausted():
            del waiting[node := next(iter(waiting))]
            for rise, other, state in sorted(self._changes(graph, node, budget)):
                if rise > tolerance:
                    break
                before = graph.state(node, other)
                graph.force(node, other, state)
                if rise < -tolerance or self._sheds_edge(graph, node, other, budget):
                    ends = 1 << node | 1 << other
                    waiting |= dict.fromkeys(members(ends | union(graph.spouses, ends)))
                    break
                graph.force(node, other, before)
        return graph.masks()

    def _sheds_edge(self, graph: PairStates, a: int, b: int, budget: Budget) -> bool:
        """After a change to an equivalent graph, drop an edge that has become needless."""
        for node in (a, b):
            for other in members(graph.parents[node] | graph.spouses[node]):
                if self._rise(graph, node, other, ABSENT, budget) < -10 * self._score.tolerance:
                    graph.force(node, other, ABSENT)
                    return True
        return False

    def _rise(self, graph: PairStates, a: int, b: int, state: int, budget: Budget) -> float:
        """Give what another state of a pair would add to the score, or infinity."""
        score, present, ends = self._score, graph.state(a, b), 1 << a | 1 << b
        if state == present or budget.evaluations_left() <= 0 or not graph.change(a, b, state):
            return np.inf
        budget.spend(1)
        after = score.fit_around(graph.parents, graph.spouses, ends)
        graph.force(a, b, present)
        if after == np.inf:
            return after
        price = score.price(a, b) * ((state != ABSENT) - (present != ABSENT))
        return after - score.fit_around(graph.parents, graph.spouses, ends) + price

    def neighbours(self, masks: Masks, count: int, ties: int) -> Iterator[Masks]:
        """Yield up to ``count`` graphs that differ in one pair, and ``ties`` that tie with it."""
        space = self._space
        if not isinstance(self._given, AncestralScore):
            moves = np.argwhere(space.kind.moves(masks, space))[:MOST_UNRANKED].tolist()
            yield from (space.kind.moved(masks, *move) for move in moves)
            return
        graph = PairStates(masks, space)
        changes = sorted(
            (round(rise, 5), node, other, state)
            for node in range(len(space))
            for rise, other, state in self._changes(graph, node, Budget(), promise=0)
            if other > node or graph.state(node, other) == ABSENT
        )
        level = [change for change in changes if not change[0]]
        for _, node, other, state in level[:ties] + [c for c in changes if c[0]][:count]:
            changed = PairStates(masks, space)
            changed.force(node, other, state)
            yield changed.masks()

    def _changes(
        self, graph: PairStates, node: int, budget: Budget, promise: float = _LEAST_PROMISE
    ) -> Iterator[tuple[float, int, int]]:
        """Yield the rise in the score, the other node and the state, for changes at a node."""
        adjacent = graph.adjacent(node)
        for other in (*members(adjacent), *self._promising(graph, node, adjacent, promise)):
            for state in STATES:
                if (rise := self._rise(graph, node, other, state, budget)) < np.inf:
                    yield rise, other, state

    def _promising(self, graph: PairStates, node: int, adjacent: int, promise: float) -> list[int]:
        """List the nodes that a score test most wants as the node's further parents."""
        score, nodes = self._score, reach(graph.spouses, 1 << node)
        district, correlation = (
            score.district(graph.parents, graph.spouses, nodes),
            score.dataset.correlation,
        )
        if district.fit == np.inf:
            return []
        row, given = district.variables.index(node), list(members(graph.parents[node]))
        slopes = district.precision[row] @ district.residuals @ correlation[district.variables]
        shared = correlation[given]
        inner = shared[:, given] + 1e-9 * np.eye(len(given))
        left = 1 + 1e-9 - (shared * np.linalg.solve(inner, shared)).sum(axis=0)
        gains = score.dataset.n * slopes**2 / (district.precision[row, row] * left)
        gains *= self._may_join[node]
        gains[list(members(adjacent))] = 0
        best = np.argsort(-gains, kind="stable")[:_NEW_PARTNERS].tolist()
        return [other for other in best if gains[other] > promise * sum(score.penalties)]
