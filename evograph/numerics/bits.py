"""Sets of nodes as rows of 64-bit words, for kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from evograph.foundation.arrays import Ints
from evograph.numerics.jit.compiled import inline

__all__ = ["add", "contains", "count", "discard", "list_members", "lowest_bit", "popcount"]


def _popcount(context: Any, word: Any) -> Any:
    return types.int64(word), lambda _, builder, __, values: builder.ctpop(values[0])


def _lowest_bit(context: Any, word: Any) -> Any:
    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.cttz(values[0], target.get_constant(types.boolean, False))

    return types.int64(word), generate


popcount = intrinsic(_popcount)
lowest_bit = intrinsic(_lowest_bit)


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
