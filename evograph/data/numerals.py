"""Numbers, dates and missing cells as people write them."""

import math
import re
from collections.abc import Iterable, Sequence

__all__ = [
    "MISSING_NUMBERS",
    "is_date",
    "is_number",
    "missing_levels",
    "parse_number",
    "proven_mark",
    "table_mark",
]

_MISSING_LEVELS = frozenset(
    {"", "*", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
)
MISSING_NUMBERS = _MISSING_LEVELS | {"na", "n.a.", "None", ".", "-", "--", "\u2013", "\u2014"}
"""What stands for a missing cell among numbers. Among words, several of these are levels."""

_PLACES = frozenset({"AF", "APAC", "AS", "EMEA", "EU", "LATAM", "OC", "SA", "US", "ZA"})


def _numeral(mark: str, grouping: str) -> re.Pattern[str]:
    separator = rf"[{grouping}'\u2019\s]"
    return re.compile(
        rf"""(?P<bracket>\()? (?P<sign>[-+\u2212\u2013])? (?:[$€£¥]\s?(?P<inner_sign>-)?)?
        (?=[{mark}]?\d)
        (?P<whole>\d* | [1-9]\d{{0,2}} (?:{separator}\d\d)* (?:{separator}\d{{3}})+)
        (?:[{mark}](?P<fraction>\d*))? (?P<exponent>[eE][-+]?\d+)?
        (?:\s?(?P<unit>[%$€£¥]))? (?(bracket)\))""",
        re.VERBOSE,
    )


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
_NON_DIGITS = re.compile(r"\D")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s?([ap]m)?\s?(z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"""( \d{{4}}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}
    | (19|20)\d\d-(0\d|1[0-2]) | (\d\d?\.?[-\s])?{_MONTH}[-\s](\d\d?,?\s)?(\d\d){{1,2}}
    ) ([t,\s]+{_TIME})? | {_TIME}""",
    re.VERBOSE | re.IGNORECASE,
)


def parse_number(text: str, mark: str) -> float:
    """Read a number with the given decimal mark, or give NaN.

    Examples
    --------
    >>> parse_number("1.234,5", ","), parse_number("($1,200)", "."), parse_number("1,5", ".")
    (1234.5, -1200.0, nan)
    """
    match = _NUMERALS[mark].fullmatch(text)
    if match is None:
        return float(text) if _INFINITY.fullmatch(text) else math.nan
    bracket, sign, inner_sign, whole, fraction, exponent, unit = match.groups("")
    size = float(f"{_NON_DIGITS.sub('', whole)}.{fraction}{exponent}")
    size /= 100 if unit == "%" else 1
    return -size if bracket or inner_sign or sign not in "+" else size


def is_number(text: str) -> bool:
    """Tell whether the text is a number with either decimal mark."""
    return any(numeral.fullmatch(text) for numeral in _NUMERALS.values())


def is_date(text: str) -> bool:
    """Tell whether the text is a date or a time of day."""
    return _DATE.fullmatch(text) is not None


def proven_mark(cells: Iterable[str]) -> str | None:
    """Give the decimal mark under which more of a column's cells are numbers, if there is one.

    Examples
    --------
    >>> proven_mark(["2,500", "0,25"]), proven_mark(["2,500", "17"])
    (',', None)
    """
    point, comma = _NUMERALS["."].fullmatch, _NUMERALS[","].fullmatch
    lead = sum(bool(point(cell)) - bool(comma(cell)) for cell in cells)
    return "." if lead > 0 else "," if lead < 0 else None


def table_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """Give the decimal mark that some columns of numbers prove and none contradicts."""
    numeric = (cells for cells in columns if 2 * sum(map(is_number, cells)) > sum(map(bool, cells)))
    marks = set(map(proven_mark, numeric)) - {None}
    return marks.pop() if len(marks) == 1 else None


def missing_levels(labels: Iterable[object]) -> frozenset[str]:
    """Give what stands for a missing cell in a file's column of these words."""
    present = set(labels)
    # Beside other places NA is North America or Namibia, and beside ** a star is a rating.
    return _MISSING_LEVELS - {"NA" if present & _PLACES else None, "*" if "**" in present else None}
