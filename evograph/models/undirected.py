"""One undirected graphical model, fitted to data."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from evograph.data.dataset import Dataset
from evograph.families.registry import score_for
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError
from evograph.graphs.chordal import is_decomposable, members, rows_of
from evograph.graphs.formulas import from_formula, to_formula
from evograph.graphs.graph import GraphLike
from evograph.graphs.kinds import UNDIRECTED
from evograph.graphs.space import Space
from evograph.models.elimination import as_mechanisms
from evograph.models.mechanisms import Mechanism
from evograph.models.model import MOST_SHOWN, FittedModel
from evograph.models.network import MOST_LISTED
from evograph.scores.undirected.density import canonical_parameters, joint_factor
from evograph.scores.undirected.deviance import DevianceTest
from evograph.scores.undirected.fits.cliques import count_cells
from evograph.scores.undirected.parts import MOST_NUMBERS, Factor
from evograph.scores.undirected.score import UndirectedScore

__all__ = ["UndirectedModel"]


class _Cells(NamedTuple):
    """The cells of positive probability, with moments in standard units."""

    levels: pd.DataFrame
    shares: Floats
    means: Floats
    precisions: Floats


class UndirectedModel(FittedModel):
    """The maximum-likelihood fit of an undirected graph, as `eg.fit` gives it.

    Attributes
    ----------
    graph
        The graph, over every column.
    family
        The family of distributions.
    decomposable
        Whether the fit has a closed form.
    n
        The number of observations.
    loglik
        The maximised log-likelihood, or its supremum where empty cells keep it from being reached.
    n_params
        The free parameters, means included, with no adjustment for empty cells.
    bic, aic
        -2 ``loglik`` + ``n_params`` × log ``n``, or × 2.
    deviance, df, p_value
        The likelihood-ratio test against the saturated model. The deviance is None if that model
        has no fit, and the p-value also if the rows are too few.

    Examples
    --------
    >>> table = {"a": list("xxyy"), "b": list("uvuv"), "count": [30, 10, 10, 30]}
    >>> model = eg.fit(eg.Dataset(table, counts="count"), "a,b")
    >>> round(model.deviance, 2), model.df
    (20.93, 1)
    """

    def __init__(self, dataset: Dataset, graph: GraphLike | str, family: str | None = None) -> None:
        score = cast(UndirectedScore, score_for(UNDIRECTED, dataset, score="bic", family=family))
        dataset = score.dataset
        space = Space.unconstrained(dataset.names, kind=UNDIRECTED, columns=dataset.columns)
        graph = from_formula(graph, dataset.columns) if isinstance(graph, str) else graph
        masks = space.encode(graph)
        self.graph = space.decode(masks)
        self._score, self._rows = score, rows_of(masks)
        self.decomposable = is_decomposable(self._rows, dataset.n_discrete)
        self._parts = [
            (sign, score.fit_part(self._rows, nodes, complete=complete))
            for sign, nodes, complete in score.parts(self._rows)
        ]
        fit = score.units + sum(sign * part.fit for sign, part in self._parts)
        super().__init__(dataset, score.family)
        self.loglik = -fit / 2
        self.n_params = sum(sign * part.n_params for sign, part in self._parts)

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """The same distribution along a triangulation, whose directions mean nothing."""
        return as_mechanisms(self.dataset, self._rows, self._factors())

    @cached_property
    def _test(self) -> DevianceTest:
        return DevianceTest.on(self.dataset, shared=self._score.shared)

    @property
    def formula(self) -> str:
        """The graph as a clique formula."""
        return to_formula(self.graph)

    def _factors(self) -> list[tuple[int, Factor]]:
        return [(sign, factor) for sign, part in self._parts for factor in part.factors()]

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """The canonical parameters in the data's units, a row for each free one.

        The log density in cell ``i`` is ``g(i) + h(i)·x - x·K(i)·x / 2``. Rows of ``kind``
        ``"log-linear"`` add up to ``g`` (but for its constant), ``"linear"`` to ``h`` and
        ``"precision"`` to ``K``. A row counts in the cells where the discrete variables of its
        ``term`` take its ``levels``. Empty cells can make an estimate infinite or NaN.
        """
        if self.n_params > MOST_LISTED:
            raise EvographError(f"The model has over {MOST_LISTED:,} parameters, too many to list.")
        shared = self._score.shared
        return canonical_parameters(self.dataset, self._rows, self._factors(), shared=shared)

    @cached_property
    def _cells(self) -> _Cells:
        dataset, shared = self.dataset, self._score.shared
        n_cells = count_cells(dataset, range(dataset.n_discrete))
        if n_cells * len(dataset.names) * (1 if shared else len(dataset.scales)) > MOST_NUMBERS:
            raise EvographError("The table has too many cells to list. See `parameters` instead.")
        joint = joint_factor(dataset, self._factors(), 1 if shared else n_cells)
        kept = np.flatnonzero(joint.constant > -np.inf)
        precisions = joint.precision if shared else joint.precision[kept]
        means = (np.linalg.inv(precisions) @ joint.linear[kept, :, None])[..., 0]
        logs = (means * joint.linear[kept]).sum(axis=1) - np.linalg.slogdet(precisions)[1]
        logs = joint.constant[kept] + logs / 2
        shares = np.exp(logs - logs.max())
        codes = np.unravel_index(kept, tuple(dataset.cardinalities)) if dataset.levels else ()
        levels = {
            name: pd.Index(labels, tupleize_cols=False)[code]
            for name, labels, code in zip(dataset.names, dataset.levels, codes, strict=False)
        }
        frame = pd.DataFrame({name: levels[name] for name in dataset.columns if name in levels})
        return _Cells(frame, shares / shares.sum(), means, precisions)

    def _measured(self) -> tuple[pd.Index, list[int]]:
        """Give the continuous variables in the table's order, and the number of each."""
        number = {name: i for i, name in enumerate(self.dataset.names[self.dataset.n_discrete :])}
        names = [name for name in self.dataset.columns if name in number]
        return pd.Index(names, tupleize_cols=False), [number[name] for name in names]

    def _by_cell(self, values: Floats, columns: pd.Index) -> pd.DataFrame:
        if not self.dataset.levels:
            return pd.DataFrame(values, columns=columns)
        cells = pd.MultiIndex.from_frame(self._cells.levels)
        return pd.DataFrame(values, cells, columns).sort_index()

    @property
    def probabilities(self) -> pd.Series:
        """The fitted probability of each cell. Cells in an empty margin are left out."""
        return self._by_cell(self._cells.shares[:, None], pd.Index(["probability"]))["probability"]

    @property
    def means(self) -> pd.DataFrame:
        """The fitted means of the continuous variables, a row for each cell."""
        names, order = self._measured()
        means = self._cells.means * self.dataset.scales + self.dataset.means
        return self._by_cell(means[:, order], names)

    def _matrices(self, matrices: Floats) -> pd.DataFrame:
        names, order = self._measured()
        matrices = matrices[:, order][:, :, order]
        if self._score.shared or not self.dataset.levels:
            return pd.DataFrame(matrices[0], names, names)
        cells = self._cells.levels.loc[self._cells.levels.index.repeat(len(names))]
        index = pd.MultiIndex.from_frame(cells)
        levels = [index.get_level_values(number) for number in range(index.nlevels)]
        levels.append(names[np.tile(np.arange(len(names)), len(matrices))])
        stacked = matrices.reshape(len(cells), len(names))
        return pd.DataFrame(stacked, pd.MultiIndex.from_arrays(levels), names)

    def _precisions(self) -> Floats:
        if not self._score.shared:
            return self._cells.precisions
        size = len(self.dataset.scales)
        precision = np.zeros((1, size, size))
        for sign, factor in self._factors() if size else ():
            own = np.array(members(factor.nodes >> self.dataset.n_discrete), np.int64)
            precision[:, own[:, None], own] += sign * factor.precision
        return precision

    @property
    def covariance(self) -> pd.DataFrame:
        """The fitted covariances within a cell. A heterogeneous model has a block for each."""
        scales = self.dataset.scales
        return self._matrices(np.linalg.inv(self._precisions()) * np.outer(scales, scales))

    @property
    def partial_correlations(self) -> pd.DataFrame:
        """Each continuous pair's correlation given all other variables, shaped as `covariance`."""
        precisions = self._precisions()
        roots = np.sqrt(precisions.diagonal(0, 1, 2))
        scaled = precisions / (roots[:, :, None] * roots[:, None, :])
        return self._matrices(2 * np.eye(roots.shape[1]) - scaled)

    def summary(self) -> str:
        """Describe the model, its fit and its first 40 parameters."""
        form = "decomposable" if self.decomposable else "not decomposable"
        lines = [
            f"Undirected model ({self.family}, {form}) on {self.n:,} observations",
            f"cliques: {self.formula}",
            *self._fit_lines(),
        ]
        if 0 < self.n_params <= MOST_LISTED // 10:
            shown = self.parameters.head(MOST_SHOWN)
            lines += ["", shown.to_string(index=False, float_format="{:.4g}".format)]
            if self.n_params > MOST_SHOWN:
                lines.append(f"... and {self.n_params - MOST_SHOWN:,} more")
        return "\n".join(lines)
