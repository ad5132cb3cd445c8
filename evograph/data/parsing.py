"""Cutting delimited text into columns, a block at a time, once its layout is known."""

from __future__ import annotations

import csv
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from evograph.data.layout import Layout, to_table
from evograph.data.numerals import MISSING_NUMBERS, is_number
from evograph.foundation.errors import EvographError

__all__ = ["parse_cells"]

_MOST_MISFITS = 10_000


def parse_cells(
    content: bytes,
    separator: str,
    layout: Layout,
    places: list[int],
    numeric: dict[int, str],
    decimal: str | None,
    markers: Collection[str] | None,
) -> pd.DataFrame:
    """Give the columns at ``places``: with their ``numeric`` type if it fits, or as text."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    width = len(layout.names)
    misfits: list[tuple[int, str]] = []

    def set_misfit_aside(row: Any) -> str:
        misfits.append((row.number, row.text))
        return "skip" if len(misfits) < _MOST_MISFITS else "error"

    reading = arrow_csv.ReadOptions(
        column_names=list(map(str, range(width))),
        skip_rows_after_names=layout.start,
        block_size=max(2**21, 16384 * width),
        use_threads=False,  # so that a faulty row comes with its number
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=b'"' in content,
        ignore_empty_lines=False,
        invalid_row_handler=set_misfit_aside,
    )

    def attempt(read: Any, number_types: dict[str, Any]) -> pd.DataFrame:
        misfits.clear()
        coded = {str(j): pa.dictionary(pa.int32(), pa.string()) for j in places if j not in numeric}
        converting = arrow_csv.ConvertOptions(
            include_columns=list(map(str, places)),
            column_types=coded | number_types,
            null_values=list(MISSING_NUMBERS if markers is None else {"", *markers}),
            decimal_point=decimal or ".",
            check_utf8=False,
        )
        source = read(pa.py_buffer(content), reading, parsing, converting)
        return _gather(source if read is arrow_csv.open_csv else source.to_reader(), places)

    try:
        try:
            cells = attempt(arrow_csv.open_csv, {str(j): t for j, t in numeric.items()})
        except pa.ArrowInvalid:
            # Some cell is no plain number. Arrow can find its column, at a cost in memory.
            cells = attempt(arrow_csv.read_csv, {})
    except pa.ArrowInvalid as error:
        _check_misfits(misfits, separator, layout, last=2**62)
        raise EvographError(f"The file cannot be parsed: {error}.") from error
    numbers = pd.RangeIndex(layout.start + 1, layout.start + 1 + len(cells) + len(misfits))
    cells.index = numbers.difference([number for number, _ in misfits]) if misfits else numbers
    if misfits:
        data = to_table(cells, layout, decimal).frame
        _check_misfits(misfits, separator, layout, last=data.index.max() if len(data) else 0)
    return cells


def _gather(batches: Any, places: list[int]) -> pd.DataFrame:
    """Join blocks of rows, keeping text in a byte a cell where it has few levels."""
    import pyarrow as pa

    pieces: list[list[Any]] = [[] for _ in places]
    codes: list[dict[str, int]] = [{} for _ in places]
    for batch in batches:
        for column, piece, known in zip(batch.columns, pieces, codes, strict=True):
            if isinstance(column, pa.DictionaryArray):
                found = [known.setdefault(c, len(known)) for c in column.dictionary.to_pylist()]
                recoded = np.array(found, np.min_scalar_type(-len(known) - 1))
                piece.append(recoded.take(column.indices.to_numpy(), mode="wrap"))
            else:
                piece.append(column)
    columns = {}
    for place, field, piece, known in zip(places, batches.schema, pieces, codes, strict=True):
        if known:
            levels = pd.Index(list(known))
            columns[place] = pd.Categorical.from_codes(
                np.concatenate(piece), levels, validate=False
            )
        else:
            columns[place] = pa.chunked_array(piece, field.type).to_pandas(use_threads=False)
        piece.clear()
    return pd.DataFrame(columns, copy=False)


def _check_misfits(
    misfits: list[tuple[int, str]], separator: str, layout: Layout, last: int
) -> None:
    """Refuse a row with too few or too many cells, unless it is blank or a footnote."""
    for number, text in misfits:
        if not text.strip(f"{separator} \t\x1a"):
            continue
        cells = next(csv.reader([text[:100_000]], delimiter=separator))
        if number < last or len(cells) > 1 or is_number(cells[0].strip()):
            raise EvographError(
                f"Row {number} has {len(cells)} cells, but the table has {len(layout.names)} "
                f"columns: {text[:80]!r}."
            )
        layout.notes.append(f"Skipped the text below the table: {text[:60]!r}.")
