"""The linear Gaussian score of graphs with directed and bidirected edges."""

import math

import numpy as np

from evograph.foundation.arrays import Floats, Masks
from evograph.foundation.errors import EvographError
from evograph.graphs.ancestral import reach, split
from evograph.graphs.chordal import Rows, members, rows_of
from evograph.graphs.space import Space
from evograph.scores.ancestral.ricf import District, fit_district
from evograph.scores.cache import Cache
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Score

__all__ = ["MOST_VARIABLES", "AncestralScore", "check_width"]

MOST_VARIABLES = 300
"""Beyond this, sampling hidden causes would take too long to be of use."""


def check_width(n_variables: int) -> None:
    """Refuse a table with too many columns."""
    if n_variables > MOST_VARIABLES:
        raise EvographError(
            f"A search for a PAG takes at most {MOST_VARIABLES} variables, not {n_variables:,}. "
            "Choose some with columns=, or learn a DAG."
        )


class AncestralScore(Score):
    """Each node is a linear function of its parents, and ``<->`` lets two errors be correlated.

    Parameters
    ----------
    of_dags
        The same score of graphs without bidirected edges, whose data and penalties it takes.
    surcharges
        By pair, the share by which an edge costs more, as the data overstate the evidence for it.
    """

    def __init__(self, of_dags: DagScore, surcharges: Floats | None = None) -> None:
        dataset = of_dags.dataset
        check_width(len(dataset.names))
        if dataset.excluded:
            raise EvographError("A search for a PAG scores each variable on all rows.")
        super().__init__(dataset, of_dags.family, of_dags.name, of_dags.penalty)
        self._of_dags, self.surcharges, self.edge_cost = of_dags, surcharges, of_dags.edge_cost
        logs = math.log(2 * math.pi) + 1 + 2 * np.log(dataset.scales)
        self.unconnected = dataset.n * float(logs.sum())  # the fit of the graph without edges
        self._districts: Cache[District] = Cache()

    @property
    def of_dags(self) -> DagScore:
        """The score of DAGs at the present penalties."""
        return self._of_dags.repriced(penalty=self.penalty, edge_cost=self.edge_cost)

    def restrict(self, space: Space) -> Space:
        """Bound the number of parents where rows are few."""
        return self._of_dags.restrict(space)

    def district(self, parents: Rows, spouses: Rows, nodes: int) -> District:
        """Fit one district. Answers are remembered."""
        key = nodes, *[parents[node] | spouses[node] for node in members(nodes)]
        if (found := self._districts.get(key)) is None:
            found = fit_district(self.dataset.correlation, parents, spouses, nodes)
            self._districts.keep(key, found, 500 + 2 * found.residuals.nbytes)
        return found

    def fit_around(self, parents: Rows, spouses: Rows, nodes: int) -> float:
        """Give the share in a graph's fit of the districts that hold any of these nodes."""
        total = 0.0
        while nodes:
            district = reach(spouses, nodes & -nodes)
            total += self.district(parents, spouses, district).fit
            nodes &= ~district
        return self.dataset.n * total

    def price(self, a: int, b: int) -> float:
        """Give what an edge between two nodes adds to the score."""
        return sum(self.penalties) * (1 if self.surcharges is None else 1 + self.surcharges[a, b])

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's fit, free parameters and number of edges."""
        parents, spouses = split(rows_of(masks))
        fit = self.unconnected + self.fit_around(parents, spouses, (1 << len(parents)) - 1)
        edges = [
            (node, other)
            for node, row in enumerate(spouses)
            for other in members(parents[node] | row >> node << node)
        ]
        extra = 0.0 if self.surcharges is None else sum(map(self.surcharges.item, edges))
        extra *= 1 + self.edge_cost / self.parameter_cost
        return fit, 2 * len(parents) + len(edges) + extra, len(edges)
