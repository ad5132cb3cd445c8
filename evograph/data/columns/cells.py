"""Reading the cells of one column as numbers, levels or dates."""

import datetime
import math
import re
import unicodedata
from collections.abc import Collection, Hashable
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evograph.data.columns.levels import Factor
from evograph.data.numerals import (
    MISSING_NUMBERS,
    is_date,
    is_number,
    missing_levels,
    parse_number,
    proven_mark,
    table_mark,
)
from evograph.data.table import Table
from evograph.foundation.errors import EvographError

__all__ = ["FEW_VALUES", "CellReader", "factorise", "holds_dates"]

FEW_VALUES = 10
"""The most values that a column of whole numbers can have and still be taken as discrete."""

_SAMPLE = 200
_RECURRING = 5
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?([^\W\d_]{1,6}(?:/\w{1,4})?|°[CF]?)")


class CellReader:
    """Reads the columns of one table, and notes what it assumes.

    Parameters
    ----------
    table
        The table.
    missing_values
        The cells that mean missing, beside empty ones. By default, the usual markers.
    notes
        The list to which notes are added.
    """

    def __init__(
        self, table: Table, missing_values: Collection[object] | None, notes: list[str]
    ) -> None:
        self.table, self.notes = table, notes
        self.given = set(map(str, missing_values or ()))
        codes = (parse_number(marker, ".") for marker in self.given)
        self.missing_numbers = [code for code in codes if not math.isnan(code)]
        # Codes such as -99 come on top of the usual markers, which only words replace.
        only_codes = 0 < len(self.missing_numbers) == len(self.given)
        self.markers = None if missing_values is None or only_codes else {"", *self.given}

    def read(
        self, column: pd.Series[Any], *, discrete: bool = False, continuous: bool = False
    ) -> NDArray[Any] | Factor:
        """Give a column's numbers, with NaN where missing, or else its levels."""
        kind = column.dtype.kind
        if kind == "c":
            raise EvographError(f"Column {column.name!r} holds complex numbers.")
        if kind in "mM" and (continuous or kind == "m"):
            seconds = (column - column.min() if kind == "M" else column).dt.total_seconds()
            return self._checked(column, seconds.to_numpy(np.float64, na_value=np.nan))
        if kind in "iuf":
            plain = isinstance(column.dtype, np.dtype)
            numbers = column.to_numpy() if plain else column.to_numpy(np.float64, na_value=np.nan)
            return self._checked(column, numbers)
        declared = isinstance(column.dtype, pd.CategoricalDtype) and not self.table.untyped
        factor = factorise(column, sort=not declared)
        if continuous or not (declared or kind in "bM"):
            parsed = self._as_numbers(column, factor, discrete=discrete, continuous=continuous)
            if parsed is not None:
                numbers = self._checked(column, parsed)
                return (discrete and _as_spelled(factor, numbers)) or numbers
            if not discrete:
                _refuse_units(column, factor)
        markers = self.markers or (missing_levels(factor.levels) if self.table.untyped else {""})
        if markers.isdisjoint(factor.levels) and not self.missing_numbers:
            return factor
        markers = {*markers, *self.given}
        return factor.relabelled([None if str(cell) in markers else cell for cell in factor.levels])

    def _checked(self, column: pd.Series[Any], numbers: NDArray[Any]) -> NDArray[Any]:
        if self.missing_numbers:
            numbers = np.where(np.isin(numbers, self.missing_numbers), np.nan, numbers)
        if numbers.dtype.kind == "f" and (infinite := np.isinf(numbers)).any():
            raise EvographError(
                f"Column {column.name!r} has an infinite value in row "
                f"{column.index[int(infinite.argmax())]}. Correct it, or leave the cell empty."
            )
        return numbers

    def _as_numbers(
        self, column: pd.Series[Any], factor: Factor, *, discrete: bool, continuous: bool
    ) -> NDArray[Any] | None:
        """Parse a column that is mostly numbers, refusing any cell that is not one."""
        cells = factor.levels
        sample = cells[:: len(cells) // _SAMPLE + 1]
        if not continuous and not any(map(_looks_numeric, sample)):
            return None
        mark = proven_mark(cell for cell in cells if isinstance(cell, str)) or self._mark
        numbers = np.array([_number_in(cell, mark or ".", continuous) for cell in cells])
        markers = self.markers or MISSING_NUMBERS
        parsed = ~np.isnan(numbers)
        words = ~parsed & np.array([cell not in markers for cell in cells], np.bool_)
        totals = factor.totals(None)
        if "None" in cells and self.markers is None and _are_codes(numbers[parsed]):
            words[cells.index("None")] = True  # as in None, 1, 2: a level, not a gap
        if words.any():
            # A mistyped word can be in most rows of a column whose distinct cells are numbers.
            # So can a detection limit such as <0.5, beside a few fractions.
            fractions = np.count_nonzero(numbers[parsed] % 1)
            mostly = totals[parsed].sum() > totals[words].sum() or (
                parsed.sum() > max(FEW_VALUES, words.sum()) or fractions > 2 * words.sum()
            )
            if discrete or not (mostly or continuous):
                return None
            row = int(np.argmax(np.append(words, False)[factor.codes]))
            fault = _cell_at(column, factor, row)
            if not continuous and _are_codes(numbers[parsed]) and totals[words].min() >= _RECURRING:
                self.notes.append(f"{fault} among numbers, and was read as discrete.")
                return None
            raise EvographError(
                f"{fault}, which is not a number. Correct it, list it in missing_values=[...], "
                "or name the column in discrete=[...]."
            )
        if mark is None and not discrete:
            for level in np.flatnonzero(parsed).tolist():
                if "," in str(cells[level]):
                    raise EvographError(
                        f"{_cell_at(column, factor, factor.first_row(level))}, where the comma may "
                        "mark decimals or thousands. Give the decimal mark: decimal=',' or '.'."
                    )
        if factor.codes.min() >= 0 and np.isin(numbers, range(100)).all():
            return numbers.astype(np.int8).take(factor.codes)
        return np.append(numbers, np.nan).take(factor.codes)

    @cached_property
    def _mark(self) -> str | None:
        head = self.table.frame.head(_SAMPLE).select_dtypes(exclude="number")
        columns = ([cell.strip() for cell in c if isinstance(cell, str)] for _, c in head.items())
        return self.table.decimal or table_mark(columns)


def holds_dates(factor: Factor) -> bool:
    """Tell whether nearly all of a column's levels are dates or times."""
    sample = factor.levels[:: len(factor.levels) // _SAMPLE + 1]
    dates = sum(
        is_date(level)
        if isinstance(level, str)
        else isinstance(level, datetime.date | datetime.time | pd.Period)
        for level in sample
    )
    return dates > 0.8 * len(sample)


def _as_spelled(factor: Factor, numbers: NDArray[Any]) -> Factor | None:
    """Keep categories as text, in order of size, if numbers would not spell them (1.10, 007)."""
    sizes = np.full(len(factor.levels) + 1, np.nan)
    sizes[factor.codes] = numbers
    pairs = zip(factor.levels, sizes[:-1].tolist(), strict=True)
    size_of = {cell: size for cell, size in pairs if not math.isnan(size)}
    are_plain = all(
        not isinstance(cell, str) or (abs(size) < 2**53 and cell in (f"{size}", f"{size:.0f}"))
        for cell, size in size_of.items()
    )
    if are_plain and len(set(size_of.values())) == len(size_of):
        return None
    levels = list(dict.fromkeys(map(str, sorted(size_of, key=lambda c: (size_of[c], str(c))))))
    place = {level: code for code, level in enumerate(levels)}
    recoded = [place[str(cell)] if cell in size_of else -1 for cell in factor.levels]
    return Factor(np.array([*recoded, -1]).take(factor.codes), levels)


def _refuse_units(column: pd.Series[Any], factor: Factor) -> None:
    """Refuse many numbers that all carry one unit, which would pass for levels."""
    if len(factor.levels) > FEW_VALUES:
        found = [_WITH_UNIT.fullmatch(str(cell)) for cell in factor.levels[:_SAMPLE]]
        units = [match[1] for match in found if match]
        if len(units) > 0.8 * len(found) and len(set(units)) == 1:
            row = factor.first_row(next(level for level, match in enumerate(found) if match))
            raise EvographError(
                f"{_cell_at(column, factor, row)}, a number with a unit. Remove the units, or name "
                "the column in discrete=[...]."
            )


def factorise(column: pd.Series[Any], *, sort: bool) -> Factor:
    """Give a column's cells as levels, with text tidied."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        categorical: Any = column.array
        codes, found = categorical.codes, categorical.categories
    else:
        try:
            codes, found = column.array.factorize()
        except (TypeError, NotImplementedError) as error:
            raise EvographError(
                f"Column {column.name!r} holds lists or the like. A cell must be a single value."
            ) from error
    labels = [_tidy(cell) for cell in found.tolist()]
    return Factor(codes, labels).relabelled(labels, sort=sort)


def _tidy(cell: Hashable) -> Hashable:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", " ".join(cell.split()))
    return cell.item() if isinstance(cell, np.number | np.bool_) else cell


def _looks_numeric(cell: object) -> bool:
    if isinstance(cell, str):
        return is_number(cell)
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _number_in(cell: object, mark: str, count_booleans: bool) -> float:
    if isinstance(cell, str):
        return parse_number(cell, mark)
    if isinstance(cell, Real | Decimal) and (count_booleans or not isinstance(cell, bool)):
        return float(cell)
    return math.nan


def _are_codes(numbers: NDArray[Any]) -> bool:
    return len(numbers) <= FEW_VALUES and bool((numbers == numbers.round()).all())


def _cell_at(column: pd.Series[Any], factor: Factor, row: int) -> str:
    cell = factor.levels[factor.codes[row]]
    return f"Column {column.name!r} has {cell!r} in row {column.index[row]}"
