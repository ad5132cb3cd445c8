"""A memo of parent sets: each one's local score and the single changes that improve it.

Choosing parents under an order is a walk through the memo. An entry depends on nothing but its
node and set, so forgetting entries never changes a result.

Entries lie end to end in one array, and an entry is known by its offset. After a head of
fixed size come a mask of the nodes whose move past this one can matter, the parents, and the
improving additions, each a gain with the node in its low bits.
"""

from typing import Any, NamedTuple

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.graphs.space import Space
from evograph.numerics import bits
from evograph.numerics.jit.clock import nanoseconds
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.randomness import Stream, draw_uniform
from evograph.scores.dag.local import Changes, member_key, parent_set_key, scan_changes
from evograph.scores.score import Penalties, Score

__all__ = [
    "NONE",
    "Memo",
    "Overdue",
    "entry_of",
    "forget_if_full",
    "grow_shrink",
    "matters",
    "parent_places",
    "score_of",
    "start_turn",
    "take_local_scores",
    "toggle",
    "weakest_parent",
    "widen",
]

NONE = -1
_KEY, _SCORE, _FIELDS, _HEAD = 0, 1, 2, 3
_NODE, _N_PARENTS, _N_ADDITIONS, _WEAKEST = 0, 15, 30, 45  # bit offsets within the fields
_SHRINKS = 60
_FIELD = (1 << 15) - 1
_WIDTH = 0  # the first word is the length of a mask
_USED, _ENTRIES, _SLOTS, _TURN_BEGAN, _TURN_LENGTH, _SCANNED, _WIDENED = range(7)
_TURN_NANOSECONDS = 5_000_000
_OFFSET = (1 << 32) - 1
_DISCOUNT = 0.25
_UNFIT = 1e12  # per parent, in place of an infinite score, so that removing one looks better


class Overdue(Exception):  # noqa: N818
    """Leaves a kernel whose turn is over, since with a slow score one move can take seconds."""


class Memo(NamedTuple):
    """The entries, their hash table, and the constraints that they were built under."""

    words: Ints
    table: Ints
    """The top half of a key beside the entry's offset. Only the first slots are in use."""
    counters: Ints
    allowed: Masks
    required: Masks
    max_parents: int
    penalties: Penalties
    tolerance: float
    """Scores closer than this are tied."""
    changes: Changes
    candidates: Ints

    @classmethod
    def allocate(cls, score: Score, space: Space, capacity: int | None = None) -> Memo:
        """Make an empty memo that forgets at ``capacity`` words. Untouched memory costs nothing."""
        size = len(space)
        capacity = capacity or max(min(size**2 << 11, 1 << 24), 4 * size**2, 1 << 12)
        words = np.empty(2 * capacity, np.int64)  # the second half is room to finish a move
        table = np.empty(1 << capacity.bit_length() - 1, np.int64)
        words[_WIDTH], table[:1024] = space.allowed.shape[1], 0
        return cls(
            words=words,
            table=table,
            counters=np.array([1, 0, 1024, 0, _TURN_NANOSECONDS, 0, 0]),
            allowed=space.allowed,
            required=space.required,
            max_parents=space.max_parents,
            penalties=score.penalties,
            tolerance=score.tolerance,
            changes=Changes.allocate(size),
            candidates=np.empty(space.allowed.shape[1], np.int64),
        )


@inline
def start_turn(memo: Memo) -> None:
    """Allow a few milliseconds, after which any new entry is stored and then raises `Overdue`."""
    memo.counters[_TURN_BEGAN] = nanoseconds()


@inline
def take_local_scores(memo: Memo) -> int:
    """Give the local scores asked for since the last call. A step that is retaken counts once."""
    count: int = memo.counters[_SCANNED] + memo.counters[_WIDENED]
    memo.counters[_SCANNED] = memo.counters[_WIDENED] = 0
    return count


@inline
def _scan_length(memo: Memo, size: int) -> int:
    length = 1 + size
    for word in memo.candidates:
        length += bits.popcount(word)
    return length


@inline
def _field(words: Ints, entry: int, shift: int) -> int:
    field: int = (words[np.uint64(entry + _FIELDS)] >> shift) & _FIELD
    return field


@inline
def score_of(words: Ints, entry: int) -> float:
    """Give the entry's local score."""
    return np.int64(words[np.uint64(entry + _SCORE)]).view(np.float64)


