"""Random numbers for operators and kernels.

A run hands its own NumPy generator to each operator as ``rng``. Without one, as in DEAP's stock
loops, operators draw from the `random` module like DEAP's own, so one seed covers both.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Ints
from evograph.numerics.jit.compiled import inline

__all__ = [
    "Rng",
    "Stream",
    "draw_below",
    "draw_uniform",
    "generator_from",
    "scramble",
    "seeded",
    "shuffle",
    "stream_from",
]

type Rng = np.random.Generator | None
type Stream = NDArray[np.uint64]
"""A kernel's SplitMix64 state, which is a hundred times cheaper to pass than a generator."""


def generator_from(rng: Rng) -> np.random.Generator:
    """Give ``rng`` itself, or a generator seeded from the `random` module."""
    return np.random.default_rng(random.getrandbits(64)) if rng is None else rng


def stream_from(rng: Rng) -> Stream:
    """Start a stream for one kernel call."""
    if rng is None:
        return np.array([random.getrandbits(64)], np.uint64)
    return rng.bit_generator.random_raw(1)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, which DEAP's stock operators use, and restore them after.

    Parameters
    ----------
    seed
        The same seed repeats the same draws.

    Examples
    --------
    >>> import random
    >>> with eg.seeded(1):
    ...     first = random.random()
    >>> with eg.seeded(1):
    ...     random.random() == first
    True
    """
    state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(int(seed))
    np.random.seed(seed % (1 << 32))  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(state)
        np.random.set_state(numpy_state)  # noqa: NPY002


@inline
def scramble(number: int | np.uint64) -> np.uint64:
    """Map a number to a word that looks random."""
    word = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inline
def draw_uniform(stream: Stream) -> float:
    """Draw from [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(stream[0]) >> np.uint64(11))) / 9007199254740992.0


@inline
def draw_below(stream: Stream, limit: int) -> int:
    """Draw a whole number from 0 to ``limit - 1``."""
    return int(draw_uniform(stream) * limit)


@inline
def shuffle(stream: Stream, items: Ints) -> None:
    """Put the items into a random order."""
    for last in range(len(items) - 1, 0, -1):
        other = draw_below(stream, last + 1)
        items[last], items[other] = items[other], items[last]
