"""An undirected graph of the observed columns, each on the scale that a reading gave it."""

from functools import cached_property

import pandas as pd

from evograph.data.dataset import Dataset
from evograph.graphs.chordal import members, rows_of
from evograph.graphs.graph import Graph
from evograph.graphs.kinds import UNDIRECTED
from evograph.graphs.space import Space
from evograph.models.adaptive.dag import AdaptiveModel
from evograph.models.adaptive.table import ReadTable
from evograph.models.elimination import eliminations
from evograph.models.undirected import UndirectedModel

__all__ = ["AdaptiveUndirectedModel"]


class AdaptiveUndirectedModel(AdaptiveModel):
    """The default family's fit of an undirected graph, as a DAG without colliders.

    Attributes
    ----------
    fill_in
        The pairs that had to be joined, to leave no cycle without a chord. They are fitted too.
    decomposable
        Whether there are none, so that the model has exactly the graph's independences.

    Examples
    --------
    >>> table = eg.example().assign(pests=lambda t: 1.5 ** t["pests"])
    >>> eg.fit(table, "pests:harvest", "adaptive").fill_in
    []
    """

    def __init__(self, table: ReadTable, graph: Graph) -> None:
        names = table.dataset.names
        space = Space.unconstrained(names, kind=UNDIRECTED, columns=table.dataset.columns)
        masks = space.encode(graph)
        steps = eliminations(rows_of(masks))
        arcs = [(names[other], names[node]) for node, around in steps for other in members(around)]
        super().__init__(table, Graph(directed=arcs))
        self.graph, joined = space.decode(masks), graph.adjacencies()
        self.fill_in = [pair for pair in arcs if frozenset(pair) not in joined]
        self.decomposable = not self.fill_in

    @property
    def formula(self) -> str:
        """The graph as a clique formula."""
        return self.graph.to_formula()

    def _plain_fit(self, *, as_scores: bool) -> UndirectedModel:
        """Fit the graph itself to a completed table, as a conditional Gaussian model."""
        table, cells, discrete = self._table, {}, []
        for node in self._parents:
            variable, column = table.variables[node], self._imputer.cells[node]
            if as_scores and (variable.is_ordered or not variable.levels):
                cells[variable.name] = table.lines(node, column)[0]
            else:
                cells[variable.name] = variable.decode(column)
                discrete += [variable.name] * bool(variable.levels)
        rows = Dataset(pd.DataFrame(cells), discrete=discrete, counts=False, copies="keep")
        graph = Graph(cells, undirected=self.graph.undirected, kind="undirected")
        return UndirectedModel(rows.resampled(table.weights), graph)

    @cached_property
    def _in_own_units(self) -> UndirectedModel:
        return self._plain_fit(as_scores=False)

    @cached_property
    def partial_correlations(self) -> pd.DataFrame:
        """Each ordered pair's correlation given all other variables, on their own scales."""
        return self._plain_fit(as_scores=True).partial_correlations

    @property
    def probabilities(self) -> pd.Series:
        """Those of an `UndirectedModel` of the graph, with missing cells drawn."""
        return self._in_own_units.probabilities

    @property
    def means(self) -> pd.DataFrame:
        """Those of that model."""
        return self._in_own_units.means

    @property
    def covariance(self) -> pd.DataFrame:
        """That of that model."""
        return self._in_own_units.covariance

    def _heading(self) -> list[str]:
        form = "decomposable" if self.decomposable else f"with {len(self.fill_in)} chords added"
        return [
            f"Undirected model ({self.family}, {form}) on {self.n:,} observations",
            f"cliques: {self.formula}",
        ]