@inline
def weakest_parent(words: Ints, entry: int) -> int:
    """Give the parent that costs least to remove, or NONE if all are required."""
    return _field(words, entry, _WEAKEST) - 1


@inline
def matters(words: Ints, entry: int, other: int) -> bool:
    """Tell whether ``other`` is a parent, an improving addition or a required neighbour."""
    return bool((words[np.uint64(entry + _HEAD + (other >> 6))] >> (other & 63)) & 1)


@inline
def parent_places(words: Ints, entry: int) -> tuple[int, int]:
    """Give the range of the words that hold the entry's parents, in rising order."""
    start = entry + _HEAD + words[_WIDTH]
    return start, start + _field(words, entry, _N_PARENTS)


@inline
def _end(words: Ints, entry: int) -> int:
    return parent_places(words, entry)[1] + _field(words, entry, _N_ADDITIONS)


@inline
def _find(memo: Memo, key: np.int64) -> int:
    last = memo.counters[_SLOTS] - 1
    slot = key & last
    while memo.table[slot]:
        entry: int = memo.table[slot] & _OFFSET
        if (memo.table[slot] ^ key) >> 32 == 0 and memo.words[entry + _KEY] == key:
            return entry
        slot = (slot + 1) & last
    return NONE


@inline
def _index(memo: Memo, entry: int) -> None:
    key, last = memo.words[entry + _KEY], memo.counters[_SLOTS] - 1
    slot = key & last
    while memo.table[slot]:
        slot = (slot + 1) & last
    memo.table[slot] = key & ~_OFFSET | entry
    memo.counters[_ENTRIES] += 1


@subroutine
def _reindex(memo: Memo, slots: int) -> None:
    memo.counters[_SLOTS], memo.counters[_ENTRIES] = slots, 0
    for slot in range(slots):
        memo.table[slot] = 0
    entry = 1
    while entry < memo.counters[_USED]:
        _index(memo, entry)
        entry = _end(memo.words, entry)


@subroutine
def _build(model: Any, memo: Memo, node: int, size: int, key: np.int64) -> int:
    words, changes, width = memo.words, memo.changes, len(memo.candidates)
    entry: int = memo.counters[_USED]
    if entry + _HEAD + width + len(memo.allowed) > len(words):
        raise MemoryError("One move met more parent sets than the memo can hold.")
    mask = words[entry + _HEAD : entry + _HEAD + width]
    for word in range(width):
        mask[word] = memo.required[node, word]
        memo.candidates[word] = memo.allowed[node, word]
    for parent in changes.parents[:size]:
        bits.discard(memo.candidates, parent)
    memo.counters[_SCANNED] += _scan_length(memo, size)
    score, n_additions = scan_changes(model, memo.penalties, node, size, memo.candidates, changes)
    unfit = not score < np.inf
    place, weakest, least_loss = entry + _HEAD + width, NONE, np.inf
    for index in range(size):
        parent, loss = changes.parents[index], -1.0 if unfit else changes.losses[index]
        if loss < least_loss and not bits.contains(mask, parent):
            weakest, least_loss = parent, loss
        bits.add(mask, parent)
        words[place + index] = parent
    place += size
    for index in range(n_additions):
        # Positive floats sort like their bits. Dropping half of them keeps rounding out of ties.
        gain = np.float64(changes.gains[index]).view(np.int64)
        words[place + index] = gain & ~_OFFSET | changes.additions[index]
        bits.add(mask, changes.additions[index])
    words[entry + _KEY] = key
    words[entry + _SCORE] = np.float64(_UNFIT * (size + 1) if unfit else score).view(np.int64)
    words[entry + _FIELDS] = (
        node << _NODE
        | size << _N_PARENTS
        | n_additions << _N_ADDITIONS
        | (weakest + 1) << _WEAKEST
        | int(least_loss < 0) << _SHRINKS
    )
    memo.counters[_USED] = place + n_additions
    slots = memo.counters[_SLOTS]
    if 2 * memo.counters[_ENTRIES] > slots and slots < len(memo.table):
        _reindex(memo, min(4 * slots, len(memo.table)))
    else:
        _index(memo, entry)
    if abs(nanoseconds() - memo.counters[_TURN_BEGAN]) > memo.counters[_TURN_LENGTH]:
        raise Overdue
    return entry


