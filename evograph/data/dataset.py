"""A table, typed and checked, in the form that the scores read."""

import copy
import hashlib
import os
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evograph.data.columns.frequencies import are_counts
from evograph.data.columns.missing import MISSING_RULES
from evograph.data.columns.order import Ordinal
from evograph.data.covariance import as_covariance
from evograph.data.preparation import (
    Choices,
    find_one_offs,
    prepare_covariance,
    prepare_table,
    reweight,
    without_missing,
)
from evograph.data.reading.files import read_file
from evograph.data.table import Table, as_frame, as_list, check_known
from evograph.foundation.arrays import Bools, Codes, Floats, Ints
from evograph.foundation.errors import EvographError, check_choice, quote

__all__ = ["DataLike", "Dataset", "as_dataset"]

type DataLike = Dataset | pd.DataFrame | ArrayLike | str | os.PathLike[str]


class Dataset:
    """A table with each column typed as discrete or continuous.

    Variables are numbered with the discrete ones first, in an order that follows from the data
    and not from the table's layout, so that no result depends on column order or units.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, or the path of a file: delimited text (also gzipped), Excel,
        Parquet, Stata, SPSS, or Tetrad's data or covariance file.
    columns
        The columns to use. By default, all.
    exclude
        Columns to leave out.
    discrete
        The full list of discrete columns among the numeric ones. By default, those with two
        values, or with at most ten whole numbers that recur. A column named here is never set
        aside as an identifier or a date, and its levels have no order.
    ordinal
        Columns whose levels are in order, as an ordered categorical's are. For text, map the
        column to its levels: ``{"size": ["small", "medium", "large"]}``.
    continuous
        Columns that are measurements, whatever they look like.
    counts
        The column that says how many observations each row stands for. By default a frequency
        table is recognised by a name such as ``count`` or ``freq``; False prevents that.
    missing
        ``"keep"`` keeps incomplete rows for the default family, and is ``"few"`` for the others.
        ``"few"`` drops them if that loses at most 10%, and otherwise refuses the table. ``"drop"``
        drops any number. ``"level"`` is ``"few"`` after making the missing cells of each discrete
        column a level.
    copies
        ``"once"`` counts equal rows once if chance cannot explain them. ``"keep"`` counts all.
    missing_values
        The cells that mean missing, such as ``[-99, "refused"]``, in place of the usual markers.
        An empty cell is always missing.
    decimal
        ``"."`` or ``","``, for cells such as ``2,500`` that can be read either way.
    header
        Whether a file has a row of names. By default that is inferred.
    sheet
        The name of a workbook's sheet, or its position from 0.
    encoding
        A file's encoding, such as ``"cp1251"``. By default, text that is not Unicode is read as
        cp1252, with a note.

    Attributes
    ----------
    columns
        Every column but the counts, in the table's order.
    left_out
        The table's columns that the options ``columns`` and ``exclude`` left out.
    names
        The variables that are modelled, in their numbered order.
    n
        The number of observations.
    levels
        The observed levels of each discrete variable.
    codes
        Each row's level or -1, with shape (discrete variables, rows).
    ordered
        Whether each discrete variable's levels are in order, or None if the data must tell.
    values
        Standardised measurements or NaN, with shape (continuous variables, rows).
    measurements
        Those in the table's units if any cell is missing, and otherwise None.
    index
        The rows' labels.
    weights
        How many observations each row stands for.
    means, scales
        Each continuous variable's mean and standard deviation (divisor ``n``).
    correlation
        The correlation matrix of the continuous variables, with the mean for a missing cell.
    excluded
        By a variable's number, the rows that its local score leaves out. Usually there are none.
    has_rows
        False if only a covariance matrix was given.
    counts
        The column that the weights came from, or None.
    set_aside
        Why each column that is not modelled was set aside. It stays as an unconnected node.
    source, options
        The path that was read, or None, and the options that were given.
    notes
        Sentences on what was set aside, dropped or assumed.

    Examples
    --------
    >>> table = {"smoker": ["yes", "no", "no", "Yes"], "age": [61, 34, 47, 52], "site": [1] * 4}
    >>> dataset = eg.Dataset(table)
    >>> dataset
    <Dataset: 4 observations; 1 discrete, 1 continuous, 1 set aside>
    >>> dataset.describe()
    {'smoker': 'discrete', 'age': 'continuous', 'site': 'set aside'}
    """

    columns: tuple[Hashable, ...]
    left_out: tuple[Hashable, ...] = ()
    names: tuple[Hashable, ...]
    n: int
    levels: tuple[tuple[Any, ...], ...]
    codes: Codes
    ordered: tuple[bool | None, ...]
    values: Floats
    measurements: Floats | None = None
    index: pd.Index[Any]
    weights: Floats
    means: Floats
    scales: Floats
    correlation: Floats
    excluded: Mapping[int, Bools] = frozendict()
    has_rows: bool
    counts: Hashable | None
    set_aside: dict[Hashable, str]
    source: str | None
    options: dict[str, Any]
    notes: tuple[str, ...]

    def __init__(
        self,
        data: pd.DataFrame | ArrayLike | str | os.PathLike[str],
        *,
        columns: Sequence[Hashable] | None = None,
        exclude: Sequence[Hashable] | None = None,
        discrete: Sequence[Hashable] | None = None,
        ordinal: Ordinal | None = None,
        continuous: Sequence[Hashable] | None = None,
        counts: Hashable | None = None,
        missing: Literal["keep", "few", "drop", "level"] = "keep",
        copies: Literal["once", "keep"] = "once",
        missing_values: Collection[object] | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> None:
        check_choice("rule for missing cells", missing, MISSING_RULES)
        check_choice("rule for copies", copies, ("once", "keep"))
        if decimal is not None:
            check_choice("decimal mark", decimal, (".", ","))
        columns, exclude, discrete, continuous, missing_values = map(
            as_list, (columns, exclude, discrete, continuous, missing_values)
        )
        if isinstance(ordinal, Mapping):
            ordinal = {name: as_list(order) for name, order in ordinal.items()}
        else:
            ordinal = as_list(ordinal)
        choices = Choices(
            columns, discrete, continuous, counts, missing, missing_values, ordinal, copies, exclude
        )
        given = choices._asdict() | {"decimal": decimal, "header": header, "sheet": sheet}
        given["encoding"] = encoding
        given["missing"] = None if missing == "keep" else missing
        given["copies"] = None if copies == "once" else copies
        self.options = {option: value for option, value in given.items() if value is not None}
        self.source = None
        if isinstance(data, str | os.PathLike):
            self.source = os.fspath(data)
            source = read_file(
                data,
                wanted=None if columns is None else [*columns, counts],
                discrete=discrete,
                continuous=continuous,
                missing_values=missing_values,
                decimal=decimal,
                header=header,
                sheet=sheet,
                encoding=encoding,
            )
        elif header is not None or sheet is not None or encoding is not None:
            raise EvographError("header, sheet and encoding are options for files.")
        else:
            source = Table(as_frame(data), decimal=decimal)
        if isinstance(source, Table):
            prepare_table(self, source, choices)
        else:
            prepare_covariance(self, source, choices)

    @classmethod
    def from_covariance(
        cls,
        matrix: pd.DataFrame | ArrayLike,
        n: int,
        *,
        names: Sequence[Hashable] | None = None,
        ddof: int = 1,
    ) -> Self:
        """Make a data set of continuous variables from their covariances or correlations.

        Parameters
        ----------
        matrix
            A symmetric, positive semidefinite matrix.
        n
            The number of observations behind it.
        names
            The variables. By default a DataFrame's columns, or the numbers from 0.
        ddof
            The matrix has the divisor ``n - ddof``. The default suits ``frame.cov()``, R and
            Tetrad, and gives the scores that the rows would.

        Examples
        --------
        >>> eg.Dataset.from_covariance([[4.0, 1.2], [1.2, 1.0]], n=50, names=["dose", "effect"])
        <Dataset: covariances of 50 observations; 2 continuous>
        """
        dataset = cls.__new__(cls)
        dataset.source, dataset.options = None, {}
        prepare_covariance(dataset, as_covariance(matrix, n, names, ddof), Choices())
        return dataset

    @property
    def n_discrete(self) -> int:
        """The number of discrete variables, which come first in `names`."""
        return len(self.levels)

    @property
    def cardinalities(self) -> Ints:
        """The number of levels of each discrete variable."""
        return np.array([len(levels) for levels in self.levels], np.int64)

    @property
    def n_missing(self) -> int:
        """The number of missing cells."""
        if self.measurements is None:
            return 0
        return int(
            (self.codes < 0).sum(axis=0) @ self.weights
            + np.isnan(self.values).sum(axis=0) @ self.weights
        )

    @property
    def one_offs(self) -> dict[int, list[int]]:
        """By a variable's number, those of its levels that are stray answers beside common ones."""
        return find_one_offs(self)

    def complete(self, *, one_offs: bool = False) -> Self:
        """Give the rows without missing cells, or refuse if that loses over 10% of them.

        Parameters
        ----------
        one_offs
            Whether the `one_offs` count as missing, as long as that loses at most 5% more.

        Examples
        --------
        >>> eg.Dataset({"x": [None, *(k**0.5 for k in range(19))], "y": [0, 1] * 10}).complete().n
        19
        """
        rare = self.one_offs if one_offs else {}
        strays = np.logical_or.reduce([np.isin(self.codes[node], rare[node]) for node in rare])
        one_offs = bool(rare and self.weights[strays].sum() <= 0.05 * self.n)
        if not (one_offs or self.n_missing):
            return self
        other = copy.copy(self)
        vars(other).pop("fingerprint", None)
        without_missing(other, one_offs=one_offs)
        if self.excluded:
            raise EvographError("With rows left out for some variables, no cell may be missing.")
        return other

    def summarised(self, correlation: Floats, n: int, scales: Floats) -> Self:
        """Give the same variables in the same numbering, as continuous ones without rows.

        Examples
        --------
        >>> eg.Dataset({"x": list("abab")}).summarised(np.eye(1), 4, np.ones(1))
        <Dataset: covariances of 4 observations; 1 continuous>
        """
        other, size = copy.copy(self), len(scales)
        vars(other).pop("fingerprint", None)
        other.correlation, other.n, other.scales, other.means = correlation, n, scales, 0 * scales
        other.levels, other.ordered, other.codes = (), (), np.empty((0, 0), np.int32)
        other.values, other.weights, other.index = np.empty((size, 0)), np.empty(0), self.index[:0]
        other.has_rows, other.measurements, other.excluded = False, None, {}
        return other

    def describe(self) -> dict[Hashable, str]:
        """Map each column to ``"discrete"``, ``"continuous"`` or ``"set aside"``."""
        types = dict.fromkeys(self.columns, "set aside")
        for node, name in enumerate(self.names):
            types[name] = "discrete" if node < self.n_discrete else "continuous"
        return types

    def resampled(self, weights: ArrayLike) -> Self:
        """Give the same variables, numbering and levels under new row weights.

        Nothing is typed or refused again, so that graphs of resamples can be compared. A level may
        be left without observations, and variables may be collinear. A continuous variable that
        turns constant keeps its scale, has values and correlations of zero, and gets a note.

        Parameters
        ----------
        weights
            How many observations each row now stands for. Rows of weight zero are dropped.

        Examples
        --------
        >>> eg.Dataset({"x": [0.5, 1.5, 4.0]}).resampled([3, 1, 0]).means
        array([0.75])
        """
        self._need_rows("resample")
        sizes = np.asarray(weights, np.float64)
        if sizes.shape != self.weights.shape or not (are_counts(sizes).all() and sizes.any()):
            raise EvographError(
                f"weights must be {len(self.weights)} whole numbers of at least 0, not all 0."
            )
        other = copy.copy(self)
        vars(other).pop("fingerprint", None)
        reweight(other, sizes)
        other.excluded = {node: rows[sizes > 0] for node, rows in self.excluded.items()}
        return other

    def excluding(self, rows: Mapping[Hashable, ArrayLike]) -> Self:
        """Leave some rows out of some variables' local scores, such as those in which it was set.

        In those rows a variable still serves as a parent. A parameter's penalty counts all rows.

        Parameters
        ----------
        rows
            By the name of a variable, a truth value for each row of `weights`.

        Examples
        --------
        >>> eg.Dataset({"x": [0.5, 1.5, 9.0]}).excluding({"x": [0, 0, 1]}).rows_for(0).means
        array([1.])
        """
        self._need_rows("leave out")
        check_known("rows", rows, self.names)
        other, excluded = copy.copy(self), dict(self.excluded)
        for name, marks in rows.items():
            node, left_out = self.names.index(name), np.array(marks, bool)
            if left_out.shape != self.weights.shape:
                raise EvographError(f"{name!r} needs {len(self.weights)} truth values, one a row.")
            if left_out.any():
                excluded[node] = left_out = left_out | excluded.get(node, False)
                if self.weights[~left_out].sum() < 2:
                    raise EvographError(f"Fewer than two observations are left for {name!r}.")
        vars(other).pop("fingerprint", None)
        other.excluded = excluded
        return other

    def rows_for(self, node: int) -> Self:
        """Give the data that count for the local score of the variable with this number."""
        if node not in self.excluded:
            return self
        subset = self.resampled(self.weights * ~self.excluded[node])
        subset.excluded = {}
        return subset

    def to_frame(self) -> pd.DataFrame:
        """Give the rows and variables that are modelled, in the table's order and units.

        Discrete variables are categoricals. Weights other than 1 follow as a column of counts.

        Examples
        --------
        >>> eg.Dataset({"pet": ["cat", "dog", "fish"], "freq": [4, 2, 0]}).to_frame()
           pet  freq
        0  cat     4
        1  dog     2
        """
        self._need_rows("list")
        cells: list[Any] = [
            pd.Categorical.from_codes(codes, pd.Index(levels))
            for codes, levels in zip(self.codes, self.levels, strict=True)
        ]
        cells += list(self.values * self.scales[:, None] + self.means[:, None])
        by_name = dict(zip(self.names, cells, strict=True))
        table = {name: by_name[name] for name in self.columns if name in by_name}
        if self.counts is not None or self.n != len(self.weights):
            name = "count" if self.counts is None else self.counts
            while name in self.columns:
                name = f"{name}_"
            table[name] = self.weights.astype(np.int64)
        return pd.DataFrame(table)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the names, types and rows, which tells whether two data sets are the same."""
        described = self.names, sorted(map(repr, self.set_aside)), self.levels, self.n
        digest = hashlib.sha256(repr(described).encode())
        rows = (self.codes, self.values, self.weights) if self.has_rows else (self.correlation,)
        for array in (*rows, self.means, self.scales):
            digest.update(array.ravel().data)
        for node, left_out in sorted(self.excluded.items()):
            digest.update(b"%d %b" % (node, left_out.tobytes()))
        return digest.hexdigest()

    def _need_rows(self, action: str) -> None:
        if not self.has_rows:
            raise EvographError(f"A covariance matrix has no rows to {action}.")

    def __repr__(self) -> str:
        size = f"{self.n:,} observations"
        if not self.has_rows:
            size = f"covariances of {size}"
        elif self.n != len(self.weights):
            size += f" in {len(self.weights):,} rows"
        tally = {
            "discrete": self.n_discrete,
            "continuous": len(self.scales),
            "set aside": len(self.set_aside),
        }
        return f"<Dataset: {size}; {', '.join(f'{k:,} {kind}' for kind, k in tally.items() if k)}>"


def as_dataset(data: DataLike, **options: Any) -> Dataset:
    """Accept a `Dataset`, or anything that one can be made from with these options."""
    if not isinstance(data, Dataset):
        return Dataset(data, **options)
    if options:
        raise EvographError(f"The data are a Dataset already, so give {quote(options)} to that.")
    return data
