"""Moving one node through an order while every node keeps good parents.

The move is that of BOSS, and the warm start of the parent sets that of FLOP. The references stand
with `improve_by_reinsertion`.
"""

from typing import Any, NamedTuple

import numpy as np

from evograph.foundation.arrays import Ints
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.randomness import Stream, draw_below
from evograph.search.dag.memo import (
    NONE,
    Memo,
    grow_shrink,
    matters,
    parent_places,
    score_of,
    toggle,
    weakest_parent,
)

__all__ = ["OrderState", "reinsert"]


class OrderState(NamedTuple):
    """An order of the nodes, each with its entry in the memo."""

    order: Ints
    ranks: Ints
    """Twice each node's place, so that a sliding node can stand between two others."""
    entries: Ints
    changed: Ints
    """The nodes that the latest move passed with effect, from either end of the array."""
    other_entries: Ints
    """Their entries if the slide passes them and, once the move is made, those they had before."""

    @classmethod
    def allocate(cls, n_nodes: int) -> OrderState:
        """Make room for so many nodes."""
        return cls(*np.zeros((5, n_nodes), np.int64))


@inline
def _skip_unrelated(
    words: Ints, order: Ints, entries: Ints, node: int, entry: int, place: int, stop: int
) -> int:
    """Give the next place towards ``stop`` whose node cannot be passed without effect."""
    step = 1 if stop > place else -1
    while place != stop:
        other = order[np.uint64(place)]
        if matters(words, entry, other) | matters(words, entries[np.uint64(other)], node):
            break
        place += step
    return place


@subroutine
def _exchange(
    model: Any, memo: Memo, ranks: Ints, early: int, early_entry: int, late: int, late_entry: int
) -> tuple[int, int]:
    """Give the entries of two nodes that have just changed places, or NONE if they must not."""
    words = memo.words
    if bits.contains(memo.required[late], early):
        if not bits.contains(memo.allowed[late], early):
            return NONE, NONE
        start, stop = parent_places(words, late_entry)
        if stop - start >= memo.max_parents:
            if weakest_parent(words, late_entry) == NONE:
                return NONE, NONE
            late_entry = toggle(model, memo, late_entry, weakest_parent(words, late_entry))
        late_entry = toggle(model, memo, late_entry, early)
    if matters(words, late_entry, early):
        late_entry = grow_shrink(model, memo, late_entry, ranks)
    for place in range(*parent_places(words, early_entry)):
        if words[place] == late:
            return grow_shrink(
                model, memo, toggle(model, memo, early_entry, late), ranks
            ), late_entry
    return early_entry, late_entry


@subroutine
def reinsert(
    model: Any, memo: Memo, state: OrderState, node: int, forced: int, reach: float, stream: Stream
) -> tuple[float, int, int]:
    """Move a node to its best place, or as near as it may go to the place ``forced``.

    A slide gives up once the score is ``reach`` above where it began. Tied places are taken at
    random, which walks the equivalence class. Returns the change in the score, the number of
    graphs scored on the way, and the number of nodes, this one last, that ``changed`` now lists.
    """
    order, ranks, entries, changed, other_entries = state
    words, origin = memo.words, ranks[node] >> 1
    best_change, best_place, best_entry, best_passes = 0.0, origin, entries[node], 0
    ties, scored = 0, 0
    for step in (-1, 1):
        stop = (len(order) if step > 0 else -1) if forced == NONE else forced + step
        place, entry, change, passes = origin, entries[node], 0.0, 0
        while (stop - place) * step > 0:
            ahead = _skip_unrelated(words, order, entries, node, entry, place + step, stop)
            if forced != NONE:
                best_change, best_place, best_entry = change, ahead - step, entry
                best_passes = passes
            elif change < best_change + memo.tolerance:
                if change < best_change - memo.tolerance:
                    best_change, ties = change, 0
                ties += 1
                if draw_below(stream, ties) == 0:
                    best_place = place + step * draw_below(stream, abs(ahead - place))
                    best_entry, best_passes = entry, passes
            elif change > reach:
                break
            if ahead == stop:
                break
            place, other = ahead, order[ahead]
            ranks[node] = 2 * place + step
            early, late = (node, other) if step < 0 else (other, node)
            pair = (entry, entries[other]) if step < 0 else (entries[other], entry)
            change -= score_of(words, pair[0]) + score_of(words, pair[1])
            pair = _exchange(model, memo, ranks, early, pair[0], late, pair[1])
            if pair[0] == NONE:
                break
            change += score_of(words, pair[0]) + score_of(words, pair[1])
            slot = passes if step > 0 else -1 - passes
            changed[slot] = other
            entry, other_entries[slot] = pair if step < 0 else (pair[1], pair[0])
            passes += 1
        scored += passes
    step = 1 if best_place > origin else -1
    for place in range(origin, best_place, step):
        order[place] = order[place + step]
        ranks[order[place]] = 2 * place
    for index in range(best_passes):
        slot = index if step > 0 else index - best_passes
        other, entry = changed[slot], other_entries[slot]
        changed[index], other_entries[index], entries[other] = other, entries[other], entry
    changed[best_passes], other_entries[best_passes] = node, entries[node]
    order[best_place], ranks[node], entries[node] = node, 2 * best_place, best_entry
    return best_change, scored, best_passes + 1