@subroutine
def entry_of(model: Any, memo: Memo, node: int, mask: Ints) -> int:
    """Find or build the entry of a node with the parents in ``mask``."""
    size = bits.list_members(mask, memo.changes.parents)
    key = parent_set_key(node, memo.changes.parents[:size])
    entry = _find(memo, key)
    return entry if entry != NONE else _build(model, memo, node, size, key)


@subroutine
def toggle(model: Any, memo: Memo, entry: int, other: int) -> int:
    """Find or build the entry that has ``other`` as a parent just if this one has not."""
    words = memo.words
    key = words[entry + _KEY] ^ member_key(other)
    found = _find(memo, key)
    if found != NONE:
        return found
    changed, size, pending = memo.changes.parents, 0, True
    for place in range(*parent_places(words, entry)):
        parent = words[place]
        if pending and parent >= other:
            pending = False
            if parent == other:
                continue
            changed[size] = other
            size += 1
        changed[size] = parent
        size += 1
    changed[size] = other
    return _build(model, memo, _field(words, entry, _NODE), size + pending, key)


@subroutine
def grow_shrink(model: Any, memo: Memo, entry: int, ranks: Ints) -> int:
    """Add and remove parents of lower rank than the node's, greedily, until neither helps."""
    words = memo.words
    rank = ranks[_field(words, entry, _NODE)]
    while True:
        best = 0
        for place in range(parent_places(words, entry)[1], _end(words, entry)):
            addition = words[np.uint64(place)]
            best = max(best, addition * (ranks[np.uint64(addition & _FIELD)] < rank))
        to_beat, changed = score_of(words, entry) - memo.tolerance, entry
        if best:
            changed = toggle(model, memo, entry, best & _FIELD)
            if _field(words, changed, _N_PARENTS) > memo.max_parents:  # so exchange instead
                weakest = weakest_parent(words, changed)
                changed = entry if weakest == NONE else toggle(model, memo, changed, weakest)
        if score_of(words, changed) >= to_beat and _field(words, entry, _SHRINKS):
            changed = toggle(model, memo, entry, weakest_parent(words, entry))
        if score_of(words, changed) >= to_beat:
            return entry
        entry = changed


@subroutine
def widen(model: Any, memo: Memo, entry: int, ranks: Ints, stream: Stream) -> int:
    """Add a parent that nearly pays, then grow and shrink, to find those that pay together."""
    words, changes, node = memo.words, memo.changes, _field(memo.words, entry, _NODE)
    start, stop = parent_places(words, entry)
    for word in range(len(memo.candidates)):
        memo.candidates[word] = memo.allowed[node, word]
    for other in range(len(ranks)):
        if ranks[other] > ranks[node]:
            bits.discard(memo.candidates, other)
    for place in range(start, stop):
        changes.parents[place - start] = words[place]
        bits.discard(memo.candidates, words[place])
    cheap = Penalties(_DISCOUNT * memo.penalties.parameter, _DISCOUNT * memo.penalties.edge)
    memo.counters[_WIDENED] = _scan_length(memo, stop - start)
    score, found = scan_changes(model, cheap, node, stop - start, memo.candidates, changes)
    if not (score < np.inf and found and stop - start < memo.max_parents):
        return entry
    chosen, most = NONE, -1.0
    for index in range(found):
        appeal = changes.gains[index] * draw_uniform(stream)
        if appeal > most:
            chosen, most = changes.additions[index], appeal
    return grow_shrink(model, memo, toggle(model, memo, entry, chosen), ranks)


@subroutine
def forget_if_full(memo: Memo, kept: Ints, also_kept: Ints) -> None:
    """Drop all entries but those in the two lists by node, which get their new offsets."""
    if 2 * memo.counters[_USED] < len(memo.words):
        return
    words, entry, used = memo.words, 1, 1
    while entry < memo.counters[_USED]:
        node, end = _field(words, entry, _NODE), _end(words, entry)
        if kept[node] == entry or also_kept[node] == entry:
            if kept[node] == entry:
                kept[node] = used
            if also_kept[node] == entry:
                also_kept[node] = used
            for place in range(entry, end):
                words[used] = words[place]
                used += 1
        entry = end
    memo.counters[_USED] = used
    _reindex(memo, memo.counters[_SLOTS])
