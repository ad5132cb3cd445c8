"""Moving one node through an order while every node keeps good parents."""

from typing import Any, NamedTuple

import numpy as np

from evograph.foundation import bits
from evograph.foundation.arrays import Ints
from evograph.foundation.compiled import subroutine
from evograph.foundation.randomness import Stream, draw_below
from evograph.search.memo import (
    NONE,
    Memo,
    matters,
    parent_places,
    score_of,
    settle,
    toggle,
    weakest_parent,
)

__all__ = ["Lineup", "reinsert"]


class Lineup(NamedTuple):
    """An order of the nodes, each with its entry in the memo."""

    order: Ints
    ranks: Ints
    """Twice each node's place, so that a sliding node can stand between two others."""
    entries: Ints
    passed: Ints
    """By place, the entry that the node there would have once the sliding node has passed it."""

    @classmethod
    def allocate(cls, n_nodes: int) -> "Lineup":
        """Make room for so many nodes."""
        return cls(*np.zeros((4, n_nodes), np.int64))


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
        late_entry = settle(model, memo, late_entry, ranks)
    for place in range(*parent_places(words, early_entry)):
        if words[place] == late:
            return settle(model, memo, toggle(model, memo, early_entry, late), ranks), late_entry
    return early_entry, late_entry


@subroutine
def reinsert(
    model: Any, memo: Memo, lineup: Lineup, node: int, forced: int, reach: float, stream: Stream
) -> tuple[float, int]:
    """Move a node to its best place, or as near as it may go to the place ``forced``.

    A slide gives up once the score is ``reach`` above where it began. Tied places are taken at
    random, which walks the equivalence class. Returns the change in the score and the number of
    graphs scored on the way.
    """
    order, ranks, entries, passed = lineup
    words, origin = memo.words, ranks[node] >> 1
    best_change, best_place, best_entry, ties, scored = 0.0, origin, entries[node], 1, 0
    for step in (-1, 1):
        stop = (len(order) if step > 0 else -1) if forced == NONE else forced + step
        place, entry, change = origin + step, entries[node], 0.0
        while (stop - place) * step > 0 and (change < reach or forced != NONE):
            other = order[place]
            other_entry = entries[other]
            if matters(words, entry, other) | matters(words, other_entry, node):
                ranks[node] = 2 * place + step
                before = score_of(words, entry) + score_of(words, other_entry)
                early, late = (node, other) if step < 0 else (other, node)
                pair = (entry, other_entry) if step < 0 else (other_entry, entry)
                pair = _exchange(model, memo, ranks, early, pair[0], late, pair[1])
                if pair[0] == NONE:
                    break
                entry, other_entry = pair if step < 0 else (pair[1], pair[0])
                change += score_of(words, entry) + score_of(words, other_entry) - before
                scored += 1
            passed[place] = other_entry
            if forced != NONE or change < best_change - memo.tolerance:
                best_change, best_place, best_entry, ties = change, place, entry, 1
            elif change < best_change + memo.tolerance:
                ties += 1
                if draw_below(stream, ties) == 0:
                    best_place, best_entry = place, entry
            place += step
    step = 1 if best_place > origin else -1
    for place in range(origin, best_place, step):
        other = order[place + step]
        order[place], ranks[other], entries[other] = other, 2 * place, passed[place + step]
    order[best_place], ranks[node], entries[node] = node, 2 * best_place, best_entry
    return best_change, scored
