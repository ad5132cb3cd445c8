"""Rows that are there more than once, although chance could not have made them equal."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evograph.data.columns.types import Columns
from evograph.foundation.arrays import Bools

__all__ = ["find_copies"]

type _Keys = NDArray[np.uint64]

_FEWEST_ROWS = 20
_LEAST_SHARE = 0.05  # fewer copies sway no edge, so such a table keeps its published fits
_MARGIN = 10  # times as many equal rows as chance would give


def find_copies(columns: Columns) -> Bools:
    """Mark each row that repeats an earlier one, if rounding and few levels cannot explain that.

    Chance makes as many rows nearly equal, in the finest measurement, as equal. So those tell
    how many to expect. Rows with that measurement at 0 or an end may be equal by nature.
    """
    values = columns.values
    copies = np.zeros(values.shape[1], np.bool_)
    if len(columns.factors) + len(values) < 2 or not len(values):
        return copies
    leading = np.sort(values[0])
    if not (leading[1:] == leading[:-1]).any() and not np.isnan(leading[-1]):
        return copies
    place = int(np.argmax([len(np.unique(row[:1000])) for row in values]))
    keys = [_hashed(row, salt) for salt, row in enumerate(values)]
    keys += [_hashed(f.codes, -1 - salt) for salt, f in enumerate(columns.factors.values())]
    whole: _Keys = np.sum(keys, axis=0, dtype=np.uint64)
    finest, own = values[place], keys[place]
    firsts = np.unique(whole, return_index=True)[1]
    copies[:] = (finest != 0) & (finest > np.nanmin(finest)) & (finest < np.nanmax(finest))
    copies[firsts] = False
    if copies.mean() < _LEAST_SHARE or len(firsts) < _FEWEST_ROWS:
        return np.zeros_like(copies)
    # The pairs that differ in that measurement alone, by anything or by one step.
    chance = (_count_pairs(own[firsts]) + 1) / (len(firsts) * (len(firsts) - 1) / 2)
    rest, steps = whole - own, np.unique(finest, return_inverse=True)[1]
    by_any = (_count_pairs(rest[firsts]) + 1) * chance / max(1 - chance, 1e-9)
    cells, above = rest + _hashed(steps, place), rest + _hashed(steps + 1, place)
    expected = max(by_any, np.isin(above, cells).sum() / 2)
    if copies.sum() < _MARGIN * (expected + np.sqrt(expected) / 2):
        return np.zeros_like(copies)
    copies[:] = True
    copies[firsts] = False
    copies[np.isnan(finest)] = False
    return copies


def _hashed(cells: ArrayLike, salt: int) -> _Keys:
    words = np.add(cells, 0.0).view(np.uint64) + np.uint64(salt % 2**64)
    for _ in range(2):
        words = (words ^ words >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(words ^ words >> np.uint64(29))


def _count_pairs(keys: _Keys) -> float:
    sizes = np.unique(keys, return_counts=True)[1]
    return float(sizes @ (sizes - 1) / 2)
