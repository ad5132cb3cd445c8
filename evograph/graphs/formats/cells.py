"""The cells of an edge list or a matrix."""

import csv
import io
import math
import re
from collections.abc import Hashable, Iterable

from evograph.foundation.errors import EvographError

__all__ = ["from_csv", "guarded", "to_csv", "weight_in"]

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_NEEDS_GUARD = re.compile(r"'*[-=+@\s]")
_WORDS = {"": 0.0, "false": 0.0, "true": 1.0}


def weight_in(cell: str) -> float:
    """Read a number with either decimal mark, or a truth value. Other text gives NaN."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _WORDS.get(cell.lower(), math.nan)


def guarded(name: Hashable) -> str:
    """Give a name as a cell that no spreadsheet will run."""
    return f"'{name}" if _NEEDS_GUARD.match(str(name)) else str(name)


def to_csv(rows: Iterable[Iterable[str]]) -> str:
    """Join cells by commas."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def from_csv(text: str) -> list[list[str]]:
    """Give the rows that hold anything, cut by the separator that every one of them has."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", text).splitlines() if line.strip(' ,;|\t"')]
    separator = max(",\t;|", key=lambda mark: sum(mark in line for line in lines))
    source: Iterable[str] = io.StringIO(text, newline=None)
    if 2 * sum(separator in line for line in lines) < len(lines):
        separator, source = " ", (" ".join(line.split()) for line in source)
    try:
        cut = list(csv.reader(source, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise EvographError(f"The file is not a table: {error}.") from error
    rows = [list(map(str.strip, row)) for row in cut]
    if "'" in text:
        rows = [list(map(_unguarded, row)) for row in rows]
    rows = [row for row in rows if any(row) and not row[0].startswith("```")]
    if not rows:
        raise EvographError("The file is empty.")
    while rows and not any(row[-1] for row in rows):
        rows = [row[:-1] for row in rows]  # a separator ends every line
    return rows


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell
