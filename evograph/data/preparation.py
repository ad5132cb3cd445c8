"""The steps from a table or a covariance matrix to the attributes of a `Dataset`."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evograph.data.columns.cells import CellReader
from evograph.data.columns.collinearity import check_collinearity, check_not_fixed_by_levels
from evograph.data.columns.copies import find_copies
from evograph.data.columns.frequencies import find_counts, note_possible_counts, read_counts
from evograph.data.columns.levels import Factor
from evograph.data.columns.missing import handle_missing, one_off_levels
from evograph.data.columns.moments import centre, check_scales, correlate, fill_with_means
from evograph.data.columns.numbering import number_continuous, number_discrete
from evograph.data.columns.order import Ordinal, note_orders
from evograph.data.columns.types import Columns, is_constant, type_columns
from evograph.data.covariance import Covariance, to_correlation
from evograph.data.limits import check_size
from evograph.data.table import Table, check_distinct, check_known
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, quote
lazy from evograph.data.dataset import Dataset

__all__ = [
    "Choices",
    "find_one_offs",
    "prepare_covariance",
    "prepare_table",
    "reweight",
    "without_missing",
]

_BLOCK_CELLS = 2**18


class Choices(NamedTuple):
    """The options of `Dataset` that apply once the cells are in memory."""

    columns: Sequence[Hashable] | None = None
    discrete: Sequence[Hashable] | None = None
    continuous: Sequence[Hashable] | None = None
    counts: Hashable | None = None
    missing: str = "keep"
    missing_values: Collection[object] | None = None
    ordinal: Ordinal | None = None
    copies: str = "once"
    exclude: Sequence[Hashable] | None = None


def prepare_table(dataset: Dataset, table: Table, choices: Choices) -> None:
    """Choose, type, check and number a table's columns, and fill the data set with them."""
    frame, notes = table.frame, list(table.notes)
    if frame.empty:
        raise EvographError("The table is empty.")
    header: list[Hashable] = list(frame.columns.tolist())
    names = _chosen(header, choices)
    check_size(len(frame), len(names))
    dataset.left_out = _left_out([*header, *table.unread], names)
    check_distinct(names)
    discrete, continuous = _declared_types(header, choices)
    ordinal = choices.ordinal or ()
    check_known("ordinal", ordinal, header)
    if both := [name for name in ordinal if name in continuous or name in (discrete or ())]:
        raise EvographError(f"{quote(both)} cannot be ordinal and discrete or continuous too.")
    reader = CellReader(table, choices.missing_values, notes)

    counts, weights = choices.counts, None
    if counts is None:
        declared = continuous.union(discrete or (), ordinal, choices.exclude or ())
        counts = find_counts(header, reader, declared)
    if counts is False:
        counts = None
    elif counts is not None:
        check_known("counts", [counts], header)
        check_distinct([name for name in header if name == counts])
        weights = read_counts(frame.iloc[:, header.index(counts)], reader)
        names = [name for name in names if name != counts]
        notes.append(
            f"Read as a frequency table: {counts!r} counts {weights.sum():,.0f} observations."
            + " Pass counts=False if it is a variable." * (choices.counts is None)
        )
        frame, weights = frame[weights > 0], weights[weights > 0]
    if len(names) < len(header):
        kept = set(names)
        frame = frame.iloc[:, [place for place, name in enumerate(header) if name in kept]]
    if not names:
        raise EvographError("The table has no column to model.")

    columns = type_columns(frame, names, reader, weights, discrete, continuous, ordinal)
    columns.index = frame.index
    note_orders(columns, table._replace(frame=frame), ordinal, discrete or ())
    _refuse_moments(columns.values)
    if counts is None and choices.counts is None and not continuous:
        note_possible_counts(columns, notes)
    if weights is None and choices.copies == "once" and (copies := find_copies(columns)).any():
        notes.append(
            f"{copies.sum():,} of {len(copies):,} rows are copies that chance cannot explain, so "
            "each counts once. Pass copies='keep' if they are separate observations."
        )
        columns.keep_rows(~copies)
    dataset.counts = counts
    _fill(dataset, names, columns, handle_missing(columns, weights, choices.missing, notes), notes)


