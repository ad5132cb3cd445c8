"""Deciding whether each column is discrete, continuous or set aside."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evograph.data.columns.cells import FEW_VALUES, CellReader, holds_dates
from evograph.data.columns.levels import Factor, merge_spellings
from evograph.foundation.arrays import Bools, Floats

__all__ = ["Columns", "is_constant", "type_columns"]

_ROWS_A_LEVEL = 5
_SHORTEST_SERIAL = 20
_SENTENCE_LENGTH = 40
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid)|.+[\W_]key|id[\W_](?!score).*|index|row|row[\W_]?(no|number)"
    r"|unnamed: \d+)|.*[a-z](Id|ID)"
)
_DATE_NAME = re.compile(r"(.*(?<![\W_]to)[\W_])?(date|timestamp)", re.IGNORECASE)
_EARLIEST_DATE = 10_000  # as a spreadsheet's day number; other codings are larger
_COUNTED_MEASURE = re.compile(r"age|year", re.IGNORECASE)


@dataclass
class Columns:
    """A table's columns by type. Missing cells are NaN in ``values`` and -1 in the factors.

    Attributes
    ----------
    measured, values
        The names of the continuous columns, and their numbers with shape (columns, rows).
    factors
        The discrete columns.
    set_aside
        Why each of the other columns is not modelled.
    complete
        Whether it is already known that no cell is missing.
    ordered
        Whether a discrete column has an order, where that is known.
    index
        The rows' labels.
    """

    measured: list[Hashable]
    values: Floats
    factors: dict[Hashable, Factor] = field(default_factory=dict)
    set_aside: dict[Hashable, str] = field(default_factory=dict)
    complete: bool = False
    ordered: dict[Hashable, bool] = field(default_factory=dict)
    index: pd.Index[Any] = field(default_factory=lambda: pd.RangeIndex(0))

    def keep_rows(self, kept: Bools) -> None:
        """Drop the other rows."""
        self.values, self.index = self.values.compress(kept, axis=1), self.index[kept]
        self.factors = {name: f._replace(codes=f.codes[kept]) for name, f in self.factors.items()}


def type_columns(
    frame: pd.DataFrame,
    names: list[Hashable],
    reader: CellReader,
    weights: Floats | None,
    discrete: Collection[Hashable] | None,
    continuous: Collection[Hashable],
    ordinal: Collection[Hashable],
) -> Columns:
    """Type every column, by its cells unless ``discrete`` or ``continuous`` settles it."""
    dtypes = frame.dtypes.tolist()
    floats = [j for j, kind in enumerate(dtypes) if isinstance(kind, np.dtypes.Float64DType)]
    block = frame if len(floats) == len(names) else frame.iloc[:, floats]
    values = np.ascontiguousarray(block.to_numpy(np.float64, copy=True).T)
    plain = _plainly_continuous(values) & (not reader.missing_numbers)
    if discrete:
        plain &= np.array([names[j] not in discrete for j in floats], np.bool_)
    if len(floats) == len(names) and plain.all():
        return Columns(names, values, complete=True)

    measured: dict[Hashable, NDArray[Any]] = {
        names[floats[row]]: values[row] for row in np.flatnonzero(plain)
    }
    columns, serial = Columns([], values), []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if name in measured:
            continue
        listed, forced = name in (discrete or ()), name in continuous
        cells = reader.read(column, discrete=listed, continuous=forced)
        listed |= name in ordinal and isinstance(cells, Factor)
        is_text = column.dtype.kind == "O" and not reader.table.untyped
        typed: NDArray[Any] | Factor | str
        if isinstance(cells, Factor):
            reason = None if listed else _reason_to_set_aside(cells, weights)
            typed = reason or merge_spellings(name, cells, reader.notes)
        elif listed:
            typed = _as_factor(cells)
        else:
            may_be_codes = not forced and (discrete is None or is_text or name in ordinal)
            typed = _type_numbers("" if forced else str(name), cells, weights, may_be_codes)
        if isinstance(typed, str):
            columns.set_aside[name] = typed
        elif isinstance(typed, Factor):
            columns.factors[name] = typed
        else:
            measured[name] = typed
            is_measure = forced or _COUNTED_MEASURE.fullmatch(str(name))
            if not is_measure and weights is None and _is_serial(typed):
                serial.append(name)
            elif is_text and not forced and isinstance(column.iloc[0], str):
                reader.notes.append(f"{name!r} holds numbers as text, and was read as continuous.")
    for name in serial:
        # Several shuffled runs of 1 to n are ranks, which are measurements.
        if len(serial) == 1 or (np.diff(measured[name]) == 1).all():
            columns.set_aside[name] = "an identifier"
            del measured[name]
    columns.measured = list(measured)
    columns.values = np.array(list(measured.values()), np.float64).reshape(-1, len(frame))
    return columns


def is_constant(values: Floats) -> Bools:
    """Tell for each row of a matrix whether it varies by no more than rounding error."""
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    return np.asarray(~(high - low > 4 * np.spacing(np.abs(high))))


def _plainly_continuous(values: Floats) -> Bools:
    """Find, without looking at them one by one, finite columns that start with varied fractions."""
    head = np.sort(values[:, :8], axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        varied = (head[:, 1:] - head[:, :-1] > 1e-14 * np.abs(head[:, 1:])).sum(axis=1) >= 2
        finite = np.isfinite(values.sum(axis=1))
    return np.asarray(varied & finite & (head != np.rint(head)).any(axis=1))


def _type_numbers(
    name: str, numbers: NDArray[Any], weights: Floats | None, may_be_codes: bool
) -> NDArray[Any] | Factor | str:
    head = np.unique(numbers[:256])
    head = head[~np.isnan(head)]
    if len(head) <= FEW_VALUES:
        factor = _as_factor(numbers)
        if not factor.levels:
            return "empty"
        if is_constant(np.array([factor.levels], np.float64))[0]:
            return "constant"
        if may_be_codes and _are_levels(factor.levels, factor.totals(weights).sum()):
            return factor
    if _DATE_NAME.fullmatch(name) and (head >= _EARLIEST_DATE).all():
        return "a date"
    if _IDENTIFIER_NAME.fullmatch(name) and (head == head.round()).all():
        return "an identifier"
    return numbers


def _as_factor(numbers: NDArray[Any]) -> Factor:
    if numbers.dtype.kind in "iu" and numbers.min() >= 0 and (top := int(numbers.max())) < 100:
        factor = Factor(numbers.astype(np.int8), range(top + 1))  # they are codes as they stand
        return factor.relabelled([k if n else None for k, n in enumerate(factor.totals(None))])
    codes, found = pd.factorize(numbers)
    levels = found.tolist()
    if (found == found.round()).all():
        levels = [int(level) for level in levels]
    return Factor(codes, levels).relabelled(levels, sort=True)


def _are_levels(levels: Any, n: float) -> bool:
    """Tell whether numbers are few, and recur more than a tiny table's measurements would."""
    size = len(levels)
    if size > FEW_VALUES or not (size == 2 or isinstance(levels[0], int)):
        return False
    counted_off = levels[0] in (0, 1) and levels[-1] == levels[0] + size - 1
    if size == 2:
        return counted_off or n >= _ROWS_A_LEVEL
    return n >= size * (2 if counted_off else _ROWS_A_LEVEL)


def _is_serial(numbers: NDArray[Any]) -> bool:
    """Tell whether a column holds each of a run of whole numbers once."""
    size = len(numbers)
    if size < _SHORTEST_SERIAL or float(numbers.max()) - float(numbers.min()) != size - 1:
        return False
    return bool(numbers[0] % 1 == 0 and (np.diff(np.sort(numbers)) == 1).all())


def _reason_to_set_aside(factor: Factor, weights: Floats | None) -> str | None:
    if holds_dates(factor):
        return "a date"
    totals = factor.totals(weights)
    size, n = np.count_nonzero(totals), totals.sum()
    if size <= 2:
        return None
    wordy = np.mean([len(str(level)) for level in factor.levels[:200]]) > _SENTENCE_LENGTH
    if size == n or (size > FEW_VALUES and 2 * size > n) or (wordy and size > max(50, n / 10)):
        return "free text" if wordy else "an identifier or free text"
    return None
