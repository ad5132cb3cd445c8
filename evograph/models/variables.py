"""A model's variables, and the way between a user's cells and the numbers that it computes with."""

import difflib
import math
import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from evograph.data.columns.cells import CellReader, factorise
from evograph.data.columns.missing import MISSING_LEVEL
from evograph.data.dataset import DataLike, Dataset
from evograph.data.numerals import missing_levels, parse_number
from evograph.data.reading.files import read_file
from evograph.data.table import Table, as_frame, check_distinct
from evograph.foundation.arrays import Bools
from evograph.foundation.errors import EvographError, quote
from evograph.scores.dag.distribution import Column

__all__ = ["Variable", "columns_of", "is_missing", "read_rows"]


@dataclass(frozen=True)
class Variable:
    """A column of the table. A discrete one is held as its levels' numbers, with -1 if missing."""

    name: Hashable
    levels: Sequence[Any] = ()
    is_ordered: bool = False
    markers: Sequence[Any] = ()
    """The cells that count as missing, beside the usual ones."""
    fences: Sequence[float] = (-math.inf, math.inf)
    """A measurement beyond these counts as missing too."""

    @classmethod
    def all_of(cls, dataset: Dataset) -> list[Self]:
        """Give a data set's variables in their numbered order."""
        markers = dataset.options.get("missing_values", ())
        levels = [*dataset.levels, *[()] * len(dataset.scales)]
        return [cls(*pair, markers=markers) for pair in zip(dataset.names, levels, strict=True)]

    @property
    def has_numbers(self) -> bool:
        """Whether the cells are numbers, as a measurement's and a rating's are."""
        return all(isinstance(level, Real) and not isinstance(level, bool) for level in self.levels)

    def number_of(self, cell: Any) -> float:
        """Give a level's number, or a measurement itself."""
        if not self.levels:
            if not (isinstance(cell, Real) and math.isfinite(cell)):
                raise EvographError(f"{self.name!r} is a measurement, and cannot be {cell!r}.")
            return float(cell)
        # Files and programs differ in how they spell a level: 1, 1.0 and "1", or True and "TRUE".
        for spelling in (lambda label: label, str, _plain_spelling):
            found = [k for k, level in enumerate(self.levels) if spelling(level) == spelling(cell)]
            if len(found) == 1:
                return found[0]
        raise EvographError(
            f"The model has never seen the level {cell!r} of {self.name!r}. It knows "
            f"{quote(self.levels)}. Correct the cell, or leave it empty."
        )

    def encode(self, cells: pd.Series[Any], table: Table) -> Column:
        """Give the numbers of a column's cells."""
        if not self.levels:
            reader = CellReader(table, self.markers or None, [])
            return self.tamed(np.asarray(reader.read(cells, continuous=True), np.float64))
        factor, markers = factorise(cells, sort=False), set(map(_plain_spelling, self.markers))
        gap = self.levels.index(MISSING_LEVEL) if MISSING_LEVEL in self.levels else -1
        usual = {"", *missing_levels(factor.levels)} if table.untyped else {""}
        numbers: list[float] = []
        for code, label in enumerate(factor.levels):
            if _plain_spelling(label) in markers or (label in usual and label not in self.levels):
                numbers.append(gap)
            elif label in self.levels or (factor.codes == code).any():
                numbers.append(self.number_of(label))
            else:  # a category that no row has
                numbers.append(code)
        if gap < 0 and numbers == list(range(len(numbers))):
            return factor.codes
        narrow = np.min_scalar_type(-len(numbers) - len(self.levels))
        return np.array([*numbers, gap], narrow).take(factor.codes)

    def tamed(self, column: Column) -> Column:
        """Make the measurements missing that the markers and fences rule out."""
        low, high = self.fences
        slack = (
            1e-9 * (high - low) if high - low < math.inf else 0
        )  # a fence is a tame value, up to rounding
        is_wild = (column < low - slack) | (column > high + slack)
        for marker in self.markers:
            if isinstance(marker, Real):
                is_wild |= np.isclose(column, float(marker), rtol=1e-9)
        return np.where(is_wild, np.nan, column)

    def decode(self, column: Column) -> Any:
        """Undo `encode`. Levels other than numbers and truth values come as categories."""
        if not self.levels:
            return column
        labels = pd.Index(self.levels, tupleize_cols=False)
        if labels.dtype.kind in "biuf":
            return labels.to_numpy().take(column)
        return pd.Categorical.from_codes(column, labels, self.is_ordered, validate=False)


def _plain_spelling(label: Any) -> Hashable:
    number = parse_number(str(label), ".")
    return str(label).casefold().removesuffix(".") if math.isnan(number) else number


def is_missing(column: Column) -> Bools:
    """Mark the missing cells among a variable's numbers."""
    return np.asarray(np.isnan(column) if column.dtype.kind == "f" else column < 0)


def columns_of(dataset: Dataset) -> list[Column]:
    """Give the numbers of a data set's variables, in the data's units."""
    columns: list[Column] = list(dataset.codes)
    for values, mean, scale in zip(dataset.values, dataset.means, dataset.scales, strict=True):
        numbers = values * scale + mean
        # Standardising has blurred the last digits, and with them zeros and counts.
        digits = 13 - math.floor(math.log10(np.nanmax(np.abs(numbers), initial=scale)))
        columns.append(numbers.round(digits) + 0.0 if abs(digits) < 300 else numbers)
    return columns


def read_rows(
    data: DataLike, variables: Sequence[Variable], skipped: Hashable = None
) -> tuple[list[Column], pd.Index]:
    """Give each variable's numbers, and the rows' labels. An absent column is all missing."""
    table = _table_of(data, variables)
    frame, names = table.frame, {variable.name for variable in variables}
    check_distinct([name for name in frame.columns if name in names])
    strangers = {str(name).casefold(): name for name in frame.columns if name not in names}
    if len(frame.columns) and names.isdisjoint(frame.columns):
        raise EvographError(
            f"The table has none of the model's columns, {quote(v.name for v in variables)}."
        )
    columns: list[Column] = []
    for variable in variables:
        name = variable.name
        if name != skipped and name in frame.columns:
            columns.append(variable.encode(frame[name], table))
            continue
        near = difflib.get_close_matches(str(name).casefold(), strangers, n=1, cutoff=0.85)
        if near and name != skipped:
            raise EvographError(
                f"The table has no column {name!r}, but has {strangers[near[0]]!r}. Rename that, "
                f"or drop it if {name!r} is unknown."
            )
        columns.append(np.full(len(frame), -1 if variable.levels else np.nan))
    return columns, frame.index


def _table_of(data: DataLike, variables: Sequence[Variable]) -> Table:
    if isinstance(data, Dataset):
        return Table(data.to_frame())
    if not isinstance(data, str | os.PathLike):
        return Table(as_frame(data))
    options: dict[str, Any] = dict.fromkeys(
        ("wanted", "missing_values", "decimal", "header", "sheet", "encoding")
    )
    discrete = [variable.name for variable in variables if variable.levels]
    continuous = [variable.name for variable in variables if not variable.levels]
    table = read_file(data, discrete=discrete, continuous=continuous, **options)
    if not isinstance(table, Table):
        raise EvographError(f"{data} is a covariance matrix, which has no rows.")
    return table
