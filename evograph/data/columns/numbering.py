"""Numbering the variables by their data, so that a table's layout cannot sway a search."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from evograph.data.columns.levels import Factor
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.errors import quote

__all__ = ["number_continuous", "number_discrete"]

_DIGITS = 8


def number_continuous(names: Sequence[Hashable], values: Floats, correlation: Floats) -> Ints:
    """Order variables by their squared correlations, then their tails, then their names."""
    strength = np.einsum("ij,ij->i", correlation, correlation).round(_DIGITS)
    order = strength.argsort()
    ranked = strength[order]
    if (ranked[1:] == ranked[:-1]).any():
        tails = np.square(np.square(values)).sum(axis=1) / max(values.shape[1], 1)
        return np.lexsort(([repr(name) for name in names], tails.round(_DIGITS - 3), strength))
    return np.asarray(order, np.int64)


def number_discrete(
    factors: dict[Hashable, Factor], values: Floats, weights: Floats | None, notes: list[str]
) -> list[Hashable]:
    """Order variables by their margins, then their ties to the rest, then their names.

    Duplicate variables have equal margins, so they are found and noted on the way.
    """
    totals = {name: factor.totals(weights) for name, factor in factors.items()}
    by_margin: dict[tuple[float, ...], list[Hashable]] = defaultdict(list)
    for name, counts in totals.items():
        by_margin[len(counts), *np.sort(counts).tolist()].append(name)
    if tied := [names for _, names in sorted(by_margin.items()) if len(names) > 1]:
        # How usual each row is, by a measure that ignores the order of columns and of levels.
        usualness = np.einsum("ij,ij->j", values, values)
        for name, factor in factors.items():
            usualness += np.sqrt(totals[name] / totals[name].sum()).take(factor.codes)
        usualness = np.square(usualness / usualness.max()) * (1 if weights is None else weights)

        def association(name: Hashable) -> tuple[float, str]:
            explained = np.square(factors[name].totals(usualness)) / totals[name]
            return round(float(explained.sum() / totals[name].sum()), _DIGITS + 3), repr(name)

        for names in tied:
            names.sort(key=association)
            notes += _note_duplicates(names, factors)
    return [name for margin in sorted(by_margin) for name in by_margin[margin]]


def _note_duplicates(names: list[Hashable], factors: dict[Hashable, Factor]) -> list[str]:
    by_partition: dict[bytes, list[Hashable]] = defaultdict(list)
    for name in names:
        codes = factors[name].codes
        by_partition[pd.factorize(codes)[0].astype(codes.dtype).tobytes()].append(name)
    return [
        f"{quote(same)} are duplicates, so the data cannot tell which of them an edge belongs to."
        for same in by_partition.values()
        if len(same) > 1
    ]
