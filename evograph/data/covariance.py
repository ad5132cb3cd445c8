"""Covariance matrices given in place of rows."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evograph.data.limits import check_size
from evograph.data.numerals import is_number, parse_number
from evograph.data.table import as_frame, check_distinct
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, check_count, quote

__all__ = ["Covariance", "as_covariance", "parse_covariance", "to_correlation"]

_ROUNDING = 1e-6
_HEADING = re.compile(rb"(?i)\s*/covariance\b[\s,;]*")
_TETRAD_START = re.compile(rb'\s*"?(\d+)"?[ \t,;]*[\r\n]\s*([^\r\n]+)[\r\n]\s*(.+)')
_QUOTED = re.compile(r'"[^"]*"')


class Covariance(NamedTuple):
    """A covariance matrix whose divisor is the number of observations, ``n``."""

    names: list[Hashable]
    matrix: Floats
    n: int
    notes: tuple[str, ...] = ()


def as_covariance(data: Any, n: int, names: Sequence[Hashable] | None, ddof: int) -> Covariance:
    """Check the shape and names of a matrix whose divisor is ``n - ddof``."""
    check_count("ddof", ddof)
    check_count("n", n, max(2, ddof + 1))
    frame = as_frame(data)
    check_size(*frame.shape)
    if frame.empty or frame.shape[0] != frame.shape[1]:
        raise EvographError(f"A covariance matrix must be square, not of shape {frame.shape}.")
    labels: list[Hashable] = list(frame.columns.tolist() if names is None else names)
    if len(labels) != len(frame):
        raise EvographError(f"There are {len(labels)} names for {len(frame)} variables.")
    check_distinct(labels)
    if frame.columns.is_unique and set(frame.index) == set(frame.columns):
        frame = frame.reindex(frame.columns)
    try:
        matrix = frame.to_numpy(np.float64)
    except (TypeError, ValueError) as error:
        raise EvographError(f"A covariance matrix must hold numbers: {error}.") from error
    return Covariance(labels, matrix * ((n - ddof) / n), int(n))


def parse_covariance(content: bytes) -> Covariance | None:
    """Read Tetrad's covariance format: n, the names, then a lower triangle or a whole matrix.

    Give None for text that does not start like that.
    """
    heading = _HEADING.match(content)
    start = _TETRAD_START.match(content, heading.end() if heading else 0)
    if start is None and heading:
        raise EvographError("/covariance should be followed by n, the names and the matrix.")
    if start is None:
        return None

    names = _split(start[2].decode())
    if not heading and all(map(is_number, names)):
        return None
    check_size(len(names), len(names))
    lines = content[start.start(3) :].decode().splitlines()
    has_commas = _separator(start[2].decode()) == ","
    rows = [cells for line in lines if (cells := _split_numbers(line, has_commas))]
    size, triangle = len(names), bool(rows) and len(rows[0]) == 1
    if not (heading or triangle) and len(rows) != size:
        return None  # a table under a title that is a number
    if len(rows) != size:
        raise EvographError(f"The covariance matrix has {size} names but {len(rows)} rows.")
    matrix = np.zeros((size, size))
    for place, (name, cells) in enumerate(zip(names, rows, strict=True)):
        numbers = [parse_number(cell.replace(",", "."), ".") for cell in cells]
        length = place + 1 if triangle else size
        if len(numbers) != length or np.isnan(numbers).any():
            raise EvographError(
                f"The covariances of {name!r} should be {length} numbers, not {quote(cells)}."
            )
        matrix[place, :length] = numbers
    whole = matrix + np.tril(matrix, -1).T if triangle else matrix
    return as_covariance(whole, int(start[1]), names, ddof=1)


def _separator(line: str) -> str:
    bare = _QUOTED.sub("", line).strip()
    return next((mark for mark in "\t;," if mark in bare), " ")


def _split(line: str) -> list[str]:
    cells = re.findall(f' *"([^"]*)"|([^{_separator(line)}]+)', line)
    return [name for quoted, bare in cells if (name := (quoted or bare).strip())]


def _split_numbers(line: str, has_commas: bool) -> list[str]:
    """Cut a row at any separator. A comma is a decimal mark unless it separates the names."""
    return [cell.strip('" ') for cell in re.findall(rf'"[^"]+"|[^\s";{"," * has_commas}]+', line)]


def to_correlation(names: Sequence[Hashable], matrix: Floats) -> tuple[Floats, Floats]:
    """Give the standard deviations and correlations, refusing a matrix that no data can have."""

    def refuse(faults: Any, fault: str) -> None:
        if faults.any():
            pair = quote(dict.fromkeys(names[i] for i in np.argwhere(faults)[0]))
            raise EvographError(f"The covariance matrix {fault} at {pair}.")

    refuse(~np.isfinite(matrix), "has a missing or infinite value")
    refuse(matrix.diagonal() < 0, "has a negative variance")
    scales = np.sqrt(matrix.diagonal())
    correlation = matrix / scales / scales[:, None]
    refuse(np.abs(correlation - correlation.T) > _ROUNDING, "is not symmetric")
    refuse(np.abs(correlation) > 1 + _ROUNDING, "implies a correlation beyond 1")
    correlation = (correlation + correlation.T) / 2
    np.fill_diagonal(correlation, 1.0)
    try:
        np.linalg.cholesky(correlation + _ROUNDING * np.eye(len(names)))
    except np.linalg.LinAlgError:
        loadings = np.abs(np.linalg.eigh(correlation).eigenvectors[:, 0])
        involved = quote(names[i] for i in np.flatnonzero(loadings > loadings.max() / 3).tolist())
        raise EvographError(
            f"The covariance matrix is not positive semidefinite, chiefly among {involved}. Look "
            "for a mistyped entry, coarse rounding, or pairs computed from different rows."
        ) from None
    return scales, correlation
