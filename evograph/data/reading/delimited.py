"""Tables in text files, with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
import re
from functools import cache
from itertools import islice, zip_longest
from typing import Any

from evograph.data.limits import check_size
from evograph.data.numerals import MISSING_NUMBERS, is_number, table_mark
from evograph.data.reading.layout import (
    HEAD_ROWS,
    Layout,
    find_layout,
    to_table,
    usual_width,
    with_names_cut,
)
from evograph.data.reading.options import ReadOptions
from evograph.data.reading.parsing import parse_cells
from evograph.data.table import Table
from evograph.foundation.errors import EvographError

__all__ = ["read_delimited"]

_SEPARATORS = "\t;|, "
_HEAD_BYTES = 2**17
_GROUPED_BY_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_delimited(content: bytes, options: ReadOptions) -> Table:
    """Parse UTF-8. A table past the limits gives the wanted columns only."""
    wanted, decimal = options.wanted, options.decimal
    head = _head(content)
    if "\0" in head:
        raise EvographError(
            "The file is not a table as text, Excel, Parquet, Stata or SPSS. If it is UTF-16 "
            "without a byte-order mark, pass encoding='utf-16-le'."
        )
    separator, rows = _split(head)
    layout = find_layout(rows if options.header is False else with_names_cut(rows), options.header)
    places = [j for j, name in enumerate(layout.names) if wanted is None or name in wanted]
    lines = content.count(b"\n") if len(content) > 2**28 else 0
    check_size(lines, sum(bool(layout.names[j]) for j in places))
    if len(layout.names) <= 1000 or not places:
        places = list(range(len(layout.names)))  # the others may show that it is a frequency table
    body = (row for row in rows[layout.start :] if any(row))
    samples = list(zip_longest(*body, fillvalue=""))[: len(layout.names)]
    if not samples:
        raise EvographError("The table is empty: it has names but no rows.")

    def is_declared(place: int) -> bool:
        return (layout.names[place] or f"X{place + 1}") in options.discrete

    # A mark needs proof only if there is doubt, and wide files take long to look through.
    if decimal is None and (separator == ";" or any("," in "".join(cells) for cells in samples)):
        decimal = table_mark(samples)
        if decimal is None and separator == ";":
            _check_points(layout, [() if is_declared(j) else c for j, c in enumerate(samples)])
    kinds = enumerate(map(_number_type, samples))
    numeric = {j: kind for j, kind in kinds if kind and not is_declared(j)}
    content = _without_padding(content, separator, head)
    cells = parse_cells(content, separator, layout, places, numeric, decimal, options.markers)
    unread = sorted(set(layout.names) - {layout.names[j] for j in places})
    return to_table(cells, layout, decimal)._replace(unread=tuple(unread))


def _head(content: bytes) -> str:
    """Give whole lines from the top: at least twenty, or all."""
    end = 0
    for _ in range(20):
        end = content.find(b"\n", end) + 1 or len(content)
    return content[: content.find(b"\n", max(end, _HEAD_BYTES)) + 1 or len(content)].decode()


def _split(head: str) -> tuple[str, list[list[str]]]:
    """Choose the separator that cuts the most rows to one width, and give the first rows."""

    @cache
    def rows_by(separator: str) -> list[list[str]]:
        lines: Any = io.StringIO(head, newline=None)
        if separator == " ":
            lines = (" ".join(line.split()) for line in lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            return [list(map(str.strip, row)) for row in islice(reader, HEAD_ROWS)]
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
    if best == "\t" and " " in head and _mixes_tabs_and_spaces(rows_by("\t"), rows_by(" ")):
        best = " "
    return best, rows_by(best)


def _mixes_tabs_and_spaces(by_tabs: list[list[str]], by_either: list[list[str]]) -> bool:
    """Tell whether some rows amid the table have their width only if spaces separate too."""
    width = usual_width(by_tabs)[0]
    fitting = [place for place, row in enumerate(by_tabs) if len(row) == width]
    body = slice(fitting[0], fitting[-1] + 1)
    tabs, either = ({len(row) for row in rows[body] if any(row)} for rows in (by_tabs, by_either))
    return tabs != either == {width}


def _check_points(layout: Layout, samples: list[tuple[str, ...]]) -> None:
    """Refuse 987 beside 1.234 in a file of semicolons, where points often mark thousands."""
    for name, cells in zip(layout.names, samples, strict=False):
        grouped = next(filter(_GROUPED_BY_POINT.fullmatch, cells), None)
        if grouped and any(map(str.isdecimal, cells)):
            raise EvographError(
                f"Column {name!r} has {grouped!r}, where the point may mark decimals or thousands. "
                "Give the decimal mark: decimal='.' or ','."
            )


def _number_type(cells: tuple[str, ...]) -> str | None:
    """Guess a column's type from its first cells. None leaves them as text, to be read by level."""
    distinct = dict.fromkeys(cells)
    given = [cell for cell in distinct if cell not in MISSING_NUMBERS]
    if len(given) > min(10, len(cells) // 2):
        return "float64" if all(map(is_number, given[:5])) else None
    digits = len(given) > 1 and all(len(cell) == 1 and cell.isdecimal() for cell in given)
    return "int16" if digits and "None" not in distinct else None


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
