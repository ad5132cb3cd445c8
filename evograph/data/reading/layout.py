"""Finding the table in a grid of cells: below its title, without row names or empty rows."""

import csv
import re
from collections import Counter
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from evograph.data.numerals import MISSING_NUMBERS, is_number
from evograph.data.table import Table
from evograph.foundation.errors import EvographError

__all__ = ["HEAD_ROWS", "Layout", "find_layout", "to_table", "usual_width", "with_names_cut"]

HEAD_ROWS = 200
"""How many rows from the top decide a file's layout."""

_ROW_NAMES = re.compile(r"|Unnamed: 0|\.\.\.1")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|median|sd|std|stdev)\W*", re.IGNORECASE)


class Layout(NamedTuple):
    """Each column's name (empty if it has none), and the number of rows above the data."""

    names: list[str]
    start: int
    notes: list[str]


def usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """Give the commonest number of cells in a row that has any, and the share of such rows."""
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    width, times = widths.most_common(1)[0] if widths else (0, 0)
    return width, times / max(widths.total(), 1)


def with_names_cut(rows: list[list[str]]) -> list[list[str]]:
    """Cut a line of names by its own separator, if the rows of data beneath it have another."""
    filled = [place for place, row in enumerate(rows) if any(row)]
    width = usual_width(rows)[0]
    top = next((rank for rank, place in enumerate(filled) if len(rows[place]) == width), 0)
    body = [rows[place] for place in filled[top:]]
    if not top or len(body) < 2 or not _is_data(body[0], body[1:]):
        return rows
    place, firsts = filled[top - 1], [row[0] for row in body]
    has_fractions = any(is_number(cell) and not cell.isdecimal() for cell in firsts)
    if len(rows[place]) == width - 1 > 1 and len(set(firsts)) == len(firsts) and not has_fractions:
        return rows  # R's row names
    for separator in "\t,;| ":
        line = separator.join(rows[place])[: csv.field_size_limit()].replace("\n", " ")
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        names = list(map(str.strip, cells))
        is_cut = len(set(names)) == len(names) == width
        if is_cut and not any(map(is_number, names)) and not _is_data(names, body):
            return [*rows[:place], names, *rows[place + 1 :]]
    return rows


