"""Letting a kernel ask Python, for scores that are not compiled."""

import itertools
import weakref
from collections.abc import Callable

from numba import objmode

from evograph.numerics.jit.compiled import subroutine

__all__ = ["Callback", "call_back"]

_TOKENS = itertools.count()


class Callback:
    """A function of two whole numbers that gives two floats. Kernels know it by its token.

    They can call it for as long as this object lives, and its exceptions pass through them.
    """

    def __init__(self, function: Callable[[int, int], tuple[float, float]]) -> None:
        self.function, self.token = function, next(_TOKENS)
        _LIVING[self.token] = self


_LIVING: weakref.WeakValueDictionary[int, Callback] = weakref.WeakValueDictionary()


def _answer(token: int, node: int, size: int) -> tuple[float, float]:
    return _LIVING[token].function(node, size)


@subroutine
def call_back(token: int, node: int, size: int) -> tuple[float, float]:
    """Call the function that has this token."""
    with objmode(first="float64", second="float64"):
        first, second = _answer(token, node, size)
    return first, second
