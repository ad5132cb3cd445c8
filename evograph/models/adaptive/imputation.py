"""Fitting a DAG to rows with missing cells, by drawing those cells given all the others."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.models.adaptive.regressions import Regression
from evograph.models.adaptive.table import ReadTable
from evograph.models.mechanisms import causal_order
from evograph.scores.dag.distribution import Column

__all__ = ["Imputer"]

_CANDIDATES = 12
_BATCH = 1 << 14
_ROWS_PER_PARAMETER = 3
_LEFT_OF_START, _MOST_ROUNDS = 0.01, 25
_DRAWN_ROWS = 20_000  # beyond, the noise of imputation is slight with few copies


class Imputer:
    """A Gibbs sampler over the missing cells of some variables, and their regressions.

    References
    ----------
    Wei and Tanner (1990). A Monte Carlo implementation of the EM algorithm and the poor man's data
    augmentation algorithms. Journal of the American Statistical Association 85.
    """

    def __init__(self, table: ReadTable, parents: Mapping[int, Sequence[int]]) -> None:
        self.table, self.rng = table, np.random.default_rng(0)
        self.regressions = {v: Regression(table, v, parents[v]) for v in causal_order(parents)}
        self.cells = {node: self._borrowed(node) for node in self.regressions}
        self.incomplete = {
            node: table.missing[regression.family].any(axis=0)
            for node, regression in self.regressions.items()
        }
        self._affected = [node for node, rows in self.incomplete.items() if rows.any()]
        self._children: dict[int, list[int]] = {node: [] for node in parents}
        # A missing cell with no known descendant says nothing of its node's regression.
        self._counted = {node: ~table.missing[node] for node in parents}
        for node in reversed(self.regressions):
            self._counted[node] &= ~table.dataset.excluded.get(node, np.False_)
            for parent in parents[node]:
                self._children[parent].append(node)
                self._counted[parent] |= self._counted[node]
        gaps = max((table.missing[node] @ table.weights for node in self._affected), default=0.0)
        self._share = max(gaps / table.dataset.n, 1e-9)
        # Each round of EM leaves about this share of the distance to the maximum.
        self._rounds = min(math.ceil(math.log(_LEFT_OF_START, self._share)), _MOST_ROUNDS)

    def _borrowed(self, node: int) -> Column:
        column, missing = self.table.columns[node].copy(), self.table.missing[node]
        column[missing] = self.rng.choice(column[~missing], np.count_nonzero(missing))
        return column

    def rows_of(self, node: int) -> Bools:
        """Mark the rows that count for a node, and in which it and its parents are known."""
        return np.asarray(self._counted[node] & ~self.incomplete[node])

    def fit(self) -> None:
        """Fit every regression by maximum likelihood, using every row."""
        self._start(list(self.regressions))
        weights = self.table.weights
        most = np.clip(_DRAWN_ROWS * weights.max() / len(weights), 3, 20)
        n_copies = int(min(3 + 60 * self._share * weights.max(), most))
        for left in reversed(range(self._rounds + 1) if self._affected else ()):
            copies = [self._sweep() for _ in range(n_copies if left < 2 else 2)]
            for node in self._affected:
                cells, weights = self._stacked(node, copies)
                if not left:
                    # A standard error must not count what was drawn as if it had been seen.
                    seen = float(self.table.weights @ self.rows_of(node))
                    least = _ROWS_PER_PARAMETER * self.regressions[node].n_params
                    weights *= min(max(seen, least) / weights.sum(), 1)
                self.regressions[node].fit(cells, weights)

    def draws(self, count: int) -> Iterator[dict[int, Column]]:
        """Yield completed tables, each under parameters from a Bayesian bootstrap of the last."""
        self._start(self._affected)
        gap = 1 + self._rounds // 3
        for step in range(-self._rounds, count * gap):
            cells = self._sweep()
            if step >= 0 and (step + 1) % gap == 0:
                yield cells
            weights = self.rng.gamma(self.table.weights)
            for node in self._affected:
                self.regressions[node].fit(*self._taken(node, self._counted[node], weights))

    def _start(self, nodes: Sequence[int]) -> None:
        """Fit some nodes to their complete rows, or if those are few, to borrowed cells too."""
        for node in nodes:
            regression, rows = self.regressions[node], self.rows_of(node)
            if self.table.weights @ rows < _ROWS_PER_PARAMETER * regression.n_params:
                rows = self._counted[node]
            taken = self._taken(node, rows, self.table.weights)
            regression.choose_bases(*taken)
            regression.fit(*taken)

    def _taken(self, node: int, rows: Bools, weights: Floats) -> tuple[dict[int, Column], Floats]:
        return {v: self.cells[v][rows] for v in self.regressions[node].family}, weights[rows]

    def _stacked(
        self, node: int, copies: Sequence[Mapping[int, Column]]
    ) -> tuple[dict[int, Column], Floats]:
        """Give the complete rows once, and the others from every copy, with their weight split."""
        cells, weights = self._taken(node, self.rows_of(node), self.table.weights)
        rows = self._counted[node] & self.incomplete[node]
        shares = np.tile(self.table.weights[rows] / len(copies), len(copies))
        stacked = {v: np.concatenate([cells[v], *(c[v][rows] for c in copies)]) for v in cells}
        return stacked, np.append(weights, shares)

    def _sweep(self) -> dict[int, Column]:
        """Draw each missing cell anew, and give the completed table."""
        for node in self._affected:
            if not (missing := self.table.missing[node]).any():
                continue
            self.cells[node] = column = self.cells[node].copy()
            regression, is_bound = self.regressions[node], self._counted[node]
            free, bound = np.flatnonzero(missing & ~is_bound), np.flatnonzero(missing & is_bound)
            given = [self.cells[parent][free] for parent in regression.parents]
            column[free] = regression.fitted.sample(given, len(free), self.rng)
            for start in range(0, len(bound), _BATCH):
                rows = bound[start : start + _BATCH]
                column[rows] = self._given_children(node, rows)
        return dict(self.cells)

    def _given_children(self, node: int, rows: Ints) -> Column:
        """Choose among all levels, or among the present value and draws given the parents."""
        regression = self.regressions[node]
        n_levels = len(regression.variable.levels)
        count = n_levels or _CANDIDATES
        repeated = rows.repeat(count)
        given = [self.cells[parent][repeated] for parent in regression.parents]
        logs = self.rng.gumbel(size=len(repeated))
        if n_levels:
            candidates = np.tile(np.arange(count), len(rows))
            logs += regression.fitted.logpdf(candidates, given).clip(-1e6)
        else:
            candidates = regression.fitted.sample(given, len(repeated), self.rng)
            candidates[::count] = self.cells[node][rows]
        for child in self._children[node]:
            below = self.regressions[child]
            *others, own = (
                candidates if v == node else self.cells[v][repeated] for v in below.family
            )
            logs += below.fitted.logpdf(own, others).clip(-1e6) * self._counted[child][repeated]
        chosen = logs.reshape(-1, count).argmax(axis=1) + count * np.arange(len(rows))
        return np.asarray(candidates[chosen])
