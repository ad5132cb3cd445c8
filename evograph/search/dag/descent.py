"""Local search over orders: descend by reinsertion, kick, descend again, keep what is no worse."""

from typing import Any, NamedTuple

import numpy as np

from evograph.foundation import bits
from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.foundation.compiled import inline, lean_kernel, subroutine
from evograph.foundation.randomness import Stream, draw_below, draw_uniform
from evograph.graphs.space import Space
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Budget
from evograph.search.dag.memo import (
    NONE,
    Memo,
    entry_of,
    forget_if_full,
    parent_places,
    score_of,
    settle,
    widen,
)
from evograph.search.dag.reinsertion import Lineup, reinsert

__all__ = ["OrderSearch"]

_LOADED, _KICKS_LEFT, _KICKED = range(3)
_HEAD, _LENGTH = -2, -1  # where a queue's ring keeps its bookkeeping
_MOST_PUSHES = 3
_REVERSAL_SHARE = 0.4


class _Descent(NamedTuple):
    """A search in progress, which a kernel can leave at any move and take up again."""

    lineup: Lineup
    saved_order: Ints
    saved_entries: Ints
    queue: Ints
    """A ring of the nodes that may gain from a move."""
    queued: Ints
    progress: Ints
    excess: Floats
    """How far the score is above the saved one."""
    reach: float


@inline
def _enqueue(queue: Ints, queued: Ints, node: int) -> None:
    if not queued[node]:
        queued[node] = 1
        queue[(queue[_HEAD] + queue[_LENGTH]) % len(queued)] = node
        queue[_LENGTH] += 1


@subroutine
def _enqueue_differences(words: Ints, queue: Ints, queued: Ints, old: int, new: int) -> None:
    """Queue the parents that only one of two entries has."""
    (left, left_end), (right, right_end) = parent_places(words, old), parent_places(words, new)
    while left < left_end or right < right_end:
        lost = words[left] if left < left_end else len(queued)
        won = words[right] if right < right_end else len(queued)
        if lost != won:
            _enqueue(queue, queued, min(lost, won))
        left += lost <= won
        right += won <= lost


@subroutine
def _keep_or_undo(lineup: Lineup, saved_order: Ints, saved_entries: Ints, undo: bool) -> None:
    order, ranks, entries = lineup[:3]
    for place in range(len(order)):
        if undo:
            order[place], entries[place] = saved_order[place], saved_entries[place]
            ranks[order[place]] = 2 * place
        else:
            saved_order[place], saved_entries[place] = order[place], entries[place]


@subroutine
def _aim_push(words: Ints, lineup: Lineup, node: int, stream: Stream) -> tuple[int, int]:
    """Choose a node and a place for it: anywhere, or just so as to reverse one of its edges."""
    start, stop = parent_places(words, lineup.entries[node])
    if start == stop or draw_uniform(stream) > _REVERSAL_SHARE:
        return node, draw_below(stream, len(lineup.order))
    parent = words[start + draw_below(stream, stop - start)]
    if draw_below(stream, 2):
        return parent, lineup.ranks[node] >> 1
    return node, lineup.ranks[parent] >> 1


