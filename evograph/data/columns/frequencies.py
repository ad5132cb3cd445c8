"""Frequency tables, whose rows each stand for several observations."""

import math
import re
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from evograph.data.columns.cells import FEW_VALUES, CellReader
from evograph.data.columns.levels import Factor
from evograph.data.columns.types import Columns
from evograph.data.limits import MOST_OBSERVATIONS
from evograph.foundation.arrays import Bools, Floats
from evograph.foundation.errors import EvographError

__all__ = ["are_counts", "find_counts", "note_possible_counts", "read_counts"]

# pandas calls the column "size", or leaves it unnamed as 0.
_COUNT_NAME = re.compile(r"counts?|cnt|freqs?|frequency|frequencies|n|n_?obs|size|0", re.IGNORECASE)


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
        if not _COUNT_NAME.fullmatch(label := str(name).strip()):
            continue
        if label == "0" and (place < len(names) - 1 or {1, "1"} & set(names)):
            continue  # the columns are just numbered
        if name in variables or len(names) == 1:
            continue
        counts = reader.read(frame.iloc[:, place])
        if isinstance(counts, Factor):
            continue
        given = counts[~np.isnan(counts)]
        # Variables are often lettered, so N must also be too large to be the code of a level.
        least = min(FEW_VALUES, len(frame)) if label.lower() in ("n", "size") else 1
        if (given != np.rint(given)).any() or given.max(initial=0) <= least:
            continue
        if _lists_cells(frame.iloc[:, [j for j in range(len(names)) if j != place]]):
            if label.lower() == "size":
                raise EvographError(
                    f"{name!r} may be a measurement, or say how many observations each row stands "
                    f"for. Pass counts=False or counts={name!r}."
                )
            return name
        if label.lower() != "size":
            reader.notes.append(_doubt(name))
    return None


def note_possible_counts(columns: Columns, notes: list[str]) -> None:
    """Note a lone column of whole numbers, under any name, beside rows that are distinct cells."""
    if len(columns.measured) != 1 or len(columns.factors) < 2:
        return
    sizes = (len(factor.levels) for factor in columns.factors.values())
    if columns.values.size <= math.prod(sizes) and are_counts(columns.values).all():
        cells = pd.DataFrame(np.column_stack([f.codes for f in columns.factors.values()]))
        if (doubt := _doubt(columns.measured[0])) not in notes and not cells.duplicated().any():
            notes.append(doubt)


def _doubt(name: Hashable) -> str:
    return (
        f"{name!r} was read as a variable. If it says how many observations each row stands for, "
        f"pass counts={name!r}."
    )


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
