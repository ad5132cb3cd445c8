"""Missing cells and one-off answers, and what is left of a table without them."""

from collections.abc import Hashable

import numpy as np

from evograph.data.columns.levels import Factor
from evograph.data.columns.types import Columns, is_constant
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError

__all__ = ["MISSING_LEVEL", "MISSING_RULES", "handle_missing", "one_off_levels"]

MISSING_RULES = ("keep", "few", "drop", "level")

_MOST_LOST = 0.1
MISSING_LEVEL = "(missing)"
_FEWEST_ROWS, _MOST_ONE_OFF = 50, 0.05


def one_off_levels(totals: Floats) -> list[int]:
    """List the levels seen once or twice, if two common ones hold nearly all the other rows.

    Each would cost a common level's parameters, for no evidence.
    """
    is_rare, n = (totals > 0) & (totals <= 2), totals.sum()
    if n < _FEWEST_ROWS or (totals > 4).sum() < 2 or totals[is_rare].sum() > _MOST_ONE_OFF * n:
        return []
    return list(map(int, np.flatnonzero(is_rare)))


def handle_missing(
    columns: Columns, weights: Floats | None, rule: str, notes: list[str]
) -> Floats | None:
    """Drop rows by the rule, then unused levels and constant columns; give the weights left."""
    if columns.complete:
        return weights
    if rule == "level":
        _make_gaps_levels(columns, notes)
    # A column that will not be modelled must not cost any rows.
    _set_constants_aside(columns)
    gaps = {name: f.codes < 0 for name, f in columns.factors.items() if f.codes.min() < 0}
    for row in np.flatnonzero(np.isnan(columns.values.max(axis=1))):
        gaps[columns.measured[row]] = np.isnan(columns.values[row])
    if not gaps:
        return weights
    if rule == "keep":
        if len(gaps) < len(columns.factors) + len(columns.measured):
            return weights
        kept = ~np.logical_and.reduce(list(gaps.values()))
        if not kept.all():
            notes.append(f"Dropped {np.count_nonzero(~kept):,} rows without any cell.")
            columns.keep_rows(kept)
        return None if weights is None else weights[kept]
    kept = ~np.logical_or.reduce(list(gaps.values()))
    sizes = np.ones(len(kept)) if weights is None else weights
    n, lost = int(sizes.sum()), int(sizes[~kept].sum())
    by_column = _list_counts({name: int(sizes[rows].sum()) for name, rows in gaps.items()})
    loss = f"{lost:,} of {n:,} {'rows' if weights is None else 'observations'} ({lost / n:.1%})"
    if lost == n or (rule != "drop" and lost > _MOST_LOST * n):
        ways = ["leave out the worst columns with exclude=[...]", "fill the cells in first"]
        if rule != "level" and gaps.keys() & columns.factors.keys():
            ways.insert(0, "pass missing='level' to make a gap in a discrete column a level")
            ways.append("pass missing_values=[] if a cell such as NA is a real level")
        if lost < n:
            ways.insert(0, "pass missing='drop' to use the complete rows all the same")
        ways.append("use every row, with the default family, score and rule for missing cells")
        raise EvographError(
            f"{loss} have missing cells, and at most {_MOST_LOST:.0%} are dropped unasked. "
            f"Missing by column: {by_column}. You can {'; or '.join(ways)}."
        )
    notes.append(f"Dropped {loss} with missing cells: {by_column}.")
    columns.keep_rows(kept)
    _set_constants_aside(columns)
    return None if weights is None else weights[kept]


def _make_gaps_levels(columns: Columns, notes: list[str]) -> None:
    filled = {}
    for name, (codes, levels) in columns.factors.items():
        if levels and (gaps := codes < 0).any():
            labels = [*levels, MISSING_LEVEL]
            factor = Factor(np.where(gaps, len(levels), codes.astype(np.int32)), labels)
            columns.factors[name], filled[name] = factor.relabelled(labels), int(gaps.sum())
            columns.ordered[name] = False
    if filled:
        notes.append(f"Missing cells became the level {MISSING_LEVEL!r}: {_list_counts(filled)}.")


def _set_constants_aside(columns: Columns) -> None:
    for name, factor in list(columns.factors.items()):
        used = factor.totals(None) > 0
        if used.sum() < 2:
            columns.set_aside[name] = "constant" if used.any() else "empty"
            del columns.factors[name]
        elif not used.all():
            labels = [level if used[code] else None for code, level in enumerate(factor.levels)]
            columns.factors[name] = factor.relabelled(labels)
    if (constant := is_constant(columns.values)).any():
        columns.set_aside |= {columns.measured[row]: "constant" for row in np.flatnonzero(constant)}
        columns.measured = [columns.measured[row] for row in np.flatnonzero(~constant)]
        columns.values = columns.values[~constant]


def _list_counts(counts: dict[Hashable, int], most: int = 12) -> str:
    worst = sorted(counts, key=lambda name: (-counts[name], str(name)))
    rest = f" and {len(worst) - most} more columns" if len(worst) > most else ""
    return ", ".join(f"{counts[name]:,} in {name!r}" for name in worst[:most]) + rest
