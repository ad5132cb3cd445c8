"""Reading a table from a file."""

import os
from collections.abc import Hashable, Sequence

import pandas as pd

from evograph.data.covariance import Covariance
from evograph.data.table import Table

__all__ = ["read_file"]


def read_file(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[Hashable] | None,
    decimal: str | None,
    header: bool | None,
    sheet: str | int | None,
) -> Table | Covariance:
    """Read a CSV file."""
    return Table(pd.read_csv(path, keep_default_na=False), True, decimal)
