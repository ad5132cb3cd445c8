"""A table, typed and checked, in the form that the scores read."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evograph.foundation.arrays import Codes, Floats, Ints
from evograph.foundation.errors import EvographError

__all__ = ["DataLike", "Dataset", "as_dataset"]

DataLike: TypeAlias = "Dataset | pd.DataFrame | ArrayLike | str | os.PathLike[str]"


class Dataset:
    """A table with each column typed as discrete or continuous.

    Variables are numbered with the discrete ones first, in an order that follows from the data
    and not from the table's layout, so that no result depends on column order or units.

    Attributes
    ----------
    columns
        Every column but the counts, in the table's order.
    names
        The variables that are modelled, in their numbered order.
    n
        The number of observations.
    levels
        The observed levels of each discrete variable.
    codes
        Each row's level, with shape (discrete variables, rows).
    values
        Standardised measurements, with shape (continuous variables, rows).
    weights
        How many observations each row stands for.
    means, scales
        Each continuous variable's mean and standard deviation (divisor ``n``).
    correlation
        The correlation matrix of the continuous variables.
    has_rows
        False if only a covariance matrix was given.
    notes
        Sentences on what was set aside, dropped or assumed.
    """

    columns: tuple[Hashable, ...]
    names: tuple[Hashable, ...]
    n: int
    levels: tuple[tuple[Any, ...], ...]
    codes: Codes
    values: Floats
    weights: Floats
    means: Floats
    scales: Floats
    correlation: Floats
    has_rows: bool
    notes: tuple[str, ...]

    def __init__(
        self,
        data: pd.DataFrame | ArrayLike | str | os.PathLike[str],
        *,
        discrete: Sequence[Hashable] | None = None,
        counts: Hashable | None = None,
    ) -> None:
        frame = pd.read_csv(data) if isinstance(data, str | os.PathLike) else pd.DataFrame(data)
        if frame.empty:
            raise EvographError("The table is empty.")
        self.weights = np.ones(len(frame))
        if counts is not None:
            frame = frame[frame[counts] > 0]
            self.weights = np.array(frame[counts], np.float64)
            frame = frame.drop(columns=[counts])
        self.columns, self.n = tuple(frame.columns), int(self.weights.sum())
        self.has_rows, self.notes = True, ()
        factors = [
            name
            for name, dtype in zip(self.columns, frame.dtypes, strict=True)
            if dtype.kind not in "fiu" or name in (discrete or ())
        ]
        measured = [name for name in self.columns if name not in factors]
        coded = {name: pd.factorize(frame[name], sort=True) for name in factors}
        factors = sorted((name for name in factors if len(coded[name][1]) > 1), key=str)
        self.levels = tuple(tuple(coded[name][1]) for name in factors)
        self.codes = np.array([coded[name][0] for name in factors], np.int32)
        self.codes = self.codes.reshape(len(factors), len(frame))
        values = np.array((frame[measured] if coded else frame).to_numpy(np.float64).T, order="C")
        means = values @ self.weights / self.n
        values -= means[:, None]
        scales = np.sqrt(values**2 @ self.weights / self.n)
        values /= scales[:, None]
        weighted = values if counts is None else values * np.sqrt(self.weights)
        correlation = weighted @ weighted.T / self.n
        order = np.argsort((correlation**2).sum(axis=0).round(8), kind="stable")
        self.names = (*factors, *(measured[i] for i in order))
        self.values, self.means, self.scales = values[order], means[order], scales[order]
        self.correlation = np.ascontiguousarray(correlation[np.ix_(order, order)])

    @property
    def n_discrete(self) -> int:
        """The number of discrete variables, which come first in `names`."""
        return len(self.levels)

    @property
    def cardinalities(self) -> Ints:
        """The number of levels of each discrete variable."""
        return np.array([len(levels) for levels in self.levels], np.int64)

    def describe(self) -> dict[Hashable, str]:
        """Map each column to ``"discrete"``, ``"continuous"`` or ``"set aside"``."""
        types = dict.fromkeys(self.columns, "set aside")
        for node, name in enumerate(self.names):
            types[name] = "discrete" if node < self.n_discrete else "continuous"
        return types


def as_dataset(data: DataLike) -> Dataset:
    """Accept a `Dataset`, or anything that one can be made from."""
    return data if isinstance(data, Dataset) else Dataset(data)
