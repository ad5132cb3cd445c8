"""Local search under a pseudo-likelihood, where a flip changes the shares of its two ends alone."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from evograph.foundation.arrays import Floats, Masks
from evograph.graphs.chordal import Rows, components, masks_of, members, rows_of
from evograph.graphs.kinds.undirected import can_flip, keeps_decomposability, nearest_in_space
from evograph.graphs.space import Space
from evograph.numerics.masks import edges_of, flipped, masks_from_arcs, symmetrised
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.search.budget import Budget
from evograph.search.undirected.neighbourhoods import neighbour_limit, within_limit

__all__ = ["NodewiseSearch", "proposed_gains"]

_NEAR_MISS = 0.4  # the share of its price that an addition must earn to count as close
_FEW_NODES = 30  # up to which every addition is rated, however far it falls short
_NEAR_MISSES = 2  # for each node


class NodewiseSearch:
    """Descends to a graph that no flip improves, by the flips that the nodes propose in turn.

    Parameters
    ----------
    score
        The pseudo-likelihood.
    space
        The graphs that may be visited.
    """

    lookahead = 1

    def __init__(self, score: PseudoLikelihood, space: Space) -> None:
        self.score, self.space = score, space
        self._free = rows_of(space.allowed & ~space.required)
        self._most_neighbours = min(neighbour_limit(score), score.local.restrict(space).max_parents)
        self._least_score = cache(self._find_least_score)

    def draw(self, rng: np.random.Generator, budget: Budget) -> Masks:
        """Give a graph to descend from. The first has no chance edges, as time may be short."""
        size, masks = len(self.space), self.space.required
        if budget.evaluations or budget.answered:
            arcs = rng.permutation(size)[size % 2 :]
            masks = symmetrised(masks_from_arcs(size, arcs))
        elif self.score.pilot_graph is not None:
            masks = self.score.pilot_graph
        return nearest_in_space(masks, self.space, rng)

    def improve(
        self, masks: Masks, optimum: Masks | None, budget: Budget, *, is_guess: bool = False
    ) -> Masks:
        """Descend from a graph, which may be a variant of the earlier result ``optimum``.

        The changes since then are held at first, or most descents would only undo them.
        """
        budget.note_answer()
        masks = within_limit(masks, self._most_neighbours, self.space)
        rows, size = rows_of(masks), len(masks)
        if optimum is not None:
            held = rows_of(masks ^ optimum)
            free = [own & ~changed for own, changed in zip(self._free, held, strict=True)]
            self._descend(rows, free, [node for node in range(size) if held[node]], budget)
        # The order follows from the start, so that different starts also take different ways.
        nodes = sorted(range(size), key=lambda node: -rows[node].bit_count())
        while self._descend(rows, self._free, nodes, budget) and self.space.decomposable:
            pass  # a flip anywhere may have made another one legal
        reached = masks_of(rows, size)
        if optimum is None:
            return reached
        better = self.with_better_parts(reached, optimum, budget)
        # Another optimum is of more use than the old one.
        if np.array_equal(better, optimum) or np.array_equal(better, reached):
            return reached
        return self.improve(better, None, budget)

    def _descend(self, rows: list[int], free: Rows, nodes: Iterable[int], budget: Budget) -> bool:
        """Let the nodes take turns at one flip each until none has any, and say if one had."""
        score, queue, moved = self.score, deque(nodes), False
        waiting = set(queue)
        # Who proposed an edge to each node in vain, which may pay once that node has changed.
        declined: dict[int, list[tuple[int, int]]] = {}
        while queue and not budget.exhausted():
            waiting.remove(node := queue.popleft())
            proposed = score.proposals(node, rows[node])
            standing = [other for other, then in declined.get(node, ()) if rows[other] == then]
            other = self._first_gain(rows, node, free[node], [*proposed, *standing], budget)
            if other is None:
                for other in proposed:
                    declined.setdefault(other, []).append((node, rows[node]))
                continue
            rows[node] ^= 1 << other
            rows[other] ^= 1 << node
            queue.extend(end for end in (other, node) if end not in waiting)
            waiting.update((other, node))
            moved = True
        return moved

    def _first_gain(
        self, rows: Rows, node: int, free: int, others: Iterable[int], budget: Budget
    ) -> int | None:
        for other in others:
            if free >> other & 1 and self._has_room(rows, node, other):
                budget.spend(1)
                gain = self.score.flip_gain(rows, node, other)
                if gain > self.score.tolerance and can_flip(self.space, rows, node, other):
                    return other
                if budget.exhausted():
                    break
        return None

    def _has_room(self, rows: Rows, a: int, b: int) -> bool:
        degree = max(rows[a].bit_count(), rows[b].bit_count())
        return degree < self._most_neighbours or bool(rows[a] >> b & 1)

    def with_better_parts(self, masks: Masks, other: Masks, budget: Budget) -> Masks:
        """Take over each connected set of another graph's differences that lowers the score."""
        rows, others, share = rows_of(masks), rows_of(other), self.score.node_score
        differences = rows_of(masks ^ other)
        differing = sum(1 << node for node, row in enumerate(differences) if row)
        for part in components(differences, differing):
            if budget.exhausted():
                break
            budget.spend(1)
            nodes = list(members(part))
            gain = sum(share(node, rows[node]) - share(node, others[node]) for node in nodes)
            if gain > self.score.tolerance:
                trial = masks.copy()
                trial[nodes] = other[nodes]
                masks = trial if keeps_decomposability(trial, self.space) else masks
        return masks

    def is_cheap(self, masks: Masks) -> bool:
        """Tell whether a graph is worth scoring on the off chance, as all are."""
        return True

    def near_misses(self, masks: Masks, budget: Budget) -> list[list[int]]:
        """List the flips that come closest to improving a graph, the closest first."""
        return self._ranked(masks, _NEAR_MISSES, budget)[: len(masks)]

    def neighbours(self, masks: Masks, count: int, _ties: int) -> Iterator[Masks]:
        """Yield the ``count`` best graphs one flip away."""
        rows = rows_of(masks)
        for a, b in self._ranked(masks, _NEAR_MISSES + 4 * count // len(rows), Budget()):
            if count and can_flip(self.space, rows, a, b):
                count -= 1
                yield flipped(masks, [(a, b)])

    def _ranked(self, masks: Masks, most: int, budget: Budget) -> list[list[int]]:
        """Rank all removals and each node's ``most`` best additions."""
        rows, gains = rows_of(masks), {}
        share = 0.0 if len(rows) <= _FEW_NODES else _NEAR_MISS
        for node, (row, free) in enumerate(zip(rows, self._free, strict=True)):
            if budget.out_of_time():
                break
            absent = free & ~row
            added = [b for b in self.score.proposals(node, row, share) if absent >> b & 1][:most]
            for other in (*members(row & free), *added):
                if (pair := (min(node, other), max(node, other))) not in gains:
                    gains[pair] = round(self.score.flip_gain(rows, *pair), 6)
        return [list(pair) for pair in sorted(gains, key=gains.__getitem__, reverse=True)]

    def least_score(self, least: Masks, greatest: Masks) -> float:
        """Bound the score of the graphs between two, by letting each node choose for itself."""
        ends = zip(rows_of(least), rows_of(greatest), strict=True)
        return sum(self._least_score(node, *own) for node, own in enumerate(ends))

    def _find_least_score(self, node: int, least: int, greatest: int) -> float:
        if not (undecided := least ^ greatest):
            return self.score.node_score(node, least)
        if undecided.bit_count() > 10:
            return -math.inf
        last = 1 << undecided.bit_length() - 1
        joined = self._least_score(node, least | last, greatest)
        return min(joined, self._least_score(node, least, greatest ^ last))


def proposed_gains(score: PseudoLikelihood, masks: Masks, budget: Budget) -> Floats:
    """Give the gain of each removal and each proposed addition, and 0 for those that cannot pay."""
    rows, gains = rows_of(masks), np.zeros((len(masks), len(masks)))
    pairs = edges_of(masks).tolist()
    for node, row in enumerate(rows):
        if not budget.out_of_time():
            pairs += [(node, other) for other in score.proposals(node, row)]
    for a, b in pairs:
        if not budget.out_of_time():
            gains[a, b] = gains[b, a] = score.flip_gain(rows, a, b) + score.tolerance / 2
    return gains
