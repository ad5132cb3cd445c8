"""Reading a table from a file, whose content and not its name says what kind it is."""

import os
from collections.abc import Collection, Hashable, Iterable

lazy import pyarrow as pa
lazy from pyarrow import parquet

from evograph.data.covariance import Covariance
from evograph.data.limits import check_size
from evograph.data.reading.delimited import read_delimited
from evograph.data.reading.workbooks import read_workbook
from evograph.data.table import Table, with_named_index
from evograph.foundation.errors import EvographError
from evograph.foundation.reading import read_bytes

__all__ = ["read_file"]

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(
    path: str | os.PathLike[str],
    *,
    wanted: Iterable[Hashable] | None,
    missing_values: Collection[object] | None,
    decimal: str | None,
    header: bool | None,
    sheet: str | int | None,
) -> Table | Covariance:
    """Read text, a workbook or Parquet. Of a wide file, only the ``wanted`` columns are kept."""
    content = read_bytes(path)
    names = None if wanted is None else set(map(str, wanted))
    try:
        if content.startswith(_WORKBOOKS):
            return read_workbook(content, sheet, decimal, header)
        if sheet is not None:
            raise EvographError("The file is not a workbook, so it has no sheets.")
        if content.startswith(b"PAR1") and b"\0" in content[:1000]:
            return _read_parquet(content, names, decimal)
        markers = None if missing_values is None else set(map(str, missing_values))
        return read_delimited(content, names, decimal, header, markers)
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None


def _read_parquet(content: bytes, wanted: set[str] | None, decimal: str | None) -> Table:

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        names = file.schema_arrow.names
        chosen = [name for name in names if wanted is None or name in wanted]
        check_size(file.metadata.num_rows, len(chosen))
        table = file.read(chosen if chosen and len(names) > 1000 else None)
        return Table(with_named_index(table.to_pandas()), decimal=decimal)
    except (pa.ArrowException, OSError) as error:
        raise EvographError(f"The file cannot be read as Parquet: {error}") from error
