"""The features of a table under a reading, and their moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evograph.families.adaptive.columns import Columns, standardised
from evograph.families.adaptive.curves import Splines, most_curves
from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.scores.reading import Scale

__all__ = ["Design", "filled_places", "lines_of"]

_RIDGE = 1e-9  # so that a column which others determine has a large gain, not an infinite one
_KNOT_ROWS = 20_000
_BLOCK_CELLS = 1 << 22


def _filled[Cells: (Floats, Ints)](cells: Cells, unknown: Ints, seed: int) -> Cells:
    if not len(unknown):
        return cells
    known, filled = np.delete(cells, unknown), cells.copy()
    filled[unknown] = np.random.default_rng(seed).choice(known, len(unknown)) if len(known) else 0
    return filled


def filled_places(columns: Columns, node: int) -> Ints:
    """Give each cell's place in its margin, with an unknown one borrowed from another row."""
    return _filled(columns.places(node), columns.unknown(node), node)


def lines_of(columns: Columns, node: int, scale: Scale) -> Floats:
    """Give a variable's lines, with each unknown cell borrowed from another row for a start."""
    if scale == "values":
        return _filled(columns.values(node), columns.unknown(node), node)[None]
    cells = filled_places(columns, node)
    margin = columns.margin(node)
    if scale != "levels":
        return margin.scores[cells][None]
    others = np.argsort(-margin.counts, kind="stable")[min(len(margin.counts) - 1, 1) :]
    return np.asarray(cells == others[:, None], np.float64)


@dataclass
class Design:
    """A block of features for each variable: its lines, and then any curves."""

    rows: Floats
    """By feature and row."""
    weights: Floats
    firsts: Ints
    n_lines: Ints

    @classmethod
    def of(cls, lines: Sequence[Floats], weights: Floats, curved: Bools | None = None) -> Design:
        """Put the variables' lines together, and add curves to some of those that have one."""
        n_lines, count = np.array([len(block) for block in lines]), most_curves(weights.sum())
        bent = np.flatnonzero(False if curved is None else curved & (count > 0))
        widths = n_lines.copy()
        widths[bent] += count
        firsts = np.append(0, widths.cumsum())
        rows = np.empty((firsts[-1], len(weights)))
        for first, block in zip(firsts, lines, strict=False):
            rows[first : first + len(block)] = block
        step = max(_BLOCK_CELLS // len(weights) // (count + 2), 1)
        for start in range(0, len(bent), step):
            places = firsts[bent[start : start + step]]
            straight = standardised(rows[places])
            splines = Splines.fit(straight[:, :: 1 + len(weights) // _KNOT_ROWS], count)
            rows[places[:, None] + 1 + np.arange(count)] = splines(straight)
        return cls(rows, weights, firsts, n_lines)

    def __len__(self) -> int:
        return len(self.n_lines)

    @property
    def n_curves(self) -> Ints:
        """How many curves each variable has."""
        return np.diff(self.firsts) - self.n_lines

    def lines(self, node: int) -> slice:
        """Give where a variable's lines are."""
        return slice(self.firsts[node], self.firsts[node] + self.n_lines[node])

    def features(self, nodes: Ints | Sequence[int], *, curves: bool = True) -> Ints:
        """List the features of some variables, or their lines alone."""
        widths = (np.diff(self.firsts) if curves else self.n_lines)[nodes]
        shifts = self.firsts[nodes] - widths.cumsum() + widths
        return np.arange(widths.sum()) + shifts.repeat(widths)

    def raw_moments(self) -> tuple[Floats, Floats]:
        """Give the means and the mean products of the features as they are now."""
        shares = self.weights / self.weights.sum()
        if np.ptp(shares) > 1e-9 * shares[0]:
            return self.rows @ shares, (self.rows * shares) @ self.rows.T
        return self.rows @ shares, self.rows @ self.rows.T * shares[0]

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The `raw_moments`. Imputation sets them to their averages over many draws."""
        return self.raw_moments()

    def whitened(self) -> tuple[Floats, Floats]:
        """Give the covariances once each variable's lines are orthonormal, and the units lost."""
        means, products = self.moments
        covariance = products - np.outer(means, means)
        spreads = np.sqrt(covariance.diagonal().clip(1e-14))
        covariance /= spreads
        covariance /= spreads[:, None]
        np.fill_diagonal(covariance, 1 + _RIDGE)
        for node in np.flatnonzero(self.n_lines > 1).tolist():
            lines = self.lines(node)
            inverse = np.linalg.inv(np.linalg.cholesky(covariance[lines, lines]))
            covariance[lines] = inverse @ covariance[lines]
            covariance[:, lines] = covariance[:, lines] @ inverse.T
        covariance /= 1 + _RIDGE
        np.fill_diagonal(covariance, 1.0)
        return covariance, spreads

    def whitened_rows(self, count: int, spreads: Floats) -> Floats:
        """Give so many evenly spread observations, centred and in the units of `whitened`."""
        if not count:
            return np.empty((len(spreads), 0))
        totals = self.weights.cumsum()
        rows: Floats = self.rows.take(
            totals.searchsorted((np.arange(count) + 0.5) * totals[-1] / count), 1
        )
        rows = (rows - rows.mean(axis=1)[:, None]) / spreads[:, None]
        for node in np.flatnonzero(self.n_lines > 1).tolist():
            lines = rows[self.lines(node)]
            gram = lines @ lines.T / count + _RIDGE * np.eye(len(lines))
            lines[:] = np.linalg.solve(np.linalg.cholesky(gram), lines)
        return rows
