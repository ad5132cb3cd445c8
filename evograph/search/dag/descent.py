"""Local search over orders: descend by reinsertion, kick, descend again, keep what is no worse."""

from typing import Any, NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.graphs.space import Space
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, lean_kernel, subroutine
from evograph.numerics.randomness import Stream, draw_below, draw_uniform
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Budget
from evograph.search.dag.clusters import Cluster, reorder_cluster
from evograph.search.dag.memo import (
    NONE,
    Memo,
    Overdue,
    entry_of,
    forget_if_full,
    grow_shrink,
    parent_places,
    score_of,
    start_turn,
    take_local_scores,
    widen,
)
from evograph.search.dag.reinsertion import OrderState, reinsert

__all__ = ["OrderSearch"]

_LOADED, _KICKS_LEFT, _KICKED, _PUSHES, _STALE, _SCORED, _LOCAL_LEFT = range(7)
_HEAD, _LENGTH = -2, -1  # where a queue's ring keeps its bookkeeping
_MOST_PUSHES = 3
_REVERSAL_SHARE = 0.4
_CLUSTER_SHARE = 0.5
_SHORT_REACH = 1 / 7  # of that after a kick
# However late it begins, a first descent gets this long or, from a graph without edges, this share
# of the time before it.
_GRACE_SECONDS, _GRACE_SHARE = 0.008, 0.05


class _Descent(NamedTuple):
    """A search in progress, which a kernel can leave at any move and take up again."""

    state: OrderState
    cluster: Cluster
    saved_order: Ints
    saved_entries: Ints
    saved_stream: Stream
    """The stream as it was before the present step."""
    queue: Ints
    """A ring of the nodes that may gain from a move."""
    queued: Ints
    progress: Ints
    excess: Floats
    """How far the score is above the saved one."""
    reaches: Floats
    """How far the score may rise along a slide: in a descent, and after a kick."""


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
def _aim_push(words: Ints, state: OrderState, node: int, stream: Stream) -> tuple[int, int]:
    """Choose a node and a place for it: anywhere, or just so as to reverse one of its edges."""
    start, stop = parent_places(words, state.entries[node])
    if start == stop or draw_uniform(stream) > _REVERSAL_SHARE:
        return node, draw_below(stream, len(state.order))
    parent = words[start + draw_below(stream, stop - start)]
    if draw_below(stream, 2):
        return parent, state.ranks[node] >> 1
    return node, state.ranks[parent] >> 1


@subroutine
def _note_changes(words: Ints, descent: _Descent, change: float, n_changed: int) -> None:
    """Account for a move, and queue the nodes whose edges it changed."""
    state, queue, queued = descent.state, descent.queue, descent.queued
    descent.excess[0] += change
    for index in range(n_changed):
        node, old = state.changed[index], state.other_entries[index]
        if old != state.entries[node]:
            _enqueue(queue, queued, node)
            _enqueue_differences(words, queue, queued, old, state.entries[node])


@subroutine
def _change_parents(words: Ints, descent: _Descent, node: int, entry: int) -> None:
    state, old = descent.state, descent.state.entries[node]
    state.entries[node], state.changed[0], state.other_entries[0] = entry, node, old
    _note_changes(words, descent, score_of(words, entry) - score_of(words, old), 1)


@subroutine
def _load_next(model: Any, memo: Memo, descent: _Descent, masks: Masks) -> None:
    """Let the next node choose its parents, from those that it came with."""
    state = descent.state
    node = state.order[descent.progress[_LOADED]]
    entry = entry_of(model, memo, node, masks[node])
    state.entries[node] = grow_shrink(model, memo, entry, state.ranks)
    _enqueue(descent.queue, descent.queued, node)
    descent.progress[_LOADED] += 1


@subroutine
def _grow_shrink_all(model: Any, memo: Memo, descent: _Descent) -> None:
    """Let each node take the parents that a new order allows."""
    state, progress = descent.state, descent.progress
    while progress[_STALE]:
        node = progress[_STALE] - 1
        entry = grow_shrink(model, memo, state.entries[node], state.ranks)
        if entry != state.entries[node]:
            _change_parents(memo.words, descent, node, entry)
        progress[_STALE] -= 1


