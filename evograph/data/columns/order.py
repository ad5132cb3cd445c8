"""Which discrete columns have an order, and what it is."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from evograph.data.columns.types import Columns
from evograph.data.table import Table
from evograph.foundation.errors import EvographError, quote

__all__ = ["Ordinal", "note_orders"]

type Ordinal = Sequence[Hashable] | Mapping[Hashable, Sequence[Any] | None]


def note_orders(
    columns: Columns, table: Table, ordinal: Ordinal, discrete: Collection[Hashable]
) -> None:
    """Say of each discrete column whether it is ordered, and put its levels in any given order."""
    for name, factor in columns.factors.items():
        dtype = None if table.untyped else table.frame[name].dtype
        is_declared = isinstance(dtype, pd.CategoricalDtype)
        are_numbers = all(isinstance(level, int | float) for level in factor.levels)
        if name in ordinal:
            columns.ordered[name] = True
            if isinstance(ordinal, Mapping) and (order := ordinal[name]) is not None:
                places = {str(level): place for place, level in enumerate(order)}
                if absent := [level for level in factor.levels if str(level) not in places]:
                    raise EvographError(f"The order given for {name!r} lacks {quote(absent)}.")
                levels = sorted(factor.levels, key=lambda level: places[str(level)])
                ranked = factor.relabelled(list(map(levels.index, factor.levels)), sort=True)
                columns.factors[name] = ranked._replace(levels=levels)
            elif not (are_numbers or is_declared or len(factor.levels) < 3):
                raise EvographError(
                    f"The levels of {name!r} are text, so give their order: "
                    f"ordinal={{{name!r}: {list(factor.levels)!r}}}, rearranged from low to high."
                )
        elif name in discrete:
            columns.ordered[name] = False
        elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            columns.ordered[name] = True
        elif len(factor.levels) > 2 and (is_declared or not are_numbers):
            columns.ordered[name] = False
