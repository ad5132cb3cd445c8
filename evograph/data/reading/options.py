"""What a caller says about how to read a file."""

from collections.abc import Collection
from typing import NamedTuple

__all__ = ["ReadOptions"]


class ReadOptions(NamedTuple):
    """The options of `Dataset` that bear on a file, with every name and cell as text.

    Attributes
    ----------
    wanted
        The columns that will be used, or None for all. Of a wide file, only these are kept.
    discrete
        Columns whose cells are categories, however much they look like numbers.
    continuous
        Columns whose codes are measurements, whatever their labels.
    markers
        The cells that mean missing, or None for the usual ones.
    """

    wanted: Collection[str] | None
    discrete: Collection[str]
    continuous: Collection[str]
    markers: Collection[str] | None
    decimal: str | None
    header: bool | None
    sheet: str | int | None
    encoding: str | None