def without_missing(dataset: Dataset, *, one_offs: bool) -> None:
    """Refill a copy of a data set with its complete rows, as the rule ``"few"`` leaves them."""
    first, notes = dataset.n_discrete, list(dataset.notes)
    values = dataset.measurements
    if values is None:
        values = dataset.values * dataset.scales[:, None] + dataset.means[:, None]
    factors = dict(
        zip(dataset.names, map(Factor, dataset.codes, dataset.levels, strict=True), strict=False)
    )
    columns = Columns(list(dataset.names[first:]), values.copy(), factors, dict(dataset.set_aside))
    columns.index = dataset.index
    orders = zip(dataset.names, dataset.ordered, strict=False)
    columns.ordered = {name: order for name, order in orders if order is not None}
    for node, rare in dataset.one_offs.items() if one_offs else ():
        name, levels = dataset.names[node], dataset.levels[node]
        notes.append(
            f"Taken for missing in {name!r}: the one-off {quote(levels[k] for k in rare)}."
        )
        labels = [None if code in rare else level for code, level in enumerate(levels)]
        factors[name] = factors[name].relabelled(labels)
    weights = None if dataset.n == len(dataset.weights) else dataset.weights
    weights = handle_missing(columns, weights, "few", notes)
    _fill(dataset, list(dataset.columns), columns, weights, notes)
    dataset.notes = tuple(dict.fromkeys(dataset.notes))


def find_one_offs(dataset: Dataset) -> dict[int, list[int]]:
    """List the one-off levels of each discrete variable that has any."""
    weights = None if dataset.n == len(dataset.weights) else dataset.weights
    factors = enumerate(map(Factor, dataset.codes, dataset.levels, strict=True))
    found = {n: one_off_levels(f.totals(weights)) for n, f in factors if len(f.levels) > 2}
    return {node: rare for node, rare in found.items() if rare}


def _fill(
    dataset: Dataset,
    names: list[Hashable],
    columns: Columns,
    weights: Floats | None,
    notes: list[str],
) -> None:
    """Check and number typed columns. For that alone, a missing measurement is its mean."""
    values, n_rows = columns.values, columns.values.shape[1]
    dataset.weights = np.ones(n_rows) if weights is None else weights
    dataset.n, dataset.has_rows, dataset.index = int(dataset.weights.sum()), True, columns.index
    if dataset.n < 2:
        raise EvographError("The table has only one complete row, and at least two are needed.")
    has_gaps = any(factor.codes.min() < 0 for factor in columns.factors.values())
    has_gaps = not columns.complete and (has_gaps or bool(np.isnan(values.sum())))
    given = dict(zip(columns.measured, values.copy(), strict=True)) if has_gaps else {}
    widening = fill_with_means(values, weights)[1] if has_gaps else 1.0
    means, scales = centre(values, weights)
    check_scales(columns.measured, scales)
    values *= 1 / scales[:, None]
    factors = number_discrete(columns.factors, values, weights, notes)
    dataset.levels = tuple(tuple(columns.factors[name].levels) for name in factors)
    dataset.ordered = tuple(map(columns.ordered.get, factors))
    dataset.codes = np.empty((len(factors), n_rows), np.int32)
    for node, name in enumerate(factors):
        dataset.codes[node] = columns.factors[name].codes
    correlation = correlate(values, weights)
    measured = _number(dataset, columns.measured, values, means, scales * widening, correlation)
    dataset.measurements = None
    if has_gaps:  # collinear columns then trouble only the families that drop rows, and check again
        dataset.measurements = np.reshape([given[name] for name in measured], values.shape)
        dataset.values = (dataset.measurements - dataset.means[:, None]) / dataset.scales[:, None]
    else:
        check_collinearity(measured, dataset.correlation, n_rows, dataset.values)
        check_not_fixed_by_levels([*factors, *measured], dataset.codes, dataset.values)
    _name(dataset, names, [*factors, *measured], columns.set_aside, notes)


def prepare_covariance(dataset: Dataset, covariance: Covariance, choices: Choices) -> None:
    """Choose, check and number the variables of a matrix, and fill the data set with them."""
    header, matrix, n, notes = covariance
    if _declared_types(header, choices)[0] or choices.counts not in (None, False):
        raise EvographError("A covariance matrix has neither discrete variables nor counts.")
    names = _chosen(header, choices)
    dataset.left_out = _left_out(header, names)
    constant = {header[place] for place in np.flatnonzero(~matrix.any(axis=1))}
    modelled = set(names) - constant
    places = [place for place, name in enumerate(header) if name in modelled]
    measured = [header[place] for place in places]
    scales, correlation = to_correlation(measured, matrix[np.ix_(places, places)])
    dataset.n, dataset.has_rows, dataset.counts = n, False, None
    dataset.levels, dataset.codes, dataset.weights = (), np.empty((0, 0), np.int32), np.empty(0)
    dataset.ordered, dataset.index, no_rows = (), pd.RangeIndex(0), np.empty((len(places), 0))
    measured = _number(dataset, measured, no_rows, np.zeros(len(places)), scales, correlation)
    check_collinearity(measured, dataset.correlation, n)
    _name(dataset, names, measured, dict.fromkeys(constant, "constant"), list(notes))


