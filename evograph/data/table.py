"""A table before its columns are typed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evograph.foundation.errors import EvographError, quote, suggest

__all__ = ["Table", "as_frame", "as_list", "check_distinct", "check_known", "with_named_index"]


class Table(NamedTuple):
    """Cells, and what their source says about how to read them.

    Attributes
    ----------
    frame
        The cells. Messages call a row by its label, which for a file is its number there.
    untyped
        Whether the source has no types, so that text may stand for a number or a missing cell.
    decimal
        The decimal mark, where it is known.
    notes
        What the reader skipped or assumed.
    unread
        The names of a wide file's columns that were not asked for, and so not parsed.
    """

    frame: pd.DataFrame
    untyped: bool = False
    decimal: str | None = None
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()


def as_frame(data: Any) -> pd.DataFrame:
    """Turn an array, a mapping of columns, or a Polars or Arrow table into a DataFrame."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return with_named_index(data.to_frame())  # as value_counts gives
    if hasattr(data, "to_pandas"):
        return pd.DataFrame(data.to_pandas())
    wanted = "Expected a DataFrame, a 2-D array or the path of a file"
    if not isinstance(data, Mapping | Sequence) and not hasattr(data, "__array__"):
        raise EvographError(f"{wanted}, not {type(data).__name__}.")
    try:
        return pd.DataFrame(data, copy=False)
    except (TypeError, ValueError) as error:
        raise EvographError(f"{wanted}: {error}.") from error


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Make columns of the index's levels that have names of their own."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def check_distinct(names: Sequence[Hashable]) -> None:
    """Refuse names that occur twice."""
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise EvographError(f"More than one column is called {quote(repeated)}. Rename them.")


def check_known(option: str, given: Iterable[object], names: Iterable[Hashable]) -> None:
    """Refuse a name that no column has."""
    known = dict.fromkeys(names)
    for name in given:
        if not isinstance(name, Hashable) or name not in known:
            hint = suggest(str(name), known) or f" The columns are {quote(known)}."
            raise EvographError(f"{option} names {name!r}, which is not a column.{hint}")


def as_list(given: Any) -> list[Any] | None:
    """List the one value or the several that an option gives, as plain Python values."""
    if given is None:
        return None
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = given if several else [given]
    return [value.item() if isinstance(value, np.generic) else value for value in values]
