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
from evograph.search.memo import NONE, Memo, entry_of, forget_if_full, parent_places, settle
from evograph.search.reinsertion import Lineup, reinsert

__all__ = ["OrderSearch"]

_LOADED, _HEAD, _WAITING, _KICKS, _KICKED = range(5)
TUNE = np.array([16.0, 3, 0, 7, 1, 0, 0, 0])


class _Descent(NamedTuple):
    """A search in progress, which a kernel can leave at any move and take up again."""

    lineup: Lineup
    saved_order: Ints
    saved_entries: Ints
    queue: Ints
    queued: Ints
    progress: Ints
    excess: Floats
    """How far the score is above the saved one."""
    tune: Floats


@inline
def _enqueue(state: _Descent, node: int) -> None:
    if not state.queued[node]:
        state.queued[node] = 1
        progress = state.progress
        state.queue[(progress[_HEAD] + progress[_WAITING]) % len(state.queue)] = node
        progress[_WAITING] += 1


@subroutine
def _move(model: Any, memo: Memo, state: _Descent, node: int, forced: int, stream: Stream) -> int:
    """Reinsert a node and, unless the score stays level, queue the nodes near each change."""
    lineup = state.lineup
    forget_if_full(memo, lineup.entries, state.saved_entries)
    start, stop = parent_places(memo.words, lineup.entries[node])
    reach = (state.tune[3 if state.progress[_KICKED] else 0] + state.tune[5]*(stop-start)) * (memo.prices.parameter + memo.prices.edge)
    change, scored, n_changed = reinsert(model, memo, lineup, node, forced, reach, stream)
    state.excess[0] += change
    if change != 0 or forced != NONE:
        for index in range(n_changed):
            other = lineup.changed[index]
            old, new = lineup.other_entries[index], lineup.entries[other]
            if old != new:
                for entry, rival in ((old, new), (new, old)):
                    start, stop = parent_places(memo.words, rival)
                    for place in range(*parent_places(memo.words, entry)):
                        parent = memo.words[place]
                        while start < stop and memo.words[start] < parent:
                            start += 1
                        shared = start < stop and memo.words[start] == parent
                        if parent != node and state.tune[4] < 2 and not (shared and state.tune[4]):
                            _enqueue(state, parent)
                _enqueue(state, other)
    return scored + 1


@inline
def _keep_or_undo(memo: Memo, state: _Descent) -> None:
    order, ranks, entries = state.lineup[:3]
    if state.progress[_KICKED] and state.excess[0] > memo.tolerance:
        for place in range(len(order)):
            order[place], entries[place] = state.saved_order[place], state.saved_entries[place]
            ranks[order[place]] = 2 * place
    else:
        for place in range(len(order)):
            state.saved_order[place], state.saved_entries[place] = order[place], entries[place]
    state.excess[0] = 0.0


@lean_kernel
def _advance(
    model: Any, memo: Memo, state: _Descent, masks: Masks, quota: int, stream: Stream
) -> tuple[int, bool]:
    """Score about ``quota`` graphs. Return how many, and whether the search is over."""
    lineup, progress, size, scored = state.lineup, state.progress, len(masks), 0
    node, pushes = 0, 0
    while scored < quota or pushes:
        forced = NONE
        if progress[_LOADED] < size:
            node = lineup.order[progress[_LOADED]]
            forget_if_full(memo, lineup.entries, state.saved_entries)
            entry = entry_of(model, memo, node, masks[node])
            lineup.entries[node] = settle(model, memo, entry, lineup.ranks)
            _enqueue(state, node)
            progress[_LOADED] += 1
            scored += 1
            continue
        if pushes:
            forced = draw_below(stream, size)
            start, stop = parent_places(memo.words, lineup.entries[node])
            if stop > start and draw_uniform(stream) < state.tune[2]:
                parent = memo.words[start + draw_below(stream, stop - start)]
                if draw_below(stream, 2):
                    node, parent = parent, node
                forced = lineup.ranks[parent] >> 1
        elif progress[_WAITING]:
            node = state.queue[progress[_HEAD]]
            progress[_HEAD] = (progress[_HEAD] + 1) % size
            progress[_WAITING] -= 1
            state.queued[node] = 0
        else:
            improved = state.excess[0] < -memo.tolerance
            _keep_or_undo(memo, state)
            if improved and (not progress[_KICKED] or state.tune[6]):  # until a whole sweep finds nothing
                for node in lineup.order:
                    _enqueue(state, node)
                continue
            if not progress[_KICKS]:
                break
            progress[_KICKS] -= 1
            progress[_KICKED] = 1
            node, pushes = draw_below(stream, size), 1 + draw_below(stream, int(state.tune[1]))
            continue
        scored += _move(model, memo, state, node, forced, stream)
        if pushes:
            pushes -= 1
            if progress[_WAITING]:
                node = state.queue[
                    (progress[_HEAD] + draw_below(stream, progress[_WAITING])) % size
                ]
    return scored, scored < quota


@lean_kernel
def _conclude(memo: Memo, state: _Descent, masks: Masks) -> None:
    if state.progress[_KICKED]:
        _keep_or_undo(memo, state)
    for node in state.lineup.order[: state.progress[_LOADED]]:
        for word in range(masks.shape[1]):
            masks[node, word] = 0
        for place in range(*parent_places(memo.words, state.lineup.entries[node])):
            bits.add(masks[node], memo.words[place])


class OrderSearch:
    """The memo and scratch space for improving DAGs under one score and space."""

    def __init__(self, score: DagScore, space: Space, *, capacity: int | None = None) -> None:
        size = len(space)
        self._model, self._memo = score.model, Memo.allocate(score, space, capacity)
        self._tables = np.zeros((4, size), np.int64)
        self._state = _Descent(
            Lineup.allocate(size), *self._tables, np.zeros(5, np.int64), np.zeros(1), TUNE
        )
        self._doubled = 2 * np.arange(size)

    def improve(
        self, order: Ints, masks: Masks, *, kicks: int, stream: Stream, budget: Budget | None
    ) -> Ints:
        """Improve in place a DAG that follows ``order``, and return an order for the new DAG."""
        state, budget = self._state, budget or Budget()
        state.lineup.order[:] = order
        state.lineup.ranks[order] = self._doubled
        self._tables.fill(0)
        state.progress.fill(0)
        for state.progress[_KICKS] in (0, kicks):
            done = False
            while not done and (quota := budget.allowance()):
                scored, done = _advance(self._model, self._memo, state, masks, quota, stream)
                budget.spend(scored)
            budget.answered = True  # a local optimum is an answer, so limits apply to the kicks
        _conclude(self._memo, state, masks)
        return state.lineup.order
