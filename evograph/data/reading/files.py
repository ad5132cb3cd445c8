"""Reading a table from a file, whose content and not its name says what kind it is."""

import os
from collections.abc import Collection, Hashable, Iterable

lazy import pyarrow as pa
lazy from pyarrow import parquet

from evograph.data.covariance import Covariance, parse_covariance
from evograph.data.limits import check_size
from evograph.data.reading.delimited import read_delimited
from evograph.data.reading.dialects import with_doubled_quotes, without_annotations
from evograph.data.reading.labelled import SPSS_START, STATA_START, read_spss, read_stata
from evograph.data.reading.options import ReadOptions
from evograph.data.reading.workbooks import read_workbook
from evograph.data.table import Table, with_named_index
from evograph.foundation.errors import EvographError
from evograph.foundation.reading import read_bytes, to_utf8

__all__ = ["read_file"]

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(
    path: str | os.PathLike[str],
    *,
    wanted: Iterable[Hashable] | None,
    discrete: Iterable[Hashable] | None,
    continuous: Iterable[Hashable] | None,
    missing_values: Collection[object] | None,
    decimal: str | None,
    header: bool | None,
    sheet: str | int | None,
    encoding: str | None,
) -> Table | Covariance:
    """Read text, a workbook, Parquet, Stata or SPSS. `ReadOptions` describes the options."""
    content = read_bytes(path)
    options = ReadOptions(
        wanted=None if wanted is None else set(map(str, wanted)),
        discrete=set(map(str, discrete or ())),
        continuous=set(map(str, continuous or ())),
        markers=None if missing_values is None else set(map(str, missing_values)),
        decimal=decimal,
        header=header,
        sheet=sheet,
        encoding=encoding,
    )
    try:
        if content.startswith(_WORKBOOKS):
            return read_workbook(content, sheet, decimal, header)
        if sheet is not None:
            raise EvographError("The file is not a workbook, so it has no sheets.")
        if content.startswith(b"PAR1") and b"\0" in content[:1000]:
            return _read_parquet(content, options.wanted, decimal)
        if STATA_START.match(content):
            return read_stata(content, options)
        if SPSS_START.match(content):
            return read_spss(content, options)
        notes: list[str] = []
        content = with_doubled_quotes(to_utf8(content, encoding, notes))
        content = without_annotations(content, notes)
        source = parse_covariance(content) or read_delimited(content, options)
        return source._replace(notes=(*notes, *source.notes))
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None


def _read_parquet(content: bytes, wanted: Collection[str] | None, decimal: str | None) -> Table:
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        names = file.schema_arrow.names
        chosen = [name for name in names if wanted is None or name in wanted]
        check_size(file.metadata.num_rows, len(chosen))
        table = file.read(chosen if chosen and len(names) > 1000 else None)
        parsed = set(table.column_names)
        unread = tuple(name for name in names if name not in parsed)
        return Table(with_named_index(table.to_pandas()), decimal=decimal, unread=unread)
    except (pa.ArrowException, OSError) as error:
        raise EvographError(f"The file cannot be read as Parquet: {error}") from error