@subroutine
def _move(model: Any, memo: Memo, descent: _Descent, stream: Stream) -> None:
    """Push a node if the kick is not over, and otherwise reinsert the first in the queue."""
    state, queue, progress, size = (
        descent.state,
        descent.queue,
        descent.progress,
        len(descent.queued),
    )
    node, forced = queue[queue[_HEAD]], NONE
    if progress[_PUSHES]:
        node = draw_below(stream, queue[_LENGTH] or size)
        if queue[_LENGTH]:  # later pushes take a node that the earlier ones disturbed
            node = queue[(queue[_HEAD] + node) % size]
        node, forced = _aim_push(memo.words, state, node, stream)
    reach = descent.reaches[progress[_KICKED]]
    change, scored, n_changed = reinsert(model, memo, state, node, forced, reach, stream)
    progress[_SCORED] += scored
    if progress[_PUSHES]:
        progress[_PUSHES] -= 1
    else:
        queue[_HEAD], descent.queued[node] = (queue[_HEAD] + 1) % size, 0
        queue[_LENGTH] -= 1
    if change != 0 or forced != NONE:
        _note_changes(memo.words, descent, change, n_changed)


@subroutine
def _kick(model: Any, memo: Memo, descent: _Descent, stream: Stream) -> None:
    """Give a node better parents if it can have them, or else disturb the order."""
    words, state, progress = memo.words, descent.state, descent.progress
    node = draw_below(stream, len(state.order))
    wider = widen(model, memo, state.entries[node], state.ranks, stream)
    if score_of(words, wider) < score_of(words, state.entries[node]) - memo.tolerance:
        _change_parents(words, descent, node, wider)
    elif draw_uniform(stream) < _CLUSTER_SHARE:
        cluster = descent.cluster
        change, scored, n_changed = reorder_cluster(model, memo, state, cluster, node, stream)
        progress[_SCORED] += scored
        _note_changes(words, descent, change, n_changed)
        progress[_STALE] = len(state.order)
    else:
        progress[_PUSHES] = 1 + draw_below(stream, _MOST_PUSHES)
    progress[_KICKS_LEFT] -= 1
    progress[_KICKED] = 1


@subroutine
def _keep_or_undo(descent: _Descent, tolerance: float) -> None:
    """Save the order state, or go back to the saved one if a kick has led somewhere worse."""
    order, ranks, entries = descent.state[:3]
    saved_order, saved_entries = descent.saved_order, descent.saved_entries
    undo = descent.excess[0] > tolerance and descent.progress[_KICKED] != 0
    descent.excess[0] = 0.0
    for place in range(len(order)):
        if undo:
            order[place], entries[place] = saved_order[place], saved_entries[place]
            ranks[order[place]] = 2 * place
        else:
            saved_order[place], saved_entries[place] = order[place], entries[place]


@lean_kernel
def _advance(
    model: Any, memo: Memo, descent: _Descent, masks: Masks, quota: int, stream: Stream
) -> bool:
    """Score about ``quota`` graphs, and say whether the search is over.

    The memo may raise `Overdue`, so each step asks for all its entries before it changes anything.
    """
    progress = descent.progress
    start_turn(memo)
    while progress[_SCORED] < quota and progress[_LOCAL_LEFT] > 0:
        descent.saved_stream[0] = stream[0]
        if progress[_LOADED] < len(masks):
            _load_next(model, memo, descent, masks)
        elif progress[_STALE]:
            _grow_shrink_all(model, memo, descent)
        elif progress[_PUSHES] or descent.queue[_LENGTH]:
            _move(model, memo, descent, stream)
        else:
            sweep_again = descent.excess[0] < -memo.tolerance and not progress[_KICKED]
            _keep_or_undo(descent, memo.tolerance)
            if sweep_again:
                for node in descent.state.order:
                    _enqueue(descent.queue, descent.queued, node)
            elif progress[_KICKS_LEFT]:
                _kick(model, memo, descent, stream)
            else:
                return True
        progress[_SCORED] += 1
        progress[_LOCAL_LEFT] -= take_local_scores(memo)
        forget_if_full(memo, descent.state.entries, descent.saved_entries)
    return False


