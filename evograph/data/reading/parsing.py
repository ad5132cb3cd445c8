"""Cutting delimited text into columns, a block at a time, once its layout is known."""

import csv
import re
from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv as arrow_csv

from evograph.data.numerals import MISSING_NUMBERS, is_number
from evograph.data.reading.layout import Layout, to_table
from evograph.foundation.errors import EvographError

__all__ = ["parse_cells"]

_MOST_MISFITS = 10_000
_REST_OF_LINE = re.compile(rb"[^\r\n]*")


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
    width = len(layout.names)
    quoted = _may_quote_a_line_end(content)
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
        newlines_in_values=quoted,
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
        _check_quotes(content, separator, width)
        _check_misfits(misfits, separator, layout, last=2**62)
        raise EvographError(f"The file cannot be parsed: {error}.") from error
    numbers = pd.RangeIndex(layout.start + 1, layout.start + 1 + len(cells) + len(misfits))
    if quoted and numbers.stop - 1 < _count_lines(content):  # some cell has several lines
        _check_quotes(content, separator, width)
    cells.index = numbers.difference([number for number, _ in misfits]) if misfits else numbers
    if misfits:
        data = to_table(cells, layout, decimal).frame
        _check_misfits(misfits, separator, layout, last=data.index.max() if len(data) else 0)
    return cells


def _gather(batches: Any, places: list[int]) -> pd.DataFrame:
    """Join blocks of rows, keeping text in a byte a cell where it has few levels."""
    pieces: list[list[Any]] = [[] for _ in places]
    codes: list[dict[str, int]] = [{} for _ in places]
    for batch in batches:
        for column, piece, known in zip(batch.columns, pieces, codes, strict=True):
            if isinstance(column, pa.DictionaryArray):
                cells = column.dictionary.to_pylist()
                for cell in sorted(set(cells).difference(known)):  # as a rule, the final order
                    known[cell] = len(known)
                recoded = np.array([known[c] for c in cells], np.min_scalar_type(-len(known) - 1))
                piece.append(recoded.take(column.indices.to_numpy(), mode="wrap"))
            else:
                piece.append(column)
    columns = {}
    dtype_of = cache(lambda levels: pd.CategoricalDtype(levels))  # many columns share theirs
    for place, field, piece, known in zip(places, batches.schema, pieces, codes, strict=True):
        if known:
            columns[place] = pd.Categorical.from_codes(
                np.concatenate(piece), dtype=dtype_of(tuple(known)), validate=False
            )
        else:
            columns[place] = pa.chunked_array(piece, field.type).to_pandas(use_threads=False)
        piece.clear()
    return pd.DataFrame(columns, copy=False)


def _may_quote_a_line_end(content: bytes) -> bool:
    """Tell whether there are quotes beyond pairs in the first line, which often has all of them."""
    end = next(_REST_OF_LINE.finditer(content)).end()
    return content.count(b'"', 0, end) % 2 == 1 or content.find(b'"', end) >= 0


def _count_lines(content: bytes) -> int:
    ends = content.count(b"\n") or content.count(b"\r")
    return ends + (not content.endswith((b"\n", b"\r")))


def _check_quotes(content: bytes, separator: str, width: int) -> None:
    """Refuse a quoted cell of several lines that is not closed, or whose lines are whole rows."""
    mark, line_end = separator.encode(), b"\n" if b"\n" in content else b"\r"
    quoted_cell = rb'"(?<![^%b\r\n]")([^"]*+(?:""[^"]*+)*+)("?)([^%b\r\n]*)' % (mark, mark)
    for cell in re.finditer(quoted_cell, content):
        if len(cell[1].rstrip().splitlines()) < 2:
            continue
        start = content.rfind(line_end, 0, cell.start()) + 1
        rest = _REST_OF_LINE.match(content, cell.end())
        lines = content[start : rest.end() if rest else None].splitlines()
        are_rows = all(line.count(mark) == width - 1 for line in lines if line.strip())
        if are_rows or not cell[2] or cell[3].strip():
            raise EvographError(
                f"A quote in line {_count_lines(content[: cell.start() + 1])} is not closed there, "
                f"and takes the next rows into its cell: {lines[0].decode()[:80]!r}. Remove the "
                "quote, or the cell's line breaks."
            )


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
