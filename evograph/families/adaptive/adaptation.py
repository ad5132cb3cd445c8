"""From a table to its reading, and to what a score needs of it."""

from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.adaptive.columns import MOST_INSPECTED, Columns
from evograph.families.adaptive.design import Design, lines_of
from evograph.families.adaptive.imputation import Imputation
from evograph.families.adaptive.inflation import inflation_of
from evograph.families.adaptive.levels import find_latent, find_unordered
from evograph.families.adaptive.pilots import Pilots, blankets_of
from evograph.families.adaptive.shapes import Shapes, choose_shapes
from evograph.families.adaptive.statistics import Statistics
from evograph.families.adaptive.tables import fit_dag, redraw_unknown, tabulated
from evograph.families.adaptive.wild import Discounts
from evograph.foundation.arrays import Bools
from evograph.foundation.errors import EvographError
from evograph.scores.reading import Reading, Scale

__all__ = ["Adapted", "adapt"]

_FEWEST_DRAWN = 500  # rows, to which a shorter table is repeated so that draws even out
_MOST_FEATURES = 12_000
_MOST_CURVED = 100_000  # rows, which is twenty times what they count as
_NEAR_TIE = 10.0


class Adapted(NamedTuple):
    """A reading, and the table under it: moments, or a complete data set that is all of a type."""

    reading: Reading
    data: Statistics | Dataset


def adapt(dataset: Dataset, *, straight: bool = False) -> Adapted:
    """Find how each column of a table is best read.

    With ``straight``, whole numbers keep their order, and there are no tables, curves or shapes.

    Examples
    --------
    >>> adapt(eg.Dataset(eg.example())).reading.sentences()
    ['Read all columns as they stand. Fitted straight effects.']
    """
    if dataset.excluded:
        raise EvographError("The family 'adaptive' scores each variable on all rows. Name another.")
    return _Adaptation(dataset).finish(straight=straight)