@lean_kernel
def _advance(
    model: Any, memo: Memo, state: _Descent, masks: Masks, quota: int, stream: Stream
) -> tuple[int, bool]:
    """Score about ``quota`` graphs. Return how many, and whether the search is over."""
    lineup, saved_order, saved_entries, queue, queued, progress, excess, kick_reach = state
    words, entries, size = memo.words, lineup.entries, len(masks)
    scored, node, pushes = 0, 0, 0
    while scored < quota or pushes:
        forget_if_full(memo, entries, saved_entries)
        scored += 1
        forced = NONE
        if progress[_LOADED] < size:
            node = lineup.order[progress[_LOADED]]
            entry = entry_of(model, memo, node, masks[node])
            entries[node] = settle(model, memo, entry, lineup.ranks)
            _enqueue(queue, queued, node)
            progress[_LOADED] += 1
            continue
        if pushes:
            if queue[_LENGTH]:  # later pushes take a node that the earlier ones disturbed
                node = queue[(queue[_HEAD] + draw_below(stream, queue[_LENGTH])) % size]
            node, forced = _aim_push(words, lineup, node, stream)
            pushes -= 1
        elif queue[_LENGTH]:
            node = queue[queue[_HEAD]]
            queue[_HEAD] = (queue[_HEAD] + 1) % size
            queue[_LENGTH] -= 1
            queued[node] = 0
        else:
            sweep_again = excess[0] < -memo.tolerance and not progress[_KICKED]
            undo = excess[0] > memo.tolerance and progress[_KICKED] != 0
            _keep_or_undo(lineup, saved_order, saved_entries, undo)
            excess[0] = 0.0
            if sweep_again:
                for node in lineup.order:
                    _enqueue(queue, queued, node)
            elif not progress[_KICKS_LEFT]:
                return scored - 1, True
            else:
                progress[_KICKS_LEFT] -= 1
                progress[_KICKED] = 1
                node = draw_below(stream, size)
                wider = widen(model, memo, entries[node], lineup.ranks, stream)
                change = score_of(words, wider) - score_of(words, entries[node])
                if change < -memo.tolerance:
                    _enqueue(queue, queued, node)
                    _enqueue_differences(words, queue, queued, entries[node], wider)
                    entries[node], excess[0] = wider, change
                else:
                    pushes = 1 + draw_below(stream, _MOST_PUSHES)
            continue
        reach = kick_reach if progress[_KICKED] else np.inf
        change, passes, n_changed = reinsert(model, memo, lineup, node, forced, reach, stream)
        scored += passes
        excess[0] += change
        if change != 0 or forced != NONE:
            for index in range(n_changed):
                other, old = lineup.changed[index], lineup.other_entries[index]
                if old != entries[other]:
                    _enqueue(queue, queued, other)
                    _enqueue_differences(words, queue, queued, old, entries[other])
    return scored, False


@lean_kernel
def _conclude(words: Ints, state: _Descent, tolerance: float, masks: Masks) -> None:
    """Write the best parents found, wherever the search was left."""
    lineup, progress = state.lineup, state.progress
    undo = state.excess[0] > tolerance and progress[_KICKED] != 0
    _keep_or_undo(lineup, state.saved_order, state.saved_entries, undo)
    for node in lineup.order[: progress[_LOADED]]:
        for word in range(masks.shape[1]):
            masks[node, word] = 0
        for place in range(*parent_places(words, lineup.entries[node])):
            bits.add(masks[node], words[place])


class OrderSearch:
    """The memo and scratch space for improving DAGs under one score and space."""

    def __init__(self, score: DagScore, space: Space, *, capacity: int | None = None) -> None:
        size = len(space)
        self._model, self._memo = score.model, Memo.allocate(score, space, capacity)
        self._counts = np.zeros((5, size + 3), np.int64)
        saved_order, saved_entries, queue, queued, progress = self._counts
        self._state = _Descent(
            Lineup.allocate(size),
            saved_order,
            saved_entries,
            queue,
            queued[:size],
            progress,
            np.zeros(1),
            score.reach,
        )
        self._doubled = 2 * np.arange(size)

    def improve(
        self, order: Ints, masks: Masks, *, kicks: int, stream: Stream, budget: Budget | None
    ) -> Ints:
        """Improve in place a DAG that follows ``order``, and return an order for the new DAG."""
        state, budget = self._state, budget or Budget()
        state.lineup.order[:] = order
        state.lineup.ranks[order] = self._doubled
        self._counts.fill(0)
        state.excess[0] = 0.0
        for kicks_left in (0, kicks):
            state.progress[_KICKS_LEFT], done = kicks_left, False
            while not done and (quota := budget.allowance()):
                scored, done = _advance(self._model, self._memo, state, masks, quota, stream)
                budget.spend(scored)
            budget.note_answer()  # a local optimum is an answer, so limits apply to the kicks
        _conclude(self._memo.words, state, self._memo.tolerance, masks)
        return state.lineup.order