def reweight(dataset: Dataset, weights: Floats) -> None:
    """Replace, without changing them, the arrays that depend on the weights of the rows."""
    kept = weights > 0
    dataset.weights, dataset.n = weights[kept], int(weights.sum())
    dataset.codes = dataset.codes.compress(kept, axis=1)
    values = dataset.values = dataset.values.compress(kept, axis=1)
    dataset.index = dataset.index[kept]
    if dataset.measurements is not None:
        dataset.measurements = dataset.measurements.compress(kept, axis=1)
    constant = is_constant(values)
    missing, widening = fill_with_means(values, dataset.weights)
    shifts, spreads = centre(values, dataset.weights)
    values[constant], spreads[constant] = 0.0, 1.0
    values /= spreads[:, None]
    dataset.means = dataset.means + shifts * dataset.scales
    dataset.scales = dataset.scales * spreads * widening
    dataset.correlation = correlate(values, dataset.weights)
    if missing is not None:
        values /= widening[:, None]
        values[missing] = np.nan
    if constant.any():
        names = quote(dataset.names[dataset.n_discrete + row] for row in np.flatnonzero(constant))
        dataset.notes += (f"Constant in this resample: {names}.",)


def _refuse_moments(values: Floats) -> None:
    """Refuse a symmetric matrix, whose rows would pass for a few observations."""
    is_square = len(values) == values.shape[1] > 1
    if is_square and (np.diag(values) > 0).all() and np.allclose(values, values.T, atol=0):
        raise EvographError(
            "The table is a symmetric matrix, such as correlations, and not rows of "
            "observations. Give the sample size: eg.Dataset.from_covariance(matrix, n), or in "
            "a file a first line with n, above the names and the matrix."
        )


def _chosen(header: list[Hashable], choices: Choices) -> list[Hashable]:
    if choices.columns is None and not choices.exclude:
        return header
    check_known("columns", choices.columns or (), header)
    check_known("exclude", choices.exclude or (), header)
    chosen = set(header if choices.columns is None else choices.columns)
    chosen.difference_update(choices.exclude or ())
    return [name for name in header if name in chosen]


def _left_out(header: list[Hashable], names: list[Hashable]) -> tuple[Hashable, ...]:
    chosen = set(names)
    return tuple(name for name in header if name not in chosen)


def _declared_types(
    header: list[Hashable], choices: Choices
) -> tuple[set[Hashable] | None, set[Hashable]]:
    if choices.discrete or choices.continuous:
        check_known("discrete", choices.discrete or (), header)
        check_known("continuous", choices.continuous or (), header)
    discrete = None if choices.discrete is None else set(choices.discrete)
    continuous = set(choices.continuous or ())
    if discrete and (both := discrete & continuous):
        raise EvographError(f"{quote(sorted(both, key=str))} cannot be discrete and continuous.")
    return discrete, continuous


def _number(
    dataset: Dataset,
    names: list[Hashable],
    values: Floats,
    means: Floats,
    scales: Floats,
    correlation: Floats,
) -> list[Hashable]:
    """Store the continuous variables in their numbered order, and give their names in it."""
    order = number_continuous(names, values, correlation)
    width = _BLOCK_CELLS // (len(names) + 1)
    for start in range(0, values.shape[1], width):  # in blocks, to spare a long table a copy
        values[:, start : start + width] = values[order, start : start + width]
    dataset.values, dataset.means, dataset.scales = values, means[order], scales[order]
    dataset.correlation = correlation[order].take(order, axis=1, out=correlation, mode="clip")
    return [names[place] for place in order.tolist()]


def _name(
    dataset: Dataset,
    columns: list[Hashable],
    names: list[Hashable],
    set_aside: dict[Hashable, str],
    notes: list[str],
) -> None:
    dataset.columns, dataset.names = tuple(columns), tuple(names)
    dataset.set_aside = {name: set_aside[name] for name in columns if name in set_aside}
    by_reason: dict[str, list[Hashable]] = {}
    for name, reason in dataset.set_aside.items():
        by_reason.setdefault(reason, []).append(name)
    reasons = [f"Set aside as {reason}: {quote(group)}." for reason, group in by_reason.items()]
    if not names:
        raise EvographError(
            f"The table has no column to model. {' '.join(reasons)} Name a column in "
            "discrete=[...] or continuous=[...] to use it all the same."
        )
    dataset.notes = (*notes, *reasons)
