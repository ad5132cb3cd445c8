"""A cache for kernels: runs of numbers, of any length, by key."""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.jit.compiled import inline, subroutine

__all__ = ["MISSING", "Records", "add_record", "find_record", "make_room"]

MISSING = -1


class Records(NamedTuple):
    """Records that lie end to end, and are known by where they begin."""

    numbers: Floats
    slots: Ints
    """A key and where its record begins. A newer key may take the slot over."""
    used: Ints

    @classmethod
    def allocate(cls, capacity: int, n_slots: int) -> Records:
        """Make room for so many numbers. The slots must be a power of two."""
        return cls(np.empty(capacity), np.zeros((n_slots, 2), np.int64), np.zeros(1, np.int64))


@inline
def find_record(records: Records, key: np.int64) -> int:
    """Give where a key's record begins, or MISSING."""
    slot = records.slots[key & (len(records.slots) - 1)]
    start: int = slot[1] if slot[0] == key else MISSING
    return start


@subroutine
def make_room(records: Records, length: int) -> None:
    """Forget all records, unless so many more numbers fit."""
    if records.used[0] + length > len(records.numbers):
        records.used[0] = 0
        for slot in range(len(records.slots)):
            records.slots[slot, 0] = 0


@subroutine
def add_record(records: Records, key: np.int64, length: int) -> int:
    """Give where to write a new record. To make room, all others may be forgotten."""
    make_room(records, length)
    slot, start = records.slots[key & (len(records.slots) - 1)], records.used[0]
    slot[0], slot[1], records.used[0] = key, start, start + length
    return int(start)
