"""Frequency tables, whose rows each stand for several observations."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from evograph.data.cells import FEW_VALUES, CellReader
from evograph.data.levels import Factor
from evograph.data.limits import MOST_OBSERVATIONS
from evograph.foundation.arrays import Bools, Floats
from evograph.foundation.errors import EvographError

__all__ = ["are_counts", "find_counts", "read_counts"]

_COUNT_NAMES = frozenset(
    {"count", "counts", "cnt", "freq", "freqs", "frequency", "frequencies", "n", "n_obs", "nobs"}
)


def are_counts(numbers: Floats) -> Bools:
    """Tell which numbers are whole and not negative."""
    return np.asarray((numbers >= 0) & (numbers == np.rint(numbers)) & np.isfinite(numbers))


def read_counts(column: pd.Series[Any], reader: CellReader) -> Floats:
    """Give a column's counts, refusing a cell that is not one."""
    counts = np.array(reader.read(column, continuous=True), np.float64)
    if not (valid := are_counts(counts)).all():
        row = int(valid.argmin())
        found = "nothing" if np.isnan(counts[row]) else f"{counts[row]:g}"
        raise EvographError(
            f"Counts must be whole numbers of at least 0, but {column.name!r} has {found} in row "
            f"{column.index[row]}."
        )
    if not 0 < counts.sum() <= MOST_OBSERVATIONS:
        raise EvographError(
            f"The counts in {column.name!r} add up to {counts.sum():,.0f}, which is not from 1 to "
            f"{MOST_OBSERVATIONS:,}."
        )
    return counts


def find_counts(
    names: list[Hashable], reader: CellReader, variables: Collection[Hashable]
) -> Hashable | None:
    """Name the column of counts, if the table is a frequency table. ``variables`` are not it."""
    frame = reader.table.frame
    for place, name in enumerate(names):
        if not isinstance(name, str) or name.strip().lower() not in _COUNT_NAMES:
            continue
        if name in variables or len(names) == 1:
            continue
        counts = reader.read(frame.iloc[:, place])
        if isinstance(counts, Factor):
            continue
        given = counts[~np.isnan(counts)]
        # Variables are often lettered, so N must also be too large to be the code of a level.
        least = FEW_VALUES if name.lower() == "n" else 1
        if (given != np.rint(given)).any() or given.max(initial=0) <= least:
            continue
        if _lists_cells(frame.iloc[:, [j for j in range(len(names)) if j != place]]):
            return name
        reader.notes.append(
            f"{name!r} was read as a variable. If it says how many observations each row stands "
            f"for, pass counts={name!r}."
        )
    return None


def _lists_cells(frame: pd.DataFrame) -> bool:
    """Tell whether the rows are distinct cells of a cross-classification."""
    sizes = [int(size) for size in frame.nunique()]
    n_rows, crossed = len(frame), len(sizes) > 1
    for size, (_, column) in zip(sizes, frame.items(), strict=True):
        if column.dtype.kind not in "iuf":
            if crossed and size == n_rows > FEW_VALUES:
                return False
        elif size > 2:
            whole = (column.dropna() % 1 == 0).all()
            filled = crossed and 2 * n_rows >= math.prod(sizes) and 2 * size <= n_rows
            if not (filled or (whole and size <= FEW_VALUES and not (crossed and size == n_rows))):
                return False
    return not frame.duplicated().any()
