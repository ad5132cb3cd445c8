"""A data set under a reading: its cells, and the regressors that may stand for each column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.adaptive.distribution import NormalScores
from evograph.families.adaptive.margins import Margin
from evograph.families.gaussian.distribution import Basis, Interaction, moments_of, regressors_of
from evograph.families.regression.features import Indicators, Spline, spline_size
from evograph.foundation.arrays import Bools, Floats
from evograph.foundation.errors import EvographError
from evograph.models.variables import Variable, columns_of, is_missing
from evograph.scores.dag.distribution import Column
from evograph.scores.reading import Reading

__all__ = ["Cells", "ReadTable"]

type Cells = Sequence[Column] | Mapping[int, Column]
"""Columns by their variables' numbers."""

_FEWEST_FOR_CURVES = 40
_ALIKE = 0.98
_MOST_INTERACTING, _MOST_PRODUCTS = 8, 24
_LEAST_GAIN = 2.0  # in deviance, to leave the scale that the reading chose


class ReadTable:
    """The variables and cells of a data set, where those that a reading discounts are missing."""

    def __init__(self, dataset: Dataset, reading: Reading) -> None:
        self.dataset, self.reading, self.weights = dataset, reading, dataset.weights
        self.scales = [reading.scales[name] for name in dataset.names]
        self.variables: list[Variable] = []
        self.columns: list[Column] = []
        for node, pair in enumerate(
            zip(Variable.all_of(dataset), columns_of(dataset), strict=True)
        ):
            self._add(*pair, is_ordered=self.scales[node] != "levels")
        self._margins: dict[int, Margin] = {}
        self._choices: dict[int, list[Basis]] = {}

    def _add(self, variable: Variable, column: Column, *, is_ordered: bool) -> None:
        codes = self.reading.codes.get(variable.name, [])
        fences = self.reading.fences.get(variable.name, variable.fences)
        variable = replace(variable, markers=[*variable.markers, *codes], fences=fences)
        if levels := variable.levels:
            kept = [level for level in levels if level not in codes and str(level) not in codes]
            if len(kept) < len(levels):
                numbers = [kept.index(level) if level in kept else -1 for level in levels]
                column = np.array([*numbers, -1])[column]
            variable = replace(variable, levels=kept, is_ordered=is_ordered and len(kept) > 2)
        else:
            column = variable.tamed(column)
        if self.dataset.has_rows and is_missing(column).all():
            raise EvographError(
                f"The result's reading discounts every cell of {variable.name!r}. Is this the "
                "table that was searched, in the same units?"
            )
        self.variables.append(variable)
        self.columns.append(column)

    @cached_property
    def missing(self) -> Bools:
        """By variable and row."""
        return np.array([is_missing(column) for column in self.columns])

    def margin(self, node: int) -> Margin:
        """Give the margin of a column's known cells."""
        if node not in self._margins:
            known = ~self.missing[node]
            cells = self.columns[node][known].astype(np.float64)
            self._margins[node] = Margin.of(cells, self.weights[known])[0]
        return self._margins[node]

    def choices(self, node: int) -> list[Basis]:
        """List the ways in which a column may enter a regression, its own scale first."""
        if node not in self._choices:
            self._choices[node] = self._list_choices(node)
        return self._choices[node]

    def _list_choices(self, node: int) -> list[Basis]:
        name, levels = self.variables[node].name, self.variables[node].levels
        indicators = Indicators([f"{name}={level}" for level in levels[1:]])
        if levels and not self.variables[node].is_ordered:
            return [indicators]
        if self.scales[node] == "values" and not levels:
            return [Basis([name]), *self._curves(node, Basis([name]))]
        scores = NormalScores.of(f"{name} (score)", self.margin(node))
        if levels:
            steps = np.arange(len(levels), dtype=np.float64)
            return [
                scores,
                replace(scores, terms=[f"{name} (step)"], values=steps, scores=steps),
                indicators,
            ]
        curves = [replace(scores, terms=c.terms, inner=c) for c in self._curves(node, scores)]
        margin = self.margin(node)
        pair = np.array([margin.values, margin.scores])
        covariance = moments_of(pair, margin.counts)[1]
        if covariance[0, 1] ** 2 > _ALIKE * covariance.diagonal().prod():
            return [Basis([name]), scores, *curves]  # as good a line, and in the data's units
        return [scores, Basis([name]), *curves]

    def _curves(self, node: int, line: Basis) -> list[Spline]:
        if self.variables[node].name not in self.reading.curved:
            return []
        margin = self.margin(node)
        if (n := int(margin.counts.sum())) < _FEWEST_FOR_CURVES or len(margin.values) < 4:
            return []
        sizes = sorted({1, 2, spline_size(n) - 1, spline_size(n) + 2, 2 * spline_size(n) + 2})
        return [Spline.fit(line.terms[0], line(margin.values)[0], margin.counts, k) for k in sizes]

    def lines(self, node: int, column: Column) -> Floats:
        """Give some cells of a column on its own scale, by term and row."""
        return np.array(self.choices(node)[0](column), np.float64).reshape(-1, len(column))

    def choose_bases(
        self, response: Floats, parents: Sequence[int], cells: Cells, weights: Floats
    ) -> list[Basis]:
        """Let each parent enter in the way that gives a least-squares fit the best BIC."""
        choices, n = [self.choices(parent) for parent in parents], weights.sum()
        if all(len(each) == 1 for each in choices):
            return [each[0] for each in choices]
        rows, blocks = list(response), list[list[range]]()
        for parent, bases in zip(parents, choices, strict=True):
            blocks.append([])
            for basis in bases:
                blocks[-1].append(range(len(rows), len(rows) + len(basis.terms)))
                rows += basis(cells[parent])
        bic = _least_squares_bic(rows, len(response), weights)

        def cost(picks: Sequence[int]) -> float:
            terms = [term for own, pick in zip(blocks, picks, strict=True) for term in own[pick]]
            if len(terms) > n / 4 and any(picks):
                return np.inf
            return bic(terms) + _LEAST_GAIN * int(np.count_nonzero(picks))

        picks = [0] * len(parents)
        for place in [*range(len(parents))] * 2:
            trials = ([*picks[:place], k, *picks[place + 1 :]] for k in range(len(blocks[place])))
            picks = min(trials, key=cost)
        return [bases[pick] for bases, pick in zip(choices, picks, strict=True)]

    def choose_interactions(
        self,
        response: Floats,
        parents: Sequence[int],
        bases: Sequence[Basis],
        cells: Cells,
        weights: Floats,
    ) -> list[Basis]:
        """Add to the parents' bases, one by one, the products of two that lower the BIC."""
        if not 1 < len(parents) <= _MOST_INTERACTING:
            return list(bases)
        lines = [
            basis if type(basis) in (Basis, Indicators) else self.choices(parent)[0]
            for parent, basis in zip(parents, bases, strict=True)
        ]
        columns, left = [cells[parent] for parent in parents], list[tuple[Interaction, range]]()
        rows = [*response, *regressors_of(bases, columns)]
        terms, chosen = list(range(len(response), len(rows))), list(bases)
        for i, j in combinations(range(len(parents)), 2):
            names = [f"{a} × {b}" for a in lines[i].terms for b in lines[j].terms]
            # A reading without curves has found the measurements' effects to be straight.
            has_levels = self.variables[parents[i]].levels or self.variables[parents[j]].levels
            if len(names) <= _MOST_PRODUCTS and (has_levels or self.reading.curved):
                product = Interaction(names, [i, j], [lines[i], lines[j]])
                left.append((product, range(len(rows), len(rows) + len(names))))
                rows += product.products(columns)
        if not left:
            return chosen
        bic, price = _least_squares_bic(rows, len(response), weights), 2 * np.log(len(left))
        while left:
            costs = [bic([*terms, *own]) for _, own in left]
            product, own = left.pop(int(np.argmin(costs)))
            if min(costs) + price >= bic(terms) or len(terms) + len(own) > weights.sum() / 4:
                break
            terms, chosen = [*terms, *own], [*chosen, product]
        return chosen


def _least_squares_bic(
    rows: Sequence[Column], n_responses: int, weights: Floats
) -> Callable[[Sequence[int]], float]:
    """Give what rates the regression of the first rows on any of the others."""
    covariance, n = moments_of(np.array(rows, np.float64), weights)[1], weights.sum()
    spreads = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1))
    covariance = covariance / np.outer(spreads, spreads) + 1e-10 * np.eye(len(rows))

    def bic(terms: Sequence[int]) -> float:
        chosen = [*terms, *range(n_responses)]
        left = np.linalg.cholesky(covariance[np.ix_(chosen, chosen)]).diagonal()[len(terms) :]
        return float(2 * n * np.log(left).sum() + np.log(n) * len(terms) * n_responses)

    return bic
