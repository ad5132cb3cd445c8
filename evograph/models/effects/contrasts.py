"""What a change in a cause does to an outcome, with some covariates held fixed."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evograph.families.discrete.distribution import Configurations
from evograph.families.gaussian.distribution import Basis, LinearGaussian, standard_design
from evograph.families.regression.distribution import Logistic
from evograph.families.regression.features import Indicators
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError
from evograph.models.adaptive.table import Cells, ReadTable
from evograph.scores.dag.distribution import Column

__all__ = ["Contrasts", "Estimates", "span_of"]

_RIDGE = 0.02  # only enough to keep separation finite
_FEWEST_IN_CELL = 5
_MOST_UNKNOWNS = 2048
_ALIASED = 1e-9


class Estimates(NamedTuple):
    """For each contrast, its estimate, that estimate's variance and its degrees of freedom."""

    means: Floats
    variances: Floats
    df: Floats | float


def span_of(columns: Floats) -> Floats:
    """Give orthonormal columns that span the same space."""
    sizes, axes = np.linalg.eigh(columns.T @ columns)
    kept = sizes > _ALIASED * sizes[-1]
    return np.asarray(columns @ (axes[:, kept] / np.sqrt(sizes[kept])))


class Contrasts:
    """The changes in a cause, each crossed with the outcome's mean or its levels' probabilities."""

    def __init__(self, table: ReadTable, cause: int, outcome: int) -> None:
        self.table, self.ends = table, (cause, outcome)
        changed, measured = table.variables[cause], table.variables[outcome]
        self._n_settings = 0 if self._is_quantity(cause) else len(changed.levels)
        self.is_of_levels = not self._is_quantity(outcome)
        self._first = int(len(measured.levels) == 2)  # the other level's is just the opposite
        changes = [f"{changed.levels[0]} -> {to}" for to in changed.levels[1 : self._n_settings]]
        self._basis = Indicators(changes) if changes else Basis(["+1"])
        levels = measured.levels[self._first :] if self.is_of_levels else [None]
        self.labels = [(change, level) for change in self._basis.terms for level in levels]

    def _is_quantity(self, node: int) -> bool:
        variable = self.table.variables[node]
        return not variable.levels or (variable.is_ordered and variable.has_numbers)

    def _own_units(self, node: int, cells: Cells) -> Column:
        if (levels := self.table.variables[node].levels) and self._is_quantity(node):
            return np.array(levels, np.float64)[cells[node]]
        return cells[node]

    def estimate(self, covariates: Sequence[int], tables: Sequence[Cells]) -> Iterator[Estimates]:
        """Yield the contrasts in each of some completed tables."""
        table, (cause, outcome), weights = self.table, self.ends, self.table.weights
        if not table.dataset.has_rows:
            fitted = LinearGaussian.fit(table.dataset, outcome, [*covariates, cause])
            errors, df = np.asarray(fitted.errors), table.dataset.n - len(covariates) - 2
            yield Estimates(fitted.estimates[-2:-1], errors[-2:-1] ** 2, df)
            return
        weights = weights * ~table.dataset.excluded.get(outcome, np.False_)
        bases = [self._basis, *self._covariate_bases(covariates, tables[0], weights)]
        n_terms = sum(len(basis.terms) for basis in bases)
        if n_terms * len(table.variables[outcome].levels) * self.is_of_levels > _MOST_UNKNOWNS:
            name = table.variables[outcome].name
            raise EvographError(f"The regression of {name!r} is too large. Merge some levels.")
        for cells in tables:
            changed, measured = (self._own_units(node, cells) for node in self.ends)
            columns = [changed, *(cells[node] for node in covariates)]
            if found := self._by_strata(covariates, columns, measured, weights):
                yield found
            elif self.is_of_levels:
                yield self._by_logistic(bases, columns, measured, weights)
            else:
                yield _by_least_squares(bases, columns, measured, weights)

    def _covariate_bases(self, nodes: Sequence[int], cells: Cells, weights: Floats) -> list[Basis]:
        """Let the outcome decide how covariates enter. Each level counts, if the rows allow."""
        table, (cause, outcome) = self.table, self.ends
        response = self._own_units(outcome, cells)[None]
        response = table.lines(outcome, cells[outcome]) if self.is_of_levels else response
        _, *bases = table.choose_bases(response, [cause, *nodes], cells, weights)
        if 10 * sum(len(table.variables[node].levels) for node in nodes) > weights.sum():
            return bases
        pairs = zip(nodes, bases, strict=True)
        return [table.choices(v)[-1] if table.variables[v].levels else basis for v, basis in pairs]

    def _by_strata(
        self, covariates: Sequence[int], columns: Sequence[Column], outcome: Column, weights: Floats
    ) -> Estimates | None:
        """Average over the covariates' configurations, which allows any interaction."""
        table, n = self.table, weights.sum()
        sizes = [len(table.variables[node].levels) for node in covariates]
        if not (table.reading.has_tables and self._n_settings and all(sizes)):
            return None
        strata = Configurations.of(columns[1:], sizes, len(weights))
        shape, cells = (self._n_settings, strata.count), columns[0].astype(np.int64)
        cells = cells * strata.count + strata.cells
        counts = np.bincount(cells, weights, math.prod(shape)).reshape(shape)
        # Rare strata cannot be compared, and may be left out only if they hold next to no rows.
        kept = counts.min(axis=0) >= _FEWEST_IN_CELL
        if counts[:, kept].sum() < 0.99 * n:
            return None
        n_levels = len(table.variables[self.ends[1]].levels)
        levels = np.arange(self._first, n_levels)[:, None]
        responses = outcome == levels if self.is_of_levels else outcome[None]
        means, squares = (
            np.array([np.bincount(cells, weights * row, counts.size) for row in rows]).reshape(
                -1, *shape
            )[..., kept]
            / counts[:, kept]
            for rows in (responses, responses**2)
        )
        shares = counts[:, kept].sum(axis=0) / counts[:, kept].sum()
        noise, gains = (squares - means**2) / (counts[:, kept] - 1), means[:, 1:] - means[:, :1]
        variances = (noise[:, 1:] + noise[:, :1]) @ shares**2 + _variance(gains, shares) / n
        return Estimates((gains @ shares).T.ravel(), variances.T.ravel(), n - counts[:, kept].size)

    def _by_logistic(
        self, bases: Sequence[Basis], columns: Sequence[Column], outcome: Column, weights: Floats
    ) -> Estimates:
        """Predict every row under each setting of the cause, and average (standardisation)."""
        levels, (changed, *others) = self.table.variables[self.ends[1]].levels, columns
        fitted, covariance = Logistic.fit(bases, levels, outcome, columns, weights, _RIDGE)
        shares, width = weights / weights.sum(), 1.0
        settings = [np.full(len(weights), level) for level in range(self._n_settings)]
        if not settings:  # the slope at each row's own value
            width = 1e-4 * float(np.std(changed))
            settings = [changed - width / 2, changed + width / 2]
        chances, gradients = [], []
        for setting in settings:
            chances.append(own := fitted.probabilities([setting, *others], len(weights)).T)
            terms = [term for b, c in zip(bases, [setting, *others], strict=True) for term in b(c)]
            design = np.array([np.ones(len(weights)), *terms]) * shares
            slopes = (
                own[k] * ((np.arange(1, len(own)) == k)[:, None] - own[1:]) for k in range(len(own))
            )
            gradients.append([(design @ slope.T).ravel() for slope in slopes])
        gains, moves = (
            (np.array(each[1:]) - each[0])[:, self._first :] / width
            for each in (chances, gradients)
        )
        variances = np.vecdot(moves @ covariance, moves) + _variance(gains, shares) / weights.sum()
        return Estimates((gains @ shares).ravel(), variances.ravel(), math.inf)