def find_layout(rows: list[list[str]], header: bool | None) -> Layout:
    """Find the names and the start of the data among the first rows, whose cells are stripped."""
    filled = [place for place, row in enumerate(rows) if any(row)]
    if not filled:
        raise EvographError("The table is empty.")
    width = usual_width(rows)[0]
    usual = [rows[place] for place in filled if len(rows[place]) == width]
    used = [
        j for j, column in enumerate(zip(*usual[len(usual) // 2 :], strict=True)) if any(column)
    ]

    def spans(row: list[str]) -> bool:
        size = sum(map(bool, row[:width]))
        # Only a column of row names may lack its name in a narrow table.
        named_rows = size == len(used) - 1 and (not row[used[0]] or len(row) == width - 1 > 1)
        return not any(row[width:]) and (named_rows or size > 0.67 * len(used))

    candidates = [place for place in filled if spans(rows[place])] or filled
    top = candidates[0]
    for place, following in pairwise(candidates[:10]):
        body = [rows[later] for later in candidates if later > following]
        if not body or _is_data(rows[following], body, share=0.0):
            break
        # Two rows look like names. The second may be units, unless the first is plainly a heading.
        fuller = sum(map(bool, rows[following])) > sum(map(bool, rows[place]))
        if following > place + 1 or fuller or _are_few_words(body):
            top = following
    body = [rows[place] for place in filled if place > top]
    notes = []
    if above := [place for place in filled if place < top]:
        title = next(filter(None, rows[above[0]]))
        notes.append(f"Skipped the text above the table, from {title[:60]!r}.")
    nameless = body and _is_data(rows[top], body) and not _are_integer_names(rows[top], body)
    if header is None and nameless and _are_distinct_words(rows[top]):
        notes.append("The first row was read as names. Pass header=False if it holds data.")
    elif header is None and nameless:
        header = False
        notes.append("The first row was read as data. Pass header=True if it holds the names.")
    if header is False:
        return Layout([f"X{j + 1}" for j in range(width)], top, notes)
    names = rows[top][:width]
    if len(names) == width - 1 and used[-1] == width - 1:
        firsts = [row[0] for row in body]
        if len(set(firsts)) < len(firsts):
            raise EvographError(
                f"The header names {width - 1} columns, but rows have {width} cells."
            )
        names = ["", *names]  # R's write.table gives the row names no cell in the header
    return Layout(names + [""] * (width - len(names)), top + 1, notes)


def _is_data(row: list[str], body: list[list[str]], share: float = 0.99) -> bool:
    """Tell whether more than a share of a row's cells are like those below, as names are not."""
    columns = zip(row, zip_longest(*body[:50], fillvalue=""), strict=False)
    alike = [
        any(map(is_number, below)) if is_number(cell) else cell in below or cell in MISSING_NUMBERS
        for cell, below in columns
        if cell
    ]
    return sum(alike) > share * len(alike)


def _are_distinct_words(row: list[str]) -> bool:
    """Tell whether cells could be names, though each is a level too, as in ``smoker,male``."""
    return len(set(row)) == len(row) and all(len(cell) > 3 and not is_number(cell) for cell in row)


def _are_few_words(body: list[list[str]]) -> bool:
    columns = (set(cells) for cells in zip(*body, strict=False))
    return all(5 * len(cells) <= len(body) and not any(map(is_number, cells)) for cells in columns)


def _are_integer_names(row: list[str], body: list[list[str]]) -> bool:
    """Tell whether whole numbers are names: evenly spaced, like years, or above fractions."""
    cells = list(filter(None, row))
    if not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
        return False
    steps = {b - a for a, b in pairwise(sorted(map(int, cells)))}
    fractions = any(is_number(cell) and not cell.isdecimal() for cell in body[0])
    return fractions or steps == {1} or (len(steps) == 1 and len(cells) > 2) or cells == ["0"]


def to_table(cells: pd.DataFrame, layout: Layout, decimal: str | None) -> Table:
    """Name the columns, which are labelled by position, and drop what is no part of the data."""
    notes = list(layout.notes)
    empty = np.ones(len(cells), np.bool_)
    for _, column in cells.items():
        empty &= _is_blank(column)
        if not empty.any():
            break
    cells = cells[~empty] if empty.any() else cells
    while len(cells) > 2 and _is_total(cells):
        notes.append(f"Skipped row {cells.index[-1]}, which holds totals or other summaries.")
        cells = cells.iloc[:-1]
    names = layout.names
    places = [j for j in map(int, cells.columns) if names[j] or not _is_blank(cells[j]).all()]
    leads = places and not any(names[: places[0]])
    if len(places) > 1 and leads and _ROW_NAMES.fullmatch(names[places[0]]):
        notes.append("Skipped the first column, which has no name, as row names.")
        del places[0]
    frame = cells[places].set_axis([names[j] or f"X{j + 1}" for j in places], axis=1)
    return Table(frame, True, decimal, tuple(notes))


def _is_blank(column: pd.Series[str]) -> np.ndarray:
    blank = column.isna()
    if column.dtype.kind == "O":
        cells = column.cat.categories if column.dtype == "category" else column.unique()
        spaces = [cell for cell in cells.tolist() if isinstance(cell, str) and not cell.strip()]
        blank |= column.isin(spaces) if spaces else False
    return blank.to_numpy()


def _is_total(cells: pd.DataFrame) -> bool:
    labels = cells.iloc[:, 0]
    label = labels.iloc[-1]
    if not isinstance(label, str) or not _TOTAL.fullmatch(label.strip()):
        return False
    return cells.shape[1] > 1 and bool((labels == label).sum() == 1)