class _Adaptation:
    """The decisions in turn. They look at up to 20,000 rows, and the score at all."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.columns, self.pilots = dataset, Columns(dataset), Pilots(dataset)
        self.scales: list[Scale] = [
            *("levels" if order is False else "ranks" for order in dataset.ordered),
            *("values" if is_normal else "ranks" for is_normal in self.columns.look_normal()),
        ]
        self.discounts = Discounts(self.columns)
        self.discounts.screen(self._read_as("ranks"), self._read_as("levels"))
        # Normal margins leave little to find, so there a long table is looked at more briefly.
        is_normal = {*self.scales} == {"values"}
        most = max(dataset.n // 25, 2000) if is_normal else dataset.n
        self.sample = self.columns.sample(min(most, MOST_INSPECTED))

    def finish(self, *, straight: bool) -> Adapted:
        """Take the decisions."""
        dataset, columns = self.dataset, self.columns
        is_discrete = dataset.n_discrete == len(columns) and not any(dataset.ordered)
        width = sum(columns.n_values(node) for node in self._read_as("levels"))
        if width > _MOST_FEATURES and not is_discrete:
            widest = dataset.names[max(self._read_as("levels"), key=columns.n_values)]
            raise EvographError(
                f"The unordered columns have {width:,} levels in all, most of them in {widest!r}, "
                f"and the limit is {_MOST_FEATURES:,}. Merge levels, or leave columns out."
            )
        if width <= _MOST_FEATURES and not straight:
            self._settle_orders()
        if is_discrete and not straight and (width > _MOST_FEATURES or self._needs_tables()):
            return self._tabulate()
        design, blankets = self._design(self.sample), None
        coarse = [node for node in self._read_as("ranks") if columns.margin(node).is_coarse]
        if coarse or columns.has_unknown:
            blankets = blankets_of(self.pilots.generous(design))
            Imputation(design, self.sample, self.scales).run(blankets, n_averaged=2)
            for node in find_latent(design, self.sample, blankets, coarse):
                self.scales[node] = "latent"
            if "latent" in self.scales:  # or else a floor or a ceiling would pass for a curve
                Imputation(design, self.sample, self.scales).run(blankets, n_averaged=1)
            for node in coarse:
                if self.scales[node] == "ranks" and columns.n_values(node) == 2:
                    self.scales[node] = "levels"
        shapes = choose_shapes(design, self.sample, self.scales, coarse, self.pilots)
        if straight:
            shapes = shapes._replace(bends=shapes.bends & False, has_shape=shapes.has_shape & False)
        for node in np.flatnonzero(shapes.is_raw).tolist():
            self.scales[node] = "values"
        curved = tuple(dataset.names[node] for node in np.flatnonzero(shapes.bends.any(axis=0)))
        reading = self._reading(curved=curved, has_shape=bool(shapes.has_shape.any()))
        is_plain = {*self.scales} == {"values"} and blankets is None
        if is_plain and not (reading.curved or reading.has_shape):
            return Adapted(reading, dataset)
        return Adapted(reading, self._sum_up(shapes, blankets))

    def _read_as(self, scale: Scale) -> list[int]:
        return [node for node, own in enumerate(self.scales) if own == scale]

    def _design(self, columns: Columns, curved: Bools | None = None) -> Design:
        lines = [lines_of(columns, node, scale) for node, scale in enumerate(self.scales)]
        return Design.of(lines, columns.weights, curved)

    def _reading(self, **form: object) -> Reading:
        scales = dict(zip(self.dataset.names, self.scales, strict=True))
        scales = {name: scales[name] for name in self.dataset.columns if name in scales}
        return Reading(scales, n_missing=self.dataset.n_missing, **self.discounts.found(), **form)  # type: ignore[arg-type]

    def _settle_orders(self) -> None:
        """Decide for each column of a few whole numbers whether they are only codes."""
        orders = enumerate(self.dataset.ordered)
        doubtful = [n for n, order in orders if order is None and self.columns.n_values(n) > 2]
        if unordered := find_unordered(self.sample, self.scales, doubtful):
            self.discounts.screen([], unordered)
            for node in unordered:
                self.scales[node] = "levels"

    def _needs_tables(self) -> bool:
        """Let additive log odds compete with tables, on the tables' DAG and on their own."""
        table = tabulated(self.sample)
        parents = self.pilots.of_tables(table)
        whole, additive = (fit_dag(table, parents, self.sample, s) for s in (None, self.scales))
        if additive.score > whole.score + _NEAR_TIE:
            return True
        n_graded = sum(self.columns.n_values(node) > 2 for node in self._read_as("ranks"))
        if 2 * n_graded >= len(self.scales) and additive.score < whole.score + 1:
            return False
        # Interactions that are real but do not pay their price would come back as false edges.
        if additive.fit - whole.fit > 1.5 * (whole.n_used - additive.n_used) + _NEAR_TIE:
            return True
        # Least squares stands in badly for very strong log odds, and then finds a worse DAG.
        parents = self.pilots.of_design(self._design(self.sample))
        lead = (
            min(whole.score, additive.score)
            - fit_dag(table, parents, self.sample, self.scales).score
        )
        # In a tie, tables have the exact likelihood, but fill missing cells more coarsely.
        return lead < (-1 if self.columns.has_unknown or n_graded else 1)

    def _tabulate(self) -> Adapted:
        self.discounts.screen([], self._read_as("ranks"))
        self.scales, table = ["levels"] * len(self.scales), self.dataset
        if self.columns.has_unknown:
            table = tabulated(rows := self.columns.repeated(0))
            for _ in range(3):
                redraw_unknown(table, rows, self.pilots.of_tables(table, generous=True))
        return Adapted(self._reading(has_tables=True), table)

    def _sum_up(self, shapes: Shapes, blankets: Bools | None) -> Statistics:
        is_drawn = self.columns.has_unknown or "latent" in self.scales
        if shapes.bends.any() and len(self.columns.weights) > _MOST_CURVED:
            rows = self.columns.sample(_MOST_CURVED)
        else:
            rows = self.columns.repeated(_FEWEST_DRAWN) if is_drawn else self.columns.in_order()
        design = self._design(rows, shapes.bends.any(axis=0))
        imputation = Imputation(design, rows, self.scales)
        if is_drawn and blankets is not None:
            blankets |= blankets_of(shapes.parents)
            if len(rows.weights) <= MOST_INSPECTED:  # first draws can hide edges from so few rows
                imputation.run(blankets, n_averaged=2)
                blankets |= blankets_of(self.pilots.generous(design, shapes.bends))
            imputation.run(blankets)
        is_level = np.array([scale == "levels" for scale in self.scales])
        inflation = inflation_of(self.columns, self.scales, imputation.hidden, imputation.n_draws)
        form = shapes.bends, shapes.has_shape, shapes.parents & is_level
        return Statistics.of(self.dataset, design, *form, inflation)
