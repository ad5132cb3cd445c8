"""Tables in text files, with commas, semicolons, tabs, bars or spaces between the cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from evograph.data.covariance import Covariance, parse_covariance
from evograph.data.layout import HEAD_ROWS, Layout, find_layout, to_table, usual_width
from evograph.data.limits import check_size
from evograph.data.numerals import MISSING_NUMBERS, is_number, table_mark
from evograph.data.table import Table
from evograph.foundation.errors import EvographError
from evograph.foundation.reading import decode

__all__ = ["read_delimited"]

_SEPARATORS = "\t;|, "
_HEAD_CHARACTERS = 2**17
_GROUPED_BY_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_delimited(
    content: bytes,
    wanted: Collection[str] | None,
    decimal: str | None,
    header: bool | None,
    markers: Collection[str] | None,
) -> Table | Covariance:
    """Parse a file's content. With ``wanted``, a table past the limits gives those columns only."""
    text = decode(content)
    if (covariance := parse_covariance(text)) is not None:
        return covariance
    head = _head(text)
    if "\0" in head:
        raise EvographError("The file is not a table as text, Excel or Parquet.")
    if not (content.isascii() and len(content) == len(text)):
        content = text.encode()
    del text
    separator, rows = _split(head)
    layout = find_layout(rows, header)
    places = [j for j, name in enumerate(layout.names) if wanted is None or name in wanted]
    lines = content.count(b"\n") if len(content) > 2**28 else 0
    check_size(lines, sum(bool(layout.names[j]) for j in places))
    if len(layout.names) <= 1000 or not places:
        places = list(range(len(layout.names)))  # the others may show that it is a frequency table
    body = (row for row in rows[layout.start :] if any(row))
    samples = list(zip_longest(*body, fillvalue=""))[: len(layout.names)]
    if not samples:
        raise EvographError("The table is empty: it has names but no rows.")
    # A mark needs proof only if there is doubt, and wide files take long to look through.
    if decimal is None and (separator == ";" or any("," in "".join(cells) for cells in samples)):
        decimal = table_mark(samples)
        if decimal is None and separator == ";":
            _check_points(layout, samples)
    numeric = {j for j, cells in enumerate(samples) if _are_measurements(cells)}
    content = _without_padding(content, separator, head)
    cells = _parse(content, separator, layout, places, numeric, decimal, markers)
    return to_table(cells, layout, decimal)


def _head(text: str) -> str:
    """Give whole lines from the top: at least twenty, or all."""
    end = 0
    for _ in range(20):
        end = text.find("\n", end) + 1 or len(text)
    return text[: text.find("\n", max(end, _HEAD_CHARACTERS)) + 1 or len(text)]


def _split(head: str) -> tuple[str, list[list[str]]]:
    """Choose the separator that cuts the most rows to one width, and give the first rows."""

    def rows_by(separator: str) -> list[list[str]]:
        lines: Any = io.StringIO(head, newline=None)
        if separator == " ":
            lines = (" ".join(line.split()) for line in lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            return [[cell.strip() for cell in row] for row in islice(reader, HEAD_ROWS)]
        except csv.Error:  # a whole line of a wide table as one cell
            return []

    best, best_share = "\x1f", 0.0  # a single column has no separator
    for separator in filter(head.__contains__, _SEPARATORS):
        rows = [row for row in rows_by(separator) if any(row)]
        width, share = usual_width(rows)
        # The cells of a single column may hold spaces or decimal commas; its name seldom does.
        single = width == 2 and len(rows[0]) == 1 and all(map(is_number, rows[1][-1:]))
        if separator == " " and best_share < 0.5:
            single = share < 0.6 or (width == 2 and len(rows[0]) == 1 and not single)
        elif separator == " ":
            break
        if width > 1 and not (single and separator in ", ") and share > best_share + 0.2:
            best, best_share = separator, share
    return best, rows_by(best)


def _check_points(layout: Layout, samples: list[tuple[str, ...]]) -> None:
    """Refuse 987 beside 1.234 in a file of semicolons, where points often mark thousands."""
    for name, cells in zip(layout.names, samples, strict=False):
        grouped = next(filter(_GROUPED_BY_POINT.fullmatch, cells), None)
        if grouped and any(map(str.isdecimal, cells)):
            raise EvographError(
                f"Column {name!r} has {grouped!r}, where the point may mark decimals or thousands. "
                "Give the decimal mark: decimal='.' or ','."
            )


def _are_measurements(cells: tuple[str, ...]) -> bool:
    """Tell whether a column starts with numbers, and not with just a few that may be levels."""
    distinct = list(dict.fromkeys(cells).keys() - MISSING_NUMBERS)
    return len(distinct) > min(10, len(cells) // 2) and all(map(is_number, distinct[:5]))


def _without_padding(content: bytes, separator: str, head: str) -> bytes:
    """Remove the spaces that the parser would take for empty cells, or that hide a quote."""
    if separator == " ":
        content = content.replace(b"\t", b" ")
        while b"  " in content:
            content = content.replace(b"  ", b" ")
        for end in (b"\n", b"\r"):
            content = content.replace(b" " + end, end).replace(end + b" ", end)
        return content.strip(b" ")
    if re.search(f'(^|[{separator}]) +"', head, re.MULTILINE):
        return re.sub(
            rb'(?m)("[^"]*")|(?:^|(?<=[%b])) +(?=")' % separator.encode(), rb"\1", content
        )
    return content


def _parse(
    content: bytes,
    separator: str,
    layout: Layout,
    places: list[int],
    numeric: set[int],
    decimal: str | None,
    markers: Collection[str] | None,
) -> pd.DataFrame:
    """Give the cells: numbers where a whole column is plainly so, and otherwise text."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    width, misfits = len(layout.names), []

    def set_misfit_aside(row: Any) -> str:
        misfits.append((row.number, row.text))
        return "skip" if len(misfits) < 10_000 else "error"

    coded = pa.dictionary(pa.int32(), pa.string())
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(width))),
                skip_rows_after_names=layout.start,
                block_size=max(2**22, 8192 * width),
                use_threads=False,  # so that a faulty row comes with its number
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=set_misfit_aside,
            ),
            arrow_csv.ConvertOptions(
                include_columns=list(map(str, places)),
                column_types={str(j): coded for j in places if j not in numeric},
                null_values=list(MISSING_NUMBERS if markers is None else {"", *markers}),
                decimal_point=decimal or ".",
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        _check_misfits(misfits, separator, layout, last=2**62)
        raise EvographError(f"The file cannot be parsed: {error}.") from error
    numbers = pd.RangeIndex(layout.start + 1, layout.start + 1 + len(table) + len(misfits))
    rows = numbers.difference([number for number, _ in misfits]) if misfits else numbers
    cells: pd.DataFrame = table.to_pandas(split_blocks=True, self_destruct=True, use_threads=False)
    cells = cells.set_axis(places, axis=1).set_axis(rows, axis=0)
    if misfits:
        data = to_table(cells, layout, decimal).frame
        _check_misfits(misfits, separator, layout, last=data.index.max() if len(data) else 0)
    return cells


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