def _variance(values: Floats, shares: Floats) -> Floats:
    return np.asarray((values - (values @ shares)[..., None]) ** 2 @ shares)


def _by_least_squares(
    bases: Sequence[Basis], columns: Sequence[Column], outcome: Column, weights: Floats
) -> Estimates:
    """Regress, with errors that allow for unequal variances (HC3)."""
    (design, to_units), size = standard_design(bases, columns, weights), len(bases[0].terms)
    roots, own = np.sqrt(weights), np.arange(1, size + 1)
    design *= roots[:, None]
    held = span_of(np.delete(design, own, axis=1))
    changes, left = (each - held @ (held.T @ each) for each in (design[:, own], outcome * roots))
    squares, df = changes.T @ changes, weights.sum() - held.shape[1] - size
    if df < 1 or np.linalg.eigvalsh(squares)[0] < _ALIASED * weights.sum():
        return Estimates(np.full(size, np.nan), np.full(size, np.nan), math.inf)
    pulls = np.linalg.solve(squares, changes.T)
    slopes, counts = pulls @ left, np.where(weights, weights, 1)
    leverages = (np.vecdot(held, held) + np.vecdot(changes, pulls.T)) / counts
    residuals = left - changes @ slopes
    # A row that is fitted exactly shows nothing of its noise, so it is given the mean of the rest.
    noise = np.where(
        leverages < 1 - 1e-6,
        (residuals / (1 - leverages).clip(1e-6)) ** 2 / counts,
        residuals @ residuals / df,
    )
    units = to_units.diagonal()[own]
    return Estimates(slopes * units, pulls**2 @ noise * units**2, df)
