"""The processor's own instructions for the bits of a word."""

from typing import Any

from numba import types
from numba.extending import intrinsic

__all__ = ["lowest_bit", "popcount"]


@intrinsic  # type: ignore[untyped-decorator]
def popcount(context: Any, word: Any) -> Any:
    """Count the set bits."""
    return types.int64(word), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(context: Any, word: Any) -> Any:
    """Give the place of the lowest set bit."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.cttz(values[0], target.get_constant(types.boolean, False))

    return types.int64(word), generate