@lean_kernel
def _conclude(words: Ints, descent: _Descent, tolerance: float, masks: Masks) -> None:
    """Write the best parents found, wherever the search was left."""
    state, progress = descent.state, descent.progress
    _keep_or_undo(descent, tolerance)
    for node in state.order[: progress[_LOADED]]:
        for word in range(masks.shape[1]):
            masks[node, word] = 0
        for place in range(*parent_places(words, state.entries[node])):
            bits.add(masks[node], words[place])


class OrderSearch:
    """The memo and scratch space for improving DAGs under one score and space."""

    def __init__(
        self, score: DagScore, space: Space, *, capacity: int | None = None, reach: float = np.inf
    ) -> None:
        size = len(space)
        self._model, self._memo = score.model, Memo.allocate(score, space, capacity)
        self._meter = score.meter
        self._counts = np.zeros((5, size + 7), np.int64)
        saved_order, saved_entries, queue, queued, progress = self._counts
        self._descent = _Descent(
            state=OrderState.allocate(size),
            cluster=Cluster.allocate(size, space.allowed.shape[1]),
            saved_order=saved_order,
            saved_entries=saved_entries,
            saved_stream=np.zeros(1, np.uint64),
            queue=queue,
            queued=queued[:size],
            progress=progress,
            excess=np.zeros(1),
            reaches=np.empty(2),
        )
        self._doubled, self._reaches = 2 * np.arange(size), (reach, min(reach, score.reach))

    def improve(
        self, order: Ints, masks: Masks, *, kicks: int, stream: Stream, budget: Budget | None
    ) -> Ints:
        """Improve in place a DAG that follows ``order``, and return an order for the new DAG."""
        descent, budget = self._descent, budget or Budget()
        descent.state.order[:] = order
        descent.state.ranks[order] = self._doubled
        self._counts.fill(0)
        stages, short = [self._reaches], _SHORT_REACH * self._reaches[1]
        if kicks and short < np.inf and not masks.any():
            # Short slides mend most faults of a new order, in an eighth of the time.
            stages.insert(0, (short, short))
        for stage, reaches in enumerate(stages):
            descent.reaches[:], descent.progress[_KICKED] = reaches, 0
            descent.excess[0] = -np.inf if stage else 0.0  # as after a gain, so a sweep follows
            if not budget.answered:
                self._find_first_answer(masks, stream, budget)
            for kicks_left in (0, kicks):
                descent.progress[_KICKS_LEFT] = kicks_left
                while self._take_turn(masks, stream, budget):
                    pass
            if budget.exhausted():
                break
        _conclude(self._memo.words, descent, self._memo.tolerance, masks)
        return descent.state.order

    def _find_first_answer(self, masks: Masks, stream: Stream, budget: Budget) -> None:
        """Descend before limits are in force. Only time cuts this short, and not at once."""
        began = budget.cpu_seconds
        least_end = began + max(_GRACE_SECONDS, 0 if masks.any() else _GRACE_SHARE * began)
        while self._take_turn(masks, stream, budget):
            if min(budget.time_left()) <= 0 and budget.cpu_seconds > least_end:
                break
        budget.note_answer()

    def _take_turn(self, masks: Masks, stream: Stream, budget: Budget) -> bool:
        """Work for a few milliseconds, and say whether there is more that the budget may allow."""
        descent, quota = self._descent, budget.allowance()
        descent.progress[_SCORED] = 0
        descent.progress[_LOCAL_LEFT] = local_scores = budget.local_scores_left()
        try:
            done = not quota or _advance(self._model, self._memo, descent, masks, quota, stream)
        except Overdue:  # the step will be taken again, and find its entries in the memo
            done, stream[:] = False, descent.saved_stream
            descent.state.ranks[descent.state.order] = self._doubled
        budget.spend(int(descent.progress[_SCORED]))
        self._meter[0] += local_scores - descent.progress[_LOCAL_LEFT]
        return not done
