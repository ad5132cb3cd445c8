"""Sets of nodes as rows of 64-bit words, for kernels."""

from evograph.foundation.arrays import Ints
from evograph.numerics.jit.compiled import inline
from evograph.numerics.jit.words import lowest_bit, popcount

__all__ = ["add", "contains", "count", "discard", "list_members", "lowest_bit", "popcount"]


@inline
def contains(mask: Ints, node: int) -> bool:
    """Tell whether the set holds the node."""
    return bool((mask[node >> 6] >> (node & 63)) & 1)


@inline
def add(mask: Ints, node: int) -> None:
    """Put the node into the set."""
    mask[node >> 6] |= 1 << (node & 63)


@inline
def discard(mask: Ints, node: int) -> None:
    """Take the node out of the set."""
    mask[node >> 6] &= ~(1 << (node & 63))


@inline
def count(mask: Ints) -> int:
    """Count the members of the set."""
    total = 0
    for word in mask:
        total += popcount(word)
    return total


@inline
def list_members(mask: Ints, members: Ints) -> int:
    """Write the set's members in rising order, and return how many there are."""
    size = 0
    for index in range(len(mask)):
        word = mask[index]
        while word:
            members[size] = 64 * index + lowest_bit(word)
            size += 1
            word &= word - 1
    return size
