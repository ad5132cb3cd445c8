"""The order in which to try moves."""

from collections.abc import Iterator

import numpy as np

from evograph.foundation.arrays import Bools, Floats

__all__ = ["MOST_UNRANKED", "cheapest_first"]

MOST_UNRANKED = 500
"""How many neighbours to offer where the score cannot rank them cheaply."""


def cheapest_first(costs: Floats, moves: Bools) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each move of finite cost. Rounding errors break no tie."""
    places = np.flatnonzero(moves & (costs < np.inf))
    for place in places[np.argsort(costs.flat[places].round(6), kind="stable")]:
        yield divmod(int(place), len(costs))
